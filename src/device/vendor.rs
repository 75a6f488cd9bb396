//! Who made a device, in a form on which different drivers agree.

use super::text::Text;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Vendor {
    Amd,
    Intel,
    Nvidia,
    Qualcomm,
    Other(u32),
}

/// Each vendor's ids, and the starts of its names. Apple's ids are not PCI ids, so names count too.
const VENDORS: [(Vendor, &[u32], &[&str]); 4] = [
    (Vendor::Amd, &[0x1002, 0x1022], &["amd", "advanced micro devices", "authenticamd"]),
    (Vendor::Intel, &[0x8086], &["intel", "genuineintel"]),
    (Vendor::Nvidia, &[0x10DE], &["nvidia"]),
    (Vendor::Qualcomm, &[0x5143, 0x4D4F_4351], &["qualcomm"]),
];

impl Vendor {
    pub(super) fn of(id: Option<u32>, name: &Text) -> Option<Self> {
        let by_id = VENDORS.iter().find(|(_, ids, _)| id.is_some_and(|id| ids.contains(&id)));
        let known = by_id.or_else(|| {
            let name = name.as_str().to_ascii_lowercase();
            VENDORS.iter().find(|(.., names)| names.iter().any(|start| name.starts_with(start)))
        });
        known.map(|&(vendor, ..)| vendor).or(id.map(Self::Other))
    }

    /// Whether `other` is certainly another company. An id that we do not know may be a driver's
    /// own invention.
    pub fn rules_out(self, other: Option<Self>) -> bool {
        let is_known = |vendor| !matches!(vendor, Self::Other(_));
        other.is_some_and(|other| other != self && is_known(self) && is_known(other))
    }
}

//! A card's UUID and its PCI address, spelled as nvidia-smi and lspci print them.

use std::fmt;

use xxhash_rust::xxh64::xxh64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Uuid(pub u128);

impl Uuid {
    /// The UUID that `name` spells in hexadecimal. Schedulers also use names of other forms, such
    /// as `GPU-.../1/0` for a MIG slice, and such a name is hashed into a UUID of its own.
    pub(super) fn from_name(name: &str) -> Self {
        let spelled = u128::from_str_radix(&name.replace('-', ""), 16);
        Self(spelled.unwrap_or_else(|_| xxh64(name.to_ascii_lowercase().as_bytes(), 0).into()))
    }
}

impl fmt::Display for Uuid {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let hex = format!("{:032x}", self.0);
        let groups = [0..8, 8..12, 12..16, 16..20, 20..32].map(|group| &hex[group]);
        out.write_str(&groups.join("-"))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct PciAddress {
    /// AMD's own query, and NVIDIA's on old drivers, do not give it.
    pub domain: Option<u32>,
    pub bus: u32,
    pub device: u32,
    pub function: u32,
}

impl PciAddress {
    /// Reads an address as lspci, nvidia-smi and sysfs write it. Without a domain it is in domain 0.
    pub fn parse(text: &str) -> Option<Self> {
        let (rest, function) = text.rsplit_once('.')?;
        let (rest, device) = rest.rsplit_once(':')?;
        let (domain, bus) = rest.split_once(':').unwrap_or(("0", rest));
        let up_to = |hex: &str, most| {
            u32::from_str_radix(hex, 16).ok().filter(|&it| it <= most && !hex.starts_with('+'))
        };
        Some(Self {
            domain: Some(up_to(domain, u32::MAX)?),
            bus: up_to(bus, 0xff)?,
            device: up_to(device, 0x1f)?,
            function: up_to(function, 7)?,
        })
    }

    /// The address within its domain.
    pub fn slot(self) -> (u32, u32, u32) {
        (self.bus, self.device, self.function)
    }

    /// Whether the two may be one address. An unknown domain matches any.
    pub fn matches(self, other: Self) -> bool {
        self.slot() == other.slot() && self.domain.zip(other.domain).is_none_or(|(a, b)| a == b)
    }
}

/// As lspci prints it, leaving out domain 0 unless the format is `{:#}`.
impl fmt::Display for PciAddress {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if let Some(domain) = self.domain.filter(|&domain| domain != 0 || out.alternate()) {
            write!(out, "{domain:04x}:")?;
        }
        write!(out, "{:02x}:{:02x}.{:x}", self.bus, self.device, self.function)
    }
}

//! What identifies one card: its UUID and its PCI address.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Uuid(pub u128);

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
    pub domain: u32,
    pub bus: u32,
    pub device: u32,
    pub function: u32,
}

impl PciAddress {
    pub fn as_number(self) -> u128 {
        let fields = [self.domain, self.bus, self.device, self.function];
        fields.into_iter().fold(0, |number, field| number << 32 | u128::from(field))
    }
}

/// As lspci prints it, leaving out domain 0 unless the format is `{:#}`.
impl fmt::Display for PciAddress {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if self.domain != 0 || out.alternate() {
            write!(out, "{:04x}:", self.domain)?;
        }
        write!(out, "{:02x}:{:02x}.{:x}", self.bus, self.device, self.function)
    }
}

//! One remembered inventory, as bytes. The format is private, and any release may change it.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

use crate::survey::Report;

#[derive(Serialize, Deserialize)]
pub struct Entry {
    /// The fingerprint of the circumstances that it holds for.
    pub circumstances: u128,
    /// The fingerprint of the report's libraries.
    pub libraries: u128,
    pub report: Report,
    /// The fingerprints of the plans that a rehearsal has proven.
    pub proofs: Vec<u128>,
}

impl Entry {
    /// Whether both saw the same devices through the same libraries, so share their proofs.
    pub fn agrees_with(&self, other: &Self) -> bool {
        self.libraries == other.libraries && self.report.sources == other.report.sources
    }

    pub fn encode(&self) -> Vec<u8> {
        let body = postcard::to_stdvec(self).expect("an entry is plain data");
        [&xxh3_128(&body).to_le_bytes()[..], &body].concat()
    }

    /// `None` for anything but what [`encode`](Self::encode) wrote: a flipped bit could still
    /// parse, and name another device.
    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let (checksum, body) = bytes.split_first_chunk()?;
        (u128::from_le_bytes(*checksum) == xxh3_128(body))
            .then(|| postcard::from_bytes(body).ok())?
    }
}

//! Decides whether a file that we found by looking around may be loaded into a program.
//!
//! We look for the proxy near the command, and for an environment's drivers near the program. If
//! either lies in `/tmp/build`, that search reaches `/tmp/libexec` or `/tmp/etc`, which any user
//! can make. So we trust only this user, root, and the owner and group of the command or program.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustix::process::geteuid;

const GROUP_MAY_WRITE: u32 = 0o020;
const ANYONE_MAY_WRITE: u32 = 0o002;
pub const STICKY: u32 = 0o1000;

/// Root and this user. In a user namespace, root's files show under another id, as `/proc` does.
pub fn trusted_users() -> [u32; 3] {
    [0, fs::metadata("/proc").map_or(0, |it| it.uid()), geteuid().as_raw()]
}

/// The real path of `file`, unless someone could change it who is a stranger to `anchor`.
pub fn as_safe_as(file: &Path, anchor: &Path) -> Option<PathBuf> {
    // The anchor may be a link, as a virtual environment's python is, and then the link counts.
    let (file, home) = (fs::canonicalize(file).ok()?, fs::canonicalize(anchor.parent()?).ok()?);
    let anchor = fs::symlink_metadata(anchor).ok()?;
    let is_safe = |part: &Path| {
        let Ok(facts) = fs::metadata(part) else { return false };
        let has_a_trusted_owner =
            facts.uid() == anchor.uid() || trusted_users().contains(&facts.uid());
        // conda makes its files writable by their group, and so does a team's shared installation.
        let is_team = facts.gid() == anchor.gid();
        let strangers = if is_team { ANYONE_MAY_WRITE } else { ANYONE_MAY_WRITE | GROUP_MAY_WRITE };
        let keeps_each_to_their_own = facts.is_dir() && facts.mode() & STICKY != 0;
        has_a_trusted_owner && (facts.mode() & strangers == 0 || keeps_each_to_their_own)
    };
    file.ancestors().take_while(|part| !home.starts_with(part)).all(is_safe).then_some(file)
}

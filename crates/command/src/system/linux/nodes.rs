//! Whether this process may use a device node. The kernel is asked rather than the group database,
//! since access lists, device cgroups and a login from before `usermod` all change the answer.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use rustix::fs::{Access, access};
use rustix::io::Errno;
use rustix::process::getuid;

use super::accounts::{group, user_name};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum NodeState {
    Usable,
    Absent,
    /// The node's owner and mode keep this process out.
    Forbidden,
    /// A device cgroup keeps it out, as a scheduler or a container sets one up.
    Withheld,
}

/// A group whose members may use a node.
#[derive(PartialEq, Eq)]
pub struct NodeGroup {
    pub number: u32,
    /// `None` where the group is the host's, and a container does not know it.
    pub name: Option<String>,
    /// The database counts this user as a member, though this process may not be one.
    pub has_this_user: bool,
}

/// Does not open the node, since that would wake its card.
pub fn node_state(node: &Path) -> NodeState {
    match access(node, Access::READ_OK | Access::WRITE_OK) {
        Err(Errno::NOENT | Errno::NOTDIR) => NodeState::Absent,
        Err(Errno::ACCESS) => NodeState::Forbidden,
        Err(Errno::PERM) => NodeState::Withheld,
        _ => NodeState::Usable,
    }
}

/// `None` if no group that a user should join can read and write the node.
pub fn node_group(node: &Path) -> Option<NodeGroup> {
    const GROUP_MAY_USE: u32 = 0o060;
    let facts = fs::metadata(node).ok()?;
    let (name, members) = group(facts.gid()).unzip();
    let has_this_user = members.is_some_and(|it| it.contains(&user_name(getuid().as_raw())));
    (facts.mode() & GROUP_MAY_USE == GROUP_MAY_USE && facts.gid() != 0).then_some(NodeGroup {
        number: facts.gid(),
        name,
        has_this_user,
    })
}

/// Whether opening the node gives an I/O error. Use it only on a node that stands for no card.
pub fn is_node_stuck(node: &Path) -> bool {
    let opened = fs::File::options().read(true).write(true).open(node);
    opened.is_err_and(|error| error.raw_os_error() == Some(libc::EIO))
}

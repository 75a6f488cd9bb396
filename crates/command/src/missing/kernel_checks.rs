//! The first links of the chain: the kernel's driver, the device nodes, and the right to use them.

use std::path::Path;

use opencl_target_core::device::Vendor;
use opencl_target_core::printable::{brief, joined, pasteable};

use super::cards::Card;
use super::finding::{Cause, Finding};
use super::makers::NVIDIA_UVM;
use super::packages::install_nvidias_module;
use crate::system::linux::host::Host;
use crate::system::linux::nodes::{NodeState, is_node_stuck, node_group, node_state};

pub fn kernel_driver(card: &Card, host: &Host) -> Option<Finding> {
    let (maker, sudo) = (card.maker, host.sudo);
    let wanted = maker.kernel_drivers.join(" or ");
    let seen = match card.gpu.kernel_driver.as_deref() {
        Some(bound) if maker.kernel_drivers.contains(&bound) => return None,
        Some(bound) => {
            format!(
                "its kernel driver is {}, and {}'s OpenCL needs {wanted}",
                brief(bound),
                maker.name
            )
        }
        None => "no kernel driver is bound to it".into(),
    };
    let fix = match maker.vendor {
        _ if host.is_container => format!("on the host, have {wanted} drive the card"),
        Vendor::NVIDIA => install_nvidias_module(host) + ", then reboot",
        _ if card.gpu.kernel_driver.is_some() => format!("have {wanted} drive the card instead"),
        _ => format!(
            "{sudo}modprobe -a {}, or install a kernel that is newer than the card",
            maker.kernel_drivers.join(" ")
        ),
    };
    Some(Finding::new(Cause::NoKernelDriver, seen).fixed_by(fix))
}

/// Checks the card's own node and, if it `needs_shared` ones, those of its maker's driver.
pub fn device_nodes(card: &Card, host: &Host, needs_shared: bool) -> Option<Finding> {
    let shared = card.maker.shared_nodes.iter().filter(|_| needs_shared).map(Path::new);
    let nodes: Vec<_> = card.gpu.node.as_deref().into_iter().chain(shared).collect();
    let with = |state| {
        let found = Vec::from_iter(nodes.iter().copied().filter(|node| node_state(node) == state));
        (!found.is_empty()).then_some(found)
    };
    let in_container = format!("start the container with {}", card.maker.container_options);
    let sudo = host.sudo;

    if let Some(absent) = with(NodeState::Absent) {
        let fix = match card.gpu.vendor {
            _ if host.is_container => in_container,
            Vendor::NVIDIA => format!("{sudo}nvidia-modprobe -u -c 0"),
            _ => "see what the kernel's driver says in dmesg".into(),
        };
        let seen = format!("this system lacks {}", names(&absent));
        return Some(Finding::new(Cause::NoDeviceNode, seen).fixed_by(fix));
    }
    if let Some(withheld) = with(NodeState::Withheld) {
        let seen = format!("a device cgroup keeps this process from {}", names(&withheld));
        let finding = Finding::new(Cause::NoPermission, seen);
        return Some(Finding { fix: host.is_container.then_some(in_container), ..finding });
    }
    if let Some(forbidden) = with(NodeState::Forbidden) {
        return Some(no_permission(&forbidden, host));
    }
    let uvm = Path::new(NVIDIA_UVM);
    (nodes.contains(&uvm) && is_node_stuck(uvm)).then(|| {
        let seen = format!("{NVIDIA_UVM} gives an I/O error, as it may after a suspend");
        let fix = format!("{sudo}rmmod nvidia_uvm && {sudo}modprobe nvidia_uvm");
        Finding::new(Cause::NoDeviceNode, seen).fixed_by(fix)
    })
}

fn no_permission(nodes: &[&Path], host: &Host) -> Finding {
    let refusal = format!("{} may not use {}", brief(&host.user), names(nodes));
    let groups = nodes.iter().map(|node| node_group(node)).collect::<Option<Vec<_>>>();
    let Some(mut groups) = groups else {
        return Finding::new(Cause::NoPermission, format!("{refusal}, and no group gives access"));
    };
    groups.dedup();
    let words = groups.iter().map(|it| it.name.clone().unwrap_or_else(|| it.number.to_string()));
    let words = joined(words, ",");
    let seen = format!("{refusal}, which takes the group {}", brief(&words));
    if host.is_container {
        let options = joined(groups.iter().map(|it| format!("--group-add {}", it.number)), " ");
        Finding::new(Cause::NoPermission, seen)
            .fixed_by(format!("start the container with {options}"))
    } else if groups.iter().all(|group| group.has_this_user) {
        let seen = format!("{seen}. The user has joined it, but this login is from before that");
        Finding::new(Cause::NoPermission, seen).fixed_by("log out, and log in again")
    } else {
        let (sudo, groups, user) = (host.sudo, pasteable(&words), pasteable(&host.user));
        Finding::new(Cause::NoPermission, seen)
            .fixed_by(format!("{sudo}usermod -aG {groups} {user}   # then log in again"))
    }
}

fn names(nodes: &[&Path]) -> String {
    joined(nodes.iter().map(|node| brief(node.as_os_str().as_encoded_bytes())), " and ")
}

//! Taking, listing and watching the names of abstract sockets.

use std::collections::BTreeSet;
use std::io;
use std::os::fd::OwnedFd;

use rustix::io::Errno;
use rustix::net::{
    AddressFamily, SocketAddrUnix, SocketFlags, SocketType, bind, connect, listen, socket_with,
};

/// Other releases must use these names too, or their jobs would share a card with ours.
const PREFIX: &str = "opencl-target/";

fn open(name: &str) -> io::Result<(OwnedFd, SocketAddrUnix)> {
    let flags = SocketFlags::CLOEXEC | SocketFlags::NONBLOCK;
    let socket = socket_with(AddressFamily::UNIX, SocketType::STREAM, flags, None)?;
    Ok((socket, SocketAddrUnix::new_abstract_name(format!("{PREFIX}{name}").as_bytes())?))
}

/// Holds `name` for as long as the result is open. Gives `None` if another holds it.
pub fn take(name: &str) -> io::Result<Option<OwnedFd>> {
    let (socket, address) = open(name)?;
    match bind(&socket, &address) {
        Err(Errno::ADDRINUSE) => Ok(None),
        bound => Ok(bound.and_then(|()| listen(&socket, i32::MAX)).map(|()| Some(socket))?),
    }
}

/// Gives a connection that is never accepted, and so ends when `name` is let go. There is none
/// if it has been let go already, or if its holder has no room for another.
pub fn watch(name: &str) -> io::Result<Option<OwnedFd>> {
    let (socket, address) = open(name)?;
    Ok(connect(&socket, &address).is_ok().then_some(socket))
}

/// The names that are held now.
pub fn held() -> BTreeSet<String> {
    let table = std::fs::read("/proc/net/unix").unwrap_or_default();
    let table = String::from_utf8_lossy(&table);
    let names = table.lines().filter_map(|line| {
        // Connections show their holder's name too, but only the holder accepts them.
        const ACCEPTS: &str = "00010000";
        let (fields, name) = line.split_once(" @")?;
        name.strip_prefix(PREFIX).filter(|_| fields.split(' ').nth(3) == Some(ACCEPTS))
    });
    names.map(String::from).collect()
}

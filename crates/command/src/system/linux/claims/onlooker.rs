//! Finds out who holds each card and who waits, without taking part.

use std::io::{Read, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::Instant;

use opencl_target_core::claim::{Call, Scope, call_holder};
use opencl_target_core::device::ClaimName;

use super::notice::{GRACE, Link};
use super::ticket::line;
use crate::holder::{Holder, Holders, Waiting};
use crate::system::linux::accounts::user_name;
use crate::system::linux::keeper::KEEPER_NAME;
use crate::system::linux::sockets::{await_input, peer};

/// The kernel says who holds a socket, so a holder need not answer.
pub fn holders(cards: &[Vec<ClaimName>], scope: Scope) -> Holders {
    let holder = |&name: &ClaimName| match call_holder(scope, name).ok()? {
        Call::Connected(connection) => Some(holder(&connection).unwrap_or_default()),
        Call::Full => Some(Holder::default()),
        Call::Gone => None,
    };
    Holders(cards.iter().map(|names| names.iter().find_map(holder)).collect())
}

/// The kernel names the job's program, or the keeper once that has ended. The keeper knows which of
/// the job's other processes are still alive.
fn holder(mut connection: &UnixStream) -> Option<Holder> {
    let libc::ucred { pid, uid, .. } = peer(connection)?;
    let named = describe(pid, uid);
    let mut survivor = || {
        // A process that we cannot see may be the keeper.
        named.command.as_ref().is_none_or(|command| command == KEEPER_NAME).then_some(())?;
        connection.write_all(b"?").ok()?;
        await_input([connection.as_fd()], GRACE / 5);
        let mut answer = [[0; 4]; 2];
        connection.read_exact(answer.as_flattened_mut()).ok()?;
        // A keeper in another namespace has other numbers for processes, its own among them.
        let [keeper, survivor] = answer.map(i32::from_ne_bytes);
        (keeper == pid).then(|| describe(survivor, uid))
    };
    Some(survivor().unwrap_or(named))
}

/// The jobs that wait for any of `cards`, oldest first. One that does not say in time which cards
/// it wishes for is counted too.
pub fn waiters(cards: &[Vec<ClaimName>], scope: Scope) -> impl Iterator<Item = Waiting> {
    // All the silent jobs together get this long.
    let mut patience = GRACE;
    line(scope).into_iter().filter_map(move |ticket| {
        let (mut link, asked) = (Link::open(ticket).ok()??, Instant::now());
        if !link.is_overdue() && !await_input([link.connection.as_fd()], patience) {
            patience = patience.saturating_sub(asked.elapsed()).max(GRACE / 100);
        }
        link.listen().then_some(())?;
        let mut slots = cards.iter().flatten().filter_map(|name| name.whole());
        link.notice.is_none_or(|it| slots.any(|slot| it.own.contains(&slot))).then_some(())?;
        let job = peer(&link.connection).map(|it| describe(it.pid, it.uid)).unwrap_or_default();
        Some(Waiting { job, count: ticket.count, seconds: ticket.age().as_secs() })
    })
}

fn describe(pid: libc::pid_t, uid: libc::uid_t) -> Holder {
    let pid = u32::try_from(pid).ok().filter(|&pid| pid != 0);
    Holder { user: Some(user_name(uid)), pid, command: pid.and_then(|pid| command(pid, uid)) }
}

fn command(pid: u32, uid: libc::uid_t) -> Option<String> {
    // `/proc` may be that of another namespace, and an id may have passed to another user.
    let is_our_proc =
        std::fs::read_link("/proc/self").ok()? == Path::new(&std::process::id().to_string());
    let dir = Path::new("/proc").join(pid.to_string());
    let words = std::fs::read(dir.join("cmdline")).ok()?;
    let command = String::from_utf8_lossy(&words).trim_end_matches('\0').replace('\0', " ");
    (is_our_proc && dir.metadata().ok()?.uid() == uid && !command.is_empty()).then_some(command)
}

//! Who holds each card, and how many jobs wait.

use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, Instant};

use opencl_target_core::claim::{Call, Scope, call, card_name};
use opencl_target_core::device::ClaimName;

use super::line::Line;
use super::ticket::{Heard, hear};
use crate::holder::{Holder, Holders};
use crate::system::linux::accounts::user_name;
use crate::system::linux::sockets::{await_input, peer};

/// The kernel says who holds a socket, so a holder need not answer.
pub fn holders(cards: &[Vec<ClaimName>], scope: Scope) -> Holders {
    let holder = |name: ClaimName| match call(&card_name(scope, name)).ok()? {
        Call::Connected(connection) => Some(peer(&connection).map(describe).unwrap_or_default()),
        Call::Full => Some(Holder::default()),
        Call::Gone => None,
    };
    let each = cards.iter().map(|names| names.iter().copied().find_map(holder));
    Holders(each.collect())
}

fn describe(libc::ucred { pid, uid, .. }: libc::ucred) -> Holder {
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

/// How many jobs wait for any of `cards`. A queue whose last job does not say which
/// cards it wishes for is counted.
pub fn waiting_jobs(cards: &[Vec<ClaimName>], scope: Scope) -> usize {
    const TIME_FOR_ALL_TO_ANSWER: Duration = Duration::from_millis(400);
    let (start, names) = (Instant::now(), cards.concat());
    let mut line = Line::before(scope, u64::MAX);
    let mut queues = line.queues();
    queues.retain(|&(queue, _)| {
        let Ok(Some((_, connection))) = line.call_before(queue, u64::MAX) else { return true };
        await_input([connection.as_fd()], TIME_FOR_ALL_TO_ANSWER.saturating_sub(start.elapsed()));
        match hear(&connection) {
            Ok(Heard::Reply(reply)) => reply.names.iter().any(|name| names.contains(name)),
            Ok(Heard::Nothing) => true,
            Ok(Heard::End) | Err(_) => false,
        }
    });
    queues.iter().map(|(_, length)| length).sum()
}

//! Claims on cards, held as names of abstract Unix sockets.
//!
//! Such a name belongs to whoever binds it first, whatever the user, and ends with the last
//! process that holds it. So there is no file, no daemon, and nothing that can go stale. Jobs of
//! different releases share these names, so they must not change.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener, UnixStream};

use crate::chosen::JobId;
use crate::device::{ClaimName, Slot};
use crate::os;

pub const PREFIX: &str = "opencl-target/";

/// Whose cards are being shared out: a job's, or with `None` the machine's.
pub type Scope = Option<JobId>;

/// The sockets with which a job holds its cards.
pub type Held = BTreeMap<Slot, UnixListener>;

fn card_name(scope: Scope, slot: Slot) -> String {
    format!("card/{:x}/{slot:x}", scope.unwrap_or(0))
}

/// A job's keeper listens on this name, and holds the job's cards while anyone is connected.
pub fn job_name(job: JobId) -> String {
    format!("job/{job:x}")
}

/// Holds `name` for as long as the result is open. Gives `None` if another holds it.
pub fn take(name: &str) -> io::Result<Option<UnixListener>> {
    match UnixListener::bind_addr(&SocketAddr::from_abstract_name([PREFIX, name].concat())?) {
        Ok(listener) => listener.set_nonblocking(true).map(|()| Some(listener)),
        Err(error) if error.kind() == ErrorKind::AddrInUse => Ok(None),
        Err(error) => Err(error),
    }
}

/// Adds all of a card's `names` to `held`, or else none of them. The inner error is a name that
/// another job holds.
pub fn take_card(
    scope: Scope,
    names: &[ClaimName],
    held: &mut Held,
) -> io::Result<Result<(), ClaimName>> {
    let mut taken = Held::new();
    'names: for &name in names {
        // Two of a job's devices have a name in common if we cannot tell which card each one is.
        if name.slots().any(|slot| held.contains_key(&slot)) {
            continue;
        }
        for slot in name.slots() {
            if let Some(socket) = take(&card_name(scope, slot))? {
                taken.insert(slot, socket);
                continue 'names;
            }
        }
        return Ok(Err(name));
    }
    held.append(&mut taken);
    Ok(Ok(()))
}

/// Calls a job that keeps `name` from being taken.
pub fn call_holder(scope: Scope, name: ClaimName) -> io::Result<Call> {
    let mut met = Call::Gone;
    for slot in name.slots() {
        met = call(&card_name(scope, slot))?;
        if matches!(met, Call::Gone) {
            break;
        }
    }
    Ok(met)
}

/// What a call to a name meets.
pub enum Call {
    /// The connection ends when the name is let go.
    Connected(UnixStream),
    /// Its holder has left too many calls unanswered.
    Full,
    Gone,
}

/// Never waits, whatever the holder does.
pub fn call(name: &str) -> io::Result<Call> {
    match os::connect_abstract([PREFIX, name].concat().as_bytes()) {
        Ok(connection) => Ok(Call::Connected(connection)),
        Err(error) if error.kind() == ErrorKind::WouldBlock => Ok(Call::Full),
        Err(error) if error.kind() == ErrorKind::ConnectionRefused => Ok(Call::Gone),
        Err(error) => Err(error),
    }
}

/// Drops the jobs that have ended from the end of `jobs`, and joins the innermost that is left.
/// That job keeps its cards for as long as the result is open.
pub fn join(jobs: &mut Vec<JobId>) -> io::Result<Option<UnixStream>> {
    while let Some(&job) = jobs.last() {
        match call(&job_name(job))? {
            Call::Connected(connection) => return Ok(Some(connection)),
            // A container's first process holds its claim itself, and answers no call.
            Call::Full => break,
            Call::Gone => _ = jobs.pop(),
        }
    }
    Ok(None)
}

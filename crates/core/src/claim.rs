//! Claims on cards, held as names of abstract Unix sockets.
//!
//! Such a name belongs to whoever binds it first, whatever the user, and ends with the last
//! process that holds it. So there is no file, no daemon, and nothing that can go stale. Jobs of
//! different releases share these names, so they must not change.

use std::io::{self, ErrorKind};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener, UnixStream};

use crate::chosen::JobId;
use crate::device::ClaimName;
use crate::os;

pub const PREFIX: &str = "opencl-target/";

/// Whose cards are being shared out: a job's, or with `None` the machine's.
pub type Scope = Option<JobId>;

pub fn card_name(scope: Scope, name: ClaimName) -> String {
    format!("card/{:x}/{name:x}", scope.unwrap_or(0))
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

//! The system calls that the standard library does not offer.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(unix)]
mod unix;

#[cfg(target_os = "linux")]
pub use linux::*;
#[cfg(not(unix))]
pub use portable::*;
#[cfg(unix)]
pub use unix::*;

/// Without process groups, a probe is ended alone.
#[cfg(not(unix))]
mod portable {
    use std::io::{self, Write};
    use std::process::{Child, Command};

    pub fn prepare_process() {}

    pub fn give_own_group(_: &mut Command) {}

    pub fn kill_group(leader: &mut Child) {
        let _ = leader.kill();
    }

    pub fn kill_own_group() -> ! {
        std::process::exit(1)
    }

    pub fn become_probe() -> io::Result<impl Write> {
        Ok(io::stdout())
    }
}

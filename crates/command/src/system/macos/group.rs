//! A probe's process group, which ends with the command.

use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};

use rustix::process::{Pid, Signal, kill_current_process_group, kill_process_group};

pub struct Group(Pid);

impl Group {
    pub fn spawn(command: &mut Command) -> io::Result<(Child, Self)> {
        let child = command.process_group(0).spawn()?;
        let group = Self(Pid::from_child(&child));
        Ok((child, group))
    }

    pub fn kill(&self) {
        let _ = kill_process_group(self.0, Signal::KILL);
    }
}

/// Takes standard output for the report, and sends whatever else is printed to standard error.
pub fn become_probe() -> io::Result<File> {
    // The parent holds our input open, so even a killed one leaves no hung driver behind.
    std::thread::Builder::new().spawn(|| {
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
        let _ = kill_current_process_group(Signal::KILL);
    })?;
    let report = io::stdout().as_fd().try_clone_to_owned()?;
    // SAFETY: both descriptors are open.
    unsafe { libc::dup2(libc::STDERR_FILENO, libc::STDOUT_FILENO) };
    Ok(report.into())
}

//! Holds a job's cards for as long as any of its processes lives, and says which one does.

use std::fs;
use std::io::{ErrorKind, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::time::Duration;

use rustix::io::Errno;
use rustix::process::{Pid, PidfdFlags, getpid, pidfd_open, test_kill_process};

use super::hand_over::JobSockets;
use crate::system::linux::sockets::{Door, await_input, await_input_or_end, has_hung_up, peer};
use crate::system::linux::status::is_zombie;

/// How often to look at what cannot wake us: a jammed door, or a process on a kernel before 5.3.
pub(super) const LOOK_EVERY: Duration = Duration::from_millis(20);

/// The process that `run` becomes.
pub(super) struct Program {
    pid: Pid,
    /// It can be read once the process has ended.
    handle: Option<OwnedFd>,
}

impl Program {
    pub fn new(pid: Pid) -> Self {
        Self { pid, handle: pidfd_open(pid, PidfdFlags::empty()).ok() }
    }

    fn has_ended(&self) -> bool {
        match &self.handle {
            Some(handle) => await_input([handle.as_fd()], Duration::ZERO),
            None => !is_alive(self.pid),
        }
    }

    pub fn await_end(&self) {
        while !self.has_ended() {
            let patience = self.handle.is_none().then_some(LOOK_EVERY);
            await_input_or_end(self.handle.iter().map(AsFd::as_fd), [], patience);
        }
    }
}

pub(super) struct Job {
    /// `None` once it has ended.
    program: Option<Program>,
    /// Its callers are waiting jobs, which learn of our end by their connection's, and `list`.
    cards: Vec<Door>,
    /// Its callers are the job's members.
    door: Door,
    /// How `/proc` shows the connection that the program's children inherit.
    inherited: PathBuf,
    /// The process that was last found to have that connection.
    heir: Option<Pid>,
    _outer_job: Option<OwnedFd>,
}

impl Job {
    pub fn new(program: Program, sockets: JobSockets) -> Self {
        let inode = rustix::fs::fstat(sockets.membership).map_or(0, |status| status.st_ino);
        Self {
            program: Some(program),
            cards: sockets.cards.into_iter().map(Door::new).collect(),
            door: Door::new(sockets.door),
            inherited: format!("socket:[{inode}]").into(),
            heir: None,
            _outer_job: sockets.outer_job,
        }
    }

    /// Returns when the job has ended, and lets go of its cards.
    pub fn hold(mut self) {
        loop {
            self.sleep();
            let has_just_ended = self.program.take_if(|it| it.has_ended()).is_some();
            self.door.callers.retain(|member| !has_hung_up(member));
            self.door.let_in();
            if self.program.is_none() && self.door.callers.is_empty() && self.close_door() {
                return;
            }
            if has_just_ended {
                // The kernel names whoever last called `listen` as a socket's holder. That must not
                // stay the program, whose number may pass to another process.
                self.cards.iter().for_each(|card| _ = rustix::net::listen(&card.listener, -1));
            }
            self.answer_callers();
        }
    }

    fn sleep(&self) {
        let doors = || self.cards.iter().chain([&self.door]);
        let handle = self.program.as_ref().map(|program| program.handle.as_ref());
        let must_look = doors().any(|door| door.is_jammed) || matches!(handle, Some(None));
        let askers = self.cards.iter().flat_map(|card| &card.callers).map(AsFd::as_fd);
        let inputs =
            doors().filter_map(Door::bell).chain(askers).chain(handle.flatten().map(AsFd::as_fd));
        let members = self.door.callers.iter().map(AsFd::as_fd);
        await_input_or_end(inputs, members, must_look.then_some(LOOK_EVERY));
    }

    /// Gives whether the job is over. A process could call the door just after we last looked, take
    /// itself for a member, and go on to use a card that we then let go. So calls are refused
    /// first, and only then do we look for the last time.
    fn close_door(&mut self) -> bool {
        if self.door.is_jammed {
            // Waiting jobs call again, and their descriptors let us take the members' calls.
            self.cards.iter_mut().for_each(|card| card.callers.clear());
        }
        self.door.refuse_calls();
        !self.door.let_in()
    }

    /// A caller that sends a byte gets our own process id, and that of a process of the job.
    fn answer_callers(&mut self) {
        let mut cards = std::mem::take(&mut self.cards);
        for card in &mut cards {
            card.let_in();
            card.callers.retain(|mut caller: &UnixStream| match caller.read(&mut [0; 64]) {
                Ok(0) => false,
                Ok(_) => {
                    let ids = [getpid(), self.live_process().unwrap_or(getpid())];
                    let answer = ids.map(|id| id.as_raw_pid().to_ne_bytes());
                    caller.write_all(answer.as_flattened()).is_ok()
                }
                Err(error) => error.kind() == ErrorKind::WouldBlock,
            });
        }
        self.cards = cards;
    }

    /// The program, or else a process that has the device open, or else any process of the job.
    fn live_process(&mut self) -> Option<Pid> {
        let mut callers = self.door.callers.iter().filter_map(|it| Pid::from_raw(peer(it)?.pid));
        let known = self.program.as_ref().map(|it| it.pid).or(callers.rfind(|&it| is_alive(it)));
        known.or_else(|| {
            let entries = |dir: String| fs::read_dir(dir).into_iter().flatten().flatten();
            let everyone = entries("/proc".into())
                .filter_map(|entry| Pid::from_raw(entry.file_name().to_str()?.parse().ok()?));
            self.heir = self.heir.into_iter().chain(everyone).find(|pid| {
                entries(format!("/proc/{}/fd", pid.as_raw_pid()))
                    .any(|entry| fs::read_link(entry.path()).is_ok_and(|it| it == self.inherited))
            });
            self.heir
        })
    }
}

fn is_alive(process: Pid) -> bool {
    test_kill_process(process) != Err(Errno::SRCH) && !is_zombie(process)
}

//! A probe as a second run of this command. It gets its question on standard input, and reports
//! on standard output. Whatever its driver prints goes to standard error.

use std::cell::RefCell;
use std::io::{self, BufRead, Read, Write};
use std::process::{self, Command, ExitStatus, Stdio};
use std::sync::OnceLock;
use std::sync::mpsc::{Receiver, TryRecvError, sync_channel};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crate::failure::Failure;
use crate::system::Task;
#[cfg(target_os = "macos")]
use crate::system::macos::{Group, become_probe};
#[cfg(windows)]
use crate::system::windows::{Group, become_probe};

/// A process that is stuck in a kernel driver cannot be ended, and is not waited for.
const TIME_TO_DIE: Duration = Duration::from_secs(2);
/// A process that the driver started may hold the pipes open after the probe has ended.
const TIME_FOR_LAST_WORDS: Duration = Duration::from_millis(100);
const SHORT_WAIT: Duration = Duration::from_millis(1);

pub struct Child {
    process: RefCell<process::Child>,
    /// The probe, and every process that its driver starts.
    group: Group,
    report: Pipe,
    output: Pipe,
    ended_at: OnceLock<Instant>,
}

impl Child {
    /// Answers `question`, and then waits to be ended.
    pub fn spawn(question: &impl Task, _may_stay: bool) -> io::Result<Self> {
        let mut command = Command::new(std::env::current_exe()?);
        command.arg("probe").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let (mut process, group) = Group::spawn(&mut command)?;
        // The probe starts no driver before it has its question, and by then it is in the group.
        let question = postcard::to_stdvec_cobs(question).expect("a question is plain data");
        // If the probe has ended already, its status says why.
        let _ = process.stdin.as_ref().expect("it was piped").write_all(&question);
        let report = Pipe::watch(process.stdout.take().expect("it was piped"))?;
        let output = Pipe::watch(process.stderr.take().expect("it was piped"))?;
        Ok(Self { process: process.into(), group, report, output, ended_at: OnceLock::new() })
    }

    /// Adds what it has reported, and what it has printed, without waiting.
    pub fn read(&mut self, report: &mut Vec<u8>, output: &mut Vec<u8>) {
        self.report.read(report);
        self.output.read(output);
    }

    /// Here a process that cannot be started is an error of [`spawn`](Self::spawn) itself.
    pub fn failure_to_start(&self) -> Option<io::Error> {
        None
    }

    /// How much of the time just `elapsed` counts towards a hang.
    pub fn time_to_charge(&mut self, elapsed: Duration) -> Duration {
        elapsed
    }

    /// How it ended, once it has and all that it wrote can be read.
    pub fn ending(&self) -> Option<ExitStatus> {
        let status = self.process.borrow_mut().try_wait().ok()??;
        let is_late = self.ended_at.get_or_init(Instant::now).elapsed() > TIME_FOR_LAST_WORDS;
        (is_late || self.report.is_at_its_end() && self.output.is_at_its_end()).then_some(status)
    }

    pub fn kill(&self) {
        if self.ended_at.get().is_none() {
            self.group.kill();
        }
    }
}

impl Drop for Child {
    /// Waits for the end, since some drivers let only one process have their device.
    fn drop(&mut self) {
        self.kill();
        let start = Instant::now();
        while self.ending().is_none() && start.elapsed() < TIME_TO_DIE {
            thread::park_timeout(SHORT_WAIT);
            self.read(&mut Vec::new(), &mut Vec::new());
        }
    }
}

/// Sleeps until one of the children writes or ends, but no longer than `patience`.
pub fn wait_for_news<'a>(mut children: impl Iterator<Item = &'a Child>, patience: Duration) {
    // A dying process closes its pipes a moment before it can be waited for.
    let is_one_dying = children.any(|child| child.report.is_at_its_end());
    thread::park_timeout(if is_one_dying { SHORT_WAIT } else { patience });
}

/// Runs in the probe.
pub fn answer_parent<Question: Task>() -> Result<(), Failure> {
    let answer = || {
        let mut question = Vec::new();
        io::stdin().lock().read_until(0, &mut question)?;
        let question: Question =
            postcard::from_bytes_cobs(&mut question).map_err(io::Error::other)?;
        become_probe()?.write_all(&question.report())?;
        // Drivers' exit handlers are slow and may crash, so the parent ends us instead.
        io::copy(&mut io::stdin(), &mut io::sink()).map(drop)
    };
    answer().map_err(|error| Failure::System("answer the parent process", error))
}

/// A pipe that a thread reads for us, since not every system can poll one.
struct Pipe {
    chunks: Receiver<Vec<u8>>,
    /// `None` once everything has been read.
    reader: Option<JoinHandle<()>>,
}

impl Pipe {
    /// A driver that prints without end can neither fill our memory nor hold us in `read`.
    const MOST_CHUNKS: usize = 16;

    fn watch(mut pipe: impl Read + Send + 'static) -> io::Result<Self> {
        let ((sender, chunks), waiter) = (sync_channel(Self::MOST_CHUNKS), thread::current());
        let reader = thread::Builder::new().spawn(move || {
            let mut chunk = vec![0; 1 << 16];
            while let Ok(count @ 1..) = pipe.read(&mut chunk)
                && sender.send(chunk[..count].to_vec()).is_ok()
            {
                waiter.unpark();
            }
            drop(sender);
            waiter.unpark();
        })?;
        Ok(Self { chunks, reader: Some(reader) })
    }

    fn read(&mut self, into: &mut Vec<u8>) {
        for _ in 0..=Self::MOST_CHUNKS {
            match self.chunks.try_recv() {
                Ok(chunk) => into.extend(chunk),
                Err(TryRecvError::Empty) => return,
                // A thread that is still ending when the process exits can crash it under Wine.
                Err(TryRecvError::Disconnected) => {
                    return drop(self.reader.take().map(JoinHandle::join));
                }
            }
        }
    }

    fn is_at_its_end(&self) -> bool {
        self.reader.is_none()
    }
}

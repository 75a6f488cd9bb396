//! A child process that talks to drivers, so that they can crash or hang it instead of us.

use std::io::{self, BufRead, BufReader, Read};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use opencl_target::printable::brief;

use super::{Purpose, Report};
use crate::environment::Environment;
use crate::failure::Failure;
use crate::os;

/// Comes before the report, since preloaded libraries may print before the probe starts.
pub const REPORT_MARK: &[u8] = b"opencl-target report\0";

pub const POLL_INTERVAL: Duration = Duration::from_millis(5);
/// A process that is stuck in a kernel driver cannot be ended, and is not waited for.
const TIME_TO_DIE: Duration = Duration::from_secs(2);
/// Nor is a daemon that a driver started, which may hold a pipe open for ever.
const TIME_TO_CLOSE: Duration = Duration::from_millis(100);

pub struct Probe {
    child: Child,
    report: Receiver<Report>,
    output: Receiver<Vec<u8>>,
    readers: Vec<JoinHandle<()>>,
    /// The report, or what happened instead.
    outcome: Option<Result<Report, String>>,
}

impl Probe {
    pub fn start(environment: &Environment, purpose: Purpose) -> Result<Self, Failure> {
        let spawn = || {
            let mut command = Command::new(std::env::current_exe()?);
            command.args(["probe", purpose.word()]).env_clear().envs(environment.variables());
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
            os::give_own_group(&mut command);
            let mut child = command.spawn()?;
            let (report, report_reader) = read_in_background(child.stdout.take(), read_report)?;
            let (output, output_reader) = read_in_background(child.stderr.take(), read_tail)?;
            Ok(Self {
                child,
                report,
                output,
                readers: vec![report_reader, output_reader],
                outcome: None,
            })
        };
        spawn().map_err(|error| Failure::System("start a process to ask the drivers", error))
    }

    /// The outcome, if there is one within `patience`.
    pub fn wait(&mut self, patience: Duration) -> Option<&Result<Report, String>> {
        let start = Instant::now();
        while self.outcome.is_none() {
            let left = patience.saturating_sub(start.elapsed());
            let step = left.min(POLL_INTERVAL);
            match self.report.recv_timeout(step) {
                Ok(report) => {
                    self.outcome = Some(Ok(report));
                    os::kill_group(&mut self.child);
                    break;
                }
                Err(RecvTimeoutError::Disconnected) => thread::sleep(step),
                Err(RecvTimeoutError::Timeout) => {}
            }
            // A probe waits to be ended, so any end of its own is a failure.
            let ending = match self.child.try_wait() {
                Ok(None) if left.is_zero() => break,
                Ok(None) => continue,
                Ok(Some(status)) if status.code().is_some() => {
                    format!("ended the process ({status})")
                }
                Ok(Some(status)) => format!("crashed ({status})"),
                Err(_) => "crashed".to_owned(),
            };
            let words =
                self.output().lines().last().map(|line| format!(", saying \"{}\"", brief(line)));
            self.outcome = Some(Err(ending + &words.unwrap_or_default()));
        }
        self.outcome.as_ref()
    }

    /// The outcome, taking a probe that has none after `patience` to have hung.
    pub fn finish(&mut self, patience: Duration, timeout: Duration) -> Result<Report, String> {
        self.wait(patience);
        self.outcome.take().unwrap_or_else(|| {
            os::kill_group(&mut self.child);
            Err(format!("hung (no answer in {} s)", timeout.as_secs_f64()))
        })
    }

    /// Ends the probe, and gives the last of what its drivers printed.
    pub fn output(&mut self) -> String {
        os::kill_group(&mut self.child);
        let output = self.output.recv_timeout(TIME_TO_DIE).unwrap_or_default();
        String::from_utf8_lossy(output.trim_ascii()).into_owned()
    }
}

impl Drop for Probe {
    fn drop(&mut self) {
        os::kill_group(&mut self.child);
        wait_until(TIME_TO_DIE, || !matches!(self.child.try_wait(), Ok(None)));
        // A thread that is still ending when the process exits can crash it under Wine.
        wait_until(TIME_TO_CLOSE, || self.readers.iter().all(JoinHandle::is_finished));
        for reader in self.readers.drain(..).filter(JoinHandle::is_finished) {
            let _ = reader.join();
        }
    }
}

fn wait_until(patience: Duration, mut is_done: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_done() && start.elapsed() < patience {
        thread::sleep(Duration::from_micros(100));
    }
}

fn read_in_background<R: Read + Send + 'static, T: Send + 'static>(
    pipe: Option<R>,
    read: fn(R) -> Option<T>,
) -> io::Result<(Receiver<T>, JoinHandle<()>)> {
    let (sender, receiver) = channel();
    let reader = thread::Builder::new().spawn(move || {
        if let Some(result) = pipe.and_then(read) {
            let _ = sender.send(result);
        }
    })?;
    Ok((receiver, reader))
}

/// Reads by length, not to the end: a process that a driver forked may hold the pipe open.
fn read_report(pipe: impl Read) -> Option<Report> {
    let mut pipe = BufReader::new(pipe);
    let mut bytes = Vec::new();
    while !bytes.ends_with(REPORT_MARK) {
        bytes.clear();
        pipe.read_until(0, &mut bytes).ok().filter(|&count| count > 0)?;
    }
    let mut length = [0; 8];
    pipe.read_exact(&mut length).ok()?;
    bytes.clear();
    pipe.take(u64::from_le_bytes(length)).read_to_end(&mut bytes).ok()?;
    postcard::from_bytes(&bytes).ok()
}

/// Keeps reading, so that a talkative driver never blocks.
fn read_tail(mut pipe: impl Read) -> Option<Vec<u8>> {
    const KEPT: usize = 2048;
    let mut tail = Vec::new();
    while pipe.by_ref().take(1 << 16).read_to_end(&mut tail).is_ok_and(|count| count > 0) {
        tail.drain(..tail.len().saturating_sub(KEPT));
    }
    Some(tail)
}

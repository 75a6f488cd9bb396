//! Runs probes side by side, and tells an answer from a crash and from a hang.

use std::io::{self, IsTerminal, Read, Write};
use std::time::{Duration, Instant};

use opencl_target::printable::{brief, joined};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::failure::Failure;
use crate::linux::{Activity, Child, activity};
use crate::output::tell;
use crate::probe::timeout::{TIMEOUT_VARIABLE, hung};

const MOST_AT_ONCE: usize = 16;
/// How often we look at what a probe that has not answered is doing.
const TICK: Duration = Duration::from_millis(50);
/// Healthy drivers have answered by then, so only the slow ones are named.
const ANNOUNCE_AFTER: Duration = Duration::from_secs(2);
const KEPT_OUTPUT: usize = 2048;

/// Its report is the length of its answer, then the answer. It is read by
/// length, since a process that a driver forked may hold the pipe open.
pub struct Probe {
    name: String,
    child: Child,
    report: Vec<u8>,
    output: Vec<u8>,
    /// Whether the report, and the output, may bring more.
    is_open: [bool; 2],
    /// The time that counts towards the timeout.
    charged: Duration,
    cpu_time: Duration,
}

impl Probe {
    /// A probe that `stays` is not ended when it has answered.
    pub fn start<T: Serialize>(
        name: String,
        stays: bool,
        ask: impl FnOnce() -> T,
    ) -> Result<Self, Failure> {
        let child = Child::spawn(stays, |mut report| {
            let answer = postcard::to_stdvec(&ask()).expect("an answer is plain data");
            let _ = report.write_all(&[&answer.len().to_ne_bytes()[..], &answer].concat());
        });
        let child = child.map_err(|it| Failure::System("start a process to ask a driver", it))?;
        let (report, output, charged, cpu_time) = Default::default();
        Ok(Self { name, child, report, output, is_open: [true; 2], charged, cpu_time })
    }

    pub fn into_child(self) -> Child {
        self.child
    }

    /// The answer or what happened instead, once there is either.
    fn outcome<T: DeserializeOwned>(&mut self, timeout: Duration) -> Option<Result<T, String>> {
        let ending = self.child.ending();
        if self.child.worker().is_some() {
            self.is_open[0] = read_available(&self.child.report, &mut self.report);
        }
        self.is_open[1] = read_available(&self.child.output, &mut self.output);
        self.output.drain(..self.output.len().saturating_sub(KEPT_OUTPUT));

        let length_and_rest = self.report.split_first_chunk();
        let answer =
            length_and_rest.and_then(|(length, it)| it.get(..usize::from_ne_bytes(*length)));
        let outcome = if let Some(answer) = answer {
            postcard::from_bytes(answer).map_err(|_| "spoiled its probe's answer".to_owned())
        } else if let Some(status) = ending {
            let what = if status.code().is_some() { "ended the process" } else { "crashed" };
            let last_line = self.output.trim_ascii().rsplit(|&byte| byte == b'\n').next();
            let words = last_line.filter(|line| !line.is_empty());
            let words = words.map(|line| format!(", saying \"{}\"", brief(line)));
            Err(format!("{what} ({status}){}", words.unwrap_or_default()))
        } else if self.charged >= timeout {
            Err(hung(timeout))
        } else {
            return None;
        };
        if !self.child.may_stay || outcome.is_err() {
            self.child.kill();
        }
        Some(outcome)
    }

    /// Time in which the probe was stopped, or waiting for a CPU, is not the driver's fault.
    fn charge(&mut self, elapsed: Duration) {
        let Some(worker) = self.child.worker() else { return };
        self.charged += match activity(worker) {
            Activity::Stopped => Duration::ZERO,
            Activity::Asleep => elapsed,
            Activity::Runnable(total) => {
                total.saturating_sub(std::mem::replace(&mut self.cpu_time, total)).min(elapsed)
            }
        };
    }
}

/// Gives whether the pipe may bring more. A driver that prints without end cannot hold us here.
fn read_available(pipe: impl Read, into: &mut Vec<u8>) -> bool {
    const MOST_BYTES: usize = 1 << 20;
    match pipe.take(MOST_BYTES as u64).read_to_end(into) {
        Ok(count) => count == MOST_BYTES,
        Err(error) => error.kind() == io::ErrorKind::WouldBlock,
    }
}

/// A probe's answer or what happened instead, and its process if that stays.
type Finished<T> = (Result<T, String>, Option<Child>);

/// Takes probes from `waiting`, which starts them, and gives their outcomes in that order.
pub fn finish<T: DeserializeOwned>(
    waiting: impl IntoIterator<Item = Result<Probe, Failure>>,
    timeout: Duration,
) -> Result<Vec<Finished<T>>, Failure> {
    let mut waiting = waiting.into_iter().enumerate();
    let (mut running, mut dying, mut done) = (Vec::new(), Vec::new(), Vec::new());
    let mut last_tick = Instant::now();
    let mut should_announce = io::stderr().is_terminal();
    loop {
        for (number, probe) in waiting.by_ref().take(MOST_AT_ONCE - running.len()) {
            running.push((number, probe?));
        }
        if running.is_empty() {
            done.sort_by_key(|&(number, _)| number);
            return Ok(done.into_iter().map(|(_, result)| result).collect());
        }
        // They have had time to die by now, so reaping them holds nothing up.
        dying.retain(|child: &Child| child.ending().is_none());
        wait_for_news(running.iter().map(|(_, probe)| probe));

        if last_tick.elapsed() >= TICK {
            // A longer gap means that we were stopped or starved ourselves.
            let elapsed = std::mem::replace(&mut last_tick, Instant::now()).elapsed().min(TICK * 2);
            running.iter_mut().for_each(|(_, probe)| probe.charge(elapsed));
        }
        for (number, mut probe) in std::mem::take(&mut running) {
            match probe.outcome(timeout) {
                None => running.push((number, probe)),
                Some(Ok(answer)) if probe.child.may_stay => {
                    done.push((number, (Ok(answer), Some(probe.child))))
                }
                Some(outcome) => {
                    done.push((number, (outcome, None)));
                    dying.push(probe.child);
                }
            }
        }
        let is_slow = |probe: &&Probe| probe.charged >= ANNOUNCE_AFTER.min(timeout / 4);
        let slow = running.iter().map(|(_, probe)| probe).filter(is_slow);
        let names = joined(slow.map(|probe| &probe.name), ", ");
        if should_announce && !names.is_empty() {
            should_announce = false;
            let seconds = timeout.as_secs_f64();
            tell(format_args!("waiting up to {seconds} s ({TIMEOUT_VARIABLE}) for {names}"));
        }
    }
}

fn wait_for_news<'a>(probes: impl Iterator<Item = &'a Probe>) {
    let (mut pipes, mut patience) = (Vec::new(), TICK);
    for Probe { child, is_open, .. } in probes {
        let open = [&child.report, &child.output].into_iter().zip(is_open).filter(|(_, is)| **is);
        pipes.extend(open.map(|(pipe, _)| PollFd::new(pipe, PollFlags::IN)));
        // A dying process closes its pipes a moment before it can be waited for.
        if !is_open[0] {
            patience = Duration::from_millis(1);
        }
    }
    let _ = poll(&mut pipes, Timespec::try_from(patience).ok().as_ref());
}

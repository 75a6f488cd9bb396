//! Runs probes side by side, and tells an answer from a crash and from a hang.

use std::io::{self, IsTerminal};
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use opencl_target_core::device::saying;
use opencl_target_core::printable::{brief, joined};
use serde::de::DeserializeOwned;

use super::ask::Question;
use super::timeout::{TIMEOUT_VARIABLE, hung};
use crate::failure::Failure;
use crate::output::tell;
use crate::system::{Child, wait_for_news};

const MOST_AT_ONCE: usize = 16;
/// How often we look at what a probe that has not answered is doing.
const TICK: Duration = Duration::from_millis(50);
/// Healthy drivers have answered by then, so only the slow ones are named.
const ANNOUNCE_AFTER: Duration = Duration::from_secs(2);
const KEPT_OUTPUT: usize = 2048;
const QUOTED_LINES: usize = 3;
/// No real driver answers sooner than this, so from then on other work costs a launch nothing.
const IDLE_AFTER: Duration = Duration::from_millis(5);

pub struct Probe {
    name: String,
    child: Child,
    stays: bool,
    report: Vec<u8>,
    output: Vec<u8>,
    /// The time that counts towards the timeout.
    charged: Duration,
}

impl Probe {
    /// A probe that `stays` is not ended when it has answered.
    pub fn start(question: &Question, stays: bool) -> Result<Self, Failure> {
        let name = match question {
            Question::Driver(driver, _) => brief(driver.name().as_encoded_bytes()),
            Question::Library | Question::LoaderOrder(_) => "the loader".into(),
        };
        let child = Child::spawn(question, stays).map_err(cannot_start)?;
        let (report, output, charged) = Default::default();
        Ok(Self { name, child, stays, report, output, charged })
    }

    /// Waits for its answer, or else for what happens instead.
    pub fn answer<T: DeserializeOwned>(
        self,
        timeout: Duration,
    ) -> Result<Result<T, String>, Failure> {
        let (Finished { result, words }, _) = finish([Ok(self)], timeout, None)?.remove(0);
        Ok(result.map_err(|what| what + &saying(words.as_deref())))
    }

    /// The answer or what happened instead, once there is either.
    fn try_answer<T: DeserializeOwned>(&mut self, timeout: Duration) -> Option<Finished<T>> {
        let ending = self.child.ending();
        self.child.read(&mut self.report, &mut self.output);
        self.output.drain(..self.output.len().saturating_sub(KEPT_OUTPUT));

        let length_and_rest = self.report.split_first_chunk();
        let answer =
            length_and_rest.and_then(|(length, it)| it.get(..usize::from_ne_bytes(*length)));
        let result = if let Some(answer) = answer {
            postcard::from_bytes(answer).map_err(|_| "spoiled its probe's answer".to_owned())
        } else if let Some(status) = ending {
            Err(how_it_ended(status))
        } else if self.charged >= timeout {
            Err(hung(timeout))
        } else {
            return None;
        };
        if !self.stays || result.is_err() {
            self.child.kill();
        }
        Some(Finished { result, words: last_words(&self.output) })
    }
}

fn cannot_start(error: io::Error) -> Failure {
    Failure::System("start a process to ask a driver", error)
}

fn how_it_ended(status: ExitStatus) -> String {
    // Windows gives a crash a status with its top bit set.
    let has_exited = status.code().is_some_and(|code| code >= 0);
    format!("{} ({status})", if has_exited { "ended the process" } else { "crashed" })
}

fn last_words(output: &[u8]) -> Option<String> {
    let lines = output.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
    let mut lines: Vec<_> = lines.filter(|line| !line.is_empty()).collect();
    lines.dedup();
    let last = &lines[lines.len().saturating_sub(QUOTED_LINES)..];
    (!last.is_empty()).then(|| joined(last.iter().map(brief), " / "))
}

pub struct Finished<T> {
    /// The probe's answer, or else what happened instead.
    pub result: Result<T, String>,
    /// The last lines that the probe printed, made safe to show.
    pub words: Option<String>,
}

/// A finished probe, with its process if that stays.
type WithChild<T> = (Finished<T>, Option<Child>);

/// Takes probes from `waiting`, which starts them, and gives their results in that order.
/// If they take long, `while_waiting` is done in the meantime.
pub fn finish<T: DeserializeOwned>(
    waiting: impl IntoIterator<Item = Result<Probe, Failure>>,
    timeout: Duration,
    mut while_waiting: Option<fn()>,
) -> Result<Vec<WithChild<T>>, Failure> {
    let mut waiting = waiting.into_iter().enumerate();
    let mut running: Vec<(usize, Probe)> = Vec::new();
    let (mut dying, mut done) = (Vec::new(), Vec::new());
    let (start, mut last_tick) = (Instant::now(), Instant::now());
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
        if let Some(work) = while_waiting.take_if(|_| start.elapsed() >= IDLE_AFTER) {
            work();
        }
        let patience = if while_waiting.is_some() { IDLE_AFTER } else { TICK };
        wait_for_news(running.iter().map(|(_, probe)| &probe.child), patience);

        if last_tick.elapsed() >= TICK {
            // A gap much longer than a tick means that this process was stopped or starved. The
            // probes probably were too, so only part of the gap counts against them.
            let elapsed = std::mem::replace(&mut last_tick, Instant::now()).elapsed().min(TICK * 2);
            for (_, probe) in &mut running {
                probe.charged += probe.child.time_to_charge(elapsed);
            }
        }
        for (number, mut probe) in std::mem::take(&mut running) {
            let finished = probe.try_answer(timeout);
            // Our own trouble is no fault of the driver's, and must not make us pass it over.
            if let Some(error) = probe.child.failure_to_start() {
                return Err(cannot_start(error));
            }
            match finished {
                None => running.push((number, probe)),
                Some(finished) if probe.stays && finished.result.is_ok() => {
                    done.push((number, (finished, Some(probe.child))))
                }
                Some(finished) => {
                    done.push((number, (finished, None)));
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

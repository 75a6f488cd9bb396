//! When the loader crashes or is slow: tries each driver alone, and goes on without the broken.

use std::io::{IsTerminal, stderr};
use std::time::{Duration, Instant};

use opencl_target::printable::{brief, joined};

use super::drivers::{self, Driver};
use super::probe::{POLL_INTERVAL, Probe};
use super::{Problem, Report, Surveyor, TIMEOUT_VARIABLE};
use crate::failure::Failure;
use crate::show::tell;

/// Healthy drivers have answered by then, so only the slow ones are named.
const ANNOUNCE_AFTER: Duration = Duration::from_millis(500);

impl Surveyor<'_> {
    /// `whole` asked every driver at once, and has failed or not yet answered.
    pub(super) fn isolate(&self, mut whole: Probe, drivers: &[Driver]) -> Result<Report, Failure> {
        let no_folder =
            |error| Failure::System("make a folder to try the drivers one by one", error);
        let scratch =
            tempfile::tempdir().or_else(|_| tempfile::tempdir_in("/tmp")).map_err(no_folder)?;
        let probe_only = |drivers: &[&Driver], name: &str| {
            let settings = drivers::only(drivers, &scratch.path().join(name)).map_err(no_folder)?;
            Probe::start(&self.environment.with(&settings), self.purpose)
        };
        let mut singles = Vec::new();
        for (number, driver) in drivers.iter().enumerate() {
            if driver.library.is_ok() {
                singles.push((driver, probe_only(&[driver], &number.to_string())?));
            }
        }

        let start = Instant::now();
        self.await_singles(&mut whole, &mut singles);
        if let Some(Ok(report)) = whole.wait(Duration::ZERO) {
            return Ok(report.clone());
        }
        // Together, drivers start one after another.
        let together = self.timeout.saturating_add(start.elapsed() * singles.len() as u32);

        let (mut healthy, mut apart, mut broken) = (Vec::new(), Report::default(), Vec::new());
        for (driver, mut probe) in singles {
            match probe.finish(Duration::ZERO, self.timeout) {
                Ok(report) => {
                    healthy.push(driver);
                    apart.append(report);
                }
                Err(what) => broken.push(Problem {
                    origin: Some(driver.origin.clone()),
                    ..Problem::failure(driver.library.clone().ok(), format!("the driver {what}"))
                }),
            }
        }

        // The loader is asked again, since only it knows its order of platforms.
        let is_only_slow = broken.is_empty() && whole.wait(Duration::ZERO).is_none();
        if !is_only_slow && !drivers.is_empty() {
            whole = probe_only(&healthy, "healthy")?;
        }
        let mut report = whole.finish(together, self.timeout).unwrap_or_else(|what| {
            let who = if apart.platforms > 0 {
                "the drivers work apart, but together OpenCL"
            } else {
                "OpenCL"
            };
            apart.problems.push(Problem::failure(None, format!("{who} {what}")));
            apart
        });
        report.problems.extend(broken);
        Ok(report)
    }

    /// Returns when each single has an outcome, `whole` has a report, or the time is up.
    fn await_singles(&self, whole: &mut Probe, singles: &mut [(&Driver, Probe)]) {
        let start = Instant::now();
        let mut should_announce = stderr().is_terminal();
        while start.elapsed() < self.timeout && !matches!(whole.wait(Duration::ZERO), Some(Ok(_))) {
            let pending: Vec<_> = singles
                .iter_mut()
                .filter_map(|(driver, probe)| {
                    probe.wait(Duration::ZERO).is_none().then_some(*driver)
                })
                .collect();
            if pending.is_empty() {
                return;
            }
            if should_announce && start.elapsed() >= ANNOUNCE_AFTER {
                should_announce = false;
                let names = joined(pending.into_iter().map(name_of), ", ");
                let seconds = self.timeout.as_secs_f64();
                tell(format_args!("waiting up to {seconds} s ({TIMEOUT_VARIABLE}) for {names}"));
            }
            std::thread::sleep(POLL_INTERVAL);
        }
    }
}

fn name_of(driver: &Driver) -> String {
    let name = driver.library.as_ref().ok().filter(|_| driver.is_added());
    brief(name.unwrap_or(&driver.origin).as_encoded_bytes())
}

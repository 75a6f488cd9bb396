//! The probe's own side: asks the loader, as any program would, and reports to its parent.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::sync::Barrier;

use opencl_target::opencl::{Api, PlatformId};
use opencl_target::printable::brief;
use opencl_target::select::{Machine, SearchError};

use super::probe::REPORT_MARK;
use super::{Problem, Purpose, Report, drivers};
use crate::environment::Environment;
use crate::failure::Failure;
use crate::os;

pub fn report_to_parent(purpose: Purpose) -> Result<(), Failure> {
    let mut out = os::become_probe().map_err(|error| Failure::System("start a probe", error))?;
    // The parent holds our input open, so even a killed one leaves no hung driver behind.
    static WATCHING: Barrier = Barrier::new(2);
    let watchdog = std::thread::spawn(|| {
        let mut input = io::stdin().lock();
        WATCHING.wait();
        let _ = input.read_to_end(&mut Vec::new());
        os::kill_own_group()
    });
    // Starting a thread takes the dynamic linker's lock, which a driver that hangs while it
    // loads never gives back.
    WATCHING.wait();

    let report = postcard::to_stdvec(&look(purpose)?).expect("a report is plain data");
    let length = (report.len() as u64).to_le_bytes();
    out.write_all(&[REPORT_MARK, &length, &report].concat())
        .and_then(|()| out.flush())
        .map_err(|error| Failure::System("report", error))?;
    // Drivers' exit handlers are slow and may crash, so the parent ends us instead.
    let _ = watchdog.join();
    Ok(())
}

#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
fn look(purpose: Purpose) -> Result<Report, Failure> {
    // Read first: CUDA's loader cuts OCL_ICD_FILENAMES at its colon, in our own environment.
    let installed = drivers::installed(&Environment::current());
    let scan = Machine::new(Api::LOADER)
        .scan()
        .map_err(|error| Failure::Trouble(SearchError::from(error).to_string()))?;
    let mut report = Report {
        platforms: scan.platforms.iter().map(|(_, platform)| 1 + platform.repeats.len()).sum(),
        devices: scan.inventory.devices().to_vec(),
        ..Report::default()
    };

    #[cfg(target_os = "linux")]
    let owners = super::owners::Owners::find(installed, &scan, &mut report.problems);
    #[cfg(target_os = "linux")]
    let library_of = |platform: PlatformId| -> Option<OsString> { owners.library_of(platform) };
    #[cfg(not(target_os = "linux"))]
    let library_of = |_: PlatformId| -> Option<OsString> { None };

    for (id, platform) in &scan.platforms {
        if let Some(failure) = scan.failures.iter().find(|failure| failure.platform == *id) {
            report.problems.push(Problem::failure(library_of(*id), failure.to_string()));
        } else if !scan.handles.iter().any(|found| found.platform == *id) {
            let name = brief(platform.name.as_str());
            let what = format!("platform {} ({name}) has no devices", platform.number);
            report.problems.push(Problem::note(library_of(*id), what));
        }
    }

    #[cfg(target_os = "linux")]
    if purpose == Purpose::Launch {
        report.sources = owners.sources(&scan);
        report.libraries = os::loaded_libraries();
    }
    Ok(report)
}

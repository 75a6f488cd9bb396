//! Reads another process's state from `/proc`, to tell a driver that hangs from one that is only
//! stopped or waiting for a CPU.

use std::fs;
use std::path::Path;
use std::time::Duration;

use rustix::process::Pid;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Activity {
    Stopped,
    /// Some thread is running, or waiting for a CPU. The process has had this much of one.
    Runnable(Duration),
    /// It waits for something else, or we cannot tell.
    Asleep,
}

/// The fields of a `stat` file from the third, the state, on.
fn fields(dir: &Path) -> Option<Vec<String>> {
    let bytes = fs::read(dir.join("stat")).ok()?;
    // The name before them may hold anything.
    let text = String::from_utf8_lossy(&bytes);
    Some(text.rsplit_once(") ")?.1.split(' ').map(String::from).collect())
}

pub fn activity(process: u32) -> Activity {
    let dir = Path::new("/proc").join(process.to_string());
    let threads = fs::read_dir(dir.join("task")).into_iter().flatten().flatten();
    let states: Vec<_> = threads.filter_map(|it| fields(&it.path())?.into_iter().next()).collect();
    if states.iter().any(|state| state.eq_ignore_ascii_case("t")) {
        return Activity::Stopped;
    }
    let cpu_time = || {
        // User and system time, in hundredths of a second.
        let ticks = fields(&dir)?
            .get(11..13)?
            .iter()
            .map(|it| it.parse::<u64>().ok())
            .sum::<Option<u64>>()?;
        Some(Duration::from_millis(ticks * 10))
    };
    let is_runnable = states.iter().any(|state| state == "R");
    is_runnable.then(cpu_time).flatten().map_or(Activity::Asleep, Activity::Runnable)
}

/// Whether it has ended, and its parent has not yet waited for it.
pub fn is_zombie(process: Pid) -> bool {
    // A first thread that has ended shows as a zombie, though the others may run on.
    fields(&Path::new("/proc").join(process.as_raw_pid().to_string())).is_some_and(|fields| {
        fields.first().is_some_and(|state| state == "Z")
            && fields.get(17).is_some_and(|it| it == "1")
    })
}

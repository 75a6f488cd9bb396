//! Times whole processes against one another.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use rustix::thread::{sched_getaffinity, sched_setaffinity};

const FEWEST_RUNS: usize = 15;
const FEWEST_ROUNDS: usize = 7;

/// A name, and how to prepare one run. Preparing is not timed.
pub type Entrant<'a> = (&'a str, &'a dyn Fn() -> Command);

pub fn race(title: &str, entrants: &[Entrant]) {
    race_in_batches(title, 1, entrants);
}

/// Runs the entrants in a new order each round, so that drift hits all alike, and prints each
/// median beside the first's. An entrant's turn is `batch` runs, one straight after another.
pub fn race_in_batches(title: &str, batch: u32, entrants: &[Entrant]) {
    let seconds = std::env::var("BENCH_SECONDS").map_or(4, |text| text.parse().unwrap());
    let mut times = vec![Vec::new(); entrants.len()];
    let mut order: Vec<_> = (0..entrants.len()).collect();
    let mut rng = fastrand::Rng::with_seed(0);
    for (_, prepare) in entrants {
        time(prepare, 1);
    }
    let start = Instant::now();
    while times[0].len() < FEWEST_RUNS.div_ceil(batch as usize).max(FEWEST_ROUNDS)
        || start.elapsed() < Duration::from_secs(seconds)
    {
        rng.shuffle(&mut order);
        for &number in &order {
            times[number].push(time(entrants[number].1, batch));
        }
    }

    println!("{title} ({} rounds)", times[0].len());
    let medians: Vec<_> = times.iter_mut().map(|times| median(times)).collect();
    for ((name, _), median) in entrants.iter().zip(&medians) {
        println!("  {name:<34} {:>12.2} ms {:>8.2}x", median * 1e3, median / medians[0]);
    }
}

/// The time of one run. As under a scheduler, each has a new job id, folder and CPU binding.
fn time(prepare: &dyn Fn() -> Command, batch: u32) -> Duration {
    let all_cpus = sched_getaffinity(None).unwrap();
    let mut total = Duration::ZERO;
    // The first of a batch is cold, and is counted in a race of its own.
    let uncounted = u32::from(batch > 1);
    let dirs: Vec<_> = (0..uncounted + batch).map(|_| tempfile::tempdir().unwrap()).collect();
    for (number, dir) in (0..).zip(&dirs) {
        let (mut command, mut cpus) = (prepare(), all_cpus);
        command.env("SLURM_JOB_ID", fastrand::u32(..).to_string()).current_dir(dir);
        command.stdout(Stdio::null()).stderr(Stdio::null());
        if cpus.count() > 2 {
            cpus.unset(fastrand::usize(..cpus.count() as usize));
        }
        sched_setaffinity(None, &cpus).unwrap();
        let start = Instant::now();
        let status = command.status().unwrap();
        if number >= uncounted {
            total += start.elapsed();
        }
        assert!(status.success(), "{command:?}: {status}");
    }
    sched_setaffinity(None, &all_cpus).unwrap();
    // No entrant may gain from another's warm probe.
    await_our_processes();
    total / batch
}

/// Waits until no probe is left.
pub fn await_our_processes() {
    let is_probe = |entry: std::fs::DirEntry| {
        let stat = std::fs::read_to_string(entry.path().join("stat")).unwrap_or_default();
        // A first thread shows as a zombie while the others are still ending.
        let fields =
            stat.split_once("(opencl-probe) ").map(|(_, it)| Vec::from_iter(it.split(' ')));
        fields.is_some_and(|fields| fields[0] != "Z" || fields[17] != "1")
    };
    while std::fs::read_dir("/proc").unwrap().flatten().any(is_probe) {}
}

pub fn median(times: &mut [Duration]) -> f64 {
    times.sort_unstable();
    times[times.len() / 2].as_secs_f64()
}

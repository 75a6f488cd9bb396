//! Times whole processes against one another.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

const FEWEST_ROUNDS: usize = 15;

/// A name, and how to prepare one run. Preparing is not timed.
pub type Entrant<'a> = (&'a str, &'a dyn Fn() -> Command);

/// Runs the entrants in a new order each round, so that drift hits all alike, and prints each
/// median beside the first's.
pub fn race(title: &str, entrants: &[Entrant]) {
    let seconds = std::env::var("BENCH_SECONDS").map_or(4, |text| text.parse().unwrap());
    let mut times = vec![Vec::new(); entrants.len()];
    let mut order: Vec<_> = (0..entrants.len()).collect();
    let mut rng = fastrand::Rng::with_seed(0);
    for (_, prepare) in entrants {
        time(prepare());
    }
    let start = Instant::now();
    while times[0].len() < FEWEST_ROUNDS || start.elapsed() < Duration::from_secs(seconds) {
        rng.shuffle(&mut order);
        for &number in &order {
            times[number].push(time(entrants[number].1()));
        }
    }

    println!("{title} ({} rounds)", times[0].len());
    let medians: Vec<_> = times.iter_mut().map(|times| median(times)).collect();
    for ((name, _), median) in entrants.iter().zip(&medians) {
        println!("  {name:<34} {:>12.2} ms {:>8.2}x", median * 1e3, median / medians[0]);
    }
}

fn time(mut command: Command) -> Duration {
    command.stdout(Stdio::null()).stderr(Stdio::null());
    let start = Instant::now();
    let status = command.status().unwrap();
    assert!(status.success(), "{command:?}: {status}");
    start.elapsed()
}

fn median(times: &mut [Duration]) -> f64 {
    times.sort_unstable();
    times[times.len() / 2].as_secs_f64()
}

//! What `index=free` costs, and how busy it keeps the cards.

use crate::machine::{Machine, built};
use crate::race::race;
use crate::support::fake;
use crate::support::sandbox::{Ran, Sandbox};

pub fn measure() {
    let machine = Machine::new("Claims on four fake GPUs", Sandbox::playing(&fake::many_gpus(4)));
    let run = |target| machine.start("opencl-target", &["run", target, "--", "true"]);
    race("Uncontended", &[("index=0", &|| run("index=0")), ("index=free", &|| run("index=free"))]);

    let shell = |script: &str| {
        let mut shell = machine.sandbox.command("bash");
        let ran = Ran::of(shell.env("TOOL", built("opencl-target")).args(["-c", script]));
        Vec::from_iter(ran.lines().iter().map(|line| line.parse::<f64>().unwrap()))
    };
    let times = shell(
        "echo $EPOCHREALTIME
        seq 200 | xargs -P 16 -I N $TOOL run index=free -- sleep 0.2 || exit
        echo $EPOCHREALTIME",
    );
    let busy = 200.0 * 0.2 / 4.0 / (times[1] - times[0]);
    println!("200 jobs of 200 ms through xargs -P 16 keep the cards {:.1}% busy", busy * 100.0);

    let times = shell(
        r#"for _ in $(seq 21); do
            $TOOL run index=free,count=4 -- bash -c 'sleep 0.2; echo $EPOCHREALTIME' &
            sleep 0.1; $TOOL run index=free -- bash -c 'echo $EPOCHREALTIME'; wait
        done"#,
    );
    let mut gaps: Vec<_> = times.chunks(2).map(|pair| (pair[1] - pair[0]) * 1e3).collect();
    gaps.sort_by(f64::total_cmp);
    println!(
        "A waiting job starts {:.1} ms after a release, and {:.1} at most",
        gaps[10], gaps[20]
    );

    let nanoseconds = shell(
        "$TOOL run index=free,count=4 -- sleep 6 & sleep 0.2
        $TOOL run index=free -- true & sleep 0.3
        cut -d ' ' -f 1 /proc/$!/schedstat; sleep 5; cut -d ' ' -f 1 /proc/$!/schedstat; wait",
    );
    println!("Waiting takes {:.0} µs of CPU a second", (nanoseconds[1] - nanoseconds[0]) / 5e3);
}

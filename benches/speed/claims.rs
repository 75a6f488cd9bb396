//! What `index=free` costs, and how busy it keeps the cards.

use std::fs::File;
use std::io::Read;
use std::os::fd::OwnedFd;
use std::process::Stdio;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, WaitOptions, getpid, kill_process, set_child_subreaper, wait};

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
    let wide = Machine::new("Claims on twelve fake GPUs", Sandbox::playing(&fake::many_gpus(12)));
    println!("On four GPUs, with one target:");
    [80, 800].into_iter().for_each(|length| queue(&machine, 4, length, |_| "index=free".into()));
    println!("On twelve GPUs, where no two jobs can use the same set of cards:");
    [80, 800].into_iter().for_each(|length| queue(&wide, 12, length, unlike_target));
}

const JOB_SECONDS: f64 = 0.2;
const IDLE_TIME: Duration = Duration::from_secs(10);

/// Leaves out the cards whose bits are set in a number that differs for each job.
fn unlike_target(job: usize) -> String {
    let left_out = (0..12).filter(|card| (job * 1237 % 4095) >> card & 1 == 1);
    left_out.map(|card| format!("position!=0:{card},")).collect::<String>() + "index=free"
}

/// Lines up `length` jobs behind one that holds every card, and then lets them all run.
fn queue(machine: &Machine, cards: usize, length: usize, target: fn(usize) -> String) {
    // Keepers become our children, so that their time is counted too.
    set_child_subreaper(Some(getpid())).unwrap();
    let (cpu_before, order) = (cpu_of_children(), machine.sandbox.path("order"));
    let _ = std::fs::remove_file(&order);
    #[expect(clippy::zombie_processes, reason = "all children are waited for below")]
    let start = |target: &str, script: &str, output| {
        let mut run = machine.start("opencl-target", &["run", target, "--", "sh", "-c", script]);
        let mut job = run.stdout(Stdio::piped()).stderr(output).spawn().unwrap();
        let stream = job.stderr.take().map(OwnedFd::from).or(job.stdout.take().map(Into::into));
        // A holder says that it runs, and any other job that it waits.
        File::from(stream.unwrap()).read_exact(&mut [0]).unwrap();
        job.stdout = None;
        job.id()
    };
    let holder =
        start(&format!("index=free,count={cards}"), "echo; exec sleep 9999", Stdio::null());
    let job = |number| format!("echo {number} >>order; exec sleep {JOB_SECONDS}");
    let jobs: Vec<_> = (0..length).map(|it| start(&target(it), &job(it), Stdio::piped())).collect();

    let sum = |file: &str, label: &str| -> f64 {
        let number = |pid: &u32| {
            let text = std::fs::read_to_string(format!("/proc/{pid}/{file}")).unwrap();
            text.split_once(label).unwrap().1.split_whitespace().next().unwrap().parse::<f64>()
        };
        jobs.iter().map(|pid| number(pid).unwrap()).sum()
    };
    let kibibytes = (sum("smaps_rollup", "Pss:") + sum("status", "VmPTE:")) / length as f64;
    let (nanoseconds, idle_since) = (sum("schedstat", ""), Instant::now());
    std::thread::sleep(IDLE_TIME);
    let idle = (sum("schedstat", "") - nanoseconds) / idle_since.elapsed().as_nanos() as f64;

    let released = Instant::now();
    kill_process(Pid::from_raw(holder as i32).unwrap(), Signal::KILL).unwrap();
    while wait(WaitOptions::empty()).is_ok() {}
    let busy = length as f64 * JOB_SECONDS / cards as f64 / released.elapsed().as_secs_f64();
    let cpu = (cpu_of_children() - cpu_before) / length as f64;
    let order = std::fs::read_to_string(order).unwrap();
    let places = order.lines().map(|line| line.parse::<usize>().unwrap()).enumerate();
    let furthest = places.map(|(place, number)| place.abs_diff(number)).max().unwrap();
    assert_eq!(order.lines().count(), length);
    println!(
        "A queue of {length}: each job takes {kibibytes:.0} KiB and {:.1} ms of CPU. Idle, all take \
         {:.2}% of a core.\n  The cards are {:.1}% busy, and no job starts more than {furthest} \
         places out of turn",
        cpu * 1e3,
        idle * 100.0,
        busy * 100.0
    );
}

/// In seconds, of the children that have been waited for.
fn cpu_of_children() -> f64 {
    let stat = std::fs::read_to_string("/proc/self/stat").unwrap();
    let ticks = stat.rsplit_once(") ").unwrap().1.split(' ').skip(13).take(2);
    ticks.map(|ticks| ticks.parse::<f64>().unwrap()).sum::<f64>() / 100.0
}

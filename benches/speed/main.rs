//! `make bench`: every interface beside its peers, on this machine's drivers and on fake ones.
//! An argument (`real`, `slow`, `devices`, `drivers`, `pci` or `claims`) runs only that part.

mod claims;
mod machine;
mod pci;
mod race;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/support/mod.rs"]
mod support;

use machine::{Machine, built};
use serde_json::json;
use support::fake;
use support::sandbox::{Ran, Sandbox};

fn main() {
    let parts: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let wanted = |part: &str| parts.is_empty() || parts.iter().any(|word| word == part);
    if wanted("real") {
        real_drivers();
    }
    if wanted("slow") {
        slow_driver();
    }
    if wanted("devices") {
        [1, 10, 100, 1000].into_iter().for_each(fake_gpus);
    }
    if wanted("drivers") {
        [1, 10, 100].into_iter().for_each(fake_drivers);
    }
    if wanted("pci") {
        pci::measure();
    }
    if wanted("claims") {
        claims::measure();
    }
}

fn real_drivers() {
    let mut sandbox = Sandbox::new();
    sandbox.unset("OCL_ICD_VENDORS").unset("OCL_ICD_PLATFORM_SORT");
    for (name, value) in std::env::vars().filter(|(name, _)| name != "HOME") {
        sandbox.set(&name, value);
    }
    let machine = Machine::new("This machine's drivers", sandbox);
    machine.commands();
    for (kind, plain) in [("cpu", "PoCL"), ("gpu", "CUDA")] {
        let query = format!("type={kind}");
        if machine.start("opencl-target", &["which", plain]).output().unwrap().status.success() {
            machine.first_call(plain, &query);
            machine.later_calls(plain);
            machine.python(&query);
            machine.launches(plain, &query);
            if kind == "gpu" {
                machine.suite(plain, &query);
            }
        }
    }
}

fn slow_driver() {
    let sandbox = Sandbox::real(&["pocl"]);
    let mut gpu = fake::many_gpus(1);
    gpu["faults"] = json!(["load stall 200"]);
    sandbox.add_fake("libnvidia-opencl", &gpu);
    let machine =
        Machine::new("PoCL beside a fake NVIDIA driver that takes 200 ms to start", sandbox);
    machine.launches("PoCL", "type=cpu");
    machine.launches("CUDA", "type=gpu");
}

fn fake_gpus(count: usize) {
    let mut gpus = fake::many_gpus(count);
    gpus["platforms"][0]["devices"][count - 1]["version"] = json!("OpenCL 3.0 last");
    let machine = Machine::new(
        &format!("{count} fake GPUs, of which the last is wanted"),
        Sandbox::playing(&gpus),
    );
    let query = format!("index={}", count - 1);
    machine.first_call("last", &query);
    machine.later_calls("last");
    machine.python(&query);
    machine.commands();
    machine.launches("last", &query);

    let peak = |program: &str, arguments: &[&str]| {
        let mut time = machine.sandbox.command("time");
        Ran::of(time.args(["-f", "%M"]).arg(built(program)).args(arguments))
            .exits(0)
            .err
            .trim()
            .to_owned()
    };
    let (library, list) = (peak("bench-select", &[&query]), peak("opencl-target", &["list"]));
    println!("Peak memory: {library} KiB for a query, {list} KiB for list");
}

fn fake_drivers(count: usize) {
    let sandbox = Sandbox::new();
    for number in 0..count {
        sandbox.add_fake(&number.to_string(), &fake::cards(&[&format!("Card {number}")]));
    }
    let machine = Machine::new(&format!("{count} fake drivers of one GPU each"), sandbox);
    machine.commands();
    machine.launches("fake", "name=Card 0");
}

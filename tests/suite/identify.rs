//! `opencl_target_identify`, and the `id` key.

use fastrand::Rng;
use opencl_target_core::machine::Machine;
use opencl_target_core::opencl::Loader;
use serde_json::{Value, json};

use crate::support::fake::{self, of};
use crate::support::sandbox::Sandbox;
use crate::support::toolchain::program;

/// Each device's position and id.
fn ids(sandbox: &Sandbox) -> Vec<(String, String)> {
    let ran = sandbox.probe(&["identify-all"]);
    let lines = ran.quietly().into_iter().map(|line| line.split_once(' ').unwrap());
    lines.map(|(position, id)| (position.into(), id.into())).collect()
}

/// The device at `position`, with its platform's name and version. `label` is no fact.
fn device_at(platforms: &[Value], position: &str) -> Value {
    let (platform, device) = position.split_once(':').unwrap();
    let platform = &platforms[platform.parse::<usize>().unwrap()];
    json!([
        platform["name"],
        platform["version"],
        platform["devices"][device.parse::<usize>().unwrap()]
    ])
}

/// What says which card it is, and which kind of driver. Another release of that driver will do.
fn facts(mut device: Value) -> Value {
    device[1] = Value::Null;
    for field in ["label", "version", "driver_version"] {
        device[2][field] = Value::Null;
    }
    device
}

#[test]
fn an_id_selects_its_device_and_after_any_change_that_device_or_none() {
    let mut machines = fake::machines();
    for (name, machine) in &mut machines {
        for (p, platform) in machine["platforms"].as_array_mut().unwrap().iter_mut().enumerate() {
            for (d, device) in platform["devices"].as_array_mut().unwrap().iter_mut().enumerate() {
                device["label"] = json!(format!("{name} {p}:{d}"));
            }
        }
    }
    let platforms_of = |machine: &Value| machine["platforms"].as_array().unwrap().clone();
    let all: Vec<_> = machines.iter().flat_map(|(_, machine)| platforms_of(machine)).collect();
    let (mut rng, mut still_there, mut found_again) = (Rng::with_seed(5), 0, 0);
    for (name, machine) in &machines {
        let (sandbox, before) = (Sandbox::playing(machine), platforms_of(machine));
        let ids = ids(&sandbox);
        let listing = sandbox.tool(&["list", "--json"]).json();
        let listed =
            listing["devices"].as_array().unwrap().iter().map(|it| it["id"].as_str().unwrap());
        assert!(listed.eq(ids.iter().map(|(_, id)| id)), "{name}");
        let steps: Vec<_> = ids.iter().flat_map(|(_, id)| ["all", id]).collect();
        let own: Vec<_> = ids.iter().map(|(position, _)| format!("1 {position}")).collect();
        assert_eq!(sandbox.run_c("tests/c/probe.c", &steps).quietly(), own, "{name}");

        for _ in 0..12 {
            let mut after = before.clone();
            let others = (0..rng.usize(..4)).map(|_| all[rng.usize(..all.len())].clone());
            after.extend(others.filter(|other| !before.contains(other)));
            for platform in &mut after {
                platform["devices"].as_array_mut().unwrap().retain(|_| rng.u8(..5) > 0);
            }
            rng.shuffle(&mut after);
            sandbox.add_fake("fake", &of(&after));
            let ran = sandbox.run_c("tests/c/probe.c", &steps);
            for ((position, id), line) in ids.iter().zip(ran.quietly()) {
                let original = device_at(&before, position);
                let mut devices = after.iter().flat_map(|it| it["devices"].as_array().unwrap());
                still_there += usize::from(devices.any(|device| *device == original[2]));
                if let Some(position) = line.strip_prefix("1 ") {
                    let found = device_at(&after, position);
                    found_again += usize::from(found == original);
                    assert_eq!(facts(found), facts(original), "{name}: {id}");
                } else {
                    assert!(line.starts_with("CL_") && line.ends_with(" 0"), "{id}: {line}");
                }
            }
        }
    }
    assert!(found_again * 10 > still_there * 9, "{found_again} of {still_there} were found again");
}

#[test]
fn ids_that_users_have_stored_keep_working_also_under_run() {
    for version in [1, 2] {
        let stored = std::fs::read_to_string(format!("tests/machines/ids-version-{version}.txt"));
        let stored = stored.unwrap();
        assert!(stored.lines().count() > 110);
        for line in stored.lines() {
            let [machine, position, id] = line.split(' ').collect::<Vec<_>>()[..] else {
                panic!("{line}")
            };
            let script = format!("$PROBE all {id}; $TOOL run {id} -- $PROBE all {id}");
            let ran = Sandbox::named(machine).shell(&script);
            assert_eq!(ran.lines(), [&format!("1 {position}"), "1 0:0"], "{line}");
        }
    }
}

#[test]
fn the_vector_addition_runs_with_a_saved_id_of_each_form() {
    let mut sandbox = Sandbox::real(&["pocl", "oclgrind"]);
    sandbox.set("POCL_DEVICES", "pthread pthread").set("ADD", program("c_examples/vector_add.c"));
    let listing = sandbox.tool(&["list", "--json", "type=cpu,index=1"]).json();
    let old = sandbox.run(std::env::current_exe().unwrap(), &OLD_ID_PRINTER).out;
    let old = old.split_whitespace().find(|word| word.starts_with("id=")).unwrap();
    for id in [listing["devices"][0]["id"].as_str().unwrap(), old] {
        let ran = sandbox.shell(&format!("$TOOL run {id} -- $ADD {id}"));
        ran.exits(0).prints("2 of 2");
    }
}

/// An id of the first form depends on this machine's processor, so it cannot be stored here.
const OLD_ID_PRINTER: [&str; 3] = ["--exact", "identify::print_the_old_id", "--nocapture"];

#[test]
fn print_the_old_id() {
    let inventory = Machine::new(Loader::get().unwrap().api).unwrap().inventory();
    let last_cpu = inventory.devices().iter().rfind(|it| it.kind == opencl_target::Kind::Cpu);
    let key = last_cpu.unwrap().identity.old_key.to_string();
    assert!(!key.starts_with("v2"));
    println!("id={key}");
}

#[test]
fn the_device_menu_saves_and_restores_its_choice() {
    let mut sandbox = Sandbox::playing(&fake::cards(&["A", "B"]));
    sandbox.set("MENU", program("c_examples/device_menu.c"));
    sandbox.shell("echo 2 | $MENU saved").exits(0).prints("2) B").prints("using B");
    sandbox.add_fake("fake", &fake::cards(&["New", "C", "B"]));
    assert!(sandbox.shell("$MENU saved").quietly()[0].starts_with("using B"));
    sandbox.add_fake("fake", &fake::cards(&["A"]));
    sandbox.shell("echo 1 | $MENU saved").exits(0).complains("is gone").prints("using A");
}

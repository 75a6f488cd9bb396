//! `opencl_target_identify`, and the `id` key.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::fake::{self, of};
use crate::support::sandbox::Sandbox;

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

fn facts(mut device: Value) -> Value {
    device[2]["label"] = Value::Null;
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
fn ids_that_users_have_stored_keep_working() {
    for (machine, id, position) in STORED {
        assert_eq!(Sandbox::named(machine).probe(&[&format!("find {id}")]).quietly(), [position]);
    }
}

/// Written by release 0.2.0. Never change these.
#[rustfmt::skip]
const STORED: [(&str, &str, &str); 6] = [
    ("h100-behind-pocl", "id=cpu-skylake-avx512-Intel-Xeon-Processor@6b67dba784da9399.760f5fe7", "0:0"),
    ("h100-behind-pocl", "id=NVIDIA-H100-80GB-HBM3@e401440ce337a7ce.d2584d16", "1:0"),
    ("rusticl-780m", "id=AMD-Radeon-780M-Graphics@9fa1e8b9e706c091.edb98fc4", "0:0"),
    ("windows-amd-two-runtimes-rx9070xt", "id=AMD-Radeon-Graphics@6d496e98ac369aa4.8a5018bf.1of1", "1:1"),
    ("mi300a-four-pci-domains", "id=AMD-Instinct-MI300A@9d328f2c57dc3835.ee92ea0e.3of4", "0:2"),
    ("nvidia-k80-in-a-vm", "id=Tesla-K80@f8d25ae6e8168945.eb03f359", "0:0"),
];

#[test]
fn the_device_menu_saves_and_restores_its_choice() {
    let mut sandbox = Sandbox::playing(&fake::cards(&["A", "B"]));
    sandbox.set("MENU", crate::support::toolchain::program("c_examples/device_menu.c"));
    sandbox.shell("echo 2 | $MENU saved").exits(0).prints("2) B").prints("using B");
    sandbox.add_fake("fake", &fake::cards(&["New", "C", "B"]));
    assert!(sandbox.shell("$MENU saved").quietly()[0].starts_with("using B"));
    sandbox.add_fake("fake", &fake::cards(&["A"]));
    sandbox.shell("echo 1 | $MENU saved").exits(0).complains("is gone").prints("using A");
}

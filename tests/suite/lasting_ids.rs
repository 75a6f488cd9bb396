//! Saved ids on a machine that changes, or whose cards are hard to tell apart.

use serde_json::{Value, json};

use crate::support::computer::{AMD, Computer};
use crate::support::fake::{self, device, of, platform};
use crate::support::jobs::HOLD;
use crate::support::sandbox::Sandbox;
use crate::support::toolchain::program;

/// Gives each device a "uuid" if it has none, or a "pci" address if it has no mark at all.
fn with_better_marks(mut machine: Value, mark: &str) -> Value {
    let platforms = machine["platforms"].as_array_mut().unwrap().iter_mut();
    for (device, number) in
        platforms.flat_map(|it| it["devices"].as_array_mut().unwrap()).zip(0x40u8..)
    {
        let is_anonymous = device["uuid"].is_null() && device["pci"].is_null();
        let (field, extension, value) = match mark {
            "uuid" if device["uuid"].is_null() => {
                ("uuid", "cl_khr_device_uuid", format!("{number:02x}").repeat(15) + "00")
            }
            "pci" if is_anonymous => {
                ("pci", "cl_khr_pci_bus_info", format!("0000:{number:02x}:00.0"))
            }
            _ => continue,
        };
        device[field] = value.into();
        device["extensions"] =
            format!("{} {extension}", device["extensions"].as_str().unwrap_or("")).into();
    }
    machine
}

#[test]
fn every_stored_id_outlives_a_driver_that_starts_to_report_a_uuid_or_an_address() {
    let stored = [1, 2]
        .map(|it| std::fs::read_to_string(format!("tests/machines/ids-version-{it}.txt")).unwrap())
        .concat();
    let mut tried = 0;
    for (name, machine) in fake::machines() {
        let lines = stored
            .lines()
            .filter_map(|line| line.strip_prefix(&format!("{name} "))?.split_once(' '));
        // Among twins, a version 1 id has always ended with any change of the driver.
        let lasting = lines
            .filter(|(_, id)| id.contains("@v2.") || id.rsplit('@').next().unwrap().len() == 25);
        let (expected, steps): (Vec<_>, Vec<_>) =
            lasting.map(|(at, id)| (format!("1 {at}"), ["all", id])).unzip();
        let addressed = with_better_marks(machine.clone(), "pci");
        for later in [
            with_better_marks(machine, "uuid"),
            with_better_marks(addressed.clone(), "uuid"),
            addressed,
        ] {
            let ran = Sandbox::playing(&later).run_c("tests/c/probe.c", steps.as_flattened());
            assert_eq!(ran.lines(), expected, "{name}");
        }
        tried += steps.len();
    }
    assert!(tried > 200, "{tried}");
}

#[test]
fn a_cpus_id_outlives_pocl_7_2_also_under_run_and_beside_the_old_release() {
    let pocl = |version: &str| {
        let mut pocl = platform(
            "Portable Computing Language",
            &[device("cpu-Xeon", "cpu", json!({"build_log": format!("PoCL {version}")}))],
        );
        pocl["version"] = format!("OpenCL 3.0 PoCL {version}").into();
        of(&[pocl])
    };
    let mut sandbox = Sandbox::playing(&pocl("7.1"));
    let id = sandbox.tool(&["list", "--json"]).json()["devices"][0]["id"].take();
    let script = "$TOOL run $ID -- $PROBE all $ID; $TOOL run $ID -- $PROBE context '' build '#error' error '' | grep -o -m 1 'PoCL 7..'";
    let newer = with_better_marks(pocl("7.2"), "uuid");
    sandbox.add_fake("newer", &newer);
    assert_eq!(
        sandbox.set("ID", id.as_str().unwrap()).shell(script).lines(),
        ["1 0:0", "PoCL 7.1"]
    );
    sandbox.add_fake("fake", &of(&[]));
    assert_eq!(sandbox.shell(script).lines(), ["1 0:0", "PoCL 7.2"]);
}

#[test]
fn amd_cards_that_differ_only_in_their_domain_are_told_apart_by_the_machine() {
    let one = fake::machine("mi300x-vf");
    let mut all = one.clone();
    let card = all["platforms"][0]["devices"][0].take();
    all["platforms"][0]["devices"] = json!([card, card, card, card]);
    let mut computer = Computer::new();
    computer.card("0000:83:00.0", AMD);
    computer.add_fake("fake", &one);
    std::fs::write(computer.path("all"), fake::encode(&all)).unwrap();
    computer.run("cp", &[program("tests/c/probe.c").to_str().unwrap(), "bin/probe"]).exits(0);

    // With one such card in the machine, the ids of earlier releases select it.
    let old_ids = "for id in $OLD_IDS; do ROCR_VISIBLE_DEVICES=3 bin/probe all $id; done";
    let old_ids = old_ids.replace("$OLD_IDS", &[STORED_1, STORED_2].join(" "));
    assert_eq!(computer.script(&old_ids).lines(), ["1 0:0"; 2]);

    (1..4).for_each(|domain| computer.card(&format!("000{domain}:83:00.0"), AMD));
    assert_eq!(computer.script(&old_ids).lines(), ["CL_DEVICE_NOT_FOUND 0"; 2]);
    for id in [STORED_1, STORED_2] {
        let ran = computer.script(&format!("ROCR_VISIBLE_DEVICES=3 $TOOL run {id} -- true"));
        ran.exits(1).complains("has twins that this id cannot tell from it; save a new id");
    }
    let script = include_str!("../scripts/cards/amd_cards_with_one_address.sh");
    let ran = computer.script(&[include_str!("../support/waiting.sh"), HOLD, script].concat());
    assert_eq!(ran.lines(), ["1 0:0", "CL_DEVICE_NOT_FOUND 0", "busy", "free", "1 0:1", "2 of 4"]);
}

/// What releases 0.2.0 and 0.3.0 gave for that card under any `ROCR_VISIBLE_DEVICES`.
const STORED_1: &str = "id=AMD-Instinct-MI300X-VF@9cf6ea54f68fc5a3.95a3478e";
const STORED_2: &str = "id=AMD-Instinct-MI300X-VF@v2.2fa4a5353437b6ef.af16ab2f";

#[test]
fn two_like_platforms_of_one_driver_each_keep_their_own_device() {
    let like = |log| platform("Twice", &[device("GPU", "gpu", json!({"build_log": log}))]);
    let sandbox = Sandbox::playing(&of(&[like("first"), like("second")]));
    let listing = sandbox.tool(&["list", "--json"]).json();
    for (number, log) in ["first]", "second]"].into_iter().enumerate() {
        let (id, position) =
            (listing["devices"][number]["id"].as_str().unwrap(), format!("{number}:0"));
        assert_eq!(sandbox.probe(&[&format!("all {id}")]).lines(), [format!("1 {position}")]);
        for target in [id, &format!("position={position}")] {
            let script = format!("$TOOL run {target} -- $PROBE context '' build '#error' error ''");
            sandbox.shell(&script).exits(0).prints(log);
        }
    }
}

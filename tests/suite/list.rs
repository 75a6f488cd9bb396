//! `opencl-target list`, and the command line as a whole.

use serde_json::json;

use crate::support::fake::{self, device, of, platform};
use crate::support::sandbox::{Ran, Sandbox, tool};

fn on_a_terminal(sandbox: &Sandbox, width: usize) -> Ran {
    let line = format!("stty rows 24 cols {width}; NO_COLOR=1 {} list", tool().display());
    sandbox.run("script", &["-qc", &line, "/dev/null"])
}

#[test]
fn in_a_pipe_every_name_is_whole() {
    for (name, machine) in fake::machines() {
        let sandbox = Sandbox::playing(&machine);
        let (table, listing) = (sandbox.tool(&["list"]), sandbox.tool(&["list", "--json"]).json());
        for (row, device) in table.out.lines().skip(1).zip(listing["devices"].as_array().unwrap()) {
            assert!(row.contains(device["name"].as_str().unwrap()), "{name}: {row}");
        }
    }
}

#[test]
fn the_table_is_aligned_and_names_what_is_skipped() {
    let ran = on_a_terminal(&Sandbox::named("clover-and-rocm-same-gpu"), 100);
    let expected = [
        "#    TYPE  NAME                                  PLATFORM  OPENCL    MEMORY  TFLOPS  TARGET",
        "0:0  dgpu  Radeon RX 7900 XTX (gfx1100, LLVM 1…  Clover       1.1  24.0 GiB       -  platform=clover",
        "1:0  dgpu  Radeon RX 7900 XTX (gfx1100)          AMD APP      2.0  24.0 GiB    28.3  name=7900",
        "",
        "0:0 is a duplicate: the same card as 1:0",
    ];
    // A machine with a real GPU also says that the sandbox hides it.
    assert_eq!(ran.quietly()[..5], expected);
    Sandbox::named("xilinx-aws-f1-unavailable")
        .tool(&["list"])
        .exits(0)
        .prints("0:0 is unavailable");
    Sandbox::named("empty-clover-first-radeon-vii")
        .tool(&["list"])
        .exits(0)
        .prints("(Clover) has no devices");
}

#[test]
fn on_every_machine_each_target_selects_its_device_and_the_table_fits() {
    for (name, machine) in fake::machines() {
        let sandbox = Sandbox::playing(&machine);
        let listing = sandbox.tool(&["list", "--json"]).json();
        let devices = listing["devices"].as_array().unwrap();
        let platforms = machine["platforms"].as_array().unwrap().iter();
        let working = platforms.filter(|platform| platform["devices_error"].is_null());
        assert_eq!(
            devices.len(),
            working.map(|it| it["devices"].as_array().unwrap().len()).sum::<usize>()
        );
        let steps: Vec<_> =
            devices.iter().flat_map(|device| ["all", device["target"].as_str().unwrap()]).collect();
        let expected: Vec<_> = devices
            .iter()
            .map(|device| format!("1 {}", device["position"].as_str().unwrap()))
            .collect();
        assert_eq!(sandbox.run_c("tests/c/probe.c", &steps).lines(), expected, "{name}");

        let table = on_a_terminal(&sandbox, 100);
        for (row, device) in table.out.lines().skip(1).zip(devices) {
            let target = device["target"].as_str().unwrap();
            assert!(row.chars().count() <= 100 && row.ends_with(target), "{table:?}");
            assert_eq!(
                Some(row.chars().count() - target.len()),
                table.out.find("TARGET"),
                "{table:?}"
            );
            let odd = ["name=AMD", "name=Intel", "platform=Gen", "=OpenCL"];
            let is_a_version = target.starts_with("name=") && target.contains('.');
            assert!(!is_a_version && !odd.iter().any(|odd| target.contains(odd)), "{target}");
        }
    }
}

#[test]
fn json_has_every_fact_and_a_target_narrows_it() {
    let mut listing =
        Sandbox::named("h100-behind-pocl").tool(&["list", "type=gpu", "--json"]).json();
    listing["missing"].as_array_mut().unwrap().retain(|card| card["cause"] != "hidden");
    let h100 = json!({
        "name": "NVIDIA H100 80GB HBM3", "position": "1:0", "target": "name=H100", "type": "dgpu",
        "board_name": null, "vendor": "NVIDIA Corporation", "platform": "NVIDIA CUDA",
        "version": "OpenCL 3.0 CUDA", "driver": null, "opencl": "3.0", "memory": 85018877624u64,
        "units": 132, "gflops": null, "uuid": "1c0ffee0-25fb-4e1b-8623-0123456789ab", "pci": "0000:00:06.0",
        "id": "id=NVIDIA-H100-80GB-HBM3@v2.0aaf16d15de4ff76.c1cb6459", "claimed": false, "claimed_by": null,
        "available": true, "duplicate_of": null,
    });
    assert_eq!(
        listing,
        json!({"devices": [h100], "problems": [], "missing": [], "waiting": 0, "waiters": [], "limited_by": null})
    );
}

#[test]
fn statuses_tell_no_match_from_bad_usage() {
    let sandbox = Sandbox::named("h100-behind-pocl");
    sandbox.tool(&["list", "type=igpu"]).exits(1).complains("no device matches");
    sandbox.tool(&["list", "tpye=gpu"]).exits(2).complains("did you mean");
    sandbox.tool(&["lsit"]).exits(2).complains("list");
    sandbox.tool(&["run", "type=gpu"]).exits(2).complains("PROGRAM");
    sandbox.tool(&["--help"]).exits(0).prints("Examples:");
    Sandbox::new().tool(&["list"]).exits(1).complains("pocl-opencl-icd");
    let empty = Sandbox::new().tool(&["list", "--json"]).json();
    assert_eq!([&empty["devices"], &empty["problems"]], [&json!([]); 2]);
}

#[test]
fn colour_is_only_for_a_terminal_without_no_color() {
    let mut sandbox = Sandbox::named("h100-behind-pocl");
    sandbox.set("TERM", "xterm").set("CLICOLOR_FORCE", "1");
    let line = format!("{} list", tool().display());
    let is_coloured = |sandbox: &Sandbox| {
        sandbox.run("script", &["-qc", &line, "/dev/null"]).prints("H100").out.contains('\x1b')
    };
    assert!(!sandbox.tool(&["list"]).out.contains('\x1b'));
    assert!(is_coloured(sandbox.unset("CLICOLOR_FORCE")));
    assert!(!is_coloured(sandbox.set("NO_COLOR", "1")));
}

#[test]
fn a_closed_pipe_is_no_error_but_a_full_disk_is() {
    let sandbox = Sandbox::playing(&fake::many_gpus(1000));
    assert_eq!(sandbox.shell("set -o pipefail; $TOOL list --json | head -n 1").quietly(), ["{"]);
    sandbox.shell("$TOOL list >/dev/full").exits(3).complains("No space");
}

#[test]
fn a_drivers_text_stays_text() {
    let name = "A\x1b[2J\n\u{9b}\u{202e}\"$(x)";
    let sandbox = Sandbox::playing(&of(&[
        platform(name, &[device(name, "gpu", json!({"version": name}))]),
        platform(name, &[]),
    ]));
    let as_json = sandbox.tool(&["list", "--json"]);
    assert_eq!(as_json.json()["devices"][0]["name"], name);
    let runs = [
        as_json,
        sandbox.tool(&["list"]),
        sandbox.tool(&["which"]),
        sandbox.tool(&["which", &format!("x{name}")]),
        sandbox.tool(&["which", &format!("{name}=1")]),
        sandbox.probe(&["find ", "describe 200", "set OPENCL_TARGET=absent", "env"]),
        sandbox.run_c("c_examples/main.c", &[]),
    ];
    for ran in runs {
        assert!(!(ran.out.clone() + &ran.err).contains(['\x1b', '\u{9b}', '\u{202e}']), "{ran:?}");
    }
}

#[test]
fn two_versions_of_a_platform_are_told_apart() {
    let table = on_a_terminal(&Sandbox::named("windows-amd-two-runtimes-rx9070xt"), 100);
    assert!(table.quietly()[1].contains("APP 3679.0") && table.quietly()[3].contains("APP 3652.0"));
}

#[test]
fn a_long_target_that_has_no_room_gets_a_line_of_its_own() {
    let sandbox = Sandbox::named("arc-a770-twice-and-rx580-rusticl");
    let table = on_a_terminal(&sandbox, 80);
    table.prints("  name=A770\n").prints("     platform=rusticl,name=A770\n");
    assert!(table.lines().iter().all(|line| line.chars().count() <= 80), "{table:?}");
}

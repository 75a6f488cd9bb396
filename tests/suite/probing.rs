//! Which drivers a launch starts, and how long it keeps them.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::fake::{self, device, mixed_machine, of, platform};
use crate::support::sandbox::Sandbox;

/// Beside the three drivers, NVIDIA's, which logs the id of each process that loads it.
fn with_nvidia() -> Sandbox {
    let sandbox = Sandbox::three_drivers();
    let mut nvidia = fake::many_gpus(1);
    nvidia["faults"] = json!(["load stall 0"]);
    sandbox.add_fake("libnvidia-opencl", &nvidia);
    sandbox
}

#[test]
fn a_driver_that_cannot_affect_the_choice_is_not_started() {
    let sandbox = with_nvidia();
    let cpu = device("CPU", "cpu", json!({"version": "OpenCL 1.2 host"}));
    sandbox.add_fake("host", &of(&[platform("Host", &[cpu])]));
    for (target, is_started) in [
        ("type=cpu", false),
        ("type=cpu | type=gpu", false),
        ("type!=gpu, memory>1GB | type=cpu", false),
        ("type=cpu; type=any", false),
        ("type=gpu | type=cpu", true),
        ("type=custom | name=2080", true),
        ("name=CPU", true),
        ("1.2 host", false),
        ("0 CUDA", true),
        // A GPU of no known vendor might be NVIDIA's card under another driver.
        ("vendor!=nvidia", true),
    ] {
        sandbox.tool(&["run", target, "--", "true"]).quietly();
        let log = sandbox.take_log();
        assert_eq!(log.matches("loaded NVIDIA").count(), usize::from(is_started), "{target}");
        assert_eq!(log.matches("loaded Host").count(), 1, "{target}");
    }
}

/// The library name that the real driver of this platform would have, if the command knows it.
fn known_library(platform: &Value) -> Option<&'static str> {
    let is_all = |vendor: &str, version: &str| {
        let mut devices = platform["devices"].as_array().unwrap().iter();
        let has_version = |it: &Value| it["version"].as_str().unwrap().ends_with(version);
        devices.all(|it| it["type"] == "gpu" && it["vendor"] == vendor && has_version(it))
    };
    match platform["name"].as_str().unwrap() {
        "NVIDIA CUDA" if is_all("NVIDIA Corporation", "CUDA") => Some("libnvidia-opencl"),
        name if name.ends_with("Graphics") && is_all("Intel(R) Corporation", "NEO ") => {
            Some("libigdrcl")
        }
        _ => None,
    }
}

#[test]
fn skipping_drivers_never_changes_the_choice() {
    let terms: Vec<_> = "type=gpu type=cpu type!=gpu type=igpu type!=dgpu vendor=nvidia vendor=amd \
        vendor!=nvidia vendor!=intel vendor=microsoft platform=rusticl platform!=cuda platform=clvk \
        name=Radeon memory>4GB has=fp64 opencl<3 pci!=01:00.0"
        .split(' ')
        .collect();
    let (mut rng, mut skips) = (Rng::with_seed(4), 0);
    let platforms_of = |name| fake::machine(name)["platforms"].as_array().unwrap().clone();
    let known =
        ["windows-rtx4060-and-37gb-apu", "arc-a770-twice-and-rx580-rusticl"].map(platforms_of);
    // NVIDIA's card again, under a translating driver that gives another vendor's name.
    let again = json!({"vendor": "Microsoft", "vendor_id": 0x10de, "global_mem_bytes": 1u64 << 33});
    let stand_in = platform("OpenCLOn12", &[device("RTX 4060", "gpu", again)]);
    for _ in 0..40 {
        let mut sandbox = Sandbox::new();
        sandbox.unset("OCL_ICD_PLATFORM_SORT");
        let mut platforms = mixed_machine(&mut rng);
        platforms
            .extend(known.iter().flatten().chain([&stand_in]).filter(|_| rng.u8(..4) > 0).cloned());
        for (number, platform) in platforms.iter().enumerate() {
            let name = format!("{}.{number}", known_library(platform).unwrap_or("other"));
            sandbox.add_fake(&name, &of(std::slice::from_ref(platform)));
        }
        for _ in 0..6 {
            let mut target = String::from(terms[rng.usize(..terms.len())]);
            for _ in 0..rng.usize(..4) {
                target += [",", ",", "|", ",index=1|"][rng.usize(..4)];
                target += terms[rng.usize(..terms.len())];
            }
            if rng.u8(..5) == 0 {
                target = ["CUDA", "OpenCL 3", "Mesa", "1.2", "AMD-APP"][rng.usize(..5)].into();
            }
            let by_all = sandbox.tool(&["list", "--json", &target]);
            sandbox.take_log();
            sandbox.tool(&["run", "--all", &target, "--", "true"]);
            skips += usize::from(sandbox.take_log().matches("loaded").count() < platforms.len());
            let script = format!("$TOOL run --all '{target}' -- $TOOL list --json");
            let by_run = sandbox.shell(&script);
            assert_eq!(by_run.status, by_all.status, "{target}: {by_run:?}");
            if by_all.status.success() {
                let chosen = |listing: Value| {
                    let devices = listing["devices"].as_array().unwrap().iter();
                    let facts =
                        devices.map(|it| json!([it["vendor"], it["name"], it["pci"]]).to_string());
                    facts.collect::<std::collections::BTreeSet<_>>()
                };
                assert_eq!(chosen(by_run.json()), chosen(by_all.json()), "{target}");
            }
        }
    }
    assert!(skips > 30, "only {skips} launches skipped a driver");
}

#[test]
fn nvidias_probe_stays_apart_from_the_program_and_ends_with_it() {
    let sandbox = with_nvidia();
    let script = include_str!("../scripts/probing/nvidias_probe_stays_apart_from_the_program.sh");
    assert_eq!(sandbox.shell(script).lines(), ["children: []", "S", "/", "0", "0"]);
    sandbox.assert_no_process_left();
}

#[test]
fn a_program_that_adopts_orphans_finds_no_child_to_wait_for() {
    let mut sandbox = with_nvidia();
    let program = "import os\ntry: os.wait()\nexcept ChildProcessError: print('none')";
    let adopt = "import ctypes, os, sys; ctypes.CDLL(None).prctl(36, 1, 0, 0, 0); os.execv(sys.argv[1], sys.argv[1:])";
    let script = r#"unshare --pid --fork --mount-proc $TOOL run name=2080 -- python3 -c "$PROGRAM"
        python3 -c "$ADOPT" $TOOL run name=2080 -- python3 -c "$PROGRAM""#;
    let ran = sandbox.set("PROGRAM", program).set("ADOPT", adopt).shell_as_root(script);
    assert_eq!(ran.quietly(), ["none"; 2]);
}

#[test]
fn a_launch_shows_once_in_ps_and_leaves_one_process_for_init() {
    // The first process here is `sleep`, which reaps nothing.
    let inside = r#"(for target in name=2080 name=2080,index=free name=B,index=free name=B; do
            $TOOL run $target -- sh -c 'ps -eo args | grep -c "[m]arke[r]"' mark''er
        done; sleep 1; ps -eo stat,comm | grep -c '^Z.*opencl'; touch done) & exec sleep 100"#;
    let script = r#"unshare --net --pid --fork --mount-proc --kill-child bash -c "$INSIDE" &
        until_true '[ -e done ]'; kill -KILL $!"#;
    let ran = with_nvidia().set("INSIDE", inside).shell_as_root(script);
    assert_eq!(ran.lines(), ["1", "1", "1", "1", "3"]);
}

#[test]
fn the_warm_probe_has_only_the_chosen_cards_open() {
    let sandbox = Sandbox::new();
    let mut nvidia = fake::many_gpus(3);
    let gpus = nvidia["platforms"][0]["devices"].as_array_mut().unwrap();
    for (number, gpu) in gpus.iter_mut().enumerate() {
        gpu["obeys_cuda"] = json!(true);
        gpu["faults"] = json!([format!("clGetDeviceInfo/0x106a note {number}")]);
    }
    sandbox.add_fake("libnvidia-opencl", &nvidia);
    let script = include_str!("../scripts/probing/the_warm_probe_has_only_the_chosen.sh");
    assert_eq!(sandbox.shell_in_own_network(script).lines(), ["1", "ran"]);
}

#[test]
fn every_other_probe_has_ended_when_the_program_starts() {
    let sandbox = with_nvidia();
    let mut board = of(&[platform("Board", &[device("FPGA", "accelerator", json!({}))])]);
    board["platforms"][0]["faults"] = json!(["clGetDeviceIDs lock 0"]);
    sandbox.add_fake("board", &board);
    // The second target has the loader asked as well, which competes for the board.
    for target in ["name=FPGA", "name=FPGA,position!=9:9"].repeat(10) {
        let ran = sandbox.shell(&format!(
            "$TOOL run {target} -- sh -c '$SHOW; for it in $(sed -n \"s/^process //p\" log); do
                ls /proc/$it/fd 2>/dev/null; done; true'"
        ));
        assert_eq!(ran.quietly(), ["Board: [FPGA]"]);
    }
}

#[test]
fn time_spent_stopped_is_no_hang() {
    let mut sandbox = Sandbox::new();
    let mut cards = fake::cards(&["A"]);
    cards["faults"] = json!(["load stall 0", "load spin 300"]);
    sandbox.add_fake("cards", &cards);
    // A scheduler stops the whole job, and a person may stop either process alone.
    let script = include_str!("../scripts/probing/time_spent_stopped_is_no_hang.sh");
    let ran = sandbox.set("OPENCL_TARGET_TIMEOUT", "1").shell(script);
    assert_eq!(ran.quietly(), ["Cards: [A]"; 3]);
}

#[test]
fn time_spent_waiting_for_a_cpu_is_no_hang() {
    let mut sandbox = Sandbox::new();
    let mut cards = fake::cards(&["A"]);
    cards["faults"] = json!(["load spin 200"]);
    sandbox.add_fake("cards", &cards);
    // With a tenth of one CPU, the driver takes twice the timeout. The kernel may share a CPU out
    // by session, and a probe has its own.
    let script = include_str!("../scripts/probing/time_spent_waiting_for_a_cpu.sh");
    let ran = sandbox.set("OPENCL_TARGET_TIMEOUT", "1").shell(script);
    assert_eq!(ran.quietly(), ["Cards: [A]"]);
}

#[test]
fn sixty_four_ranks_on_two_cores_split_evenly_between_real_drivers() {
    let sandbox = Sandbox::real(&["pocl", "rusticl"]);
    let script = include_str!("../scripts/probing/sixty_four_ranks_on_two_cores_split.sh");
    assert_eq!(sandbox.shell(script).quietly(), [" 32 Portable Computing Language", " 32 rusticl"]);
}

#[test]
fn at_most_sixteen_drivers_are_asked_at_once() {
    let sandbox = Sandbox::new();
    for number in 0..40 {
        let mut cards = fake::cards(&[&format!("Card {number}")]);
        cards["faults"] = json!(["load stall 200"]);
        sandbox.add_fake(&number.to_string(), &cards);
    }
    assert_eq!(sandbox.shell("$TOOL run name=39 -- $SHOW").quietly(), ["Cards: [Card 39]"]);
    let log = sandbox.take_log();
    let before_any_answer = log.split("clIcdGetPlatformIDsKHR").next().unwrap();
    assert!((2..=16).contains(&before_any_answer.matches("loaded").count()), "{log}");
}

#[test]
fn the_command_may_be_replaced_during_a_launch() {
    let sandbox = Sandbox::three_drivers();
    let mut cards = fake::cards(&["A"]);
    cards["faults"] = json!(["load stall 300"]);
    sandbox.add_fake("cards", &cards);
    // The second alternative has more drivers started after the replacement.
    sandbox.add_fake("libnvidia-opencl", &fake::many_gpus(1));
    let script = "cp $TOOL ${TOOL%/*}/*proxy.so .; : >log
        ./opencl-target run 'type=custom|name=2080' -- $SHOW &
        until_true 'grep -q process log'; cp /bin/false new; mv new opencl-target; wait $!";
    assert_eq!(sandbox.shell(script).quietly(), ["NVIDIA CUDA: [NVIDIA GeForce RTX 2080 Ti]"]);
}

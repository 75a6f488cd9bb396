//! One card has one identity, for counting, for ids, for claims and for the proxy.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::fake::{self, device, of, platform};
use crate::support::jobs::HOLD;
use crate::support::sandbox::Sandbox;

fn ids(sandbox: &Sandbox) -> Vec<String> {
    let ran = sandbox.probe(&["identify-all"]);
    ran.quietly().iter().map(|line| line.split_once(' ').unwrap().1.to_owned()).collect()
}

fn claiming(sandbox: &Sandbox, script: &str) -> Vec<String> {
    let ran = sandbox.shell_in_own_network(&[HOLD, script].concat());
    ran.lines().into_iter().map(String::from).collect()
}

#[test]
fn a_card_keeps_its_id_and_its_launch_when_what_its_driver_says_changes() {
    let rocm = "rocm-rx7800xt-and-raphael-apu";
    let (mesa, intel) = ("rusticl-rx6500xt-and-780m", "rusticl-false-intel-address");
    for (machine, field, value, is_the_same) in [
        (rocm, "/devices/0/name", json!("gfx1100:xnack+"), true),
        (rocm, "/devices/0/global_mem_bytes", json!(1u64 << 32), true),
        (rocm, "/devices/0/board_name_amd", json!(""), true),
        (rocm, "/devices/0/compute_units", json!(48), false),
        (rocm, "/devices/0/pci", json!("0:04:00.0"), false),
        (mesa, "/devices/0/name", json!("AMD Radeon RX 6500 XT (radeonsi, navi24, ACO)"), true),
        (mesa, "/name", json!("Clover"), false),
        ("rusticl-780m", "/devices/0/name", json!("AMD Radeon 780M Graphics (LLVM 20.1)"), true),
        (intel, "/devices/0/name", json!("Intel(R) Graphics [0x56a0]"), true),
        (intel, "/name", json!("Intel(R) OpenCL HD Graphics"), true),
        (intel, "/devices/0/uuid", json!("11111111111111111111111111111111"), false),
    ] {
        let mut machine = fake::machine(machine);
        let sandbox = Sandbox::playing(&machine);
        let id = &ids(&sandbox)[0];
        sandbox.shell("$TOOL env position=0:0 >settings").exits(0);
        *machine["platforms"][0].pointer_mut(field).unwrap() = value;
        sandbox.add_fake("fake", &machine);
        let ran = sandbox.shell(&format!("$PROBE all {id}; . ./settings; $PROBE all ''"));
        let expected = if is_the_same { "1 0:0" } else { "CL_DEVICE_NOT_FOUND 0" };
        assert_eq!(ran.lines(), [expected; 2], "{field}");
    }
}

#[test]
fn under_any_renaming_reordering_or_second_driver_a_card_keeps_its_identity() {
    let mut rng = Rng::with_seed(16);
    for _ in 0..40 {
        // Each card has a UUID, an address or both.
        let marks: Vec<_> = (0..rng.usize(1..6)).map(|_| rng.usize(..3)).collect();
        let offer = |rng: &mut Rng, name: String| {
            let extensions = ["cl_khr_device_uuid", "cl_khr_pci_bus_info"];
            let card = |(card, &mark): (usize, &usize)| {
                let facts = json!({
                    "extensions": extensions.get(mark).map_or(extensions.join(" "), |&it| it.into()),
                    "uuid": format!("{:032x}", card + 1), "pci": format!("0:{}:0.0", card + 1),
                    "vendor_id": 0x10de, "global_mem_bytes": rng.u64(1..9) << 30, "card": card,
                });
                device(["Alike", "Other", ""][rng.usize(..3)], "gpu", facts)
            };
            let mut cards: Vec<_> = marks.iter().enumerate().map(card).collect();
            rng.shuffle(&mut cards);
            platform(&name, &cards)
        };
        let before = offer(&mut rng, "Cards".into());
        let sandbox = Sandbox::playing(&of(std::slice::from_ref(&before)));
        let saved = ids(&sandbox);

        let mut after = vec![offer(&mut rng, "Renamed".into())];
        after.extend(["rusticl", "Copy"].map(|name| offer(&mut rng, name.into())));
        after.truncate(rng.usize(1..4));
        rng.shuffle(&mut after);
        sandbox.add_fake("fake", &of(&after));
        for (id, card) in saved.iter().zip(before["devices"].as_array().unwrap()) {
            let ran = sandbox.probe(&[&format!("all {id}"), "all type=gpu"]);
            let found = ran.quietly()[0].strip_prefix("1 ").unwrap().split_once(':').unwrap();
            let platform = &after[found.0.parse::<usize>().unwrap()];
            assert_eq!(
                platform["devices"][found.1.parse::<usize>().unwrap()]["card"],
                card["card"]
            );
            assert_ne!(platform["name"], "rusticl");
            assert!(ran.lines()[1].starts_with(&format!("{} ", marks.len())), "{ran:?}");
        }
        let inventory = sandbox.shell("$TOOL run --all type=gpu -- printenv OPENCL_TARGET_CHOSEN");
        let devices = inventory.lines()[0].split_once('@').unwrap().1.split(',');
        let mut names: Vec<_> = devices.flat_map(|it| it.split(['/', '.']).skip(3)).collect();
        let count = names.len();
        names.sort_unstable();
        names.dedup();
        assert!(names.len() == count && count >= marks.len(), "two cards share a claim");
    }
}

#[test]
fn twins_keep_their_ids_and_their_lines_behind_every_filter() {
    let mut sandbox = Sandbox::real(&["pocl"]);
    sandbox
        .set("POCL_DEVICES", "pthread pthread")
        .set("LIBRARY", crate::support::toolchain::LIBRARY);
    let outside = sandbox.probe(&["find index=0", "describe 300", "find index=1", "describe 300"]);
    assert!(outside.lines()[1].ends_with("1 of 2)") && outside.lines()[3].ends_with("2 of 2)"));
    let [first, second] = &ids(&sandbox)[..] else { panic!("PoCL has two devices") };
    for launcher in [
        "$TOOL run position=0:1 --",
        "$TOOL run --as gpu position=0:1 --",
        "$TOOL run --all type=cpu -- $TOOL run index=1 --",
        "env OPENCL_LAYERS=$LIBRARY OPENCL_TARGET_VISIBLE=index=1",
    ] {
        let script = format!(
            "{launcher} $PROBE identify-all '' find {first} find {second}
            {launcher} $TOOL list --json | grep -o 'id=[^\"]*'"
        );
        let expected = [&format!("0:0 {second}"), "CL_DEVICE_NOT_FOUND none", "0:0", second];
        assert_eq!(sandbox.shell(&script).quietly(), expected, "{launcher}");
    }
}

#[test]
fn twins_of_an_old_driver_keep_their_ids_under_every_loader() {
    let mut sandbox = Sandbox::named("mining-rig-clover-no-identity");
    let third = format!("0:0 {}", ids(&sandbox)[2]);
    for loader in crate::support::peers::everyday_loaders() {
        let ran = sandbox.use_loader(&loader).shell("$TOOL run index=2 -- $PROBE identify-all ''");
        assert_eq!(ran.quietly(), [&third], "{loader:?}");
    }
}

#[test]
fn a_driver_that_is_installed_twice_has_its_devices_claimed_once() {
    let mut sandbox = Sandbox::real(&["pocl"]);
    let script = include_str!("../scripts/cards/a_driver_that_is_installed_twice_has.sh");
    let names = ["Portable Computing Language: [pthread", "Portable Computing Language: [basic"];
    let expected = ["2", names[0], names[1], "busy", "busy"];
    assert_eq!(claiming(sandbox.set("POCL_DEVICES", "basic pthread"), script), expected);
}

#[test]
fn a_twin_that_fails_shifts_no_claim() {
    let twin = |faults: &[&str]| device("Twin", "gpu", json!({"faults": faults}));
    let sandbox = Sandbox::playing(&of(&[platform("Twins", &[twin(&[]), twin(&[])])]));
    let failing = twin(&["clGetDeviceInfo fail -5"]);
    sandbox.add_fake("failing", &of(&[platform("Twins", &[failing, twin(&[])])]));
    let script = "OCL_ICD_VENDORS=vendors/failing.icd hold a index=free
        export OCL_ICD_VENDORS=vendors/fake.icd; try position=0:0,index=free; try position=0:1,index=free";
    assert_eq!(claiming(&sandbox, script), ["Twins: [Twin]", "Twins: [Twin]", "busy"]);
}

#[test]
fn a_claim_holds_between_shells_that_each_see_the_card_through_one_driver() {
    let sandbox = Sandbox::new();
    let machine = fake::machine("clover-and-rocm-same-gpu");
    for (name, platform) in ["clover", "amd"].iter().zip(machine["platforms"].as_array().unwrap()) {
        sandbox.add_fake(name, &of(std::slice::from_ref(platform)));
    }
    for (holder, other) in [("amd", "clover"), ("clover", "amd")] {
        let script = format!(
            r#"eval "$($TOOL env platform={holder})"; hold {holder} index=free >/dev/null
            eval "$($TOOL env platform={other})"; try index=free"#
        );
        assert_eq!(claiming(&sandbox, &script), ["busy"]);
    }
}

#[test]
fn tiles_are_claimed_apart_and_their_card_covers_them() {
    let sandbox = Sandbox::new();
    for (name, last_byte, user) in [("card", 0, 'a'), ("first", 1, 'a'), ("second", 2, 'b')] {
        // The rest of the UUID depends on the user.
        let facts = json!({
            "extensions": "cl_khr_device_uuid cl_khr_pci_bus_info", "vendor_id": 0x8086,
            "uuid": format!("{user}{last_byte:031}"), "pci": "0:3a:0.0",
        });
        sandbox.add_fake(name, &of(&[platform(name, &[device("Max", "gpu", facts)])]));
    }
    let script = r#"on() { OCL_ICD_VENDORS=vendors/$1.icd "${@:2}" index=free; }
        on first hold a; on first try; on second try; on card try
        kill $!; wait; on card hold b; on second try"#;
    let expected = ["first: [Max]", "busy", "second: [Max]", "busy", "card: [Max]", "busy"];
    assert_eq!(claiming(&sandbox, script), expected);
}

#[test]
fn a_visibility_variable_tells_cards_with_nothing_unique_apart() {
    let node = fake::machine("mi300a-four-pci-domains");
    let mut sandbox = Sandbox::playing(&node);
    let saved = ids(&sandbox);
    let mut one = node.clone();
    one["platforms"][0]["devices"].as_array_mut().unwrap().truncate(1);
    sandbox.add_fake("one", &one);
    sandbox.set("FIRST", &saved[0]).set("SECOND", &saved[1]);
    let script = include_str!("../scripts/cards/a_visibility_variable_tells_cards_with_nothing.sh");
    let none = "CL_DEVICE_NOT_FOUND none";
    assert_eq!(claiming(&sandbox, script), [none, "0:0", none, "0:2", "busy", "4 of 4"]);

    // A slice may have its card's UUID.
    let mut slice = fake::machine("a100-two-mig-slices");
    slice["platforms"][0]["devices"].as_array_mut().unwrap().truncate(1);
    let script =
        "export CUDA_VISIBLE_DEVICES=MIG-1111; hold a index=free >/dev/null; try index=free
        id=$($PROBE identify-all '' | cut -d ' ' -f 2)
        CUDA_VISIBLE_DEVICES=MIG-2222; try index=free | cut -c 1-6; $PROBE find $id";
    assert_eq!(claiming(&Sandbox::playing(&slice), script), ["busy", "NVIDIA", none]);
}

#[test]
fn an_index_never_counts_past_a_driver_that_failed() {
    let of_platform = |fault: &str| json!({"platforms": [{"name": "First", "faults": [fault]}]});
    for failing in [
        json!({"faults": ["load crash 0"]}),
        json!({"faults": ["clIcdGetPlatformIDsKHR fail -5"]}),
        of_platform("clGetDeviceIDs fail -5"),
    ] {
        let mut sandbox = Sandbox::playing(&fake::cards(&["A", "B"]));
        sandbox.add_fake("first", &failing);
        sandbox.set("LOCAL_RANK", "1");
        for target in
            ["type=gpu,index=rank", "index=0", "'index=1|type=gpu'", "platform!=x,index=0"]
        {
            let ran = sandbox.shell(&format!("$TOOL run {target} -- $SHOW"));
            assert_eq!(ran.exits(3).complains("add platform=Cards").out, "");
        }
        let script = "$TOOL run platform=cards,index=rank -- $SHOW; try type=gpu,index=free";
        assert_eq!(claiming(&sandbox, script), ["Cards: [B]", "Cards: [A]"]);
    }
    let sandbox = Sandbox::playing(&fake::cards(&["A", "B"]));
    sandbox.add_icd("gone", "/no/such/driver.so");
    assert_eq!(sandbox.shell("$TOOL run index=1 -- $SHOW").quietly(), ["Cards: [B]"]);
    sandbox.add_fake("first", &of_platform("clGetDeviceIDs fail -5"));
    sandbox
        .probe(&["find index=1", "error"])
        .prints("CL_OUT_OF_RESOURCES none")
        .prints("platform=Cards");

    // NVIDIA's driver has no CPU, whether or not it is asked.
    let sandbox = Sandbox::three_drivers();
    sandbox.add_fake("libnvidia-opencl", &json!({"faults": ["load crash 0"]}));
    sandbox.tool(&["which", "type=cpu,index=0"]).exits(0).prints(" CPU");
    sandbox.tool(&["which", "type=gpu,index=0"]).exits(3);
}

#[test]
fn the_true_vendor_counts_and_a_stand_ins_discrete_gpu_comes_first() {
    let cpus = Sandbox::named("one-cpu-under-three-drivers");
    assert_eq!(cpus.probe(&["all vendor=amd", "all name=Threadripper"]).quietly(), ["1 4:0"; 2]);
    let gpu = |name, is_unified: Value, gibibytes: u64| {
        let facts = json!({"host_unified_memory": is_unified, "global_mem_bytes": gibibytes << 30});
        device(name, "gpu", facts)
    };
    let both = [gpu("APU", json!(true), 32), gpu("Card", json!(false), 4)];
    let stand_in = Sandbox::playing(&of(&[platform("OpenCLOn12", &both)]));
    assert_eq!(stand_in.probe(&["all type=gpu"]).quietly(), ["2 0:1 0:0"]);
}

//! The query language, through the C functions.

use serde_json::{Value, json};

use crate::support::fake::{self, device, of, platform};
use crate::support::sandbox::Sandbox;

/// Checks what `opencl_target_find_all` gives for each target.
#[track_caller]
fn assert_matches(machine: &Value, cases: &[(&str, &str)]) {
    let steps: Vec<_> = cases.iter().map(|(target, _)| format!("all {target}")).collect();
    let ran =
        Sandbox::playing(machine).probe(&steps.iter().map(String::as_str).collect::<Vec<_>>());
    assert_eq!(ran.quietly().len(), cases.len());
    for (line, (target, expected)) in ran.quietly().into_iter().zip(cases) {
        let found =
            if line == "CL_DEVICE_NOT_FOUND 0" { "" } else { line.split_once(' ').unwrap().1 };
        assert_eq!(found, *expected, "{target}: {line}");
    }
}

#[test]
fn every_case_of_every_machine() {
    for (name, machine) in fake::machines() {
        let cases = machine["cases"].as_object().unwrap();
        let arguments: Vec<_> = cases.keys().flat_map(|target| ["str", target]).collect();
        let expected: Vec<_> =
            cases.values().map(|answer| answer.as_str().unwrap_or("none")).collect();
        let ran = Sandbox::playing(&machine).run_c("tests/c/probe.c", &arguments);
        assert_eq!(ran.lines(), expected, "{name}: {:?}", cases.keys().collect::<Vec<_>>());
    }
}

#[test]
fn bad_queries_select_nothing_and_point_at_the_fix() {
    let sandbox = Sandbox::named("h100-behind-pocl");
    for (query, column, advice) in [
        ("tpye=gpu", 1, "did you mean \"type\"?"),
        ("type=gpu, mem>=1GB", 11, "did you mean \"memory\"?"),
        ("colour=red", 1, "use one of type, vendor"),
        ("type=gpus", 6, "did you mean \"gpu\"?"),
        ("type=cpu | has=pf64", 16, "did you mean \"fp64\"?"),
        ("has=cl_khr fp64", 5, "whole extension name"),
        ("type=gpu,", 10, "empty term"),
        ("|type=gpu", 1, "empty term"),
        ("type= ", 7, "needs a value"),
        ("name=\"\"", 7, "needs a value"),
        ("name=(TM)", 6, "no text"),
        ("=gpu", 1, "key is missing"),
        ("gpu,index=0", 1, "did you mean type=gpu?"),
        ("driver=sse2,avx", 13, "double quotes"),
        ("type,index=0", 5, "needs an operator"),
        ("type==gpu", 5, "does not take =="),
        ("type>gpu", 5, "it takes = !="),
        ("memory=8GB", 7, "it takes >= <= > <"),
        ("memory>=8", 9, "needs a unit: 8GB"),
        ("memory>=8KB", 9, "unknown unit"),
        ("memory>=-1GB", 9, "expected a size"),
        ("memory>=.GB", 9, "expected a size"),
        ("index!=0", 6, "it takes ="),
        ("index=-1", 7, "from 0 up"),
        ("index=0,index=rank", 9, "second index"),
        ("type=gpu vendor=amd", 16, "join terms with a comma"),
        ("name=\"H100", 6, "never closed"),
        ("name=\"H\"100", 9, "after the closing quote"),
        ("name=H\"100\"", 7, "whole value"),
        ("opencl>=1.2.3", 9, "such as 1.2"),
        ("units>+4", 7, "whole number"),
        ("uuid=GPU-", 6, "hexadecimal"),
        ("uuid=xyz", 6, "hexadecimal"),
        ("pci=6", 5, "PCI address"),
        ("name!=*H100*", 7, "write name!=H100*"),
        ("vendor!=nvidia # laptop", 9, "no comments"),
        ("index=0; type=gpu", 8, "takes no index"),
        ("id=3", 4, "whole id"),
        ("position=1", 10, "such as 1:0"),
    ] {
        let ran = sandbox.probe(&[&format!("str {query}"), &format!("find {query}")]);
        assert_eq!(ran.lines(), ["none", "CL_INVALID_VALUE none"], "{query}");
        ran.complains(&format!("column {column}:")).complains(advice);
        ran.complains(&format!("\n  {query}\n  {}^", " ".repeat(column - 1)));
        assert_eq!(ran.err.matches("opencl_target:").count(), 1);
    }
}

#[test]
fn a_query_may_have_4096_bytes_and_no_more() {
    let padded = |length| format!("find {:<length$}", "type=gpu");
    let ran = Sandbox::named("h100-behind-pocl").probe(&[&padded(4096), &padded(4097), "error"]);
    assert_eq!(ran.quietly()[..2], ["1:0", "CL_INVALID_VALUE none"]);
    ran.prints("at most 4096 bytes");
}

#[test]
fn comparisons_are_exact_and_false_for_the_unknown() {
    let known =
        device("Known", "gpu", json!({"global_mem_bytes": 1_100_000_000, "compute_units": 8}));
    let unknown = json!({"version": "no version"});
    assert_matches(
        &of(&[platform("One", &[unknown, known])]),
        &[
            ("memory>=1.1GB", "0:1"),
            ("memory>1.1 g", ""),
            ("memory<=1100M", "0:1"),
            ("memory<1100.0000001MB", "0:1"),
            ("memory<1050MiB, memory>1GiB", "0:1"),
            ("units=8", "0:1"),
            ("units!=8", "0:0"),
            ("units<9", "0:1"),
            ("opencl=3", "0:1"),
            ("opencl!=3.0", "0:0"),
            ("opencl<3", ""),
            ("name!=known", "0:0"),
            ("type!=gpu", "0:0"),
            ("type=any", "0:1 0:0"),
            ("has=compiler, has!=images", "0:1 0:0"),
            ("index=1", "0:0"),
            ("index=2 | name=known", "0:1"),
        ],
    );
}

#[test]
fn matches_are_ranked_by_type_then_memory_then_address() {
    let gib = |count: f64| (count * f64::from(1 << 30)) as u64;
    let gpu = |memory, pci: &str| {
        device(
            "GPU",
            "gpu",
            json!({"global_mem_bytes": gib(memory), "extensions": "cl_khr_pci_bus_info", "pci": pci}),
        )
    };
    let native = [
        device("llvmpipe", "gpu", json!({})),
        device("Custom", "custom", json!({})),
        device("CPU", "cpu", json!({"global_mem_bytes": gib(512.0)})),
        device("FPGA", "accelerator", json!({})),
        device("iGPU", "gpu", json!({"host_unified_memory": true, "global_mem_bytes": gib(64.0)})),
        device("No memory", "gpu", json!({})),
        device("No address", "gpu", json!({"global_mem_bytes": gib(8.0)})),
        gpu(8.4, "0000:02:00.0"),
        gpu(7.6, "0000:01:00.0"),
        gpu(8.6, "0000:03:00.0"),
    ];
    let stand_in =
        platform("clvk", &[device("Big", "gpu", json!({"global_mem_bytes": gib(99.0)}))]);
    let ranked = "0:9 0:8 0:7 0:6 0:5 0:4 1:0 0:3 0:2 0:1 0:0";
    assert_matches(&of(&[platform("Native", &native), stand_in]), &[("type=any", ranked)]);
}

#[test]
fn one_card_counts_once_through_any_chain_of_identities() {
    let extensions = "cl_khr_device_uuid cl_khr_pci_bus_info";
    let card = |mut identity: Value| {
        identity["extensions"] = extensions.into();
        device("Card", "gpu", identity)
    };
    let (uuid, pci) = ("00000000-0000-0000-0000-0000000000aa", "0000:01:00.0");
    let nil = "00000000-0000-0000-0000-000000000000";
    let machine = of(&[
        platform("clvk", &[card(json!({"uuid": uuid, "pci": pci}))]),
        platform(
            "rusticl",
            &[
                card(json!({"uuid": uuid, "global_mem_bytes": 1u64 << 40})),
                card(json!({"uuid": nil})),
            ],
        ),
        platform(
            "Vendor",
            &[card(json!({"pci": pci})), card(json!({"pci": pci})), card(json!({"uuid": nil}))],
        ),
    ]);
    assert_matches(
        &machine,
        &[
            ("type=gpu", "2:0 2:1 2:2 1:1"),
            ("memory>1GB", ""),
            ("pci!=01:00.0", "2:2 1:1"),
            ("platform!=vendor", "1:0 1:1"),
            ("platform=clvk", "0:0"),
        ],
    );
}

#[test]
fn near_misses_are_named() {
    let ran = Sandbox::named("xilinx-aws-f1-unavailable").probe(&[
        "find type=accelerator",
        "error",
        "find position!=1:0",
    ]);
    ran.prints("unavailable (position=0:0 reaches it)").prints("]\nCL_DEVICE_NOT_FOUND");
    Sandbox::named("clover-and-rocm-same-gpu")
        .probe(&["find opencl=1.1", "error"])
        .prints("a duplicate of 1:0");

    let mut big = fake::many_gpus(40);
    big["platforms"][0]["devices"][39]["available"] = json!(false);
    let ran = Sandbox::playing(&big).probe(&["find uuid=00000027", "error"]);
    ran.prints("position=0:39 reaches it").prints("and 28 more");
}

#[test]
fn a_custom_device_that_all_leaves_out_is_found_only_by_a_query() {
    let devices =
        [device("CPU", "cpu", json!({})), device("DSP", "custom", json!({"unlisted": true}))];
    let cases = [("type=custom", "unlisted"), ("position=0:1", "unlisted"), ("fake", "0:0")];
    assert_matches(&of(&[platform("Old", &devices)]), &cases);
}

#[test]
fn a_platform_listed_twice_counts_once() {
    let sandbox = Sandbox::named("oclgrind");
    sandbox.add_icd("again", sandbox.path("fake.so").to_str().unwrap());
    let ran = sandbox.probe(&["all type=any", "all OpenCL", "all position=1:0"]);
    assert_eq!(ran.quietly(), ["1 0:0"; 3]);
}

#[test]
fn the_rank_comes_from_the_innermost_launcher_at_each_call() {
    let variables = [
        "SLURM_LOCALID",
        "JSM_NAMESPACE_LOCAL_RANK",
        "PALS_LOCAL_RANKID",
        "MPI_LOCALRANKID",
        "MV2_COMM_WORLD_LOCAL_RANK",
        "OMPI_COMM_WORLD_LOCAL_RANK",
        "FLUX_TASK_LOCAL_ID",
        "LOCAL_RANK",
    ];
    let settings = variables.iter().zip(11..).map(|(name, rank)| format!("set {name}={rank}"));
    let settings: Vec<_> =
        settings.chain(["set LOCAL_RANK=".into(), "set LOCAL_RANK=-1".into()]).collect();
    let mut steps: Vec<_> =
        settings.iter().flat_map(|set| [set, "find type=gpu,index=RANK"]).collect();
    steps.extend(["error", "find type=gpu"]);
    let ran = Sandbox::named("nvidia-10x-rtx2080ti").set("SLURM_STEP_ID", "7").probe(&steps);
    let complaint = "[index=rank needs a whole number from 0 up, but LOCAL_RANK is \"-1\"]";
    let expected = [
        "0:1",
        "0:2",
        "0:3",
        "0:4",
        "0:5",
        "0:6",
        "0:7",
        "0:8",
        "0:7",
        "CL_INVALID_VALUE none",
        complaint,
        "0:0",
    ];
    assert_eq!(ran.quietly(), expected);
}

#[test]
fn the_further_functions_default_to_the_variable_then_the_best() {
    let steps = ["find NULL", "find ", "set OPENCL_TARGET=PoCL", "find NULL", "find ", "all NULL"];
    assert_eq!(
        Sandbox::named("h100-behind-pocl").probe(&steps).quietly(),
        ["1:0", "1:0", "0:0", "1:0", "1 0:0"]
    );
}

#[test]
fn the_last_error_follows_the_last_selection() {
    let ran = Sandbox::named("h100-behind-pocl")
        .probe(&["error", "str gpu", "version", "error", "str CUDA", "error"]);
    assert_eq!(ran.quietly()[..4], ["[]", "none", "0", "[no device matches \"gpu\""]);
    assert!(ran.prints("Try type=gpu").out.ends_with("1:0\n[]\n"));
}

#[test]
fn a_description_is_written_and_counted_as_by_snprintf() {
    let ran = Sandbox::named("h100-behind-pocl").probe(&[
        "find CUDA",
        "describe 200",
        "describe 7",
        "describe 1",
        "describe 0",
    ]);
    let line = "NVIDIA H100 80GB HBM3 (dgpu, NVIDIA CUDA, OpenCL 3.0, 79.2 GiB, PCI 00:06.0)";
    let counted = [line, "NVIDIA", "", ""].map(|text| format!("{} {text}", line.len()));
    assert_eq!(ran.quietly()[1..], counted);
}

#[test]
fn later_queries_call_no_driver() {
    let sandbox = Sandbox::named("nvidia-10x-rtx2080ti");
    let calls = |steps: &[&str]| {
        sandbox.probe(&[&["quiet", "find type=gpu"], steps].concat()).exits(0);
        sandbox.take_log().lines().count()
    };
    assert_eq!(calls(&["find type=gpu", "all name=RTX", "find type=cpu", "error"]), calls(&[]));
}

#[test]
fn a_slip_of_the_keyboard_does_not_select_the_excluded_card() {
    assert_matches(
        &fake::machine("h100-behind-pocl"),
        &[
            ("vendor!='nvidia'", "0:0"),
            ("vendor!=“nvidia”", "0:0"),
            ("vendor != ‘nvidia’\r", "0:0"),
            ("\u{feff}vendor!=\u{feff}nvidia\u{200b}", "0:0"),
            ("vendor!=nvidia;", "0:0"),
            ("uuid!=MIG-1c0ffee0", "0:0"),
        ],
    );
}

#[test]
fn a_requirement_limits_what_the_users_variable_can_choose() {
    let mut sandbox = Sandbox::named("laptop-three-platforms");
    let find = "find type=gpu; $OPENCL_TARGET";
    let cases = [
        ("", "1:0"),
        ("vendor=intel", "0:0"),
        ("type=cpu | index=1", "0:0"),
        ("OpenCL 2", "0:0"),
        ("memory>4GB; ", "0:0"),
        ("type=cpu", "CL_DEVICE_NOT_FOUND none"),
        ("1", "CL_INVALID_VALUE none"),
        ("type=gpu; $OPENCL_TARGET", "CL_INVALID_VALUE none"),
    ];
    let settings = cases.map(|(value, _)| format!("set OPENCL_TARGET={value}"));
    let steps: Vec<_> = settings.iter().flat_map(|set| [set, find]).collect();
    assert_eq!(sandbox.probe(&steps).quietly(), cases.map(|(_, expected)| expected));
    let ran = sandbox.set("OPENCL_TARGET", "type=cpu").probe(&[find, "error", "str a;b"]);
    ran.prints("OPENCL_TARGET is \"type=cpu\"").prints("fails the requirement type=gpu");
    assert!(ran.err.is_empty() && ran.out.ends_with("none\n"));
}

#[test]
fn cards_that_only_a_missing_domain_tells_apart_need_an_index() {
    let sandbox = Sandbox::named("mi300a-four-pci-domains");
    let ran = sandbox.probe(&["find pci=0001:02:00.0", "error", "find pci!=03:00.0"]);
    ran.prints("CL_INVALID_VALUE none\n").prints("use index=N]\n0:0");
}

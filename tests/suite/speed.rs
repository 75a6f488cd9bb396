//! The estimate of a GPU's speed, and `prefer`.

use serde_json::{Value, json};

use crate::support::fake::{self, device, of, platform};
use crate::support::sandbox::Sandbox;

const AMD: &str = "AMD Accelerated Parallel Processing";
const INTEL: &str = "Intel(R) OpenCL Graphics";

/// `detail` is NVIDIA's compute capability, or the vendor of another card.
fn gpu(name: &str, detail: &str, units: u64, megahertz: u64) -> Value {
    let mut facts = json!({"vendor": detail, "compute_units": units, "clock_mhz": megahertz});
    if detail.contains('.') {
        facts["vendor"] = json!("NVIDIA");
        facts["extensions"] = json!("cl_nv_device_attribute_query");
        facts["compute_capability_nv"] = json!(detail);
    }
    device(name, "gpu", facts)
}

/// The platforms of the matches of `target`, in order.
fn ranked(platforms: &[Value], target: &str) -> Vec<usize> {
    let ran = Sandbox::playing(&of(platforms)).probe(&[&format!("all {target}")]);
    let positions = ran.quietly()[0].split(' ').skip(1);
    positions.map(|position| position.split(':').next().unwrap().parse().unwrap()).collect()
}

/// Each card with its speed, on a platform of its own.
fn measured_cards() -> Vec<(Value, f64)> {
    let file: Value =
        serde_json::from_slice(&std::fs::read("tests/gpu-speeds.json").unwrap()).unwrap();
    let cards = file["cards"].as_array().unwrap().iter().map(|card| {
        let detail = card["compute_capability_nv"].as_str().unwrap_or("AMD");
        let [units, clock] = ["compute_units", "clock_mhz"].map(|it| card[it].as_u64().unwrap());
        let mut gpu = gpu(card["name"].as_str().unwrap(), detail, units, clock);
        gpu["global_mem_bytes"] =
            json!((card["memory_gib"].as_f64().unwrap() * 1073741824.0) as u64);
        (platform(card["card"].as_str().unwrap(), &[gpu]), card["gflops"].as_f64().unwrap())
    });
    cards.collect()
}

/// Of the pairs whose speeds differ by a quarter or more: how many are in order, how many there
/// are, and the worst miss.
fn score(cards: &[(Value, f64)], target: &str) -> (usize, usize, f64) {
    let platforms: Vec<_> = cards.iter().map(|(platform, _)| platform.clone()).collect();
    let speeds: Vec<_> = ranked(&platforms, target).into_iter().map(|at| cards[at].1).collect();
    assert_eq!(speeds.len(), cards.len());
    let pairs = (0..speeds.len()).flat_map(|at| (0..at).map(move |before| (before, at)));
    let ratios: Vec<_> = pairs.map(|(before, after)| speeds[after] / speeds[before]).collect();
    let right = ratios.iter().filter(|&&ratio| ratio <= 0.8).count();
    let wrong = ratios.iter().filter(|&&ratio| ratio >= 1.25).count();
    (right, right + wrong, ratios.into_iter().fold(0.0, f64::max))
}

#[test]
fn the_faster_of_two_measured_cards_comes_first() {
    let (right, all, worst) = score(&measured_cards(), "type=gpu");
    assert_eq!((right, all), (463, 469), "docs/targets.md gives these figures");
    assert!(worst < 1.65, "{worst}");
}

#[test]
fn so_does_the_faster_of_two_other_cards() {
    // The speeds are the makers' peak figures, model-labelled.
    let cards = [
        ("CUDA", "RTX 3060", "8.6", 28, 1777, 12.7),
        ("CUDA", "RTX 4060 Ti", "8.9", 34, 2535, 22.1),
        ("CUDA", "RTX 4090", "8.9", 128, 2520, 82.6),
        ("CUDA", "RTX 5090", "12.0", 170, 2407, 104.8),
        ("CUDA", "H100", "9.0", 132, 1980, 66.9),
        ("CUDA", "P100", "6.0", 56, 1329, 9.3),
        (AMD, "gfx942:sramecc+:xnack-", "AMD", 304, 2100, 163.4),
        ("CUDA", "RTX 6000 Ada", "8.9", 142, 2505, 91.1),
        (AMD, "gfx90a", "AMD", 110, 1700, 47.9),
        (AMD, "gfx1030", "AMD", 40, 2250, 23.0),
        (AMD, "gfx1032:xnack-", "AMD", 14, 2491, 8.9),
        ("rusticl", "Radeon RX 6700 XT (radeonsi, navi22)", "AMD", 40, 2581, 13.2),
        ("rusticl", "Radeon RX 6500 XT (radeonsi, gfx1034)", "AMD", 16, 2815, 5.8),
        (INTEL, "Intel(R) Arc(TM) A770 Graphics", "Intel", 512, 2400, 19.7),
        (INTEL, "Intel(R) Arc(TM) A380 Graphics", "Intel", 128, 2450, 5.0),
        (INTEL, "Intel(R) Arc(TM) B580 Graphics", "Intel", 160, 2850, 14.6),
        (INTEL, "Intel(R) Data Center GPU Max 1550", "Intel", 1024, 1600, 52.4),
    ];
    let cards = cards.map(|(on, name, detail, units, clock, tflops)| {
        (platform(on, &[gpu(name, detail, units, clock)]), tflops * 1000.0)
    });
    let (right, all, _) = score(&cards, "type=gpu");
    assert!(right == all && all > 70);
    let (right, all, worst) = score(&[&cards[..], &measured_cards()].concat(), "type=gpu");
    assert!(right * 100 >= all * 98 && worst < 2.0, "{right} of {all}, {worst}");
}

#[test]
fn intels_lanes_go_by_the_sub_group_where_the_driver_gives_it() {
    let mut unnamed = gpu("Intel(R) Graphics [0xe20b]", "Intel", 160, 2850);
    unnamed["extensions"] = json!("cl_intel_required_subgroup_size");
    unnamed["raw"] = json!({"4108": ([16usize, 32].map(usize::to_ne_bytes).concat())});
    let sandbox = Sandbox::playing(&of(&[platform(INTEL, &[unnamed])]));
    assert_eq!(sandbox.tool(&["list", "--json"]).json()["devices"][0]["gflops"], 14592);
}

#[test]
fn no_absurd_or_made_up_figure_wins() {
    let most = u32::MAX.into();
    let mut failing = gpu("Odd", "8.9", 128, 2520);
    failing["faults"] = json!(["clGetDeviceInfo/0x100c fail -5"]);
    let figures =
        [(0, 2000), (80, 0), (80, 1), (most, 2000), (80, most), (most, most), (9000, 900)];
    let odd = figures.map(|(units, clock)| platform("Odd", &[gpu("Odd", "8.9", units, clock)]));
    let made_up = [
        platform("Odd", &[failing]),
        platform("rusticl", &[gpu("Mesa Intel(R) Arc A770", "Intel", 512, 400)]),
        platform("rusticl", &[gpu("zink Vulkan 1.3", "AMD", 80, 2000)]),
    ];
    for mut odd in odd.into_iter().chain(made_up) {
        odd["devices"][0]["global_mem_bytes"] = json!(1u64 << 36);
        let slow = platform("Slow", &[gpu("GTX 750", "5.0", 4, 1137)]);
        assert_eq!(ranked(&[odd.clone(), slow], "type=gpu")[0], 1, "{odd}");
    }
}

#[test]
fn cards_of_one_model_stay_in_address_order() {
    let mut machine = fake::machine("windows-rtx4060ti-and-two-3060");
    machine["platforms"][0]["devices"][2]["clock_mhz"] = json!(1900);
    let sandbox = Sandbox::playing(&machine);
    let ran = sandbox.probe(&["all type=gpu", "all prefer=memory", "all prefer=speed|type=cpu"]);
    assert_eq!(ran.quietly(), ["3 0:0 0:1 0:2", "3 0:1 0:2 0:0", "3 0:0 0:1 0:2"]);
    let reason = "ranks below 0:0: a lower estimated speed (13.6 against 22.1 TFLOPS)";
    assert_eq!(sandbox.tool(&["which", "type=gpu"]).out.matches(reason).count(), 2);
    sandbox.tool(&["which", "prefer=memory"]).prints("4060 Ti: ranks below 0:1: less memory");
    sandbox.tool(&["which", "prefer=memory; type=gpu"]).exits(2).complains("put them after it");
}

#[test]
fn prefer_memory_gives_the_order_of_release_0_2_0() {
    let mut platforms: Vec<_> =
        measured_cards().into_iter().map(|(platform, _)| platform).collect();
    let sized = |is_unified: bool, gibibytes: u64| {
        let facts = json!({"host_unified_memory": is_unified, "global_mem_bytes": gibibytes << 30});
        [device("Stand-in", "gpu", facts)]
    };
    platforms.extend([platform("clvk", &sized(false, 4)), platform("Clover", &sized(true, 16))]);
    // That release gave this for `type=gpu`.
    let order = [
        2, 25, 1, 27, 33, 31, 10, 32, 26, 14, 24, 29, 30, 0, 13, 22, 23, 6, 8, 15, 20, 21, 19, 4,
        5, 7, 9, 12, 11, 16, 18, 28, 3, 17, 35, 34,
    ];
    assert_eq!(ranked(&platforms, "type=gpu,prefer=memory"), order);
}

//! This release beside the last one, which `make test-systems` builds from the repository's history.

use serde_json::Value;

use crate::support::fake;
use crate::support::jobs::{play, with_cards};
use crate::support::sandbox::Sandbox;
use crate::support::toolchain::built;

fn with_the_old_command(mut sandbox: Sandbox) -> Sandbox {
    sandbox.set("OLD", built("last-release/build/opencl-target"));
    sandbox
}

#[test]
#[ignore = "make test-systems runs it"]
fn jobs_of_both_releases_keep_off_each_others_cards_and_wake_each_other() {
    let script = include_str!("../scripts/last_release/jobs_of_both.sh");
    let ran = play(&mut with_the_old_command(with_cards(2)), script);
    let each_way = ["Cards: [G0]", "Cards: [G1]", "1", "Cards: [G0]"];
    assert_eq!(ran.lines(), [&each_way[..], &each_way, &["60"]].concat());
}

#[test]
#[ignore = "make test-systems runs it"]
fn every_device_of_every_machine_is_claimed_against_the_last_release() {
    let script = include_str!("../scripts/last_release/every_device.sh");
    let mut tried = 0;
    for (name, machine) in fake::machines() {
        let mut sandbox = with_the_old_command(Sandbox::playing(&machine));
        let listing = sandbox.tool(&["list", "--json"]).json();
        let usable =
            listing["devices"].as_array().unwrap().iter().filter(|it| it["available"] == true);
        let positions: Vec<_> =
            usable.map(|it| &it["position"]).filter_map(Value::as_str).collect();
        let ran = play(sandbox.set("POSITIONS", positions.join(" ")), script);
        assert_eq!(ran.lines(), vec!["4"; 2 * positions.len()], "{name}");
        tried += positions.len();
    }
    assert!(tried > 100);
}

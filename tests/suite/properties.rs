//! Seeded property tests.

use fastrand::Rng;
use opencl_target_core::device::Inventory;
use opencl_target_core::query::{BadTarget, Dialect, Extent, Target, explain_no_match};
use serde_json::{Value, json};

use crate::support::fake;
use crate::support::fake::mixed_machine;
use crate::support::sandbox::Sandbox;

#[test]
fn the_parser_takes_any_bytes() {
    let pieces: Vec<_> =
        "type name memory index uuid pci position has opencl units gpu rank GB GPU- cl_ \
        = != >= < , | ; ' “ # \" * ( (R) . : 0 1 99999999999999999999999999999999999999999 é ™ \u{a0} \n \t"
            .split(' ')
            .collect();
    let mut rng = Rng::with_seed(1);
    let (empty, mut accepted) = (Inventory::default(), 0);
    for _ in 0..50_000 {
        let mut text = Vec::new();
        for _ in 0..rng.usize(1..4) {
            text.extend(
                [pieces[rng.usize(..10)], "="].concat().bytes().filter(|_| rng.u8(..20) > 0),
            );
            for _ in 0..rng.usize(..4) {
                match rng.u8(..10) {
                    0 => text.push(rng.u8(..)),
                    _ => text.extend(pieces[rng.usize(..pieces.len())].bytes()),
                }
            }
        }
        match Target::read(&text, Dialect::Usual) {
            Ok(target) => {
                let selection = target.select(&empty, Extent::All).unwrap();
                let explanation = explain_no_match(&text, &target, &empty, &selection);
                accepted += usize::from(explanation.starts_with("no device"));
            }
            Err(error @ BadTarget::Syntax { .. }) => {
                assert_eq!(error.to_string().lines().count(), 3, "{text:?}")
            }
            Err(error) => assert_eq!(error.to_string().lines().count(), 1, "{text:?}"),
        }
    }
    assert!(accepted > 1000);
}

/// For each target, the vendor strings (unique here) of its matches.
fn selected(platforms: &[Value], targets: &[&str]) -> Vec<Vec<Value>> {
    let arguments: Vec<_> = targets.iter().flat_map(|target| ["all", target]).collect();
    let ran = Sandbox::playing(&fake::of(platforms)).run_c("tests/c/probe.c", &arguments);
    let vendor = |position: &str| {
        let (platform, device) = position.split_once(':')?;
        Some(platforms[platform.parse::<usize>().ok()?]["devices"][device.parse::<usize>().ok()?]["vendor"].clone())
    };
    ran.quietly().iter().map(|line| line.split(' ').filter_map(vendor).collect()).collect()
}

#[test]
fn the_order_of_platforms_changes_no_ranking() {
    let targets = [
        "type=any",
        "type=gpu",
        "type=cpu|type=emulator",
        "memory>2GB,index=1",
        "platform!=cuda",
        "has=fp64",
    ];
    let mut rng = Rng::with_seed(2);
    for _ in 0..60 {
        let mut platforms = mixed_machine(&mut rng);
        let before = selected(&platforms, &targets);
        rng.shuffle(&mut platforms);
        assert_eq!(selected(&platforms, &targets), before, "{}", json!(platforms));
    }
}

#[test]
fn a_listed_target_selects_its_device_in_any_order() {
    let mut rng = Rng::with_seed(3);
    let (mut all, mut steady) = (0, 0);
    for _ in 0..60 {
        let mut platforms = mixed_machine(&mut rng);
        let listing = Sandbox::playing(&fake::of(&platforms)).tool(&["list", "--json"]).json();
        let devices = listing["devices"].as_array().unwrap();
        let targets: Vec<_> =
            devices.iter().map(|device| device["target"].as_str().unwrap()).collect();
        let before = selected(&platforms, &targets);
        rng.shuffle(&mut platforms);
        for ((device, before), after) in
            devices.iter().zip(before).zip(selected(&platforms, &targets))
        {
            assert_eq!(before.len(), 1, "{device}");
            assert_eq!(before[0].as_str().map(str::trim), device["vendor"].as_str());
            all += 1;
            if !device["target"].as_str().unwrap().starts_with("position=") {
                assert_eq!(after, before, "{device}");
                steady += 1;
            }
        }
    }
    assert!(steady * 10 > all * 8, "only {steady} of {all} targets are free of positions");
}

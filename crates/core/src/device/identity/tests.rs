//! Identity, tried on one platform at a time.

use super::{ClaimName, Visibility, identify};
use crate::device::samples::{at, gpu, listing};
use crate::device::{Device, Fact, PciAddress, Text, Uuid, Vendor};

const AMD: &str = "AMD Accelerated Parallel Processing";

/// The devices as a process sees them in which `variable` has `value`.
fn seen(platform: &str, devices: &[Device], variable: (&str, &str)) -> Vec<Device> {
    seen_on(|_, _, _| 0, platform, devices, variable)
}

fn seen_on(
    cards_in_slot: fn(u32, u32, u32) -> usize,
    platform: &str,
    devices: &[Device],
    (variable, value): (&str, &str),
) -> Vec<Device> {
    let mut listing = listing(platform, devices.to_vec());
    let mut visibility = Visibility::read(|name| if name == variable { value } else { "" }.into());
    visibility.cards_in_slot = Some(cards_in_slot);
    identify(&listing.platform, &mut listing.devices, &visibility);
    listing.devices
}

fn plainly(platform: &str, devices: &[Device]) -> Vec<Device> {
    seen(platform, devices, ("", ""))
}

/// The indexes of the devices that an id saved for `saved` selects.
fn selected(saved: &Device, devices: &[Device]) -> Vec<usize> {
    let key = saved.key().unwrap();
    (0..devices.len()).filter(|&index| devices[index].has_key(key)).collect()
}

fn clash(a: &Device, b: &Device) -> bool {
    let needs = |device: &Device, slot| device.claim_names().contains(&ClaimName::Whole(slot));
    let is_shut_out =
        |a: &Device, b| a.claim_names().iter().any(|it| it.slots().all(|slot| needs(b, slot)));
    is_shut_out(a, b) || is_shut_out(b, a)
}

fn with_uuid(uuid: u128, device: Device) -> Device {
    device.reporting(|it| it.uuid = Some(Uuid(uuid)))
}

fn without_a_domain(board: &str) -> Device {
    let pci = Some(PciAddress { domain: None, bus: 2, device: 0, function: 0 });
    let card = Device { vendor: Some(Vendor::AMD), ..gpu("gfx", 8) };
    card.reporting(|it| (it.pci, it.board_name) = (pci, Text::new(board.as_bytes())))
}

#[test]
fn a_uuid_outlives_a_new_slot_and_an_address_a_new_name() {
    let before = plainly("", &[with_uuid(7, at(1, gpu("A", 8))), at(2, gpu("B", 8))]);
    let after = plainly("", &[at(2, gpu("New", 4)), with_uuid(7, at(3, gpu("Newer", 4)))]);
    assert_eq!([selected(&before[0], &after), selected(&before[1], &after)], [[1], [0]]);
    assert!(clash(&before[0], &after[1]) && !clash(&before[0], &after[0]));
}

#[test]
fn twins_are_known_by_their_order_only_while_all_are_there() {
    let twins = plainly("", &[gpu("Twin", 8), gpu("Twin", 8)]);
    assert_eq!(selected(&twins[1], &twins), [1]);
    assert!(!clash(&twins[0], &twins[1]));
    assert_eq!(selected(&twins[0], &plainly("", &[gpu("Twin", 8)])), [0; 0]);
}

#[test]
fn a_twin_that_failed_keeps_its_place() {
    let twins = plainly("", &[gpu("Twin", 8), gpu("Twin", 8)]);
    let now = plainly("", &[Device { unread: Fact::NAME, ..gpu("", 8) }, gpu("Twin", 8)]);
    assert_eq!(selected(&twins[1], &now), [1]);
    assert_eq!(selected(&twins[0], &now), [0; 0]);
}

#[test]
fn a_mig_slice_is_the_one_that_the_variable_names() {
    let slice = [with_uuid(7, at(1, gpu("A100 MIG 1g.5gb", 5)))];
    let named = |name| seen("NVIDIA CUDA", &slice, ("CUDA_VISIBLE_DEVICES", name));
    let (first, second) = (named("MIG-1111"), named("MIG-2222"));
    assert_eq!(selected(&first[0], &named("MIG-1111")), [0]);
    assert_eq!(selected(&first[0], &second), [0; 0]);
    assert!(!clash(&first[0], &second[0]) && clash(&first[0], &plainly("NVIDIA CUDA", &slice)[0]));
}

#[test]
fn a_card_that_shares_its_address_is_the_one_that_the_variable_names() {
    let card = without_a_domain("AMD Radeon PRO V620");
    let all = plainly(AMD, &vec![card.clone(); 4]);
    let only = |number| seen(AMD, std::slice::from_ref(&card), ("ROCR_VISIBLE_DEVICES", number));
    assert_eq!(selected(&only("2")[0], &all), [2]);
    assert_eq!(selected(&all[2], &only("2")), [0]);
    assert_eq!(selected(&only("2")[0], &only("3")), [0; 0]);
    assert!(clash(&only("2")[0], &all[2]) && !clash(&only("2")[0], &only("3")[0]));
}

#[test]
fn a_card_that_is_alone_at_its_address_has_one_id_however_it_is_named() {
    let card = [without_a_domain("AMD Instinct MI300A")];
    let views = ["", "0", "2", "GPU-1f"]
        .map(|it| seen_on(|_, _, _| 1, AMD, &card, ("ROCR_VISIBLE_DEVICES", it)));
    for (a, b) in views.iter().flat_map(|a| views.iter().map(move |b| (a, b))) {
        assert!(selected(&a[0], b) == [0] && clash(&a[0], &b[0]));
    }
}

#[test]
fn among_cards_with_one_address_a_job_that_goes_by_uuid_keeps_off_any_that_goes_by_number() {
    let card = [without_a_domain("")];
    let [first, second, numbered] = ["GPU-1f", "GPU-2f", "3"]
        .map(|it| seen_on(|_, _, _| 4, AMD, &card, ("ROCR_VISIBLE_DEVICES", it)).remove(0));
    assert!(!clash(&first, &second) && clash(&first, &numbered) && clash(&second, &numbered));
}

#[test]
fn tiles_are_apart_from_each_other_but_not_from_their_card() {
    let intel = |uuid| Device { vendor: Some(Vendor::INTEL), ..with_uuid(uuid, gpu("Arc", 8)) };
    let card = plainly("Intel", &[intel(0x700)]);
    // Newer drivers number the tiles in their UUIDs, and older ones repeat the card's.
    for uuids in [[0x701, 0x702], [0x700, 0x700]] {
        let tiles = plainly("Intel", &uuids.map(intel));
        assert!(!clash(&tiles[0], &tiles[1]) && clash(&tiles[1], &card[0]));
        let masked = seen("Intel", &[intel(uuids[1])], ("ZE_AFFINITY_MASK", "0.1"));
        assert_eq!(selected(&masked[0], &tiles), [1]);
    }
}

#[test]
fn ponte_vecchio_keeps_its_id_when_another_user_gets_another_uuid() {
    let card = Device { vendor: Some(Vendor::INTEL), ..at(1, gpu("Data Center GPU Max 1550", 8)) };
    let [for_root, for_others] =
        [0x700, 0x800].map(|it| plainly("", &[with_uuid(it, card.clone())]));
    assert_eq!(selected(&for_root[0], &for_others), [0]);
}

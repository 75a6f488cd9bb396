//! Finds the target that `list` prints for each device.
//!
//! It has to select exactly that device and need no quoting in a shell. It should also look like
//! something that a person would write, and not depend on the loader's order. So candidates are
//! tried from the most natural to the least, and `position=` is the last resort.

use opencl_target_core::device::{Device, Inventory, Kind, ties};
use opencl_target_core::query::all_matches;

/// Trying a target costs a pass over every device, so a bigger machine gets by with positions.
const MOST_DEVICES: usize = 64;

pub fn label(inventory: &Inventory, index: usize) -> String {
    let devices = inventory.devices();
    let device = &devices[index];
    let has_a_ladder =
        device.reported.available && !device.has_failed() && devices.len() <= MOST_DEVICES;
    let ladder = if has_a_ladder { ladder(device) } else { Vec::new() };
    let alone = ladder.iter().find(|query| matches(inventory, query) == [index]).cloned();
    let counted = || ladder.iter().find_map(|query| with_index(inventory, query, index));
    alone.or_else(counted).unwrap_or_else(|| format!("position={}", device.position()))
}

/// Queries that match `device`, the most natural first.
fn ladder(device: &Device) -> Vec<String> {
    let kind = if device.kind == Kind::Unknown { "any" } else { device.kind.word() };
    let words =
        device.reported.board_name.telling_words().chain(device.reported.name.telling_words());
    let names: Vec<_> = words.map(|word| format!("name={word}")).collect();
    let model = names.iter().find(|name| name.contains(|next: char| next.is_ascii_digit()));
    let model = model.filter(|_| device.kind.is_gpu());

    let mut terms = vec![format!("type={kind}")];
    if let Some(model) = model {
        // A discrete card is known by its model, and any other device by its type.
        terms.insert(usize::from(device.kind != Kind::DiscreteGpu), model.clone());
    }
    terms.extend(device.reported.pci.map(|pci| format!("pci={pci}")));
    terms.extend(device.reported.uuid.map(|uuid| format!("uuid={:08x}", uuid.0 >> 96)));
    terms.extend(names.iter().take(1).cloned());

    let release = device.reported.driver_version.as_str().split([' ', '(', '-']).next();
    let release = release.filter(|it| it.len() > 2 && it.replace('.', "").parse::<u64>().is_ok());
    let drivers =
        device.platform.term().into_iter().chain(release.map(|it| format!("driver={it}")));
    let mut ladder = terms.clone();
    for driver in drivers {
        ladder.push(driver.clone());
        ladder.extend(terms.iter().map(|term| format!("{driver},{term}")));
    }
    ladder.extend(names);
    ladder
}

fn matches(inventory: &Inventory, query: &str) -> Vec<usize> {
    all_matches(query, inventory).unwrap_or_default()
}

/// `query` with the index of this device, unless a failure or another order could shift that.
fn with_index(inventory: &Inventory, query: &str, index: usize) -> Option<String> {
    let (devices, all) = (inventory.devices(), matches(inventory, query));
    let could_swap = |&other: &usize| {
        ties(&devices[other], &devices[index])
            && devices[other].platform.number != devices[index].platform.number
    };
    let counted = format!("{query},index={}", all.iter().position(|&found| found == index)?);
    (!all.iter().any(could_swap) && matches(inventory, &counted) == [index]).then_some(counted)
}

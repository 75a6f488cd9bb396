//! For each device, a short target that selects exactly it, that a person might have written, that
//! needs no quoting in a shell and, if at all possible, that does not depend on the loader's order.

use std::collections::{HashMap, HashSet};

use opencl_target::device::{Device, Kind, Text};
use opencl_target::query::{Dialect, Extent, Inventory, Target, ties};

/// Trying a term costs a pass over every device, so a bigger machine gets by with fewer.
const MOST_DEVICES_FOR_WORDS: usize = 64;
const VENDORS: [&str; 7] = ["nvidia", "amd", "intel", "apple", "qualcomm", "arm", "xilinx"];
const PLATFORMS: [&str; 8] =
    ["pocl", "rusticl", "clover", "clvk", "openclon12", "oclgrind", "cuda", "fpga"];
/// Words that say nothing of a device.
const FILLERS: [&str; 12] = [
    "opencl",
    "device",
    "graphics",
    "mesa",
    "series",
    "processor",
    "cpu",
    "gpu",
    "core",
    "build",
    "with",
    "gen",
];

pub fn labels(inventory: &Inventory) -> Vec<String> {
    let mut labeller = Labeller::new(inventory);
    let labels = inventory.devices().iter().enumerate().map(|(index, device)| {
        labeller.label(index, device).unwrap_or_else(|| format!("position={}", device.position()))
    });
    labels.collect()
}

struct Labeller<'a> {
    inventory: &'a Inventory,
    duplicates: HashSet<usize>,
    /// How many distinct devices an address would match.
    addresses: HashMap<String, usize>,
    /// Like devices try the same queries.
    tried: HashMap<String, Matches>,
}

struct Matches {
    count: usize,
    /// The `index` of each match that no other platform's device could swap places with.
    steady_indexes: HashMap<usize, usize>,
}

impl<'a> Labeller<'a> {
    fn new(inventory: &'a Inventory) -> Self {
        let duplicates: HashSet<_> = inventory.duplicates().iter().map(|&(it, _)| it).collect();
        let mut counts = HashMap::new();
        for (index, device) in inventory.devices().iter().enumerate() {
            if !duplicates.contains(&index) {
                let slot = device.pci.map(|pci| format!("{:?}", pci.slot()));
                let without_domain =
                    slot.clone().filter(|_| device.pci.is_some_and(|it| it.domain.is_none()));
                let names = addresses(device).chain(slot).chain(without_domain.map(|it| it + "?"));
                names.for_each(|name| *counts.entry(name).or_insert(0) += 1);
            }
        }
        Self { inventory, duplicates, addresses: counts, tried: HashMap::new() }
    }

    /// A `pci` or `uuid` term that names this device alone.
    fn own_address(&self, device: &Device) -> Option<String> {
        let count = |name: &str| self.addresses.get(name).copied().unwrap_or(0);
        let slot = device.pci.map(|pci| format!("{:?}", pci.slot())).unwrap_or_default();
        let is_ambiguous = count(&slot) > 1 && count(&(slot + "?")) > 0;
        addresses(device)
            .find(|term| count(term) == 1 && !(is_ambiguous && term.starts_with("pci")))
    }

    fn label(&mut self, index: usize, device: &Device) -> Option<String> {
        if !device.available || device.has_failed() {
            return None;
        }
        let uses_words = self.inventory.devices().len() <= MOST_DEVICES_FOR_WORDS;
        let kind = if device.kind == Kind::Unknown { "any" } else { device.kind.word() };
        let kind = format!("type={kind}");
        let names = || words(&device.board_name).chain(words(&device.name));
        let model = names().find(|word| word.contains(|next: char| next.is_ascii_digit()));
        let model =
            model.filter(|_| uses_words && device.kind.is_gpu()).map(|it| format!("name={it}"));

        let mut queries =
            Vec::from_iter(model.clone().filter(|_| device.kind == Kind::DiscreteGpu));
        queries.extend([kind.clone()].into_iter().chain(model.clone()));
        if let Some(query) = self.selecting_only(index, &queries) {
            return Some(query);
        }
        let is_duplicate = self.duplicates.contains(&index);
        if let Some(address) = self.own_address(device).filter(|_| !is_duplicate) {
            return Some(address);
        }

        let platform = PLATFORMS.iter().chain(&VENDORS).map(|name| format!("platform={name}"));
        let platform =
            platform.chain(words(&device.platform.name).map(|it| format!("platform={it}")));
        let mut drivers = Vec::from_iter(self.first_matching(index, platform));
        if uses_words {
            let vendor =
                self.first_matching(index, VENDORS.iter().map(|it| format!("vendor={it}")));
            queries.extend(vendor.map(|vendor| format!("{kind},{vendor}")));
            let release =
                device.driver_version.as_str().split(|it: char| !it.is_ascii_digit() && it != '.');
            drivers
                .extend(release.take(1).filter(|it| it.len() > 2).map(|it| format!("driver={it}")));
            let families = words(&device.version).filter(|it| it.chars().all(char::is_alphabetic));
            drivers.extend(families.map(|word| format!("version={word}")));
        }
        let narrowing: Vec<_> = [kind]
            .into_iter()
            .chain(model)
            .chain(addresses(device).filter(|_| uses_words))
            .collect();
        for driver in drivers {
            let narrowed: Vec<_> =
                narrowing.iter().map(|term| format!("{driver},{term}")).collect();
            queries.extend([driver].into_iter().chain(narrowed));
        }
        queries.extend(names().filter(|_| uses_words).map(|word| format!("name={word}")));
        self.selecting_only(index, &queries).or_else(|| {
            queries.iter().find_map(|query| {
                let number = self.matches(query).steady_indexes.get(&index)?;
                Some(format!("{query},index={number}"))
            })
        })
    }

    fn first_matching(
        &self,
        index: usize,
        mut terms: impl Iterator<Item = String>,
    ) -> Option<String> {
        terms.find(|term| {
            Target::read(term.as_bytes(), Dialect::Usual)
                .is_ok_and(|target| target.may_match(0, &self.inventory.devices()[index]))
        })
    }

    fn selecting_only(&mut self, index: usize, queries: &[String]) -> Option<String> {
        let found = queries.iter().find(|query| {
            let matches = self.matches(query);
            matches.count == 1 && matches.steady_indexes.contains_key(&index)
        });
        found.cloned()
    }

    fn matches(&mut self, query: &str) -> &Matches {
        let inventory = self.inventory;
        self.tried.entry(query.to_owned()).or_insert_with(|| {
            let devices = inventory.devices();
            let selection = Target::read(query.as_bytes(), Dialect::Usual)
                .and_then(|target| target.select(inventory, Extent::All));
            let found: Vec<_> = selection.into_iter().flat_map(|it| it.devices).zip(0..).collect();
            let platform = |&(index, _): &(usize, usize)| devices[index].platform.number;
            let steady = found
                .chunk_by(|a, b| ties(&devices[a.0], &devices[b.0]))
                .filter(|alike| alike.iter().all(|member| platform(member) == platform(&alike[0])));
            // Such a label would change its meaning when a failed device recovers.
            let is_sound = found.len() == 1 || !devices.iter().any(Device::has_failed);
            let steady_indexes = steady.flatten().copied().filter(|_| is_sound).collect();
            Matches { count: found.len(), steady_indexes }
        })
    }
}

fn addresses(device: &Device) -> impl Iterator<Item = String> {
    let pci = device.pci.filter(|pci| pci.bus <= 0xff && pci.device <= 0x1f && pci.function <= 7);
    let uuid = device.uuid.map(|uuid| format!("uuid={:08x}", uuid.0 >> 96));
    pci.map(|pci| format!("pci={pci}")).into_iter().chain(uuid)
}

/// The telling words of `text`. Remarks in parentheses, versions and makers' names are not.
fn words(text: &Text) -> impl Iterator<Item = &str> {
    const MOST_WORDS: usize = 8;
    let is_telling = |word: &&str| {
        let mut common = FILLERS.iter().chain(&VENDORS);
        (3..=16).contains(&word.len())
            && !word.contains('.')
            && !common.any(|common| common.eq_ignore_ascii_case(word))
    };
    let before_remarks = text.as_str().split(" (").next().unwrap_or_default();
    let words = before_remarks.split(|next: char| !next.is_ascii_alphanumeric() && next != '.');
    words.filter(is_telling).take(MOST_WORDS)
}

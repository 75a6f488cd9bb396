//! For each device, a short target that selects exactly it, needs no quoting in a shell and,
//! if at all possible, does not depend on the loader's order.

use std::collections::{HashMap, HashSet};

use opencl_target::device::{Device, Kind, Text};
use opencl_target::query::{Inventory, Query, ties};

/// Trying a word costs a pass over every device, so a bigger machine gets by without.
const MOST_DEVICES_FOR_WORDS: usize = 64;
const MOST_WORDS: usize = 12;
const LONGEST_WORD: usize = 16;

pub fn labels(inventory: &Inventory) -> Vec<String> {
    let mut labeller = Labeller::new(inventory);
    let labels = inventory.devices().iter().enumerate().map(|(place, device)| {
        labeller.label(place, device).unwrap_or_else(|| format!("position={}", device.position()))
    });
    labels.collect()
}

struct Labeller<'a> {
    inventory: &'a Inventory,
    duplicates: HashSet<usize>,
    /// How many distinct, available devices have each address.
    addresses: HashMap<String, usize>,
    /// Like devices try the same queries.
    tried: HashMap<String, Matches>,
}

struct Matches {
    count: usize,
    /// The index of each match that no other platform's device could swap places with.
    steady_indexes: HashMap<usize, usize>,
}

impl<'a> Labeller<'a> {
    fn new(inventory: &'a Inventory) -> Self {
        let duplicates: HashSet<_> =
            inventory.duplicates().iter().map(|&(place, _)| place).collect();
        let mut counts = HashMap::new();
        for (place, device) in inventory.devices().iter().enumerate() {
            if device.available && !duplicates.contains(&place) {
                addresses(device).for_each(|address| *counts.entry(address).or_insert(0) += 1);
            }
        }
        Self { inventory, duplicates, addresses: counts, tried: HashMap::new() }
    }

    fn label(&mut self, place: usize, device: &Device) -> Option<String> {
        if !device.available {
            return None;
        }
        let uses_words = self.inventory.devices().len() <= MOST_DEVICES_FOR_WORDS;
        let kind = format!(
            "type={}",
            if device.kind == Kind::Unknown { "any" } else { device.kind.word() }
        );
        let names = [terms("name", &device.board_name), terms("name", &device.name)].concat();
        let model = names.iter().find(|term| term.contains(|next: char| next.is_ascii_digit()));
        let model = model.filter(|_| uses_words && device.kind == Kind::DiscreteGpu);

        let mut queries: Vec<_> = model.into_iter().chain([&kind]).cloned().collect();
        if let Some(query) = self.selecting_only(place, &queries) {
            return Some(query);
        }
        if !self.duplicates.contains(&place)
            && let Some(address) = addresses(device).find(|address| self.addresses[address] == 1)
        {
            return Some(address);
        }

        let mut others = terms("platform", &device.platform.name);
        if uses_words {
            others.extend(names);
            others.extend(terms("vendor", &device.vendor));
            others.extend(terms("version", &device.version));
            others.extend(terms("driver", &device.driver_version));
            others.extend(device.units.map(|units| format!("units={units}")));
        } else {
            others.truncate(1);
        }
        let with_kind: Vec<_> = others.iter().map(|other| format!("{kind},{other}")).collect();
        queries.extend(others.into_iter().chain(with_kind));
        self.selecting_only(place, &queries).or_else(|| {
            queries.iter().find_map(|query| {
                let index = self.matches(query).steady_indexes.get(&place)?;
                Some(format!("{query},index={index}"))
            })
        })
    }

    fn selecting_only(&mut self, place: usize, queries: &[String]) -> Option<String> {
        let found = queries.iter().find(|query| {
            let matches = self.matches(query);
            matches.count == 1 && matches.steady_indexes.contains_key(&place)
        });
        found.cloned()
    }

    fn matches(&mut self, query: &str) -> &Matches {
        let inventory = self.inventory;
        self.tried.entry(query.to_owned()).or_insert_with(|| {
            let devices = inventory.devices();
            let places =
                Query::parse(query.as_bytes()).map(|query| query.choose(inventory).devices);
            let places: Vec<_> = places.unwrap_or_default().into_iter().zip(0..).collect();
            let platform = |&(place, _): &(usize, usize)| devices[place].platform.number;
            let steady = places
                .chunk_by(|a, b| ties(&devices[a.0], &devices[b.0]))
                .filter(|alike| alike.iter().all(|member| platform(member) == platform(&alike[0])));
            Matches { count: places.len(), steady_indexes: steady.flatten().copied().collect() }
        })
    }
}

fn addresses(device: &Device) -> impl Iterator<Item = String> {
    let pci = device.pci.filter(|pci| pci.bus <= 0xff && pci.device <= 0x1f && pci.function <= 7);
    let uuid = device.uuid.map(|uuid| format!("uuid={}", &uuid.to_string()[..8]));
    pci.map(|pci| format!("pci={pci}")).into_iter().chain(uuid)
}

/// A term for each word of `text`.
fn terms(key: &str, text: &Text) -> Vec<String> {
    let text = text.as_str().replace("Portable Computing Language", "pocl");
    text.split(|next: char| !next.is_ascii_alphanumeric() && next != '.')
        .filter(|word| (2..=LONGEST_WORD).contains(&word.len()) && !["TM", "tm"].contains(word))
        .take(MOST_WORDS)
        .map(|word| format!("{key}={word}"))
        .collect()
}

//! Finds the query that someone probably meant, when their target matched nothing. Each suggestion
//! has been tried on this machine, and is quoted so that it can be pasted.

use super::hints::with_equals_sign;
use crate::device::{Fact, Inventory, VENDORS, Vendor};
use crate::printable::{brief, joined, pasteable};
use crate::query::error::LONGEST_QUERY;
use crate::query::keys::KEYS;
use crate::query::plain::Plain;
use crate::query::target::{Target, all_matches};
use crate::query::terms::Term;

/// For a plain target that no version holds.
pub fn for_plain(plain: &Plain, inventory: &Inventory) -> Option<String> {
    let text = str::from_utf8(plain.text()).ok().filter(|text| text.len() <= LONGEST_QUERY)?.trim();
    let whole = as_term(text, inventory).filter(|_| !text.is_empty());
    let query = whole.or_else(|| as_terms(text, inventory))?;
    try_this(&query, inventory).or_else(|| {
        Some(format!(
            "As a query it is {}, which no device here matches.",
            pasteable(&brief(query))
        ))
    })
}

/// For a query, written as `text`, whose `name=` is spelled otherwise than the device's.
pub fn for_query(text: &[u8], target: &Target, inventory: &Inventory) -> Option<String> {
    let text = str::from_utf8(text).ok()?;
    let finds_nothing = |term: &&Term| inventory.devices().iter().all(|it| term.rules_out(it));
    let term = target.terms().filter(|term| term.asks_for(Fact::NAME)).find(finds_nothing)?;
    try_this(
        &text.replacen(&term.as_written, &respelled_name(&term.value, inventory)?, 1),
        inventory,
    )
}

fn try_this(query: &str, inventory: &Inventory) -> Option<String> {
    let best = &inventory.devices()[best_match(query, inventory)?];
    Some(format!("Try {}, which selects {}.", pasteable(query), best.mention()))
}

fn best_match(query: &str, inventory: &Inventory) -> Option<usize> {
    all_matches(query, inventory)?.first().copied()
}

/// A `name=` term for the device whose name has every word and number of `value`, however they are
/// spaced. So "RTX4080" finds the RTX 4080, and "Arc B70" the Arc Pro B70.
fn respelled_name(value: &str, inventory: &Inventory) -> Option<String> {
    let is_same_kind = |a: &u8, b: &u8| {
        (a.is_ascii_digit() && b.is_ascii_digit())
            || (a.is_ascii_alphabetic() && b.is_ascii_alphabetic())
    };
    let runs = value.as_bytes().chunk_by(is_same_kind).filter(|run| run[0].is_ascii_alphanumeric());
    let each_run = joined(runs.map(|run| format!("name={}", String::from_utf8_lossy(run))), ",");
    let meant = best_match(&each_run, inventory)?;
    let facts = &inventory.devices()[meant].reported;
    let words = facts.board_name.telling_words().chain(facts.name.telling_words());
    let models = words.filter(|word| word.contains(|next: char| next.is_ascii_digit()));
    let mut terms = models.map(|model| format!("name={model}"));
    Some(terms.find(|term| best_match(term, inventory) == Some(meant)).unwrap_or(each_run))
}

/// `text` with a key before each of its parts.
fn as_terms(text: &str, inventory: &Inventory) -> Option<String> {
    const MOST_PARTS: usize = 8;
    let parts: Vec<_> = text.split_inclusive([',', '|']).collect();
    if parts.len() > MOST_PARTS {
        return None;
    }
    let terms = parts.into_iter().map(|part| {
        let value = part.trim_end_matches([',', '|']);
        Some(as_term(value.trim(), inventory)? + &part[value.len()..])
    });
    terms.collect()
}

fn as_term(value: &str, inventory: &Inventory) -> Option<String> {
    let with_a_match = || term_with_a_match(value, inventory);
    let respelled = || respelled_name(value, inventory).filter(|_| !value.contains([',', '|']));
    gpu_of_maker(value, inventory)
        .or_else(with_a_match)
        .or_else(|| evident_term(value, inventory))
        .or_else(respelled)
}

/// AMD and Intel make CPUs too, but someone who names one of them to us means its GPU.
fn gpu_of_maker(value: &str, inventory: &Inventory) -> Option<String> {
    let makers = [Vendor::AMD, Vendor::INTEL].map(Vendor::word);
    let maker = makers.into_iter().flatten().find(|word| word.eq_ignore_ascii_case(value))?;
    let has_a_cpu = best_match(&format!("vendor={maker},type=cpu"), inventory).is_some();
    has_a_cpu.then(|| format!("vendor={maker},type=gpu"))
}

fn term_with_a_match(value: &str, inventory: &Inventory) -> Option<String> {
    let quote = if value.contains([',', '|', ';']) { "'" } else { "" };
    let mut terms: Vec<_> =
        KEYS.iter().map(|key| format!("{}={quote}{value}{quote}", key.name)).collect();
    // "1:0" or "01:00.0" is surely an address, though the digits may occur in some text too.
    if value.contains(':') {
        terms.reverse();
    }
    let found = terms.into_iter().filter_map(|term| Some((best_match(&term, inventory)?, term)));
    // `type=cpu` says just what was asked. Among the guesses at text, one for a GPU is likelier.
    let is_likely = |(best, term): &(usize, String)| {
        term.starts_with("type=") || inventory.devices()[*best].kind.is_gpu() || value.contains(':')
    };
    found.min_by_key(|guess| !is_likely(guess)).map(|(_, term)| term)
}

/// Some values read as a term even on a machine that has no such device.
fn evident_term(value: &str, inventory: &Inventory) -> Option<String> {
    let is_vendor = VENDORS.iter().any(|vendor| vendor.spellings[0].eq_ignore_ascii_case(value));
    let key = if is_vendor { "vendor" } else { "type" };
    let mut guesses = with_equals_sign(value).into_iter().chain([format!("{key}={value}")]);
    guesses.find(|term| all_matches(term, inventory).is_some())
}

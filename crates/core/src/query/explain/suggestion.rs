//! The query that someone who typed a plain target probably meant.

use super::hints::with_equals_sign;
use crate::device::{Inventory, VENDORS};
use crate::printable::brief;
use crate::query::error::LONGEST_QUERY;
use crate::query::keys::KEYS;
use crate::query::plain::Plain;
use crate::query::target::all_matches;

pub fn suggestion(plain: &Plain, inventory: &Inventory) -> Option<String> {
    let text = str::from_utf8(plain.text()).ok().filter(|text| text.len() <= LONGEST_QUERY)?.trim();
    let whole = as_term(text, inventory).filter(|_| !text.is_empty());
    let query = whole.or_else(|| as_terms(text, inventory))?;
    let shown = brief(&query);
    Some(match all_matches(&query, inventory)?[..] {
        [best, ..] => {
            format!("Try {shown}, which selects {}.", inventory.devices()[best].mention())
        }
        [] => format!("As a query it is {shown}, which no device here matches."),
    })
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
    term_with_a_match(value, inventory).or_else(|| evident_term(value, inventory))
}

fn term_with_a_match(value: &str, inventory: &Inventory) -> Option<String> {
    let quote = if value.contains([',', '|', ';']) { "\"" } else { "" };
    let mut terms: Vec<_> =
        KEYS.iter().map(|key| format!("{}={quote}{value}{quote}", key.name)).collect();
    // "1:0" or "01:00.0" is surely an address, though the digits may occur in some text too.
    if value.contains(':') {
        terms.reverse();
    }
    terms.into_iter().find(|term| all_matches(term, inventory).is_some_and(|it| !it.is_empty()))
}

/// Some values read as a term even on a machine that has no such device.
fn evident_term(value: &str, inventory: &Inventory) -> Option<String> {
    let is_vendor = VENDORS.iter().any(|vendor| vendor.spellings[0].eq_ignore_ascii_case(value));
    let key = if is_vendor { "vendor" } else { "type" };
    let mut guesses = with_equals_sign(value).into_iter().chain([format!("{key}={value}")]);
    guesses.find(|term| all_matches(term, inventory).is_some())
}

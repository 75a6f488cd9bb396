//! Guesses what someone meant by a malformed query, so that the parser's error can give the fix.

use crate::device::VENDORS;
use crate::printable::brief;
use crate::query::error::unknown;
use crate::query::keys::{KEYS, SETTINGS};
use crate::query::values::version;

pub fn no_such_key(name: &str, symbol: &str) -> String {
    let shown = brief(name);
    match (name.to_ascii_lowercase().as_str(), symbol) {
        ("", "") => "an empty term; remove the , or | beside it".into(),
        ("", _) => "a key is missing before the operator, as in type=gpu".into(),
        (_, "") => {
            let mut keys = KEYS.iter().filter(|key| ["type", "has"].contains(&key.name));
            let keyed = keys.find(|key| (key.read)(name).is_ok());
            match with_equals_sign(name).or(keyed.map(|key| format!("{}={name}", key.name))) {
                Some(term) => format!("a term needs a key and =; did you mean {}?", brief(term)),
                None => format!(
                    "a term needs a key, as in name={shown}; a value that holds , or | goes in \
                     double quotes"
                ),
            }
        }
        ("device" | "dev" | "gpu", _) => format!(
            "unknown key \"{shown}\"; use index=N for the Nth match, position=P:D as list numbers \
             devices, or name="
        ),
        _ => unknown("key", name, KEYS.iter().map(|key| key.name).chain(SETTINGS)),
    }
}

/// `key=value` for `key:value` or `key value`.
pub fn with_equals_sign(text: &str) -> Option<String> {
    let (name, value) = text.split_once([':', ' '])?;
    let names = KEYS.iter().map(|key| key.name);
    let name = names.chain(SETTINGS).find(|key| key.eq_ignore_ascii_case(name))?;
    Some(format!("{name}={}", value.trim()))
}

pub fn no_such_operator(key: &str, symbol: &str, value: &str, known: &str) -> String {
    if symbol.is_empty() {
        return format!("{key} needs an operator and a value; it takes {known}");
    }
    let problem = format!("{key} does not take {}; it takes {known}", brief(symbol));
    if key == "version" && version(value).is_ok() && symbol.starts_with(['<', '>']) {
        return format!("{problem}; did you mean opencl{}{}?", brief(symbol), brief(value));
    }
    problem
}

/// Catches a comment, a wildcard or a number in a value without quotes. Such text would match
/// nothing, so with `!=` it would select the very device that was to be excluded.
pub fn slip(key: &str, symbol: &str, value: &str) -> Option<String> {
    let is_number = || value.bytes().all(|byte| byte.is_ascii_digit());
    if memchr::memchr3(b'#', b'?', b'*', value.as_bytes()).is_none() && !is_number() {
        return None;
    }
    let or_quote = "or put the value in quotes to look for this very text";
    let fix = |value: &str| format!("write {key}{symbol}{}, {or_quote}", brief(value.trim()));
    let has_wildcard =
        |value: &str| value.contains('?') || value.strip_suffix('*').unwrap_or(value).contains('*');
    let unstarred = value.trim_start_matches('*');
    if let Some((before, _)) = value.split_once('#') {
        Some(format!("a target has no comments; {}", fix(before)))
    } else if has_wildcard(value) && !has_wildcard(unstarred) {
        Some(format!("text is found anywhere without a leading *; {}", fix(unstarred)))
    } else if has_wildcard(value) {
        Some(format!(
            "the one wildcard is *, and only at the end; write a term for each part, {or_quote}"
        ))
    } else if key == "platform" && is_number() {
        let number = brief(value);
        Some(format!(
            "platform takes text in its name; for a number write position{symbol}{number}:0, \
             {or_quote}"
        ))
    } else {
        None
    }
}

/// The known vendor that `value` is one slip away from. The start of a vendor's name is no slip.
pub fn vendor_meant_by(value: &str) -> Option<&'static str> {
    let value = value.trim_end_matches('*').to_ascii_lowercase();
    let spellings = || VENDORS.iter().flat_map(|vendor| vendor.spellings.iter().copied());
    let near = spellings().find(|known| strsim::osa_distance(&value, known) == 1);
    near.filter(|_| !spellings().any(|known| known.starts_with(&value)))
}

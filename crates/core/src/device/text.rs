//! Drivers' strings, and the forgiving way in which a query's text is found in them.
//!
//! Both the string and the query's text are *folded*: put in lower case, stripped of trademarks,
//! and given marks at the edges of words and numbers. With those marks, "a10" is no longer a
//! substring of "a100". So each rule of matching is one substring search, which stays fast even in
//! a huge string.

use std::cmp::Ordering;

use once_cell::race::OnceBox;

use super::names::Vendor;

const WORD_START: char = '\u{1}';
const NUMBER_START: char = '\u{2}';
const NUMBER_END: char = '\u{3}';

/// Trademarks, and the invisible characters that come along when text is pasted.
const IGNORED: [&str; 10] =
    ["(r)", "(tm)", "®", "™", "\u{ad}", "\u{200b}", "\u{200c}", "\u{200d}", "\u{2060}", "\u{feff}"];

#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Text {
    trimmed: String,
    /// Folded only when a query looks into it, which most strings never see.
    #[cfg_attr(feature = "serde", serde(skip))]
    folded: OnceBox<String>,
}

impl Text {
    pub fn new(bytes: &[u8]) -> Self {
        let trimmed = String::from_utf8_lossy(bytes).trim().to_owned();
        Self { trimmed, folded: OnceBox::new() }
    }

    pub fn as_str(&self) -> &str {
        &self.trimmed
    }

    /// `None` if the driver gave no text.
    pub fn known(&self) -> Option<&str> {
        Some(self.as_str()).filter(|text| !text.is_empty())
    }

    pub fn contains(&self, pattern: &Pattern) -> bool {
        self.folded.get_or_init(|| Box::new(fold(&self.trimmed))).contains(&pattern.0)
    }

    pub(super) fn mentions_any(&self, names: &[&str]) -> bool {
        let text = self.trimmed.to_ascii_lowercase();
        names.iter().any(|name| text.contains(&name.to_ascii_lowercase()))
    }

    /// What comes before remarks in parentheses, in which Mesa names its compiler and the kernel.
    pub fn without_remarks(&self) -> &str {
        self.trimmed.split(" (").next().unwrap_or_default()
    }

    /// The words that could tell this name from other devices' names, such as "H100". Remarks,
    /// versions, makers' names and words like "Graphics" are left out.
    pub fn telling_words(&self) -> impl Iterator<Item = &str> {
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
        const MOST_WORDS: usize = 8;
        let is_telling = |word: &&str| {
            (3..=16).contains(&word.len())
                && !word.contains('.')
                && !FILLERS.iter().any(|filler| filler.eq_ignore_ascii_case(word))
                && Vendor::named(word).is_none()
        };
        let is_gap = |next: char| !next.is_ascii_alphanumeric() && next != '.';
        self.without_remarks().split(is_gap).filter(is_telling).take(MOST_WORDS)
    }
}

/// A query's text, ready to be looked for.
#[derive(Clone, PartialEq, Eq)]
pub struct Pattern(String);

impl Pattern {
    /// Matches only from the start of a word. `None` if nothing is left to look for.
    pub fn at_word_start(value: &str) -> Option<Self> {
        let open_ended = value.trim_end().strip_suffix('*');
        let mut folded = fold(open_ended.unwrap_or(value));
        if open_ended.is_some() && folded.ends_with(NUMBER_END) {
            folded.pop();
        }
        (!folded.is_empty()).then_some(Self(folded))
    }

    pub fn anywhere(value: &str) -> Option<Self> {
        let Self(folded) = Self::at_word_start(value)?;
        Some(Self(folded.trim_start_matches(WORD_START).to_owned()))
    }
}

fn fold(text: &str) -> String {
    let mut folded = String::with_capacity(text.len() * 2);
    let mut previous = ' ';
    let mut rest = text;
    while let Some(next) = rest.chars().next() {
        if let Some(after) = strip_ignored(rest) {
            rest = after;
            continue;
        }
        rest = &rest[next.len_utf8()..];
        // Control characters count as spaces, which keeps them apart from our marks.
        let next = if next.is_whitespace() || next.is_control() { ' ' } else { next };
        if previous.is_ascii_digit() && !next.is_ascii_digit() {
            folded.push(NUMBER_END);
        }
        if next != ' ' {
            if previous == ' ' && !folded.is_empty() {
                folded.push(' ');
            }
            if next.is_alphanumeric() && !previous.is_alphanumeric() {
                folded.push(WORD_START);
            }
            if next.is_ascii_digit() && !previous.is_ascii_digit() {
                folded.push(NUMBER_START);
            }
            folded.extend(next.to_lowercase());
        }
        previous = next;
    }
    if previous.is_ascii_digit() {
        folded.push(NUMBER_END);
    }
    folded
}

fn strip_ignored(text: &str) -> Option<&str> {
    if text.starts_with(|next: char| next.is_ascii() && next != '(') {
        return None;
    }
    IGNORED.iter().find_map(|mark| {
        let (start, rest) = text.split_at_checked(mark.len())?;
        start.eq_ignore_ascii_case(mark).then_some(rest)
    })
}

/// Whether a list of extensions holds this whole name.
pub(super) fn lists(extensions: &str, name: &str) -> bool {
    let bytes = extensions.as_bytes();
    let is_edge = |byte: Option<&u8>| byte.is_none_or(u8::is_ascii_whitespace);
    memchr::memmem::find_iter(bytes, name)
        .any(|start| is_edge(bytes[..start].last()) && is_edge(bytes.get(start + name.len())))
}

/// Compares runs of digits as numbers, so that 3.10 comes after 3.9.
pub fn compare_naturally(a: &str, b: &str) -> Ordering {
    fn runs(text: &str) -> impl Iterator<Item = (usize, &[u8])> {
        let runs = text.as_bytes().chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit());
        runs.map(|run| {
            let digits = &run[run.iter().take_while(|&&byte| byte == b'0').count()..];
            if run[0].is_ascii_digit() { (1 + digits.len(), digits) } else { (0, run) }
        })
    }
    if a == b { Ordering::Equal } else { runs(a).cmp(runs(b)) }
}

#[cfg(test)]
mod tests {
    use super::{Pattern, Text, compare_naturally};

    #[test]
    fn digits_compare_as_numbers() {
        for (older, newer) in [("PoCL 3.9", "PoCL 3.10"), ("(999.0)", "(3652.0)"), ("1.2", "1.2.1")]
        {
            assert!(compare_naturally(older, newer).is_lt(), "{older} and {newer}");
        }
    }

    #[test]
    fn text_is_found_by_the_documented_rules() {
        for (text, value, found) in [
            ("NVIDIA A100", "a10", false),
            ("NVIDIA A100", "a10*", true),
            ("NVIDIA A10G", "A10", true),
            ("RTX 3090", "090", false),
            ("RTX 3090", "090*", false),
            ("11 1 1", "1 1", true),
            ("  Intel(R)   Core(TM) i7", "intel core™ I7", true),
            ("Radeon® Pro", "radeon(r) pro", true),
            ("Ärger GPU", "äRGER", true),
            ("GeForce", "force", true),
            ("NVIDIA", "\u{feff}nvi\u{200b}dia", true),
            ("Core i7", "corei7", false),
            ("A\u{2}1", "a1", false),
        ] {
            let pattern = Pattern::anywhere(value).unwrap();
            assert_eq!(Text::new(text.as_bytes()).contains(&pattern), found, "{value} in {text}");
        }
    }

    #[test]
    fn a_word_start_is_not_found_inside_a_word() {
        let vendor = Text::new(b"Mesa/X.org Corporation");
        for (value, found) in [("ati", false), ("corp", true), ("x.org", true)] {
            assert_eq!(vendor.contains(&Pattern::at_word_start(value).unwrap()), found);
        }
    }
}

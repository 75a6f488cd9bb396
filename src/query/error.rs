//! What can be wrong with a target, said so that it can be put right.

use std::ops::Range;

use super::LONGEST_QUERY;
use crate::printable::{brief, joined, printable};

#[derive(Clone, Debug, thiserror::Error)]
pub enum BadTarget {
    #[error("bad target at column {column}: {problem}\n{pointer}")]
    Syntax { column: usize, problem: String, pointer: String },
    #[error("bad target: a query has at most {LONGEST_QUERY} bytes, and this one has {0}")]
    TooLong(usize),
    #[error("index=rank needs a whole number from 0 up, but {variable} is \"{value}\"")]
    Rank { variable: &'static str, value: String },
}

impl BadTarget {
    /// The mistake in `query` at the bytes `place`.
    pub(super) fn at(query: &str, place: Range<usize>, problem: String) -> Self {
        const CONTEXT: usize = 36;
        let (before, after) = query.split_at(place.start);
        let column = before.chars().count() + 1;

        let lead = match before.char_indices().nth_back(CONTEXT) {
            Some((start, _)) => format!("...{}", printable(&before[start..])),
            None => printable(before),
        };
        let rest = match after.char_indices().nth(CONTEXT) {
            Some((end, _)) => printable(&after[..end]) + "...",
            None => printable(after),
        };
        let indent = " ".repeat(lead.chars().count());
        let carets = "^".repeat(printable(&query[place]).chars().count().clamp(1, CONTEXT));
        let pointer = format!("  {lead}{rest}\n  {indent}{carets}");
        Self::Syntax { column, problem, pointer }
    }
}

/// Says that `word` is no known `what`, with the nearest one, or else all of them.
pub(super) fn unknown<'a>(
    what: &str,
    word: &str,
    known: impl Iterator<Item = &'a str> + Clone,
) -> String {
    let typed = word.to_ascii_lowercase();
    let nearest = known
        .clone()
        .map(|candidate| (strsim::osa_distance(&typed, candidate), candidate))
        .filter(|&(distance, candidate)| {
            let abbreviates = typed.len() >= 3 && candidate.starts_with(&typed);
            distance <= candidate.len().div_ceil(3) || abbreviates || typed.contains(candidate)
        })
        .min_by_key(|&(distance, _)| distance);
    let advice = match nearest {
        Some((_, candidate)) => format!("did you mean \"{candidate}\"?"),
        None => format!("use one of {}", joined(known, ", ")),
    };
    format!("unknown {what} \"{}\"; {advice}", brief(word))
}

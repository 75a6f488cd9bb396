//! What can be wrong with a target, said so that it can be put right.

use std::ops::Range;

use crate::printable::{brief, joined, printable};

pub const LONGEST_QUERY: usize = 4096;

/// Why a target cannot be used. Its text gives the likely fix.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BadTarget {
    /// A query breaks the grammar, or has an unknown key or a bad value.
    #[error("bad target at column {column}: {problem}\n{pointer}")]
    Syntax {
        /// Where the mistake starts, in characters from 1.
        column: usize,
        /// What is wrong there.
        problem: String,
        /// Two lines: the query, and marks under the mistake.
        pointer: String,
    },
    /// A query has this many bytes, which is too many.
    #[error("bad target: a query has at most {LONGEST_QUERY} bytes, and this one has {0}")]
    TooLong(usize),
    /// A query is not UTF-8.
    #[error("bad target: \"{0}\" is not UTF-8 text; type it again, or save it as UTF-8")]
    NotText(String),
    /// The target is digits alone.
    #[error("bad target: {0} alone would be looked for in the version text. {advice}", advice = for_a_number(.0))]
    BareNumber(String),
    /// The launcher's variable for `index=rank` is not a number.
    #[error("index=rank needs a whole number from 0 up, but {variable} is \"{value}\"")]
    LocalRank {
        /// The variable's name.
        variable: &'static str,
        /// What it holds.
        value: String,
    },
    /// The target says `index=rank`, under a launcher that gives no local rank.
    #[error(
        "index=rank needs the process's rank on its node, but this launcher sets only {variable}, \
         which counts across nodes. Set LOCAL_RANK for each process; on one node, to {variable}"
    )]
    NoLocalRank {
        /// The variable that shows that there is a launcher.
        variable: &'static str,
    },
    /// A `vendor` term matches no device, and is one slip away from a vendor that we know.
    #[error("bad target: no device's vendor fits {term}; did you mean \"{meant}\"?")]
    MisspeltVendor {
        /// The term, as it was written.
        term: String,
        /// The vendor that was probably meant.
        meant: &'static str,
    },
    /// The target says `index=free`, which only the command's `run` can honour.
    #[error(
        "bad target: index=free claims a device for as long as a program runs, so it needs \
         `opencl-target run TARGET -- PROGRAM`"
    )]
    ClaimOutsideRun,
    /// The target says `index=free`, on a system that has no claims.
    #[error("bad target: index=free works only on Linux; use index=N")]
    ClaimOutsideLinux,
    /// A `pci` term names an address that several cards share, in domains that are not known.
    #[error(
        "bad target: {term} cannot tell apart {devices}, since their driver gives no PCI domain; \
         use index=N"
    )]
    AmbiguousAddress {
        /// The term, as it was written.
        term: String,
        /// The cards' positions.
        devices: String,
    },
    /// The mistake is in the value that `$OPENCL_TARGET` stands for.
    #[error("OPENCL_TARGET: {0}")]
    InVariable(Box<BadTarget>),
    /// The variable's own value says `$OPENCL_TARGET`.
    #[error("bad target: OPENCL_TARGET cannot itself hold $OPENCL_TARGET")]
    SelfReference,
}

impl BadTarget {
    /// The mistake in `query` at the bytes `span`.
    pub(super) fn at(query: &str, span: Range<usize>, problem: String) -> Self {
        const CONTEXT: usize = 36;
        let (before, after) = query.split_at(span.start);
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
        let carets = "^".repeat(printable(&query[span]).chars().count().clamp(1, CONTEXT));
        let pointer = format!("  {lead}{rest}\n  {indent}{carets}");
        Self::Syntax { column, problem, pointer }
    }
}

/// What to write instead of a bare number. Nobody has a hundred devices, so a longer number is a
/// model's.
fn for_a_number(number: &str) -> String {
    if number.len() > 2 {
        return format!("Write name={number} for a device of that name, or version={number}");
    }
    format!(
        "Write index={number} for that match, counted from 0; position={number}:0 as \
         `opencl-target list` numbers devices; or version={number}"
    )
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

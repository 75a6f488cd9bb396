//! Says what keeps a job from its cards.

use opencl_target_core::printable::brief;

use super::saved::is_steered_by_env;
use crate::probe::Probed;
use crate::shell::Shell;
use crate::system::linux::claims::{Wish, holders, waiters};

const MOST_CARDS_NAMED: usize = 8;

/// Each line starts with a line break, so that the text can follow a sentence.
pub fn hold_ups(probed: &Probed, wish: &Wish) -> String {
    let cards: Vec<_> = wish.cards.iter().map(|(_, names)| names.clone()).collect();
    let holders = holders(&cards, wish.scope);
    let mut lines = Vec::new();
    for (nth, (index, _)) in wish.cards.iter().enumerate().take(MOST_CARDS_NAMED) {
        let title = brief(probed.inventory().devices()[*index].title());
        if let Some(holder) = holders.of(nth) {
            lines.push(format!("{title} is claimed by {holder}"));
        } else if let Some(older) = waiters(&cards[nth..=nth], wish.scope).next()
            && older.job.pid != Some(std::process::id())
        {
            lines.push(format!(
                "{title} is free, but kept for an older job that has waited {older}"
            ));
        }
    }
    match &probed.limit {
        Some(_) if is_steered_by_env() => lines.push(format!(
            "`opencl-target env` hides any other device in this shell. To undo that: {}",
            Shell::in_use().line_for_env("--undo")
        )),
        Some(limit) => lines.push(format!("{} hides any other device here", limit.variable)),
        None => {}
    }
    lines.iter().map(|line| format!("\n  {line}")).collect()
}

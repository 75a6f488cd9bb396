//! The missing cards as text and as JSON.

use opencl_target_core::printable::joined;
use serde::{Serialize, Serializer};

use super::cards::Card;
use super::finding::{Cause, Finding};

#[derive(Default)]
pub struct Report(pub(super) Vec<(&'static Card, Finding)>);

#[derive(Serialize)]
struct CardJson<'a> {
    pci: String,
    vendor: &'a str,
    name: Option<String>,
    cause: Cause,
    message: String,
    fix: Option<&'a str>,
}

impl Report {
    /// A paragraph for each fault, and one line for all the hidden cards.
    pub fn text(&self) -> String {
        let (hidden, faulty): (Vec<_>, Vec<_>) =
            self.0.iter().partition(|(_, finding)| finding.cause == Cause::Hidden);
        let mut text = String::new();
        for (cards, finding) in alike(&faulty) {
            text += &(message(&cards, finding) + "\n");
            text.extend(finding.fix.iter().map(|fix| format!("  Fix: {fix}\n")));
            text.extend(finding.other_fix.iter().map(|fix| format!("  Or, {fix}\n")));
        }
        if !hidden.is_empty() {
            let each = alike(&hidden).into_iter().map(|(cards, finding)| message(&cards, finding));
            text += &(joined(each, " ") + "\n");
        }
        text
    }
}

/// Puts cards of one model with the same finding together, so that a server says it once.
fn alike<'a>(entries: &[&'a (&Card, Finding)]) -> Vec<(Vec<&'a Card>, &'a Finding)> {
    let mut groups: Vec<(Vec<&Card>, &Finding)> = Vec::new();
    for (card, finding) in entries {
        let model = |card: &Card| (card.gpu.vendor, card.gpu.model);
        match groups
            .iter_mut()
            .find(|(cards, its)| *its == finding && model(cards[0]) == model(card))
        {
            Some((cards, _)) => cards.push(card),
            None => groups.push((vec![card], finding)),
        }
    }
    groups
}

fn message(cards: &[&Card], Finding { cause, seen, .. }: &Finding) -> String {
    let addresses = joined(cards.iter().map(|card| card.gpu.address), ", ");
    let subject = format!("{} at {addresses}", cards[0].title());
    match cause {
        Cause::Hidden => format!("{subject} is hidden by {seen}."),
        _ => format!("{subject} has no OpenCL device: {seen}."),
    }
}

impl Serialize for Report {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_seq(self.0.iter().map(|(card, finding)| CardJson {
            pci: format!("{:#}", card.gpu.address),
            vendor: card.maker.name,
            name: card.name(),
            cause: finding.cause,
            message: message(&[card], finding),
            fix: finding.fix.as_deref(),
        }))
    }
}

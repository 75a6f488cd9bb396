//! A whole target, such as `has=fp64; type=gpu`: any requirements, and then a plain target or a
//! query. This is the entry to the module: read a [`Target`], then select with it.

use std::ffi::CStr;

use super::error::{BadTarget, LONGEST_QUERY};
use super::explain::hints::vendor_meant_by;
use super::judge::Judge;
use super::keys::Reach;
use super::local_rank::local_rank;
use super::operator::Operator;
use super::parse::{Parser, is_blank};
use super::plain::{Plain, is_plain};
use super::selection::{Extent, Selection};
use super::terms::{Alternative, Index, Query, Term};
use crate::device::{Device, Fact, Inventory};
use crate::os;
use crate::printable::brief;

/// The variable that chooses among the devices that a process sees.
pub const TARGET_VARIABLE: &str = "OPENCL_TARGET";
const TARGET_VARIABLE_IN_C: &CStr = c"OPENCL_TARGET";
/// The variable with which the layer limits what a process sees.
pub const VISIBLE_VARIABLE: &str = "OPENCL_TARGET_VISIBLE";
/// The target for the best device.
pub const BEST: &str = "type=any";
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Which rules a target is read by. They depend on the caller.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// The two original functions, for which any plain target is taken as it is.
    Original,
    Usual,
    /// `opencl-target run`, `list` and `which`, which also know `index=free`.
    WithClaims,
}

pub struct Target<'a> {
    pub(super) requirements: Vec<Query>,
    pub(super) rule: Rule<'a>,
    pub inputs: Inputs,
}

pub(super) enum Rule<'a> {
    Plain(Plain<'a>),
    Query(Query),
}

/// What a target took from the environment. `None` stands for what it does not use.
#[derive(Clone, Default)]
pub struct Inputs {
    pub variable: Option<Vec<u8>>,
    /// The inner `None` means that no launcher gave one.
    pub local_rank: Option<Option<u64>>,
}

impl Inputs {
    /// Whether reading the target again would give the same target.
    pub fn are_current(&self) -> bool {
        self.variable.as_ref().is_none_or(|then| Target::with_variable(|now| now == then))
            && self.local_rank.is_none_or(|then| local_rank().is_ok_and(|now| now == then))
    }
}

impl<'a> Target<'a> {
    /// Shows `read` the value of `OPENCL_TARGET`, which is empty if it is unset.
    pub fn with_variable<T>(read: impl FnOnce(&[u8]) -> T) -> T {
        os::with_variable(TARGET_VARIABLE_IN_C, read)
    }

    /// Parses `text`, and reads whatever it needs from the environment.
    pub fn read(text: &'a [u8], dialect: Dialect) -> Result<Self, BadTarget> {
        let (mut requirements, mut inputs) = (Vec::new(), Inputs::default());
        let rule = match dialect {
            Dialect::Original if is_plain(text) => Rule::Plain(Plain::new(text)),
            _ => match parse(text, &mut requirements)? {
                Some(rule) => rule,
                None => {
                    let value = inputs.variable.insert(Self::with_variable(<[u8]>::to_vec));
                    let rule = parse(value.trim_ascii_start(), &mut requirements)
                        .map_err(|error| BadTarget::InVariable(error.into()))?;
                    match rule.ok_or(BadTarget::SelfReference)? {
                        Rule::Plain(plain) => Rule::Plain(plain.into_owned()),
                        Rule::Query(query) => Rule::Query(query),
                    }
                }
            },
        };
        if let Rule::Query(query) = &rule {
            if query.uses(Index::Free) && !cfg!(target_os = "linux") {
                return Err(BadTarget::ClaimOutsideLinux);
            }
            if query.uses(Index::Free) && dialect != Dialect::WithClaims {
                return Err(BadTarget::ClaimOutsideRun);
            }
            if query.uses(Index::LocalRank) {
                inputs.local_rank = Some(local_rank()?);
            }
        }
        Ok(Self { requirements, rule, inputs })
    }

    /// The plain target that this is, if it needs no fact but the version.
    pub fn as_plain(&self) -> Option<&Plain<'a>> {
        match &self.rule {
            Rule::Plain(plain) if self.requirements.is_empty() => Some(plain),
            _ => None,
        }
    }

    /// The text that a device's version must hold, if it ends in a plain target.
    pub fn plain_text(&self) -> Option<&[u8]> {
        match &self.rule {
            Rule::Plain(plain) => Some(plain.text()),
            Rule::Query(_) => None,
        }
    }

    /// Whether some alternative says `index=free`.
    pub fn claims(&self) -> bool {
        matches!(&self.rule, Rule::Query(query) if query.uses(Index::Free))
    }

    pub fn uses_positions(&self) -> bool {
        self.terms().any(|term| term.key.needs.contains(Fact::POSITION))
    }

    /// Whether one alternative has a term such as `name=…` for any of these keys.
    pub fn asks_by(&self, alternative: usize, keys: &[&str]) -> bool {
        let mut terms = self.judges().nth(alternative).into_iter().flat_map(Judge::terms);
        terms.any(|term| term.operator == Operator::Equal && keys.contains(&term.key.name))
    }

    /// One for each alternative. A plain target has one, which applies only the requirements.
    pub(super) fn judges(&self) -> impl ExactSizeIterator<Item = Judge<'_>> {
        static ANY: [Alternative; 1] =
            [Alternative { terms: Vec::new(), index: None, count: None, prefer: None }];
        let alternatives = match &self.rule {
            Rule::Plain(_) => &ANY[..],
            Rule::Query(query) => &query.alternatives,
        };
        alternatives
            .iter()
            .map(|alternative| Judge { requirements: &self.requirements, alternative })
    }

    pub fn alternatives(&self) -> usize {
        self.judges().len()
    }

    /// Whether one alternative might match `device`, whatever its unread facts are.
    pub fn may_match(&self, alternative: usize, device: &Device) -> bool {
        self.judges().nth(alternative).is_some_and(|judge| judge.may_match(device))
    }

    /// The selected devices are indexes in the inventory.
    pub fn select(
        &self,
        inventory: &Inventory,
        extent: Extent,
    ) -> Result<Selection<usize>, BadTarget> {
        self.check_vendors(inventory)?;
        let mut selection = Selection::new(Vec::new(), Vec::new());
        for (alternative, judge) in self.judges().enumerate() {
            selection = match &self.rule {
                Rule::Plain(plain) => select_plain(plain, judge, inventory, extent)?,
                Rule::Query(_) => judge.select(inventory, self.local_rank(), extent)?,
            };
            selection.alternative = alternative;
            if selection.blocked.is_some() || !selection.devices.is_empty() {
                break;
            }
        }
        selection.failures.retain(|failure| !inventory.problems().contains(failure));
        selection.failures.extend(inventory.failures().cloned());
        Ok(selection)
    }

    /// Refuses a misspelt vendor. It would match nothing, so `vendor!=nvida` would select the very
    /// card that it was meant to exclude.
    fn check_vendors(&self, inventory: &Inventory) -> Result<(), BadTarget> {
        for term in self.terms().filter(|term| term.key.needs == Fact::VENDOR) {
            if let Some(meant) = vendor_meant_by(&term.value)
                && !inventory.devices().iter().any(|device| (term.test)(device).is_some())
            {
                return Err(BadTarget::MisspeltVendor { term: brief(&term.as_written), meant });
            }
        }
        Ok(())
    }

    /// Every term, of the requirements and of all alternatives.
    pub(super) fn terms(&self) -> impl Iterator<Item = &Term> {
        let required = self.requirements.iter().flat_map(Query::terms);
        required.chain(self.judges().flat_map(|judge| &judge.alternative.terms))
    }

    pub(super) fn local_rank(&self) -> Option<u64> {
        self.inputs.local_rank.flatten()
    }
}

/// What a query that we have made up would select, best first. `None` if it is malformed.
pub fn all_matches(query: &str, inventory: &Inventory) -> Option<Vec<usize>> {
    let target = Target::read(query.as_bytes(), Dialect::WithClaims).ok()?;
    Some(target.select(inventory, Extent::All).ok()?.devices)
}

fn select_plain(
    plain: &Plain,
    judge: Judge,
    inventory: &Inventory,
    extent: Extent,
) -> Result<Selection<usize>, BadTarget> {
    judge.check_addresses(inventory)?;
    let mut listed: Vec<_> = inventory.devices().iter().enumerate().collect();
    listed.retain(|&(index, device)| {
        !device.unlisted
            && (judge.requirements.is_empty()
                || judge.refusal(inventory, index, Reach::Duplicates).is_none())
    });
    // A conda environment's drivers come first, because a program in that environment would list only
    // those.
    listed.sort_by_key(|(_, device)| device.platform.precedence());
    Ok(plain.select(listed.into_iter().map(Ok), extent).map(|(index, _)| Some(index)))
}

/// Adds the requirements in `text` to the list, and gives what follows them. `None` stands for
/// the literal `$OPENCL_TARGET`.
fn parse<'a>(text: &'a [u8], requirements: &mut Vec<Query>) -> Result<Option<Rule<'a>>, BadTarget> {
    let mut rest = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text);
    if !is_plain(rest) {
        if text.len() > LONGEST_QUERY {
            return Err(BadTarget::TooLong(text.len()));
        }
        let mut parser =
            Parser::new(str::from_utf8(rest).map_err(|_| BadTarget::NotText(brief(text)))?);
        while !is_plain(parser.rest().as_bytes()) {
            let query = parser.query()?;
            if !parser.end_requirement(&query)? {
                return Ok(Some(Rule::Query(query)));
            }
            requirements.push(query);
        }
        if parser.rest().trim_matches(is_blank).strip_prefix('$') == Some(TARGET_VARIABLE) {
            return Ok(None);
        }
        rest = parser.rest().as_bytes();
    }
    let trimmed = rest.trim_ascii();
    if trimmed.is_empty() && !requirements.is_empty() {
        Ok(Some(Rule::Query(Parser::new(BEST).query()?)))
    } else if !trimmed.is_empty() && trimmed.iter().all(u8::is_ascii_digit) {
        Err(BadTarget::BareNumber(brief(trimmed)))
    } else {
        Ok(Some(Rule::Plain(Plain::new(rest))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::device::samples::{at, device, gpu, listing, machine};
    use crate::device::{Kind, PciAddress};

    fn selected(inventory: &Inventory, text: &str, local_rank: u64) -> Result<Vec<usize>, String> {
        let mut target =
            Target::read(text.as_bytes(), Dialect::Usual).map_err(|e| e.to_string())?;
        target.inputs.local_rank = Some(Some(local_rank));
        let selection = target.select(inventory, Extent::All).map_err(|e| e.to_string())?;
        if selection.blocked.is_some() { Err("blocked".into()) } else { Ok(selection.devices) }
    }

    #[test]
    fn count_takes_whole_blocks() {
        let inventory = machine([listing("", (1..=5).map(|bus| at(bus, gpu("", 8))))]);
        for (text, local_rank, expected) in [
            ("count=2", 0, &[0, 1][..]),
            ("index=3,count=2", 0, &[3, 4]),
            ("index=4,count=2", 0, &[]),
            ("count=6|index=4", 0, &[4]),
            ("index=rank,count=2", 1, &[2, 3]),
            ("index=rank,count=2", 2, &[0, 1]),
            ("index=rank,count=6", 0, &[]),
        ] {
            assert_eq!(selected(&inventory, text, local_rank).unwrap(), expected, "{text}");
        }
    }

    #[test]
    fn a_requirement_binds_every_alternative_and_plain_targets() {
        let cpu = device("C", Kind::Cpu).reporting(|it| it.version_bytes = b"OpenCL PoCL".into());
        let inventory = machine([listing("", [gpu("A", 2), gpu("B", 8), cpu])]);
        for (text, expected) in [
            ("name=A|name=C; name=B|type=any", &[0, 2][..]),
            ("name!=B;", &[0, 2]),
            ("name!=B; index=1", &[2]),
            ("name!=B; type=gpu; ", &[0]),
            ("type=cpu; PoCL", &[2]),
            ("type=gpu; PoCL", &[]),
        ] {
            assert_eq!(selected(&inventory, text, 0).unwrap(), expected, "{text}");
        }
    }

    #[test]
    fn an_index_counts_only_as_far_as_a_failed_device_allows() {
        let mut gpus: Vec<_> = (1..=4).map(|bus| at(bus, gpu("", 8))).collect();
        gpus[2].unread = Fact::DRIVER;
        let inventory = machine([listing("", gpus.into_iter().chain([device("", Kind::Cpu)]))]);
        assert_eq!(selected(&inventory, "type=gpu", 0).unwrap(), [0, 1, 3]);
        assert_eq!(selected(&inventory, "index=rank", 1).unwrap(), [1]);
        assert_eq!(selected(&inventory, "type=cpu,index=0", 0).unwrap(), [4]);
        for text in ["index=2", "index=9|type=cpu", "index=1,count=2", "type=gpu,index=rank"] {
            assert_eq!(selected(&inventory, text, 3).unwrap_err(), "blocked", "{text}");
        }
    }

    #[test]
    fn an_unknown_domain_matches_any_unless_cards_share_the_address() {
        let pci = |bus| Some(PciAddress { domain: None, bus, device: 0, function: 0 });
        let gpus = [1, 2, 2].map(|bus| gpu("", 8).reporting(|it| it.pci = pci(bus)));
        let inventory = machine([listing("", gpus)]);
        assert_eq!(selected(&inventory, "pci=0007:01:00.0", 0).unwrap(), [0]);
        assert_eq!(selected(&inventory, "pci!=01:00.0", 0).unwrap(), [1, 2]);
        for text in ["pci=02:00.0", "pci!=0001:02:00.0", "pci!=02:00.0;"] {
            assert!(selected(&inventory, text, 0).unwrap_err().contains("use index"), "{text}");
        }
    }
}

//! The query grammar: alternatives of terms, each a key, an operator and a value.

use std::ops::Range;

use super::error::{BadTarget, unknown};
use super::keys::KEYS;
use super::query::{Alternative, Index, Operator, Query, Term};
use super::{LONGEST_QUERY, values};
use crate::printable::{brief, joined};

const INDEX: &str = "index";
const SEPARATORS: [char; 2] = [',', '|'];
const OPERATOR_CHARACTERS: [char; 4] = ['=', '<', '>', '!'];

impl Query {
    pub fn parse(text: &[u8]) -> Result<Self, BadTarget> {
        if text.len() > LONGEST_QUERY {
            return Err(BadTarget::TooLong(text.len()));
        }
        let text = String::from_utf8_lossy(text);
        let mut parser = Parser { text: &text, at: 0 };
        let mut alternatives = Vec::new();
        let mut alternative = Alternative::default();
        loop {
            parser.term(&mut alternative)?;
            if parser.skip(',') {
                continue;
            }
            alternatives.push(std::mem::take(&mut alternative));
            if !parser.skip('|') {
                return Ok(Self { alternatives, rank: None });
            }
        }
    }
}

struct Parser<'a> {
    text: &'a str,
    at: usize,
}

/// A piece of the query, without the spaces around it.
struct Token<'a> {
    text: &'a str,
    place: Range<usize>,
}

impl<'a> Parser<'a> {
    /// Reads one term, stopping at a separator or the end.
    fn term(&mut self, alternative: &mut Alternative) -> Result<(), BadTarget> {
        let name =
            self.until(|next| SEPARATORS.contains(&next) || OPERATOR_CHARACTERS.contains(&next));
        let symbol = self.until(|next| !OPERATOR_CHARACTERS.contains(&next));
        let key = KEYS.iter().find(|key| key.name.eq_ignore_ascii_case(name.text));
        let (key_name, operators) = match key {
            Some(key) => (key.name, key.operators),
            None if name.text.eq_ignore_ascii_case(INDEX) => (INDEX, &[Operator::Equal][..]),
            None => return Err(self.mistake(&name, no_such_key(name.text, symbol.text))),
        };
        let Some(&operator) = operators.iter().find(|known| known.symbol() == symbol.text) else {
            let symbols = joined(operators.iter().map(|known| known.symbol()), " ");
            let problem = match symbol.text {
                "" => format!("{key_name} needs an operator and a value; it takes {symbols}"),
                other => format!("{key_name} does not take {}; it takes {symbols}", brief(other)),
            };
            return Err(self.mistake(&symbol, problem));
        };

        let value = self.value()?;
        let bad_value = |problem| self.mistake(&value, problem);
        if value.text.is_empty() {
            return Err(bad_value(format!("{key_name} needs a value")));
        }
        match key {
            Some(key) => alternative.terms.push(Term {
                key,
                operator,
                test: (key.read)(value.text).map_err(bad_value)?,
                as_written: self.text[name.place.start..self.at].trim_end().to_owned(),
            }),
            None if alternative.index.is_some() => {
                return Err(self.mistake(&name, "a second index; keep only one"));
            }
            None => alternative.index = Some(index(value.text).map_err(bad_value)?),
        }
        Ok(())
    }

    fn value(&mut self) -> Result<Token<'a>, BadTarget> {
        let spaces = self.until(|next| !next.is_whitespace());
        if self.skip('"') {
            let value = self.until(|next| next == '"');
            if !self.skip('"') {
                return Err(
                    self.mistake(&spaces, "this quote is never closed; add a \" after the value")
                );
            }
            let extra = self.until(|next| SEPARATORS.contains(&next));
            if !extra.text.is_empty() {
                return Err(self.mistake(&extra, "expected , or | after the closing quote"));
            }
            return Ok(value);
        }
        let value = self.until(|next| SEPARATORS.contains(&next) || "=<>\"".contains(next));
        let stray = self.until(|next| !"=<>\"".contains(next));
        match stray.text.chars().next() {
            None => Ok(value),
            Some('"') => Err(self.mistake(&stray, "quotes go around the whole value")),
            Some(_) => Err(self.mistake(
                &stray,
                "a second operator; join terms with a comma, or put the value in double quotes",
            )),
        }
    }

    fn until(&mut self, ends: impl Fn(char) -> bool) -> Token<'a> {
        let rest = &self.text[self.at..];
        let taken = &rest[..rest.find(ends).unwrap_or(rest.len())];
        self.at += taken.len();
        let start = self.at - taken.trim_start().len();
        let text = taken.trim();
        Token { text, place: start..start + text.len() }
    }

    fn skip(&mut self, expected: char) -> bool {
        let found = self.text[self.at..].starts_with(expected);
        if found {
            self.at += expected.len_utf8();
        }
        found
    }

    fn mistake(&self, token: &Token, problem: impl Into<String>) -> BadTarget {
        BadTarget::at(self.text, token.place.clone(), problem.into())
    }
}

fn index(value: &str) -> Result<Index, String> {
    if value.eq_ignore_ascii_case("rank") {
        return Ok(Index::Rank);
    }
    values::whole_number(value)
        .map(Index::Nth)
        .ok_or_else(|| "expected a whole number from 0 up, or \"rank\"".into())
}

fn no_such_key(name: &str, symbol: &str) -> String {
    match (name, symbol) {
        ("", "") => "an empty term; remove the , or | beside it".into(),
        ("", _) => "a key is missing before the operator, as in type=gpu".into(),
        (_, "") => {
            let example = KEYS
                .iter()
                .find(|key| ["type", "has"].contains(&key.name) && (key.read)(name).is_ok());
            let name = brief(name);
            match example {
                Some(key) => format!("a term needs a key; did you mean {}={name}?", key.name),
                None => format!(
                    "a term needs a key, as in name={name}; a value that holds , or | goes in double quotes"
                ),
            }
        }
        _ => unknown("key", name, KEYS.iter().map(|key| key.name).chain([INDEX])),
    }
}

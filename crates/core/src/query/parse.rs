//! The query grammar: alternatives of terms, each a key, an operator and a value.

use std::ops::Range;

use super::error::BadTarget;
use super::explain::hints;
use super::keys::{INDEX, KEYS, PREFER, SETTINGS};
use super::operator::Operator;
use super::terms::{Alternative, Index, Query, Term};
use super::values::{whole_number, word};
use crate::device::Preference;
use crate::printable::joined;

const SEPARATORS: [char; 3] = [',', '|', ';'];
const OPERATOR_CHARACTERS: [char; 4] = ['=', '<', '>', '!'];

pub fn is_blank(character: char) -> bool {
    character.is_whitespace() || character == '\u{feff}'
}

/// The quotes that close `quote`, if it is one. Editors pair them in many ways.
fn closers(quote: char) -> Option<&'static str> {
    match quote {
        '"' => Some("\""),
        '\'' | '‘' | '’' | '‚' | '‛' | '‹' | '›' => Some("'‘’‚‛‹›"),
        '“' | '”' | '„' | '‟' | '«' | '»' => Some("“”„‟«»\""),
        '`' | '´' => Some("`´"),
        _ => None,
    }
}

pub struct Parser<'a> {
    text: &'a str,
    at: usize,
}

/// A piece of the query, without the spaces around it.
struct Token<'a> {
    text: &'a str,
    span: Range<usize>,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, at: 0 }
    }

    pub fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    /// Reads one query, stopping at a semicolon or the end.
    pub fn query(&mut self) -> Result<Query, BadTarget> {
        let start = self.at;
        let mut alternatives = Vec::new();
        let mut alternative = Alternative::default();
        loop {
            self.term(&mut alternative)?;
            if self.skip(',') {
                continue;
            }
            alternatives.push(std::mem::take(&mut alternative));
            if !self.skip('|') {
                let as_written = self.text[start..self.at].trim().to_owned();
                return Ok(Query { alternatives, as_written });
            }
        }
    }

    /// Steps over the semicolon that makes `query` a requirement, if there is one.
    pub fn end_requirement(&mut self, query: &Query) -> Result<bool, BadTarget> {
        let semicolon = Token { text: ";", span: self.at..self.at + 1 };
        if !self.skip(';') {
            return Ok(false);
        }
        let takes =
            |it: &Alternative| it.index.is_some() || it.count.is_some() || it.prefer.is_some();
        if query.alternatives.iter().any(takes) {
            let problem = "what comes before ; is a requirement, and takes no index or \
                           count, nor prefer; put them after it";
            return Err(self.mistake(&semicolon, problem));
        }
        self.until(|next| !is_blank(next));
        Ok(true)
    }

    /// Reads one term, stopping at a separator or the end.
    fn term(&mut self, alternative: &mut Alternative) -> Result<(), BadTarget> {
        let name =
            self.until(|next| SEPARATORS.contains(&next) || OPERATOR_CHARACTERS.contains(&next));
        let symbol = self.until(|next| !OPERATOR_CHARACTERS.contains(&next));
        let is_named = |known: &str| known.eq_ignore_ascii_case(name.text);
        let key = KEYS.iter().find(|key| is_named(key.name));
        let (key_name, operators) = match (key, SETTINGS.into_iter().find(|&n| is_named(n))) {
            (Some(key), _) => (key.name, key.operators),
            (None, Some(name)) => (name, &[Operator::Equal][..]),
            (None, None) if name.text.starts_with(|first| closers(first).is_some()) => {
                return Err(self.mistake(&name, "quotes go around a value only; remove these"));
            }
            (None, None) => {
                let problem = hints::no_such_key(name.text, symbol.text);
                return Err(self.mistake(&name, problem));
            }
        };
        let Some(&operator) = operators.iter().find(|known| known.symbol() == symbol.text) else {
            let symbols = joined(operators.iter().map(|known| known.symbol()), " ");
            let value = self.until(|next| SEPARATORS.contains(&next));
            let problem = hints::no_such_operator(key_name, symbol.text, value.text, &symbols);
            return Err(self.mistake(&symbol, problem));
        };

        let (value, is_quoted) = self.value()?;
        let bad_value = |problem| self.mistake(&value, problem);
        if value.text.is_empty() {
            return Err(bad_value(format!("{key_name} needs a value")));
        }
        if !is_quoted && let Some(problem) = hints::slip(key_name, symbol.text, value.text) {
            return Err(bad_value(problem));
        }
        let was_set = match key {
            Some(key) => {
                let test = (key.read)(value.text).map_err(bad_value)?;
                let as_written = self.text[name.span.start..self.at].trim_end().to_owned();
                alternative.terms.push(Term {
                    key,
                    operator,
                    test,
                    value: value.text.into(),
                    as_written,
                });
                false
            }
            None if key_name == INDEX => {
                alternative.index.replace(index(value.text).map_err(bad_value)?).is_some()
            }
            None if key_name == PREFER => {
                let words = [("speed", Preference::Speed), ("memory", Preference::Memory)];
                let preference = word("preference", value.text, &words).map_err(bad_value)?;
                alternative.prefer.replace(preference).is_some()
            }
            None => alternative.count.replace(count(value.text).map_err(bad_value)?).is_some(),
        };
        if was_set {
            return Err(self.mistake(&name, format!("a second {key_name}; keep only one")));
        }
        Ok(())
    }

    /// Reads a value, and tells whether it was in quotes.
    fn value(&mut self) -> Result<(Token<'a>, bool), BadTarget> {
        let spaces = self.until(|next| !is_blank(next));
        if let Some(quote) = self.rest().chars().next()
            && let Some(closers) = closers(quote)
        {
            self.skip(quote);
            let value = self.until(|next| closers.contains(next));
            if !closers.chars().any(|closer| self.skip(closer)) {
                let problem = format!("this quote is never closed; add a {quote} after the value");
                return Err(self.mistake(&spaces, problem));
            }
            let extra = self.until(|next| SEPARATORS.contains(&next));
            if !extra.text.is_empty() {
                return Err(self.mistake(&extra, "expected , or | after the closing quote"));
            }
            return Ok((value, true));
        }
        let is_stray = |next| matches!(next, '=' | '<' | '>') || closers(next).is_some();
        let value = self.until(|next| SEPARATORS.contains(&next) || is_stray(next));
        let stray = self.until(|next| !is_stray(next));
        match stray.text.chars().next() {
            None => Ok((value, false)),
            Some('=' | '<' | '>') => Err(self.mistake(
                &stray,
                "a second operator; join terms with a comma, or put the value in double quotes",
            )),
            Some(_) => Err(self.mistake(&stray, "quotes go around the whole value")),
        }
    }

    fn until(&mut self, ends: impl Fn(char) -> bool) -> Token<'a> {
        let rest = self.rest();
        let taken = &rest[..rest.find(ends).unwrap_or(rest.len())];
        self.at += taken.len();
        let start = self.at - taken.trim_start_matches(is_blank).len();
        let text = taken.trim_matches(is_blank);
        Token { text, span: start..start + text.len() }
    }

    fn skip(&mut self, expected: char) -> bool {
        let found = self.rest().starts_with(expected);
        if found {
            self.at += expected.len_utf8();
        }
        found
    }

    fn mistake(&self, token: &Token, problem: impl Into<String>) -> BadTarget {
        BadTarget::at(self.text, token.span.clone(), problem.into())
    }
}

fn index(value: &str) -> Result<Index, String> {
    match value.to_ascii_lowercase().as_str() {
        "rank" => Ok(Index::LocalRank),
        "free" => Ok(Index::Free),
        number => whole_number::<u64>(number)
            .map(|number| Index::Nth(number.try_into().unwrap_or(usize::MAX)))
            .ok_or_else(|| "expected a whole number from 0 up, \"rank\" or \"free\"".into()),
    }
}

fn count(value: &str) -> Result<usize, String> {
    let count = whole_number(value).filter(|&count| count > 0);
    count.ok_or_else(|| "expected a number of devices, from 1 up".into())
}

#[cfg(test)]
mod tests {
    use super::Parser;
    use crate::device::Kind;
    use crate::device::samples::device;

    #[test]
    fn a_value_may_be_in_any_kind_of_quotes() {
        let card = device("Bob's RTX 4090, #2", Kind::DiscreteGpu);
        for value in ["'4090'", "“4090”", "‘4090’", "„4090“", "«4090»", "\"Bob's\"", "'4090, #2'"]
        {
            let query = Parser::new(&format!("\u{feff}name != {value}\r\n")).query().unwrap();
            assert!(!query.admits(|term| term.rules_out(&card)), "{value}");
        }
    }

    #[test]
    fn a_slip_is_an_error_that_gives_the_fix() {
        for (text, fix) in [
            ("vendor!=nvidia # laptop", "write vendor!=nvidia,"),
            ("name!=*4090*", "write name!=4090*,"),
            ("name!=RTX*Ti", "only at the end"),
            ("name!=40?0", "only at the end"),
            ("vendor!=nvidia'", "whole value"),
            ("vendor!=“nvidia", "never closed"),
            ("'vendor!=nvidia'", "remove these"),
            ("version>=2.0", "did you mean opencl>=2.0?"),
            ("platform!=0", "position!=0:0"),
            ("device=1", "index"),
            ("prefer=fast", "use one of speed, memory"),
            ("prefer=mem", "did you mean \"memory\"?"),
            ("prefer!=speed", "it takes ="),
            ("prefer=speed,prefer=speed", "a second prefer; keep only one"),
            ("count=0", "from 1 up"),
            ("count=1,count=2", "a second count"),
        ] {
            let error = Parser::new(text).query().err().unwrap().to_string();
            assert!(error.contains(fix), "{error}");
        }
    }
}

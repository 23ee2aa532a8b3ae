//! Regular expressions in Terraform's dialect, which is Go's RE2 and not that of the `regex` crate.
//!
//! Most patterns run once or twice, so compiling must be as cheap as searching. Each automaton is built on first
//! use, for no more of Unicode than the text needs: a counted `\pL` takes a hundred times longer with all of it.

mod alphabet;
mod class;
mod engine;
mod error;
mod escape;
mod parse;
#[cfg(test)]
mod tests;

use std::cell::RefCell;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use regex_automata::util::primitives::NonMaxUsize;
use smallvec::{SmallVec, smallvec};

use alphabet::Alphabet;
pub(crate) use class::lookup as unicode_class;
use engine::Engine;
pub use error::RegexError;
use parse::{Parsed, parse};

/// How many compiled patterns a thread keeps.
const CACHE_CAPACITY: usize = 128;

/// Compiles a pattern, or finds it among those that this thread compiled lately.
pub fn compile(pattern: &str) -> Result<Arc<Regex>, RegexError> {
    thread_local!(static CACHE: RefCell<HashMap<Box<str>, Arc<Regex>>> = RefCell::default());
    CACHE.with_borrow_mut(|cache| {
        if let Some(regex) = cache.get(pattern) {
            return Ok(regex.clone());
        }
        let parsed = parse(pattern, &Alphabet::ascii())?;
        let regex =
            Arc::new(Regex { pattern: pattern.into(), parsed, ascii: OnceLock::new(), others: Default::default() });
        if cache.len() == CACHE_CAPACITY {
            cache.clear();
        }
        cache.insert(pattern.into(), regex.clone());
        Ok(regex)
    })
}

/// A valid pattern. The text that it searches must be UTF-8.
#[derive(Debug)]
pub struct Regex {
    pattern: Box<str>,
    parsed: Parsed,
    ascii: OnceLock<Box<Engine>>,
    /// Each for the alphabet of the first text that needed it, but the last, which is for all of Unicode.
    others: [OnceLock<Box<Engine>>; 4],
}

impl Regex {
    /// Whether the pattern matches anywhere in `text`.
    #[inline]
    pub fn is_match(&self, text: &[u8]) -> bool {
        self.engine(text).is_match(text)
    }

    /// The matches in `text` that do not overlap, from left to right.
    pub fn matches<'a>(&'a self, text: &'a [u8]) -> Matches<'a> {
        Matches { engine: self.engine(text), text, groups: self.group_names().len(), position: 0, last_end: None }
    }

    /// The name of each capturing group, if it has one. Names may repeat.
    pub fn group_names(&self) -> &[Option<Box<str>>] {
        &self.parsed.groups
    }

    /// Whether there are both named and unnamed groups, which `regex` and `regexall` refuse.
    pub fn mixes_groups(&self) -> bool {
        self.group_names().iter().any(Option::is_some) && self.group_names().iter().any(Option::is_none)
    }

    #[inline]
    fn engine(&self, text: &[u8]) -> &Engine {
        if text.is_ascii() {
            return self.ascii.get_or_init(|| Engine::new(&self.parsed, Alphabet::ascii()));
        }
        self.engine_beyond_ascii(str::from_utf8(text).expect("the searched text is UTF-8"))
    }

    fn engine_beyond_ascii(&self, text: &str) -> &Engine {
        let build = |alphabet| {
            let parsed = parse(&self.pattern, &alphabet).expect("validity does not depend on the alphabet");
            Engine::new(&parsed, alphabet)
        };
        let [narrow @ .., general] = &self.others;
        let mut narrow = narrow.iter().map(|slot| slot.get_or_init(|| build(Alphabet::around(text))));
        let found = general.get().or_else(|| narrow.find(|engine| engine.alphabet.covers(text)));
        found.unwrap_or_else(|| general.get_or_init(|| build(Alphabet::unicode())))
    }
}

/// Where one match and its groups lie in the text.
pub struct Match(SmallVec<[Option<NonMaxUsize>; 12]>);

impl Match {
    /// The bytes of the whole match.
    pub fn range(&self) -> Range<usize> {
        self.group(0).expect("a match has a start and an end")
    }

    /// The bytes of a group that took part in the match. Groups count from 1, and 0 is the whole.
    pub fn group(&self, index: usize) -> Option<Range<usize>> {
        let [start, end] = self.0.as_chunks().0.get(index)?;
        Some(start.as_ref()?.get()..end.as_ref()?.get())
    }
}

/// The iterator of [`Regex::matches`].
pub struct Matches<'a> {
    engine: &'a Engine,
    text: &'a [u8],
    groups: usize,
    position: usize,
    last_end: Option<usize>,
}

impl Iterator for Matches<'_> {
    type Item = Match;

    fn next(&mut self) -> Option<Match> {
        let mut found = Match(smallvec![None; 2 * (self.groups + 1)]);
        while self.position <= self.text.len() && self.engine.find(self.text, self.position, &mut found.0) {
            let range = found.range();
            self.position = range.end;
            if range.is_empty() {
                let is_continuation = |byte: &&u8| **byte & 0xc0 == 0x80;
                self.position += 1 + self.text[range.end..].iter().skip(1).take_while(is_continuation).count();
            }
            // An empty match that touches the one before does not count: `regexall("a|", "ab")` is `["a", ""]`.
            if self.last_end.replace(range.end) != Some(range.end) {
                return Some(found);
            }
        }
        None
    }
}

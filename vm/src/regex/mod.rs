//! Regular expressions in Terraform's dialect, which is Go's RE2 and not that of the `regex` crate.
//!
//! The parser is our own, and `regex-automata` does the searching. The `regex` crate's parser differs on everyday
//! patterns: `[\w-\.]`, `\Q...\E`, literal braces, and `\w`, `\d` and `\b`, which are ASCII in RE2.
//!
//! Most patterns run once or twice, so compiling must be as cheap as searching. Each automaton is built on first
//! use, for no more of Unicode than the text needs: a counted `\pL` takes a hundred times longer with all of it.

mod alphabet;
mod class;
mod engine;
mod error;
mod escape;
mod form;
mod mismatch;
mod parse;
mod scan;
mod shortcut;
#[cfg(test)]
mod tests;

use std::cell::RefCell;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use alphabet::Alphabet;
use engine::Engine;
pub use error::RegexError;
use foldhash::HashMap;
pub(crate) use form::Form;
pub use mismatch::Mismatch;
use parse::{Parsed, parse};
use regex_automata::Input;
use regex_automata::util::primitives::NonMaxUsize;
use scan::{Scan, is_continuation};
use smallvec::{SmallVec, smallvec};

use crate::context::Context;
use crate::limits::Halt;
use crate::semantics::{self, Feature};
use crate::work;

/// How many compiled patterns a thread keeps.
const CACHE_CAPACITY: usize = 128;

/// Compiles a pattern as the default engine reads it.
pub fn compile(pattern: &str) -> Result<Arc<Regex>, RegexError> {
    compile_for(pattern, semantics::Engine::default())
}

/// Compiles a pattern, or finds it among those that this thread compiled lately.
pub(crate) fn compile_for(pattern: &str, engine: semantics::Engine) -> Result<Arc<Regex>, RegexError> {
    let loose_names = engine.has(Feature::LooseClassNames);
    thread_local!(static CACHE: RefCell<HashMap<Box<str>, Arc<Regex>>> = RefCell::default());
    CACHE.with_borrow_mut(|cache| {
        work::add(pattern.len() / 8);
        if let Some(regex) = cache.get(pattern).filter(|regex| regex.loose_names == loose_names) {
            return Ok(regex.clone());
        }
        work::add(pattern.len() * 2 * work::ALLOCATION);
        let parsed = parse(pattern, &Alphabet::ascii(), loose_names)?;
        let regex = Arc::new(Regex {
            pattern: pattern.into(),
            loose_names,
            form: Form::of(&parsed.groups),
            parsed,
            ascii: OnceLock::new(),
            others: Default::default(),
        });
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
    /// Whether it was read with [`Feature::LooseClassNames`].
    loose_names: bool,
    parsed: Parsed,
    /// `None` if the groups are mixed.
    form: Option<Form>,
    ascii: OnceLock<Box<Engine>>,
    /// Three for the alphabets of the first texts that were not ASCII, and then one for all of Unicode.
    others: [OnceLock<Box<Engine>>; 4],
}

impl Regex {
    /// Whether the pattern matches anywhere in `text`.
    #[inline]
    pub fn is_match(&self, text: &[u8]) -> bool {
        self.engine(text).is_match(Input::new(text))
    }

    /// Whether the pattern matches inside `text`, with its anchors seeing what comes before and after.
    pub(crate) fn is_match_between(&self, before: &str, text: &str, after: &str) -> bool {
        let whole = [before, text, after].concat();
        self.engine(whole.as_bytes()).is_match(Input::new(&whole).range(before.len()..before.len() + text.len()))
    }

    /// The matches in `text` that do not overlap, from left to right.
    pub fn matches<'a>(&'a self, text: &'a [u8]) -> impl Iterator<Item = Match> {
        self.search(text, None).map(|found| found.expect("only a context can halt a search"))
    }

    /// [`Regex::matches`], with the work charged to a context.
    #[inline]
    pub(crate) fn search<'a>(&'a self, text: &'a [u8], context: Option<&'a Context<'a>>) -> Matches<'a> {
        let (parsed, engine, scan) = (&self.parsed, self.engine(text), Scan::new(context));
        Matches { parsed, engine, scan, text, position: 0, last_end: None }
    }

    /// The value that `regex` makes of a match, unless it refuses the pattern.
    pub(crate) fn form(&self) -> Option<&Form> {
        self.form.as_ref()
    }

    /// The name of each capturing group, if it has one. Names may repeat.
    pub fn group_names(&self) -> &[Option<Box<str>>] {
        &self.parsed.groups
    }

    /// Whether there are both named and unnamed groups, which `regex` and `regexall` refuse.
    pub fn mixes_groups(&self) -> bool {
        self.form.is_none()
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
            let parsed =
                parse(&self.pattern, &alphabet, self.loose_names).expect("validity does not depend on the alphabet");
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

/// The iterator of [`Regex::search`].
pub(crate) struct Matches<'a> {
    parsed: &'a Parsed,
    engine: &'a Engine,
    scan: Scan<'a>,
    text: &'a [u8],
    position: usize,
    last_end: Option<usize>,
}

impl Iterator for Matches<'_> {
    type Item = Result<Match, Halt>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let mut found = Match(smallvec![None; 2 * (self.parsed.groups.len() + 1)]);
        while self.position <= self.text.len() {
            match self.engine.find(self.parsed, &mut self.scan, self.text, self.position, &mut found.0) {
                Ok(true) => {}
                Ok(false) => return None,
                Err(halt) => return Some(Err(halt)),
            }
            let range = found.range();
            self.position = range.end;
            if range.is_empty() {
                // Step over one whole character.
                let continuation = self.text[range.end..].iter().skip(1).take_while(|&&byte| is_continuation(byte));
                self.position += 1 + continuation.count();
            }
            // An empty match that touches the one before does not count: `regexall("a|", "ab")` is `["a", ""]`.
            if self.last_end.replace(range.end) != Some(range.end) {
                return Some(Ok(found));
            }
        }
        None
    }
}

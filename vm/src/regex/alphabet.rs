//! The characters that an automaton must be ready for. The fewer they are, the quicker it is to build.

use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, Hir};

use super::class::range;
use crate::unicode;

/// A set of characters that includes ASCII.
#[derive(Debug)]
pub(super) struct Alphabet(ClassUnicode);

impl Alphabet {
    pub fn ascii() -> Self {
        Self(range(0, 0x7f))
    }

    pub fn unicode() -> Self {
        Self(range(0, char::MAX.into()))
    }

    /// ASCII, and the run of 64 code points around each character of `text`: UTF-8 tells those apart by one byte.
    pub fn around(text: &str) -> Self {
        let run = |character| range(u32::from(character) & !0x3f, u32::from(character) | 0x3f).ranges()[0];
        let runs = text.chars().filter(|character| !character.is_ascii()).map(run);
        Self(ClassUnicode::new(runs.chain([ClassUnicodeRange::new('\0', '\x7f')])))
    }

    pub fn is_ascii(&self) -> bool {
        self.0.is_ascii()
    }

    pub fn covers(&self, text: &str) -> bool {
        text.chars().all(|character| character.is_ascii() || unicode::contains(&self.0, character))
    }

    /// Matches the members of `class` that are in this alphabet.
    pub fn restrict(&self, mut class: ClassUnicode) -> Hir {
        class.intersect(&self.0);
        Hir::class(Class::Unicode(class))
    }
}

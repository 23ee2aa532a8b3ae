//! Splits text into the characters that a reader sees, which `length`, `substr`, `strrev` and `format` count.
//!
//! Terraform follows Unicode 15.0, which does not yet join Indic consonants: `length("क्ष")` is 2.
//! It departs from the standard in joining an emoji to Hangul or a flag, in attaching no mark to U+FFFD, and in
//! ending a Hangul syllable that has a consonant before it.
//! The segmentation crates follow the standard, and a later version of it, so the rules are written out here.

use std::sync::LazyLock;

use regex_syntax::hir::ClassUnicode;

use self::Kind::*;
use crate::{scan, unicode, work};

/// The number of graphemes in `text`.
#[inline]
pub fn count(text: &str) -> usize {
    if is_plain(text.as_bytes()) { text.len() } else { count_mixed(text) }
}

fn count_mixed(mut text: &str) -> usize {
    let mut count = 0;
    work::add(text.len());
    loop {
        // The last of some printable ASCII may belong with what follows it.
        let plain = scan::ascii_before(text.as_bytes(), []).saturating_sub(1);
        let Some(next) = graphemes(&text[plain..]).next() else { return count + plain };
        text = &text[plain + next.len()..];
        count += plain + 1;
    }
}

/// Whether each byte is a grapheme of its own, which is so for ASCII without a carriage return.
#[inline]
pub fn is_plain(text: &[u8]) -> bool {
    const SHORT: usize = 64;
    work::add(text.len() / 4);
    // No early exit, so that the loop is vectorised.
    let by_bytes = || text.iter().fold(true, |plain, &byte| plain & byte.is_ascii() & (byte != b'\r'));
    text.len() < SHORT && scan::ascii_before(text, []) == text.len() || by_bytes()
}

/// The first `count` graphemes of `text`, or all of it.
pub fn first(text: &str, count: usize) -> &str {
    // The byte after them must be plain too, or it might belong to the last.
    let is_plain = is_plain(&text.as_bytes()[..count.saturating_add(1).min(text.len())]);
    let end = if is_plain { count.min(text.len()) } else { graphemes(text).take(count).map(str::len).sum() };
    &text[..end]
}

/// The graphemes of `text`, in order.
pub fn graphemes(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let (first, rest) = text.split_at(first_length(text)?);
        work::add(work::ELEMENT + first.len());
        text = rest;
        Some(first)
    })
}

/// The length in bytes of the first grapheme.
#[inline]
fn first_length(text: &str) -> Option<usize> {
    match text.as_bytes() {
        [b'\r', b'\n', ..] => Some(2),
        [..0x80, ..0x80, ..] => Some(1),
        _ => first_length_by_kinds(text),
    }
}

fn first_length_by_kinds(text: &str) -> Option<usize> {
    let mut kinds = text.char_indices().map(|(start, character)| (start, kind(character)));
    let (_, mut before) = kinds.next()?;
    let mut base = before;
    for (start, next) in kinds {
        let joins = match (before, next) {
            (Control, _) | (_, Control) => false,
            (Prepend, _) | (_, Mark | Joiner) => true,
            (Lead, Lead | Vowel | OpenSyllable | ClosedSyllable) => true,
            (OpenSyllable, Trail) if base == Lead => false,
            (Vowel | OpenSyllable, Vowel | Trail) | (Trail | ClosedSyllable, Trail) => true,
            (Joiner, Pictograph) => !matches!(base, Other | Mark | Joiner),
            (FlagHalf, FlagHalf) => base == FlagHalf,
            _ => false,
        };
        if !joins {
            return Some(start);
        }
        base = match (before, next) {
            (Prepend, _) => next,
            (FlagHalf, FlagHalf) => Pictograph,
            _ => base,
        };
        before = next;
    }
    Some(text.len())
}

/// How a character combines with its neighbours.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Other,
    Control,
    Prepend,
    Mark,
    Joiner,
    Pictograph,
    FlagHalf,
    // The parts and syllables of Hangul.
    Lead,
    Vowel,
    Trail,
    OpenSyllable,
    ClosedSyllable,
}

#[inline]
fn kind(character: char) -> Kind {
    const TRAILS_PER_SYLLABLE: u32 = 28;
    match character {
        '\0'..='\x1f' | '\x7f'..='\u{9f}' | '\u{ad}' | char::REPLACEMENT_CHARACTER => Control,
        '©' | '®' => Pictograph,
        ..'\u{300}' | '\u{2010}'..='\u{2027}' | '\u{3400}'..='\u{9fff}' => Other,
        '\u{200d}' => Joiner,
        '\u{1f1e6}'..='\u{1f1ff}' => FlagHalf,
        '\u{1100}'..='\u{115f}' | '\u{a960}'..='\u{a97c}' => Lead,
        '\u{1160}'..='\u{11a7}' | '\u{d7b0}'..='\u{d7c6}' => Vowel,
        '\u{11a8}'..='\u{11ff}' | '\u{d7cb}'..='\u{d7fb}' => Trail,
        '가'..='힣' if (u32::from(character) - u32::from('가')) % TRAILS_PER_SYLLABLE == 0 => OpenSyllable,
        '가'..='힣' => ClosedSyllable,
        _ => kind_by_table(character),
    }
}

fn kind_by_table(character: char) -> Kind {
    static TABLES: LazyLock<[(Kind, ClassUnicode); 4]> = LazyLock::new(|| {
        [
            (Mark, unicode::table(r"[\p{gcb=Extend}\p{gcb=SpacingMark}]")),
            (Pictograph, unicode::table(r"\p{Extended_Pictographic}")),
            (Control, unicode::table(r"\p{gcb=Control}")),
            (Prepend, unicode::table(r"\p{gcb=Prepend}")),
        ]
    });
    match TABLES.iter().find(|(_, class)| unicode::contains(class, character)) {
        Some((Mark | Prepend, _)) if !unicode::is_assigned(character) => Other,
        Some(&(kind, _)) => kind,
        None => Other,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splits_as_unicode_15_0_does() {
        let long = "e".to_owned() + &"\u{301}".repeat(100);
        for parts in [&["a", "\r\n", "\r", "b"][..], &["👨‍👩‍👧", "x"], &["🇩🇪", "🇫🇷", "🇩"], &["क्", "षि"], &[&long, "x"]]
        {
            assert_eq!(graphemes(&parts.concat()).collect::<Vec<_>>(), parts);
            assert_eq!(count(&parts.concat()), parts.len());
        }
    }
}

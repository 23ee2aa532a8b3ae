//! Splits text into the characters that a reader sees, which `length`, `substr`, `strrev` and `format` count.
//!
//! Terraform follows Unicode 15.0, which does not yet join Indic consonants: `length("क्ष")` is 2.

use unicode_segmentation::UnicodeSegmentation;

/// The number of graphemes in `text`.
#[inline]
pub fn count(text: &str) -> usize {
    if is_plain(text.as_bytes()) { text.len() } else { graphemes(text).count() }
}

/// Whether each byte is a grapheme of its own, which is so for ASCII without a carriage return.
#[inline]
pub fn is_plain(text: &[u8]) -> bool {
    // No early exit, so that the loop is vectorised.
    text.iter().fold(true, |plain, &byte| plain & byte.is_ascii() & (byte != b'\r'))
}

/// The first `count` graphemes of `text`, or all of it.
pub fn first(text: &str, count: usize) -> &str {
    // The byte after them must be plain too, or it might belong to the last.
    let is_plain = is_plain(&text.as_bytes()[..count.saturating_add(1).min(text.len())]);
    &text[..if is_plain { count.min(text.len()) } else { graphemes(text).take(count).map(str::len).sum() }]
}

/// The graphemes of `text`, in order.
pub fn graphemes(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let (first, rest) = text.split_at(first_length(text)?);
        text = rest;
        Some(first)
    })
}

/// The length in bytes of the first grapheme.
fn first_length(text: &str) -> Option<usize> {
    match text.as_bytes() {
        [] => None,
        [b'\r', b'\n', ..] => Some(2),
        [0..0x80] | [0..0x80, 0..0x80, ..] => Some(1),
        _ => Some(modern_length(text)),
    }
}

/// Applies today's rules, but ends the grapheme where they join a consonant to the marks before it.
fn modern_length(text: &str) -> usize {
    // Looking at a growing window keeps one endless chain of consonants from taking quadratic time.
    let mut window = 32;
    loop {
        let visible = &text[..text.ceil_char_boundary(window)];
        let cluster = visible.graphemes(true).next().unwrap_or(visible);
        let length = conjunct_start(cluster).unwrap_or(cluster.len());
        if length < visible.len() || visible.len() == text.len() {
            return length;
        }
        window *= 2;
    }
}

/// Where the first letter is that follows a mark within `cluster`: only the Indic rule joins those.
fn conjunct_start(cluster: &str) -> Option<usize> {
    let mut pairs = cluster.chars().zip(cluster.char_indices().skip(1));
    pairs.find(|&(before, (_, after))| is_indic(after) && !is_mark(after) && is_mark(before)).map(|(_, (at, _))| at)
}

/// Whether the character attaches itself to any letter before it.
fn is_mark(character: char) -> bool {
    let mut buffer = [b'a'; 5];
    let length = 1 + character.encode_utf8(&mut buffer[1..]).len();
    str::from_utf8(&buffer[..length]).is_ok_and(|pair| pair.graphemes(true).count() == 1)
}

/// Whether the character is in a block of the scripts of India or South-East Asia.
fn is_indic(character: char) -> bool {
    matches!(character, '\u{900}'..='\u{1cff}' | '\u{a800}'..='\u{abff}' | '\u{10a00}'..='\u{11fff}')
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
        assert_eq!(count(&"क्".repeat(20_000)), 20_000);
    }
}

//! The literal text of strings and templates: where it ends, its escapes, and its indentation.

use std::borrow::Cow;
use std::ops::Range;

use hclvm_vm::{grapheme, scan};

/// Which rules a run of text follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Quoting {
    /// Between quotes: backslashes escape, and a line ending is not allowed.
    Quoted,
    /// In a heredoc or a template file.
    Raw,
}

/// The length of the literal text that `text` starts with.
///
/// It stops before a sequence, a closing quote or a stray carriage return. Raw text also stops
/// after a line ending, because `~` and `<<-` work line by line.
#[inline]
pub(super) fn text_len(text: &str, quoting: Quoting) -> usize {
    let bytes = text.as_bytes();
    let mut len = 0;
    loop {
        len += scan::text_before(&bytes[len..], *b"\"\\$%");
        len += match (&bytes[len..], quoting) {
            ([], _) | ([b'"', ..], Quoting::Quoted) => return len,
            ([b'$', b'$', b'{', ..] | [b'%', b'%', b'{', ..], _) => 3,
            // Terraform parts this one space from the line ending, so a `~` on the next line leaves it.
            (
                [b'$' | b'%', b' ' | b'\t' | b'\r', b'\n', ..] | [b'$' | b'%', b' ' | b'\t', b'\r', b'\n', ..],
                Quoting::Raw,
            ) => return len + 2,
            ([b'\n', ..], Quoting::Raw) => return len + 1,
            ([b'\r', b'\n', ..], Quoting::Raw) => return len + 2,
            ([b'$' | b'%', b'{', ..] | [b'\r' | b'\n', ..], _) => return len,
            ([b'\\', b'"' | b'\\', ..], Quoting::Quoted) => 2,
            _ => 1,
        };
    }
}

/// Applies the escapes in literal text, or gives the place of the first bad one.
#[inline]
pub(crate) fn unescape(text: &str, quoting: Quoting) -> Result<Cow<'_, str>, Range<usize>> {
    let is_plain = scan::text_before(text.as_bytes(), *b"\\{") == text.len();
    if is_plain { Ok(Cow::Borrowed(text)) } else { apply_escapes(text, quoting) }
}

fn apply_escapes(text: &str, quoting: Quoting) -> Result<Cow<'_, str>, Range<usize>> {
    let mut decoded = String::new();
    let mut done = 0;
    for at in memchr::memchr2_iter(b'\\', b'{', text.as_bytes()) {
        if at < done {
            continue;
        }
        let (before, rest) = (&text[done..at], &text[at..]);
        if rest.starts_with('{') && (before.ends_with("$$") || before.ends_with("%%")) {
            decoded.push_str(&before[..before.len() - 1]);
            done = at;
        } else if rest.starts_with('\\') && quoting == Quoting::Quoted {
            let (character, len) = backslash_escape(rest).ok_or_else(|| at..text.ceil_char_boundary(at + 2))?;
            decoded.push_str(before);
            decoded.push(character);
            done = at + len;
        }
    }
    Ok(if done == 0 { Cow::Borrowed(text) } else { Cow::Owned(decoded + &text[done..]) })
}

/// The character that the escape at the start of `text` stands for, and the escape's length.
#[inline]
pub(crate) fn backslash_escape(text: &str) -> Option<(char, usize)> {
    let code_point = |len: usize| {
        let code = text.get(2..len)?.chars().try_fold(0, |code, digit| Some(code << 4 | digit.to_digit(16)?))?;
        Some((char::from_u32(code)?, len))
    };
    match text.as_bytes().get(1)? {
        b'n' => Some(('\n', 2)),
        b'r' => Some(('\r', 2)),
        b't' => Some(('\t', 2)),
        b'"' => Some(('"', 2)),
        b'\\' => Some(('\\', 2)),
        b'u' => code_point(6),
        b'U' => code_point(10),
        _ => None,
    }
}

/// Keeps only `range` of `text`, without copying what is borrowed.
pub(super) fn narrow(text: &mut Cow<'_, str>, range: Range<usize>) {
    match text {
        Cow::Borrowed(borrowed) => *borrowed = &borrowed[range],
        Cow::Owned(owned) => *owned = owned[range].to_owned(),
    }
}

/// Removes the indentation that the lines of a `<<-` heredoc share.
///
/// `None` stands for a sequence. One that starts a line has no indentation; blank lines do not
/// count, and are left as they are.
pub(crate) fn dedent<'a, 'text: 'a>(parts: impl Iterator<Item = Option<&'a mut Cow<'text, str>>>) {
    let mut lines = Vec::new();
    let mut shared = usize::MAX;
    let mut at_line_start = true;
    for part in parts {
        let ends_line = part.as_ref().is_some_and(|text| text.ends_with('\n'));
        match part {
            None if at_line_start => return,
            Some(text) if at_line_start && !(ends_line && text.trim_start().is_empty()) => {
                shared = shared.min(text.chars().take_while(|next| next.is_whitespace()).count());
                lines.push(text);
            }
            _ => {}
        }
        at_line_start = ends_line;
    }
    for line in lines {
        let kept = grapheme::first(line, shared).len()..line.len();
        narrow(line, kept);
    }
}

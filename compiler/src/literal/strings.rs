//! Escaped strings and heredocs in one pass, since a var file may be all policies or manifests.
//!
//! Each takes the text from the opening on, and gives the value and its length. `None` leaves it to the lexer.

use std::ops::Range;

use hclvm_vm::scan;
use hclvm_vm::value::Value;

use crate::syntax::text::backslash_escape;

/// Buffers that are used again for each string.
#[derive(Clone, Default)]
pub(super) struct Strings {
    decoded: Vec<u8>,
    /// The lines of a heredoc, with their line endings, and whether each is blank.
    lines: Vec<(Range<usize>, bool)>,
}

/// Whether a `{` is only text, and neither opens a sequence nor ends the escape of one.
fn is_plain_brace(bytes: &[u8], at: usize) -> bool {
    bytes.get(at) == Some(&b'{') && !matches!(bytes[at - 1], b'$' | b'%')
}

impl Strings {
    pub fn quoted(&mut self, text: &str) -> Option<(Value, usize)> {
        let (bytes, mut at) = (text.as_bytes(), 1);
        self.decoded.clear();
        loop {
            at += scan::copy_before(&bytes[at..], *b"\"\\{", &mut self.decoded);
            let (character, len) = match bytes[at..] {
                [b'"', ..] => return Some((self.value()?, at + 1)),
                [b'\\', ..] => backslash_escape(&text[at..])?,
                _ => is_plain_brace(bytes, at).then_some(('{', 1))?,
            };
            scan::push(&mut self.decoded, character);
            at += len;
        }
    }

    /// Only one of printable ASCII.
    pub fn heredoc(&mut self, text: &str) -> Option<(Value, usize)> {
        let bytes = text.as_bytes();
        let is_indented = bytes.starts_with(b"<<-");
        let named = bytes.strip_prefix(b"<<")?.get(usize::from(is_indented)..)?;
        let (marker, rest) = named.split_at(scan::name(named));
        marker.first().filter(|first| first.is_ascii_alphabetic())?;
        let mut start = bytes.len() - rest.strip_prefix(b"\n")?.len();
        let mut shared = if is_indented { usize::MAX } else { 0 };
        self.lines.clear();
        let end = loop {
            let content = start + scan::spaces(&bytes[start..]);
            let end = line_end(bytes, content)?;
            if bytes.get(content) == marker.first() && bytes[content..end].trim_ascii_end() == marker {
                break end;
            }
            if content < end {
                shared = shared.min(content - start);
            }
            self.lines.push((start..end + 1, content == end));
            start = end + 1;
        };
        self.decoded.clear();
        for (line, is_blank) in &self.lines {
            self.decoded.extend_from_slice(&bytes[line.start + if *is_blank { 0 } else { shared }..line.end]);
        }
        Some((self.value()?, end))
    }

    fn value(&self) -> Option<Value> {
        Some(str::from_utf8(&self.decoded).ok()?.into())
    }
}

/// Where the line ends, if it is nothing but text.
#[inline]
fn line_end(bytes: &[u8], mut at: usize) -> Option<usize> {
    loop {
        at += scan::ascii_before(&bytes[at..], *b"{");
        if !is_plain_brace(bytes, at) {
            return (bytes.get(at) == Some(&b'\n')).then_some(at);
        }
        at += 1;
    }
}

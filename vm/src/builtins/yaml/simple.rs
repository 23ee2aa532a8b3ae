//! The fast path for the YAML that most files keep to: blocks, brackets, and the common kinds of scalar.
//!
//! It reports nothing. At a tag, a rare escape, a quote that spans lines or any fault, it gives up, and the
//! document is left to the full parser. A property test holds the two together.

use std::borrow::Cow;
use std::collections::BTreeMap;

use libyaml_safer::ScalarStyle;
use smallvec::SmallVec;

use super::{scalar, strings};
use crate::types::{Type, convert};
use crate::value::{Assembler, Item, Pull, Value};
use crate::{scan, work};

const DEEPEST: usize = 64;
/// YAML itself allows about a thousand bytes.
const LONGEST_KEY: usize = 256;
const MERGE: &str = "<<: *";
/// A `<<` copies entries. A larger one is left to the parser, which can stop at the work limit.
const MOST_MERGED: usize = 64;

/// The value of a document, unless it needs the parser.
pub(super) fn read(text: &str) -> Option<Value> {
    let is_printable = |byte| matches!(byte, b' '..=b'~' | b'\n');
    let is_ordinary = |c: char| match c {
        '\u{2028}' | '\u{2029}' | '\u{fdd0}'..='\u{fdef}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}' => false,
        _ => c >= '\u{a0}' || is_printable(c as u8),
    };
    // No early exit, so that the loop is vectorised.
    let is_printable_ascii = text.bytes().fold(true, |all, byte| all & is_printable(byte));
    if !is_printable_ascii && !text.chars().all(is_ordinary) {
        let has_only_crlf = text.contains('\r') && text.split("\r\n").all(|line| line.chars().all(is_ordinary));
        return if has_only_crlf { read(&text.replace('\r', "")) } else { None };
    }
    let mut reader = Reader { text, ..Reader::default() };
    reader.skip_blank();
    if reader.column() == 0 && text[reader.at..].starts_with("---\n") {
        reader.at += 3;
        reader.skip_blank();
    }
    let item = reader.node().ok()?;
    let value = Assembler::remembering(|assembler| assembler.value(item, &mut reader)).ok()?;
    reader.skip_blank();
    reader.peek().is_none().then_some(value)
}

struct GaveUp;

#[derive(Clone, Copy)]
enum Open {
    /// With the column of its keys.
    Mapping(usize),
    /// With the column of its dashes.
    Sequence(usize),
    Flow,
}

#[derive(Default)]
struct Reader<'a> {
    text: &'a str,
    at: usize,
    /// Where the current line starts, and where its indentation ends.
    line: usize,
    line_content: usize,
    open: SmallVec<[Open; 8]>,
    just_opened: bool,
    /// The value of each anchor, or `None` while that is being read.
    anchors: BTreeMap<&'a str, Option<Value>>,
    /// The keys and values that a `<<` has yet to give, last first.
    merged: Vec<Value>,
}

/// The value of a scalar, if it is the same in every engine.
fn resolve(text: &str, style: ScalarStyle) -> Result<Value, GaveUp> {
    let value = scalar::resolve(text, None, style, false).map_err(|_| GaveUp)?;
    let is_quoted = matches!(style, ScalarStyle::SingleQuoted | ScalarStyle::DoubleQuoted);
    require(is_quoted || !value.is_string() || scalar::lax_integer(text).is_none())?;
    Ok(value)
}

fn require(condition: bool) -> Result<(), GaveUp> {
    if condition { Ok(()) } else { Err(GaveUp) }
}

impl<'a> Reader<'a> {
    fn byte(&self, at: usize) -> Option<u8> {
        self.text.as_bytes().get(at).copied()
    }

    fn peek(&self) -> Option<u8> {
        self.byte(self.at)
    }

    fn column(&self) -> usize {
        self.at - self.line
    }

    /// Whether `indicator` is at this offset, with white space or nothing after it.
    fn is_indicator(&self, at: usize, indicator: u8) -> bool {
        self.byte(at) == Some(indicator) && matches!(self.byte(at + 1), None | Some(b' ' | b'\n'))
    }

    #[inline(always)]
    fn skip_spaces(&mut self) {
        self.at += scan::spaces(&self.text.as_bytes()[self.at..]);
    }

    /// Moves past spaces, comments and line breaks.
    #[inline]
    fn skip_blank(&mut self) {
        self.skip_spaces();
        self.skip_line_ends();
    }

    /// The same, where no space comes first.
    #[inline(always)]
    fn skip_line_ends(&mut self) {
        loop {
            match self.peek() {
                Some(b'#') if self.column() == 0 || self.byte(self.at - 1) == Some(b' ') => {
                    self.at = self.text[self.at..].find('\n').map_or(self.text.len(), |end| self.at + end);
                }
                Some(b'\n') => {
                    self.at += 1;
                    self.line = self.at;
                    self.skip_spaces();
                    self.line_content = self.at;
                }
                _ => return,
            }
        }
    }

    fn start(&mut self, open: Open, item: Item) -> Result<Item, GaveUp> {
        self.open.push(open);
        self.just_opened = true;
        require(self.open.len() <= DEEPEST)?;
        Ok(item)
    }

    /// Reads the start of a value in a place where a block collection may begin.
    fn node(&mut self) -> Result<Item, GaveUp> {
        let start = self.at;
        if self.is_indicator(start, b'-') {
            return self.start(Open::Sequence(self.column()), Item::Sequence);
        }
        let item = self.inline(false)?;
        if matches!(item, Item::Scalar(_)) && self.is_indicator(self.at, b':') {
            self.at = start;
            return self.start(Open::Mapping(self.column()), Item::Record);
        }
        Ok(item)
    }

    /// Reads a scalar, or an opening bracket.
    fn inline(&mut self, in_flow: bool) -> Result<Item, GaveUp> {
        if let Some(bracket @ (b'[' | b'{')) = self.peek() {
            self.at += 1;
            return self.start(Open::Flow, if bracket == b'[' { Item::Sequence } else { Item::Record });
        }
        let (text, style) = match (self.peek(), self.open.last()) {
            (Some(b'|' | b'>'), Some(&(Open::Mapping(column) | Open::Sequence(column)))) => {
                let (text, len) = strings::block(&self.text[self.at..], column).ok_or(GaveUp)?;
                self.at += len;
                (text.into(), ScalarStyle::Literal)
            }
            (_, Some(&(Open::Mapping(column) | Open::Sequence(column)))) => match self.scalar(in_flow)? {
                (first, ScalarStyle::Plain) if self.goes_on(column) => {
                    (self.folded(&first, column)?.into(), ScalarStyle::Plain)
                }
                whole => whole,
            },
            _ => self.scalar(in_flow)?,
        };
        if scalar::is_word(&text) {
            return Ok(Item::Scalar(text.as_ref().into()));
        }
        resolve(&text, style).map(Item::Scalar)
    }

    /// Whether the line ends here, and the next is more of a plain scalar in a collection at this column.
    #[inline(always)]
    fn goes_on(&self, column: usize) -> bool {
        let next = self.at + 1;
        let indent = || scan::spaces(&self.text.as_bytes()[next..]);
        self.byte(next + column) == Some(b' ')
            && self.peek() == Some(b'\n')
            && indent() > column
            && self.byte(next + indent()).is_some_and(|first| !matches!(first, b'\n' | b'#'))
    }

    /// Reads the rest of a plain scalar that is wrapped.
    #[cold]
    fn folded(&mut self, first: &str, column: usize) -> Result<String, GaveUp> {
        let mut text = first.to_owned();
        while self.goes_on(column) {
            self.skip_blank();
            text.push(' ');
            text.push_str(&self.plain(false)?.0);
        }
        require(!self.is_indicator(self.at, b':')).map(|()| text)
    }

    #[inline(always)]
    fn scalar(&mut self, in_flow: bool) -> Result<(Cow<'a, str>, ScalarStyle), GaveUp> {
        let rest = &self.text[self.at..];
        match rest.as_bytes() {
            [b'"' | b'\'', ..] => {
                let (text, len) = strings::quoted(rest).ok_or(GaveUp)?;
                self.at += len;
                // Once read, the two kinds of quote mean the same.
                Ok((text, ScalarStyle::DoubleQuoted))
            }
            [b'-' | b'.', first, ..] if first.is_ascii_alphanumeric() => self.plain(in_flow),
            [first, ..] if first.is_ascii_alphanumeric() || !first.is_ascii() || b"_/~$(<^+=".contains(first) => {
                self.plain(in_flow)
            }
            // At the start of a line, these could mark a document.
            [b'.', ..] | [b'-', b'-', ..] if self.column() > 0 => self.plain(in_flow),
            _ => Err(GaveUp),
        }
    }

    #[inline]
    fn plain(&mut self, in_flow: bool) -> Result<(Cow<'a, str>, ScalarStyle), GaveUp> {
        let start = self.at;
        loop {
            let rest = &self.text.as_bytes()[self.at..];
            self.at += if in_flow { scan::text_before(rest, *b":#,]}?[{") } else { scan::text_before(rest, *b":#") };
            match self.peek() {
                None | Some(b'\n' | b',' | b']' | b'}') => break,
                Some(b':') if self.is_indicator(self.at, b':') => break,
                Some(b'#') if self.byte(self.at - 1) == Some(b' ') => break,
                Some(b':' | b'?' | b'[' | b'{') if in_flow => return Err(GaveUp),
                _ => self.at += 1,
            }
        }
        Ok((self.text[start..self.at].trim_ascii_end().into(), ScalarStyle::Plain))
    }

    fn key(&mut self, in_flow: bool) -> Result<Cow<'a, str>, GaveUp> {
        let start = self.at;
        let (text, style) = self.scalar(in_flow)?;
        require(self.is_indicator(self.at, b':') && self.at - start <= LONGEST_KEY && text != "<<")?;
        self.at += 1;
        if scalar::is_word(&text) {
            return Ok(text);
        }
        let key = resolve(&text, style)?;
        if key.as_bytes() == Some(text.as_bytes()) {
            return Ok(text);
        }
        Ok(convert(&key, &Type::String).map_err(|_| GaveUp)?.as_str().ok_or(GaveUp)?.to_owned().into())
    }

    /// Moves to the next entry of the innermost collection, or closes that.
    fn next_entry(&mut self, bracket: u8) -> Result<bool, GaveUp> {
        let is_first = std::mem::take(&mut self.just_opened);
        let has_entry = match *self.open.last().ok_or(GaveUp)? {
            Open::Flow => self.next_in_flow(bracket, is_first)?,
            _ if is_first => true,
            Open::Mapping(column) => self.next_line_at(column)?,
            Open::Sequence(column) => self.next_line_at(column)? && self.is_indicator(self.at, b'-'),
        };
        if !has_entry {
            self.open.pop();
        }
        Ok(has_entry)
    }

    fn next_in_flow(&mut self, bracket: u8, is_first: bool) -> Result<bool, GaveUp> {
        self.skip_blank();
        if !is_first && self.peek() != Some(bracket) {
            require(self.peek() == Some(b','))?;
            self.at += 1;
            self.skip_blank();
        }
        let is_end = self.peek() == Some(bracket);
        self.at += usize::from(is_end);
        Ok(!is_end)
    }

    /// Whether the next line is indented to this column. A deeper one would continue a scalar.
    fn next_line_at(&mut self, column: usize) -> Result<bool, GaveUp> {
        self.skip_blank();
        if self.peek().is_none() {
            return Ok(false);
        }
        require(self.at == self.line_content && self.column() <= column)?;
        Ok(self.column() == column)
    }

    #[inline(always)]
    fn written_item(&mut self) -> Result<Item, GaveUp> {
        let Some(&parent @ (Open::Mapping(column) | Open::Sequence(column))) = self.open.last() else {
            return self.inline(true);
        };
        self.skip_line_ends();
        match parent {
            _ if self.peek().is_none() => Ok(Item::Scalar(Value::NULL)),
            Open::Mapping(_) if self.at != self.line_content => self.inline(false),
            // A sequence need not be indented under its key.
            Open::Mapping(_) if self.column() == column && self.is_indicator(self.at, b'-') => self.node(),
            _ if self.column() > column => self.node(),
            _ => Ok(Item::Scalar(Value::NULL)),
        }
    }

    /// Reads the name after `*` or `&`.
    fn name(&mut self) -> Result<&'a str, GaveUp> {
        let start = self.at + 1;
        self.at = start + scan::name(&self.text.as_bytes()[start..]);
        require(self.at > start && matches!(self.peek(), None | Some(b' ' | b'\n' | b',' | b']' | b'}')))?;
        Ok(&self.text[start..self.at])
    }

    #[cold]
    fn alias(&mut self) -> Result<Value, GaveUp> {
        let name = self.name()?;
        self.anchors.get(name).cloned().flatten().filter(|value| value.depth() <= DEEPEST).ok_or(GaveUp)
    }

    #[cold]
    fn anchored(&mut self) -> Result<Value, GaveUp> {
        let name = self.name()?;
        require(!matches!(self.anchors.insert(name, None), Some(None)))?;
        self.skip_spaces();
        // On the same line, a block collection would give the anchor to its first key.
        let is_on_line = !matches!(self.peek(), None | Some(b'\n' | b'#'));
        let item = if is_on_line { self.inline(self.is_in_flow()) } else { self.written_item() }?;
        let value = Assembler::default().value(item, self)?;
        self.anchors.insert(name, Some(value.clone()));
        Ok(value)
    }

    /// Reads `<<: *name`, whose entries then come as if they were written here.
    #[cold]
    fn merge(&mut self) -> Result<(), GaveUp> {
        self.at += MERGE.len() - 1;
        let merged = self.alias()?;
        let record = merged.as_record().filter(|record| record.values().len() <= MOST_MERGED).ok_or(GaveUp)?;
        work::add(record.values().len() * work::ALLOCATION);
        self.merged.extend(record.entries().flat_map(|(key, value)| [value.clone(), key.clone()]));
        Ok(())
    }

    fn is_in_flow(&self) -> bool {
        matches!(self.open.last(), Some(Open::Flow))
    }
}

impl<'a> Pull<'a> for Reader<'a> {
    type Error = GaveUp;

    fn item(&mut self) -> Result<Item, GaveUp> {
        if let Some(value) = self.merged.pop() {
            return Ok(Item::Scalar(value));
        }
        self.skip_spaces();
        match self.peek() {
            Some(b'*') => self.alias().map(Item::Scalar),
            Some(b'&') => self.anchored().map(Item::Scalar),
            _ => self.written_item(),
        }
    }

    fn next_element(&mut self) -> Result<bool, GaveUp> {
        let has_element = self.next_entry(b']')?;
        if has_element && !self.is_in_flow() {
            // Move past the dash.
            self.at += 1;
        }
        Ok(has_element)
    }

    fn next_key(&mut self) -> Result<Option<Cow<'a, str>>, GaveUp> {
        loop {
            if let Some(key) = self.merged.pop() {
                return Ok(key.as_str().map(|key| key.to_owned().into()));
            }
            if !self.next_entry(b'}')? {
                return Ok(None);
            }
            if !self.text[self.at..].starts_with(MERGE) {
                return self.key(self.is_in_flow()).map(Some);
            }
            self.merge()?;
        }
    }

    fn repeated_key(&self, _: &Value, _: &Value) -> Result<(), GaveUp> {
        Ok(())
    }
}

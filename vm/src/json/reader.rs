//! A pull reader of strict JSON.

use std::borrow::Cow;
use std::ops::Range;

use super::{Error, Problem};
use crate::limits::Limits;
use crate::number::Number;
use crate::value::{Assembler, Item, Pull, Value};
use crate::{scan, unicode};

/// Reads JSON one step at a time, through [`Pull`].
#[derive(Clone, Debug)]
pub struct Reader<'a> {
    text: &'a str,
    at: usize,
    depth: usize,
    /// Whether the last thing read was `[` or `{`, so that no comma comes next.
    just_opened: bool,
    /// Where the last value or key began.
    start: usize,
    /// Where the last key ended.
    key_end: usize,
    distinct_keys: bool,
    composed_keys: bool,
}

impl<'a> Reader<'a> {
    /// A reader at the start of `text`.
    pub fn new(text: &'a str) -> Self {
        Self {
            text,
            at: 0,
            depth: 0,
            just_opened: false,
            start: 0,
            key_end: 0,
            distinct_keys: false,
            composed_keys: false,
        }
    }

    /// Refuses every repeated key, as HCL's JSON syntax does.
    pub fn with_distinct_keys(self) -> Self {
        Self { distinct_keys: true, ..self }
    }

    /// Refuses a key such as `"e\u0301"`, which `jsondecode` normalises and then fails to find.
    pub(crate) fn with_composed_keys(self) -> Self {
        Self { composed_keys: true, ..self }
    }

    /// The offset just past what has been read.
    #[inline]
    pub fn offset(&self) -> usize {
        self.at
    }

    /// Where the item that was just read starts.
    #[inline]
    pub fn item_start(&self) -> usize {
        self.start
    }

    /// The bytes of the key that was just read, with its quotes.
    pub fn key_range(&self) -> Range<usize> {
        self.start..self.key_end
    }

    /// The whole text.
    #[inline]
    pub fn text(&self) -> &'a str {
        self.text
    }

    /// Passes over bytes that an earlier call of [`Pull::next_key`] has read elsewhere.
    /// Both keys must be the first of their objects, or neither.
    #[inline(always)]
    pub fn skip_key(&mut self, len: usize) {
        self.at += len;
        self.just_opened = false;
    }

    /// A reader at the same depth and another offset, which sees only the first `limit` bytes of the text.
    pub fn moved(&self, at: usize, limit: usize) -> Self {
        Self { text: &self.text[..self.text.floor_char_boundary(limit)], at, ..*self }
    }

    /// Reads a whole value, as tuples and objects.
    pub fn value(&mut self) -> Result<Value, Error> {
        match self.item()? {
            Item::Scalar(value) => Ok(value),
            item => Assembler::remembering(|assembler| assembler.value(item, self)),
        }
    }

    /// Checks that only white space is left.
    pub fn end(&mut self) -> Result<(), Error> {
        if self.peek().is_some() { Err(self.unexpected(Problem::ExpectedEnd)) } else { Ok(()) }
    }

    /// Moves to the next byte that is not white space.
    #[inline(always)]
    fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.text.as_bytes().get(self.at)? {
                b'\n' => self.at += 1 + scan::spaces(&self.text.as_bytes()[self.at + 1..]),
                b' ' | b'\t' | b'\r' => self.at += 1,
                next => return Some(next),
            }
        }
    }

    #[inline]
    fn error(&self, problem: Problem) -> Error {
        Error { offset: self.at, problem }
    }

    /// The error for what comes next, which is `otherwise` unless the cause is a well-known one.
    #[cold]
    fn unexpected(&self, otherwise: Problem) -> Error {
        self.error(match self.text.as_bytes()[self.at..] {
            [] => Problem::Truncated,
            [b'#', ..] | [b'/', b'/' | b'*', ..] => Problem::Comment,
            [0xef, 0xbb, 0xbf, ..] => Problem::ByteOrderMark,
            _ => otherwise,
        })
    }

    #[inline(always)]
    fn open(&mut self, item: Item) -> Result<Item, Error> {
        if self.depth == Limits::DEPTH {
            return Err(self.error(Problem::TooDeep));
        }
        self.at += 1;
        self.depth += 1;
        self.just_opened = true;
        Ok(item)
    }

    /// Moves to the next member of a collection, or past its `close`.
    #[inline(always)]
    fn next_member(&mut self, close: u8, unclosed: Problem) -> Result<bool, Error> {
        let is_first = std::mem::take(&mut self.just_opened);
        match self.peek() {
            Some(next) if next == close => {
                self.at += 1;
                self.depth -= 1;
                Ok(false)
            }
            _ if is_first => Ok(true),
            Some(b',') => {
                let comma = self.error(Problem::TrailingComma);
                self.at += 1;
                if self.peek() == Some(close) { Err(comma) } else { Ok(true) }
            }
            _ => Err(self.unexpected(unclosed)),
        }
    }

    fn word(&mut self, word: &str, value: Value) -> Result<Value, Error> {
        if !self.text[self.at..].starts_with(word) {
            return Err(self.error(Problem::ExpectedValue));
        }
        self.at += word.len();
        Ok(value)
    }

    #[inline(always)]
    fn number(&mut self) -> Result<Number, Error> {
        let Some((integer, len)) = scan::integer(&self.text.as_bytes()[self.at..]) else { return self.any_number() };
        self.at += len;
        Ok(Number::literal(integer))
    }

    fn any_number(&mut self) -> Result<Number, Error> {
        let rest = &self.text.as_bytes()[self.at..];
        let number = number_len(rest).and_then(|len| Some((Number::parse_bytes(&rest[..len])?, len)));
        let (number, len) = number.ok_or(self.error(Problem::Number))?;
        self.at += len;
        Ok(number)
    }

    /// Takes the string whose opening quote comes next, if it is ASCII with no escapes.
    #[inline(always)]
    fn plain_string(&mut self) -> Option<&'a str> {
        let start = self.at + 1;
        let end = start + scan::ascii_before(&self.text.as_bytes()[start..], *b"\"\\");
        if self.text.as_bytes().get(end) != Some(&b'"') {
            return None;
        }
        self.at = end + 1;
        Some(&self.text[start..end])
    }

    fn any_string(&mut self) -> Result<Cow<'a, str>, Error> {
        self.at += 1;
        let plain = self.plain_text();
        if self.text.as_bytes().get(self.at) != Some(&b'"') {
            return self.escaped_string(plain).map(Cow::Owned);
        }
        self.at += 1;
        Ok(Cow::Borrowed(plain))
    }

    fn plain_text(&mut self) -> &'a str {
        let start = self.at;
        self.at += scan::text_before(&self.text.as_bytes()[start..], *b"\"\\");
        &self.text[start..self.at]
    }

    fn escaped_string(&mut self, start: &str) -> Result<String, Error> {
        const ROOM: usize = 400;
        let bytes = self.text.as_bytes();
        let mut decoded = Vec::with_capacity(start.len() + ROOM);
        decoded.extend_from_slice(start.as_bytes());
        loop {
            match &bytes[self.at..] {
                [b'"', ..] => break,
                rest @ [b'\\', ..] => {
                    let (character, len) = escape(rest).ok_or(self.error(Problem::Escape))?;
                    scan::push(&mut decoded, character);
                    self.at += len + scan::copy_before(&rest[len..], *b"\"\\", &mut decoded);
                }
                _ => return Err(self.unexpected(Problem::Control)),
            }
        }
        self.at += 1;
        Ok(String::from_utf8(decoded).expect("the text was cut only at ASCII"))
    }
}

impl<'a> Pull<'a> for Reader<'a> {
    type Error = Error;

    #[inline(always)]
    fn item(&mut self) -> Result<Item, Error> {
        let next = self.peek();
        self.start = self.at;
        Ok(Item::Scalar(match next {
            Some(b'[') => return self.open(Item::Sequence),
            Some(b'{') => return self.open(Item::Record),
            Some(b'"') => match self.plain_string() {
                Some(plain) => Value::normalized_string(plain),
                None => self.any_string()?.as_ref().into(),
            },
            Some(b'-' | b'0'..=b'9') => self.number()?.into(),
            Some(b't') => self.word("true", true.into())?,
            Some(b'f') => self.word("false", false.into())?,
            Some(b'n') => self.word("null", Value::NULL)?,
            _ => return Err(self.unexpected(Problem::ExpectedValue)),
        }))
    }

    #[inline(always)]
    fn next_element(&mut self) -> Result<bool, Error> {
        self.next_member(b']', Problem::UnclosedArray)
    }

    #[inline(always)]
    fn next_key(&mut self) -> Result<Option<Cow<'a, str>>, Error> {
        if !self.next_member(b'}', Problem::UnclosedObject)? {
            return Ok(None);
        }
        if self.peek() != Some(b'"') {
            return Err(self.unexpected(Problem::ExpectedKey));
        }
        self.start = self.at;
        let key = self.plain_string().map_or_else(|| self.any_string(), |plain| Ok(plain.into()))?;
        self.key_end = self.at;
        if self.composed_keys && matches!(&key, Cow::Owned(escaped) if unicode::compose(escaped) != *escaped) {
            return Err(Error { offset: self.start, problem: Problem::DecomposedKey });
        }
        if self.peek() != Some(b':') {
            return Err(self.unexpected(Problem::ExpectedColon));
        }
        self.at += 1;
        Ok(Some(key))
    }

    /// `jsondecode` lets the last value win, but only if it has the type of the first.
    fn repeated_key(&self, earlier: &Value, later: &Value) -> Result<(), Error> {
        let error = Error { offset: self.at - 1, problem: Problem::RepeatedKey };
        if !self.distinct_keys && later.has_type(&earlier.ty()) { Ok(()) } else { Err(error) }
    }
}

/// The length of the well-formed number that `text` starts with.
fn number_len(text: &[u8]) -> Option<usize> {
    let digits_end = |start: usize| {
        let count = text[start..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        (count > 0).then_some(start + count)
    };
    let sign = usize::from(text.starts_with(b"-"));
    let mut end = digits_end(sign).filter(|&end| text[sign] != b'0' || end == sign + 1)?;
    if let [b'.', ..] = text[end..] {
        end = digits_end(end + 1)?;
    }
    match text[end..] {
        [b'e' | b'E', b'+' | b'-', ..] => digits_end(end + 2),
        [b'e' | b'E', ..] => digits_end(end + 1),
        _ => Some(end),
    }
}

/// The character that the escape at the start of `text` stands for, and the escape's length.
#[inline]
fn escape(text: &[u8]) -> Option<(char, usize)> {
    let character = match *text.get(1)? {
        b'u' => return unicode_escape(text),
        b'b' => '\x08',
        b'f' => '\x0c',
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        itself @ (b'"' | b'\\' | b'/') => itself.into(),
        _ => return None,
    };
    Some((character, 2))
}

/// Half a surrogate pair becomes U+FFFD.
fn unicode_escape(text: &[u8]) -> Option<(char, usize)> {
    const LEN: usize = r"\u0000".len();
    let unit = |start: usize| {
        let digits = text.get(start..start + LEN)?.strip_prefix(br"\u")?;
        digits.iter().try_fold(0, |unit, &digit| Some(unit << 4 | char::from(digit).to_digit(16)? as u16))
    };
    let character = char::decode_utf16([unit(0)?].into_iter().chain(unit(LEN))).next()?;
    Some(character.map_or((char::REPLACEMENT_CHARACTER, LEN), |character| (character, character.len_utf16() * LEN)))
}

//! Writes values as compact JSON, with the escapes of `jsonencode`.

use std::fmt::{self, Display, Formatter, Write};

use crate::limits::Halt;
use crate::value::{Value, View, prefetch};
use crate::{scan, work};

/// Why a value has no JSON form. `Display` gives a clause in lower case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WriteError {
    /// A part of it is unknown.
    Unknown,
    /// A part of it is sensitive or ephemeral.
    Marked,
    /// It holds a number that is infinite, or too long to write out.
    Number,
    /// The text would pass the limit on its length.
    TooLong,
}

impl Display for WriteError {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Unknown => "a part of the value is not known yet",
            Self::Marked => "a part of the value is sensitive or ephemeral",
            Self::Number => "the value holds a number that is infinite, or too long to write out",
            Self::TooLong => "the text would be too long",
        })
    }
}

impl std::error::Error for WriteError {}

/// The JSON text of a value.
pub fn write(value: &Value) -> Result<String, WriteError> {
    write_within(value, usize::MAX)
}

/// [`write`](fn@write), which gives up once the text is longer than `max_bytes`.
pub fn write_within(value: &Value, max_bytes: usize) -> Result<String, WriteError> {
    let mut writer = Writer { out: String::with_capacity(value.weight().saturating_mul(16).min(4096)), max_bytes };
    let written = writer.value(value);
    work::add(2 * writer.out.len());
    written.map(|()| writer.out)
}

struct Writer {
    out: String,
    max_bytes: usize,
}

impl Writer {
    fn value(&mut self, value: &Value) -> Result<(), WriteError> {
        match value.view() {
            View::Null => self.out.push_str("null"),
            View::Bool(value) => self.out.push_str(if value { "true" } else { "false" }),
            View::Number(number) if number.is_infinite() => return Err(WriteError::Number),
            View::Number(number) if !number.is_printable() => {
                work::refuse(Halt::TOO_MANY_DIGITS);
                return Err(WriteError::Number);
            }
            View::Number(number) => number.write_to(&mut self.out),
            View::String(text) => self.string(text),
            View::List(values) | View::Set(values) | View::Tuple(values) => self.collection('[', &[], values, ']')?,
            View::Map(record) | View::Object(record) => {
                self.collection('{', record.shape().keys(), record.values(), '}')?
            }
            View::Unknown(_) => return Err(WriteError::Unknown),
            View::Marked(..) => return Err(WriteError::Marked),
        }
        if self.out.len() > self.max_bytes { Err(WriteError::TooLong) } else { Ok(()) }
    }

    fn collection(&mut self, open: char, keys: &[Value], values: &[Value], close: char) -> Result<(), WriteError> {
        self.out.push(open);
        for (index, value) in values.iter().enumerate() {
            if index > 0 {
                self.out.push(',');
            }
            prefetch::contents_after(values, index);
            if let Some(key) = keys.get(index).and_then(Value::as_str) {
                self.string(key);
                self.out.push(':');
            }
            self.value(value)?;
        }
        self.out.push(close);
        Ok(())
    }

    /// Characters that matter to HTML and JavaScript are escaped too.
    #[inline]
    fn string(&mut self, mut text: &str) {
        /// Also the first byte of the line and paragraph separators.
        const STOPS: [u8; 6] = *b"\"\\<>&\xe2";
        self.out.push('"');
        loop {
            let (plain, rest) = text.split_at(scan::text_before(text.as_bytes(), STOPS));
            self.out.push_str(plain);
            let Some(character) = rest.chars().next() else { return self.out.push('"') };
            self.special(character);
            text = &rest[character.len_utf8()..];
        }
    }

    fn special(&mut self, character: char) {
        match character {
            '"' | '\\' => self.out.extend(['\\', character]),
            '\x08' => self.out.push_str(r"\b"),
            '\x0c' => self.out.push_str(r"\f"),
            '\n' => self.out.push_str(r"\n"),
            '\r' => self.out.push_str(r"\r"),
            '\t' => self.out.push_str(r"\t"),
            ..'\x7f' | '\u{2028}' | '\u{2029}' => {
                write!(self.out, r"\u{:04x}", u32::from(character)).expect("a string accepts any text");
            }
            _ => self.out.push(character),
        }
    }
}

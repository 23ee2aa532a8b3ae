//! Why a text is not JSON. No message quotes the text, which may be a secret.

use std::fmt::{self, Display, Formatter};

use crate::limits::Limits;

/// A fault in JSON text. `Display` gives a clause in lower case, without the place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Error {
    /// The offset of the first byte that is wrong.
    pub offset: usize,
    /// What is wrong there.
    pub problem: Problem,
}

/// The kinds of [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Problem {
    /// Something else stands where a value must.
    ExpectedValue,
    /// Something else stands where a key must.
    ExpectedKey,
    /// No `:` follows a key.
    ExpectedColon,
    /// Neither `,` nor `]` follows an element.
    UnclosedArray,
    /// Neither `,` nor `}` follows a value in an object.
    UnclosedObject,
    /// More follows the whole value.
    ExpectedEnd,
    /// The text stops too soon.
    Truncated,
    /// A `,` has nothing after it.
    TrailingComma,
    /// A comment.
    Comment,
    /// A byte order mark.
    ByteOrderMark,
    /// A number is malformed or out of range.
    Number,
    /// A backslash starts no escape.
    Escape,
    /// A string holds a control character.
    Control,
    /// A key is repeated where it may not be.
    RepeatedKey,
    /// The escapes of a key spell text that is not in normal form C, where they may not.
    DecomposedKey,
    /// It nests deeper than [`Limits::DEPTH`].
    TooDeep,
}

impl Display for Error {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(match self.problem {
            Problem::ExpectedValue => "a value is expected, and strings need double quotes",
            Problem::ExpectedKey => "a key in double quotes is expected",
            Problem::ExpectedColon => "`:` is expected after a key",
            Problem::UnclosedArray => "`,` or `]` is expected after an element",
            Problem::UnclosedObject => "`,` or `}` is expected after a value",
            Problem::ExpectedEnd => "nothing may follow the first value",
            Problem::Truncated => "the text ends before its value does",
            Problem::TrailingComma => "JSON allows no comma after the last item",
            Problem::Comment => "JSON allows no comments",
            Problem::ByteOrderMark => "JSON allows no byte order mark; save the text as UTF-8 without one",
            Problem::Number => "a number is malformed or out of range",
            Problem::Escape => "a backslash starts no known escape; write `\\\\` for the backslash itself",
            Problem::Control => {
                "a string holds a line ending or another control character; close it, or write an escape"
            }
            Problem::RepeatedKey => "an object repeats a key",
            Problem::DecomposedKey => "the escapes in a key spell a letter and a mark that have a joint form",
            Problem::TooDeep => return write!(f, "it nests more than {} levels deep", Limits::DEPTH),
        })
    }
}

impl std::error::Error for Error {}

//! Strings: short ones inline, long ones shared, and all in normal form C.

use std::borrow::Cow;
use std::cmp::Ordering;

use arcstr::ArcStr;
use unicode_normalization::{IsNormalized, is_nfc_quick};

use super::{Repr, Value};
use crate::work;

/// A string held inside its value. Unused bytes are zero, so two compare as plain arrays.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Short {
    len: u8,
    bytes: [u8; Short::CAPACITY],
}

impl Short {
    const CAPACITY: usize = 14;

    #[inline]
    fn new(text: &str) -> Option<Self> {
        let (text, len) = (text.as_bytes(), text.len());
        // Two reads that may overlap cover any length, with no call of `memcpy`.
        let packed = match (text.first_chunk(), text.last_chunk(), text.first_chunk(), text.last_chunk()) {
            _ if len > Self::CAPACITY => return None,
            (Some(&first), Some(&last), ..) => {
                u128::from(u64::from_le_bytes(first)) | u128::from(u64::from_le_bytes(last)) << (8 * (len - 8))
            }
            (.., Some(&first), Some(&last)) => {
                (u64::from(u32::from_le_bytes(first)) | u64::from(u32::from_le_bytes(last)) << (8 * (len - 4))).into()
            }
            _ => text.iter().rev().fold(0, |packed: u32, &byte| packed << 8 | u32::from(byte)).into(),
        };
        Some(Self { len: len as u8, bytes: *packed.to_le_bytes().first_chunk()? })
    }

    #[inline]
    fn as_bytes(&self) -> &[u8] {
        &self.bytes[..usize::from(self.len).min(Self::CAPACITY)]
    }

    #[inline]
    pub(super) fn as_str(&self) -> &str {
        str::from_utf8(self.as_bytes()).expect("a short string is copied whole from a str")
    }

    /// A number that orders as the text does.
    #[inline]
    fn rank(&self) -> u128 {
        let mut bytes = [0; 16];
        bytes[..Self::CAPACITY].copy_from_slice(&self.bytes);
        bytes[15] = self.len;
        u128::from_be_bytes(bytes)
    }
}

impl Value {
    /// A string from text that is in normal form C already, such as ASCII or a whole string value.
    #[inline]
    pub fn normalized_string(text: &str) -> Self {
        let long = || {
            work::add(work::ALLOCATION + text.len() / 2);
            Repr::Long(ArcStr::from(text))
        };
        Self(Short::new(text).map_or_else(long, Repr::Short))
    }

    /// The text, if this is a known and unmarked string.
    #[inline]
    pub fn as_str(&self) -> Option<&str> {
        match &self.0 {
            Repr::Short(text) => Some(text.as_str()),
            Repr::Long(text) => Some(text),
            _ => None,
        }
    }

    /// The bytes of [`Value::as_str`].
    #[inline]
    pub fn as_bytes(&self) -> Option<&[u8]> {
        match &self.0 {
            Repr::Short(text) => Some(text.as_bytes()),
            Repr::Long(text) => Some(text.as_bytes()),
            _ => None,
        }
    }

    /// Orders two strings by their bytes, as keys and set members are ordered.
    #[inline]
    pub fn compare_text(&self, other: &Value) -> Ordering {
        match (&self.0, &other.0) {
            (Repr::Short(left), Repr::Short(right)) => left.rank().cmp(&right.rank()),
            _ => {
                let (left, right) = (self.as_bytes(), other.as_bytes());
                work::add(left.map_or(0, <[u8]>::len).min(right.map_or(0, <[u8]>::len)) / BYTES_PER_TICK);
                left.cmp(&right)
            }
        }
    }

    /// Whether both are strings, and the same one.
    #[inline]
    pub fn same_text(&self, other: &Value) -> bool {
        match (&self.0, &other.0) {
            (Repr::Short(left), Repr::Short(right)) => left == right,
            (Repr::Long(left), Repr::Long(right)) => {
                work::add(left.len().min(right.len()) / BYTES_PER_TICK);
                left == right
            }
            _ => false,
        }
    }
}

/// How fast text is compared or hashed.
pub(super) const BYTES_PER_TICK: usize = 16;

impl From<&str> for Value {
    #[inline]
    fn from(text: &str) -> Self {
        if text.is_ascii() { Self::normalized_string(text) } else { Self::normalized_string(&normalized(text)) }
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

/// The text in normal form C.
pub(super) fn normalized(text: &str) -> Cow<'_, str> {
    work::add(2 * text.len());
    match is_nfc_quick(text.chars()) {
        IsNormalized::Yes => Cow::Borrowed(text),
        IsNormalized::Maybe | IsNormalized::No => Cow::Owned(crate::unicode::compose(text)),
    }
}

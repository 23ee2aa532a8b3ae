//! How the objects of one constraint have been written so far.
//!
//! The objects of a large file are laid out alike, so one comparison with the text that led to the
//! same attribute last time stands in for reading a separator, a key and `=`, and looking the key up.

use hclvm_vm::types::Attribute;
use hclvm_vm::value::{Shape, Stock, Value};

#[derive(Default)]
pub(super) struct Habits {
    /// The key that came first, then the key that followed each attribute.
    pub keys: Vec<Option<WrittenKey>>,
    /// The habits of each attribute's value.
    pub within: Vec<Habits>,
    /// What the objects share.
    pub shape: Option<Stock<Shape>>,
    pub fallbacks: Vec<Option<Stock<Value>>>,
}

impl Habits {
    #[cold]
    pub fn of_object(shape: &Shape, declared: &[Attribute]) -> Self {
        Self {
            keys: vec![None; declared.len() + 1],
            within: declared.iter().map(|_| Self::default()).collect(),
            shape: Some(shape.clone().into()),
            fallbacks: declared.iter().map(|attribute| attribute.fallback.clone().map(Stock::from)).collect(),
        }
    }
}

/// The text from the end of one value to the start of the next.
#[derive(Clone, Copy)]
pub(super) struct WrittenKey {
    start: usize,
    pub len: usize,
    /// The attribute that it names.
    pub index: usize,
}

impl WrittenKey {
    /// A window of this many bytes is compared at once, with no call of `memcmp`.
    const WINDOW: usize = size_of::<u128>();

    pub fn new(written: std::ops::Range<usize>, index: usize) -> Self {
        Self { start: written.start, len: written.len(), index }
    }

    /// Whether `text` has the same bytes again at a later offset.
    #[inline(always)]
    pub fn recurs(&self, text: &[u8], at: usize) -> bool {
        let window = |start: usize| Some(u128::from_le_bytes(*text.get(start..)?.first_chunk()?));
        let differences = |offset: usize| Some(window(self.start + offset)? ^ window(at + offset)?);
        let quickly = || match self.len {
            1..=Self::WINDOW => Some(differences(0)? << (8 * (Self::WINDOW - self.len)) == 0),
            len if len <= 2 * Self::WINDOW => Some(differences(0)? | differences(len.checked_sub(Self::WINDOW)?)? == 0),
            _ => None,
        };
        quickly().unwrap_or_else(|| text[at..].starts_with(&text[self.start..][..self.len]))
    }
}

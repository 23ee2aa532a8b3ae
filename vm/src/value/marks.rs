//! The sensitive and ephemeral marks, which follow a value into everything made from it.

use std::ops::{BitOr, BitOrAssign};

use super::summary::Summary;
use super::{Unknown, Value};

/// A set of marks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Marks(u8);

impl Marks {
    /// No mark.
    pub const NONE: Self = Self(0);
    /// The value must not be shown, although Terraform has dropped its mark and asks nothing of it.
    pub const CONCEALED: Self = Self(4);
    /// The value must not be shown, and Terraform knows that. It includes [`Marks::CONCEALED`].
    pub const SENSITIVE: Self = Self(1 | Self::CONCEALED.0);
    /// The value must not be shown or stored.
    pub const EPHEMERAL: Self = Self(2);

    #[inline]
    pub(super) fn bits(self) -> u8 {
        self.0
    }

    #[inline]
    pub(super) fn from_bits(bits: u8) -> Self {
        Self(bits)
    }

    /// Every mark anywhere in these values.
    pub fn within<'a>(values: impl IntoIterator<Item = &'a Value>) -> Self {
        values.into_iter().fold(Self::NONE, |marks, value| marks | value.deep_marks())
    }

    /// Whether there is no mark.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Whether every mark of `other` is here.
    pub fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    /// These marks, with [`Marks::CONCEALED`] in the place of [`Marks::SENSITIVE`].
    pub fn only_concealed(self) -> Self {
        if self.contains(Self::SENSITIVE) { self.without(Self::SENSITIVE) | Self::CONCEALED } else { self }
    }

    /// These marks, less those of `other`.
    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl BitOr for Marks {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Marks {
    #[inline]
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl Value {
    /// This value with `marks` added.
    #[inline]
    pub fn marked(self, marks: Marks) -> Value {
        if marks.is_empty() { self } else { self.with_marks(marks) }
    }

    #[cold]
    fn with_marks(self, marks: Marks) -> Value {
        let summary = Summary { marks: self.deep_marks() | marks, ..self.summary() };
        Self::boxed((self.unmarked().clone(), self.marks() | marks), summary.pack())
    }

    /// The marks on the value itself.
    #[inline]
    pub fn marks(&self) -> Marks {
        self.payload().map_or(Marks::NONE, |&(_, marks)| marks)
    }

    /// The marks on the value and on everything inside it.
    #[inline]
    pub fn deep_marks(&self) -> Marks {
        self.summary().marks
    }

    /// The value under its own marks. Its elements keep theirs.
    #[inline]
    pub fn unmarked(&self) -> &Value {
        self.payload().map_or(self, |(inner, _)| inner)
    }

    /// The value with no mark anywhere.
    pub fn unmarked_deep(&self) -> Value {
        self.with_each_mark(|_| Marks::NONE)
    }

    /// The value with its own marks and those of everything inside it changed.
    pub fn with_each_mark(&self, change: impl Fn(Marks) -> Marks + Copy) -> Value {
        let (value, inner) = (self.unmarked(), |part: &Value| part.with_each_mark(change));
        let changed = match value.as_unknown() {
            _ if value.deep_marks().is_empty() => value.clone(),
            Some(open) => Unknown { attributes: open.attributes.as_ref().map(inner), ..open.clone() }.into(),
            None => value.map_elements(inner),
        };
        changed.marked(change(self.marks()))
    }
}

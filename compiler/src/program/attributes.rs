//! Which attributes of a value a reference reads, or a change touches.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;
use hclvm_vm::value::{Value, View};

/// A set of names, as one bit for each. Two names may share a bit, so it may hold more than was put in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Attributes(u64);

impl Attributes {
    pub const NONE: Self = Self(0);
    /// The value as a whole.
    pub const ALL: Self = Self(u64::MAX);

    pub fn named(name: &str) -> Self {
        Self(1 << (FixedState::default().hash_one(name) % 64))
    }

    /// Those in which two values differ.
    pub fn differing(old: &Value, new: &Value) -> Self {
        match (old.view(), new.view()) {
            _ if old.is_identical(new) => Self::NONE,
            (View::Object(old), View::Object(new)) if old.shape().keys() == new.shape().keys() => {
                let differing = old.iter().zip(new.iter()).filter(|((_, old), (_, new))| old != new);
                differing.fold(Self::NONE, |all, ((name, _), _)| all.or(Self::named(name)))
            }
            _ if old == new => Self::NONE,
            _ => Self::ALL,
        }
    }

    pub fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

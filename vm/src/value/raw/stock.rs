//! Copies that are counted in batches, for a shape or a default that every element of a large input shares.
//!
//! A count is a locked instruction, and one that threads take turns at costs more than reading the element.

use std::ptr::{self, NonNull};
use std::sync::atomic::Ordering::Relaxed;

use super::{Count, Value};
use crate::value::Shape;

const BATCH: u32 = 1024;

/// A source of copies of one [`Value`] or [`Shape`], quicker than `clone`.
pub struct Stock<T> {
    original: T,
    /// The count of the block that `original` owns, if it has one. It owns nothing else.
    count: Option<NonNull<Count>>,
    /// How many copies have been counted and not taken.
    spare: u32,
}

impl From<Value> for Stock<Value> {
    fn from(original: Value) -> Self {
        let count = original.address().and_then(|block| NonNull::new(block.cast_mut().cast()));
        Self { original, count, spare: 0 }
    }
}

impl From<Shape> for Stock<Shape> {
    fn from(original: Shape) -> Self {
        Self { count: Some(original.0.0.cast()), original, spare: 0 }
    }
}

impl<T> Stock<T> {
    /// What is copied.
    #[inline]
    pub fn original(&self) -> &T {
        &self.original
    }

    /// A copy.
    #[inline]
    pub fn take(&mut self) -> T {
        if self.spare == 0 {
            self.spare = BATCH;
            // SAFETY: `original` keeps the block alive.
            self.count.inspect(|count| unsafe { count.as_ref() }.retain_many(BATCH));
        }
        self.spare -= 1;
        // SAFETY: the copy takes over one of the spare counts.
        unsafe { ptr::read(&self.original) }
    }
}

impl<T> Drop for Stock<T> {
    fn drop(&mut self) {
        // SAFETY: `original` keeps the block alive, so these are not its last counts.
        self.count.inspect(|count| _ = unsafe { count.as_ref() }.0.fetch_sub(self.spare, Relaxed));
    }
}

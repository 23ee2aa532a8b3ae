//! The rarer kinds, whose block is a count and an ordinary Rust value.

use std::ptr::NonNull;

use super::{Count, Kind, Value};
use crate::number::{Float, Wide};
use crate::types::Type;
use crate::value::{Marks, Unknown};

#[repr(C)]
struct Boxed<T> {
    count: Count,
    payload: T,
}

/// What one kind keeps in its block.
///
/// # Safety
/// [`free`] must take the kind for this very type.
pub(crate) unsafe trait Payload: Send + Sync {
    const KIND: Kind;
}

macro_rules! payloads {
    ($($kind:ident: $payload:ty),*) => {
        // SAFETY: `free` is made from the same list.
        $(unsafe impl Payload for $payload { const KIND: Kind = Kind::$kind; })*

        /// # Safety
        /// `value` must have been the last owner of its block.
        #[inline(never)]
        pub(super) unsafe fn free(value: &Value) {
            match value.kind() {
                // SAFETY: `Value::boxed` leaked a box of this type.
                $(Kind::$kind => drop(unsafe { Box::from_raw(value.block::<Boxed<$payload>>()) }),)*
                _ => unreachable!("no other kind is boxed"),
            }
        }
    };
}

payloads!(Big: Float, Wide: Wide, NullOf: Type, Unknown: Unknown, Marked: (Value, Marks));

impl Value {
    /// A value of the payload's kind, with 56 bits beside it.
    pub(crate) fn boxed<T: Payload>(payload: T, extra: u64) -> Self {
        let block = NonNull::from(Box::leak(Box::new(Boxed { count: Count::one(), payload })));
        // SAFETY: the block is new, and of the form that its kind has.
        unsafe { Self::owning(T::KIND, extra, block) }
    }

    /// The payload, if the value is of its kind.
    #[inline(always)]
    pub(crate) fn payload<T: Payload>(&self) -> Option<&T> {
        // SAFETY: only `boxed` makes this kind, and the block outlives `self`.
        (self.kind() == T::KIND).then(|| unsafe { &(*self.block::<Boxed<T>>()).payload })
    }
}

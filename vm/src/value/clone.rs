//! Clones a value as one 16-byte copy.
//!
//! A derived `Clone` writes each variant field by field, and the processor then stalls when the value is moved whole.

#![allow(unsafe_code)]

use std::mem::forget;

use super::{Repr, Value};

impl Clone for Value {
    #[inline]
    fn clone(&self) -> Self {
        match &self.0 {
            Repr::Bool(_) | Repr::Short(_) | Repr::Null(_) => {}
            Repr::Number(number) => forget(number.clone()),
            Repr::Long(text) => forget(text.clone()),
            Repr::NullOf(ty) => forget(ty.clone()),
            Repr::List(items) | Repr::Set(items) | Repr::Tuple(items) | Repr::Map(items) | Repr::Object(items) => {
                forget(items.clone());
            }
            Repr::Unknown(unknown) => forget(unknown.clone()),
            Repr::Marked(marked) => forget(marked.clone()),
        }
        // SAFETY: a value is plain data or a counted pointer, whose clone has the same bits. The forgotten clone
        // above has raised the count, and the copy takes its place.
        unsafe { std::ptr::read(self) }
    }
}

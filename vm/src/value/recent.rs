//! Shares the commonest unknowns: those of a primitive type or none, of which little else is known.
//!
//! Each step of `var.a.b != null ? ... : ...` makes one, and they all wait for the same thing.

use std::cell::RefCell;

use super::{Origins, Unknown, Value};
use crate::types::Type;

/// The latest of each of the four types: null or not, and waiting for something or not.
type Latest = [[[Value; 2]; 2]; 4];

thread_local!(static LATEST: RefCell<Latest> = const { RefCell::new([const { [const { [Value::NULL; 2] }; 2] }; 4]) });

/// The unknown of which just this is certain, unless its type has parts.
#[inline]
pub(super) fn unknown(ty: &Type, not_null: bool, origins: &Origins) -> Option<Value> {
    let position = super::plain_position(ty)?;
    LATEST.with_borrow_mut(|latest| {
        let slot = &mut latest[position][usize::from(not_null)][usize::from(origins.as_slice().is_empty())];
        if !slot.as_unknown().is_some_and(|latest| latest.origins.is(origins)) {
            renew(slot, ty, not_null, origins);
        }
        Some(slot.clone())
    })
}

#[inline(never)]
fn renew(slot: &mut Value, ty: &Type, not_null: bool, origins: &Origins) {
    let mut unknown = Unknown::new(ty.clone(), origins.clone());
    unknown.refinement.not_null = not_null;
    *slot = unknown.into_block();
}

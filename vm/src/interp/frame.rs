//! The stack. Its slots borrow wherever they can, so reading an input touches no reference count.

use std::mem;
use std::sync::OnceLock;

use smallvec::SmallVec;

use super::fault::Fault;
use super::positions::LazyPositions;
use crate::bytecode::CellId;
use crate::value::{Slot, Value};

/// What a loop keeps for a sub-expression that is the same in every iteration.
#[derive(Default)]
pub(super) struct Cell {
    pub result: OnceLock<(Value, Vec<Fault>)>,
    /// For a collection that is searched.
    pub index: LazyPositions,
}

const INLINE_SLOTS: usize = 12;

/// The loop variables in scope, two for each loop, and above them the stack of the code that sees them.
pub(super) struct Frame<'v> {
    pub slots: SmallVec<[Slot<'v>; INLINE_SLOTS]>,
    /// The cells of each running loop, outermost first.
    pub cells: SmallVec<[&'v [Cell]; 4]>,
}

impl<'v> Frame<'v> {
    pub fn root(size: usize) -> Self {
        let slots = match size {
            ..=INLINE_SLOTS => SmallVec::from_buf_and_len([Slot::NULL; INLINE_SLOTS], size),
            _ => SmallVec::from_elem(Slot::NULL, size),
        };
        Self { slots, cells: SmallVec::new() }
    }

    /// The frame of a loop inside code that sees `outer`.
    pub fn inside(outer: Scope<'v>, size: usize, cells: &'v [Cell]) -> Self {
        let mut frame = Self::root(size);
        for (slot, variable) in frame.slots.iter_mut().zip(outer.variables) {
            *slot = Slot::lent(variable);
        }
        frame.cells.extend_from_slice(outer.cells);
        frame.cells.push(cells);
        frame
    }

    /// Sets the value of the innermost loop, and its key if that is read.
    #[inline(always)]
    pub fn bind(&mut self, key: Option<Slot<'v>>, value: &'v Value) {
        let base = 2 * self.cells.len();
        let [key_slot, value_slot] = &mut self.slots[base - 2..base] else { unreachable!("the range has two slots") };
        // A loop variable is borrowed or is an index, so the old one has nothing to drop.
        mem::forget(mem::replace(value_slot, Slot::lent(value)));
        mem::forget(key.map(|key| mem::replace(key_slot, key)));
    }

    #[inline(always)]
    pub fn scope(&self) -> Scope<'_> {
        Scope { variables: &self.slots[..2 * self.cells.len()], cells: &self.cells }
    }

    #[inline(always)]
    pub fn split(&mut self) -> (Variables<'_, 'v>, Stack<'_, 'v>) {
        let (variables, slots) = self.slots.split_at_mut(2 * self.cells.len());
        (Variables { variables, cells: &self.cells }, Stack { slots, height: 0 })
    }
}

/// What code can read besides its stack.
#[derive(Clone, Copy)]
pub(super) struct Variables<'f, 'v> {
    pub variables: &'f [Slot<'v>],
    pub cells: &'f [&'v [Cell]],
}

/// [`Variables`] that are lent to an inner loop.
pub(super) type Scope<'f> = Variables<'f, 'f>;

impl<'v> Variables<'_, 'v> {
    #[inline(always)]
    pub fn cell(&self, id: CellId) -> &'v Cell {
        &self.cells[usize::from(id.level)][usize::from(id.index)]
    }
}

/// Slots at and above `height` own nothing, so a push need not drop what it overwrites.
pub(super) struct Stack<'f, 'v> {
    slots: &'f mut [Slot<'v>],
    height: usize,
}

impl<'v> Stack<'_, 'v> {
    #[inline(always)]
    pub fn push(&mut self, slot: Slot<'v>) {
        mem::forget(mem::replace(&mut self.slots[self.height], slot));
        self.height += 1;
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Slot<'v> {
        self.height -= 1;
        self.slots[self.height].take()
    }

    /// The top `count` slots, lowest first.
    #[inline(always)]
    pub fn top(&mut self, count: usize) -> &mut [Slot<'v>] {
        &mut self.slots[self.height - count..self.height]
    }

    /// The top `N` values, lowest first.
    #[inline(always)]
    pub fn peek<const N: usize>(&self) -> [&Value; N] {
        let top = &self.slots[self.height - N..self.height];
        std::array::from_fn(|index| &*top[index])
    }

    /// Replaces the top `count` slots with one.
    #[inline(always)]
    pub fn replace(&mut self, count: usize, slot: Slot<'v>) {
        for used in self.top(count) {
            if used.owns_block() {
                *used = Slot::NULL;
            }
        }
        self.height -= count;
        self.push(slot);
    }
}

//! Skips the elements that add nothing to a loop's result, such as those that satisfy an `alltrue`.
//!
//! Like objects share one shape, so a decision is bound to that shape once, and then needs no lookup by name.

use smallvec::SmallVec;

use super::Machine;
use super::frame::Scope;
use super::shortcuts::follow;
use crate::bytecode::{Decision, Place};
use crate::value::{Shape, Value, prefetch};

/// A [`Decision`] whose operands are resolved as far as they can be without the element.
pub(super) struct Sweep<'v> {
    decision: &'v Decision,
    /// The left and right operand of each test.
    operands: SmallVec<[[Operand<'v>; 2]; 4]>,
    /// The shape that an element must have, if any of its attributes is read.
    shape: Option<&'v Shape>,
    /// An element is skipped if the decision gives this answer for it.
    skip_on: bool,
}

#[derive(Clone, Copy)]
enum Operand<'v> {
    /// The same value for every element.
    Invariant(&'v Value),
    /// The element's attribute at this position.
    Attribute(usize),
    Element,
    /// The key, or a cell that is not filled yet. An element whose decision reads it is not skipped.
    Unavailable,
}

impl<'a> Machine<'a> {
    /// Binds a decision to elements like `sample`. `scope` has the cells of the loop, but not its variables.
    pub(super) fn sweep<'v>(
        &self,
        decision: &'v Decision,
        skip_on: bool,
        sample: &'v Value,
        scope: Scope<'v>,
    ) -> Sweep<'v>
    where
        'a: 'v,
    {
        // The loop's key and element take the two slots after the variables of the outer loops.
        let key_slot = scope.variables.len();
        let mut shape = None;
        let mut bind = |place| match place {
            Place::Local(slot) | Place::LocalAttr(slot, _) if usize::from(slot) == key_slot => None,
            Place::Local(slot) if usize::from(slot) > key_slot => Some(Operand::Element),
            Place::LocalAttr(slot, name) if usize::from(slot) > key_slot => {
                let shape = shape.insert(sample.as_record()?.shape());
                shape.position(&self.segment.attributes[name].name).map(Operand::Attribute)
            }
            _ => self.read(place, scope).map(Operand::Invariant),
        };
        let tests = decision.tests.iter();
        let operands = tests.map(|test| test.operands.map(|at| bind(at).unwrap_or(Operand::Unavailable))).collect();
        Sweep { decision, operands, shape, skip_on }
    }
}

impl Sweep<'_> {
    /// The index of the first element from `start` on that the loop must look at itself, or else `end`.
    #[inline(never)]
    pub fn run(&self, elements: &[Value], start: usize, end: usize) -> usize {
        let operands = self.operands.as_slice();
        let answer = |element: &Value| {
            let attributes = match self.shape {
                Some(shape) => element.as_record().filter(|record| record.shape().is(shape))?.values(),
                None => &[],
            };
            follow(self.decision, |test, side| match operands.get(test)?[side] {
                Operand::Attribute(position) => attributes.get(position),
                Operand::Invariant(value) => Some(value),
                Operand::Element => Some(element),
                Operand::Unavailable => None,
            })
        };
        for index in start..end {
            prefetch::elements_after(elements, index);
            if answer(&elements[index]) != Some(self.skip_on) {
                return index;
            }
        }
        end
    }
}

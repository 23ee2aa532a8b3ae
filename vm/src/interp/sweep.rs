//! Passes over the elements that add nothing to a loop's result, such as those that satisfy an `alltrue`.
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
    sources: SmallVec<[[Source<'v>; 2]; 4]>,
    /// The shape that an element must have, if any of its attributes is read.
    shape: Option<&'v Shape>,
    /// The answer for the elements that are passed over.
    dull: bool,
}

#[derive(Clone, Copy)]
enum Source<'v> {
    Fixed(&'v Value),
    Attribute(usize),
    Element,
    /// The key, or a cell that is not filled yet.
    Missing,
}

impl<'a> Machine<'a> {
    /// Binds a decision to elements like `sample`. `scope` has the cells of the loop, but not its variables.
    pub(super) fn sweep<'v>(&self, decision: &'v Decision, dull: bool, sample: &'v Value, scope: Scope<'v>) -> Sweep<'v>
    where
        'a: 'v,
    {
        let (key_slot, mut shape) = (scope.variables.len(), None);
        let mut bind = |place| match place {
            Place::Local(slot) | Place::LocalAttr(slot, _) if usize::from(slot) == key_slot => None,
            Place::Local(slot) if usize::from(slot) > key_slot => Some(Source::Element),
            Place::LocalAttr(slot, name) if usize::from(slot) > key_slot => {
                let shape = shape.insert(sample.as_record()?.shape());
                shape.position(&self.chunk.attributes[name as usize].name).map(Source::Attribute)
            }
            _ => self.read(place, scope).map(Source::Fixed),
        };
        let sources = decision.tests.iter().map(|test| test.operands.map(|at| bind(at).unwrap_or(Source::Missing)));
        Sweep { decision, sources: sources.collect(), shape, dull }
    }
}

impl Sweep<'_> {
    /// The index of the first element from `start` on that the loop must look at itself, or else `end`.
    #[inline(never)]
    pub fn run(&self, elements: &[Value], start: usize, end: usize) -> usize {
        let sources = self.sources.as_slice();
        let answer = |element: &Value| {
            let attributes = match self.shape {
                Some(shape) => element.as_record().filter(|record| record.shape().is(shape))?.values(),
                None => &[],
            };
            follow(self.decision, |test, side| match sources.get(test)?[side] {
                Source::Attribute(position) => attributes.get(position),
                Source::Fixed(value) => Some(value),
                Source::Element => Some(element),
                Source::Missing => None,
            })
        };
        let is_notable = |&index: &usize| {
            prefetch::elements_after(elements, index);
            answer(&elements[index]) != Some(self.dull)
        };
        (start..end).find(is_notable).unwrap_or(end)
    }
}

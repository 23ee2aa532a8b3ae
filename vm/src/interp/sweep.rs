//! Passes over the elements that add nothing to a loop's result, such as those that satisfy an `alltrue`.
//!
//! Like objects share one shape, so a decision is bound to that shape once, and then needs no lookup by name.

use smallvec::SmallVec;

use super::Machine;
use super::frame::Scope;
use super::operators::Orderings;
use super::shortcuts::follow;
use crate::bytecode::{Branch, Decision, Place};
use crate::value::{Shape, Value, prefetch};

/// A [`Decision`] whose operands are resolved as far as they can be without the element.
pub(super) struct Sweep<'v> {
    decision: &'v Decision,
    sources: SmallVec<[[Source<'v>; 2]; 4]>,
    /// The shape that an element must have, if any of its attributes is read.
    shape: Option<&'v Shape>,
    /// The answer for the elements that are passed over.
    dull: bool,
    /// The tests that led the sample to that answer, if they all compare integers. Most elements go the same way.
    usual_path: Option<Vec<IntegerTest>>,
}

/// A test, and the outcome that it should have.
struct IntegerTest {
    sides: [Integer; 2],
    holds_for: Orderings,
    outcome: bool,
}

#[derive(Clone, Copy)]
enum Integer {
    Fixed(i64),
    Attribute(usize),
}

impl IntegerTest {
    #[inline(always)]
    fn decide(&self, attributes: &[Value]) -> Option<bool> {
        let read = |side| match side {
            Integer::Fixed(value) => Some(value),
            Integer::Attribute(position) => attributes.get(position)?.as_small(),
        };
        Some(self.holds_for.has(read(self.sides[0])?.cmp(&read(self.sides[1])?)))
    }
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
        let sweep = Sweep { decision, sources: sources.collect(), shape, dull, usual_path: None };
        Sweep { usual_path: sample.elements().and_then(|attributes| sweep.path_of(attributes)), ..sweep }
    }
}

impl Sweep<'_> {
    fn path_of(&self, attributes: &[Value]) -> Option<Vec<IntegerTest>> {
        let (mut path, mut index) = (Vec::new(), 0);
        loop {
            let (test, sources) = self.decision.tests.get(index).zip(self.sources.get(index))?;
            let [left, right] = sources.map(|source| match source {
                Source::Fixed(value) => value.as_small().map(Integer::Fixed),
                Source::Attribute(position) => Some(Integer::Attribute(position)),
                Source::Element | Source::Missing => None,
            });
            let step = IntegerTest { sides: [left?, right?], holds_for: Orderings::of(test.op), outcome: true };
            let outcome = step.decide(attributes)?;
            path.push(IntegerTest { outcome, ..step });
            match test.next[usize::from(outcome)] {
                Branch::Test(next) => index = next.into(),
                Branch::Answer(answer) => return (answer == self.dull).then_some(path),
            }
        }
    }

    /// The index of the first element from `start` on that the loop must look at itself, or else `end`.
    #[inline(never)]
    pub fn run(&self, elements: &[Value], start: usize, end: usize) -> usize {
        let (sources, usual_path) = (self.sources.as_slice(), self.usual_path.as_deref());
        let answer = |element: &Value| {
            let attributes = match self.shape {
                Some(shape) => element.as_record().filter(|record| record.shape().is(shape))?.values(),
                None => &[],
            };
            if usual_path.is_some_and(|path| path.iter().all(|test| test.decide(attributes) == Some(test.outcome))) {
                return Some(self.dull);
            }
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

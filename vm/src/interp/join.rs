//! An inner loop that looks for the elements equal to something, as in `[for b in all : b if b.name == a.name]`.
//!
//! One false operand decides a `&&` and drops the faults of the other, whichever comes first. So only the
//! elements that pass such an `==` need to be looked at, and an index finds them.

use super::Machine;
use super::frame::Scope;
use super::positions::{LazyPositions, Positions};
use crate::bytecode::{Branch, Decision, Place};
use crate::operator::BinaryOp;
use crate::value::Value;

/// The elements that can add something to a loop's result.
pub(super) struct Join<'v> {
    positions: &'v Positions,
    candidate: Option<usize>,
}

impl Join<'_> {
    /// The first of them from `start` on, or else `end`.
    #[inline]
    pub fn next(&mut self, start: usize, end: usize) -> usize {
        while let Some(passed) = self.candidate.filter(|&candidate| candidate < start) {
            self.candidate = self.positions.after(passed);
        }
        self.candidate.map_or(end, |candidate| candidate.min(end))
    }
}

impl Machine<'_> {
    /// The join for a decision whose answer `dull` adds nothing. `scope` is as for a sweep.
    pub(super) fn join_on<'v>(
        &self,
        (decision, dull): (&Decision, bool),
        elements: &[Value],
        index: &'v LazyPositions,
        scope: Scope,
    ) -> Option<Join<'v>> {
        // Chosen by the code alone, since every run of the loop shares the index.
        let variable = |place| match place {
            Place::Local(slot) | Place::LocalAttr(slot, _) => usize::from(slot).checked_sub(scope.variables.len()),
            _ => None,
        };
        let (key, wanted) = decision.tests.iter().enumerate().find_map(|(number, test)| {
            let [left, right] = test.operands;
            let sides = match (variable(left), variable(right)) {
                (Some(1), None) => (left, right),
                (None, Some(1)) => (right, left),
                _ => return None,
            };
            let is_equality = matches!(test.op, BinaryOp::Equal | BinaryOp::NotEqual);
            (is_equality && forces(decision, number, test.op == BinaryOp::NotEqual, dull)).then_some(sides)
        })?;
        let wanted = self.read(wanted, scope).filter(|wanted| wanted.is_plain() && !wanted.is_null())?;
        let positions = index.get(elements, |element| match key {
            Place::LocalAttr(_, name) => self.chunk.attributes[name as usize].find_in(element),
            _ => Some(element),
        })?;
        Some(Join { positions, candidate: positions.first(wanted) })
    }
}

/// Whether this outcome of one test gives this answer, whatever the other tests give.
fn forces(decision: &Decision, number: usize, outcome: bool, answer: bool) -> bool {
    // Branches lead only forward, so one pass finds the tests that can be reached.
    let mut reached = 1_u64;
    for (index, test) in decision.tests.iter().enumerate() {
        let outcomes = [false, true].into_iter().filter(|&each| index != number || each == outcome);
        for branch in outcomes.filter(move |_| reached >> index & 1 == 1).map(|each| test.next[usize::from(each)]) {
            match branch {
                Branch::Test(next) => reached |= 1 << next,
                Branch::Answer(other) if other != answer => return false,
                Branch::Answer(_) => {}
            }
        }
    }
    true
}

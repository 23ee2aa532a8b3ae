//! The ops that skip general code when the values at hand are ordinary ones.

use std::sync::atomic::Ordering::Relaxed;

use super::Machine;
use super::frame::{Cell, Scope, Slot};
use super::operators::compare;
use crate::bytecode::{Branch, Decision, Pattern, Pc, Place};
use crate::regex;
use crate::value::{Value, View};
use crate::work;

/// The answer of a decision, given a way to read the left (0) and right (1) operand of each test.
#[inline(always)]
pub(super) fn follow<'v>(decision: &Decision, read: impl Fn(usize, usize) -> Option<&'v Value>) -> Option<bool> {
    let mut index = 0;
    loop {
        let test = decision.tests.get(index)?;
        let [if_false, if_true] = test.next;
        match if compare(test.op, read(index, 0)?, read(index, 1)?)? { if_true } else { if_false } {
            Branch::Test(next) => index = next.into(),
            Branch::Answer(answer) => return Some(answer),
        }
    }
}

impl<'a> Machine<'a> {
    #[inline]
    pub(super) fn cached<'v>(&mut self, cell: &'v Cell, pc: Pc) -> Option<&'v Value> {
        let (value, faults) = cell.result.get()?;
        if !faults.is_empty() {
            self.faults.adopt(faults, pc);
        }
        Some(value)
    }

    #[inline(never)]
    pub(super) fn store<'v>(&mut self, cell: &'v Cell, value: Slot, pc: Pc) -> &'v Value {
        let faults = &self.faults.as_slice()[self.faults_from(pc, 0)..];
        &cell.result.get_or_init(|| (value.into_value(), faults.to_vec())).0
    }

    #[inline(always)]
    pub(super) fn decide(&self, decision: &Decision, scope: Scope) -> Option<bool> {
        follow(decision, |test, side| self.read(decision.tests[test].operands[side], scope))
    }

    /// The value at a place, unless reading it takes general code or shortcuts are off.
    #[inline(always)]
    pub(super) fn read<'v>(&self, place: Place, scope: Scope<'v>) -> Option<&'v Value>
    where
        'a: 'v,
    {
        match place {
            _ if !self.is_unmarked => None,
            Place::LocalAttr(slot, name) => {
                self.chunk.attributes[name as usize].find_in(&scope.variables[usize::from(slot)])
            }
            Place::Local(slot) => Some(&scope.variables[usize::from(slot)]),
            Place::Const(index) => Some(&self.chunk.constants[index as usize]),
            Place::Input(index) => Some(self.inputs[index as usize]),
            Place::Cell(cell) => {
                scope.cell(cell).result.get().filter(|(_, faults)| faults.is_empty()).map(|(value, _)| value)
            }
        }
    }

    #[inline]
    pub(super) fn contains(&mut self, [list, wanted]: [&Value; 2], cell: Option<&Cell>, pc: Pc) -> Option<bool> {
        const QUICKER_TO_SCAN: usize = 12;
        /// Building the index costs about as much as this many scans.
        const SCANS_BEFORE_INDEX: u32 = 8;
        let is_ordinary = list.is_plain() && wanted.is_plain() && !wanted.is_null() && !self.operands_failed(pc);
        let elements = list.as_sequence().filter(|_| is_ordinary)?;
        if elements.len() > QUICKER_TO_SCAN {
            if let Some(cell) = cell
                && (cell.index.get().is_some() || cell.scans.fetch_add(1, Relaxed) >= SCANS_BEFORE_INDEX)
            {
                return Some(cell.index.get_or_init(|| elements.iter().cloned().collect()).contains(wanted));
            }
            // The function itself searches a set of strings by halves.
            if matches!(list.view(), View::Set(_)) && wanted.as_bytes().is_some() {
                return None;
            }
            work::add(2 * elements.len());
        }
        Some(elements.contains(wanted))
    }

    #[inline]
    pub(super) fn matches(&self, pattern: &Pattern, [source, text]: [&Value; 2], pc: Pc) -> Option<bool> {
        // Only the general call can be stopped in the middle of a search.
        const LONGEST: usize = 1024;
        let text = text.as_bytes().filter(|text| text.len() <= LONGEST && !self.operands_failed(pc))?;
        let compile = || regex::compile(source.as_str()?).ok().filter(|regex| !regex.mixes_groups());
        Some(pattern.regex.get_or_init(compile).as_ref()?.is_match(text))
    }
}

//! The ops that skip general code when the values at hand are ordinary ones.

use std::sync::atomic::Ordering::Relaxed;

use super::Machine;
use super::frame::{Cell, Scope, Slot};
use super::operators::compare;
use crate::bytecode::{Branch, Decision, Pattern, Pc, Place};
use crate::regex;
use crate::value::Value;

impl Machine<'_> {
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
        let mut test = decision.tests.first().filter(|_| self.is_unmarked)?;
        loop {
            let [left, right] = test.operands;
            let holds = compare(test.op, self.read(left, scope)?, self.read(right, scope)?)?;
            match test.next[usize::from(holds)] {
                Branch::Test(next) => test = &decision.tests[usize::from(next)],
                Branch::Answer(answer) => return Some(answer),
            }
        }
    }

    #[inline(always)]
    fn read<'r>(&'r self, place: Place, scope: Scope<'r>) -> Option<&'r Value> {
        match place {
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
            self.unpaid_steps += elements.len() / QUICKER_TO_SCAN;
        }
        Some(elements.contains(wanted))
    }

    #[inline]
    pub(super) fn matches(&self, pattern: &Pattern, [source, text]: [&Value; 2], pc: Pc) -> Option<bool> {
        let text = text.as_bytes().filter(|_| !self.operands_failed(pc))?;
        let compile = || regex::compile(source.as_str()?).ok().filter(|regex| !regex.mixes_groups());
        Some(pattern.regex.get_or_init(compile).as_ref()?.is_match(text))
    }
}

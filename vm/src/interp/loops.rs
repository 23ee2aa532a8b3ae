//! `for` expressions, as a whole: what comes before and after their iterations.

use crate::threads;
use rayon::prelude::*;
use smallvec::SmallVec;

use super::fault::{FaultKind, failed};
use super::frame::{Cell, Frame, Scope};
use super::gather::Gathered;
use super::iteration::BATCH;
use super::{Machine, Step};
use crate::bytecode::{Loop, Pc, Sink};
use crate::types::{Type, convert};
use crate::value::{Marks, Origins, Slot, Unknown, Value, View};
use crate::work;

/// A shorter loop is over before threads would pay for themselves.
const WORTH_THREADS: usize = 200_000;

/// One execution of a loop over a known collection.
#[derive(Clone, Copy)]
pub(super) struct Pass<'v> {
    pub each: &'v Loop,
    pub pc: Pc,
    /// Without its own marks.
    pub collection: &'v Value,
    pub is_secret: bool,
    pub outer: Scope<'v>,
    pub cells: &'v [Cell],
}

impl<'v> Pass<'v> {
    pub fn frame(&self) -> Frame<'v> {
        Frame::inside(self.outer, self.each.slots, self.cells)
    }

    /// The keys of the elements. A list or tuple has none.
    #[inline]
    pub fn keys(&self) -> &'v [Value] {
        match self.collection.view() {
            View::Map(record) | View::Object(record) => record.shape().keys(),
            View::Set(members) => members,
            _ => &[],
        }
    }
}

impl<'a> Machine<'a> {
    /// The result of a loop, and the op to go on with.
    #[inline(never)]
    pub(super) fn run_loop(&mut self, each: &Loop, given: &Value, outer: Scope, pc: Pc) -> Step<(Value, Pc)> {
        const SHALLOW: usize = 16;
        work::add(work::ALLOCATION + (each.slots + each.cells) * work::ELEMENT);
        let cells: SmallVec<[Cell; 1]> = (0..each.cells).map(|_| Cell::default()).collect();
        let pass =
            Pass { each, pc, collection: given.unmarked(), is_secret: !given.marks().is_empty(), outer, cells: &cells };
        let mut run = || match each.sink {
            Sink::Splat => Ok((self.splat(pass, given)?.marked(given.marks()), each.end)),
            _ => self.run_for(pass, given.marks()),
        };
        let (result, resume) = if outer.cells.len() < SHALLOW { run() } else { crate::stack::ensure(run) }?;
        Ok((self.within_limits(result, pc)?, resume))
    }

    fn run_for(&mut self, pass: Pass, marks: Marks) -> Step<(Value, Pc)> {
        let Pass { each, pc, collection, .. } = pass;
        let Some(elements) = collection.elements() else { return Ok((self.skip_loop(pass, marks)?, each.end)) };
        let (first_fault, raised) = (self.faults.len(), self.faults.raised);
        let mut gathered = self.gather(pass, elements.len())?;
        gathered.marks |= marks;

        // The probe can be left out if the filter gave a bool for a real element and raised nothing: it cannot fail.
        let probe_would_pass = !elements.is_empty() && self.faults.raised == raised && gathered.waits_for.is_none();
        if (each.always_probes || !probe_would_pass) && self.probe_filter(pass, first_fault)?.is_none() {
            return Ok((failed(Type::Dynamic).into_value(), each.end));
        }
        let is_unordered = self.is_unordered(collection);
        if is_unordered && matches!(each.sink, Sink::Tuple | Sink::Count | Sink::Groups) {
            return Ok((Value::from(Unknown::derived(Type::Dynamic, [collection])).marked(gathered.marks), each.end));
        }
        if let Some(reduced) =
            gathered.reduced().filter(|_| !self.operands_failed(pc) && self.faults.len() == first_fault)
        {
            return Ok((reduced, each.end + 1));
        }
        match gathered.sort_keys() {
            Some(_) if is_unordered => gathered.waits_for = Some(Origins::within([collection])),
            Some(repeated) => {
                self.raise(pc, FaultKind::DuplicateKey, [&repeated]);
                self.faults.reassign(self.faults.len() - 1, pc, pass.is_secret);
            }
            None => {}
        }
        Ok((gathered.finish(collection), each.end))
    }

    /// Whether this is a set that a real plan may know, and so find in another order, or with fewer elements.
    pub(super) fn is_unordered(&self, collection: &Value) -> bool {
        collection.has_unknown_length() && self.is_unknown_only_offline(collection)
    }

    /// The result for a collection that is unknown, or is none at all.
    #[cold]
    fn skip_loop(&mut self, pass: Pass, collection_marks: Marks) -> Step<Value> {
        let Pass { pc, collection, is_secret, .. } = pass;
        let (position, mut marks) = (self.faults.len(), Marks::NONE);
        match collection.as_unknown() {
            Some(unknown) if unknown.ty == Type::Dynamic => {}
            Some(unknown) if !unknown.ty.is_primitive() => {
                marks = self.probe_filter(pass, position)?.map_or(marks, |filter| filter | collection_marks);
            }
            None if collection.is_null() => self.raise(pc, FaultKind::NullCollection, [collection]),
            _ => self.raise(pc, FaultKind::NotIterable, [collection]),
        }
        self.faults.reassign(position, pc, is_secret);
        Ok(Value::from(Unknown::derived(Type::Dynamic, [collection])).marked(marks))
    }

    /// HCL tries the `if` once with unknown loop variables, so `[for x in [] : x if 2]` fails.
    /// If it does, its faults replace those of the iterations. If not, this gives its marks.
    fn probe_filter(&mut self, pass: Pass, first_fault: usize) -> Step<Option<Marks>> {
        let Some(filter) = pass.each.filter else { return Ok(Some(Marks::NONE)) };
        let position = self.faults.len();
        let unknown = failed(Type::Dynamic);
        let mut frame = pass.frame();
        frame.bind(Some(Slot::lent(&unknown)), &unknown);
        let result = self.execute(&mut frame, filter.start)?;
        if result.is_null() {
            self.raise(pass.pc, FaultKind::AlwaysNullFilter, [&*result]);
        } else if convert(&result, &Type::Bool).is_err() {
            self.raise(pass.pc, FaultKind::Filter, [&*result]);
        }
        let has_passed = self.faults.len() == position;
        if !has_passed {
            self.faults.reassign(position, pass.pc, false);
            self.faults.drop_range(first_fault..position);
        }
        Ok(has_passed.then(|| result.marks()))
    }

    /// Runs the body on every element, on several threads if there are enough of them.
    pub(super) fn gather(&mut self, pass: Pass, length: usize) -> Step<Gathered> {
        if length < WORTH_THREADS || !pass.outer.cells.is_empty() {
            return self.iterate(pass, 0..length);
        }
        // The first batch fills the cells, so that the threads do not each compute them.
        let mut whole = self.iterate(pass, 0..BATCH)?;
        let share = (length - BATCH).div_ceil(4 * threads::count());
        let starts: Vec<usize> = (BATCH..length).step_by(share).collect();
        let run_share = |start: usize| {
            let _meter = work::Meter::start(self.context.steps_left());
            let mut machine =
                Machine::new(self.segment, self.inputs, self.context, self.is_unmarked, self.doubts_types);
            let gathered = crate::stack::ensure(|| machine.iterate(pass, start..length.min(start + share)))?;
            machine.settle_steps(pass.pc).map(|()| (gathered, machine.faults))
        };
        for (gathered, faults) in starts.into_par_iter().map(run_share).collect::<Step<Vec<_>>>()? {
            whole.append(gathered);
            self.faults.adopt(faults.as_slice(), pass.pc);
            self.faults.raised += faults.raised;
        }
        Ok(whole)
    }
}

/// The key of the element at `index`, given [`Pass::keys`].
#[inline(always)]
pub(super) fn key_at(keys: &[Value], index: usize) -> Slot<'_> {
    keys.get(index).map_or_else(|| Slot::own(index.into()), Slot::lent)
}

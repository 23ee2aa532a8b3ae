//! Cuts the arguments of a call down to what is sought in its result.
//!
//! A loop that slices or merges a large collection for each element is quadratic, though it reads one element of each
//! result. With only that element left in the arguments, the same general code gives the same answer. An error quotes
//! its operands, so those of a call that will fail are left whole.

use foldhash::HashSet;
use smallvec::SmallVec;

use super::Machine;
use super::frame::{Cell, Stack};
use super::positions::Positions;
use crate::bytecode::{Narrowing, Pc};
use crate::value::{Record, Shape, Slot, Value, View};
use crate::work;

/// Up to this many keys, merging is as quick as narrowing.
const QUICKER_TO_MERGE: usize = 16;

impl Machine<'_> {
    /// Runs an [`Op::Narrow`](crate::bytecode::Op::Narrow).
    #[inline(never)]
    pub(super) fn narrow(&mut self, narrowing: Narrowing, cell: Option<&Cell>, stack: &mut Stack, pc: Pc) {
        let count = self.segment.operands_of(pc).len();
        let operands = stack.top(count);
        if !self.doubts_types && !self.operands_failed(pc) && operands.iter().all(|operand| operand.is_plain()) {
            match narrowing {
                Narrowing::Slice => cell.and_then(|cell| slice(operands, cell)),
                Narrowing::MatchKeys => cell.and_then(|cell| match_keys(operands, cell)),
                Narrowing::Merge { has_default } => merge(operands, has_default),
            };
        }
        // The general code evaluates what is sought again, and raises its faults in their turn.
        self.faults.truncate(self.faults_from(pc, count - 1));
        stack.pop();
    }

    /// `length(merge(...))`, where the arguments are ordinary records.
    #[inline(never)]
    pub(super) fn count_keys(&self, operands: &[Slot], pc: Pc) -> Option<usize> {
        let records = operands.iter().map(|operand| operand.as_record()).collect::<Option<SmallVec<[Record; 4]>>>()?;
        let largest = records.iter().map(|record| record.shape()).max_by_key(|shape| shape.keys().len())?;
        if largest.keys().len() <= QUICKER_TO_MERGE || self.operands_failed(pc) {
            return None;
        }
        let others = records.iter().map(|record| record.shape()).filter(|shape| !shape.is(largest));
        let keys = others.flat_map(Shape::keys).inspect(|_| work::add(work::ELEMENT));
        Some(largest.keys().len() + keys.filter(|key| largest.position(key).is_none()).collect::<HashSet<_>>().len())
    }
}

/// `list, start, end, sought` becomes all of a list that holds what is sought if the slice does.
fn slice(operands: &mut [Slot], cell: &Cell) -> Option<()> {
    let [list, start, end, sought] = operands else { return None };
    let (View::List(elements) | View::Tuple(elements)) = list.view() else { return None };
    let bound = |value: &Value| usize::try_from(value.as_number()?.to_i64()?).ok();
    let range = bound(start)?..bound(end)?;
    if elements.get(range.clone()).is_none() || sought.is_null() {
        return None;
    }
    let positions = cell.index.get(elements.len(), || Some(Positions::of(elements)))?;
    let found = positions.all(sought).find(|&at| at >= range.start).filter(|&at| at < range.end);
    *list = Slot::own(Value::tuple(found.map(|at| elements[at].clone())));
    (*start, *end) = (Slot::own(0_usize.into()), Slot::own(usize::from(found.is_some()).into()));
    Some(())
}

/// The first two of `values, keys, sought, sought` keep only the pairs that match.
fn match_keys(operands: &mut [Slot], cell: &Cell) -> Option<()> {
    let [values, keys, _, sought] = operands else { return None };
    let (View::List(all_values), View::List(all_keys)) = (values.view(), keys.view()) else { return None };
    let key_type = keys.element_type().filter(|&ty| sought.element_type().is_none_or(|other| other == ty))?;
    let sought = sought.as_sequence()?;
    let needs_no_conversion = |key: &Value| key_type.is_primitive() && key.has_type(key_type) && !key.is_null();
    if all_values.len() != all_keys.len() || !sought.iter().all(needs_no_conversion) {
        return None;
    }
    let positions = cell.index.get(all_keys.len(), || Some(Positions::of(all_keys)))?;
    let distinct: HashSet<&Value> = sought.iter().collect();
    let mut kept: Vec<usize> = distinct.into_iter().flat_map(|key| positions.all(key)).collect();
    kept.sort_unstable();
    let cut = |list: &Value, all: &[Value]| {
        Some(Slot::own(Value::list(list.element_type()?.clone(), kept.iter().map(|&at| all[at].clone()))))
    };
    (*values, *keys) = (cut(values, all_values)?, cut(keys, all_keys)?);
    Some(())
}

/// Each large record of `records..., key` keeps only that key.
fn merge(operands: &mut [Slot], has_default: bool) -> Option<()> {
    let (key, records) = operands.split_last_mut().filter(|(key, _)| key.is_string() && !key.is_null())?;
    let is_absent = |value: &Value| value.is_null() && (value.is_dynamic() || value.ty().is_record());
    if !records.iter().all(|record| record.as_record().is_some() || is_absent(record)) {
        return None;
    }
    // The error for a missing key suggests one of the others.
    if !has_default && !records.iter().any(|record| record.as_record().is_some_and(|it| it.find(key).is_some())) {
        return None;
    }
    for slot in records {
        if let Some(record) = slot.as_record().filter(|record| record.values().len() > QUICKER_TO_MERGE) {
            let found = record.find(key);
            let shape = Shape::new(found.map(|_| Value::clone(key)));
            *slot = Slot::own(Value::record_of(slot.element_type().cloned(), shape, found.cloned().into_iter()));
        }
    }
    Some(())
}

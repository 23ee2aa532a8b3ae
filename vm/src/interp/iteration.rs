//! The iterations of a loop.

use std::cell::OnceCell;
use std::ops::Range;

use smallvec::SmallVec;

use super::fault::FaultKind;
use super::frame::{Frame, Scope};
use super::gather::Gathered;
use super::join::Candidates;
use super::loops::{Pass, key_at};
use super::sweep::Sweep;
use super::{Machine, Step, stop};
use crate::bytecode::{AttributeName, Decision, Loop, Op, Pc, Sink};
use crate::types::{Type, convert};
use crate::value::{Slot, Value, prefetch};
use crate::work;

/// Limits and interruption are checked after this many iterations.
pub(super) const BATCH: usize = 4096;
/// The ticks for an iteration, apart from its ops.
const ITERATION: usize = 10;
/// A [`Sweep`] reads cells and cannot fill them, so this many ordinary iterations come first.
const BEFORE_SKIPPING: usize = 8;

/// The filter, key or value of a loop.
#[derive(Clone, Copy)]
struct Part<'a> {
    start: Pc,
    form: Form<'a>,
}

/// The commonest parts need no stack.
#[derive(Clone, Copy)]
enum Form<'a> {
    Variable(usize),
    Attribute(usize, &'a AttributeName),
    Decision(&'a Decision),
    Code,
}

/// How a loop gets past the elements that add nothing to its result.
enum Skip<'v> {
    Nothing,
    Sweep(Sweep<'v>),
    Join(Candidates<'v>),
}

struct Body<'a> {
    filter: Option<Part<'a>>,
    key: Option<Part<'a>>,
    value: Part<'a>,
}

impl<'a> Machine<'a> {
    /// Runs the body on a range of the elements.
    pub(super) fn iterate<'v>(&mut self, pass: Pass<'v>, range: Range<usize>) -> Step<Gathered>
    where
        'a: 'v,
    {
        let (each, elements) = (pass.each, pass.collection.elements().unwrap_or_default());
        let keys = pass.keys();
        let mut gathered = Gathered::new(each, pass.collection, range.len());
        let body = Body {
            filter: each.filter.map(|filter| self.part(filter.start)),
            key: each.key.filter(|_| gathered.wants_keys()).map(|key| self.part(key.start)),
            value: self.part(each.value),
        };
        let reads_key = each.reads_key || each.sink == Sink::SameKeys && body.key.is_some();
        let mut frame = pass.frame();
        let cells = OnceCell::new();
        let (first_fault, mut index) = (self.faults.len(), range.start);
        let mut skip = match &each.join {
            Some(join) if self.is_unmarked => {
                self.candidates(join, pass, &mut frame)?.map_or(Skip::Nothing, Skip::Join)
            }
            _ => Skip::Nothing,
        };

        while index < range.end {
            let length = match skip {
                Skip::Nothing if index == range.start => BEFORE_SKIPPING,
                Skip::Nothing | Skip::Sweep(_) => BATCH,
                Skip::Join(_) => range.len(),
            };
            let end = range.end.min(index + length);
            // A join is charged below, for only the elements that it visits.
            if !matches!(skip, Skip::Join(_)) {
                work::add((end - index) * ITERATION);
            }
            while index < end {
                let next = match &mut skip {
                    Skip::Nothing => index,
                    Skip::Sweep(sweep) => sweep.run(elements, index, end),
                    Skip::Join(join) => {
                        work::add(ITERATION);
                        join.next(index, end)
                    }
                };
                if next != index {
                    if body.filter.is_none() {
                        gathered.add_neutral(next - index);
                    }
                    index = next;
                    if index == end {
                        break;
                    }
                }
                prefetch::contents_after(elements, index);
                if reads_key {
                    prefetch::elements_after(keys, index);
                }
                let key = || key_at(keys, index);
                let position = self.faults.len();
                frame.bind(reads_key.then(key), &elements[index]);
                self.iterate_once(&body, &mut frame, &mut gathered, pass)?;
                if self.faults.len() != position {
                    self.faults.end_iteration(first_fault, position, pass.pc, &key(), pass.is_secret);
                }
                index += 1;
                self.pay_if_due(pass.pc)?;
            }
            self.pay_if_due(pass.pc)?;
            if index < range.end {
                skip = body.skip_condition(&gathered).map_or(Skip::Nothing, |(decision, skip_on)| {
                    let cells = cells.get_or_init(|| SmallVec::<[_; 4]>::from_slice(&frame.cells));
                    let scope = Scope { variables: pass.outer.variables, cells };
                    Skip::Sweep(self.sweep(decision, skip_on, &elements[index], scope))
                });
            }
        }
        Ok(gathered)
    }

    /// Recognises a part that is a single op.
    fn part(&self, start: Pc) -> Part<'a> {
        let segment = self.segment;
        let (form, end) = match segment.code[start as usize] {
            Op::Local(slot) => (Form::Variable(slot.into()), start + 1),
            Op::LocalAttr(slot, name) => (Form::Attribute(slot.into(), &segment.attributes[name]), start + 1),
            Op::Decide(index) => (Form::Decision(&segment.decisions[index]), segment.decisions[index].end),
            _ => (Form::Code, start),
        };
        Part { start, form: if let Op::Return = segment.code[end as usize] { form } else { Form::Code } }
    }

    #[inline(always)]
    fn iterate_once<'v>(&mut self, body: &Body, frame: &mut Frame<'v>, gathered: &mut Gathered, pass: Pass) -> Step<()>
    where
        'a: 'v,
    {
        let Pass { each, pc, .. } = pass;
        if let Some(filter) = body.filter {
            let kept = self.evaluate(frame, filter)?;
            let kept = kept.as_bool().or_else(|| self.convert_part(each, &kept, Type::Bool, gathered, pc)?.as_bool());
            if kept != Some(true) {
                return Ok(());
            }
        }
        if let Some(key) = body.key {
            let key = self.evaluate(frame, key)?;
            let key = if key.is_string() {
                Some(key.into_value())
            } else {
                self.convert_part(each, &key, Type::String, gathered, pc)
            };
            let Some(key) = key else { return Ok(()) };
            gathered.push_key(key);
        }
        let value = self.evaluate(frame, body.value)?;
        gathered.push(value, &self.context.limits).map_err(|halt| stop(halt, pc))
    }

    #[inline(always)]
    fn evaluate<'v>(&mut self, frame: &mut Frame<'v>, part: Part) -> Step<Slot<'v>>
    where
        'a: 'v,
    {
        match part.form {
            Form::Variable(slot) => Ok(frame.slots[slot].clone()),
            Form::Attribute(slot, name)
                if let Some(attribute) = frame.slots[slot].part(
                    #[inline(always)]
                    |it| name.find_in(it),
                ) =>
            {
                Ok(attribute)
            }
            Form::Decision(decision) if let Some(answer) = self.decide(decision, frame.scope()) => {
                Ok(Slot::bool(answer))
            }
            _ => self.execute(frame, part.start),
        }
    }

    /// Converts a filter or a key. If it is unknown or unusable, so is the result of the whole loop.
    #[cold]
    fn convert_part(&mut self, each: &Loop, given: &Value, ty: Type, gathered: &mut Gathered, pc: Pc) -> Option<Value> {
        gathered.marks |= given.marks();
        let converted = convert(given.unmarked(), &ty).ok();
        // Only the filter of a `{ for }` has its type checked while it is unknown.
        let is_wrong = given.is_known() || converted.is_none() && ty == Type::Bool && each.key.is_some();
        let converted = converted.filter(|value| value.is_known() && !value.is_null());
        if converted.is_none() {
            // Once the result is unknown, HCL reports no more of these.
            if is_wrong && gathered.waits_for.is_none() {
                self.raise(pc, if ty == Type::Bool { FaultKind::Filter } else { FaultKind::LoopKey }, [given]);
            }
            gathered.waits_for.get_or_insert_default().add_within(given);
        }
        converted
    }
}

impl<'a> Body<'a> {
    /// The body's first decision, and the answer that means that an element adds nothing to the result.
    fn skip_condition(&self, gathered: &Gathered) -> Option<(&'a Decision, bool)> {
        match (self.filter.map(|filter| filter.form), self.value.form) {
            (Some(Form::Decision(filter)), _) => Some((filter, false)),
            (None, Form::Decision(value)) => Some((value, gathered.neutral()?)),
            _ => None,
        }
    }
}

//! The dispatch loop. Each op's common case is here or inlined here, and the rest is in the module of its topic.

use super::fault::{FaultKind, failed};
use super::frame::Frame;
use super::{Machine, Step};
use crate::bytecode::{Op, Pc};
use crate::types::Type;
use crate::value::{Slot, Value};
use crate::work;

impl<'a> Machine<'a> {
    /// Runs from `next` to the [`Op::Return`] that ends that run of ops.
    pub(super) fn execute<'v>(&mut self, frame: &mut Frame<'v>, mut next: Pc) -> Step<Slot<'v>>
    where
        'a: 'v,
    {
        let (segment, code, mut ops) = (self.segment, self.segment.code.as_slice(), 0);
        let (scope, mut stack) = frame.split();
        loop {
            let pc = next;
            next += 1;
            ops += 1;
            match code[pc as usize] {
                Op::Const(index) => stack.push(Slot::lent(&segment.constants[index])),
                Op::Input(index) => stack.push(Slot::lent(self.inputs[index.index()])),
                Op::Local(slot) => stack.push(scope.variables[usize::from(slot)].clone()),
                Op::LocalAttr(slot, name) => stack.push(self.attribute(&scope.variables[usize::from(slot)], name, pc)),
                Op::Attr(name) => {
                    let attribute = self.attribute(&stack.top(1)[0], name, pc);
                    stack.replace(1, attribute);
                }
                Op::Index(cell) => {
                    let element = self.index(stack.top(2), cell.map(|cell| scope.cell(cell)), pc);
                    stack.replace(2, element);
                }

                Op::Tuple(count) => {
                    let tuple = Value::tuple(stack.top(count as usize).iter_mut().map(|slot| slot.take().into_value()));
                    stack.replace(count as usize, Slot::own(self.within_limits(tuple, pc)?));
                }
                Op::Object(layout) => {
                    let layout = &segment.layouts[layout];
                    let operands = stack.top(layout.order.len());
                    let values = layout.order.iter().map(|&operand| operands[operand as usize].take().into_value());
                    let object = Value::object_of(layout.shape.clone(), values);
                    stack.replace(layout.order.len(), Slot::own(self.within_limits(object, pc)?));
                }
                Op::Entries(count) | Op::DistinctEntries(count) => {
                    let object = self.object(stack.top(2 * count as usize), pc);
                    stack.replace(2 * count as usize, Slot::own(self.within_limits(object, pc)?));
                }
                Op::Template(count) => {
                    let text = self.template(stack.top(count as usize), pc)?;
                    stack.replace(count as usize, Slot::own(text));
                    self.pay_if_due(pc)?;
                }
                Op::Join => {
                    let text = self.join(&stack.pop(), pc)?;
                    stack.push(Slot::own(text));
                }

                Op::Unary(op) => {
                    let result = self.unary(op, stack.peek(), pc);
                    stack.replace(1, result);
                }
                Op::Binary(op) => {
                    let result = self.binary(op, stack.peek(), pc);
                    stack.replace(2, result);
                    self.pay_if_due(pc)?;
                }
                Op::Select => {
                    let chosen = self.select(stack.top(3), pc);
                    stack.replace(3, chosen);
                    self.pay_if_due(pc)?;
                }

                Op::Call(call) => {
                    self.call(&segment.calls[call], &mut stack, pc)?;
                    self.pay_if_due(pc)?;
                }
                Op::Convert(constraint) => {
                    let converted = self.convert(&stack.pop(), &segment.constraints[constraint], pc);
                    stack.push(converted);
                    self.pay_if_due(pc)?;
                }
                Op::Opaque(count) => {
                    let result = self.opaque(stack.top(count as usize), pc);
                    stack.replace(count as usize, result);
                }
                Op::Fail(error) => {
                    self.faults.truncate(self.faults_from(pc, 0));
                    self.raise(pc, FaultKind::Foreseen(error), []);
                    stack.replace(segment.operands_of(pc).len(), failed(Type::Dynamic));
                }
                Op::Try(end) => {
                    if let Some(value) = self.attempt(stack.pop(), pc) {
                        stack.push(value);
                        next = end;
                    }
                }
                Op::LastTry => {
                    let value = self.last_attempt(stack.pop(), pc);
                    stack.push(value);
                }
                Op::Can => {
                    let answer = self.can(stack.peek(), pc);
                    stack.replace(1, answer);
                }

                Op::Loop(index) => {
                    let (result, resume) = self.run_loop(&segment.loops[index], &stack.pop(), scope, pc)?;
                    stack.push(Slot::own(result));
                    next = resume;
                }
                Op::Return => {
                    work::add(ops * work::OP);
                    return Ok(stack.pop());
                }

                Op::SkipIf(decisive, end) => {
                    if self.is_unmarked && stack.peek::<1>()[0].as_bool() == Some(decisive) {
                        next = end;
                    }
                }
                Op::SkipThen(end) => {
                    if self.is_unmarked && stack.peek::<1>()[0].as_bool() == Some(false) {
                        stack.push(Slot::NULL);
                        next = end;
                    }
                }
                Op::SkipElse(ty, end) => {
                    let [condition, then] = stack.peek();
                    if self.is_unmarked && condition.as_bool() == Some(true) && ty.is_type_of(then) {
                        stack.push(Slot::NULL);
                        next = end;
                    }
                }
                Op::Cached(cell, end) => {
                    if let Some(value) = self.cached(scope.cell(cell), pc) {
                        stack.push(Slot::lent(value));
                        next = end;
                    }
                }
                Op::Store(cell) => {
                    let value = self.store(scope.cell(cell), stack.pop(), pc);
                    stack.push(Slot::lent(value));
                }
                Op::Decide(decision) => {
                    let decision = &segment.decisions[decision];
                    if let Some(answer) = self.decide(decision, scope) {
                        stack.push(Slot::bool(answer));
                        next = decision.end;
                    }
                }
                Op::Search(search, cell) => {
                    if let Some(result) = self.search(search, stack.peek(), cell.map(|cell| scope.cell(cell)), pc) {
                        stack.replace(2, result);
                        next += Op::SKIPPED_BY_SEARCH;
                    }
                }
                Op::Extend(records, layout) => {
                    let layout = &segment.layouts[layout];
                    let count = usize::from(records) + layout.order.len();
                    if let Some(object) = self.extend(stack.top(count), layout) {
                        stack.replace(count, Slot::own(self.within_limits(object, pc)?));
                        next += Op::SKIPPED_BY_EXTEND;
                    }
                }
                Op::Prepare(collection) => {
                    if let Some(converted) = super::shortcuts::prepared(stack.peek::<1>()[0], collection) {
                        stack.replace(1, Slot::own(converted));
                    }
                }
                Op::Narrow(narrowing, cell) => {
                    self.narrow(narrowing, cell.map(|cell| scope.cell(cell)), &mut stack, pc)
                }
                Op::CountKeys => {
                    let records = segment.operands_of(pc).len();
                    if let Some(count) = self.count_keys(stack.top(records), pc) {
                        stack.replace(records, Slot::own(count.into()));
                        next += Op::SKIPPED_BY_COUNT;
                    }
                }
                Op::Matches(pattern) => {
                    let pattern = &segment.patterns[pattern];
                    if let Some(answer) = self.matches(pattern, stack.peek(), pc) {
                        stack.replace(2, Slot::bool(answer));
                        next = pattern.end;
                    }
                }
            }
        }
    }
}

//! Function calls, `try` and `can`.

use smallvec::SmallVec;

use super::fault::{FaultKind, failed};
use super::frame::Stack;
use super::operators::differ_only_in_type;
use super::{Machine, Step, stop};
use crate::builtins::{CallError, Function};
use crate::bytecode::{CallSite, Op, Pc};
use crate::types::{Constraint, Type};
use crate::value::{Marks, Origins, Outline, Slot, Unknown, Value};

impl Machine<'_> {
    /// Replaces the arguments on the stack with the result.
    #[inline(always)]
    pub(super) fn call(&mut self, call: &CallSite, stack: &mut Stack, pc: Pc) -> Step<()> {
        const FEW: usize = 4;
        let operands = &*stack.top(call.count);
        if operands.len() > FEW || call.expands || self.doubts_types || self.operands_failed(pc) {
            let result = self.call_in_general(call, operands, pc)?;
            stack.replace(call.count, result);
            return Ok(());
        }
        if let ([only], Some(shortcut)) = (operands, call.function.shortcut)
            && let Some(result) = shortcut(only)
        {
            stack.replace(1, Slot::own(result));
            return Ok(());
        }
        let null = Slot::NULL;
        let args: [&Value; FEW] = std::array::from_fn(|index| &**operands.get(index).unwrap_or(&null));
        let args = &args[..operands.len()];
        match call.function.call(args, self.context) {
            Ok(value) => stack.replace(call.count, Slot::own(value)),
            Err(error) => {
                let result = self.failed_call(error, args, args, pc)?;
                stack.replace(call.count, result);
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn call_in_general(&mut self, call: &CallSite, operands: &[Slot], pc: Pc) -> Step<Slot<'static>> {
        let args: SmallVec<[&Value; 8]> = operands.iter().map(|operand| &**operand).collect();
        match args.split_last() {
            Some((last, fixed)) if call.expands => self.call_expanded(call, fixed, last, pc),
            _ if self.operands_failed(pc) => Ok(self.abandon(call, &args, pc)),
            _ if self.doubts_types && call.function.id == Function::Contains && hangs_on_types(&args) => {
                let unknown = Unknown::new(Type::Bool, Origins::of_schema()).not_null();
                Ok(Slot::own(Value::from(unknown).marked(Marks::within(args))))
            }
            _ => self.invoke(call, &args, &args, pc),
        }
    }

    /// A call is not made once an argument has failed, but the others must still fit their parameters.
    #[inline(never)]
    fn abandon(&mut self, call: &CallSite, args: &[&Value], pc: Pc) -> Slot<'static> {
        let is_sound = |&index: &usize| self.faults_from(pc, index) == self.faults_from(pc, index + 1);
        let mut sound = (0..args.len()).filter(is_sound);
        if let Some(error) = sound.find_map(|index| call.function.param(index)?.convert(index, args[index]).err()) {
            self.raise(pc, FaultKind::Call(Box::new(error)), args.iter().copied());
        }
        failed(Type::Dynamic)
    }

    fn invoke(&mut self, call: &CallSite, args: &[&Value], written: &[&Value], pc: Pc) -> Step<Slot<'static>> {
        let result = call.function.call(args, self.context);
        result.map(Slot::own).or_else(|error| self.failed_call(error, args, written, pc))
    }

    #[inline(never)]
    fn failed_call(&mut self, error: CallError, args: &[&Value], written: &[&Value], pc: Pc) -> Step<Slot<'static>> {
        match error {
            CallError::Halt(halt) => Err(stop(halt, pc)),
            CallError::Unfit(index, error)
                if !self.context.semantics.is_console() && error.may_pass_in_plan(args[index]) =>
            {
                Ok(Slot::own(undecided(args.iter().copied())))
            }
            error => {
                self.raise(pc, FaultKind::Call(Box::new(error)), written.iter().copied());
                Ok(failed(Type::Dynamic))
            }
        }
    }

    #[inline(never)]
    fn call_expanded(&mut self, call: &CallSite, fixed: &[&Value], last: &Value, pc: Pc) -> Step<Slot<'static>> {
        let written: SmallVec<[&Value; 6]> = fixed.iter().copied().chain([last]).collect();
        let has_failed = self.faults_from(pc, fixed.len()) < self.faults.len();
        let Some(elements) = last.unmarked().as_sequence().filter(|_| !has_failed) else {
            // The expansion comes first, and without it the other arguments are not even looked at.
            self.faults.drop_range(self.faults_from(pc, 0)..self.faults_from(pc, fixed.len()));
            if has_failed {
                return Ok(failed(Type::Dynamic));
            }
            if !last.is_known() && (last.is_dynamic() || last.ty().is_sequence()) {
                return Ok(Slot::own(Unknown::derived(Type::Dynamic, written).into()));
            }
            self.raise(pc, FaultKind::Expansion(fixed.len()), written);
            return Ok(failed(Type::Dynamic));
        };
        if self.operands_failed(pc) {
            return Ok(self.abandon(call, fixed, pc));
        }
        if self.is_unordered(last.unmarked()) {
            return Ok(Slot::own(undecided(written.iter().copied())));
        }
        let marked: Vec<Value>;
        let elements = if last.marks().is_empty() {
            elements
        } else {
            marked = elements.iter().map(|element| element.clone().marked(last.marks())).collect();
            &marked
        };
        self.invoke(call, &fixed.iter().copied().chain(elements).collect::<Vec<_>>(), &written, pc)
    }

    /// The result of a function that only a provider could run. The last operand stands for that.
    #[inline(never)]
    pub(super) fn opaque(&mut self, operands: &[Slot], pc: Pc) -> Slot<'static> {
        let sources: SmallVec<[&Value; 6]> = operands.iter().map(|operand| &**operand).collect();
        let (result, args) = sources.split_last().expect("the result is an operand");
        let check = self.context.call_check.filter(|_| !self.operands_failed(pc));
        if let Some(error) = check.and_then(|check| check(self.segment.sites[pc as usize].span, args)) {
            self.raise(pc, FaultKind::Refused(Box::new(error)), args.iter().copied());
            return failed(Type::Dynamic);
        }
        let unknown = Unknown::derived(result.ty(), sources.iter().copied());
        Slot::own(Value::from(unknown).marked(Marks::within(sources)))
    }

    pub(super) fn convert(&mut self, value: &Value, constraint: &Constraint, pc: Pc) -> Slot<'static> {
        if !self.operands_failed(pc) {
            if !value.is_known() && !value.is_open_record() {
                // Not even its type is checked: `convert(var.unknown_number, bool)` is an unknown bool.
                return Slot::own(
                    Value::from(Unknown::derived(constraint.ty().clone(), [value])).marked(value.marks()),
                );
            }
            // Unlike a variable, this converts once before it fills in any default.
            match constraint.without_defaults().apply(&value.unmarked_deep()).and_then(|bare| constraint.apply(&bare)) {
                Ok(converted) => return Slot::own(converted.marked(value.deep_marks())),
                Err(error) => self.raise(pc, FaultKind::Conversion(Box::new(error)), [value]),
            }
        }
        failed(Type::Dynamic)
    }

    /// Drops the faults of the op's operand, and says whether it had any.
    #[inline]
    fn catch(&mut self, pc: Pc) -> bool {
        let first = self.faults_from(pc, 0);
        let has_failed = first < self.faults.len();
        if has_failed {
            self.faults.truncate(first);
        }
        has_failed
    }

    /// The result of `try`, unless this argument failed.
    #[inline]
    pub(super) fn attempt<'v>(&mut self, value: Slot<'v>, pc: Pc) -> Option<Slot<'v>> {
        (!self.catch(pc)).then(|| {
            if is_settled(&value) { value } else { Slot::own(Unknown::derived(Type::Dynamic, [&*value]).into()) }
        })
    }

    #[inline]
    pub(super) fn last_attempt<'v>(&mut self, value: Slot<'v>, pc: Pc) -> Slot<'v> {
        let cause = self.faults.as_slice().get(self.faults_from(pc, 0)).cloned();
        self.attempt(value, pc).unwrap_or_else(|| {
            let cause = cause.expect("an attempt fails only with a fault");
            self.raise(pc, FaultKind::EveryTryFailed(Box::new(cause)), []);
            failed(Type::Dynamic)
        })
    }

    #[inline]
    pub(super) fn can(&mut self, [value]: [&Value; 1], pc: Pc) -> Slot<'static> {
        let has_failed = self.catch(pc);
        if has_failed || is_settled(value) || self.is_certain_match(value, pc) {
            Slot::bool(!has_failed)
        } else {
            Slot::own(Unknown::derived(Type::Bool, [value]).into())
        }
    }

    /// Whether the operand of the `can` at `pc` is a `regex` that must match, in a string that was only read.
    ///
    /// Building the string there could fail too: `can(regex("a", "a${x}"))` is false if `x` turns out null.
    #[cold]
    fn is_certain_match(&self, value: &Value, pc: Pc) -> bool {
        let (segment, call) = (self.segment, pc - 1);
        let only_reads = |op: &Op| {
            matches!(op, Op::Const(_) | Op::Input(_) | Op::Local(_) | Op::LocalAttr(..) | Op::Attr(_) | Op::Index(_))
                || matches!(op, Op::Cached(..) | Op::Store(_) | Op::Matches(_))
        };
        let outline = value.unmarked().as_unknown().and_then(|unknown| unknown.outline.as_ref());
        let call = if matches!(segment.code[call as usize], Op::Store(_)) { call - 1 } else { call };
        outline.is_some_and(Outline::is_match)
            && matches!(segment.code[call as usize], Op::Call(site) if segment.calls[site].function.id == Function::Regex)
            && matches!(segment.operands_of(call), [_, subject]
                if segment.code[subject.start as usize..call as usize].iter().all(only_reads))
    }
}

/// Whether it is certain that the expression behind `value` will not fail once more is known.
/// An open record is a resource that exists, whatever its other attributes turn out to be.
#[inline]
fn is_settled(value: &Value) -> bool {
    value.is_wholly_known() || value.is_open_record()
}

/// Whether `contains` would find its value only after a conversion.
fn hangs_on_types(args: &[&Value]) -> bool {
    let [collection, wanted] = args else { return false };
    let elements = collection.unmarked().as_sequence().unwrap_or_default();
    elements.iter().any(|element| differ_only_in_type(element, wanted))
        && elements.iter().all(|element| element.equals(wanted) != Some(true))
}

/// An unknown of no type, with the origins and the marks of `sources`.
pub(super) fn undecided<'v>(sources: impl Iterator<Item = &'v Value> + Clone) -> Value {
    Value::from(Unknown::derived(Type::Dynamic, sources.clone())).marked(Marks::within(sources))
}

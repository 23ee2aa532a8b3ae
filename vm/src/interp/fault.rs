//! The log of errors that have been raised and not yet dropped.
//!
//! A fault holds no text, so one that `try` or `can` drops has cost little. Each belongs to an op, and the log
//! is in the order of those ops: the faults of an operand are the ones that belong to its run of ops.

use std::sync::LazyLock;

use smallvec::SmallVec;

use super::Machine;
use crate::builtins::CallError;
use crate::bytecode::Pc;
use crate::diagnostic::Diagnostic;
use crate::id::Id;
use crate::types::{ConvertError, Type};
use crate::value::{Slot, Value};
use crate::work;

/// One raised error.
#[derive(Clone)]
pub(super) struct Fault {
    /// The op that raised it.
    pub pc: Pc,
    /// The op that it belongs to now. A loop takes over those of each finished iteration.
    owner: Pc,
    pub kind: FaultKind,
    /// The values of the op's operands.
    pub operands: SmallVec<[Value; 2]>,
    /// The key of the current element of each loop that it came out of, innermost first.
    pub elements: Vec<Value>,
    /// It was raised in a loop over a marked collection, whose elements have no marks of their own.
    pub is_secret: bool,
}

/// What went wrong. A `usize` is the index of the operand at fault.
#[derive(Clone)]
pub(super) enum FaultKind {
    AttributeOfNull,
    NoSuchAttribute,
    NoSuchElement,
    IndexOfNull,
    InvalidIndex,
    InvalidOperand(usize, Type),
    NullOperand(usize),
    Arithmetic(crate::number::NumberError),
    NullCondition,
    ConditionType,
    InconsistentArms(Option<Box<ConvertError>>),
    NullKey(usize),
    KeyType(usize),
    RepeatedKey(usize),
    Interpolation(usize),
    Call(Box<CallError>),
    Expansion(usize),
    Conversion(Box<ConvertError>),
    Foreseen(Id<Diagnostic>),
    /// The arguments do not fit a provider's function.
    Refused(Box<Diagnostic>),
    EveryTryFailed(Box<Fault>),
    NullCollection,
    NotIterable,
    NullSplat,
    /// A splat of a list gave elements of several types.
    UnevenSplat,
    /// The `if` clause is null whatever the loop variables are.
    AlwaysNullFilter,
    Filter,
    LoopKey,
    DuplicateKey,
}

#[derive(Default)]
pub(super) struct FaultLog {
    faults: Vec<Fault>,
    /// How many were ever raised, dropped or not.
    pub raised: usize,
}

impl FaultLog {
    /// A million failing elements must not cost a million stored faults.
    const MOST_PER_LOOP: usize = 16;

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.faults.is_empty()
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.faults.len()
    }

    pub fn as_slice(&self) -> &[Fault] {
        &self.faults
    }

    /// Where the faults of the ops from `start` on begin in the log.
    #[inline]
    pub fn position(&self, start: Pc) -> usize {
        self.faults.partition_point(|fault| fault.owner < start)
    }

    pub fn drop_range(&mut self, positions: std::ops::Range<usize>) {
        self.faults.drain(positions);
    }

    #[inline]
    pub fn truncate(&mut self, position: usize) {
        self.faults.truncate(position);
    }

    /// Logs faults that were raised elsewhere, as those of the op at `owner`.
    pub fn adopt(&mut self, faults: &[Fault], owner: Pc) {
        work::add(faults.len().min(Self::MOST_PER_LOOP) * work::ALLOCATION);
        self.raised += faults.len();
        self.faults.extend(faults.iter().take(Self::MOST_PER_LOOP).map(|fault| Fault { owner, ..fault.clone() }));
    }

    /// Hands the faults from `position` on to their loop, whose own began at `first`.
    /// The ops of later iterations then cannot take them for theirs.
    #[cold]
    pub fn end_iteration(&mut self, first: usize, position: usize, owner: Pc, key: &Value, is_secret: bool) {
        self.faults.truncate(first + Self::MOST_PER_LOOP);
        for fault in self.faults.iter_mut().skip(position) {
            fault.owner = owner;
            fault.is_secret |= is_secret;
            fault.elements.push(key.clone());
        }
    }

    /// Hands the faults from `position` on to the op at `owner`.
    pub fn reassign(&mut self, position: usize, owner: Pc, is_secret: bool) {
        for fault in &mut self.faults[position..] {
            fault.owner = owner;
            fault.is_secret |= is_secret;
        }
    }
}

impl Machine<'_> {
    /// Logs a fault of the op at `pc`.
    #[inline(never)]
    pub(super) fn raise<'o>(&mut self, pc: Pc, kind: FaultKind, operands: impl IntoIterator<Item = &'o Value>) {
        let operands: SmallVec<_> = operands.into_iter().cloned().collect();
        work::add(3 * work::ALLOCATION + operands.len() * work::ELEMENT);
        self.faults.raised += 1;
        self.faults.faults.push(Fault { pc, owner: pc, kind, operands, elements: Vec::new(), is_secret: false });
    }

    /// Where the faults of operand `index` of the op at `pc`, and of those after it, begin in the log.
    #[inline]
    pub(super) fn faults_from(&self, pc: Pc, index: usize) -> usize {
        if self.faults.is_empty() {
            return 0;
        }
        self.segment.operands_of(pc).get(index).map_or(self.faults.len(), |operand| self.faults.position(operand.start))
    }

    /// Whether any operand of the op at `pc` came with a fault.
    #[inline]
    pub(super) fn operands_failed(&self, pc: Pc) -> bool {
        self.faults_from(pc, 0) < self.faults.len()
    }
}

/// The unknown that stands for the result of a failed op.
pub(super) fn failed(ty: Type) -> Slot<'static> {
    static COMMON: LazyLock<[Value; 4]> =
        LazyLock::new(|| [Type::Dynamic, Type::Bool, Type::Number, Type::String].map(Value::unknown));
    match ty {
        Type::Dynamic => Slot::lent(&COMMON[0]),
        Type::Bool => Slot::lent(&COMMON[1]),
        Type::Number => Slot::lent(&COMMON[2]),
        Type::String => Slot::lent(&COMMON[3]),
        other => Slot::own(Value::unknown(other)),
    }
}

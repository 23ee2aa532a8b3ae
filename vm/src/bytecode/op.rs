//! The instructions.

use super::{AttributeName, CallSite, Decision, Layout, Loop, Pattern};
use crate::diagnostic::Diagnostic;
use crate::id::Id;
use crate::operator::{BinaryOp, UnaryOp};
use crate::types::Constraint;
use crate::value::Value;

/// The position of an op in its segment.
pub type Pc = u32;

/// The position of a value among those that a chunk is run on.
pub type InputId = Id<RunInput>;

/// What an [`InputId`] finds. The caller holds the inputs, so this type only keeps their ids apart from others.
pub enum RunInput {}

/// A cell of a running loop, which keeps a value that is the same in every iteration.
#[derive(Clone, Copy, Debug)]
#[repr(C, packed)]
pub struct CellId {
    /// How many loops lie around the one that owns it.
    pub level: u8,
    /// Which of that loop's cells it is.
    pub index: u16,
}

/// A type that the compiler can tell from the text alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Primitive {
    /// `bool`.
    Bool,
    /// `number`.
    Number,
    /// `string`.
    String,
}

/// The functions that look for a value in a list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Search {
    /// `contains`.
    Contains,
    /// `index`.
    Index,
}

/// What a function's parameter converts its argument to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Collection {
    /// `list(any)`.
    List,
    /// `set(any)`.
    Set,
}

/// A call whose arguments can be cut down to what is sought in its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Narrowing {
    /// `contains(slice(...), sought)`.
    Slice,
    /// `matchkeys(values, keys, sought)`.
    MatchKeys,
    /// `merge(...)[sought]`, or `lookup` of it.
    Merge {
        /// Whether a missing key is no error.
        has_default: bool,
    },
}

/// One instruction.
///
/// An op that fails logs a fault, pushes the unknown that HCL would give, and lets the next op run.
///
/// The ops from [`Op::SkipIf`] on are shortcuts. Each stands before general code that gives the same result,
/// and falls through to it unless the values at hand are ordinary ones.
#[derive(Clone, Copy, Debug)]
pub enum Op {
    /// Pushes a constant.
    Const(Id<Value>),
    /// Pushes an input of the run.
    Input(InputId),
    /// Pushes the loop variable in this slot of the frame.
    Local(u16),
    /// Pushes an attribute of a loop variable.
    LocalAttr(u16, Id<AttributeName>),
    /// Replaces the top with one of its attributes.
    Attr(Id<AttributeName>),
    /// Pops a key and a collection, and pushes the element. With a cell, a large map gets a hash index.
    Index(Option<CellId>),
    /// Pops this many values into a tuple.
    Tuple(u32),
    /// Pops one value for each key of a layout into an object.
    Object(Id<Layout>),
    /// Pops this many pairs of key and value into an object.
    Entries(u32),
    /// [`Op::Entries`] for an object of a JSON file, where two equal keys are a fault.
    DistinctEntries(u32),
    /// Pops this many parts, and joins them into a string.
    Template(u32),
    /// Joins the tuple on top into a string, for `%{ for }`.
    Join,
    /// Applies an operator to the top.
    Unary(UnaryOp),
    /// Pops two operands, and pushes the result.
    Binary(BinaryOp),
    /// Pops both arms and the condition, and pushes the chosen arm in the type that both share.
    Select,
    /// Pops the arguments, and pushes the result.
    Call(Id<CallSite>),
    /// Converts the top to a constraint.
    Convert(Id<Constraint>),
    /// Pops this many values, and pushes an unknown that waits for them: the result of a provider's function.
    Opaque(u32),
    /// Fails with an error that the compiler foresaw, in place of the operands and their faults.
    Fail(Id<Diagnostic>),
    /// Jumps if the top came without a fault, and otherwise pops it and drops the faults.
    Try(Pc),
    /// Ends a `try`: if the top came with a fault, every argument has failed.
    LastTry,
    /// Replaces the top with whether it came without a fault.
    Can,
    /// Replaces the collection on top with the result of a loop, whose parts follow.
    Loop(Id<Loop>),
    /// Ends the chunk, or a part of a loop, with the top as its value.
    Return,

    /// Jumps if the top is this bool, which decides a `&&` or `||`.
    SkipIf(bool, Pc),
    /// If the condition on top is false, pushes null for the first arm and jumps to the second.
    SkipThen(Pc),
    /// If the condition is true and the first arm has the type of the second, pushes null for that one and jumps.
    SkipElse(Primitive, Pc),
    /// If the cell is filled, pushes its value, logs its faults again, and jumps.
    Cached(CellId, Pc),
    /// Fills the cell with the top.
    Store(CellId),
    /// Pushes the answer of a decision, and jumps to its end.
    Decide(Id<Decision>),
    /// Answers the call that follows. With a cell, a long list gets a hash index.
    Search(Search, Option<CellId>),
    /// Converts the top if it can, so that a cell keeps what a function would convert on every call.
    Prepare(Collection),
    /// Pops what will be sought in the result of the call that follows, and cuts that call's arguments down to it.
    Narrow(Narrowing, Option<CellId>),
    /// Answers the calls of `merge` and `length` that follow.
    CountKeys,
    /// Answers the [`Op::Object`] and the call of `merge` that follow, without building that object.
    /// This many arguments come before it.
    Extend(u8, Id<Layout>),
    /// Pops a string and a pattern, pushes whether it matches, and jumps to the pattern's end.
    Matches(Id<Pattern>),
}

impl Op {
    /// How many ops an [`Op::Search`] skips when it answers: the call.
    pub(crate) const SKIPPED_BY_SEARCH: Pc = 1;
    /// How many ops an [`Op::Extend`] skips when it answers: the object, and the call.
    pub(crate) const SKIPPED_BY_EXTEND: Pc = 2;
    /// How many ops an [`Op::CountKeys`] skips when it answers: both calls.
    pub(crate) const SKIPPED_BY_COUNT: Pc = 2;
}

const _: () = assert!(size_of::<Op>() == 8);

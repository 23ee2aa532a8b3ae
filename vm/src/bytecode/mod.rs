//! The compiled form of expressions.
//!
//! Operands come before their operator, so each sub-expression is one contiguous run of ops. The VM
//! relies on that to tell whose errors are whose.

mod disasm;
mod op;

use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::sync::{Arc, OnceLock};

pub use self::disasm::Listing;
pub use self::op::{CellId, Collection, InputId, Narrowing, Op, Pc, Primitive, RunInput, Search};
use crate::builtins::Builtin;
use crate::diagnostic::Diagnostic;
use crate::id::Id;
use crate::operator::BinaryOp;
use crate::regex::Regex;
use crate::source::Span;
use crate::types::Constraint;
use crate::value::{Shape, Value};

/// One expression, ready to run. Many threads may run it at once.
///
/// The compiler fills it in. Running one that is put together wrongly may panic.
#[derive(Debug)]
pub struct Chunk {
    /// What holds its ops.
    pub segment: Arc<Segment>,
    /// Where they are there.
    pub entry: Entry,
}

/// Where one expression lies in a [`Segment`], and what a run of it needs.
#[derive(Clone, Copy, Debug, Default)]
pub struct Entry {
    /// Its first op.
    pub first: Pc,
    /// Its last op, which is an [`Op::Return`].
    pub last: Pc,
    /// The deepest that the stack gets outside loops.
    pub slots: u32,
    /// For an expression that runs once for each instance of a block, the number of its cells.
    /// The instances are then its outermost loop, whose two variables are never read.
    pub cells: Option<u16>,
    /// Whether it calls a function that can put a mark on a value.
    pub makes_marks: bool,
    /// Whether it calls a function that may give another result for the same arguments within a run.
    pub varies: bool,
    /// Whether it calls a function that looks at the file system, or renders a template, which may.
    pub reads_files: bool,
}

/// The ops of one or more expressions, and the tables that they index.
///
/// Most expressions have a few ops and run once or twice. So those of a folder share a segment, in which they lie
/// in about the order that they run.
#[derive(Debug, Default)]
pub struct Segment {
    /// The ops.
    pub code: Vec<Op>,
    /// For each op, where it came from. Read only when something fails.
    pub sites: Vec<OpSource>,
    /// The operands of all [`OpSource`]s.
    pub operands: Vec<Operand>,
    /// For [`Op::Const`].
    pub constants: Vec<Value>,
    /// For [`Op::Attr`] and [`Op::LocalAttr`].
    pub attributes: Vec<AttributeName>,
    /// For [`Op::Object`].
    pub layouts: Vec<Layout>,
    /// For [`Op::Call`].
    pub calls: Vec<CallSite>,
    /// For [`Op::Convert`].
    pub constraints: Vec<Constraint>,
    /// For [`Op::Fail`].
    pub errors: Vec<Diagnostic>,
    /// For [`Op::Loop`].
    pub loops: Vec<Loop>,
    /// For [`Op::Decide`].
    pub decisions: Vec<Decision>,
    /// For [`Op::Matches`].
    pub patterns: Vec<Pattern>,
}

/// The expression that an op completes.
#[derive(Clone, Debug)]
pub struct OpSource {
    /// Its place in the source.
    pub span: Span,
    /// Its operands, in [`Segment::operands`].
    pub operands: Range<u32>,
}

/// A sub-expression whose value an op takes.
#[derive(Clone, Copy, Debug)]
pub struct Operand {
    /// Its first op.
    pub start: Pc,
    /// Its place in the source.
    pub span: Span,
}

/// The name after a dot.
#[derive(Debug)]
pub struct AttributeName {
    /// The name, as a string value.
    pub name: Value,
    /// Where the name was last found. Like objects keep it in the same place.
    pub(crate) position: AtomicU32,
}

impl From<&str> for AttributeName {
    fn from(name: &str) -> Self {
        Self { name: name.into(), position: AtomicU32::new(0) }
    }
}

/// The keys of an object whose keys are all written out.
#[derive(Debug)]
pub struct Layout {
    /// The keys, which every object built here shares.
    pub shape: Shape,
    /// For each key, which operand is its value.
    pub order: Box<[u32]>,
}

/// One call of a built-in function.
#[derive(Clone, Copy, Debug)]
pub struct CallSite {
    /// What is called.
    pub function: &'static Builtin,
    /// How many arguments are written.
    pub count: usize,
    /// Whether `...` follows the last.
    pub expands: bool,
}

/// A `for` or a splat. Each of its parts is a run of ops that ends in [`Op::Return`].
///
/// The parts run in a frame of their own. It starts with the variables of the loops around, then holds this
/// loop's key and value, and then the stack.
#[derive(Clone, Debug, Default)]
pub struct Loop {
    /// What becomes of the results.
    pub sink: Sink,
    /// The `if` clause.
    pub filter: Option<Operand>,
    /// The key of each result.
    pub key: Option<Operand>,
    /// Each result.
    pub value: Pc,
    /// The op after the loop.
    pub end: Pc,
    /// The size of the frame.
    pub slots: usize,
    /// How many cells hold values that stay the same through the loop.
    pub cells: usize,
    /// How to find the only elements that matter, if a loop around this one leaves the collection as it is.
    pub join: Option<Box<Join>>,
    /// Whether any part reads the key variable, the key of [`Sink::SameKeys`] aside.
    pub reads_key: bool,
    /// Whether to try the `if` clause on unknowns, as HCL does, even where that cannot fail.
    pub always_probes: bool,
}

/// An equality between something of a loop's element and something from outside the loop, without which an element
/// adds nothing to the result. Its parts follow those of the loop.
#[derive(Clone, Debug)]
pub struct Join {
    /// Where the loop around it keeps the index.
    pub index: CellId,
    /// What is computed once for each element.
    pub element: JoinSide,
    /// What is computed once for each run of the loop.
    pub search: JoinSide,
    /// Whether the element's one key is a list, which must contain the other key.
    pub is_membership: bool,
}

/// The parts for one side of a [`Join`].
#[derive(Clone, Debug)]
pub struct JoinSide {
    /// Gives a tuple of what is compared.
    pub key: Pc,
    /// Other operands of the condition, which would fail on an element that is passed over unless they are bools.
    pub bools: Box<[Pc]>,
}

/// What a [`Loop`] makes of its results.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Sink {
    /// `[for ...]`.
    #[default]
    Tuple,
    /// `{for ...}`.
    Object,
    /// `{for k, v in ... : k => ...}`, which can share the keys of a map or object.
    SameKeys,
    /// `{for ... : k => v...}`.
    Groups,
    /// `[*]`.
    Splat,
    /// `alltrue([for ...])`. Like the two below, it builds no tuple and skips the call that follows, if it can.
    All,
    /// `anytrue([for ...])`.
    Any,
    /// `length([for ...])`.
    Count,
}

/// Comparisons joined by `&&`, `||` and `!`, as a table of branches that needs no stack.
#[derive(Debug)]
pub struct Decision {
    /// The comparisons, starting with the first to make.
    pub tests: Box<[Test]>,
    /// The op after the general code for the same expression.
    pub end: Pc,
}

/// One comparison of a [`Decision`].
#[derive(Clone, Copy, Debug)]
pub struct Test {
    /// The comparison.
    pub op: BinaryOp,
    /// What is compared.
    pub operands: [Place; 2],
    /// What follows when it is false, and when it is true.
    pub next: [Branch; 2],
}

/// What follows a [`Test`].
#[derive(Clone, Copy, Debug)]
pub enum Branch {
    /// The test at this index.
    Test(u8),
    /// The answer.
    Answer(bool),
}

/// A value that can be read without running any op.
#[derive(Clone, Copy, Debug)]
pub enum Place {
    /// As [`Op::Const`].
    Const(Id<Value>),
    /// As [`Op::Input`].
    Input(InputId),
    /// As [`Op::Local`].
    Local(u16),
    /// As [`Op::LocalAttr`].
    LocalAttr(u16, Id<AttributeName>),
    /// A cell, once it is filled.
    Cell(CellId),
}

/// A constant regular expression of which only "does it match?" is asked.
#[derive(Debug)]
pub struct Pattern {
    /// The op after the general code for the same question.
    pub end: Pc,
    /// Compiled on first use. `None` if `regex` would refuse the pattern.
    pub(crate) regex: OnceLock<Option<Arc<Regex>>>,
}

impl Pattern {
    /// A pattern that is not compiled yet.
    pub fn new(end: Pc) -> Self {
        Self { end, regex: OnceLock::new() }
    }
}

impl Segment {
    /// The operands of the op at `pc`.
    pub(crate) fn operands_of(&self, pc: Pc) -> &[Operand] {
        let Range { start, end } = self.sites[pc as usize].operands;
        &self.operands[start as usize..end as usize]
    }
}

impl Chunk {
    /// Whether the same inputs give the same result throughout a run.
    pub fn is_repeatable(&self) -> bool {
        !self.entry.varies
    }
}

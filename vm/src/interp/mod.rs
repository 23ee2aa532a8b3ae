//! The virtual machine.
//!
//! Errors do not unwind, because in HCL a failed expression still has a value and a type, and `&&`, `||`
//! and `?:` may drop its error later. A failing op logs a fault and execution goes on.

mod access;
mod calls;
mod conditional;
mod construct;
mod describe;
mod dispatch;
mod fault;
mod frame;
mod gather;
mod iteration;
mod join;
mod loops;
mod narrow;
mod operators;
mod positions;
mod shortcuts;
mod splat;
mod sweep;

use self::fault::FaultLog;
use self::frame::{Cell, Frame};
use crate::bytecode::{Chunk, Op, Pc, Segment};
use crate::context::Context;
use crate::diagnostic::Diagnostic;
use crate::limits::Halt;
use crate::source::Span;
use crate::value::{Marks, Slot, Value};
use crate::work;

/// Why a run gave no value.
#[derive(Clone, Debug)]
pub enum Failure {
    /// The expression raised these errors.
    Errors(Vec<Diagnostic>),
    /// The run was stopped at this place.
    Halt(Halt, Span),
}

impl Failure {
    /// The errors to report.
    pub fn into_diagnostics(self) -> Vec<Diagnostic> {
        match self {
            Self::Errors(errors) => errors,
            Self::Halt(halt, span) => vec![halt.diagnostic().at(span)],
        }
    }
}

/// What an expression computes once for all the instances of a block.
pub struct Cells(Vec<Cell>);

impl Chunk {
    /// Evaluates the expression, with one value for each of its inputs.
    pub fn run(&self, inputs: &[&Value], context: &Context) -> Result<Value, Failure> {
        self.run_for_instance(inputs, context, &self.new_cells())
    }

    /// [`Chunk::run`] for one of the instances that share `cells`, and the inputs that those are computed from.
    pub fn run_for_instance(&self, inputs: &[&Value], context: &Context, cells: &Cells) -> Result<Value, Failure> {
        self.start(inputs, context, false, cells)
    }

    /// Empty cells for [`Chunk::run_for_instance`].
    #[inline]
    pub fn new_cells(&self) -> Cells {
        Cells((0..self.entry.cells.unwrap_or(0)).map(|_| Cell::default()).collect())
    }

    /// [`Chunk::run`] on inputs that a provider may yet convert: `==` is unknown where only the types differ.
    pub fn run_on_guessed_types(&self, inputs: &[&Value], context: &Context) -> Result<Value, Failure> {
        self.start(inputs, context, true, &self.new_cells())
    }

    #[inline]
    fn start(&self, inputs: &[&Value], context: &Context, doubts_types: bool, cells: &Cells) -> Result<Value, Failure> {
        let (segment, entry) = (&*self.segment, &self.entry);
        if let [Op::Const(index), Op::Return] = segment.code[entry.first as usize..=entry.last as usize] {
            return Ok(segment.constants[index].clone());
        }
        let has_marks = entry.makes_marks || !Marks::within(inputs.iter().copied()).is_empty();
        let context = if has_marks { &context.among_secrets() } else { context };
        // The shortcuts that this allows compare without a doubt.
        let is_unmarked = !doubts_types && !has_marks;
        let _meter = work::Meter::start(context.steps_left());
        let mut machine = Machine::new(segment, inputs, context, is_unmarked, doubts_types);
        let mut frame = Frame::root(entry.slots as usize);
        if entry.cells.is_some() {
            frame.cells.push(&cells.0);
        }
        let result = machine.execute(&mut frame, entry.first).map(Slot::into_value);
        match result.and_then(|value| machine.settle_steps(entry.last).map(|()| value)) {
            Err(stop) => Err(Failure::Halt(stop.halt, segment.sites[stop.pc as usize].span)),
            Ok(value) if machine.faults.is_empty() => Ok(value),
            Ok(_) => Err(Failure::Errors(describe::diagnostics(segment, machine.faults.as_slice()))),
        }
    }
}

/// The state of one thread's work on one run.
struct Machine<'a> {
    segment: &'a Segment,
    inputs: &'a [&'a Value],
    context: &'a Context<'a>,
    /// No value of this run has a mark, so code that is skipped cannot have had one to pass on.
    is_unmarked: bool,
    /// See [`Chunk::run_on_guessed_types`].
    doubts_types: bool,
    faults: FaultLog,
    /// Reused for each string that a template builds.
    text: String,
}

/// A [`Halt`], and the op that met it.
struct Stop {
    halt: Halt,
    pc: Pc,
}

/// Boxed, so that it makes the result of an op no larger.
type Step<T> = Result<T, Box<Stop>>;

#[cold]
fn stop(halt: Halt, pc: Pc) -> Box<Stop> {
    Box::new(Stop { halt, pc })
}

impl<'a> Machine<'a> {
    fn new(
        segment: &'a Segment,
        inputs: &'a [&'a Value],
        context: &'a Context<'a>,
        is_unmarked: bool,
        doubts_types: bool,
    ) -> Self {
        Self { segment, inputs, context, is_unmarked, doubts_types, faults: FaultLog::default(), text: String::new() }
    }

    /// Charges this thread's work to the context, which threads share.
    #[inline(never)]
    fn settle_steps(&self, pc: Pc) -> Step<()> {
        work::take().and_then(|steps| self.context.charge(steps)).map_err(|halt| stop(halt, pc))
    }

    /// Follows anything whose work grows with its operands.
    #[inline(always)]
    fn pay_if_due(&self, pc: Pc) -> Step<()> {
        if work::is_due() { self.settle_steps(pc) } else { Ok(()) }
    }

    /// Passes on a value that an op built, unless it is past the limits.
    #[inline]
    fn within_limits(&self, value: Value, pc: Pc) -> Step<Value> {
        self.context.limits.check(&value).map_err(|halt| stop(halt, pc))?;
        self.pay_if_due(pc)?;
        Ok(value)
    }
}

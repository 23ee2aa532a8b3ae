//! The code under construction.

use std::mem;

use foldhash::HashMap;
use hclvm_vm::bytecode::{CellId, Entry, Op, OpSource, Operand, Pc, Place, Segment};
use hclvm_vm::diagnostic::{Diagnosed, Diagnostic};
use hclvm_vm::id::Id;
use hclvm_vm::semantics::Engine;
use hclvm_vm::source::Span;
use hclvm_vm::value::Value;

use super::Scope;
use super::invariants::{Binder, Levels};
use crate::syntax::ast::{Ast, ExprId};

pub(super) struct Emitter<'a> {
    pub ast: &'a Ast,
    pub scope: &'a mut dyn Scope,
    pub optimizes: bool,
    pub engine: Engine,
    pub segment: &'a mut Segment,
    pub entry: Entry,
    pub errors: Vec<Diagnostic>,
    /// The loops around the code being emitted, outermost first.
    pub binders: Vec<Binder<'a>>,
    /// For each of those loops, how many cells it has so far.
    pub cells: Vec<u16>,
    /// How many of those loops repeat the code being emitted. Code that fills a cell repeats in fewer.
    pub level: usize,
    pub levels: Levels,
    /// Where the values of expressions can be read, gathered while a decision is being emitted.
    pub places: Option<HashMap<ExprId, Place>>,
    pub frame: FrameSize,
    pub depth: usize,
}

/// How many slots of the current frame are in use, now and at most.
#[derive(Clone, Copy, Default)]
pub(super) struct FrameSize {
    pub now: usize,
    pub most: usize,
}

impl<'a> Emitter<'a> {
    pub fn new(segment: &'a mut Segment, ast: &'a Ast, scope: &'a mut dyn Scope, optimizes: bool) -> Self {
        Self {
            ast,
            engine: scope.semantics().engine,
            scope,
            optimizes,
            entry: Entry { first: segment.code.len() as Pc, ..Entry::default() },
            segment,
            errors: Vec::new(),
            binders: Vec::new(),
            cells: Vec::new(),
            level: 0,
            levels: Levels::default(),
            places: None,
            frame: FrameSize::default(),
            depth: 0,
        }
    }

    pub fn finish(mut self, id: ExprId) -> Diagnosed<Entry> {
        if self.optimizes && self.scope.is_repeated() {
            self.enter_loop(Binder::Instances, [id]);
        }
        self.part(id);
        let entry =
            Entry { last: self.next_pc() - 1, slots: self.frame.most as u32, cells: self.cells.pop(), ..self.entry };
        if self.errors.is_empty() { Ok(entry) } else { Err(self.errors) }
    }

    /// Starts on the `parts` of a loop. Gives the size of the frame around it, and the level there.
    pub fn enter_loop(&mut self, binder: Binder<'a>, parts: impl IntoIterator<Item = ExprId>) -> (FrameSize, usize) {
        self.binders.push(binder);
        self.cells.push(0);
        if self.optimizes && self.binders.len() == 1 {
            for part in parts {
                self.levels.survey(self.ast, part, &mut self.binders, 0);
            }
        }
        let variables = 2 * self.binders.len();
        let frame = mem::replace(&mut self.frame, FrameSize { now: variables, most: variables });
        (frame, mem::replace(&mut self.level, self.binders.len()))
    }

    /// Emits an expression that the VM runs by itself: the whole, or one part of a loop.
    pub fn part(&mut self, id: ExprId) -> Operand {
        let operand = self.lower(id);
        self.end_part(operand)
    }

    /// Ends a part whose value has been emitted.
    pub fn end_part(&mut self, operand: Operand) -> Operand {
        self.control(Op::Return, operand.span, &[]);
        self.frame.now -= 1;
        operand
    }

    pub fn next_pc(&self) -> Pc {
        self.segment.code.len() as Pc
    }

    /// Emits an op that, on falling through, leaves the stack as high as it was.
    pub fn control(&mut self, op: Op, span: Span, operands: &[Operand]) -> Pc {
        let first = self.segment.operands.len() as u32;
        self.segment.operands.extend_from_slice(operands);
        self.segment.sites.push(OpSource { span, operands: first..self.segment.operands.len() as u32 });
        let pc = self.next_pc();
        self.segment.code.push(op);
        pc
    }

    /// Emits an op that replaces its operands with one value.
    pub fn emit(&mut self, op: Op, span: Span, operands: &[Operand]) -> Operand {
        let pc = self.control(op, span, operands);
        self.frame.now = self.frame.now + 1 - operands.len();
        self.frame.most = self.frame.most.max(self.frame.now);
        Operand { start: operands.first().map_or(pc, |first| first.start), span }
    }

    /// Keeps a place for an op whose jump target is not known yet.
    pub fn reserve(&mut self, span: Span, operands: &[Operand]) -> Pc {
        self.control(Op::Return, span, operands)
    }

    pub fn patch(&mut self, pc: Pc, op: Op) {
        self.segment.code[pc as usize] = op;
    }

    pub fn constant(&mut self, value: Value, span: Span) -> Operand {
        let index = Id::push(&mut self.segment.constants, value);
        self.emit(Op::Const(index), span, &[])
    }

    /// Emits an error that is raised only if the code runs, and that `try` can catch.
    pub fn fail(&mut self, error: Diagnostic, span: Span, operands: &[Operand]) -> Operand {
        let index = Id::push(&mut self.segment.errors, error);
        self.emit(Op::Fail(index), span, operands)
    }

    /// Records an error that keeps the expression from compiling.
    pub fn refuse(&mut self, errors: impl IntoIterator<Item = Diagnostic>, span: Span) -> Operand {
        self.errors.extend(errors);
        self.constant(Value::NULL, span)
    }

    /// A new cell of the loop that `level` loops lie around.
    pub fn new_cell(&mut self, level: usize) -> Option<CellId> {
        let count = self.cells.get_mut(level)?;
        let cell = CellId { level: level.try_into().ok()?, index: *count };
        *count = count.checked_add(1)?;
        Some(cell)
    }
}

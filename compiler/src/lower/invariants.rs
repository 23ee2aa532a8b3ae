//! Sub-expressions that are the same in every iteration of a loop, and so are computed once.
//!
//! A cell is filled on first use, so an empty loop or a skipped arm still evaluates nothing.

use foldhash::HashMap;
use hclvm_vm::bytecode::{CellId, Op, Operand};

use super::calls::is_repeatable;
use super::emit::Emitter;
use crate::syntax::ast::{Ast, Expr, ExprId, For};
use crate::syntax::descend;

/// A loop, as far as it names things.
#[derive(Clone, Copy)]
pub(super) enum Binder<'a> {
    For(&'a For),
    Splat,
    /// The instances of the block that the expression is in. It is always the outermost.
    Instances,
}

/// The slot of the loop variable that `expr` is. Each loop has two: its key, then its value.
pub(super) fn binding(binders: &[Binder], expr: &Expr) -> Option<usize> {
    binders.iter().enumerate().rev().find_map(|(level, binder)| match (binder, expr) {
        (Binder::Splat, Expr::SplatItem) => Some(2 * level + 1),
        (Binder::For(each), Expr::Name(name)) if each.value_name.text == *name => Some(2 * level + 1),
        (Binder::For(each), Expr::Name(name)) => {
            each.key_name.as_ref().filter(|key| key.text == *name).map(|_| 2 * level)
        }
        _ => None,
    })
}

/// For each expression inside a loop, one bit for each loop around it that can change its value.
#[derive(Default)]
pub(super) struct Levels(HashMap<ExprId, u64>);

impl Levels {
    /// Loops nested deeper than this share the last bit, and nothing is hoisted out of them.
    const DEEPEST: usize = 63;

    /// Notes the expression and everything in it.
    pub fn survey<'a>(&mut self, ast: &'a Ast, id: ExprId, binders: &mut Vec<Binder<'a>>, depth: usize) -> u64 {
        let expr = &ast[id];
        let around = if binders.len() > Self::DEEPEST { u64::MAX } else { (1 << binders.len()) - 1 };
        let mut bits = match expr {
            Expr::Call(call) if !is_repeatable(call) => around,
            _ if let Some(slot) = binding(binders, expr) => 1 << (slot / 2).min(Self::DEEPEST),
            Expr::Name(name) => u64::from(matches!(binders[0], Binder::Instances) && name != "var" && name != "local"),
            _ => 0,
        };
        let (binder, collection) = match expr {
            Expr::For(each) => (Some(Binder::For(each)), Some(each.collection)),
            Expr::Splat { source, .. } => (Some(Binder::Splat), Some(*source)),
            _ => (None, None),
        };
        expr.for_each_child(|child| {
            let outside = binders.len();
            binders.extend(binder.filter(|_| Some(child) != collection));
            bits |= descend(depth, || self.survey(ast, child, binders, depth + 1)) & around;
            binders.truncate(outside);
        });
        self.0.insert(id, bits);
        bits
    }
}

impl Emitter<'_> {
    /// One bit for each loop that can change the expression, the outermost lowest. `None` outside loops.
    pub fn changing_loops(&self, id: ExprId) -> Option<u64> {
        self.levels.0.get(&id).copied().filter(|_| !self.binders.is_empty())
    }

    /// How many loops, from the outermost on, can change the expression. `None` outside loops.
    pub fn invariant_level(&self, id: ExprId) -> Option<usize> {
        let bits = self.changing_loops(id)?;
        Some((u64::BITS - bits.leading_zeros()) as usize).filter(|&level| level < Levels::DEEPEST)
    }

    /// A cell for an index of a collection, if a loop around it does not change it.
    pub fn index_cell(&mut self, collection: ExprId) -> Option<CellId> {
        self.new_cell(self.invariant_level(collection)?)
    }

    /// Emits an expression that changes only with the first `level` loops, and an op to `prepare` its value.
    pub fn hoist(&mut self, id: ExprId, level: usize, prepare: Option<Op>) -> Operand {
        let span = self.ast.span(id);
        let cached = self.reserve(span, &[]);
        let start = self.next_pc();
        let outside = std::mem::replace(&mut self.level, level);
        let mut code = self.node(id);
        self.level = outside;
        if let Some(op) = prepare {
            self.control(op, span, &[]);
        }

        if self.next_pc() - start == 1 {
            // A single op is as quick as a cell.
            self.segment.code.swap_remove(cached as usize);
            self.segment.sites.swap_remove(cached as usize);
            let operands = &self.segment.sites[cached as usize].operands;
            self.segment.operands[operands.start as usize..].iter_mut().for_each(|operand| operand.start = cached);
        } else if let Some(cell) = self.new_cell(level) {
            code.start = start;
            self.control(Op::Store(cell), span, &[code]);
            self.patch(cached, Op::Cached(cell, self.next_pc()));
        } else {
            let detail = "A loop may hold at most 65,535 expressions that do not depend on it.";
            self.errors.push(hclvm_vm::limits::Halt::Fixed(detail).diagnostic().at(span));
        }
        code
    }
}

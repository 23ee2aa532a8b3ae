//! `for` expressions and splats.

use hclvm_vm::bytecode::{Loop, Op, Operand, Sink};
use hclvm_vm::id::Id;
use hclvm_vm::source::Span;

use super::emit::Emitter;
use super::invariants::Binder;
use crate::syntax::ast::{Expr, ExprId, For};

/// The expressions that a loop evaluates for each element.
struct Body {
    filter: Option<ExprId>,
    key: Option<ExprId>,
    value: ExprId,
}

impl<'a> Emitter<'a> {
    /// `reduction` is the sink for the call that must follow directly.
    pub fn for_loop(&mut self, each: &'a For, reduction: Option<Sink>, span: Span) -> Operand {
        let is_key_variable = |key| match (&self.ast[self.ast.unwrapped(key)], &each.key_name) {
            (Expr::Name(name), Some(variable)) => *name == variable.text && *name != each.value_name.text,
            _ => false,
        };
        let sink = match each.key {
            None => reduction.unwrap_or(Sink::Tuple),
            Some(_) if each.grouped => Sink::Groups,
            Some(key) if self.optimizes && each.filter.is_none() && is_key_variable(key) => Sink::SameKeys,
            Some(_) => Sink::Object,
        };
        let body = Body { filter: each.filter, key: each.key, value: each.value };
        self.emit_loop(each.collection, Binder::For(each), body, sink, span)
    }

    pub fn splat(&mut self, source: ExprId, each: ExprId, span: Span) -> Operand {
        self.emit_loop(source, Binder::Splat, Body { filter: None, key: None, value: each }, Sink::Splat, span)
    }

    fn emit_loop(&mut self, collection: ExprId, binder: Binder<'a>, body: Body, sink: Sink, span: Span) -> Operand {
        let steady_level = self.invariant_level(collection).filter(|&level| level < self.binders.len());
        let collection = self.lower(collection);
        let number = Id::push(&mut self.segment.loops, Loop::default());
        let code = self.emit(Op::Loop(number), span, &[collection]);

        let parts = [body.filter, body.key, Some(body.value)];
        let (outer_frame, outer_level) = self.enter_loop(binder, parts.into_iter().flatten());
        let variables = 2 * self.binders.len();
        let outer_places = self.places.take();

        let filter = body.filter.map(|filter| self.part(filter));
        let key = body.key.map(|key| self.part(key));
        let value = self.part(body.value).start;
        let condition = match (body.filter, sink) {
            (Some(filter), _) => Some((filter, false)),
            (None, Sink::All | Sink::Any) => Some((body.value, sink == Sink::All)),
            _ => None,
        };
        let join =
            condition.zip(steady_level).and_then(|((id, neutral), level)| self.join(id, neutral, level)).map(Box::new);
        let (end, slots, cells) = (self.next_pc(), self.frame.most, self.cells.pop().unwrap_or_default().into());
        let first = filter.or(key.filter(|_| sink != Sink::SameKeys));
        let mut parts = self.segment.code[first.map_or(value, |first| first.start) as usize..].iter();
        let is_key =
            |op: &Op| matches!(*op, Op::Local(slot) | Op::LocalAttr(slot, _) if usize::from(slot) == variables - 2);
        let reads_key = parts.any(is_key);
        self.segment.loops[number.index()] =
            Loop { sink, filter, key, value, end, slots, cells, join, reads_key, always_probes: !self.optimizes };

        self.binders.pop();
        (self.frame, self.level, self.places) = (outer_frame, outer_level, outer_places);
        code
    }
}

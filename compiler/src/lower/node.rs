//! Literals, constructors, operators and conditionals.

use hclvm_vm::builtins::Function;
use hclvm_vm::bytecode::{Layout, Op, Operand, Place, Primitive};
use hclvm_vm::diagnostic::{Code, Diagnostic};
use hclvm_vm::id::Id;
use hclvm_vm::semantics::Feature;
use hclvm_vm::source::Span;
use hclvm_vm::value::Shape;
use smallvec::SmallVec;

use super::emit::Emitter;
use crate::syntax::ast::{BinaryOp, Expr, ExprId, UnaryOp};
use crate::syntax::{Key, descend, literal, literal_key, steps};

impl Emitter<'_> {
    /// Emits an expression, with any shortcuts before it.
    pub fn lower(&mut self, id: ExprId) -> Operand {
        let (start, inner) = (self.next_pc(), self.ast.unwrapped(id));
        self.depth += 1;
        descend(self.depth, || match self.invariant_level(inner) {
            Some(level) if level < self.level => self.hoist(inner, level, None),
            _ if self.is_decision(inner) => self.decision(inner),
            _ => self.node(inner),
        });
        self.depth -= 1;
        if let Some(places) = &mut self.places {
            let place = match self.segment.code[start as usize..] {
                [Op::Const(index)] => Some(Place::Const(index)),
                [Op::Input(index)] => Some(Place::Input(index)),
                [Op::Local(slot)] => Some(Place::Local(slot)),
                [Op::LocalAttr(slot, name)] => Some(Place::LocalAttr(slot, name)),
                [Op::Cached(cell, end), ..] if end as usize == self.segment.code.len() => Some(Place::Cell(cell)),
                _ => None,
            };
            places.extend(place.map(|place| (inner, place)));
        }
        Operand { start, span: self.ast.span(id) }
    }

    pub fn lower_all(&mut self, ids: &[ExprId]) -> SmallVec<[Operand; 4]> {
        ids.iter().map(|&id| self.lower(id)).collect()
    }

    /// Emits the general code of an expression.
    pub fn node(&mut self, id: ExprId) -> Operand {
        let (ast, span) = (self.ast, self.ast.span(id));
        if let Some(value) = literal(ast, id) {
            return self.constant(value, span);
        }
        match &ast[id] {
            Expr::Name(_) | Expr::SplatItem | Expr::Attr(..) | Expr::Index(..) => self.traversal(id),
            Expr::Template(parts) => {
                let parts = self.lower_all(parts);
                self.emit(Op::Template(parts.len() as u32), span, &parts)
            }
            Expr::TemplateLoop(each) => {
                let results = self.lower(*each);
                self.emit(Op::Join, span, &[results])
            }
            Expr::Tuple(items) => {
                let items = self.lower_all(items);
                self.emit(Op::Tuple(items.len() as u32), span, &items)
            }
            Expr::Object(entries) => self.object(id, entries, span),
            Expr::Call(call) => self.call(call, span),
            Expr::For(each) => self.for_loop(each, None, span),
            Expr::Splat { source, each } => self.splat(*source, *each, span),
            Expr::Conditional { condition, then, otherwise } => self.conditional([*condition, *then, *otherwise], span),
            Expr::Unary(op, operand) => {
                let operand = self.lower(*operand);
                self.emit(Op::Unary(*op), span, &[operand])
            }
            Expr::Binary(op, left, right) => self.binary(*op, *left, *right, span),
            Expr::Parens(inner) | Expr::Interpolation(inner) => self.lower(*inner),
            Expr::Invalid
            | Expr::Data(_)
            | Expr::Null
            | Expr::Bool(_)
            | Expr::Number(_)
            | Expr::String(_)
            | Expr::BareKey(_) => {
                let error = Diagnostic::error(Code::InvalidExpression, "This expression has a syntax error.");
                self.fail(error.at(span), span, &[])
            }
        }
    }

    fn object(&mut self, id: ExprId, entries: &[(ExprId, ExprId)], span: Span) -> Operand {
        let keys = entries.iter().zip(0..).map(|(&(key, _), index)| Some((literal_key(self.ast, key)?, index)));
        let layout = keys.collect::<Option<Vec<_>>>().map(Shape::sort);
        if let Some((shape, order)) = layout.filter(|(_, order)| order.len() == entries.len()) {
            let values: SmallVec<[Operand; 8]> = entries.iter().map(|&(_, value)| self.lower(value)).collect();
            let layout = Id::push(&mut self.segment.layouts, Layout { shape, order: order.into() });
            return self.emit(Op::Object(layout), span, &values);
        }
        let operands: Vec<Operand> =
            entries.iter().flat_map(|&(key, value)| [self.key(key), self.lower(value)]).collect();
        let op = if self.ast.is_json_object(id) { Op::DistinctEntries } else { Op::Entries };
        self.emit(op(entries.len() as u32), span, &operands)
    }

    fn key(&mut self, id: ExprId) -> Operand {
        let code = self.lower(id);
        let (root, steps) = steps(self.ast, id);
        let is_static = !steps.is_empty() && steps.iter().all(|step| !matches!(step.key, Key::Computed));
        if !is_static || !matches!(self.ast[root], Expr::Name(_)) {
            return code;
        }
        let error =
            Diagnostic::error(Code::AmbiguousAttributeKey, "This could be a reference, or a name with dots in it.")
                .hint("Put it in parentheses for the first, or in quotes for the second.".to_owned());
        self.fail(error.at(code.span), code.span, &[code])
    }

    fn binary(&mut self, op: BinaryOp, left: ExprId, right: ExprId, span: Span) -> Operand {
        if let Some(code) = self.match_count(op, left, right, span) {
            return code;
        }
        let left = self.lower(left);
        // The right side must still convert to bool when the left decides, so only a bool can be skipped.
        let may_short = matches!(op, BinaryOp::And | BinaryOp::Or) && self.engine.has(Feature::ShortCircuit);
        let skips = may_short && self.optimizes && self.foreseen_type(right) == Some(Primitive::Bool);
        let skip = skips.then(|| self.reserve(span, &[]));
        let right = self.lower(right);
        let code = self.emit(Op::Binary(op), span, &[left, right]);
        if let Some(skip) = skip {
            self.patch(skip, Op::SkipIf(op == BinaryOp::Or, self.next_pc()));
        }
        code
    }

    /// An arm is skipped only where its type cannot change the result.
    fn conditional(&mut self, [condition, then, otherwise]: [ExprId; 3], span: Span) -> Operand {
        let [then_type, otherwise_type] = [then, otherwise].map(|arm| self.foreseen_type(arm));
        let is_one_type = then_type.is_some() && then_type == otherwise_type;
        let is_worth_skipping = |arm| self.optimizes && !is_leaf(&self.ast[arm]);
        let (skips_then, skips_otherwise) = (is_one_type && is_worth_skipping(then), is_worth_skipping(otherwise));

        let condition = self.lower(condition);
        let skip_then = skips_then.then(|| self.reserve(span, &[]));
        let then = self.lower(then);
        let skip_otherwise = otherwise_type.filter(|_| skips_otherwise).map(|ty| (self.reserve(span, &[]), ty));
        let otherwise = self.lower(otherwise);
        if let Some(skip) = skip_then {
            self.patch(skip, Op::SkipThen(otherwise.start));
        }
        if let Some((skip, ty)) = skip_otherwise {
            self.patch(skip, Op::SkipElse(ty, self.next_pc()));
        }
        self.emit(Op::Select, span, &[condition, then, otherwise])
    }

    /// The type that an expression has for any inputs, unless it fails and leaves an unknown of no type.
    pub fn foreseen_type(&self, id: ExprId) -> Option<Primitive> {
        // Chains of conditionals ask again at each link, so the look ahead is bounded.
        self.type_within(id, &mut 32)
    }

    fn type_within(&self, id: ExprId, budget: &mut usize) -> Option<Primitive> {
        *budget = budget.checked_sub(1)?;
        let mut shared = |ids: &[ExprId]| {
            let first = self.type_within(*ids.first()?, budget)?;
            ids[1..].iter().all(|&id| self.type_within(id, budget) == Some(first)).then_some(first)
        };
        match &self.ast[self.ast.unwrapped(id)] {
            Expr::Number(_) | Expr::Unary(UnaryOp::Negate, _) => Some(Primitive::Number),
            Expr::Binary(op, ..) if op.is_arithmetic() => Some(Primitive::Number),
            Expr::Bool(_) | Expr::Unary(..) | Expr::Binary(..) => Some(Primitive::Bool),
            Expr::String(_) | Expr::Template(_) | Expr::TemplateLoop(_) => Some(Primitive::String),
            Expr::Conditional { then, otherwise, .. } => shared(&[*then, *otherwise]),
            Expr::Call(call) if call.function == Some(Function::Try) && !call.expand_last => shared(&call.args),
            Expr::Call(call) => super::calls::result_type(call, self.engine),
            _ => None,
        }
    }
}

fn is_leaf(expr: &Expr) -> bool {
    matches!(expr, Expr::Null | Expr::Bool(_) | Expr::Number(_) | Expr::String(_) | Expr::Name(_))
}

//! Comparisons in a loop, joined by `&&`, `||` and `!`, as one table of branches.

use foldhash::HashMap;
use hclvm_vm::bytecode::{Branch, Decision, Op, Operand, Place, Test};
use hclvm_vm::id::Id;
use hclvm_vm::semantics::Feature;
use hclvm_vm::value::Value;

use super::emit::Emitter;
use super::invariants::binding;
use crate::syntax::ast::{BinaryOp, Expr, ExprId, UnaryOp};

/// Bounds the search, which starts again at each link of a longer chain.
const MOST_NODES: usize = 48;

impl Emitter<'_> {
    pub fn is_decision(&self, id: ExprId) -> bool {
        self.optimizes && self.level > 0 && self.places.is_none() && self.is_predicate(id, &mut { MOST_NODES })
    }

    fn is_predicate(&self, id: ExprId, budget: &mut usize) -> bool {
        let Some(rest) = budget.checked_sub(1) else { return false };
        *budget = rest;
        let id = self.ast.unwrapped(id);
        match self.ast[id] {
            Expr::Binary(op, ..) if op.is_arithmetic() => false,
            Expr::Unary(UnaryOp::Not, _) | Expr::Binary(..) if self.is_invariant(id) => true,
            Expr::Unary(UnaryOp::Not, operand) => self.is_predicate(operand, budget),
            Expr::Binary(BinaryOp::And | BinaryOp::Or, left, right) => {
                self.engine.has(Feature::ShortCircuit)
                    && self.is_predicate(left, budget)
                    && self.is_predicate(right, budget)
            }
            Expr::Binary(_, left, right) => self.has_place(left) && self.has_place(right),
            _ => false,
        }
    }

    fn is_invariant(&self, id: ExprId) -> bool {
        self.invariant_level(id).is_some_and(|level| level < self.level)
    }

    fn has_place(&self, id: ExprId) -> bool {
        let id = self.ast.unwrapped(id);
        let variable = if let Expr::Attr(target, _) = self.ast[id] { target } else { id };
        self.is_invariant(id) || binding(&self.binders, &self.ast[variable]).is_some()
    }

    /// Emits the general code, and before it the table, which reads the operands where that code does.
    pub fn decision(&mut self, id: ExprId) -> Operand {
        let decide = self.reserve(self.ast.span(id), &[]);
        self.places = Some(HashMap::default());
        let code = self.node(id);
        let places = self.places.take().unwrap_or_default();

        // Tests are added last first, so that each knows where its branches lead.
        let mut tests = Vec::new();
        if self.add_tests(id, [Branch::Answer(false), Branch::Answer(true)], &places, &mut tests).is_none() {
            tests.clear();
        }
        let count = tests.len() as u8;
        for branch in tests.iter_mut().flat_map(|test| &mut test.next) {
            if let Branch::Test(index) = branch {
                *index = count - 1 - *index;
            }
        }
        let decision = Decision { tests: tests.into_iter().rev().collect(), end: self.next_pc() };
        let decision = Id::push(&mut self.segment.decisions, decision);
        self.patch(decide, Op::Decide(decision));
        code
    }

    /// Adds the tests of a predicate that leads on to `next`, and gives the way into them.
    fn add_tests(
        &mut self,
        id: ExprId,
        next @ [if_false, if_true]: [Branch; 2],
        places: &HashMap<ExprId, Place>,
        tests: &mut Vec<Test>,
    ) -> Option<Branch> {
        let ast = self.ast;
        let place = |id| places.get(&ast.unwrapped(id)).copied();
        let (op, operands) = match ast[ast.unwrapped(id)] {
            _ if let Some(whole) = place(id) => {
                (BinaryOp::Equal, [whole, Place::Const(Id::push(&mut self.segment.constants, Value::bool(true)))])
            }
            Expr::Unary(_, operand) => return self.add_tests(operand, [if_true, if_false], places, tests),
            Expr::Binary(op @ (BinaryOp::And | BinaryOp::Or), left, right) => {
                let right = self.add_tests(right, next, places, tests)?;
                let next = if op == BinaryOp::And { [if_false, right] } else { [right, if_true] };
                return self.add_tests(left, next, places, tests);
            }
            Expr::Binary(op, left, right) => (op, [place(left)?, place(right)?]),
            _ => return None,
        };
        let entry = Branch::Test(tests.len() as u8);
        tests.push(Test { op, operands, next });
        Some(entry)
    }
}

//! What is taken to be so on the way to one place.

use hclvm_vm::builtins::Function;
use hclvm_vm::value::Value;

use super::Estimate;
use super::tracing::Memo;
use crate::config::Module;
use crate::syntax::ast::{Ast, BinaryOp, Expr, ExprId, UnaryOp};
use crate::syntax::literal;
use crate::tools::lint::place::Repeat;

/// Values that expressions are taken to have, where they would otherwise be unknown or null.
#[derive(Default)]
pub(in crate::tools::lint) struct Assumptions<'a> {
    each: Vec<Assumption<'a>>,
    /// What the locals are under them.
    pub(super) definitions: Memo<Estimate>,
}

/// It holds for every equal expression.
struct Assumption<'a> {
    ast: &'a Ast,
    id: ExprId,
    value: Value,
}

impl<'a> Assumptions<'a> {
    /// That one expression has this value.
    pub fn that(ast: &'a Ast, id: ExprId, value: Value) -> Self {
        Self { each: vec![Assumption { ast, id, value }], ..Self::default() }
    }

    /// All that follows when the `repeats` make an instance, and each of the `guards` has its result.
    pub fn on_the_way(module: &'a Module, repeats: &[Repeat<'a>], ast: &'a Ast, guards: &[(ExprId, bool)]) -> Self {
        // Locals may name each other in a cycle.
        const MOST_LOCALS: usize = 32;
        let mut pending: Vec<_> = guards.iter().map(|&(id, result)| (ast, id, result)).collect();
        pending.extend(repeats.iter().filter_map(|&repeat| switch(repeat)));
        let (mut assumed, mut locals) = (Self::default(), 0);
        while let Some((ast, id, result)) = pending.pop() {
            let id = ast.unwrapped(id);
            match (&ast[id], result) {
                (&Expr::Unary(UnaryOp::Not, inner), _) => pending.push((ast, inner, !result)),
                (&Expr::Binary(BinaryOp::And, left, right), true)
                | (&Expr::Binary(BinaryOp::Or, left, right), false) => {
                    pending.extend([(ast, left, result), (ast, right, result)]);
                }
                _ => assumed.each.push(Assumption { ast, id, value: result.into() }),
            }
            let local = ast.dotted_pair(id).filter(|(root, _)| *root == "local" && locals < MOST_LOCALS);
            if let Some(local) = local.and_then(|(_, name)| module.locals.named(name)) {
                pending.push((&local.value.ast, local.value.id, result));
                locals += 1;
            }
        }
        assumed
    }

    pub fn is_empty(&self) -> bool {
        self.each.is_empty()
    }

    /// What they say of an expression.
    pub(super) fn value_of(&self, ast: &Ast, id: ExprId) -> Option<Value> {
        self.each.iter().find_map(|assumption| assumption.value_of(ast, id))
    }
}

/// The test of `on ? 1 : 0` or `on ? things : []`, with the result that makes instances.
fn switch(repeat: Repeat<'_>) -> Option<(&Ast, ExprId, bool)> {
    let ast = &*repeat.expression().ast;
    let Expr::Conditional { condition, then, otherwise } = ast[ast.unwrapped(repeat.expression().id)] else {
        return None;
    };
    let is_nothing = |value: Value| value == Value::from(0) || value.elements().is_some_and(<[Value]>::is_empty);
    let (_, result) = [(otherwise, true), (then, false)].into_iter().find(|&(arm, _)| {
        let inner = if let Some((Function::ToSet, &[list])) = ast.call(arm) { list } else { arm };
        literal(ast, inner).is_some_and(is_nothing)
    })?;
    Some((ast, condition, result))
}

impl Assumption<'_> {
    /// `a != b` is the negation of `a == b`.
    fn value_of(&self, ast: &Ast, id: ExprId) -> Option<Value> {
        use BinaryOp::{Equal, NotEqual};
        match (&self.ast[self.ast.unwrapped(self.id)], &ast[id]) {
            (&Expr::Binary(own @ (Equal | NotEqual), a, b), &Expr::Binary(other @ (Equal | NotEqual), c, d)) => {
                let is_same = self.ast.is_same(a, ast, c) && self.ast.is_same(b, ast, d);
                is_same.then(|| negated_if(own != other, self.value.clone()))
            }
            _ => self.ast.is_same(self.id, ast, id).then(|| self.value.clone()),
        }
    }
}

fn negated_if(is_negated: bool, value: Value) -> Value {
    value.as_bool().map_or(value, |it| (it != is_negated).into())
}

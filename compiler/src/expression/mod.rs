//! Lowers one expression to bytecode.
//!
//! The general code mirrors the tree node for node. Optimisations only add shortcuts before it, so
//! [`compile_plain`] gives the same results, and a property test holds the two together.

mod calls;
mod constant;
mod decision;
mod emit;
mod invariants;
mod join;
mod literal;
mod loops;
mod lower;
mod provider;
mod scope;
#[cfg(test)]
mod tests;
mod traversal;

use hclvm_vm::bytecode::Chunk;
use hclvm_vm::diagnostic::Diagnostic;

pub use self::constant::constant;
use self::emit::Emitter;
pub use self::literal::literal;
pub(crate) use self::provider::quoted;
pub use self::scope::{Key, Reference, Resolved, Scope, Step};
pub use self::traversal::steps;
use crate::syntax::ast::{Ast, Expr, ExprId};

/// Compiles an expression. The errors are those of its references: all others are raised when it runs.
pub fn compile(ast: &Ast, id: ExprId, scope: &mut dyn Scope) -> Result<Chunk, Vec<Diagnostic>> {
    Emitter::new(ast, scope, true).finish(id)
}

/// [`compile`] with no optimisation.
pub fn compile_plain(ast: &Ast, id: ExprId, scope: &mut dyn Scope) -> Result<Chunk, Vec<Diagnostic>> {
    Emitter::new(ast, scope, false).finish(id)
}

/// The `x` of an expression that is just `type(x)`. The console evaluates that, and prints its type.
pub fn type_argument(ast: &Ast, id: ExprId) -> Option<ExprId> {
    match &ast[ast.unwrapped(id)] {
        Expr::Call(call) if call.name.text == "type" && call.args.len() == 1 && !call.expand_last => Some(call.args[0]),
        _ => None,
    }
}

/// Runs one level of a walk over a tree, which may be thousands of levels high.
pub(crate) fn descend<T>(depth: usize, walk: impl FnOnce() -> T) -> T {
    const LEVELS_PER_CHECK: usize = 64;
    if depth % LEVELS_PER_CHECK == LEVELS_PER_CHECK - 1 { hclvm_vm::stack::ensure(walk) } else { walk() }
}

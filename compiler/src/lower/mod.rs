//! Lowers one expression to bytecode.
//!
//! The general code mirrors the tree node for node. Optimisations only add shortcuts before it, so
//! [`compile_plain`] gives the same results, and a property test holds the two together.

mod calls;
mod constant;
pub(crate) mod constraint;
mod decision;
mod emit;
mod invariants;
mod join;
mod loops;
mod narrow;
mod node;
mod scope;
#[cfg(test)]
mod tests;
mod traversal;

use std::cell::Cell;

use hclvm_vm::builtins::Function;
use hclvm_vm::bytecode::{Chunk, Entry, Segment};
use hclvm_vm::diagnostic::{Code, Diagnosed, Diagnostic};
use hclvm_vm::semantics::{Engine, Feature};

pub use self::constant::constant;
pub(crate) use self::constant::{constant_for, constant_within};
use self::emit::Emitter;
pub use self::scope::{InputId, Provided, Reference, Resolved, Scope};
use crate::syntax::ast::{Ast, ExprId};

thread_local!(static HAS_SHORTCUTS: Cell<bool> = const { Cell::new(true) });

/// Runs `work` with the shortcuts left out of all that it compiles on this thread, so that tests can compare.
#[doc(hidden)]
pub fn without_shortcuts<T>(work: impl FnOnce() -> T) -> T {
    let earlier = HAS_SHORTCUTS.replace(false);
    let result = work();
    HAS_SHORTCUTS.set(earlier);
    result
}

/// Compiles an expression. The errors are those of its references: all others are raised when it runs.
pub fn compile(ast: &Ast, id: ExprId, scope: &mut dyn Scope) -> Diagnosed<Chunk> {
    alone(ast, id, scope, HAS_SHORTCUTS.get())
}

/// [`compile`] onto the end of a segment.
pub(crate) fn append(segment: &mut Segment, ast: &Ast, id: ExprId, scope: &mut dyn Scope) -> Diagnosed<Entry> {
    Emitter::new(segment, ast, scope, HAS_SHORTCUTS.get()).finish(id)
}

/// [`compile`] with no optimisation.
pub fn compile_plain(ast: &Ast, id: ExprId, scope: &mut dyn Scope) -> Diagnosed<Chunk> {
    alone(ast, id, scope, false)
}

fn alone(ast: &Ast, id: ExprId, scope: &mut dyn Scope, optimizes: bool) -> Diagnosed<Chunk> {
    let mut segment = Segment::default();
    let entry = Emitter::new(&mut segment, ast, scope, optimizes).finish(id)?;
    Ok(Chunk { segment: segment.into(), entry })
}

/// The `x` of an expression that is just `type(x)`. The console evaluates that, and prints its type.
pub fn type_argument(ast: &Ast, id: ExprId) -> Option<ExprId> {
    if let Some((Function::Type, &[argument])) = ast.call(id) { Some(argument) } else { None }
}

/// The error for something that needs a feature which the engine does not have. It says which engines do.
pub(crate) fn lack(code: Code, engine: Engine, feature: Feature) -> Diagnostic {
    Diagnostic::error(code, engine.lack_of(feature)).hint(engine.way_to(feature))
}

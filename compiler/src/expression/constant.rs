//! Expressions that may neither refer to anything nor call a function: defaults, and values in var files.

use hclvm_vm::context::Context;
use hclvm_vm::diagnostic::Diagnostic;
use hclvm_vm::host::Sealed;
use hclvm_vm::interp::Failure;
use hclvm_vm::limits::Limits;
use hclvm_vm::source::Span;
use hclvm_vm::value::Value;

use super::{Reference, Resolved, Scope, compile, literal};
use crate::syntax::ast::{Ast, Expr, ExprId};

/// Evaluates an expression that may use operators, templates and `for`, but no reference or function.
pub fn constant(ast: &Ast, id: ExprId) -> Result<Value, Vec<Diagnostic>> {
    constant_within(ast, id, &Context::new(&Sealed, Limits::default())).map_err(Failure::into_diagnostics)
}

/// [`constant`], as part of the work of a run.
pub(super) fn constant_within(ast: &Ast, id: ExprId, context: &Context) -> Result<Value, Failure> {
    if let Some(value) = literal(ast, id) {
        return Ok(value);
    }
    if let Some(call) = first_call(ast, id) {
        let error = Diagnostic::error("Function calls not allowed", "This value must be written without functions.");
        return Err(Failure::Errors(vec![error.at(call)]));
    }
    compile(ast, id, &mut NoReferences).map_err(Failure::Errors)?.run(&[], context)
}

fn first_call(ast: &Ast, root: ExprId) -> Option<Span> {
    let (mut pending, mut first) = (vec![root], None);
    while let Some(id) = pending.pop() {
        match ast[id] {
            Expr::Call(_) => first = first.into_iter().chain([ast.span(id)]).min(),
            ref other => other.for_each_child(|child| pending.push(child)),
        }
    }
    first
}

struct NoReferences;

impl Scope for NoReferences {
    fn resolve(&mut self, reference: &Reference) -> Result<Resolved, Diagnostic> {
        let hint = reference.steps.is_empty().then(|| "If this is meant as text, put it in quotes.".to_owned());
        let error = Diagnostic::error("Variables not allowed", "This value cannot refer to anything.");
        Err(error.at(reference.span).hint(hint))
    }
}

//! Expressions that may neither refer to anything nor call a function: defaults, and values in var files.

use hclvm_vm::context::Context;
use hclvm_vm::diagnostic::{Code, Diagnosed, Diagnostic};
use hclvm_vm::host::Sealed;
use hclvm_vm::interp::Failure;
use hclvm_vm::limits::Limits;
use hclvm_vm::semantics::{Engine, Semantics};
use hclvm_vm::value::Value;

use super::{Reference, Resolved, Scope, compile};
use crate::syntax::ast::{Ast, Expr, ExprId};
use crate::syntax::literal;

/// Evaluates an expression that may use operators, templates and `for`, but no reference or function.
pub fn constant(ast: &Ast, id: ExprId) -> Diagnosed<Value> {
    constant_for(ast, id, Engine::default())
}

/// [`constant`], as an engine gives it.
pub(crate) fn constant_for(ast: &Ast, id: ExprId, engine: Engine) -> Diagnosed<Value> {
    let context = Context::new(&Sealed, Limits::default()).with_engine(engine);
    constant_within(ast, id, &context).map_err(Failure::into_diagnostics)
}

/// [`constant`], as part of the work of a run.
pub(crate) fn constant_within(ast: &Ast, id: ExprId, context: &Context) -> Result<Value, Failure> {
    if let Some(value) = literal(ast, id) {
        return Ok(value);
    }
    if let Some(call) = ast.descendants(id).find(|&part| matches!(ast[part], Expr::Call(_))) {
        let error = Diagnostic::error(Code::FunctionCallsNotAllowed, "This value must be written without functions.");
        return Err(Failure::Errors(vec![error.at(ast.span(call))]));
    }
    compile(ast, id, &mut NoReferences(context.semantics.engine)).map_err(Failure::Errors)?.run(&[], context)
}

struct NoReferences(Engine);

impl Scope for NoReferences {
    fn resolve(&mut self, reference: &Reference) -> Result<Resolved, Diagnostic> {
        let hint = reference.steps.is_empty().then(|| "If this is meant as text, put it in quotes.".to_owned());
        let error = Diagnostic::error(Code::VariablesNotAllowed, "This value cannot refer to anything.");
        Err(error.at(reference.span).hint(hint))
    }

    fn semantics(&self) -> Semantics {
        self.0.into()
    }
}

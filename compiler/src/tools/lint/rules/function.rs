//! `unknown-function`: a call is checked only when it runs, and `try` catches the error like any other.

use hclvm_vm::builtins::Function;
use hclvm_vm::diagnostic::{Code, did_you_mean};
use hclvm_vm::semantics::Feature;

use crate::syntax::ast::{Call, Expr};
use crate::tools::lint::Finding;
use crate::tools::lint::subject::Subject;

/// This reads the tree and no trace, so it sees dead code too.
pub(super) fn unknown(subject: &Subject) -> Vec<Finding> {
    let (ast, mut findings, mut pending) = (subject.ast, Vec::new(), vec![subject.expression.id]);
    while let Some(id) = pending.pop() {
        if let Expr::Call(call) = &ast[id] {
            findings.extend(finding(subject, call));
        }
        match ast.call(id) {
            // Its second argument is a type.
            Some((Function::Convert, &[value, _])) => pending.push(value),
            _ => ast[id].for_each_child(|child| pending.push(child)),
        }
    }
    findings
}

fn finding(subject: &Subject, call: &Call) -> Option<Finding> {
    let (name, engine) = (call.name.text.as_str(), subject.tracing.module.engine);
    let missing = call.function.and_then(|function| function.missing_from(engine));
    let (reason, advice) = match call.provider() {
        _ if name.contains("::") && !engine.has(Feature::Namespaces) => {
            (engine.lack_of(Feature::Namespaces), Some(engine.way_to(Feature::Namespaces)))
        }
        _ if let Some(feature) = missing => {
            (format!("{} has no function {name:?}.", engine.title()), Some(engine.way_to(feature)))
        }
        // A test file has providers of its own.
        Some(_) if subject.place.is_test => return None,
        Some(provider) if subject.tracing.module.requires_provider(provider) => return None,
        Some(provider) => (
            format!("This module does not require the provider {provider:?}."),
            Some("Add it to required_providers.".to_owned()),
        ),
        None if call.function.and_then(Function::builtin).is_some() => return None,
        None => (format!("There is no function {name:?}."), did_you_mean(name, engine.functions().map(|it| it.name()))),
    };
    let reason = format!("{reason} The call raises whenever it is reached, and can() or try() hides that.");
    let mut finding = Finding::new(Code::UnknownFunction, call.name.span, reason);
    finding.diagnostic.hint = advice;
    Some(finding)
}

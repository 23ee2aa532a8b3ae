//! `default-never-used`: an `optional()` attribute that is left out is null, not absent.

use hclvm_vm::types::Type;

use crate::expression::steps;
use crate::lint::subject::{Omitted, Subject};
use crate::lint::trace::{Precision, Visit};
use crate::lint::{Finding, Rule};
use crate::syntax::ast::{Expr, ExprId};
use crate::syntax::is_identifier;

pub(super) fn never_used<'a>(subject: &'a Subject) -> impl Iterator<Item = Finding> + 'a {
    subject.omitted.iter().flat_map(move |omitted| {
        let gives_null = omitted.trace.visits.iter().filter(|visit| visit.result.value.is_null());
        gives_null.filter_map(move |visit| finding(subject, omitted, visit))
    })
}

fn finding(subject: &Subject, omitted: &Omitted, visit: &Visit) -> Option<Finding> {
    let name = omitted.omission.attribute.as_deref()?;
    let (function, args) = subject.call(visit.id)?;
    let (attribute, fallbacks) = match (function, args) {
        ("lookup", [object, _, fallback @ ..])
            if visit.operands[1].value.as_str() == Some(name) && is_object(subject, *object) =>
        {
            let step = if is_identifier(name) { format!(".{name}") } else { format!("[{name:?}]") };
            (format!("{}{step}", subject.text(*object)), fallback)
        }
        ("try", [attempt, fallbacks @ ..]) if reads_only(subject, *attempt, name) && !may_fail(subject, *attempt) => {
            (subject.text(*attempt).to_owned(), fallbacks)
        }
        _ => return None,
    };
    // A null fallback asks for just what happens.
    let first =
        *fallbacks.first().filter(|&&first| !matches!(subject.ast[subject.ast.unwrapped(first)], Expr::Null))?;
    let reason = format!(
        "{} is optional(): when it is left out it is null, not absent. So {function}() gives null, and never {}.",
        omitted.omission.address,
        subject.quote(first, "its fallback"),
    );
    let fix = (fallbacks.len() == 1)
        .then(|| subject.enclosed(visit.id, format!("{attribute} == null ? {} : {attribute}", subject.text(first))));
    let finding = Rule::DefaultNeverUsed.at(subject.span(visit.id), reason);
    Some(finding.advise("Test it with `== null`, or give optional() the default.").fix(subject.span(visit.id), fix))
}

/// Whether the expression is an object for all inputs, so that it has all its attributes.
fn is_object(subject: &Subject, id: ExprId) -> bool {
    let is_object = |visit: &Visit| {
        let estimate = &visit.result;
        estimate.precision != Precision::Loose
            && matches!(estimate.value.ty(), Type::Object(_))
            && !crate::lint::trace::has_stand_in_key(&estimate.value)
    };
    subject.visits(id).all(is_object)
}

/// Whether the expression is a name followed by attributes of objects, of which the last is `name`.
fn reads_only(subject: &Subject, id: ExprId, name: &str) -> bool {
    let ast = subject.ast;
    let (root, steps) = steps(ast, ast.unwrapped(id));
    let selects = |id: ExprId| match &ast[id] {
        Expr::Attr(target, name) => Some((*target, name.text.as_str())),
        Expr::Index(target, key) if let Expr::String(name) = &ast[*key] => Some((*target, name.as_str())),
        _ => None,
    };
    matches!(ast[root], Expr::Name(_))
        && steps.last().and_then(|step| selects(step.id)).is_some_and(|(_, last)| last == name)
        && steps.iter().all(|step| selects(step.id).is_some_and(|(target, _)| is_object(subject, target)))
}

/// Whether the fallback serves when something on the way to the attribute is left out.
fn may_fail(subject: &Subject, attempt: ExprId) -> bool {
    let mut raises = subject.omitted.iter().flat_map(|omitted| &omitted.trace.raises);
    raises.any(|raise| subject.span(attempt).contains(subject.span(raise.id)))
}

//! `not-a-bool`: a branch of a condition that gives null, or something that does not convert to a bool.

use hclvm_vm::types::{Type, convert};

use crate::config::Expression;
use crate::lint::subject::{Role, Subject};
use crate::lint::trace::Estimate;
use crate::lint::{Finding, Rule};
use crate::syntax::ast::{BinaryOp, Expr, ExprId, UnaryOp};

/// What becomes of a null in a branch.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Null {
    Raises,
    /// `alltrue` and `&&` take it for false, which rejects the input.
    Rejects,
    /// `anytrue` passes over it.
    IsSkipped,
}

pub(super) fn branches(subject: &Subject) -> Vec<Finding> {
    let (mut findings, mut locals) = (Vec::new(), Vec::new());
    search(subject, Null::Raises, &mut findings, &mut locals);
    let mut seen = foldhash::HashSet::default();
    while let Some((local, null)) = locals.pop() {
        if seen.insert(local) {
            let value: &Expression = &subject.folder.module.locals[local].value;
            search(&Subject::new(subject.folder, value, Role::Value, None), null, &mut findings, &mut locals);
        }
    }
    findings
}

/// Judges each branch of one expression. Those that are locals are added to `locals`.
fn search(subject: &Subject, null: Null, findings: &mut Vec<Finding>, locals: &mut Vec<(usize, Null)>) {
    let (ast, mut pending) = (subject.ast, vec![(subject.expression.id, null)]);
    while let Some((id, null)) = pending.pop() {
        let id = ast.unwrapped(id);
        match (&ast[id], subject.call(id)) {
            _ if subject.visits(id).next().is_none() => {}
            (Expr::Conditional { then, otherwise, .. }, _) => pending.extend([(*then, null), (*otherwise, null)]),
            (Expr::Binary(BinaryOp::And, left, right), _) => {
                pending.extend([*left, *right].map(|it| (it, Null::Rejects)))
            }
            (Expr::Binary(BinaryOp::Or, left, right), _) => {
                pending.extend([*left, *right].map(|it| (it, Null::Raises)))
            }
            (Expr::Unary(UnaryOp::Not, operand), _) => pending.push((*operand, Null::Raises)),
            (_, Some(("try", attempts))) => pending.extend(attempts.iter().map(|&it| (it, null))),
            (_, Some((function @ ("alltrue" | "anytrue"), &[list]))) => {
                let null = if function == "alltrue" { Null::Rejects } else { Null::IsSkipped };
                match &ast[ast.unwrapped(list)] {
                    Expr::For(each) => pending.push((each.value, null)),
                    Expr::Tuple(items) => pending.extend(items.iter().map(|&it| (it, null))),
                    _ => {}
                }
            }
            _ => match subject.in_every_visit(id, |visit| judge(subject, id, &visit.result, null)) {
                Some(finding) => findings.push(finding),
                None => locals.extend(super::local(subject, ast, id).map(|local| (local, null))),
            },
        }
    }
}

fn judge(subject: &Subject, id: ExprId, estimate: &Estimate, null: Null) -> Option<Finding> {
    let (value, span, text) = (&estimate.value, subject.span(id), subject.text(id));
    if value.is_null() {
        let effect = match null {
            Null::Raises => "Terraform raises an error",
            Null::Rejects => "it counts as false, and rejects the input",
            Null::IsSkipped => return None,
        };
        let finding =
            Rule::NotABool.at(span, format!("This branch gives null. That does not skip the test: {effect}."));
        return Some(
            finding.fix(span, "true".to_owned()).advise("Write `true` to accept the input, or `false` to reject it."),
        );
    }
    let ty = value.ty();
    let may_convert = match ty {
        Type::Bool | Type::Dynamic => true,
        Type::String if value.is_known() => convert(value, &Type::Bool).is_ok(),
        // A string may be meant to hold "true" or "false".
        Type::String => {
            let is_bare =
                id == subject.ast.unwrapped(subject.expression.id) && matches!(subject.ast[id], Expr::Attr(..));
            is_bare || ["true", "false", "tostring("].iter().any(|word| text.contains(word))
        }
        _ => false,
    };
    if may_convert {
        return None;
    }
    let fix = match (&subject.ast[id], subject.call(id)) {
        (Expr::For(each), _) if each.key.is_none() && ty.parts() == [Type::Bool] => Some(format!("alltrue({text})")),
        (_, Some(("regex" | "index" | "cidrhost" | "cidrnetmask" | "cidrsubnet", _))) => Some(format!("can({text})")),
        (_, Some(("length", _))) => Some(format!("{text} > 0")),
        (_, Some(("regexall", _))) => Some(format!("length({text}) > 0")),
        _ => None,
    };
    let reason = format!("{} gives {}, where true or false is needed.", subject.quote(id, "This branch"), ty.a_name());
    Some(Rule::NotABool.at(span, reason).advise("Compare it with something.").fix(span, fix))
}

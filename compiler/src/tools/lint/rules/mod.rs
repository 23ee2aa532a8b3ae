//! The rules. Most read the traces of one expression; the rest look at a whole block.

mod arms;
mod boolean;
mod can;
mod coalesce;
mod decided;
mod default;
mod equality;
mod fallback;
mod function;
mod index;
mod message;
mod null;
mod raises;
mod splat;
mod version;

use hclvm_vm::id::Id;
use smallvec::SmallVec;

pub(super) use self::null::Reported;
pub(super) use self::version::{Oldest, oldest_version};
use super::Finding;
use super::place::Role;
use super::subject::Subject;
use super::trace::Tracing;
use crate::config::{Item, Local, Rule};
use crate::program::Program;
use crate::syntax::ast::{Ast, Expr, ExprId};

pub(super) fn of_subject(subject: &Subject, oldest: Option<Oldest>, reported: &mut Reported) -> Vec<Finding> {
    let of_each = [
        can::ignores_result,
        splat::on_map,
        equality::never_equal,
        raises::invalid_regex,
        arms::inconsistent,
        coalesce::empty_fallback,
    ];
    // No rule is about a name or an attribute, and most expressions are one.
    let is_operation = |id: &ExprId| !matches!(subject.ast[*id], Expr::Name(_) | Expr::Attr(..) | Expr::BareKey(_));
    let (operations, mut findings) = (SmallVec::<[_; 16]>::from_iter(subject.live().filter(is_operation)), Vec::new());
    for &id in &operations {
        for rule in of_each {
            if let Some(finding) = rule(subject, id) {
                findings.push(finding);
            }
        }
    }
    findings.extend(function::unknown(subject));
    findings.extend(raises::always(subject));
    // These are about other inputs than those at hand, and a test has only its own.
    if !subject.place.is_test {
        findings.extend(operations.iter().filter_map(|&id| decided::by_types(subject, id)));
        findings.extend(operations.iter().filter_map(|&id| index::unguarded(subject, id)));
        findings.extend(fallback::never_used(subject));
        findings.extend(null::unguarded(subject, reported));
        findings.extend(oldest.into_iter().flat_map(|oldest| version::null_guards(subject, oldest)));
    }
    if subject.role == Role::Condition {
        findings.extend(boolean::branches(subject));
    }
    findings
}

pub(super) fn of_block(
    program: &Program,
    tracing: &Tracing,
    item: Item,
    block: &Rule,
    oldest: Option<Oldest>,
) -> Vec<Finding> {
    let mut findings = message::loop_names(program, block);
    findings.extend(oldest.and_then(|oldest| version::newer_function(tracing, block, oldest)));
    if let Item::Variable(index) = item {
        let variable = &tracing.module.variables[index];
        findings.extend(default::fails(tracing, variable, block));
        findings.extend(oldest.and_then(|oldest| version::other_objects(tracing, variable, block, oldest)));
    }
    findings
}

/// The local that `id` names.
fn local(subject: &Subject, ast: &Ast, id: ExprId) -> Option<Id<Local>> {
    let (_, name) = ast.dotted_pair(id).filter(|(root, _)| *root == "local")?;
    subject.tracing.module.locals.position(name)
}

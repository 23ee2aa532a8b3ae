//! `needs-newer-terraform`: what only works from some version on, while `required_version` allows an older one.

use hclvm_vm::source::Span;
use hclvm_vm::value::Value;

use super::free_names;
use crate::Program;
use crate::config::{self, Variable, Version};
use crate::lint::subject::Subject;
use crate::lint::trace::{Assumption, Fate, Folder, Inputs, Trace};
use crate::lint::{Finding, Rule};
use crate::syntax::ast::{BinaryOp, Expr, ExprId};

const OTHER_OBJECTS: Version = Version([1, 9, 0]);
const SHORT_CIRCUIT: Version = Version([1, 12, 0]);

/// The oldest Terraform that every `required_version` of the tree allows, if a rule cares, and the one that sets it.
pub(in crate::lint) fn oldest_version(program: &Program) -> Option<(Version, Span)> {
    const PATCHES: u64 = 40;
    let required = program.modules().iter().flat_map(|module| &module.required_versions);
    let minors = (13..=15).map(|minor| [0, minor]).chain((0..SHORT_CIRCUIT.0[1]).map(|minor| [1, minor]));
    let mut limiting = required.clone().next()?;
    for version in minors.flat_map(|[major, minor]| (0..PATCHES).map(move |patch| Version([major, minor, patch]))) {
        let refuses = |(text, _): &&(arcstr::ArcStr, Span)| version.satisfies(text) != Some(true);
        match std::iter::once(limiting).chain(required.clone()).find(refuses) {
            Some(refusing) => limiting = refusing,
            None => return Some((version, limiting.1)),
        }
    }
    None
}

fn finding(span: Span, what: &str, needed: Version, (oldest, required): (Version, Span)) -> Finding {
    let (Version([major, minor, patch]), since) = (oldest, needed.0[1]);
    let reason = format!("Before Terraform 1.{since}, {what}. required_version allows {major}.{minor}.{patch}.");
    let finding = Rule::NeedsNewerTerraform.at(span, reason).label(required, format!("allows {major}.{minor}.{patch}"));
    finding.advise(format!("Write `required_version = \">= 1.{since}\"`."))
}

pub(super) fn other_objects(
    folder: &Folder,
    own: &Variable,
    block: &config::Rule,
    oldest: (Version, Span),
) -> Option<Finding> {
    if oldest.0 >= OTHER_OBJECTS {
        return None;
    }
    [&block.condition, &block.message].into_iter().find_map(|expression| {
        let names = free_names(&expression.ast, expression.id);
        let other =
            names.iter().find(|it| it.attribute().is_some_and(|name| it.root != "var" || name != own.name.text))?;
        let span = other.steps[0].span;
        let what =
            format!("a validation may refer only to its own variable, and not to {}", folder.sources.snippet(span));
        Some(finding(span, &what, OTHER_OBJECTS, oldest))
    })
}

/// Each `&&` and `||` that drops the error which a null causes on its other side.
pub(super) fn null_guards(subject: &Subject, oldest: (Version, Span)) -> Vec<Finding> {
    if !subject.live().any(|id| matches!(subject.ast[id], Expr::Binary(BinaryOp::And | BinaryOp::Or, ..))) {
        return Vec::new();
    }
    let mut tests: Vec<_> = subject.live().filter_map(|id| tested_for_null(subject, id)).collect();
    tests.sort_by_key(|&(id, _)| (subject.text(id), id));
    tests.dedup_by_key(|&mut (id, _)| subject.text(id));
    let assume =
        |(id, null)| subject.retrace(Inputs::Any, &[Assumption::new(subject.ast, subject.folder.sources, id, null)]);
    let assumed: Vec<Trace> = tests.into_iter().map(assume).collect();
    let traces = subject.omitted.iter().map(|omitted| &omitted.trace).chain(&assumed);
    traces.filter_map(|trace| dropped_error(subject, trace, oldest)).collect()
}

/// The `x` of `x == null` or `x != null`, with the null of its type, unless it is never null.
fn tested_for_null(subject: &Subject, id: ExprId) -> Option<(ExprId, Value)> {
    let ast = subject.ast;
    let Expr::Binary(BinaryOp::Equal | BinaryOp::NotEqual, left, right) = ast[id] else { return None };
    let tested = match [left, right].map(|side| ast.unwrapped(side)) {
        [tested, null] | [null, tested] if matches!(ast[null], Expr::Null) => tested,
        _ => return None,
    };
    let has_default = |name: &str| {
        let mut variables = subject.general.reach.variables.iter();
        variables.any(|&variable| subject.folder.omissions(variable).defaulted.iter().any(|it| it == name))
    };
    let is_variable = |root: ExprId| matches!(&ast[root], Expr::Name(root) if root == "var");
    if matches!(&ast[tested], Expr::Attr(root, name) if !is_variable(*root) && has_default(&name.text)) {
        return None;
    }
    let value = &subject.visits(tested).find(|visit| !visit.result.value.refinement().not_null)?.result.value;
    Some((tested, Value::null(value.ty())))
}

fn dropped_error(subject: &Subject, trace: &Trace, oldest: (Version, Span)) -> Option<Finding> {
    let (operator, null) = trace.raises.iter().find_map(|raise| match raise.fate {
        Fate::Dropped(operator) => Some((operator, raise.null?)),
        Fate::Escapes | Fate::Caught => None,
    })?;
    let Expr::Binary(op, ..) = subject.ast[operator] else { return None };
    // `a || b || c` is one chain, however it is grouped.
    let in_chain = |id: &ExprId| {
        matches!(subject.ast[*id], Expr::Binary(other, ..) if other == op)
            && subject.span(*id).start == subject.span(operator).start
    };
    let chain = subject.live().filter(in_chain).max().unwrap_or(operator);
    let what = format!(
        "`{}` raises the errors of both its sides, so this fails when {} is null",
        op.symbol(),
        subject.quote(null, "the value")
    );
    let finding = finding(subject.span(chain), &what, SHORT_CIRCUIT, oldest);
    Some(finding.fix(subject.span(chain), as_conditional(subject, trace, chain, op)))
}

/// The chain with the operand that decides it as the test of a `?:`.
fn as_conditional(subject: &Subject, trace: &Trace, chain: ExprId, op: BinaryOp) -> Option<String> {
    let (mut operands, mut first) = (Vec::new(), chain);
    while let Expr::Binary(other, left, right) = subject.ast[first]
        && other == op
    {
        operands.push(right);
        first = left;
    }
    operands.push(first);
    operands.reverse();
    let decisive = Some(op == BinaryOp::Or);
    let decides = |&id: &ExprId| trace.values(subject.ast.unwrapped(id)).any(|value| value.as_bool() == decisive);
    let position = operands.iter().position(decides)?;
    // The operands before a guard may be guards too, unless it comes last.
    let is_last = position + 1 == operands.len();
    let count = if is_last { 1 } else { position + 1 };
    operands.rotate_right(usize::from(is_last));
    let joined =
        |ids: &[ExprId]| ids.iter().map(|&id| subject.text(id)).collect::<Vec<_>>().join(&format!(" {} ", op.symbol()));
    let (guard, rest) = (joined(&operands[..count]), joined(&operands[count..]));
    let conditional =
        if op == BinaryOp::Or { format!("{guard} ? true : {rest}") } else { format!("{guard} ? {rest} : false") };
    Some(subject.enclosed(chain, conditional))
}

//! The rules. Most read the traces of one expression; the rest look at a whole block.

mod boolean;
mod can;
mod default;
mod equality;
mod fallback;
mod message;
mod null;
mod raises;
mod splat;
mod version;

use hclvm_vm::source::Span;

pub(super) use self::version::oldest_version;
use super::Finding;
use super::subject::{Role, Subject};
use super::trace::Folder;
use crate::Program;
use crate::config::{Item, Rule, Version};
use crate::expression::{Key, Step, descend, steps};
use crate::syntax::ast::{Ast, Expr, ExprId};

pub(super) fn of_subject(subject: &Subject, oldest: Option<(Version, Span)>) -> Vec<Finding> {
    let of_each = [can::ignores_result, splat::on_map, equality::never_equal, raises::invalid_regex];
    let mut findings: Vec<_> = subject.live().flat_map(|id| of_each.map(|rule| rule(subject, id))).flatten().collect();
    findings.extend(raises::always(subject));
    findings.extend(fallback::never_used(subject));
    findings.extend(null::unguarded(subject));
    findings.extend(oldest.into_iter().flat_map(|oldest| version::null_guards(subject, oldest)));
    if subject.role == Role::Condition {
        findings.extend(boolean::branches(subject));
    }
    findings
}

pub(super) fn of_block(
    program: &Program,
    folder: &Folder,
    item: Item,
    block: &Rule,
    oldest: Option<(Version, Span)>,
) -> Vec<Finding> {
    let mut findings = message::loop_names(program, block);
    if let Item::Variable(index) = item {
        let variable = &folder.module.variables[index];
        findings.extend(default::fails(folder, variable, block));
        findings.extend(oldest.and_then(|oldest| version::other_objects(folder, variable, block, oldest)));
    }
    findings
}

/// A name that no loop of its own expression binds, with the steps after it.
struct FreeName<'a> {
    root: &'a str,
    id: ExprId,
    steps: Vec<Step>,
}

impl FreeName<'_> {
    /// The `x` of `var.x`.
    fn attribute(&self) -> Option<&str> {
        if let Key::Attr(name) = &self.steps.first()?.key { Some(name) } else { None }
    }
}

/// The references of an expression, in source order.
fn free_names(ast: &Ast, id: ExprId) -> Vec<FreeName<'_>> {
    let mut found = Vec::new();
    find_free_names(ast, id, &mut Vec::new(), &mut found, 0);
    found
}

fn find_free_names<'a>(
    ast: &'a Ast,
    id: ExprId,
    bound: &mut Vec<&'a str>,
    found: &mut Vec<FreeName<'a>>,
    depth: usize,
) {
    let (start, steps) = steps(ast, id);
    let search =
        |id, bound: &mut _, found: &mut _| descend(depth, || find_free_names(ast, id, bound, found, depth + 1));
    match &ast[start] {
        Expr::Name(name) if bound.contains(&name.as_str()) => {}
        Expr::Name(name) => found.push(FreeName { root: name, id: start, steps: steps.to_vec() }),
        Expr::For(each) => {
            search(each.collection, bound, found);
            let outside = bound.len();
            bound.extend(each.key_name.iter().chain([&each.value_name]).map(|name| name.text.as_str()));
            each.body().for_each(|part| search(part, bound, found));
            bound.truncate(outside);
        }
        // Its second argument is a type.
        _ if let Some(("convert", &[value, _])) = super::subject::call(ast, start) => search(value, bound, found),
        other => other.for_each_child(|child| search(child, bound, found)),
    }
    for step in steps {
        if let Expr::Index(_, key) = ast[step.id] {
            search(key, bound, found);
        }
    }
}

/// The position of the local that `id` names.
fn local(subject: &Subject, ast: &Ast, id: ExprId) -> Option<usize> {
    let Expr::Attr(root, name) = &ast[ast.unwrapped(id)] else { return None };
    matches!(&ast[*root], Expr::Name(root) if root == "local")
        .then(|| subject.folder.module.locals.position(&name.text))?
}

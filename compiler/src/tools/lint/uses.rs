//! The places in an expression where a null matters, and the omissions that may put one there.

use std::collections::BTreeSet;

use hclvm_vm::builtins::Function;

use super::omission::Omission;
use super::place::Role;
use super::provenance::{Selector, binds, splat_selectors};
use super::subject::Subject;
use super::trace::Assumptions;
use crate::syntax::ast::{BinaryOp, Expr, ExprId};

/// The omissions that may make the subject raise, or pass over a fallback.
pub(super) fn omissions(subject: &Subject) -> BTreeSet<Omission> {
    let mut uses = Uses { subject, found: BTreeSet::new() };
    if subject.role != Role::Value {
        uses.note(subject.expression.id);
    }
    for id in subject.live().filter(|&id| !subject.lineage().is_caught(id)) {
        uses.operation(id);
    }
    uses.found
}

struct Uses<'s, 'a> {
    subject: &'s Subject<'a>,
    found: BTreeSet<Omission>,
}

impl<'a> Uses<'_, 'a> {
    fn note(&mut self, id: ExprId) {
        let omissions = self.subject.omissions(id);
        // Most uses are behind a test of the very same expression, and a trace of each would only confirm that.
        if omissions.iter().any(|it| !self.found.contains(it)) && !self.is_tested(id) {
            self.found.extend(omissions);
        }
    }

    fn note_within(&mut self, id: ExprId, within: &[Selector<'a>]) {
        self.found.extend(self.subject.provenance(id, within).omissions);
    }

    /// Whether an expression is evaluated only where a `?:`, an `if` or a `for_each` has found that it is not null.
    fn is_tested(&self, id: ExprId) -> bool {
        const MOST_ANCESTORS: usize = 32;
        let (subject, ast, mut guards) = (self.subject, self.subject.ast, Vec::new());
        let reads_from = |each| ast.descendants(id).any(|it| matches!(&ast[it], Expr::Name(name) if binds(each, name)));
        let mut repeats = &subject.place.repeats[..];
        for (parent, child) in subject.lineage().ancestors(id).take(MOST_ANCESTORS) {
            match &ast[parent] {
                &Expr::Conditional { condition, then, .. } if child != condition => {
                    guards.push((condition, child == then))
                }
                Expr::For(each) if child != each.collection => {
                    guards.extend(each.filter.filter(|&filter| filter != child).map(|filter| (filter, true)));
                    // Further out, the name means something else.
                    if reads_from(each) {
                        repeats = &[];
                        break;
                    }
                }
                _ => {}
            }
        }
        Assumptions::on_the_way(subject.tracing.module, repeats, ast, &guards).deny_null(ast, id)
    }

    fn operation(&mut self, id: ExprId) {
        let ast = self.subject.ast;
        match &ast[id] {
            Expr::Binary(BinaryOp::Equal | BinaryOp::NotEqual, ..) => {}
            _ if ast.dotted_pair(id).is_some_and(|(root, _)| root == "var" || root == "local") => {}
            operation @ (Expr::Attr(..) | Expr::Index(..) | Expr::Unary(..) | Expr::Binary(..) | Expr::Template(_)) => {
                operation.for_each_child(|operand| self.note(operand));
            }
            Expr::Conditional { condition, .. } => self.note(*condition),
            Expr::Object(entries) => {
                let computed = entries.iter().filter(|(key, _)| !matches!(ast[*key], Expr::BareKey(_)));
                computed.for_each(|&(key, _)| self.note(key));
            }
            Expr::For(each) => {
                [Some(each.collection), each.key, each.filter].into_iter().flatten().for_each(|it| self.note(it));
            }
            Expr::Splat { source, each } => {
                let mut path = splat_selectors(ast, *each);
                path.insert(0, Selector::Any);
                (0..path.len()).for_each(|taken| self.note_within(*source, &path[..taken]));
            }
            Expr::Call(call) if let Some(function) = call.function => self.call(id, function, &call.args),
            _ => {}
        }
    }

    fn call(&mut self, id: ExprId, function: Function, args: &[ExprId]) {
        use Function::*;
        let has_fallback = |rest: &[ExprId]| rest.first().is_some_and(|&it| !self.subject.is_null(it));
        match (function, args) {
            (Try, [attempt, rest @ ..]) if has_fallback(rest) => self.note(*attempt),
            (Lookup, [object, key, rest @ ..]) => {
                if has_fallback(rest) {
                    self.note(id);
                }
                self.note(*object);
                self.note(*key);
            }
            // These take a null.
            (Try | Can | Coalesce | Merge | JsonEncode | YamlEncode | Sensitive | NonSensitive, _) => {}
            (ToBool | ToNumber | ToString | ToList | ToSet | ToMap, _) => {}
            // These take none inside an argument either.
            (Join | Sum | Max | Min | Sort | FormatList | Transpose | ZipMap | Concat, _) => {
                for &argument in args {
                    self.note(argument);
                    self.note_within(argument, &[Selector::Any]);
                }
            }
            _ => args.iter().for_each(|&argument| self.note(argument)),
        }
    }
}

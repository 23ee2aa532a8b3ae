//! The places in an expression where a null matters, and the omissions that may put one there.

use std::collections::BTreeSet;

use hclvm_vm::builtins::Function;

use super::omission::Omission;
use super::place::Role;
use super::provenance::{Selector, splat_selectors};
use super::subject::Subject;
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
        self.found.extend(self.subject.omissions(id));
    }

    fn note_within(&mut self, id: ExprId, within: &[Selector<'a>]) {
        self.found.extend(self.subject.provenance(id, within).omissions);
    }

    fn operation(&mut self, id: ExprId) {
        let ast = self.subject.ast;
        match &ast[id] {
            Expr::Binary(BinaryOp::Equal | BinaryOp::NotEqual, ..) => {}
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
            Expr::Call(call) if let Some(function) = call.function => self.call(function, &call.args),
            _ => {}
        }
    }

    fn call(&mut self, function: Function, args: &[ExprId]) {
        use Function::*;
        let has_fallback = |rest: &[ExprId]| rest.first().is_some_and(|&it| !self.subject.is_null(it));
        match (function, args) {
            (Try, [attempt, rest @ ..]) if has_fallback(rest) => self.note(*attempt),
            (Lookup, [object, key, rest @ ..]) => {
                // A fallback that is itself null matters only where the result is used.
                if has_fallback(rest) {
                    self.note_within(*object, &[Selector::of_key(self.subject.ast, *key)]);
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

//! Names, and the attributes and indexes that follow them.

use hclvm_vm::bytecode::{Op, Operand};
use hclvm_vm::diagnostic::{Code, Diagnostic};
use hclvm_vm::id::Id;
use hclvm_vm::semantics::Feature;

use super::emit::Emitter;
use super::invariants::binding;
use super::{Reference, Resolved};
use crate::syntax::ast::{Expr, ExprId};
use crate::syntax::{Key, Step, steps};

impl Emitter<'_> {
    pub fn traversal(&mut self, id: ExprId) -> Operand {
        let (root, steps) = steps(self.ast, id);
        let (mut code, taken) = self.start_of(root, &steps);
        for step in &steps[taken..] {
            code = match &self.ast[step.id] {
                Expr::Index(target, key) => {
                    let cell = matches!(step.key, Key::Computed).then(|| self.index_cell(*target)).flatten();
                    let key = self.lower(*key);
                    self.emit(Op::Index(cell), step.span, &[code, key])
                }
                Expr::Attr(_, name) => {
                    let name = Id::push(&mut self.segment.attributes, name.text.as_str().into());
                    self.emit(Op::Attr(name), step.span, &[code])
                }
                _ => unreachable!("a step is an attribute or an index"),
            };
        }
        code
    }

    /// Emits what a traversal starts with, and says how many of its steps that covers.
    fn start_of(&mut self, root: ExprId, steps: &[Step]) -> (Operand, usize) {
        let (expr, span) = (&self.ast[root], self.ast.span(root));
        if let Some(slot) = binding(&self.binders, expr) {
            return self.loop_variable(slot as u16, root, steps.first());
        }
        let name = match expr {
            Expr::Name(name) => name,
            // A tool may ask for any part of an expression, such as the `.id` of `list[*].id`.
            Expr::SplatItem => {
                let error = Diagnostic::error(Code::InvalidExpression, "This has no value apart from its splat.");
                return (self.refuse([error], span), 0);
            }
            _ => return (self.traversed(root, &steps[0]), 0),
        };
        match self.scope.resolve(&Reference { root: name, span, steps }) {
            // `convert` takes these, so they are no references: `try(string, 1)` is 1.
            Err(_)
                if steps.is_empty()
                    && matches!(name.as_str(), "any" | "bool" | "number" | "string")
                    && self.engine.has(Feature::Convert) =>
            {
                let error = Diagnostic::error(Code::UnknownVariable, format!("`{name}` is a type, and has no value."));
                (self.fail(error.at(span), span, &[]), 0)
            }
            Ok(Resolved { input, consumed }) => {
                let span = steps[..consumed].last().map_or(span, |step| step.span);
                (self.emit(Op::Input(input), span, &[]), consumed)
            }
            Err(error) => (self.refuse([error], span), 0),
        }
    }

    fn loop_variable(&mut self, slot: u16, root: ExprId, first: Option<&Step>) -> (Operand, usize) {
        let span = self.ast.span(root);
        let Some(Step { key: Key::Attr(name), span: whole, .. }) = first else {
            return (self.emit(Op::Local(slot), span, &[]), 0);
        };
        let name = Id::push(&mut self.segment.attributes, name.as_str().into());
        // The variable is not on the stack, but an error points at it as at any operand.
        let variable = Operand { start: self.next_pc(), span };
        self.frame.now += 1;
        (self.emit(Op::LocalAttr(slot, name), *whole, &[variable]), 1)
    }
}

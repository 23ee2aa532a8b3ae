//! An expression that knows its tree.

use std::fmt;
use std::sync::Arc;

use hclvm_vm::builtins::Effect;
use hclvm_vm::diagnostic::{Code, Diagnosed, Diagnostic};
use hclvm_vm::source::Span;
use hclvm_vm::types::{Type, convert};
use hclvm_vm::value::Value;

use crate::lower::constant;
use crate::syntax::ast::{Ast, Expr, ExprId};

/// One expression of a file.
#[derive(Clone)]
pub struct Expression {
    /// The tree of the whole file.
    pub ast: Arc<Ast>,
    /// The expression's root in that tree.
    pub id: ExprId,
    /// A copy, so that evaluation never touches the tree.
    span: Span,
}

impl Expression {
    /// The expression of a tree whose root is `id`.
    pub fn new(ast: Arc<Ast>, id: ExprId) -> Self {
        Self { span: ast.span(id), ast, id }
    }

    /// Where it was written.
    pub fn span(&self) -> Span {
        self.span
    }

    /// Its root node.
    pub fn node(&self) -> &Expr {
        &self.ast[self.id]
    }

    /// Another expression of the same tree.
    pub fn part(&self, id: ExprId) -> Self {
        Self::new(self.ast.clone(), id)
    }

    /// Whether it is a string, a number or a bool, just as it is written.
    pub(crate) fn is_literal(&self) -> bool {
        matches!(self.node(), Expr::String(_) | Expr::Number(_) | Expr::Bool(_))
    }

    /// Whether it calls a function that looks at the file system.
    pub(crate) fn reads_files(&self) -> bool {
        let mut builtins = self.ast.descendants(self.id).filter_map(|id| self.ast.call(id)?.0.builtin());
        builtins.any(|builtin| builtin.effect == Effect::Files)
    }

    /// For a type, the second argument of each `optional()` in it.
    pub(super) fn optional_defaults(&self) -> impl Iterator<Item = ExprId> {
        self.ast.descendants(self.id).filter_map(|id| match &self.ast[id] {
            Expr::Call(call) if call.name.text == "optional" => call.args.get(1).copied(),
            _ => None,
        })
    }

    /// Whether it is nothing but names and dots, as `module.db.password` is.
    pub(crate) fn is_dotted_name(&self) -> bool {
        let mut node = self.node();
        while let Expr::Attr(inner, _) = node {
            node = &self.ast[*inner];
        }
        matches!(node, Expr::Name(_))
    }

    /// Its value, if it is a [`constant`].
    pub fn constant(&self) -> Diagnosed<Value> {
        constant(&self.ast, self.id)
    }

    /// Its value as a [`constant`] of a primitive type, and not null.
    pub fn constant_of(&self, ty: &Type) -> Diagnosed<Value> {
        convert(&self.constant()?, ty).ok().filter(|value| !value.is_null()).ok_or_else(|| {
            vec![Diagnostic::error(Code::UnsuitableValueType, format!("This must be {}.", ty.a_name())).at(self.span())]
        })
    }
}

impl fmt::Debug for Expression {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Expression").field(&self.span()).finish()
    }
}

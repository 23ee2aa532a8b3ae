//! What the names in an expression mean.

use arcstr::ArcStr;
use hclvm_vm::diagnostic::Diagnostic;
use hclvm_vm::source::Span;
use hclvm_vm::value::Value;

use crate::syntax::ast::{ExprId, Ident};

/// Turns references into the inputs of a chunk. Loop variables never reach it.
pub trait Scope {
    /// The input that holds what a reference starts with.
    fn resolve(&mut self, reference: &Reference) -> Result<Resolved, Diagnostic>;

    /// For a declared provider's function, an input that holds the unknown that stands for its result.
    fn function(&mut self, _name: &Ident) -> Option<u32> {
        None
    }

    /// Whether the expression runs for many instances, which all have the same `var` and `local`.
    fn is_repeated(&self) -> bool {
        false
    }

    /// Whether this is the console, which has `type` and lacks `plantimestamp`.
    fn is_console(&self) -> bool {
        false
    }
}

/// A name and the steps that follow it, such as `var.zones[0]`.
#[derive(Clone, Copy, Debug)]
pub struct Reference<'a> {
    /// The first name.
    pub root: &'a ArcStr,
    /// Where that name is.
    pub span: Span,
    /// Every attribute and index after it, up to any splat.
    pub steps: &'a [Step],
}

/// One `.name` or `[key]`.
#[derive(Clone, Debug)]
pub struct Step {
    /// What it selects.
    pub key: Key,
    /// From the start of the reference to the end of this step.
    pub span: Span,
    /// The expression that ends with this step.
    pub id: ExprId,
}

/// What a [`Step`] selects.
#[derive(Clone, Debug)]
pub enum Key {
    /// `.name`.
    Attr(ArcStr),
    /// `[key]` with a literal number or string.
    Index(Value),
    /// `[key]` with any other expression.
    Computed,
}

/// What the start of a [`Reference`] stands for.
#[derive(Clone, Copy, Debug)]
pub struct Resolved {
    /// The index of its value among the inputs of a run.
    pub input: u32,
    /// How many steps that value covers. The chunk takes the rest.
    pub consumed: usize,
}

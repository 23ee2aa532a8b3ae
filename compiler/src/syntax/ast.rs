//! The syntax tree.
//!
//! Expressions live in one vector and name their children by index, so no tree is too deep to
//! drop. A child always has a lower index than its parent.

use std::ops::Index;

use arcstr::ArcStr;
use hclvm_vm::builtins::Function;
use hclvm_vm::number::Number;
use hclvm_vm::source::Span;
use hclvm_vm::value::Value;

/// Identifies an expression within one [`Ast`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ExprId(u32);

impl ExprId {
    /// The position in the tree's vector, for side tables.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// All the expressions of one file.
#[derive(Clone, Debug, Default)]
pub struct Ast {
    nodes: Vec<(Expr, Span)>,
    /// The objects that are written as JSON, in order. One inside a template there is native.
    json_objects: Vec<ExprId>,
}

impl Ast {
    /// Adds an expression whose children are already in the tree.
    pub fn push(&mut self, expr: Expr, span: Span) -> ExprId {
        self.nodes.push((expr, span));
        ExprId(self.nodes.len() as u32 - 1)
    }

    /// Adds an object that is written as JSON.
    pub(super) fn push_json_object(&mut self, members: Box<[(ExprId, ExprId)]>, span: Span) -> ExprId {
        let id = self.push(Expr::Object(members), span);
        self.json_objects.push(id);
        id
    }

    /// Whether an expression is such an object. Its keys must differ, where the last of a native object's wins.
    pub(crate) fn is_json_object(&self, id: ExprId) -> bool {
        self.json_objects.binary_search(&id).is_ok()
    }

    /// How many expressions the tree holds.
    pub(super) fn len(&self) -> usize {
        self.nodes.len()
    }

    /// Where an expression was written.
    pub fn span(&self, id: ExprId) -> Span {
        self.nodes[id.index()].1
    }

    /// Where the parser reported an error and went on.
    pub(crate) fn invalid_spans(&self) -> impl Iterator<Item = Span> {
        self.nodes.iter().filter(|(expr, _)| matches!(expr, Expr::Invalid)).map(|&(_, span)| span)
    }

    /// The expression inside any parentheses and lone interpolations around `id`.
    pub fn unwrapped(&self, mut id: ExprId) -> ExprId {
        while let Expr::Parens(inner) | Expr::Interpolation(inner) = self[id] {
            id = inner;
        }
        id
    }
}

impl Index<ExprId> for Ast {
    type Output = Expr;

    fn index(&self, id: ExprId) -> &Expr {
        &self.nodes[id.index()].0
    }
}

/// A name and where it was written.
#[derive(Clone, Debug)]
pub struct Ident {
    /// The name, without quotes if it had any.
    pub text: ArcStr,
    /// Its place.
    pub span: Span,
}

/// One expression.
#[derive(Clone, Debug)]
pub enum Expr {
    /// `null`.
    Null,
    /// `true` or `false`.
    Bool(bool),
    /// A number. Only JSON has negative ones: the native `-1` is a negation.
    Number(Number),
    /// Literal text, with escapes, `~` and `<<-` already applied.
    String(ArcStr),
    /// A literal tuple or object that is too large to be worth a tree. Its parts are found in its text.
    Data(Value),
    /// `"a${b}"`: parts that are each converted to a string and joined.
    /// `%{ if }` is a [`Expr::Conditional`] whose arms are strings or templates.
    Template(Box<[ExprId]>),
    /// `"${a}"`: a lone interpolation, which keeps its value's type.
    Interpolation(ExprId),
    /// `%{ for }`: joins the strings that the [`Expr::For`] inside gives.
    TemplateLoop(ExprId),
    /// A bare name: a loop variable, or the start of a reference such as `var.x`.
    Name(ArcStr),
    /// A bare name or keyword before `=` or `:` in an object, which stands for itself.
    BareKey(ArcStr),
    /// `target.name`.
    Attr(ExprId, Ident),
    /// `target[key]`, and the older `target.0`.
    Index(ExprId, ExprId),
    /// `source[*].a` or `source.*.a`.
    Splat {
        /// The sequence.
        source: ExprId,
        /// The steps taken on each element: a chain that starts at [`Expr::SplatItem`].
        each: ExprId,
    },
    /// The current element of the innermost [`Expr::Splat`].
    SplatItem,
    /// `name(args)`.
    Call(Box<Call>),
    /// `[a, b]`.
    Tuple(Box<[ExprId]>),
    /// `{ a = b }`, as keys and values.
    Object(Box<[(ExprId, ExprId)]>),
    /// `[for ...]` or `{for ...}`.
    For(Box<For>),
    /// `condition ? then : otherwise`.
    Conditional {
        /// Chooses the arm.
        condition: ExprId,
        /// The result when it is true.
        then: ExprId,
        /// The result when it is false.
        otherwise: ExprId,
    },
    /// `!a` or `-a`.
    Unary(UnaryOp, ExprId),
    /// `a + b` and its kin.
    Binary(BinaryOp, ExprId, ExprId),
    /// `(a)`. Kept because `{(a) = 1}` differs from `{a = 1}`.
    Parens(ExprId),
    /// Stands where the parser reported an error and went on.
    Invalid,
}

impl Expr {
    /// Whether its own text could spell out a secret.
    pub(crate) fn spells_a_value(&self) -> bool {
        matches!(self, Self::String(_) | Self::Number(_) | Self::Data(_))
    }

    /// Calls `visit` on each direct child, in source order.
    pub fn for_each_child(&self, mut visit: impl FnMut(ExprId)) {
        match self {
            Self::Null | Self::Bool(_) | Self::Number(_) | Self::String(_) | Self::Data(_) => {}
            Self::Name(_) | Self::BareKey(_) | Self::SplatItem | Self::Invalid => {}
            Self::Interpolation(inner) | Self::TemplateLoop(inner) | Self::Parens(inner) => visit(*inner),
            Self::Attr(inner, _) | Self::Unary(_, inner) => visit(*inner),
            Self::Index(a, b) | Self::Binary(_, a, b) | Self::Splat { source: a, each: b } => {
                [*a, *b].into_iter().for_each(visit)
            }
            Self::Conditional { condition, then, otherwise } => {
                [*condition, *then, *otherwise].into_iter().for_each(visit)
            }
            Self::Template(items) | Self::Tuple(items) => items.iter().copied().for_each(visit),
            Self::Call(call) => call.args.iter().copied().for_each(visit),
            Self::Object(items) => items.iter().flat_map(|&(key, value)| [key, value]).for_each(visit),
            Self::For(each) => std::iter::once(each.collection).chain(each.body()).for_each(visit),
        }
    }

    /// The same node with each direct child replaced, for copying it into another tree.
    pub fn map_children(&self, mut replace: impl FnMut(ExprId) -> ExprId) -> Self {
        let mut copy = self.clone();
        let mut visit = |child: &mut ExprId| *child = replace(*child);
        match &mut copy {
            Self::Null | Self::Bool(_) | Self::Number(_) | Self::String(_) | Self::Data(_) => {}
            Self::Name(_) | Self::BareKey(_) | Self::SplatItem | Self::Invalid => {}
            Self::Interpolation(inner) | Self::TemplateLoop(inner) | Self::Parens(inner) => visit(inner),
            Self::Attr(inner, _) | Self::Unary(_, inner) => visit(inner),
            Self::Index(a, b) | Self::Binary(_, a, b) | Self::Splat { source: a, each: b } => {
                [a, b].into_iter().for_each(visit)
            }
            Self::Conditional { condition, then, otherwise } => {
                [condition, then, otherwise].into_iter().for_each(visit)
            }
            Self::Template(items) | Self::Tuple(items) => items.iter_mut().for_each(visit),
            Self::Call(call) => call.args.iter_mut().for_each(visit),
            Self::Object(items) => items.iter_mut().flat_map(|(key, value)| [key, value]).for_each(visit),
            Self::For(each) => {
                let For { collection, key, value, filter, .. } = &mut **each;
                [Some(collection), key.as_mut(), Some(value), filter.as_mut()].into_iter().flatten().for_each(visit)
            }
        }
        copy
    }
}

/// A function call.
#[derive(Clone, Debug)]
pub struct Call {
    /// The whole name, with any namespace: `provider::aws::arn_parse`.
    pub name: Ident,
    /// What that name stands for, if hclvm knows it.
    pub function: Option<Function>,
    /// The arguments.
    pub args: Box<[ExprId]>,
    /// Whether `...` follows the last argument.
    pub expand_last: bool,
}

impl Call {
    /// The `aws` of `provider::aws::arn_parse`.
    pub fn provider(&self) -> Option<&str> {
        let (provider, _) = self.name.text.strip_prefix("provider::")?.split_once("::")?;
        Some(provider)
    }
}

/// `for key_name, value_name in collection : key => value... if filter`.
#[derive(Clone, Debug)]
pub struct For {
    /// The first of two loop variables.
    pub key_name: Option<Ident>,
    /// The loop variable that holds each element.
    pub value_name: Ident,
    /// What is iterated.
    pub collection: ExprId,
    /// The key of each result, which makes the result an object.
    pub key: Option<ExprId>,
    /// Each result.
    pub value: ExprId,
    /// Whether `...` gathers the results that share a key.
    pub grouped: bool,
    /// The `if` clause.
    pub filter: Option<ExprId>,
}

impl For {
    /// The children in which the loop variables are in scope.
    pub fn body(&self) -> impl Iterator<Item = ExprId> + use<> {
        [self.key, Some(self.value), self.filter].into_iter().flatten()
    }
}

pub use hclvm_vm::operator::{BinaryOp, UnaryOp};

/// The contents of a file or a block.
#[derive(Clone, Debug, Default)]
pub struct Body {
    /// The `name = value` lines in source order. No name repeats.
    pub attributes: Vec<Attribute>,
    /// The nested blocks in source order.
    pub blocks: Vec<Block>,
}

impl Body {
    /// The attribute with this name.
    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|attribute| attribute.name.text == name)
    }
}

/// `name = value`.
#[derive(Clone, Debug)]
pub struct Attribute {
    /// What is set.
    pub name: Ident,
    /// What it is set to.
    pub value: ExprId,
}

/// `kind "label" { body }`.
#[derive(Clone, Debug)]
pub struct Block {
    /// The first word.
    pub kind: Ident,
    /// The names that follow it, quoted or bare.
    pub labels: Vec<Ident>,
    /// What the braces hold.
    pub body: Body,
    /// From the first word to the closing brace.
    pub span: Span,
}

impl Block {
    /// The span of the kind and the labels.
    pub fn header(&self) -> Span {
        self.kind.span.to(self.labels.last().unwrap_or(&self.kind).span)
    }
}

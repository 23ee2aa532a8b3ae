//! Outputs, checks and module calls, and the parts that they share with resources.

use std::sync::Arc;

use arcstr::ArcStr;
use hclvm_vm::diagnostic::{Code, Diagnostic};
use hclvm_vm::semantics::{Engine, Feature};
use hclvm_vm::source::Span;
use hclvm_vm::types::Constraint;

use super::body::unsupported_block;
use super::{Argument, Block, Body, ConditionKind, Expression, Named, ProviderMap, Rule, variable};
use crate::lower::lack;
use crate::syntax::ast::{Ast, Expr, Ident};

/// One entry of a `locals` block.
pub type Local = Argument;

/// How many instances a block has.
#[derive(Clone, Debug)]
pub enum Repetition {
    /// One, with no key.
    Single,
    /// As many as `count` says.
    Count(Expression),
    /// One for each element of `for_each`.
    ForEach(Expression),
}

impl Repetition {
    /// The `count` or `for_each` expression.
    pub fn expression(&self) -> Option<&Expression> {
        match self {
            Self::Single => None,
            Self::Count(expression) | Self::ForEach(expression) => Some(expression),
        }
    }

    pub(super) fn take(body: &mut Body, errors: &mut Vec<Diagnostic>) -> Self {
        match (body.take("count"), body.take("for_each")) {
            (None, None) => Self::Single,
            (None, Some(collection)) => Self::ForEach(collection),
            (Some(count), collection) => {
                errors.extend(collection.map(|collection| {
                    let code = Code::CountWithForEach;
                    Diagnostic::error(code, "A block may have one of them, not both.").at(collection.span())
                }));
                Self::Count(count)
            }
        }
    }

    /// Removes the `enabled` argument of a `lifecycle` block, which only a block with one instance may have.
    pub(super) fn take_enabled(&self, lifecycle: &mut Body, errors: &mut Vec<Diagnostic>) -> Option<Expression> {
        let enabled = lifecycle.take("enabled")?;
        let pair = match self {
            Self::Single => return Some(enabled),
            Self::Count(_) => r#""count" and "enabled""#,
            Self::ForEach(_) => r#""enabled" and "for_each""#,
        };
        let error = Diagnostic::error(Code::CountWithForEach, "A block may have one of them, not both.");
        errors.push(error.titled(format!("Invalid combination of {pair}")).at(enabled.span()));
        None
    }
}

/// An `output` block.
#[derive(Clone, Debug)]
pub struct Output {
    /// Its name.
    pub name: Ident,
    /// The block's header.
    pub span: Span,
    /// Its value.
    pub value: Expression,
    /// The declared type, if there is one.
    pub constraint: Option<Constraint>,
    /// Whether its value is marked sensitive.
    pub sensitive: bool,
    /// Whether its value is marked ephemeral.
    pub ephemeral: bool,
    /// Where `deprecated` is set.
    pub deprecation: Option<Span>,
    /// Its `precondition` blocks.
    pub preconditions: Vec<Rule>,
    /// The references in `depends_on`.
    pub depends_on: Vec<Expression>,
}

impl Output {
    pub(super) fn decode(mut block: Block, errors: &mut Vec<Diagnostic>) -> Option<Self> {
        let (name, value) = (block.name(Code::InvalidOutputName, errors), block.require("value", errors));
        let body = &mut block.body;
        errors.extend(body.take_blocks("postcondition").iter().map(|refused| {
            Diagnostic::error(Code::PostconditionsAreNotAllowed, "An output can have only preconditions.")
                .at(refused.header)
        }));
        body.take_text("description", errors);
        let deprecation = body.arguments.iter().find(|it| it.name.text == "deprecated").map(|it| it.name.span);
        body.take_text("deprecated", errors);
        let constraint = body.take("type").and_then(|ty| variable::constraint(&ty, errors));
        let sensitive = body.take_bool("sensitive", errors).unwrap_or(false);
        let ephemeral = body.take_bool("ephemeral", errors).unwrap_or(false);
        let preconditions = Rule::take_all(body, ConditionKind::Precondition, errors);
        let depends_on = take_depends_on(body, errors);
        let arguments = ["value", "type", "description", "sensitive", "ephemeral", "depends_on", "deprecated"];
        block.body.finish(&arguments, &["precondition"], errors);
        let span = block.header;
        Some(Self {
            name,
            span,
            value: value?,
            constraint,
            sensitive,
            ephemeral,
            deprecation,
            preconditions,
            depends_on,
        })
    }
}

/// A `check` block. Its data source, if it has one, is among the module's resources.
#[derive(Clone, Debug)]
pub struct Check {
    /// Its name.
    pub name: Ident,
    /// The block's header.
    pub span: Span,
    /// Its `assert` blocks.
    pub asserts: Vec<Rule>,
}

impl Check {
    pub(super) fn decode(mut block: Block, errors: &mut Vec<Diagnostic>) -> Self {
        let name = block.name(Code::InvalidCheckBlockName, errors);
        if !block.body.blocks.iter().any(|nested| nested.kind.text == "assert") {
            let error = Diagnostic::error(Code::ZeroAssertBlocks, "A check block needs at least one assert block.");
            errors.push(error.at(block.header));
        }
        let asserts = Rule::take_all(&mut block.body, ConditionKind::Assert, errors);
        block.body.finish(&[], &["assert", "data"], errors);
        Self { name, span: block.header, asserts }
    }
}

/// A `module` block.
#[derive(Clone, Debug)]
pub struct Call {
    /// Its name.
    pub name: Ident,
    /// The block's header.
    pub span: Span,
    /// The `source` argument.
    pub source: Expression,

    /// The `version` argument.
    pub version: Option<Expression>,

    /// Its `count` or `for_each`.
    pub repetition: Repetition,
    /// The `enabled` argument of its `lifecycle` block.
    pub enabled: Option<Expression>,
    /// The values for the child's variables.
    pub arguments: Named<Argument>,
    /// The `providers` argument.
    pub providers: ProviderMap,
    /// The references in `depends_on`.
    pub depends_on: Vec<Expression>,
}

impl Call {
    /// Whether its `source` or `version` is more than a string.
    pub(crate) fn is_computed(&self) -> bool {
        std::iter::once(&self.source).chain(&self.version).any(|value| !matches!(value.node(), Expr::String(_)))
    }

    pub(super) fn decode(mut block: Block, engine: Engine, errors: &mut Vec<Diagnostic>) -> Option<Self> {
        let (name, source) = (block.name(Code::InvalidModuleInstanceName, errors), block.require("source", errors));
        let Block { mut body, header: span, .. } = block;
        let version = body.take("version");
        let repetition = Repetition::take(&mut body, errors);
        let depends_on = take_depends_on(&mut body, errors);
        let providers = ProviderMap::take(&mut body);
        body.take("ignore_nested_deprecations");
        let enabled = take_call_lifecycle(&mut body, &repetition, engine, errors);
        body.unescape();
        errors.extend(body.blocks.iter().map(|nested| {
            unsupported_block(&nested.kind).hint("A module takes only arguments: `name = { ... }`.".to_owned())
        }));
        let mut arguments = Named::default();
        for argument in body.arguments {
            arguments.push(argument.name.clone(), argument);
        }
        Some(Self { name, span, source: source?, version, repetition, enabled, arguments, providers, depends_on })
    }
}

/// Removes the `lifecycle` block of a call, and gives the one argument that it may have.
fn take_call_lifecycle(
    body: &mut Body,
    repetition: &Repetition,
    engine: Engine,
    errors: &mut Vec<Diagnostic>,
) -> Option<Expression> {
    let Block { kind, body: mut lifecycle, .. } = take_lifecycle_block(body, errors)?;
    let enabled = repetition.take_enabled(&mut lifecycle, errors);
    let code = Code::ReservedBlockTypeNameInModuleBlock;
    if engine.has(Feature::Enabled) {
        lifecycle.finish(&["enabled"], &[], errors);
    } else if enabled.is_some() {
        errors.push(lack(code, engine, Feature::Enabled).at(kind.span));
    } else {
        let error = Diagnostic::error(code, unsupported_block(&kind).detail).at(kind.span);
        errors.push(error.hint("Put the condition in a variable or an output of the module.".to_owned()));
    }
    enabled
}

pub(super) fn take_lifecycle_block(body: &mut Body, errors: &mut Vec<Diagnostic>) -> Option<Block> {
    let mut blocks = body.take_blocks("lifecycle").into_iter();
    let first = blocks.next()?;
    errors.extend(blocks.map(|again| {
        let error =
            Diagnostic::error(Code::DuplicateLifecycleBlock, "A resource or a call may have one lifecycle block.");
        error.at(again.header).label(first.header, "the first is here")
    }));
    Some(first)
}

pub(super) fn take_depends_on(body: &mut Body, errors: &mut Vec<Diagnostic>) -> Vec<Expression> {
    let invalid = |span| {
        Diagnostic::error(Code::InvalidExpression, "`depends_on` is a list of plain references, with constant keys.")
            .at(span)
    };
    let Some(list) = body.take("depends_on") else { return Vec::new() };
    let Expr::Tuple(entries) = list.node() else {
        errors.push(invalid(list.span()));
        return Vec::new();
    };
    let reference = |&id| {
        let entry = list.part(id);
        match entry.node() {
            Expr::String(text) => Some(unquoted(text, entry.span())),
            _ if is_plain_reference(&entry) => Some(entry),
            _ => {
                errors.push(invalid(entry.span()));
                None
            }
        }
    };
    entries.iter().filter_map(reference).collect()
}

fn is_plain_reference(expression: &Expression) -> bool {
    let (ast, mut id) = (&expression.ast, expression.id);
    loop {
        id = match ast[id] {
            Expr::Name(_) => return true,
            Expr::Attr(target, _) => target,
            Expr::Index(target, key) if matches!(ast[key], Expr::String(_) | Expr::Number(_)) => target,
            _ => return false,
        };
    }
}

/// The reference in a string, as JSON and Terraform 0.11 write it. Its keys do not matter: order is by block.
fn unquoted(text: &str, span: Span) -> Expression {
    let mut ast = Ast::default();
    let mut names = text.split('[').next().unwrap_or_default().split('.').take(4).map(ArcStr::from);
    let root = ast.push(Expr::Name(names.next().unwrap_or_default()), span);
    let id = names.fold(root, |target, text| ast.push(Expr::Attr(target, Ident { text, span }), span));
    Expression::new(Arc::new(ast), id)
}

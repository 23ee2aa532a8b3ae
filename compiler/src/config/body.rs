//! Block bodies that are taken apart piece by piece, so that whatever is left over is a mistake.

use std::sync::Arc;

use arcstr::ArcStr;
use hclvm_vm::diagnostic::{Code, Diagnostic};
use hclvm_vm::source::Span;
use hclvm_vm::types::Type;

use super::Expression;
use crate::syntax::ast::{self, Ast, Ident};

/// The contents of a file or block. After an override, they come from several files.
#[derive(Clone, Debug, Default)]
pub struct Body {
    /// The arguments not taken yet.
    pub arguments: Vec<Argument>,
    /// The blocks not taken yet.
    pub blocks: Vec<Block>,
}

/// `name = value`.
#[derive(Clone, Debug)]
pub struct Argument {
    /// What is set.
    pub name: Ident,
    /// What it is set to.
    pub value: Expression,
}

/// `kind "label" { body }`.
#[derive(Clone, Debug)]
pub struct Block {
    /// The first word.
    pub kind: Ident,
    /// The names that follow it.
    pub labels: Vec<Ident>,
    /// What the braces hold.
    pub body: Body,
    /// The kind and the labels.
    pub header: Span,
    /// For a variable: the `type` and `default` of each override, which apply one after another.
    pub retypings: Vec<Body>,
}

impl Body {
    /// Ties a parsed body to its tree.
    pub fn new(body: ast::Body, ast: &Arc<Ast>) -> Self {
        let argument = |ast::Attribute { name, value }| Argument { name, value: Expression::new(ast.clone(), value) };
        let block = |block: ast::Block| Block {
            header: block.header(),
            kind: block.kind,
            labels: block.labels,
            body: Self::new(block.body, ast),
            retypings: Vec::new(),
        };
        Self {
            arguments: body.attributes.into_iter().map(argument).collect(),
            blocks: body.blocks.into_iter().map(block).collect(),
        }
    }

    /// Removes an argument.
    pub fn take(&mut self, name: &str) -> Option<Expression> {
        let position = self.arguments.iter().position(|argument| argument.name.text == name)?;
        Some(self.arguments.remove(position).value)
    }

    /// Removes an argument that must be a constant bool.
    pub fn take_bool(&mut self, name: &str, errors: &mut Vec<Diagnostic>) -> Option<bool> {
        self.take(name)?.constant_of(&Type::Bool).map_err(|found| errors.extend(found)).ok()?.as_bool()
    }

    /// Removes an argument that must be a constant string.
    pub fn take_text(&mut self, name: &str, errors: &mut Vec<Diagnostic>) -> Option<ArcStr> {
        let value = self.take(name)?.constant_of(&Type::String).map_err(|found| errors.extend(found)).ok()?;
        value.as_str().map(ArcStr::from)
    }

    /// Removes every block of a kind.
    pub fn take_blocks(&mut self, kind: &str) -> Vec<Block> {
        self.blocks.extract_if(.., |block| block.kind.text == kind).collect()
    }

    /// Moves the contents of `_` blocks here. They hold arguments whose names Terraform would otherwise claim.
    pub(super) fn unescape(&mut self) {
        for escaped in self.take_blocks("_") {
            self.arguments.extend(escaped.body.arguments);
            self.blocks.extend(escaped.body.blocks);
        }
    }

    /// Reports all that was not taken, given the names of the arguments and blocks that belong here.
    pub fn finish(self, arguments: &[&str], blocks: &[&str], errors: &mut Vec<Diagnostic>) {
        for Argument { name, .. } in &self.arguments {
            let mix_up = blocks.contains(&name.text.as_str()).then(|| "It is a block: drop the `=`.".to_owned());
            errors.push(unsupported_argument(name).hint(mix_up).suggest(&name.text, arguments.iter().copied()));
        }
        for Block { kind, .. } in &self.blocks {
            let mix_up = arguments.contains(&kind.text.as_str()).then(|| "It is an argument: add `=`.".to_owned());
            errors.push(unsupported_block(kind).hint(mix_up).suggest(&kind.text, blocks.iter().copied()));
        }
    }
}

impl Block {
    /// Removes an argument that must be there.
    pub fn require(&mut self, name: &str, errors: &mut Vec<Diagnostic>) -> Option<Expression> {
        let found = self.body.take(name);
        if found.is_none() {
            errors.push(missing_argument(&self.kind.text, name).at(self.header));
        }
        found
    }

    /// Whether the block has one label for each of `meanings`. If not, says so.
    pub fn has_labels(&self, meanings: &[&str], errors: &mut Vec<Diagnostic>) -> bool {
        let kind = &self.kind.text;
        let detail = || match meanings {
            [] => format!("A {kind} block has no labels."),
            _ => format!("A {kind} block is labelled with its {}.", meanings.join(" and its ")),
        };
        if let Some(missing) = meanings.get(self.labels.len()) {
            errors.push(
                Diagnostic::error(Code::MissingLabel, detail())
                    .titled(format!("Missing {missing} for {kind}"))
                    .at(self.header),
            );
        } else if let Some(extra) = self.labels.get(meanings.len()) {
            errors.push(
                Diagnostic::error(Code::ExtraneousLabel, detail())
                    .titled(format!("Extraneous label for {kind}"))
                    .at(extra.span),
            );
        }
        self.labels.len() == meanings.len()
    }

    /// The last label, which a block with its labels checked has. It is reported unless it is an identifier.
    pub(crate) fn name(&self, code: Code, errors: &mut Vec<Diagnostic>) -> Ident {
        let name = self.labels.last().unwrap_or(&self.kind);
        if !crate::syntax::is_identifier(&name.text) {
            let detail = "A name starts with a letter or underscore, and goes on with those, digits and dashes.";
            errors.push(Diagnostic::error(code, detail).at(name.span));
        }
        name.clone()
    }
}

pub(crate) fn unsupported_argument(name: &Ident) -> Diagnostic {
    Diagnostic::error(Code::UnsupportedArgument, format!("There is no argument named {:?} here.", name.text))
        .at(name.span)
}

pub(crate) fn unsupported_block(kind: &Ident) -> Diagnostic {
    Diagnostic::error(Code::UnsupportedBlockType, format!("A {:?} block does not belong here.", kind.text))
        .at(kind.span)
}

pub(crate) fn missing_argument(kind: &str, name: &str) -> Diagnostic {
    Diagnostic::error(Code::MissingRequiredArgument, format!("This {kind} block needs the argument {name:?}."))
}

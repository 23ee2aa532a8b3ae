//! Values for variables whose declarations are not known yet, as a test may give them to any module.

use arcstr::ArcStr;
use foldhash::{HashMap, HashSet};
use hclvm_vm::diagnostic::{Code, Diagnosed, Diagnostic};
use hclvm_vm::semantics::Engine;
use hclvm_vm::source::{Sources, Span};
use hclvm_vm::value::Value;

use super::Assignment;
use crate::config::Variable;
use crate::lower::constant_for;
use crate::syntax::ast::Ast;
use crate::syntax::{Token, parse_expression, tokens};

/// The winning value of every name, as it was written.
pub(crate) struct Unconverted {
    pub(super) values: HashMap<ArcStr, Assignment>,
    /// The names that an option or the environment set, whose text may be a string or an expression.
    pub(super) texts: HashSet<ArcStr>,
    pub(super) engine: Engine,
    pub workspace: Option<ArcStr>,
}

impl Unconverted {
    /// The value for `variable`. With none to say otherwise, a text is an expression.
    pub fn get(&self, name: &str, variable: Option<&Variable>, sources: &Sources) -> Diagnosed<Option<Assignment>> {
        let given = self.values.get(name);
        let is_expression = self.texts.contains(name) && !variable.is_some_and(Variable::takes_literal_text);
        let Some(span) = self.span(name).filter(|_| is_expression) else { return Ok(given.cloned()) };
        let value = parse_text(sources, span, self.engine).map_err(|mut errors| {
            errors.iter_mut().filter(|_| sources.is_concealed(span)).for_each(Diagnostic::censor);
            errors
        })?;
        Ok(Some(Assignment { value, span: Some(span), converted: false }))
    }

    /// The value as a module that may not declare it takes it: a text is a string, unless `variable` has a type for it.
    pub fn get_as_text(
        &self,
        name: &str,
        variable: Option<&Variable>,
        sources: &Sources,
    ) -> Diagnosed<Option<Assignment>> {
        if variable.is_some() { self.get(name, variable, sources) } else { Ok(self.values.get(name).cloned()) }
    }

    /// The value as it was given, in which a text is a string.
    pub fn written(&self, name: &str) -> Option<Value> {
        Some(self.values.get(name)?.value.clone())
    }

    pub fn span(&self, name: &str) -> Option<Span> {
        self.values.get(name)?.span
    }
}

/// The constant that an option's text spells.
pub(super) fn parse_text(sources: &Sources, span: Span, engine: Engine) -> Diagnosed<Value> {
    let mut ast = Ast::default();
    let text = sources.snippet(span);
    let root = parse_expression(&mut ast, span.file, text).ok()?;
    // The parser lets this pass for the sake of a typed line.
    if tokens(text).last().is_some_and(|(token, _)| token == Token::CloseHeredoc) {
        let detail = "The line that closes a heredoc needs a line ending.";
        return Err(vec![Diagnostic::error(Code::UnterminatedTemplateString, detail).at(span)]);
    }
    constant_for(&ast, root, engine)
}

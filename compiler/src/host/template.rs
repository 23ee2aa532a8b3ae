//! Templates that are compiled while an expression runs.

use hclvm_vm::builtins::CallError;
use hclvm_vm::bytecode::Chunk;
use hclvm_vm::context::Context;
use hclvm_vm::diagnostic::{Diagnostic, did_you_mean};
use hclvm_vm::interp::Failure;
use hclvm_vm::source::Sources;
use hclvm_vm::types::Type;
use hclvm_vm::value::{Origins, Quoted, Record, Unknown, Value, Wait};

use crate::expression::{self, Reference, Resolved, Scope};
use crate::syntax::ast::{Ast, Ident};
use crate::syntax::{is_identifier, parse_template};

pub(super) struct Template {
    sources: Sources,
    /// The code, or the syntax errors.
    chunk: Result<Chunk, Vec<Diagnostic>>,
    inputs: Inputs,
}

#[derive(Default)]
struct Inputs(Vec<Input>);

enum Input {
    /// A mention of a variable.
    Variable(Ident),
    /// What a provider's function gives.
    Fixed(Value),
}

impl Inputs {
    fn add(&mut self, input: Input) -> u32 {
        self.0.push(input);
        self.0.len() as u32 - 1
    }
}

impl Scope for Inputs {
    fn resolve(&mut self, reference: &Reference) -> Result<Resolved, Diagnostic> {
        let name = Ident { text: reference.root.clone(), span: reference.span };
        Ok(Resolved { input: self.add(Input::Variable(name)), consumed: 0 })
    }

    /// One template may serve several modules, so every provider counts as declared.
    fn function(&mut self, name: &Ident) -> Option<u32> {
        let result = Unknown::new(Type::Dynamic, Origins::new(format!("{}()", name.text), Wait::Offline));
        name.text.starts_with("provider::").then(|| self.add(Input::Fixed(result.into())))
    }
}

impl Template {
    pub fn compile(text: &str) -> Self {
        let (mut sources, mut ast, mut inputs) = (Sources::default(), Ast::default(), Inputs::default());
        let parsed = parse_template(&mut ast, sources.add("", text), text);
        let chunk = if parsed.diagnostics.is_empty() {
            expression::compile(&ast, parsed.root, &mut inputs)
        } else {
            Err(parsed.diagnostics)
        };
        Self { sources, chunk, inputs }
    }

    /// Renders the template. `file` is its path, unless it was given as a string.
    pub fn render(&self, file: Option<&str>, variables: &Value, context: &Context) -> Result<Value, CallError> {
        let explain = |errors: &[Diagnostic]| explain(errors, file.unwrap_or("the template"), &self.sources);
        let chunk = self.chunk.as_ref().map_err(|errors| match file {
            Some(_) => CallError::failed(explain(errors)),
            None => CallError::argument(0, explain(errors)),
        })?;
        let variables = variables.as_record().ok_or(CallError::argument(1, "it must be a map or an object"))?;
        if let Some(name) = variables.shape().names().find(|name| !is_identifier(name)) {
            return Err(CallError::argument(1, format!("{} cannot be the name of a variable", Quoted(name))));
        }
        let inputs = self.inputs.0.iter().map(|input| match input {
            Input::Fixed(value) => Ok(value),
            Input::Variable(name) => {
                variables.get(&name.text).ok_or_else(|| CallError::argument(1, explain(&[missing(name, variables)])))
            }
        });
        chunk.run(&inputs.collect::<Result<Vec<_>, _>>()?, context).map_err(|failure| match failure {
            Failure::Errors(errors) => CallError::failed(explain(&errors)),
            Failure::Halt(halt, _) => halt.into(),
        })
    }
}

fn missing(name: &Ident, variables: Record) -> Diagnostic {
    Diagnostic::error("Unknown variable", format!("No value is given for {}.", Quoted(&name.text)))
        .at(name.span)
        .hint(did_you_mean(&name.text, variables.shape().names()))
}

/// The first error in a text that a function was given, as a clause of that function's own error.
pub(crate) fn explain(errors: &[Diagnostic], name: &str, sources: &Sources) -> String {
    let Some(error) = errors.first() else { return format!("{name} is not valid") };
    let position = error.span.map(|span| sources.get(span.file).position(span.start));
    let place = position.map(|at| format!("on line {}, column {} ", at.line, at.column));
    let place = place.map_or_else(|| "in".into(), |place| place + "of");
    let hint = error.hint.as_ref().map(|hint| format!(" ({})", hint.trim_end_matches('.'))).unwrap_or_default();
    format!("{place} {name}: {}. {}{hint}", error.summary, error.detail.trim_end_matches('.'))
}

//! Templates that are compiled while an expression runs.

use std::sync::Arc;

use arcstr::ArcStr;
use hclvm_vm::builtins::CallError;
use hclvm_vm::bytecode::Chunk;
use hclvm_vm::context::Context;
use hclvm_vm::diagnostic::{Code, Diagnosed, Diagnostic, did_you_mean};
use hclvm_vm::interp::Failure;
use hclvm_vm::semantics::{Engine, Feature, Semantics};
use hclvm_vm::source::Sources;
use hclvm_vm::value::{Quoted, Record, Value};

use crate::cache::Cache;
use crate::lower;
use crate::lower::{InputId, Provided, Reference, Resolved, Scope};
use crate::program::{error_clause, provided};
use crate::syntax::ast::{Ast, Expr, ExprId, Ident};
use crate::syntax::{ast, is_identifier, parse_template};

pub(super) struct Template {
    sources: Sources,
    ast: Ast,
    /// The tree, or the syntax errors.
    root: Diagnosed<ExprId>,
    /// The provider and the whole name of each provider's function that it calls.
    calls: Vec<(ArcStr, ArcStr)>,
    /// One host may serve programs of several engines, and modules that have different providers.
    compiled: Cache<Setting, Arc<(Diagnosed<Chunk>, Inputs)>>,
}

/// All that a template's code depends on.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Setting {
    engine: Engine,
    /// The providers' functions that it names and may call.
    functions: Vec<ArcStr>,
}

struct Inputs {
    setting: Setting,
    all: Vec<Input>,
}

enum Input {
    /// A mention of a variable.
    Variable(Ident),
    /// What a provider's function gives.
    Fixed(Value),
}

impl Inputs {
    fn add(&mut self, input: Input) -> InputId {
        self.all.push(input);
        InputId::new(self.all.len() - 1)
    }
}

impl Scope for Inputs {
    fn resolve(&mut self, reference: &Reference) -> Result<Resolved, Diagnostic> {
        let name = Ident { text: reference.root.clone(), span: reference.span };
        Ok(Resolved { input: self.add(Input::Variable(name)), consumed: 0 })
    }

    fn semantics(&self) -> Semantics {
        self.setting.engine.into()
    }

    fn function(&mut self, call: &ast::Call) -> Option<Provided> {
        self.setting.functions.iter().find(|name| **name == call.name.text)?;
        provided(call, |result| self.add(Input::Fixed(result)))
    }
}

impl Template {
    pub fn parse(text: &str) -> Self {
        let (mut sources, mut ast) = (Sources::default(), Ast::default());
        let root = parse_template(&mut ast, sources.add("", text), text).ok();
        let call = |id| match &ast[id] {
            Expr::Call(call) => Some((call.provider()?.into(), call.name.text.clone())),
            _ => None,
        };
        let calls = root.iter().flat_map(|&root| ast.descendants(root)).filter_map(call).collect();
        Self { sources, ast, root, calls, compiled: Cache::default() }
    }

    fn setting(&self, context: &Context) -> Setting {
        let engine = context.semantics.engine;
        let is_provided = |(provider, name): &&(ArcStr, ArcStr)| {
            let function = name.rsplit("::").next().unwrap_or_default();
            engine.has(Feature::ProviderFunctionsInTemplates)
                && context.provides.is_none_or(|it| it(provider, function))
        };
        Setting { engine, functions: self.calls.iter().filter(is_provided).map(|(_, name)| name.clone()).collect() }
    }

    fn compile(&self, setting: Setting) -> (Diagnosed<Chunk>, Inputs) {
        let mut inputs = Inputs { setting, all: Vec::new() };
        (self.root.clone().and_then(|root| lower::compile(&self.ast, root, &mut inputs)), inputs)
    }

    /// Renders the template. `file` is its path, unless it was given as a string.
    pub fn render(&self, file: Option<&str>, variables: &Value, context: &Context) -> Result<Value, CallError> {
        let explain = |errors: &[Diagnostic]| error_clause(errors, file.unwrap_or("the template"), &self.sources);
        let (engine, setting) = (context.semantics.engine, self.setting(context));
        let (chunk, inputs) = &*self.compiled.get_or_make(&setting, || Arc::new(self.compile(setting.clone())));
        let chunk = chunk.as_ref().map_err(|errors| match file {
            None if !engine.has(Feature::FreeTemplateString) => CallError::argument(0, explain(errors)),
            _ => CallError::failed(explain(errors)),
        })?;
        let variables = variables.as_record().ok_or(CallError::argument(1, "it must be a map or an object"))?;
        if let Some(name) = variables.shape().names().find(|name| !is_identifier(name)) {
            return Err(CallError::argument(1, format!("{} cannot be the name of a variable", Quoted(name))));
        }
        let inputs = inputs.all.iter().map(|input| match input {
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
    Diagnostic::error(Code::UnknownVariable, format!("No value is given for {}.", Quoted(&name.text)))
        .at(name.span)
        .hint(did_you_mean(&name.text, variables.shape().names()))
}

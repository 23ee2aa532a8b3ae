//! The values of a file's and a run's `variables`, and of those given from outside.

use arcstr::ArcStr;
use foldhash::{HashMap, HashSet};
use hclvm_vm::builtins::Function;
use hclvm_vm::context::Context;
use hclvm_vm::diagnostic::{Code, Diagnosed, Diagnostic, did_you_mean};
use hclvm_vm::semantics::{Engine, Feature, Phase};
use hclvm_vm::source::{Sources, Span};
use hclvm_vm::stack;
use hclvm_vm::types::Type;
use hclvm_vm::value::{Marks, Origins, Unknown, Value, View, Wait};

use super::file::{FileVariable, RunBlock, Setting, TestFile};
use super::outputs;
use super::reference::{mentions, named};
use crate::config::{Expression, Module, Variable, refuse_calls};
use crate::lower::{Reference, lack};
use crate::runtime::inputs::{Assignment, Unconverted, convert};
use crate::syntax::{Key, Step};

/// Runs the expressions that are outside any module.
pub(super) struct TestScope<'a> {
    pub context: Context<'a>,
    pub sources: &'a Sources,
    pub secret_names: &'a HashSet<ArcStr>,
}

impl TestScope<'_> {
    fn engine(&self) -> Engine {
        self.context.semantics.engine
    }

    fn evaluate(
        &self,
        expression: &Expression,
        find: impl FnMut(&Reference) -> Result<Value, Diagnostic>,
    ) -> Diagnosed<Value> {
        expression.evaluate_with(&self.context, find).map_err(|mut errors| {
            let is_secret = self.sources.is_concealed(expression.span());
            errors.iter_mut().filter(|error| is_secret && !error.code.tells_only_names()).for_each(Diagnostic::censor);
            errors
        })
    }

    /// The values of a mock or an override, which may call functions.
    pub fn object(&self, expression: &Expression) -> Diagnosed<Value> {
        let refuse =
            |_: &Reference| Err(Diagnostic::error(Code::VariablesNotAllowed, "Mocked values refer to nothing."));
        let value = self.evaluate(expression, refuse)?;
        // Not even a map will do.
        let View::Object(record) = value.unmarked().view() else {
            let detail = format!("This must be an object, not {}.", value.ty().a_name());
            return Err(vec![Diagnostic::error(Code::InvalidValuesAttribute, detail).at(expression.span())]);
        };
        Ok(Value::object(record.entries().map(|(name, part)| (name.clone(), part.clone().marked(value.marks())))))
    }
}

/// Whose expression is evaluated.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Level {
    File,
    Run,
    /// With no graph, a `provider` block is laxer: a text need not parse.
    Provider,
}

/// What the expressions of one file can read, as its runs go by.
pub(super) struct Variables<'a> {
    file: &'a TestFile,
    root: &'a Module,
    outside: &'a Unconverted,
    scope: &'a TestScope<'a>,
    /// The file's own variables, each evaluated when it is first needed. One with an error has no value.
    values: HashMap<&'a str, Option<Assignment>>,
    /// An object for each run that has ended.
    outputs: HashMap<&'a str, Value>,
    /// By state key, the run that applied last.
    last_applies: HashMap<&'a str, &'a str>,
    /// The module of the current run.
    module: Option<&'a Module>,
    /// The errors of the file's own variables.
    pub errors: Vec<Diagnostic>,
}

impl<'a> Variables<'a> {
    pub fn new(file: &'a TestFile, root: &'a Module, outside: &'a Unconverted, scope: &'a TestScope<'a>) -> Self {
        let (values, outputs, last_applies, module, errors) = Default::default();
        Self { file, root, outside, scope, values, outputs, last_applies, module, errors }
    }

    fn has(&self, feature: Feature) -> bool {
        self.scope.engine().has(feature)
    }

    /// Moves on to a run of this module. With no graph, the file's variables are evaluated anew for each.
    pub fn start_run(&mut self, module: Option<&'a Module>) {
        self.module = module;
        if !self.has(Feature::TestGraph) {
            self.values.clear();
        }
    }

    /// Keeps the outputs of a run for those after it.
    pub fn end_run(&mut self, run: &'a RunBlock, outputs: Value) {
        if run.command == Phase::Apply {
            self.last_applies.insert(&run.state_key, &run.name);
        }
        let is_stored = self.has(Feature::RunOutputsFromState) && outputs.is_known();
        self.outputs.insert(&run.name, if is_stored { outputs::as_stored(&outputs) } else { outputs });
    }

    pub fn has_ended(&self, run: &str) -> bool {
        self.outputs.contains_key(run)
    }

    /// Evaluates the file's variable of this name, if there is one, and tells whether all went well.
    pub fn require(&mut self, name: &str) -> bool {
        let Some(variable) = self.file.variables.named(name) else { return true };
        if let Some(known) = self.values.get(name) {
            return known.is_some();
        }
        let is_ready = !self.has(Feature::TestGraph)
            || stack::ensure(|| named(variable.mentions(), "var").all(|needed| self.require(needed)));
        let value = is_ready.then(|| match variable {
            FileVariable::Set(setting) => self.setting(setting, Level::File),
            FileVariable::Declared(variable) => self.declared(variable),
        });
        let value = value.and_then(|value| value.map_err(|errors| self.errors.extend(errors)).ok());
        self.values.entry(&variable.name().text).or_insert(value).is_some()
    }

    /// Evaluates the file's variables that an expression reads. One with an error is unknown, and nothing is reported.
    pub fn require_in_silence(&mut self, reader: &Expression) {
        let (file, reported) = (self.file, self.errors.len());
        for name in named(&mentions(reader), "var").filter_map(|name| Some(&file.variables.named(name)?.name().text)) {
            if !self.require(name) {
                let value = Unknown::new(Type::Dynamic, Origins::new(format!("var.{name}"), Wait::UntilApply)).into();
                self.values.insert(name, Some(Assignment { value, span: None, converted: false }));
            }
        }
        self.errors.truncate(reported);
    }

    /// Whether what no run needed is evaluated too, now that all have ended.
    pub fn checks_rest(&self) -> bool {
        self.has(Feature::TestGraph) && self.outputs.len() == self.file.runs.len()
    }

    /// Looks for errors in the variables that no run needed.
    pub fn require_rest(&mut self) {
        let set = self.file.variables.iter().filter(|variable| matches!(variable, FileVariable::Set(_)));
        set.for_each(|variable| _ = self.require(&variable.name().text));
    }

    /// The value of a required name, from the file or else from outside. `reader` is the variable that takes it.
    pub fn get(&self, name: &str, reader: Option<&Variable>) -> Diagnosed<Option<Assignment>> {
        let found = match self.values.get(name) {
            Some(own) => own.clone(),
            None => self.given_outside(name, reader)?,
        };
        // Terraform marks a secret only once a module's variable takes it, so a copy would be shown.
        let is_declared_here =
            matches!(self.file.variables.named(name), Some(FileVariable::Declared(it)) if it.is_secret());
        let is_secret = is_declared_here || reader.is_none() && self.scope.secret_names.contains(name);
        let marks = if is_secret { Marks::CONCEALED } else { Marks::NONE };
        Ok(found.map(|found| Assignment { value: found.value.marked(marks), ..found }))
    }

    fn given_outside(&self, name: &str, reader: Option<&Variable>) -> Diagnosed<Option<Assignment>> {
        if self.has(Feature::TestInputsOfRoot) {
            return self.outside.get_as_text(name, self.root.variable(name), self.scope.sources);
        }
        self.outside.get(name, reader, self.scope.sources)
    }

    /// Evaluates an entry of a `variables` block. Those of a run cannot read each other.
    pub fn setting(&self, setting: &Setting, level: Level) -> Diagnosed<Assignment> {
        if let Some(error) = refuse_calls(&setting.value, self.scope.engine(), Feature::CallsInTestVariables) {
            return Err(vec![error]);
        }
        let value = self.evaluate(&setting.value, level)?;
        Ok(Assignment { value, span: Some(setting.value.span()), converted: false })
    }

    /// Evaluates an argument of a `provider` block, after the file's variables that it needs.
    pub fn provider_argument(&mut self, written: &Expression) -> Diagnosed<Value> {
        if !named(&mentions(written), "var").all(|name| self.require(name)) {
            return Err(std::mem::take(&mut self.errors));
        }
        self.evaluate(written, if self.has(Feature::TestGraph) { Level::Run } else { Level::Provider })
    }

    fn evaluate(&self, written: &Expression, level: Level) -> Diagnosed<Value> {
        self.scope.evaluate(written, |reference| match (reference.root.as_str(), reference.steps) {
            ("var", [first, ..]) if let Key::Attr(name) = &first.key => self.variable(name, level),
            ("run", _)
                if level == Level::File && !self.has(Feature::TestGraph) && !self.has(Feature::RunOutputsFromState) =>
            {
                Err(lack(Code::InvalidReference, self.scope.engine(), Feature::TestGraph))
            }
            ("run", [first, rest @ ..]) if let Key::Attr(name) = &first.key => match self.known_outputs(name, rest) {
                Err(_) if self.has(Feature::RunOutputsFromState) && may_catch(written) => {
                    Ok(Value::object::<Value>([]))
                }
                outputs => outputs,
            },
            _ => Err(Diagnostic::error(
                Code::InvalidReference,
                "A test's variables and providers can read only var.NAME and run.NAME.",
            )),
        })
    }

    /// What `var.NAME` is in a `variables` block.
    fn variable(&self, name: &ArcStr, level: Level) -> Result<Value, Diagnostic> {
        let reads_module = self.has(Feature::ModuleVariablesInTests);
        let reads_file = !reads_module && (level != Level::File || self.has(Feature::TestGraph));
        let declared = self.module.and_then(|module| module.variable(name));
        let found = if reads_file { self.get(name, None) } else { self.given_outside(name, None) };
        let mut found = match found {
            Ok(found) => found.map(|found| found.value),
            Err(_) if level == Level::Provider => self.outside.written(name).map(|it| it.marked(Marks::CONCEALED)),
            Err(mut errors) => return Err(errors.swap_remove(0)),
        };
        if let Some(variable) = declared.filter(|_| reads_module) {
            let given = found.map(|value| variable.constraint.complete(&value).into_owned());
            // The engine gives it no mark here, and hclvm still prints no secret.
            let marks = if variable.is_secret() { Marks::CONCEALED } else { Marks::NONE };
            found = given.or_else(|| variable.default.clone()).map(|value| value.marked(marks));
        }
        found.ok_or_else(|| {
            let engine = self.scope.engine();
            if !reads_file && self.file.variables.position(name).is_some() {
                let detail = format!("In {}, this cannot read the {name} of the file's own variables.", engine.title());
                return Diagnostic::error(Code::ReferenceToUnavailableVariable, detail)
                    .hint(engine.way_to(Feature::TestGraph));
            }
            let detail = format!("Neither this file's variables nor those given from outside set {name:?}.");
            let default = declared.and_then(|variable| variable.default.as_ref());
            let hint = default.map(|_| "With `--engine opentofu` this reads the module's default.".to_owned());
            Diagnostic::error(Code::ReferenceToUnavailableVariable, detail)
                .hint(hint.or_else(|| did_you_mean(name, self.file.variables.names())))
        })
    }

    /// The outputs of an earlier run, unless the one that is read is unknown to Terraform too.
    fn known_outputs(&self, run: &str, steps: &[Step]) -> Result<Value, Diagnostic> {
        let outputs = self.outputs_of(run)?;
        let read = steps.iter().try_fold(&outputs, part);
        if read.is_some_and(|read| !read.is_wholly_known() && !is_unknown_offline(read)) {
            let detail = format!("This is not known after run.{run}, which only plans or stops at a failure.");
            return Err(Diagnostic::error(Code::ReferenceToUnknownValue, detail));
        }
        Ok(outputs)
    }

    pub fn outputs_of(&self, run: &str) -> Result<Value, Diagnostic> {
        if self.has(Feature::RunOutputsFromState)
            && self.has_ended(run)
            && !self.last_applies.values().any(|last| *last == run)
        {
            let engine = self.scope.engine().title();
            let detail =
                format!("{engine} keeps the outputs of only the last apply of each module, and run.{run} is not that.");
            return Err(Diagnostic::error(Code::ReferenceToUnknownRunBlock, detail));
        }
        self.outputs.get(run).cloned().ok_or_else(|| {
            let error =
                Diagnostic::error(Code::ReferenceToUnknownRunBlock, format!("No earlier run is named {run:?}."));
            error.suggest(run, self.outputs.keys().copied())
        })
    }

    /// The value of a `variable` block. Terraform applies its type and default, and nothing else.
    fn declared(&self, variable: &Variable) -> Diagnosed<Assignment> {
        let (name, sources) = (&variable.name.text, self.scope.sources);
        let written: Option<Span> = variable.default_expression.as_ref().map(Expression::span);
        let given = self.outside.get(name, Some(variable), sources)?.map(|given| (given.value, given.span));
        let (value, span) = given.or_else(|| Some((variable.default.clone()?, written))).ok_or_else(|| {
            let detail = format!("var.{name} has no default, and nothing sets it.");
            vec![Diagnostic::error(Code::RequiredVariableNotSet, detail).at(variable.span)]
        })?;
        let mut errors = Vec::new();
        let value = convert(variable, value, span, sources, &mut errors).ok_or(errors)?;
        Ok(Assignment { value, span, converted: false })
    }
}

/// Whether an expression could catch the error of a run whose outputs are gone, if that is left until they are read.
fn may_catch(expression: &Expression) -> bool {
    let ast = &expression.ast;
    ast.descendants(expression.id).any(|id| matches!(ast.call(id), Some((Function::Try | Function::Can, _))))
}

/// What a step selects, as far as constant keys into known values go. A step that will raise selects nothing.
fn part<'v>(whole: &'v Value, step: &Step) -> Option<&'v Value> {
    match (&step.key, whole.unmarked().as_record(), whole.unmarked().as_sequence()) {
        (Key::Attr(name), Some(record), _) => record.get(name),
        (Key::Index(key), Some(record), _) => record.get(key.as_str()?),
        (Key::Index(key), _, Some(elements)) => elements.get(key.as_index()?),
        _ => Some(whole),
    }
}

/// Whether Terraform, with its providers, might know a value that is unknown here.
pub(super) fn is_unknown_offline(value: &Value) -> bool {
    Origins::within([value]).as_slice().iter().any(|origin| origin.wait != Wait::UntilApply)
}

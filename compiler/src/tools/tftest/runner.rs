//! Takes one test file through its runs, in order.

use std::collections::BTreeMap;
use std::sync::Arc;

use arcstr::ArcStr;
use foldhash::{HashMap, HashSet};
use hclvm_vm::context::Context;
use hclvm_vm::diagnostic::{Code, Diagnosed, Diagnostic};
use hclvm_vm::host::Host;
use hclvm_vm::semantics::{Feature, Phase, Semantics};
use hclvm_vm::source::{Sources, Span};
use hclvm_vm::value::{Marks, Origins, Unknown, Value, Wait};

use super::assertion::Asserter;
use super::file::{RunBlock, TestFile};
use super::reference::named;
use super::supply::Supplier;
use super::variables::{Level, TestScope, Variables};
use super::{RunOutcome, Suite, expectation, order, outputs, provider, target};
use crate::config::{Module, Variable};
use crate::lower::lack;
use crate::program::Program;
use crate::report::{Condition, Output, Status};
use crate::runtime::host::System;
use crate::runtime::inputs::{Assignment, Inputs, MadeUpText};
use crate::runtime::run::{History, Run, Validated};

/// What came of one file.
#[derive(Default)]
pub(super) struct FileOutcome {
    pub runs: Vec<RunOutcome>,
    pub diagnostics: Vec<Diagnostic>,
    /// What turned out to hold secrets.
    pub concealed: Vec<Span>,
    /// The decoded files that its findings point into.
    pub data_files: Sources,
}

/// Runs a file. Where only the engine knows the strings that its mocks make up, a verdict must hold for several.
pub(super) fn run(suite: &Suite, file: &TestFile, host: &System, validated: &[Arc<Validated>]) -> FileOutcome {
    let run = |made_up| run_with(suite, file, host, validated, made_up);
    if !suite.engine().has(Feature::RepeatableMocks) || !file.has_mocks() {
        return run(MadeUpText::Random);
    }
    let mut outcome = run(MadeUpText::Mixed(15));
    for length in 4..15 {
        let other = run(MadeUpText::SmallLetters(length));
        outcome.runs.iter_mut().zip(&other.runs).for_each(|(run, other)| run.reconcile(other));
        outcome.concealed.extend(other.concealed);
        // What passes at both extremes is taken to pass between them. What fails there may be waiting for one length.
        if !outcome.runs.iter().any(|run| matches!(run.status, Status::Fail | Status::Error)) {
            break;
        }
    }
    outcome
}

fn run_with(
    suite: &Suite,
    file: &TestFile,
    host: &System,
    validated: &[Arc<Validated>],
    made_up: MadeUpText,
) -> FileOutcome {
    let skipped = |run: &RunBlock| RunOutcome::skipped(file.path.clone(), run.name.clone(), run.span);
    let mut runs: Vec<_> = file.runs.iter().map(skipped).collect();
    if suite.engine().has(Feature::TestGraph) {
        if let Some(cycle) = order::cycle(file, |run| Some(suite.program_of(run)?.root())) {
            return FileOutcome { runs, diagnostics: vec![cycle], ..FileOutcome::default() };
        }
        // Terraform looks for these before it starts any run of the file.
        file.runs.iter().zip(&mut runs).for_each(|(run, outcome)| outcome.raise(expectation::unfit(run)));
        if runs.iter().any(|run| run.status == Status::Error) {
            return FileOutcome { runs, ..FileOutcome::default() };
        }
    }
    // A test's own variables know the time even when the run only plans.
    let own_host = host.for_run(Phase::Apply);
    let scope = TestScope {
        context: Context::new(&own_host, suite.limits).cancelled_by(&suite.cancelled).with_engine(suite.engine()),
        sources: &suite.sources,
        secret_names: &suite.secret_names,
    };
    let variables = Variables::new(file, suite.root(), suite.outside(file), &scope);
    let (states, clean_up, found) = Default::default();
    let mut runner =
        Runner { suite, file, host, validated, made_up, scope: &scope, variables, states, clean_up, found };
    runner.run_all(&mut runs);
    if runner.variables.checks_rest() {
        runner.variables.require_rest();
        let root = suite.programs().next().expect("a suite has a module under test");
        for (_, block) in file.real_providers() {
            runner.found.diagnostics.extend(provider::faults(file, block, root, None, &mut runner.variables));
        }
    }
    runner.found.diagnostics.extend(runner.clean_up.into_values().flatten());
    runner.found.diagnostics.extend(runner.variables.errors.into_iter().chain(own_host.warnings()));
    FileOutcome { runs, ..runner.found }
}

struct Runner<'a> {
    suite: &'a Suite,
    file: &'a TestFile,
    host: &'a System,
    /// By program.
    validated: &'a [Arc<Validated>],
    made_up: MadeUpText,
    scope: &'a TestScope<'a>,
    variables: Variables<'a>,
    /// By state key.
    states: HashMap<&'a str, Arc<History>>,
    /// By state key, the errors that destroying it would raise.
    clean_up: BTreeMap<&'a str, Vec<Diagnostic>>,
    found: FileOutcome,
}

impl<'a> Runner<'a> {
    /// An error skips the runs after it, but for those that Terraform would have started beside it.
    fn run_all(&mut self, outcomes: &mut [RunOutcome]) {
        let (file, mut stopped_states) = (self.file, HashSet::default());
        for (run, outcome) in file.runs.iter().zip(outcomes) {
            if !stopped_states.is_empty() && !run.is_parallel {
                return;
            }
            let program = self.suite.program_of(run);
            if !stopped_states.contains(&run.state_key) && self.prepare(run, program, outcome) {
                self.run_one(run, program, outcome);
            }
            if matches!(outcome.status, Status::Error | Status::Skipped) {
                if !run.is_parallel {
                    return;
                }
                stopped_states.insert(&run.state_key);
            }
        }
    }

    /// Evaluates what a run needs of its file, and tells whether it can start.
    fn prepare(&mut self, run: &RunBlock, program: Option<&'a Arc<Program>>, outcome: &mut RunOutcome) -> bool {
        let module = program.map(|program| program.root());
        self.variables.start_run(module);
        if self.suite.engine().has(Feature::TestGraph) {
            let is_lost = |name: &ArcStr| self.file.runs.position(name).is_some() && !self.variables.has_ended(name);
            return !run.mentions().any(|mention| mention.root == "run" && is_lost(&mention.name))
                && order::outer_names(run, module).all(|name| self.variables.require(name));
        }
        if let Some(program) = program.filter(|it| it.engine().has(Feature::ProvidersDropErrors)) {
            let supplier = Supplier { program, file: self.file, run, scope: self.scope, made_up: self.made_up };
            for (_, block) in self.file.real_providers().filter(|(own, _)| supplier.is_used(own)) {
                block.expressions().for_each(|written| self.variables.require_in_silence(written));
            }
        }
        // With no graph, nothing is found out beforehand, so each fault is an error of the run that meets it.
        order::outer_names(run, module).for_each(|name| _ = self.variables.require(name));
        outcome.raise(self.variables.errors.drain(..).chain(expectation::unfit(run)));
        outcome.status != Status::Error
    }

    fn run_one(&mut self, run: &'a RunBlock, program: Option<&Arc<Program>>, outcome: &mut RunOutcome) {
        let outputs = match program {
            Some(program) if !run.options.is_refresh_only => self.simulate(run, program, outcome),
            _ => {
                let missing = run.source.as_ref().filter(|_| program.is_none()).map(|(source, _)| source);
                outcome.wait_for(
                    None,
                    [missing.map_or("a refresh-only plan".to_owned(), |it| format!("the module {it}"))],
                );
                let origins = Origins::new(format!("run.{}", run.name), Wait::Offline);
                Ok(Unknown::open_record(Value::object::<Value>([]), origins).into())
            }
        };
        let outputs = outputs.map_err(|errors| outcome.raise(errors));
        outcome.finish();
        if let Some(outputs) = outputs.ok().filter(|_| outcome.status != Status::Error) {
            self.variables.end_run(run, outputs);
        }
    }

    /// Plans, applies if the run says so, and asserts. Gives an object of the outputs.
    fn simulate(&mut self, run: &'a RunBlock, program: &Arc<Program>, outcome: &mut RunOutcome) -> Diagnosed<Value> {
        if !program.test_errors().is_empty() {
            return Err(program.test_errors().to_vec());
        }
        let given = self.assignments(run, program.root())?;
        outcome.raise(marked_variables(run, program.root(), &given));
        stop_after_error(outcome)?;
        if run.command == Phase::Apply {
            let (_, conditions, _) = self.walk(run, program, given.clone(), self.host_for(Phase::Plan), outcome)?;
            expectation::judge_plan(run, conditions, outcome);
            stop_after_error(outcome)?;
            outcome.raise(unset_ephemerals(run, program.root(), &given));
        }
        stop_after_error(outcome)?;
        let host = self.host_for(run.command);
        let (mut walked, conditions, outputs) = self.walk(run, program, given, host.clone(), outcome)?;
        expectation::judge(program, run, conditions, outcome);
        stop_after_error(outcome)?;
        if run.command == Phase::Apply {
            let history = walked.history();
            if !program.engine().has(Feature::UnprotectedCleanUp) {
                self.clean_up.insert(&run.state_key, history.clean_up_refusals(program));
            }
            self.states.insert(&run.state_key, Arc::new(history));
            self.show_written_files(&host);
        }
        let outputs = outputs::object(program.root(), outputs);
        let (variables, concealed) = (&self.variables, &mut self.found.concealed);
        let seen = outputs::as_asserted(&outputs, run.command, program.engine());
        let mut asserter = Asserter { run: &mut walked, outputs: &seen, variables, concealed };
        run.assertions.iter().for_each(|assertion| asserter.judge(assertion, outcome));
        self.found.data_files.share_data(walked.sources());
        outcome.note_doubts(&walked.host_warnings());
        self.found.diagnostics.extend(walked.host_warnings());
        Ok(walked.without_guessed_outputs(&outputs))
    }

    fn host_for(&self, phase: Phase) -> Arc<System> {
        let host = self.host.for_run(Semantics { is_test: true, ..phase.into() });
        self.show_written_files(&host);
        Arc::new(host)
    }

    fn show_written_files(&self, host: &System) {
        host.pretend_written(self.states.values().flat_map(|state| state.written_files()));
    }

    fn walk(
        &mut self,
        run: &RunBlock,
        program: &Arc<Program>,
        variables: HashMap<ArcStr, Assignment>,
        host: Arc<System>,
        outcome: &mut RunOutcome,
    ) -> Diagnosed<(Run, Vec<Condition>, Vec<Output>)> {
        let supplier = Supplier { program, file: self.file, run, scope: self.scope, made_up: self.made_up };
        let supplied = supplier.supplied()?;
        let (workspace, limits) = (self.suite.outside(self.file).workspace.clone(), self.suite.limits);
        let inputs = Inputs { variables, supplied, workspace, limits, ..Inputs::new(self.suite.sources.clone()) };
        let validated = run.program.map(|program| self.validated[program].clone());
        let walked = Run::new(program.clone(), inputs, host).cancelled_by(self.suite.cancelled.clone());
        let mut walked = walked.after(self.history(run), validated);
        let is_surprise = |it: &&mut Condition| !run.expected.iter().any(|target| target.address.covers(&it.address));
        let mut report = walked.evaluate_nodes(&target::nodes(program, &run.options.targets));
        walked.annotate(report.conditions.iter_mut().filter(is_surprise));
        walked.annotate_diagnostics(&mut report.diagnostics);
        for (own, block) in self.file.real_providers() {
            if supplier.is_used(own) {
                let faults = provider::faults(self.file, block, program, Some(&walked), &mut self.variables);
                let lost = provider::lost_instances(&own.address, block, program)
                    .filter(|_| supplier.users(own).any(|node| walked.has_any_instance(node)));
                report.diagnostics.extend(faults.into_iter().chain(lost));
            } else if program.engine().has(Feature::TestGraph) {
                report.diagnostics.extend(program.bind_provider(block, self.file.is_json()).faults);
            }
        }
        self.found.data_files.share_data(walked.sources());
        outcome.note_doubts(&report.diagnostics);
        let (errors, others): (Vec<_>, Vec<_>) = report.diagnostics.into_iter().partition(Diagnostic::is_error);
        outcome.raise(errors);
        self.found.diagnostics.extend(others);
        Ok((walked, report.conditions, report.outputs))
    }

    /// What earlier runs have left for this one.
    fn history(&self, run: &RunBlock) -> Arc<History> {
        let fresh = || Arc::new(History::new(run.span.start));
        let mut history = self.states.get(&*run.state_key).map_or_else(fresh, Arc::clone);
        for target in &run.options.replace {
            Arc::make_mut(&mut history).replace(target.address.clone());
        }
        for target in &run.options.targets {
            Arc::make_mut(&mut history).target(target.address.clone());
        }
        history
    }

    /// The run's own variables, and for the module's others those of the file or from outside.
    fn assignments(&mut self, run: &RunBlock, module: &Module) -> Diagnosed<HashMap<ArcStr, Assignment>> {
        let mut given = HashMap::default();
        for setting in &run.variables {
            let name = &setting.name.text;
            let is_asserted = || run.assertions.iter().any(|it| named(&it.mentions, "var").any(|read| read == name));
            let is_unused = module.variable(name).is_none() && !is_asserted() && !module.is_incomplete;
            // An engine that evaluates each for the module's variable of that name never meets the others.
            if !is_unused || !module.engine.has(Feature::ModuleVariablesInTests) {
                given.insert(name.clone(), self.variables.setting(setting, Level::Run)?);
            }
            if is_unused {
                let detail = format!("The module under test has no variable named {name:?}.");
                let warning = Diagnostic::warning(Code::ValueForUndeclaredVariable, detail).at(setting.name.span);
                self.found.diagnostics.push(warning.suggest(name, module.variables.names()));
            }
        }
        let mut errors = Vec::new();
        for variable in module.variables.iter().filter(|it| run.variables.position(&it.name.text).is_none()) {
            let name = &variable.name.text;
            match self.variables.get(name, Some(variable))? {
                Some(assignment) => drop(given.insert(name.clone(), assignment)),
                None if variable.default.is_some() => {}
                None => {
                    let detail = format!("var.{name} has no default, and nothing sets it for this run.");
                    let error = Diagnostic::error(Code::NoValueForRequiredVariable, detail).at(run.span);
                    errors.push(error.label(variable.span, "declared here"));
                }
            }
        }
        if errors.is_empty() { Ok(given) } else { Err(errors) }
    }
}

/// The error of each ephemeral variable that an apply is given no value for. Its default does not count.
fn unset_ephemerals(run: &RunBlock, module: &Module, given: &HashMap<ArcStr, Assignment>) -> Vec<Diagnostic> {
    if !module.engine.has(Feature::RequiredEphemerals) {
        return Vec::new();
    }
    let is_unset = |name: &ArcStr| given.get(name).is_none_or(|it| it.value.unmarked().is_null());
    let error = |variable: &Variable| {
        let detail = format!("var.{} is ephemeral, so an apply needs a value that is not null.", variable.name.text);
        let error = Diagnostic::error(Code::NoValueForRequiredVariable, detail).at(run.span);
        error.label(variable.span, "declared here").hint("Set it in `variables`, or use `command = plan`.".to_owned())
    };
    module.variables.iter().filter(|it| it.ephemeral && is_unset(&it.name.text)).map(error).collect()
}

/// The error of each variable that an engine cannot store in a plan, because it is marked.
fn marked_variables(run: &RunBlock, module: &Module, given: &HashMap<ArcStr, Assignment>) -> Vec<Diagnostic> {
    if module.engine.has(Feature::MarksInTestVariables) {
        return Vec::new();
    }
    let marked = module.variables.iter().filter_map(|variable| given.get(&variable.name.text));
    let error = lack(Code::InvalidValueForInputVariable, module.engine, Feature::MarksInTestVariables);
    let error = error.titled("Failed to prepare variable value for plan");
    marked
        .filter(|it| it.value.deep_marks().contains(Marks::SENSITIVE))
        .map(|it| error.clone().at(it.span.unwrap_or(run.span)))
        .collect()
}

/// Ends a run whose errors are in its outcome already.
fn stop_after_error(outcome: &RunOutcome) -> Diagnosed<()> {
    if outcome.status == Status::Error { Err(Vec::new()) } else { Ok(()) }
}

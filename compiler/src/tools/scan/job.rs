//! Checks, lints and tests one folder.

use std::collections::BTreeMap;
use std::sync::Arc;

use arcstr::ArcStr;
use hclvm_vm::builtins::{Effect, Function};
use hclvm_vm::diagnostic::{Code, Diagnostic, Severity};
use hclvm_vm::source::{Source, Sources};

use super::walk::Folder;
use super::{Finding, FolderReport, Origin, Scan, TestRun, Tool};
use crate::config::{self, FileKind, Selection};
use crate::program::Program;
use crate::report::{Condition, Status, Verdict};
use crate::runtime::host::{Phase, Semantics, System};
use crate::runtime::inputs::InputsBuilder;
use crate::runtime::run::Run;
use crate::syntax::{Token, tokens};
use crate::tools::lint;
use crate::tools::paths;
use crate::tools::search;
use crate::tools::settings::{self, Environment};
use crate::tools::tftest::{self, RunOutcome, Suite};

/// What came of one folder.
pub(super) struct Done {
    pub report: FolderReport,
    /// Each has one origin.
    pub findings: Vec<Finding>,
    pub runs: Vec<TestRun>,
}

/// Scans a folder, unless it turns out to read none of the files that have changed.
pub(super) fn run(scan: &Scan, folder: &Folder) -> Option<Done> {
    let program = folder.settings.program(&scan.library, &scan.disk, &folder.path);
    let suites =
        if scan.uses(Tool::Test) || scan.uses(Tool::Lint) { suites(scan, folder, &program) } else { Vec::new() };
    let scope = &scan.scope;
    let is_wanted = scope.names(folder)
        || scan.extra_files(folder).any(|file| scope.has(&file))
        || scope.touches_program(&program)
        || suites.iter().any(|it| scope.touches_suite(it));
    // Which files a function reads is known only once it has run.
    let mut files = program.modules().flat_map(|module| &module.files).chain(suites.iter().flat_map(Suite::files));
    let may_be_wanted = is_wanted || scope.has_data() && files.any(|file| may_read_files(file));
    if !may_be_wanted {
        return None;
    }

    let done = Done { report: FolderReport::new(folder, program.choice()), findings: Vec::new(), runs: Vec::new() };
    let host = settings::host(&scan.disk, &folder.path);
    let mut job = Job { scan, folder, program: &program, host, done };
    if folder.is_module && scan.uses(Tool::Check) {
        folder.environments.iter().for_each(|environment| job.check(Some(environment)));
        if folder.environments.is_empty() {
            job.check(None);
        }
    }
    if folder.is_module && scan.uses(Tool::Lint) {
        job.add_lints(lint::folder(&program), program.sources());
    }
    for suite in &suites {
        if scan.uses(Tool::Lint) {
            job.add_lints(suite.lint(), suite.sources());
        }
        if scan.uses(Tool::Test) {
            job.test(suite);
        }
    }
    if folder.is_module && scan.uses(Tool::Probe) {
        job.probe();
    }
    if is_wanted || scope.touches_reads(&scan.disk, &job.host.forget_files()) { Some(job.done) } else { None }
}

/// Whether a file calls `file` or one of its kin. In JSON the calls are inside strings, so any file may.
fn may_read_files(source: &Source) -> bool {
    let reads =
        |name: &str| Function::named(name).and_then(Function::builtin).is_some_and(|it| it.effect == Effect::Files);
    let mut previous = "";
    source.is_json()
        || tokens(source.text()).any(|(token, range)| {
            let name = std::mem::replace(&mut previous, &source.text()[range]);
            token == Token::OpenParen && reads(name)
        })
}

/// A suite for each folder that holds test files, since each has var files of its own.
fn suites(scan: &Scan, folder: &Folder, program: &Arc<Program>) -> Vec<Suite> {
    let mut by_directory: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for path in &folder.test_files {
        let file = config::seen_from(&folder.path, path);
        by_directory.entry(paths::parent(&file).to_owned()).or_default().push(paths::file_name(&file).to_owned());
    }
    let load = |(directory, names): (String, Vec<String>)| {
        // The engine may pass over some of them.
        let names = Selection::new(&directory, names, FileKind::Test, program.engine()).names;
        let filters = names.iter().map(|name| config::join(&directory, name)).collect();
        let mut inputs = InputsBuilder::new(program).unconverted();
        scan.add_unasked(&mut inputs, folder, &scan.options.test_variables);
        let limits = scan.options.limits;
        let options = tftest::Options { test_directory: Some(directory), filters, limits, ..Default::default() };
        Suite::load(program, &*folder.settings.adjust(&scan.disk), inputs, &options)
    };
    by_directory.into_iter().map(load).collect()
}

struct Job<'a> {
    scan: &'a Scan<'a>,
    folder: &'a Folder,
    program: &'a Arc<Program>,
    host: System,
    done: Done,
}

/// What the findings of one evaluation have in common.
struct Step {
    tool: Tool,
    sources: Arc<Sources>,
    origin: Origin,
    /// Whether they depend on no inputs.
    is_static: bool,
}

impl Job<'_> {
    fn step(&self, tool: Tool, sources: Sources) -> Step {
        Step {
            tool,
            is_static: tool == Tool::Lint,
            sources: Arc::new(sources),
            origin: Origin { folder: self.folder.path.clone(), ..Origin::default() },
        }
    }

    fn check(&mut self, environment: Option<&Environment>) {
        let (scan, is_reusable) = (self.scan, self.done.report.is_reusable);
        let mut builder = InputsBuilder::new(self.program);
        if !is_reusable {
            scan.add_unasked(&mut builder, self.folder, &scan.options.plan_variables);
        }
        if let Some(environment) = environment {
            environment.add_to(&mut builder, &scan.disk);
        }
        let mut inputs = builder.build();
        // Nothing says that the files which Terraform loads unasked are all that the folder is given.
        inputs.allow_unset = environment.is_none_or(|environment| environment.allow_unset);
        inputs.limits = scan.options.limits;
        let host = self.host.for_run(Semantics { is_reusable, ..Phase::Plan.into() });
        let program = inputs.link(self.program, &*self.folder.settings.adjust(&scan.disk));
        let report = Run::new(program, inputs, Arc::new(host)).beside(scan.valid_modules.clone()).check();

        let mut step = self.step(Tool::Check, report.sources);
        step.origin.environment = environment.map(|environment| environment.name.as_str().into());
        for condition in report.conditions {
            *self.done.report.conditions.entry(condition.status).or_default() += 1;
            match condition.status {
                Status::Fail => self.add_failure(&step, !condition.advisory, condition),
                Status::Unknown if scan.options.strict => {
                    self.add(&step, undecided().at(condition.span), Verdict::Failed, Some(condition));
                }
                _ => {}
            }
        }
        report.diagnostics.into_iter().for_each(|diagnostic| self.add_diagnostic(&step, diagnostic));
    }

    /// Starts from the folder's first environment, if it has any.
    fn probe(&mut self) {
        let (scan, mut builder) = (self.scan, InputsBuilder::new(self.program));
        if !self.done.report.is_reusable {
            scan.add_unasked(&mut builder, self.folder, &scan.options.plan_variables);
        }
        if let Some(environment) = self.folder.environments.first() {
            environment.add_to(&mut builder, &scan.disk);
        }
        let mut inputs = builder.build();
        inputs.limits = scan.options.limits;
        let program = inputs.link(self.program, &*self.folder.settings.adjust(&scan.disk));
        let run = Run::new(program, inputs, Arc::new(self.host.for_run(Phase::Plan)));
        let outcome = search::probe(&run, &search::Options::default());

        let step = self.step(Tool::Probe, outcome.sources);
        for finding in outcome.findings {
            let hint =
                format!("`hclvm probe` in {} gives the whole input: {}", self.folder.path, finding.example.brief());
            self.add(&step, finding.error.hint(hint), Verdict::Failed, None);
        }
        for mut diagnostic in outcome.diagnostics {
            // That is no fault of the module's.
            if diagnostic.code == Code::NoValidInputFound {
                diagnostic.severity = Severity::Warning;
            }
            self.add_diagnostic(&step, diagnostic);
        }
    }

    fn add_lints(&mut self, report: lint::Report, sources: &Sources) {
        let step = self.step(Tool::Lint, sources.clone());
        report.errors.into_iter().for_each(|error| self.add_diagnostic(&step, error));
        report.findings.into_iter().for_each(|found| self.add(&step, found.diagnostic, Verdict::Failed, None));
    }

    fn test(&mut self, suite: &Suite) {
        let outcome = suite.run(&self.host);
        let mut step = self.step(Tool::Test, outcome.sources);
        for diagnostic in outcome.diagnostics {
            // Lint finds the errors in a test file too, and they must count as the same.
            step.is_static = diagnostic.is_error();
            self.add_diagnostic(&step, diagnostic);
        }
        step.is_static = false;
        for run in outcome.runs {
            step.origin.run = Some((config::join(&self.folder.path, &run.file).into(), run.name.clone()));
            self.add_run(&step, run);
        }
    }

    fn add_run(&mut self, step: &Step, run: RunOutcome) {
        let RunOutcome { file, name, span, status, failures, unmet, errors, waiting_for, .. } = run;
        failures.into_iter().for_each(|condition| self.add_failure(step, true, condition));
        unmet.into_iter().for_each(|error| self.add(step, error, Verdict::Failed, None));
        errors.into_iter().for_each(|error| self.add_diagnostic(step, error));
        if status == Status::Unknown && self.scan.options.strict {
            self.add(step, undecided().at(span), Verdict::Failed, None);
        }
        let (folder, source) = (self.folder.path.clone(), step.sources.get(span.file).clone());
        self.done.runs.push(TestRun { folder, file, name, source, span, status, waiting_for });
    }

    fn add_failure(&mut self, step: &Step, is_error: bool, condition: Condition) {
        let severity = if is_error { Severity::Error } else { Severity::Warning };
        let verdict = if is_error || self.scan.options.strict { Verdict::Failed } else { Verdict::Valid };
        self.add(step, Diagnostic { severity, ..condition.failure() }, verdict, Some(condition));
    }

    fn add_diagnostic(&mut self, step: &Step, diagnostic: Diagnostic) {
        let verdict = match diagnostic.severity {
            Severity::Error => Verdict::Error,
            Severity::Warning if self.scan.options.strict => Verdict::Failed,
            Severity::Warning | Severity::Note => Verdict::Valid,
        };
        self.add(step, diagnostic, verdict, None);
    }

    fn add(&mut self, step: &Step, diagnostic: Diagnostic, verdict: Verdict, condition: Option<Condition>) {
        if self.folder.settings.disables(&diagnostic) {
            return;
        }
        let is_static = step.is_static || self.program.diagnostics().contains(&diagnostic);
        let origin = if is_static {
            Origin { folder: ArcStr::clone(&step.origin.folder), ..Origin::default() }
        } else {
            Origin { address: condition.as_ref().map(|condition| condition.address.clone()), ..step.origin.clone() }
        };
        let (tool, sources, condition) = (step.tool, step.sources.clone(), condition.map(Box::new));
        let origins = vec![origin];
        self.done.findings.push(Finding { tool, diagnostic, condition, sources, verdict, origins, is_static });
    }
}

fn undecided() -> Diagnostic {
    Diagnostic::warning(Code::Undecided, "It waits for a value that is not known offline.")
}

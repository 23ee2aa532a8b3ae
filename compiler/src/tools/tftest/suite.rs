//! Finds and reads the test files of a module, compiles each module that they name once, and runs them.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use arcstr::ArcStr;
use foldhash::{HashMap, HashSet};
use hclvm_vm::diagnostic::{Code, Diagnostic, did_you_mean};
use hclvm_vm::limits::Limits;
use hclvm_vm::semantics::{Engine, Feature};
use hclvm_vm::source::{FileId, Source, Sources, Span};
use hclvm_vm::stack;

use super::file::{RunBlock, TestFile};
use super::{Outcome, RunOutcome, coverage, runner, secrets, supply};
use crate::boundary::is_refusal;
use crate::config::{Body, File, FileKind, Loader, Module, Selection, check_dialect};
use crate::lower::lack;
use crate::program::Program;
use crate::report::Status;
use crate::runtime::host::System;
use crate::runtime::inputs::{InputsBuilder, Unconverted};
use crate::runtime::run::Validated;
use crate::{config, workers};

const DEFAULT_DIRECTORY: &str = "tests";

/// Which tests to run, and how.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The folder that has test files besides the module's own, if it is not `tests`.
    pub test_directory: Option<String>,
    /// The paths of the only files to run, from the module's folder.
    pub filters: Vec<String>,
    /// The names of the only runs to report. The others of their files still run, for their state and outputs.
    pub runs: Vec<String>,
    /// Whether to find the rules that no run makes fail.
    pub coverage: bool,
    /// The bounds on size and work, for each run.
    pub limits: Limits,
    /// Each run stops with an error soon after this becomes true.
    pub cancelled: Arc<AtomicBool>,
}

/// The test files of one module, ready to run.
pub struct Suite {
    /// The root module, and then each that a run names.
    pub(super) programs: Vec<Arc<Program>>,
    pub(super) files: Vec<TestFile>,
    /// The variables from outside: for the files beside the module, and for those in the test directory.
    outside: [Unconverted; 2],
    pub(super) diagnostics: Vec<Diagnostic>,
    wants_coverage: bool,
    wanted_runs: Vec<String>,
    /// The folders that were searched for tests and mocks, as paths of the loader.
    folders: Vec<String>,
    /// The test and mock files.
    read: Vec<Arc<Source>>,
    /// The names of the variables that are declared secret, in any module under test or test file.
    pub(super) secret_names: HashSet<ArcStr>,
    pub(super) sources: Sources,
    pub(super) limits: Limits,
    pub(super) cancelled: Arc<AtomicBool>,
}

impl Suite {
    /// Reads the tests of a `program` that came from `loader`. The `inputs` are [`InputsBuilder::unconverted`].
    pub fn load(program: &Arc<Program>, loader: &dyn Loader, mut inputs: InputsBuilder, options: &Options) -> Self {
        let directory = config::join_written(".", options.test_directory.as_deref().unwrap_or(DEFAULT_DIRECTORY));
        let beside = inputs.values();
        // Terraform lets the var files of the test directory override even the command line.
        if directory != "." {
            inputs.auto_files(loader, &config::join(&program.base, &directory));
        }
        let within = inputs.values();
        let inputs = inputs.build();
        let mut suite = Self {
            programs: vec![program.clone()],
            files: Vec::new(),
            outside: [beside, within],
            diagnostics: inputs.diagnostics,
            wants_coverage: options.coverage,
            wanted_runs: options.runs.clone(),
            folders: Vec::new(),
            read: Vec::new(),
            secret_names: HashSet::default(),
            sources: inputs.sources,
            limits: options.limits,
            cancelled: options.cancelled.clone(),
        };
        stack::ensure(|| {
            let broken = suite.read_files(loader, &directory, options.test_directory.is_some());
            if !program.is_loaded || suite.files.is_empty() {
                suite.diagnostics.extend(program.diagnostics().iter().cloned().chain(program.emptiness()));
            } else if !program.engine().has(Feature::TestsOfNothing) {
                suite.diagnostics.extend(program.emptiness());
            }
            if suite.files.is_empty() && !suite.diagnostics.iter().any(Diagnostic::is_error) {
                let detail = format!("There are no .tftest.hcl files beside the module or in {directory}.");
                let hint = "--test-directory names another folder.".to_owned();
                let report = if options.test_directory.is_some() { Diagnostic::error } else { Diagnostic::warning };
                suite.diagnostics.push(report(Code::NoTestFiles, detail).hint(hint));
            }
            suite.select(&options.filters);
            suite.select_runs();
            suite.load_modules(loader);
            suite.conceal_secrets(&broken);
        });
        suite
    }

    /// Runs every file. If any cannot be read, runs none.
    pub fn run(&self, host: &System) -> Outcome {
        let (mut sources, mut diagnostics, mut runs) = (self.sources.clone(), self.diagnostics.clone(), Vec::new());
        let files = if diagnostics.iter().any(Diagnostic::is_error) { &[] } else { &self.files[..] };
        let programs = || files.iter().flat_map(|file| &file.runs).filter_map(|run| self.program_of(run));
        // Evaluating a node costs about as much as reading this many bytes.
        let work = programs().map(|program| 64 * program.graph().ids().len()).sum();
        let validated: Vec<_> = self.programs.iter().map(|program| Arc::new(Validated::new(program))).collect();
        for file in stack::ensure(|| workers::map(files, work, |file| runner::run(self, file, host, &validated))) {
            runs.extend(file.runs);
            diagnostics.extend(file.diagnostics);
            file.concealed.into_iter().for_each(|span| sources.conceal(span));
            sources.share_data(&file.data_files);
        }
        if runs.iter().any(|run| run.status == Status::Pass) {
            diagnostics.extend(self.unchecked_arguments());
        }
        let mut seen = HashSet::default();
        diagnostics.retain(|diagnostic| seen.insert(diagnostic.clone()));
        let coverage = self.wants_coverage.then(|| coverage::measure(&self.programs, &runs));
        Outcome { engine: self.programs[0].choice().clone(), sources, runs: self.reported(runs), diagnostics, coverage }
    }

    /// The note that says what a pass does not cover.
    fn unchecked_arguments(&self) -> Option<Diagnostic> {
        let sources = BTreeSet::from_iter(self.programs().flat_map(|program| program.providers_without_schema()));
        let listed = sources.into_iter().reduce(|listed, next| format!("{listed}, {next}"))?;
        let detail = format!("With no schema for {listed}, a run passes even if an argument is misspelt or missing.");
        let hint = "`terraform providers schema -json | hclvm schemas` has them checked.";
        Some(Diagnostic::note(Code::NoSchema, detail).hint(hint.to_owned()))
    }

    /// The runs that were asked for, and any whose error made one of those be skipped.
    fn reported(&self, mut runs: Vec<RunOutcome>) -> Vec<RunOutcome> {
        let is_wanted =
            |run: &RunOutcome| self.wanted_runs.is_empty() || self.wanted_runs.iter().any(|name| run.name == *name);
        let skipped = runs.iter().filter(|run| run.status == Status::Skipped && is_wanted(run));
        let cut_short: HashSet<ArcStr> = skipped.map(|run| run.file.clone()).collect();
        runs.retain(|run| is_wanted(run) || run.status == Status::Error && cut_short.contains(&run.file));
        runs
    }

    /// The module under test, and each that a run names.
    pub(crate) fn programs(&self) -> impl Iterator<Item = &Arc<Program>> {
        self.programs.iter()
    }

    /// The folders that its tests and mocks come from, as paths of the loader.
    pub(crate) fn folders(&self) -> impl Iterator<Item = &str> {
        self.folders.iter().map(String::as_str)
    }

    /// Its test and mock files, and those of its modules.
    pub(crate) fn files(&self) -> impl Iterator<Item = &Arc<Source>> {
        self.read.iter().chain(self.programs().flat_map(|program| program.modules()).flat_map(|module| &module.files))
    }

    /// The loader's path of the module under test, where the paths in tests and options start.
    fn base(&self) -> &ArcStr {
        &self.programs[0].base
    }

    pub(super) fn root(&self) -> &Module {
        self.programs[0].root()
    }

    pub(super) fn engine(&self) -> Engine {
        self.programs[0].engine()
    }

    /// The files of the tests, and of every module that they run.
    pub fn sources(&self) -> &Sources {
        &self.sources
    }

    pub(super) fn program_of(&self, run: &RunBlock) -> Option<&Arc<Program>> {
        self.programs.get(run.program?)
    }

    pub(super) fn outside(&self, file: &TestFile) -> &Unconverted {
        &self.outside[usize::from(file.path.contains('/') || self.engine().has(Feature::TestInputsOfRoot))]
    }

    /// Reads every test file, and gives those that have errors.
    fn read_files(&mut self, loader: &dyn Loader, directory: &str, is_named: bool) -> Vec<FileId> {
        let mut found = self.read_tests(loader, ".").unwrap_or_default();
        match (directory != ".").then(|| self.read_tests(loader, directory)) {
            Some(Err(cause)) if is_named || is_refusal(&cause) => {
                let detail = format!("{directory} cannot be read: {cause}.");
                self.diagnostics.push(Diagnostic::error(Code::TestDirectoryDoesNotExist, detail));
            }
            Some(Ok(none)) if is_named && none.is_empty() => {
                self.diagnostics.push(Diagnostic::error(Code::NoTestFiles, format!("{directory} has no test files.")));
            }
            more => found.extend(more.into_iter().flatten().flatten()),
        }
        if !found.is_empty() && !self.engine().has(Feature::Tests) {
            self.diagnostics.push(lack(Code::FileOfAnotherEngine, self.engine(), Feature::Tests));
            return Vec::new();
        }
        found.sort_by(|left, right| left.source.name().cmp(right.source.name()));
        let (mut broken, mut mock_files) = (Vec::new(), HashMap::default());
        for read in found {
            let known = self.diagnostics.len();
            let (path, body) = (ArcStr::from(config::seen_from(self.base(), read.source.name())), self.parse(&read));
            let mut errors = Vec::new();
            check_dialect(&body, FileKind::Test, self.engine(), &mut errors);
            let mut file = TestFile::decode(path, body, self.engine(), &mut errors);
            // After a syntax error, most other complaints are its echoes.
            if self.diagnostics.len() == known {
                self.diagnostics.extend(errors);
            }
            broken.extend((self.diagnostics.len() > known).then_some(read.source.id()));
            for mock in file.providers.iter_mut().filter_map(|provider| provider.mock.as_mut()) {
                let Some((source, place)) = &mock.source else { continue };
                let folder = mock_files.entry(config::join_written(".", source));
                let bodies = folder.or_insert_with_key(|folder| self.read_mocks(loader, folder, *place));
                bodies.iter().for_each(|body| mock.add(body.clone(), &mut self.diagnostics));
            }
            self.files.push(file);
        }
        broken
    }

    fn read_mocks(&mut self, loader: &dyn Loader, folder: &str, place: Span) -> Vec<Body> {
        let folder = &self.search(folder);
        let mut names = loader.list(folder).unwrap_or_else(|cause| {
            let detail = format!("{folder} cannot be read: {cause}.");
            let hint = "The path starts at the module's folder, and not at the test file's.".to_owned();
            self.diagnostics.push(Diagnostic::error(Code::FailedToReadMockDataDirectory, detail).at(place).hint(hint));
            Vec::new()
        });
        names.retain(|name| name.ends_with(".tfmock.hcl") || name.ends_with(".tfmock.json"));
        names.sort();
        self.read_named(loader, folder, &names).iter().map(|file| self.parse(file)).collect()
    }

    fn read_tests(&mut self, loader: &dyn Loader, folder: &str) -> std::io::Result<Vec<File>> {
        let folder = &self.search(folder);
        let Selection { names, skipped } = Selection::new(folder, loader.list(folder)?, FileKind::Test, self.engine());
        self.diagnostics.extend(skipped);
        Ok(self.read_named(loader, folder, &names))
    }

    /// The loader's path of a folder, which is noted among those that the suite comes from.
    fn search(&mut self, folder: &str) -> String {
        let path = config::join(self.base(), folder);
        self.folders.push(path.clone());
        path
    }

    fn read_named(&mut self, loader: &dyn Loader, folder: &str, names: &[String]) -> Vec<File> {
        let files = names.iter().map(|name| File::read(loader, &config::join(folder, name)));
        files.filter_map(|file| file.map_err(|error| self.diagnostics.push(error)).ok()).collect()
    }

    fn parse(&mut self, file: &File) -> Body {
        self.sources.share(&file.source);
        config::marked_literals(&file.source).into_iter().for_each(|span| self.sources.conceal(span));
        self.read.push(file.source.clone());
        let parsed = file.parse().parsed;
        self.diagnostics.extend(parsed.diagnostics);
        parsed.root
    }

    fn select(&mut self, filters: &[String]) {
        let wanted: Vec<String> = filters.iter().map(|filter| config::join(".", filter)).collect();
        let paths = || self.files.iter().map(|file| file.path.as_str());
        for filter in wanted.iter().filter(|filter| paths().all(|path| path != *filter)) {
            let elsewhere = paths().find(|path| path.ends_with(&format!("/{filter}")));
            let hint =
                elsewhere.map(|path| format!("Did you mean {path:?}?")).or_else(|| did_you_mean(filter, paths()));
            let detail = format!("{filter} is not one of the module's test files.");
            self.diagnostics.push(Diagnostic::error(Code::UnknownTestFile, detail).hint(hint));
        }
        // A file with errors stays, so that its secrets are found.
        if !wanted.is_empty() && !self.diagnostics.iter().any(Diagnostic::is_error) {
            self.files.retain(|file| wanted.iter().any(|filter| file.path == *filter));
        }
    }

    /// Keeps the files that have a run which was asked for.
    fn select_runs(&mut self) {
        if self.wanted_runs.is_empty() || self.diagnostics.iter().any(Diagnostic::is_error) {
            return;
        }
        let has_run = |file: &TestFile, name: &String| file.runs.position(name).is_some();
        for name in self.wanted_runs.iter().filter(|name| !self.files.iter().any(|file| has_run(file, name))) {
            let hint = did_you_mean(name, self.files.iter().flat_map(|file| file.runs.names()));
            self.diagnostics
                .push(Diagnostic::error(Code::UnknownName, format!("No run is named {name:?}.")).hint(hint));
        }
        self.files.retain(|file| self.wanted_runs.iter().any(|name| has_run(file, name)));
    }

    /// Compiles the modules that runs name.
    fn load_modules(&mut self, loader: &dyn Loader) {
        let Self { programs, files, diagnostics, sources, .. } = self;
        for file in files {
            for run in file.runs.iter_mut() {
                let Some((source, span)) = &run.source else { continue };
                run.program = config::is_local_source(source).then(|| {
                    let folder = loader.resolve(&config::join_written(&programs[0].base, source));
                    programs.iter().position(|program| program.root().path == folder).unwrap_or_else(|| {
                        let program = programs[0].load_beside(loader, &folder, &key_prefix(&file.path, &run.name));
                        let errors = program.diagnostics().iter().filter(|_| !program.is_loaded).cloned();
                        diagnostics
                            .extend(errors.map(|error| Diagnostic { span: error.span.or(Some(*span)), ..error }));
                        sources.share_all(program.sources());
                        programs.push(program);
                        programs.len() - 1
                    })
                });
            }
            let used: HashSet<usize> = file.runs.iter().filter_map(|run| run.program).chain([0]).collect();
            diagnostics.extend(supply::stray_overrides(file, used.into_iter().map(|index| &*programs[index])));
        }
    }

    fn conceal_secrets(&mut self, broken: &[FileId]) {
        let declared = secrets::declared(&self.programs, &self.files);
        self.secret_names = declared.iter().copied().map(ArcStr::from).collect();
        broken.iter().for_each(|&file| secrets::conceal_broken(file, &declared, &mut self.sources));
        for file in &self.files {
            for (run, program) in file.runs.iter().filter_map(|run| Some((run, run.program?))) {
                secrets::conceal_undeclared(run, self.programs[program].root(), &mut self.sources);
                secrets::conceal_assertions(run, self.programs[program].root(), &mut self.sources);
            }
            let mut names = declared.clone();
            secrets::conceal(file, &mut names, &mut self.sources);
            let given = names.iter().flat_map(|name| self.outside.iter().filter_map(|outside| outside.span(name)));
            given.for_each(|span| self.sources.conceal(span));
        }
    }
}

/// How `terraform get` starts the keys of the modules that a run's own module calls.
fn key_prefix(file: &str, run: &str) -> String {
    format!("test.{}.{run}.", file.strip_suffix(".tftest.hcl").unwrap_or(file).replace('/', "."))
}

//! Checks, lints and tests every module folder of a repository, and reports each finding once.
//!
//! ```
//! use hclvm_compiler::config::Disk;
//! use hclvm_compiler::scan::{Options, Scan};
//!
//! let top = tempfile::tempdir()?;
//! let call = r#"module "net" { source = "../net" }"#;
//! for (folder, text) in [("a", call), ("b", call), ("net", "output \"x\" { value = file(\"gone\") }")] {
//!     std::fs::create_dir(top.path().join(folder))?;
//!     std::fs::write(top.path().join(folder).join("main.tf"), text)?;
//! }
//! let report = Scan::new(&Disk::new(&top), &Options::default()).run(|| {});
//! assert_eq!(report.findings.len(), 1);
//! assert_eq!(Vec::from_iter(report.findings[0].folders()), ["a", "b", "net"]);
//! # std::io::Result::Ok(())
//! ```

mod baseline;
mod extra;
mod finding;
mod job;
mod report;
mod scope;
mod walk;

use std::sync::Arc;

use foldhash::HashSet;
use hclvm_vm::diagnostic::{Code, Diagnostic};
use hclvm_vm::limits::Limits;
use hclvm_vm::{memory, stack};
use serde::{Deserialize, Serialize};

pub use self::baseline::{Baseline, Entry, Key};
pub use self::extra::ExtraVariable;
pub use self::finding::{Finding, Origin};
use self::job::Done;
pub use self::report::{FolderReport, Report, TestRun};
use self::scope::Scope;
use self::walk::{Folder, Tree};
use crate::config::{Choice, Disk};
use crate::program::Library;
use crate::runtime::run::ValidModules;
use crate::workers::in_parallel;

/// One of the commands that a scan runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Tool {
    /// Evaluates the conditions.
    Check,
    /// Finds conditions that cannot do what they say.
    Lint,
    /// Runs the test files.
    Test,
    /// Searches for inputs that pass every validation and still raise.
    Probe,
}

impl Tool {
    /// In the order in which they run.
    pub const ALL: [Self; 4] = [Self::Check, Self::Lint, Self::Test, Self::Probe];

    /// The command's name.
    pub fn name(self) -> &'static str {
        match self {
            Self::Check => "check",
            Self::Lint => "lint",
            Self::Test => "test",
            Self::Probe => "probe",
        }
    }
}

/// What to scan, and how.
#[derive(Clone, Debug)]
pub struct Options {
    /// Folders to search, and files that have changed, come or gone. They are clean paths from the top.
    pub paths: Vec<String>,
    /// What is run on each folder.
    pub tools: Vec<Tool>,
    /// Whether warnings, and what is undecided, block too.
    pub strict: bool,
    /// Whether to accept all that is found, in [`Report::new_baseline`].
    pub renews_baseline: bool,
    /// The environment variables, for tests and for the folders that have inputs.
    pub environment: Vec<(String, String)>,
    /// What `TF_CLI_ARGS` gives a plan, for the folders that have inputs.
    pub plan_variables: Vec<ExtraVariable>,
    /// What it gives a test.
    pub test_variables: Vec<ExtraVariable>,
    /// The engine for every folder, whatever the settings and the files say.
    pub engine: Option<Choice>,
    /// The bounds on size and work, for each evaluation.
    pub limits: Limits,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            paths: vec![".".to_owned()],
            tools: vec![Tool::Check, Tool::Lint, Tool::Test],
            strict: false,
            renews_baseline: false,
            environment: Vec::new(),
            plan_variables: Vec::new(),
            test_variables: Vec::new(),
            engine: None,
            limits: Limits::default(),
        }
    }
}

/// The folders of a repository, found and not yet read.
pub struct Scan<'a> {
    disk: Disk,
    options: &'a Options,
    scope: Scope,
    tree: Tree,
    library: Library,
    valid_modules: Arc<ValidModules>,
    baseline: Baseline,
    /// What keeps the scan from starting.
    errors: Vec<Diagnostic>,
}

impl<'a> Scan<'a> {
    /// Walks the repository whose top is the working folder of `disk`.
    pub fn new(disk: &Disk, options: &'a Options) -> Self {
        let (disk, mut errors) = (disk.for_one_pass(), Vec::new());
        let mut scope = Scope::new(disk.folder(), &options.paths, &mut errors);
        let tree = stack::ensure(|| Tree::walk(&disk, &scope));
        scope.follow(disk.folder(), &tree.links);
        errors.extend_from_slice(&tree.setting_errors);
        let baseline = Baseline::read(&disk).map_err(|error| errors.push(error)).unwrap_or_default();
        let library = options.engine.iter().cloned().fold(Library::default(), Library::with_engine);
        Self { disk, options, scope, tree, library, valid_modules: Arc::default(), baseline, errors }
    }

    /// How many folders [`run`](Self::run) looks at.
    pub fn folder_count(&self) -> usize {
        self.candidates().len()
    }

    /// Every directory that the walk entered, whether or not it holds a module.
    pub fn directories(&self) -> &[String] {
        &self.tree.directories
    }

    /// Scans the folders on every core, and calls `progress` after each.
    pub fn run(&self, progress: impl Fn() + Sync) -> Report {
        let mut report = Report { errors: [&self.errors[..], &self.tree.errors].concat(), ..Report::default() };
        self.tree.settings.iter().for_each(|settings| report.sources.share_all(&settings.sources));
        if !self.errors.is_empty() {
            return report;
        }
        let mut found = Vec::new();
        for done in self.run_jobs(progress) {
            report.folders.push(done.report);
            report.runs.extend(done.runs);
            found.extend(done.findings);
        }
        if report.folders.is_empty() && !self.scope.has_files() {
            let detail = "No folder here has .tf or .tf.json files, outside what is ignored or excluded.";
            report.errors.push(Diagnostic::error(Code::NoConfigurationFiles, detail));
        }
        self.apply_baseline(&mut found, &mut report);
        for finding in &found {
            let position = report.folders.binary_search_by(|folder| folder.path.cmp(&finding.origins[0].folder));
            let folder = &mut report.folders[position.expect("a finding comes from a folder that was scanned")];
            folder.verdict = folder.verdict.max(finding.verdict);
        }
        report.findings = finding::merge(found);
        report.unused_var_files = self.unused_var_files();
        report
    }

    fn uses(&self, tool: Tool) -> bool {
        self.options.tools.contains(&tool)
    }

    fn candidates(&self) -> Vec<&Folder> {
        let has_work = |folder: &&Folder| folder.is_module || self.uses(Tool::Test) || self.uses(Tool::Lint);
        let may_be_wanted = |folder: &&Folder| self.scope.has_files() || self.scope.names(folder);
        self.tree.folders.values().filter(has_work).filter(may_be_wanted).collect()
    }

    fn run_jobs(&self, progress: impl Fn() + Sync) -> Vec<Done> {
        let folders = self.candidates();
        let mut results = in_parallel(&folders, |folder| {
            let done = job::run(self, folder);
            progress();
            done
        });
        // The limit on memory is the whole process's, so the folder that passed it may have stopped others too.
        if memory::has_stopped_work() {
            let was_stopped = |done: &Done| done.findings.iter().any(|it| it.diagnostic.code == Code::LimitExceeded);
            for (folder, result) in folders.iter().zip(&mut results) {
                if result.as_ref().is_some_and(was_stopped) {
                    *result = stack::ensure(|| job::run(self, folder));
                }
            }
        }
        results.into_iter().flatten().collect()
    }

    /// Takes what is accepted out of `found`.
    fn apply_baseline(&self, found: &mut Vec<Finding>, report: &mut Report) {
        let scanned = report.folders.iter().map(|folder| &self.tree.folders[&folder.path]);
        let paths = scanned.flat_map(|it| it.test_files.iter().map(String::as_str).chain([it.path.as_str()]));
        let paths: HashSet<&str> = paths.collect();
        // Whether this scan would have found it, were it still there.
        let is_covered = |entry: &Entry| {
            self.uses(entry.tool)
                && (self.options.strict || entry.key.code != Code::Undecided.name())
                && (paths.contains(entry.key.path.as_str()) || self.scope.holds(&entry.key.path))
        };
        if self.options.renews_baseline && report.errors.is_empty() {
            report.new_baseline = Some(self.baseline.renewed(found, is_covered));
        }
        let (accepted, unmatched) = report.new_baseline.as_ref().unwrap_or(&self.baseline).sift(found);
        report.accepted = finding::merge(accepted).chunk_by(Finding::shares_cause).count();
        report.stale = unmatched.into_iter().filter(is_covered).collect();
    }

    fn unused_var_files(&self) -> Vec<String> {
        let environments = self.tree.folders.values().flat_map(|folder| &folder.environments);
        let extras = Vec::from_iter(self.tree.folders.values().flat_map(|folder| self.extra_files(folder)));
        let used: HashSet<&str> =
            environments.flat_map(|it| it.files()).chain(extras.iter().map(String::as_str)).collect();
        let is_unused =
            |file: &&String| self.uses(Tool::Check) && self.scope.has(file) && !used.contains(file.as_str());
        let mut unused = Vec::from_iter(self.tree.var_files.iter().filter(is_unused).cloned());
        unused.sort();
        unused
    }
}

//! What came of a scan, as plain data. Every path is from the top of the repository.

use std::sync::Arc;

use arcstr::ArcStr;
use foldhash::HashMap;
use hclvm_vm::diagnostic::Diagnostic;
use hclvm_vm::source::{Source, Sources, Span};

use super::walk::Folder;
use super::{Baseline, Entry, Finding};
use crate::config::Choice;
use crate::report::{Status, Verdict};

/// The result of a scan, which is the same on any number of cores.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// By path.
    pub folders: Vec<FolderReport>,
    /// Those that the baseline does not hold, each once, and those of one cause side by side.
    pub findings: Vec<Finding>,
    /// By folder.
    pub runs: Vec<TestRun>,
    /// How many findings the baseline holds.
    pub accepted: usize,
    /// The entries of the baseline that the scan covered and did not find.
    pub stale: Vec<Entry>,
    /// If it was asked for, the baseline that accepts all that was found.
    pub new_baseline: Option<Baseline>,
    /// The var files that were not checked, since no environment names them.
    pub unused_var_files: Vec<String>,
    /// What is wrong with the settings, the baseline or the paths.
    pub errors: Vec<Diagnostic>,
    /// The files that those errors point into.
    pub sources: Sources,
}

impl Report {
    /// How the scan ended.
    pub fn verdict(&self) -> Verdict {
        let worst = self.folders.iter().map(|folder| folder.verdict).max().unwrap_or(Verdict::Valid);
        if self.errors.is_empty() { worst } else { Verdict::Error }
    }
}

/// One folder that was scanned.
#[derive(Clone, Debug)]
pub struct FolderReport {
    /// Where it is.
    pub path: ArcStr,
    /// Whose answers it got, and why.
    pub engine: Choice,
    /// The worst of its findings.
    pub verdict: Verdict,
    /// Whether it has no inputs, and so is checked for any caller.
    pub is_reusable: bool,
    /// The names of its environments.
    pub environments: Vec<String>,
    /// How many of its conditions have each status, in all of its environments.
    pub conditions: HashMap<Status, usize>,
}

impl FolderReport {
    pub(super) fn new(folder: &Folder, engine: &Choice) -> Self {
        Self {
            path: folder.path.clone(),
            engine: engine.clone(),
            verdict: Verdict::Valid,
            is_reusable: folder.is_reusable(),
            environments: folder.environments.iter().map(|environment| environment.name.clone()).collect(),
            conditions: HashMap::default(),
        }
    }
}

/// The result of one `run` block. Why it failed is among the findings.
#[derive(Clone, Debug)]
pub struct TestRun {
    /// The module under test.
    pub folder: ArcStr,
    /// Its file, as named from that folder.
    pub file: ArcStr,
    /// Its label.
    pub name: ArcStr,
    /// The text of its file.
    pub source: Arc<Source>,
    /// The block's header.
    pub span: Span,
    /// The outcome.
    pub status: Status,
    /// If it is undecided, the addresses of the values that would decide it.
    pub waiting_for: Vec<String>,
}

//! `hclvm lint`.

use hclvm_compiler::lint;
use hclvm_compiler::report::Verdict;

use super::Workspace;
use crate::Process;
use crate::args::LintArgs;
use crate::report::{self, Document, Finding, Subject};

pub fn run(args: &LintArgs, process: &mut Process) -> Verdict {
    let workspace = Workspace::load(process, &args.dir);
    let found = lint::program(&workspace.program);
    let document = Document {
        subject: Subject::Lint,
        var_file: None,
        sources: workspace.program.sources(),
        verdict: found.verdict(),
        strict: args.report.strict,
        cases: Vec::new(),
        findings: found.errors.iter().map(Finding::from).chain(found.findings.iter().map(Finding::from)).collect(),
    };
    let verdict = report::write(&mut process.stdout, args.report.format(), &[document], &workspace.names);
    process.discard(workspace.program);
    verdict
}

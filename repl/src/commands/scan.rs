//! `hclvm scan`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use hclvm_compiler::report::Verdict;
use hclvm_compiler::scan::{Baseline, ExtraVariable, Options, Scan};
use hclvm_vm::diagnostic::{Code, Diagnostic};

use super::progress_bar;
use crate::Process;
use crate::args::{ScanArgs, VariableArg};
use crate::report::{self, Names};

pub fn run(args: &ScanArgs, process: &mut Process) -> Verdict {
    // Terraform would be started in each folder, so `path.cwd` is that folder.
    process.started_in = None;
    let (top, paths) = locate(process, &args.paths);
    let options = Options {
        paths,
        tools: args.only.clone(),
        strict: args.report.strict,
        renews_baseline: args.write_baseline,
        environment: process.environment.clone(),
        plan_variables: extras(&args.plan_variables),
        test_variables: extras(&args.test_variables),
        engine: process.engine.clone(),
        limits: args.limits.into(),
    };
    let disk = process.disk(&top);
    let scan = Scan::new(&disk, &options);
    let progress = progress_bar("Scanning", scan.folder_count(), process);
    let mut report = scan.run(|| progress.inc(1));
    progress.finish_and_clear();

    if let Some(Err(cause)) = report.new_baseline.as_ref().map(|baseline| write(&top, baseline)) {
        let detail = format!("{} cannot be written: {cause}.", Baseline::FILE_NAME);
        report.errors.push(Diagnostic::error(Code::FailedToWriteFile, detail));
        (report.new_baseline, report.accepted) = (None, 0);
    }
    let names = Names::new(&real(&process.dir), &top);
    report::scan::write(&mut process.stdout, args.report.style(), &report, &names);
    let verdict = report.verdict();
    process.discard((report, scan));
    verdict
}

fn extras(arguments: &[VariableArg]) -> Vec<ExtraVariable> {
    let extra = |argument| match argument {
        VariableArg::Assignment(assignment) => Some(ExtraVariable::Assignment(assignment)),
        VariableArg::File(path) => Some(ExtraVariable::File(path)),
        VariableArg::Workspace(_) => None,
    };
    arguments.iter().cloned().filter_map(extra).collect()
}

/// The directories that a scan of the repository around `path` would enter.
pub fn directories(process: &Process, path: &Path) -> Vec<PathBuf> {
    let (top, _) = locate(process, &[path.into()]);
    let (disk, options) = (process.disk(&top), Options::default());
    Scan::new(&disk, &options).directories().iter().map(|directory| top.join(directory)).collect()
}

/// The top of the repository that holds `paths`, and each of them as named from there.
fn locate(process: &Process, paths: &[PathBuf]) -> (PathBuf, Vec<String>) {
    let paths = Vec::from_iter(paths.iter().map(|path| real(&process.dir.join(path))));
    let top_around = |path: &Path| process.boundary(path).top().to_owned();
    // A module may be a link that leads out of the repository, and must not take the top with it.
    let own_top = top_around(&process.dir);
    let first_folder = paths[0].ancestors().find(|folder| folder.is_dir()).unwrap_or(&process.dir);
    let top = Some(top_around(first_folder)).filter(|top| paths.iter().all(|path| path.starts_with(top)));
    let top = top.unwrap_or(own_top);
    let from_top = |path: &PathBuf| {
        let inner = path.strip_prefix(&top).unwrap_or(path).to_string_lossy();
        hclvm_vm::path::clean(&inner.replace(std::path::MAIN_SEPARATOR, "/"))
    };
    let paths = paths.iter().map(from_top).collect();
    (top, paths)
}

/// An absolute path with no links among its folders. Its end need not exist.
fn real(path: &Path) -> PathBuf {
    let resolve = |folder: &Path| {
        let found = folder.canonicalize().ok().filter(|found| found.is_dir())?;
        Some(found.join(path.strip_prefix(folder).ok()?))
    };
    path.ancestors().find_map(resolve).unwrap_or_else(|| path.into())
}

/// Replaces the file whole. Were it a link, what it leads to is left alone.
fn write(top: &Path, baseline: &Baseline) -> io::Result<()> {
    let path = top.join(Baseline::FILE_NAME);
    let draft = path.with_extension(format!("{}.tmp", std::process::id()));
    let mut file = std::fs::File::create_new(&draft)?;
    let written = file.write_all(baseline.text().as_bytes()).and_then(|()| std::fs::rename(&draft, path));
    written.inspect_err(|_| _ = std::fs::remove_file(&draft))
}

//! The README and the docs show what the commands really print, and link to what exists.

use std::fs;
use std::path::{Path, PathBuf};

use super::in_repository;

fn pages() -> Vec<(PathBuf, String)> {
    let top = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let docs = fs::read_dir(top.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let paths = docs.filter(|path| path.extension().is_some_and(|kind| kind == "md")).chain([top.join("README.md")]);
    paths.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

/// In a `console` block, a line that starts with `$ hclvm` is a command, and the lines after it are its output.
#[test]
fn commands_print_what_is_shown() {
    let mut count = 0;
    for (path, text) in pages() {
        let blocks = text.split("```console\n").skip(1).filter_map(|rest| rest.split("```").next());
        // The REPL's own tests replay its sessions, on a terminal.
        for shown in blocks.filter(|block| !block.contains("\n> ")).flat_map(|block| block.split("$ hclvm ").skip(1)) {
            let (command, output) = shown.split_once('\n').unwrap();
            let words = shlex::split(command).unwrap();
            let outcome = in_repository(&words.iter().map(String::as_str).collect::<Vec<_>>());
            assert_eq!(outcome.printed().trim_end(), output.trim_end(), "{}: {command}", path.display());
            count += 1;
        }
    }
    assert!(count >= 3, "only {count} commands were found");
}

#[test]
fn links_lead_to_files() {
    for (path, text) in pages() {
        let prose: String = text.split('`').step_by(2).collect();
        let targets = prose.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next());
        for target in targets.filter(|target| !target.is_empty() && !target.contains("://")) {
            assert!(path.with_file_name(target).exists(), "{}: {target}", path.display());
        }
    }
}

//! Which files of a folder are configuration, and how each becomes a body.

use std::sync::Arc;

use hclvm_vm::diagnostic::Diagnostic;
use hclvm_vm::source::{FileId, Source, Sources, Span};

use super::{Body, Loader, json, loader};
use crate::syntax::ast::Ast;
use crate::syntax::{self, Parsed, Token};

/// The name of each text from [`Loader::pasted`].
pub(crate) const PASTED: &str = "<pasted>";

/// Reads the configuration files among `names` into `sources`, in the order of their names.
pub(super) fn read_all(
    loader: &dyn Loader,
    folder: &str,
    mut names: Vec<String>,
    sources: &mut Sources,
    errors: &mut Vec<Diagnostic>,
) -> Vec<FileId> {
    names.retain(|name| !name.starts_with('.') && stem(name).is_some());
    read_files(loader, folder, names, sources, errors)
}

/// Reads each of these files into `sources`, in the order of their names.
pub(crate) fn read_files(
    loader: &dyn Loader,
    folder: &str,
    mut names: Vec<String>,
    sources: &mut Sources,
    errors: &mut Vec<Diagnostic>,
) -> Vec<FileId> {
    names.sort();
    let mut files = Vec::with_capacity(names.len());
    for path in names.iter().map(|name| loader::join(folder, name)) {
        let unreadable = |cause: String| Diagnostic::error("Failed to read file", format!("{path:?}: {cause}."));
        match loader.read(&path).map(String::from_utf8) {
            Err(error) => errors.push(unreadable(error.to_string())),
            Ok(Ok(text)) if text.len() > Source::MAX_BYTES => errors.push(unreadable("it is too large".to_owned())),
            Ok(Ok(text)) => files.push(sources.add(path, text)),
            Ok(Err(invalid)) => {
                let file = sources.add(path, String::from_utf8_lossy(invalid.as_bytes()));
                match misencoded(file, sources.get(file).text()) {
                    Some(error) => errors.push(error),
                    None => files.push(file),
                }
            }
        }
    }
    files.extend(loader.pasted(folder).into_iter().map(|text| sources.add(PASTED, text)));
    files
}

/// The first byte that was not UTF-8. Terraform lets those in comments pass.
pub(crate) fn misencoded(file: FileId, text: &str) -> Option<Diagnostic> {
    let mut code = syntax::tokens(text).filter(|(token, _)| *token != Token::Comment);
    let at = code.find_map(|(_, range)| Some(range.start + text[range].find(char::REPLACEMENT_CHARACTER)?))?;
    let error = Diagnostic::error("Invalid character encoding", "This file is not UTF-8.");
    let span = Span::new(file, at..at + char::REPLACEMENT_CHARACTER.len_utf8());
    Some(error.at(span).hint("Save it as UTF-8.".to_owned()))
}

fn stem(path: &str) -> Option<&str> {
    let name = path.rsplit('/').next()?;
    name.strip_suffix(".tf").or_else(|| name.strip_suffix(".tf.json"))
}

pub(super) fn is_override(path: &str) -> bool {
    stem(path).is_some_and(|stem| stem == "override" || stem.ends_with("_override"))
}

pub(crate) fn parse_file(file: FileId, source: &Source) -> (Body, Vec<Diagnostic>) {
    let mut ast = Ast::default();
    let Parsed { root, diagnostics } = match source.name().strip_suffix(".json") {
        Some(stem) => json::parse_body(&mut ast, file, source.text(), !stem.ends_with(".tf")),
        None => syntax::parse_body(&mut ast, file, source.text()),
    };
    (Body::new(root, &Arc::new(ast)), diagnostics)
}

//! Reads one var file into a layer of values.

use hclvm_vm::diagnostic::Diagnostic;
use hclvm_vm::source::{FileId, Source, Span};

use super::{InputsBuilder, file};
use crate::config::{Module, Variable, misencoded};
use crate::expression::constant;
use crate::literal::{self, Literal, Syntax};
use crate::run::Assignment;
use crate::syntax::ast::{Ast, Block};
use crate::syntax::{Parsed, is_identifier, parse_body, parse_json_variables};

pub(super) const UNREADABLE: &str = "Failed to read variables file";

/// Adds the file to the builder's sources, and assigns what it sets. A faulty file sets nothing.
pub(super) fn read(builder: &mut InputsBuilder, name: &str, bytes: Vec<u8>) {
    if let Some(error) = file::refused_encoding(name, &bytes) {
        let span = file::unquoted(&mut builder.inputs.sources, name);
        return builder.report(error.at(span));
    }
    let (text, is_utf8) = match String::from_utf8(bytes) {
        Ok(text) => (text, true),
        Err(invalid) => (String::from_utf8_lossy(invalid.as_bytes()).into_owned(), false),
    };
    let file = builder.inputs.sources.add(name, text);
    let (source, is_json) = (builder.inputs.sources.get(file).clone(), name.ends_with(".json"));
    let outcome = match (!is_utf8 && !is_json).then(|| misencoded(file, source.text())).flatten() {
        Some(error) => Err(vec![error]),
        None => assign(builder, file, source.text(), is_json),
    };
    if let Err(errors) = outcome {
        let start = first_possible_secret(builder.program().root(), &source, is_json);
        builder.inputs.sources.conceal(Span::new(file, start..source.text().len()));
        builder.inputs.diagnostics.extend(errors);
    }
}

fn assign(builder: &mut InputsBuilder, file: FileId, text: &str, is_json: bool) -> Result<(), Vec<Diagnostic>> {
    let syntax = if is_json { Syntax::Json } else { Syntax::Native };
    let constraint_of = |name: &str| builder.target(name).map(|variable| &variable.constraint);
    let Some(literals) = literal::read(file, text, syntax, constraint_of) else {
        return assign_parsed(builder, file, text, is_json);
    };
    for Literal { name, span, value, converted } in literals {
        if builder.admit(&name.text, name.span, span) {
            builder.set(name.text, Assignment { value, span: Some(span), converted });
        }
    }
    Ok(())
}

/// Reads any var file, through the parser and the VM.
fn assign_parsed(builder: &mut InputsBuilder, file: FileId, text: &str, is_json: bool) -> Result<(), Vec<Diagnostic>> {
    let mut ast = Ast::default();
    let parse = if is_json { parse_json_variables } else { parse_body };
    let Parsed { root, mut diagnostics } = parse(&mut ast, file, text);
    diagnostics.extend(root.blocks.iter().map(unexpected_block));
    if let Some(first) = diagnostics.first_mut() {
        if !is_json && text.trim_start().starts_with('{') {
            first.hint = Some("A var file is read as JSON only if its name ends in `.json`, in lower case.".to_owned());
        }
        return Err(diagnostics);
    }
    for attribute in root.attributes {
        let span = ast.span(attribute.value);
        if builder.admit(&attribute.name.text, attribute.name.span, span) {
            builder.assign(attribute.name.text.clone(), constant(&ast, attribute.value), Some(span));
            builder.keep_errors(&attribute.name.text);
        }
    }
    Ok(())
}

fn unexpected_block(block: &Block) -> Diagnostic {
    let (title, hint) = match block.kind.text.as_str() {
        "variable" => {
            ("Variable declaration in .tfvars file".to_owned(), "Declare variables in a .tf file.".to_owned())
        }
        kind => (format!("Unexpected {kind:?} block"), format!("To set a variable, write `{kind} = {{`.")),
    };
    Diagnostic::error(title, "A var file holds only `name = value` lines.").at(block.header()).hint(hint)
}

/// Where a secret could start in a file that cannot be parsed, or else the file's end.
///
/// Its structure cannot be trusted, so this is the first mention of a secret variable, or the first line
/// that starts with the name of no variable at all.
fn first_possible_secret(module: &Module, source: &Source, is_json: bool) -> usize {
    let (text, secrets) = (source.text(), module.variables.iter().filter(|variable| variable.is_secret()));
    if !module.is_incomplete && !module.variables.iter().any(Variable::is_secret) {
        return text.len();
    }
    if is_json || module.is_incomplete {
        return 0;
    }
    let is_accounted_for = |line: &&str| {
        let name = line.trim_start_matches('\u{feff}').split([' ', '\t', '=']).next().unwrap_or_default();
        if is_identifier(name.trim_end()) { module.variable(name).is_some() } else { !name.starts_with(['"', '{']) }
    };
    let stranger = text.split_inclusive('\n').take_while(is_accounted_for).map(str::len).sum();
    secrets.filter_map(|variable| text.find(variable.name.text.as_str())).fold(stranger, usize::min)
}

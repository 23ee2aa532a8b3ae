//! Reads one var file into a layer of values.

use std::iter::from_fn;

use arcstr::ArcStr;
use hclvm_vm::diagnostic::{Code, Diagnosed, Diagnostic};
use hclvm_vm::source::{FileId, Source, Span};

use super::{Assignment, InputsBuilder, file};
use crate::config::{Module, Variable, lossy_text, misencoded};
use crate::lower::constant_for;
use crate::runtime::inputs::literal::{self, Literal, Syntax};
use crate::syntax::ast::{Ast, Block};
use crate::syntax::{Parsed, is_identifier, parse_body, parse_json_variables};

/// The name and the place of each entry of a file, in order.
type Entries = Vec<(ArcStr, Span)>;

pub(super) const UNREADABLE: Code = Code::FailedToReadVariablesFile;

/// Adds the file to the builder's sources, and assigns what it sets. A faulty file sets nothing.
pub(super) fn read(builder: &mut InputsBuilder, name: &str, bytes: Vec<u8>) {
    if let Some(error) = file::refused_encoding(name, &bytes) {
        let span = file::unquoted(&mut builder.inputs.sources, name);
        return builder.report(error.at(span));
    }
    let (text, is_utf8) = lossy_text(bytes);
    let file = builder.inputs.sources.add(name, text);
    let (source, is_json) = (builder.inputs.sources.get(file).clone(), name.ends_with(".json"));
    let outcome = match (!is_utf8 && !is_json).then(|| misencoded(file, source.text())).flatten() {
        Some(error) => Err(vec![error]),
        None => assign(builder, file, source.text(), is_json),
    };
    match outcome {
        Ok(entries) => reveal_plain_entries(builder, &source, &entries),
        Err(errors) => {
            // A test file may declare secrets too, and those are not known yet.
            let end = if builder.is_for_tests() {
                0
            } else {
                first_possible_secret(builder.program().root(), &source, is_json)
            };
            builder.inputs.sources.reveal(Span::new(file, 0..end));
            builder.inputs.diagnostics.extend(errors);
        }
    }
}

fn assign(builder: &mut InputsBuilder, file: FileId, text: &str, is_json: bool) -> Diagnosed<Entries> {
    let syntax = if is_json { Syntax::Json } else { Syntax::Native };
    let constraint_of = |name: &str| builder.target(name).map(|variable| &variable.constraint);
    let Some(literals) = literal::read(file, text, syntax, constraint_of) else {
        return assign_parsed(builder, file, text, is_json);
    };
    let mut entries = Vec::with_capacity(literals.len());
    for Literal { name, span, value, converted } in literals {
        entries.push((name.text.clone(), name.span.to(span)));
        if builder.admit(&name.text, name.span) {
            builder.set(name.text, Assignment { value, span: Some(span), converted });
        }
    }
    Ok(entries)
}

/// Reveals each entry that sets no secret, with the rest of its first and last lines up to any other entry.
fn reveal_plain_entries(builder: &mut InputsBuilder, source: &Source, entries: &[(ArcStr, Span)]) {
    let text = source.text();
    for (position, (name, entry)) in entries.iter().enumerate() {
        if builder.is_plain(name) {
            let after_previous = position.checked_sub(1).map_or(0, |previous| entries[previous].1.range().end);
            let before_next = entries.get(position + 1).map_or(text.len(), |(_, next)| next.range().start);
            let (before, after) = (&text[after_previous..entry.range().start], &text[entry.range().end..before_next]);
            let start = before.rfind('\n').map_or(after_previous, |newline| after_previous + newline + 1);
            let end = after.find('\n').map_or(before_next, |newline| entry.range().end + newline + 1);
            builder.inputs.sources.reveal(Span::new(source.id(), start..end));
        }
    }
}

/// Reads any var file, through the parser and the VM.
fn assign_parsed(builder: &mut InputsBuilder, file: FileId, text: &str, is_json: bool) -> Diagnosed<Entries> {
    let mut ast = Ast::default();
    let parse = if is_json { parse_json_variables } else { parse_body };
    let Parsed { root, mut diagnostics, .. } = parse(&mut ast, file, text);
    // A repeated key is a fault of the value that holds it, and nobody reads that of an undeclared variable.
    let repeats = Vec::from_iter(diagnostics.extract_if(.., |it| it.code == Code::DuplicateObjectAttribute));
    let mut repeats = repeats.into_iter().peekable();
    diagnostics.extend(root.blocks.iter().map(unexpected_block));
    if let Some(first) = diagnostics.first_mut() {
        if !is_json && text.trim_start().starts_with('{') {
            first.hint = Some("A var file is read as JSON only if its name ends in `.json`, in lower case.".to_owned());
        }
        return Err(diagnostics);
    }
    let entries =
        root.attributes.iter().map(|it| (it.name.text.clone(), it.name.span.to(ast.span(it.value)))).collect();
    let engine = builder.program().engine();
    for attribute in root.attributes {
        let span = ast.span(attribute.value);
        let own = Vec::from_iter(from_fn(|| repeats.next_if(|it| it.span.is_some_and(|key| span.contains(key)))));
        if builder.admit(&attribute.name.text, attribute.name.span) {
            let value = if own.is_empty() { constant_for(&ast, attribute.value, engine) } else { Err(own) };
            builder.assign(attribute.name.text.clone(), value, Some(span));
            builder.keep_errors(&attribute.name.text);
        }
    }
    Ok(entries)
}

fn unexpected_block(block: &Block) -> Diagnostic {
    let error = |code| Diagnostic::error(code, "A var file holds only `name = value` lines.").at(block.header());
    match block.kind.text.as_str() {
        "variable" => error(Code::VariableDeclarationInTfvarsFile).hint("Declare variables in a .tf file.".to_owned()),
        kind => error(Code::UnexpectedBlock)
            .titled(format!("Unexpected {kind:?} block"))
            .hint(format!("To set a variable, write `{kind} = {{`.")),
    }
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

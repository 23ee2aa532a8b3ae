//! Finds secrets in source text by its tokens and lines, which works where there is no tree to ask.

use std::ops::Range;

use hclvm_vm::diagnostic::Diagnostic;
use hclvm_vm::source::{FileId, Sources, Span};

use super::Module;
use crate::syntax::{Token, tokens};

const CALL: &str = "sensitive(";

/// Conceals each `sensitive(...)` in a file that has a string or a number written inside it.
pub(crate) fn conceal_marked_literals(sources: &mut Sources, file: FileId) {
    let source = sources.get(file).clone();
    let text = source.text();
    if !text.contains(CALL) {
        return;
    }
    let mut tokens = tokens(text);
    while let Some((_, name)) =
        tokens.find(|(token, range)| *token == Token::Name && text[range.start..].starts_with(CALL))
    {
        let (depth, mut end, mut has_literal) = (tokens.depth(), name.end, false);
        while let Some((token, range)) = tokens.next() {
            (end, has_literal) =
                (range.end, has_literal || matches!(token, Token::String | Token::Text | Token::Number));
            if tokens.depth() <= depth {
                break;
            }
        }
        if has_literal {
            sources.conceal(Span::new(file, name.end..end));
        }
    }
}

/// A secret that lacks its quotes reads as a reference, and the error about that would name it.
pub(crate) fn without_unquoted_secret(error: &Diagnostic, sources: &Sources) -> Diagnostic {
    const ROOTS: [&str; 6] = ["var.", "local.", "module.", "data.", "each.", "count."];
    let is_reference = |span| ROOTS.iter().any(|root| sources.snippet(span).starts_with(root));
    let mut error = error.clone();
    if error.span.is_some_and(|span| sources.is_concealed(span) && !is_reference(span)) {
        error.censor();
    }
    error
}

/// Conceals what could be a secret default or module argument in each block that has an error.
///
/// The parser leaves a faulty argument out of the tree, and its line is just the one to be quoted.
/// That argument may be `sensitive` itself, so a variable there that could be secret is made so.
pub(super) fn conceal_in_broken_blocks(modules: &mut [Module], errors: &[Diagnostic], sources: &mut Sources) {
    let variables = || modules.iter().flat_map(|module| module.variables.iter());
    let is_broken = |file| modules.iter().any(|module| module.is_incomplete && module.files.contains(&file));
    let mut suspect = Vec::new();
    for span in errors.iter().filter_map(|error| error.span).filter(|span| is_broken(span.file)) {
        let source = sources.get(span.file).clone();
        let block = enclosing_block(source.text(), span.start as usize);
        let text = &source.text()[block.clone()];
        let mentioned = || variables().filter(|it| it.is_secret()).filter_map(|it| text.find(it.name.text.as_str()));
        let is_secret = text.contains("sensitive") || text.contains("ephemeral") || mentioned().next().is_some();
        let default = text.find("default").filter(|_| is_secret);
        let argument = mentioned().min().filter(|_| text.starts_with("module") || source.name().ends_with(".json"));
        if let Some(start) = default.into_iter().chain(argument).min() {
            sources.conceal(Span::new(span.file, block.start + start..block.end));
        }
        suspect.extend(is_secret.then(|| Span::new(span.file, block)));
    }
    for variable in modules.iter_mut().filter(|module| module.is_incomplete).flat_map(|it| it.variables.iter_mut()) {
        variable.sensitive |= !variable.ephemeral && suspect.iter().any(|block| block.contains(variable.span));
    }
}

/// The bytes from the last line that opens a `variable` or `module` block, up to the next such line.
fn enclosing_block(text: &str, offset: usize) -> Range<usize> {
    let words = text.match_indices("variable ").chain(text.match_indices("module ")).map(|(start, _)| start);
    let starts = words.filter(|&start| {
        text[..start].trim_end_matches([' ', '\t', '\u{feff}']).bytes().next_back().is_none_or(|last| last == b'\n')
    });
    starts.fold(0..text.len(), |block, start| match start <= offset {
        true => block.start.max(start)..block.end,
        false => block.start..block.end.min(start),
    })
}

//! Finds secrets in a folder's text by its tokens and lines, which works where there is no tree to ask.

use std::ops::Range;

use hclvm_vm::builtins::Function;
use hclvm_vm::diagnostic::Diagnostic;
use hclvm_vm::source::{Source, Span};

use super::schema::looks_secret;
use super::{Argument, BLOCKS, Expression, Module};
use crate::syntax::ast::Expr;
use crate::syntax::{Token, steps, tokens};

/// What of a folder's text must not be quoted.
#[derive(Debug, Default)]
pub(crate) struct Secrets {
    /// What holds a secret, or may.
    pub spans: Vec<Span>,
    /// The `module` blocks that have a syntax error. Whether one may set a secret depends on what it calls.
    pub broken_calls: Vec<Span>,
}

/// The arguments of each `sensitive(...)` in a file that has a string or a number written inside it.
pub(crate) fn marked_literals(source: &Source) -> Vec<Span> {
    let (text, function, mut found) = (source.text(), Function::Sensitive.name(), Vec::new());
    let may_be_called = |start: usize| text[start + function.len()..].trim_start().starts_with(['(', '/']);
    if !memchr::memmem::find_iter(text.as_bytes(), function).any(may_be_called) {
        return found;
    }
    let mut tokens = tokens(text);
    while let Some((_, name)) = tokens.find(|(token, range)| *token == Token::Name && text[range.clone()] == *function)
    {
        let (depth, mut end, mut has_literal) = (tokens.depth(), name.end, false);
        while let Some((token, range)) = tokens.next() {
            end = range.end;
            has_literal |= matches!(token, Token::String | Token::Text | Token::Number) && tokens.depth() > depth;
            if tokens.depth() <= depth && token != Token::Comment {
                break;
            }
        }
        if has_literal {
            found.push(Span::new(source.id(), name.end..end));
        }
    }
    found
}

/// Whether an argument of a provider or of a connection may hold a secret's text: whole, in part, or without its quotes.
pub(crate) fn spells_credential(Argument { name, value }: &Argument) -> bool {
    has_text(value) && looks_secret(&name.text)
}

/// The same for the entries of each object in a value, as in `kubernetes = { token = "..." }`.
pub(super) fn credential_entries(value: &Expression) -> impl Iterator<Item = Span> {
    let ast = &value.ast;
    let entries =
        ast.descendants(value.id).flat_map(|id| if let Expr::Object(all) = &ast[id] { &all[..] } else { &[] });
    entries.filter_map(|&(key, entry)| {
        let (Expr::BareKey(name) | Expr::String(name)) = &ast[key] else { return None };
        (looks_secret(name) && has_text(&value.part(entry))).then(|| ast.span(entry))
    })
}

fn has_text(value: &Expression) -> bool {
    let start = steps(&value.ast, value.id).0;
    matches!(value.node(), Expr::Name(_))
        || value.ast.descendants(start).any(|id| matches!(value.ast[id], Expr::String(_)))
}

/// Conceals what could be a secret default in each block that has a syntax error, and notes the broken calls.
///
/// A faulty line may have swallowed the `sensitive` after it, so a variable there that could be secret is made so.
pub(super) fn find_in_broken_blocks(module: &mut Module, syntax_errors: &[Diagnostic]) {
    for error in syntax_errors.iter().filter_map(|error| error.span) {
        let Some(source) = module.files.iter().find(|source| source.id() == error.file) else { continue };
        let range = enclosing_block(source.text(), error.start as usize);
        let (block, text) = (Span::new(error.file, range.clone()), &source.text()[range.clone()]);
        let secret_names = module.variables.iter().filter(|it| it.is_secret()).map(|it| it.name.text.as_str());
        let is_secret = secret_names.chain(["sensitive", "ephemeral"]).any(|word| text.contains(word));
        if text.starts_with("module") || source.is_json() && text.contains("\"module\"") {
            module.secrets.broken_calls.push(block);
        }
        if is_secret {
            let default = text.find("default").map(|start| Span::new(error.file, range.start + start..range.end));
            module.secrets.spans.extend(default);
            for variable in module.variables.iter_mut().filter(|variable| block.contains(variable.span)) {
                variable.sensitive |= !variable.ephemeral;
            }
        }
    }
}

/// The bytes from the last line before `offset` that opens a block of the top level, up to the next such line.
fn enclosing_block(text: &str, offset: usize) -> Range<usize> {
    let (mut block, mut line_end) = (0..text.len(), 0);
    for line in text.split_inclusive('\n') {
        line_end += line.len();
        let code = line.trim_start_matches([' ', '\t', '\u{feff}']);
        let (start, is_indented) = (line_end - code.len(), line.starts_with([' ', '\t']));
        let opens_block = match code.split_once(' ') {
            Some(("variable" | "module", rest)) => !rest.trim_start().starts_with('='),
            Some((kind, rest)) => !is_indented && BLOCKS.contains(&kind) && rest.starts_with(['"', '{']),
            None => false,
        };
        if opens_block && start > offset {
            return block.start..start;
        } else if opens_block {
            block.start = start;
        }
    }
    block
}

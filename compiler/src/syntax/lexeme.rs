//! The parser's input: tokens without comments, and with only the line endings that matter.
//!
//! A line ending ends an item in a body or an object. Anywhere else it is white space, and
//! dropping it here spares the grammar a second set of rules.

use std::ops::Range;

use hclvm_vm::value::Value;

use super::data::Native;
use super::lexer::{Start, Tokens};
use super::token::Token;

/// How deeply brackets, blocks and templates may nest.
pub const MAX_NESTING: usize = 2_000;

/// From this many bytes on, a literal tuple or object goes straight to its value. Such text is generated, not written.
pub(super) const LARGE_DATA: usize = 64 << 10;

/// All that the parser reads of a text.
pub(super) struct Lexemes {
    pub all: Vec<Lexeme>,
    /// The value of each large literal, by the offset of its opening bracket. Only its brackets are among the lexemes.
    pub data: Vec<(usize, Value)>,
}

/// A token and its place.
#[derive(Clone, Copy, Debug)]
pub(super) struct Lexeme {
    pub token: Token,
    /// How many brackets are open after it.
    pub depth: u16,
    start: u32,
    end: u32,
}

impl Lexeme {
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// What a token is directly inside.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Context {
    Body,
    Object,
    Other,
}

/// The lexemes of `text`, or the place where it nests too deeply.
pub(super) fn lexemes(text: &str, start: Start) -> Result<Lexemes, Range<usize>> {
    let mut tokens = Tokens::new(text, start);
    let mut lexemes = Vec::<Lexeme>::with_capacity(text.len().min(LARGE_DATA) / 8 + 4);
    // No byte is tried as data twice.
    let (mut data, mut tried_until) = (Vec::new(), 0);
    let mut contexts = vec![if start == Start::Body { Context::Body } else { Context::Other }; tokens.depth() + 1];
    while let Some((token, range)) = tokens.next() {
        let depth = tokens.depth();
        let context = contexts[contexts.len() - 1];
        let previous = lexemes.last().map(|lexeme| lexeme.token);
        match token {
            Token::Comment => continue,
            Token::Newline if context == Context::Other && !breaks_splat(&lexemes, &text[range.end..], &contexts) => {
                continue;
            }
            Token::Newline if matches!(previous, None | Some(Token::Newline)) => continue,
            // `{for ...}` ignores line endings, and no object may start with that word.
            Token::Name if context == Context::Object && previous == Some(Token::OpenBrace) => {
                if &text[range.clone()] == "for" {
                    contexts[depth] = Context::Other;
                }
            }
            Token::Newline if context == Context::Object && previous == Some(Token::OpenBrace) => continue,
            _ if depth > MAX_NESTING => return Err(range),
            _ => contexts.resize(depth + 1, opened_by(token, previous, context)),
        }
        lexemes.push(Lexeme { token, depth: depth as u16, start: range.start as u32, end: range.end as u32 });

        let opens_value = matches!(
            (previous, token),
            (Some(Token::Assign | Token::OpenParen), Token::OpenBrace | Token::OpenBracket)
        );
        if opens_value && start == Start::Body && range.start >= tried_until && text.len() - range.start >= LARGE_DATA {
            let value;
            (value, tried_until) = Native::value_at(text, range.start, depth - 1);
            if let Some(value) = value.filter(|_| tried_until - range.start >= LARGE_DATA) {
                data.push((range.start, value));
                tokens.pass_over(tried_until - range.end - 1);
            }
        }
    }
    Ok(Lexemes { all: lexemes, data })
}

/// Whether a line ends in the middle of `[*]`, whose brackets do not make it white space as others do.
fn breaks_splat(before: &[Lexeme], after: &str, contexts: &[Context]) -> bool {
    let is_in_splat = match before {
        [.., bracket, star] if star.token == Token::Star => bracket.token == Token::OpenBracket,
        [.., bracket] => bracket.token == Token::OpenBracket && after.trim_start_matches([' ', '\t']).starts_with('*'),
        [] => false,
    };
    is_in_splat && matches!(contexts, [.., Context::Body | Context::Object, _])
}

/// The context that `token` opens, if it opens any.
fn opened_by(token: Token, previous: Option<Token>, context: Context) -> Context {
    match (token, previous, context) {
        (Token::OpenBrace, Some(Token::Name | Token::String), Context::Body) => Context::Body,
        (Token::OpenBrace, ..) => Context::Object,
        _ => Context::Other,
    }
}

//! The parser's input: tokens without comments, and with only the line endings that matter.
//!
//! A line ending ends an item in a body or an object. Anywhere else it is white space, and
//! dropping it here spares the grammar a second set of rules.

use std::ops::Range;

use super::lexer::{Start, Tokens};
use super::token::Token;

/// How deeply brackets, blocks and templates may nest.
pub const MAX_NESTING: usize = 2_000;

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
pub(super) fn lexemes(text: &str, start: Start) -> Result<Vec<Lexeme>, Range<usize>> {
    let mut tokens = Tokens::new(text, start);
    let mut lexemes = Vec::<Lexeme>::with_capacity(text.len() / 8 + 4);
    let mut contexts = vec![if start == Start::Body { Context::Body } else { Context::Other }; tokens.depth() + 1];
    while let Some((token, range)) = tokens.next() {
        let depth = tokens.depth();
        let context = contexts[contexts.len() - 1];
        let previous = lexemes.last().map(|lexeme| lexeme.token);
        match token {
            Token::Comment => continue,
            Token::Newline if context == Context::Other => continue,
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
    }
    Ok(lexemes)
}

/// The context that `token` opens, if it opens any.
fn opened_by(token: Token, previous: Option<Token>, context: Context) -> Context {
    match (token, previous, context) {
        (Token::OpenBrace, Some(Token::Name | Token::String), Context::Body) => Context::Body,
        (Token::OpenBrace, ..) => Context::Object,
        _ => Context::Other,
    }
}

//! Text to tokens. Logos reads code; a stack of what is open says when to read a template instead.
//!
//! Lexing never fails, so it serves a half-typed line as well as a file.

use std::ops::Range;

use logos::Logos;
use memchr::{memchr, memmem};

use super::text::{Quoting, text_len};
use super::token::Token;

/// The tokens of an expression or a file, comments included, with the bytes that each covers.
pub fn tokens(text: &str) -> Tokens<'_> {
    Tokens::new(text, Start::Expression)
}

/// Whether more lines are needed to close a bracket, a heredoc or a comment.
pub fn is_unfinished(text: &str) -> bool {
    let mut tokens = tokens(text);
    let unclosed = tokens.find(|(token, _)| matches!(token, Token::UnclosedQuote | Token::UnclosedComment));
    // No later line can close a quoted string.
    unclosed.map_or(tokens.depth() > 0, |(token, _)| token == Token::UnclosedComment)
}

/// Whether `text` can be written bare, as a name.
pub fn is_identifier(text: &str) -> bool {
    !text.is_empty() && name_len(text) == text.len()
}

/// The offset just past any byte order mark.
pub(crate) fn content_start(text: &str) -> usize {
    text.len() - text.strip_prefix('\u{feff}').unwrap_or(text).len()
}

/// The length of the name that `text` starts with, or zero.
fn name_len(text: &str) -> usize {
    if text.starts_with(|first| first == '_' || unicode_ident::is_xid_start(first)) { name_tail_len(text) } else { 0 }
}

fn name_tail_len(text: &str) -> usize {
    // Unicode let these four into names after Terraform's tables were made.
    let is_too_new = |next| matches!(next, '\u{200c}' | '\u{200d}' | '\u{30fb}' | '\u{ff65}');
    text.find(|next| next != '-' && (!unicode_ident::is_xid_continue(next) || is_too_new(next))).unwrap_or(text.len())
}

/// What a text is as a whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Start {
    Body,
    Expression,
    Template,
}

/// Something that has been opened and not yet closed.
#[derive(Clone, Copy, Debug)]
enum Open<'a> {
    /// `(` or `[`.
    Bracket,
    Brace,
    /// `${` or `%{`.
    Sequence,
    Quote,
    Heredoc {
        marker: &'a str,
    },
    /// A template with no delimiters, such as a whole file.
    Template,
}

/// An iterator over tokens. See [`tokens`].
pub struct Tokens<'a> {
    code: logos::Lexer<'a, Token>,
    open: Vec<Open<'a>>,
    start: Start,
}

impl<'a> Tokens<'a> {
    pub(crate) fn new(text: &'a str, start: Start) -> Self {
        Self::resume(text, content_start(text), start)
    }

    /// The tokens from `offset` on, as if the text began there.
    pub(crate) fn resume(text: &'a str, offset: usize, start: Start) -> Self {
        let mut code = Token::lexer(text);
        code.bump(offset);
        let open = if start == Start::Template { vec![Open::Template] } else { Vec::new() };
        Self { code, open, start }
    }

    /// How many brackets, strings and sequences are open after the last token.
    pub fn depth(&self) -> usize {
        self.open.len()
    }

    /// Whether the next token is code, and not a part of a template.
    pub(crate) fn is_in_code(&self) -> bool {
        matches!(self.open.last(), None | Some(Open::Bracket | Open::Brace | Open::Sequence))
    }

    /// Skips `len` bytes of code, in which nothing may open or close.
    pub(crate) fn pass_over(&mut self, len: usize) {
        self.code.bump(len);
    }

    fn offset(&self) -> usize {
        self.code.span().end
    }

    /// Adds `len` bytes to the current token, which is a `token`.
    fn take(&mut self, len: usize, token: Token) -> Token {
        self.code.bump(len);
        token
    }

    fn opening(&mut self, open: Open<'a>, token: Token) -> Token {
        self.open.push(open);
        token
    }

    fn closing(&mut self, token: Token) -> Token {
        self.open.pop();
        token
    }

    fn code_token(&mut self) -> Option<Token> {
        let Ok(token) = self.code.next()? else { return Some(self.unusual_character()) };
        let rest = self.code.remainder();
        Some(match token {
            Token::Name if rest.as_bytes().first().is_some_and(|next| !next.is_ascii()) => {
                self.take(name_tail_len(rest), token)
            }
            Token::OpenQuote => self.quote(),
            Token::Comment => self.comment(),
            Token::Less => self.heredoc_start().unwrap_or(token),
            Token::OpenParen | Token::OpenBracket => self.opening(Open::Bracket, token),
            Token::CloseParen | Token::CloseBracket if matches!(self.open.last(), Some(Open::Bracket)) => {
                self.closing(token)
            }
            Token::OpenBrace => self.opening(Open::Brace, token),
            Token::CloseBrace | Token::CloseSequence => self.close_brace(token),
            _ => token,
        })
    }

    /// Unicode names are matched here, which keeps their tables out of the logos automaton.
    fn unusual_character(&mut self) -> Token {
        match name_len(&self.code.source()[self.code.span().start..]) {
            0 => Token::Invalid,
            len => self.take(len - self.code.slice().len(), Token::Name),
        }
    }

    fn quote(&mut self) -> Token {
        let rest = self.code.remainder();
        let len = text_len(rest, Quoting::Quoted);
        if rest[len..].starts_with('"') {
            self.take(len + 1, Token::String)
        } else {
            self.opening(Open::Quote, Token::OpenQuote)
        }
    }

    fn comment(&mut self) -> Token {
        let rest = self.code.remainder().as_bytes();
        if self.code.slice() != "/*" {
            return self.take(memchr(b'\n', rest).unwrap_or(rest.len()), Token::Comment);
        }
        match memmem::find(rest, b"*/") {
            Some(len) => self.take(len + 2, Token::Comment),
            None => self.take(rest.len(), Token::UnclosedComment),
        }
    }

    /// Reads the rest of `<<EOT` or `<<-EOT` after the first `<`.
    fn heredoc_start(&mut self) -> Option<Token> {
        let rest = self.code.remainder();
        let named = rest.strip_prefix("<-").or_else(|| rest.strip_prefix('<'))?;
        let (marker, after) = named.split_at(name_len(named));
        let content = after.strip_prefix('\n').or_else(|| after.strip_prefix("\r\n"));
        let content = content.or(after.is_empty().then_some(after)).filter(|_| !marker.is_empty())?;
        self.open.push(Open::Heredoc { marker });
        Some(self.take(rest.len() - content.len(), Token::OpenHeredoc))
    }

    /// A brace also ends any brackets left open inside it, which confines that mistake.
    fn close_brace(&mut self, token: Token) -> Token {
        while self.open.pop_if(|open| matches!(open, Open::Bracket)).is_some() {}
        match self.open.pop() {
            Some(Open::Sequence) => Token::CloseSequence,
            _ if token == Token::CloseSequence => Token::Invalid,
            _ => token,
        }
    }

    fn quoted_token(&mut self) -> Token {
        match self.code.remainder().as_bytes().first() {
            Some(b'"') => {
                self.code.bump(1);
                self.closing(Token::CloseQuote)
            }
            None | Some(b'\n' | b'\r') => self.closing(Token::UnclosedQuote),
            _ => self.template_token(Quoting::Quoted),
        }
    }

    fn heredoc_token(&mut self, marker: &str) -> Token {
        let (before, rest) = self.code.source().split_at(self.offset());
        if before.ends_with('\n') {
            let line_end = memchr(b'\n', rest.as_bytes());
            let line = &rest[..line_end.unwrap_or(rest.len())];
            // A file may not end at the marker, but a line typed at a prompt has no ending to give.
            let is_whole = line_end.is_some() || self.start == Start::Expression;
            if is_whole && line.trim() == marker && !line.strip_suffix('\r').unwrap_or(line).contains('\r') {
                self.code.bump(line.len());
                return self.closing(Token::CloseHeredoc);
            }
        }
        self.template_token(Quoting::Raw)
    }

    fn template_token(&mut self, quoting: Quoting) -> Token {
        let rest = self.code.remainder();
        match (text_len(rest, quoting), rest.as_bytes()) {
            (0, [sigil, b'{', after @ ..]) if *sigil != b'\r' => {
                self.code.bump(2 + usize::from(after.starts_with(b"~")));
                let token = if *sigil == b'$' { Token::OpenInterpolation } else { Token::OpenDirective };
                self.opening(Open::Sequence, token)
            }
            (0, _) => self.take(1, Token::Invalid),
            (len, _) => self.take(len, Token::Text),
        }
    }
}

impl Iterator for Tokens<'_> {
    type Item = (Token, Range<usize>);

    fn next(&mut self) -> Option<Self::Item> {
        let start = self.offset();
        let token = match self.open.last() {
            None | Some(Open::Bracket | Open::Brace | Open::Sequence) => {
                return self.code_token().map(|token| (token, self.code.span()));
            }
            Some(Open::Quote) => self.quoted_token(),
            Some(_) if self.code.remainder().is_empty() => return None,
            Some(&Open::Heredoc { marker }) => self.heredoc_token(marker),
            Some(Open::Template) => self.template_token(Quoting::Raw),
        };
        Some((token, start..self.offset()))
    }
}

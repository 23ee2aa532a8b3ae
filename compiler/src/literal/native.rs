//! A pull reader of the literal subset of HCL, over the parser's own tokens.

use std::borrow::Cow;
use std::ops::Range;

use hclvm_vm::number::Number;
use hclvm_vm::value::{Item, Pull, Value};

use super::VarFile;
use crate::syntax::text::{Quoting, dedent, unescape};
use crate::syntax::{MAX_NESTING, Start, Token, Tokens};

/// The text is not a plain literal. It may still be valid.
pub(super) struct NotLiteral;

#[derive(Clone)]
pub(super) struct Native<'a> {
    text: &'a str,
    tokens: Tokens<'a>,
    /// The bytes of the last token, or of the last scalar.
    range: Range<usize>,
    /// The first token of an element, which had to be read to know that there is one.
    element: Option<Token>,
    /// Whether nothing has been read since the file, a tuple or an object began.
    just_opened: bool,
}

impl<'a> Native<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, tokens: Tokens::new(text, Start::Body), range: 0..0, element: None, just_opened: true }
    }

    #[inline]
    fn token(&mut self) -> Option<Token> {
        loop {
            let token;
            (token, self.range) = self.tokens.next()?;
            if token != Token::Comment {
                return Some(token);
            }
        }
    }

    #[inline]
    fn token_on_any_line(&mut self) -> Option<Token> {
        std::iter::from_fn(|| self.token()).find(|&token| token != Token::Newline)
    }

    #[inline]
    fn written(&self) -> &'a str {
        &self.text[self.range.clone()]
    }

    #[inline]
    fn string(&self) -> Option<Cow<'a, str>> {
        unescape(&self.text[self.range.start + 1..self.range.end - 1], Quoting::Quoted).ok()
    }

    #[inline]
    fn scalar(&mut self, token: Token) -> Option<Value> {
        match token {
            Token::String => Some(self.string()?.as_ref().into()),
            Token::Number => Number::parse(self.written()).map(Value::from),
            Token::Name => match self.written() {
                "true" => Some(true.into()),
                "false" => Some(false.into()),
                "null" => Some(Value::NULL),
                _ => None,
            },
            Token::Minus => self.negative_number(),
            Token::OpenHeredoc => self.heredoc(),
            _ => None,
        }
    }

    fn negative_number(&mut self) -> Option<Value> {
        let start = self.range.start;
        self.token().filter(|&token| token == Token::Number)?;
        self.range.start = start;
        Number::parse(self.written()).map(Value::from)
    }

    fn heredoc(&mut self) -> Option<Value> {
        let (start, is_indented) = (self.range.start, self.written().starts_with("<<-"));
        let mut lines = Vec::new();
        loop {
            match self.token()? {
                Token::Text => lines.push(unescape(self.written(), Quoting::Raw).ok()?),
                Token::CloseHeredoc => break,
                _ => return None,
            }
        }
        if is_indented {
            dedent(lines.iter_mut().map(Some));
        }
        self.range.start = start;
        Some(lines.concat().into())
    }

    #[inline]
    fn key(&mut self, token: Token, is_first: bool) -> Option<Cow<'a, str>> {
        let key = match token {
            Token::Name if !(is_first && self.written() == "for") => self.written().into(),
            Token::String => self.string()?,
            Token::Number => Number::parse(self.written())?.as_small()?.to_string().into(),
            _ => return None,
        };
        matches!(self.token()?, Token::Assign | Token::Colon).then_some(key)
    }
}

impl<'a> Pull<'a> for Native<'a> {
    type Error = NotLiteral;

    #[inline]
    fn item(&mut self) -> Result<Item, NotLiteral> {
        let item = match self.element.take().or_else(|| self.token()).ok_or(NotLiteral)? {
            _ if self.tokens.depth() > MAX_NESTING => return Err(NotLiteral),
            Token::OpenBracket => Item::Sequence,
            Token::OpenBrace => Item::Record,
            token => return self.scalar(token).map(Item::Scalar).ok_or(NotLiteral),
        };
        self.just_opened = true;
        Ok(item)
    }

    #[inline]
    fn next_element(&mut self) -> Result<bool, NotLiteral> {
        let next = match (std::mem::take(&mut self.just_opened), self.token_on_any_line()) {
            (true, next) | (false, next @ Some(Token::CloseBracket)) => next,
            (false, Some(Token::Comma)) => self.token_on_any_line(),
            _ => None,
        };
        self.element = Some(next.ok_or(NotLiteral)?).filter(|&token| token != Token::CloseBracket);
        Ok(self.element.is_some())
    }

    #[inline]
    fn next_key(&mut self) -> Result<Option<Cow<'a, str>>, NotLiteral> {
        let is_first = std::mem::take(&mut self.just_opened);
        if !is_first {
            match self.token() {
                Some(Token::Newline | Token::Comma) => {}
                Some(Token::CloseBrace) => return Ok(None),
                _ => return Err(NotLiteral),
            }
        }
        match self.token_on_any_line().ok_or(NotLiteral)? {
            Token::CloseBrace => Ok(None),
            token => self.key(token, is_first).map(Some).ok_or(NotLiteral),
        }
    }

    /// The last value wins.
    fn repeated_key(&self, _: &Value, _: &Value) -> Result<(), NotLiteral> {
        Ok(())
    }
}

impl<'a> VarFile<'a> for Native<'a> {
    fn next_name(&mut self) -> Option<Option<(Cow<'a, str>, Range<usize>)>> {
        if !std::mem::take(&mut self.just_opened) && self.token().is_some_and(|token| token != Token::Newline) {
            return None;
        }
        let Some(token) = self.token_on_any_line() else { return Some(None) };
        let name = (self.written().into(), self.range.clone());
        (token == Token::Name && self.token()? == Token::Assign).then_some(Some(name))
    }

    fn last_range(&self) -> Range<usize> {
        self.range.clone()
    }
}

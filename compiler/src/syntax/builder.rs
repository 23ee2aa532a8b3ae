//! The parser's state: it adds nodes to the tree, enforces the limits and collects errors.

use std::borrow::Cow;
use std::ops::Range;

use hclvm_vm::diagnostic::{Code, Diagnostic};
use hclvm_vm::number::Number;
use hclvm_vm::source::{FileId, Span};
use hclvm_vm::value::Value;

use super::ast::{Ast, Expr, ExprId, Ident};
use super::errors::{self, Expected, Found};
use super::lexeme::{Lexeme, Lexemes, MAX_NESTING};
use super::text::{Quoting, unescape};
use super::token::Token;

/// How tall an expression's tree may be. A chain of operators is as tall as it is long.
pub const MAX_HEIGHT: usize = 16_000;

/// How many errors one file may report.
pub const MAX_ERRORS: usize = 20;

/// Where a text lies in its file.
#[derive(Clone, Copy, Debug)]
pub(super) enum Origin {
    /// It is there byte for byte, from this offset.
    Verbatim(FileId, usize),
    /// It was decoded from this span, so no finer place can be given.
    Decoded(Span),
}

impl Origin {
    pub fn span(self, range: Range<usize>) -> Span {
        match self {
            Self::Verbatim(file, offset) => Span::new(file, offset + range.start..offset + range.end),
            Self::Decoded(span) => span,
        }
    }
}

pub(super) struct Builder<'a> {
    pub ast: &'a mut Ast,
    pub diagnostics: Vec<Diagnostic>,
    /// Whether every item so far is in the tree, if only with an invalid value.
    pub is_whole: bool,
    text: &'a str,
    lexemes: &'a [Lexeme],
    data: &'a [(usize, Value)],
    origin: Origin,
    /// The height of each node from `first_node` on.
    heights: Vec<u16>,
    first_node: usize,
    nesting: usize,
    /// Whether the current item has an error already, so that later ones are only its echo.
    failed: bool,
    /// Whether a limit was passed, after which nothing more is parsed or reported.
    stopped: bool,
}

impl<'a> Builder<'a> {
    pub fn new(ast: &'a mut Ast, text: &'a str, lexemes: &'a Lexemes, origin: Origin) -> Self {
        let (first_node, heights, diagnostics) = (ast.len(), Vec::new(), Vec::new());
        Self {
            ast,
            diagnostics,
            is_whole: true,
            text,
            lexemes: &lexemes.all,
            data: &lexemes.data,
            origin,
            heights,
            first_node,
            nesting: 0,
            failed: false,
            stopped: false,
        }
    }

    pub fn text(&self, lexeme: Lexeme) -> &'a str {
        &self.text[lexeme.range()]
    }

    pub fn span(&self, lexeme: Lexeme) -> Span {
        self.origin.span(lexeme.range())
    }

    /// The span of a run of lexemes, given by index.
    pub fn span_of(&self, run: Range<usize>) -> Span {
        match &self.lexemes[run] {
            [] => self.origin.span(0..0),
            run => self.span(run[0]).to(self.span(run[run.len() - 1])),
        }
    }

    /// How many brackets are open before the lexeme with this index.
    pub fn depth_before(&self, index: usize) -> u16 {
        self.lexemes[..index].last().map_or(0, |lexeme| lexeme.depth)
    }

    pub fn ident(&self, lexeme: Lexeme) -> Ident {
        Ident { text: self.text(lexeme).into(), span: self.span(lexeme) }
    }

    pub fn push(&mut self, expr: Expr, span: Span) -> ExprId {
        let mut height = 1;
        expr.for_each_child(|child| height = height.max(self.heights[child.index() - self.first_node] + 1));
        if usize::from(height) > MAX_HEIGHT {
            height = 1;
            self.stop(errors::too_deep("expression chains its operations", MAX_HEIGHT).at(start_of(span)));
        }
        self.heights.push(height);
        self.ast.push(expr, span)
    }

    /// The large literal that this bracket opens, if it does.
    pub fn data(&self, bracket: Lexeme) -> Option<Value> {
        let found = self.data.binary_search_by_key(&bracket.range().start, |&(start, _)| start);
        found.ok().map(|position| self.data[position].1.clone())
    }

    pub fn number(&mut self, lexeme: Lexeme) -> ExprId {
        let span = self.span(lexeme);
        let expr = Number::parse(self.text(lexeme)).map_or(Expr::Invalid, Expr::Number);
        if matches!(expr, Expr::Invalid) {
            let detail = "A number has at most one decimal point and one exponent, which must be in range.";
            self.report(Diagnostic::error(Code::InvalidNumberLiteral, detail).at(span));
        }
        self.push(expr, span)
    }

    /// What a [`Token::String`] or a [`Token::Text`] stands for.
    pub fn literal(&mut self, lexeme: Lexeme, quoting: Quoting) -> Cow<'a, str> {
        let quote = usize::from(lexeme.token == Token::String);
        let Range { start, end } = lexeme.range();
        unescape(&self.text[start + quote..end - quote], quoting).unwrap_or_else(|bad| {
            let span = self.origin.span(start + quote + bad.start..start + quote + bad.end);
            self.report(errors::invalid_escape().at(span));
            Cow::Borrowed("")
        })
    }

    /// Goes one expression deeper, unless parsing has to give up.
    ///
    /// Brackets were counted before parsing began, but `a ? b ? c ? ...` nests without any.
    pub fn descend(&mut self, index: usize) -> bool {
        // The outermost expression is not nested in anything.
        if self.nesting > MAX_NESTING {
            self.stop(errors::too_deep("expression nests", MAX_NESTING).at(self.span_of(index - 1..index)));
        }
        self.nesting += usize::from(!self.has_failed());
        !self.has_failed()
    }

    pub fn ascend(&mut self) {
        self.nesting -= 1;
    }

    pub fn has_stopped(&self) -> bool {
        self.stopped
    }

    pub fn has_failed(&self) -> bool {
        self.failed || self.stopped
    }

    /// Starts afresh after a faulty item, and says whether it is worth going on.
    pub fn recover(&mut self) -> bool {
        self.failed = false;
        !self.stopped
    }

    /// Reports an error that leaves the structure of the input clear.
    pub fn report(&mut self, diagnostic: Diagnostic) {
        // Every block that is still open meets the same end of the file.
        let is_repeat = self.diagnostics.last().is_some_and(|last| last.span == diagnostic.span);
        if !self.has_failed() && !is_repeat {
            self.diagnostics.push(diagnostic);
            self.stopped = self.diagnostics.len() == MAX_ERRORS;
        }
    }

    pub fn stop(&mut self, diagnostic: Diagnostic) {
        self.report(diagnostic);
        self.stopped = true;
    }

    /// Gives up on the current item, because the lexeme with this index is not what must come next.
    pub fn fail(&mut self, expected: Expected, index: usize) {
        if !self.has_failed() {
            self.report(self.unexpected(expected, index));
            self.failed = true;
        }
    }

    fn unexpected(&self, expected: Expected, index: usize) -> Diagnostic {
        let Some(&lexeme) = self.lexemes.get(index) else { return self.unexpected_end(expected) };
        let rest = &self.text[lexeme.range().start..];
        let error = errors::unexpected(expected, Found { token: Some(lexeme.token), text: self.text(lexeme), rest });
        let span = self.span(lexeme);
        error.at(match lexeme.token {
            Token::UnclosedQuote => self.opener(index).map_or(span, |quote| self.span(quote).to(span)),
            Token::UnclosedComment => start_of(span),
            _ => span,
        })
    }

    /// Points at whatever is still open, since the end of a file says little about the mistake.
    fn unexpected_end(&self, expected: Expected) -> Diagnostic {
        let error = errors::unexpected(expected, Found { token: None, text: "", rest: "" });
        let Some(last) = self.opener(self.lexemes.len()).or(self.lexemes.last().copied()) else {
            return error.at(self.origin.span(0..0));
        };
        let start = last.range().start;
        error.at(self.origin.span(start..start + self.text(last).trim_end().len()))
    }

    /// The innermost bracket that is open before the lexeme with this index.
    fn opener(&self, index: usize) -> Option<Lexeme> {
        let depth = self.depth_before(index);
        (0..index).rev().find(|&earlier| self.depth_before(earlier) < depth).map(|opener| self.lexemes[opener])
    }
}

/// An empty span at the start of one that may be too long to quote.
fn start_of(span: Span) -> Span {
    Span { end: span.start, ..span }
}

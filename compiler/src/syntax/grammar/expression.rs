//! Expressions: operators, and the terms between them.

use chumsky::prelude::*;
use chumsky::primitive::select;
use hclvm_vm::builtins::Function;
use hclvm_vm::diagnostic::Code;
use smallvec::SmallVec;

use super::{
    Cursor, Layer, Matched, Rule, before, collection, fail, node, not_before, position, template, token, traversal,
};
use crate::syntax::ast::{BinaryOp, Call, Expr, ExprId, Ident, UnaryOp};
use crate::syntax::builder::Builder;
use crate::syntax::errors::{EXPRESSION, Expected};
use crate::syntax::lexeme::Lexeme;
use crate::syntax::text::Quoting;
use crate::syntax::token::Token;

/// An expression, which is always required.
pub(super) fn expression<'a>() -> Layer<'a, ExprId> {
    recursive(|expression| {
        let expression = expression.boxed();
        let conditional = conditional(binary(operand(expression.clone())), expression);
        custom(move |cursor: &mut Cursor<'a, '_>| {
            let index = position(cursor);
            if !cursor.state().descend(index) {
                return Err(EmptyErr::default());
            }
            let parsed = cursor.parse(&conditional);
            cursor.state().ascend();
            parsed
        })
    })
    .boxed()
}

/// `a ? b : c ? d : e`, read in a loop so that a long chain takes no stack.
fn conditional<'a>(binary: Layer<'a, ExprId>, expression: Layer<'a, ExprId>) -> impl Rule<'a, ExprId> {
    let colon = Expected(Code::MissingFalseExpressionInConditional, "`:` and the result for a false condition");
    let arms = token(Token::Question).ignore_then(expression).then_ignore(token(Token::Colon).required(colon));
    let links = arms.then(binary.clone()).repeated().collect::<Vec<_>>();
    binary.then(links).map_with(|(first, mut links), matched: &mut Matched| {
        let Some(&(_, mut otherwise)) = links.last() else { return first };
        let builder = matched.state();
        while let Some((then, _)) = links.pop() {
            let condition = links.last().map_or(first, |&(_, condition)| condition);
            let span = builder.ast.span(condition).to(builder.ast.span(otherwise));
            otherwise = builder.push(Expr::Conditional { condition, then, otherwise }, span);
        }
        otherwise
    })
}

/// Operands and the operators between them. `pratt` would try each level of precedence after every operand.
fn binary<'a>(operand: Layer<'a, ExprId>) -> Layer<'a, ExprId> {
    custom(move |cursor: &mut Cursor<'a, '_>| {
        // Each left operand that waits for its right one. They bind ever more tightly.
        let mut waiting = SmallVec::<[(ExprId, BinaryOp, u16); 6]>::new();
        loop {
            let mut right = cursor.parse(&operand)?;
            let next = cursor.peek().and_then(|next| binary_op(next.token));
            while let Some(&(left, op, precedence)) = waiting.last()
                && next.is_none_or(|(_, later)| later <= precedence)
            {
                let builder = cursor.state();
                let span = builder.ast.span(left).to(builder.ast.span(right));
                right = builder.push(Expr::Binary(op, left, right), span);
                waiting.pop();
            }
            let Some((op, precedence)) = next else { return Ok(right) };
            cursor.skip();
            waiting.push((right, op, precedence));
        }
    })
    .boxed()
}

/// The operator that a token stands for, and how tightly it binds.
fn binary_op(token: Token) -> Option<(BinaryOp, u16)> {
    Some(match token {
        Token::Or => (BinaryOp::Or, 1),
        Token::And => (BinaryOp::And, 2),
        Token::Equal => (BinaryOp::Equal, 3),
        Token::NotEqual => (BinaryOp::NotEqual, 3),
        Token::Less => (BinaryOp::Less, 4),
        Token::LessOrEqual => (BinaryOp::LessOrEqual, 4),
        Token::Greater => (BinaryOp::Greater, 4),
        Token::GreaterOrEqual => (BinaryOp::GreaterOrEqual, 4),
        Token::Plus => (BinaryOp::Add, 5),
        Token::Minus => (BinaryOp::Subtract, 5),
        Token::Star => (BinaryOp::Multiply, 6),
        Token::Slash => (BinaryOp::Divide, 6),
        Token::Percent => (BinaryOp::Remainder, 6),
        _ => return None,
    })
}

/// A term with its steps and any `!` and `-` before it. They are read in a loop, which takes no stack.
fn operand<'a>(expression: Layer<'a, ExprId>) -> Layer<'a, ExprId> {
    let prefix = select(|next: Lexeme, _| match next.token {
        Token::Not => Some((UnaryOp::Not, next)),
        Token::Minus => Some((UnaryOp::Negate, next)),
        _ => None,
    });
    let traversal = traversal::traversal(term(expression.clone()), expression);
    let apply = |(op, prefix), operand, matched: &mut Matched| {
        let builder = matched.state();
        let span = builder.span(prefix).to(builder.ast.span(operand));
        builder.push(Expr::Unary(op, operand), span)
    };
    prefix.repeated().foldr_with(traversal, apply).boxed()
}

fn term<'a>(expression: Layer<'a, ExprId>) -> impl Rule<'a, ExprId> {
    let close = token(Token::CloseParen).required(Expected(Code::UnbalancedParentheses, "`)`"));
    let parens = expression.clone().delimited_by(token(Token::OpenParen), close).map(Expr::Parens).map_with(node);
    let named = name_or_call(expression.clone());
    let tuple = collection::tuple(expression.clone());
    let object = collection::object(expression.clone());
    let quoted = template::quoted(expression.clone());
    let heredoc = template::heredoc(expression);
    let number = any().map_with(|number, matched: &mut Matched| matched.state().number(number));
    let string = any().map_with(|string, matched: &mut Matched| {
        let text = matched.state().literal(string, Quoting::Quoted);
        node(Expr::String(text.as_ref().into()), matched)
    });
    custom(move |cursor: &mut Cursor<'a, '_>| match cursor.peek().map(|next| next.token) {
        // Each alternative around it would otherwise retry a faulty operand, in exponential time.
        _ if cursor.state().has_failed() => Err(EmptyErr::default()),
        Some(Token::Name) => cursor.parse(&named),
        Some(Token::String) => cursor.parse(string),
        Some(Token::Number) => cursor.parse(number),
        Some(Token::OpenParen) => cursor.parse(&parens),
        Some(Token::OpenBracket) => cursor.parse(&tuple),
        Some(Token::OpenBrace) => cursor.parse(&object),
        Some(Token::OpenQuote) => cursor.parse(&quoted),
        Some(Token::OpenHeredoc) => cursor.parse(&heredoc),
        _ => fail(cursor, EXPRESSION),
    })
}

fn name_or_call<'a>(expression: Layer<'a, ExprId>) -> Layer<'a, ExprId> {
    let part = token(Token::Name).required(Expected(Code::MissingFunctionName, "a name after `::`"));
    let parts = token(Token::DoubleColon).ignore_then(part).repeated().collect::<Vec<_>>();
    let is_call = before(Token::OpenParen).or(before(Token::DoubleColon));
    let call = is_call.ignore_then(parts.then(arguments(expression)).boxed());
    let build = |(first, call): (Lexeme, Option<(Vec<Lexeme>, _)>), matched: &mut Matched| {
        let builder = matched.state();
        let expr = match (builder.text(first), call) {
            (_, Some((parts, (args, expand_last)))) => {
                let name = function_name(builder, first, &parts);
                Expr::Call(Box::new(Call { function: Function::named(&name.text), name, args, expand_last }))
            }
            ("null", None) => Expr::Null,
            ("true", None) => Expr::Bool(true),
            ("false", None) => Expr::Bool(false),
            (name, None) => Expr::Name(name.into()),
        };
        node(expr, matched)
    };
    token(Token::Name).then(call.or_not()).map_with(build).boxed()
}

fn function_name(builder: &Builder, first: Lexeme, rest: &[Lexeme]) -> Ident {
    let Some(&last) = rest.last() else { return builder.ident(first) };
    let name = rest.iter().fold(builder.text(first).to_owned(), |name, &part| name + "::" + builder.text(part));
    Ident { text: name.into(), span: builder.span(first).to(builder.span(last)) }
}

/// The arguments of a call, and whether the last is expanded.
fn arguments<'a>(expression: Layer<'a, ExprId>) -> impl Rule<'a, (Box<[ExprId]>, bool)> {
    let open = token(Token::OpenParen).required(Expected(Code::MissingOpenParenthesis, "`(` after a function's name"));
    let close = token(Token::CloseParen);
    let expanded =
        token(Token::Ellipsis).then(close.required(Expected(Code::MissingClosingParenthesis, "`)` after `...`")));
    let ending = choice((close.to(false), expanded.to(true), token(Token::Comma).then(close).to(false)))
        .required(Expected(Code::MissingArgumentSeparator, "`,` or `)` after an argument"));
    let args = not_before(Token::CloseParen).ignore_then(expression).separated_by(token(Token::Comma));
    open.ignore_then(args.collect().map(Vec::into_boxed_slice)).then(ending)
}

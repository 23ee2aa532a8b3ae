//! Functions that search with a regular expression.

use std::sync::Arc;

use smallvec::SmallVec;

use super::{Builtin, Call, CallError, Param, Ty, outlined};
use crate::builtins::Function;
use crate::regex::{Form, Match, Regex, RegexError, compile_for};
use crate::types::Type;
use crate::unicode;
use crate::value::Value;

const PARAMS: &[Param] = &[Param::new("pattern", Ty::String), Param::new("string", Ty::String)];

pub(super) static FUNCTIONS: &[Builtin] = &[
    Builtin::new(Function::Regex, first_match)
        .params(PARAMS)
        .type_rule(match_type)
        .outline_rule(outlined::first_match)
        .never_null()
        .doc(
            "The first match of an RE2 pattern: its text, a tuple of its groups, or an object of its named groups. \
             No match is an error, so `can(regex(...))` tests for one.",
        )
        .examples(&[
            (r#"regex("[a-z]+", "12ab34")"#, r#""ab""#),
            (r#"regex("(\\d+)-(\\d+)", "80-443")"#, r#"["80", "443"]"#),
            (r#"regex("(?P<major>\\d+)\\.", "v12.3")"#, r#"{ major = "12" }"#),
        ]),
    Builtin::new(Function::RegexAll, all_matches)
        .params(PARAMS)
        .returns(Ty::List(&Ty::Any))
        .type_rule(|call| match_type(call).map(Type::list))
        .outline_rule(outlined::all_matches)
        .never_null()
        .doc("A list of every match of an RE2 pattern, each in the form that `regex` gives. It may be empty.")
        .examples(&[(r#"regexall("[a-z]+", "ab12cd")"#, r#"tolist(["ab", "cd"])"#)]),
];

fn invalid(error: RegexError) -> String {
    format!("the regular expression is invalid: {error}")
}

fn pattern(call: &Call) -> Result<Arc<Regex>, CallError> {
    compile_for(call.str(0), call.context.semantics.engine).map_err(|error| CallError::argument(0, invalid(error)))
}

fn form(regex: &Regex) -> Result<&Form, CallError> {
    const MIXED: &str = "its groups must be all named or all unnamed; `(?:...)` captures nothing";
    regex.form().ok_or_else(|| CallError::argument(0, MIXED))
}

fn match_type(call: &Call) -> Result<Type, CallError> {
    Ok(if call.args[0].is_known() { form(&*pattern(call)?)?.ty() } else { Type::Dynamic })
}

fn first_match(call: &Call) -> Result<Value, CallError> {
    let regex = pattern(call)?;
    let form = form(&regex)?;
    let found = regex.search(call.bytes(1), Some(call.context)).next().transpose()?;
    let found = found.ok_or_else(|| CallError::failed("the pattern does not match the string"))?;
    Ok(form.value(call.args[1], &found))
}

fn all_matches(call: &Call) -> Result<Value, CallError> {
    let regex = pattern(call)?;
    let (form, mut matches) = (form(&regex)?, SmallVec::<[Value; 4]>::new());
    for found in regex.search(call.bytes(1), Some(call.context)) {
        call.context.limits.check_values((matches.len() + 1) * (regex.group_names().len() + 1))?;
        matches.push(form.value(call.args[1], &found?));
    }
    Ok(Value::list(form.ty(), matches))
}

/// `replace` with a pattern between slashes.
pub(super) fn replace(call: &Call, text: &str, pattern: &str, template: &str) -> Result<Value, CallError> {
    let regex =
        compile_for(pattern, call.context.semantics.engine).map_err(|error| CallError::failed(invalid(error)))?;
    let mut matches = regex.search(text.as_bytes(), Some(call.context)).peekable();
    if matches.peek().is_none() {
        return Ok(call.args[0].clone());
    }
    let mut result = String::with_capacity(text.len() + template.len());
    let mut append =
        |piece: &str| call.context.limits.check_string(result.len() + piece.len()).map(|()| result += piece);
    let mut copied = 0;
    for found in matches {
        let found = found?;
        append(&text[copied..found.range().start])?;
        copied = found.range().end;
        let mut rest = template;
        while let Some((plain, after)) = rest.split_once('$') {
            append(plain)?;
            let (piece, after) = match reference(after) {
                Some((name, after)) => (group(&regex, &found, name).map_or("", |range| &text[range]), after),
                None => ("$", after.strip_prefix('$').unwrap_or(after)),
            };
            append(piece)?;
            rest = after;
        }
        append(rest)?;
    }
    append(&text[copied..])?;
    Ok(result.into())
}

/// Splits off the name after a `$`: the longest that is there, so `$1x` names the group `1x`, or one in braces.
fn reference(text: &str) -> Option<(&str, &str)> {
    let braced = text.strip_prefix('{');
    let text = braced.unwrap_or(text);
    let rest = text.trim_start_matches(|character| character == '_' || unicode::is_letter_or_digit(character));
    let name = Some(&text[..text.len() - rest.len()]).filter(|name| !name.is_empty())?;
    Some((name, if braced.is_some() { rest.strip_prefix('}')? } else { rest }))
}

/// The group of this number, or else the first of this name that took part in the match.
fn group(regex: &Regex, found: &Match, name: &str) -> Option<std::ops::Range<usize>> {
    match name.parse() {
        Ok(number) if name == "0" || !name.starts_with('0') => found.group(number),
        _ => {
            let groups = regex.group_names().iter().zip(1..);
            groups.filter(|(own, _)| own.as_deref() == Some(name)).find_map(|(_, number)| found.group(number))
        }
    }
}

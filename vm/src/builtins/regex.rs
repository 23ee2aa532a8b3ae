//! Functions that search with a regular expression.

use std::sync::Arc;

use super::{Builtin, Call, CallError, Param, Ty};
use crate::regex::{Match, Regex, RegexError, compile};
use crate::types::Type;
use crate::unicode;
use crate::value::{Shape, Value};

const PARAMS: &[Param] = &[Param::new("pattern", Ty::String), Param::new("string", Ty::String)];

pub(super) static FUNCTIONS: &[Builtin] = &[
    Builtin::new("regex", first_match)
        .params(PARAMS)
        .type_rule(match_type)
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
    Builtin::new("regexall", all_matches)
        .params(PARAMS)
        .returns(Ty::List(&Ty::Any))
        .type_rule(|call| match_type(call).map(Type::list))
        .never_null()
        .doc("A list of every match of an RE2 pattern, each in the form that `regex` gives. It may be empty.")
        .examples(&[(r#"regexall("[a-z]+", "ab12cd")"#, r#"tolist(["ab", "cd"])"#)]),
];

/// The form of a match, which the pattern's groups decide.
enum Form {
    Text,
    Tuple(usize),
    /// The names, and the number of the last group that has each.
    Object(Shape, Vec<usize>),
}

impl Form {
    fn of(regex: &Regex) -> Self {
        match regex.group_names() {
            [] => Self::Text,
            names @ [None, ..] => Self::Tuple(names.len()),
            names => {
                let (shape, groups) =
                    Shape::sort(names.iter().flatten().map(|name| (**name).into()).zip(1..).collect());
                Self::Object(shape, groups)
            }
        }
    }

    fn ty(&self) -> Type {
        match self {
            Self::Text => Type::String,
            Self::Tuple(count) => Type::tuple(vec![Type::String; *count]),
            Self::Object(shape, groups) => Type::object_of(shape.clone(), vec![Type::String; groups.len()]),
        }
    }

    fn value(&self, text: &str, found: &Match) -> Value {
        let group = |index| match found.group(index) {
            Some(range) => Value::normalized_string(&text[range]),
            None => Value::null(Type::String),
        };
        match self {
            Self::Text => group(0),
            Self::Tuple(count) => Value::tuple((1..count + 1).map(group)),
            Self::Object(shape, groups) => Value::object_of(shape.clone(), groups.iter().copied().map(group)),
        }
    }
}

fn invalid(error: RegexError) -> String {
    format!("the regular expression is invalid: {error}")
}

fn pattern(call: &Call) -> Result<Arc<Regex>, CallError> {
    let regex = compile(call.str(0)).map_err(|error| CallError::argument(0, invalid(error)))?;
    if regex.mixes_groups() {
        return Err(CallError::argument(0, "its groups must be all named or all unnamed; `(?:...)` captures nothing"));
    }
    Ok(regex)
}

fn match_type(call: &Call) -> Result<Type, CallError> {
    Ok(if call.args[0].is_known() { Form::of(&*pattern(call)?).ty() } else { Type::Dynamic })
}

fn first_match(call: &Call) -> Result<Value, CallError> {
    let (regex, text) = (pattern(call)?, call.str(1));
    let found =
        regex.matches(text.as_bytes()).next().ok_or(CallError::failed("the pattern does not match the string"))?;
    Ok(Form::of(&regex).value(text, &found))
}

fn all_matches(call: &Call) -> Result<Value, CallError> {
    let (regex, text) = (pattern(call)?, call.str(1));
    let form = Form::of(&regex);
    let mut matches = Vec::new();
    for found in regex.matches(text.as_bytes()) {
        call.context.limits.check_values((matches.len() + 1) * (regex.group_names().len() + 1))?;
        matches.push(form.value(text, &found));
    }
    Ok(Value::list(form.ty(), matches))
}

/// `replace` with a pattern between slashes.
pub(super) fn replace(call: &Call, text: &str, pattern: &str, template: &str) -> Result<Value, CallError> {
    let regex = compile(pattern).map_err(|error| CallError::failed(invalid(error)))?;
    let mut result = String::new();
    let mut append =
        |piece: &str| call.context.limits.check_string(result.len() + piece.len()).map(|()| result += piece);
    let mut copied = 0;
    for found in regex.matches(text.as_bytes()) {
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

//! `jsonencode` and `jsondecode`.

use super::{Builtin, Call, CallError, Param, Ty};
use crate::builtins::Function;
use crate::json::{self, Problem, Reader, WriteError};
use crate::limits::Halt;
use crate::types::Type;
use crate::value::Value;

pub(super) static FUNCTIONS: &[Builtin] = &[
    Builtin::new(Function::JsonDecode, decode)
        .params(&[Param::new("str", Ty::String)])
        .type_rule(decoded_type)
        .doc("Reads JSON. Arrays become tuples, and numbers keep every digit.")
        .examples(&[(r#"jsondecode("{\"ports\": [80]}")"#, "{ports = [80]}")]),
    Builtin::new(Function::JsonEncode, encode)
        .params(&[Param::new("val", Ty::Any).null().unknown().dynamic()])
        .returns(Ty::String)
        .never_null()
        .doc("Writes a value as compact JSON, with keys in order and `<`, `>` and `&` escaped.")
        .examples(&[("jsonencode({b = [1, null], a = true})", r#""{\"a\":true,\"b\":[1,null]}""#)]),
];

fn decode(call: &Call) -> Result<Value, CallError> {
    let text = call.str(0);
    let mut reader = Reader::new(text).with_composed_keys();
    let decoded = reader.value().and_then(|value| match reader.end() {
        // Terraform stops looking at a stray closing bracket: `jsondecode("1 ]")` is 1.
        Err(error) if !text[error.offset..].starts_with([']', '}']) => Err(error),
        _ => Ok(value),
    });
    decoded.map_err(|error| match error.problem {
        Problem::TooDeep => Halt::Depth.into(),
        _ => CallError::failed(format!("this is not valid JSON: after {} bytes, {error}", error.offset)),
    })
}

/// The first character of an unknown text may settle its type.
fn decoded_type(call: &Call) -> Result<Type, CallError> {
    match call.args[0].refinement().prefix.trim_start().chars().next() {
        None | Some('{' | '[' | 'n') => Ok(Type::Dynamic),
        Some('"') => Ok(Type::String),
        Some('t' | 'f') => Ok(Type::Bool),
        Some('-' | '.' | '0'..='9') => Ok(Type::Number),
        Some(_) => Err(CallError::argument(0, "no JSON text starts as this one does")),
    }
}

fn encode(call: &Call) -> Result<Value, CallError> {
    let value = call.args[0];
    if !value.is_wholly_known() {
        return Ok(call.unknown(Type::String).starting_exactly_with(opening(value)).into());
    }
    let max_bytes = call.context.limits.string_bytes;
    json::write_within(value, max_bytes).map(Value::from).map_err(|error| match error {
        WriteError::TooLong => Halt::StringBytes(max_bytes).into(),
        _ => CallError::failed(error.to_string()),
    })
}

/// How the text of a value that is not wholly known is sure to start.
fn opening(value: &Value) -> &'static str {
    match value.ty() {
        _ if value.as_unknown().is_some_and(|unknown| !unknown.refinement.not_null) => "",
        Type::String => "\"",
        ty if ty.is_sequence() => "[",
        ty if ty.is_record() => "{",
        _ => "",
    }
}

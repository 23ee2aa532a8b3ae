//! Writes one value as a verb asks.

use std::iter::repeat_n;

use super::verb::Verb;
use crate::builtins::CallError;
use crate::context::Context;
use crate::limits::Halt;
use crate::number::{Notation, Number};
use crate::types::{Type, convert};
use crate::value::{Value, View};
use crate::{grapheme, json};

const DEFAULT_PLACES: usize = 6;
/// For a number's width or precision above this, Terraform writes its formatter's complaint, `%!(NOVERB)`.
const WIDEST_NUMBER: usize = 10_000_009;

/// Appends a wholly known value.
pub(super) fn append(out: &mut String, verb: &Verb, value: &Value, context: &Context) -> Result<(), CallError> {
    let is_plain = matches!(verb.letter, b's' | b'v') && verb.width == 0 && verb.precision.is_none() && !verb.alternate;
    if is_plain && let Some(text) = value.as_str() {
        context.limits.check_string(out.len() + text.len())?;
        out.push_str(text);
        return Ok(());
    }
    let ty = match verb.letter {
        b'v' => Type::Dynamic,
        b's' | b'q' => Type::String,
        b't' => Type::Bool,
        b'b' | b'd' | b'o' | b'x' | b'X' | b'e' | b'E' | b'f' | b'g' | b'G' => Type::Number,
        _ => return Err(verb.error("is not a verb that Terraform has")),
    };
    let value = convert(value, &ty).map_err(|error| verb.error(format_args!("cannot take this value: {error}")))?;
    let start = out.len();
    let digits = if ty == Type::Number { verb.precision.unwrap_or(0) } else { 0 };
    context.limits.check_string(start + verb.width.max(digits))?;
    if ty == Type::Number && verb.width.max(digits) > WIDEST_NUMBER {
        return Err(Halt::Fixed("A number cannot be formatted to over ten million places.").into());
    }
    match (verb.letter, value.view()) {
        (b'v', View::String(text)) if !verb.alternate => out.push_str(text),
        (b'v', View::Number(number)) if !verb.alternate => {
            out.push_str(number.sign());
            number.write_magnitude(out, Notation::General(None));
        }
        (b'v', _) => append_json(out, verb, &value, context)?,
        (b's', View::String(text)) => out.push_str(shortened(text, verb)),
        (_, View::String(text)) => append_json(out, verb, &Value::normalized_string(shortened(text, verb)), context)?,
        // `%t` takes no notice of a width.
        (_, View::Bool(flag)) => {
            out.push_str(if flag { "true" } else { "false" });
            return Ok(());
        }
        (b'e' | b'E' | b'f' | b'g' | b'G', View::Number(number)) => append_float(out, verb, number)?,
        // `format("%+5.0d", 0)` is empty: a zero with no digits loses its sign and its width too.
        (_, View::Number(number)) if verb.precision == Some(0) && number.is_zero() => return Ok(()),
        (_, View::Number(number)) => append_integer(out, verb, number)?,
        _ => return Err(verb.error("cannot take null")),
    }
    if verb.width > 0 {
        let filler = if verb.zeros && ty != Type::Number { '0' } else { ' ' };
        let missing = verb.width.saturating_sub(grapheme::count(&out[start..]));
        insert(out, if verb.left { out.len() } else { start }, filler, missing);
    }
    Ok(context.limits.check_string(out.len())?)
}

fn insert(out: &mut String, position: usize, filler: char, count: usize) {
    match count {
        0 => {}
        1..16 => repeat_n(filler, count).for_each(|filler| out.insert(position, filler)),
        _ => out.insert_str(position, &filler.to_string().repeat(count)),
    }
}

/// A precision of zero does not shorten: `format("%.0s", "ab")` is "ab".
fn shortened<'a>(text: &'a str, verb: &Verb) -> &'a str {
    verb.precision.filter(|&count| count > 0).map_or(text, |count| grapheme::first(text, count))
}

fn append_json(out: &mut String, verb: &Verb, value: &Value, context: &Context) -> Result<(), CallError> {
    let most = context.limits.string_bytes;
    out.push_str(&json::write_within(value, most).map_err(|error| match error {
        json::WriteError::TooLong => Halt::StringBytes(most).into(),
        _ => verb.error(format_args!("cannot write JSON: {error}")),
    })?);
    Ok(())
}

fn sign(verb: &Verb, is_negative: bool) -> &'static str {
    if is_negative {
        "-"
    } else if verb.plus {
        "+"
    } else if verb.space {
        " "
    } else {
        ""
    }
}

fn append_integer(out: &mut String, verb: &Verb, number: &Number) -> Result<(), CallError> {
    if !number.is_integer() {
        return Err(verb.error("needs a whole number"));
    }
    let (base, prefix) = match verb.letter {
        b'b' => (2, "0b"),
        b'o' => (8, "0"),
        b'd' => (10, ""),
        _ => (16, "0x"),
    };
    let start = out.len();
    out.extend([sign(verb, number.is_negative()), if verb.alternate { prefix } else { "" }]);
    let first_digit = out.len();
    match number.as_small() {
        Some(value) if base == 10 => out.push_str(itoa::Buffer::new().format(value.unsigned_abs())),
        _ => out.push_str(&number.integer_digits(base).ok_or(Halt::TOO_MANY_DIGITS)?),
    }
    if verb.letter == b'X' {
        out[start..].make_ascii_uppercase();
    }
    let zeros = match verb.precision {
        Some(digits) => digits.saturating_sub(out.len() - first_digit),
        None if verb.zeros && !verb.left => verb.width.saturating_sub(out.len() - start),
        None => 0,
    };
    insert(out, first_digit, '0', zeros);
    Ok(())
}

fn append_float(out: &mut String, verb: &Verb, number: &Number) -> Result<(), CallError> {
    let start = out.len();
    if number.is_infinite() {
        out.extend([if verb.space && !number.is_negative() { " " } else { number.sign() }, "Inf"]);
        return Ok(());
    }
    let notation = match verb.letter {
        b'f' => Notation::Fixed(verb.precision.unwrap_or(DEFAULT_PLACES)),
        b'e' | b'E' => Notation::Scientific(verb.precision.unwrap_or(DEFAULT_PLACES)),
        _ => Notation::General(verb.precision),
    };
    if !number.is_printable_as(notation) {
        return Err(Halt::TOO_MANY_DIGITS.into());
    }
    out.push_str(sign(verb, number.has_minus_sign()));
    let first_digit = out.len();
    number.write_magnitude(out, notation);
    if verb.letter.is_ascii_uppercase() {
        out[start..].make_ascii_uppercase();
    }
    if verb.zeros {
        insert(out, first_digit, '0', verb.width.saturating_sub(out.len() - start));
    }
    Ok(())
}

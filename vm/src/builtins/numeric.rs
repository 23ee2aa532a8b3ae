//! Functions of numbers.

use std::cmp::Ordering;

use super::{Builtin, Call, CallError, Param, Ty};
use crate::builtins::Function;
use crate::limits::Halt;
use crate::number::{Number, elementary};
use crate::types::Type;
use crate::value::Value;

const NUM: Param = Param::new("num", Ty::Number);

const fn numeric(id: Function, body: super::Body) -> Builtin {
    Builtin::new(id, body).returns(Ty::Number).never_null()
}

pub(super) static FUNCTIONS: &[Builtin] = &[
    numeric(Function::Abs, abs)
        .params(&[NUM.marked()])
        .constant_time()
        .doc("The number without its sign.")
        .examples(&[("abs(-1.5)", "1.5")]),
    numeric(Function::Ceil, |call| Ok(call.number(0).ceil().into()))
        .params(&[NUM])
        .constant_time()
        .doc("Rounds up to a whole number.")
        .examples(&[("ceil(1.2)", "2"), ("ceil(-1.8)", "-1")]),
    numeric(Function::Floor, |call| Ok(call.number(0).floor().into()))
        .params(&[NUM])
        .constant_time()
        .doc("Rounds down to a whole number.")
        .examples(&[("floor(1.8)", "1"), ("floor(-1.2)", "-2")]),
    numeric(Function::Log, |call| inexact(elementary::ln(float(call, 0)?) / elementary::ln(float(call, 1)?)))
        .params(&[NUM, Param::new("base", Ty::Number)])
        .constant_time()
        .doc("The logarithm in a base, as a 64-bit float, so it may miss a whole number slightly.")
        .examples(&[("log(16, 2)", "4"), ("floor(log(1000, 10))", "2")]),
    numeric(Function::Max, |call| extreme(call, Ordering::Greater))
        .variadic(Param::new("numbers", Ty::Number))
        .doc("The greatest of the arguments. Expand a list with `...`.")
        .examples(&[("max(3, 12, 7)", "12"), ("max([3, 12]...)", "12")]),
    numeric(Function::Min, |call| extreme(call, Ordering::Less))
        .variadic(Param::new("numbers", Ty::Number))
        .doc("The least of the arguments. Expand a list with `...`.")
        .examples(&[("min(3, 12, 7)", "3")]),
    Builtin::new(Function::ParseInt, parse_int)
        .params(&[Param::new("number", Ty::Any), Param::new("base", Ty::Number)])
        .type_rule(|call| if call.args[0].has_type(&Type::String) { Ok(Type::Number) } else { Err(not_a_string()) })
        .never_null()
        .doc("Reads a string as a whole number in a base from 2 to 62.")
        .examples(&[(r#"parseint("ff", 16)"#, "255"), (r#"parseint("-101", 2)"#, "-5")]),
    numeric(Function::Pow, |call| inexact(elementary::pow(float(call, 0)?, float(call, 1)?)))
        .params(&[NUM, Param::new("power", Ty::Number)])
        .constant_time()
        .doc("Raises a number to a power, as a 64-bit float.")
        .examples(&[("pow(2, 10)", "1024"), ("pow(4, -0.5)", "0.5")]),
    numeric(Function::Signum, |call| Ok(Number::from(whole(call, 0)?.signum()).into()))
        .params(&[NUM])
        .constant_time()
        .doc("The sign of a whole number: -1, 0 or 1. A fraction is an error.")
        .examples(&[("signum(-7)", "-1")]),
];

/// Unlike the others, `abs` handles marks itself. So an unknown loses its marks: `issensitive(abs(unknown_secret))` is
/// unknown.
fn abs(call: &Call) -> Result<Value, CallError> {
    let number = call.args[0].unmarked().as_number().expect("the parameter is a number");
    Ok(Value::from(number.abs()).marked(call.args[0].marks()))
}

/// A number argument that must be a 64-bit integer.
pub(super) fn whole(call: &Call, index: usize) -> Result<i64, CallError> {
    let refusal = || CallError::failed(format!("argument {} must be a whole number that fits in 64 bits", index + 1));
    call.number(index).to_i64().ok_or_else(refusal)
}

fn float(call: &Call, index: usize) -> Result<f64, CallError> {
    let value = call.number(index).to_f64();
    if value.is_infinite() && !call.number(index).is_infinite() {
        return Err(CallError::failed(format!("argument {} is too large for a 64-bit float", index + 1)));
    }
    Ok(value)
}

fn inexact(result: f64) -> Result<Value, CallError> {
    Ok(Number::from_f64(result).ok_or(CallError::failed("the result is not a real number"))?.into())
}

/// The greatest or least argument. Of equal ones, the first wins.
fn extreme(call: &Call, wanted: Ordering) -> Result<Value, CallError> {
    let numbers = (0..call.args.len()).map(|index| call.number(index));
    let best = numbers.reduce(|best, next| if next.compare(best) == wanted { next } else { best });
    let best = best.ok_or(CallError::failed("it needs at least one number"))?;
    // The search starts from the infinity at the other end.
    let is_start = best.is_infinite() && best.is_negative() == (wanted == Ordering::Greater);
    Ok(if is_start { Number::constant_infinity(best.is_negative()) } else { best.clone() }.into())
}

fn parse_int(call: &Call) -> Result<Value, CallError> {
    let text = call.args[0].as_bytes().ok_or_else(not_a_string)?;
    let Some(base @ 2..=62) = call.number(1).to_i64() else {
        return Err(CallError::argument(1, "the base must be a whole number from 2 to 62"));
    };
    if text.len() > 1_000_000 && text[1..].iter().all(u8::is_ascii_alphanumeric) {
        return Err(Halt::Fixed("parseint reads at most 1,000,000 digits.").into());
    }
    let number = Number::parse_integer(text, base as u8);
    Ok(number.ok_or(CallError::argument(0, "it is not a whole number in that base"))?.into())
}

fn not_a_string() -> CallError {
    CallError::argument(0, "it must be a string")
}

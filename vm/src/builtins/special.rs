//! Functions that the compiler treats specially, because they do not simply take values.

use super::{Builtin, Call, CallError, Param, Ty};
use crate::value::Value;

pub(super) static FUNCTIONS: &[Builtin] = &[
    Builtin::new("can", compiled_in_place)
        .params(&[Param::new("expression", Ty::Any).null()])
        .returns(Ty::Bool)
        .doc("Whether the expression gives a value rather than an error. It does not look at that value.")
        .examples(&[(r#"can(tonumber("x"))"#, "false"), ("can(2 > 3)", "true")]),
    Builtin::new("convert", compiled_in_place)
        .params(&[Param::new("value", Ty::Any).null(), Param::new("type", Ty::Any)])
        .doc("Converts a value to a type constraint, written as in a variable's `type`.")
        .examples(&[("convert([1], list(string))", r#"tolist(["1"])"#)]),
    Builtin::new("try", compiled_in_place)
        .variadic(Param::new("expressions", Ty::Any).null())
        .doc("The value of the first expression that gives no error. Null counts as a value.")
        .examples(&[(r#"try({}.a, "none")"#, r#""none""#), ("try(null, 1)", "null")]),
];

fn compiled_in_place(_: &Call) -> Result<Value, CallError> {
    Err(CallError::failed("its arguments must be written out, not expanded with `...`"))
}

//! YAML, in the dialect that Terraform reads and writes.
//!
//! Scalars are resolved here, and [`events`] wraps the parser, because no library reads that dialect as it is.
//! `saphyr` refuses a flow sequence whose next line is not indented, as in `"a: [1,\n2]"`. `libyaml-safer` reads it,
//! but panics on some input, which would abort a release build.

mod decode;
mod encode;
mod events;
mod layout;
mod memo;
mod scalar;
mod simple;
mod strings;
#[cfg(test)]
mod tests;

pub(super) use self::layout::visit_parts;
use super::{Builtin, Param, Ty};
use crate::builtins::Function;

pub(super) static FUNCTIONS: &[Builtin] = &[
    Builtin::new(Function::YamlDecode, decode::decode)
        .params(&[Param::new("src", Ty::String)])
        .doc("Reads one YAML document. Unquoted, `yes`, `no`, `on`, `off`, `y` and `n` are bools, even as keys.")
        .examples(&[(r#"yamldecode("{size: 010, zones: [a, no]}")"#, r#"{ size = 10, zones = ["a", false] }"#)]),
    Builtin::new(Function::YamlEncode, encode::encode)
        .params(&[Param::new("value", Ty::Any).null().dynamic()])
        .returns(Ty::String)
        .doc("Writes a value as YAML in block style, with every string quoted.")
        .examples(&[(r#"yamlencode({ a = [1, "b"] })"#, r#""\"a\":\n- 1\n- \"b\"\n""#)]),
];

fn is_break(c: char) -> bool {
    matches!(c, '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

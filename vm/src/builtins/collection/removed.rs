//! Names that Terraform still knows, only to say what replaced them.

use crate::builtins::{Builtin, CallError, Param, Ty};

const ANYTHING: Param = Param::new("vals", Ty::Any).null().unknown().dynamic();

pub static FUNCTIONS: &[Builtin] = &[
    Builtin::new("list", |_| Err(CallError::failed("it is no longer part of the language; write `tolist([...])`")))
        .variadic(ANYTHING),
    Builtin::new("map", |_| Err(CallError::failed("it is no longer part of the language; write `tomap({...})`")))
        .variadic(ANYTHING),
];

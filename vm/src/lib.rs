//! Terraform's values, types and functions, and a bytecode VM over them.

pub mod diagnostic;
pub mod grapheme;
pub mod number;
pub mod operator;
pub mod regex;
pub mod source;
pub mod unicode;

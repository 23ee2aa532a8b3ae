//! HCL's native and JSON syntax, from text to a tree.

pub mod ast;

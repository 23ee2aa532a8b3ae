//! Compiles Terraform modules to bytecode and checks their conditions.

pub mod constraint;
pub mod expression;
pub mod host;
pub mod report;
pub mod syntax;

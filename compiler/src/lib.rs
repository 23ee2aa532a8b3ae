//! Compiles Terraform modules to bytecode and checks their conditions.

pub mod report;
pub mod syntax;

//! Compiles Terraform modules to bytecode and checks their conditions.

pub mod host;
pub mod report;
pub mod syntax;

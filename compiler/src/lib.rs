//! Compiles Terraform modules to bytecode and checks their conditions.

pub mod syntax;

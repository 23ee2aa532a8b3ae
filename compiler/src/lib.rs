//! Compiles Terraform modules to bytecode and checks their conditions.
//!
//! A [`Program`] is compiled once. Each [`Run`] evaluates it on one set of inputs.
//!
//! ```
//! use std::collections::BTreeMap;
//! use std::sync::Arc;
//!
//! use hclvm_compiler::report::Verdict;
//! use hclvm_compiler::run::{Assignment, Inputs, Site};
//! use hclvm_compiler::{Program, Run};
//!
//! let text = r#"
//! variable "port" {
//!   type = number
//!   validation {
//!     condition     = var.port > 1023
//!     error_message = "Port ${var.port} is privileged."
//!   }
//! }
//! "#;
//! let program = Program::load(&BTreeMap::from([("main.tf".to_owned(), text.to_owned())]));
//!
//! let mut inputs = Inputs::new(program.sources().clone());
//! inputs.variables.insert("port".into(), Assignment { value: "80".into(), span: None, converted: false });
//! let mut run = Run::new(program, inputs, Arc::new(hclvm_vm::host::Sealed));
//!
//! let report = run.check();
//! assert_eq!(report.verdict(false), Verdict::Failed);
//! assert_eq!(report.conditions[0].message.as_deref(), Some("Port 80 is privileged."));
//! assert_eq!(run.eval(&Site::root(), "var.port + 1", &[]).text().as_deref(), Some("81"));
//! ```

pub mod config;
pub mod constraint;
mod explain;
pub mod expression;
pub mod graph;
pub mod host;
pub mod inputs;
pub mod lint;
pub mod literal;
mod program;
pub mod report;
pub mod run;
pub mod session;
pub mod syntax;
pub mod tftest;
mod workers;

pub use self::program::Program;
pub use self::run::Run;
pub use self::workers::in_parallel;

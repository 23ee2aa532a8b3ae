//! Runs `.tftest.hcl` files as `terraform test` would, with no provider and without creating anything.
//!
//! ```
//! use std::collections::BTreeMap;
//!
//! use hclvm_compiler::host::{Phase, System};
//! use hclvm_compiler::report::Status;
//! use hclvm_compiler::{Program, inputs::InputsBuilder, tftest};
//!
//! let test = r#"
//! run "doubles" {
//!   variables { n = 2 }
//!   assert {
//!     condition     = output.twice == 4
//!     error_message = "It is ${output.twice}."
//!   }
//! }
//! "#;
//! let module = "variable \"n\" {}\noutput \"twice\" { value = 2 * var.n }";
//! let files = [("main.tf", module), ("tests/a.tftest.hcl", test)];
//! let files = BTreeMap::from(files.map(|(path, text)| (path.to_owned(), text.to_owned())));
//!
//! let program = Program::load(&files);
//! let inputs = InputsBuilder::new(&program).unconverted();
//! let suite = tftest::Suite::load(&program, &files, inputs, &tftest::Options::default());
//! assert_eq!(suite.run(&System::new(".", Phase::Plan)).runs[0].status, Status::Pass);
//! ```

mod assertion;
mod coverage;
mod expectation;
mod file;
mod lint;
mod mock;
mod order;
mod outcome;
mod outputs;
mod provider;
mod reference;
mod runner;
mod secrets;
mod suite;
mod supply;
mod target;
mod variables;

pub use self::coverage::RuleCoverage;
pub use self::outcome::{Outcome, RunOutcome};
pub use self::suite::{Options, Suite};

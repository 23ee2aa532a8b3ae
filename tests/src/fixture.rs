//! Evaluating an expression in the module of `cases/expressions/fixture`, as `hclvm eval` would.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use hclvm_compiler::config::Disk;
use hclvm_compiler::host::{Phase, System};
use hclvm_compiler::run::{self, Inputs, Site};
use hclvm_compiler::{Program, Run};

/// What a console prints for an expression.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    /// The text of a value, with its last newline.
    Value(String),
    /// The titles of the errors.
    Errors(Vec<String>),
}

/// The folder of the module.
pub fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("cases/expressions/fixture")
}

/// The compiled module.
pub struct Fixture {
    program: Arc<Program>,
    host: Arc<System>,
}

impl Fixture {
    /// Reads and compiles it.
    pub fn load() -> Self {
        Self { program: Program::load(&Disk::new(folder())), host: Arc::new(System::new(folder(), Phase::Console)) }
    }

    /// Evaluates an expression in a run of its own.
    pub fn answer(&self, expression: &str) -> Answer {
        let inputs =
            Inputs { allow_unset: true, phase: run::Phase::Console, ..Inputs::new(self.program.sources().clone()) };
        let evaluation = Run::new(self.program.clone(), inputs, self.host.clone()).eval(&Site::root(), expression, &[]);
        match evaluation.text() {
            Some(text) => Answer::Value(text + "\n"),
            None => Answer::Errors(evaluation.diagnostics.iter().map(|error| error.summary.to_string()).collect()),
        }
    }
}

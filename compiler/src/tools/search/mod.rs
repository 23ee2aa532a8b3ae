//! Searches for inputs: those that break a module, and those on which two versions of one differ.
//!
//! ```
//! use std::collections::BTreeMap;
//! use std::sync::Arc;
//!
//! use hclvm_compiler::{Program, Run, inputs::InputsBuilder, search};
//!
//! let text = r#"
//! variable "zones" {
//!   type    = list(string)
//!   default = ["a"]
//! }
//! output "first" { value = var.zones[0] }
//! "#;
//! let program = Program::load(&BTreeMap::from([("main.tf".to_owned(), text.to_owned())]));
//! let run = Run::new(program.clone(), InputsBuilder::new(&program).build(), Arc::new(hclvm_vm::host::Sealed));
//!
//! let finding = &search::probe(&run, &search::Options::default()).findings[0];
//! assert_eq!(finding.error.summary, "Invalid index");
//! assert_eq!(finding.example.changed_text(), "zones = []\n");
//! ```
//!
//! The variables' types are laid out as a `space` of parts. `clues` reads from the tree which values matter to each
//! part, and `generator` draws them. `explorer` tries inputs on a `trial`, keeps those that do something new, and
//! hands what its goal wants to `shrink`. Every value is computed by the VM, and one seed fixes every choice.

mod clues;
mod coincidence;
mod example;
mod explorer;
mod faults;
mod flow;
mod generator;
mod helper;
mod oddity;
mod pattern;
mod plausible;
mod probe;
mod reading;
mod shrink;
mod space;
mod starts;
pub(super) mod test_file;
mod text;
mod trial;

use std::sync::atomic::AtomicBool;

pub use self::example::Example;
pub(super) use self::explorer::{Explorer, Goal, Survey};
pub use self::oddity::Oddity;
pub(super) use self::probe::futility;
pub use self::probe::{Finding, Outcome, probe};
pub(super) use self::space::Input;
pub use self::test_file::{TestFile, UnbrokenRule};
pub(super) use self::trial::Standing;

/// How to search.
#[derive(Clone, Copy)]
pub struct Options<'a> {
    /// How many different inputs to try. A small module may have fewer.
    pub runs: usize,
    /// Fixes every random choice.
    pub seed: u64,
    /// Whether to keep the findings that need an odd input.
    pub keeps_odd: bool,
    /// Whether to write a test file too.
    pub writes_tests: bool,
    /// Ends the search soon after it becomes true. What has been found is still reported.
    pub cancelled: Option<&'a AtomicBool>,
    /// Is told now and then how many inputs have been tried.
    pub progress: Option<&'a (dyn Fn(usize) + Sync)>,
}

impl Default for Options<'_> {
    fn default() -> Self {
        Self { runs: 5_000, seed: 0, keeps_odd: false, writes_tests: false, cancelled: None, progress: None }
    }
}

/// How much of a module a search has seen.
#[derive(Clone, Copy, Debug, Default)]
pub struct Effort {
    /// How many different inputs were tried.
    pub runs: usize,
    /// How many of them passed every validation of the root module.
    pub admitted: usize,
    /// Whether the search was cancelled.
    pub is_interrupted: bool,
}

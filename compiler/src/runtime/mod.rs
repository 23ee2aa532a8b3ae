//! The evaluator: what a run is given, the world that it may look at, and the run itself.
//!
//! It finds verdicts. Saying why is left to the tools above it.

pub mod host;
pub mod inputs;
pub(crate) mod providers;
pub mod run;

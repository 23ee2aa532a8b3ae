//! Runs a program on one set of inputs.
//!
//! A run is lazy and remembers what it has done. Each node is evaluated at most once, for all of its
//! instances, when [`Run::check`] or a query first needs it.

mod builtin;
mod call;
mod check;
mod expansion;
mod history;
mod inputs;
mod output;
mod query;
mod reader;
mod resource;
mod rule;
mod state;
mod step;
mod supplied;
mod variable;
mod walk;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use hclvm_vm::context::Context;
use hclvm_vm::diagnostic::Diagnostic;
use hclvm_vm::host::Host;
use hclvm_vm::source::Sources;

pub use self::check::Validated;
pub use self::expansion::key_text;
pub use self::history::History;
pub use self::inputs::{Assignment, Inputs, Phase, Supplied, Supply, SupplyKind};
pub use self::query::{Definition, Evaluation, Query};
pub(crate) use self::rule::shown_message;
pub(crate) use self::state::InstanceId;
pub use self::state::Site;
use self::state::State;
use crate::Program;

/// One evaluation of a [`Program`].
pub struct Run {
    setting: Setting,
    state: State,
}

/// All that a run starts with.
struct Setting {
    program: Arc<Program>,
    inputs: Inputs,
    host: Arc<dyn Host + Send>,
    cancelled: Arc<AtomicBool>,
}

impl Setting {
    /// Each check and each query has the whole budget of steps.
    fn context(&self) -> Context<'_> {
        Context::new(&*self.host, self.inputs.limits).cancelled_by(&self.cancelled)
    }
}

impl Run {
    /// A run in which nothing is evaluated yet.
    pub fn new(program: Arc<Program>, inputs: Inputs, host: Arc<dyn Host + Send>) -> Self {
        let state = State::new(&program, inputs.phase);
        Self { setting: Setting { program, inputs, host, cancelled: Arc::default() }, state }
    }

    /// Makes evaluation stop soon after `flag` becomes true. The run stays usable once it is false again.
    pub fn cancelled_by(mut self, flag: Arc<AtomicBool>) -> Self {
        self.setting.cancelled = flag;
        self
    }

    /// A whole budget of steps.
    pub(crate) fn context(&self) -> Context<'_> {
        self.setting.context()
    }

    /// What is run.
    pub fn program(&self) -> &Arc<Program> {
        &self.setting.program
    }

    /// What it is run on.
    pub fn inputs(&self) -> &Inputs {
        &self.setting.inputs
    }

    /// What the host has had to refuse so far.
    pub fn host_warnings(&self) -> Vec<Diagnostic> {
        self.setting.host.warnings()
    }

    /// The files of the program, of the inputs, and of the expressions that this run has parsed.
    pub fn sources(&self) -> &Sources {
        &self.setting.inputs.sources
    }

    /// The same, for adding files or concealing parts of them.
    pub fn sources_mut(&mut self) -> &mut Sources {
        &mut self.setting.inputs.sources
    }
}

//! Runs a program on one set of inputs.
//!
//! A run is lazy and remembers what it has done. Each node is evaluated at most once, for all of its
//! instances, when [`Run::evaluate`] or a query first needs it.

mod action_triggers;
mod arguments;
mod call;
mod doubt;
mod evaluator;
mod existence;
mod expansion;
mod gather;
mod history;
mod imports;
mod inspect;

mod identity;
mod misplaced;
mod moves;
mod output;
mod prior;
mod protection;
mod provider_blocks;
mod provider_calls;
mod query;
mod reader;
mod release;
mod repeats;
mod resource;
mod rule;
mod series;
mod snapshot;
mod state;

mod supplied;
mod targets;
mod validation;
mod variable;
mod walk;
mod watched;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use hclvm_vm::context::{Context, InexactSchemas};
use hclvm_vm::diagnostic::Diagnostic;
use hclvm_vm::host::Host;
use hclvm_vm::source::{Sources, Span};
use hclvm_vm::types::Type;
use hclvm_vm::value::{Origins, Shape, Unknown, Value};

pub(crate) use self::arguments::iterator_at;
pub(crate) use self::history::History;
pub(crate) use self::identity::{Identifier, Sketches, fingerprint};
pub(crate) use self::provider_blocks::configure_in_test;
pub use self::query::{Definition, Evaluation, Query};
pub(crate) use self::repeats::ValidModules;
pub(crate) use self::rule::shown_message;
pub(crate) use self::series::Series;
pub(crate) use self::snapshot::{Configured, Snapshot};
pub use self::state::Site;
use self::state::State;
pub(crate) use self::state::{Conversion, InstanceId};
pub(crate) use self::validation::Validated;
use crate::program::{Program, index_into_set};
pub use crate::runtime::inputs::{Assignment, Inputs};

/// One evaluation of a [`Program`].
pub struct Run {
    setting: Setting,
    state: State,
}

/// All that a run starts with.
struct Setting {
    program: Arc<Program>,
    inputs: Inputs,
    /// What earlier applies have left.
    history: Arc<History>,
    /// What other runs of the program, on the same files, need not validate again.
    validated: Option<Arc<Validated>>,
    /// What runs of other programs need not validate again.
    valid_modules: Option<Arc<ValidModules>>,
    /// How long the text of the variables' values is.
    variable_bytes: usize,
    host: Arc<dyn Host + Send>,
    cancelled: Arc<AtomicBool>,
    /// Whether the expression under way has indexed a set that another release may hold as a list.
    has_indexed_set: AtomicBool,
}

impl Setting {
    /// Each check and each query has the whole budget of steps, which grows with variables that are very large.
    fn context(&self) -> Context<'_> {
        const BYTES_PER_BUDGET: usize = 16_000_000;
        let mut limits = self.inputs.limits;
        let steps = u128::from(limits.steps) * self.variable_bytes.max(BYTES_PER_BUDGET) as u128;
        limits.steps = (steps / BYTES_PER_BUDGET as u128).try_into().unwrap_or(u64::MAX);
        let mut context =
            Context::new(&*self.host, limits).with_engine(self.program.engine()).cancelled_by(&self.cancelled);
        context.schemas = Some(self);
        context
    }
}

impl InexactSchemas for Setting {
    fn lacking_attribute(&self, shape: &Shape, name: &str, span: Span) -> Option<Value> {
        let may_have = self.program.may_have_attribute(shape, name, span, |doubt| self.host.warn(doubt));
        may_have.then(|| Unknown::new(Type::Dynamic, Origins::of_schema()).into())
    }

    fn element_of_set(&self, shape: &Shape, span: Span) -> Option<Value> {
        let candidate = self.program.inexact_schema(shape).filter(|it| !it.binds(self.host.semantics().is_test))?;
        self.has_indexed_set.store(true, Relaxed);
        if !self.program.is_doubted(span) {
            self.host.warn(candidate.doubt(index_into_set().at(span)));
        }
        Some(Unknown::new(Type::Dynamic, Origins::of_schema()).into())
    }
}

impl Run {
    /// A run in which nothing is evaluated yet.
    pub fn new(program: Arc<Program>, inputs: Inputs, host: Arc<dyn Host + Send>) -> Self {
        let state = State::new(&program);
        let variable_bytes =
            inputs.variables.values().filter_map(|given| given.span).map(|span| span.range().len()).sum();
        let (history, validated, valid_modules, cancelled, has_indexed_set) = Default::default();
        let setting = Setting {
            program,
            inputs,
            history,
            validated,
            valid_modules,
            variable_bytes,
            host,
            cancelled,
            has_indexed_set,
        };
        Self { setting, state }
    }

    /// A new run of the same program, with the same host.
    pub(crate) fn with_inputs(&self, inputs: Inputs) -> Self {
        Self::new(self.setting.program.clone(), inputs, self.setting.host.clone())
    }

    /// Makes it one of a series, which starts from what earlier applies left and shares what is validated.
    pub(crate) fn after(mut self, history: Arc<History>, validated: Option<Arc<Validated>>) -> Self {
        (self.setting.history, self.setting.validated) = (history, validated);
        self
    }

    /// Makes it one of many roots, which validate the modules that they share only once.
    pub(crate) fn beside(mut self, valid_modules: Arc<ValidModules>) -> Self {
        self.setting.valid_modules = Some(valid_modules);
        self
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
    pub(crate) fn sources_mut(&mut self) -> &mut Sources {
        &mut self.setting.inputs.sources
    }
}

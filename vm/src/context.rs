//! What every evaluation of one run shares.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::SystemTime;

use crate::diagnostic::Diagnostic;
use crate::host::Host;
use crate::limits::{Halt, Limits};
use crate::semantics::{Engine, Feature, Semantics};
use crate::source::Span;
use crate::value::{Marks, Origins, Shape, Value, Wait};
use crate::work::{self, Meter};

/// The host, the limits, and the work done so far.
pub struct Context<'a> {
    /// The world outside.
    pub host: &'a dyn Host,
    /// The bounds on size and work.
    pub limits: Limits,
    /// Whose answer to give. It starts as the host says.
    pub semantics: Semantics,
    /// Asked before a missing attribute becomes an error.
    pub schemas: Option<&'a dyn InexactSchemas>,
    /// Asked about each call of a provider's function.
    pub(crate) call_check: Option<&'a CallCheck<'a>>,
    /// Whether a template may call a provider's function. With none to ask, it may call any.
    pub provides: Option<&'a Provides<'a>>,
    /// The template that is being rendered, if one is.
    pub(crate) template: Option<Template>,
    /// Whether any value may come from a secret. A loop takes the marks off the elements that it goes through.
    pub(crate) may_hold_secrets: bool,
    /// The context that this one is inside, which counts the work of both.
    caller: Option<&'a Context<'a>>,
    steps: AtomicU64,
    cancelled: Option<&'a AtomicBool>,
}

/// Knows the objects that a provider may give more attributes than they have here.
pub trait InexactSchemas: Sync {
    /// The unknown that stands for the attribute `name`, if objects with these names may have it.
    fn lacking_attribute(&self, shape: &Shape, name: &str, span: Span) -> Option<Value>;

    /// The unknown that stands for an element of a set of objects with these names, if that set may be a list.
    fn element_of_set(&self, shape: &Shape, span: Span) -> Option<Value>;
}

/// Gives the error of the call of a provider's function at a place, if its arguments do not fit.
pub type CallCheck<'a> = dyn Fn(Span, &[&Value]) -> Option<Diagnostic> + Sync + 'a;

/// Tells whether a module has this provider, and that provider this function.
pub type Provides<'a> = dyn Fn(&str, &str) -> bool + Sync + 'a;

/// What functions need to know about the template that calls them.
#[derive(Clone, Copy)]
pub(crate) struct Template {
    pub may_read_files: bool,
    /// How many templates are around it.
    pub depth: usize,
    /// The marks that were taken off its variables.
    pub marks: Marks,
}

impl<'a> Context<'a> {
    /// A context in which no work is done yet.
    pub fn new(host: &'a dyn Host, limits: Limits) -> Self {
        Self {
            host,
            limits,
            semantics: host.semantics(),
            schemas: None,
            call_check: None,
            provides: None,
            template: None,
            may_hold_secrets: false,
            caller: None,
            steps: AtomicU64::new(0),
            cancelled: None,
        }
    }

    /// The context in which to render a template.
    pub(crate) fn inside(&'a self, template: Template) -> Self {
        Self { template: Some(template), ..self.nested() }
    }

    /// The context in which to run a chunk that has marked values.
    pub(crate) fn among_secrets(&'a self) -> Self {
        Self { may_hold_secrets: true, ..self.nested() }
    }

    /// The context in which a provider's function raises what `check` finds.
    pub fn checking_calls(&'a self, check: &'a CallCheck<'a>) -> Self {
        Self { call_check: Some(check), ..self.nested() }
    }

    /// The context in which templates have only the functions of providers that `provides` accepts.
    pub fn providing(&'a self, provides: &'a Provides<'a>) -> Self {
        Self { provides: Some(provides), ..self.nested() }
    }

    fn nested(&'a self) -> Self {
        Self { caller: Some(self), steps: AtomicU64::new(0), ..*self }
    }

    /// Gives the answers of this engine.
    pub fn with_engine(mut self, engine: Engine) -> Self {
        self.semantics.engine = engine;
        self
    }

    /// Whether the engine has a feature.
    pub(crate) fn has(&self, feature: Feature) -> bool {
        self.semantics.engine.has(feature)
    }

    /// Whether the engine meets the unknowns in these values too, as its console does, and a plan that must wait.
    pub(crate) fn waits_too<'v>(&self, values: impl IntoIterator<Item = &'v Value>) -> bool {
        self.semantics.is_console() || Origins::within(values).as_slice().iter().all(|it| it.wait == Wait::UntilApply)
    }

    /// Makes evaluations stop soon after `flag` becomes true.
    pub fn cancelled_by(self, flag: &'a AtomicBool) -> Self {
        Self { cancelled: Some(flag), ..self }
    }

    /// The time now, unless it is not known until apply.
    pub(crate) fn now(&self) -> Option<SystemTime> {
        self.host.now().filter(|_| self.semantics.has_effects())
    }

    /// Fresh random bytes, unless they are not known until apply.
    pub(crate) fn random(&self) -> Option<[u8; 16]> {
        self.host.random().filter(|_| self.semantics.has_effects())
    }

    /// The steps that may still be charged.
    pub fn steps_left(&self) -> u64 {
        self.caller
            .map_or_else(|| self.limits.steps.saturating_sub(self.steps.load(Ordering::Relaxed)), Self::steps_left)
    }

    /// Charges for what `work` does to values outside any chunk, such as converting them. If that is too much,
    /// it is cut short, and all that it made must be thrown away.
    pub fn metered<T>(&self, work: impl FnOnce() -> T) -> Result<T, Halt> {
        let _meter = Meter::start(self.steps_left());
        let result = work();
        self.charge(work::take()?).map(|()| result)
    }

    /// Counts work, in steps of about one loop iteration. Call it for batches, not for each step.
    pub fn charge(&self, steps: usize) -> Result<(), Halt> {
        if let Some(caller) = self.caller {
            return caller.charge(steps);
        }
        if self.cancelled.is_some_and(|flag| flag.load(Ordering::Relaxed)) {
            return Err(Halt::Cancelled);
        }
        crate::memory::check()?;
        let total = self.steps.fetch_add(steps as u64, Ordering::Relaxed).saturating_add(steps as u64);
        if total > self.limits.steps { Err(Halt::Steps(self.limits.steps)) } else { Ok(()) }
    }
}

//! What a provider makes of one instance's configuration: a mock exactly, a model closely, and any other cautiously.
//!
//! These are functions of values. [`super::run`] evaluates the arguments, and finds what a [`Request`] holds.

mod arguments;
mod guess;
mod ignored;
mod mock;
mod models;
mod objects;
mod real;
mod recorded;
mod schemaless;

use std::rc::Rc;

use hclvm_vm::context::Context;
use hclvm_vm::diagnostic::Diagnostic;
use hclvm_vm::semantics::{Feature, Phase};
use hclvm_vm::types::Type;
use hclvm_vm::value::{Marks, Origins, Outline, Unknown, Value, Wait};

pub(super) use self::arguments::{convert_argument, convert_object};
pub(super) use self::guess::{Conversion, Doubt, is_identical};
pub(super) use self::models::{AppliedFiles, Model, written_file};
pub(super) use self::objects::{is_unset, own_attributes};
pub(super) use self::recorded::change_between;
use crate::address::Mode;
use crate::config::schema::Schema;
use crate::runtime::inputs::MadeUpText;

/// One instance, with all that decides its attributes.
#[derive(Clone, Copy)]
pub(super) struct Request<'a> {
    pub address: &'a str,
    pub mode: Mode,
    /// An object of its arguments. With a schema it has every member, converted.
    pub configured: &'a Value,
    /// The paths in `ignore_changes`. The empty one stands for `all`.
    pub ignored: &'a [Box<[Value]>],
    pub mock: Option<Mock<'a>>,
    /// What the instance was before.
    pub prior: Option<Prior<'a>>,
    /// The attributes in a `--data` file, which replace all others.
    pub given: Option<&'a Value>,
    /// What is to become of the resources that a data source waits for, or whether a resource is made to be replaced.
    pub upstream: Change,
    /// It is `None` while it is certain that nothing has been applied.
    pub applied_files: Option<&'a dyn Fn() -> Rc<AppliedFiles>>,
    /// What its draws start from. It differs between instances and between a test's runs, unless the mock is repeatable.
    pub seed: u64,
    pub context: &'a Context<'a>,
}

/// A test's mock or override.
#[derive(Clone, Copy)]
pub(super) struct Mock<'a> {
    /// An object.
    pub values: &'a Value,
    /// Whether a plan has its values already: `override_during = plan`.
    pub is_early: bool,
    pub text: MadeUpText,
}

impl Mock<'_> {
    /// Whether it gives each instance of a type the same strings, and forgets what it computed in an earlier run.
    pub fn is_repeatable(self) -> bool {
        self.text != MadeUpText::Random
    }
}

/// An earlier object of an instance.
#[derive(Clone, Copy)]
pub(super) enum Prior<'a> {
    /// What a test's apply left, and the arguments that it was made from.
    Applied { value: &'a Value, configured: &'a Value },
    /// What a state file holds, in JSON's types.
    State(&'a Value),
    /// What a plan file holds, in JSON's types.
    Plan(&'a Value),
}

/// Whether a plan creates, updates or replaces an instance.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Change {
    #[default]
    None,
    /// Only a provider or a state could tell.
    Possible,
    Certain,
}

/// An instance's attributes.
pub(super) struct Response {
    pub value: Value,
    pub change: Change,
    /// Whether it is certain that an earlier object makes way for this one.
    pub is_replaced: bool,
}

impl Response {
    fn new(change: Change, value: Value) -> Self {
        Self { value, change, is_replaced: false }
    }
}

impl Request<'_> {
    /// The instance, with a schema and a model if its type has them.
    pub fn respond(&self, schema: Option<&Schema>, model: Option<&Model>) -> Result<Response, Diagnostic> {
        let (trigger, forgotten) =
            (if self.mode == Mode::Managed { self.upstream } else { Change::None }, Value::object::<Value>([]));
        let request = match trigger {
            Change::None => *self,
            // It may be replaced, so nothing is known of what it keeps.
            Change::Possible => {
                Request { prior: self.prior.map(|_| Prior::State(&forgotten)), upstream: Change::None, ..*self }
            }
            Change::Certain => Request { prior: None, upstream: Change::None, ..*self },
        };
        let Response { mut value, change, is_replaced } =
            schema.map_or_else(|| Ok(request.untyped()), |it| request.typed(it, model))?;
        // What a file holds as a secret is one still, even where the configuration gives it in the clear.
        if let Some(Prior::State(recorded) | Prior::Plan(recorded)) = self.prior {
            value = objects::with_marks_of(&value, &recorded.with_each_mark(Marks::only_concealed));
        }
        Ok(Response { value, change: change.max(trigger), is_replaced: is_replaced || trigger == Change::Certain })
    }

    fn typed(&self, schema: &Schema, model: Option<&Model>) -> Result<Response, Diagnostic> {
        let configured = if self.mock.is_some() && self.context.semantics.engine.has(Feature::MocksKeepWriteOnly) {
            objects::map_write_only(schema, self.configured, |_, value| value.unmarked_deep().marked(Marks::CONCEALED))
        } else {
            objects::map_write_only(schema, self.configured, |member, _| Value::null(member.ty.clone()))
        };
        let request = Request { configured: &configured, ..*self };
        let response = match (self.mock, model) {
            (Some(mock), _) => request.mocked(schema, mock)?,
            (None, Some(model)) => request.modelled(schema, model)?,
            (None, None) => request.real(schema),
        };
        let value = request.with_given(schema, response.value);
        let value = model.filter(|_| self.mock.is_none()).map_or(value.clone(), |model| model.settled(&value));
        Ok(Response { value: objects::with_schema_marks(schema, &value), ..response })
    }

    fn is_applying(&self) -> bool {
        self.context.semantics.phase == Phase::Apply
    }

    /// Whether a plan leaves this data source for the apply to read.
    fn deferral(&self) -> Change {
        if self.mode == Mode::Managed || self.is_applying() {
            return Change::None;
        }
        let origins = Origins::within([self.configured]);
        let by_arguments = match origins.as_slice().last().map(|latest| latest.wait) {
            Some(Wait::UntilApply) => Change::Certain,
            Some(Wait::UntilCreated) => Change::Possible,
            // Such as another data source's attribute, which a plan reads first.
            Some(Wait::Offline) | None => Change::None,
        };
        by_arguments.max(self.upstream)
    }

    /// How long that is unknown which a provider decides when it creates the instance, or reads the data source.
    fn wait_for_creation(&self) -> Wait {
        let is_new_in_test = self.context.semantics.is_test && self.prior.is_none();
        match self.mode {
            _ if self.is_applying() => Wait::Offline,
            Mode::Managed if is_new_in_test => Wait::UntilApply,
            Mode::Managed => Wait::UntilCreated,
            _ if self.deferral() == Change::Certain => Wait::UntilApply,
            _ => Wait::Offline,
        }
    }

    /// What becomes of an instance that has no earlier object. Outside a test it may exist all the same.
    fn creation(&self) -> Change {
        if self.context.semantics.is_test { Change::Certain } else { Change::Possible }
    }

    /// Whether Terraform would have all of the instance's attributes by now, in a test.
    fn is_settled(&self) -> bool {
        let is_read =
            || self.mode == Mode::Data && self.configured.is_wholly_known() && self.deferral() == Change::None;
        self.context.semantics.is_test && (self.is_applying() || is_read())
    }

    /// The unknown at a path such as `.identity[0].principal_id`.
    fn unknown(&self, ty: &Type, path: &str, wait: Wait) -> Unknown {
        let outline = (wait == Wait::Offline && self.is_settled()).then(Outline::of_new_object);
        Unknown { outline, ..Unknown::new(ty.clone(), Origins::new([self.address, path].concat(), wait)) }
    }
}

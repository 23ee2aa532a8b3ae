//! Models of the providers that need no cloud, which tests use for real. None writes a file or makes a key.

mod draft;
mod local;
mod random;
mod terraform;
mod time;
mod tls;

use hclvm_vm::diagnostic::Diagnostic;
use hclvm_vm::types::convert;
use hclvm_vm::value::{Value, Wait};

use self::draft::{Draft, Progress, Stop};
pub(crate) use self::local::{AppliedFiles, written_file};
use super::objects::attribute;
use super::recorded::change_between;
use super::{Change, Prior, Request, Response};
use crate::address::Mode;
use crate::config::schema::{Schema, TERRAFORM};

/// What a provider does with the instances of one type.
pub(crate) struct Model {
    /// Sets the arguments that have defaults.
    defaults: fn(&mut Draft) -> Progress,
    /// Sets what a plan knows of an instance that changes.
    plan: fn(&mut Draft) -> Progress,
    /// Sets the rest, in an apply or when a data source is read.
    apply: fn(&mut Draft) -> Progress,
    /// The arguments that change in place. Any other replaces the instance.
    updatable: &'static [&'static str],
    /// The computed attributes that outlast such an update.
    lasting: &'static [&'static str],
    /// Amends the finished instance, wherever its attributes came from.
    settle: fn(&Value) -> Option<Value>,
    /// Whether an instance that no file records is taken to be new. That holds where no provider is needed to plan.
    is_presumed_new: bool,
}

impl Model {
    const PLAIN: Self = Self {
        defaults: |_| Ok(()),
        plan: |_| Ok(()),
        apply: |_| Ok(()),
        updatable: &[],
        lasting: &["id"],
        settle: |_| None,
        is_presumed_new: false,
    };

    /// The model of a type of the provider with this canonical source.
    pub fn find(source: &str, mode: Mode, ty: &str) -> Option<&'static Self> {
        let models = match source {
            TERRAFORM => terraform::MODELS,
            "hashicorp/local" => local::MODELS,
            "hashicorp/null" => random::NULL_MODELS,
            "hashicorp/random" => random::MODELS,
            "hashicorp/time" => time::MODELS,
            "hashicorp/tls" => tls::MODELS,
            _ => return None,
        };
        models.iter().find(|(own_mode, name, _)| (*own_mode, *name) == (mode, ty)).map(|(.., model)| model)
    }

    pub(super) fn settled(&self, instance: &Value) -> Value {
        (self.settle)(instance).unwrap_or_else(|| instance.clone())
    }
}

/// The models of one provider.
type Models = &'static [(Mode, &'static str, Model)];

impl Request<'_> {
    pub(super) fn modelled(&self, schema: &Schema, model: &Model) -> Result<Response, Diagnostic> {
        let Some(prior) = self.prior else {
            let change = if model.is_presumed_new { Change::Certain } else { self.creation() };
            return self.changed(Draft::new(self, schema, self.configured, model)?, model, change);
        };
        let earlier = self.typed_prior(schema, prior);
        let planned = self.completed_by_plan(schema, &earlier);
        let kept = Request { configured: &planned, ..*self }.ignoring_changes(schema, &earlier);
        let mut draft = Draft::new(self, schema, &kept, model)?;

        let (mut update, mut replacement) = (Change::None, self.deferral_since(prior));
        for (name, value) in draft.arguments() {
            let change = argument_change(prior, name, value, &earlier);
            let kind = if model.updatable.contains(&name) { &mut update } else { &mut replacement };
            *kind = change.max(*kind);
        }
        if replacement == Change::Certain {
            draft = Draft::new(self, schema, &planned, model)?;
        } else if replacement == Change::None {
            draft.is_update = true;
            let is_kept = |name: &str| update == Change::None || model.lasting.contains(&name);
            for (name, _) in schema.members().filter(|(name, _)| is_kept(name)) {
                draft.keep(name, attribute(&earlier, name).unwrap_or_default());
            }
        }
        let is_replaced = replacement == Change::Certain;
        Ok(Response { is_replaced, ..self.changed(draft, model, update.max(replacement))? })
    }

    /// Sets what is still open in an instance to which `change` happens.
    fn changed(&self, mut draft: Draft, model: &Model, change: Change) -> Result<Response, Diagnostic> {
        let is_test = self.context.semantics.is_test;
        let is_due = match self.mode {
            Mode::Managed => self.is_applying() && (change == Change::Certain || self.prior.is_none()),
            Mode::Data => self.deferral() == Change::None,
            Mode::Ephemeral | Mode::Action => self.deferral() == Change::None && is_test,
        };
        let is_certain = change == Change::Certain && (is_test || model.is_presumed_new);
        draft.wait = match self.wait_for_creation() {
            Wait::UntilCreated if is_certain => Wait::UntilApply,
            wait => wait,
        };
        if change != Change::None {
            draft.run(model.plan)?;
        }
        if change != Change::None && is_due {
            draft.run(model.apply)?;
        }
        Ok(Response::new(change, draft.finish()))
    }
}

fn argument_change(prior: Prior, name: &str, configured: &Value, typed_prior: &Value) -> Change {
    let Some(earlier) = attribute(prior.value(), name).and_then(|_| attribute(typed_prior, name)) else {
        return Change::None;
    };
    match prior {
        Prior::Plan(_) if !earlier.is_wholly_known() && !configured.is_wholly_known() => Change::None,
        // A file may have lost the type of an attribute that takes any.
        Prior::State(_) | Prior::Plan(_) if let Ok(typed) = convert(&earlier, &configured.ty()) => {
            change_between(&typed, configured).max(change_of_names(&earlier, configured))
        }
        _ => change_between(&earlier, configured),
    }
}

/// Conversion to an object's type drops the attributes that it lacks.
fn change_of_names(earlier: &Value, configured: &Value) -> Change {
    let records = earlier.unmarked().as_record().zip(configured.unmarked().as_record());
    let Some((earlier, configured)) = records else { return Change::None };
    if earlier.shape() != configured.shape() {
        return Change::Certain;
    }
    let parts = earlier.values().iter().zip(configured.values());
    parts.map(|(earlier, configured)| change_of_names(earlier, configured)).max().unwrap_or_default()
}

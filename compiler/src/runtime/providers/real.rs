//! A provider of which only the schema is known. It may fill in whatever the configuration leaves out.

use hclvm_vm::number::Number;
use hclvm_vm::value::{Value, Wait};

use super::objects::{attribute, is_unset, map_members, map_objects, path_to_object, with_marks_of};
use super::recorded::{change_between, fit};
use super::{Change, Prior, Request, Response};
use crate::address::Mode;
use crate::config::schema::{Member, Nested, Nesting, Schema, Usage};

impl Request<'_> {
    pub(super) fn real(&self, schema: &Schema) -> Response {
        let Some(prior) = self.prior else {
            return Response::new(self.creation(), self.with_unknowns(schema, self.configured, ""));
        };
        let earlier = self.typed_prior(schema, prior);
        let planned = self.completed_by_plan(schema, &earlier);
        let arguments = if let Prior::Applied { configured, .. } = prior { configured } else { &earlier };
        let kept = Request { configured: &planned, ..*self }.ignoring_changes(schema, arguments);
        let is_current = match prior {
            Prior::Applied { .. } => change_between(arguments, &kept) == Change::None,
            Prior::State(_) => {
                fit(&kept, &earlier) == Change::None && !may_drop_argument(self.mode, schema, &kept, &earlier)
            }
            Prior::Plan(_) => fit(&kept, &earlier) == Change::None,
        };
        if is_current && self.deferral_since(prior) == Change::None {
            return Response::new(Change::None, self.unchanged(schema, &kept, &earlier, prior));
        }
        // The provider may replace the instance, and then nothing is kept or ignored.
        let value = map_members(schema, &planned, |name, member, value| match attribute(&kept, name) {
            Some(kept) if kept != *value => self.either(member, name, value),
            _ => self.or_unknown(name, member, value, ""),
        });
        Response::new(Change::Possible, value)
    }

    /// Whether a data source is read anew for the sake of what it waits for. A plan file knows that better.
    pub(super) fn deferral_since(&self, prior: Prior) -> Change {
        if matches!(prior, Prior::Plan(_)) { self.upstream } else { self.deferral() }
    }

    fn either(&self, member: &Member, name: &str, configured: &Value) -> Value {
        Value::from(self.unknown(&member.ty, &format!(".{name}"), Wait::Offline)).marked(configured.deep_marks())
    }

    fn unchanged(&self, schema: &Schema, configured: &Value, earlier: &Value, prior: Prior) -> Value {
        if matches!(prior, Prior::Applied { .. }) {
            return earlier.clone();
        }
        map_members(schema, configured, |name, member, value| {
            let recorded = attribute(earlier, name).unwrap_or_default();
            if !is_unset(member, value) {
                let has_more = member.nested.is_some() || member.as_blocks().is_some();
                let is_richer = has_more && recorded.is_known();
                return if is_richer { with_marks_of(&recorded, value) } else { value.clone() };
            }
            // A state does not tell a provider's default from an argument that has since been removed.
            let may_be_removed =
                matches!(prior, Prior::State(_)) && self.mode == Mode::Managed && !member.is_computed();
            if may_be_removed && !is_blank(&recorded) { self.either(member, name, &recorded) } else { recorded }
        })
    }

    fn with_unknowns(&self, schema: &Schema, object: &Value, path: &str) -> Value {
        map_members(schema, object, |name, member, value| self.or_unknown(name, member, value, path))
    }

    /// What is configured for a member, with an unknown for each part that is left to the provider.
    fn or_unknown(&self, name: &str, member: &Member, value: &Value, path: &str) -> Value {
        let is_single_block = member.is_block() && member.nested.as_ref().is_some_and(Nested::is_single);
        if member.is_write_only || (is_single_block && value.is_null()) {
            return value.clone();
        }
        if is_unset(member, value) {
            let wait = match self.wait_for_creation() {
                wait if self.mode != Mode::Managed && member.is_computed() => wait,
                wait if name == "id" && path.is_empty() => wait,
                // A provider may work out some of these in its plan.
                wait if member.usage == Usage::Computed => wait.min(Wait::UntilCreated),
                _ => Wait::Offline,
            };
            return Value::from(self.unknown(&member.ty, &[path, ".", name].concat(), wait)).marked(value.marks());
        }
        let Some(nested) = member.nested.as_ref().or_else(|| member.as_blocks()) else { return value.clone() };
        let path = [path, ".", name].concat();
        map_objects(nested, value, |position, object| {
            self.with_unknowns(&nested.schema, object, &path_to_object(&path, nested, position))
        })
    }
}

/// Whether a state holds something for an argument that is left out, and that no provider computes.
///
/// It has been removed, or else it is the provider's default. No provider has a collection for one, but nothing tells
/// which a string, a number or a bool is. A data source is not replaced, so there only a collection counts.
fn may_drop_argument(mode: Mode, schema: &Schema, configured: &Value, recorded: &Value) -> bool {
    schema.members().any(|(name, member)| {
        let Some((own, held)) = attribute(configured, name).zip(attribute(recorded, name)) else { return false };
        let (own, held) = (own.unmarked(), held.unmarked());
        if own.is_null() {
            let is_zero = held.as_bool() == Some(false) || held.as_number().is_some_and(Number::is_zero);
            let is_held = held.is_known() && !is_blank(held) && !is_zero;
            return member.usage == Usage::Optional && is_held && (mode == Mode::Managed || held.elements().is_some());
        }
        // The objects of a set are in no fixed order, so one that fits is enough.
        member.nested.as_ref().or_else(|| member.as_blocks()).filter(|_| mode == Mode::Managed).is_some_and(|nested| {
            let (objects, others) = (nested.objects(own), nested.objects(held));
            objects.iter().enumerate().any(|(position, object)| {
                let is_kept = |other: &Value| !may_drop_argument(mode, &nested.schema, object, other);
                match nested.nesting {
                    Nesting::Set => !others.iter().any(|other| fit(object, other) == Change::None && is_kept(other)),
                    _ => !others.get(position).is_none_or(is_kept),
                }
            })
        })
    })
}

fn is_blank(value: &Value) -> bool {
    let value = value.unmarked();
    value.is_null() || value.as_str() == Some("") || value.elements().is_some_and(<[_]>::is_empty)
}

//! Outputs, and the marks that they may carry.

use hclvm_vm::diagnostic::Diagnostic;
use hclvm_vm::types::Type;
use hclvm_vm::value::{Marks, Origins, Unknown, Value, Wait};

use super::reader::unshaped;
use super::state::{Slot, Trust};
use super::step::Step;
use super::{Site, Supply, SupplyKind};
use crate::config::Output;
use crate::graph::PathId;

impl Step<'_> {
    pub(super) fn output(&mut self, output: &Output, site: &Site) -> Option<Slot> {
        self.rules(&output.preconditions, site).then_some(())?;
        self.findings.is_covered = true;
        let Slot { mut value, trust } = self.evaluate(&output.value, site)?;
        if let Some(constraint) = &output.constraint {
            value = match constraint.apply(&value) {
                Ok(converted) => converted,
                Err(_) if trust == Trust::Guessed => unshaped(&value, constraint.ty().clone()),
                Err(error) => {
                    let is_secret = output.sensitive || output.ephemeral || !value.deep_marks().is_empty();
                    let cause = if is_secret { String::new() } else { format!(": {error}") };
                    let detail = format!("The value does not fit the output's type{cause}.");
                    return self.fail(Diagnostic::error("Invalid output value", detail).at(output.value.span()), site);
                }
            };
        }
        match refusal(output, value.deep_marks(), self.node.path == PathId::ROOT) {
            Some(error) => self.fail(error, site),
            None => Some(Slot::new(value.marked(declared_marks(output)), trust)),
        }
    }

    /// An output of a module instance that is not evaluated.
    pub(super) fn supplied_output(&mut self, index: usize, site: &Site, supply: &Supply) -> Slot {
        self.findings.is_covered = true;
        let output = &self.module.outputs[index];
        let given = supply.value.unmarked().as_record().and_then(|outputs| outputs.get(&output.name.text));
        let value = match (given, supply.kind) {
            (Some(value), _) => value.clone(),
            (None, SupplyKind::Mock) => Value::NULL,
            (None, _) => {
                let address = format!("{}{}", self.reader.state.instance(site.instance).prefix, output.name.text);
                Unknown::new(Type::Dynamic, Origins::new(address, Wait::Offline)).into()
            }
        };
        Slot::new(value.marked(supply.value.marks() | declared_marks(output)), Trust::Supplied)
    }
}

fn declared_marks(output: &Output) -> Marks {
    let mark = |wanted, mark| if wanted { mark } else { Marks::NONE };
    mark(output.sensitive, Marks::SENSITIVE) | mark(output.ephemeral, Marks::EPHEMERAL)
}

fn refusal(output: &Output, marks: Marks, is_root: bool) -> Option<Diagnostic> {
    let (title, detail, span) = if is_root && output.ephemeral {
        ("Ephemeral output not allowed", "The root module's outputs are stored, so none can be ephemeral.", output.span)
    } else if marks.contains(Marks::EPHEMERAL) && !output.ephemeral {
        let detail = "The value is ephemeral. Only a child module's output with `ephemeral = true` can hold it.";
        ("Ephemeral value not allowed", detail, output.value.span())
    } else if is_root && marks.contains(Marks::SENSITIVE) && !output.sensitive {
        let detail =
            "The value is sensitive, at least in part. A root module's output must say so: `sensitive = true`.";
        ("Output refers to sensitive values", detail, output.span)
    } else {
        return None;
    };
    Some(Diagnostic::error(title, detail).at(span))
}

//! `action` blocks, and the `action_trigger` blocks that start them.

use hclvm_vm::diagnostic::{Code, Diagnostic};
use hclvm_vm::semantics::{Engine, Feature};
use hclvm_vm::value::Value;

use super::{Block, Body, Expression};
use crate::address::{Address, InstanceKey, Kind, Mode};
use crate::lower::lack;
use crate::syntax::ast::Expr;
use crate::syntax::{Key, steps};

const EVENTS: [&str; 4] = ["before_create", "after_create", "before_update", "after_update"];
const DESTROY_EVENTS: [&str; 2] = ["before_destroy", "after_destroy"];

/// An `action_trigger` block.
#[derive(Clone, Debug, Default)]
pub(crate) struct ActionTrigger {
    pub on_create: Timing,
    pub on_update: Timing,
    pub condition: Option<Expression>,
    /// The references in `actions`.
    pub actions: Vec<Expression>,
}

/// The earliest that a trigger acts on one kind of change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Timing {
    #[default]
    Never,
    After,
    Before,
}

/// Removes the `config` block of an action, whose other arguments are taken already, and gives its body.
pub(super) fn configuration(mut body: Body, errors: &mut Vec<Diagnostic>) -> Body {
    let mut blocks = body.take_blocks("config").into_iter();
    let first = blocks.next().filter(|block| block.has_labels(&[], errors));
    errors.extend(blocks.map(|again| {
        let error = Diagnostic::error(Code::InvalidActionBlock, "An action has one config block at most.");
        error.titled("Duplicate config block").at(again.header)
    }));
    body.finish(&["provider", "count", "for_each"], &["config"], errors);
    first.map(|block| block.body).unwrap_or_default()
}

impl ActionTrigger {
    pub(super) fn decode(mut block: Block, engine: Engine, errors: &mut Vec<Diagnostic>) -> Self {
        let mut trigger = Self { condition: block.body.take("condition"), ..Self::default() };
        let mut seen = Vec::new();
        for event in take_list(&mut block, "events", errors) {
            let Expr::Name(name) = event.node().clone() else {
                let error = invalid("An event is a bare word, such as after_create.".to_owned());
                errors.push(error.titled("No events specified").at(event.span()));
                continue;
            };
            let timing = if name.starts_with("before") { Timing::Before } else { Timing::After };
            let error = match name.as_str() {
                "before_create" | "after_create" => {
                    trigger.on_create = trigger.on_create.max(timing);
                    None
                }
                "before_update" | "after_update" => {
                    trigger.on_update = trigger.on_update.max(timing);
                    None
                }
                name if DESTROY_EVENTS.contains(&name) => (!engine.has(Feature::DestroyActions))
                    .then(|| lack(Code::InvalidActionTrigger, engine, Feature::DestroyActions)),
                _ => Some(invalid(format!("An event is one of {}.", EVENTS.join(", ")))),
            };
            let error = error.map(|error| error.titled(format!("Invalid \"event\" value {name}")));
            let repeated = || invalid(format!("{name} is listed twice.")).titled(format!("Duplicate {name:?} event"));
            errors.extend(error.or_else(|| seen.contains(&name).then(repeated)).map(|error| error.at(event.span())));
            seen.push(name);
        }
        for entry in take_list(&mut block, "actions", errors) {
            if entry.action_with(std::iter::repeat(0_usize.into())).is_some() {
                trigger.actions.push(entry);
            } else {
                let error = invalid("This must name an action: action.TYPE.NAME.".to_owned());
                errors.push(error.titled("No actions specified").at(entry.span()));
            }
        }
        block.body.take("on_failure");
        block.body.finish(&["events", "actions", "condition"], &[], errors);
        trigger
    }
}

impl Expression {
    /// The action that it names, given the value of its key if that is computed.
    pub(crate) fn action_with(&self, computed: impl IntoIterator<Item = Value>) -> Option<Address> {
        let (root, steps) = steps(&self.ast, self.id);
        let ([ty, name, rest @ ..], Expr::Name(root)) = (&steps[..], &self.ast[root]) else { return None };
        let key = match rest.first().map(|step| &step.key) {
            Some(Key::Index(key)) => Some(InstanceKey::new(key)?),
            Some(Key::Computed) => Some(InstanceKey::new(&computed.into_iter().next()?)?),
            _ => None,
        };
        let block = Address::new(Kind::Resource(Mode::Action, ty.key.as_name()?.clone()), name.key.as_name()?);
        (root == "action").then_some(Address { key, ..block })
    }
}

/// Removes an argument that must be written as a list of one entry or more.
fn take_list(block: &mut Block, name: &str, errors: &mut Vec<Diagnostic>) -> Vec<Expression> {
    let Some(list) = block.require(name, errors) else { return Vec::new() };
    let entries = if let Expr::Tuple(entries) = list.node() { &entries[..] } else { &[] };
    if entries.is_empty() {
        let error = invalid(format!("`{name}` is a list in brackets, of one entry or more."));
        errors.push(error.titled(format!("No {name} specified")).at(list.span()));
    }
    entries.iter().map(|&entry| list.part(entry)).collect()
}

fn invalid(detail: String) -> Diagnostic {
    Diagnostic::error(Code::InvalidActionTrigger, detail)
}

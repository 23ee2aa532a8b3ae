//! Holds `action_trigger` blocks to the instances of a run. No action is ever invoked.

use foldhash::HashMap;
use hclvm_vm::diagnostic::{Code, Diagnostic};
use hclvm_vm::types::{Type, convert};

use super::evaluator::Evaluator;
use super::expansion::waits_for_apply;
use super::history::Instance;
use super::reader::Reader;
use super::state::Presence;
use super::{Run, Site};
use crate::address::Address;
use crate::config::{ActionTrigger, Expression, Item, Timing};
use crate::program::NodeId;
use crate::runtime::providers::Change;

impl Run {
    /// The errors in the triggers of each resource instance.
    pub(super) fn action_trigger_errors(&self) -> Vec<Diagnostic> {
        let (program, context, mut errors) = (self.program(), self.context(), Vec::new());
        for id in program.graph.ids() {
            let node = program.graph.node(id);
            let Item::Resource(index) = node.item else { continue };
            let resource = &program.module_of(node).resources[index];
            if resource.action_triggers.is_empty() {
                continue;
            }
            let mut evaluator = Evaluator::new(Reader::new(&self.setting, &self.state, &context), id);
            let planned = self.state.nodes[id.index()].findings.instances.iter();
            let planned = HashMap::from_iter(planned.map(|(address, instance)| (address, instance)));
            let mut readers = HashMap::default();
            let modules = self.state.by_path[node.path.index()].iter();
            for &module in modules.filter(|&&it| matches!(self.state.instance(it).presence, Presence::Live)) {
                let block = Site::new(module, Some(node.item));
                let Some(expansion) = evaluator.expand(&resource.repetition, &block, 0) else { continue };
                for site in expansion.sites(&block) {
                    for trigger in &resource.action_triggers {
                        let timing = timing(trigger, &planned, &evaluator.address(&site));
                        self.trigger(&mut evaluator, trigger, timing, &site, &mut readers);
                    }
                }
            }
            errors.extend(evaluator.findings.diagnostics.drain(..).chain(evaluator.stop));
        }
        errors
    }

    /// `readers` remembers whether each action waits for the resource.
    fn trigger(
        &self,
        evaluator: &mut Evaluator,
        trigger: &ActionTrigger,
        timing: Timing,
        site: &Site,
        readers: &mut HashMap<NodeId, bool>,
    ) -> Option<()> {
        if let Some(condition) = trigger.condition.as_ref().filter(|_| timing != Timing::Never) {
            evaluator.trigger_condition(condition, timing, site)?;
        }
        let comes_first = trigger.on_create.max(trigger.on_update) == Timing::Before;
        for written in &trigger.actions {
            let keys = written.computed_keys().map(|key| Some(evaluator.evaluate(&key, site)?.value));
            let Some(action) = written.action_with(keys.collect::<Option<Vec<_>>>()?) else { continue };
            let node = self.program().node_of(evaluator.node.path, evaluator.module.block(&action)?);
            let error = if self.has_instance(site.instance, &action) == Some(false) {
                let error = Diagnostic::error(Code::InvalidActionTrigger, format!("There is no instance {action}."));
                error.titled("Reference to non-existent action instance")
            } else if comes_first && *readers.entry(node).or_insert_with(|| self.waits_for(node, evaluator.id)) {
                Diagnostic::error(Code::Cycle, format!("{action} reads this resource, so it cannot come before it."))
            } else {
                continue;
            };
            evaluator.report(error.at(written.span()), site);
        }
        Some(())
    }

    fn waits_for(&self, node: NodeId, other: NodeId) -> bool {
        self.program().graph.in_order([node]).contains(&other)
    }
}

/// When a trigger acts on what becomes of an instance. With no state, every instance is new.
fn timing(trigger: &ActionTrigger, planned: &HashMap<&Address, &Instance>, address: &Address) -> Timing {
    match planned.get(address) {
        Some(instance) if instance.before.is_none() || instance.is_replaced => trigger.on_create,
        Some(instance) if instance.change == Change::Certain => trigger.on_update,
        None if planned.is_empty() => trigger.on_create,
        _ => Timing::Never,
    }
}

impl Evaluator<'_> {
    /// Evaluates the condition of a trigger, for its errors.
    fn trigger_condition(&mut self, condition: &Expression, timing: Timing, site: &Site) -> Option<()> {
        let refusal = condition.ast.free_names(condition.id).into_iter().find_map(|name| match name.root.as_str() {
            "self" => Some(("Self reference not allowed", "A trigger's condition cannot read `self`.")),
            "count" if timing == Timing::Before => {
                Some(("Count reference not allowed", "The condition of a `before_` event cannot read `count`."))
            }
            "each" if timing == Timing::Before => {
                Some(("Each reference not allowed", "The condition of a `before_` event cannot read `each`."))
            }
            _ => None,
        });
        let invalid = |(title, detail)| Diagnostic::error(Code::InvalidActionTrigger, detail).titled(title);
        let error = match refusal {
            Some(refusal) => invalid(refusal),
            None => match convert(self.evaluate(condition, site)?.value.unmarked(), &Type::Bool) {
                Err(_) => Diagnostic::error(Code::IncorrectValueType, "The condition must be a bool."),
                Ok(value) if waits_for_apply(&value) => {
                    invalid(("Condition must be known", "A trigger's condition must be known in a plan."))
                }
                Ok(_) => return Some(()),
            },
        };
        self.fail(error.at(condition.span()), site)
    }
}

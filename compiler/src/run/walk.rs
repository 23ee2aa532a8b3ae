//! Evaluates nodes after those that they wait for. It keeps its own stack, so a chain may be any length.

use hclvm_vm::context::Context;
use hclvm_vm::diagnostic::Diagnostic;

use super::Setting;
use super::reader::Reader;
use super::state::{Health, InstanceId, Outcome, State};
use super::step::Step;
use crate::config::Item;
use crate::graph::NodeId;
use crate::report::Status;

/// What to do with a node that depends on a failure.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum AfterFailure {
    Skip,
    Evaluate,
}

pub(super) struct Walk<'a> {
    pub setting: &'a Setting,
    pub context: &'a Context<'a>,
    pub state: &'a mut State,
    pub after_failure: AfterFailure,
}

impl Walk<'_> {
    /// Settles `wanted` and all that they depend on. An error means that the walk was stopped short.
    pub fn require(&mut self, wanted: impl IntoIterator<Item = NodeId>) -> Result<(), Diagnostic> {
        let graph = &self.setting.program.graph;
        let mut stack = Vec::new();
        for start in wanted {
            stack.extend((!self.is_settled(start)).then(|| (start, graph.edges(start).iter())));
            while let Some((node, edges)) = stack.last_mut() {
                match edges.find(|edge| !self.is_settled(edge.to)) {
                    Some(edge) => stack.push((edge.to, graph.edges(edge.to).iter())),
                    None => {
                        self.state.outcomes[node.index()] = self.settle(*node)?;
                        stack.pop();
                    }
                }
            }
        }
        Ok(())
    }

    fn is_settled(&self, node: NodeId) -> bool {
        let outcome = &self.state.outcomes[node.index()];
        outcome.is_evaluated || (outcome.health == Health::Skipped && self.after_failure == AfterFailure::Skip)
    }

    fn settle(&mut self, id: NodeId) -> Result<Outcome, Diagnostic> {
        let program = &self.setting.program;
        let health = |node: NodeId| self.state.outcomes[node.index()].health;
        let is_blocked = program.graph.edges(id).iter().any(|edge| health(edge.to) != Health::Sound);
        if is_blocked && self.after_failure == AfterFailure::Skip {
            return Ok(Outcome { health: Health::Skipped, ..Outcome::default() });
        }
        let node = program.graph.node(id);
        let mut step = Step::new(Reader::new(self.setting, self.state, self.context), id);
        let values = step.run();
        let Step { findings, stop, size, expansions, children, .. } = step;
        stop.map_or(Ok(()), Err)?;

        let slot = program.module_of(node).slot(node.item);
        for (instance, value) in values {
            self.state.instances[instance.0].slots[slot] = Some(value);
        }
        if let Item::Call(call) = node.item {
            for (instance, expansion, first) in expansions {
                self.state.instances[instance.0].calls[call] = Some((expansion, first));
            }
        }
        for child in children {
            self.state.by_path[child.path.index()].push(InstanceId(self.state.instances.len()));
            self.state.instances.push(child);
        }
        self.state.size = size;

        let has_failed = findings.diagnostics.iter().any(Diagnostic::is_error)
            || findings.conditions.iter().any(|condition| condition.status == Status::Fail && !condition.advisory);
        let health = match (is_blocked, has_failed) {
            (true, _) => Health::Skipped,
            (false, true) => Health::Failed,
            (false, false) => Health::Sound,
        };
        Ok(Outcome { health, is_evaluated: true, findings })
    }
}

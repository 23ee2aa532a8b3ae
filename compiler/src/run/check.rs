//! Evaluates a whole tree, and gathers the report.

use hclvm_vm::diagnostic::Diagnostic;
use hclvm_vm::stack;

use super::state::{Health, Presence};
use super::validation::Validation;
use super::walk::{AfterFailure, Walk};
use super::{Run, supplied};
use crate::config::Item;
use crate::graph::{NodeId, PathId};
use crate::report::{Condition, Output, Report, Status};

impl Run {
    /// Evaluates every node and reports every condition. If the program or the inputs have errors, reports only those.
    pub fn check(&mut self) -> Report {
        self.check_nodes(&Vec::from_iter(self.program().graph.ids()), |_| true)
    }

    /// [`Run::check`] for some nodes, in order and with all that they depend on. Not every failure need be explained.
    pub(crate) fn check_nodes(&mut self, nodes: &[NodeId], is_worth_explaining: impl Fn(&Condition) -> bool) -> Report {
        let (program, inputs) = (&self.setting.program, &self.setting.inputs);
        let mut report = Report::default();
        report.diagnostics.extend(program.diagnostics().iter().chain(&inputs.diagnostics).cloned());
        // Terraform tests even an empty module.
        report.diagnostics.extend(program.emptiness().filter(|_| inputs.history.is_none()));
        if !report.diagnostics.iter().any(Diagnostic::is_error) {
            stack::ensure(|| self.evaluate_all(nodes, &mut report));
            self.explain_failures(report.conditions.iter_mut().filter(|it| is_worth_explaining(it)));
        }
        let is_hinted =
            |it: &&mut Condition| matches!(it.status, Status::Fail | Status::Error) && is_worth_explaining(it);
        crate::lint::add_hints(&self.setting.program, report.conditions.iter_mut().filter(is_hinted));
        report.sources = self.sources().clone();
        report
    }

    fn evaluate_all(&mut self, nodes: &[NodeId], report: &mut Report) {
        let (setting, after_failure) = (&self.setting, AfterFailure::Skip);
        let (program, context) = (&setting.program, &setting.context());
        let stop =
            Walk { setting, context, state: &mut self.state, after_failure }.require(nodes.iter().copied()).err();

        let mut validation = Validation::default();
        let stop = stop.or_else(|| validation.run(setting, &self.state, nodes).err());
        for &id in nodes {
            let first = (report.conditions.len(), report.diagnostics.len());
            self.add_node(id, report);
            validation.amend(id, first, report);
        }
        report.diagnostics.extend(validation.note());
        report.diagnostics.extend(stop);
        report.diagnostics.extend(supplied::unmatched(&setting.inputs.supplied, program, &self.state));
        report.diagnostics.extend(setting.host.warnings());
        report.outputs = self.outputs();
    }

    fn add_node(&self, id: NodeId, report: &mut Report) {
        let (program, outcome) = (&self.setting.program, &self.state.outcomes[id.index()]);
        if matches!(outcome.health, Health::Sound | Health::Failed) {
            report.conditions.extend_from_slice(&outcome.findings.conditions);
            return report.diagnostics.extend_from_slice(&outcome.findings.diagnostics);
        }
        let node = program.graph.node(id);
        let module = program.module_of(node);
        let rules = module.rules(node.item);
        for prefix in if rules.is_empty() { Vec::new() } else { self.prefixes(node.path) } {
            let address = module.address(&prefix, node.item);
            let skipped = rules
                .iter()
                .map(|rule| Condition::new(rule.kind, address.clone(), Status::Skipped, rule.condition.span()));
            report.conditions.extend(skipped);
        }
    }

    /// The address prefix of each instance of a call path, with no keys where the call did not get to have any.
    fn prefixes(&self, path: PathId) -> Vec<String> {
        let program = &self.setting.program;
        if let Some((caller, call)) = program.graph.path(path).caller {
            let start = program.graph.find(&program.modules, caller, Item::Call(call));
            if self.state.outcomes[start.index()].health != Health::Sound {
                let module = program.module_of(program.graph.node(start));
                return self
                    .prefixes(caller)
                    .iter()
                    .map(|prefix| module.address(prefix, Item::Call(call)) + ".")
                    .collect();
            }
        }
        let instances = self.state.by_path[path.index()].iter().map(|&id| self.state.instance(id));
        let evaluated = instances.filter(|instance| !matches!(instance.presence, Presence::Replaced(_)));
        evaluated.map(|instance| instance.prefix.to_string()).collect()
    }

    fn outputs(&self) -> Vec<Output> {
        let (program, root) = (&self.setting.program, self.setting.program.root());
        let outputs = root.outputs.iter().enumerate().filter_map(|(index, output)| {
            let node = program.graph.find(&program.modules, PathId::ROOT, Item::Output(index));
            let slot = self.state.instances[0].slots[root.slot(Item::Output(index))].as_ref()?;
            let is_sound = self.state.outcomes[node.index()].health == Health::Sound;
            is_sound.then(|| Output { name: output.name.text.clone(), value: slot.value.clone() })
        });
        let mut outputs: Vec<Output> = outputs.collect();
        outputs.sort_by(|left, right| left.name.cmp(&right.name));
        outputs
    }
}

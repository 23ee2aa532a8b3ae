//! Evaluates a whole tree, and gathers the report.

use std::sync::Arc;

use foldhash::HashSet;
use hclvm_vm::diagnostic::Diagnostic;
use hclvm_vm::stack;

use super::Conversion;
use super::state::{Health, Presence};
use super::validation::Validation;
use super::walk::{AfterFailure, Walk};
use super::{Run, Site, protection, supplied};
use crate::address::Address;
use crate::config::{Expression, Item};
use crate::program::{NodeId, PathId};
use crate::report::{Condition, Output, Report, Status, SubjectId};

impl Run {
    /// Evaluates every node and reports every condition, with no explanations or hints.
    /// If the program or the inputs have errors, reports only those.
    pub fn evaluate(&mut self) -> Report {
        self.evaluate_nodes(&Vec::from_iter(self.program().graph.ids()))
    }

    /// [`Run::evaluate`] for some nodes, in order and with all that they depend on.
    pub(crate) fn evaluate_nodes(&mut self, nodes: &[NodeId]) -> Report {
        let (program, inputs) = (&self.setting.program, &self.setting.inputs);
        let mut report = Report { engine: program.choice().clone(), ..Report::default() };
        report.diagnostics.extend(program.diagnostics().iter().chain(&inputs.diagnostics).cloned());
        // Terraform tests even an empty module.
        report.diagnostics.extend(program.emptiness().filter(|_| !self.setting.host.semantics().is_test));
        if !self.setting.host.semantics().is_test && !self.setting.host.semantics().is_reusable {
            report.diagnostics.extend(program.root_diagnostics());
        }
        if !report.diagnostics.iter().any(Diagnostic::is_error) {
            stack::ensure(|| self.evaluate_all(nodes, &mut report));
        }
        report.sources = self.sources().clone();
        report
    }

    /// Where a condition of this run that failed was evaluated, and its expression.
    pub(crate) fn subject(&self, condition: &Condition) -> Option<&(Site, Expression)> {
        let SubjectId { node, position } = condition.subject?;
        self.state.nodes[node.index()].findings.subjects.get(position)
    }

    /// Each error of the nodes that were evaluated, with the site where it came about.
    pub(crate) fn error_sites(&self) -> impl Iterator<Item = (&Diagnostic, &Site)> {
        let findings = self.state.nodes.iter().map(|node| &node.findings);
        findings.flat_map(|found| {
            found.error_sites.iter().filter_map(|(at, site)| Some((found.diagnostics.get(*at)?, site)))
        })
    }

    /// The arguments that may have lost something in their conversion.
    pub(crate) fn conversions(&self) -> impl Iterator<Item = &Conversion> {
        self.state.nodes.iter().flat_map(|node| &node.findings.conversions)
    }

    pub(super) fn evaluate_all(&mut self, nodes: &[NodeId], report: &mut Report) {
        let (setting, after_failure) = (&self.setting, AfterFailure::Skip);
        let (program, context) = (&setting.program, &setting.context());
        let stop =
            Walk { setting, context, state: &mut self.state, after_failure }.require(nodes.iter().copied()).err();

        let mut validation = Validation::default();
        let stop = stop.or_else(|| validation.run(setting, &self.state, nodes).err());
        let findings = nodes.iter().map(|id| &self.state.nodes[id.index()].findings);
        report.conditions.reserve(findings.map(|found| found.conditions.len() + found.passes.len()).sum());
        for &id in nodes {
            let first = (report.conditions.len(), report.diagnostics.len());
            self.add_node(id, report);
            validation.amend(id, first, report);
        }
        report.diagnostics.extend(validation.note());
        report.diagnostics.extend(stop.map_or_else(|| self.provider_errors(&mut validation), |stop| vec![stop]));
        report.diagnostics.extend(supplied::unmatched(&setting.inputs.supplied, program, &self.state));
        report.diagnostics.extend(protection::refusals(setting, &self.state));
        if !report.diagnostics.iter().any(Diagnostic::is_error) {
            report.diagnostics.extend(self.late_errors(&mut validation));
        }
        report.diagnostics.extend(setting.host.warnings());
        report.outputs = self.outputs();
    }

    /// The errors in `moved`, `import` and `action_trigger` blocks, each once. They are sought in a plan that is whole.
    fn late_errors(&self, validation: &mut Validation) -> Vec<Diagnostic> {
        if self.state.nodes.iter().any(|node| node.health != Health::Sound) {
            return Vec::new();
        }
        let mut seen = HashSet::default();
        let errors =
            self.move_errors().into_iter().chain(self.import_errors(validation)).chain(self.action_trigger_errors());
        errors.filter(|error| seen.insert((error.code, error.span))).collect()
    }

    fn add_node(&self, id: NodeId, report: &mut Report) {
        let (program, outcome) = (&self.setting.program, &self.state.nodes[id.index()]);
        let node = program.graph.node(id);
        let module = program.module_of(node);
        let rules = module.rules(node.item);
        if matches!(outcome.health, Health::Sound | Health::Failed) {
            let (others, mut copied) = (&outcome.findings.conditions, 0);
            for pass in &outcome.findings.passes {
                report.conditions.extend_from_slice(&others[copied..pass.position as usize]);
                copied = pass.position as usize;
                let block = module.address(self.state.instance(pass.instance).address.as_ref(), node.item);
                let address = Address { key: pass.key.clone(), ..block };
                report.conditions.push(Condition::of_rule(&rules[pass.rule as usize], address, Status::Pass));
            }
            report.conditions.extend_from_slice(&others[copied..]);
            return report.diagnostics.extend_from_slice(&outcome.findings.diagnostics);
        }
        for within in if rules.is_empty() { Vec::new() } else { self.instance_addresses(node.path) } {
            let address = module.address(within.as_ref(), node.item);
            let skipped = rules.iter().map(|rule| Condition::of_rule(rule, address.clone(), Status::Skipped));
            report.conditions.extend(skipped);
        }
    }

    /// The address of each instance of a call path, with no keys where the call did not get to have any.
    fn instance_addresses(&self, path: PathId) -> Vec<Option<Arc<Address>>> {
        let program = &self.setting.program;
        if let Some((caller, call)) = program.graph.path(path).caller {
            let start = program.node_of(caller, Item::Call(call));
            if self.state.nodes[start.index()].health != Health::Sound {
                let module = program.module_of(program.graph.node(start));
                let keyless = |within: Option<_>| Some(module.address(within.as_ref(), Item::Call(call)).into());
                return self.instance_addresses(caller).into_iter().map(keyless).collect();
            }
        }
        let instances = self.state.by_path[path.index()].iter().map(|&id| self.state.instance(id));
        let evaluated = instances.filter(|instance| !matches!(instance.presence, Presence::Replaced(_)));
        evaluated.map(|instance| instance.address.clone()).collect()
    }

    fn outputs(&self) -> Vec<Output> {
        let (program, root) = (&self.setting.program, self.setting.program.root());
        let outputs = root.outputs.ids().zip(&root.outputs).filter_map(|(index, output)| {
            let node = program.node_of(PathId::ROOT, Item::Output(index));
            let evaluated = self.state.instances[0].values[root.ordinal(Item::Output(index))].as_ref()?;
            let is_sound = self.state.nodes[node.index()].health == Health::Sound;
            is_sound.then(|| Output { name: output.name.text.clone(), value: evaluated.value.clone() })
        });
        let mut outputs: Vec<Output> = outputs.collect();
        outputs.sort_by(|left, right| left.name.cmp(&right.name));
        outputs
    }
}

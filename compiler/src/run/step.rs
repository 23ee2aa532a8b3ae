//! The evaluation of one node, for every instance of its module.

use hclvm_vm::diagnostic::Diagnostic;
use hclvm_vm::interp::Failure;
use hclvm_vm::limits::Halt;

use super::expansion::{Expansion, key_text};
use super::reader::Reader;
use super::state::{Findings, Instance, InstanceId, Presence, Slot};
use super::{Phase, Site};
use crate::config::{Expression, Item, Module};
use crate::graph::{Node, NodeId};

/// Reads the state, and gathers what is to be added to it.
pub(super) struct Step<'a> {
    pub reader: Reader<'a>,
    pub id: NodeId,
    pub node: &'a Node,
    pub module: &'a Module,
    pub findings: Findings,
    /// Why the whole walk must stop.
    pub stop: Option<Diagnostic>,
    /// The run's size, with what this node adds.
    pub size: usize,
    /// For a call: how each calling instance expands, and the number of its first child.
    pub expansions: Vec<(InstanceId, Expansion, InstanceId)>,
    pub children: Vec<Instance>,
}

impl<'a> Step<'a> {
    pub fn new(reader: Reader<'a>, id: NodeId) -> Self {
        let node = reader.program.graph.node(id);
        let (module, size) = (reader.program.module_of(node), reader.state.size);
        let (findings, stop, expansions, children) = Default::default();
        Self { reader, id, node, module, findings, stop, size, expansions, children }
    }

    /// The node's value in each module instance where it has one.
    pub fn run(&mut self) -> Vec<(InstanceId, Slot)> {
        if let Some(cycle) = self.reader.program.graph.cycle_at(self.id) {
            self.findings.diagnostics.push(cycle.clone());
            return Vec::new();
        }
        let state = self.reader.state;
        let mut values = Vec::new();
        for &instance in &state.by_path[self.node.path.index()] {
            let site = Site::new(instance, Some(self.node.item));
            let value = match (&state.instance(instance).presence, self.node.item) {
                (Presence::Live, item) => self.item(item, site),
                (Presence::Undecided(origins), _) => {
                    self.undecided(&site, origins);
                    None
                }
                (Presence::Replaced(supply), Item::Output(index)) => Some(self.supplied_output(index, &site, supply)),
                (Presence::Replaced(_), _) => {
                    self.findings.is_covered = true;
                    None
                }
            };
            values.extend(value.map(|value| (instance, value)));
            if self.stop.is_some() {
                break;
            }
        }
        values
    }

    fn item(&mut self, item: Item, site: Site) -> Option<Slot> {
        // The others say for themselves whether they got to the end.
        self.findings.is_covered |= matches!(item, Item::Local(_) | Item::Call(_) | Item::Check(_));
        match item {
            Item::Variable(index) => self.variable(index, site),
            Item::Local(index) => self.evaluate(&self.module.locals[index].value, &site),
            Item::Resource(index) => self.resource(&self.module.resources[index], &site),
            Item::Call(index) => self.call(index, &site),
            Item::Output(index) => self.output(&self.module.outputs[index], &site),
            Item::Check(index) => {
                self.rules(&self.module.checks[index].asserts, &site);
                None
            }
            Item::Close(index) => self.close(index, &site),
        }
    }

    pub fn is_validating(&self) -> bool {
        self.reader.state.phase == Phase::Validate
    }

    /// The value of an expression of the site's module. If it has none, its errors are reported.
    pub fn evaluate(&mut self, expression: &Expression, site: &Site) -> Option<Slot> {
        self.evaluate_with(expression, site, &[])
    }

    pub fn evaluate_with(&mut self, expression: &Expression, site: &Site, bound: &[Slot]) -> Option<Slot> {
        let program = self.reader.program;
        let module = program.graph.path(self.reader.state.instance(site.instance).path).module;
        let result = match program.compiled[module.0].code(expression) {
            Ok(code) => self.reader.run(code, site, bound),
            Err(errors) => Err(Failure::Errors(errors.to_vec())),
        };
        match result {
            Ok(slot) => return Some(slot),
            Err(Failure::Halt(halt @ (Halt::Steps(_) | Halt::Cancelled), span)) => {
                self.stop.get_or_insert_with(|| halt.diagnostic().at(span));
            }
            Err(failure) => failure.into_diagnostics().into_iter().for_each(|error| self.report(error, site)),
        }
        None
    }

    /// Adds a diagnostic, and says which instance it is about where there may be several.
    pub fn report(&mut self, diagnostic: Diagnostic, site: &Site) {
        // Thousands of instances tend to fail in the same way.
        const MOST_AT_ONE_PLACE: usize = 5;
        let found = &self.findings.diagnostics;
        let alike = found.iter().filter(|other| other.span == diagnostic.span && other.summary == diagnostic.summary);
        if alike.count() < MOST_AT_ONE_PLACE {
            let is_one_of_many = site.key.is_some() || site.instance != InstanceId::default();
            let detail = match is_one_of_many {
                true => format!("{} This is in {}.", diagnostic.detail, self.address(site)),
                false => diagnostic.detail,
            };
            self.findings.diagnostics.push(Diagnostic { detail, ..diagnostic });
        }
    }

    /// Reports an error in place of a result.
    pub fn fail<T>(&mut self, error: Diagnostic, site: &Site) -> Option<T> {
        self.report(error, site);
        None
    }

    /// The address of the site's block instance.
    pub fn address(&self, site: &Site) -> String {
        let prefix = &self.reader.state.instance(site.instance).prefix;
        let mut address = self.reader.module(site.instance).address(prefix, site.item.unwrap_or(self.node.item));
        address.extend(site.key.as_ref().filter(|key| key.is_known()).map(key_text));
        address
    }
}

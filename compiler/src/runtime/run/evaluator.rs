//! The evaluation of one node, for every instance of its module.

use hclvm_vm::diagnostic::Diagnostic;
use hclvm_vm::interp::Failure;
use hclvm_vm::limits::Halt;
use hclvm_vm::semantics::{Feature, Phase};
use hclvm_vm::value::Value;
use smallvec::SmallVec;

use super::Site;
use super::expansion::Expansion;
use super::reader::Reader;
use super::state::{Evaluated, Instance, InstanceId, LazyFindings, Presence};
use crate::address::{Address, InstanceKey};
use crate::config::{Expression, Item, Module};
use crate::program::{Node, NodeId};
use crate::runtime::inputs::Supply;

/// One for each instance of a module, of which there is mostly one.
pub(super) type Each<T> = SmallVec<[T; 1]>;

/// Reads the state, and gathers what is to be added to it.
pub(super) struct Evaluator<'a> {
    pub reader: Reader<'a>,
    pub id: NodeId,
    pub node: &'a Node,
    pub module: &'a Module,
    pub findings: LazyFindings,
    /// Why the whole walk must stop.
    pub stop: Option<Diagnostic>,
    /// The run's size, with what this node adds.
    pub size: usize,
    /// For a call: how each calling instance expands, and the number of its first child.
    pub expansions: Vec<(InstanceId, Expansion, InstanceId)>,
    pub children: Vec<Instance>,
    /// For a variable: the latest argument and what it became, as thousands of instances may be given the same.
    pub last_conversion: Option<(Value, Evaluated)>,
}

impl<'a> Evaluator<'a> {
    pub fn new(reader: Reader<'a>, id: NodeId) -> Self {
        let node = reader.program.graph.node(id);
        let (module, size) = (reader.program.module_of(node), reader.state.size);
        let (findings, stop, expansions, children) = Default::default();
        Self { reader, id, node, module, findings, stop, size, expansions, children, last_conversion: None }
    }

    /// The node's value in each module instance where it has one.
    pub fn run(&mut self) -> Each<(InstanceId, Evaluated)> {
        if let Some(cycle) = self.reader.program.graph.cycle_at(self.id) {
            self.findings.diagnostics.push(cycle.clone());
            return Each::new();
        }
        let (state, item) = (self.reader.state, self.node.item);
        let (mut live, mut values) = (Each::new(), Each::new());
        for &instance in &state.by_path[self.node.path.index()] {
            let site = Site::new(instance, Some(item));
            match (&state.instance(instance).presence, item) {
                (Presence::Live, _) => live.push(site),
                (Presence::Undecided(origins), _) => self.undecided(&site, origins),
                (
                    Presence::Replaced(supply),
                    Item::Variable(_) | Item::Local(_) | Item::Call(_) | Item::Check(_) | Item::Close(_),
                ) if self.runs_despite(supply) => live.push(site),
                (Presence::Replaced(supply), Item::Output(index)) => {
                    if self.runs_despite(supply) {
                        self.rules(&self.module.outputs[index].preconditions, &site);
                    }
                    values.push((instance, self.supplied_output(index, &site, supply)));
                }
                (Presence::Replaced(_), _) => {}
            }
        }
        for (site, evaluated) in live.iter().zip(&mut self.item(&live)) {
            if let Some(evaluated) = evaluated.take() {
                values.push((site.instance, evaluated));
            }
        }
        values
    }

    /// Whether a module that this replaces still runs, all but its resources and the values of its outputs.
    pub fn runs_despite(&self, replacement: &Supply) -> bool {
        replacement.kind.is_mock() && self.module.engine.has(Feature::OverriddenModulesRun)
    }

    fn item(&mut self, sites: &[Site]) -> Each<Option<Evaluated>> {
        let (module, item) = (self.module, self.node.item);
        match item {
            Item::Variable(index) => self.variable(index, sites),
            Item::Local(index) => self.local(&module.locals[index].value, sites),
            Item::Resource(index) => self.resource(&module.resources[index], sites),
            Item::Call(index) => self.each(sites, |evaluator, site| evaluator.call(index, site)),
            Item::Output(index) => self.each(sites, |evaluator, site| evaluator.output(&module.outputs[index], site)),
            Item::Check(index) => self.each(sites, |evaluator, site| {
                evaluator.rules(&module.checks[index].asserts, site);
                None
            }),
            Item::Close(index) => self.each(sites, |evaluator, site| evaluator.close(index, site)),
        }
    }

    /// Instances that read the very same values share the result. Most of a module's locals read only its defaults
    /// and its own files.
    fn local(&mut self, value: &Expression, sites: &[Site]) -> Each<Option<Evaluated>> {
        let compiled = &self.reader.program.linked(self.node.path).folder.compiled;
        let code = if sites.len() > 1 { compiled.code(value).ok() } else { None };
        let repeatable = code.filter(|code| code.chunk.is_repeatable());
        let mut last: Option<(&Site, Evaluated)> = None;
        self.each(sites, |evaluator, site| {
            if let Some((code, (earlier, result))) = repeatable.zip(last.as_ref())
                && evaluator.reader.reads_alike(code, earlier, site)
            {
                return Some(result.clone());
            }
            let result = evaluator.evaluate(value, site)?;
            last = repeatable.map(|_| (site, result.clone()));
            Some(result)
        })
    }

    /// Does some work for each job, until the walk must stop.
    pub fn each<J, T>(
        &mut self,
        jobs: impl IntoIterator<Item = J>,
        mut work: impl FnMut(&mut Self, J) -> Option<T>,
    ) -> Each<Option<T>> {
        let context = self.reader.context;
        let do_job = |job| {
            if self.stop.is_some() {
                return None;
            }
            context.metered(|| work(self, job)).unwrap_or_else(|halt| {
                self.stop.get_or_insert_with(|| halt.diagnostic().at(self.module.span(self.node.item)));
                None
            })
        };
        jobs.into_iter().map(do_job).collect()
    }

    pub fn is_validating(&self) -> bool {
        self.reader.semantics().phase == Phase::Validate
    }

    /// The value of an expression of the site's module. If it has none, its errors are reported.
    pub fn evaluate(&mut self, expression: &Expression, site: &Site) -> Option<Evaluated> {
        self.evaluate_with(expression, site, &[])
    }

    pub fn evaluate_with(&mut self, expression: &Expression, site: &Site, bound: &[Evaluated]) -> Option<Evaluated> {
        let module = self.reader.module(site.instance);
        let result = match module.folder.compiled.code(expression) {
            Ok(code) => self.reader.run(code, site, bound),
            Err(errors) => Err(Failure::Errors(errors.to_vec())),
        };
        // Resources and modules gather their values outside the VM, so a bare reference can be past the limits.
        let within_limits = |evaluated: Evaluated| match self.reader.context.limits.check(&evaluated.value) {
            Ok(()) => Ok(evaluated),
            Err(halt) => Err(Failure::Halt(halt, expression.span())),
        };
        match result.and_then(within_limits) {
            Ok(evaluated) => return Some(evaluated),
            Err(Failure::Halt(halt @ (Halt::Steps(_) | Halt::Memory(_) | Halt::Cancelled), span)) => {
                self.stop.get_or_insert_with(|| halt.diagnostic().at(span));
            }
            Err(failure) => failure.into_diagnostics().into_iter().for_each(|error| self.report(error, site)),
        }
        None
    }

    /// Adds a diagnostic, and says which instance it is about where there may be several.
    pub fn report(&mut self, mut diagnostic: Diagnostic, site: &Site) {
        // Thousands of instances tend to fail in the same way.
        const MOST_AT_ONE_PLACE: usize = 5;
        let found = &self.findings.diagnostics;
        let alike = found.iter().filter(|other| other.span == diagnostic.span && other.code == diagnostic.code);
        if alike.count() < MOST_AT_ONE_PLACE {
            if site.item.is_some() && (site.key.is_some() || site.instance != InstanceId::default()) {
                diagnostic.detail += &format!(" This is in {}.", self.address(site));
            }
            if diagnostic.is_error() {
                let position = self.findings.diagnostics.len();
                self.findings.error_sites.push((position, site.clone()));
            }
            self.findings.diagnostics.push(diagnostic);
        }
    }

    /// Reports an error in place of a result.
    pub fn fail<T>(&mut self, error: Diagnostic, site: &Site) -> Option<T> {
        self.report(error, site);
        None
    }

    /// The address of the site's block instance.
    pub fn address(&self, site: &Site) -> Address {
        let within = self.reader.state.instance(site.instance).address.as_ref();
        let block = self.reader.module(site.instance).address(within, site.item.unwrap_or(self.node.item));
        Address { key: site.key.as_ref().and_then(InstanceKey::new), ..block }
    }
}

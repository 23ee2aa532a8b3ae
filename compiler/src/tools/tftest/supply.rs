//! Turns mocks and overrides into the supplied values of a run.

use foldhash::{HashMap, HashSet};
use hclvm_vm::diagnostic::{Code, Diagnosed, Diagnostic, Severity, did_you_mean};
use hclvm_vm::semantics::{Feature, Phase};
use hclvm_vm::value::Value;

use super::file::{RunBlock, TestFile};
use super::mock::{Override, Provider, Values};
use super::variables::TestScope;
use crate::address::{Address, Mode};
use crate::config::{Item, Resource};
use crate::program::{Node, Program};
use crate::runtime::inputs::{MadeUpText, Supplied, Supply, SupplyKind};

/// Supplies one run.
pub(super) struct Supplier<'a> {
    pub program: &'a Program,
    pub file: &'a TestFile,
    pub run: &'a RunBlock,
    pub scope: &'a TestScope<'a>,
    pub made_up: MadeUpText,
}

impl<'a> Supplier<'a> {
    pub fn supplied(&self) -> Diagnosed<Supplied> {
        self.check_providers()?;
        self.check_targets()?;
        let mut supplied =
            Supplied { made_up: self.made_up, replaced_providers: self.replaced_providers(), ..Supplied::default() };
        let mut own: HashMap<Address, Vec<&Override>> = HashMap::default();
        for written in self.file.overrides.iter().chain(&self.run.overrides) {
            own.entry(written.target.address.block()).or_default().push(written);
        }
        if own.is_empty() && !self.file.has_mock_providers() {
            return Ok(supplied);
        }
        for node in blocks(self.program) {
            let address = self.program.address(node);
            let resource = resource(self.program, node);
            let mock = resource.and_then(|resource| self.provider_of(node, resource)?.mock.as_ref());
            let mut add = |address: &Address, values: Option<&Values>, default_during: Option<Phase>| {
                let during = values.and_then(|values| values.during).or(default_during);
                let supply = self.supply(resource, values, during)?;
                supplied.by_address.insert(address.clone(), supply);
                Diagnosed::Ok(())
            };
            // Each takes the place of those before it, whole.
            if let Some((mock, resource)) = mock.zip(resource) {
                let defaults = mock.defaults.iter().find(|(ty, _)| *ty == resource.kind());
                add(&address, defaults.map(|(_, values)| values), mock.during)?;
                for Override { target, values } in mock
                    .overrides
                    .iter()
                    .rev()
                    .filter(|it| it.target.address.block() == address && self.has_keys(node, it))
                {
                    add(&target.address, Some(values), mock.during)?;
                }
            }
            for Override { target, values } in
                own.get(&address).into_iter().flatten().filter(|it| self.has_keys(node, it))
            {
                add(&target.address, Some(values), None)?;
            }
        }
        Ok(supplied)
    }

    /// Whether an override has a key for each repeated call on the way to its target. Terraform ignores it if not.
    fn has_keys(&self, node: &Node, Override { target, .. }: &Override) -> bool {
        // Where a target can have no key, it stands for every instance.
        if !self.program.engine().has(Feature::InstanceOverrides) {
            return true;
        }
        let mut calls = self.program.calls_above(node).zip(target.address.calls());
        calls.all(|(call, written)| call.repetition.expression().is_none() || written.key.is_some())
    }

    /// Refuses an override of nothing in this run's module, where that is more than a warning.
    fn check_targets(&self) -> Diagnosed<()> {
        if !self.program.engine().has(Feature::StrictOverrides) {
            return Ok(());
        }
        let overrides = self.file.overrides.iter().chain(&self.run.overrides);
        let strays = strays(overrides, std::iter::once(self.program));
        let errors = Vec::from_iter(strays.into_iter().map(|stray| Diagnostic { severity: Severity::Error, ..stray }));
        if errors.is_empty() { Ok(()) } else { Err(errors) }
    }

    fn check_providers(&self) -> Diagnosed<()> {
        let is_defined = |address: &str| self.file.providers.iter().any(|provider| provider.address == address);
        let Some(missing) = self.run.providers.passed().find(|address| !is_defined(address)) else { return Ok(()) };
        let detail = format!("This file has no provider or mock_provider block for {missing}.");
        Err(vec![
            Diagnostic::error(Code::MissingProviderDefinition, detail)
                .titled(format!("Missing provider definition for {missing}"))
                .at(self.run.span),
        ])
    }

    /// The root module's `provider` blocks that the file replaces. A run with `providers` gets only those that it names.
    fn replaced_providers(&self) -> Vec<String> {
        let own = self.program.root().provider_blocks.names();
        own.filter(|address| self.provider(address).is_some()).map(str::to_owned).collect()
    }

    /// The file's block for one of the root module's provider configurations.
    fn provider(&self, address: &str) -> Option<&'a Provider> {
        let address = if self.run.providers.is_empty() { address } else { self.run.providers.outside(address)? };
        self.file.providers.iter().find(|provider| provider.address == address)
    }

    /// Whether one of the file's blocks configures the provider of a resource.
    pub fn is_used(&self, provider: &Provider) -> bool {
        self.users(provider).next().is_some()
    }

    /// The resources that a block serves.
    pub fn users(&self, provider: &Provider) -> impl Iterator<Item = &'a Node> {
        let serving = |node| self.provider_of(node, resource(self.program, node)?);
        blocks(self.program).filter(move |node| serving(node).is_some_and(|it| it.address == provider.address))
    }

    /// The block that serves a resource, through the `providers` of each call above it and of the run.
    fn provider_of(&self, node: &Node, resource: &Resource) -> Option<&'a Provider> {
        let written = resource.provider_configuration();
        let calls = self.program.calls_above(node);
        let address = calls.fold(written.as_str(), |inside, call| call.providers.outside(inside).unwrap_or(inside));
        self.provider(address)
    }

    fn supply(&self, resource: Option<&Resource>, values: Option<&Values>, during: Option<Phase>) -> Diagnosed<Supply> {
        let written = values.and_then(|values| values.object.as_ref());
        let object = written.map(|object| self.scope.object(object)).transpose()?;
        // `override_during = plan` does nothing for a type with no `mock_resource`.
        let is_early =
            values.is_some() && during == Some(Phase::Plan) || self.program.engine().has(Feature::MocksInPlans);
        let is_late = resource.is_some_and(|resource| resource.mode == Mode::Managed) && !is_early;
        Ok(Supply {
            value: object.unwrap_or_else(|| Value::object::<Value>([])),
            span: written.map(|object| object.span()),
            kind: if is_late { SupplyKind::LateMock } else { SupplyKind::Mock },
        })
    }
}

/// The resources and module calls of a whole tree.
fn blocks(program: &Program) -> impl Iterator<Item = &Node> {
    let nodes = program.graph().ids().map(|id| program.graph().node(id));
    nodes.filter(|node| matches!(node.item, Item::Resource(_) | Item::Call(_)))
}

fn resource<'a>(program: &'a Program, node: &Node) -> Option<&'a Resource> {
    let Item::Resource(index) = node.item else { return None };
    Some(&program.module_of(node).resources[index])
}

/// Warns of each override of a file that names nothing in any of the programs that it runs.
pub(super) fn stray_overrides<'a>(file: &TestFile, programs: impl Iterator<Item = &'a Program>) -> Vec<Diagnostic> {
    let overrides = file.overrides.iter().chain(file.runs.iter().flat_map(|run| &run.overrides));
    strays(overrides, programs)
}

fn strays<'a, 'o>(
    overrides: impl Iterator<Item = &'o Override>,
    programs: impl Iterator<Item = &'a Program>,
) -> Vec<Diagnostic> {
    let mut overrides = overrides.peekable();
    if overrides.peek().is_none() {
        return Vec::new();
    }
    let (mut known, mut absent) = (HashSet::default(), Vec::new());
    for (program, node) in programs.flat_map(|program| blocks(program).map(move |node| (program, node))) {
        if matches!(node.item, Item::Call(call) if program.callee(node.path, call).is_none()) {
            absent.push(program.address(node));
        }
        known.insert(program.address(node));
    }
    let warning = |Override { target, .. }: &Override| {
        let block = target.address.block();
        (!known.contains(&block) && !block.calls().any(|call| absent.contains(call))).then(|| {
            let warning = Diagnostic::warning(Code::InvalidOverrideTarget, format!("Nothing has the address {block}."));
            let names = Vec::from_iter(known.iter().map(Address::to_string));
            warning.at(target.span).hint(did_you_mean(&block.to_string(), names.iter().map(String::as_str)))
        })
    };
    overrides.filter_map(warning).collect()
}

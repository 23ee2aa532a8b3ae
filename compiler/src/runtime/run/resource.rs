//! Resources: each instance goes through its preconditions, its arguments, its provider and its postconditions.

use std::cell::OnceCell;
use std::hash::BuildHasher;
use std::rc::Rc;

use foldhash::quality::FixedState;
use hclvm_vm::diagnostic::{Code, Diagnostic};
use hclvm_vm::semantics::{Feature, Phase};
use hclvm_vm::types::Type;
use hclvm_vm::value::{Marks, Origins, Unknown, Value};

use super::Site;
use super::arguments::{Configuration, InModule};
use super::evaluator::{Each, Evaluator};
use super::expansion::Expansion;
use super::history::Instance;
use super::misplaced;
use super::state::{Evaluated, Trust};
use super::targets::gather_present;
use crate::address::Mode;
use crate::config::{ConditionKind, Item, Need, Resource};
use crate::program::Binding;
use crate::runtime::inputs::SupplyKind;
use crate::runtime::providers::{AppliedFiles, Change, Mock, Model, Prior, Request, Response};

/// What all instances of a resource share.
#[derive(Clone, Copy)]
struct Shared<'a> {
    resource: &'a Resource,
    binding: Option<&'a Binding>,
    model: Option<&'static Model>,
    /// For a data source, what becomes of the resources that it waits for.
    awaited: Change,
    applied_files: &'a OnceCell<Rc<AppliedFiles>>,
}

impl Evaluator<'_> {
    /// No instance is evaluated unless the block expands in every module instance.
    pub(super) fn resource(&mut self, resource: &Resource, sites: &[Site]) -> Each<Option<Evaluated>> {
        let expansions = self.each(sites, |evaluator, site| evaluator.expand(&resource.repetition, site, 0));
        let Some(expansions) = expansions.into_iter().collect::<Option<Each<_>>>() else {
            sites.iter().for_each(|site| self.skip(&resource.rules, site));
            return Each::new();
        };
        let Item::Resource(index) = self.node.item else { return Each::new() };
        let binding = self.reader.program.linked(self.node.path).bindings[index.index()].as_ref();
        let model =
            binding.and_then(|it| Model::find(&it.candidate.provider().source, resource.mode, &resource.ty.text));
        let awaited = if resource.mode == Mode::Data { self.awaited_change(resource) } else { Change::None };
        let shared = Shared { resource, binding, model, awaited, applied_files: &OnceCell::new() };
        self.each(sites.iter().zip(&expansions), |evaluator, (site, expansion)| {
            evaluator.instances(shared, site, expansion)
        })
    }

    fn instances(&mut self, shared: Shared, site: &Site, expansion: &Expansion) -> Option<Evaluated> {
        if let Expansion::Undecided(origins) = expansion {
            self.undecided(site, origins);
        }
        // Its type counts in `on ? it : other`.
        if let (Expansion::Disabled, Some(binding)) = (expansion, shared.binding) {
            return Some(Evaluated::exact(Value::null(binding.schema.ty().clone())));
        }
        let mut trust = Trust::Exact;
        let (mut instances, mut absent) = (Vec::new(), Vec::new());
        for instance in expansion.sites(site) {
            if let Some(address) = self.left_out(&instance) {
                let earlier = self.reader.history.instances.get(&address);
                absent.extend(earlier.is_none().then_some(instances.len()));
                instances.push(earlier.map_or_else(|| Value::unknown(Type::Dynamic), |it| it.value.clone()));
                continue;
            }
            let evaluated =
                self.instance(shared, instance).unwrap_or_else(|| Evaluated::exact(Value::unknown(Type::Dynamic)));
            trust = trust.max(evaluated.trust);
            instances.push(evaluated.value);
            if self.stop.is_some() {
                return None;
            }
        }
        Some(Evaluated::new(gather_present(expansion, instances, &absent), trust))
    }

    fn instance(&mut self, shared: Shared, mut site: Site) -> Option<Evaluated> {
        let resource = shared.resource;
        let first_after = resource.rules.partition_point(|rule| rule.kind == ConditionKind::Precondition);
        let (before, after) = resource.rules.split_at(first_after);
        let may_go_on = self.rules(before, &site);
        let planned = self.findings.instances.len();
        site.this = may_go_on.then(|| self.configure(shared, &site)).flatten();
        if site.this.is_none() {
            self.skip(after, &site);
            return None;
        }
        let is_new = self.findings.instances.get(planned).is_some_and(|(_, it)| it.before.is_none() || it.is_replaced);
        self.provision(resource, is_new, &site);
        self.rules(after, &site);
        site.this
    }

    /// Evaluates the arguments of provisioners, for their errors. A plan does not.
    fn provision(&mut self, resource: &Resource, is_new: bool, site: &Site) {
        let least = match self.reader.semantics().phase {
            Phase::Validate => Need::ToValidate,
            Phase::Apply if is_new => Need::ToCreate,
            _ => return,
        };
        for argument in resource.provisioning.iter().filter(|argument| argument.need >= least) {
            self.evaluate(&argument.value, site);
        }
    }

    fn configure(&mut self, shared: Shared, site: &Site) -> Option<Evaluated> {
        let (resource, mode) = (shared.resource, shared.resource.mode);
        let (address, supply) = self.supply(site);
        let (name, is_mocked) = (address.to_string(), supply.is_some_and(|supply| supply.kind.is_mock()));
        let keeps_ephemeral = mode == Mode::Ephemeral;
        let mut scope = InModule { evaluator: self, site, reads_files: true };
        let mut configuration = Configuration::new(&mut scope);
        (configuration.keeps_ephemeral, configuration.is_mocked) = (keeps_ephemeral, is_mocked);
        let configured = configuration.body(&resource.arguments, shared.binding, &name, resource.span)?;
        let trust = configuration.trust;
        // When Terraform validates, it evaluates the arguments and then forgets them. It may keep their types.
        if self.is_validating() {
            let is_typed = self.module.engine.has(Feature::TypedValidation) && site.key.is_none() && !keeps_ephemeral;
            return Some(Evaluated::exact(match shared.binding {
                _ if !is_typed => Value::unknown(Type::Dynamic),
                Some(binding) => binding.schema.unknown().clone(),
                None => Unknown::new(Type::Dynamic, Origins::of_schema()).into(),
            }));
        }
        if mode == Mode::Action {
            return Some(Evaluated::new(configured, trust));
        }
        if is_mocked && mode == Mode::Ephemeral {
            let error = Diagnostic::error(Code::MockedEphemeralResource, format!("A mock cannot open {name}."));
            return self.fail(error.at(resource.span), site);
        }
        let (former_address, prior) = self.prior(resource, &address, site).unzip();
        let applied_files =
            || shared.applied_files.get_or_init(|| AppliedFiles::new(|ty| self.applied(ty)).into()).clone();
        let text = self.reader.inputs.supplied.made_up;
        let mock = supply.filter(|_| is_mocked);
        let mock = mock.map(|it| Mock { values: &it.value, is_early: it.kind == SupplyKind::Mock, text });
        let seeded_by = match mock {
            Some(mock) if mock.is_repeatable() => (resource.ty.text.as_str(), 0),
            _ => (name.as_str(), self.reader.history.serial),
        };
        let request = Request {
            address: &name,
            mode,
            configured: &configured,
            ignored: &resource.ignored,
            mock,
            prior,
            given: supply.filter(|_| !is_mocked).map(|supply| &supply.value),
            upstream: if mode == Mode::Managed && prior.is_some() {
                self.triggered_change(resource, &address, site)
            } else {
                shared.awaited
            },
            applied_files: if self.may_have_applied() { Some(&applied_files) } else { None },
            seed: FixedState::default().hash_one(seeded_by),
            context: self.reader.context,
        };
        let is_from_file = request.given.is_some() || matches!(prior, Some(Prior::State(_) | Prior::Plan(_)));
        let response = misplaced::check(&request, shared.binding)
            .and_then(|()| request.respond(shared.binding.map(|it| &*it.schema), shared.model));
        let Response { value, change, is_replaced } = match response {
            Ok(response) => response,
            Err(error) => return self.fail(error.at(supply.and_then(|it| it.span).unwrap_or(resource.span)), site),
        };
        let trust = match shared.binding {
            None => Trust::Guessed,
            Some(binding) if is_from_file && has_untyped_collection(binding, &value, &configured) => {
                trust.max(Trust::Supplied)
            }
            Some(_) => trust,
        };
        if mode == Mode::Managed {
            self.findings.change = self.findings.change.max(change);
            if self.reader.semantics().is_test || self.has_priors() {
                let before = former_address.zip(prior.map(|prior| prior.value().clone()));
                let instance = Instance { value: value.clone(), configured, before, change, is_replaced, is_mocked };
                self.findings.instances.push((address, instance));
            }
        }
        Some(Evaluated::new(value.marked(if keeps_ephemeral { Marks::EPHEMERAL } else { Marks::NONE }), trust))
    }
}

/// Whether a file gave an attribute of no fixed type a collection, whose own type JSON may have lost.
fn has_untyped_collection(binding: &Binding, instance: &Value, configured: &Value) -> bool {
    let is_configured =
        |value: &Value| configured.elements().unwrap_or_default().iter().any(|it| it.equals(value) == Some(true));
    let attributes = instance.unmarked().as_record().into_iter().flat_map(|record| record.iter());
    let mut untyped = attributes.filter(|(name, _)| binding.schema.member(name).is_none_or(|it| it.ty.has_dynamic()));
    untyped.any(|(_, value)| value.unmarked().elements().is_some() && !is_configured(value))
}

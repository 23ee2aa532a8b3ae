//! All that a run configures, in a form that can be compared with that of another version.

use std::hash::Hash;
use std::sync::Arc;

use arcstr::ArcStr;
use foldhash::HashSet;
use hclvm_vm::diagnostic::Diagnostic;
use hclvm_vm::id::Id;
use hclvm_vm::source::Span;
use hclvm_vm::stack;
use hclvm_vm::types::{Type, convert};
use hclvm_vm::value::{Marks, Origins, Unknown, Value, View};

use super::identity::{Identifier, Place, Sketches, fingerprint, identified, mix};
use super::state::{Evaluated, Health, InstanceId, Presence};
use super::walk::{AfterFailure, Walk};
use super::{Definition, Run, Site};
use crate::address::{Address, InstanceKey, Kind, Mode};
use crate::config::schema::{Schema, looks_secret};
use crate::config::{Argument, Arguments, Call, Item, Nested, ProviderBlock, Repetition, Resource, is_local_source};
use crate::program::{NodeId, PathId, Program};
use crate::report::{Report, Status};

/// A report, and what is behind it.
#[derive(Default)]
pub(crate) struct Snapshot {
    pub report: Report,
    /// Every instance of a resource, a provider and a remote module.
    pub instances: Vec<Configured>,
    /// The conditions that are not known offline: what each guards, and the identity of its value.
    pub undecided: Vec<(Address, Option<u64>)>,
    /// Each error, with the block that raised it.
    pub raised: Vec<(Address, Diagnostic)>,
    /// The blocks that failed or were skipped, with no keys.
    pub unreached: Vec<Address>,
    /// The module instances that were not looked into.
    pub opaque: Vec<Address>,
    pub sketches: Sketches,
}

/// One instance, or a whole block whose instances are not known.
pub(crate) struct Configured {
    pub address: Address,
    /// An object of its arguments and nested blocks, less those that are null. What may be a secret is concealed.
    pub arguments: Value,
    pub schema: Option<Arc<Schema>>,
    pub is_undecided: bool,
}

impl Run {
    /// Evaluates every node, as [`Run::evaluate`] does. `rename` gives the address that identifies an instance.
    pub(crate) fn snapshot(&mut self, identifier: &mut Identifier, rename: &dyn Fn(&Address) -> Address) -> Snapshot {
        let program = self.program().clone();
        let mut taker = Taker { program: &program, identifier, rename, snapshot: Snapshot::default() };
        if !program.has_errors() && !self.inputs().diagnostics.iter().any(|diagnostic| diagnostic.is_error()) {
            stack::ensure(|| taker.all(self));
        }
        let sketches = std::mem::take(&mut taker.identifier.sketches);
        let mut snapshot = Snapshot { report: self.evaluate(), sketches, ..taker.snapshot };
        // Terraform's validation finds faults in blocks that have no instance.
        let known: HashSet<_> = snapshot.raised.iter().map(|(_, error)| error.span).collect();
        let errors = snapshot.report.diagnostics.iter().filter(|it| it.is_error() && !known.contains(&it.span));
        snapshot.raised.extend(errors.filter_map(|error| Some((block_before(&program, error.span?)?, error.clone()))));
        snapshot
    }
}

struct Taker<'a> {
    program: &'a Program,
    identifier: &'a mut Identifier,
    rename: &'a dyn Fn(&Address) -> Address,
    snapshot: Snapshot,
}

/// The sites of a block's instances, or one that stands for them all.
enum Instances {
    Listed(Vec<Site>),
    /// With the value of `count` or `for_each`.
    Undecided(Box<Site>, Value),
}

impl Taker<'_> {
    /// Evaluates one node at a time, so that its unknowns have identities before another reads them.
    fn all(&mut self, run: &mut Run) {
        for id in self.program.graph.in_order(self.program.graph.ids()) {
            let (setting, after_failure) = (&run.setting, AfterFailure::Skip);
            let settled =
                Walk { setting, context: &setting.context(), state: &mut run.state, after_failure }.require([id]);
            let node = self.program.graph.node(id);
            if let Err(halt) = settled {
                return self.snapshot.raised.push((self.program.address(node), halt));
            }
            let outcome = &run.state.nodes[id.index()];
            if outcome.health != Health::Sound {
                let block = self.program.address(node);
                let errors = outcome.findings.diagnostics.iter().filter(|diagnostic| diagnostic.is_error());
                self.snapshot.raised.extend(errors.map(|error| (block.clone(), error.clone())));
                self.snapshot.unreached.push(block);
                continue;
            }
            for instance in live_instances(run, node.path) {
                self.node(run, id, Site::new(instance, Some(node.item)));
            }
        }
        for instance in live_instances(run, PathId::ROOT) {
            self.providers(run, &Site::new(instance, None));
        }
    }

    fn node(&mut self, run: &mut Run, id: NodeId, site: Site) {
        let node = self.program.graph.node(id);
        let (module, item) = (self.program.module_of(node), node.item);
        let address = module.address(run.module_address(&site), item);
        let ordinal = module.ordinal(item);
        let value = run.state.instance(site.instance).values[ordinal].as_ref().map(|evaluated| evaluated.value.clone());
        let value = match (item, value) {
            // One that OpenTofu's `enabled` has switched off is null.
            (Item::Resource(index), Some(value)) if !value.is_null() => {
                Some(self.resource(run, id, index, &site, &value))
            }
            (Item::Call(index), Some(value)) => Some(self.call(run, index, &site, &value)),
            (Item::Close(index), value) => {
                self.close(run, index, &site);
                value.map(|value| identified(&value, self.identity(&address, ())))
            }
            (_, Some(value)) if fingerprint(&value).is_none() => Some(self.defined(run, &site, item, &address, value)),
            (_, value) => value,
        };
        if let (Some(evaluated), Some(value)) = (&mut run.state.instances[site.instance.0].values[ordinal], &value) {
            evaluated.value = value.clone();
        }
        if !matches!(item, Item::Resource(_)) {
            self.rules(run, id, &Site { this: value.map(Evaluated::exact), ..site }, &address);
        }
    }

    fn identity(&self, address: &Address, more: impl Hash) -> u64 {
        mix(0, ((self.rename)(address), more))
    }

    /// Identifies the value of a variable, a local or an output.
    fn defined(&mut self, run: &Run, site: &Site, item: Item, address: &Address, value: Value) -> Value {
        // A type can drop attributes and fill others in.
        let constraint = match item {
            Item::Variable(index) => Some(&run.module(site).variables[index].constraint),
            Item::Output(index) => run.module(site).outputs[index].constraint.as_ref(),
            _ => None,
        };
        let reshapes = constraint.filter(|it| !it.ty().is_primitive() && *it.ty() != Type::Dynamic);
        let identity = match (run.definition(site, item), reshapes) {
            (Some(Definition::Expression(site, expression)), None) => {
                return self.identifier.identify(value, &expression, Place::new(run, &site));
            }
            (Some(Definition::Expression(site, expression)), _) => {
                self.identifier.derivation(&expression, Place::new(run, &site))
            }
            _ => Some(self.identity(address, ())),
        };
        let identity = identity.map(|steps| reshapes.map_or(steps, |it| mix(steps, format!("{it:?}"))));
        identity.map_or(value.clone(), |identity| identified(&value, identity))
    }

    fn rules(&mut self, run: &Run, id: NodeId, site: &Site, address: &Address) {
        if run.state.nodes[id.index()].findings.conditions.iter().all(|it| it.status != Status::Unknown) {
            return;
        }
        for rule in run.module(site).rules(self.program.graph.node(id).item) {
            let value = self.identifier.value(&rule.condition, Place::new(run, site));
            if !value.is_known() {
                self.snapshot.undecided.push((address.clone(), fingerprint(&value)));
            }
        }
    }

    fn instances(&mut self, run: &Run, repetition: &Repetition, site: &Site) -> Instances {
        let Some(expression) = repetition.expression() else { return Instances::Listed(vec![site.clone()]) };
        let value = self.identifier.value(expression, Place::new(run, site));
        let at = |key, element: Option<Value>| Site {
            key: Some(key),
            element: element.map(Evaluated::exact),
            ..site.clone()
        };
        let listed = match repetition {
            Repetition::Count(_) => {
                let count = convert(value.unmarked(), &Type::Number).ok().and_then(|it| it.as_number()?.to_i64());
                count.map(|count| (0..count as usize).map(|index| at(index.into(), None)).collect())
            }
            _ => {
                let as_set = convert(&value, &Type::set(Type::String)).ok().filter(|it| it.is_wholly_known());
                let collection = if value.as_record().is_some() { Some(&value) } else { as_set.as_ref() };
                let entries =
                    collection.and_then(|it| Some(it.elements()?.iter().enumerate().map(move |entry| (it, entry))));
                entries.map(|all| {
                    all.map(|(it, (position, element))| at(it.key_at(position), Some(element.clone()))).collect()
                })
            }
        };
        match listed {
            Some(sites) => Instances::Listed(sites),
            None => Instances::Undecided(at(part_of(&value, "key"), Some(part_of(&value, "value"))).into(), value),
        }
    }

    /// Records the instances of a resource, and gives its value with identities.
    fn resource(&mut self, run: &Run, id: NodeId, index: Id<Resource>, site: &Site, value: &Value) -> Value {
        let node = self.program.graph.node(id);
        let module = self.program.linked(node.path);
        let (resource, schema) =
            (&module.resources[index], module.bindings[index.index()].as_ref().map(|it| &it.schema));
        let block = Address::new(resource.kind(), &resource.name.text).within(run.module_address(site));
        let (written, calls) = (resource.provider_configuration(), self.program.calls_above(node));
        let provider = calls.fold(written.as_str(), |inside, call| call.providers.outside(inside).unwrap_or(inside));
        let configure = |taker: &mut Self, site: &Site| {
            let mut arguments = taker.arguments(&resource.arguments, schema.map(|it| &**it), Place::new(run, site));
            arguments.push(("provider".into(), provider.into()));
            arguments
        };
        let sites = match self.instances(run, &resource.repetition, site) {
            Instances::Listed(sites) => sites,
            Instances::Undecided(site, repeated) => {
                let mut arguments = configure(self, &site);
                arguments.push((repetition_name(&resource.repetition).into(), repeated));
                let arguments = Value::object(arguments);
                let value = identified(value, self.identity(&block, fingerprint(&arguments)));
                self.rules(run, id, &Site { this: Some(Evaluated::exact(part_of(&value, "self"))), ..*site }, &block);
                self.record(block, arguments, schema.cloned(), true);
                return value;
            }
        };
        let mut sites = sites.into_iter();
        for_each_instance(&resource.repetition, value, |planned| {
            let Some(site) = sites.next() else { return planned.clone() };
            let address = Address { key: site.key.as_ref().and_then(InstanceKey::new), ..block.clone() };
            let arguments = Value::object(configure(self, &site));
            // What a data source gives follows from its arguments. What a resource is given stays what it was.
            let source = (resource.mode != Mode::Managed).then(|| fingerprint(&arguments));
            let planned = with_identified_output(resource, planned, &arguments);
            let planned = identified(&planned, self.identity(&address, source));
            self.rules(run, id, &Site { this: Some(Evaluated::exact(planned.clone())), ..site }, &address);
            self.record(address, arguments, schema.cloned(), false);
            planned
        })
    }

    fn record(&mut self, address: Address, arguments: Value, schema: Option<Arc<Schema>>, is_undecided: bool) {
        self.snapshot.instances.push(Configured { address, arguments, schema, is_undecided });
    }

    /// Gives each instance of a call an `each.value` with identities, and identifies the outputs of an absent module.
    fn call(&mut self, run: &mut Run, index: Id<Call>, site: &Site, value: &Value) -> Value {
        let module = self.program.linked(run.state.instance(site.instance).path);
        let (call, block) = (&module.calls[index], module.address(run.module_address(site), Item::Call(index)));
        let origin = fingerprint(&Value::object(self.origin(run, call, site)));
        let Instances::Listed(sites) = self.instances(run, &call.repetition, site) else {
            return identified(value, self.identity(&block, origin));
        };
        for own in &sites {
            if let Some(child) = run.child(site, &call.name.text, own.key.as_ref())
                && let Some(Site { element: Some(element), .. }) = &mut run.state.instances[child.instance.0].caller
            {
                element.value = own.element.as_ref().map_or(&element.value, |it| &it.value).clone();
            }
        }
        let mut keys = sites.iter().map(|site| site.key.as_ref().and_then(InstanceKey::new));
        for_each_instance(&call.repetition, value, |outputs| {
            identified(outputs, self.identity(&Address { key: keys.next().flatten(), ..block.clone() }, origin))
        })
    }

    fn origin(&mut self, run: &Run, call: &Call, site: &Site) -> Vec<(Value, Value)> {
        let written = [("source", Some(&call.source)), ("version", call.version.as_ref())];
        let present = written.into_iter().filter_map(|(name, expression)| Some((name, expression?)));
        present.map(|(name, it)| (name.into(), self.identifier.value(it, Place::new(run, site)))).collect()
    }

    /// Records the arguments of a call, unless what they lead to can be compared in their place.
    fn close(&mut self, run: &Run, index: Id<Call>, site: &Site) {
        let path = run.state.instance(site.instance).path;
        let module = self.program.linked(path);
        let (call, block) = (&module.calls[index], module.address(run.module_address(site), Item::Call(index)));
        let child = self.program.graph.child(path, index);
        let is_local = self.program.callee(path, index).is_some_and(|callee| is_local_source(&callee.source));
        let site = &Site::new(site.instance, Some(Item::Call(index)));
        let (sites, repeated) = match self.instances(run, &call.repetition, site) {
            Instances::Listed(_) if is_local => return,
            Instances::Listed(sites) => (sites, None),
            Instances::Undecided(site, repeated) => (vec![*site], Some(repeated)),
        };
        for own in sites {
            let mut arguments = self.origin(run, call, site);
            let place = Place::new(run, &own);
            for Argument { name, value } in call.arguments.iter() {
                let is_secret = match child.and_then(|child| self.program.linked(child).variable(&name.text)) {
                    Some(variable) => variable.is_secret(),
                    None => names_credential(&name.text),
                };
                arguments
                    .push((name.text.as_str().into(), concealed_if(is_secret, self.identifier.value(value, place))));
            }
            if let Some(repeated) = &repeated {
                arguments.push((repetition_name(&call.repetition).into(), repeated.clone()));
                let contents = child.map(|child| Unknown {
                    identity: Some(self.text_below(child)),
                    ..Unknown::new(Type::Dynamic, Origins::default())
                });
                arguments.extend(contents.map(|contents| ("(files)".into(), contents.into())));
            }
            let address = Address { key: own.key.as_ref().and_then(InstanceKey::new), ..block.clone() };
            if child.is_none() || repeated.is_some() {
                self.snapshot.opaque.push(address.clone());
            }
            self.record(address, Value::object(arguments), None, repeated.is_some());
        }
    }

    /// A hash of the files of a module and of all that it calls.
    fn text_below(&self, path: PathId) -> u64 {
        let own = self.program.linked(path).files.iter().fold(0, |hash, file| mix(hash, file.text()));
        self.program
            .graph
            .path(path)
            .children
            .iter()
            .flatten()
            .fold(own, |hash, &child| mix(hash, self.text_below(child)))
    }

    /// A provider's configuration is recorded as `provider.aws`, or with its alias as `provider.aws["east"]`.
    fn providers(&mut self, run: &Run, site: &Site) {
        let module = run.module(site);
        for ProviderBlock { name, alias, arguments, .. } in &module.provider_blocks {
            let arguments = Value::object(self.arguments(arguments, None, Place::new(run, site)));
            let key = alias.as_ref().and_then(|alias| InstanceKey::new(&alias.as_str().into()));
            let address = Address { key, ..Address::new(Kind::Resource(Mode::Managed, "provider".into()), name) };
            // One that reads what has failed has no fingerprint, and the failure is reported already.
            if fingerprint(&arguments).is_none() && !self.snapshot.unreached.is_empty() {
                self.snapshot.unreached.push(address.block());
            }
            self.record(address, arguments, None, false);
        }
    }

    fn arguments(&mut self, arguments: &Arguments, schema: Option<&Schema>, place: Place) -> Vec<(Value, Value)> {
        let mut entries: Vec<(Value, Value)> = Vec::new();
        for Argument { name, value } in &arguments.attributes {
            let value = self.identifier.value(value, place);
            let is_secret = match schema.and_then(|schema| schema.member(&name.text)) {
                Some(member) => member.may_hold_secret(),
                None => looks_secret(&name.text) && !matches!(value.view(), View::Number(_) | View::Bool(_)),
            };
            if !value.unmarked().is_null() {
                entries.push((name.text.as_str().into(), concealed_if(is_secret, value)));
            }
        }
        for blocks in arguments.blocks.chunk_by(|left, right| left.kind.text == right.kind.text) {
            let member = schema.and_then(|schema| schema.member(&blocks[0].kind.text));
            let schema = member.and_then(|member| member.as_blocks()).map(|nested| &*nested.schema);
            let contents: Vec<Value> = blocks.iter().flat_map(|block| self.blocks(block, schema, place)).collect();
            if !contents.is_empty() {
                let is_secret = member.is_some_and(|member| member.is_sensitive);
                entries.push((blocks[0].kind.text.as_str().into(), concealed_if(is_secret, Value::tuple(contents))));
            }
        }
        entries
    }

    /// The blocks that a nested block stands for. Where those are not known, one with its `for_each` does.
    fn blocks(&mut self, block: &Nested, schema: Option<&Schema>, place: Place) -> Vec<Value> {
        let Some(dynamic) = &block.dynamic else {
            return vec![Value::object(self.arguments(&block.arguments, schema, place))];
        };
        let collection = self.identifier.value(&dynamic.collection, place);
        let names: Vec<ArcStr> = place.names.iter().chain([&dynamic.iterator]).cloned().collect();
        let mut content = |key, value| {
            let iterator = Value::object([("key", key), ("value", value)]).marked(collection.marks());
            let values: Vec<Value> = place.values.iter().cloned().chain([iterator]).collect();
            self.arguments(&block.arguments, schema, Place { names: &names, values: &values, ..place })
        };
        let inner = collection.unmarked();
        let Some(elements) = inner.elements().filter(|_| !inner.has_unknown_length()) else {
            let mut entries = content(part_of(&collection, "key"), part_of(&collection, "value"));
            entries.push(("for_each".into(), collection));
            return vec![Value::object(entries)];
        };
        let blocks =
            elements.iter().enumerate().map(|(position, element)| content(inner.key_at(position), element.clone()));
        blocks.map(Value::object).collect()
    }
}

fn concealed_if(is_secret: bool, value: Value) -> Value {
    if is_secret { value.marked(Marks::CONCEALED) } else { value }
}

/// A guess for the arguments of a module that is not installed. Their names are too varied for [`looks_secret`].
fn names_credential(name: &str) -> bool {
    const ENDINGS: [&str; 9] =
        ["password", "passphrase", "secret", "token", "credential", "key", "pem", "psk", "connection_string"];
    ENDINGS.iter().any(|ending| name.trim_end_matches('s').ends_with(ending))
}

/// The block whose header is the last before a place in its file.
fn block_before(program: &Program, place: Span) -> Option<Address> {
    let headers = program
        .graph
        .ids()
        .map(|id| program.graph.node(id))
        .map(|node| (program.module_of(node).span(node.item), node));
    let before = headers.filter(|(header, _)| header.file == place.file && header.start <= place.start);
    before.max_by_key(|(header, _)| header.start).map(|(_, node)| program.address(node))
}

fn live_instances(run: &Run, path: PathId) -> Vec<InstanceId> {
    let all = run.state.by_path[path.index()].iter().copied();
    all.filter(|&instance| matches!(run.state.instance(instance).presence, Presence::Live)).collect()
}

fn repetition_name(repetition: &Repetition) -> &'static str {
    if matches!(repetition, Repetition::Count(_)) { "count" } else { "for_each" }
}

/// The value of a block, with that of each instance replaced.
fn for_each_instance(repetition: &Repetition, value: &Value, mut replace: impl FnMut(&Value) -> Value) -> Value {
    match repetition {
        Repetition::Single => replace(value),
        _ if value.elements().is_some() => value.map_elements(replace),
        _ => value.clone(),
    }
}

/// An unknown that stands for any key or any element of a collection.
fn part_of(collection: &Value, name: &str) -> Value {
    let identity = fingerprint(collection).map(|whole| mix(whole, ("any", name)));
    Value::from(Unknown { identity, ..Unknown::derived(Type::Dynamic, [collection]) }).marked(collection.deep_marks())
}

/// The `output` of a `terraform_data` will be its `input`, so it is the same only as long as that is.
fn with_identified_output(resource: &Resource, planned: &Value, arguments: &Value) -> Value {
    let Some(attributes) = planned.as_record().filter(|_| resource.ty.text == "terraform_data") else {
        return planned.clone();
    };
    let input = arguments.as_record().and_then(|arguments| fingerprint(arguments.get("input")?));
    let identify = |(name, value): (&Value, &Value)| match input {
        Some(input) if name.as_str() == Some("output") => (name.clone(), identified(value, input)),
        _ => (name.clone(), value.clone()),
    };
    Value::object(attributes.entries().map(identify))
}

//! What simulated applies leave for the runs after them, in place of a state file.

use foldhash::HashMap;
use hclvm_vm::types::Type;
use hclvm_vm::value::{Origins, Outline, Unknown, Value, Wait};

use super::state::Health;
use super::step::Step;
use super::{Phase, Run, Supply, SupplyKind};
use crate::config::{Expression, Item, Mode, Resource};
use crate::expression::{Key, steps};
use crate::graph::Node;
use crate::syntax::ast::Expr;

/// The managed resource instances that exist.
#[derive(Clone, Debug)]
pub struct History {
    instances: HashMap<String, Instance>,
    /// Differs from one apply to the next, so that a new instance gets a new id.
    pub(super) serial: u64,
}

/// One instance, as it was last applied.
#[derive(Clone, Debug)]
pub(super) struct Instance {
    value: Value,
    /// The mocked attributes that it was created with, which it keeps.
    mock: Option<Supply>,
}

impl History {
    /// No instances. Histories with different seeds make up different ids.
    pub fn new(seed: u32) -> Self {
        Self { instances: HashMap::default(), serial: u64::from(seed) << 32 }
    }

    /// Drops the instances with these addresses, so that they are created anew.
    pub fn forget(&mut self, is_replaced: impl Fn(&str) -> bool) {
        self.instances.retain(|address, _| !is_replaced(address));
    }

    pub(super) fn is_empty(&self) -> bool {
        self.instances.is_empty()
    }
}

impl Run {
    /// The addresses of the `id`s that a real plan would not know: those of the instances that it creates.
    pub fn unborn_ids(&self) -> foldhash::HashSet<String> {
        let history = self.inputs().history.as_ref().filter(|_| self.state.phase == Phase::Plan);
        let instances = self.state.outcomes.iter().flat_map(|outcome| &outcome.findings.instances);
        let is_new = |(address, instance): &&(String, Instance)| {
            history.is_some_and(|history| !history.instances.contains_key(address))
                && instance.mock.as_ref().is_none_or(|mock| mock.kind == SupplyKind::LateMock)
        };
        instances.filter(is_new).map(|(address, _)| format!("{address}.id")).collect()
    }

    /// What exists after this run has been checked as an apply. A block that was not reached stays as it was.
    pub fn history(&self) -> History {
        let (program, outcomes) = (self.program(), &self.state.outcomes);
        let mut history = self.inputs().history.as_deref().cloned().unwrap_or_else(|| History::new(0));
        let reached = program.graph.ids().filter(|id| outcomes[id.index()].health == Health::Sound);
        let resources = reached.map(|id| program.graph.node(id)).filter(|node| matches!(node.item, Item::Resource(_)));
        let blocks: foldhash::HashSet<String> = resources.map(|node| program.address(node)).collect();
        history.forget(|address| blocks.contains(&super::supplied::without_keys(address)));
        history.instances.extend(outcomes.iter().flat_map(|outcome| outcome.findings.instances.iter().cloned()));
        history.serial += 1;
        history
    }
}

impl Instance {
    /// What stands in for the provider now: its mock, or for `terraform_data` the instance itself.
    pub fn supply(&self, resource: &Resource) -> Option<Supply> {
        let itself = || Supply { value: self.value.clone(), span: None, kind: SupplyKind::State };
        self.mock.clone().or_else(|| resource.builtin.map(|_| itself()))
    }

    /// The value that an argument keeps under `ignore_changes`. It is unknown where only a part is ignored.
    pub fn ignoring(&self, resource: &Resource, address: &str, name: &str, configured: &Value) -> Option<Value> {
        let is_whole = is_ignored(resource.ignore_changes.as_ref()?, name)?;
        let earlier = self.value.as_unknown().and_then(|open| open.attributes.as_ref()).unwrap_or(&self.value);
        // A real provider may replace the instance, and then nothing is ignored.
        let is_certain = is_whole && (resource.builtin.is_some() || self.mock.is_some());
        let earlier = earlier.as_record()?.get(name).filter(|earlier| is_certain || *earlier == configured);
        Some(earlier.cloned().unwrap_or_else(|| unknown(address, name).marked(configured.deep_marks())))
    }
}

impl<'a> Step<'a> {
    /// The instance that an earlier apply left at this address, unless `replace_triggered_by` replaces it.
    pub(super) fn earlier(&self, resource: &Resource, address: &str) -> Option<Instance> {
        let earlier = self.reader.inputs.history.as_ref()?.instances.get(address)?;
        let triggers = resource.triggers.iter().flat_map(entries).filter_map(|trigger| self.changed(&trigger));
        match triggers.max() {
            None => Some(earlier.clone()),
            Some(true) => None,
            // Whether the one instance or attribute has changed is not kept track of.
            Some(false) => {
                let value = Value::object(["id", "output"].map(|name| (name, unknown(address, name))));
                Some(Instance { mock: Some(Supply { value, span: None, kind: SupplyKind::Mock }), ..earlier.clone() })
            }
        }
    }

    /// If a trigger's resource has changed, whether the trigger is that whole resource.
    fn changed(&self, trigger: &Expression) -> Option<bool> {
        let (root, steps) = steps(&trigger.ast, trigger.id);
        let (Expr::Name(ty), Key::Attr(name)) = (&trigger.ast[root], &steps.first()?.key) else { return None };
        let item = Item::Resource(self.module.resources.position(&format!("{ty}.{name}"))?);
        let (program, history) = (self.reader.program, self.reader.inputs.history.as_ref()?);
        let node = program.graph.find(&program.modules, self.node.path, item);
        let is_changed = |(address, now): &(String, Instance)| {
            history.instances.get(address).is_none_or(|earlier| earlier.value != now.value)
        };
        self.reader.state.outcomes[node.index()].findings.instances.iter().any(is_changed).then_some(steps.len() == 1)
    }

    /// Which object an instance is, if Terraform would have all of its attributes by now.
    pub(super) fn outline(&self, resource: &Resource, known: &Value, earlier: Option<&Instance>) -> Option<Outline> {
        self.reader.inputs.history.as_ref()?;
        let is_unchanged = |open: &&Unknown| open.attributes.as_ref().is_some_and(|it| it.equals(known) == Some(true));
        if let Some(unchanged) = earlier.and_then(|earlier| earlier.value.as_unknown()).filter(is_unchanged) {
            return unchanged.outline.clone();
        }
        let is_read = || resource.mode == Mode::Data && known.is_wholly_known() && !self.may_follow_a_change();
        (self.reader.state.phase == Phase::Apply || is_read()).then(Outline::of_new_object)
    }

    /// Whether Terraform might put off reading this data source until the apply.
    fn may_follow_a_change(&self) -> bool {
        let program = self.reader.program;
        let may_change = |node: &Node| match node.item {
            Item::Resource(index) => program.module_of(node).resources[index].mode == Mode::Managed,
            other => matches!(other, Item::Close(_)),
        };
        program.graph.edges(self.id).iter().any(|edge| may_change(program.graph.node(edge.to)))
            || program.calls_above(self.node).any(|call| !call.depends_on.is_empty())
    }

    /// Notes an instance for [`Run::history`].
    pub(super) fn remember(&mut self, address: &str, value: &Value, supply: Option<&Supply>) {
        if self.reader.inputs.history.is_some() {
            let mock = supply.filter(|supply| supply.kind.is_mock()).cloned();
            self.findings.instances.push((address.to_owned(), Instance { value: value.clone(), mock }));
        }
    }
}

/// If `ignore_changes` reaches into an argument, whether it covers all of it.
fn is_ignored(list: &Expression, name: &str) -> Option<bool> {
    if matches!(list.node(), Expr::Name(word) if word == "all") {
        return Some(true);
    }
    let covers = |entry: Expression| {
        let (root, steps) = steps(&entry.ast, entry.id);
        matches!(&entry.ast[root], Expr::Name(first) | Expr::String(first) if first == name).then_some(steps.is_empty())
    };
    entries(list).filter_map(covers).max()
}

fn entries(list: &Expression) -> impl Iterator<Item = Expression> {
    let ids = if let Expr::Tuple(ids) = list.node() { &ids[..] } else { &[] };
    ids.iter().map(|&id| list.part(id))
}

fn unknown(address: &str, name: &str) -> Value {
    Unknown::new(Type::Dynamic, Origins::new(format!("{address}.{name}"), Wait::Offline)).into()
}

//! What simulated applies leave for the runs after them, in place of a state file.

use foldhash::HashMap;
use hclvm_vm::types::Type;
use hclvm_vm::value::Value;

use super::Run;
use super::doubt::unshaped;
use super::state::{Health, InstanceId, Trust};
use crate::address::{Address, Kind};
use crate::config::Item;
use crate::runtime::providers::{Change, written_file};

/// The managed resource instances that exist.
#[derive(Clone, Debug, Default)]
pub struct History {
    pub(super) instances: HashMap<Address, Instance>,
    /// The blocks and instances that the next run is told to replace.
    pub(super) replaced: Vec<Address>,
    /// The blocks and instances that the next run is limited to.
    pub(super) targets: Vec<Address>,
    /// Differs from one apply to the next, so that a new instance gets a new id.
    pub(super) serial: u64,
}

/// One instance, as a run leaves it.
#[derive(Clone, Debug)]
pub(super) struct Instance {
    pub value: Value,
    /// The arguments that it was made from.
    pub configured: Value,
    /// Its address and its value before that run, if it existed.
    pub before: Option<(Address, Value)>,
    /// What that run did to it.
    pub change: Change,
    /// Whether it is certain that it was replaced.
    pub is_replaced: bool,
    /// Whether a mock or an override made it, so that it did nothing.
    pub is_mocked: bool,
}

impl History {
    /// No instances. Histories with different seeds make up different ids.
    pub fn new(seed: u32) -> Self {
        Self { serial: u64::from(seed) << 32, ..Self::default() }
    }

    /// The path of each file that its instances would have written, with the text if that is known and no secret.
    pub(crate) fn written_files(&self) -> impl Iterator<Item = (String, Option<String>)> {
        self.instances.iter().filter_map(|(address, instance)| match &address.kind {
            Kind::Resource(_, ty) if !instance.is_mocked => written_file(ty, &instance.value),
            _ => None,
        })
    }

    /// Has the next run replace this instance, or each of this block.
    pub fn replace(&mut self, target: Address) {
        self.replaced.push(target);
    }

    /// Adds to what the next run is limited to.
    pub fn target(&mut self, target: Address) {
        self.targets.push(target);
    }

    /// Whether the targets name only other instances of this one's block.
    pub(super) fn leaves_out(&self, instance: &Address) -> bool {
        self.targets.iter().any(|target| target.block().encloses(instance))
            && !self.targets.iter().any(|target| target.encloses(instance))
    }
}

impl Run {
    /// The object of the root's outputs, for a later run. There nothing doubts a value whose form is a guess, so
    /// such a one is unknown.
    pub(crate) fn without_guessed_outputs(&self, outputs: &Value) -> Value {
        let (module, root) = (self.program().root(), self.state.instance(InstanceId::default()));
        let is_guessed = |name: &str| {
            let ordinal = module.outputs.position(name).map(|output| module.ordinal(Item::Output(output)));
            ordinal.and_then(|it| root.values[it].as_ref()).is_some_and(|it| it.trust == Trust::Guessed)
        };
        Value::object(outputs.as_record().into_iter().flat_map(|record| record.iter()).map(|(name, value)| {
            let unknown = || unshaped(value, Type::Dynamic).marked(value.deep_marks());
            (name, if is_guessed(name) { unknown() } else { value.clone() })
        }))
    }

    /// What exists after this run has been checked as an apply. A block that was not reached stays as it was.
    pub(crate) fn history(&self) -> History {
        let (program, outcomes) = (self.program(), &self.state.nodes);
        let mut history = History::clone(&self.setting.history);
        let reached = program.graph.ids().filter(|id| outcomes[id.index()].health == Health::Sound);
        let resources = reached.map(|id| program.graph.node(id)).filter(|node| matches!(node.item, Item::Resource(_)));
        let blocks: foldhash::HashSet<Address> = resources.map(|node| program.address(node)).collect();
        (history.replaced, history.targets) = Default::default();
        let is_kept =
            |address: &Address| !blocks.contains(&address.block()) || self.setting.history.leaves_out(address);
        history.instances.retain(|address, _| is_kept(address));
        history.instances.extend(outcomes.iter().flat_map(|outcome| outcome.findings.instances.iter().cloned()));
        history.serial += 1;
        history
    }
}

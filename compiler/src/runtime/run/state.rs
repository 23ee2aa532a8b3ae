//! What a run has evaluated so far: module instances with their values, and the fate of each node.

use std::ops::{Deref, DerefMut};
use std::sync::{Arc, LazyLock};

use hclvm_vm::diagnostic::Diagnostic;
use hclvm_vm::value::{Origins, Value};

use super::expansion::Expansion;
use crate::address::{Address, InstanceKey};
use crate::config::{Argument, Expression, Item};
use crate::program::{PathId, Program};
use crate::report::Condition;
use crate::runtime::inputs::Supply;
use crate::runtime::providers::Change;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct InstanceId(pub usize);

/// Where an expression is evaluated: a module instance, and within it perhaps one instance of a block.
/// It has meaning only in the run that gave it, except for [`Site::root`].
#[derive(Clone, Debug, Default)]
pub struct Site {
    pub(super) instance: InstanceId,
    pub(super) item: Option<Item>,
    pub(super) key: Option<Value>,
    pub(super) element: Option<Evaluated>,
    pub(super) this: Option<Evaluated>,
}

impl Site {
    /// The root module, outside any block.
    pub fn root() -> Self {
        Self::default()
    }

    /// The block that it is in.
    pub fn item(&self) -> Option<Item> {
        self.item
    }

    /// `count.index` or `each.key`.
    pub fn key(&self) -> Option<&Value> {
        self.key.as_ref()
    }

    pub(crate) fn instance(&self) -> InstanceId {
        self.instance
    }

    pub(super) fn new(instance: InstanceId, item: Option<Item>) -> Self {
        Self { instance, item, ..Self::default() }
    }
}

/// How far the shape of a value can be relied on without a provider's schema.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Trust {
    /// It is what Terraform would have.
    #[default]
    Exact,
    /// It was supplied, in a format that writes sets as lists.
    Supplied,
    /// It is as configured. The provider may add attributes, or make a block an object.
    Incomplete,
    /// The same, and it has a part that the provider may convert.
    Guessed,
}

/// A value, and how far its shape can be relied on.
#[derive(Clone, Debug)]
pub(super) struct Evaluated {
    pub value: Value,
    pub trust: Trust,
}

impl Evaluated {
    /// A value that was made from values of at worst this `trust`. Only a collection has a shape to doubt.
    pub fn new(value: Value, trust: Trust) -> Self {
        let inner = value.unmarked();
        let has_shape = inner.elements().is_some() || inner.as_unknown().is_some_and(|open| open.attributes.is_some());
        Self { trust: if has_shape { trust } else { Trust::Exact }, value }
    }

    pub fn exact(value: Value) -> Self {
        Self { value, trust: Trust::Exact }
    }
}

/// One instance of a module.
pub(super) struct Instance {
    pub path: PathId,
    /// Its address, unless it is the root.
    pub address: Option<Arc<Address>>,
    /// The instance of the module block that calls it.
    pub caller: Option<Site>,
    pub presence: Presence,
    /// By ordinal. An item that failed or has not run has no value.
    pub values: Vec<Option<Evaluated>>,
    /// The instances of each call. They are numbered in a row, from the given one.
    pub calls: Vec<Option<(Expansion, InstanceId)>>,
}

/// Whether the contents of a module instance are evaluated.
#[derive(Clone)]
pub(super) enum Presence {
    Live,
    /// It stands for all instances of a call whose `count` or `for_each` waits for these.
    Undecided(Origins),
    /// Its outputs are supplied.
    Replaced(Supply),
}

impl Instance {
    pub fn new(
        program: &Program,
        path: PathId,
        address: Option<Arc<Address>>,
        caller: Option<Site>,
        presence: Presence,
    ) -> Self {
        let module = program.linked(path);
        let (values, calls) = (vec![None; module.item_count()], vec![None; module.calls.len()]);
        Self { path, address, caller, presence, values, calls }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Health {
    #[default]
    Pending,
    Sound,
    /// One of its instances raised, or failed a blocking condition.
    Failed,
    /// Something that it depends on is not sound.
    Skipped,
}

/// What came of one node.
#[derive(Default)]
pub(super) struct NodeState {
    pub health: Health,
    /// A query evaluates even a skipped node, since that is how a failure is looked into.
    pub is_evaluated: bool,
    pub findings: LazyFindings,
}

impl NodeState {
    /// That of a node which was evaluated, and found nothing.
    pub fn sound() -> Self {
        Self { health: Health::Sound, is_evaluated: true, ..Self::default() }
    }
}

/// [`Findings`] that take no room until they are written to. Most nodes have none.
#[derive(Default)]
pub(super) struct LazyFindings {
    written: Option<Box<Findings>>,
    /// Whether the node may have instances that could not be listed.
    pub is_open: bool,
}

impl LazyFindings {
    /// Whether nothing was ever written.
    pub fn is_untouched(&self) -> bool {
        self.written.is_none()
    }
}

impl Deref for LazyFindings {
    type Target = Findings;

    fn deref(&self) -> &Findings {
        static NONE: LazyLock<Findings> = LazyLock::new(Findings::default);
        self.written.as_deref().unwrap_or_else(|| &NONE)
    }
}

impl DerefMut for LazyFindings {
    fn deref_mut(&mut self) -> &mut Findings {
        self.written.get_or_insert_default()
    }
}

#[derive(Default)]
pub(super) struct Findings {
    /// Those that did not pass.
    pub conditions: Vec<Condition>,
    pub passes: Vec<Pass>,
    pub diagnostics: Vec<Diagnostic>,
    /// Each condition that failed, and where it was evaluated.
    pub subjects: Vec<(Site, Expression)>,
    /// Where each error came about, by its position among the diagnostics.
    pub error_sites: Vec<(usize, Site)>,
    /// The arguments that may have lost something in their conversion.
    pub conversions: Vec<Conversion>,
    /// For a variable: a large argument, perhaps from a file, and what it became. Validation may well be given the same.
    pub large_conversion: Option<(Value, Evaluated)>,
    /// The keys of the supplied values that it used.
    pub supplies: Vec<Address>,
    /// What becomes of the instance of a managed resource that changes most.
    pub change: Change,
    /// In a test or beside a state, the instances of a managed resource, by address.
    pub instances: Vec<(Address, super::history::Instance)>,
}

/// A rule that holds in one instance. Nearly all do, and a [`Condition`] is six times the size.
pub(super) struct Pass {
    /// Its position among the rules of its block.
    pub rule: u32,
    pub instance: InstanceId,
    pub key: Option<InstanceKey>,
    /// How many of the node's other conditions come before it.
    pub position: u32,
}

pub(super) struct State {
    pub instances: Vec<Instance>,
    /// The instances of each call path.
    pub by_path: Vec<Vec<InstanceId>>,
    /// By node.
    pub nodes: Vec<NodeState>,
    /// How much of [`super::expansion::ROOM`] is taken.
    pub size: usize,
}

impl State {
    pub fn new(program: &Program) -> Self {
        let mut by_path = vec![Vec::new(); program.graph.paths().len()];
        by_path[0].push(InstanceId::default());
        let instances = vec![Instance::new(program, PathId::ROOT, None, None, Presence::Live)];
        Self { instances, by_path, nodes: program.graph.ids().map(|_| NodeState::default()).collect(), size: 0 }
    }

    pub fn instance(&self, id: InstanceId) -> &Instance {
        &self.instances[id.0]
    }
}

/// A value that was converted for a module's variable, or for an argument of a resource.
pub(crate) struct Conversion {
    /// The variable or the resource.
    pub site: Site,
    /// Which argument of a resource it is.
    pub argument: Option<Argument>,
    /// The value as it was given.
    pub value: Value,
}

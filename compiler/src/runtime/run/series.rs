//! One run that is given new variables again and again. A node is evaluated again only if something that it reads has
//! come out differently.

use hclvm_vm::diagnostic::Diagnostic;
use hclvm_vm::id::Id;
use hclvm_vm::value::Value;
use smallvec::SmallVec;

use super::state::{Health, Instance, InstanceId, NodeState, Presence, State};
use super::walk::{AfterFailure, Walk};
use super::{Assignment, Query, Run, Site};
use crate::address::Mode;
use crate::config::{Call, Expression, Item, Variable};
use crate::program::{Attributes, Edge, Node, NodeId, PathId, Program};
use crate::report::Condition;

/// A [`Run`] whose root variables can be changed. It plans only, so what fails for every input in a block that no
/// plan reaches is left to [`Run::evaluate`].
pub(crate) struct Series {
    run: Run,
    ledger: Ledger,
}

/// What is out of date in a run.
struct Ledger {
    /// By node, those that wait for it.
    dependants: Vec<Vec<Dependant>>,
    /// By node.
    records: Vec<Record>,
    /// The nodes of the data sources that are not in the root module.
    data_sources: Vec<NodeId>,
}

/// A node that waits for another, and what it reads of that.
#[derive(Clone)]
struct Dependant {
    node: NodeId,
    attributes: Attributes,
    /// Whether it is a resource that reads the other in its body alone, and not in `count` or `for_each`.
    reads_in_instances: bool,
}

/// Where a node stands. One that is skipped keeps its state, which is good again once the failure is undone.
#[derive(Clone, Default)]
struct Record {
    /// Whether nothing that it reads has changed since it was evaluated.
    is_fresh: bool,
    is_sound: bool,
    /// How many of the nodes that it waits for are not sound.
    obstacles: usize,
    /// Its values when it was last sound, which are those that its dependants have read.
    values: SmallVec<[(InstanceId, Option<Value>); 1]>,
}

/// What came of a node that was evaluated.
pub(crate) struct NodeOutcome<'a> {
    /// Those that did not pass.
    pub conditions: &'a [Condition],
    pub diagnostics: &'a [Diagnostic],
}

impl Series {
    pub fn new(run: Run) -> Self {
        let graph = run.program().graph();
        let mut dependants = vec![Vec::new(); graph.ids().len()];
        for id in graph.ids() {
            for edge in graph.edges(id) {
                dependants[edge.to.index()].push(Dependant::new(run.program(), id, edge));
            }
        }
        let is_data_source = |&id: &NodeId| {
            let node = graph.node(id);
            let resources = &run.program().module_of(node).resources;
            node.path != PathId::ROOT && matches!(node.item, Item::Resource(it) if resources[it].mode == Mode::Data)
        };
        let data_sources = graph.ids().filter(is_data_source).collect();
        Self { ledger: Ledger { records: pending(run.program()), dependants, data_sources }, run }
    }

    /// Gives a root variable a value of its type.
    pub fn assign(&mut self, index: Id<Variable>, value: Value) {
        // The old instances of a call stay in the table, so now and then it starts afresh.
        const MOST_INSTANCES: usize = 5_000;
        const LARGEST_SIZE: usize = 2_000_000;
        let Run { setting, state } = &mut self.run;
        let program = &setting.program;
        let name = program.root().variables[index].name.text.clone();
        setting.inputs.variables.insert(name, Assignment { value, span: None, converted: true });
        self.ledger.records[program.node_of(PathId::ROOT, Item::Variable(index)).index()].is_fresh = false;
        if state.instances.len() > MOST_INSTANCES || state.size > LARGEST_SIZE {
            (*state, self.ledger.records) = (State::new(program), pending(program));
        }
    }

    /// Brings some nodes up to date, and gives those that have changed. Each comes after all that it depends
    /// on. An error means that a limit stopped the work.
    pub fn settle(&mut self, nodes: &[NodeId]) -> Result<Vec<NodeId>, Diagnostic> {
        let Self { run: Run { setting, state }, ledger } = self;
        let mut walk = Walk { setting, context: &setting.context(), state, after_failure: AfterFailure::Skip };
        let mut changed = Vec::new();
        for &id in nodes {
            let Record { is_fresh, obstacles, .. } = ledger.records[id.index()];
            let touched = if obstacles == 0 && !is_fresh { ledger.evaluate(&mut walk, id)? } else { Attributes::NONE };
            if touched != Attributes::NONE {
                ledger.outdate_dependants(walk.state, id, touched);
                changed.push(id);
            }
            ledger.set_sound(id, obstacles == 0 && walk.state.nodes[id.index()].health == Health::Sound);
        }
        Ok(changed)
    }

    pub fn is_sound(&self, id: NodeId) -> bool {
        self.ledger.records[id.index()].is_sound
    }

    /// What came of a node, unless it was skipped.
    pub fn outcome(&self, id: NodeId) -> Option<NodeOutcome<'_>> {
        let NodeState { is_evaluated, findings, .. } = &self.run.state.nodes[id.index()];
        let outcome = NodeOutcome { conditions: &findings.conditions, diagnostics: &findings.diagnostics };
        (*is_evaluated && self.ledger.records[id.index()].obstacles == 0).then_some(outcome)
    }

    /// A sound node's value in each instance of its module.
    pub fn values(&self, id: NodeId) -> impl Iterator<Item = &Value> {
        self.ledger.records[id.index()].values.iter().filter_map(|(_, value)| value.as_ref())
    }

    /// The value of a query of the root module, once all that it reads is settled.
    pub fn ask(&self, query: &Query) -> Option<Value> {
        self.run.answer(query, &Site::root(), &[]).ok()
    }
}

impl Ledger {
    /// Evaluates a node again, and tells what is different for its dependants. They never see a failure.
    fn evaluate(&mut self, walk: &mut Walk, id: NodeId) -> Result<Attributes, Diagnostic> {
        let (program, records) = (&walk.setting.program, &mut self.records);
        let (children, size) = (take_children(program, walk.state, id), walk.state.size);
        forget(program, walk.state, id);
        walk.require([id])?;
        let state = &mut *walk.state;
        records[id.index()].is_fresh = true;
        let touched = match state.nodes[id.index()].health {
            Health::Sound => records[id.index()].update(instances(program, state, id)),
            _ => Attributes::NONE,
        };
        let Node { path, item: Item::Call(call), .. } = *program.graph.node(id) else { return Ok(touched) };
        // All that is inside a call follows if it has new instances. In old ones only `each.value` can differ.
        let is_same =
            |&child: &PathId| touched == Attributes::NONE && restore_children(state, path, call, child, children);
        let Some(child) = program.graph.child(path, call).filter(is_same) else { return Ok(Attributes::ALL) };
        state.size = size;
        for variable in program.linked(child).variables.ids() {
            records[program.node_of(child, Item::Variable(variable)).index()].is_fresh = false;
        }
        // What `depends_on` names decides whether the data sources inside are read.
        if !program.linked(path).calls[call].depends_on.is_empty() {
            self.data_sources.iter().for_each(|it| records[it.index()].is_fresh = false);
        }
        Ok(Attributes::NONE)
    }

    fn outdate_dependants(&mut self, state: &State, id: NodeId, touched: Attributes) {
        for dependant in self.dependants[id.index()].iter().filter(|it| it.attributes.overlaps(touched)) {
            let record = &mut self.records[dependant.node.index()];
            let was_sound = state.nodes[dependant.node.index()].health == Health::Sound;
            record.is_fresh &= dependant.reads_in_instances && was_sound && record.is_empty();
        }
    }

    fn set_sound(&mut self, id: NodeId, is_sound: bool) {
        if std::mem::replace(&mut self.records[id.index()].is_sound, is_sound) != is_sound {
            for dependant in &self.dependants[id.index()] {
                let obstacles = &mut self.records[dependant.node.index()].obstacles;
                *obstacles = if is_sound { *obstacles - 1 } else { *obstacles + 1 };
            }
        }
    }
}

impl Record {
    /// Takes the node's new values, and tells what in them is different.
    fn update<'a>(&mut self, values: impl Iterator<Item = (InstanceId, Option<&'a Value>)>) -> Attributes {
        let old = std::mem::replace(&mut self.values, values.map(|(id, value)| (id, value.cloned())).collect());
        let differing = |pair| match pair {
            (&(old_id, Some(ref old)), &(new_id, Some(ref new))) if old_id == new_id => Attributes::differing(old, new),
            (old, new) if old == new => Attributes::NONE,
            _ => Attributes::ALL,
        };
        let start = if old.len() == self.values.len() { Attributes::NONE } else { Attributes::ALL };
        old.iter().zip(&self.values).map(differing).fold(start, Attributes::or)
    }

    /// Whether each of its values is an empty collection, as that of a resource with no instance is.
    fn is_empty(&self) -> bool {
        self.values.iter().all(|(_, value)| value.as_ref().and_then(Value::elements).is_some_and(<[_]>::is_empty))
    }
}

impl Dependant {
    fn new(program: &Program, id: NodeId, edge: &Edge) -> Self {
        let node = program.graph.node(id);
        // An edge has the span of the first reference, and `count` or `for_each` comes first.
        let is_outside = |(repetition, span): (&Expression, _)| !repetition.span().contains(span);
        let reads_in_instances = matches!(node.item, Item::Resource(_))
            && program.module_of(node).repetition(node.item).expression().zip(edge.span).is_some_and(is_outside);
        Self { node: id, attributes: edge.attributes, reads_in_instances }
    }
}

/// The records of a run in which nothing has been evaluated.
fn pending(program: &Program) -> Vec<Record> {
    program.graph.ids().map(|id| Record { obstacles: program.graph.edges(id).len(), ..Record::default() }).collect()
}

/// Each instance of a node's module, with the node's value there.
fn instances<'a>(
    program: &Program,
    state: &'a State,
    id: NodeId,
) -> impl Iterator<Item = (InstanceId, Option<&'a Value>)> + use<'a> {
    let node = program.graph.node(id);
    let ordinal = program.module_of(node).ordinal(node.item);
    let value = move |instance| state.instance(instance).values[ordinal].as_ref().map(|evaluated| &evaluated.value);
    state.by_path[node.path.index()].iter().map(move |&instance| (instance, value(instance)))
}

/// Makes a node pending again.
fn forget(program: &Program, state: &mut State, id: NodeId) {
    let node = program.graph.node(id);
    let ordinal = program.module_of(node).ordinal(node.item);
    for instance in &state.by_path[node.path.index()] {
        let instance = &mut state.instances[instance.0];
        instance.values[ordinal] = None;
        if let Item::Call(call) = node.item {
            instance.calls[call.index()] = None;
        }
    }
    state.nodes[id.index()] = NodeState::default();
}

/// Takes away the instances that a node has made.
fn take_children(program: &Program, state: &mut State, id: NodeId) -> Vec<InstanceId> {
    let Node { path, item: Item::Call(call), .. } = *program.graph.node(id) else { return Vec::new() };
    let child = program.graph.child(path, call);
    child.map(|child| std::mem::take(&mut state.by_path[child.index()])).unwrap_or_default()
}

/// Puts the `old` instances of a call, with all their values, in place of those that it has just made, if they are
/// the same ones. Tells whether they are.
fn restore_children(state: &mut State, path: PathId, call: Id<Call>, child: PathId, old: Vec<InstanceId>) -> bool {
    let origin = |instance: &Instance| {
        let caller = instance.caller.as_ref().filter(|_| matches!(instance.presence, Presence::Live))?;
        Some((caller.instance, caller.key.clone()))
    };
    let is_same = |(&old, &new): (&InstanceId, &InstanceId)| {
        origin(state.instance(old)).is_some_and(|old| Some(old) == origin(state.instance(new)))
    };
    let new = &state.by_path[child.index()];
    if old.len() != new.len() || !old.iter().zip(new).all(is_same) {
        return false;
    }
    // Both are numbered in a row, and the new ones are the last.
    let first_new = state.instances.len() - old.len();
    let shift = old.first().map_or(0, |first| first_new - first.0);
    for (old, new) in old.iter().zip(state.instances.split_off(first_new)) {
        state.instances[old.0].caller = new.caller;
    }
    for caller in &state.by_path[path.index()] {
        if let Some((_, first)) = &mut state.instances[caller.0].calls[call.index()] {
            first.0 -= shift;
        }
    }
    state.by_path[child.index()] = old;
    true
}

//! One run that is given new variables again and again. A node is evaluated again only if something that it reads has
//! come out differently.

use std::iter::successors;

use hclvm_vm::diagnostic::Diagnostic;
use hclvm_vm::id::Id;
use hclvm_vm::value::Value;
use smallvec::SmallVec;

use super::state::{Health, Instance, InstanceId, NodeState, Presence, State};
use super::walk::{AfterFailure, Walk};
use super::{Assignment, Query, Run, Site};
use crate::address::Mode;
use crate::config::{Argument, Call, Expression, Item, Variable};
use crate::program::{Attributes, Edge, Input, Node, NodeId, PathId, Program};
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
    /// By node, whether it may have to be evaluated or its soundness may have changed. Few are, so this is apart.
    is_due: Vec<bool>,
    /// By node, whether it had a diagnostic, or a condition that did not pass, when it was last evaluated.
    has_findings: Vec<bool>,
    /// How many nodes are sound.
    sound: usize,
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
        let (records, is_due, has_findings, sound) = Default::default();
        let mut ledger = Ledger { dependants, records, is_due, has_findings, sound, data_sources };
        ledger.start(run.program());
        Self { ledger, run }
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
        self.ledger.outdate(program.node_of(PathId::ROOT, Item::Variable(index)));
        if state.instances.len() > MOST_INSTANCES || state.size > LARGEST_SIZE {
            *state = State::new(program);
            self.ledger.start(program);
        }
    }

    /// Brings some nodes up to date, and gives those that have changed. Each comes after all that it depends
    /// on. An error means that a limit stopped the work.
    pub fn settle(&mut self, nodes: &[NodeId]) -> Result<Vec<NodeId>, Diagnostic> {
        let Self { run: Run { setting, state }, ledger } = self;
        let mut walk = Walk { setting, context: &setting.context(), state, after_failure: AfterFailure::Skip };
        let mut changed = Vec::new();
        for &id in nodes {
            if !ledger.is_due[id.index()] {
                continue;
            }
            let Record { is_fresh, obstacles, .. } = ledger.records[id.index()];
            let touched = if obstacles == 0 && !is_fresh { ledger.evaluate(&mut walk, id)? } else { Attributes::NONE };
            if touched != Attributes::NONE {
                ledger.outdate_dependants(walk.state, id, touched);
                changed.push(id);
            }
            ledger.set_sound(id, obstacles == 0 && walk.state.nodes[id.index()].health == Health::Sound);
            ledger.is_due[id.index()] = false;
        }
        Ok(changed)
    }

    /// How many nodes have failed or are skipped, once all are settled.
    pub fn unsound(&self) -> usize {
        self.ledger.records.len() - self.ledger.sound
    }

    /// What came of those among some nodes that have anything to report.
    pub fn findings(&self, nodes: &[NodeId]) -> impl Iterator<Item = (NodeId, NodeOutcome<'_>)> {
        let reporting = nodes.iter().filter(|id| self.ledger.has_findings[id.index()]);
        reporting.filter_map(|&id| Some((id, self.outcome(id)?)))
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
    /// Starts afresh, with nothing evaluated.
    fn start(&mut self, program: &Program) {
        let pending = |id| Record { obstacles: program.graph.edges(id).len(), ..Record::default() };
        self.records = program.graph.ids().map(pending).collect();
        let count = self.records.len();
        (self.is_due, self.has_findings, self.sound) = (vec![true; count], vec![false; count], 0);
    }

    fn outdate(&mut self, id: NodeId) {
        (self.records[id.index()].is_fresh, self.is_due[id.index()]) = (false, true);
    }

    /// Evaluates a node again, and tells what is different for its dependants. They never see a failure.
    fn evaluate(&mut self, walk: &mut Walk, id: NodeId) -> Result<Attributes, Diagnostic> {
        let (program, records) = (&walk.setting.program, &mut self.records);
        let (children, size) = (take_children(program, walk.state, id), walk.state.size);
        forget(program, walk.state, id);
        walk.require([id])?;
        let state = &mut *walk.state;
        records[id.index()].is_fresh = true;
        let NodeState { health, findings, .. } = &state.nodes[id.index()];
        self.has_findings[id.index()] = !findings.conditions.is_empty() || !findings.diagnostics.is_empty();
        let touched = match health {
            Health::Sound => records[id.index()].update(instances(program, state, id)),
            _ => Attributes::NONE,
        };
        let Node { path, item: Item::Call(call), .. } = *program.graph.node(id) else { return Ok(touched) };
        // All that is inside a call follows if it has new instances. In old ones only `each.value` can differ.
        let is_same =
            |&child: &PathId| touched == Attributes::NONE && restore_children(state, path, call, child, children);
        let Some(child) = program.graph.child(path, call).filter(is_same) else { return Ok(Attributes::ALL) };
        state.size = size;
        self.outdate_inside(program, path, call, child);
        Ok(Attributes::NONE)
    }

    /// Marks what may differ inside a call that has been evaluated again, and has the instances that it had.
    fn outdate_inside(&mut self, program: &Program, path: PathId, call: Id<Call>, child: PathId) {
        let (calling, variables) = (program.linked(path), &program.linked(child).variables);
        let reads_element = |argument: Id<Argument>| {
            let code = calling.folder.compiled.code(&calling.calls[call].arguments[argument].value);
            code.is_ok_and(|code| code.inputs.contains(&Input::Element))
        };
        for variable in variables.ids().filter(|&it| calling.argument(call, it).is_some_and(reads_element)) {
            self.outdate(program.node_of(child, Item::Variable(variable)));
        }
        // What `depends_on` names decides whether the data sources inside are read.
        if !calling.calls[call].depends_on.is_empty() {
            let caller = |&path: &PathId| Some(program.graph.path(path).caller?.0);
            let is_inside = |&id: &NodeId| successors(Some(program.graph.node(id).path), caller).any(|it| it == child);
            for id in Vec::from_iter(self.data_sources.iter().copied().filter(is_inside)) {
                self.outdate(id);
            }
        }
    }

    fn outdate_dependants(&mut self, state: &State, id: NodeId, touched: Attributes) {
        for dependant in self.dependants[id.index()].iter().filter(|it| it.attributes.overlaps(touched)) {
            let record = &mut self.records[dependant.node.index()];
            let was_sound = state.nodes[dependant.node.index()].health == Health::Sound;
            record.is_fresh = record.is_fresh && dependant.reads_in_instances && was_sound && record.is_empty();
            self.is_due[dependant.node.index()] |= !record.is_fresh;
        }
    }

    fn set_sound(&mut self, id: NodeId, is_sound: bool) {
        if std::mem::replace(&mut self.records[id.index()].is_sound, is_sound) != is_sound {
            self.sound = if is_sound { self.sound + 1 } else { self.sound - 1 };
            for dependant in &self.dependants[id.index()] {
                self.is_due[dependant.node.index()] = true;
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

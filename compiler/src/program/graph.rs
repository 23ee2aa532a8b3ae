//! One flat dependency graph across a module tree.
//!
//! A module call is not one node: `module "m" { b = module.m.a }` is legal. So every item of every
//! called module is a node, and stands for all of its instances.

use std::ops::Range;
use std::sync::Arc;

use hclvm_vm::diagnostic::Diagnostic;
use hclvm_vm::id::Id;
use hclvm_vm::limits::Halt;
use hclvm_vm::source::Span;

use super::{Attributes, Dependency, Linked, ModuleId, Target, cycle};
use crate::address::Address;
use crate::config::{Call, Item};

/// Identifies a [`Node`]. Nodes are numbered by module, callers first, and then by their order there.
pub type NodeId = Id<Node>;

/// Identifies a module as one chain of calls reaches it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PathId(u32);

impl PathId {
    /// The root module.
    pub const ROOT: Self = Self(0);

    /// The position among all call paths, for side tables.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A module as one chain of calls reaches it.
#[derive(Debug)]
pub(crate) struct CallPath {
    /// Its folder.
    pub module: ModuleId,
    /// The path that calls it, and the call's position there.
    pub caller: Option<(PathId, Id<Call>)>,
    /// Its address, unless it is the root: `module.app.module.db`.
    pub address: Option<Arc<Address>>,
    /// Where each of its own calls leads.
    pub children: Vec<Option<PathId>>,
    first_node: usize,
}

/// One item of one call path.
#[derive(Debug)]
pub struct Node {
    /// The module that it is in.
    pub path: PathId,
    /// What it is there.
    pub item: Item,
    edges: Range<u32>,
}

/// Says that a node waits for another.
#[derive(Clone, Copy, Debug)]
pub struct Edge {
    /// The node that comes first.
    pub to: NodeId,
    /// The reference. There is none from a node to the call that it is inside, or from the call's close to it.
    pub span: Option<Span>,
    /// Those that any of the references read.
    pub(crate) attributes: Attributes,
}

/// The nodes of a program, and what each waits for. It has no cycles: an edge that closed one is left out.
#[derive(Debug, Default)]
pub struct Graph {
    paths: Vec<CallPath>,
    nodes: Vec<Node>,
    edges: Vec<Edge>,
    /// The nodes that lost edges to a cycle, in order, each with the error.
    cycles: Vec<(NodeId, Diagnostic)>,
}

const MOST_REPORTED_CYCLES: usize = 10;
const MOST_NODES: usize = 1_000_000;
const MOST_NESTED_CALLS: usize = 100;

impl Graph {
    pub(crate) fn new(modules: &[Linked], errors: &mut Vec<Diagnostic>) -> Self {
        let mut graph = Self::default();
        if let Err(error) = graph.add_path(modules, ModuleId::new(0), None, None) {
            errors.push(error);
            graph.paths.truncate(1);
            graph.paths[0].children.fill(None);
            graph.nodes.truncate(modules[0].item_count());
        }
        let mut edges = Vec::new();
        for index in 0..graph.nodes.len() {
            graph.find_edges(&graph.nodes[index], modules, &mut edges);
            edges.sort_by_key(|edge| edge.to);
            edges.dedup_by(|later, first| {
                if later.to == first.to {
                    first.attributes = first.attributes.or(later.attributes);
                }
                later.to == first.to
            });
            let first = graph.edges.len() as u32;
            graph.edges.append(&mut edges);
            graph.nodes[index].edges = first..graph.edges.len() as u32;
        }
        graph.cycles = cycle::find(&graph, modules);
        errors.extend(graph.cycles.iter().take(MOST_REPORTED_CYCLES).map(|(_, error)| error.clone()));
        graph.cycles.sort_by_key(|(node, _)| *node);
        for (node, _) in &graph.cycles {
            graph.nodes[node.index()].edges = 0..0;
        }
        graph
    }

    /// Every node's id, in order.
    pub fn ids(&self) -> impl ExactSizeIterator<Item = NodeId> + use<> {
        (0..self.nodes.len()).map(NodeId::new)
    }

    /// Some nodes and all that they depend on, each after those that it waits for.
    pub(crate) fn in_order(&self, wanted: impl IntoIterator<Item = NodeId>) -> Vec<NodeId> {
        let (mut order, mut is_seen) = (Vec::new(), vec![false; self.nodes.len()]);
        let mut pending: Vec<_> = wanted.into_iter().map(|id| (id, false)).collect();
        pending.reverse();
        while let Some((id, is_ready)) = pending.pop() {
            if is_ready {
                order.push(id);
            } else if !std::mem::replace(&mut is_seen[id.index()], true) {
                pending.push((id, true));
                pending.extend(self.edges(id).iter().map(|edge| (edge.to, false)));
            }
        }
        order
    }

    /// One node.
    pub fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id.index()]
    }

    /// What a node waits for, each once.
    pub fn edges(&self, id: NodeId) -> &[Edge] {
        let range = &self.node(id).edges;
        &self.edges[range.start as usize..range.end as usize]
    }

    /// Every call path, callers first.
    pub(crate) fn paths(&self) -> &[CallPath] {
        &self.paths
    }

    /// One call path.
    pub(crate) fn path(&self, id: PathId) -> &CallPath {
        &self.paths[id.index()]
    }

    /// Where a call in `path` leads, if its module is installed.
    pub(crate) fn child(&self, path: PathId, call: Id<Call>) -> Option<PathId> {
        self.path(path).children[call.index()]
    }

    /// The node of an item in a call path.
    pub(super) fn find(&self, modules: &[Linked], path: PathId, item: Item) -> NodeId {
        let path = self.path(path);
        NodeId::new(path.first_node + modules[path.module].ordinal(item))
    }

    /// The node that an expression in `path` waits for.
    pub(crate) fn target(&self, modules: &[Linked], path: PathId, target: &Target) -> NodeId {
        let (call, output, only_orders) = match target {
            Target::Item(item) => return self.find(modules, path, *item),
            Target::Module { call, output, only_orders } => (*call, output, *only_orders),
        };
        let Some(child) = self.child(path, call) else {
            // Which arguments feed which outputs is not known, and to guess could make a false cycle.
            let awaits_all = only_orders && output.is_none();
            return self.find(modules, path, if awaits_all { Item::Close(call) } else { Item::Call(call) });
        };
        match output.as_ref().and_then(|name| modules[self.path(child).module].outputs.position(name)) {
            Some(output) => self.find(modules, child, Item::Output(output)),
            None => self.find(modules, path, Item::Close(call)),
        }
    }

    /// The error of the cycle that was cut at this node.
    pub(crate) fn cycle_at(&self, id: NodeId) -> Option<&Diagnostic> {
        self.cycles.binary_search_by_key(&id, |(node, _)| *node).ok().map(|position| &self.cycles[position].1)
    }

    fn add_path(
        &mut self,
        modules: &[Linked],
        id: ModuleId,
        caller: Option<(PathId, Id<Call>)>,
        address: Option<Arc<Address>>,
    ) -> Result<PathId, Diagnostic> {
        let (module, path) = (&modules[id], PathId(self.paths.len() as u32));
        let (children, first_node) = (vec![None; module.calls.len()], self.nodes.len());
        self.paths.push(CallPath { module: id, caller, address: address.clone(), children, first_node });
        self.nodes.extend(module.items().map(|item| Node { path, item, edges: 0..0 }));
        for (index, call) in module.calls.ids().zip(&module.calls) {
            let Some(target) = module.callees[index.index()].as_ref().map(|callee| callee.module) else { continue };
            self.admit(path, target).map_err(|sentence| Halt::Fixed(sentence).diagnostic().at(call.source.span()))?;
            let inner = Some(module.address(address.as_ref(), Item::Call(index)).into());
            let child = self.add_path(modules, target, Some((path, index)), inner)?;
            self.paths[path.index()].children[index.index()] = Some(child);
        }
        Ok(path)
    }

    fn admit(&self, caller: PathId, target: ModuleId) -> Result<(), &'static str> {
        let callers = std::iter::successors(Some(self.path(caller)), |path| Some(self.path(path.caller?.0)));
        if callers.clone().any(|path| path.module == target) {
            Err("This call leads back to a module that it is inside, so the calls would never end.")
        } else if callers.count() > MOST_NESTED_CALLS {
            Err("Module calls nest more than 100 deep.")
        } else if self.nodes.len() > MOST_NODES {
            Err("The module calls add up to more than 1,000,000 blocks.")
        } else {
            Ok(())
        }
    }

    fn find_edges(&self, node: &Node, modules: &[Linked], edges: &mut Vec<Edge>) {
        let mut add = |path, dependencies: &[Dependency]| {
            let edge = |found: &Dependency| Edge {
                to: self.target(modules, path, &found.target),
                span: Some(found.span),
                attributes: found.attributes,
            };
            edges.extend(dependencies.iter().map(edge));
        };
        let path = self.path(node.path);
        let module = &modules[path.module];
        add(node.path, &module.folder.compiled.items[module.ordinal(node.item)].dependencies);
        // With no variables for its arguments to set, it is the close of a call that waits for them.
        if let Item::Close(call) = node.item
            && self.child(node.path, call).is_none()
        {
            module.folder.compiled.arguments[call.index()].iter().for_each(|argument| add(node.path, argument));
        }
        if let Some((caller, call)) = path.caller {
            let calling = &modules[self.path(caller).module];
            if let Item::Variable(variable) = node.item
                && let Some(argument) = calling.argument(call, variable)
            {
                add(caller, &calling.folder.compiled.arguments[call.index()][argument.index()]);
            }
            edges.push(Edge {
                to: self.find(modules, caller, Item::Call(call)),
                span: None,
                attributes: Attributes::ALL,
            });
        }
        if let Item::Close(call) = node.item {
            let inside = self
                .child(node.path, call)
                .map(|child| self.path(child))
                .into_iter()
                .flat_map(|child| (child.first_node..).take(modules[child.module].item_count()).map(NodeId::new));
            let start = self.find(modules, node.path, Item::Call(call));
            edges.extend(inside.chain([start]).map(|to| Edge { to, span: None, attributes: Attributes::ALL }));
        }
    }
}

//! One flat dependency graph across a module tree.
//!
//! A module call is not one node: `module "m" { b = module.m.a }` is legal. So every item of every
//! called module is a node, and stands for all of its instances.

mod compiled;
mod cycle;
mod resource_reference;
mod scope;

use std::ops::Range;

use arcstr::ArcStr;
use hclvm_vm::diagnostic::Diagnostic;
use hclvm_vm::limits::Halt;
use hclvm_vm::source::Span;

pub(crate) use self::compiled::{Code, Compiled};
pub(crate) use self::scope::{Dependency, Input, ModuleScope, Part, Target};
use crate::config::{Item, Module, ModuleId};

/// Identifies a [`Node`]. Nodes are numbered by module, callers first, and then by [`Module::slot`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(u32);

/// Identifies a [`CallPath`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PathId(u32);

impl NodeId {
    /// The position among all nodes, for side tables.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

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
pub struct CallPath {
    /// Its folder.
    pub module: ModuleId,
    /// The path that calls it, and the call's position there.
    pub caller: Option<(PathId, usize)>,
    /// What the addresses inside start with: `module.app.module.db.`.
    pub prefix: ArcStr,
    /// Where each of its own calls leads.
    pub children: Vec<Option<PathId>>,
    first_node: u32,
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

const MOST_NODES: usize = 1_000_000;
const MOST_NESTED_CALLS: usize = 100;

impl Graph {
    pub(crate) fn new(modules: &[Module], compiled: &[Compiled], errors: &mut Vec<Diagnostic>) -> Self {
        let mut graph = Self::default();
        if let Err(error) = graph.add_path(modules, ModuleId(0), None, ArcStr::new()) {
            errors.push(error);
            graph.paths.truncate(1);
            graph.paths[0].children.fill(None);
            graph.nodes.truncate(modules[0].item_count());
        }
        let mut edges = Vec::new();
        for index in 0..graph.nodes.len() {
            graph.find_edges(&graph.nodes[index], modules, compiled, &mut edges);
            edges.sort_by_key(|edge| edge.to);
            edges.dedup_by_key(|edge| edge.to);
            let first = graph.edges.len() as u32;
            graph.edges.append(&mut edges);
            graph.nodes[index].edges = first..graph.edges.len() as u32;
        }
        cycle::cut(&mut graph, modules, errors);
        graph
    }

    /// Every node's id, in order.
    pub fn ids(&self) -> impl ExactSizeIterator<Item = NodeId> + use<> {
        (0..self.nodes.len() as u32).map(NodeId)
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
    pub fn paths(&self) -> &[CallPath] {
        &self.paths
    }

    /// One call path.
    pub fn path(&self, id: PathId) -> &CallPath {
        &self.paths[id.index()]
    }

    /// The node of an item in a call path.
    pub fn find(&self, modules: &[Module], path: PathId, item: Item) -> NodeId {
        let path = self.path(path);
        NodeId(path.first_node + modules[path.module.0].slot(item) as u32)
    }

    /// The node that an expression in `path` waits for.
    pub(crate) fn target(&self, modules: &[Module], path: PathId, target: Target) -> NodeId {
        match target {
            Target::Item(item) => self.find(modules, path, item),
            Target::ChildOutput { call, output } => match self.path(path).children[call] {
                Some(child) => self.find(modules, child, Item::Output(output)),
                None => self.find(modules, path, Item::Call(call)),
            },
        }
    }

    /// The error of the cycle that was cut at this node.
    pub(crate) fn cycle_at(&self, id: NodeId) -> Option<&Diagnostic> {
        self.cycles.binary_search_by_key(&id, |(node, _)| *node).ok().map(|position| &self.cycles[position].1)
    }

    fn add_path(
        &mut self,
        modules: &[Module],
        id: ModuleId,
        caller: Option<(PathId, usize)>,
        prefix: ArcStr,
    ) -> Result<PathId, Diagnostic> {
        let (module, path) = (&modules[id.0], PathId(self.paths.len() as u32));
        let (children, first_node) = (vec![None; module.calls.len()], self.nodes.len() as u32);
        self.paths.push(CallPath { module: id, caller, prefix: prefix.clone(), children, first_node });
        self.nodes.extend(module.items().map(|item| Node { path, item, edges: 0..0 }));
        for (index, call) in module.calls.iter().enumerate() {
            let Some(target) = call.target else { continue };
            self.admit(path, target).map_err(|sentence| Halt::Fixed(sentence).diagnostic().at(call.source.span()))?;
            let prefix = format!("{prefix}module.{}.", call.name.text).into();
            let child = self.add_path(modules, target, Some((path, index)), prefix)?;
            self.paths[path.index()].children[index] = Some(child);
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

    fn find_edges(&self, node: &Node, modules: &[Module], compiled: &[Compiled], edges: &mut Vec<Edge>) {
        let mut add = |path, dependencies: &[Dependency]| {
            let edge =
                |found: &Dependency| Edge { to: self.target(modules, path, found.target), span: Some(found.span) };
            edges.extend(dependencies.iter().map(edge));
        };
        let path = self.path(node.path);
        add(node.path, &compiled[path.module.0].items[modules[path.module.0].slot(node.item)].dependencies);
        if let Some((caller, call)) = path.caller {
            if let Item::Variable(variable) = node.item {
                add(caller, &compiled[self.path(caller).module.0].arguments[call][variable]);
            }
            edges.push(Edge { to: self.find(modules, caller, Item::Call(call)), span: None });
        }
        if let Item::Close(call) = node.item {
            let inside = path.children[call]
                .map(|child| self.path(child))
                .into_iter()
                .flat_map(|child| (child.first_node..).take(modules[child.module.0].item_count()).map(NodeId));
            let start = self.find(modules, node.path, Item::Call(call));
            edges.extend(inside.chain([start]).map(|to| Edge { to, span: None }));
        }
    }
}

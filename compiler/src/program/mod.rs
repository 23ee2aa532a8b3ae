//! A module tree, compiled once, to be run with any number of inputs from any number of threads.
//!
//! Each folder is compiled by itself and kept in a [`Library`]. Linking then finds where each call leads, and makes
//! one graph of the whole tree.

mod attributes;
mod catalog;
mod compiled;
mod conformity;
mod cycle;
mod graph;
mod library;
mod link;
mod move_cycle;
mod provider_functions;
mod provider_reference;
mod refactoring;
mod resource_reference;
mod root;
mod schemas;
mod scope;
mod signature;

use std::ops::Deref;
use std::sync::Arc;

use arcstr::ArcStr;
use hclvm_vm::diagnostic::Diagnostic;
use hclvm_vm::id::Id;
use hclvm_vm::semantics::Engine;
use hclvm_vm::source::Sources;
use hclvm_vm::value::Value;

pub(crate) use self::attributes::Attributes;
pub(crate) use self::catalog::Candidate;
pub(crate) use self::compiled::{Compiled, CompiledExpression};
pub(crate) use self::cycle::cut_cycles;
pub(crate) use self::graph::Edge;
pub use self::graph::{Graph, Node, NodeId, PathId};
use self::library::Folder;
pub use self::library::Library;
pub(crate) use self::provider_functions::{error_clause, provided};
use self::schemas::Schemas;
pub(crate) use self::schemas::{Binding, ProviderBinding, index_into_set};
pub(crate) use self::scope::{Dependency, Input, ModuleScope, Part, ProviderResult, Target};
use crate::address::Address;
use crate::config::{self, Argument, Call, Choice, EarlyInputs, Item, Loader, Module, ProviderBlock, Variable};

/// The configuration, bytecode and dependency graph of a root module and all that it calls.
pub struct Program {
    /// The root comes first.
    pub(crate) modules: Vec<Linked>,
    pub(crate) graph: Graph,
    pub(crate) schemas: Schemas,
    library: Library,
    /// The loader's path of the folder in which Terraform would run.
    pub(crate) base: ArcStr,
    /// The value of `path.cwd`.
    pub(crate) working_folder: ArcStr,
    /// Whether every file could be read and decoded. Its references may still be wrong.
    pub(crate) is_loaded: bool,
    /// The error of a cycle among the `moved` blocks, which is raised only by a plan that has no other.
    pub(crate) move_cycle: Option<Diagnostic>,
    sources: Sources,
    diagnostics: Vec<Diagnostic>,
}

/// Identifies a folder within one program.
pub(crate) type ModuleId = Id<Linked>;

/// Identifies a `provider` block within one program.
pub(crate) type ProviderId = (PathId, Id<ProviderBlock>);

/// A compiled folder, with what only its program knows about it.
pub(crate) struct Linked {
    pub folder: Arc<Folder>,
    /// The value of `path.module`.
    pub module_path: Value,
    /// Where each call leads, unless that is not on this machine.
    pub callees: Vec<Option<Callee>>,
    /// The schema of each resource, if it has one.
    pub bindings: Vec<Option<Binding>>,
    /// What each `provider` block is held to.
    pub provider_bindings: Vec<ProviderBinding>,
}

/// The module that a call leads to.
pub(crate) struct Callee {
    pub module: ModuleId,
    /// The value of `source` that led there.
    pub source: ArcStr,
    /// For each variable of that module, the argument that sets it.
    pub arguments: Vec<Option<Id<Argument>>>,
}

impl Linked {
    /// The argument of one of its calls that sets a variable of the called module.
    pub fn argument(&self, call: Id<Call>, variable: Id<Variable>) -> Option<Id<Argument>> {
        self.callees[call.index()].as_ref()?.arguments[variable.index()]
    }
}

impl Deref for Linked {
    type Target = Module;

    fn deref(&self) -> &Module {
        &self.folder.module
    }
}

impl Program {
    /// Compiles the module in the loader's working folder, for the engine that its repository names.
    /// [`Library::with_engine`] sets another. What is wrong with it is in [`Program::diagnostics`].
    pub fn load(loader: &dyn Loader) -> Arc<Self> {
        Library::default().program(loader, ".")
    }

    /// Compiles another folder as the root, for a test that runs where this program does.
    /// The keys of its installed modules start with `key_prefix`.
    pub(crate) fn load_beside(&self, loader: &dyn Loader, folder: &str, key_prefix: &str) -> Arc<Self> {
        link::program(&self.library, loader, link::Root { folder, base: &self.base, key_prefix })
    }

    /// Follows the same root's calls again, with other inputs for their sources.
    pub(crate) fn relink(&self, loader: &dyn Loader, inputs: EarlyInputs) -> Arc<Self> {
        self.library.clone().with_early_inputs(inputs).program(loader, &self.base)
    }

    /// Compiles the same root from the files as they are now. A folder that has not changed is not compiled again.
    pub fn reload(&self, loader: &dyn Loader) -> Arc<Self> {
        self.library.refresh();
        self.library.program(loader, &self.base)
    }

    /// Whose answers it gives.
    pub fn engine(&self) -> Engine {
        self.choice().engine
    }

    /// The engine, and why it is the one.
    pub fn choice(&self) -> &Choice {
        &self.library.choice
    }

    /// Adds errors from outside the configuration, which point into `sources`, so that nothing is evaluated.
    pub(crate) fn refuse(&mut self, errors: &[Diagnostic], sources: &Sources) {
        self.diagnostics.splice(..0, errors.iter().cloned());
        self.sources.share_all(sources);
        self.is_loaded = false;
    }

    /// The root module.
    pub fn root(&self) -> &Module {
        &self.modules[0]
    }

    /// Every folder of the tree, the root first.
    pub fn modules(&self) -> impl Iterator<Item = &Module> + Clone {
        self.modules.iter().map(Deref::deref)
    }

    /// What depends on what, across the whole tree.
    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// The folder of a call path.
    pub(crate) fn linked(&self, path: PathId) -> &Linked {
        &self.modules[self.graph.path(path).module]
    }

    /// The module that declares a node.
    pub fn module_of(&self, node: &Node) -> &Module {
        self.linked(node.path)
    }

    /// The node of an item in a call path.
    pub(crate) fn node_of(&self, path: PathId, item: Item) -> NodeId {
        self.graph.find(&self.modules, path, item)
    }

    /// Where a call in a call path leads, unless that is not on this machine.
    pub(crate) fn callee(&self, path: PathId, call: Id<Call>) -> Option<&Callee> {
        self.linked(path).callees[call.index()].as_ref()
    }

    /// The calls that lead to a node, the nearest first.
    pub(crate) fn calls_above(&self, node: &Node) -> impl Iterator<Item = &config::Call> {
        let first = self.graph.path(node.path).caller;
        let callers = std::iter::successors(first, |&(caller, _)| self.graph.path(caller).caller);
        callers.map(|(caller, call)| &self.linked(caller).calls[call])
    }

    /// The `provider` block that serves a node, if that is a resource and there is one.
    pub(crate) fn provider_of(&self, id: NodeId) -> Option<ProviderId> {
        let node = self.graph.node(id);
        let Item::Resource(index) = node.item else { return None };
        let (module, mut path) = (self.module_of(node), node.path);
        let written = module.resources[index].provider_configuration();
        let mut address = written.as_str();
        loop {
            let owner = self.linked(path);
            if let Some(block) = owner.provider_blocks.position(address) {
                let source = module.provider_source(&module.resources[index].provider_name());
                return (owner.provider_source(&owner.provider_blocks[block].name) == source).then_some((path, block));
            }
            let (caller, call) = self.graph.path(path).caller?;
            (path, address) = (caller, self.linked(caller).calls[call].providers.outside(address).unwrap_or(address));
        }
    }

    /// The call path of the module that an address is in, if that is on this machine.
    pub(crate) fn path_of(&self, address: &Address) -> Option<PathId> {
        let enter = |path, call: &Address| self.graph.child(path, self.linked(path).calls.position(&call.name)?);
        Vec::from_iter(address.calls()).into_iter().try_rfold(PathId::ROOT, enter)
    }

    /// The resource with an address, and its module.
    pub(crate) fn resource_at(&self, address: &Address) -> Option<(&Module, &config::Resource)> {
        let module = self.linked(self.path_of(address)?);
        let Item::Resource(index) = module.block(address)? else { return None };
        Some((module, &module.resources[index]))
    }

    /// A node's address, with no instance keys: `module.app.var.zones`.
    pub fn address(&self, node: &Node) -> Address {
        self.module_of(node).address(self.graph.path(node.path).address.as_ref(), node.item)
    }

    /// The configuration files.
    pub fn sources(&self) -> &Sources {
        &self.sources
    }

    /// What is wrong with the configuration, whatever the inputs.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// Whether any of the diagnostics is an error.
    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }
}

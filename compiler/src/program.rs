//! A module tree, compiled once, to be run with any number of inputs from any number of threads.

use std::sync::Arc;

use arcstr::ArcStr;
use foldhash::HashSet;
use hclvm_vm::diagnostic::Diagnostic;
use hclvm_vm::source::Sources;
use hclvm_vm::stack;

use crate::config::{self, Loader, Module, ModuleId};
use crate::graph::{Compiled, Graph, Node};
use crate::workers;

/// The configuration, bytecode and dependency graph of a root module and all that it calls.
pub struct Program {
    pub(crate) modules: Vec<Module>,
    pub(crate) compiled: Vec<Compiled>,
    pub(crate) graph: Graph,
    /// The value of `path.cwd`.
    pub(crate) working_folder: ArcStr,
    /// Whether every file could be read and decoded. Its references may still be wrong.
    pub(crate) is_loaded: bool,
    sources: Sources,
    diagnostics: Vec<Diagnostic>,
}

impl Program {
    /// Compiles the module in the loader's working folder. What is wrong with it is in [`Program::diagnostics`].
    pub fn load(loader: &dyn Loader) -> Arc<Self> {
        Self::load_folder(loader, ".")
    }

    /// Compiles the module in another folder as the root.
    pub fn load_folder(loader: &dyn Loader, folder: &str) -> Arc<Self> {
        Self::load_behind(loader, folder, "", Sources::default())
    }

    /// The same, adding to `sources`, so that one report can point into several programs.
    /// The keys of its installed modules start with `key_prefix`.
    pub(crate) fn load_behind(loader: &dyn Loader, folder: &str, key_prefix: &str, sources: Sources) -> Arc<Self> {
        stack::ensure(|| {
            let loaded = config::load(loader, folder, key_prefix, sources);
            let (modules, sources, mut diagnostics) = (loaded.modules, loaded.sources, loaded.diagnostics);
            let is_loaded = !diagnostics.iter().any(Diagnostic::is_error);
            let files = modules.iter().flat_map(|module| &module.files);
            let bytes = files.map(|&file| sources.get(file).text().len()).sum();
            let compiled = workers::map(&modules, bytes, |module| Compiled::new(module, &modules));
            for (_, compiled) in modules.iter().zip(&compiled).filter(|(module, _)| !module.is_incomplete) {
                diagnostics.extend(compiled.errors().map(|error| config::without_unquoted_secret(error, &sources)));
            }
            let graph = Graph::new(&modules, &compiled, &mut diagnostics);
            let mut seen = HashSet::default();
            diagnostics.retain(|diagnostic| seen.insert(diagnostic.clone()));
            keep_first(&mut diagnostics);
            let working_folder = loader.working_folder().into();
            Arc::new(Self { modules, compiled, graph, working_folder, is_loaded, sources, diagnostics })
        })
    }

    /// The root module.
    pub fn root(&self) -> &Module {
        &self.modules[0]
    }

    /// Every folder of the tree, the root first.
    pub fn modules(&self) -> &[Module] {
        &self.modules
    }

    /// One folder of the tree.
    pub fn module(&self, id: ModuleId) -> &Module {
        &self.modules[id.0]
    }

    /// What depends on what, across the whole tree.
    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// The module that declares a node.
    pub fn module_of(&self, node: &Node) -> &Module {
        self.module(self.graph.path(node.path).module)
    }

    /// The calls that lead to a node, the nearest first.
    pub(crate) fn calls_above(&self, node: &Node) -> impl Iterator<Item = &config::Call> {
        let first = self.graph.path(node.path).caller;
        let callers = std::iter::successors(first, |&(caller, _)| self.graph.path(caller).caller);
        callers.map(|(caller, call)| &self.module(self.graph.path(caller).module).calls[call])
    }

    /// A node's address, with no instance keys: `module.app.var.zones`.
    pub fn address(&self, node: &Node) -> String {
        self.module_of(node).address(&self.graph.path(node.path).prefix, node.item)
    }

    /// The configuration files.
    pub fn sources(&self) -> &Sources {
        &self.sources
    }

    /// What is wrong with the configuration, whatever the inputs.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// The error of a command that needs a module, if the root folder holds none.
    pub fn emptiness(&self) -> Option<Diagnostic> {
        (self.root().files.is_empty() && !self.has_errors())
            .then(|| Diagnostic::error("No configuration files", "This folder has no .tf or .tf.json files."))
    }

    /// Whether any of the diagnostics is an error.
    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }
}

/// Cuts a flood of diagnostics down to the first errors, and then the first warnings.
fn keep_first(diagnostics: &mut Vec<Diagnostic>) {
    const MOST: usize = 100;
    if diagnostics.len() > MOST {
        diagnostics.sort_by_key(|diagnostic| diagnostic.severity);
        let rest = diagnostics.split_off(MOST).len();
        diagnostics.push(Diagnostic::note("More problems", format!("The configuration has {rest} more, not shown.")));
    }
}

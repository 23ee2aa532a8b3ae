//! Spares validation the folders that it has been through, for another call or another root.
//!
//! When Terraform validates, no value passes into a module or out of it. So two calls of one folder differ only in
//! what their arguments make of its variables. Under two roots they also differ in their schemas, and in what reads a
//! path or a file. Any fault is left to a whole pass, which finds it in each call.

use std::hash::{BuildHasher, Hash, Hasher};
use std::mem::replace;
use std::sync::{PoisonError, RwLock};

use foldhash::HashSet;
use foldhash::quality::FixedState;
use hclvm_vm::diagnostic::Code;

use super::Setting;
use super::state::{Health, NodeState, State};
use super::validation::{has_failed, validate, with_constants};
use crate::config::Item;
use crate::program::{Node, PathId, Program};

/// The called modules in which validation has found nothing, by their [`digests`]. They must all be of one library.
#[derive(Debug, Default)]
pub(crate) struct ValidModules(RwLock<HashSet<u64>>);

/// The state of a validation that went through each folder at most once, if that shows the whole tree to be valid.
pub(super) fn validate_without_repeats(setting: &Setting, plan: &State) -> Option<State> {
    let (program, graph) = (&*setting.program, &setting.program.graph);
    let has_no_repeats = setting.valid_modules.is_none() && graph.paths().len() == program.modules.len();
    // Supplied outputs may stand for the one call that is gone through.
    if has_no_repeats || graph.paths().len() == 1 || !setting.inputs.supplied.is_empty() {
        return None;
    }
    let digests = if setting.valid_modules.is_some() { digests(program) } else { Vec::new() };
    let shares = shares(program, &digests, setting.valid_modules.as_deref());
    let is_situated = if shares.contains(&Share::Situated) { situated(program) } else { Vec::new() };
    let (mut state, mut wanted) = (with_constants(program, plan), Vec::new());
    for id in graph.ids() {
        let Node { path, item, .. } = *graph.node(id);
        let share = match (item, graph.path(path).caller) {
            (Item::Variable(_), Some((caller, _))) => shares[caller.index()],
            (Item::Close(call), _) if graph.child(path, call).is_some() => Share::Nothing,
            _ => shares[path.index()],
        };
        if share == Share::All || share == Share::Situated && is_situated[id.index()] {
            wanted.push(id);
        } else if matches!(item, Item::Output(_) | Item::Close(_)) {
            // Validation reads no value of these, but a reader would have the whole module evaluated first.
            state.nodes[id.index()] = NodeState::sound();
        }
    }
    let is_clean = |node: &NodeState| node.health == Health::Sound && !node.findings.conditions.iter().any(has_failed);
    if validate(setting, &mut state, &wanted).is_err() || !wanted.iter().all(|id| is_clean(&state.nodes[id.index()])) {
        return None;
    }
    // Each root must come upon its own warnings, and a doubt that linking has raised is not raised again.
    let has_doubts = program.diagnostics().iter().any(|found| found.code == Code::SchemaMayDiffer);
    if let Some(valid) = setting.valid_modules.as_ref().filter(|_| !has_doubts && setting.host.warnings().is_empty()) {
        valid.0.write().unwrap_or_else(PoisonError::into_inner).extend(&digests[1..]);
    }
    Some(state)
}

/// How much of a call path is to be validated, with the variables of the modules that it calls in place of its own.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Share {
    All,
    /// Another root has validated the module, so only what is [`situated`] is left.
    Situated,
    /// An earlier call path has the same folder.
    Nothing,
}

fn shares(program: &Program, digests: &[u64], valid: Option<&ValidModules>) -> Vec<Share> {
    let valid = valid.map(|valid| valid.0.read().unwrap_or_else(PoisonError::into_inner));
    let mut is_seen = vec![false; program.modules.len()];
    let shares = program.graph.paths().iter().enumerate().map(|(position, path)| match &valid {
        _ if replace(&mut is_seen[path.module.index()], true) => Share::Nothing,
        Some(valid) if path.caller.is_some() && valid.contains(&digests[position]) => Share::Situated,
        _ => Share::All,
    });
    shares.collect()
}

/// For each call path, a digest of its files, of their schemas, and of all that it calls.
fn digests(program: &Program) -> Vec<u64> {
    let paths = program.graph.paths();
    let mut digests = vec![0; paths.len()];
    for (position, path) in paths.iter().enumerate().rev() {
        let (module, mut hasher) = (&program.modules[path.module], FixedState::default().build_hasher());
        module.files.iter().for_each(|file| file.id().hash(&mut hasher));
        for binding in &module.bindings {
            binding
                .as_ref()
                .map(|it| (std::ptr::from_ref(it.candidate.provider()), it.candidate.fit as u8))
                .hash(&mut hasher);
        }
        path.children.iter().for_each(|child| child.map(|child| digests[child.index()]).hash(&mut hasher));
        digests[position] = hasher.finish();
    }
    digests
}

/// For each node, whether it reads anything that comes with the root, itself or through locals.
fn situated(program: &Program) -> Vec<bool> {
    let graph = &program.graph;
    let reads_itself = |path: PathId, item| {
        let module = program.linked(path);
        module.folder.compiled.items[module.ordinal(item)].is_situated
    };
    let mut is_situated = vec![false; graph.ids().len()];
    for id in graph.in_order(graph.ids()) {
        let Node { path, item, .. } = *graph.node(id);
        // The arguments of a call are compiled with its close.
        let given_by = graph.path(path).caller.filter(|_| matches!(item, Item::Variable(_)));
        let mut read = graph.edges(id).iter().map(|edge| edge.to);
        is_situated[id.index()] = reads_itself(path, item)
            || given_by.is_some_and(|(caller, call)| reads_itself(caller, Item::Close(call)))
            || read.any(|read| is_situated[read.index()] && matches!(graph.node(read).item, Item::Local(_)));
    }
    is_situated
}

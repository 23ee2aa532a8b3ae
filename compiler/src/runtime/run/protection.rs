//! `prevent_destroy`: a plan may neither replace nor drop an instance that a test has applied, or that a state records.

use foldhash::{HashMap, HashSet};
use hclvm_vm::diagnostic::{Code, Diagnostic};

use super::state::{Health, State};
use super::{History, Setting};
use crate::address::Address;
use crate::config::Item;
use crate::program::{NodeId, Program};
use crate::runtime::inputs::Recorded;

/// An error for each protected resource that is certain to lose an instance.
pub(super) fn refusals(setting: &Setting, state: &State) -> Vec<Diagnostic> {
    let recorded = setting.inputs.supplied.recorded.iter().filter(|(_, it)| matches!(it, Recorded::State(_)));
    let existing = recorded.map(|(address, _)| address).chain(setting.history.instances.keys());
    let instances = || state.nodes.iter().flat_map(|node| &node.findings.instances).map(|(_, instance)| instance);
    let kept = instances().filter(|it| !it.is_replaced).filter_map(|it| Some(&it.before.as_ref()?.0));
    let kept: HashSet<&Address> = kept.collect();
    let lost = by_block(existing.filter(|it| !kept.contains(it)));
    if lost.is_empty() {
        return Vec::new();
    }
    let program = &setting.program;
    let is_whole = |at: usize| state.nodes[at].health == Health::Sound && !state.nodes[at].findings.is_open;
    // An instance may have moved to a block whose own instances could not all be listed.
    let has_moves = program.modules().any(|module| !module.moves.is_empty());
    let has_absent_calls = program.modules.iter().any(|module| module.callees.iter().any(Option::is_none));
    if has_moves && (!(0..state.nodes.len()).all(is_whole) || has_absent_calls) {
        return Vec::new();
    }
    program.graph.ids().filter(|id| is_whole(id.index())).filter_map(|id| refusal(program, id, &lost)).collect()
}

impl History {
    /// An error for each protected resource that a test's clean-up would destroy.
    pub(crate) fn clean_up_refusals(&self, program: &Program) -> Vec<Diagnostic> {
        let lost = by_block(self.instances.keys());
        let hint = "The test's clean-up destroys all that it applied. Use `command = plan`.";
        let errors = program.graph.ids().filter_map(|id| refusal(program, id, &lost));
        errors.map(|error| error.hint(hint.to_owned())).collect()
    }
}

fn by_block<'a>(instances: impl Iterator<Item = &'a Address>) -> HashMap<Address, Vec<&'a Address>> {
    let mut blocks: HashMap<_, Vec<_>> = HashMap::default();
    instances.for_each(|instance| blocks.entry(instance.block()).or_default().push(instance));
    blocks
}

fn refusal(program: &Program, id: NodeId, lost: &HashMap<Address, Vec<&Address>>) -> Option<Diagnostic> {
    let node = program.graph.node(id);
    let Item::Resource(index) = node.item else { return None };
    let (span, block) = (program.module_of(node).resources[index].protection?, program.address(node));
    let first = lost.get(&block)?.iter().map(|instance| instance.to_string()).min()?;
    let detail = format!("This plan would destroy {first}, which has `prevent_destroy`.");
    Some(Diagnostic::error(Code::InstanceCannotBeDestroyed, detail).at(span))
}

//! Terraform validates a tree before it plans, with variables and resources unknown.
//!
//! That finds faults in blocks that the plan never reaches, and in those that need a type which only a plan gives, such
//! as that of a module's output. A condition that fails there ends the run.

use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use foldhash::HashSet;
use hclvm_vm::context::Context;
use hclvm_vm::diagnostic::{Code, Diagnostic};
use hclvm_vm::semantics::Phase;
use hclvm_vm::source::Span;

use super::Setting;
use super::reader::Reader;
use super::repeats::validate_without_repeats;
use super::state::{Findings, Health, LazyFindings, NodeState, State};
use super::walk::{AfterFailure, Walk};
use crate::config::Item;
use crate::program::{NodeId, PathId, Program};
use crate::report::{Condition, Report, Status};

/// The parts of one program in which validation has found no fault. That does not depend on the variables.
#[derive(Debug)]
pub struct Validated {
    nodes: Box<[AtomicBool]>,
    /// The headers of `provider` and `import` blocks.
    side_blocks: Mutex<HashSet<Span>>,
}

impl Validated {
    /// No node yet.
    pub fn new(program: &Program) -> Self {
        Self { nodes: program.graph.ids().map(|_| AtomicBool::new(false)).collect(), side_blocks: Mutex::default() }
    }
}

/// What validation found, until it has been merged into the plan's report.
#[derive(Default)]
pub(super) struct Validation {
    /// In the order of the nodes.
    found: Vec<(NodeId, LazyFindings)>,
    /// Whether Terraform would not get to plan.
    ends_run: bool,
    /// How many of the plan's failures and errors have been left out for that reason.
    withheld: usize,
    /// The values so far, for the blocks that are no nodes.
    state: Option<State>,
}

impl Validation {
    /// Validates `nodes`, of which `plan` has been made already.
    pub fn run(&mut self, setting: &Setting, plan: &State, nodes: &[NodeId]) -> Result<(), Diagnostic> {
        let flag = |id: &NodeId| Some(&setting.validated.as_ref()?.nodes[id.index()]);
        let is_valid = |id: &NodeId| flag(id).is_some_and(|flag| flag.load(Relaxed));
        let wanted: Vec<NodeId> = nodes.iter().copied().filter(|id| !is_valid(id)).collect();
        if wanted.is_empty() {
            return Ok(());
        }
        if wanted.len() == setting.program.graph.ids().len()
            && let Some(state) = validate_without_repeats(setting, plan)
        {
            wanted.iter().filter_map(flag).for_each(|flag| flag.store(true, Relaxed));
            self.state = Some(state);
            return Ok(());
        }
        let mut state = with_constants(&setting.program, plan);
        validate(setting, &mut state, &wanted)?;
        for id in wanted.iter().filter(|id| state.nodes[id.index()].health == Health::Sound) {
            flag(id).inspect(|flag| flag.store(true, Relaxed));
        }
        let take = |id: NodeId| (id, std::mem::take(&mut state.nodes[id.index()].findings));
        self.found = wanted.into_iter().map(take).filter(|(_, findings)| !findings.is_untouched()).collect();
        self.state = Some(state);
        // A test expects failures by name, and a missing variable stops Terraform earlier still.
        let mut planned = nodes.iter().flat_map(|id| &plan.nodes[id.index()].findings.diagnostics);
        self.ends_run = self.found.iter().any(|(_, findings)| findings.conditions.iter().any(has_failed))
            && !setting.host.semantics().is_test
            && !planned.any(|found| found.code == Code::NoValueForRequiredVariable);
        Ok(())
    }

    /// The errors that `evaluate` finds in the block at `header`, which is no node, and reads `needs`.
    pub fn of_side_block(
        &mut self,
        setting: &Setting,
        plan: &State,
        header: Span,
        needs: &[NodeId],
        evaluate: impl FnOnce(Reader) -> Option<Vec<Diagnostic>>,
    ) -> Vec<Diagnostic> {
        let valid = || setting.validated.as_ref()?.side_blocks.lock().ok();
        if valid().is_some_and(|valid| valid.contains(&header)) {
            return Vec::new();
        }
        let state = self.state.get_or_insert_with(|| with_constants(&setting.program, plan));
        if let Err(stop) = validate(setting, state, needs) {
            return vec![stop];
        }
        let mut errors = evaluate(Reader::new(setting, state, &context(setting))).unwrap_or_default();
        errors.retain(Diagnostic::is_error);
        if let Some(mut valid) = valid().filter(|_| errors.is_empty()) {
            valid.insert(header);
        }
        errors
    }

    /// Changes what the report has on a node, which is its conditions and diagnostics from the positions `first` on.
    pub fn amend(&mut self, id: NodeId, first: (usize, usize), report: &mut Report) {
        let position = self.found.binary_search_by_key(&id, |(id, _)| *id);
        let mut findings = position.map(|at| std::mem::take(&mut self.found[at].1)).unwrap_or_default();
        if self.ends_run {
            self.withhold(&findings, first, report);
        }
        if !findings.is_untouched() {
            add(std::mem::take(&mut *findings), first, report);
        }
    }

    /// Takes out what only a plan would find, and all but the first instance of what fails in every one.
    fn withhold(&mut self, findings: &Findings, first: (usize, usize), report: &mut Report) {
        let failed: HashSet<_> = findings.conditions.iter().filter(|it| has_failed(it)).map(|it| it.span).collect();
        let has_errors = findings.diagnostics.iter().any(Diagnostic::is_error);
        let mut shown = HashSet::default();
        for condition in &mut report.conditions[first.0..] {
            let is_kept = match condition.status {
                Status::Fail if failed.contains(&condition.span) => shown.insert(condition.span),
                Status::Fail => {
                    self.withheld += 1;
                    false
                }
                Status::Error => has_errors,
                _ => true,
            };
            if !is_kept {
                *condition = Condition::new(condition.kind, condition.address.clone(), Status::Skipped, condition.span);
            }
        }
        self.withheld += report.diagnostics.extract_if(first.1.., |found| found.is_error() && !has_errors).count();
    }

    /// Says that there is more to come, if there is.
    pub fn note(&self) -> Option<Diagnostic> {
        (self.withheld > 0).then(|| {
            let detail = format!(
                "This fails for every input, so Terraform stops before it plans. {} more will show once it is fixed.",
                self.withheld
            );
            Diagnostic::note(Code::MoreProblems, detail)
        })
    }
}

fn context(setting: &Setting) -> Context<'_> {
    let mut context = setting.context();
    context.semantics.phase = Phase::Validate;
    context
}

pub(super) fn validate(setting: &Setting, state: &mut State, nodes: &[NodeId]) -> Result<(), Diagnostic> {
    Walk { setting, context: &context(setting), state, after_failure: AfterFailure::Skip }
        .require(nodes.iter().copied())
}

/// A state that holds only the root's locals which read nothing else. A large document is then decoded just once,
/// and converted just once for a module's variable.
pub(super) fn with_constants(program: &Program, plan: &State) -> State {
    let (mut state, root) = (State::new(program), program.linked(PathId::ROOT));
    let locals = root.locals.ids().map(|index| program.node_of(PathId::ROOT, Item::Local(index)));
    // The order also has whatever those locals read.
    for id in program.graph.in_order(locals) {
        let node = program.graph.node(id);
        if let Item::Local(index) = node.item
            && node.path == PathId::ROOT
            && plan.nodes[id.index()].health == Health::Sound
            && program.graph.edges(id).iter().all(|edge| state.nodes[edge.to.index()].is_evaluated)
            && root.folder.compiled.code(&root.locals[index].value).is_ok_and(|code| code.chunk.is_repeatable())
        {
            let ordinal = root.ordinal(node.item);
            state.instances[0].values[ordinal] = plan.instances[0].values[ordinal].clone();
            state.nodes[id.index()] = NodeState::sound();
        }
    }
    for (node, planned) in state.nodes.iter_mut().zip(&plan.nodes) {
        if planned.findings.large_conversion.is_some() {
            node.findings.large_conversion.clone_from(&planned.findings.large_conversion);
        }
    }
    state
}

pub(super) fn has_failed(condition: &Condition) -> bool {
    condition.status == Status::Fail
}

/// Adds what validation found in a node, beyond what the report has on it from the positions `first` on.
fn add(findings: Findings, first: (usize, usize), report: &mut Report) {
    let places: HashSet<_> = report.diagnostics[first.1..].iter().map(|diagnostic| diagnostic.span).collect();
    let errors = findings.diagnostics.into_iter().filter(|found| found.is_error() && !places.contains(&found.span));
    report.diagnostics.extend(errors);
    for found in findings.conditions.into_iter().filter(has_failed) {
        let mut own = report.conditions.split_off(first.0);
        if !own.iter().any(|known| known.span == found.span && has_failed(known)) {
            own.retain(|known| known.span != found.span);
            own.push(Condition { subject: None, ..found });
        }
        report.conditions.append(&mut own);
    }
}

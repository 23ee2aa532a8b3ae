//! Which rules of a module some run made fail. A rule that never fails in a test may be unable to.

use std::sync::Arc;

use foldhash::HashSet;
use hclvm_vm::source::{Sources, Span};

use super::RunOutcome;
use crate::Program;
use crate::report::ConditionKind;

/// One condition block of a local module.
#[derive(Clone, Debug)]
pub struct RuleCoverage {
    /// The kind of block.
    pub kind: ConditionKind,
    /// What it guards, by the first chain of calls that reaches it.
    pub address: String,
    /// The `condition` expression.
    pub span: Span,
    /// Whether it was false in any run.
    pub has_failed: bool,
}

pub(super) fn measure(programs: &[Arc<Program>], runs: &[RunOutcome], sources: &Sources) -> Vec<RuleCoverage> {
    // Two programs may each have read the same file.
    let place = |span: Span| (sources.get(span.file).name(), span.start);
    let fired = runs.iter().flat_map(|run| run.expected.iter().chain(&run.failures));
    let fired: HashSet<_> = fired.map(|condition| place(condition.span)).collect();
    let (mut seen, mut rules) = (HashSet::default(), Vec::new());
    for program in programs {
        for node in program.graph().ids().map(|id| program.graph().node(id)) {
            let module = program.module_of(node);
            for rule in module.rules(node.item).iter().filter(|_| !module.is_remote) {
                let span = rule.condition.span();
                if seen.insert(place(span)) {
                    let has_failed = fired.contains(&place(span));
                    rules.push(RuleCoverage { kind: rule.kind, address: program.address(node), span, has_failed });
                }
            }
        }
    }
    rules
}

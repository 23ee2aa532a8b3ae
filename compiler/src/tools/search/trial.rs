//! Tries one input after another on a module, and says how each fared.

use std::cell::OnceCell;
use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::HashSet;
use foldhash::quality::FixedState;
use hclvm_vm::diagnostic::Code;
use hclvm_vm::id::Id;
use hclvm_vm::source::Span;
use hclvm_vm::value::{Value, View};

use super::clues::Clues;
use super::space::Input;
use crate::config::Item;
use crate::program::{NodeId, PathId, Program};
use crate::report::Status;
use crate::runtime::run::{Query, Run, Series, Site};

/// An input that takes more than this is too costly to search around.
const MOST_STEPS: u64 = 2_000_000;

pub struct Trial {
    series: Series,
    /// What the series has been given.
    input: Input,
    program: Arc<Program>,
    /// Each with the nodes that it depends on, which are listed only if it is asked: they may be all.
    questions: Vec<Option<(Query, OnceCell<Vec<NodeId>>)>>,
    deliberate: Vec<Span>,
    /// The nodes of the root variables, those with all that they depend on, and all nodes.
    variables: Vec<NodeId>,
    behind_variables: Vec<NodeId>,
    nodes: Vec<NodeId>,
    /// A hash for each shape that each node has had.
    shapes: HashSet<u64>,
    /// Whether to go on when just one validation fails, to see whether anything else does.
    pub looks_past_one_failure: bool,
}

/// How an input fared.
#[derive(Clone, Default)]
pub struct Standing {
    /// Whether no root validation failed or stayed unknown, and nothing refused it on purpose.
    pub is_admitted: bool,
    /// Whether every node was evaluated or skipped.
    pub is_complete: bool,
    /// The conditions that failed, each once.
    pub failed: Vec<Failure>,
    pub raised: Vec<Raise>,
    /// Whether an assertion waits for an apply.
    pub has_open_assertion: bool,
    /// How many of the root variables are not known to be valid, and how many nodes are not sound. Less is better.
    pub distance: (usize, usize),
    /// Whether some node had a shape that it never had before.
    pub is_novel: bool,
}

impl Standing {
    /// Whether a plan would go through.
    pub fn is_accepted(&self) -> bool {
        self.is_admitted && self.is_complete && self.raised.is_empty() && !self.failed.iter().any(|it| it.blocks)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct Failure {
    pub node: NodeId,
    pub condition: Span,
    pub blocks: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Raise {
    pub node: NodeId,
    pub span: Span,
    pub code: Code,
}

impl Trial {
    /// A trial with the program, host and supplied values of `model`.
    pub fn new(model: &Run, clues: &Clues) -> Self {
        let mut inputs = model.inputs().clone();
        inputs.limits.steps = inputs.limits.steps.min(MOST_STEPS);
        inputs.variables.clear();
        let (run, program) = (model.with_inputs(inputs), model.program());
        let graph = program.graph();
        let prepare = |question| Some((run.prepare(&Site::root(), question, &[]).ok()?, OnceCell::new()));
        let questions = clues.questions.iter().map(prepare).collect();
        let variables = program.root().variables.ids().map(|id| program.node_of(PathId::ROOT, Item::Variable(id)));
        let variables = Vec::from_iter(variables);
        Self {
            series: Series::new(run),
            input: Input::new(),
            program: program.clone(),
            questions,
            deliberate: clues.deliberate.clone(),
            behind_variables: graph.in_order(variables.iter().copied()),
            variables,
            nodes: graph.in_order(graph.ids()),
            shapes: HashSet::default(),
            looks_past_one_failure: false,
        }
    }

    fn set(&mut self, input: &Input) {
        for (position, value) in input.iter().enumerate() {
            if self.input.get(position) != Some(value) {
                self.series.assign(Id::new(position), value.clone());
            }
        }
        self.input.clone_from(input);
    }

    /// The answer to one of [`Clues::questions`] on an input, if it is known and no secret.
    pub fn ask(&mut self, input: &Input, question: usize) -> Option<Value> {
        self.set(input);
        let (query, needs) = self.questions[question].as_ref()?;
        let needs = needs.get_or_init(|| self.program.graph().in_order(query.needs().iter().copied()));
        self.series.settle(needs).ok()?;
        // A node that is skipped still has the value of an earlier input.
        if needs.iter().any(|&id| self.series.outcome(id).is_none()) {
            return None;
        }
        let answer = self.series.ask(query)?;
        (answer.is_wholly_known() && answer.deep_marks().is_empty()).then_some(answer)
    }

    pub fn evaluate(&mut self, input: &Input) -> Standing {
        self.set(input);

        let mut standing = Standing { distance: (usize::MAX, usize::MAX), ..Standing::default() };
        if self.series.settle(&self.behind_variables).is_err() {
            return standing;
        }
        let is_valid = |&id: &NodeId| {
            let outcome = self.series.outcome(id);
            outcome.is_some_and(|it| it.conditions.iter().all(|it| matches!(it.status, Status::Pass | Status::Error)))
        };
        let is_refused = !self.variables.iter().all(is_valid);
        self.gather(&self.variables, &mut standing);
        let skipped = self.variables.iter().filter(|&&id| self.series.outcome(id).is_none()).count();
        let doubts = standing.failed.len() + standing.raised.len() + skipped;
        standing.distance.0 = doubts.max(usize::from(is_refused));
        let goes_on = !is_refused || (self.looks_past_one_failure && standing.failed.len() == 1);
        if !goes_on {
            // A variable that is skipped behind a rule that raises has not refused anything.
            standing.is_admitted =
                standing.failed.is_empty() && !standing.raised.is_empty() && !self.is_deliberate(&standing);
            return standing;
        }
        let Ok(changed) = self.series.settle(&self.nodes) else { return standing };
        (standing.failed, standing.raised) = Default::default();
        self.gather(&self.nodes, &mut standing);
        standing.is_complete = true;
        standing.is_admitted = !is_refused && !self.is_deliberate(&standing);
        standing.distance.0 += usize::from(!is_refused && !standing.is_admitted);
        standing.distance.1 = self.series.unsound();
        if standing.is_admitted {
            changed.into_iter().for_each(|id| standing.is_novel |= self.note_shapes(id));
        }
        standing
    }

    fn is_deliberate(&self, standing: &Standing) -> bool {
        standing.raised.iter().any(|raise| self.deliberate.iter().any(|call| call.contains(raise.span)))
    }

    fn gather(&self, nodes: &[NodeId], standing: &mut Standing) {
        for (node, outcome) in self.series.findings(nodes) {
            let (first_failure, first_raise) = (standing.failed.len(), standing.raised.len());
            for condition in outcome.conditions {
                standing.has_open_assertion |= condition.advisory && condition.waits_for_apply;
                let failure = Failure { node, condition: condition.span, blocks: !condition.advisory };
                if condition.status == Status::Fail && !standing.failed[first_failure..].contains(&failure) {
                    standing.failed.push(failure);
                }
            }
            // Reaching a limit says nothing about the module.
            for error in outcome.diagnostics.iter().filter(|it| it.is_error() && it.code != Code::LimitExceeded) {
                let raise = error.span.map(|span| Raise { node, span, code: error.code });
                standing.raised.extend(raise.filter(|raise| !standing.raised[first_raise..].contains(raise)));
            }
        }
    }

    /// Shapes stand in for branches: a local that is null for the first time has taken a new one.
    fn note_shapes(&mut self, id: NodeId) -> bool {
        let mut is_novel = false;
        for value in self.series.values(id).take(2) {
            let shape = match value.unmarked().view() {
                View::Null => 0,
                View::Bool(value) => 1 + usize::from(value),
                View::Unknown(_) => 3,
                _ => value.unmarked().elements().map_or(4, |elements| 5 + elements.len().min(2)),
            };
            is_novel |= self.shapes.insert(FixedState::default().hash_one((id, shape)));
        }
        is_novel
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use hclvm_vm::host::Sealed;
    use rand::seq::IndexedRandom;

    use super::super::Survey;
    use super::super::generator::{Edit, Generator};
    use super::*;
    use crate::runtime::inputs::InputsBuilder;

    const ROOT: &str = r#"
        variable "pools" {
          type    = map(list(number))
          default = {}
        }
        variable "spare" {
          default = 1
          validation {
            condition     = var.spare <= length(local.names) + 1
            error_message = "Too many."
          }
        }
        variable "site" {
          type    = object({ zone = number, rack = number })
          default = { zone = 0, rack = 0 }
        }
        locals {
          names = keys(var.pools)
          site  = { zone = ["a", "b"][var.site.zone], rack = var.site.rack }
        }
        module "extra" {
          source = "./disk"
          count  = var.site.zone == 0 ? 1 : 0
          size   = local.site.rack
        }
        output "extra" { value = module.extra[0].class }
        module "pool" {
          source   = "./pool"
          for_each = var.pools
          sizes    = each.value
          spare    = var.spare
        }
        resource "terraform_data" "first" {
          count = var.spare > 1 ? 1 : 0
          input = [local.site.zone, local.names[local.site.rack]]
        }
        module "late" {
          source     = "./disk"
          size       = length(local.names)
          depends_on = [terraform_data.first]
        }
        output "first" { value = [for pool in module.pool : pool.shares[0]] }
    "#;
    const POOL: &str = r#"
        variable "sizes" {}
        variable "spare" {}
        module "disk" {
          source = "../disk"
          count  = length(var.sizes) - var.spare
          size   = var.sizes[count.index]
        }
        output "shares" { value = module.disk[*].class }
    "#;
    const DISK: &str = "variable \"size\" {}\noutput \"class\" { value = [\"s\", \"m\", \"l\"][var.size] }";

    #[test]
    fn what_came_before_an_input_makes_no_difference() {
        let files = [("main.tf", ROOT), ("pool/main.tf", POOL), ("disk/main.tf", DISK)];
        let program = Program::load(&BTreeMap::from(files.map(|(path, text)| (path.to_owned(), text.to_owned()))));
        let run = Run::new(program.clone(), InputsBuilder::new(&program).build(), Arc::new(Sealed));
        let Survey { space, clues, .. } = &Survey::new(&run, None);
        let (mut trial, mut generator) = (Trial::new(&run, clues), Generator::new(space, clues, 1));
        let (parts, mut places) = (Vec::from_iter(space.ids()), HashSet::default());
        let mut input: Input = space.roots.iter().filter_map(|&root| space[root].fallback.clone()).collect();
        for _ in 0..1_000 {
            let part = *parts.choose(&mut generator.dice).unwrap();
            input = generator.edit(&input, part, &Edit::Bold, &mut trial).unwrap_or(input);
            let (kept, fresh) = (trial.evaluate(&input), Trial::new(&run, clues).evaluate(&input));
            assert!(kept.failed == fresh.failed && kept.raised == fresh.raised, "{input:?}");
            assert_eq!(kept.distance, fresh.distance, "{input:?}");
            places.extend(kept.raised.iter().map(|raise| raise.node));
        }
        assert!(places.len() >= 3);
    }
}

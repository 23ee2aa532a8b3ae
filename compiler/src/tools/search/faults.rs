//! What a probe is after: the errors that an input raises, and how far each is the module's own fault.

use foldhash::HashMap;
use hclvm_vm::diagnostic::Code;
use hclvm_vm::source::Span;
use hclvm_vm::value::Value;

use super::clues::{Hazards, Lookup, Relation};
use super::explorer::{Goal, Survey};
use super::oddity::Oddity;
use super::space::{Input, Kind, PartId};
use super::text::Format;
use super::trial::{Raise, Standing};
use crate::config::Item;
use crate::program::{Node, NodeId, PathId, Program};

/// What is wrong under one input.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Fault {
    Raise(Raise),
    /// The rule with this condition fails, and nothing else does.
    OneRule(Span),
    None,
}

pub struct Faults<'a> {
    program: &'a Program,
    survey: &'a Survey<'a>,
    wants_rules: bool,
    /// The root variables that a node depends on.
    read: HashMap<NodeId, Vec<usize>>,
}

impl Goal for Faults<'_> {
    type Key = Fault;

    fn keys(&mut self, _: &Input, standing: &Standing) -> Vec<Fault> {
        // A test fails on a `check` block that its plan cannot decide.
        if self.wants_rules && standing.is_complete && standing.raised.is_empty() && !standing.has_open_assertion {
            return match standing.failed[..] {
                [] if standing.is_admitted => vec![Fault::None],
                [failure] => vec![Fault::OneRule(failure.condition)],
                _ => Vec::new(),
            };
        }
        standing.raised.iter().filter(|_| standing.is_admitted).copied().map(Fault::Raise).collect()
    }

    fn oddity(&mut self, fault: &Fault, input: &Input) -> Oddity {
        let Fault::Raise(raise) = fault else { return self.survey.oddity(input, 0..input.len()) };
        let read = self.read.entry(raise.node).or_insert_with(|| variables_behind(self.program, raise.node));
        match self.survey.oddity(input, read.iter().copied()) {
            Oddity::None if self.parses_free_text(raise, input) => Oddity::FreeText,
            Oddity::None if self.is_about_root(raise, input) && self.is_for_calling() => Oddity::AsRoot,
            Oddity::None if self.repeats_unchecked_name(raise) => Oddity::Duplicate,
            oddity => oddity,
        }
    }
}

impl<'a> Faults<'a> {
    pub fn new(program: &'a Program, survey: &'a Survey<'a>, wants_rules: bool) -> Self {
        Self { program, survey, wants_rules, read: HashMap::default() }
    }

    fn hazards(&self, raise: &Raise) -> &Hazards {
        &self.survey.clues.hazards[raise.node.index()]
    }

    /// Whether an error may be gone once another module is the root.
    fn is_about_root(&self, raise: &Raise, input: &Input) -> bool {
        let Hazards { paths_in_root, given_paths, .. } = self.hazards(raise);
        // A part that is null has no values, and raises in any folder.
        let lacks_file = |&(call, part): &(Span, PartId)| {
            call.contains(raise.span) && !self.survey.space.values_in(input, part).is_empty()
        };
        match raise.code {
            Code::InvalidFunctionArgument | Code::ErrorInFunctionCall => {
                paths_in_root.contains(&raise.span) || given_paths.iter().any(lacks_file)
            }
            code => code == Code::OutputRefersToSensitiveValues,
        }
    }

    /// Whether a key that comes twice is a required part of a list's elements, and no condition reads it.
    fn repeats_unchecked_name(&self, raise: &Raise) -> bool {
        let Survey { space, clues, .. } = self.survey;
        let names_element = |part| {
            let mut kinds = space.lineage(part).map(|it| &space[it].kind);
            let collection = kinds.find(|kind| matches!(kind, Kind::Sequence { .. } | Kind::Map { .. }));
            space[part].fallback.is_none() && matches!(collection, Some(Kind::Sequence { .. }))
        };
        let is_checked = |part| clues.by_condition.values().any(|read| read.contains(&part));
        let is_repeated =
            |&(key, part): &(Span, _)| key.contains(raise.span) && names_element(part) && !is_checked(part);
        raise.code == Code::DuplicateObjectKey && self.hazards(raise).plain_keys.iter().any(is_repeated)
    }

    /// Whether the root module leaves it to a caller to configure its providers.
    fn is_for_calling(&self) -> bool {
        let root = self.program.root();
        let mut resources = self.program.modules().flat_map(|module| &module.resources);
        root.provider_blocks.is_empty()
            && root.backend.is_empty()
            && resources.any(|it| it.provider_name() != "terraform")
    }

    /// Whether an error only says that the input gives a key twice, or names something that it does not have.
    pub fn slip(&self, raise: &Raise, input: &Input) -> Option<Oddity> {
        let Survey { space, clues, .. } = self.survey;
        let names_nothing = |lookup: &Lookup| {
            let names = Vec::from_iter(lookup.names.iter().flat_map(|&part| space.values_in(input, part)));
            let is_unknown = |part, key: &Value| {
                key.is_string() && space.is_made_up(part, key) && !clues.names(part, key) && !names.contains(key)
            };
            lookup.keys.iter().any(|&part| space.values_in(input, part).iter().any(|key| is_unknown(part, key)))
        };
        let has_raised = |lookup: &&Lookup| match raise.code {
            Code::InvalidIndex => lookup.span.overlaps(raise.span),
            Code::ErrorInFunctionCall => lookup.span.contains(raise.span),
            _ => false,
        };
        if raise.code == Code::DuplicateObjectKey {
            return Some(Oddity::Duplicate);
        }
        self.hazards(raise).lookups.iter().filter(has_raised).any(names_nothing).then_some(Oddity::UnknownName)
    }

    fn parses_free_text(&self, raise: &Raise, input: &Input) -> bool {
        let Survey { space, clues, .. } = self.survey;
        let is_made_up = |part: PartId, value: &Value| {
            let takes_network = clues.of(part).iter().any(|clue| clue.relation == Relation::Format(Format::Network));
            let is_well_formed = takes_network && value.as_str().is_some_and(Format::is_usual_network);
            space.is_made_up(part, value) && !is_well_formed && !(clues.has_rule(part) && clues.names(part, value))
        };
        let Hazards { parsers, opaque, .. } = self.hazards(raise);
        let is_opaque = opaque.iter().any(|call| call.overlaps(raise.span));
        let has_free_text = |part: PartId| {
            let (variable, mut is_found) = (space[part].variable, false);
            let (root, value) = (space.roots[variable], &input[variable]);
            space.visit(root, value, &mut |own, value| is_found |= own == part && is_made_up(part, value));
            is_found && (is_opaque || !clues.has_rule_of_form(part)) && !space.is_fallback(root, value)
        };
        parsers.iter().any(|&(span, part)| span.overlaps(raise.span) && has_free_text(part))
    }
}

/// The positions of the root variables that a node depends on.
fn variables_behind(program: &Program, node: NodeId) -> Vec<usize> {
    let nodes = program.graph.in_order([node]).into_iter().map(|id| program.graph.node(id));
    let position = |node: &Node| match (node.path, node.item) {
        (PathId::ROOT, Item::Variable(variable)) => Some(variable.index()),
        _ => None,
    };
    nodes.filter_map(position).collect()
}

//! What a probe is after: the errors that an input raises, and how far each is the module's own fault.

use std::cell::OnceCell;

use foldhash::HashMap;
use hclvm_vm::diagnostic::Code;
use hclvm_vm::source::Span;
use hclvm_vm::value::Value;

use super::clues::{Hazards, Lookup, Relation};
use super::explorer::{Goal, Survey};
use super::helper::is_helper;
use super::oddity::{Oddity, has_duplicate};
use super::space::{Input, Kind, PartId, entries};
use super::text::Format;
use super::trial::{Raise, Standing};
use crate::config::Item;
use crate::program::{Node, NodeId, PathId, Program};
use crate::runtime::run::Run;

/// What is wrong under one input.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Fault {
    Raise(Raise),
    /// The rule with this condition fails, and nothing else does.
    OneRule(Span),
    None,
}

pub struct Faults<'a> {
    run: &'a Run,
    program: &'a Program,
    survey: &'a Survey<'a>,
    wants_rules: bool,
    behind: HashMap<NodeId, Behind>,
    /// Found out when it is first needed, since that reads the folders above.
    is_helper: OnceCell<bool>,
}

/// The root variables that a node depends on, by position.
struct Behind {
    variables: Vec<usize>,
    /// The flags among them that decide on the reading of a file below `path.root`.
    file_flags: Vec<usize>,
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
        self.behind.entry(raise.node).or_insert_with(|| Behind::new(self.program, self.survey, raise.node));
        let behind = &self.behind[&raise.node];
        match self.survey.oddity(input, behind.variables.iter().copied()) {
            Oddity::None if self.validates_empty_text(raise, input) => Oddity::Edge,
            Oddity::None if self.parses_free_text(raise, input) => Oddity::FreeText,
            Oddity::None if self.is_about_root(raise, input) && self.is_for_calling() => Oddity::AsRoot,
            Oddity::None if self.is_keyed_by_name(raise) || self.repeats_name(raise, behind, input) => {
                Oddity::Duplicate
            }
            Oddity::None if self.finds_variable_lacking(raise, input) && self.is_helper() => Oddity::Helper,
            Oddity::None if self.contradicts_file(behind, input) => Oddity::SampleFile,
            oddity => oddity,
        }
    }
}

impl<'a> Faults<'a> {
    pub fn new(run: &'a Run, survey: &'a Survey<'a>, wants_rules: bool) -> Self {
        Self {
            run,
            program: run.program(),
            survey,
            wants_rules,
            behind: HashMap::default(),
            is_helper: OnceCell::new(),
        }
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

    /// Whether a validation raises on a made-up `""`. That refuses the input, as the rule would.
    fn validates_empty_text(&self, raise: &Raise, input: &Input) -> bool {
        let space = &self.survey.space;
        let Some(variable) = root_variable(self.program.graph.node(raise.node)) else { return false };
        let mut is_found = false;
        space.visit(space.roots[variable], &input[variable], &mut |part, value| {
            is_found |= value.as_str() == Some("") && space.is_made_up(part, value);
        });
        is_found
    }

    fn is_checked(&self, part: PartId) -> bool {
        self.survey.clues.by_condition.values().any(|read| read.contains(&part))
    }

    /// Whether a key that comes twice is what tells a list's elements apart, and no condition reads it. So it is if it
    /// is called so, or if nothing else is required of them: one `instance` may well come with each `port`.
    fn is_keyed_by_name(&self, raise: &Raise) -> bool {
        const IDENTIFIERS: [&str; 6] = ["email", "id", "key", "label", "name", "title"];
        let space = &self.survey.space;
        let is_required = |part: PartId| space[part].fallback.is_none();
        let is_in_list = |part| {
            let mut kinds = space.lineage(part).map(|it| &space[it].kind);
            let collection = kinds.find(|kind| matches!(kind, Kind::Sequence { .. } | Kind::Map { .. }));
            matches!(collection, Some(Kind::Sequence { .. }))
        };
        let identifies = |part: PartId| {
            let mut siblings = space[part].parent.into_iter().flat_map(|parent| space.children(parent));
            let last_word = space.name(part).and_then(|name| name.rsplit('_').next());
            last_word.is_some_and(|word| IDENTIFIERS.contains(&word))
                || siblings.all(|it| it == part || !is_required(it))
        };
        let is_repeated = |&(key, part): &(Span, _)| {
            key.contains(raise.span)
                && is_required(part)
                && is_in_list(part)
                && identifies(part)
                && !self.is_checked(part)
        };
        raise.code == Code::DuplicateObjectKey && self.hazards(raise).plain_keys.iter().any(is_repeated)
    }

    /// Whether a key comes twice where the input gives two elements one `name`, which no condition reads. In a map,
    /// an element with no name goes by its key.
    fn repeats_name(&self, raise: &Raise, behind: &Behind, input: &Input) -> bool {
        let (space, mut is_found) = (&self.survey.space, false);
        let mut look = |part: PartId, collection: &Value| {
            let (Kind::Sequence { element } | Kind::Map { element, .. }) = space[part].kind else { return };
            let name_of = |(key, element): (Value, Value)| {
                element.as_record().and_then(|it| it.get("name")).filter(|name| !name.is_null()).cloned().unwrap_or(key)
            };
            is_found |= space.attribute(element, "name").is_some_and(|name| !self.is_checked(name))
                && space.is_made_up(part, collection)
                && has_duplicate(&Vec::from_iter(entries(collection).into_iter().map(name_of)));
        };
        if raise.code == Code::DuplicateObjectKey {
            behind.variables.iter().for_each(|&at| space.visit(space.roots[at], &input[at], &mut look));
        }
        is_found
    }

    /// Whether an attribute or an element is taken of a whole variable that is null, empty or made up.
    fn finds_variable_lacking(&self, raise: &Raise, input: &Input) -> bool {
        let space = &self.survey.space;
        let is_lacking = |&(span, part): &(Span, PartId)| {
            let value = &input[space[part].variable];
            let is_blank = value.is_null() || value.elements().is_some_and(<[_]>::is_empty);
            span.overlaps(raise.span) && (is_blank || space.is_made_up(part, value))
        };
        self.hazards(raise).accesses.iter().any(is_lacking)
    }

    /// Whether a flag has the module read a file that its user is to edit, and another variable is changed as well.
    fn contradicts_file(&self, behind: &Behind, input: &Input) -> bool {
        let space = &self.survey.space;
        let is_changed = |&&variable: &&usize| {
            let root = space.roots[variable];
            space[root].fallback.is_some() && !space.is_fallback(root, &input[variable])
        };
        behind.file_flags.iter().any(|flag| is_changed(&flag)) && behind.variables.iter().filter(is_changed).count() > 1
    }

    fn configures_nothing(&self) -> bool {
        self.program.root().provider_blocks.is_empty() && self.program.root().backend.is_empty()
    }

    fn is_helper(&self) -> bool {
        *self.is_helper.get_or_init(|| self.configures_nothing() && is_helper(self.run.context().host, self.program))
    }

    /// Whether the root module leaves it to a caller to configure its providers, or is a helper.
    fn is_for_calling(&self) -> bool {
        let mut resources = self.program.modules().flat_map(|module| &module.resources);
        (self.configures_nothing() && resources.any(|it| it.provider_name() != "terraform")) || self.is_helper()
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

impl Behind {
    fn new(program: &Program, Survey { space, clues, .. }: &Survey, node: NodeId) -> Self {
        let nodes = program.graph.in_order([node]);
        let readers = nodes.iter().filter(|id| !clues.hazards[id.index()].paths_in_root.is_empty());
        let read = readers.flat_map(|id| &clues.by_node[id.index()]).map(|&part| &space[part]);
        let flags = read.filter(|part| part.parent.is_none() && matches!(part.kind, Kind::Bool));
        Self {
            variables: nodes.iter().filter_map(|&id| root_variable(program.graph.node(id))).collect(),
            file_flags: flags.map(|part| part.variable).collect(),
        }
    }
}

/// The position of the root variable that a node is.
fn root_variable(node: &Node) -> Option<usize> {
    match (node.path, node.item) {
        (PathId::ROOT, Item::Variable(variable)) => Some(variable.index()),
        _ => None,
    }
}

//! How far an input is from what anyone would write. Most inputs that break a module are of no interest.

use foldhash::HashMap;
use hclvm_vm::value::{Value, View};

use super::clues::Clues;
use super::space::{Kind, PartId, Role, Space};

/// The oddest thing that an input needs, from the least odd to the most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Oddity {
    /// Nothing odd.
    #[default]
    None,
    /// A made-up key that its collection lacks, in a module that has much else to show.
    UnknownName,
    /// That a module which is written to be called is the root.
    AsRoot,
    /// That the module around a helper gives it a variable which lacks what it needs.
    Helper,
    /// A flag that has the module read a file of the user's, and another variable that the file disagrees with.
    SampleFile,
    /// A made-up text that no rule constrains, where the module parses it, takes it as a path, or trips on its letters.
    FreeText,
    /// An element or its name twice in a list that no rule constrains, or one key twice in a module with much else to show.
    Duplicate,
    /// An empty text, a negative number or a fraction, which the module never mentions.
    Edge,
    /// A made-up value where the type is `any`.
    Shape,
    /// Null for an element or a required attribute.
    NullPart,
    /// Null for a variable whose default is something else.
    NullVariable,
}

impl Oddity {
    /// The word used in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::UnknownName => "unknown-name",
            Self::AsRoot => "as-root",
            Self::Helper => "helper",
            Self::SampleFile => "sample-file",
            Self::FreeText => "free-text",
            Self::Duplicate => "duplicate",
            Self::Edge => "edge-value",
            Self::Shape => "shape",
            Self::NullPart => "null-part",
            Self::NullVariable => "null-variable",
        }
    }

    /// The oddest thing in the value of a variable, wherever it leads.
    pub(super) fn of_variable(space: &Space, clues: &Clues, variable: usize, value: &Value) -> Self {
        let (root, mut oddest) = (space.roots[variable], Self::None);
        if !space.is_fallback(root, value) {
            space.visit(root, value, &mut |part, value| oddest = oddest.max(Self::of_part(space, clues, part, value)));
        }
        oddest
    }

    fn of_part(space: &Space, clues: &Clues, part: PartId, value: &Value) -> Self {
        let is_mentioned = || {
            let mut near = clues.peers(part).chain([part]);
            near.any(|it| space.is_sample(it, value)) || clues.constants(part).any(|constant| constant == value)
        };
        let oddity = match (value.view(), &space[part].kind) {
            (View::Null, _) if space.is_fallback(part, value) => Self::None,
            (View::Null, _) if matches!(space[part].role, Role::Variable) => Self::NullVariable,
            (View::Null, _) => Self::NullPart,
            (_, Kind::Any) if !is_mentioned() => Self::Shape,
            // Where the author has written a rule, what slips through it is worth knowing.
            (View::String(""), _) if !clues.has_rule(part) && !is_mentioned() => Self::Edge,
            // A required path has to be made up, whatever else is being tried.
            (View::String(_), _)
                if clues.paths.contains(&part)
                    && space.lineage(part).any(|it| space[it].fallback.is_some())
                    && !clues.has_rule(part)
                    && !clues.names(part, value) =>
            {
                Self::FreeText
            }
            (View::Number(number), _) if (number.is_negative() || !number.is_integer()) && !is_mentioned() => {
                Self::Edge
            }
            (View::List(elements), Kind::Sequence { element })
                if has_duplicate(elements) && !clues.has_rule(*element) =>
            {
                Self::Duplicate
            }
            (View::Map(entries), &Kind::Map { key, element }) if matches!(space[element].kind, Kind::Any) => {
                // Each key that the module knows has a type of its own, so a value for one is made up for another.
                let is_known = |name| space.is_sample(key, name) || clues.constants(key).any(|known| known == name);
                let is_written = |name: &Value, value| {
                    let mut samples = space[part].samples.iter().filter_map(Value::as_record);
                    samples.any(|sample| name.as_str().and_then(|name| sample.get(name)) == Some(value))
                };
                // All elements are given one type, so a value that is only mentioned may change that of the others.
                let is_odd =
                    |(name, value)| !is_written(name, value) && (is_known(name) || !space.is_sample(element, value));
                let is_odd = entries.entries().any(is_odd);
                if is_odd { Self::Shape } else { Self::None }
            }
            _ => Self::None,
        };
        if oddity == Self::None || space.is_sample(part, value) { Self::None } else { oddity }
    }
}

pub fn has_duplicate(elements: &[Value]) -> bool {
    let mut seen = HashMap::default();
    elements.len() > 1 && elements.iter().any(|element| seen.insert(element, ()).is_some())
}

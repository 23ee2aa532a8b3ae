//! Why a value does not fit a type, and where in the value.

use std::fmt::{self, Display, Formatter};

use arcstr::ArcStr;

use super::Type;
use crate::value::{Quoted, Value};

/// One step into a value.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum PathStep {
    /// `.name`, into an object.
    Attribute(ArcStr),
    /// `["key"]`, into a map.
    Key(ArcStr),
    /// `[0]`, into a list, set or tuple.
    Index(usize),
}

impl PathStep {
    /// The step to an element of `collection`, by its position.
    pub fn to_element(collection: &Value, index: usize) -> Self {
        let key = collection.as_record().and_then(|record| record.shape().keys()[index].as_str());
        key.map_or(Self::Index(index), |key| Self::Key(key.into()))
    }
}

impl Display for PathStep {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Attribute(name) => write!(f, ".{name}"),
            Self::Key(key) => write!(f, "[{}]", Quoted(key)),
            Self::Index(index) => write!(f, "[{index}]"),
        }
    }
}

/// Shows steps one after another: `["web"].ports[0]`.
#[derive(Clone, Copy, Debug)]
pub struct Path<'a>(pub &'a [PathStep]);

impl Display for Path<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.0.iter().try_for_each(|step| step.fmt(f))
    }
}

/// A failed conversion. It holds no value, and no key from inside a marked value.
#[derive(Clone, Debug, PartialEq)]
pub struct ConvertError {
    /// The way from the whole value to the part at fault.
    pub path: Vec<PathStep>,
    /// What is wrong there.
    pub problem: Problem,
}

/// What is wrong with one part of a value.
#[derive(Clone, Debug, PartialEq)]
pub enum Problem {
    /// No value of this type converts, or this string does not.
    WrongType {
        /// The type of the part.
        found: Type,
        /// The type that it must have.
        wanted: Type,
    },
    /// An object lacks a required attribute.
    MissingAttribute(ArcStr),
    /// The elements must share a type, and have none in common. Where two alone show it, they are named.
    Disagreement(Option<Box<[(PathStep, Type); 2]>>),
}

impl ConvertError {
    /// The same error, seen from one step further out.
    pub(super) fn behind(mut self, step: PathStep) -> Self {
        self.path.insert(0, step);
        self
    }

    /// Whether the elements of `value` might agree on a type after all, once a real plan knows them.
    pub fn may_pass_in_plan(&self, value: &Value) -> bool {
        matches!(self.problem, Problem::Disagreement(_)) && value.lacks_type_offline()
    }

    /// The same error, without the keys that it names.
    pub fn concealed(self) -> Self {
        match self.problem {
            Problem::Disagreement(_) => Problem::Disagreement(None).into(),
            problem => problem.into(),
        }
    }
}

impl From<Problem> for ConvertError {
    fn from(problem: Problem) -> Self {
        Self { path: Vec::new(), problem }
    }
}

impl Display for Problem {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::WrongType { found: Type::String, wanted: Type::Number } => {
                f.write_str("a number is required, and this string does not hold one")
            }
            Self::WrongType { found: Type::String, wanted: Type::Bool } => {
                f.write_str(r#"a bool is required, and this string is not "true" or "false""#)
            }
            Self::WrongType { found: Type::Number, wanted: Type::String } => {
                f.write_str("a string is required, and this number would have more than 100,000 digits")
            }
            Self::WrongType { found: Type::Tuple(found), wanted: Type::Tuple(wanted) }
                if found.len() != wanted.len() =>
            {
                write!(f, "a tuple of length {} is required, not of length {}", wanted.len(), found.len())
            }
            Self::WrongType { found, wanted } => write!(f, "{} is required, not {}", wanted.a_name(), found.a_name()),
            Self::MissingAttribute(name) => write!(f, "the attribute {} is required", Quoted(name)),
            Self::Disagreement(None) => f.write_str("all elements must have the same type"),
            Self::Disagreement(Some(pair)) => {
                let [(first, first_type), (second, second_type)] = &**pair;
                let (first_type, second_type) = (first_type.a_name(), second_type.a_name());
                let other = if first_type == second_type { " of another form" } else { "" };
                write!(f, "all elements must have the same type, but {first} is {first_type} and ")?;
                write!(f, "{second} is {second_type}{other}")
            }
        }
    }
}

impl Display for ConvertError {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        if !self.path.is_empty() {
            write!(f, "at {}, ", Path(&self.path))?;
        }
        self.problem.fmt(f)
    }
}

impl std::error::Error for ConvertError {}

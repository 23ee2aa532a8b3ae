//! The value that a match becomes, which the pattern's groups decide.

use super::Match;
use crate::types::Type;
use crate::value::{Shape, Value};

#[derive(Debug)]
pub(crate) enum Form {
    Text,
    Tuple(usize),
    /// The names, and the number of the last group that has each.
    Object(Shape, Vec<usize>),
}

impl Form {
    /// There is none if only some of the groups have names.
    pub(super) fn of(names: &[Option<Box<str>>]) -> Option<Self> {
        if names.iter().all(Option::is_none) {
            return Some(if names.is_empty() { Self::Text } else { Self::Tuple(names.len()) });
        }
        let numbered = names.iter().zip(1..).map(|(name, number)| Some((name.as_deref()?.into(), number)));
        let (shape, groups) = Shape::sort(numbered.collect::<Option<_>>()?);
        Some(Self::Object(shape, groups))
    }

    pub fn ty(&self) -> Type {
        match self {
            Self::Text => Type::String,
            Self::Tuple(count) => Type::tuple(vec![Type::String; *count]),
            Self::Object(shape, groups) => Type::object_of(shape.clone(), vec![Type::String; groups.len()]),
        }
    }

    /// The value of a match in the string `subject`.
    pub fn value(&self, subject: &Value, found: &Match) -> Value {
        let group = |index| match (found.group(index), subject.as_str()) {
            (Some(range), Some(text)) if range.len() == text.len() => subject.clone(),
            (Some(range), Some(text)) => Value::normalized_string(&text[range]),
            _ => Value::null(Type::String),
        };
        match self {
            Self::Text => group(0),
            Self::Tuple(count) => Value::tuple((1..count + 1).map(group)),
            Self::Object(shape, groups) => Value::object_of(shape.clone(), groups.iter().copied().map(group)),
        }
    }
}

//! A value, and how far it can be trusted.

use hclvm_vm::types::Type;
use hclvm_vm::value::Value;

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::tools::lint) enum Precision {
    /// All that the value says is true.
    Exact,
    /// Its collections hold typical elements: their lengths and keys mean nothing.
    Typical,
    /// Nor do their kinds: a tuple may turn out a list, and an object a map.
    Loose,
}

#[derive(Clone, Debug)]
pub(in crate::tools::lint) struct Estimate {
    pub value: Value,
    pub precision: Precision,
    /// The expression is certain to raise.
    pub failed: bool,
}

/// A value of which nothing is known.
impl Default for Estimate {
    fn default() -> Self {
        Self::of_type(Type::Dynamic)
    }
}

impl From<Value> for Estimate {
    fn from(value: Value) -> Self {
        Self { value, precision: Precision::Exact, failed: false }
    }
}

impl Estimate {
    pub fn new(value: Value, precision: Precision) -> Self {
        let is_simple = || value.elements().is_none() && (value.is_dynamic() || value.ty().is_primitive());
        let precision = if precision != Precision::Exact && is_simple() { Precision::Exact } else { precision };
        Self { value, precision, failed: false }
    }

    pub fn of_type(ty: Type) -> Self {
        Value::unknown(ty).into()
    }

    pub fn failure() -> Self {
        Self { failed: true, ..Self::default() }
    }

    pub fn is_exact(&self) -> bool {
        self.precision == Precision::Exact
    }

    /// The value, if it is the same for all inputs.
    pub fn constant(&self) -> Option<&Value> {
        Some(&self.value).filter(|value| self.is_exact() && value.is_wholly_known())
    }

    /// An element of this collection. A key that only stands in for the real ones is an unknown string.
    pub(super) fn part(&self, value: &Value) -> Self {
        if is_stand_in_key(value) { Self::of_type(Type::String) } else { Self::new(value.clone(), self.precision) }
    }

    /// What is true of whichever of these is chosen. Nulls and empty collections only blur the others.
    pub(super) fn any_of(choices: &[Self]) -> Self {
        let is_blank = |it: &&Self| it.value.is_null() || it.value.elements().is_some_and(<[Value]>::is_empty);
        let telling: Vec<&Self> = choices.iter().filter(|it| !is_blank(it)).collect();
        let Some(first) = telling.first() else { return Self::default() };
        let (ty, precision) = (first.value.ty(), Self::worst(choices));
        let is_alike = |it: &Self| it.value.is_null() || it.value.has_type(&ty);
        if !telling.iter().all(|it| it.value.has_type(&ty)) || ty.is_primitive() && !choices.iter().all(is_alike) {
            return Self::default();
        }
        let precision = if choices.iter().all(is_alike) { precision } else { Precision::Loose };
        let is_alone = choices.len() == 1 || telling.len() == 1 && first.precision != Precision::Exact;
        Self::new(if is_alone { first.value.clone() } else { Value::unknown(ty) }, precision)
    }

    pub(super) fn worst(estimates: &[Self]) -> Precision {
        estimates.iter().map(|it| it.precision).max().unwrap_or(Precision::Exact)
    }
}

/// A key for a typical entry, since maps and objects cannot have unknown keys.
pub(in crate::tools::lint) fn stand_in_key(number: usize) -> Value {
    format!("\0{number}").as_str().into()
}

fn is_stand_in_key(value: &Value) -> bool {
    value.as_bytes().is_some_and(|text| text.starts_with(b"\0"))
}

pub(in crate::tools::lint) fn has_stand_in_key(value: &Value) -> bool {
    value.as_record().and_then(|record| record.shape().keys().first()).is_some_and(is_stand_in_key)
}

pub(in crate::tools::lint) fn holds_null(value: &Value) -> bool {
    value.is_null() || value.elements().unwrap_or_default().iter().any(holds_null)
}

//! Other forms that a value may have where its types are not known. An answer counts only if it holds for all.
//!
//! `port = 22` may be read back as `"22"`, a tuple as a list or a set, and blocks in another order.

use hclvm_vm::types::{Type, convert};
use hclvm_vm::value::{Value, View};

use super::objects::map_attributes;

/// How much of a value is in doubt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Doubt {
    /// It went through JSON, which keeps the types of strings, numbers and bools, and of no collection.
    Collections,
    /// It is as it was written, and a provider may convert strings, numbers and bools too.
    Elements,
}

/// One thing that a schema may do to an attribute.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Conversion {
    /// Make it a string, or a list or a map of them.
    ToStrings,
    /// Make it the number or bool that its string holds, or a list or a map of those.
    FromStrings,
    /// Make it a set.
    ToSet,
    /// Sort it, as a set would, but leave it open to an index.
    Reorder,
}

impl Conversion {
    pub const ALL: [Self; 4] = [Self::ToStrings, Self::FromStrings, Self::ToSet, Self::Reorder];

    /// The value after this conversion, if that changes it.
    pub fn apply(self, value: &Value, doubt: Doubt) -> Option<Value> {
        if doubt == Doubt::Collections && matches!(self, Self::FromStrings | Self::Reorder) {
            return None;
        }
        Some(self.within(value, doubt)).filter(|converted| !is_identical(converted, value))
    }

    /// Converts an attribute, or what was made from some: a resource's instances, say.
    fn within(self, value: &Value, doubt: Doubt) -> Value {
        let inner = value.unmarked();
        let converted = match inner.elements() {
            None if inner.is_open_record() => map_attributes(inner, |attribute| self.attribute(attribute, doubt)),
            None if doubt == Doubt::Elements && inner.is_known() && !inner.is_null() => {
                convert(inner, &self.element_type(std::slice::from_ref(inner))).unwrap_or_else(|_| inner.clone())
            }
            None => return value.clone(),
            Some(_) if inner.element_type().is_some() => return value.clone(),
            Some(parts) if parts.iter().any(|part| part.is_open_record()) || doubt == Doubt::Collections => {
                let converted = inner.map_elements(|part| self.within(part, doubt));
                // What has strings, numbers and bools side by side was an object or a tuple before JSON too.
                let is_uniform = parts.windows(2).all(|pair| pair[0].ty() == pair[1].ty());
                let is_data = doubt == Doubt::Collections && is_uniform && inner.is_wholly_known();
                if is_data { self.collection(&converted, &Type::Dynamic) } else { converted }
            }
            Some(parts) if parts.iter().all(is_primitive) => return self.attribute(value, doubt),
            Some(_) => inner.map_elements(|part| self.within(part, doubt)),
        };
        converted.marked(value.marks())
    }

    fn attribute(self, value: &Value, doubt: Doubt) -> Value {
        let inner = value.unmarked();
        let Some(parts) = inner.elements().filter(|_| doubt == Doubt::Elements) else {
            return self.within(value, doubt);
        };
        let converted = if parts.iter().all(is_primitive) {
            self.collection(inner, &self.element_type(parts))
        } else if let View::Tuple(blocks) = inner.view()
            && blocks.iter().all(Value::is_open_record)
        {
            let blocks = blocks.iter().map(|block| self.within(block, doubt));
            if self == Self::Reorder { Value::tuple(blocks.rev()) } else { Value::tuple(blocks) }
        } else if inner.as_sequence().is_some() && parts.iter().all(|part| part.unmarked().as_record().is_some()) {
            // A nested attribute, which is a list or a set of objects.
            self.collection(inner, &Type::Dynamic)
        } else {
            // Anything deeper is taken for an attribute of no fixed type, such as a request's body.
            return value.clone();
        };
        converted.marked(value.marks())
    }

    fn element_type(self, parts: &[Value]) -> Type {
        let fits = |ty: &Type| parts.iter().all(|part| convert(part, ty).is_ok());
        match self {
            Self::ToStrings => Type::String,
            Self::FromStrings => [Type::Number, Type::Bool].into_iter().find(fits).unwrap_or_default(),
            Self::ToSet | Self::Reorder => Type::Dynamic,
        }
    }

    fn collection(self, value: &Value, element: &Type) -> Value {
        let to = |value: &Value, kind: fn(Type) -> Type| convert(value, &kind(element.clone()));
        let converted = match self {
            _ if value.as_record().is_some() => to(value, Type::map),
            Self::ToStrings | Self::FromStrings => to(value, Type::list),
            Self::ToSet => to(value, Type::set),
            Self::Reorder if value.is_wholly_known() => to(value, Type::set).and_then(|set| to(&set, Type::list)),
            Self::Reorder => return value.clone(),
        };
        converted.unwrap_or_else(|_| value.clone())
    }
}

fn is_primitive(value: &Value) -> bool {
    value.unmarked().elements().is_none() && !value.is_open_record()
}

/// Whether two values are the same in every known part, and unknown in the same places.
pub(crate) fn is_identical(left: &Value, right: &Value) -> bool {
    let (left, right) = (left.unmarked(), right.unmarked());
    match (left.as_unknown(), right.as_unknown(), left.elements().zip(right.elements())) {
        (Some(left), Some(right), _) => left.attributes.iter().zip(&right.attributes).all(|(a, b)| is_identical(a, b)),
        (None, None, Some((lefts, rights))) if !left.is_plain() || !right.is_plain() => {
            std::mem::discriminant(&left.view()) == std::mem::discriminant(&right.view())
                && left.as_record().map(|it| it.shape()) == right.as_record().map(|it| it.shape())
                && lefts.len() == rights.len()
                && lefts.iter().zip(rights).all(|(left, right)| is_identical(left, right))
        }
        (None, None, _) => left == right,
        _ => false,
    }
}

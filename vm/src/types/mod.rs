//! Terraform's types, with conversion between them and the search for one that several share.

mod conflict;
mod constraint;
mod convert;
mod direct;
mod display;
mod mismatch;
mod size;
mod unify;

use std::ops::Deref;
use std::sync::Arc;

pub use self::conflict::{Conflict, TypePart};
pub use self::constraint::{Attribute, Constraint, Form};
pub(crate) use self::convert::align;
pub use self::convert::{can_convert, convert};
pub use self::display::Console;
pub use self::mismatch::{ConvertError, Path, PathStep, Problem};
use self::size::Parts;
pub use self::unify::{unify, unify_values};
use crate::value::{Shape, Value};

/// A type. `Display` writes it on one line, as a `type` argument would.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Type {
    /// Not decided yet: `any` in a constraint, and the type of `null` and of some unknowns.
    #[default]
    Dynamic,
    /// `bool`.
    Bool,
    /// `number`.
    Number,
    /// `string`.
    String,
    /// `list(T)`.
    List(Arc<Type>),
    /// `set(T)`.
    Set(Arc<Type>),
    /// `map(T)`.
    Map(Arc<Type>),
    /// `tuple([A, B])`.
    Tuple(Arc<TupleType>),
    /// `object({a = A})`.
    Object(Arc<ObjectType>),
}

/// The element types of a tuple, as a slice.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct TupleType(Parts);

impl Deref for TupleType {
    type Target = [Type];

    fn deref(&self) -> &[Type] {
        &self.0.types
    }
}

/// The attribute names and types of an object.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct ObjectType {
    shape: Shape,
    parts: Parts,
}

impl ObjectType {
    /// The names.
    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// The types, in the order of their names.
    pub fn types(&self) -> &[Type] {
        &self.parts.types
    }

    /// The type of one attribute.
    pub fn get(&self, name: &str) -> Option<&Type> {
        self.types().get(self.shape.position_of(name)?)
    }

    /// Each name with its type.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &Type)> {
        self.shape.names().zip(self.types())
    }
}

impl Type {
    /// `list(element)`.
    pub fn list(element: Type) -> Self {
        Self::List(Arc::new(element))
    }

    /// `set(element)`.
    pub fn set(element: Type) -> Self {
        Self::Set(Arc::new(element))
    }

    /// `map(element)`.
    pub fn map(element: Type) -> Self {
        Self::Map(Arc::new(element))
    }

    /// The tuple of these types.
    pub fn tuple(types: impl IntoIterator<Item = Type>) -> Self {
        Self::Tuple(Arc::new(TupleType(types.into_iter().collect())))
    }

    /// The object of these attributes, in any order. The last of equal names wins.
    pub fn object<K: Into<Value>>(attributes: impl IntoIterator<Item = (K, Type)>) -> Self {
        let (shape, types) = Shape::sort(attributes.into_iter().map(|(name, ty)| (name.into(), ty)).collect());
        Self::object_of(shape, types)
    }

    /// The object with one type for each key of `shape`.
    pub fn object_of(shape: Shape, types: impl IntoIterator<Item = Type>) -> Self {
        Self::Object(Arc::new(ObjectType { shape, parts: types.into_iter().collect() }))
    }

    /// Whether this is `bool`, `number` or `string`.
    pub fn is_primitive(&self) -> bool {
        matches!(self, Self::Bool | Self::Number | Self::String)
    }

    /// Whether this is a list, set or tuple.
    pub fn is_sequence(&self) -> bool {
        matches!(self, Self::List(_) | Self::Set(_) | Self::Tuple(_))
    }

    /// Whether this is a map or object.
    pub fn is_record(&self) -> bool {
        matches!(self, Self::Map(_) | Self::Object(_))
    }

    /// The element type of a list, set or map.
    pub fn element(&self) -> Option<&Type> {
        match self {
            Self::List(element) | Self::Set(element) | Self::Map(element) => Some(element),
            _ => None,
        }
    }

    /// The types directly inside: one for a list, set or map, and one for each part of a tuple or object.
    pub fn parts(&self) -> &[Type] {
        match self {
            Self::Tuple(types) => types,
            Self::Object(object) => object.types(),
            _ => self.element().map_or(&[], std::slice::from_ref),
        }
    }

    /// A type of the same kind and attribute names, with each of its [`Type::parts`] replaced.
    pub fn map_parts(&self, mut replace: impl FnMut(usize, &Type) -> Type) -> Type {
        let mut parts = self.parts().iter().enumerate().map(|(index, part)| replace(index, part));
        match self {
            Self::List(_) => Self::list(parts.next().unwrap_or_default()),
            Self::Set(_) => Self::set(parts.next().unwrap_or_default()),
            Self::Map(_) => Self::map(parts.next().unwrap_or_default()),
            Self::Tuple(_) => Self::tuple(parts),
            Self::Object(object) => Self::object_of(object.shape.clone(), parts),
            _ => self.clone(),
        }
    }

    /// Whether [`Type::Dynamic`] appears anywhere.
    pub fn has_dynamic(&self) -> bool {
        self.size().has_dynamic
    }

    /// Whether this type is `pattern` with something in the place of each [`Type::Dynamic`].
    pub fn conforms_to(&self, pattern: &Type) -> bool {
        crate::work::add(crate::work::ELEMENT);
        matches!(pattern, Self::Dynamic)
            || self.has_layout_of(pattern) && self.parts().iter().zip(pattern.parts()).all(|(a, b)| a.conforms_to(b))
    }

    /// Whether the two differ at most in the types of their parts.
    fn has_layout_of(&self, other: &Type) -> bool {
        match (self, other) {
            (Self::Object(left), Self::Object(right)) => left.shape == right.shape,
            _ => self.keyword() == other.keyword() && self.parts().len() == other.parts().len(),
        }
    }
}

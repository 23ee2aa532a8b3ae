//! Terraform's values.
//!
//! A [`Value`] is 16 bytes, cheap to clone, and never changes. Its constructors keep these true:
//!
//! - strings are in Unicode normal form C;
//! - the elements of a list, set or map all have its element type;
//! - a set is sorted, has no duplicates, and carries its elements' marks itself;
//! - every collection knows, without a walk, whether it holds unknowns or marks.

mod assembler;
mod clone;
mod collection;
mod display;
mod equality;
mod key_order;
mod marks;
pub(crate) mod outline;
pub(crate) mod prefetch;
mod record;
mod set;
mod string;
mod unknown;

use std::sync::Arc;

use arcstr::ArcStr;

pub use self::assembler::{Assembler, Item, Pull};
use self::collection::Items;
pub use self::display::{Brief, Quoted, is_printable};
pub(crate) use self::key_order::string_order;
pub use self::marks::Marks;
pub use self::outline::Outline;
pub use self::record::{Record, Shape};
use self::string::Short;
pub use self::unknown::{Bound, Origin, Origins, Refinement, Unknown, Wait};
use crate::number::Number;
use crate::types::Type;
use crate::work;

/// Any value of the language. Read it through [`Value::view`] or the `as_` accessors.
///
/// Rust's `==` and `Hash` are structural, and count types and marks. The language's `==` is [`Value::equals`].
/// `Display` is the format of `terraform console`, which hides what is marked.
pub struct Value(Repr);

enum Repr {
    Number(Number),
    Bool(bool),
    /// Every string that fits is short, so a short one never equals a long one.
    Short(Short),
    Null(NullKind),
    Long(ArcStr),
    /// A null of a collection or structural type.
    NullOf(Arc<Type>),
    List(Items),
    Set(Items),
    Tuple(Items),
    Map(Items),
    Object(Items),
    Unknown(Arc<Unknown>),
    /// Never directly around another mark.
    Marked(Arc<(Value, Marks)>),
}

/// The types whose nulls need no allocation.
#[derive(Clone, Copy)]
enum NullKind {
    Dynamic,
    Bool,
    Number,
    String,
}

/// What a [`Value`] is, for matching.
#[derive(Clone, Copy, Debug)]
pub enum View<'a> {
    /// A null of any type.
    Null,
    /// `true` or `false`.
    Bool(bool),
    /// A number.
    Number(&'a Number),
    /// A string.
    String(&'a str),
    /// Elements of one type, in order.
    List(&'a [Value]),
    /// Distinct elements of one type, in Terraform's order.
    Set(&'a [Value]),
    /// Elements of any types.
    Tuple(&'a [Value]),
    /// Named elements of one type.
    Map(Record<'a>),
    /// Named attributes of any types.
    Object(Record<'a>),
    /// A value that is not known yet.
    Unknown(&'a Unknown),
    /// A sensitive or ephemeral value.
    Marked(&'a Value, Marks),
}

impl Value {
    /// The literal `null`, which has no type yet.
    pub const NULL: Self = Self(Repr::Null(NullKind::Dynamic));

    /// The null of a type.
    pub fn null(ty: Type) -> Self {
        Self(match ty {
            Type::Dynamic => Repr::Null(NullKind::Dynamic),
            Type::Bool => Repr::Null(NullKind::Bool),
            Type::Number => Repr::Null(NullKind::Number),
            Type::String => Repr::Null(NullKind::String),
            other => Repr::NullOf(Arc::new(other)),
        })
    }

    /// A bool. Unlike `from`, it works in constants.
    pub const fn bool(value: bool) -> Self {
        Self(Repr::Bool(value))
    }

    /// What this value is.
    #[inline]
    pub fn view(&self) -> View<'_> {
        match &self.0 {
            Repr::Number(number) => View::Number(number),
            Repr::Bool(value) => View::Bool(*value),
            Repr::Short(text) => View::String(text.as_str()),
            Repr::Long(text) => View::String(text),
            Repr::Null(_) | Repr::NullOf(_) => View::Null,
            Repr::List(items) => View::List(&items.slice),
            Repr::Set(items) => View::Set(&items.slice),
            Repr::Tuple(items) => View::Tuple(&items.slice),
            Repr::Map(items) => View::Map(Record::of(items)),
            Repr::Object(items) => View::Object(Record::of(items)),
            Repr::Unknown(unknown) => View::Unknown(unknown),
            Repr::Marked(marked) => View::Marked(&marked.0, marked.1),
        }
    }

    /// The bool, if this is a known and unmarked one. The other `as_` accessors are as strict.
    #[inline]
    pub fn as_bool(&self) -> Option<bool> {
        if let Repr::Bool(value) = self.0 { Some(value) } else { None }
    }

    /// The number, if this is one.
    #[inline]
    pub fn as_number(&self) -> Option<&Number> {
        if let Repr::Number(number) = &self.0 { Some(number) } else { None }
    }

    /// The number, if it is held as a machine integer.
    #[inline]
    pub(crate) fn as_small(&self) -> Option<i64> {
        self.as_number()?.as_small()
    }

    /// The unknown, if this is one.
    #[inline]
    pub fn as_unknown(&self) -> Option<&Unknown> {
        if let Repr::Unknown(unknown) = &self.0 { Some(unknown) } else { None }
    }

    /// Whether this is a null, under any marks.
    #[inline]
    pub fn is_null(&self) -> bool {
        matches!(self.unmarked().0, Repr::Null(_) | Repr::NullOf(_))
    }

    /// Whether the value itself is known, under any marks. Its elements may not be.
    #[inline]
    pub fn is_known(&self) -> bool {
        !matches!(self.unmarked().0, Repr::Unknown(_))
    }

    /// Whether the type is [`Type::Dynamic`], as only a null's or an unknown's can be.
    #[inline]
    pub fn is_dynamic(&self) -> bool {
        match &self.unmarked().0 {
            Repr::Null(kind) => matches!(kind, NullKind::Dynamic),
            Repr::Unknown(unknown) => matches!(unknown.ty, Type::Dynamic),
            _ => false,
        }
    }

    /// The type. Tuples and objects build theirs on each call: prefer [`Value::has_type`] in loops.
    pub fn ty(&self) -> Type {
        match &self.0 {
            Repr::Null(NullKind::Dynamic) => Type::Dynamic,
            Repr::Bool(_) | Repr::Null(NullKind::Bool) => Type::Bool,
            Repr::Number(_) | Repr::Null(NullKind::Number) => Type::Number,
            Repr::Short(_) | Repr::Long(_) | Repr::Null(NullKind::String) => Type::String,
            Repr::NullOf(ty) => Type::clone(ty),
            Repr::List(items) => Type::list(items.header.header.element.clone()),
            Repr::Set(items) => Type::set(items.header.header.element.clone()),
            Repr::Map(items) => Type::map(items.header.header.element.clone()),
            Repr::Tuple(items) => Type::tuple(types_of(&items.slice)),
            Repr::Object(items) => Type::object_of(Record::of(items).shape().clone(), types_of(&items.slice)),
            Repr::Unknown(unknown) => unknown.ty.clone(),
            Repr::Marked(marked) => marked.0.ty(),
        }
    }

    /// Whether the type is exactly `ty`, found without building it.
    pub fn has_type(&self, ty: &Type) -> bool {
        let each_has = |values: &[Value], types: &[Type]| {
            values.iter().zip(types).all(|(item, ty)| work::afford(work::ELEMENT) && item.has_type(ty))
        };
        match (&self.0, ty) {
            (Repr::Null(NullKind::Dynamic), Type::Dynamic)
            | (Repr::Bool(_) | Repr::Null(NullKind::Bool), Type::Bool)
            | (Repr::Number(_) | Repr::Null(NullKind::Number), Type::Number)
            | (Repr::Short(_) | Repr::Long(_) | Repr::Null(NullKind::String), Type::String) => true,
            (Repr::List(items), Type::List(element))
            | (Repr::Set(items), Type::Set(element))
            | (Repr::Map(items), Type::Map(element)) => items.header.header.element == **element,
            (Repr::Tuple(items), Type::Tuple(types)) => {
                items.slice.len() == types.len() && each_has(&items.slice, types)
            }
            (Repr::Object(items), Type::Object(object)) => {
                Record::of(items).shape() == object.shape() && each_has(&items.slice, object.types())
            }
            (Repr::NullOf(own), _) => **own == *ty,
            (Repr::Unknown(unknown), _) => unknown.ty == *ty,
            (Repr::Marked(marked), _) => marked.0.has_type(ty),
            _ => false,
        }
    }
}

/// The type of each value. A run of like values shares one, so a long tuple's type stays cheap.
fn types_of(values: &[Value]) -> Vec<Type> {
    let mut types: Vec<Type> = Vec::with_capacity(values.len());
    for value in values {
        types.push(types.last().filter(|last| value.has_type(last)).cloned().unwrap_or_else(|| value.ty()));
    }
    types
}

impl Default for Value {
    fn default() -> Self {
        Self::NULL
    }
}

impl From<bool> for Value {
    #[inline]
    fn from(value: bool) -> Self {
        Self::bool(value)
    }
}

impl From<Number> for Value {
    #[inline]
    fn from(number: Number) -> Self {
        Self(Repr::Number(number))
    }
}

/// A length or an index, which has 64 bits of precision.
impl From<usize> for Value {
    #[inline]
    fn from(count: usize) -> Self {
        Number::from(count).into()
    }
}

const _: () = assert!(size_of::<Value>() == 16 && size_of::<Option<Value>>() == 16);

//! Terraform's values.
//!
//! A [`Value`] is 16 bytes, cheap to clone, and never changes. Its constructors keep these true:
//!
//! - strings are in Unicode normal form C;
//! - the elements of a list, set or map all have its element type;
//! - a set is sorted, has no duplicates, and carries its elements' marks itself;
//! - every collection knows, without a walk, whether it holds unknowns or marks.
//!
//! The constructors that leave one of these to their caller are hidden, and are for the compiler alone.
//! To get a list, set or map, convert a tuple or an object with [`crate::types::convert()`].

mod assembler;
mod collection;
mod display;
mod equality;
mod key_order;
mod marks;
pub(crate) mod outline;
pub mod prefetch;
mod raw;
mod recent;
mod record;
mod set;
mod string;
mod summary;
mod unknown;

use std::mem::discriminant;

pub use self::assembler::{Assembler, Item, Pull};
pub use self::display::{Brief, Quoted, is_printable};
pub(crate) use self::key_order::string_order;
pub use self::marks::Marks;
pub use self::outline::Outline;
pub use self::raw::Value;
pub(crate) use self::raw::{Kind, Slot};
pub use self::record::{Record, Shape};
use self::summary::Summary;
pub use self::unknown::{Bound, Origin, Origins, Refinement, Unknown, Wait};
use crate::number::Number;
use crate::types::Type;
use crate::work;

/// The types whose nulls need no allocation. Such a null holds its position here.
static PLAIN_TYPES: [Type; 4] = [Type::Dynamic, Type::Bool, Type::Number, Type::String];

#[inline]
fn plain_position(ty: &Type) -> Option<usize> {
    PLAIN_TYPES.iter().position(|plain| discriminant(plain) == discriminant(ty))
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
    pub const NULL: Self = Self::inline(Kind::Null, 0, 0);

    /// The null of a type.
    pub fn null(ty: Type) -> Self {
        if let Some(position) = plain_position(&ty) {
            return Self::inline(Kind::Null, 0, position as u64);
        }
        let summary = Summary::of_type(&ty, 0);
        Self::boxed(ty, summary.pack())
    }

    /// A bool. Unlike `from`, it works in constants.
    pub const fn bool(value: bool) -> Self {
        Self::inline(Kind::Bool, 0, value as u64)
    }

    /// What this value is.
    #[inline(always)]
    pub fn view(&self) -> View<'_> {
        let view = match self.kind() {
            Kind::Null | Kind::NullOf => None,
            Kind::Bool => self.as_bool().map(View::Bool),
            Kind::Int | Kind::Dec | Kind::Big | Kind::Wide => self.as_number().map(View::Number),
            Kind::Long | Kind::Short => self.as_str().map(View::String),
            Kind::List => self.elements().map(View::List),
            Kind::Set => self.elements().map(View::Set),
            Kind::Tuple => self.elements().map(View::Tuple),
            Kind::Map => self.as_record().map(View::Map),
            Kind::Object => self.as_record().map(View::Object),
            Kind::Unknown => self.as_unknown().map(View::Unknown),
            Kind::Marked => Some(View::Marked(self.unmarked(), self.marks())),
        };
        view.unwrap_or(View::Null)
    }

    /// The bool, if this is a known and unmarked one. The other `as_` accessors are as strict.
    #[inline]
    pub fn as_bool(&self) -> Option<bool> {
        (self.kind() == Kind::Bool).then_some(self.bits() != 0)
    }

    /// The key of the element at `position`, as `for` gives it: a name, an index, or in a set the element itself.
    pub fn key_at(&self, position: usize) -> Value {
        match self.view() {
            View::Map(record) | View::Object(record) => record.shape().keys()[position].clone(),
            View::Set(elements) => elements[position].clone(),
            _ => position.into(),
        }
    }

    /// The unknown, if this is one.
    #[inline]
    pub fn as_unknown(&self) -> Option<&Unknown> {
        self.payload()
    }

    /// Whether this is a null, under any marks.
    #[inline]
    pub fn is_null(&self) -> bool {
        matches!(self.unmarked().kind(), Kind::Null | Kind::NullOf)
    }

    /// Whether the value itself is known, under any marks. Its elements may not be.
    #[inline]
    pub fn is_known(&self) -> bool {
        self.unmarked().kind() != Kind::Unknown
    }

    /// Whether the type is [`Type::Dynamic`], as only a null's or an unknown's can be.
    #[inline]
    pub fn is_dynamic(&self) -> bool {
        matches!(self.unmarked().stated_type(), Some(Type::Dynamic))
    }

    /// The type of a null or an unknown.
    #[inline]
    fn stated_type(&self) -> Option<&Type> {
        match self.kind() {
            Kind::Null => PLAIN_TYPES.get(self.bits() as usize),
            _ => self.payload().or_else(|| Some(&self.as_unknown()?.ty)),
        }
    }

    /// The type. Tuples and objects build theirs on each call: prefer [`Value::has_type`] in loops.
    pub fn ty(&self) -> Type {
        let element = || self.element_type().cloned().unwrap_or_default();
        match self.view() {
            View::Null | View::Unknown(_) => self.stated_type().cloned().unwrap_or_default(),
            View::Bool(_) => Type::Bool,
            View::Number(_) => Type::Number,
            View::String(_) => Type::String,
            View::List(_) => Type::list(element()),
            View::Set(_) => Type::set(element()),
            View::Map(_) => Type::map(element()),
            View::Tuple(values) => Type::tuple(types_of(values)),
            View::Object(record) => Type::object_of(record.shape().clone(), types_of(record.values())),
            View::Marked(inner, _) => inner.ty(),
        }
    }

    /// Whether the type is exactly `ty`, found without building it.
    #[inline]
    pub fn has_type(&self, ty: &Type) -> bool {
        match ty {
            Type::String if self.is_string() => true,
            Type::Number if self.as_number().is_some() => true,
            _ => self.has_any_type(ty),
        }
    }

    fn has_any_type(&self, ty: &Type) -> bool {
        let each_has = |values: &[Value], types: &[Type]| {
            values.iter().zip(types).all(|(item, ty)| work::afford(work::ELEMENT) && item.has_type(ty))
        };
        match (self.view(), ty) {
            (View::Bool(_), Type::Bool) => true,
            (View::List(_), Type::List(element))
            | (View::Set(_), Type::Set(element))
            | (View::Map(_), Type::Map(element)) => self.element_type() == Some(element),
            (View::Tuple(values), Type::Tuple(types)) => values.len() == types.len() && each_has(values, types),
            (View::Object(record), Type::Object(object)) => {
                record.shape() == object.shape() && each_has(record.values(), object.types())
            }
            (View::Marked(inner, _), _) => inner.has_type(ty),
            _ => self.stated_type() == Some(ty),
        }
    }
}

/// The type of each value. A run of like values shares one, so a long tuple's type stays cheap.
fn types_of(values: &[Value]) -> Vec<Type> {
    let mut types: Vec<Type> = Vec::with_capacity(values.len());
    for value in values {
        let ty = match types.last() {
            Some(last) if value.has_type(last) => last.clone(),
            _ => value.ty(),
        };
        types.push(ty);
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

/// A length or an index, which has 64 bits of precision.
impl From<usize> for Value {
    #[inline]
    fn from(count: usize) -> Self {
        Number::from(count).into()
    }
}

//! The storage behind lists, sets, tuples, maps and objects.
//!
//! All five are one allocation of the same form, so `keys`, `values` and `tolist` only change a tag.

use triomphe::ThinArc;

use super::{Marks, Repr, Shape, Value, prefetch};
use crate::types::Type;
use crate::work;

pub(super) type Items = ThinArc<Head, Value>;

pub(super) struct Head {
    pub summary: Summary,
    /// Read only through a list, set or map.
    pub element: Type,
    /// Read only through a map or object.
    pub shape: Option<Shape>,
}

/// Answers to the deep questions about a value, gathered when it is built.
#[derive(Clone, Copy, Default)]
pub(crate) struct Summary {
    pub weight: u32,
    pub depth: u16,
    pub marks: Marks,
    pub has_unknown: bool,
}

impl Summary {
    const LEAF: Self = Self { weight: 1, depth: 0, marks: Marks::NONE, has_unknown: false };

    /// A value without elements is as deep as its type, which lies inside `levels` collections, and as heavy as a
    /// type too large to be written by hand. Otherwise types could grow past every limit.
    #[inline]
    fn of_type(ty: &Type, levels: u16) -> Self {
        const WEIGHTLESS: u32 = 256;
        let size = ty.size();
        Self {
            weight: 1 + size.weight.saturating_sub(WEIGHTLESS),
            depth: size.depth.saturating_add(levels),
            ..Self::LEAF
        }
    }

    #[inline]
    fn around(values: &[Value]) -> Self {
        let mut whole = Self::LEAF;
        for part in prefetch::walk(values).map(Value::summary) {
            whole.weight = whole.weight.saturating_add(part.weight);
            whole.depth = whole.depth.max(part.depth);
            whole.marks |= part.marks;
            whole.has_unknown |= part.has_unknown;
        }
        Self { depth: whole.depth.saturating_add(1), ..whole }
    }
}

#[inline]
pub(super) fn items(element: Type, shape: Option<Shape>, values: impl ExactSizeIterator<Item = Value>) -> Items {
    let mut items = ThinArc::from_header_and_iter(Head { summary: Summary::default(), element, shape }, values);
    work::add(work::ALLOCATION + items.slice.len() * work::ELEMENT);
    let summary = match items.slice.is_empty() {
        true => Summary::of_type(&items.header.header.element, 1),
        false => Summary::around(&items.slice),
    };
    items.with_arc_mut(|items| triomphe::Arc::get_mut(items).expect("not shared yet").header_mut().summary = summary);
    items
}

impl Value {
    /// A tuple.
    pub fn tuple(values: impl IntoIterator<Item = Value, IntoIter: ExactSizeIterator>) -> Self {
        Self(Repr::Tuple(items(Type::Dynamic, None, values.into_iter())))
    }

    /// A list of values that all have the type `element`.
    pub fn list(element: Type, values: impl IntoIterator<Item = Value, IntoIter: ExactSizeIterator>) -> Self {
        Self(Repr::List(items(element, None, values.into_iter())))
    }

    #[inline]
    pub(super) fn items(&self) -> Option<&Items> {
        match &self.0 {
            Repr::List(items) | Repr::Set(items) | Repr::Tuple(items) | Repr::Map(items) | Repr::Object(items) => {
                Some(items)
            }
            _ => None,
        }
    }

    /// The elements of a list, set or tuple.
    #[inline]
    pub fn as_sequence(&self) -> Option<&[Value]> {
        match &self.0 {
            Repr::List(items) | Repr::Set(items) | Repr::Tuple(items) => Some(&items.slice),
            _ => None,
        }
    }

    /// The elements of a list, set or tuple, or the values of a map or object.
    #[inline]
    pub fn elements(&self) -> Option<&[Value]> {
        self.items().map(|items| &items.slice)
    }

    /// The element type of a list, set or map.
    #[inline]
    pub fn element_type(&self) -> Option<&Type> {
        match &self.0 {
            Repr::List(items) | Repr::Set(items) | Repr::Map(items) => Some(&items.header.header.element),
            _ => None,
        }
    }

    /// The [`Value::elements`] in the same storage: a list for a list, set or map, and otherwise a tuple.
    pub fn values(&self) -> Option<Value> {
        let sequence = if self.element_type().is_some() { Repr::List } else { Repr::Tuple };
        Some(Self(sequence(self.items()?.clone())))
    }

    /// A collection of the same kind, keys and element type, with each element replaced.
    pub fn map_elements(&self, replace: impl FnMut(&Value) -> Value) -> Value {
        let Some(old) = self.items() else { return self.clone() };
        let Head { element, shape, .. } = &old.header.header;
        let values = old.slice.iter().map(replace);
        let kind = match self.0 {
            Repr::Set(_) => return Self::set(element.clone(), values.collect()),
            Repr::List(_) => Repr::List,
            Repr::Map(_) => Repr::Map,
            Repr::Object(_) => Repr::Object,
            _ => Repr::Tuple,
        };
        Self(kind(items(element.clone(), shape.clone(), values)))
    }

    #[inline]
    pub(crate) fn summary(&self) -> Summary {
        match &self.0 {
            Repr::Long(text) => Summary { weight: 1 + (text.len() / size_of::<Value>()) as u32, ..Summary::LEAF },
            Repr::Unknown(_) | Repr::Marked(_) | Repr::NullOf(_) => self.rare_summary(),
            _ => self.items().map_or(Summary::LEAF, |items| items.header.header.summary),
        }
    }

    #[cold]
    fn rare_summary(&self) -> Summary {
        if let Repr::Marked(marked) = &self.0 {
            let inner = marked.0.summary();
            return Summary { marks: inner.marks | marked.1, ..inner };
        }
        let known = self.as_unknown().and_then(|unknown| unknown.attributes.as_ref());
        Summary {
            has_unknown: !self.is_known(),
            ..known.map_or_else(|| Summary::of_type(&self.ty(), 0), Value::summary)
        }
    }

    /// Whether no part of the value is unknown.
    #[inline]
    pub fn is_wholly_known(&self) -> bool {
        !self.summary().has_unknown
    }

    /// Whether no part of the value is unknown or marked.
    #[inline]
    pub fn is_plain(&self) -> bool {
        let summary = self.summary();
        !summary.has_unknown && summary.marks.is_empty()
    }

    /// How many values this is when written out, counting a string once more for each 16 bytes.
    #[inline]
    pub fn weight(&self) -> usize {
        self.summary().weight as usize
    }

    /// How many collections lie inside each other here.
    pub fn depth(&self) -> usize {
        self.summary().depth.into()
    }
}

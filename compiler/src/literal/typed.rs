//! Builds a value of a declared type while its text is read. `None` means that it does not simply fit.

use std::ops::Range;

use hclvm_vm::types::{Attribute, Constraint, Form};
use hclvm_vm::value::{Assembler, Item, Shape, Value};

use super::VarFile;

/// How the objects of one constraint have been written so far.
///
/// The objects of a large file are laid out alike, so one comparison with the text that led to the
/// same attribute last time stands in for reading a separator, a key and `=`, and looking the key up.
#[derive(Default)]
pub(super) struct Habits {
    /// The key that came first, then the key that followed each attribute: its text and its position.
    keys: Vec<Option<(Range<usize>, usize)>>,
    /// The habits of each attribute's value.
    within: Vec<Habits>,
}

pub(super) struct Typed<R> {
    pub reader: R,
    parts: Assembler,
    /// The attributes of the objects that are being read, innermost last, each in key order.
    attributes: Vec<Option<Value>>,
}

impl<'a, R: VarFile<'a>> Typed<R> {
    pub fn new(reader: R) -> Self {
        Self { reader, parts: Assembler::default(), attributes: Vec::new() }
    }

    /// Reads the rest of the value that starts with `item`. The constraint has no `any` in it.
    #[inline(always)]
    pub fn value(&mut self, item: Item, constraint: &Constraint, habits: &mut Habits) -> Option<Value> {
        match (item, constraint.form()) {
            (Item::Scalar(value), Form::String) if value.is_string() => Some(value),
            (Item::Scalar(value), Form::Number) if value.as_number().is_some() => Some(value),
            (Item::Scalar(value), Form::Bool) if value.as_bool().is_some() => Some(value),
            (Item::Scalar(value), _) => converted(value, constraint),
            (Item::Record, Form::Object(shape, attributes)) => self.object(shape, attributes, habits),
            (Item::Record, Form::Map(element)) => self.map(element, habits),
            (Item::Sequence, Form::List(element)) => {
                let start = self.elements(element, habits)?;
                Some(Value::list(element.ty().clone(), self.parts.values.drain(start..)))
            }
            (Item::Sequence, Form::Set(element)) => {
                let start = self.elements(element, habits)?;
                Some(Value::set(element.ty().clone(), self.parts.values.split_off(start)))
            }
            (Item::Sequence, Form::Tuple(elements)) => self.tuple(elements, habits),
            _ => None,
        }
    }

    fn keep_next(&mut self, element: &Constraint, habits: &mut Habits) -> Option<()> {
        let item = self.reader.item().ok()?;
        let value = self.value(item, element, habits)?;
        self.parts.values.push(value);
        Some(())
    }

    /// Keeps the elements of a list or a set, and says where they start.
    fn elements(&mut self, element: &Constraint, habits: &mut Habits) -> Option<usize> {
        let start = self.parts.values.len();
        while self.reader.next_element().ok()? {
            self.keep_next(element, habits)?;
        }
        Some(start)
    }

    fn tuple(&mut self, elements: &[Constraint], habits: &mut Habits) -> Option<Value> {
        let start = self.parts.values.len();
        habits.within.resize_with(elements.len(), Habits::default);
        for (element, habits) in elements.iter().zip(&mut habits.within) {
            self.reader.next_element().ok()?.then(|| self.keep_next(element, habits))??;
        }
        (!self.reader.next_element().ok()?).then(|| Value::tuple(self.parts.values.drain(start..)))
    }

    fn map(&mut self, element: &Constraint, habits: &mut Habits) -> Option<Value> {
        let start = self.parts.values.len();
        while self.parts.read_key(&mut self.reader).ok()? {
            self.keep_next(element, habits)?;
        }
        self.parts.record(start, &self.reader, Some(element.ty())).ok()
    }

    fn object(&mut self, shape: &Shape, declared: &[Attribute], habits: &mut Habits) -> Option<Value> {
        if habits.keys.is_empty() {
            habits.keys.resize(declared.len() + 1, None);
            habits.within.resize_with(declared.len(), Habits::default);
        }
        let start = self.attributes.len();
        self.attributes.resize_with(start + declared.len(), || None);
        let mut usual = &mut habits.keys[0];
        while let Some(index) = self.next_attribute(shape, usual)? {
            let value = match (self.reader.item().ok()?, &declared[index]) {
                (Item::Scalar(null), Attribute { fallback: Some(fallback), .. }) if null.is_null() => fallback.clone(),
                (item, attribute) => self.value(item, &attribute.constraint, &mut habits.within[index])?,
            };
            let slot @ None = &mut self.attributes[start + index] else { return None };
            *slot = Some(value);
            usual = &mut habits.keys[index + 1];
        }
        for (value, attribute) in self.attributes[start..].iter_mut().zip(declared) {
            if value.is_none() {
                *value = Some(attribute.fallback.clone()?);
            }
        }
        Some(Value::object_of(shape.clone(), self.attributes.drain(start..).map(Option::unwrap_or_default)))
    }

    /// Moves past the next key and gives its position in `shape`, or moves past the end of the object.
    #[inline(always)]
    fn next_attribute(&mut self, shape: &Shape, usual: &mut Option<(Range<usize>, usize)>) -> Option<Option<usize>> {
        if let Some((written, index)) = usual
            && self.reader.skip_key_like(written.clone())
        {
            return Some(Some(*index));
        }
        let start = self.reader.last_range().end;
        let Some(name) = self.reader.next_key().ok()? else { return Some(None) };
        let index = shape.position_of(&name)?;
        *usual = Some((start..self.reader.last_range().end, index));
        Some(Some(index))
    }
}

/// A null, or a scalar of another type than was declared.
#[cold]
fn converted(value: Value, constraint: &Constraint) -> Option<Value> {
    constraint.apply(&value).ok()
}

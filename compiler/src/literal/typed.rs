//! Builds a value of a declared type while its text is read. `None` means that it does not simply fit.

use hclvm_vm::types::{Attribute, Constraint, Form};
use hclvm_vm::value::{Assembler, Item, Shape, Value};

use super::VarFile;
use super::habits::{Habits, WrittenKey};
use super::split::{self, Entries};

pub(super) struct Typed<R> {
    pub reader: R,
    pub parts: Assembler,
    /// How many bytes of a collection are read before it is split among threads.
    unsplit: usize,
    /// The attributes of the objects that are being read, innermost last, each in key order.
    attributes: Vec<Option<Value>>,
}

impl<'a, R: VarFile<'a>> Typed<R> {
    pub fn new(reader: R) -> Self {
        Self { unsplit: split::WORTH_THREADS, ..Self::on_one_thread(reader) }
    }

    pub fn on_one_thread(reader: R) -> Self {
        Self { reader, parts: Assembler::default(), unsplit: usize::MAX, attributes: Vec::new() }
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
                let start = self.entries(Entries { element, has_keys: false }, habits)?;
                Some(Value::list(element.ty().clone(), self.parts.values.drain(start..)))
            }
            (Item::Sequence, Form::Set(element)) => {
                let start = self.entries(Entries { element, has_keys: false }, habits)?;
                Some(Value::set(element.ty().clone(), self.parts.values.split_off(start)))
            }
            (Item::Sequence, Form::Tuple(elements)) => self.tuple(elements, habits),
            _ => None,
        }
    }

    #[inline(always)]
    fn keep_next(&mut self, element: &Constraint, habits: &mut Habits) -> Option<()> {
        let item = self.reader.item().ok()?;
        let value = self.value(item, element, habits)?;
        self.parts.values.push(value);
        Some(())
    }

    /// Keeps the next entry, and says whether there is one.
    #[inline(always)]
    pub fn keep_entry(&mut self, entries: Entries, habits: &mut Habits) -> Option<bool> {
        let has_entry =
            if entries.has_keys { self.parts.read_key(&mut self.reader) } else { self.reader.next_element() }.ok()?;
        if has_entry {
            self.keep_next(entries.element, habits)?;
        }
        Some(has_entry)
    }

    /// Keeps the entries of a list, set or map, and says where they start.
    fn entries(&mut self, entries: Entries, habits: &mut Habits) -> Option<usize> {
        let (start, mut split_from) = (self.parts.values.len(), self.reader.offset().saturating_add(self.unsplit));
        while self.keep_entry(entries, habits)? {
            if self.reader.offset() > split_from {
                split::read_on(self, entries);
                split_from = usize::MAX;
            }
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
        let start = self.entries(Entries { element, has_keys: true }, habits)?;
        self.parts.record(start, &self.reader, Some(element.ty())).ok()
    }

    fn object(&mut self, shape: &Shape, declared: &[Attribute], habits: &mut Habits) -> Option<Value> {
        if habits.keys.is_empty() {
            *habits = Habits::of_object(shape, declared);
        }
        let start = self.attributes.len();
        self.attributes.resize_with(start + declared.len(), || None);
        let mut usual = &mut habits.keys[0];
        while let Some(index) = self.next_attribute(shape, usual)? {
            let value = match self.reader.item().ok()? {
                Item::Scalar(null)
                    if null.is_null()
                        && let Some(fallback) = &mut habits.fallbacks[index] =>
                {
                    fallback.take()
                }
                item => self.value(item, &declared[index].constraint, &mut habits.within[index])?,
            };
            let slot @ None = &mut self.attributes[start + index] else { return None };
            *slot = Some(value);
            usual = &mut habits.keys[index + 1];
        }
        for (value, fallback) in self.attributes[start..].iter_mut().zip(&mut habits.fallbacks) {
            if value.is_none() {
                *value = Some(fallback.as_mut()?.take());
            }
        }
        Some(Value::object_of(
            habits.shape.as_mut()?.take(),
            self.attributes.drain(start..).map(Option::unwrap_or_default),
        ))
    }

    /// Moves past the next key and gives its position in `shape`, or moves past the end of the object.
    #[inline(always)]
    fn next_attribute(&mut self, shape: &Shape, usual: &mut Option<WrittenKey>) -> Option<Option<usize>> {
        let start = self.reader.offset();
        if let Some(key) = usual.filter(|key| key.recurs(self.reader.text().as_bytes(), start)) {
            self.reader.skip_key(key.len);
            return Some(Some(key.index));
        }
        let Some(name) = self.reader.next_key().ok()? else { return Some(None) };
        let index = shape.position_of(&name)?;
        *usual = Some(WrittenKey::new(start..self.reader.offset(), index));
        Some(Some(index))
    }
}

/// A null, or a scalar of another type than was declared.
#[cold]
fn converted(value: Value, constraint: &Constraint) -> Option<Value> {
    constraint.apply(&value).ok()
}

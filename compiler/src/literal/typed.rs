//! Builds a value of a declared type while its text is read. `None` means that it does not simply fit.

use hclvm_vm::types::{Attribute, Constraint, Form};
use hclvm_vm::value::{Assembler, Item, Pull, Shape, Value};

pub(super) struct Typed<'a, R> {
    pub reader: R,
    parts: Assembler<'a>,
    /// The attributes of the objects that are being read, innermost last, each in key order.
    attributes: Vec<Option<Value>>,
}

impl<'a, R: Pull<'a>> Typed<'a, R> {
    pub fn new(reader: R) -> Self {
        Self { reader, parts: Assembler::default(), attributes: Vec::new() }
    }

    /// Reads the rest of the value that starts with `item`. The constraint has no `any` in it.
    #[inline(always)]
    pub fn value(&mut self, item: Item, constraint: &Constraint) -> Option<Value> {
        let Item::Scalar(value) = item else { return self.collection(&item, constraint) };
        match constraint.form() {
            Form::String if value.as_bytes().is_some() => Some(value),
            Form::Number if value.as_number().is_some() => Some(value),
            Form::Bool if value.as_bool().is_some() => Some(value),
            _ => constraint.apply(&value).ok(),
        }
    }

    #[inline(always)]
    fn next_value(&mut self, constraint: &Constraint) -> Option<Value> {
        let item = self.reader.item().ok()?;
        self.value(item, constraint)
    }

    fn collection(&mut self, item: &Item, constraint: &Constraint) -> Option<Value> {
        let start = self.parts.values.len();
        match (item, constraint.form()) {
            (Item::Record, Form::Object(shape, attributes)) => self.object(shape, attributes),
            (Item::Record, Form::Map(element)) => {
                while self.parts.read_key(&mut self.reader).ok()? {
                    self.keep_next(element)?;
                }
                let map = |shape, values: &mut dyn ExactSizeIterator<Item = Value>| {
                    Value::map_of(element.ty().clone(), shape, values)
                };
                self.parts.record(start, &self.reader, map).ok()
            }
            (Item::Sequence, form @ (Form::List(element) | Form::Set(element))) => {
                while self.reader.next_element().ok()? {
                    self.keep_next(element)?;
                }
                let (ty, values) = (element.ty().clone(), self.parts.values.drain(start..));
                Some(if matches!(form, Form::Set(_)) {
                    Value::set(ty, values.collect())
                } else {
                    Value::list(ty, values)
                })
            }
            (Item::Sequence, Form::Tuple(elements)) => {
                for element in elements {
                    self.reader.next_element().ok()?.then(|| self.keep_next(element))??;
                }
                (!self.reader.next_element().ok()?).then(|| Value::tuple(self.parts.values.drain(start..)))
            }
            _ => None,
        }
    }

    #[inline(always)]
    fn keep_next(&mut self, element: &Constraint) -> Option<()> {
        let value = self.next_value(element)?;
        self.parts.values.push(value);
        Some(())
    }

    fn object(&mut self, shape: &Shape, declared: &[Attribute]) -> Option<Value> {
        let start = self.attributes.len();
        self.attributes.resize_with(start + declared.len(), || None);
        while let Some(name) = self.reader.next_key().ok()? {
            let index = shape.position_of(&name)?;
            let value = match (self.reader.item().ok()?, &declared[index]) {
                (Item::Scalar(null), Attribute { fallback: Some(fallback), .. }) if null.is_null() => fallback.clone(),
                (item, attribute) => self.value(item, &attribute.constraint)?,
            };
            if self.attributes[start + index].replace(value).is_some() {
                return None;
            }
        }
        for (value, attribute) in self.attributes[start..].iter_mut().zip(declared).filter(|(value, _)| value.is_none())
        {
            *value = Some(attribute.fallback.clone()?);
        }
        Some(Value::object_of(shape.clone(), self.attributes.drain(start..).map(Option::unwrap_or_default)))
    }
}

//! `a.b` and `a[b]`.

use std::sync::atomic::Ordering::Relaxed;

use super::Machine;
use super::fault::{FaultKind, failed};
use super::frame::Cell;
use super::positions::Positions;
use crate::bytecode::{AttributeName, Pc};
use crate::context::Context;
use crate::id::Id;
use crate::semantics::Feature;
use crate::types::{Type, convert};
use crate::value::{Marks, Slot, Unknown, Value, View};

impl AttributeName {
    /// The attribute of a known and unmarked map or object.
    #[inline(always)]
    pub(super) fn find_in<'v>(&self, value: &'v Value) -> Option<&'v Value> {
        let record = value.as_record()?;
        let guess = self.position.load(Relaxed) as usize;
        if record.shape().keys().get(guess).is_some_and(|key| key.same_text(&self.name)) {
            return record.values().get(guess);
        }
        self.search(value)
    }

    #[inline(never)]
    fn search<'v>(&self, value: &'v Value) -> Option<&'v Value> {
        let record = value.as_record()?;
        let position = record.shape().position(&self.name)?;
        self.position.store(position as u32, Relaxed);
        record.values().get(position)
    }
}

impl Machine<'_> {
    #[inline(always)]
    pub(super) fn attribute<'v>(&mut self, target: &Slot<'v>, name: Id<AttributeName>, pc: Pc) -> Slot<'v> {
        let name = &self.segment.attributes[name];
        target
            .part(
                #[inline(always)]
                |value| name.find_in(value),
            )
            .unwrap_or_else(|| {
                let found = attribute_in_general(target, name.name.as_str().unwrap_or_default());
                self.outcome(found, [target, &name.name], pc)
            })
    }

    #[inline]
    pub(super) fn index<'v>(&mut self, operands: &[Slot<'v>], cell: Option<&Cell>, pc: Pc) -> Slot<'v> {
        let (collection, key) = (&operands[0], &*operands[1]);
        collection
            .part(|collection| {
                cell.and_then(|cell| hashed_element(collection, key, cell)).or_else(|| known_element(collection, key))
            })
            .unwrap_or_else(|| self.outcome(index_in_general(collection, key, self.context), [collection, key], pc))
    }

    #[inline(never)]
    fn outcome(&mut self, result: Result<Value, FaultKind>, operands: [&Value; 2], pc: Pc) -> Slot<'static> {
        let result = result.or_else(|kind| self.lacking_attribute(operands, pc).ok_or(kind));
        result.map(Slot::own).unwrap_or_else(|kind| {
            self.raise(pc, kind, operands);
            failed(Type::Dynamic)
        })
    }

    /// What stands for an attribute, or an index into a set, that fails only because a schema is not exact.
    fn lacking_attribute(&self, [object, name]: [&Value; 2], pc: Pc) -> Option<Value> {
        let (schemas, span) = (self.context.schemas?, self.segment.sites[pc as usize].span);
        let shape = match object.unmarked().view() {
            View::Object(record) => record.shape(),
            View::Unknown(Unknown { ty: Type::Object(ty), .. }) => ty.shape(),
            View::Set(_) | View::Unknown(Unknown { ty: Type::Set(_), .. }) if !name.unmarked().is_string() => {
                let Type::Set(element) = object.ty() else { return None };
                let Type::Object(ty) = &*element else { return None };
                return Some(schemas.element_of_set(ty.shape(), span)?.marked(object.deep_marks()));
            }
            _ => return None,
        };
        Some(schemas.lacking_attribute(shape, name.as_str()?, span)?.marked(object.marks()))
    }
}

/// Each step of a search by halves in a large map is a cache miss.
#[inline]
fn hashed_element<'v>(collection: &'v Value, key: &Value, cell: &Cell) -> Option<&'v Value> {
    const LARGE: usize = 16_384;
    let record = collection.as_record().filter(|record| record.values().len() >= LARGE && key.is_string())?;
    let keys = record.shape().keys();
    let build = || Some(Positions::of(keys));
    let positions = cell.index.after_requests(keys.len() / 16, build)?;
    record.values().get(positions.at(positions.first(key)?))
}

#[inline]
fn known_element<'v>(collection: &'v Value, key: &Value) -> Option<&'v Value> {
    match collection.view() {
        View::Map(record) | View::Object(record) => key.as_bytes().and_then(|_| record.find(key)),
        View::List(values) | View::Tuple(values) => values.get(position(key)?),
        _ => None,
    }
}

fn position(key: &Value) -> Option<usize> {
    key.as_number()?.to_i64()?.try_into().ok()
}

impl Value {
    /// What `.name` gives, unless it raises. The name is in normal form C.
    pub fn attribute(&self, name: &str) -> Option<Value> {
        attribute_in_general(self, name).ok()
    }
}

#[inline(never)]
fn attribute_in_general(target: &Value, name: &str) -> Result<Value, FaultKind> {
    match target.view() {
        View::Marked(inner, marks) => Ok(attribute_in_general(inner, name)?.marked(marks)),
        View::Null => Err(FaultKind::AttributeOfNull),
        View::Object(record) => record.get(name).cloned().ok_or(FaultKind::NoSuchAttribute),
        View::Map(record) => record.get(name).cloned().ok_or(FaultKind::NoSuchElement),
        View::Unknown(unknown) => {
            let ty = match &unknown.ty {
                _ if let Some(attribute) = unknown.open_attribute(name) => return Ok(attribute),
                Type::Dynamic => &Type::Dynamic,
                Type::Map(element) => element,
                Type::Object(object) => object.get(name).ok_or(FaultKind::NoSuchAttribute)?,
                _ => return Err(FaultKind::NoSuchAttribute),
            };
            Ok(Unknown::derived(ty.clone(), [target]).into())
        }
        _ => Err(FaultKind::NoSuchAttribute),
    }
}

#[inline(never)]
fn index_in_general(marked_collection: &Value, marked_key: &Value, context: &Context) -> Result<Value, FaultKind> {
    let (collection, key) = (marked_collection.unmarked(), marked_key.unmarked());
    if collection.is_null() {
        return Err(FaultKind::IndexOfNull);
    }
    if key.is_null() {
        return Err(FaultKind::InvalidIndex);
    }
    let unknown = collection.as_unknown();
    let unknown_type = unknown.map(|unknown| &unknown.ty);
    let is_object = matches!(collection.view(), View::Object(_)) || matches!(unknown_type, Some(Type::Object(_)));
    // A key gives its marks to an element of a map, but not to an attribute: `{a = 1}[sensitive("a")]` is 1.
    let marks = marked_collection.marks() | if is_object { Marks::NONE } else { marked_key.marks() };
    // Only what hides the choice of element counts, not the unknowns in other elements.
    let waits_for = || [collection, key].into_iter().filter(|value| !value.is_known());
    let unknown_with = |ty: &Type, marks| Ok(Value::from(Unknown::derived(ty.clone(), waits_for())).marked(marks));
    // Nor does it give them while it is open whether there is such an element.
    let unknown_of = |ty: &Type| unknown_with(ty, marked_collection.marks());

    if let Some(attribute) =
        unknown.zip(key.as_str()).and_then(|(open, name)| open.open_element(name, context.may_hold_secrets))
    {
        return Ok(attribute.marked(marks));
    }
    if collection.is_dynamic() || key.is_dynamic() {
        return unknown_of(&Type::Dynamic);
    }
    let key_type = match (collection.view(), unknown_type) {
        (View::List(_) | View::Tuple(_), _) | (_, Some(Type::List(_) | Type::Tuple(_))) => Type::Number,
        (View::Map(_) | View::Object(_), _) | (_, Some(Type::Map(_) | Type::Object(_))) => Type::String,
        _ => return Err(FaultKind::InvalidIndex),
    };
    let key = convert(key, &key_type).map_err(|_| FaultKind::InvalidIndex)?;
    match unknown_type {
        Some(Type::List(element) | Type::Map(element)) => unknown_of(element),
        _ if !key.is_known() => unknown_of(collection.element_type().unwrap_or(&Type::Dynamic)),
        // A real plan may know the object, and would then raise for a key that its type lacks.
        Some(Type::Object(_)) if !context.has(Feature::UnknownObjectKeys) && context.waits_too([collection]) => {
            unknown_of(&Type::Dynamic)
        }
        Some(Type::Object(object)) => {
            unknown_of(key.as_str().and_then(|name| object.get(name)).ok_or(FaultKind::InvalidIndex)?)
        }
        Some(tuple) => {
            unknown_with(position(&key).and_then(|at| tuple.parts().get(at)).ok_or(FaultKind::InvalidIndex)?, marks)
        }
        None => Ok(known_element(collection, &key).ok_or(FaultKind::InvalidIndex)?.clone().marked(marks)),
    }
}

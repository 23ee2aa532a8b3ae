//! Converts what a configuration writes to what a schema says.

use hclvm_vm::types::{ConvertError, convert};
use hclvm_vm::value::Value;

use crate::config::schema::{Member, Nested, Nesting, Schema, Usage};

/// The value of an argument, in its member's type. In `.tf.json`, blocks are written as an argument too.
pub(crate) fn convert_argument(member: &Member, written: &Value) -> Result<Value, ConvertError> {
    convert(&with_all_members(member, written), &member.ty)
}

/// An object in the type of a schema. It may leave out what is optional, and loses what the schema lacks.
pub(crate) fn convert_object(schema: &Schema, written: &Value) -> Result<Value, ConvertError> {
    convert(&with_optional_members(schema, written), schema.ty())
}

/// Adds what the objects of a nested member may leave out.
fn with_all_members(member: &Member, written: &Value) -> Value {
    let Some(Nested { nesting, schema }) = &member.nested else { return written.clone() };
    let (inner, complete) = (written.unmarked(), |object: &Value| with_optional_members(schema, object));
    let completed = match (nesting, inner.as_record(), inner.as_sequence()) {
        _ if inner.is_null() => member.unset(),
        (Nesting::Single | Nesting::Group, _, Some([only])) if member.is_block() => complete(only),
        (Nesting::Single | Nesting::Group, ..) => complete(inner),
        (Nesting::Map, Some(record), _) => {
            Value::object_of(record.shape().clone(), record.values().iter().map(complete))
        }
        (_, Some(_), _) if member.is_block() => Value::tuple([complete(inner)]),
        (Nesting::List | Nesting::Set, _, Some(objects)) => Value::tuple(objects.iter().map(complete)),
        _ => inner.clone(),
    };
    completed.marked(written.marks())
}

fn with_optional_members(schema: &Schema, object: &Value) -> Value {
    let Some(record) = object.unmarked().as_record() else { return object.clone() };
    let members = schema.members().filter_map(|(name, member)| match record.get(name) {
        Some(written) => Some((name, with_all_members(member, written))),
        None if member.usage == Usage::Required => None,
        None => Some((name, member.unset())),
    });
    Value::object(members).marked(object.marks())
}

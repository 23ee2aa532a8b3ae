//! Fits plain tuples and objects, such as those of a decoded file, to a constraint in one pass.
//!
//! The general way fills in optional attributes and then converts, and so builds each collection twice. This is a
//! shortcut before it. It reports nothing, and a property test holds the two together.

use smallvec::SmallVec;

use super::{Attribute, Constraint, Form};
use crate::value::{Value, View, prefetch};
use crate::work;

/// What [`Constraint::apply`] gives, unless the general way is needed.
pub(super) fn apply(constraint: &Constraint, value: &Value) -> Option<Value> {
    // With `any`, the type of one element depends on the others.
    let is_simple = value.elements().is_some() && value.is_plain() && !constraint.ty().has_dynamic();
    if is_simple { fit(constraint, value) } else { None }
}

fn fit(constraint: &Constraint, value: &Value) -> Option<Value> {
    let each = |element: &Constraint, values: &[Value]| {
        let mut fitted = Vec::with_capacity(values.len());
        for value in prefetch::walk(values) {
            fitted.push(fit(element, value)?);
        }
        Some(fitted)
    };
    Some(match (constraint.form(), value.view()) {
        _ if !work::afford(2 * work::ELEMENT) => return None,
        (Form::String, View::String(_)) | (Form::Number, View::Number(_)) | (Form::Bool, View::Bool(_)) => {
            value.clone()
        }
        (Form::List(element), View::Tuple(values)) => Value::list(element.ty().clone(), each(element, values)?),
        (Form::Set(element), View::Tuple(values)) => Value::set(element.ty().clone(), each(element, values)?),
        (Form::Map(element), View::Object(record)) => {
            Value::map_of(element.ty().clone(), record.shape().clone(), each(element, record.values())?)
        }
        // One that has its type already may need no copy.
        (Form::Object(shape, attributes), View::Object(record)) if !value.has_type(constraint.ty()) => {
            let mut fitted = SmallVec::<[Value; 16]>::new();
            for (name, Attribute { constraint, fallback }) in shape.keys().iter().zip(attributes) {
                fitted.push(match (record.find(name), fallback) {
                    (Some(null), Some(default)) if null.is_null() && !default.is_null() => default.clone(),
                    (Some(given), _) => fit(constraint, given)?,
                    (None, fallback) => fallback.clone()?,
                });
            }
            Value::object_of(shape.clone(), fitted.drain(..))
        }
        _ => constraint.complete_and_convert(value).ok()?,
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;

    use super::*;
    use crate::types::{Type, convert};

    /// A constraint, and a value that most often fits it.
    fn cases() -> impl Strategy<Value = (Constraint, Value)> {
        let forms =
            select(vec![Form::String, Form::String, Form::Number, Form::Bool, Form::Any]).prop_map(Constraint::new);
        let scalars =
            select(vec![Value::NULL, Value::null(Type::Number), "1".into(), "1".into(), 1.into(), true.into()]);
        (forms, scalars).prop_recursive(3, 12, 3, |inner| {
            let collection = (inner.clone(), 0..4_usize, 0..3_usize).prop_map(|((element, value), kind, length)| {
                let (element, values) = (Box::new(element), [value, Value::NULL].into_iter().take(length));
                match kind {
                    0 => (Constraint::new(Form::List(element)), Value::tuple(values)),
                    1 => (Constraint::new(Form::Set(element)), Value::tuple(values)),
                    2 => (Constraint::new(Form::Tuple(vec![*element; length])), Value::tuple(values)),
                    _ => (Constraint::new(Form::Map(element)), Value::object(["a", "b"].into_iter().zip(values))),
                }
            });
            let object = prop::collection::vec((inner.clone(), 0..3, 0..4), 0..4).prop_map(|members| {
                let (mut attributes, mut given) = (Vec::new(), vec![("dropped", 1.into())]);
                for (name, ((constraint, value), optional, presence)) in ["a", "b", "c"].into_iter().zip(members) {
                    let default = if optional == 0 { &value } else { &Value::NULL };
                    let attribute = Attribute::optional(constraint.clone(), default).ok().filter(|_| optional < 2);
                    attributes.push((name, attribute.unwrap_or(Attribute::required(constraint))));
                    given.extend((presence > 0).then_some((name, if presence == 1 { Value::NULL } else { value })));
                }
                (Constraint::object(attributes), Value::object(given))
            });
            let typed = inner.prop_map(|(constraint, value)| {
                let typed = convert(&value, constraint.ty()).unwrap_or(value);
                (constraint, typed)
            });
            prop_oneof![collection, object, typed]
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(2000))]

        #[test]
        fn agrees_with_the_general_way((constraint, value) in cases()) {
            prop_assert_eq!(constraint.apply(&value).ok(), constraint.complete_and_convert(&value).ok());
        }
    }
}

//! Type constraints: the types of variables, which may have `optional()` attributes and defaults.

use std::borrow::Cow;

use super::{ConvertError, PathStep, Problem, Type, can_convert, convert, direct, unify_values};
use crate::value::{Record, Shape, Unknown, Value, View, prefetch};
use crate::work;

/// A type, with what stands in for the attributes that a value leaves out.
#[derive(Clone, Debug, PartialEq)]
pub struct Constraint {
    ty: Type,
    form: Form,
    has_optional: bool,
    /// The constraint that an override replaced, whose defaults are filled in first.
    replaced: Option<Box<Constraint>>,
}

/// The outermost layer of a [`Constraint`].
#[derive(Clone, Debug, PartialEq)]
pub enum Form {
    /// `any`.
    Any,
    /// `bool`.
    Bool,
    /// `number`.
    Number,
    /// `string`.
    String,
    /// `list(T)`.
    List(Box<Constraint>),
    /// `set(T)`.
    Set(Box<Constraint>),
    /// `map(T)`.
    Map(Box<Constraint>),
    /// `tuple([A, B])`.
    Tuple(Vec<Constraint>),
    /// `object({a = A})`, with one attribute for each key.
    Object(Shape, Vec<Attribute>),
}

/// One attribute of an object constraint.
#[derive(Clone, Debug, PartialEq)]
pub struct Attribute {
    /// What its value must fit.
    pub constraint: Constraint,
    /// For an `optional()` attribute, what replaces a missing or null value: the default, or a typed null.
    pub fallback: Option<Value>,
}

impl Attribute {
    /// An attribute that must be there.
    pub fn required(constraint: Constraint) -> Self {
        Self { constraint, fallback: None }
    }

    /// `optional(constraint, default)`. Pass [`Value::NULL`] where there is no default.
    pub fn optional(constraint: Constraint, default: &Value) -> Result<Self, ConvertError> {
        if !constraint.ty.has_dynamic() || !constraint.has_optional {
            return Ok(Self { fallback: Some(constraint.apply(default)?), constraint });
        }
        // Only the default as it is written must fit. If those inside it are at odds with it, its use is the error.
        let bare = constraint.without_defaults().apply(default)?;
        let fallback = constraint.apply(&bare).unwrap_or_else(|_| constraint.complete(&bare).into_owned());
        Ok(Self { fallback: Some(fallback), constraint })
    }
}

impl Constraint {
    /// The constraint of this form.
    pub fn new(form: Form) -> Self {
        let (ty, has_optional) = match &form {
            Form::Any => (Type::Dynamic, false),
            Form::Bool => (Type::Bool, false),
            Form::Number => (Type::Number, false),
            Form::String => (Type::String, false),
            Form::List(element) => (Type::list(element.ty.clone()), element.has_optional),
            Form::Set(element) => (Type::set(element.ty.clone()), element.has_optional),
            Form::Map(element) => (Type::map(element.ty.clone()), element.has_optional),
            Form::Tuple(parts) => {
                (Type::tuple(parts.iter().map(|part| part.ty.clone())), parts.iter().any(|part| part.has_optional))
            }
            Form::Object(shape, attributes) => (
                Type::object_of(shape.clone(), attributes.iter().map(|attribute| attribute.constraint.ty.clone())),
                attributes.iter().any(|attribute| attribute.fallback.is_some() || attribute.constraint.has_optional),
            ),
        };
        Self { ty, form, has_optional, replaced: None }
    }

    /// The object constraint of these attributes, in any order.
    pub fn object<K: Into<Value>>(attributes: impl IntoIterator<Item = (K, Attribute)>) -> Self {
        let (shape, attributes) = Shape::sort(attributes.into_iter().map(|(name, item)| (name.into(), item)).collect());
        Self::new(Form::Object(shape, attributes))
    }

    /// The type of the values that fit. It has [`Type::Dynamic`] wherever the constraint has `any`.
    pub fn ty(&self) -> &Type {
        &self.ty
    }

    /// The outermost layer.
    pub fn form(&self) -> &Form {
        &self.form
    }

    /// Fills in optional attributes, then converts.
    pub fn apply(&self, value: &Value) -> Result<Value, ConvertError> {
        let value = &*self.with_replaced_defaults(value);
        direct::apply(self, value).map_or_else(|| self.complete_and_convert(value), Ok)
    }

    /// Whether each part of a value can be fitted by itself, to the same part of the [`Form`].
    pub fn is_piecewise(&self) -> bool {
        // What `any` stands for depends on every element.
        !self.ty.has_dynamic() && self.replaced.is_none()
    }

    fn with_replaced_defaults<'a>(&self, value: &'a Value) -> Cow<'a, Value> {
        self.replaced.as_ref().map_or(Cow::Borrowed(value), |replaced| Cow::Owned(replaced.add_defaults(value)))
    }

    /// The value with each default that it lacks. It need not fit, and nothing is dropped from it.
    fn add_defaults(&self, value: &Value) -> Value {
        let inner = value.unmarked();
        let Some(elements) = inner.elements().filter(|it| self.has_optional && work::afford(it.len())) else {
            return value.clone();
        };
        let mut parts = elements.iter().enumerate().map(|(index, element)| match &self.form {
            Form::List(part) | Form::Set(part) | Form::Map(part) => part.add_defaults(element),
            _ => self.for_element(inner, index).map_or_else(|| element.clone(), |part| part.add_defaults(element)),
        });
        let (filled, kind): (_, fn(Type) -> Type) = match inner.as_record() {
            None => (Value::tuple(parts), Type::list),
            Some(record) => {
                let own = Vec::from_iter(record.shape().keys().iter().cloned().zip(&mut parts));
                let defaults = match &self.form {
                    Form::Object(shape, attributes) => lacking_defaults(record, shape, attributes).collect(),
                    _ => Vec::new(),
                };
                (Value::object(own.into_iter().chain(defaults)), Type::map)
            }
        };
        let kind = if matches!(inner.view(), View::Set(_)) { Type::set } else { kind };
        let rebuilt = inner.element_type().and_then(|_| convert(&filled, &kind(Type::Dynamic)).ok());
        rebuilt.unwrap_or(filled).marked(value.marks())
    }

    pub(super) fn complete_and_convert(&self, value: &Value) -> Result<Value, ConvertError> {
        convert(&self.complete(value), &self.ty)
    }

    /// The same constraint, in which every optional attribute falls back to null.
    pub fn without_defaults(&self) -> Self {
        let plain = |element: &Constraint| Box::new(element.without_defaults());
        let attribute = |Attribute { constraint, fallback }: &Attribute| Attribute {
            constraint: constraint.without_defaults(),
            fallback: fallback.as_ref().map(|_| Value::null(constraint.ty.clone())),
        };
        Self::new(match &self.form {
            Form::List(element) => Form::List(plain(element)),
            Form::Set(element) => Form::Set(plain(element)),
            Form::Map(element) => Form::Map(plain(element)),
            Form::Tuple(parts) => Form::Tuple(parts.iter().map(Self::without_defaults).collect()),
            Form::Object(shape, attributes) => Form::Object(shape.clone(), attributes.iter().map(attribute).collect()),
            primitive => primitive.clone(),
        })
    }

    /// The same constraint, with the defaults of the one that an override replaces, and none of its own.
    /// They are filled in even where it has no such attribute, as in a map.
    pub fn in_place_of(&self, replaced: &Self) -> Self {
        Self { replaced: replaced.has_optional.then(|| replaced.clone().into()), ..self.with_defaults_of(replaced) }
    }

    /// The same constraint, whose defaults are those that `other` has in the same places, and no others.
    fn with_defaults_of(&self, other: &Self) -> Self {
        let attribute = |own: &Attribute, theirs: Option<&Attribute>| {
            let constraint = theirs.map_or_else(
                || own.constraint.without_defaults(),
                |theirs| own.constraint.with_defaults_of(&theirs.constraint),
            );
            let default = theirs.and_then(|theirs| theirs.fallback.as_ref()).filter(|default| !default.is_null());
            let null = own.fallback.as_ref().map(|_| Value::null(constraint.ty.clone()));
            Attribute { fallback: default.and_then(|default| constraint.apply(default).ok()).or(null), constraint }
        };
        Self::new(match (&self.form, &other.form) {
            (Form::List(own), Form::List(theirs) | Form::Set(theirs)) => {
                Form::List(own.with_defaults_of(theirs).into())
            }
            (Form::Set(own), Form::List(theirs) | Form::Set(theirs)) => Form::Set(own.with_defaults_of(theirs).into()),
            (Form::Map(own), Form::Map(theirs)) => Form::Map(own.with_defaults_of(theirs).into()),
            (Form::Tuple(own), Form::Tuple(theirs)) if own.len() == theirs.len() => {
                Form::Tuple(own.iter().zip(theirs).map(|(own, theirs)| own.with_defaults_of(theirs)).collect())
            }
            (Form::Object(shape, own), Form::Object(names, theirs)) => {
                let theirs = shape.keys().iter().map(|key| names.position(key).map(|at| &theirs[at]));
                Form::Object(
                    shape.clone(),
                    own.iter().zip(theirs).map(|(own, theirs)| attribute(own, theirs)).collect(),
                )
            }
            _ => return self.without_defaults(),
        })
    }

    /// Every part of `value` that makes [`Constraint::apply`] fail.
    pub fn mismatches(&self, value: &Value) -> Vec<ConvertError> {
        let Err(error) = self.apply(value) else { return Vec::new() };
        let (value, mut found) = (&*self.with_replaced_defaults(value), Vec::new());
        if let (Form::Object(shape, attributes), Some(record)) = (&self.form, value.as_record()) {
            let missing =
                |&(name, attribute): &(_, &Attribute)| attribute.fallback.is_none() && record.get(name).is_none();
            let missing = shape.names().zip(attributes).filter(missing);
            found.extend(missing.map(|(name, _)| ConvertError::from(Problem::MissingAttribute(name.into()))));
        }
        for (index, element) in value.elements().unwrap_or_default().iter().enumerate() {
            let Some(part) = self.for_element(value, index) else { continue };
            found.extend(part.mismatches(element).into_iter().map(|error| error.behind(self.step(value, index))));
        }
        if found.is_empty() { vec![error] } else { found }
    }

    /// What an element of a known `collection` must fit. `None` if it is dropped, or the collection does not fit.
    pub fn for_element(&self, collection: &Value, index: usize) -> Option<&Constraint> {
        match (&self.form, collection.view()) {
            (Form::List(element) | Form::Set(element), View::List(_) | View::Set(_) | View::Tuple(_))
            | (Form::Map(element), View::Map(_) | View::Object(_)) => Some(element),
            (Form::Tuple(parts), View::Tuple(values)) if parts.len() == values.len() => parts.get(index),
            (Form::Object(shape, attributes), View::Map(record) | View::Object(record)) => {
                Some(&attributes[shape.position(&record.shape().keys()[index])?].constraint)
            }
            _ => None,
        }
    }

    /// The step to an element of `collection`, written as it will be after conversion.
    pub fn step(&self, collection: &Value, index: usize) -> PathStep {
        match (PathStep::to_element(collection, index), &self.form) {
            (PathStep::Key(name), Form::Object(..)) => PathStep::Attribute(name),
            (step, _) => step,
        }
    }

    /// The value with every optional attribute present. It is borrowed when none was lacking.
    pub fn complete<'a>(&self, value: &'a Value) -> Cow<'a, Value> {
        if !self.has_optional || !work::afford(2 * work::ELEMENT) {
            return Cow::Borrowed(value);
        }
        match (value.view(), &self.form) {
            (View::Marked(inner, marks), _) => match self.complete(inner) {
                Cow::Owned(completed) => Cow::Owned(completed.marked(marks)),
                Cow::Borrowed(_) => Cow::Borrowed(value),
            },
            (View::Map(map), Form::Object(shape, attributes))
                if self.ty.has_dynamic()
                    && let Some(filled) = map_with_defaults(map, shape, attributes) =>
            {
                Cow::Owned(self.complete(&filled).into_owned())
            }
            (View::Map(record) | View::Object(record), Form::Object(shape, attributes)) => {
                complete_object(value, shape, attributes, |name| record.find(name))
            }
            (View::Null | View::Unknown(_), _) => self.complete_absent(value),
            _ if value.elements().is_some_and(<[Value]>::is_empty) => self.complete_absent(value),
            (_, Form::List(element) | Form::Set(element) | Form::Map(element))
                if self.ty.has_dynamic()
                    && let Some(stricter) = element.without_uneven_option(value) =>
            {
                let stricter =
                    if value.as_record().is_some() { Form::Map(stricter.into()) } else { Form::List(stricter.into()) };
                Cow::Owned(Self::new(stricter).complete_elements(value).into_owned())
            }
            _ => self.complete_elements(value),
        }
    }

    /// The elements of a list, set or map cannot agree on a type for an `optional(any)` that only some of them
    /// have, as `tolist([tomap({a = 1}), tomap({})])` does. This gives their constraint with it required.
    fn without_uneven_option(&self, collection: &Value) -> Option<Self> {
        let (Form::Object(shape, attributes), Some(ty)) = (&self.form, collection.element_type()) else { return None };
        let has_default = attributes.iter().any(|it| it.fallback.as_ref().is_some_and(|default| !default.is_null()));
        // A null is at odds with those that lack it too, unless its type is the very same as theirs.
        let null_has_it = matches!(ty, Type::Map(_)) || has_default;
        let elements = collection.elements().filter(|it| work::afford(it.len() * attributes.len()))?;
        let uneven = shape.keys().iter().zip(attributes).position(|(name, attribute)| {
            let has_it = |element: &Value| match element.unmarked().as_record() {
                Some(record) => Some(record.find(name).is_some()),
                None => (element.is_null() && null_has_it).then_some(true),
            };
            matches!(attribute, Attribute { constraint: Self { form: Form::Any, .. }, fallback: Some(it) } if it.is_null())
                && [true, false].into_iter().all(|answer| elements.iter().any(|it| has_it(it) == Some(answer)))
        })?;
        let mut attributes = attributes.clone();
        attributes[uneven].fallback = None;
        Some(Self::new(Form::Object(shape.clone(), attributes)))
    }

    fn complete_elements<'a>(&self, value: &'a Value) -> Cow<'a, Value> {
        let elements = value.elements().unwrap_or_default();
        let complete = |index: usize| {
            prefetch::contents_after(elements, index);
            self.for_element(value, index)
                .map_or(Cow::Borrowed(&elements[index]), |part| part.complete(&elements[index]))
        };
        let mut each = (0..elements.len()).map(complete).enumerate();
        let Some((first, changed)) = each.find(|(_, element)| matches!(element, Cow::Owned(_))) else {
            return Cow::Borrowed(value);
        };
        let mut completed = elements[..first].to_vec();
        completed.extend([changed].into_iter().chain(each.map(|(_, element)| element)).map(Cow::into_owned));
        Cow::Owned(match value.as_record() {
            Some(record) => Value::object_of(record.shape().clone(), completed),
            None => Value::tuple(completed),
        })
    }

    /// A null, an unknown or an empty collection has no attributes to fill, but its type may lack some.
    fn complete_absent<'a>(&self, value: &'a Value) -> Cow<'a, Value> {
        let ty = self.complete_type(&value.ty());
        Cow::Owned(match (value.view(), ty.element()) {
            _ if value.has_type(&ty) => return Cow::Borrowed(value),
            (View::Unknown(unknown), _) => Unknown { ty, identity: None, ..unknown.clone() }.into(),
            (View::Map(record), Some(element)) => Value::map_of(element.clone(), record.shape().clone(), []),
            (View::List(_) | View::Set(_), Some(element)) => Value::list(element.clone(), []),
            _ => Value::null(ty),
        })
    }

    fn complete_type(&self, ty: &Type) -> Type {
        match (&self.form, ty) {
            (Form::List(element) | Form::Set(element) | Form::Map(element), _) => {
                ty.map_parts(|_, part| element.complete_type(part))
            }
            (Form::Tuple(parts), Type::Tuple(types)) if parts.len() == types.len() => {
                ty.map_parts(|index, part| parts[index].complete_type(part))
            }
            (Form::Object(shape, attributes), Type::Object(object)) => {
                Type::object(shape.names().zip(attributes).filter_map(|(name, attribute)| {
                    let given = object.get(name).map(|ty| attribute.constraint.complete_type(ty));
                    let optional = || attribute.fallback.as_ref().map(|_| attribute.constraint.ty.clone());
                    Some((name, given.or_else(optional)?))
                }))
            }
            // An optional attribute that the map's elements could never fill is taken to be left out.
            (Form::Object(shape, attributes), Type::Map(element)) => {
                let complete = |attribute: &Attribute| {
                    let given = attribute.constraint.complete_type(element);
                    let is_left_out = attribute.fallback.is_some() && !can_convert(&given, &attribute.constraint.ty);
                    if is_left_out { attribute.constraint.ty.clone() } else { given }
                };
                Type::object_of(shape.clone(), attributes.iter().map(complete))
            }
            _ => ty.clone(),
        }
    }
}

fn complete_object<'a>(
    value: &'a Value,
    shape: &Shape,
    attributes: &[Attribute],
    given: impl Fn(&Value) -> Option<&'a Value>,
) -> Cow<'a, Value> {
    let mut completed = smallvec::SmallVec::<[Cow<Value>; 8]>::new();
    for (name, Attribute { constraint, fallback }) in shape.keys().iter().zip(attributes) {
        completed.push(match (given(name), fallback) {
            (Some(null), Some(default)) if null.is_null() && !default.is_null() => Cow::Owned(default.clone()),
            (Some(given), Some(default)) if !given.is_known() && !default.is_null() => {
                Cow::Owned(not_null(&constraint.complete(given)))
            }
            (Some(given), _) => constraint.complete(given),
            (None, Some(fallback)) => Cow::Owned(fallback.clone()),
            // Conversion will report a required attribute, but must not stop at an optional one before it.
            (None, None) => return Cow::Owned(with_fallbacks(shape, attributes, given)),
        });
    }
    if completed.iter().all(|attribute| matches!(attribute, Cow::Borrowed(_))) {
        return Cow::Borrowed(value);
    }
    Cow::Owned(Value::object_of(shape.clone(), completed.into_iter().map(Cow::into_owned)))
}

/// Defaults join a map before it becomes an object, so they share a type with its elements where they can:
/// `tomap({a = "x"})` makes a string of the default in `b = optional(any, true)`.
#[cold]
fn map_with_defaults(map: Record, shape: &Shape, attributes: &[Attribute]) -> Option<Value> {
    let own = map.entries().map(|(name, value)| (name.clone(), value.clone()));
    let filled = Value::object(own.chain(lacking_defaults(map, shape, attributes)));
    let shared = unify_values(filled.elements()?)?;
    let converted = filled.elements()?.iter().map(|value| convert(value, &shared).ok()).collect::<Option<Vec<_>>>()?;
    Some(Value::object_of(filled.as_record()?.shape().clone(), converted))
}

/// The name and the default of each attribute that has one, and is missing or null in a record.
fn lacking_defaults(record: Record, shape: &Shape, attributes: &[Attribute]) -> impl Iterator<Item = (Value, Value)> {
    shape.keys().iter().zip(attributes).filter_map(move |(name, attribute)| {
        let is_lacking = record.find(name).is_none_or(Value::is_null);
        Some((name.clone(), attribute.fallback.clone().filter(|default| !default.is_null() && is_lacking)?))
    })
}

/// An unknown that would give way to a default if it turned out null.
#[cold]
fn not_null(value: &Value) -> Value {
    let promised = value.unmarked().as_unknown().map(|unknown| Value::from(unknown.clone().not_null()));
    promised.map_or_else(|| value.clone(), |promised| promised.marked(value.marks()))
}

#[cold]
fn with_fallbacks<'a>(shape: &Shape, attributes: &[Attribute], given: impl Fn(&Value) -> Option<&'a Value>) -> Value {
    Value::object(shape.keys().iter().zip(attributes).filter_map(|(name, attribute)| {
        let given = given(name).map(|given| attribute.constraint.complete(given).into_owned());
        Some((name.clone(), given.or_else(|| attribute.fallback.clone())?))
    }))
}

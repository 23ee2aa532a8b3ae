//! The parts of a variable that are null when the caller leaves them out.

use hclvm_vm::id::Id;
use hclvm_vm::types::{Attribute, Constraint, Form, Type};
use hclvm_vm::value::{Origins, Unknown, Value};
use smallvec::SmallVec;

use super::trace::stand_in_key;
use crate::config::{Module, Variable};

/// The position of each part of a type on the way to one of them. The element of a collection is its part 0.
pub(super) type Path = SmallVec<[usize; 4]>;

/// What a caller may leave out: an `optional()` attribute, or with an empty path the whole variable.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Omission {
    pub variable: Id<Variable>,
    pub path: Path,
}

impl Omission {
    /// One of its own parts.
    pub fn then(&self, position: usize) -> Self {
        let mut path = Path::from_slice(&self.path);
        path.push(position);
        Self { variable: self.variable, path }
    }

    /// The type of each value on the way, with the position that is taken in it.
    fn steps<'a>(&self, module: &'a Module) -> impl Iterator<Item = (&'a Form, usize)> {
        let mut constraint = &module.variables[self.variable].constraint;
        self.path.iter().map(move |&position| {
            let form = constraint.form();
            constraint = match form {
                Form::List(element) | Form::Set(element) | Form::Map(element) => element,
                Form::Tuple(parts) => &parts[position],
                Form::Object(_, attributes) => &attributes[position].constraint,
                Form::Any | Form::Bool | Form::Number | Form::String => {
                    unreachable!("a path leads only through collections")
                }
            };
            (form, position)
        })
    }

    /// The attribute's name. A whole variable has none.
    pub fn attribute<'a>(&self, module: &'a Module) -> Option<&'a str> {
        let (Form::Object(shape, _), position) = self.steps(module).last()? else { return None };
        shape.keys()[position].as_str()
    }

    /// Such as `var.teams[*].pager`.
    pub fn address(&self, module: &Module) -> String {
        let step = |(form, position): (&Form, usize)| match form {
            Form::Object(shape, _) => format!(".{}", shape.keys()[position].as_str().unwrap_or_default()),
            Form::Tuple(_) => format!("[{position}]"),
            _ => "[*]".to_owned(),
        };
        format!("var.{}{}", module.variables[self.variable].name.text, self.steps(module).map(step).collect::<String>())
    }

    /// A value of the variable in which this part is left out, or else is given.
    /// Each collection on the way has one element, and all else is unknown.
    pub fn example(&self, variable: &Variable, is_given: bool) -> Value {
        example(&variable.constraint, &self.path, is_given)
    }
}

fn example(constraint: &Constraint, path: &[usize], is_given: bool) -> Value {
    let Some((&chosen, rest)) = path.split_first() else {
        let ty = constraint.ty().clone();
        return if is_given { unknown(ty, true) } else { Value::null(ty) };
    };
    let part = |position: usize, part: &Constraint, not_null| {
        if position == chosen { example(part, rest, is_given) } else { unknown(part.ty().clone(), not_null) }
    };
    match constraint.form() {
        Form::List(element) => Value::list(element.ty().clone(), [part(0, element, false)]),
        Form::Set(element) => Value::set(element.ty().clone(), vec![part(0, element, false)]),
        Form::Map(element) => Value::map(element.ty().clone(), [(stand_in_key(0), part(0, element, false))]),
        Form::Tuple(parts) => Value::tuple(parts.iter().enumerate().map(|(at, it)| part(at, it, false))),
        Form::Object(shape, attributes) => {
            let values =
                attributes.iter().enumerate().map(|(at, it)| part(at, &it.constraint, default_of(it).is_some()));
            Value::object_of(shape.clone(), values)
        }
        Form::Any | Form::Bool | Form::Number | Form::String => unreachable!("a path leads only through collections"),
    }
}

/// What takes the place of an attribute that is left out or null, unless that is null too.
pub(super) fn default_of(attribute: &Attribute) -> Option<&Value> {
    attribute.fallback.as_ref().filter(|fallback| !fallback.is_null())
}

pub(super) fn unknown(ty: Type, not_null: bool) -> Value {
    let unknown = Unknown::new(ty, Origins::default());
    if not_null { unknown.not_null() } else { unknown }.into()
}

//! The inputs of a module, as a tree of parts: each variable, attribute, element and map key.

use std::ops::Index;

use hclvm_vm::id::Id;
use hclvm_vm::types::{Constraint, Form};
use hclvm_vm::value::{Value, View};

use super::plausible;
use crate::config::{Module, Variable};

/// A value of its type for each root variable, in the order of their declarations.
pub type Input = Vec<Value>;

pub type PartId = Id<Part>;

/// One place in the variables' types. All the elements of a collection are one part.
pub struct Part {
    /// The position of the variable that it is in.
    pub variable: usize,
    pub parent: Option<PartId>,
    pub role: Role,
    pub kind: Kind,
    /// What it is when it is left out, if it may be.
    pub fallback: Option<Value>,
    /// The values that people have written for it, in defaults, var files, examples and tests.
    pub samples: Vec<Value>,
    /// What to make up in place of a plain word.
    pub stand_in: Option<Value>,
}

/// What a part is to its parent.
pub enum Role {
    Variable,
    Attribute(Value),
    Position(usize),
    Element,
    Key,
}

pub enum Kind {
    Any,
    Bool,
    Number,
    String,
    /// A list or a set.
    Sequence {
        element: PartId,
    },
    Map {
        key: PartId,
        element: PartId,
    },
    Tuple(Vec<PartId>),
    Object(Vec<PartId>),
}

pub struct Space<'a> {
    pub variables: &'a [Variable],
    /// The part of each variable.
    pub roots: Vec<PartId>,
    /// For each variable, whether an example must set it even if it has its default.
    pub is_always_set: Vec<bool>,
    /// For each variable, whether what people have written for it must not show.
    pub is_secret: Vec<bool>,
    parts: Vec<Part>,
}

impl Index<PartId> for Space<'_> {
    type Output = Part;

    fn index(&self, id: PartId) -> &Part {
        &self.parts[id]
    }
}

impl<'a> Space<'a> {
    /// The space of a root module. `is_given` says which variables are set even when a var file leaves them out.
    /// What is secret in an `other` version is secret here too.
    pub fn new(module: &'a Module, other: Option<&Module>, is_given: impl Fn(&Variable) -> bool) -> Self {
        let variables = &module.variables[..];
        let is_always_set = variables.iter().map(|it| it.default.is_none() || is_given(it)).collect();
        let counterpart = |variable: &Variable| other?.variable(&variable.name.text);
        let is_secret = variables.iter().map(|it| it.is_secret() || counterpart(it).is_some_and(Variable::is_secret));
        let mut space =
            Self { variables, roots: Vec::new(), is_always_set, is_secret: is_secret.collect(), parts: Vec::new() };
        for (position, variable) in variables.iter().enumerate() {
            let root = space.add(position, None, Role::Variable, &variable.constraint);
            space.roots.push(root);
            // A secret's default must not show, so it serves only where an example can leave it out.
            let is_usable = |it: &&Value| it.is_null() || !(space.is_secret[position] && is_given(variable));
            let Some(default) = variable.default.as_ref().filter(is_usable) else { continue };
            let part = &mut space.parts[root.index()];
            part.fallback = Some(default.clone());
            // With no type written, the default says what is meant.
            match default.view() {
                View::Bool(_) => part.kind = Kind::Bool,
                View::Number(_) => part.kind = Kind::Number,
                View::String(_) => part.kind = Kind::String,
                _ => {}
            }
            space.add_sample(root, default);
        }
        space
    }

    fn add(&mut self, variable: usize, parent: Option<PartId>, role: Role, constraint: &Constraint) -> PartId {
        let part =
            Part { variable, parent, role, kind: Kind::Any, fallback: None, samples: Vec::new(), stand_in: None };
        let id = Id::push(&mut self.parts, part);
        let mut child = |role, constraint: &Constraint, fallback: Option<&Value>| {
            let child = self.add(variable, Some(id), role, constraint);
            if let Some(fallback) = fallback {
                self.parts[child.index()].fallback = Some(fallback.clone());
                self.add_sample(child, fallback);
            }
            child
        };
        let kind = match constraint.form() {
            Form::Any => Kind::Any,
            Form::Bool => Kind::Bool,
            Form::Number => Kind::Number,
            Form::String => Kind::String,
            Form::List(element) | Form::Set(element) => Kind::Sequence { element: child(Role::Element, element, None) },
            Form::Map(element) => {
                let key = child(Role::Key, &Constraint::new(Form::String), None);
                Kind::Map { key, element: child(Role::Element, element, None) }
            }
            Form::Tuple(parts) => {
                Kind::Tuple(parts.iter().enumerate().map(|(at, part)| child(Role::Position(at), part, None)).collect())
            }
            Form::Object(shape, attributes) => {
                let named = shape.keys().iter().cloned().map(Role::Attribute).zip(attributes);
                Kind::Object(named.map(|(role, it)| child(role, &it.constraint, it.fallback.as_ref())).collect())
            }
        };
        self.parts[id.index()].kind = kind;
        id
    }

    pub fn ids(&self) -> impl ExactSizeIterator<Item = PartId> + use<> {
        (0..self.parts.len()).map(Id::new)
    }

    /// Notes a value that someone wrote for a part, and all that is inside it. Nothing is kept of a secret.
    pub fn add_sample(&mut self, id: PartId, value: &Value) {
        const MOST: usize = 64;
        let mut found = Vec::new();
        self.visit(id, value, &mut |part, value| found.push((part, value.clone())));
        let is_secret = self.is_secret[self[id].variable];
        for (part, value) in found.into_iter().filter(|(_, value)| !is_secret || value.is_null()) {
            let samples = &mut self.parts[part.index()].samples;
            if samples.len() < MOST && !samples.contains(&value) {
                samples.push(value);
            }
        }
    }

    /// Gives each text that nobody has written a value for one that suits its name.
    pub fn add_stand_ins(&mut self) {
        for id in self.ids() {
            let (part, variable) = (&self[id], &self.variables[self[id].variable]);
            let is_text = matches!(part.kind, Kind::String) && !matches!(part.role, Role::Key);
            if is_text && part.samples.iter().all(Value::is_null) {
                let attribute = |id| self.name(id);
                let text =
                    Value::from(plausible::text(self.lineage(id).find_map(attribute).unwrap_or(&variable.name.text)));
                let part = &mut self.parts[id.index()];
                part.samples.push(text.clone());
                part.stand_in = Some(text);
            }
        }
    }

    /// Whether nobody wrote this value for the part.
    pub fn is_made_up(&self, id: PartId, value: &Value) -> bool {
        let is_written = self.is_sample(id, value) && self[id].stand_in.as_ref() != Some(value);
        !value.is_null() && !is_written && !self.is_fallback(id, value)
    }

    /// Whether someone wrote this value for the part, or it is its stand-in.
    pub fn is_sample(&self, id: PartId, value: &Value) -> bool {
        self[id].samples.iter().any(|sample| is_same(sample, value))
    }

    /// Whether the part has this value when it is left out.
    pub fn is_fallback(&self, id: PartId, value: &Value) -> bool {
        self[id].fallback.as_ref().is_some_and(|fallback| is_same(fallback, value))
    }

    /// The attribute of an object with this name.
    pub fn attribute(&self, id: PartId, name: &str) -> Option<PartId> {
        self.children(id).into_iter().find(|&child| self.name(child) == Some(name))
    }

    /// The name of a part that is an attribute.
    pub fn name(&self, id: PartId) -> Option<&str> {
        if let Role::Attribute(name) = &self[id].role { name.as_str() } else { None }
    }

    pub fn children(&self, id: PartId) -> Vec<PartId> {
        match &self[id].kind {
            Kind::Sequence { element } => vec![*element],
            Kind::Map { key, element } => vec![*key, *element],
            Kind::Tuple(parts) | Kind::Object(parts) => parts.clone(),
            _ => Vec::new(),
        }
    }

    /// The part of the element at a position, in a value of the part `id`. What is inside `any` is no part.
    pub fn child_at(&self, id: PartId, position: usize) -> Option<PartId> {
        match &self[id].kind {
            Kind::Sequence { element } | Kind::Map { element, .. } => Some(*element),
            Kind::Tuple(parts) | Kind::Object(parts) => parts.get(position).copied(),
            _ => None,
        }
    }

    /// A part, and then those that it is inside.
    pub fn lineage(&self, id: PartId) -> impl Iterator<Item = PartId> {
        std::iter::successors(Some(id), |&part| self[part].parent)
    }

    /// Calls `each` on a value of a part, and on every value inside it.
    pub fn visit(&self, id: PartId, value: &Value, each: &mut impl FnMut(PartId, &Value)) {
        each(id, value);
        if let (Kind::Map { key, .. }, Some(record)) = (&self[id].kind, value.as_record()) {
            record.shape().keys().iter().for_each(|name| each(*key, name));
        }
        for (position, element) in value.elements().unwrap_or_default().iter().enumerate() {
            if let Some(child) = self.child_at(id, position) {
                self.visit(child, element, each);
            }
        }
    }

    /// The values that a part has in an input. A secret has none to give.
    pub fn values_in(&self, input: &Input, id: PartId) -> Vec<Value> {
        let (variable, mut found) = (self[id].variable, Vec::new());
        if !self.is_secret[variable] {
            self.visit(self.roots[variable], &input[variable], &mut |part, value| {
                if part == id && !value.is_null() {
                    found.push(value.clone());
                }
            });
        }
        found
    }

    /// A value as the variable at this position takes it, if it does.
    pub fn fit(&self, position: usize, value: &Value) -> Option<Value> {
        let variable = &self.variables[position];
        if value.is_null() && !variable.nullable {
            return self[self.roots[position]].fallback.clone();
        }
        variable.constraint.apply(value).ok()
    }

    /// A value as someone would write it, with no attribute that could be left out.
    pub fn written(&self, id: PartId, value: &Value) -> Value {
        let Some(elements) = value.elements() else { return value.clone() };
        let inner = |position: usize| {
            let element = &elements[position];
            let Some(child) = self.child_at(id, position) else { return Some(element.clone()) };
            (!self.is_fallback(child, element)).then(|| self.written(child, element))
        };
        let positions = 0..elements.len();
        match value.as_record() {
            Some(_) => Value::object(positions.filter_map(|at| Some((value.key_at(at), inner(at)?)))),
            None => Value::tuple(positions.filter_map(inner).collect::<Vec<_>>()),
        }
    }
}

/// Equality, to which all nulls are alike.
fn is_same(left: &Value, right: &Value) -> bool {
    left == right || (left.is_null() && right.is_null())
}

/// A collection with one element replaced, or with `None` removed. Like all edits it has lost its type, which
/// [`Space::fit`] gives back.
pub fn with_element(collection: &Value, position: usize, element: Option<Value>) -> Value {
    let mut entries = entries(collection);
    match element {
        Some(element) => entries[position].1 = element,
        None => drop(entries.remove(position)),
    }
    collect(collection.as_record().is_some(), entries)
}

/// Each element of a collection, with its key.
pub fn entries(collection: &Value) -> Vec<(Value, Value)> {
    let elements = collection.elements().unwrap_or_default().iter().cloned().enumerate();
    elements.map(|(position, element)| (collection.key_at(position), element)).collect()
}

/// An object of these entries, or a tuple of their elements.
pub fn collect(has_keys: bool, entries: Vec<(Value, Value)>) -> Value {
    if has_keys { Value::object(entries) } else { Value::tuple(entries.into_iter().map(|(_, element)| element)) }
}

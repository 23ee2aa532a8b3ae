//! What a value loses in silence when it is made to fit a type: attributes, and the zeros of a numeral.

use std::rc::Rc;

use foldhash::HashMap;
use hclvm_vm::diagnostic::{Code, Diagnostic, nearest};
use hclvm_vm::types::{Attribute, Constraint, Form, Path, PathStep, Type, convert};
use hclvm_vm::value::{Quoted, Shape, Value, prefetch};

use crate::config::Variable;

/// The most names of dropped attributes, and the most numbers, that are looked at in one value.
const MOST_DROPPED: usize = 100;
const MOST_NUMBERS: usize = 10_000;
/// The most sets of keys that a screen remembers for one object type.
const MOST_LAYOUTS: usize = 32;

/// A part of a value that its variable does not take as it is.
pub(crate) struct Loss {
    /// The way to the part.
    pub path: Vec<PathStep>,
    pub kind: LossKind,
}

pub(crate) enum LossKind {
    /// An attribute that the type does not declare, in the first of `count` objects that have it.
    Dropped { count: usize, meant: Option<String> },
    /// A number that becomes a string. Only its text can tell whether anything is lost.
    Number(Value),
}

impl Loss {
    /// All that `value` may lose to `constraint`.
    pub fn all(constraint: &Constraint, value: &Value) -> Vec<Self> {
        let mut search = Search::default();
        search.visit(constraint, value);
        search.dropped.into_iter().map(|(.., loss)| loss).chain(search.numbers).collect()
    }

    /// The number that becomes a string, if that is the loss.
    pub fn number(&self) -> Option<&Value> {
        if let LossKind::Number(number) = &self.kind { Some(number) } else { None }
    }

    /// Whether it is an attribute that is almost one which is declared and not given.
    pub fn is_misspelling(&self) -> bool {
        matches!(self.kind, LossKind::Dropped { meant: Some(_), .. })
    }

    /// The warning, if a number that is `written` so loses zeros as `target` makes a string of it.
    pub fn of_digits(target: &str, number: &Value, written: &str) -> Option<Diagnostic> {
        let text = convert(number, &Type::String).ok().filter(|_| is_padded_numeral(written))?;
        let detail = format!("Unquoted, {written} is a number, so {target} gets the string {text}.");
        Some(Diagnostic::warning(Code::DigitsLost, detail).hint(format!("Write \"{written}\", in quotes.")))
    }

    /// The warning, if anything is lost of a part that is `written` so.
    pub fn warning(&self, variable: &Variable, written: &str) -> Option<Diagnostic> {
        let root = &variable.name.text;
        match &self.kind {
            LossKind::Number(_) if !is_padded_numeral(written) => None,
            LossKind::Number(_) if variable.is_secret() => {
                let detail = format!("The value of var.{root} has a number that loses zeros as it becomes a string.");
                Some(Diagnostic::warning(Code::DigitsLost, detail).hint("Put it in quotes.".to_owned()))
            }
            LossKind::Number(number) => Self::of_digits(&format!("var.{root}{}", Path(&self.path)), number, written),
            LossKind::Dropped { .. } if variable.is_secret() => {
                let detail = format!(
                    "The value of var.{root} has an attribute that its type does not declare, which is dropped."
                );
                Some(Diagnostic::warning(Code::AttributeNotDeclared, detail))
            }
            LossKind::Dropped { count, meant } => {
                let (PathStep::Attribute(name), parent) = self.path.split_last()? else { return None };
                let (parent, quoted) = (Path(parent), Quoted(name));
                let elsewhere = if *count > 1 { format!(" here and in {} more", count - 1) } else { String::new() };
                let detail =
                    format!("The type of var.{root}{parent} has no attribute {quoted}, so it is dropped{elsewhere}.");
                Some(Diagnostic::warning(Code::AttributeNotDeclared, detail).suggest(name, meant.as_deref()))
            }
        }
    }
}

/// Whether a word is a numeral with zeros that its number does not keep, as `007` and `2.10` are.
pub(crate) fn is_padded_numeral(word: &str) -> bool {
    let digits = word.strip_prefix('-').unwrap_or(word);
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let is_padded = whole.len() > 1 && whole.starts_with('0') || fraction.ends_with('0');
    is_padded && whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit())
}

/// Whether a text may hold such a numeral. That is much quicker to tell than where its numbers are.
pub(crate) fn may_have_padded_numeral(text: &str) -> bool {
    padded_numerals(text).next().is_some()
}

/// The words of a text that are such numerals. One may come twice.
pub(crate) fn padded_numerals(text: &str) -> impl Iterator<Item = &str> {
    let (bytes, in_word) = (text.as_bytes(), |it: &u8| it.is_ascii_alphanumeric() || matches!(it, b'.' | b'"' | b'_'));
    // Only a zero that leads other digits, or that ends a fraction, is worth reading its word.
    let may_pad = move |&zero: &usize| match bytes.get(zero + 1).filter(|next| in_word(next)) {
        Some(next) => next.is_ascii_digit() && !bytes[..zero].last().is_some_and(in_word),
        None => bytes[..zero].iter().rfind(|it| !it.is_ascii_digit()) == Some(&b'.'),
    };
    let word = move |zero: usize| {
        let start = bytes[..zero].iter().rposition(|it| !in_word(it)).map_or(0, |before| before + 1);
        &text[start..zero + bytes[zero..].iter().take_while(|it| in_word(it)).count()]
    };
    memchr::memchr_iter(b'0', bytes).filter(may_pad).map(word).filter(|word| is_padded_numeral(word))
}

/// Tells whether a value is worth [`Loss::all`], at a small part of its cost. One screen serves many values.
pub(crate) struct Screen<'a> {
    /// Whether a number may have been written with zeros that it has lost.
    is_padded: &'a dyn Fn(&Value) -> bool,
    /// Those that each object type has met. Most objects have the keys of an earlier one.
    layouts: HashMap<*const Constraint, Vec<Rc<Layout<'a>>>>,
}

/// How the keys of some objects meet the attributes of a type.
struct Layout<'a> {
    given: &'a Shape,
    /// Whether a key that is dropped is almost an attribute that is not given.
    has_misspelling: bool,
    /// The position of each key that is kept, and what its value must fit.
    kept: Vec<(usize, &'a Constraint)>,
}

impl<'a> Screen<'a> {
    pub fn new(is_padded: &'a dyn Fn(&Value) -> bool) -> Self {
        Self { is_padded, layouts: HashMap::default() }
    }

    #[inline]
    pub fn may_lose(&mut self, constraint: &'a Constraint, value: &'a Value) -> bool {
        match constraint.form() {
            Form::Any | Form::Bool | Form::Number => false,
            Form::String => value.as_number().is_some() && (self.is_padded)(value),
            _ => self.may_lose_inside(constraint, value),
        }
    }

    fn may_lose_inside(&mut self, constraint: &'a Constraint, value: &'a Value) -> bool {
        let elements = value.elements().unwrap_or_default();
        match constraint.form() {
            Form::List(each) | Form::Set(each) | Form::Map(each) => elements.iter().any(|it| self.may_lose(each, it)),
            Form::Tuple(parts) => parts.iter().zip(elements).any(|(part, it)| self.may_lose(part, it)),
            Form::Object(declared, attributes) if let Some(record) = value.as_record() => {
                let known = self.layouts.entry(constraint).or_default();
                let shared = known.iter().find(|it| it.given.is(record.shape()));
                let equal = shared.or_else(|| known.iter().find(|it| it.given == record.shape()));
                let layout = equal.cloned().unwrap_or_else(|| {
                    let layout = Rc::new(Layout::new(record.shape(), declared, attributes));
                    known.extend((known.len() < MOST_LAYOUTS).then(|| layout.clone()));
                    layout
                });
                layout.has_misspelling
                    || layout.kept.iter().any(|&(index, inner)| self.may_lose(inner, &elements[index]))
            }
            _ => false,
        }
    }
}

impl<'a> Layout<'a> {
    fn new(given: &'a Shape, declared: &Shape, attributes: &'a [Attribute]) -> Self {
        let kept = |(index, key)| Some((index, &attributes[declared.position(key)?].constraint));
        let mut dropped = given.names().filter(|name| declared.position_of(name).is_none());
        Self {
            given,
            has_misspelling: dropped.any(|name| meant(name, given, declared).is_some()),
            kept: given.keys().iter().enumerate().filter_map(kept).collect(),
        }
    }
}

/// The attribute that is declared and not given, of which a name is a misspelling.
fn meant<'a>(name: &str, given: &Shape, declared: &'a Shape) -> Option<&'a str> {
    nearest(name, declared.names().filter(|declared| given.position_of(declared).is_none()))
}

#[derive(Default)]
struct Search<'a> {
    /// Each collection on the way, with what it must fit and the position that was taken in it.
    way: Vec<(&'a Constraint, &'a Value, usize)>,
    /// Each with the type that lacks it, and its name.
    dropped: Vec<(&'a Constraint, &'a str, Loss)>,
    numbers: Vec<Loss>,
}

impl<'a> Search<'a> {
    fn visit(&mut self, constraint: &'a Constraint, value: &'a Value) {
        if matches!(constraint.form(), Form::Any) || value.has_type(constraint.ty()) {
            return;
        }
        if matches!(constraint.form(), Form::String) && value.as_number().is_some() && self.numbers.len() < MOST_NUMBERS
        {
            self.numbers.push(Loss { path: self.path(), kind: LossKind::Number(value.clone()) });
        }
        for (index, element) in prefetch::walk(value.elements().unwrap_or_default()).enumerate() {
            match constraint.for_element(value, index) {
                Some(part) => {
                    self.way.push((constraint, value, index));
                    self.visit(part, element);
                    self.way.pop();
                }
                None => self.undeclared(constraint, value, index),
            }
        }
    }

    fn undeclared(&mut self, constraint: &'a Constraint, object: &'a Value, index: usize) {
        let (Form::Object(declared, _), Some(record)) = (constraint.form(), object.as_record()) else { return };
        let name = record.shape().keys()[index].as_str().unwrap_or_default();
        let known = self.dropped.iter_mut().find(|it| std::ptr::eq(it.0, constraint) && it.1 == name);
        if let Some((.., Loss { kind: LossKind::Dropped { count, .. }, .. })) = known {
            *count += 1;
        } else if self.dropped.len() < MOST_DROPPED {
            let mut path = self.path();
            path.push(PathStep::Attribute(name.into()));
            let meant = meant(name, record.shape(), declared).map(str::to_owned);
            self.dropped.push((constraint, name, Loss { path, kind: LossKind::Dropped { count: 1, meant } }));
        }
    }

    fn path(&self) -> Vec<PathStep> {
        self.way.iter().map(|&(constraint, value, index)| constraint.step(value, index)).collect()
    }
}

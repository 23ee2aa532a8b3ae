//! Values that are not known yet: what is known about them, and what they wait for.

use std::hash::BuildHasher;
use std::sync::Arc;

use arcstr::ArcStr;
use foldhash::quality::FixedState;

use super::summary::Summary;
use super::{Outline, Value, View, outline, recent};
use crate::number::Number;
use crate::types::Type;
use crate::work;

/// A value that is not known yet. Build one, then turn it `into` a [`Value`].
#[derive(Clone, Debug)]
pub struct Unknown {
    /// The type that it will have.
    pub ty: Type,
    /// What else is certain about it.
    pub refinement: Refinement,
    /// What it waits for.
    pub origins: Origins,
    /// For an open record, an object of the attributes that are known.
    pub attributes: Option<Value>,
    /// Which value it is, if Terraform would know it by now.
    pub outline: Option<Outline>,
    /// Where it came from and by which steps, when two runs are compared. What is computed from it has none.
    pub identity: Option<u64>,
}

/// What is certain about an unknown, beyond its type.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Refinement {
    /// It will not be null.
    pub not_null: bool,
    /// A string will start with this.
    pub prefix: ArcStr,
    /// A number will be above this.
    pub lower: Option<Bound>,
    /// A number will be below this.
    pub upper: Option<Bound>,
    /// A collection will have at least this many elements.
    pub min_length: usize,
    /// A collection will have at most this many elements.
    pub max_length: Option<usize>,
}

/// One end of a range of numbers.
#[derive(Clone, Debug)]
pub struct Bound {
    /// Where the range ends.
    pub number: Number,
    /// Whether that number is in the range.
    pub inclusive: bool,
}

impl Bound {
    /// An end that is itself in the range.
    pub fn inclusive(number: Number) -> Self {
        Self { number, inclusive: true }
    }
}

impl PartialEq for Bound {
    fn eq(&self, other: &Self) -> bool {
        self.inclusive == other.inclusive && self.number.equals(&other.number)
    }
}

/// How long a value stays unknown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Wait {
    /// Only a provider or a missing input could give it. A real plan may well know it.
    Offline,
    /// A real plan knows it if its resource exists already, and otherwise may not.
    UntilCreated,
    /// A real plan does not know it either.
    UntilApply,
}

/// Where an unknown came from.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Origin {
    /// How long it stays unknown.
    pub wait: Wait,
    /// Its address, such as `data.aws_ami.base.architecture`.
    pub address: ArcStr,
}

/// A sorted set of origins. Past [`Origins::MOST`], the first are kept.
#[derive(Clone, Debug, Default)]
pub struct Origins(Option<Arc<[Origin]>>);

impl Origins {
    /// Keeps merging cheap in a loop over thousands of unknown instances.
    pub const MOST: usize = 256;

    /// What [`Origins::of_schema`] waits for.
    pub const SCHEMA: &str = "a provider's schema";

    /// One origin.
    pub fn new(address: impl Into<ArcStr>, wait: Wait) -> Self {
        Self(Some(Arc::new([Origin { wait, address: address.into() }])))
    }

    /// The origin of what only a provider's schema could decide.
    pub fn of_schema() -> Self {
        Self::new(arcstr::literal!(Origins::SCHEMA), Wait::Offline)
    }

    /// The origins of every unknown anywhere in these values.
    pub fn within<'a>(values: impl IntoIterator<Item = &'a Value>) -> Self {
        let mut origins = Self::default();
        values.into_iter().for_each(|value| origins.add_within(value));
        origins
    }

    /// The origins, in order.
    pub fn as_slice(&self) -> &[Origin] {
        self.0.as_deref().unwrap_or_default()
    }

    /// Whether the two share their storage, which makes them equal.
    #[inline]
    pub(super) fn is(&self, other: &Self) -> bool {
        self.0.as_ref().map(Arc::as_ptr) == other.0.as_ref().map(Arc::as_ptr)
    }

    /// Adds the origins of every unknown anywhere in `value`.
    pub fn add_within(&mut self, value: &Value) {
        let value = value.unmarked();
        if let Some(unknown) = value.as_unknown() {
            self.add(&unknown.origins);
        } else if !value.is_wholly_known() {
            let elements = value.elements().unwrap_or_default();
            work::add(elements.len() * work::ELEMENT);
            elements.iter().for_each(|element| self.add_within(element));
        }
    }

    /// Whether there are any, and a real plan would know none of them.
    pub fn all_wait_for_apply(&self) -> bool {
        self.as_slice().first().is_some_and(|earliest| earliest.wait == Wait::UntilApply)
    }

    /// Whether a real plan may know one of them.
    pub(crate) fn any_is_offline(&self) -> bool {
        self.as_slice().first().is_some_and(|earliest| earliest.wait != Wait::UntilApply)
    }

    /// Adds other origins.
    pub fn add(&mut self, other: &Origins) {
        let own = self.as_slice();
        if own.is_empty() {
            return self.clone_from(other);
        }
        if self.is(other) {
            return;
        }
        work::add(other.as_slice().len() * work::ALLOCATION);
        let is_new = |origin: &&Origin| own.binary_search(origin).is_err_and(|at| at < Self::MOST);
        let mut merged: Vec<Origin> = other.as_slice().iter().filter(is_new).cloned().collect();
        if !merged.is_empty() {
            merged.extend_from_slice(own);
            merged.sort();
            merged.truncate(Self::MOST);
            self.0 = Some(merged.into());
        }
    }

    /// The same origins, one attribute further in.
    fn attribute(&self, name: &str) -> Self {
        let extend = |origin: &Origin| Origin { address: format!("{}.{name}", origin.address).into(), ..*origin };
        Self(Some(self.as_slice().iter().map(extend).collect()))
    }
}

impl Unknown {
    /// An unknown of which only the type is certain.
    #[inline]
    pub fn new(ty: Type, origins: Origins) -> Self {
        Self { ty, refinement: Refinement::default(), origins, attributes: None, outline: None, identity: None }
    }

    /// An unknown that waits for the unknowns in `sources`.
    pub fn derived<'a>(ty: Type, sources: impl IntoIterator<Item = &'a Value>) -> Self {
        let (mut origins, mut is_known_to_terraform) = (Origins::default(), None);
        for source in sources.into_iter().filter(|source| !source.is_wholly_known()) {
            origins.add_within(source);
            is_known_to_terraform = Some(is_known_to_terraform != Some(false) && outline::is_outlined(source));
        }
        let outline = (is_known_to_terraform == Some(true)).then(Outline::of_result);
        Self { ty, refinement: Refinement::default(), origins, attributes: None, outline, identity: None }
    }

    /// A resource or block without a schema: it has the attributes of the object `known`, and perhaps others.
    pub fn open_record(known: Value, origins: Origins) -> Self {
        let refinement = Refinement { not_null: true, ..Refinement::default() };
        Self { ty: Type::Dynamic, refinement, origins, attributes: Some(known), outline: None, identity: None }
    }

    /// An attribute of an open record: its value if that is known, or else an unknown named after it.
    pub fn open_attribute(&self, name: &str) -> Option<Value> {
        self.open_element(name, false)
    }

    /// The same for a computed name. One that may be secret stays out of the unknown's address.
    pub(crate) fn open_element(&self, name: &str, may_be_secret: bool) -> Option<Value> {
        let known = self.attributes.as_ref()?.as_record()?.get(name).cloned();
        Some(known.unwrap_or_else(|| {
            let outline = self.outline.as_ref().and_then(|outline| outline.attribute(name));
            let origins = if may_be_secret { self.origins.clone() } else { self.origins.attribute(name) };
            let identity = self.identity.map(|whole| FixedState::default().hash_one((whole, name)));
            Self { outline, identity, ..Self::new(Type::Dynamic, origins) }.into()
        }))
    }

    /// The outline of what it is as a string, if that is the value itself and not some conversion of it.
    pub(crate) fn text_outline(&self) -> Option<&Outline> {
        self.outline.as_ref().filter(|_| matches!(self.ty, Type::String | Type::Dynamic) && self.attributes.is_none())
    }

    /// Whether the two are certainly one value.
    pub(super) fn is_same(&self, other: &Self) -> bool {
        self.outline.as_ref().zip(other.outline.as_ref()).is_some_and(|(own, other)| own.is_same(other))
            && self.ty == other.ty
    }

    /// Promises that it is not null. As in Terraform, an unknown of no type takes no promise.
    pub fn not_null(mut self) -> Self {
        self.refinement.not_null |= self.ty != Type::Dynamic;
        self
    }

    /// Promises that the string starts with `prefix`, less any end that later text could combine with.
    pub fn starting_with(self, prefix: &str) -> Self {
        let prefix = crate::unicode::compose(prefix);
        let last = crate::grapheme::graphemes(&prefix).last().unwrap_or_default();
        let is_delimiter = last.len() == 1 && "-_:;/\\,.(){}[]|?!~ \t@#$%^&*+\"'".contains(last);
        self.starting_exactly_with(if is_delimiter { &prefix } else { &prefix[..prefix.len() - last.len()] })
    }

    /// Promises that the string starts with all of `prefix`.
    pub fn starting_exactly_with(mut self, prefix: &str) -> Self {
        self.refinement.prefix = prefix.into();
        self
    }

    /// Promises that the number lies in a range.
    pub fn between(mut self, lower: Option<Bound>, upper: Option<Bound>) -> Self {
        (self.refinement.lower, self.refinement.upper) = (lower, upper);
        self
    }

    /// Promises that the collection's length lies in a range, ends included.
    pub fn with_length(mut self, min: usize, max: Option<usize>) -> Self {
        (self.refinement.min_length, self.refinement.max_length) = (min, max);
        self
    }

    /// The value, where the refinement leaves only one: `c ? 1 : 1` is 1 whatever `c` is.
    fn settled(&self) -> Option<Value> {
        let Refinement { not_null: true, lower, upper, min_length, max_length, .. } = &self.refinement else {
            return None;
        };
        let length = max_length.filter(|max| max == min_length);
        let elements = |ty: &Type| vec![Value::from(Self::new(ty.clone(), self.origins.clone())); *min_length];
        match (&self.ty, length) {
            (Type::Number, _) if lower == upper => {
                lower.as_ref().filter(|bound| bound.inclusive).map(|bound| bound.number.clone().into())
            }
            (Type::List(ty), Some(_)) => Some(Value::list(Type::clone(ty), elements(ty))),
            (Type::Set(ty), Some(0 | 1)) => Some(Value::set(Type::clone(ty), elements(ty))),
            (Type::Map(ty), Some(0)) => Some(Value::map::<Value>(Type::clone(ty), [])),
            _ => None,
        }
    }

    /// Whether all that is known of it is its type, what it waits for, and perhaps that it is not null.
    fn is_bare(&self) -> bool {
        let Refinement { not_null: _, prefix, lower, upper, min_length, max_length } = &self.refinement;
        matches!(self, Self { attributes: None, outline: None, identity: None, .. })
            && matches!((lower, upper, min_length, max_length), (None, None, 0, None))
            && prefix.is_empty()
    }

    #[inline(always)]
    pub(super) fn into_block(self) -> Value {
        let known = self.attributes.as_ref().map_or_else(|| Summary::of_type(&self.ty, 0), Value::summary);
        Value::boxed(self, Summary { has_unknown: true, ..known }.pack())
    }
}

impl From<Unknown> for Value {
    fn from(unknown: Unknown) -> Self {
        let Unknown { ty, refinement, origins, .. } = &unknown;
        match if unknown.is_bare() { recent::unknown(ty, refinement.not_null, origins) } else { unknown.settled() } {
            Some(value) => value,
            None => unknown.into_block(),
        }
    }
}

impl Value {
    /// An unknown of this type that waits for nothing, such as the result of a failed operation.
    pub fn unknown(ty: Type) -> Self {
        let origins = Origins::default();
        recent::unknown(&ty, false, &origins).unwrap_or_else(|| Unknown::new(ty, origins).into_block())
    }

    /// Whether this is an open record, under any marks.
    pub fn is_open_record(&self) -> bool {
        self.unmarked().as_unknown().is_some_and(|unknown| unknown.attributes.is_some())
    }

    /// Whether some part of this value has no type here, although a real plan may give it one.
    pub fn lacks_type_offline(&self) -> bool {
        match self.unmarked().as_unknown() {
            Some(unknown) => unknown.ty.has_dynamic() && unknown.origins.any_is_offline(),
            None => {
                let elements = self.unmarked().elements().filter(|_| !self.is_wholly_known());
                elements.unwrap_or_default().iter().any(Self::lacks_type_offline)
            }
        }
    }

    /// Whether there is an open record anywhere in this value.
    pub(crate) fn has_open_record(&self) -> bool {
        let elements = self.unmarked().elements().filter(|_| !self.is_wholly_known()).unwrap_or_default();
        self.is_open_record() || elements.iter().any(Self::has_open_record)
    }

    /// What is certain about this value, known or not, under any marks.
    pub fn refinement(&self) -> Refinement {
        let value = self.unmarked();
        let known = Refinement { not_null: true, ..Refinement::default() };
        match value.view() {
            View::Unknown(unknown) => unknown.refinement.clone(),
            View::Null => Refinement::default(),
            View::String(text) => Refinement { prefix: text.into(), ..known },
            View::Number(number) => {
                let bound = Some(Bound::inclusive(number.clone()));
                Refinement { lower: bound.clone(), upper: bound, ..known }
            }
            _ => {
                let length = value.elements().map(<[Value]>::len).filter(|_| !value.has_unknown_length());
                Refinement { min_length: length.unwrap_or(0), max_length: length, ..known }
            }
        }
    }
}

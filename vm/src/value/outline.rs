//! The outline of a value that Terraform knows and we do not: known text around named holes.
//!
//! After a test's apply, `"rg-${random_string.a.id}"` equals the same template written elsewhere, and contains
//! `rg-`, whatever the provider chose. A value that a real plan may not know has no outline, as Terraform
//! decides nothing about it.
//!
//! Strings are normalised, so a hole can change the text beside it: `"e${x}"` starts with `é` if `x` starts with
//! an accent. Only what lies between two clean cuts, across which nothing can combine, is certain.

use std::iter::once;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use arcstr::ArcStr;

use super::{Unknown, Value};
use crate::types::Type;
use crate::{unicode, work};

/// Templates that nest can double in size at each level, so an outline has limits.
const MOST_HOLES: usize = 256;
const LONGEST_TEXT: usize = 1 << 20;

/// Texts and holes in turn. Equal outlines with named holes are equal values.
#[derive(Clone, Debug, PartialEq)]
pub struct Outline {
    /// One before each hole, and one after the last. They may be empty.
    texts: Arc<[ArcStr]>,
    /// At least one.
    holes: Arc<[Hole]>,
}

#[derive(Clone, Debug, PartialEq)]
enum Hole {
    /// An object that a provider gave, and the name of its attribute if it is only that.
    Named(u64, ArcStr),
    /// What the engine's `base64gzip` gives for this text.
    Compressed(ArcStr),
    /// Something computed from holes, which has no identity.
    Gap,
    /// A gap that a search gave, which could not have failed.
    Match,
}

/// Text that the string certainly holds as it stands.
pub(crate) struct Stretch<'a> {
    pub text: &'a str,
    pub starts_string: bool,
    pub ends_string: bool,
}

impl Outline {
    /// An object that is like no other.
    pub fn of_new_object() -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        Self::of(Hole::Named(COUNT.fetch_add(1, Ordering::Relaxed), ArcStr::new()))
    }

    /// A value that is computed from others with outlines.
    pub(super) fn of_result() -> Self {
        Self::of(Hole::Gap)
    }

    /// The result of a search that is certain to find something.
    pub(crate) fn of_match() -> Self {
        Self::of(Hole::Match)
    }

    /// What `base64gzip` gives for a text.
    pub(crate) fn of_compressed(text: &str) -> Self {
        Self::of(Hole::Compressed(text.into()))
    }

    /// The text, if this is just [`Outline::of_compressed`].
    pub(crate) fn compressed_text(&self) -> Option<&str> {
        let [Hole::Compressed(text)] = &*self.holes else { return None };
        Some(text.as_str()).filter(|_| !self.has_text())
    }

    fn of(hole: Hole) -> Self {
        Self { texts: Arc::new([ArcStr::new(), ArcStr::new()]), holes: Arc::new([hole]) }
    }

    /// Whether this is just [`Outline::of_match`].
    pub(crate) fn is_match(&self) -> bool {
        *self == Self::of_match()
    }

    /// Whether the two are certainly of one value.
    pub(super) fn is_same(&self, other: &Self) -> bool {
        self == other && self.has_identity()
    }

    /// Whether there is any text around the holes.
    pub(crate) fn has_text(&self) -> bool {
        self.texts.iter().any(|text| !text.is_empty())
    }

    fn has_identity(&self) -> bool {
        self.holes.iter().all(|hole| matches!(hole, Hole::Named(..) | Hole::Compressed(_)))
    }

    /// One attribute of an object.
    pub(super) fn attribute(&self, name: &str) -> Option<Self> {
        let [Hole::Named(object, _)] = *self.holes else { return None };
        Some(Self::of(Hole::Named(object, name.into())))
    }

    /// Known and unknown strings, joined.
    pub(crate) fn of_parts<'a>(parts: impl IntoIterator<Item = &'a Value>) -> Option<Self> {
        let (mut text, mut unknowns) = (String::new(), Vec::new());
        for part in parts.into_iter().map(Value::unmarked) {
            match part.as_str() {
                Some(known) => text += known,
                None => unknowns.push((text.len(), part)),
            }
            if text.len() > LONGEST_TEXT {
                return None;
            }
        }
        Self::around(&text, &unknowns)
    }

    /// `text` with unknowns put in at these offsets, if there are some and each has an outline.
    pub(crate) fn around(text: &str, unknowns: &[(usize, &Value)]) -> Option<Self> {
        let (mut texts, mut holes, mut last) = (Vec::new(), Vec::new(), String::new());
        let (mut start, mut length) = (0, text.len());
        for &(offset, unknown) in unknowns {
            let inner = Self::interpolated(unknown.as_unknown()?)?;
            length += inner.texts.iter().map(|text| text.len()).sum::<usize>();
            holes.extend_from_slice(&inner.holes);
            if holes.len() > MOST_HOLES || length > LONGEST_TEXT {
                return None;
            }
            last.extend([&text[start..offset], &inner.texts[0]]);
            texts.extend(inner.texts[1..].iter().map(|next| std::mem::replace(&mut last, next.to_string())));
            start = offset;
        }
        if holes.is_empty() {
            return None;
        }
        work::add(2 * length);
        texts.push(last + &text[start..]);
        Some(Self { texts: texts.iter().map(|text| unicode::compose(text).into()).collect(), holes: holes.into() })
    }

    /// The outline of an unknown as part of a template.
    fn interpolated(unknown: &Unknown) -> Option<Self> {
        match unknown.ty {
            Type::Number | Type::Bool => unknown.outline.as_ref().map(|_| Self::of_result()),
            _ => unknown.text_outline().cloned(),
        }
    }

    /// Whether nothing can combine across this place in one of the texts.
    fn is_clean_cut(&self, index: usize, offset: usize) -> bool {
        let (before, after) = self.texts[index].split_at(offset);
        (index == 0 && before.is_empty())
            || (index == self.holes.len() && after.is_empty())
            || before.ends_with(unicode::ends_combining)
            || after.starts_with(unicode::starts_afresh)
    }

    /// The part of one of the texts from its first clean cut to its last.
    fn certain_part(&self, index: usize) -> Option<Range<usize>> {
        let text = &self.texts[index];
        let offsets = text.char_indices().map(|(offset, _)| offset).chain(once(text.len()));
        let mut cuts = offsets.filter(|&offset| self.is_clean_cut(index, offset));
        let start = cuts.next()?;
        Some(start..cuts.next_back().unwrap_or(start))
    }

    fn stretch(&self, index: usize) -> Option<Stretch<'_>> {
        let text = &self.texts[index][self.certain_part(index)?];
        work::add(text.len());
        Some(Stretch { text, starts_string: index == 0, ends_string: index == self.holes.len() })
    }

    /// The texts that the string certainly holds.
    pub(crate) fn stretches(&self) -> impl Iterator<Item = Stretch<'_>> {
        (0..self.texts.len()).filter_map(|index| self.stretch(index))
    }

    /// Whether the string starts with `prefix`, if its known start settles that.
    pub(crate) fn starts_with(&self, prefix: &str) -> Option<bool> {
        let start = self.stretch(0)?.text;
        if start.starts_with(prefix) { Some(true) } else { (!prefix.starts_with(start)).then_some(false) }
    }

    /// Whether the string ends with `suffix`, if its known end settles that.
    pub(crate) fn ends_with(&self, suffix: &str) -> Option<bool> {
        let end = self.stretch(self.holes.len())?.text;
        if end.ends_with(suffix) { Some(true) } else { (!suffix.ends_with(end)).then_some(false) }
    }

    /// What `trimprefix` leaves, if the known start settles that.
    pub(crate) fn without_prefix(&self, prefix: &str) -> Option<Self> {
        let length = if self.starts_with(prefix)? { prefix.len() } else { 0 };
        self.is_clean_cut(0, length).then(|| self.with_text(0, &self.texts[0][length..]))
    }

    /// What `trimsuffix` leaves, if the known end settles that.
    pub(crate) fn without_suffix(&self, suffix: &str) -> Option<Self> {
        let last = self.holes.len();
        let length = self.texts[last].len() - if self.ends_with(suffix)? { suffix.len() } else { 0 };
        self.is_clean_cut(last, length).then(|| self.with_text(last, &self.texts[last][..length]))
    }

    fn with_text(&self, index: usize, text: &str) -> Self {
        let mut texts = self.texts.to_vec();
        texts[index] = text.into();
        Self { texts: texts.into(), holes: self.holes.clone() }
    }

    /// Whether the other string certainly occurs in this one, around the same holes.
    pub(crate) fn contains(&self, other: &Self) -> bool {
        let [head, inner @ .., tail] = &*other.texts else { unreachable!("a hole has a text on each side") };
        let occurs_at = |(first, holes): (usize, &[Hole])| {
            let last = first + holes.len();
            *holes == *other.holes
                && self.texts[first + 1..last] == *inner
                && self.texts[first].strip_suffix(&**head).is_some_and(|rest| self.is_clean_cut(first, rest.len()))
                && self.texts[last].starts_with(&**tail)
                && self.is_clean_cut(last, tail.len())
        };
        other.has_identity() && self.holes.windows(other.holes.len()).enumerate().any(occurs_at)
    }
}

/// Whether every unknown in a value has an outline.
pub(super) fn is_outlined(value: &Value) -> bool {
    let value = value.unmarked();
    match value.as_unknown() {
        Some(unknown) => unknown.outline.is_some(),
        None => value.is_wholly_known() || value.elements().unwrap_or_default().iter().all(is_outlined),
    }
}

//! The outline of a value that Terraform knows and we do not: known text around named holes.
//!
//! After a test's apply, `"rg-${random_string.a.id}"` equals the same template written elsewhere, and contains
//! `rg-`, whatever the provider chose. A value that a real plan may not know has no outline, as Terraform
//! decides nothing about it.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use arcstr::ArcStr;

use super::Value;

/// Text and holes. No two texts are neighbours, so equal outlines are equal values.
#[derive(Clone, Debug)]
pub struct Outline(Arc<[Piece]>);

#[derive(Clone, Debug, PartialEq)]
enum Piece {
    Text(ArcStr),
    /// An object that a provider gave, and the name of its attribute if it is only that.
    Hole(u64, ArcStr),
    /// Something computed from holes, which has no identity.
    Gap,
}

/// Part of a template.
pub(crate) enum Part<'a> {
    Known(&'a str),
    Outlined(&'a Outline),
}

impl Outline {
    /// An object that is like no other.
    pub fn of_new_object() -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        Self(Arc::new([Piece::Hole(COUNT.fetch_add(1, Ordering::Relaxed), ArcStr::new())]))
    }

    /// A value that is computed from others with outlines.
    pub(super) fn of_result() -> Self {
        Self(Arc::new([Piece::Gap]))
    }

    /// Whether the two are certainly of one value.
    pub(super) fn is_same(&self, other: &Self) -> bool {
        self.0 == other.0 && !self.0.contains(&Piece::Gap)
    }

    /// One attribute of an object.
    pub(super) fn attribute(&self, name: &str) -> Option<Self> {
        let [Piece::Hole(object, _)] = *self.0 else { return None };
        Some(Self(Arc::new([Piece::Hole(object, name.into())])))
    }

    /// The parts of a template, joined. Templates that nest can double in size at each level, so there is a limit.
    pub(crate) fn join<'a>(parts: impl IntoIterator<Item = Part<'a>>) -> Option<Self> {
        const MOST_PIECES: usize = 256;
        const LONGEST_TEXT: usize = 1 << 20;
        let (mut pieces, mut text) = (Vec::new(), String::new());
        let flush = |text: &mut String| {
            (!text.is_empty()).then(|| Piece::Text(ArcStr::from(&*crate::unicode::compose(&std::mem::take(text)))))
        };
        for part in parts {
            match part {
                Part::Known(known) => text += known,
                Part::Outlined(outline) => outline.0.iter().for_each(|piece| match piece {
                    Piece::Text(known) => text += known,
                    hole => pieces.extend(flush(&mut text).into_iter().chain([hole.clone()])),
                }),
            }
            (pieces.len() <= MOST_PIECES && text.len() <= LONGEST_TEXT).then_some(())?;
        }
        pieces.extend(flush(&mut text));
        Some(Self(pieces.into()))
    }

    /// The texts that the string certainly holds.
    pub(crate) fn texts(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(Piece::text)
    }

    /// The text that the string certainly ends with.
    pub(crate) fn ending(&self) -> &str {
        self.0.last().and_then(Piece::text).unwrap_or_default()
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

impl Piece {
    fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }
}

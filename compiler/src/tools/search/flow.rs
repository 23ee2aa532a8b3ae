//! Where the value of an expression may come from. It is a guess that steers the search, and never decides a result.

use std::rc::Rc;

use arcstr::ArcStr;
use hclvm_vm::value::Value;

use super::space::{Kind, PartId, Space};

/// Keeps the work on one expression bounded.
const MOST_SOURCES: usize = 96;

#[derive(Clone, Default)]
pub struct Flow(Vec<Source>);

#[derive(Clone)]
pub enum Source {
    /// The part itself, or something much like it.
    Part(PartId),
    /// The length of a part.
    Length(PartId),
    /// A text that holds a part.
    Text(PartId),
    /// What came of taking a part's text apart.
    Piece(PartId),
    Constant(Value),
    Built(Rc<Built>),
}

/// A collection that an expression makes.
#[derive(Default)]
pub struct Built {
    pub keys: Flow,
    /// The elements that have no fixed name.
    pub elements: Flow,
    pub attributes: Vec<(ArcStr, Flow)>,
    /// The collection that it has as many elements as.
    pub iterated: Flow,
}

impl From<Source> for Flow {
    fn from(source: Source) -> Self {
        Self(vec![source])
    }
}

impl From<Built> for Flow {
    fn from(built: Built) -> Self {
        Source::Built(Rc::new(built)).into()
    }
}

impl FromIterator<Source> for Flow {
    fn from_iter<I: IntoIterator<Item = Source>>(sources: I) -> Self {
        Self(sources.into_iter().take(MOST_SOURCES).collect())
    }
}

impl FromIterator<Flow> for Flow {
    fn from_iter<I: IntoIterator<Item = Flow>>(flows: I) -> Self {
        flows.into_iter().flat_map(|flow| flow.0).collect()
    }
}

impl Flow {
    pub fn sources(&self) -> &[Source] {
        &self.0
    }

    pub fn or(self, other: Self) -> Self {
        [self, other].into_iter().collect()
    }

    /// A collection with these elements.
    pub fn of_elements(elements: Self) -> Self {
        Built { elements, ..Built::default() }.into()
    }

    /// The parts that it may be.
    pub fn parts(&self) -> impl Iterator<Item = PartId> {
        self.0.iter().filter_map(|source| if let Source::Part(part) = source { Some(*part) } else { None })
    }

    /// The part that it is, if it can be nothing else.
    pub fn only_part(&self) -> Option<PartId> {
        let first = self.parts().next()?;
        (self.parts().filter(|&part| part == first).count() == self.0.len()).then_some(first)
    }

    /// The parts whose text it may hold, whole or in pieces.
    pub fn texts(&self) -> impl Iterator<Item = PartId> {
        self.0.iter().filter_map(|source| match source {
            Source::Part(part) | Source::Text(part) | Source::Piece(part) => Some(*part),
            _ => None,
        })
    }

    /// A text that it is put into. What holds a piece is still not the whole.
    pub fn in_text(&self) -> Self {
        let held = |source: &Source| match *source {
            Source::Part(part) | Source::Text(part) => Some(Source::Text(part)),
            Source::Piece(part) => Some(Source::Piece(part)),
            _ => None,
        };
        self.0.iter().filter_map(held).collect()
    }

    /// The parts that it may be a piece of.
    pub fn pieces(&self) -> impl Iterator<Item = PartId> {
        self.0.iter().filter_map(|source| if let Source::Piece(part) = source { Some(*part) } else { None })
    }

    /// The same, if it can come from no part in any other way.
    pub fn only_pieces(&self) -> impl Iterator<Item = PartId> {
        let is_pure = self.0.iter().all(|source| matches!(source, Source::Piece(_) | Source::Constant(_)));
        self.pieces().filter(move |_| is_pure)
    }

    /// Takes a step from each source. A piece of a piece is a piece.
    fn step(&self, from: impl Fn(&Source) -> Option<Flow>) -> Self {
        let next = |source: &Source| match source {
            Source::Piece(_) => Some(source.clone().into()),
            _ => from(source),
        };
        self.0.iter().filter_map(next).collect()
    }

    pub fn attribute(&self, name: &str, space: &Space) -> Self {
        self.step(|source| match source {
            Source::Part(part) => match space[*part].kind {
                Kind::Map { element, .. } => Some(Source::Part(element).into()),
                _ => Some(Source::Part(space.attribute(*part, name)?).into()),
            },
            Source::Constant(value) => Some(Source::Constant(value.as_record()?.get(name)?.clone()).into()),
            Source::Built(built) => {
                let named = built.attributes.iter().find(|(own, _)| own == name);
                Some(named.map_or(&built.elements, |(_, flow)| flow).clone())
            }
            _ => None,
        })
    }

    /// Any element.
    pub fn element(&self, space: &Space) -> Self {
        self.step(|source| match source {
            Source::Part(part) => match space[*part].kind {
                Kind::Map { element, .. } => Some(Source::Part(element).into()),
                _ => Some(space.children(*part).into_iter().map(Source::Part).collect()),
            },
            Source::Constant(value) => Some(value.elements()?.iter().cloned().map(Source::Constant).collect()),
            Source::Built(built) => {
                let named = built.attributes.iter().map(|(_, flow)| flow);
                Some(named.chain([&built.elements]).cloned().collect())
            }
            _ => None,
        })
    }

    /// Any key. For a sequence, its length stands for its indexes.
    pub fn key(&self, space: &Space) -> Self {
        let keys = |source: &Source| match source {
            Source::Part(part) => match space[*part].kind {
                Kind::Map { key, .. } => Some(Source::Part(key).into()),
                Kind::Sequence { .. } => Some(Source::Length(*part).into()),
                _ => None,
            },
            Source::Constant(value) => match value.as_record() {
                Some(record) => Some(record.shape().keys().iter().cloned().map(Source::Constant).collect()),
                None => Some(Source::Constant(value.elements()?.len().into()).into()),
            },
            Source::Built(built) => {
                let names = built.attributes.iter().map(|(name, _)| Source::Constant(name.as_str().into()));
                Some(names.collect::<Flow>().or(built.keys.clone()))
            }
            _ => None,
        };
        self.0.iter().filter_map(keys).collect()
    }

    pub fn length(&self) -> Self {
        let of_part = |source: &Source| match source {
            Source::Part(part) | Source::Text(part) => Some(Source::Length(*part)),
            Source::Constant(value) => Some(Source::Constant(value.elements()?.len().into())),
            _ => None,
        };
        let of_source = |source: &Source| match source {
            Source::Built(built) => built.iterated.0.iter().filter_map(of_part).collect(),
            _ => of_part(source).into_iter().collect::<Flow>(),
        };
        self.0.iter().map(of_source).collect()
    }

    /// The elements of a sequence and of the sequences inside it.
    pub fn flattened(&self, space: &Space) -> Self {
        const LEVELS: usize = 4;
        let is_sequence = |source: &Source| match source {
            Source::Part(part) => matches!(space[*part].kind, Kind::Sequence { .. }),
            Source::Constant(value) => value.as_sequence().is_some(),
            Source::Built(built) => built.attributes.is_empty() && built.keys.0.is_empty(),
            _ => false,
        };
        let opened =
            |source: Source| if is_sequence(&source) { Flow::from(source).element(space) } else { source.into() };
        (0..LEVELS).fold(self.element(space), |flow, _| flow.0.into_iter().map(opened).collect())
    }
}

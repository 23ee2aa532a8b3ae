//! Builds a value from YAML events, without recursion. An alias shares the value of its anchor.

use foldhash::{HashMap, HashSet};
use libyaml_safer::{EventData, ScalarStyle};

use super::events::{Events, Source};
use super::{memo, scalar, simple};
use crate::builtins::{Call, CallError};
use crate::context::Context;
use crate::limits::{Halt, Limits};
use crate::semantics::Feature;
use crate::types::{Type, convert};
use crate::value::{Shape, Value};

pub(super) fn decode(call: &Call) -> Result<Value, CallError> {
    call.walk(call.bytes(0).len())?;
    match memo::remembered(call.args[0], simple::read) {
        Some(value) => Ok(value),
        None => parse(call.str(0), call.context),
    }
}

pub(super) fn parse(text: &str, context: &Context) -> Result<Value, CallError> {
    let source = Source::new(text)?;
    let mut builder = Builder {
        events: Events::new(&source),
        context,
        open: Vec::new(),
        anchors: HashMap::default(),
        shapes: HashSet::default(),
        document: None,
    };
    while builder.step()? {}
    builder.document.ok_or(CallError::failed("the YAML is empty, or has only comments"))
}

struct Builder<'a> {
    events: Events<'a>,
    context: &'a Context<'a>,
    /// The collections that have started and not ended, with their anchors.
    open: Vec<(Collection, Option<String>)>,
    anchors: HashMap<String, Anchor>,
    /// Lets mappings with the same keys share them.
    shapes: HashSet<Shape>,
    document: Option<Value>,
}

enum Collection {
    Sequence(Vec<Value>),
    /// The entries so far, and the key that waits for its value.
    Mapping(Vec<(Value, Value)>, Option<Key>),
}

enum Key {
    Name(Value),
    /// `<<`, which copies in the entries of another mapping, over any before it.
    Merge,
}

#[derive(Default)]
struct Anchor {
    value: Value,
    /// How many open collections have this anchor. An alias inside one would be a cycle.
    open: usize,
}

impl Builder<'_> {
    /// Takes in one event, and tells whether more follow.
    fn step(&mut self) -> Result<bool, CallError> {
        // The parser looks at every open bracket for each token.
        self.context.charge(8 + self.open.len() / 8)?;
        let wants_key = matches!(self.open.last(), Some((Collection::Mapping(_, None), _)));
        match self.events.next()? {
            EventData::StreamEnd => return Ok(false),
            EventData::DocumentStart { .. } if self.document.is_some() => {
                return Err(self.events.error("a second document starts, and only one is allowed"));
            }
            EventData::StreamStart { .. } | EventData::DocumentStart { .. } | EventData::DocumentEnd { .. } => {}
            EventData::SequenceEnd | EventData::MappingEnd => self.close()?,
            EventData::Scalar { tag, value, style, .. } if wants_key => self.key(&value, tag.as_deref(), style)?,
            _ if wants_key => return Err(self.events.error("a key must be written out as a scalar")),
            EventData::Scalar { anchor, tag, value, style, .. } => {
                let value = self.scalar(&value, tag.as_deref(), style)?;
                self.add(value, anchor)?;
            }
            EventData::Alias { anchor } => match self.anchors.get(&anchor) {
                Some(Anchor { value, open: 0 }) => self.add(value.clone(), None)?,
                Some(_) => return Err(self.events.error("the alias is inside the value that it names")),
                None => return Err(self.events.error("the alias names no earlier anchor")),
            },
            EventData::SequenceStart { anchor, tag, .. } => {
                self.start(Collection::Sequence(Vec::new()), anchor, tag, "seq")?;
            }
            EventData::MappingStart { anchor, tag, .. } => {
                self.start(Collection::Mapping(Vec::new(), None), anchor, tag, "map")?;
            }
        }
        Ok(true)
    }

    fn scalar(&self, text: &str, tag: Option<&str>, style: ScalarStyle) -> Result<Value, CallError> {
        let lax = !self.context.has(Feature::StrictYamlIntegers);
        scalar::resolve(text, tag, style, lax).map_err(|problem| self.events.error(problem))
    }

    fn to_string(&self, value: &Value) -> Result<Value, CallError> {
        convert(value, &Type::String).map_err(|error| self.events.error(&error.to_string()))
    }

    fn key(&mut self, text: &str, tag: Option<&str>, style: ScalarStyle) -> Result<(), CallError> {
        let name = self.to_string(&self.scalar(text, tag, style)?)?;
        if name.is_null() {
            return Err(self.events.error("a key must not be null"));
        }
        if let Some((Collection::Mapping(_, key), _)) = self.open.last_mut() {
            *key = Some(if text == "<<" && tag.is_none() { Key::Merge } else { Key::Name(name) });
        }
        Ok(())
    }

    fn start(
        &mut self,
        collection: Collection,
        anchor: Option<String>,
        tag: Option<String>,
        own_tag: &str,
    ) -> Result<(), CallError> {
        if tag.is_some_and(|tag| scalar::standard_tag(&tag) != Ok(own_tag)) {
            return Err(self.events.error(scalar::UNSUPPORTED_TAG));
        }
        if self.open.len() >= Limits::DEPTH {
            return Err(Halt::Depth.into());
        }
        if let Some(anchor) = &anchor {
            self.anchors.entry(anchor.clone()).or_default().open += 1;
        }
        self.open.push((collection, anchor));
        Ok(())
    }

    fn close(&mut self) -> Result<(), CallError> {
        let (collection, anchor) = self.open.pop().expect("the parser ends only what it has started");
        if let Some(anchor) = anchor.as_ref().and_then(|anchor| self.anchors.get_mut(anchor)) {
            anchor.open -= 1;
        }
        let value = match collection {
            Collection::Sequence(values) => Value::tuple(values),
            Collection::Mapping(entries, _) => {
                let (shape, values) = Shape::sort(entries);
                Value::object_of(self.shared(shape), values)
            }
        };
        self.context.limits.check(&value)?;
        self.add(value, anchor)
    }

    fn shared(&mut self, shape: Shape) -> Shape {
        self.shapes.get(&shape).cloned().unwrap_or_else(|| {
            self.shapes.insert(shape.clone());
            shape
        })
    }

    fn add(&mut self, value: Value, anchor: Option<String>) -> Result<(), CallError> {
        if let Some(anchor) = anchor {
            self.anchors.entry(anchor).or_default().value = value.clone();
        }
        match self.open.last_mut() {
            None => self.document = Some(value),
            Some((Collection::Sequence(values), _)) => values.push(value),
            Some((Collection::Mapping(entries, key), _)) => match (key.take(), value.as_record()) {
                (Some(Key::Name(name)), _) => entries.push((name, value)),
                (_, Some(merged)) => {
                    // Merging copies, so it is charged for the memory too.
                    self.context.charge(16 * merged.values().len())?;
                    entries.extend(merged.entries().map(|(name, value)| (name.clone(), value.clone())));
                }
                (_, None) => return Err(self.events.error("the value of << must be one mapping")),
            },
        }
        Ok(())
    }
}

//! What a module's own text says about its inputs: which values matter to each part, and which parts meet.

use foldhash::{HashMap, HashSet};
use hclvm_vm::source::Span;
use hclvm_vm::value::Value;

use super::space::{PartId, Space};
use super::text::Format;
use crate::config::Expression;

/// Something that the module compares a part with, or expects of it.
#[derive(Clone, PartialEq)]
pub struct Clue {
    pub relation: Relation,
    pub operand: Operand,
    /// Whether a validation holds it.
    pub is_rule: bool,
}

/// What a clue's operand is to its part.
#[derive(Clone, Copy, PartialEq)]
pub enum Relation {
    /// A value that it may equal or be near, or a collection of those.
    Value,
    Length,
    /// A regular expression.
    Pattern,
    Prefix,
    Suffix,
    /// A text that may be inside it, as a separator is.
    Infix,
    /// The part is parsed, and the operand means nothing.
    Format(Format),
}

#[derive(Clone, PartialEq)]
pub enum Operand {
    Constant(Value),
    /// Whatever another part has.
    Part(PartId),
    /// The length of whatever another part has.
    Length(PartId),
    /// The value of one of [`Clues::questions`].
    Question(usize),
}

/// An index, or a call that looks something up, whose key may be the text of a part.
#[derive(Clone)]
pub struct Lookup {
    pub span: Span,
    pub keys: Vec<PartId>,
    /// The parts that give the collection its keys.
    pub names: Vec<PartId>,
}

/// The places in one node where an error may be the caller's fault, and not the module's.
#[derive(Clone, Default)]
pub struct Hazards {
    /// The places that may raise because of what a part's text holds.
    pub parsers: HashSet<(Span, PartId)>,
    /// The calls that take a path, a key or the like, of which no working one can be made up.
    pub opaque: Vec<Span>,
    /// The paths of files below `path.root`, which is the folder of whoever calls the module.
    pub paths_in_root: Vec<Span>,
    /// The calls that read a file whose whole path is one part. That path starts in the caller's folder too.
    pub given_paths: Vec<(Span, PartId)>,
    pub lookups: Vec<Lookup>,
    /// The places that take an attribute or an element of a whole root variable.
    pub accesses: Vec<(Span, PartId)>,
    /// The keys of `for` expressions that are just one part, such as the name of each element.
    pub plain_keys: Vec<(Span, PartId)>,
}

#[derive(Default)]
pub struct Clues {
    by_part: Vec<Vec<Clue>>,
    /// Operands that only the VM can give, since they are computed from the input.
    pub questions: Vec<Expression>,
    /// The parts that each expression reads. A fault tends to need several of one group at once.
    pub groups: Vec<Vec<PartId>>,
    /// The parts that each condition reads.
    pub by_condition: HashMap<Span, Vec<PartId>>,
    /// By node, the parts that it reads, the nearest first.
    pub by_node: Vec<Vec<PartId>>,
    /// By node.
    pub hazards: Vec<Hazards>,
    /// The parts that the path of a file is made of.
    pub paths: HashSet<PartId>,
    /// The calls that are there to raise, as `tobool("The name is taken.")` is.
    pub deliberate: Vec<Span>,
}

impl Clues {
    pub fn new(space: &Space) -> Self {
        Self { by_part: vec![Vec::new(); space.ids().len()], ..Self::default() }
    }

    pub fn of(&self, part: PartId) -> &[Clue] {
        &self.by_part[part.index()]
    }

    pub fn add(&mut self, part: PartId, clue: Clue) {
        const MOST: usize = 128;
        let clues = &mut self.by_part[part.index()];
        let has_room = clues.len() < MOST;
        match clues.iter_mut().find(|known| known.relation == clue.relation && known.operand == clue.operand) {
            Some(known) => known.is_rule |= clue.is_rule,
            None if has_room => clues.push(clue),
            None => {}
        }
    }

    /// Whether a validation asks more of a part than not to be null.
    pub fn has_rule(&self, part: PartId) -> bool {
        self.of(part).iter().any(|clue| clue.is_rule)
    }

    /// Whether a validation says what a text is like. That a document is not empty says nothing of that.
    pub fn has_rule_of_form(&self, part: PartId) -> bool {
        let clues = self.of(part);
        let is_document = clues.iter().any(|clue| clue.relation == Relation::Format(Format::Json));
        clues.iter().any(|it| it.is_rule && !(is_document && matches!(it.relation, Relation::Length | Relation::Value)))
    }

    /// The constants that a part is compared with.
    pub fn constants(&self, part: PartId) -> impl Iterator<Item = &Value> {
        self.of(part).iter().filter_map(|clue| match (clue.relation, &clue.operand) {
            (Relation::Value, Operand::Constant(value)) => Some(value),
            _ => None,
        })
    }

    /// Whether the module compares a part with this very value, and that is no placeholder such as `""` or `"-"`.
    pub fn names(&self, part: PartId, value: &Value) -> bool {
        !matches!(value.as_str(), Some("" | "-")) && self.constants(part).any(|constant| constant == value)
    }

    /// The parts that a part is compared with, or that stand in for it.
    pub fn peers(&self, part: PartId) -> impl Iterator<Item = PartId> {
        self.of(part).iter().filter_map(|clue| match (clue.relation, &clue.operand) {
            (Relation::Value, Operand::Part(peer)) => Some(*peer),
            _ => None,
        })
    }
}

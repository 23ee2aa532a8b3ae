//! Bytecode as text.

use std::fmt::{self, Display, Formatter};

use super::{AttributeName, Branch, CellId, Chunk, Decision, Op, Pc, Place};
use crate::id::Id;
use crate::source::Sources;
use crate::value::Brief;

/// Shows a chunk, one op a line, with the parts of each loop indented.
#[derive(Clone, Copy, Debug)]
pub struct Listing<'a> {
    /// What is shown.
    pub chunk: &'a Chunk,
    /// The text that it was compiled from, which names its inputs and loop variables.
    pub sources: &'a Sources,
}

impl Display for Listing<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let Chunk { segment, entry } = self.chunk;
        let (ops, mut loop_ends) = (entry.first..=entry.last, Vec::<Pc>::new());
        // Constants, keys and names are shared between ops, so one secret among them hides them all.
        let is_secret = ops.clone().any(|pc| self.sources.is_concealed(segment.sites[pc as usize].span));
        for pc in ops {
            let op = segment.code[pc as usize];
            loop_ends.retain(|&end| end > pc);
            let indent = 2 * loop_ends.len().min(20);
            let (name, argument) = self.describe(op, pc);
            let argument = if is_secret { "" } else { &argument };
            writeln!(f, "{}", format!("{pc:4}  {:indent$}{name:11}{argument}", "").trim_end())?;
            match op {
                Op::Loop(index) => loop_ends.push(segment.loops[index].end),
                Op::Decide(index) if !is_secret => self.write_tests(index, indent, f)?,
                _ => {}
            }
        }
        Ok(())
    }
}

impl Listing<'_> {
    fn describe(&self, op: Op, pc: Pc) -> (&'static str, String) {
        let segment = &self.chunk.segment;
        let next = pc + 1;
        let written = || self.sources.snippet(segment.sites[pc as usize].span).split_whitespace().collect::<String>();
        match op {
            Op::Const(index) => ("const", self.place(Place::Const(index))),
            Op::Input(index) => ("input", format!("{:12}; {}", self.place(Place::Input(index)), written())),
            Op::Local(slot) => ("local", format!("{:12}; {}", self.place(Place::Local(slot)), written())),
            Op::LocalAttr(slot, name) => ("local_attr", self.place(Place::LocalAttr(slot, name))),
            Op::Attr(name) => ("attr", self.attribute(name).into()),
            Op::Index(cell) => ("index", cell.map(|cell| cell.to_string()).unwrap_or_default()),
            Op::Tuple(count) => ("tuple", count.to_string()),
            Op::Object(index) => ("object", format!("{:?}", segment.layouts[index].shape)),
            Op::Entries(count) => ("entries", count.to_string()),
            Op::DistinctEntries(count) => ("distinct", count.to_string()),
            Op::Template(count) => ("template", count.to_string()),
            Op::Join => ("join", String::new()),
            Op::Unary(op) => ("unary", op.symbol().into()),
            Op::Binary(op) => ("binary", op.symbol().into()),
            Op::Select => ("select", String::new()),
            Op::Call(index) => {
                let call = segment.calls[index];
                ("call", format!("{}/{}{}", call.function.name(), call.count, if call.expands { "..." } else { "" }))
            }
            Op::Convert(index) => ("convert", segment.constraints[index].ty().to_string()),
            Op::Opaque(count) => ("opaque", count.to_string()),
            Op::Fail(index) => ("fail", segment.errors[index].summary.to_string()),
            Op::Try(end) => ("try", format!("-> {end}")),
            Op::LastTry => ("last_try", String::new()),
            Op::Can => ("can", String::new()),
            Op::Loop(index) => {
                let each = &segment.loops[index];
                let parts = [("if", each.filter), ("key", each.key)];
                let parts = parts.into_iter().filter_map(|(name, part)| Some(format!("{name} {}, ", part?.start)));
                let sink = format!("{:?}", each.sink).to_lowercase();
                let join = each.join.as_ref().map(|join| format!(", join {} = {}", join.element.key, join.search.key));
                let (parts, join) = (parts.collect::<String>(), join.unwrap_or_default());
                ("loop", format!("{sink}: {parts}value {}{join} -> {}", each.value, each.end))
            }
            Op::Return => ("return", String::new()),
            Op::SkipIf(value, end) => ("skip_if", format!("{value} -> {end}")),
            Op::SkipThen(end) => ("skip_then", format!("-> {end}")),
            Op::SkipElse(_, end) => ("skip_else", format!("-> {end}")),
            Op::Cached(cell, end) => ("cached", format!("{cell} -> {end}")),
            Op::Store(cell) => ("store", cell.to_string()),
            Op::Decide(index) => ("decide", format!("-> {}", segment.decisions[index].end)),
            Op::Extend(..) => ("extend", format!("-> {}", next + Op::SKIPPED_BY_EXTEND)),
            Op::Prepare(collection) => ("prepare", format!("{collection:?}").to_lowercase()),
            Op::Narrow(_, cell) => ("narrow", cell.map(|cell| cell.to_string()).unwrap_or_default()),
            Op::CountKeys => ("count_keys", format!("-> {}", next + Op::SKIPPED_BY_COUNT)),
            Op::Search(_, cell) => {
                let cell = cell.map(|cell| format!("{cell} ")).unwrap_or_default();
                ("search", format!("{cell}-> {}", next + Op::SKIPPED_BY_SEARCH))
            }
            Op::Matches(index) => ("matches", format!("-> {}", segment.patterns[index].end)),
        }
    }

    fn write_tests(&self, decision: Id<Decision>, indent: usize, f: &mut Formatter) -> fmt::Result {
        for (number, test) in self.chunk.segment.decisions[decision].tests.iter().enumerate() {
            let [left, right] = test.operands.map(|place| self.place(place));
            let [no, yes] = test.next.map(|branch| match branch {
                Branch::Test(next) => format!("t{next}"),
                Branch::Answer(answer) => answer.to_string(),
            });
            writeln!(f, "{:indent$}        t{number}: {left} {} {right} ? {yes} : {no}", "", test.op.symbol())?;
        }
        Ok(())
    }

    fn place(&self, place: Place) -> String {
        match place {
            Place::Const(index) => Brief(&self.chunk.segment.constants[index]).to_string(),
            Place::Input(index) => format!("in{}", index.index()),
            Place::Local(slot) => format!("${slot}"),
            Place::LocalAttr(slot, name) => format!("${slot}.{}", self.attribute(name)),
            Place::Cell(cell) => cell.to_string(),
        }
    }

    fn attribute(&self, index: Id<AttributeName>) -> &str {
        self.chunk.segment.attributes[index].name.as_str().unwrap_or_default()
    }
}

impl Display for CellId {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let Self { level, index } = *self;
        write!(f, "cell{level}.{index}")
    }
}

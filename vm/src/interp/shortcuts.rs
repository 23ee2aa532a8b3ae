//! The ops that skip general code when the values at hand are ordinary ones.

use smallvec::SmallVec;

use super::Machine;
use super::frame::{Cell, Scope};
use super::operators::compare;
use super::positions::Positions;
use crate::builtins::merge_records;
use crate::bytecode::{Branch, Collection, Decision, Layout, Pattern, Pc, Place, Search};
use crate::regex;
use crate::types::{Type, convert};
use crate::value::{Record, Slot, Value, View};
use crate::work;

/// The answer of a decision, given a way to read the left (0) and right (1) operand of each test.
#[inline(always)]
pub(super) fn follow<'v>(decision: &Decision, read: impl Fn(usize, usize) -> Option<&'v Value>) -> Option<bool> {
    let mut index = 0;
    loop {
        let test = decision.tests.get(index)?;
        let [if_false, if_true] = test.next;
        let holds = compare(test.op, read(index, 0)?, read(index, 1)?)?;
        let branch = if holds { if_true } else { if_false };
        match branch {
            Branch::Test(next) => index = next.into(),
            Branch::Answer(answer) => return Some(answer),
        }
    }
}

impl<'a> Machine<'a> {
    #[inline]
    pub(super) fn cached<'v>(&mut self, cell: &'v Cell, pc: Pc) -> Option<&'v Value> {
        let (value, faults) = cell.result.get()?;
        if !faults.is_empty() {
            self.faults.adopt(faults, pc);
        }
        Some(value)
    }

    #[inline(never)]
    pub(super) fn store<'v>(&mut self, cell: &'v Cell, value: Slot, pc: Pc) -> &'v Value {
        let faults = &self.faults.as_slice()[self.faults_from(pc, 0)..];
        &cell.result.get_or_init(|| (value.into_value(), faults.to_vec())).0
    }

    #[inline(always)]
    pub(super) fn decide(&self, decision: &Decision, scope: Scope) -> Option<bool> {
        follow(
            decision,
            #[inline(always)]
            |test, side| self.read(decision.tests[test].operands[side], scope),
        )
    }

    /// The value at a place, unless reading it takes general code or shortcuts are off.
    #[inline(always)]
    pub(super) fn read<'v>(&self, place: Place, scope: Scope<'v>) -> Option<&'v Value>
    where
        'a: 'v,
    {
        if !self.is_unmarked {
            return None;
        }
        match place {
            Place::LocalAttr(slot, name) => self.segment.attributes[name].find_in(&scope.variables[usize::from(slot)]),
            Place::Local(slot) => Some(&scope.variables[usize::from(slot)]),
            Place::Const(index) => Some(&self.segment.constants[index]),
            Place::Input(index) => Some(self.inputs[index.index()]),
            Place::Cell(cell) => {
                scope.cell(cell).result.get().filter(|(_, faults)| faults.is_empty()).map(|(value, _)| value)
            }
        }
    }

    /// The result of `contains` or `index`, where it is an ordinary one.
    #[inline]
    pub(super) fn search(
        &self,
        search: Search,
        given: [&Value; 2],
        cell: Option<&Cell>,
        pc: Pc,
    ) -> Option<Slot<'static>> {
        const SHORT: usize = 12;
        let [list, wanted] = given.map(Value::unmarked);
        let is_ordinary = list.is_plain() && wanted.is_plain() && !wanted.is_null() && !self.operands_failed(pc);
        if !is_ordinary {
            return None;
        }
        let elements = list.as_sequence()?;
        let is_set = matches!(list.view(), View::Set(_));
        let build = || Some(Positions::of(elements));
        let position = match cell.and_then(|cell| cell.index.get(elements.len(), build)) {
            _ if is_set && search == Search::Index => return None,
            Some(positions) => positions.first(wanted).map(|entry| positions.at(entry)),
            // The function itself does a binary search in a set of strings.
            None if is_set && elements.len() > SHORT && wanted.is_string() => return None,
            None => {
                work::add(2 * elements.len());
                elements.iter().position(|element| element == wanted)
            }
        };
        // The call itself asks whether a conversion would find it.
        if self.doubts_types && position.is_none() && elements.first().is_some_and(|it| !it.has_type(&wanted.ty())) {
            return None;
        }
        let marks = given[0].marks() | given[1].marks();
        Some(match search {
            Search::Contains if marks.is_empty() => Slot::bool(position.is_some()),
            Search::Contains => Slot::own(Value::bool(position.is_some()).marked(marks)),
            Search::Index => Slot::own(Value::from(position?).marked(marks)),
        })
    }

    /// `merge(a, b, { ... })`, given the records and then the values of the last argument.
    #[inline(never)]
    pub(super) fn extend(&self, operands: &mut [Slot], layout: &Layout) -> Option<Value> {
        if !self.faults.is_empty() {
            return None;
        }
        let (given, written) = operands.split_at_mut(operands.len() - layout.order.len());
        let mut values = SmallVec::<[Value; 4]>::new();
        let mut records = SmallVec::<[Record; 4]>::new();
        for record in given.iter() {
            records.push(record.as_record()?);
        }
        for &operand in &layout.order {
            values.push(written[operand as usize].take().into_value());
        }
        records.push(Record::new(&layout.shape, &values));
        let object = merge_records(&records, None);
        work::add(work::ALLOCATION + work::ELEMENT * object.elements().map_or(0, <[Value]>::len));
        Some(object)
    }

    /// The result of `can(regex(pattern, text))`, where the pattern is valid and the text is a short known string.
    #[inline]
    pub(super) fn matches(&self, pattern: &Pattern, [source, text]: [&Value; 2], pc: Pc) -> Option<bool> {
        // Only the general call can be stopped in the middle of a search.
        const LONGEST: usize = 1024;
        let text = text.as_bytes().filter(|text| text.len() <= LONGEST && !self.operands_failed(pc))?;
        let engine = self.context.semantics.engine;
        let compile = || regex::compile_for(source.as_str()?, engine).ok().filter(|regex| !regex.mixes_groups());
        Some(pattern.regex.get_or_init(compile).as_ref()?.is_match(text))
    }
}

/// What a function would convert this argument to.
pub(super) fn prepared(value: &Value, collection: Collection) -> Option<Value> {
    let ty = match collection {
        Collection::List => Type::list(Type::Dynamic),
        Collection::Set => Type::set(Type::Dynamic),
    };
    if value.is_plain() { convert(value, &ty).ok() } else { None }
}

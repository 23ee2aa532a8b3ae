//! Templates, and objects with computed keys.

use foldhash::HashSet;

use super::fault::FaultKind;
use super::{Machine, Step, stop};
use crate::bytecode::{Op, Pc};
use crate::limits::Halt;
use crate::types::{Type, convert};
use crate::value::{Marks, Outline, Slot, Unknown, Value, View};

/// Terraform keeps no more of the known start of an unknown string.
const LONGEST_PREFIX: usize = 128;
/// Each fault of a template holds all of its parts.
const MOST_FAULTS: usize = 16;

impl Machine<'_> {
    pub(super) fn template(&mut self, parts: &[Slot], pc: Pc) -> Step<Value> {
        self.text.clear();
        let mut marks = Marks::NONE;
        // For each unknown part, how much text comes before it.
        let mut holes = Vec::new();
        let first_fault = self.faults.len();
        // The text ends at the first part that has none: as a key in the arm not taken, `"a${[]}b"` is `a`.
        let mut end = usize::MAX;
        for (index, part) in parts.iter().enumerate() {
            if !part.is_null() {
                marks |= part.marks();
            }
            if !part.is_known() {
                holes.push((self.text.len(), part.unmarked()));
            } else if !self.append(part.unmarked(), pc)? && self.faults.len() < first_fault + MOST_FAULTS {
                end = end.min(self.text.len());
                self.raise(pc, FaultKind::Interpolation(index), parts.iter().map(|part| &**part));
            }
        }
        let Some(&(known_length, _)) = holes.first() else {
            return Ok(Value::from(self.text.get(..end).unwrap_or(&self.text)).marked(marks));
        };
        let known_length = if self.operands_failed(pc) { 0 } else { known_length.min(LONGEST_PREFIX) };
        let prefix = &self.text[..self.text.floor_char_boundary(known_length)];
        let outline = Outline::around(&self.text, &holes).filter(|_| !self.operands_failed(pc));
        let unknown = Unknown { outline, ..Unknown::derived(Type::String, parts.iter().map(|part| &**part)) };
        Ok(Value::from(unknown.not_null().starting_with(prefix)).marked(marks))
    }

    /// Joins the results of a `%{ for }`.
    pub(super) fn join(&mut self, results: &Value, pc: Pc) -> Step<Value> {
        let Some(parts) = results.unmarked().elements().filter(|_| results.is_wholly_known()) else {
            return Ok(self.join_unknown(results, pc));
        };
        let marks = results.deep_marks();
        self.text.clear();
        for part in parts {
            if !self.append(part.unmarked(), pc)? {
                self.raise(pc, FaultKind::Interpolation(0), [&part.clone().marked(marks)]);
            }
        }
        Ok(Value::from(self.text.as_str()).marked(marks))
    }

    #[cold]
    fn join_unknown(&self, results: &Value, pc: Pc) -> Value {
        let unknown = Unknown::derived(Type::String, [results]);
        let parts = results.unmarked().elements().filter(|_| unknown.outline.is_some() && !self.operands_failed(pc));
        match parts.and_then(Outline::of_parts) {
            // Terraform has the whole text, and so all of its marks.
            outline @ Some(_) => Value::from(Unknown { outline, ..unknown }.not_null()).marked(results.deep_marks()),
            None => Value::from(unknown).marked(if results.is_known() { results.marks() } else { Marks::NONE }),
        }
    }

    /// Adds a known value to the text, and says whether it has a text form.
    #[inline]
    fn append(&mut self, part: &Value, pc: Pc) -> Step<bool> {
        match part.view() {
            View::String(text) => {
                self.context.limits.check_string(self.text.len() + text.len()).map_err(|halt| stop(halt, pc))?;
                self.text.push_str(text);
            }
            View::Bool(value) => self.text.push_str(if value { "true" } else { "false" }),
            View::Number(number) if number.is_printable() => {
                number.write_to(&mut self.text);
                self.pay_if_due(pc)?;
            }
            View::Number(_) => return Err(stop(Halt::TOO_MANY_DIGITS, pc)),
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// The object of keys and values that alternate in `operands`.
    pub(super) fn object(&mut self, operands: &[Slot], pc: Pc) -> Value {
        let mut entries = Vec::with_capacity(operands.len() / 2);
        let mut marks = Marks::NONE;
        let mut seen = matches!(self.segment.code[pc as usize], Op::DistinctEntries(_)).then(HashSet::default);
        for (index, [key, value]) in (0..).step_by(2).zip(operands.as_chunks().0) {
            if self.faults_from(pc, index) < self.faults_from(pc, index + 1) {
                continue;
            }
            marks |= key.marks();
            let kind = match convert(key.unmarked(), &Type::String) {
                _ if key.is_null() => FaultKind::NullKey(index),
                Err(_) => FaultKind::KeyType(index),
                Ok(key) if key.is_known() && seen.as_mut().is_some_and(|seen| !seen.insert(key.clone())) => {
                    FaultKind::RepeatedKey(index)
                }
                Ok(key) => {
                    entries.extend(key.is_known().then(|| (key, Value::clone(value))));
                    continue;
                }
            };
            self.raise(pc, kind, operands.iter().map(|operand| &**operand));
            break;
        }
        if entries.len() == operands.len() / 2 {
            return Value::object(entries).marked(marks);
        }
        Unknown::derived(Type::Dynamic, operands.iter().step_by(2).map(|key| &**key)).into()
    }
}

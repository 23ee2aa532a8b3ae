//! Errors that another release of a provider may not have, such as an index into what is now a set and was a list.

use std::sync::atomic::Ordering::Relaxed;

use hclvm_vm::diagnostic::Diagnostic;
use hclvm_vm::interp::Failure;
use hclvm_vm::types::{Constraint, Type};
use hclvm_vm::value::Value;

use super::doubt::unshaped;
use super::reader::{Given, Reader};
use super::state::Evaluated;
use crate::config::Item;
use crate::program::{Candidate, CompiledExpression, Input};

/// Makes an object of a schema, or its attributes, unknown.
type Blank = fn(&Value) -> Value;

fn unknown(value: &Value, ty: Type) -> Value {
    unshaped(value, ty).marked(value.deep_marks())
}

/// `length([x.set[0]]) == 1` is true only in a release where it does not raise.
fn undecided(value: Value) -> Value {
    if value.is_wholly_known() { unknown(&value, value.ty()) } else { value }
}

impl<'a> Reader<'a> {
    /// The result of code that raised, if its errors come only from the types of a schema that does not bind.
    /// They are then given as doubts.
    pub(super) fn under_other_release(
        &self,
        code: &CompiledExpression,
        given: &[Given],
        errors: &[Diagnostic],
    ) -> Option<Evaluated> {
        if !self.program.has_inexact_schemas() {
            return None;
        }
        let mut candidate = None;
        let mut run = |blank: Blank| {
            let inputs = code.inputs.iter().zip(given).map(|(input, (value, _))| {
                // Only a mock or a file makes an instance wholly known, and plain data may be large.
                let is_instance = matches!(input, Input::Item(Item::Resource(_)) | Input::This);
                let may_hold_one = is_instance || self.semantics().is_test || !value.is_wholly_known();
                if may_hold_one { self.blanked(value, blank, &mut candidate) } else { Value::clone(value) }
            });
            let inputs = Vec::from_iter(inputs);
            candidate.map(|_| code.chunk.run(&Vec::from_iter(&inputs), self.context))
        };
        // What raises for some values of those types, and not for all, is no fault of the types.
        run(|object| object.map_elements(|part| unknown(part, part.ty())))?.err()?;
        let value = run(|object| object.map_elements(|part| unknown(part, Type::Dynamic)))?.ok()?;
        for error in errors.iter().filter(|error| !error.span.is_some_and(|span| self.program.is_doubted(span))) {
            self.context.host.warn(candidate?.doubt(error.clone()));
        }
        Some(Evaluated::exact(undecided(value)))
    }

    /// The result of the code that has just run, which is undecided if that indexed a set of such a schema.
    pub(super) fn unless_set_was_indexed(&self, result: Result<Value, Failure>) -> Result<Value, Failure> {
        if self.has_indexed_set.load(Relaxed) { result.map(undecided) } else { result }
    }

    /// The origin of such a schema, if other attributes in its objects could make this value fit a type.
    pub(super) fn may_fit_under_other_release(&self, value: &Value, constraint: &Constraint) -> Option<&'a Candidate> {
        let mut candidate = None;
        if self.program.has_inexact_schemas() {
            let blanked = self.blanked(value, |object| unknown(object, Type::map(Type::Dynamic)), &mut candidate);
            constraint.apply(&blanked).ok()?;
        }
        candidate
    }

    /// The value with each object of such a schema blanked. `found` is set to the origin of one.
    fn blanked(&self, value: &Value, blank: Blank, found: &mut Option<&'a Candidate>) -> Value {
        let inner = value.unmarked();
        let candidate = inner.as_record().and_then(|record| self.program.inexact_schema(record.shape()));
        let blanked = match candidate.filter(|candidate| !candidate.binds(self.semantics().is_test)) {
            Some(candidate) => {
                *found = Some(candidate);
                blank(inner)
            }
            None if inner.elements().is_none() => return value.clone(),
            None => self.blanked_parts(inner, blank, found),
        };
        blanked.marked(value.marks())
    }

    /// The elements of a list or a map may lose the type that they shared, so a tuple or an object holds them.
    fn blanked_parts(&self, value: &Value, blank: Blank, found: &mut Option<&'a Candidate>) -> Value {
        let mut within = None;
        let parts =
            Vec::from_iter(value.elements().into_iter().flatten().map(|it| self.blanked(it, blank, &mut within)));
        *found = within.or(*found);
        match value.as_record() {
            _ if within.is_none() => value.clone(),
            Some(record) => Value::object_of(record.shape().clone(), parts),
            None => Value::tuple(parts),
        }
    }
}

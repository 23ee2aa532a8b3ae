//! `source[*].steps`.

use super::fault::{FaultKind, failed};
use super::loops::Pass;
use super::{Machine, Step};
use crate::types::{Type, align};
use crate::value::{Unknown, Value, View};

impl Machine<'_> {
    /// A list or set gives a list, and a tuple gives a tuple. Anything else counts as a tuple of one, or of none.
    pub(super) fn splat(&mut self, pass: Pass, given: &Value) -> Step<Value> {
        let source = pass.collection;
        match source.view() {
            _ if self.operands_failed(pass.pc) => Ok(failed(Type::Dynamic).into_value()),
            View::Set(elements) if self.is_unordered(source) => {
                let ty = self.splat_known(pass, elements.len())?.ty();
                let ty = if ty.element().is_some() { ty } else { Type::Dynamic };
                Ok(Unknown::derived(ty, [source]).not_null().with_length(1, Some(elements.len())).into())
            }
            View::List(elements) | View::Set(elements) | View::Tuple(elements) => {
                self.splat_known(pass, elements.len())
            }
            View::Null if source.ty().is_sequence() => {
                self.raise(pass.pc, FaultKind::NullSplat, []);
                Ok(failed(Type::Dynamic).into_value())
            }
            View::Null => Ok(Value::tuple([])),
            View::Unknown(unknown) if unknown.ty.is_sequence() => {
                let result = Unknown::derived(self.splat_type(pass, &unknown.ty)?, [source]).not_null();
                let (min, max) = (unknown.refinement.min_length, unknown.refinement.max_length);
                Ok(if unknown.ty.element().is_some() { result.with_length(min, max) } else { result }.into())
            }
            View::Unknown(unknown) if !unknown.refinement.not_null => {
                // It may be null, so not even the length is known. The steps are still checked against its type.
                if unknown.ty != Type::Dynamic {
                    self.element_type(pass, &unknown.ty)?;
                }
                Ok(Unknown::derived(Type::Dynamic, [source]).into())
            }
            _ => self.splat_known(Pass { collection: &Value::tuple([given.clone()]), ..pass }, 1),
        }
    }

    fn splat_known(&mut self, pass: Pass, length: usize) -> Step<Value> {
        let position = self.faults.len();
        let values = self.gather(pass, length)?.values;
        if self.faults.len() > position {
            let position = self.faults.len();
            let ty = self.splat_type(pass, &pass.collection.ty())?;
            self.faults.truncate(position);
            return Ok(Value::unknown(ty));
        }
        let element = match (pass.collection.element_type(), values.first()) {
            (None, _) => return Ok(Value::tuple(values)),
            (Some(element), None) => self.element_type(pass, element)?,
            (Some(_), Some(first)) => first.ty(),
        };
        let is_even = values.iter().all(|value| value.has_type(&element));
        Ok(if is_even { Value::list(element, values) } else { self.uneven_list(pass, values) })
    }

    /// The result for a list whose elements gave values of several types. Those of no type take that of the others.
    #[cold]
    fn uneven_list(&mut self, pass: Pass, mut values: Vec<Value>) -> Value {
        // The attributes of open records differ as far as they are known.
        if pass.collection.has_open_record() {
            return Value::tuple(values);
        }
        let Some(element) = align(&mut values) else {
            self.raise(pass.pc, FaultKind::UnevenSplat, []);
            return failed(Type::Dynamic).into_value();
        };
        Value::list(element, values)
    }

    /// The type of the result for a source of the type `source`.
    fn splat_type(&mut self, pass: Pass, source: &Type) -> Step<Type> {
        let types = source.parts().iter().map(|element| self.element_type(pass, element));
        let mut types = types.collect::<Step<Vec<Type>>>()?;
        Ok(if source.element().is_some() { Type::list(types.remove(0)) } else { Type::tuple(types) })
    }

    /// The type that the steps give for an element of the type `element`.
    fn element_type(&mut self, pass: Pass, element: &Type) -> Step<Type> {
        let position = self.faults.len();
        let unknown = failed(element.clone());
        let mut frame = pass.frame();
        frame.bind(None, &unknown);
        let ty = self.execute(&mut frame, pass.each.value)?.ty();
        self.faults.reassign(position, pass.pc, pass.is_secret);
        Ok(ty)
    }
}

//! Operations that guard nothing. The VM computes them, and what is left here is how far to trust it.

use hclvm_vm::builtins::{Effect, Function};
use hclvm_vm::types::Type;
use hclvm_vm::value::{Unknown, Value};
use smallvec::SmallVec;

use super::probe::{Computed, Operator};
use super::tracer::Tracer;
use super::{Estimate, Operands, Precision, has_stand_in_key, holds_null, specimen};
use crate::syntax::ast::{BinaryOp, Expr, ExprId};
use crate::syntax::steps;

/// Whether these fail depends on lengths and keys, which typical elements do not tell.
const COUNTING: [Function; 7] = [
    Function::Element,
    Function::Slice,
    Function::One,
    Function::ZipMap,
    Function::MatchKeys,
    Function::FormatList,
    Function::CoalesceList,
];

impl Tracer<'_> {
    pub(super) fn operation(&mut self, id: ExprId, operands: &mut Operands) -> Estimate {
        let ids = self.operand_ids(id);
        for &operand in &ids {
            operands.push(self.visit(operand));
        }
        self.on_operands(id, &ids, operands)
    }

    /// More than half of all operations are this one, so the VM is started only to describe its errors.
    pub(super) fn attribute(&mut self, id: ExprId, target: ExprId, name: &str) -> Estimate {
        let operand = self.visit(target);
        match operand.value.attribute(name).filter(|_| !operand.failed && !has_stand_in_key(&operand.value)) {
            Some(attribute) => Estimate::new(attribute, operand.precision),
            None => self.on_operands(id, &[target], &[operand]),
        }
    }

    fn on_operands(&mut self, id: ExprId, ids: &[ExprId], operands: &[Estimate]) -> Estimate {
        if operands.iter().any(|operand| operand.failed) {
            return Estimate::failure();
        }
        self.foreseen(id, operands).unwrap_or_else(|| self.apply(id, ids, operands))
    }

    fn operand_ids(&self, id: ExprId) -> SmallVec<[ExprId; 4]> {
        let (ast, mut ids) = (self.ast, SmallVec::new());
        let Expr::Splat { source, each } = ast[id] else {
            ast[id].for_each_child(|child| ids.push(child));
            return ids;
        };
        let key = |step: ExprId| if let Expr::Index(_, key) = ast[step] { Some(key) } else { None };
        ids.push(source);
        ids.extend(steps(ast, each).1.iter().filter_map(|step| key(step.id)));
        ids
    }

    /// The result, where the VM would go by the world outside, or by the keys of typical elements.
    fn foreseen(&self, id: ExprId, operands: &[Estimate]) -> Option<Estimate> {
        let some_element = |of: &Estimate| {
            let elements: Vec<_> = of.value.elements().unwrap_or_default().iter().map(|it| of.part(it)).collect();
            Estimate::any_of(&elements)
        };
        let is_typical = |it: &Estimate| it.value.as_sequence().is_some() && !it.is_exact();
        match (&self.ast[id], operands) {
            (Expr::Attr(..) | Expr::Index(..), [target, ..]) if has_stand_in_key(&target.value) => {
                (!operands.iter().any(|it| it.value.is_null())).then(|| some_element(target))
            }
            (Expr::Index(..), [target, key]) if !key.value.is_null() => {
                let is_only = !self.is_general() && target.value.as_sequence().is_some_and(|it| it.len() == 1);
                (is_typical(target) || is_only && !key.value.is_known()).then(|| some_element(target))
            }
            (Expr::Splat { each, .. }, _) if !matches!(self.ast[steps(self.ast, *each).0], Expr::SplatItem) => {
                Some(Estimate::default())
            }
            (Expr::Call(call), _) => {
                let (id, function) =
                    (call.function?, call.function?.builtin().filter(|it| it.accepts_count(operands.len()))?);
                let reads_world =
                    function.effect != Effect::Pure || matches!(id, Function::TemplateString | Function::IsSensitive);
                match id {
                    _ if reads_world && !operands.iter().any(|it| it.value.is_null()) => {
                        Some(Estimate::of_type(function.returns.into()))
                    }
                    // A secret must reach no message.
                    Function::Sensitive => {
                        Some(Estimate::new(Value::unknown(operands[0].value.ty()), operands[0].precision))
                    }
                    Function::Lookup if has_stand_in_key(&operands[0].value) && !operands[1].value.is_null() => {
                        Some(Estimate::any_of(&[&[some_element(&operands[0])], &operands[2..]].concat()))
                    }
                    _ => None,
                }
            }
            _ => None,
        }
    }

    pub(super) fn apply(&mut self, id: ExprId, ids: &[ExprId], operands: &[Estimate]) -> Estimate {
        let function = if let Expr::Call(call) = &self.ast[id] { call.function } else { None };
        let precision = Estimate::worst(operands);
        match self.run(id, operands) {
            // With an unknown list inside, the VM cannot tell the length of the tuple, and so gives it no type.
            Ok(value)
                if function == Some(Function::Flatten)
                    && value.is_dynamic()
                    && operands[0].value.ty().is_sequence() =>
            {
                Estimate::new(Value::tuple(leaves(&operands[0].value)), precision.max(Precision::Typical))
            }
            Ok(value) if self.is_general() && self.is_misleading(id, &value, operands) => Estimate::of_type(value.ty()),
            Ok(value)
                if matches!(function, Some(Function::Coalesce | Function::CoalesceList))
                    && precision != Precision::Exact =>
            {
                Estimate::new(value, Precision::Loose)
            }
            Ok(value) => Estimate::new(value, precision),
            Err(error) => {
                let null = operands.iter().position(|it| it.value.is_null());
                let counts = match &self.ast[id] {
                    Expr::Call(call) => call.expand_last || function.is_some_and(|it| COUNTING.contains(&it)),
                    Expr::Splat { .. } => operands.len() > 1 || holds_stand_in_key(&operands[0].value),
                    _ => false,
                };
                let is_doubtful =
                    counts && precision != Precision::Exact || self.is_general() && precision == Precision::Loose;
                if is_doubtful && (null.is_none() || self.is_general()) {
                    return Estimate::default();
                }
                let null = null.or_else(|| operands.iter().position(|it| holds_null(&it.value)));
                self.raise(id, *error, null.map(|at| ids[at]))
            }
        }
    }

    fn run(&self, id: ExprId, operands: &[Estimate]) -> Computed {
        let Some(operator) = Operator::of(self.ast, id) else { return Ok(Value::unknown(Type::Dynamic)) };
        let values: SmallVec<[&Value; 4]> = operands.iter().map(|operand| &operand.value).collect();
        let value = operator.clone().apply(self.tracing, &values)?;
        if let Some(specimens) = specimen::operands(self.ast, id, &values) {
            operator.apply(self.tracing, &specimens.iter().collect::<Vec<_>>())?;
        }
        Ok(value)
    }

    /// Whether a known result would hide code that is not dead, or is dead only through another mistake.
    fn is_misleading(&self, id: ExprId, result: &Value, operands: &[Estimate]) -> bool {
        let compares = matches!(self.ast[id], Expr::Binary(BinaryOp::Equal | BinaryOp::NotEqual, ..))
            || matches!(self.ast.call(id), Some((Function::Contains, _)));
        let is_of_types = compares
            && operands.iter().all(|it| !it.value.is_null())
            && operands.iter().any(|it| it.constant().is_none());
        let is_of_typical = Estimate::worst(operands) != Precision::Exact && !matches!(self.ast[id], Expr::Attr(..));
        result.elements().is_none()
            && (is_of_types && result.has_type(&Type::Bool) || is_of_typical && result.ty().parts().is_empty())
    }
}

fn holds_stand_in_key(value: &Value) -> bool {
    has_stand_in_key(value) || value.elements().unwrap_or_default().iter().any(holds_stand_in_key)
}

/// The typical elements of a flattened sequence.
fn leaves(value: &Value) -> Vec<Value> {
    match (value.as_sequence(), value.as_unknown()) {
        (Some(elements), _) => elements.iter().flat_map(leaves).collect(),
        (_, Some(Unknown { ty, .. })) if ty.is_sequence() => {
            ty.parts().iter().flat_map(|part| leaves(&Value::unknown(part.clone()))).collect()
        }
        _ => vec![value.clone()],
    }
}

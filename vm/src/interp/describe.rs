//! Faults as diagnostics: Terraform's title, our own explanation, and the values that were read.

use super::fault::{Fault, FaultKind};
use crate::builtins::{Builtin, CallError, Function};
use crate::bytecode::{Loop, Op, Segment};
use crate::diagnostic::{Code, Diagnostic};
use crate::regex::{self, Mismatch};
use crate::source::Span;
use crate::types::{Conflict, ConvertError, Type, TypePart, convert};
use crate::value::{Brief, Marks, Quoted, Value, View};

/// The same mistake in many elements is reported for the first few.
const MOST_PER_OP: usize = 3;
const MOST: usize = 20;

pub(super) fn diagnostics(segment: &Segment, faults: &[Fault]) -> Vec<Diagnostic> {
    let mut reported: Vec<&Fault> = Vec::new();
    for fault in faults {
        let alike = || reported.iter().filter(|earlier| earlier.pc == fault.pc);
        if reported.len() < MOST
            && alike().count() < MOST_PER_OP
            && alike().all(|alike| alike.operands != fault.operands)
        {
            reported.push(fault);
        }
    }
    reported.into_iter().map(|fault| Report::new(segment, fault, false).diagnostic()).collect()
}

struct Report<'a> {
    segment: &'a Segment,
    fault: &'a Fault,
    /// The fault comes out of a loop over a marked collection.
    in_secret_loop: bool,
    /// Nothing that is made from the operands may be shown.
    is_secret: bool,
}

impl<'a> Report<'a> {
    fn new(segment: &'a Segment, fault: &'a Fault, in_secret_loop: bool) -> Self {
        let in_secret_loop = in_secret_loop || fault.is_secret;
        Self { segment, fault, in_secret_loop, is_secret: in_secret_loop || !Marks::within(&fault.operands).is_empty() }
    }

    fn diagnostic(&self) -> Diagnostic {
        let mut diagnostic = self.explain();
        if !self.fault.elements.is_empty() && !self.in_secret_loop {
            let keys: String = self.fault.elements.iter().rev().map(|key| format!("[{}]", Brief(key))).collect();
            diagnostic.detail += &format!(" This happened for the element {keys}.");
        }
        diagnostic.span.get_or_insert_with(|| self.place());
        diagnostic
    }

    /// Terraform blames a step without what it is taken on, and the arms of a `?:` without their condition.
    /// Either may start many lines after the whole.
    fn place(&self) -> Span {
        let whole = self.segment.sites[self.fault.pc as usize].span;
        let start = match (self.segment.code[self.fault.pc as usize], self.segment.operands_of(self.fault.pc)) {
            (Op::Attr(_) | Op::LocalAttr(..) | Op::Index(_), [target, ..]) => target.span.end,
            (Op::Select, [_, then, _]) => then.span.start,
            _ => whole.start,
        };
        // All the parts of a decoded JSON string have one span.
        if (whole.start..whole.end).contains(&start) { Span { start, ..whole } } else { whole }
    }

    fn explain(&self) -> Diagnostic {
        let error = |code: Code, detail: String| Diagnostic::error(code, detail);
        let guard = || Some("Test it with `== null` first.".to_owned());
        match &self.fault.kind {
            FaultKind::AttributeOfNull => self
                .showing(0, error(Code::AttemptToGetAttributeFromNullValue, "Null has no attributes.".into()))
                .hint(guard()),
            FaultKind::NoSuchAttribute => self.no_attribute(),
            FaultKind::NoSuchElement => self.missing_key(Code::MissingMapElement, "The map has no key"),
            FaultKind::IndexOfNull => {
                self.showing(0, error(Code::AttemptToIndexNullValue, "Null has no elements.".into())).hint(guard())
            }
            FaultKind::InvalidIndex => self.invalid_index(),
            FaultKind::InvalidOperand(index, ty) => self.blaming(
                *index,
                Code::InvalidOperand,
                format!("This operand must be {}, {}.", ty.a_name(), self.but(*index)),
            ),
            FaultKind::NullOperand(index) => {
                self.blaming(*index, Code::OperationFailed, "This operand must not be null.".into()).hint(guard())
            }
            FaultKind::Arithmetic(cause) => {
                self.showing(1, self.showing(0, error(Code::OperationFailed, format!("There is no result: {cause}."))))
            }
            FaultKind::NullCondition => {
                self.blaming(0, Code::NullCondition, "A condition must be true or false, not null.".into())
            }
            FaultKind::ConditionType => {
                self.blaming(0, Code::IncorrectConditionType, format!("A condition must be a bool, {}.", self.but(0)))
            }
            FaultKind::InconsistentArms(cause) => self.inconsistent_arms(cause.as_deref()),
            FaultKind::NullKey(index) => self.blaming(*index, Code::NullValueAsKey, "A key must not be null.".into()),
            FaultKind::KeyType(index) => {
                self.blaming(*index, Code::IncorrectKeyType, format!("A key must be a string, {}.", self.but(*index)))
            }
            FaultKind::RepeatedKey(index) => {
                self.blaming(*index, Code::DuplicateObjectAttribute, "A key may appear only once.".into())
            }
            FaultKind::Interpolation(index) => {
                let detail = format!("Only a string, number or bool can stand in text, {}.", self.but(*index));
                let hint = self.operand(*index).unmarked().elements().map(|_| "Use jsonencode() or join().".to_owned());
                self.blaming(*index, Code::InvalidTemplateInterpolationValue, detail).hint(hint)
            }
            FaultKind::Call(cause) => self.failed_call(cause),
            FaultKind::Expansion(index) => {
                let detail = format!("`...` needs a list, set or tuple, {}.", self.but(*index));
                self.blaming(*index, Code::InvalidExpandingArgumentValue, detail)
            }
            FaultKind::Conversion(cause) => self.blaming(
                0,
                Code::InvalidFunctionArgument,
                format!("convert cannot use this value{}.", self.because(cause)),
            ),
            FaultKind::Foreseen(index) => self.segment.errors[*index].clone(),
            FaultKind::Refused(error) => Diagnostic::clone(error),
            FaultKind::EveryTryFailed(last) => {
                let last = Report::new(self.segment, last, self.in_secret_loop).diagnostic();
                let detail = format!("Every argument of try failed, the last with {:?}. {}", last.summary, last.detail);
                Diagnostic { labels: last.labels, hint: last.hint, ..error(Code::ErrorInFunctionCall, detail) }
            }
            FaultKind::NullCollection => {
                self.blaming(0, Code::IterationOverNullValue, "`for` cannot go through null.".into()).hint(guard())
            }
            FaultKind::NotIterable => self.blaming(
                0,
                Code::IterationOverNonIterableValue,
                format!("`for` needs a collection, {}.", self.but(0)),
            ),
            FaultKind::NullSplat => {
                error(Code::SplatOfNullValue, "A null list, set or tuple has no elements.".into()).hint(guard())
            }
            FaultKind::UnevenSplat => {
                error(Code::InvalidNestedSplatExpressions, "The elements of this list would differ in type.".into())
                    .hint("A `for` expression gives a tuple, whose elements may differ.".to_owned())
            }
            FaultKind::AlwaysNullFilter => self.loop_part(Code::ConditionIsNull, "The `if` clause must be a bool"),
            FaultKind::Filter => self.loop_part(Code::InvalidForCondition, "The `if` clause must be a bool"),
            FaultKind::LoopKey => self.loop_part(Code::InvalidObjectKey, "A key must be a string"),
            FaultKind::DuplicateKey => {
                let error = error(Code::DuplicateObjectKey, format!("Two elements give the key {}.", self.shown(0)))
                    .hint("Put `...` after the value to gather those that share a key.".to_owned());
                Diagnostic { span: self.own_loop().and_then(|each| each.key).map(|key| key.span), ..error }
            }
        }
    }

    fn operand(&self, index: usize) -> &'a Value {
        &self.fault.operands[index]
    }

    fn span(&self, index: usize) -> Option<Span> {
        self.segment.operands_of(self.fault.pc).get(index).map(|operand| operand.span)
    }

    fn shown(&self, index: usize) -> String {
        if self.in_secret_loop { "(sensitive value)".into() } else { Brief(self.operand(index)).to_string() }
    }

    fn but(&self, index: usize) -> String {
        match self.operand(index).unmarked().view() {
            View::Null => "but it is null".into(),
            View::String(_) => "and this string does not convert".into(),
            _ => format!("but it is {}", self.operand(index).ty().a_name()),
        }
    }

    fn because(&self, cause: impl std::fmt::Display) -> String {
        if self.is_secret { " (the cause is withheld, as it could show a secret)".into() } else { format!(": {cause}") }
    }

    /// Labels an operand with its value, unless the source shows that already.
    fn showing(&self, index: usize, diagnostic: Diagnostic) -> Diagnostic {
        let operands = self.segment.operands_of(self.fault.pc);
        let Some(operand) = operands.get(index) else { return diagnostic };
        let end = operands.get(index + 1).map_or(self.fault.pc, |next| next.start);
        match self.segment.code.get(operand.start as usize..end as usize) {
            Some([Op::Const(_)]) => diagnostic,
            _ => diagnostic.label(operand.span, format!("this is {}", self.shown(index))),
        }
    }

    fn blaming(&self, index: usize, code: Code, detail: String) -> Diagnostic {
        self.showing(index, Diagnostic { span: self.span(index), ..Diagnostic::error(code, detail) })
    }

    fn loop_part(&self, code: Code, rule: &str) -> Diagnostic {
        let diagnostic = Diagnostic::error(code, format!("{rule}, {}.", self.but(0)));
        let Some(each) = self.own_loop() else { return diagnostic };
        let part = if matches!(self.fault.kind, FaultKind::LoopKey) { each.key } else { each.filter };
        part.map_or(diagnostic.clone(), |part| {
            diagnostic.at(part.span).label(part.span, format!("this is {}", self.shown(0)))
        })
    }

    fn own_loop(&self) -> Option<&'a Loop> {
        if let Op::Loop(index) = self.segment.code[self.fault.pc as usize] {
            Some(&self.segment.loops[index])
        } else {
            None
        }
    }

    fn inconsistent_arms(&self, cause: Option<&ConvertError>) -> Diagnostic {
        let [then, otherwise] = [1, 2].map(|arm| self.operand(arm).ty());
        let arms = match [then.a_name(), otherwise.a_name()] {
            [first, second] if first == second => "these two".to_owned(),
            [first, second] => format!("{first} and {second}"),
        };
        let cause = match cause {
            _ if self.is_secret => None,
            Some(cause) => Some(cause.to_string()),
            None => Conflict::between(then, otherwise).and_then(|conflict| conflicting_parts(&conflict)),
        };
        let cause = cause.map(|cause| format!(": {cause}")).unwrap_or_default();
        let detail = format!("Both results must convert to one type, and {arms} do not{cause}.");
        self.showing(2, self.showing(1, Diagnostic::error(Code::InconsistentConditionalResultTypes, detail)))
    }

    /// Why `regex` found nothing. That is worked out only here, so that `can(regex(...))` does not pay for it.
    fn regex_mismatch(&self) -> Option<Mismatch> {
        let text = |index: usize| convert(self.fault.operands.get(index)?, &Type::String).ok();
        regex::compile(text(0)?.as_str()?).ok()?.mismatch(text(1)?.as_str()?)
    }

    fn no_attribute(&self) -> Diagnostic {
        let ty = self.operand(0).ty();
        if ty.is_record() {
            return self.missing_key(Code::UnsupportedAttribute, "The object has no attribute");
        }
        let name = self.operand(1).as_str().unwrap_or_default();
        let hint = ty.is_sequence().then(|| format!("For that attribute of each element, write `[*].{name}`."));
        let detail = format!("Only objects and maps have attributes, and this is {}.", ty.a_name());
        self.showing(0, Diagnostic::error(Code::UnsupportedAttribute, detail)).hint(hint)
    }

    fn missing_key(&self, code: Code, sentence: &str) -> Diagnostic {
        let ty = self.operand(0).as_unknown().map(|unknown| &unknown.ty);
        let shape = match (self.operand(0).as_record(), ty) {
            (Some(record), _) => Some(record.shape()),
            (_, Some(Type::Object(object))) => Some(object.shape()),
            _ => None,
        };
        let key = self.operand(1).as_str().filter(|_| !self.in_secret_loop);
        let error = self.showing(0, Diagnostic::error(code, format!("{sentence} {}.", self.shown(1))));
        match key.zip(shape) {
            Some((key, shape)) => error.suggest(key, shape.names()),
            None => error,
        }
    }

    fn invalid_index(&self) -> Diagnostic {
        const TITLE: Code = Code::InvalidIndex;
        let (collection, key) = (self.operand(0).ty(), self.operand(1).ty());
        let detail = match &collection {
            _ if self.operand(1).is_null() => "A key must not be null.".into(),
            Type::Set(_) => "A set has no indexes: use contains(), `for`, or tolist() first.".into(),
            _ if collection.is_primitive() => {
                format!("Only collections have elements, and this is {}.", collection.a_name())
            }
            _ if collection.is_record() && key.is_primitive() => {
                return self.missing_key(TITLE, &format!("The {} has no key", collection.keyword()));
            }
            _ if collection.is_record() => format!("A key must be a string, {}.", self.but(1)),
            _ if key != Type::Number => format!("An index must be a whole number, {}.", self.but(1)),
            _ => match self.operand(0).elements().filter(|_| !self.is_secret) {
                Some(elements) => format!("There is no element {}: the length is {}.", self.shown(1), elements.len()),
                None => "There is no element with this index.".into(),
            },
        };
        self.showing(1, self.showing(0, Diagnostic::error(TITLE, detail)))
    }

    fn failed_call(&self, cause: &CallError) -> Diagnostic {
        let Op::Call(index) = self.segment.code[self.fault.pc as usize] else { unreachable!("only a call fails so") };
        let function = self.segment.calls[index].function;
        let (name, written) = (function.name(), self.fault.operands.len());
        let failed = |cause: String| {
            let diagnostic = Diagnostic::error(Code::ErrorInFunctionCall, format!("{name} failed{cause}."));
            (0..written.min(4)).fold(diagnostic, |diagnostic, index| self.showing(index, diagnostic))
        };
        match cause {
            CallError::Unfit(index, cause) => self.failed_call(&CallError::argument(*index, cause.to_string())),
            CallError::Argument(index, cause) if written > 0 => {
                let param = function.param(*index).map_or("", |param| param.name);
                let detail = format!("{name} cannot take this as {param:?}{}.", self.because(cause));
                self.blaming((*index).min(written - 1), Code::InvalidFunctionArgument, detail)
            }
            CallError::Failed(cause)
                if function.id == Function::Regex
                    && !self.is_secret
                    && let Some(mismatch) = self.regex_mismatch() =>
            {
                failed(format!(": {cause}: {mismatch}"))
            }
            CallError::Argument(_, cause) | CallError::Failed(cause) => failed(self.because(cause)),
            CallError::Count(count) => function.count_error(*count),
            CallError::Halt(halt) => halt.diagnostic(),
        }
    }
}

/// Names the parts of two arms that cannot share a type, unless those are the arms themselves.
fn conflicting_parts(Conflict { parts, extra }: &Conflict) -> Option<String> {
    let name = |TypePart { side, path, .. }: &TypePart| {
        let arm = ["the true result", "the false result"][*side];
        let steps: String =
            path.iter().map(|step| step.as_ref().map_or("[*]".to_owned(), ToString::to_string)).collect();
        if steps.is_empty() { arm.to_owned() } else { format!("{steps} of {arm}") }
    };
    let [first, second] = parts;
    match extra {
        Some(extra) => {
            Some(format!("{} has the attribute {}, and {} does not", name(first), Quoted(extra), name(second)))
        }
        None if first.path.is_empty() => None,
        None => {
            Some(format!("{} is {}, and {} is {}", name(first), first.ty.a_name(), name(second), second.ty.a_name()))
        }
    }
}

impl Builtin {
    /// The error for a call with `count` arguments, which it does not accept.
    pub fn count_error(&self, count: usize) -> Diagnostic {
        let (wanted, at_least) = (self.params.len(), if self.variadic.is_some() { "at least " } else { "" });
        let code = if count < wanted { Code::NotEnoughFunctionArguments } else { Code::TooManyFunctionArguments };
        let detail = format!("{} takes {at_least}{wanted}, and this call gives {count}.", self.name());
        Diagnostic::error(code, detail).hint(format!("Its signature is {self}."))
    }
}

//! Calling a built-in function: the one place that converts arguments and handles nulls, unknowns and marks.

use std::borrow::Cow;

use smallvec::SmallVec;

use super::{Builtin, Param, Ty};
use crate::context::Context;
use crate::limits::Halt;
use crate::number::Number;
use crate::semantics::Feature;
use crate::types::{ConvertError, Type, convert};
use crate::value::{Marks, Unknown, Value, View};
use crate::work;

/// The arguments of one call, already made to fit their parameters.
///
/// The typed accessors are for arguments whose [`Param`] promises that type. They panic on any other.
pub struct Call<'a> {
    /// The arguments.
    pub args: &'a [&'a Value],
    /// The host and the limits.
    pub context: &'a Context<'a>,
}

const DECLARED: &str = "the parameter's declaration promises this type";

impl<'a> Call<'a> {
    /// A string argument.
    #[inline]
    pub fn str(&self, index: usize) -> &'a str {
        self.args[index].as_str().expect(DECLARED)
    }

    /// The bytes of a string argument, which are quicker to reach than its text.
    #[inline]
    pub fn bytes(&self, index: usize) -> &'a [u8] {
        self.args[index].as_bytes().expect(DECLARED)
    }

    /// A number argument.
    #[inline]
    pub fn number(&self, index: usize) -> &'a Number {
        self.args[index].as_number().expect(DECLARED)
    }

    /// A bool argument.
    pub fn bool(&self, index: usize) -> bool {
        self.args[index].as_bool().expect(DECLARED)
    }

    /// The elements of a list, set or map argument.
    #[inline]
    pub fn elements(&self, index: usize) -> &'a [Value] {
        self.args[index].elements().expect(DECLARED)
    }

    /// The marks on the arguments themselves, without those of their elements.
    #[inline]
    pub fn marks(&self) -> Marks {
        self.args.iter().fold(Marks::NONE, |marks, arg| marks | arg.marks())
    }

    /// Charges for a walk over this many elements, each of which costs a fraction of a loop iteration.
    #[inline]
    pub fn walk(&self, elements: usize) -> Result<(), Halt> {
        const ELEMENTS_PER_STEP: usize = 4;
        const WORTH_COUNTING: usize = 256;
        if elements < WORTH_COUNTING { Ok(()) } else { self.context.charge(elements / ELEMENTS_PER_STEP) }
    }

    /// Whether Terraform meets the unknowns in the arguments too, as its console does, and a plan that must wait.
    ///
    /// Only then are its wrong answers about unknowns copied. A plan may well know what is unknown offline.
    pub(super) fn terraform_waits_too(&self) -> bool {
        self.context.waits_too(self.args.iter().copied())
    }

    /// The marks that the unknown result of `lookup`, a file function or a conversion has, of those on its arguments.
    pub(super) fn marks_kept_while_unknown(&self, marks: Marks) -> Marks {
        if self.context.has(Feature::UnknownsKeepMarks) || !self.terraform_waits_too() { marks } else { Marks::NONE }
    }

    /// The clause that says that the engine does not have a feature.
    pub(super) fn lack_of(&self, feature: Feature) -> String {
        let engine = self.context.semantics.engine;
        format!("{} {}", engine.lack_of(feature), engine.way_to(feature).trim_end_matches('.'))
    }

    /// An unknown that waits for every unknown in the arguments.
    pub fn unknown(&self, ty: Type) -> Unknown {
        Unknown::derived(ty, self.args.iter().copied())
    }
}

/// Why a call failed. Messages are clauses in lower case, and are withheld when an argument is marked.
#[derive(Clone, Debug)]
pub enum CallError {
    /// "Invalid function argument", for the argument at this index.
    Argument(usize, Cow<'static, str>),
    /// The same, for an argument that does not convert.
    Unfit(usize, Box<ConvertError>),
    /// "Error in function call".
    Failed(Cow<'static, str>),
    /// The wrong number of arguments, which is this many.
    Count(usize),
    /// The evaluation must stop.
    Halt(Halt),
}

impl CallError {
    /// "Invalid function argument".
    pub fn argument(index: usize, message: impl Into<Cow<'static, str>>) -> Self {
        Self::Argument(index, message.into())
    }

    /// "Error in function call".
    pub fn failed(message: impl Into<Cow<'static, str>>) -> Self {
        Self::Failed(message.into())
    }
}

impl From<Halt> for CallError {
    fn from(halt: Halt) -> Self {
        Self::Halt(halt)
    }
}

impl Param {
    /// The argument at `index`, in this parameter's type.
    pub(crate) fn convert(&self, index: usize, arg: &Value) -> Result<Value, CallError> {
        convert(arg, &self.ty.as_type()).map_err(|error| CallError::Unfit(index, error.into()))
    }

    /// A set of unknown length becomes a list of its own element type, so `sort(toset([1, var.unknown]))` fails.
    fn misreads(&self, arg: &Value) -> bool {
        let is_other = |set: &Value, wanted: Ty| {
            set.has_unknown_length() && wanted != Ty::Any && set.element_type() != Some(&wanted.into())
        };
        match self.ty {
            Ty::List(&wanted) => is_other(arg, wanted),
            Ty::Map(&Ty::List(&wanted)) if !arg.is_wholly_known() => {
                arg.elements().unwrap_or_default().iter().any(|set| is_other(set.unmarked(), wanted))
            }
            _ => false,
        }
    }

    /// Whether the argument can go to the body as it is.
    #[inline(always)]
    fn takes_directly(&self, arg: &Value) -> bool {
        match self.ty {
            Ty::String => arg.is_string(),
            Ty::Number => arg.as_number().is_some(),
            Ty::Bool => arg.as_bool().is_some(),
            Ty::Any => {
                (self.marked || arg.deep_marks().is_empty())
                    && if arg.is_null() { self.null && self.dynamic } else { arg.is_known() }
            }
            Ty::List(element) => matches!(arg.view(), View::List(_)) && element.suits_elements_of(arg),
            Ty::Set(element) => matches!(arg.view(), View::Set(_)) && element.suits_elements_of(arg),
            Ty::Map(_) => false,
        }
    }
}

impl Ty {
    fn suits_elements_of(self, collection: &Value) -> bool {
        collection.is_plain()
            && matches!(
                (self, collection.element_type()),
                (Self::Any, _) | (Self::String, Some(Type::String)) | (Self::Bool, Some(Type::Bool))
            )
    }
}

impl Builtin {
    /// Calls the function.
    #[inline]
    pub fn call(&self, args: &[&Value], context: &Context) -> Result<Value, CallError> {
        if !self.accepts_count(args.len()) {
            return Err(CallError::Count(args.len()));
        }
        if args.iter().zip(self.each_param()).all(|(arg, param)| param.takes_directly(arg)) {
            self.run(&Call { args, context })
        } else {
            self.call_with_adapted(args, context)
        }
    }

    #[inline]
    fn each_param(&self) -> impl Iterator<Item = &Param> {
        (0..).map_while(|index| self.param(index))
    }

    #[inline(always)]
    fn run(&self, call: &Call) -> Result<Value, CallError> {
        const CALL: usize = 16;
        work::add(CALL);
        if !self.constant_time {
            let ticks = |arg: &&Value| match arg.as_bytes() {
                Some(text) => text.len(),
                None => arg.elements().map_or(1, <[Value]>::len) * work::ELEMENT,
            };
            if !work::afford(call.args.iter().map(ticks).sum()) {
                call.context.charge(work::take()?)?;
            }
        }
        let mut result = (self.body)(call);
        if let Ok(value) = &mut result {
            if !self.constant_time {
                call.context.limits.check(value)?;
            }
            if let Some(unknown) = value.unmarked().as_unknown() {
                *value = self.finish_unknown(unknown.clone(), call).marked(value.marks());
            }
        }
        result
    }

    #[inline(never)]
    fn call_with_adapted(&self, args: &[&Value], context: &Context) -> Result<Value, CallError> {
        let mut adapted = SmallVec::<[Value; 4]>::new();
        let mut marks = Marks::NONE;
        for (index, (arg, param)) in args.iter().zip(self.each_param()).enumerate() {
            if param.misreads(arg.unmarked()) && (Call { args, context }).terraform_waits_too() {
                return Err(CallError::argument(index, "the elements of a partly unknown set cannot change type"));
            }
            let arg = param.convert(index, arg)?;
            if param.marked || arg.deep_marks().is_empty() {
                adapted.push(arg);
            } else {
                marks |= arg.deep_marks();
                adapted.push(arg.unmarked_deep());
            }
        }
        let args: SmallVec<[&Value; 4]> = adapted.iter().collect();
        let call = Call { args: &args, context };
        let unknown_result = |ty| self.finish_unknown(call.unknown(ty), &call).marked(marks);

        let mut has_unknown = false;
        for (index, (arg, param)) in args.iter().zip(self.each_param()).enumerate() {
            if arg.is_null() && !param.null {
                return Err(CallError::argument(index, "it must not be null"));
            }
            if arg.is_dynamic() && !param.dynamic && !(param.open && arg.is_open_record()) {
                return Ok(unknown_result(Type::Dynamic));
            }
            has_unknown |= !arg.is_known() && !param.unknown;
        }
        if has_unknown {
            return Ok(unknown_result(self.type_rule.map_or_else(|| Ok(self.returns.into()), |rule| rule(&call))?));
        }
        Ok(self.run(&call)?.marked(marks))
    }

    /// Adds the declaration's promise to an unknown result, and the arguments' origins if it names none.
    /// Outlines may then tell more.
    #[cold]
    fn finish_unknown(&self, mut unknown: Unknown, call: &Call) -> Value {
        if unknown.origins.as_slice().is_empty() {
            Unknown { origins: unknown.origins, outline: unknown.outline, .. } = call.unknown(Type::Dynamic);
        }
        if self.never_null {
            unknown = unknown.not_null();
        }
        let rule = self.outline_rule.filter(|_| unknown.outline.is_some());
        match rule.and_then(|rule| rule(call, &unknown)) {
            Some(outlined) => outlined,
            None => unknown.into(),
        }
    }
}

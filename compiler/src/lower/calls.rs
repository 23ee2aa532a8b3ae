//! Function calls, and the idioms around them that have shortcuts.

use hclvm_vm::builtins::{Builtin, Effect, Function, Ty};
use hclvm_vm::bytecode::{CallSite, Collection, Op, Operand, Pattern, Pc, Primitive, Search, Sink};
use hclvm_vm::diagnostic::{Code, Diagnostic};
use hclvm_vm::id::Id;
use hclvm_vm::semantics::{Engine, Feature};
use hclvm_vm::source::Span;
use smallvec::SmallVec;

use super::emit::Emitter;
use super::{Provided, type_argument};
use crate::lower::constraint;
use crate::syntax::ast::{BinaryOp, Call, Expr, ExprId};
use crate::syntax::steps;

/// The type of a call's result, where it is the same for all arguments.
pub(super) fn result_type(call: &Call, engine: Engine) -> Option<Primitive> {
    match call.function?.builtin_in(engine)?.returns {
        Ty::Bool => Some(Primitive::Bool),
        Ty::Number => Some(Primitive::Number),
        Ty::String => Some(Primitive::String),
        _ => None,
    }
}

/// Whether the same arguments give the same result throughout a run.
pub(super) fn is_repeatable(call: &Call) -> bool {
    call.function.is_none_or(Function::is_repeatable)
}

impl<'a> Emitter<'a> {
    pub fn call(&mut self, call: &'a Call, span: Span) -> Operand {
        if call.name.text.contains("::") && !self.engine.has(Feature::Namespaces) {
            // There it is a syntax error, which nothing catches.
            let error = super::lack(Code::CallToUnknownFunction, self.engine, Feature::Namespaces);
            return self.refuse([error.at(call.name.span)], span);
        }
        let is_here = |&id: &Function| id != Function::PlanTimestamp || !self.scope.semantics().is_console();
        let Some((id, function)) = call.function.filter(is_here).and_then(|id| Some((id, id.builtin_in(self.engine)?)))
        else {
            return self.foreign_call(call, span);
        };
        self.entry.makes_marks |= id == Function::Sensitive || id.renders_template();
        match (id, &*call.args) {
            (Function::TemplateString, args)
                if (args.len() == 2 || call.expand_last)
                    && !self.is_reference(args[0])
                    && !self.engine.has(Feature::FreeTemplateString) =>
            {
                let detail = "templatestring takes its template from a reference, such as local.template.";
                let error = Diagnostic::error(Code::InvalidFunctionArgument, detail).at(self.ast.span(args[0]));
                let error = error.hint("With `--engine opentofu` it takes any expression.".to_owned());
                self.failing_call(error, args, span)
            }
            _ if call.expand_last => self.ordinary_call(function, call, span),
            (_, args) if !function.accepts_count(args.len()) => {
                self.failing_call(function.count_error(args.len()).at(span), args, span)
            }
            (_, args) if let Some(argument) = self.type_as_argument(function, args) => {
                let detail = format!("{} takes values, and type() gives none.", function.name());
                self.failing_call(Diagnostic::error(Code::InvalidFunctionArgument, detail).at(argument), args, span)
            }
            (Function::Try, [attempts @ .., last]) => self.attempts(attempts, *last, span),
            (Function::Can, &[argument]) => self.can(argument, span),
            (Function::Convert, &[value, ty]) => self.convert(value, ty, span),
            (Function::AllTrue, &[argument]) => self.reduce(function, argument, Sink::All, span),
            (Function::AnyTrue, &[argument]) => self.reduce(function, argument, Sink::Any, span),
            (Function::Length, &[argument]) => self.reduce(function, argument, Sink::Count, span),
            (Function::Contains, &[list, wanted]) if self.optimizes => {
                self.find(function, Search::Contains, [list, wanted], span)
            }
            (Function::Index, &[list, wanted]) if self.optimizes => {
                self.find(function, Search::Index, [list, wanted], span)
            }
            (Function::Lookup, &[record, key, ref default @ ..]) if default.len() <= 1 => {
                let mut args = SmallVec::<[Operand; 4]>::from_iter([self.looked_up(record, key, !default.is_empty())]);
                args.extend(self.lower_all(&call.args[1..]));
                self.emit_call(function, &args, false, span)
            }
            (Function::MatchKeys, &[values, keys, sought])
                if let Some(code) = self.match_keys(function, [values, keys, sought], span) =>
            {
                code
            }
            (Function::Merge, [_, .., _]) if self.optimizes => self.merge(function, &call.args, span),
            (Function::SetIntersection | Function::SetSubtract | Function::SetUnion, args) => {
                let sets: SmallVec<[Operand; 2]> =
                    args.iter().map(|&arg| self.lower_as(Collection::Set, arg)).collect();
                self.emit_call(function, &sets, false, span)
            }
            _ => self.ordinary_call(function, call, span),
        }
    }

    fn ordinary_call(&mut self, function: &'static Builtin, call: &Call, span: Span) -> Operand {
        let args = self.lower_all(&call.args);
        self.emit_call(function, &args, call.expand_last, span)
    }

    pub fn emit_call(&mut self, function: &'static Builtin, args: &[Operand], expands: bool, span: Span) -> Operand {
        self.entry.varies |= !function.id.is_repeatable();
        self.entry.reads_files |= function.effect == Effect::Files || function.id.renders_template();
        let call = Id::push(&mut self.segment.calls, CallSite { function, count: args.len(), expands });
        self.emit(Op::Call(call), span, args)
    }

    /// The arguments are still emitted, because their references count.
    fn failing_call(&mut self, error: Diagnostic, args: &[ExprId], span: Span) -> Operand {
        let args = self.lower_all(args);
        self.fail(error, span, &args)
    }

    /// A call of something that is not a built-in function.
    fn foreign_call(&mut self, call: &Call, span: Span) -> Operand {
        let name = call.name.text.as_str();
        match self.scope.function(call) {
            Some(Provided::Builtin(function)) => return self.ordinary_call(function, call, span),
            Some(Provided::Opaque(input)) => {
                let mut operands = self.lower_all(&call.args);
                operands.push(self.emit(Op::Input(input), call.name.span, &[]));
                return self.emit(Op::Opaque(operands.len() as u32), span, &operands);
            }
            None => {}
        }
        let error = match call.function {
            Some(Function::Type) if self.scope.semantics().is_console() => match call.args.len() {
                0 => Diagnostic::error(Code::NotEnoughFunctionArguments, "type takes 1."),
                1 => Diagnostic::error(
                    Code::InvalidUseOfTypeFunction,
                    "A type is no value: type() must be the whole entry.",
                ),
                _ => Diagnostic::error(Code::TooManyFunctionArguments, "type takes 1."),
            },
            Some(function) if let Some(feature) = function.missing_from(self.engine) => {
                let detail = format!("{} has no function {name:?}.", self.engine.title());
                let error = Diagnostic::error(Code::CallToUnknownFunction, detail).hint(self.engine.way_to(feature));
                return self.missing_call(error.at(call.name.span), call, span);
            }
            _ if name.contains("::") => Diagnostic::error(
                Code::UnknownProviderFunction,
                format!("No provider that this module requires has {name}."),
            ),
            _ => Diagnostic::error(Code::CallToUnknownFunction, format!("There is no function {name:?}."))
                .suggest(name, self.engine.functions().map(|function| function.name()).filter(|&other| other != name)),
        };
        self.failing_call(error.at(call.name.span), &call.args, span)
    }

    /// A call of a function of another engine. If an argument does not compile, as the `string` of
    /// `convert(1, string)` does not, the call never runs, so its error is reported now.
    fn missing_call(&mut self, error: Diagnostic, call: &Call, span: Span) -> Operand {
        let known = self.errors.len();
        let code = self.failing_call(error.clone(), &call.args, span);
        if self.errors.len() > known {
            self.errors.insert(known, error);
        }
        code
    }

    /// Where the console's `type(x)` is given to a parameter that has a type of its own.
    fn type_as_argument(&self, function: &Builtin, args: &[ExprId]) -> Option<Span> {
        if !self.scope.semantics().is_console() {
            return None;
        }
        let is_refused = |&(index, &arg): &(usize, &ExprId)| {
            type_argument(self.ast, arg).is_some() && function.param(index).is_some_and(|param| param.ty != Ty::Any)
        };
        let (_, &argument) = args.iter().enumerate().find(is_refused)?;
        Some(self.ast.span(argument))
    }

    fn is_reference(&self, id: ExprId) -> bool {
        matches!(self.ast[steps(self.ast, id).0], Expr::Name(_))
    }

    fn attempts(&mut self, attempts: &[ExprId], last: ExprId, span: Span) -> Operand {
        let mut exits = SmallVec::<[Pc; 2]>::new();
        for &attempt in attempts {
            let code = self.lower(attempt);
            exits.push(self.reserve(span, &[code]));
            self.frame.now -= 1;
        }
        let last = self.lower(last);
        let code = self.emit(Op::LastTry, span, &[last]);
        exits.into_iter().for_each(|exit| self.patch(exit, Op::Try(self.next_pc())));
        code
    }

    fn can(&mut self, argument: ExprId, span: Span) -> Operand {
        let finish = |this: &mut Self, code| this.emit(Op::Can, span, &[code]);
        self.search(Function::Regex, argument, finish).unwrap_or_else(|| {
            let code = self.lower(argument);
            finish(self, code)
        })
    }

    /// Emits `length(regexall("...", text)) > 0`, if that is what this comparison is.
    pub fn match_count(&mut self, op: BinaryOp, left: ExprId, right: ExprId, span: Span) -> Option<Operand> {
        let (ast, count_span) = (self.ast, self.ast.span(left));
        let is_zero = matches!(&ast[right], Expr::Number(number) if number.is_zero());
        if op != BinaryOp::Greater || !is_zero {
            return None;
        }
        let (length, &[matches]) = self.call_of(Function::Length, left)? else {
            return None;
        };
        self.search(Function::RegexAll, matches, |this, matches| {
            let operands = [this.emit_call(length, &[matches], false, count_span), this.lower(right)];
            this.emit(Op::Binary(op), span, &operands)
        })
    }

    /// Emits a call of `wanted` with a constant pattern, whose result `finish` turns into "does it match?".
    fn search(
        &mut self,
        wanted: Function,
        id: ExprId,
        finish: impl FnOnce(&mut Self, Operand) -> Operand,
    ) -> Option<Operand> {
        let (function, args @ &[pattern, _]) = self.call_of(wanted, id)? else { return None };
        if !matches!(self.ast[pattern], Expr::String(_)) {
            return None;
        }
        let span = self.ast.span(id);
        let args = self.lower_all(args);
        let shortcut = self.reserve(span, &args);
        let call = self.emit_call(function, &args, false, span);
        let code = finish(self, call);
        let pattern = Pattern::new(self.next_pc());
        let pattern = Id::push(&mut self.segment.patterns, pattern);
        self.patch(shortcut, Op::Matches(pattern));
        Some(code)
    }

    /// The declaration and the arguments, if shortcuts are wanted and `id` is a plain call of `wanted`.
    pub fn call_of(&self, wanted: Function, id: ExprId) -> Option<(&'static Builtin, &'a [ExprId])> {
        let (function, args) = self.ast.call(id).filter(|&(function, _)| self.optimizes && function == wanted)?;
        Some((function.builtin_in(self.engine)?, args))
    }

    fn convert(&mut self, value: ExprId, ty: ExprId, span: Span) -> Operand {
        let code = self.lower(value);
        match constraint::parse(self.ast, ty) {
            Ok(constraint) => {
                let constraint = Id::push(&mut self.segment.constraints, constraint);
                self.emit(Op::Convert(constraint), span, &[code])
            }
            // A name that is no type is taken for a reference.
            Err(_) if matches!(self.ast[ty], Expr::Name(_)) => {
                let error = Diagnostic::error(Code::InvalidTypeSpecification, "A type must be written out.");
                let operands = [code, self.lower(ty)];
                self.fail(error.at(self.ast.span(ty)), span, &operands)
            }
            Err(mut errors) => self.fail(errors.swap_remove(0), span, &[code]),
        }
    }

    fn reduce(&mut self, function: &'static Builtin, argument: ExprId, sink: Sink, span: Span) -> Operand {
        let inner = self.ast.unwrapped(argument);
        let argument = match &self.ast[inner] {
            Expr::For(each) if self.optimizes => self.for_loop(each, Some(sink), self.ast.span(inner)),
            _ if sink == Sink::Count
                && let Some(code) = self.counted(inner) =>
            {
                code
            }
            _ => self.lower(argument),
        };
        self.emit_call(function, &[argument], false, span)
    }

    fn find(&mut self, function: &'static Builtin, search: Search, args: [ExprId; 2], span: Span) -> Operand {
        let cell = self.index_cell(args[0]);
        let list = if search == Search::Contains { self.searched_list(args[0], args[1]) } else { self.lower(args[0]) };
        let args = [list, self.lower(args[1])];
        self.control(Op::Search(search, cell), span, &args);
        self.emit_call(function, &args, false, span)
    }

    fn merge(&mut self, function: &'static Builtin, args: &[ExprId], span: Span) -> Operand {
        let args = self.lower_all(args);
        if let (Some(&Op::Object(layout)), Ok(records)) = (self.segment.code.last(), u8::try_from(args.len() - 1)) {
            // Any jump to the object's op now leads to the shortcut, which stands for it.
            let site = self.segment.sites[self.segment.code.len() - 1].clone();
            self.patch(self.next_pc() - 1, Op::Extend(records, layout));
            self.segment.code.push(Op::Object(layout));
            self.segment.sites.push(site);
        }
        self.emit_call(function, &args, false, span)
    }

    /// Emits an argument. If no loop changes it, it is converted for its parameter only once.
    pub fn lower_as(&mut self, collection: Collection, id: ExprId) -> Operand {
        let start = self.next_pc();
        match self.invariant_level(id).filter(|&level| level < self.level) {
            Some(level) => Operand { start, ..self.hoist(id, level, Some(Op::Prepare(collection))) },
            None => self.lower(id),
        }
    }
}

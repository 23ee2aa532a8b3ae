//! The walk over one expression, and the names in it.

use hclvm_vm::builtins::Function;
use hclvm_vm::diagnostic::Diagnostic;
use hclvm_vm::types::Type;
use hclvm_vm::value::Value;

use super::{Assumptions, Estimate, Fate, Inputs, Operands, Raise, Trace, Tracing, Visit, probe};
use crate::config::{Item, Module};
use crate::syntax::ast::{Ast, BinaryOp, Expr, ExprId};
use crate::syntax::{descend, literal};
use crate::tools::lint::place::Repeat;

pub(super) struct Tracer<'a> {
    pub tracing: &'a Tracing<'a>,
    pub ast: &'a Ast,
    inputs: &'a Inputs,
    pub assumed: &'a Assumptions<'a>,
    /// The loop variables, the innermost last.
    pub bound: Vec<(&'a str, Estimate)>,
    /// How many times the loops around this place visit it.
    pub repeats: usize,
    pub trace: Trace,
}

impl<'a> Tracer<'a> {
    pub fn new(tracing: &'a Tracing<'a>, ast: &'a Ast, inputs: &'a Inputs, assumed: &'a Assumptions<'a>) -> Self {
        Self { tracing, ast, inputs, assumed, bound: Vec::new(), repeats: 1, trace: Trace::default() }
    }

    /// Whether results must hold for all inputs. Otherwise one possible input is followed.
    pub fn is_general(&self) -> bool {
        *self.inputs == Inputs::Any && self.assumed.is_empty()
    }

    pub fn visit(&mut self, id: ExprId) -> Estimate {
        if !self.tracing.spend() {
            return Estimate::default();
        }
        let (id, mut operands) = (self.ast.unwrapped(id), Operands::new());
        let depth = self.tracing.depth.replace(self.tracing.depth.get() + 1);
        let mut result = descend(depth, || self.estimate(id, &mut operands));
        // Loops gather their results outside the VM, and so outside its limits.
        if probe::LIMITS.check(&result.value).is_err() {
            result = Estimate::default();
        }
        let is_open = !result.failed && (!result.value.is_known() || result.value.is_null());
        if let Some(value) = self.assumed.value_of(self.ast, id).filter(|_| is_open) {
            result = value.into();
        }
        self.tracing.depth.set(depth);
        self.trace.visits.push(Visit { id, operands, result: result.clone(), is_moot: false });
        result
    }

    fn estimate(&mut self, id: ExprId, operands: &mut Operands) -> Estimate {
        let ast = self.ast;
        match (&ast[id], ast.call(id)) {
            (Expr::Name(name), _) => self.loop_variable(name).cloned().unwrap_or_default(),
            (Expr::Attr(root, name), _) if let Some(root) = self.free_name(*root) => {
                self.reference(id, root, &name.text)
            }
            (Expr::Attr(ty, _), _)
                if let Expr::Attr(mode, _) = ast[*ty]
                    && self.free_name(mode) == Some("data") =>
            {
                self.block(id)
            }
            (Expr::Attr(target, name), _) => self.attribute(id, *target, &name.text),
            _ if let Some(value) = literal(ast, id) => value.into(),
            (Expr::For(each), _) => self.for_loop(id, each),
            (Expr::TemplateLoop(each), _) => {
                self.visit(*each);
                Estimate::of_type(Type::String)
            }
            (Expr::Conditional { condition, then, otherwise }, _) => {
                self.conditional(id, *condition, [*then, *otherwise], operands)
            }
            (Expr::Binary(op @ (BinaryOp::And | BinaryOp::Or), left, right), _) => {
                self.logical(id, *op == BinaryOp::Or, [*left, *right])
            }
            (_, Some((Function::Can, &[argument]))) => self.can(argument),
            (_, Some((Function::Try, [attempts @ .., last]))) => self.attempts(attempts, *last),
            // Its second argument is a type.
            (_, Some((Function::Convert, &[value, _]))) => {
                Estimate { failed: self.visit(value).failed, ..Estimate::default() }
            }
            _ => self.operation(id, operands),
        }
    }

    fn loop_variable(&self, name: &str) -> Option<&Estimate> {
        self.bound.iter().rev().find(|(bound, _)| *bound == name).map(|(_, estimate)| estimate)
    }

    fn free_name(&self, id: ExprId) -> Option<&'a str> {
        match &self.ast[id] {
            Expr::Name(name) if self.loop_variable(name).is_none() => Some(name),
            _ => None,
        }
    }

    fn reference(&mut self, id: ExprId, root: &str, name: &str) -> Estimate {
        let module = self.tracing.module;
        match (root, name) {
            ("var", _) if let Some(index) = module.variables.position(name) => {
                self.trace.reach.variables.insert(index);
                self.tracing.variable(index, self.inputs).into()
            }
            ("local", _) if let Some(index) = module.locals.position(name) => {
                let local = self.tracing.definition(&module.locals[index].value, self.inputs, self.assumed);
                if self.is_general() {
                    self.trace.reach.locals.insert(index);
                    self.trace.reach.has_secrets |=
                        self.tracing.sources.is_concealed(module.locals[index].value.span());
                    self.trace.reach.include(&local.reach);
                }
                local.result.clone()
            }
            ("output", _) if self.tracing.has_outputs => match module.outputs.named(name) {
                Some(output) if output.constraint.is_none() && !output.sensitive && !output.ephemeral => {
                    self.tracing.definition(&output.value, self.inputs, self.assumed).result.clone()
                }
                _ => Estimate::default(),
            },
            ("count", "index") => Estimate::of_type(Type::Number),
            ("path", _) | ("terraform", "workspace") => Estimate::of_type(Type::String),
            _ => self.block(id),
        }
    }

    /// A resource or a module call. All that can be known of it is that an omission leaves it with no instances.
    fn block(&mut self, id: ExprId) -> Estimate {
        let module = self.tracing.module;
        let Some(item) = block_named(module, self.ast, id) else { return Estimate::default() };
        self.trace.reach.has_blocks = true;
        let Some(repeat) = Repeat::of(module.repetition(item)) else { return Estimate::default() };
        let instances = self.tracing.instances(&[repeat], self.inputs, &Assumptions::default());
        if self.is_general() {
            self.trace.reach.include(&instances.reach);
        }
        match repeat {
            _ if self.is_general() || !instances.result.is_empty() => Estimate::default(),
            Repeat::Count(_) => Value::tuple([]).into(),
            Repeat::Each(..) => Value::object::<Value>([]).into(),
        }
    }

    pub fn raise(&mut self, id: ExprId, error: Diagnostic, null: Option<ExprId>) -> Estimate {
        // Each error is held against every guard around it, and the rules compare them with each other.
        const MOST: usize = 1_000;
        if self.trace.raises.len() >= MOST {
            self.tracing.give_up();
        }
        self.trace.raises.push(Raise { id, error, null, fate: Fate::Escapes, guards: Vec::new() });
        Estimate::failure()
    }
}

/// The resource, data source or module call that `id` names.
pub(in crate::tools::lint) fn block_named(module: &Module, ast: &Ast, id: ExprId) -> Option<Item> {
    let Expr::Attr(target, name) = &ast[id] else { return None };
    let address = match &ast[*target] {
        Expr::Name(root) if root == "module" => return module.calls.position(&name.text).map(Item::Call),
        Expr::Name(ty) => [ty, ".", &name.text].concat(),
        _ => {
            let (mode, ty) = ast.dotted_pair(*target)?;
            [mode, ".", ty, ".", &name.text].concat()
        }
    };
    module.resources.position(&address).map(Item::Resource)
}

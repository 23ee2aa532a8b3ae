//! The bytecode of one folder, and what each of its items depends on.

use std::sync::Arc;

use foldhash::HashMap;
use hclvm_vm::bytecode::{Chunk, Entry, Segment};
use hclvm_vm::diagnostic::{Code, Diagnosed, Diagnostic, Severity};
use hclvm_vm::semantics::Feature;
use hclvm_vm::source::FileId;
use smallvec::SmallVec;

use super::conformity::ProviderUses;
use super::{Dependency, Input, ModuleScope, Part};
use crate::config::{ActionTrigger, Arguments, Call, Expression, Item, Module, ProviderBlock, Resource, Rule};
use crate::lower::lack;
use crate::syntax::FreeName;
use crate::syntax::ast::{Expr, ExprId};

/// One expression, ready to run.
pub(crate) struct CompiledExpression {
    pub chunk: Chunk,
    /// What to pass for each of the chunk's inputs.
    pub inputs: SmallVec<[Input; 1]>,
    /// Whether one of them is the result of a provider's function.
    pub calls_provider: bool,
}

/// An expression whose segment is still being filled.
pub(super) struct Lowered {
    pub entry: Entry,
    pub inputs: SmallVec<[Input; 1]>,
}

impl Lowered {
    pub fn within(self, segment: Arc<Segment>) -> CompiledExpression {
        let Self { entry, inputs } = self;
        let calls_provider = inputs.iter().any(|input| matches!(input, Input::Result(_)));
        CompiledExpression { chunk: Chunk { segment, entry }, inputs, calls_provider }
    }

    /// Whether it reads what differs from root to root: a path, a file, the workspace, or a provider's signature.
    fn is_situated(&self) -> bool {
        use Input::{ModulePath, Result, RootPath, WorkingFolder, Workspace};
        self.inputs.iter().any(|it| matches!(it, ModulePath | RootPath | WorkingFolder | Workspace | Result(_)))
            || self.entry.reads_files
    }
}

/// What compiling one item found.
#[derive(Default)]
pub(crate) struct CompiledItem {
    pub dependencies: Vec<Dependency>,
    pub errors: Vec<Diagnostic>,
    /// Whether any of its expressions [is situated](Lowered::is_situated).
    pub is_situated: bool,
}

/// What compiling one `provider` block found. Its errors are raised when it is evaluated.
pub(crate) struct CompiledProvider {
    pub dependencies: Vec<Dependency>,
    pub(super) uses: ProviderUses,
}

/// One folder, compiled.
pub(crate) struct Compiled {
    codes: Vec<Diagnosed<CompiledExpression>>,
    /// Where each expression is among those.
    positions: HashMap<(FileId, ExprId), u32>,
    /// By ordinal.
    pub items: Vec<CompiledItem>,
    /// What each argument of each call depends on.
    pub arguments: Vec<Vec<Vec<Dependency>>>,
    pub providers: Vec<CompiledProvider>,
    pub(super) uses: ProviderUses,
}

impl Compiled {
    pub fn new(module: &Module) -> Self {
        let (codes, positions, items, arguments, providers, uses) = Default::default();
        let (compiled, scope) =
            (Self { codes, positions, items, arguments, providers, uses }, ModuleScope::new(module));
        let (segment, lowered, errors) = Default::default();
        let mut compiler = Compiler { module, scope, compiled, segment, lowered, errors, is_situated: false };
        module.provider_blocks.iter().for_each(|block| compiler.provider(block));
        module.items().for_each(|item| compiler.item(item));
        let segment = Arc::new(compiler.segment);
        let codes = compiler.lowered.into_iter().map(|code| Ok(code?.within(segment.clone()))).collect();
        Self { codes, uses: compiler.scope.uses, ..compiler.compiled }
    }

    /// The code of an expression of this folder, or why it has none.
    pub fn code(&self, expression: &Expression) -> Result<&CompiledExpression, &[Diagnostic]> {
        self.codes[self.position(expression)].as_ref().map_err(Vec::as_slice)
    }

    fn position(&self, expression: &Expression) -> usize {
        self.positions[&key(expression)] as usize
    }

    pub fn errors(&self) -> impl Iterator<Item = &Diagnostic> {
        self.items.iter().flat_map(|item| &item.errors)
    }
}

fn key(expression: &Expression) -> (FileId, ExprId) {
    (expression.span().file, expression.id)
}

struct Compiler<'a> {
    module: &'a Module,
    scope: ModuleScope<'a>,
    compiled: Compiled,
    segment: Segment,
    lowered: Vec<Diagnosed<Lowered>>,
    errors: Vec<Diagnostic>,
    is_situated: bool,
}

impl Compiler<'_> {
    fn item(&mut self, item: Item) {
        let module = self.module;
        self.scope.item = Some(item);
        match item {
            Item::Variable(_) | Item::Check(_) => {}
            Item::Local(index) => self.expression(&module.locals[index].value, Part::Value),
            Item::Resource(index) => self.resource(&module.resources[index]),
            Item::Call(index) => self.call(&module.calls[index]),
            Item::Close(index) => self.call_arguments(&module.calls[index]),
            Item::Output(index) => {
                self.expression(&module.outputs[index].value, Part::Value);
                self.all(&module.outputs[index].depends_on, Part::DependsOn);
            }
        }
        if let (Item::Resource(_) | Item::Call(_), Some(enabled)) = (item, module.enabled(item)) {
            self.expression(enabled, Part::Repetition);
        }
        module.rules(item).iter().for_each(|rule| self.rule(rule, item));
        let (dependencies, errors) = (self.scope.take_dependencies(), std::mem::take(&mut self.errors));
        let is_situated = std::mem::take(&mut self.is_situated);
        self.compiled.items.push(CompiledItem { dependencies, errors, is_situated });
    }

    fn expression(&mut self, expression: &Expression, part: Part) {
        let code = self.scope.append(&mut self.segment, expression, part);
        self.errors.extend(code.as_ref().err().into_iter().flatten().cloned());
        self.is_situated |= code.as_ref().is_ok_and(Lowered::is_situated);
        self.compiled.positions.insert(key(expression), self.lowered.len() as u32);
        self.lowered.push(code);
    }

    fn lowered(&self, expression: &Expression) -> Option<&Lowered> {
        self.lowered[self.compiled.position(expression)].as_ref().ok()
    }

    /// Checks references and notes dependencies, for expressions that never run.
    fn all(&mut self, expressions: &[Expression], part: Part) {
        for expression in expressions {
            self.errors.extend(self.scope.compile(expression, part).err().into_iter().flatten());
        }
    }

    fn rule(&mut self, rule: &Rule, item: Item) {
        let (part, known) = (Part::Rule(rule.kind), self.errors.len());
        self.expression(&rule.condition, part);
        let code = self.lowered(&rule.condition).filter(|_| self.errors.len() == known);
        let error = match item {
            Item::Variable(index) => {
                let name = &self.module.variables[index].name.text;
                let is_own = |found: &FreeName| found.root == "var" && found.attribute() == Some(name);
                let is_written = || rule.condition.ast.free_names(rule.condition.id).iter().any(is_own);
                let is_named = code.map_or_else(is_written, |it| it.inputs.contains(&Input::This));
                (!is_named).then(|| {
                    let detail = format!("The condition must itself refer to var.{name}.");
                    Diagnostic::error(Code::InvalidVariableValidationCondition, detail)
                })
            }
            _ => code.filter(|code| code.inputs.is_empty()).map(|_| {
                let detail = "The condition refers to nothing, so it checks nothing.";
                Diagnostic::error(Code::ConstantCondition, detail)
                    .titled(format!("Invalid {} expression", rule.kind.name()))
            }),
        };
        self.errors.extend(error.map(|error| error.at(rule.condition.span())));
        self.expression(&rule.message, part);
        let engine = self.module.engine;
        if matches!(item, Item::Variable(_)) && !engine.has(Feature::ValidationReferences) {
            for expression in [&rule.condition, &rule.message] {
                if self.lowered(expression).is_some_and(|code| code.inputs.iter().any(|it| *it != Input::This)) {
                    let error = lack(Code::InvalidReferenceInVariableValidation, engine, Feature::ValidationReferences);
                    self.errors.push(error.at(expression.span()));
                }
            }
        }
    }

    fn provider(&mut self, block: &ProviderBlock) {
        if let Some(collection) = &block.for_each {
            self.expression(collection, Part::Repetition);
            self.scope.bound.push("each".into());
        }
        self.arguments(&block.arguments);
        self.scope.bound.clear();
        self.errors.clear();
        self.is_situated = false;
        let (dependencies, uses) = (self.scope.take_dependencies(), std::mem::take(&mut self.scope.uses));
        self.compiled.providers.push(CompiledProvider { dependencies, uses });
    }

    fn action_trigger(&mut self, trigger: &ActionTrigger) {
        trigger.condition.iter().for_each(|condition| self.expression(condition, Part::Ordering));
        for written in &trigger.actions {
            written.computed_keys().for_each(|key| self.expression(&key, Part::Ordering));
            let action = written.action_with(std::iter::repeat(0_usize.into()));
            if let Some(action) = action.filter(|action| self.module.block(action).is_none()).map(|it| it.block()) {
                let error = Diagnostic::error(Code::InvalidActionTrigger, format!("This module declares no {action}."));
                let error = error.titled("action_trigger actions references non-existent action").at(written.span());
                self.errors
                    .push(error.suggest(&action.to_string(), self.scope.candidates(self.module.resources.names())));
            }
        }
    }

    fn resource(&mut self, resource: &Resource) {
        resource.action_triggers.iter().for_each(|trigger| self.action_trigger(trigger));
        // A trigger is evaluated after the walk, so its resource does not wait for what it reads.
        self.scope.take_dependencies();
        if let Some(expression) = resource.repetition.expression() {
            self.expression(expression, Part::Repetition);
        }
        self.arguments(&resource.arguments);
        self.all(&resource.depends_on, Part::DependsOn);
        resource.provisioning.iter().for_each(|argument| self.expression(&argument.value, Part::Ordering));
        self.all(resource.triggers.as_slice(), Part::Ordering);
    }

    fn arguments(&mut self, arguments: &Arguments) {
        let (known, known_reads) = (self.errors.len(), self.scope.uses.reads.len());
        arguments.attributes.iter().for_each(|attribute| self.expression(&attribute.value, Part::Value));
        // Terraform looks inside a dynamic block only once it has an element, so a fault there can lie dormant.
        if !self.scope.bound.is_empty() {
            self.scope.uses.reads.truncate(known_reads);
            self.errors.truncate(known + usize::from(!self.module.is_remote));
            for dormant in &mut self.errors[known..] {
                dormant.severity = Severity::Warning;
                dormant.detail += " This is an error whenever the dynamic block around it has an element.";
            }
        }
        for block in &arguments.blocks {
            let outer = self.scope.bound.len();
            if let Some(dynamic) = &block.dynamic {
                self.expression(&dynamic.collection, Part::Value);
                self.scope.bound.push(dynamic.iterator.clone());
            }
            self.arguments(&block.arguments);
            self.scope.bound.truncate(outer);
        }
    }

    fn call(&mut self, call: &Call) {
        if let Some(expression) = call.repetition.expression() {
            self.expression(expression, Part::Repetition);
        }
        if !matches!(call.source.node(), Expr::String(_)) {
            self.expression(&call.source, Part::Repetition);
        }
        self.all(&call.depends_on, Part::DependsOn);
    }

    /// An argument is a dependency of the variable that it sets, so each keeps its own.
    fn call_arguments(&mut self, call: &Call) {
        let dependencies = call.arguments.iter().map(|argument| {
            self.expression(&argument.value, Part::Value);
            self.scope.take_dependencies()
        });
        let dependencies = dependencies.collect();
        self.compiled.arguments.push(dependencies);
    }
}

//! Resolves the references of a module's expressions, and notes what each one waits for.

use arcstr::ArcStr;
use foldhash::HashMap;
use hclvm_vm::bytecode::Segment;
use hclvm_vm::diagnostic::{Code, Diagnosed, Diagnostic};
use hclvm_vm::id::Id;
use hclvm_vm::semantics::{Engine, Feature, Phase, Semantics};
use hclvm_vm::source::Span;
use hclvm_vm::types::Type;
use hclvm_vm::value::{Origins, Unknown, Value, Wait};

use super::compiled::Lowered;
use super::conformity::{FunctionCall, ProviderUses};
use super::{Attributes, CompiledExpression, provided};
use crate::address::Mode;
use crate::config::{Call, ConditionKind, Expression, Item, Module, Repetition, Resource};
use crate::lower;
use crate::lower::{InputId, Provided, Reference, Resolved, Scope};
use crate::syntax::{Key, ast};

/// What a chunk is given for one reference.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Input {
    /// The value of an item of the same module instance.
    Item(Item),
    /// A resource, of which only an attribute that is not configured is read.
    Computed(Id<Resource>),
    /// A called module. If only one output is read, the value need have no other, and no other key.
    Module { call: Id<Call>, output: Option<ArcStr>, key: Option<Value> },
    /// `count.index` or `each.key`.
    Key,
    /// `each.value`.
    Element,
    /// `self`, or a variable in its own validation.
    This,
    /// A dynamic block's iterator, or a name that a query binds.
    Bound(usize),
    /// `terraform.workspace`.
    Workspace,
    /// `terraform.applying`.
    Applying,
    /// `path.module`.
    ModulePath,
    /// `path.root`.
    RootPath,
    /// `path.cwd`.
    WorkingFolder,
    /// The result of a provider's function, which is unknown. A schema may give it a type.
    Result(Box<ProviderResult>),
    /// A value that is the same in every instance.
    Fixed(Value),
}

/// One call of a provider's function, and the unknown that stands for its result.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ProviderResult {
    pub provider: ArcStr,
    pub function: ArcStr,
    pub unknown: Value,
    pub call: Span,
    pub expands: bool,
}

/// What a reference waits for.
#[derive(Clone, Debug)]
pub(crate) enum Target {
    Item(Item),
    /// A called module, or one output of it. Which node that is depends on where the call leads.
    Module {
        call: Id<Call>,
        output: Option<ArcStr>,
        only_orders: bool,
    },
}

#[derive(Clone, Debug)]
pub(crate) struct Dependency {
    pub target: Target,
    pub span: Span,
    pub attributes: Attributes,
}

/// The part of a block that an expression is in, which decides what it may name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Part {
    /// `count`, `for_each` or `source`, which come before there are instances.
    Repetition,
    Value,
    Rule(ConditionKind),
    DependsOn,
    /// A provisioner or a trigger, which may name its own resource.
    Ordering,
    /// An expression from outside the configuration. It may name all that is there.
    Query {
        has_self: bool,
    },
}

/// An input, and how many steps of the reference it stands for.
pub(super) type Found = Result<(Input, usize), Diagnostic>;

pub(crate) struct ModuleScope<'a> {
    pub(super) module: &'a Module,
    /// The item whose expression is compiled.
    pub item: Option<Item>,
    pub(super) part: Part,
    /// Names that hide all others, the innermost last. `var.x` hides only that variable.
    pub bound: Vec<ArcStr>,
    /// The variables of a folder with no configuration.
    pub untyped: HashMap<&'a str, &'a Value>,
    pub semantics: Semantics,
    /// What the expressions so far ask of providers.
    pub uses: ProviderUses,
    /// How many references have been refused.
    refused: usize,
    inputs: Vec<Input>,
    dependencies: Vec<Dependency>,
}

impl<'a> ModuleScope<'a> {
    pub fn new(module: &'a Module) -> Self {
        let (bound, untyped, uses, inputs, dependencies) = Default::default();
        let semantics = module.engine.into();
        Self {
            module,
            item: None,
            part: Part::Value,
            bound,
            untyped,
            semantics,
            uses,
            refused: 0,
            inputs,
            dependencies,
        }
    }

    pub fn compile(&mut self, expression: &Expression, part: Part) -> Diagnosed<CompiledExpression> {
        let mut segment = Segment::default();
        Ok(self.append(&mut segment, expression, part)?.within(segment.into()))
    }

    pub(super) fn append(&mut self, segment: &mut Segment, expression: &Expression, part: Part) -> Diagnosed<Lowered> {
        self.part = part;
        let entry = lower::append(segment, &expression.ast, expression.id, self);
        let inputs = self.inputs.drain(..).collect();
        Ok(Lowered { entry: entry?, inputs })
    }

    /// What the expressions compiled since the last call depend on.
    pub fn take_dependencies(&mut self) -> Vec<Dependency> {
        std::mem::take(&mut self.dependencies)
    }

    pub(super) fn depend_on(&mut self, item: Item, reference: &Reference) -> Item {
        let name = attribute(reference, 1).filter(|_| matches!(item, Item::Variable(_) | Item::Local(_)));
        let attributes = name.map_or(Attributes::ALL, Attributes::named);
        self.dependencies.push(Dependency { target: Target::Item(item), span: whole(reference), attributes });
        item
    }

    /// The names to search for a misspelling. Each search reads them all, so only the first mistakes get one.
    pub(super) fn candidates<'n>(&self, names: impl Iterator<Item = &'n str>) -> impl Iterator<Item = &'n str> {
        const MOST_SEARCHES: usize = 50;
        names.take(if self.refused < MOST_SEARCHES { usize::MAX } else { 0 })
    }

    fn number(&mut self, input: Input) -> InputId {
        // Sharing a number only saves work, so a search among thousands is not worth it.
        const SEARCHED: usize = 32;
        let position = self.inputs.iter().take(SEARCHED).position(|known| *known == input).unwrap_or_else(|| {
            self.inputs.push(input);
            self.inputs.len() - 1
        });
        InputId::new(position)
    }

    fn find(&mut self, reference: &Reference) -> Found {
        if let Some(found) = self.find_bound(reference) {
            return Ok(found);
        }
        match reference.root.as_str() {
            "var" => self.variable(reference),
            "local" => self.local(reference),
            "module" => self.call(reference),
            "output" if self.reads_outputs() => self.output(reference),
            "count" => self.count(reference),
            "each" => self.each(reference),
            "self" => self.this(reference),
            "path" => self.path(reference),
            "terraform" => terraform(reference, self.module.engine),
            "tofu" if self.module.engine.has(Feature::TofuObject) => terraform(reference, self.module.engine),
            "tofu" if matches!(attribute(reference, 0), Some("workspace" | "applying")) => {
                Err(lower::lack(Code::ReferenceToUndeclaredResource, self.module.engine, Feature::TofuObject))
            }
            "data" => self.resource(Mode::Data, reference, 1),
            "ephemeral" => self.resource(Mode::Ephemeral, reference, 1),
            "resource" => self.resource(Mode::Managed, reference, 1),
            "action" if self.module.engine.has(Feature::Actions) => Err(Diagnostic::error(
                Code::InvalidReference,
                "Only the `actions` of an action_trigger can name an action.",
            )),
            "caller" if self.has_caller() => {
                Ok((Input::Fixed(Unknown::new(Type::Dynamic, Origins::new("caller", Wait::Offline)).into()), 0))
            }
            root @ ("template" | "lazy" | "arg") => {
                let detail = format!("Terraform keeps {root:?} for later use. Write `resource.{root}` for a resource.");
                Err(Diagnostic::error(Code::ReservedSymbolName, detail))
            }
            _ => self.resource(Mode::Managed, reference, 0),
        }
    }

    fn has_caller(&self) -> bool {
        matches!(self.item, Some(Item::Resource(index)) if self.module.resources[index].mode == Mode::Action)
            && self.module.engine.has(Feature::DestroyActions)
    }

    fn find_bound(&self, reference: &Reference) -> Option<(Input, usize)> {
        self.bound.iter().enumerate().rev().find_map(|(position, name)| {
            let rest = name.strip_prefix(reference.root.as_str())?;
            let is_named = rest.is_empty() || rest.strip_prefix('.') == Some(attribute(reference, 0)?);
            is_named.then_some((Input::Bound(position), usize::from(!rest.is_empty())))
        })
    }

    fn variable(&mut self, reference: &Reference) -> Found {
        let name = name(reference, "var.NAME")?;
        if let Some(&given) = self.untyped.get(name) {
            return Ok((Input::Fixed(given.clone()), 1));
        }
        let item = self.module.variables.position(name).map(Item::Variable).ok_or_else(|| {
            let untyped = self.untyped.keys().copied();
            let as_local = self.module.locals.position(name).map(|_| format!("local.{name}"));
            undeclared(Code::ReferenceToUndeclaredInputVariable, "input variable", name)
                .suggest(name, self.candidates(self.module.variables.names().chain(untyped)))
                .suggest_reference(&format!("var.{name}"), as_local)
        })?;
        let is_own = self.item == Some(item) && matches!(self.part, Part::Rule(_));
        Ok((if is_own { Input::This } else { Input::Item(self.depend_on(item, reference)) }, 1))
    }

    fn local(&mut self, reference: &Reference) -> Found {
        let name = name(reference, "local.NAME")?;
        let item = self.module.locals.position(name).map(Item::Local).ok_or_else(|| {
            let as_variable = self.module.variable(name).map(|_| format!("var.{name}"));
            undeclared(Code::ReferenceToUndeclaredLocalValue, "local value", name)
                .suggest(name, self.candidates(self.module.locals.names()))
                .suggest_reference(&format!("local.{name}"), as_variable)
        })?;
        if self.item == Some(item) && self.part == Part::Value {
            let detail = format!("local.{name} cannot be built from itself, not even from its other parts.");
            return Err(Diagnostic::error(Code::SelfReferencingLocalValue, detail));
        }
        Ok((Input::Item(self.depend_on(item, reference)), 1))
    }

    /// No expression of a module can name its outputs, but one that is typed into a console may.
    fn reads_outputs(&self) -> bool {
        matches!(self.part, Part::Query { .. })
            && self.semantics.phase == Phase::Console
            && self.module.resources.iter().all(|resource| resource.ty.text != "output")
    }

    fn output(&mut self, reference: &Reference) -> Found {
        let (name, outputs) = (name(reference, "output.NAME")?, &self.module.outputs);
        let item = outputs.position(name).map(Item::Output).ok_or_else(|| {
            undeclared(Code::ReferenceToUndeclaredOutputValue, "output", name).suggest(name, outputs.names())
        })?;
        Ok((Input::Item(self.depend_on(item, reference)), 1))
    }

    fn call(&mut self, reference: &Reference) -> Found {
        let name = name(reference, "module.NAME")?;
        let calls = &self.module.calls;
        let call = calls.position(name).ok_or_else(|| {
            undeclared(Code::ReferenceToUndeclaredModule, "module", name).suggest(name, self.candidates(calls.names()))
        })?;
        let (key, output) = match (&calls[call].repetition, reference.steps.get(1).map(|step| &step.key)) {
            (Repetition::Single, _) => (None, attribute(reference, 1)),
            (_, Some(Key::Index(key))) => (Some(key.clone()), attribute(reference, 2)),
            // `depends_on = [module.m.name]` waits for that output of every instance.
            _ if self.part == Part::DependsOn => (None, attribute(reference, 1)),
            _ => (None, None),
        };
        let (output, only_orders) = (output.map(ArcStr::from), self.part == Part::DependsOn);
        let target = Target::Module { call, output: output.clone(), only_orders };
        self.dependencies.push(Dependency { target, span: whole(reference), attributes: Attributes::ALL });
        Ok((Input::Module { call, output, key }, 1))
    }

    fn repetition(&self) -> &Repetition {
        self.item
            .filter(|_| self.part != Part::Repetition)
            .map_or(&Repetition::Single, |item| self.module.repetition(item))
    }

    fn count(&self, reference: &Reference) -> Found {
        match (name(reference, "count.index")?, self.repetition()) {
            ("index", Repetition::Count(_)) => Ok((Input::Key, 1)),
            ("index", _) => Err(Diagnostic::error(
                Code::CountOutsideCountedBlock,
                "count.index exists only inside a resource or module block that sets `count`.",
            )),
            (other, _) => Err(invalid_attribute("count", other, &["index"])),
        }
    }

    fn each(&self, reference: &Reference) -> Found {
        match (name(reference, "each.key")?, self.repetition()) {
            ("key", Repetition::ForEach(_)) => Ok((Input::Key, 1)),
            ("value", Repetition::ForEach(_)) => Ok((Input::Element, 1)),
            ("key" | "value", _) => Err(Diagnostic::error(
                Code::EachWithoutForEach,
                "`each` exists only inside a resource or module block that sets `for_each`.",
            )
            .hint(
                self.bound.last().map(|iterator| format!("In this dynamic block, the element is {iterator}.value.")),
            )),
            (other, _) => Err(invalid_attribute("each", other, &["key", "value"])),
        }
    }

    fn path(&self, reference: &Reference) -> Found {
        match name(reference, "path.module")? {
            "module" => Ok((Input::ModulePath, 1)),
            "root" => Ok((Input::RootPath, 1)),
            "cwd" => Ok((Input::WorkingFolder, 1)),
            other => Err(invalid_attribute("path", other, &["module", "root", "cwd"])),
        }
    }
}

impl Scope for ModuleScope<'_> {
    fn resolve(&mut self, reference: &Reference) -> Result<Resolved, Diagnostic> {
        let (input, consumed) = self.find(reference).map_err(|error| {
            self.refused += 1;
            error.at(whole(reference))
        })?;
        Ok(Resolved { input: self.number(input), consumed })
    }

    fn function(&mut self, call: &ast::Call) -> Option<Provided> {
        let provider = call.provider().filter(|provider| self.module.requires_provider(provider))?;
        let (provider, function) = (ArcStr::from(provider), ArcStr::from(call.name.text.rsplit("::").next()?));
        provided(call, |unknown| {
            let span = call.name.span;
            self.uses.calls.push(FunctionCall { provider: provider.clone(), function: function.clone(), span });
            let result = ProviderResult { provider, function, unknown, call: span, expands: call.expand_last };
            self.number(Input::Result(result.into()))
        })
    }

    fn is_repeated(&self) -> bool {
        matches!(self.part, Part::Value | Part::Rule(_))
            && self.repetition().expression().is_some()
            && !self.bound.iter().any(|name| name == "var" || name == "local")
    }

    fn semantics(&self) -> Semantics {
        self.semantics
    }
}

fn terraform(reference: &Reference, engine: Engine) -> Found {
    match name(reference, "terraform.workspace")? {
        "workspace" => Ok((Input::Workspace, 1)),
        "applying" if engine.has(Feature::Applying) => Ok((Input::Applying, 1)),
        "applying" => Err(lower::lack(Code::InvalidAttribute, engine, Feature::Applying)
            .titled(format!("Invalid {:?} attribute", reference.root))),
        other => Err(invalid_attribute(reference.root, other, &["workspace", "applying"])),
    }
}

/// The name in a step that is written `.name`.
pub(super) fn attribute<'a>(reference: &'a Reference, step: usize) -> Option<&'a str> {
    reference.steps.get(step)?.key.as_name().map(ArcStr::as_str)
}

/// The name that must follow the root.
fn name<'a>(reference: &'a Reference, example: &str) -> Result<&'a str, Diagnostic> {
    attribute(reference, 0).ok_or_else(|| {
        let detail = format!("`{}` is not a value by itself. Follow it with a name, as in {example}.", reference.root);
        Diagnostic::error(Code::InvalidReference, detail)
    })
}

/// From the root to the last constant step.
fn whole(reference: &Reference) -> Span {
    let last = reference.steps.iter().take_while(|step| !matches!(step.key, Key::Computed)).last();
    last.map_or(reference.span, |step| step.span)
}

pub(super) fn undeclared(code: Code, kind: &str, name: &str) -> Diagnostic {
    Diagnostic::error(code, format!("This module declares no {kind} {name:?}."))
}

fn invalid_attribute(root: &str, name: &str, valid: &[&str]) -> Diagnostic {
    let detail = format!("`{root}` has no attribute {name:?}. It has: {}.", valid.join(", "));
    Diagnostic::error(Code::InvalidAttribute, detail).titled(format!("Invalid {root:?} attribute"))
}

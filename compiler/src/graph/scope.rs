//! Resolves the references of a module's expressions, and notes what each one waits for.

use arcstr::ArcStr;
use foldhash::HashMap;
use hclvm_vm::diagnostic::{Diagnostic, did_you_mean};
use hclvm_vm::source::Span;
use hclvm_vm::types::Type;
use hclvm_vm::value::{Origins, Unknown, Value, Wait};

use super::Code;
use crate::config::{Expression, Item, Mode, Module, Repetition};
use crate::expression::{self, Key, Reference, Resolved, Scope};
use crate::report::ConditionKind;
use crate::run::Assignment;
use crate::syntax::ast::Ident;

/// What a chunk is given for one reference.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Input {
    /// The value of an item of the same module instance.
    Slot(usize),
    /// A resource, of which only an attribute that is not configured is read.
    Computed(usize),
    /// One output of a called module. With a key, it comes wrapped so that `[key].output` reaches it.
    ChildOutput { call: usize, output: usize, key: Option<Value> },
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
    /// `path.cwd`.
    WorkingFolder,
    /// A value that is the same in every instance.
    Fixed(Value),
}

/// What a reference waits for.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Target {
    Item(Item),
    ChildOutput { call: usize, output: usize },
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Dependency {
    pub target: Target,
    pub span: Span,
}

/// The part of a block that an expression is in, which decides what it may name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Part {
    /// `count`, `for_each` or `source`, which come before there are instances.
    Repetition,
    Value,
    Rule(ConditionKind),
    DependsOn,
    /// A provisioner or a trigger, which is never evaluated.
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
    modules: &'a [Module],
    /// The item whose expression is compiled.
    pub item: Option<Item>,
    pub(super) part: Part,
    /// Names that hide all others, the innermost last. `var.x` hides only that variable.
    pub bound: Vec<ArcStr>,
    /// The variables of a folder with no configuration.
    pub untyped: Option<&'a HashMap<ArcStr, Assignment>>,
    /// Whether the expression is an entry of the console.
    pub is_console: bool,
    /// How many references have been refused.
    refused: usize,
    inputs: Vec<Input>,
    dependencies: Vec<Dependency>,
}

impl<'a> ModuleScope<'a> {
    pub fn new(module: &'a Module, modules: &'a [Module]) -> Self {
        let (bound, inputs, dependencies) = Default::default();
        Self {
            module,
            modules,
            item: None,
            part: Part::Value,
            bound,
            untyped: None,
            is_console: false,
            refused: 0,
            inputs,
            dependencies,
        }
    }

    pub fn compile(&mut self, expression: &Expression, part: Part) -> Result<Code, Vec<Diagnostic>> {
        self.part = part;
        let chunk = expression::compile(&expression.ast, expression.id, self);
        let inputs = self.inputs.drain(..).collect();
        Ok(Code { chunk: chunk?, inputs })
    }

    /// What the expressions compiled since the last call depend on.
    pub fn take_dependencies(&mut self) -> Vec<Dependency> {
        std::mem::take(&mut self.dependencies)
    }

    pub(super) fn depend_on(&mut self, item: Item, reference: &Reference) -> usize {
        self.dependencies.push(Dependency { target: Target::Item(item), span: whole(reference) });
        self.module.slot(item)
    }

    /// The names to search for a misspelling. Each search reads them all, so only the first mistakes get one.
    pub(super) fn candidates<'n>(&self, names: impl Iterator<Item = &'n str>) -> impl Iterator<Item = &'n str> {
        const MOST_SEARCHES: usize = 50;
        names.take(if self.refused < MOST_SEARCHES { usize::MAX } else { 0 })
    }

    fn number(&mut self, input: Input) -> u32 {
        // Sharing a number only saves work, so a search among thousands is not worth it.
        const SEARCHED: usize = 32;
        let position = self.inputs.iter().take(SEARCHED).position(|known| *known == input).unwrap_or_else(|| {
            self.inputs.push(input);
            self.inputs.len() - 1
        });
        position as u32
    }

    fn find(&mut self, reference: &Reference) -> Found {
        if let Some(found) = self.find_bound(reference) {
            return Ok(found);
        }
        match reference.root.as_str() {
            "var" => self.variable(reference),
            "local" => self.local(reference),
            "module" => self.call(reference),
            "count" => self.count(reference),
            "each" => self.each(reference),
            "self" => self.this(reference),
            "path" => self.path(reference),
            "terraform" => terraform(reference),
            "data" => self.resource(Mode::Data, reference, 1),
            "ephemeral" => self.resource(Mode::Ephemeral, reference, 1),
            "resource" => self.resource(Mode::Managed, reference, 1),
            root @ ("template" | "lazy" | "arg") => {
                let detail = format!("Terraform keeps {root:?} for later use. Write `resource.{root}` for a resource.");
                Err(Diagnostic::error("Reserved symbol name", detail))
            }
            _ => self.resource(Mode::Managed, reference, 0),
        }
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
        if let Some(given) = self.untyped.and_then(|untyped| untyped.get(name)) {
            return Ok((Input::Fixed(given.value.clone()), 1));
        }
        let item = self.module.variables.position(name).map(Item::Variable).ok_or_else(|| {
            let untyped = self.untyped.into_iter().flat_map(|untyped| untyped.keys().map(ArcStr::as_str));
            let hint = did_you_mean(name, self.candidates(self.module.variables.names().chain(untyped)));
            let hint =
                hint.or_else(|| self.module.locals.position(name).map(|_| format!("Did you mean local.{name}?")));
            undeclared("input variable", name).hint(hint)
        })?;
        let is_own = self.item == Some(item) && matches!(self.part, Part::Rule(_));
        Ok((if is_own { Input::This } else { Input::Slot(self.depend_on(item, reference)) }, 1))
    }

    fn local(&mut self, reference: &Reference) -> Found {
        let name = name(reference, "local.NAME")?;
        let item = self.module.locals.position(name).map(Item::Local).ok_or_else(|| {
            let hint = did_you_mean(name, self.candidates(self.module.locals.names()));
            let hint = hint.or_else(|| self.module.variable(name).map(|_| format!("Did you mean var.{name}?")));
            undeclared("local value", name).hint(hint)
        })?;
        if self.item == Some(item) && self.part == Part::Value {
            let detail = format!("local.{name} cannot be built from itself, not even from its other parts.");
            return Err(Diagnostic::error("Self-referencing local value", detail));
        }
        Ok((Input::Slot(self.depend_on(item, reference)), 1))
    }

    fn call(&mut self, reference: &Reference) -> Found {
        let name = name(reference, "module.NAME")?;
        let calls = &self.module.calls;
        let call = calls
            .position(name)
            .ok_or_else(|| undeclared("module", name).hint(did_you_mean(name, self.candidates(calls.names()))))?;
        let Some(target) = calls[call].target else {
            // Which arguments feed which outputs is not known, and to guess could make a false cycle.
            let item = if self.part == Part::DependsOn { Item::Close(call) } else { Item::Call(call) };
            return Ok((Input::Slot(self.depend_on(item, reference)), 1));
        };
        let (key, output) = match (&calls[call].repetition, reference.steps.get(1).map(|step| &step.key)) {
            (Repetition::Single, _) => (None, attribute(reference, 1)),
            (_, Some(Key::Index(key))) => (Some(key.clone()), attribute(reference, 2)),
            _ => (None, None),
        };
        let Some(output) = output.and_then(|name| self.modules[target.0].outputs.position(name)) else {
            return Ok((Input::Slot(self.depend_on(Item::Close(call), reference)), 1));
        };
        self.dependencies.push(Dependency { target: Target::ChildOutput { call, output }, span: whole(reference) });
        let consumed = if key.is_some() { 1 } else { 2 };
        Ok((Input::ChildOutput { call, output, key }, consumed))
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
                r#"Reference to "count" in non-counted context"#,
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
                r#"Reference to "each" in context without for_each"#,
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
            "module" => Ok((Input::Fixed(self.module.path.as_str().into()), 1)),
            "root" => Ok((Input::Fixed(self.modules[0].path.as_str().into()), 1)),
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

    fn function(&mut self, name: &Ident) -> Option<u32> {
        let (provider, _) = name.text.strip_prefix("provider::")?.split_once("::")?;
        self.module.providers.iter().find(|declared| *declared == provider)?;
        let result = Unknown::new(Type::Dynamic, Origins::new(format!("{}()", name.text), Wait::Offline));
        Some(self.number(Input::Fixed(result.into())))
    }

    fn is_repeated(&self) -> bool {
        let repetition = match self.item {
            Some(Item::Resource(index)) => &self.module.resources[index].repetition,
            Some(Item::Call(index) | Item::Close(index)) => &self.module.calls[index].repetition,
            _ => return false,
        };
        matches!(self.part, Part::Value | Part::Rule(_))
            && repetition.expression().is_some()
            && !self.bound.iter().any(|name| name == "var" || name == "local")
    }

    fn is_console(&self) -> bool {
        self.is_console
    }
}

fn terraform(reference: &Reference) -> Found {
    match name(reference, "terraform.workspace")? {
        "workspace" => Ok((Input::Workspace, 1)),
        "applying" => Ok((Input::Applying, 1)),
        other => Err(invalid_attribute("terraform", other, &["workspace", "applying"])),
    }
}

/// The name in a step that is written `.name`.
pub(super) fn attribute<'a>(reference: &'a Reference, step: usize) -> Option<&'a str> {
    match &reference.steps.get(step)?.key {
        Key::Attr(name) => Some(name),
        _ => None,
    }
}

/// The name that must follow the root.
fn name<'a>(reference: &'a Reference, example: &str) -> Result<&'a str, Diagnostic> {
    attribute(reference, 0).ok_or_else(|| {
        let detail = format!("`{}` is not a value by itself. Follow it with a name, as in {example}.", reference.root);
        Diagnostic::error("Invalid reference", detail)
    })
}

/// From the root to the last constant step.
fn whole(reference: &Reference) -> Span {
    let last = reference.steps.iter().take_while(|step| !matches!(step.key, Key::Computed)).last();
    last.map_or(reference.span, |step| step.span)
}

pub(super) fn undeclared(kind: &str, name: &str) -> Diagnostic {
    Diagnostic::error(format!("Reference to undeclared {kind}"), format!("This module declares no {kind} {name:?}."))
}

fn invalid_attribute(root: &str, name: &str, valid: &[&str]) -> Diagnostic {
    let detail = format!("`{root}` has no attribute {name:?}. It has: {}.", valid.join(", "));
    Diagnostic::error(format!("Invalid {root:?} attribute"), detail)
}

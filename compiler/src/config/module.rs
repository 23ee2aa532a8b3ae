//! A module: everything that the files of one folder declare.

use std::sync::Arc;

use arcstr::ArcStr;
use hclvm_vm::diagnostic::{Code, Diagnostic};
use hclvm_vm::id::Id;
use hclvm_vm::semantics::Engine;
use hclvm_vm::source::{Source, Span};

use super::import::Imports;
use super::provider::ProviderBlock;
use super::removed::Removal;
use super::secrets::Secrets;
use super::{
    Arguments, Block, Body, Call, Check, Expression, Local, Moves, Named, Output, Repetition, Requirement, Resource,
    Rule, Variable,
};
use crate::address::{Address, Kind, Mode};

/// The declarations of one folder, however many times it is called.
#[derive(Debug, Default)]
pub struct Module {
    /// The folder, from the loader's working folder.
    pub path: ArcStr,
    /// The engine that it was read and compiled for.
    pub engine: Engine,
    /// Its configuration files.
    pub files: Vec<Arc<Source>>,
    /// Whether it is a copy that `terraform init` installed, or lies inside one.
    pub is_remote: bool,
    /// Whether a syntax error cost it a block or an argument, so that declarations may be missing.
    pub is_incomplete: bool,
    /// The `variable` blocks.
    pub variables: Named<Variable>,
    /// The entries of all `locals` blocks.
    pub locals: Named<Local>,
    /// The `resource`, `data`, `ephemeral` and `action` blocks, those inside checks included, by address.
    pub resources: Named<Resource>,
    /// The `module` blocks.
    pub calls: Named<Call>,
    /// The `output` blocks.
    pub outputs: Named<Output>,
    /// The `check` blocks.
    pub checks: Named<Check>,
    /// The `provider` and `import` blocks, each with its `for_each`. They are no nodes of the graph, but are linted.
    pub side_blocks: Vec<(Repetition, Arguments)>,
    /// The `provider` blocks, by what they configure.
    pub(crate) provider_blocks: Named<ProviderBlock>,
    /// Each `required_version`, with its place.
    pub required_versions: Vec<(ArcStr, Span)>,
    /// The entries of `required_providers`.
    pub(crate) providers: Vec<Requirement>,
    /// The `moved` blocks.
    pub(crate) moves: Moves,
    /// The `removed` blocks.
    pub(crate) removals: Vec<Removal>,
    /// The `import` blocks.
    pub(crate) imports: Imports,
    /// The values in its `backend` block.
    pub(crate) backend: Vec<Expression>,
    /// A word on each file of its folder that only another engine reads.
    pub(crate) skipped: Vec<Diagnostic>,
    /// Whether its folder has a `terragrunt.hcl` that Terragrunt has not acted on.
    pub(crate) is_terragrunt_unit: bool,
    /// The values that have a syntax error. Any other complaint about them is its echo.
    pub(crate) broken_values: Vec<Span>,
    pub(crate) secrets: Secrets,
}

/// One thing in a module that is evaluated as a whole, by its position among its kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Item {
    /// A variable's value and validations.
    Variable(Id<Variable>),
    /// A local value.
    Local(Id<Local>),
    /// All instances of a resource.
    Resource(Id<Resource>),
    /// The start of a module call, which decides its instances.
    Call(Id<Call>),
    /// An output.
    Output(Id<Output>),
    /// The assertions of a `check` block.
    Check(Id<Check>),
    /// The end of a module call, when all that is inside it is done.
    Close(Id<Call>),
}

pub(crate) const BLOCKS: &[&str] = &[
    "variable",
    "locals",
    "resource",
    "data",
    "ephemeral",
    "module",
    "output",
    "check",
    "terraform",
    "provider",
    "moved",
    "import",
    "removed",
    "action",
    "language",
];

impl Module {
    /// The variable with this name.
    pub fn variable(&self, name: &str) -> Option<&Variable> {
        self.variables.named(name)
    }

    /// The resource or call with this kind and name. The modules and the key of the address do not matter.
    pub(crate) fn block(&self, address: &Address) -> Option<Item> {
        match &address.kind {
            Kind::Module => self.calls.position(&address.name).map(Item::Call),
            Kind::Resource(mode, ty) => {
                self.resources.position(&[mode.prefix(), ty, ".", &address.name].concat()).map(Item::Resource)
            }
            _ => None,
        }
    }

    /// Whether a place is in one of its `.tf.json` files.
    pub(crate) fn is_json(&self, span: Span) -> bool {
        self.files.iter().any(|file| file.id() == span.file && file.name().ends_with(".json"))
    }

    /// Every item, in the order of their ordinals.
    pub fn items(&self) -> impl Iterator<Item = Item> + use<> {
        (self.variables.ids().map(Item::Variable))
            .chain(self.locals.ids().map(Item::Local))
            .chain(self.resources.ids().map(Item::Resource))
            .chain(self.calls.ids().map(Item::Call))
            .chain(self.outputs.ids().map(Item::Output))
            .chain(self.checks.ids().map(Item::Check))
            .chain(self.calls.ids().map(Item::Close))
    }

    /// How many items there are.
    pub(crate) fn item_count(&self) -> usize {
        self.counts().iter().sum()
    }

    /// An item's position among all items.
    pub(crate) fn ordinal(&self, item: Item) -> usize {
        let (kind, index) = match item {
            Item::Variable(index) => (0, index.index()),
            Item::Local(index) => (1, index.index()),
            Item::Resource(index) => (2, index.index()),
            Item::Call(index) => (3, index.index()),
            Item::Output(index) => (4, index.index()),
            Item::Check(index) => (5, index.index()),
            Item::Close(index) => (6, index.index()),
        };
        self.counts()[..kind].iter().sum::<usize>() + index
    }

    fn counts(&self) -> [usize; 7] {
        let Self { variables, locals, resources, calls, outputs, checks, .. } = self;
        [variables.len(), locals.len(), resources.len(), calls.len(), outputs.len(), checks.len(), calls.len()]
    }

    /// The address of an item, in the module instance or call path `within`.
    pub fn address(&self, within: Option<&Arc<Address>>, item: Item) -> Address {
        let (kind, name) = match item {
            Item::Variable(index) => (Kind::Variable, &self.variables[index].name),
            Item::Local(index) => (Kind::Local, &self.locals[index].name),
            Item::Resource(index) => (self.resources[index].kind(), &self.resources[index].name),
            Item::Call(index) | Item::Close(index) => (Kind::Module, &self.calls[index].name),
            Item::Output(index) => (Kind::Output, &self.outputs[index].name),
            Item::Check(index) => (Kind::Check, &self.checks[index].name),
        };
        Address::new(kind, &name.text).within(within)
    }

    /// Whether a span lies in a value that has a syntax error.
    pub(crate) fn is_broken_at(&self, span: Span) -> bool {
        self.broken_values.iter().any(|value| value.contains(span))
    }

    /// Where an item is declared.
    pub fn span(&self, item: Item) -> Span {
        match item {
            Item::Variable(index) => self.variables[index].span,
            Item::Local(index) => self.locals[index].name.span,
            Item::Resource(index) => self.resources[index].span,
            Item::Call(index) | Item::Close(index) => self.calls[index].span,
            Item::Output(index) => self.outputs[index].span,
            Item::Check(index) => self.checks[index].span,
        }
    }

    /// An item's conditions, preconditions first.
    pub fn rules(&self, item: Item) -> &[Rule] {
        match item {
            Item::Variable(index) => &self.variables[index].validations,
            Item::Resource(index) => &self.resources[index].rules,
            Item::Output(index) => &self.outputs[index].preconditions,
            Item::Check(index) => &self.checks[index].asserts,
            Item::Local(_) | Item::Call(_) | Item::Close(_) => &[],
        }
    }

    /// How many instances an item has.
    pub fn repetition(&self, item: Item) -> &Repetition {
        match item {
            Item::Resource(index) => &self.resources[index].repetition,
            Item::Call(index) | Item::Close(index) => &self.calls[index].repetition,
            _ => &Repetition::Single,
        }
    }

    /// The `enabled` argument of an item's `lifecycle` block.
    pub fn enabled(&self, item: Item) -> Option<&Expression> {
        match item {
            Item::Resource(index) => self.resources[index].enabled.as_ref(),
            Item::Call(index) | Item::Close(index) => self.calls[index].enabled.as_ref(),
            _ => None,
        }
    }

    /// Adds the declarations of a body, whose overrides are merged already.
    pub(super) fn declare(&mut self, mut body: Body, errors: &mut Vec<Diagnostic>) {
        for block in body.blocks.extract_if(.., |block| BLOCKS.contains(&block.kind.text.as_str())) {
            let labels: &[&str] = match block.kind.text.as_str() {
                "resource" | "data" | "ephemeral" | "action" => &["type", "name"],
                "variable" | "module" | "output" | "check" | "provider" => &["name"],
                _ => &[],
            };
            if block.has_labels(labels, errors) {
                self.declare_block(block, errors);
            }
        }
        body.finish(&[], BLOCKS, errors);
    }

    fn declare_block(&mut self, block: Block, errors: &mut Vec<Diagnostic>) {
        let span = block.header;
        let name = block.labels.last().map(|label| label.text.clone()).unwrap_or_default();
        match block.kind.text.as_str() {
            "variable" => {
                let variable = Variable::decode(block, errors);
                errors.extend(self.variables.add(name, span, variable, Code::DuplicateVariableDeclaration).err());
            }
            "module" => {
                let Some(call) = Call::decode(block, self.engine, errors) else { return };
                errors.extend(self.calls.add(name, span, call, Code::DuplicateModuleCall).err());
            }
            "output" => {
                let Some(output) = Output::decode(block, errors) else { return };
                errors.extend(self.outputs.add(name, span, output, Code::DuplicateOutputDefinition).err());
            }
            "check" => self.declare_check(block, errors),
            "locals" => self.declare_locals(block.body, errors),
            "moved" => self.moves.decode(block, self.engine, errors),
            "removed" => self.removals.extend(Removal::decode(block, errors)),
            "terraform" => self.declare_settings(block.body, errors),
            "resource" => self.declare_resource(Resource::decode(Mode::Managed, block, self.engine, errors), errors),
            "data" => self.declare_resource(Resource::decode(Mode::Data, block, self.engine, errors), errors),
            "ephemeral" => self.declare_resource(Resource::decode(Mode::Ephemeral, block, self.engine, errors), errors),
            "action" => self.declare_resource(Resource::decode(Mode::Action, block, self.engine, errors), errors),
            "provider" => {
                let (provider, code) = (ProviderBlock::decode(block, errors), Code::DuplicateProviderConfiguration);
                let repetition = provider.for_each.clone().map_or(Repetition::Single, Repetition::ForEach);
                self.side_blocks.push((repetition, provider.arguments.clone()));
                errors.extend(self.provider_blocks.add(provider.address().into(), span, provider, code).err());
            }
            "import" => {
                self.keep_import(block.body.clone());
                self.imports.decode(block, self.engine, errors);
            }
            _ => {}
        }
    }

    fn keep_import(&mut self, mut body: Body) {
        body.unescape();
        // These two hold addresses, and no values.
        body.arguments.retain(|argument| argument.name.text != "to" && argument.name.text != "provider");
        let unchecked = &mut Vec::new();
        self.side_blocks.push((Repetition::take(&mut body, unchecked), Arguments::decode(body, unchecked)));
    }

    fn declare_locals(&mut self, body: Body, errors: &mut Vec<Diagnostic>) {
        for local in body.arguments {
            errors.extend(
                self.locals
                    .add(local.name.text.clone(), local.name.span, local, Code::DuplicateLocalValueDefinition)
                    .err(),
            );
        }
        errors.extend(body.blocks.iter().map(|Block { kind, .. }| {
            let title = format!("Unexpected {:?} block", kind.text);
            Diagnostic::error(Code::UnexpectedBlock, "A locals block holds only `name = value` lines.")
                .titled(title)
                .at(kind.span)
        }));
    }

    fn declare_resource(&mut self, resource: Resource, errors: &mut Vec<Diagnostic>) {
        let (keyword, ty) = (resource.mode.keyword(), resource.ty.text.clone());
        let duplicate = self.resources.add(resource.address.clone(), resource.span, resource, Code::DuplicateResource);
        errors.extend(duplicate.err().map(|error| error.titled(format!("Duplicate {keyword} {ty:?} configuration"))));
    }

    fn declare_check(&mut self, mut block: Block, errors: &mut Vec<Diagnostic>) {
        for (position, data) in block.body.take_blocks("data").into_iter().enumerate() {
            if position > 0 {
                let detail = "A check block may hold one data block.";
                errors.push(Diagnostic::error(Code::MultipleDataResourceBlocks, detail).at(data.header));
            }
            if data.has_labels(&["type", "name"], errors) {
                let resource = Resource::decode_scoped(data, Id::new(self.checks.len()), self.engine, errors);
                self.declare_resource(resource, errors);
            }
        }
        let check = Check::decode(block, errors);
        let name = check.name.text.clone();
        let duplicate = self.checks.add(name.clone(), check.span, check, Code::DuplicateCheck);
        errors.extend(duplicate.err().map(|error| error.titled(format!("Duplicate check {name:?} configuration"))));
    }

    fn declare_settings(&mut self, mut body: Body, errors: &mut Vec<Diagnostic>) {
        let version = body.arguments.iter().find(|argument| argument.name.text == "required_version");
        let span = version.map(|argument| argument.value.span());
        self.required_versions.extend(body.take_text("required_version", errors).zip(span));
        // That of an override file comes last, and replaces the other whole.
        if let Some(backend) = body.take_blocks("backend").pop() {
            self.backend = backend.body.arguments.into_iter().map(|argument| argument.value).collect();
        }
        let providers = body.take_blocks("required_providers").into_iter().flat_map(|block| block.body.arguments);
        self.providers.extend(providers.map(Requirement::decode));
    }
}

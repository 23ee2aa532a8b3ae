//! A module: everything that the files of one folder declare.

use std::collections::hash_map::Entry;
use std::ops::{Deref, DerefMut};

use arcstr::ArcStr;
use foldhash::HashMap;
use hclvm_vm::diagnostic::Diagnostic;
use hclvm_vm::source::{FileId, Span};

use super::{Block, Body, Call, Check, Local, Mode, Output, Repetition, Resource, Rule, Variable};

/// Identifies a folder within one program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ModuleId(pub(crate) usize);

/// The declarations of one folder, however many times it is called.
#[derive(Debug, Default)]
pub struct Module {
    /// The folder, as `path.module` gives it.
    pub path: ArcStr,
    /// Its configuration files.
    pub files: Vec<FileId>,
    /// Whether it is a copy that `terraform init` installed, or lies inside one.
    pub is_remote: bool,
    /// Whether a file had a syntax error, so that declarations may be missing.
    pub is_incomplete: bool,
    /// The `variable` blocks.
    pub variables: Named<Variable>,
    /// The entries of all `locals` blocks.
    pub locals: Named<Local>,
    /// The `resource`, `data` and `ephemeral` blocks, those inside checks included, by address.
    pub resources: Named<Resource>,
    /// The `module` blocks.
    pub calls: Named<Call>,
    /// The `output` blocks.
    pub outputs: Named<Output>,
    /// The `check` blocks.
    pub checks: Named<Check>,
    /// Each `required_version`, with its place.
    pub required_versions: Vec<(ArcStr, Span)>,
    /// The local names in `required_providers`.
    pub providers: Vec<ArcStr>,
}

/// One thing in a module that is evaluated as a whole, by its position among its kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Item {
    /// A variable's value and validations.
    Variable(usize),
    /// A local value.
    Local(usize),
    /// All instances of a resource.
    Resource(usize),
    /// The start of a module call, which decides its instances.
    Call(usize),
    /// An output.
    Output(usize),
    /// The assertions of a `check` block.
    Check(usize),
    /// The end of a module call, when all that is inside it is done.
    Close(usize),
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
];

impl Module {
    /// The variable with this name.
    pub fn variable(&self, name: &str) -> Option<&Variable> {
        self.variables.named(name)
    }

    /// Every item, in the order of their [`Module::slot`]s.
    pub fn items(&self) -> impl Iterator<Item = Item> + use<> {
        let kinds: [fn(usize) -> Item; 7] =
            [Item::Variable, Item::Local, Item::Resource, Item::Call, Item::Output, Item::Check, Item::Close];
        kinds.into_iter().zip(self.counts()).flat_map(|(kind, count)| (0..count).map(kind))
    }

    /// How many items there are.
    pub fn item_count(&self) -> usize {
        self.counts().iter().sum()
    }

    /// An item's position among all items.
    pub fn slot(&self, item: Item) -> usize {
        let (kind, index) = match item {
            Item::Variable(index) => (0, index),
            Item::Local(index) => (1, index),
            Item::Resource(index) => (2, index),
            Item::Call(index) => (3, index),
            Item::Output(index) => (4, index),
            Item::Check(index) => (5, index),
            Item::Close(index) => (6, index),
        };
        self.counts()[..kind].iter().sum::<usize>() + index
    }

    fn counts(&self) -> [usize; 7] {
        let Self { variables, locals, resources, calls, outputs, checks, .. } = self;
        [variables.len(), locals.len(), resources.len(), calls.len(), outputs.len(), checks.len(), calls.len()]
    }

    /// An item's address behind a module path such as `module.app.`.
    pub fn address(&self, prefix: &str, item: Item) -> String {
        let (kind, name) = match item {
            Item::Variable(index) => ("var.", &self.variables[index].name.text),
            Item::Local(index) => ("local.", &self.locals[index].name.text),
            Item::Resource(index) => ("", &self.resources[index].address),
            Item::Call(index) | Item::Close(index) => ("module.", &self.calls[index].name.text),
            Item::Output(index) => ("output.", &self.outputs[index].name.text),
            Item::Check(index) => ("check.", &self.checks[index].name.text),
        };
        [prefix, kind, name].concat()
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
        let duplicate = match block.kind.text.as_str() {
            "variable" => (self.variables.add(name, span, Variable::decode(block, errors)))
                .map(|error| error("Duplicate variable declaration".into())),
            "module" => Call::decode(block, errors)
                .and_then(|call| self.calls.add(name, span, call))
                .map(|error| error("Duplicate module call".into())),
            "output" => Output::decode(block, errors)
                .and_then(|output| self.outputs.add(name, span, output))
                .map(|error| error("Duplicate output definition".into())),
            "check" => return self.declare_check(block, errors),
            "locals" => return self.declare_locals(block.body, errors),
            "terraform" => return self.declare_settings(block.body, errors),
            "resource" => return self.declare_resource(Resource::decode(Mode::Managed, block, errors), errors),
            "data" => return self.declare_resource(Resource::decode(Mode::Data, block, errors), errors),
            "ephemeral" => return self.declare_resource(Resource::decode(Mode::Ephemeral, block, errors), errors),
            _ => None,
        };
        errors.extend(duplicate);
    }

    fn declare_locals(&mut self, body: Body, errors: &mut Vec<Diagnostic>) {
        for local in body.arguments {
            let duplicate = self.locals.add(local.name.text.clone(), local.name.span, local);
            errors.extend(duplicate.map(|error| error("Duplicate local value definition".into())));
        }
        errors.extend(body.blocks.iter().map(|Block { kind, .. }| {
            let title = format!("Unexpected {:?} block", kind.text);
            Diagnostic::error(title, "A locals block holds only `name = value` lines.").at(kind.span)
        }));
    }

    fn declare_resource(&mut self, resource: Resource, errors: &mut Vec<Diagnostic>) {
        let (keyword, ty) = (resource.mode.keyword(), resource.ty.text.clone());
        let duplicate = self.resources.add(resource.address.clone(), resource.span, resource);
        errors.extend(duplicate.map(|error| error(format!("Duplicate {keyword} {ty:?} configuration"))));
    }

    fn declare_check(&mut self, mut block: Block, errors: &mut Vec<Diagnostic>) {
        for (position, data) in block.body.take_blocks("data").into_iter().enumerate() {
            if position > 0 {
                let detail = "A check block may hold one data block.";
                errors.push(Diagnostic::error("Multiple data resource blocks", detail).at(data.header));
            }
            if data.has_labels(&["type", "name"], errors) {
                let resource = Resource::decode_scoped(data, self.checks.len(), errors);
                self.declare_resource(resource, errors);
            }
        }
        let check = Check::decode(block, errors);
        let name = check.name.text.clone();
        let duplicate = self.checks.add(name.clone(), check.span, check);
        errors.extend(duplicate.map(|error| error(format!("Duplicate check {name:?} configuration"))));
    }

    fn declare_settings(&mut self, mut body: Body, errors: &mut Vec<Diagnostic>) {
        let version = body.arguments.iter().find(|argument| argument.name.text == "required_version");
        let span = version.map(|argument| argument.value.span());
        self.required_versions.extend(body.take_text("required_version", errors).zip(span));
        let providers = body.take_blocks("required_providers").into_iter().flat_map(|block| block.body.arguments);
        self.providers.extend(providers.map(|provider| provider.name.text));
    }
}

/// Declarations in source order, which can also be found by name.
#[derive(Debug)]
pub struct Named<T> {
    items: Vec<T>,
    positions: HashMap<ArcStr, (usize, Span)>,
}

impl<T> Named<T> {
    /// Where the declaration with this name is.
    pub fn position(&self, name: &str) -> Option<usize> {
        self.positions.get(name).map(|&(position, _)| position)
    }

    /// The declaration with this name.
    pub fn named(&self, name: &str) -> Option<&T> {
        self.position(name).map(|position| &self.items[position])
    }

    /// The names, in no order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.positions.keys().map(ArcStr::as_str)
    }

    /// Adds a declaration. If its name is taken, gives the error instead, which lacks only its title.
    pub(crate) fn add(
        &mut self,
        name: ArcStr,
        span: Span,
        item: T,
    ) -> Option<impl FnOnce(String) -> Diagnostic + use<T>> {
        match self.positions.entry(name) {
            Entry::Occupied(taken) => {
                let (detail, first) = (format!("{:?} is declared twice in this module.", taken.key()), taken.get().1);
                Some(move |title| Diagnostic::error(title, detail).at(span).label(first, "first declared here"))
            }
            Entry::Vacant(free) => {
                free.insert((self.items.len(), span));
                self.items.push(item);
                None
            }
        }
    }
}

impl<T> Default for Named<T> {
    fn default() -> Self {
        Self { items: Vec::new(), positions: HashMap::default() }
    }
}

impl<T> Deref for Named<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.items
    }
}

impl<T> DerefMut for Named<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.items
    }
}

impl<'a, T> IntoIterator for &'a Named<T> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.items.iter()
    }
}

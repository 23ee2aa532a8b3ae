//! The schema of each resource in a program.

use std::sync::{Arc, OnceLock};

use foldhash::{HashMap, HashSet};
use hclvm_vm::diagnostic::{Code, Diagnostic};
use hclvm_vm::source::Span;
use hclvm_vm::types::Type;
use hclvm_vm::value::Shape;

use super::catalog::{Candidate, Catalog, Fit, stale_snapshot};
use super::conformity::{Checker, ProviderUses};
use super::link::without_echoes;
use super::{Linked, PathId, Program};
use crate::address::Mode;
use crate::config::schema::{Schema, Signature, looks_secret};
use crate::config::{Argument, Arguments, Module, ProviderBlock, Resource};
use crate::syntax::ast::Expr;

/// What a resource is held to.
#[derive(Clone)]
pub(crate) struct Binding {
    pub schema: Arc<Schema>,
    /// Where the schema is from.
    pub candidate: Candidate,
}

/// What a `provider` block is held to. Its faults count only in a run that uses it.
pub(crate) struct ProviderBinding {
    pub binding: Option<Binding>,
    pub faults: Vec<Diagnostic>,
}

/// The schemas of a program's providers.
#[derive(Default)]
pub(crate) struct Schemas {
    /// By source, the best first.
    candidates: HashMap<String, Vec<Candidate>>,
    /// The names of attributes that linking has reported as lacking from a schema that is not exact.
    reported: HashSet<String>,
    /// What a test raises, and anything else only doubts.
    test_errors: Vec<Diagnostic>,
    /// For each kind of object in such a schema: where its names are stored, and the schema's origin.
    inexact: OnceLock<HashMap<usize, Candidate>>,
}

impl Schemas {
    /// Finds a schema for each resource of these modules, and holds them to it.
    pub(super) fn bind(catalog: &Catalog, modules: &mut [Linked], found: &mut Vec<Diagnostic>) -> Self {
        let mut schemas = Self::default();
        for module in modules.iter() {
            let of_resources = module.resources.iter().map(Resource::provider_name);
            let compiled = &module.folder.compiled;
            let uses = compiled.providers.iter().map(|block| &block.uses).chain([&compiled.uses]);
            let of_calls = uses.flat_map(|uses| &uses.calls).map(|call| call.provider.to_string());
            for source in of_resources.chain(of_calls).map(|name| module.provider_source(&name)) {
                schemas
                    .candidates
                    .entry(source)
                    .or_insert_with_key(|source| catalog.candidates(source, modules, found));
            }
        }
        found.extend(catalog.error());
        let mut by_type: HashMap<_, Option<Binding>> = HashMap::default();
        let mut has_other_names = false;
        for module in modules.iter_mut() {
            let bind = |resource: &Resource| {
                let key = (module.provider_source(&resource.provider_name()), resource.mode, resource.ty.text.clone());
                by_type.entry(key).or_insert_with_key(|(source, ..)| schemas.find(source, resource, found)).clone()
            };
            module.bindings = module.resources.iter().map(bind).collect();
            let blocks = module.provider_blocks.iter().zip(&module.folder.compiled.providers);
            module.provider_bindings = blocks
                .map(|(block, it)| schemas.bind_provider(module, block, &it.uses, module.is_json(block.span)))
                .collect();
            if !module.is_incomplete {
                let mut checker = Checker::new(&schemas, module);
                checker.resources();
                checker.uses(&module.folder.compiled.uses);
                has_other_names |= checker.has_other_names;
                let Checker { found: errors, test_errors, lacking, .. } = checker;
                found.extend(without_echoes(module, errors));
                schemas.test_errors.extend(without_echoes(module, test_errors));
                schemas.reported.extend(lacking);
            }
        }
        // A release with other names may have other limits too, as when a new argument can stand for a required one.
        if has_other_names {
            schemas.test_errors.clear();
            let bindings = modules.iter_mut().flat_map(|module| {
                module.bindings.iter_mut().chain(module.provider_bindings.iter_mut().map(|it| &mut it.binding))
            });
            let candidates =
                bindings.flatten().map(|it| &mut it.candidate).chain(schemas.candidates.values_mut().flatten());
            candidates.for_each(Candidate::suspect_other_release);
        }
        schemas
    }

    fn bind_provider(
        &self,
        module: &Linked,
        block: &ProviderBlock,
        uses: &ProviderUses,
        is_json: bool,
    ) -> ProviderBinding {
        let (mut checker, mut binding) = (Checker::new(self, module), None);
        checker.is_in_json = is_json;
        if let Some(candidate) = self.whole(module, &block.name) {
            match candidate.provider().configuration(|name| block.arguments.configures(name)) {
                Ok(schema) => binding = schema.map(|schema| Binding { schema, candidate: candidate.clone() }),
                Err(cause) => checker.found.extend(candidate.file().map(|file| file.fault(&cause).at(block.span))),
            }
        }
        binding.iter().for_each(|binding| checker.provider(block, binding));
        checker.uses(uses);
        binding.iter_mut().filter(|_| checker.has_other_names).for_each(|it| it.candidate.suspect_other_release());
        let faults = without_echoes(module, block.errors.iter().cloned().chain(checker.found)).collect();
        ProviderBinding { binding, faults }
    }

    /// The best schema of a provider that has its configuration and its identities too.
    pub fn whole(&self, module: &Module, name: &str) -> Option<&Candidate> {
        self.candidates.get(&module.provider_source(name))?.iter().find(|candidate| candidate.provider().is_whole())
    }

    fn find(&self, source: &str, resource: &Resource, found: &mut Vec<Diagnostic>) -> Option<Binding> {
        let (mode, ty) = (resource.mode, &resource.ty);
        // No release that has `store` could be asked for its schema. One that lacks it has refused it already.
        if ty.text == "terraform_data" && resource.arguments.configures("store") {
            return None;
        }
        for candidate in &self.candidates[source] {
            let provider = candidate.provider();
            match (provider.schema(mode, &ty.text), candidate.file()) {
                (Ok(Some(schema)), _) => return Some(Binding { schema, candidate: candidate.clone() }),
                (Err(cause), file) => found.extend(file.map(|file| file.fault(&cause).at(ty.span))),
                (Ok(None), Some(file)) if file.is_snapshot => {
                    found.push(
                        stale_snapshot(format!("{} has no {}{}.", file.name, mode.prefix(), ty.text)).at(ty.span),
                    );
                    continue;
                }
                (Ok(None), _) => {
                    let code = if mode == Mode::Data { Code::InvalidDataSource } else { Code::InvalidResourceType };
                    let detail = format!("The provider {source} has no {} type {:?}.", mode.keyword(), ty.text);
                    let (error, names) = (Diagnostic::error(code, detail).at(ty.span), provider.type_names(mode));
                    found.push(candidate.unknown_name(error.suggest(&ty.text, names.iter().map(String::as_str))));
                }
            }
            break;
        }
        None
    }

    /// The best schema of the provider that has this name in a module.
    pub fn of_provider(&self, module: &Module, name: &str) -> Option<&Candidate> {
        self.candidates.get(&module.provider_source(name))?.first()
    }

    /// The signature of `provider::NAME::FUNCTION` in a module.
    pub fn signature(&self, module: &Module, name: &str, function: &str) -> Option<Signature> {
        let candidate = self.of_provider(module, name).filter(|candidate| candidate.fit != Fit::Near)?;
        candidate.provider().signature(function).ok()?
    }
}

impl Linked {
    /// Whether it calls a function of the provider that it knows by this name.
    pub(crate) fn calls_provider(&self, name: &str) -> bool {
        self.folder.compiled.uses.calls.iter().any(|call| call.provider == name)
    }

    /// The arguments of its resources and providers that may spell out a secret.
    pub(super) fn secret_arguments(&self) -> Vec<Span> {
        let mut spans = Vec::new();
        for (resource, binding) in self.resources.iter().zip(&self.bindings) {
            add_secret_arguments(&resource.arguments, binding.as_ref().map(|it| &*it.schema), &mut spans);
            spans.extend(resource.provisioning.iter().filter(|it| it.is_secret).map(|it| it.value.span()));
        }
        for (block, ProviderBinding { binding, .. }) in self.provider_blocks.iter().zip(&self.provider_bindings) {
            binding.iter().for_each(|it| add_secret_arguments(&block.arguments, Some(&it.schema), &mut spans));
            spans.extend(block.credentials());
        }
        spans
    }
}

fn add_secret_arguments(arguments: &Arguments, schema: Option<&Schema>, spans: &mut Vec<Span>) {
    for Argument { name, value } in arguments.attributes.iter().filter(|it| !it.value.is_dotted_name()) {
        let is_secret = match schema.and_then(|schema| schema.member(&name.text)) {
            Some(member) => member.may_hold_secret(),
            // A name that a schema lacks may be a secret's, misspelt or of another release.
            None => {
                let may_have_secret = schema.is_none_or(|schema| schema.has_sensitive || schema.has_write_only);
                matches!(value.node(), Expr::String(_)) && may_have_secret && looks_secret(&name.text)
            }
        };
        spans.extend(is_secret.then(|| value.span()));
    }
    for block in &arguments.blocks {
        let nested = schema.and_then(|schema| schema.member(&block.kind.text)?.as_blocks());
        add_secret_arguments(&block.arguments, nested.map(|nested| &*nested.schema), spans);
    }
}

impl Candidate {
    /// An error about a name that this schema lacks. Unless the schema is exact, it is only a doubt.
    pub(crate) fn unknown_name(&self, error: Diagnostic) -> Diagnostic {
        if self.fit == Fit::Exact { error } else { self.doubt(error) }
    }

    /// An error about a type, a nesting or a limit in this schema. Unless the schema binds, it is only a doubt.
    pub(crate) fn breach(&self, error: Diagnostic, is_test: bool) -> Diagnostic {
        if self.binds(is_test) { error } else { self.doubt(error) }
    }

    fn suspect_other_release(&mut self) {
        if self.fit == Fit::Likely {
            self.fit = Fit::Near;
        }
    }

    pub(crate) fn binds(&self, is_test: bool) -> bool {
        self.fit == Fit::Exact || (self.fit == Fit::Likely && is_test)
    }

    /// The warning that stands for an error which another release may not have.
    pub(crate) fn doubt(&self, error: Diagnostic) -> Diagnostic {
        let (source, version) = (&self.provider().source, self.provider().version.as_deref().unwrap_or_default());
        let detail = format!("{} That holds for {source} {version}, and yours may differ.", error.detail);
        let cure = "`terraform providers schema -json | hclvm schemas` decides it.";
        let hint = error.hint.map_or_else(|| cure.to_owned(), |hint| format!("{hint} Or {cure}"));
        Diagnostic { span: error.span, ..Diagnostic::warning(Code::SchemaMayDiffer, detail).hint(hint) }
    }
}

impl Program {
    /// The errors that it has only under test. Its diagnostics have a doubt for each.
    pub(crate) fn test_errors(&self) -> &[Diagnostic] {
        &self.schemas.test_errors
    }

    /// The sources of the providers that have a resource with no schema.
    pub(crate) fn providers_without_schema(&self) -> impl Iterator<Item = String> {
        self.modules.iter().flat_map(|module| {
            let unbound = module.resources.iter().zip(&module.bindings).filter(|(_, binding)| binding.is_none());
            unbound.map(|(resource, _)| module.provider_source(&resource.provider_name()))
        })
    }

    /// The origin of the schema that objects with these names are of, unless that is exact.
    pub(crate) fn inexact_schema(&self, shape: &Shape) -> Option<&Candidate> {
        self.inexact_shapes().get(&identity(shape))
    }

    /// Whether linking has raised a doubt at this place.
    pub(crate) fn is_doubted(&self, span: Span) -> bool {
        let doubts = self.diagnostics.iter().filter(|it| it.code == Code::SchemaMayDiffer);
        doubts.filter_map(|doubt| doubt.span).any(|doubt| doubt.contains(span) || span.contains(doubt))
    }

    pub(crate) fn has_inexact_schemas(&self) -> bool {
        !self.inexact_shapes().is_empty()
    }

    fn inexact_shapes(&self) -> &HashMap<usize, Candidate> {
        self.schemas.inexact.get_or_init(|| {
            let mut inexact = HashMap::default();
            for binding in self.modules.iter().flat_map(|module| &module.bindings).flatten() {
                if binding.candidate.fit != Fit::Exact {
                    add_shapes(binding.schema.ty(), &binding.candidate, &mut inexact);
                }
            }
            inexact
        })
    }

    /// What a test file's `provider` block is held to.
    pub(crate) fn bind_provider(&self, block: &ProviderBlock, is_json: bool) -> ProviderBinding {
        self.schemas.bind_provider(self.linked(PathId::ROOT), block, &ProviderUses::default(), is_json)
    }

    /// The errors in what an expression from outside the configuration asks of providers.
    pub(crate) fn check_uses(&self, path: PathId, uses: &ProviderUses) -> Vec<Diagnostic> {
        let mut checker = Checker::new(&self.schemas, self.linked(path));
        checker.uses(uses);
        // A doubt is raised when the expression runs.
        checker.found.into_iter().filter(Diagnostic::is_error).collect()
    }

    /// Whether objects with these names are of a schema that is not exact, so that they may have `name` too.
    /// If so, `warn` is given the doubt, unless linking has raised it.
    pub(crate) fn may_have_attribute(
        &self,
        shape: &Shape,
        name: &str,
        span: Span,
        warn: impl FnOnce(Diagnostic),
    ) -> bool {
        let Some(candidate) = self.inexact_schema(shape) else { return false };
        if !self.schemas.reported.contains(name) {
            warn(candidate.doubt(no_such_attribute(shape, name).at(span)));
        }
        true
    }
}

pub(crate) fn index_into_set() -> Diagnostic {
    let error =
        Diagnostic::error(Code::InvalidIndex, "The provider holds this as a set, whose elements have no index.");
    error.hint("Use `one()`, or a `for` with an `if`.".to_owned())
}

pub(super) fn no_such_attribute(shape: &Shape, name: &str) -> Diagnostic {
    let detail = format!("The provider gives this object no attribute {name:?}.");
    Diagnostic::error(Code::UnsupportedAttribute, detail).suggest(name, shape.names())
}

/// Every object of a schema shares its names with the schema's own type.
fn identity(shape: &Shape) -> usize {
    shape.keys().as_ptr().addr()
}

fn add_shapes(ty: &Type, candidate: &Candidate, shapes: &mut HashMap<usize, Candidate>) {
    if let Type::Object(object) = ty
        && (object.types().is_empty() || shapes.insert(identity(object.shape()), candidate.clone()).is_some())
    {
        return;
    }
    for part in ty.parts() {
        add_shapes(part, candidate, shapes);
    }
}

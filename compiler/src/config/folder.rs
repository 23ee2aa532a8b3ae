//! Which files of a folder are configuration, and how they become a module.

use std::io;

use arcstr::ArcStr;
use hclvm_vm::diagnostic::Diagnostic;
use hclvm_vm::semantics::Engine;
use hclvm_vm::source::{Source, Span};

use super::file::{File, ParsedFile};
use super::provisioner::check_provisioners;
use super::{Argument, Body, FileKind, FileName, Loader, Module, Selection, check_dialect, loader, overrides, secrets};
use crate::workers;

/// The configuration files of one folder, read and not yet parsed.
pub(crate) struct FolderText {
    path: ArcStr,
    is_remote: bool,
    engine: Engine,
    /// In the order of their names, and then the loader's replacements.
    files: Vec<(File, Role)>,
    /// The files that could not be read.
    errors: Vec<Diagnostic>,
    /// A word on each file that only another engine reads.
    skipped: Vec<Diagnostic>,
    is_terragrunt_unit: bool,
}

/// How the blocks of a file join those of the others.
#[derive(Clone, Copy)]
enum Role {
    Ordinary,
    Override,
    /// See [`Loader::replacements`].
    Replacement,
}

/// The role of a file with this name, if it is configuration.
fn role(name: &str) -> Option<Role> {
    let stem = FileName::parse(name)?.stem;
    Some(if stem == "override" || stem.ends_with("_override") { Role::Override } else { Role::Ordinary })
}

/// A module, and what is wrong with it.
pub(crate) struct Decoded {
    pub module: Module,
    /// What kept a file from being read or parsed.
    pub syntax_errors: Vec<Diagnostic>,
    /// What is wrong with its blocks.
    pub errors: Vec<Diagnostic>,
}

impl FolderText {
    pub fn read(loader: &dyn Loader, path: &ArcStr, is_remote: bool, engine: Engine) -> io::Result<Self> {
        let names = loader.list(path)?;
        let has = |wanted: &str| names.iter().any(|name| name == wanted);
        // Terragrunt leaves the second file in the copy that it runs in, where it passes the inputs on.
        let is_terragrunt_unit = has("terragrunt.hcl") && !has(".terragrunt-module-manifest");
        let Selection { names, skipped } = Selection::new(path, names, FileKind::Configuration, engine);
        let mut text = Self { skipped, is_terragrunt_unit, ..Self::empty(path, is_remote, engine) };
        for (name, role) in names.iter().filter_map(|name| Some((name, role(name)?))) {
            match File::read(loader, &loader::join(path, name)) {
                Ok(file) => text.files.push((file, role)),
                Err(error) => text.errors.push(error),
            }
        }
        for (name, blocks) in loader.replacements(path) {
            text.files.push((File { source: Source::shared(name, blocks), is_utf8: true }, Role::Replacement));
        }
        Ok(text)
    }

    pub fn empty(path: &ArcStr, is_remote: bool, engine: Engine) -> Self {
        let (files, errors, skipped) = Default::default();
        Self { path: path.clone(), is_remote, engine, files, errors, skipped, is_terragrunt_unit: false }
    }

    pub fn bytes(&self) -> usize {
        self.files.iter().map(|(file, _)| file.source.text().len()).sum()
    }

    /// Whether decoding it would give `module` again.
    pub fn is_text_of(&self, module: &Module) -> bool {
        let texts = self.files.iter().map(|(file, _)| (file.source.name(), file.source.text()));
        self.errors.is_empty()
            && !module.is_incomplete
            && (&self.skipped, self.is_terragrunt_unit) == (&module.skipped, module.is_terragrunt_unit)
            && texts.eq(module.files.iter().map(|it| (it.name(), it.text())))
    }

    pub fn decode(&self) -> Decoded {
        let mut module = Module {
            path: self.path.clone(),
            is_remote: self.is_remote,
            engine: self.engine,
            skipped: self.skipped.clone(),
            is_terragrunt_unit: self.is_terragrunt_unit,
            ..Module::default()
        };
        module.is_incomplete = !self.errors.is_empty();
        let (mut syntax_errors, mut errors) = (self.errors.clone(), Vec::new());
        let (mut body, mut patches, mut replacements) = (Body::default(), Vec::new(), Vec::new());
        let all_parsed = workers::map(&self.files, self.bytes(), |(file, _)| file.parse());
        for ((file, role), ParsedFile { parsed, broken_values }) in self.files.iter().zip(all_parsed) {
            module.files.push(file.source.clone());
            module.is_incomplete |= !parsed.is_whole;
            module.broken_values.extend(broken_values);
            module.secrets.spans.extend(secrets::marked_literals(&file.source));
            syntax_errors.extend(parsed.diagnostics);
            check_dialect(&parsed.root, FileKind::Configuration, self.engine, &mut errors);
            check_provisioners(&parsed.root, self.engine, &mut errors);
            match role {
                Role::Override => patches.push(parsed.root),
                Role::Replacement => replacements.push(parsed.root),
                Role::Ordinary => {
                    body.arguments.extend(parsed.root.arguments);
                    body.blocks.extend(parsed.root.blocks);
                }
            }
        }
        let possible_secrets = possible_secrets(patches.iter().chain(&replacements).chain([&body]));
        patches.into_iter().for_each(|patch| overrides::apply(&mut body, patch, &mut errors));
        replacements.into_iter().for_each(|blocks| overrides::replace(&mut body, blocks, &module.files));
        module.declare(body, &mut errors);
        secrets::find_in_broken_blocks(&mut module, &syntax_errors);
        for (name, span) in possible_secrets {
            if module.variable(&name).is_some_and(|variable| variable.is_secret()) {
                module.secrets.spans.push(span);
            }
        }
        Decoded { module, syntax_errors, errors }
    }
}

/// Each value in a variable's block that is a secret if the variable is, with the variable's name.
///
/// That is every default as written, even one that is overridden, misspelt or inside the type.
fn possible_secrets<'a>(bodies: impl Iterator<Item = &'a Body>) -> Vec<(ArcStr, Span)> {
    let mut found = Vec::new();
    for block in bodies.flat_map(|body| &body.blocks).filter(|block| block.kind.text == "variable") {
        let Some(name) = block.labels.first() else { continue };
        for Argument { name: argument, value } in &block.body.arguments {
            let spans = match argument.text.as_str() {
                "description" | "sensitive" | "ephemeral" | "nullable" | "const" | "deprecated" => Vec::new(),
                "type" => value.optional_defaults().map(|default| value.ast.span(default)).collect(),
                _ => vec![value.span()],
            };
            found.extend(spans.into_iter().map(|span| (name.text.clone(), span)));
        }
    }
    found
}

//! Loads a module and all that it calls, one level of calls at a time. Each folder is read once.

use arcstr::ArcStr;
use foldhash::HashMap;
use hclvm_vm::diagnostic::{Diagnostic, did_you_mean};
use hclvm_vm::limits::Halt;
use hclvm_vm::source::{Sources, Span};

use super::body::missing_argument;
use super::source::{Installed, Location};
use super::{Body, Call, Loader, Module, ModuleId, file, loader, overrides, secrets};
use crate::workers;

/// Links to folders can make a small tree endless.
const MOST_FOLDERS: usize = 10_000;

/// Every module of a tree, the root first.
pub(crate) struct Loaded {
    pub modules: Vec<Module>,
    pub sources: Sources,
    pub diagnostics: Vec<Diagnostic>,
}

pub(crate) fn load(loader: &dyn Loader, root: &str, key_prefix: &str, sources: Sources) -> Loaded {
    let loaded = Loaded { modules: Vec::new(), sources, diagnostics: Vec::new() };
    let mut folders = Folders {
        loader,
        loaded,
        by_path: HashMap::default(),
        call_paths: Vec::new(),
        installed: Installed::new(loader, key_prefix),
        absent: Vec::new(),
    };
    if folders.open(loader::join(".", root).into(), String::new(), None).is_none() {
        folders.loaded.modules.push(Module::default());
        return folders.loaded;
    }
    let mut done = 0;
    while done < folders.loaded.modules.len() {
        let level = done..folders.loaded.modules.len();
        done = level.end;
        folders.loaded.decode(level.start);
        level.for_each(|index| folders.open_calls(index));
    }
    folders.note_absent();
    folders.loaded.bind_arguments();
    let Loaded { modules, sources, diagnostics } = &mut folders.loaded;
    secrets::conceal_in_broken_blocks(modules, diagnostics, sources);
    folders.loaded
}

struct Folders<'a> {
    loader: &'a dyn Loader,
    loaded: Loaded,
    by_path: HashMap<ArcStr, ModuleId>,
    /// For each module, the names of the calls that first led to it, each followed by a dot.
    call_paths: Vec<String>,
    installed: Installed<'a>,
    /// The calls of modules that are not on this machine.
    absent: Vec<(String, Span)>,
}

impl Folders<'_> {
    /// Reads a folder's files, unless they have been read already.
    fn open(&mut self, path: ArcStr, call_path: String, source: Option<Span>) -> Option<ModuleId> {
        if let Some(&id) = self.by_path.get(&path) {
            return Some(id);
        }
        let Loaded { modules, sources, diagnostics } = &mut self.loaded;
        let names = match self.loader.list(&path) {
            _ if modules.len() == MOST_FOLDERS => {
                Err(Halt::Fixed("The calls reach more than 10,000 folders.").diagnostic())
            }
            Ok(names) => Ok(names),
            Err(error) => {
                let folder = if path == "." { "The root module's folder" } else { &path };
                Err(Diagnostic::error("Unreadable module directory", format!("{folder} cannot be read: {error}.")))
            }
        };
        let names = names.map_err(|error| diagnostics.push(Diagnostic { span: source, ..error })).ok()?;
        let (id, known) = (ModuleId(modules.len()), diagnostics.len());
        let files = file::read_all(self.loader, &path, names, sources, diagnostics);
        modules.push(Module {
            path: path.clone(),
            files,
            is_incomplete: diagnostics.len() > known,
            ..Module::default()
        });
        self.call_paths.push(call_path);
        self.by_path.insert(path, id);
        Some(id)
    }

    fn open_calls(&mut self, caller: usize) {
        for index in 0..self.loaded.modules[caller].calls.len() {
            let module = &self.loaded.modules[caller];
            let call = &module.calls[index];
            let (call_path, span) = (format!("{}{}", self.call_paths[caller], call.name.text), call.source.span());
            let (text, path, is_remote) = match Location::of(module, call, &call_path, &self.installed) {
                Ok(Location::Local { source, path }) => (source, path, module.is_remote),
                Ok(Location::Installed { source, path }) => (source, path, true),
                Ok(Location::Absent) => {
                    self.absent.push((format!("module.{}", call_path.replace('.', ".module.")), span));
                    continue;
                }
                Err(errors) => {
                    self.loaded.diagnostics.extend(errors);
                    continue;
                }
            };
            let known = self.loaded.modules.len();
            let target = self.open(path.into(), call_path + ".", Some(span));
            self.loaded.modules[known..].iter_mut().for_each(|opened| opened.is_remote = is_remote);
            let call = &mut self.loaded.modules[caller].calls[index];
            (call.target, call.source_text) = (target, text);
        }
    }

    fn note_absent(&mut self) {
        const LISTED: usize = 5;
        let Some(&(_, span)) = self.absent.first() else { return };
        let names: Vec<&str> = self.absent.iter().take(LISTED).map(|(name, _)| name.as_str()).collect();
        let more = self.absent.get(LISTED..).filter(|rest| !rest.is_empty());
        let more = more.map(|rest| format!(" and {} more", rest.len())).unwrap_or_default();
        let detail = format!(
            "There is no current copy of {}{more}: outputs are unknown, and conditions inside are not checked.",
            names.join(", ")
        );
        let hint = "`terraform get` installs modules, and needs no provider.".to_owned();
        self.loaded.diagnostics.push(Diagnostic::note("Module not installed", detail).at(span).hint(hint));
    }
}

impl Loaded {
    /// Parses and decodes the modules from `first` on.
    fn decode(&mut self, first: usize) {
        let Self { modules, sources, diagnostics } = self;
        let files: Vec<_> = modules[first..].iter().flat_map(|module| module.files.iter().copied()).collect();
        let bytes = files.iter().map(|&id| sources.get(id).text().len()).sum();
        let mut parsed = workers::map(&files, bytes, |&id| file::parse_file(id, sources.get(id))).into_iter();
        for module in &mut modules[first..] {
            let (mut body, mut patches, mut errors) = (Body::default(), Vec::new(), Vec::new());
            let mut pasted = Vec::new();
            for (&id, (part, syntax_errors)) in module.files.iter().zip(&mut parsed) {
                module.is_incomplete |= syntax_errors.iter().any(Diagnostic::is_error);
                diagnostics.extend(syntax_errors);
                secrets::conceal_marked_literals(sources, id);
                if file::is_override(sources.get(id).name()) {
                    patches.push(part);
                } else if sources.get(id).name() == file::PASTED {
                    pasted.push(part);
                } else {
                    body.arguments.extend(part.arguments);
                    body.blocks.extend(part.blocks);
                }
            }
            let defaults = defaults(patches.iter().chain(&pasted).chain([&body]));
            patches.into_iter().for_each(|patch| overrides::apply(&mut body, patch, &mut errors));
            pasted.into_iter().for_each(|blocks| overrides::paste(&mut body, blocks));
            module.declare(body, &mut errors);
            for (name, span) in defaults {
                if module.variable(&name).is_some_and(|variable| variable.is_secret()) {
                    sources.conceal(span);
                }
            }
            // After a syntax error, most other complaints are its echoes.
            if !module.is_incomplete {
                diagnostics.extend(errors);
            }
        }
    }

    /// Matches each call's arguments with the variables of the module that it calls.
    fn bind_arguments(&mut self) {
        for caller in 0..self.modules.len() {
            for index in 0..self.modules[caller].calls.len() {
                let call = &self.modules[caller].calls[index];
                let Some(ModuleId(target)) = call.target else { continue };
                let (bindings, errors) = bind(call, &self.modules[target], &mut self.sources);
                if !self.modules[caller].is_incomplete && !self.modules[target].is_incomplete {
                    self.diagnostics.extend(errors);
                }
                self.modules[caller].calls[index].bindings = bindings;
            }
        }
    }
}

/// Every variable default as written, even one that is overridden or declared twice: it may be a secret.
fn defaults<'a>(bodies: impl Iterator<Item = &'a Body>) -> Vec<(ArcStr, Span)> {
    bodies
        .flat_map(|body| &body.blocks)
        .filter(|block| block.kind.text == "variable")
        .filter_map(|block| {
            let default = block.body.arguments.iter().find(|argument| argument.name.text == "default")?;
            Some((block.labels.first()?.text.clone(), default.value.span()))
        })
        .collect()
}

fn bind(call: &Call, child: &Module, sources: &mut Sources) -> (Vec<Option<usize>>, Vec<Diagnostic>) {
    let (mut bindings, mut errors) = (vec![None; child.variables.len()], Vec::new());
    for (position, argument) in call.arguments.iter().enumerate() {
        let Some(variable) = child.variables.position(&argument.name.text) else {
            let hint = did_you_mean(&argument.name.text, child.variables.names());
            let detail = format!("The module in {} has no variable {:?}.", call.source_text, argument.name.text);
            errors.push(Diagnostic::error("Unsupported argument", detail).at(argument.name.span).hint(hint));
            continue;
        };
        bindings[variable] = Some(position);
        if child.variables[variable].is_secret() {
            sources.conceal(argument.value.span());
        }
    }
    // A wrong path is one mistake, however many arguments it strands.
    if child.files.is_empty() {
        errors.truncate(1);
        errors.iter_mut().for_each(|error| error.hint = Some("That folder has no .tf or .tf.json files.".to_owned()));
    }
    for (variable, _) in child.variables.iter().zip(&bindings).filter(|(_, binding)| binding.is_none()) {
        if variable.default.is_none() {
            let error = missing_argument("module", &variable.name.text).at(call.span);
            errors.push(error.label(variable.span, "this variable has no default"));
        }
    }
    (bindings, errors)
}

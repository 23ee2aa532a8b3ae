//! Follows a module's calls, one level at a time, and joins the folders that they reach into a program.

use std::sync::Arc;

use arcstr::ArcStr;
use foldhash::{HashMap, HashSet};
use hclvm_vm::diagnostic::{Code, Diagnosed, Diagnostic};
use hclvm_vm::id::Id;
use hclvm_vm::limits::Halt;
use hclvm_vm::source::{Sources, Span};
use hclvm_vm::stack;

use super::catalog::Catalog;
use super::library::Opened;
use super::{Callee, Graph, Library, Linked, ModuleId, Program, Schemas, move_cycle, refactoring};
use crate::address::{Address, Kind};
use crate::boundary::is_refusal;
use crate::config::{
    self, Argument, Call, Early, FolderText, Installed, Loader, Location, Module, Variable, missing_argument,
};
use crate::workers;

/// Links to folders can make a small tree endless.
const MOST_FOLDERS: usize = 10_000;

/// Where a program starts. Both folders are paths of the loader.
pub(super) struct Root<'a> {
    pub folder: &'a str,
    /// The folder in which Terraform would run.
    pub base: &'a str,
    /// What the keys of its installed modules start with.
    pub key_prefix: &'a str,
}

pub(super) fn program(library: &Library, loader: &dyn Loader, root: Root) -> Arc<Program> {
    let (folder, base) = (ArcStr::from(config::join(".", root.folder)), config::join(".", root.base));
    let installed = Installed::new(loader, &base, root.key_prefix);
    let (modules, opened, by_path, first_calls, first_callers, absent, diagnostics) = Default::default();
    let mut linker = Linker {
        library,
        loader,
        base: &base,
        installed,
        modules,
        opened,
        by_path,
        first_calls,
        first_callers,
        absent,
        diagnostics,
    };
    stack::ensure(|| {
        if let Err(error) = linker.open(folder.clone(), false, None) {
            linker.diagnostics.push(error);
            linker.opened.push(Opened::Read(FolderText::empty(&folder, false, library.choice.engine)));
        }
        while !linker.opened.is_empty() {
            let first = linker.modules.len();
            linker.compile_opened();
            (first..linker.modules.len()).for_each(|caller| linker.open_calls(caller));
        }
        Arc::new(linker.finish(base.as_str().into()))
    })
}

struct Linker<'a> {
    library: &'a Library,
    loader: &'a dyn Loader,
    /// The folder in which Terraform would run.
    base: &'a str,
    installed: Installed<'a>,
    modules: Vec<Linked>,
    /// The folders of the next level, whose ids follow those of `modules`.
    opened: Vec<Opened>,
    by_path: HashMap<ArcStr, ModuleId>,
    /// For each module, the call that first led to it.
    first_calls: Vec<Option<Arc<Address>>>,
    /// For each module but the root, where that call is.
    first_callers: HashMap<ModuleId, (ModuleId, Id<Call>)>,
    /// The calls of modules that are not on this machine.
    absent: Vec<(Address, Span)>,
    diagnostics: Vec<Diagnostic>,
}

impl Linker<'_> {
    /// A called folder that lies outside the boundary is only a warning, since Terraform may well read it.
    fn open(&mut self, path: ArcStr, is_remote: bool, call: Option<Address>) -> Result<ModuleId, Diagnostic> {
        if let Some(&id) = self.by_path.get(&path) {
            return Ok(id);
        }
        if self.by_path.len() == MOST_FOLDERS {
            return Err(Halt::Fixed("The calls reach more than 10,000 folders.").diagnostic());
        }
        let opened = self.library.open(self.loader, &path, is_remote).map_err(|error| {
            let folder = if call.is_none() && path == "." { "The root module's folder" } else { &path };
            let detail = format!("{folder} cannot be read: {error}.");
            if call.is_some() && is_refusal(&error) {
                Diagnostic::warning(Code::FileNotRead, detail + " Its outputs and conditions are unknown.")
            } else {
                Diagnostic::error(Code::UnreadableModuleDirectory, detail)
            }
        })?;
        let id = ModuleId::new(self.by_path.len());
        self.opened.push(opened);
        self.first_calls.push(call.map(Arc::new));
        self.by_path.insert(path, id);
        Ok(id)
    }

    fn compile_opened(&mut self) {
        let (opened, library) = (std::mem::take(&mut self.opened), self.library);
        let bytes = opened.iter().map(|it| if let Opened::Read(text) = it { text.bytes() } else { 0 }).sum();
        for folder in workers::map(&opened, bytes, |opened| library.compile(opened)) {
            self.diagnostics.extend_from_slice(&folder.syntax_errors);
            self.diagnostics.extend(without_echoes(&folder.module, folder.errors.iter().cloned()));
            self.diagnostics.extend(folder.module.skipped.iter().filter(|_| !folder.module.is_remote).cloned());
            self.diagnostics.extend(library.choice.refusals(&folder.module));
            let module_path = config::seen_from(self.base, &folder.module.path).into();
            let (callees, bindings, provider_bindings) = Default::default();
            self.modules.push(Linked { folder, module_path, callees, bindings, provider_bindings });
        }
    }

    fn open_calls(&mut self, caller: usize) {
        let folder = self.modules[caller].folder.clone();
        for (index, call) in folder.module.calls.ids().zip(&folder.module.calls) {
            let address = Address::new(Kind::Module, &call.name.text).within(self.first_calls[caller].as_ref());
            let callee = self.open_call(ModuleId::new(caller), call, address).unwrap_or_else(|errors| {
                self.diagnostics.extend(errors.into_iter().filter(|error| !is_echo(&folder.module, error)));
                None
            });
            if let Some(callee) = callee.as_ref().filter(|callee| callee.module.index() > caller) {
                self.first_callers.entry(callee.module).or_insert((ModuleId::new(caller), index));
            }
            self.modules[caller].callees.push(callee);
        }
    }

    fn open_call(&mut self, id: ModuleId, call: &Call, address: Address) -> Diagnosed<Option<Callee>> {
        // A folder is linked once, so its sources read the arguments of the first call. A run checks the others.
        let places = std::iter::successors(self.first_callers.get(&id), |(caller, _)| self.first_callers.get(caller));
        let places = places.take_while(|_| call.is_computed());
        let callers =
            Vec::from_iter(places.map(|&(caller, call)| (&*self.modules[caller], &self.modules[caller].calls[call])));
        let caller = &*self.modules[id];
        let early = Early { module: caller, callers: &callers, base: self.base, inputs: &self.library.early_inputs };
        let (source, path, is_remote) = match Location::of(early, call, &address, &self.installed)? {
            Location::Local { source, path } => (source, path, caller.is_remote),
            Location::Installed { source, path } => (source, path, true),
            Location::Absent => {
                self.absent.push((address, call.source.span()));
                return Ok(None);
            }
        };
        let module = self.open(path.into(), is_remote, Some(address));
        let module = module.map_err(|error| vec![error.at(call.source.span())])?;
        Ok(Some(Callee { module, source, arguments: Vec::new() }))
    }

    fn finish(self, base: ArcStr) -> Program {
        let Self { mut modules, mut diagnostics, .. } = self;
        diagnostics.extend(absence(&self.absent));
        match_arguments(&mut modules);
        let mut sources = sources(&modules);
        for caller in &modules {
            for (call, callee) in caller.calls.iter().zip(&caller.callees) {
                let Some(callee) = callee.as_ref().filter(|it| !modules[it.module].is_incomplete) else { continue };
                diagnostics.extend(without_echoes(caller, argument_errors(call, callee, &modules[callee.module])));
            }
        }
        diagnostics.extend(refactoring::errors(&modules));
        let is_loaded = !diagnostics.iter().any(Diagnostic::is_error);
        for module in &modules {
            let errors = without_echoes(module, module.folder.compiled.errors().cloned());
            diagnostics.extend(errors.map(|error| without_unquoted_secret(error, &sources)));
        }
        let catalog = Catalog::new(self.loader, &base, &self.library.snapshots);
        let schemas = Schemas::bind(&catalog, &mut modules, &mut diagnostics);
        modules.iter().flat_map(Linked::secret_arguments).for_each(|span| sources.conceal(span));
        let graph = Graph::new(&modules, &mut diagnostics);
        let mut seen = HashSet::default();
        diagnostics.retain(|diagnostic| seen.insert(diagnostic.clone()));
        keep_first(&mut diagnostics);
        let working_folder = self.loader.working_folder(&base).into();
        Program {
            move_cycle: move_cycle::find(&graph, &modules),
            modules,
            graph,
            schemas,
            library: self.library.clone(),
            base,
            working_folder,
            is_loaded,
            sources,
            diagnostics,
        }
    }
}

/// Finds the argument for each variable of each call, once for the graph and for every run.
fn match_arguments(modules: &mut [Linked]) {
    let folders = Vec::from_iter(modules.iter().map(|module| module.folder.clone()));
    for Linked { folder, callees, .. } in modules {
        for (call, callee) in folder.module.calls.iter().zip(callees) {
            let Some(callee) = callee else { continue };
            let variables = folders[callee.module.index()].module.variables.iter();
            callee.arguments = variables.map(|variable| call.arguments.position(&variable.name.text)).collect();
        }
    }
}

/// The errors of a module that do not just follow from its syntax errors.
pub(super) fn without_echoes(
    module: &Module,
    errors: impl IntoIterator<Item = Diagnostic>,
) -> impl Iterator<Item = Diagnostic> {
    errors.into_iter().filter(|error| !module.is_incomplete && !is_echo(module, error))
}

fn is_echo(module: &Module, error: &Diagnostic) -> bool {
    error.span.is_some_and(|span| module.is_broken_at(span))
}

/// Every file of the modules, with their secrets concealed.
fn sources(modules: &[Linked]) -> Sources {
    let mut sources = Sources::default();
    for module in modules {
        module.files.iter().for_each(|source| sources.share(source));
        module.secrets.spans.iter().for_each(|&span| sources.conceal(span));
        let mut broken_calls = module.secrets.broken_calls.clone();
        for (call, callee) in module.calls.iter().zip(&module.callees) {
            let Some(child) = callee.as_ref().map(|callee| &modules[callee.module]) else { continue };
            if !may_take_secret(child) {
                broken_calls.retain(|block| !block.contains(call.span));
                continue;
            }
            for argument in &call.arguments {
                // A name that the module lacks may be a secret's, misspelt.
                if child.variable(&argument.name.text).is_none_or(Variable::is_secret) {
                    sources.conceal(argument.value.span());
                }
            }
        }
        broken_calls.into_iter().for_each(|block| sources.conceal(block));
    }
    sources
}

fn may_take_secret(module: &Module) -> bool {
    module.is_incomplete || module.variables.iter().any(Variable::is_secret)
}

/// A secret that lacks its quotes reads as a reference, and the error about that would name it.
fn without_unquoted_secret(mut error: Diagnostic, sources: &Sources) -> Diagnostic {
    let may_be_text = matches!(error.code, Code::InvalidReference | Code::ReferenceToUndeclaredResource);
    if may_be_text && error.span.is_some_and(|span| sources.is_concealed(span)) {
        error.censor();
    }
    error
}

/// The arguments of a call that set no variable, and the required variables that none sets.
fn argument_errors(call: &Call, callee: &Callee, child: &Module) -> Vec<Diagnostic> {
    let (mut errors, mut is_taken) = (Vec::new(), vec![false; call.arguments.len()]);
    callee.arguments.iter().flatten().for_each(|argument| is_taken[argument.index()] = true);
    for (Argument { name, .. }, _) in call.arguments.iter().zip(is_taken).filter(|(_, is_taken)| !is_taken) {
        let detail = format!("The module in {} has no variable {:?}.", callee.source, name.text);
        let error = Diagnostic::error(Code::UnsupportedArgument, detail).at(name.span);
        // A wrong path is one mistake, however many arguments it strands.
        if child.files.is_empty() {
            return vec![error.hint("That folder has no .tf or .tf.json files.".to_owned())];
        }
        errors.push(error.suggest(&name.text, child.variables.names()));
    }
    for (variable, argument) in child.variables.iter().zip(&callee.arguments) {
        if argument.is_none() && variable.default.is_none() {
            let error = missing_argument("module", &variable.name.text).at(call.span);
            errors.push(error.label(variable.span, "this variable has no default"));
        }
    }
    errors
}

/// The note on the calls of modules that are not on this machine, if there are any.
fn absence(absent: &[(Address, Span)]) -> Option<Diagnostic> {
    const LISTED: usize = 5;
    let &(_, span) = absent.first()?;
    let mut names = Vec::from_iter(absent.iter().take(LISTED).map(|(call, _)| call.to_string())).join(", ");
    if absent.len() > LISTED {
        names += &format!(" and {} more", absent.len() - LISTED);
    }
    let detail =
        format!("There is no current copy of {names}: outputs are unknown, and conditions inside are not checked.");
    let hint = "`terraform get` installs modules, and needs no provider.".to_owned();
    Some(Diagnostic::note(Code::ModuleNotInstalled, detail).at(span).hint(hint))
}

/// Cuts a flood of diagnostics down to the first errors, and then the first warnings.
fn keep_first(diagnostics: &mut Vec<Diagnostic>) {
    const MOST: usize = 100;
    if diagnostics.len() > MOST {
        diagnostics.sort_by_key(|diagnostic| diagnostic.severity);
        let rest = diagnostics.split_off(MOST).len();
        diagnostics
            .push(Diagnostic::note(Code::MoreProblems, format!("The configuration has {rest} more, not shown.")));
    }
}

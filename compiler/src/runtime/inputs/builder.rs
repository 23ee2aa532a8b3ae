//! Layers of variable values, of which the last to set a name wins.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;

use arcstr::ArcStr;
use foldhash::HashSet;
use hclvm_vm::diagnostic::{Code, Diagnosed, Diagnostic, Severity};
use hclvm_vm::source::{Source, Sources, Span};
use hclvm_vm::stack;
use hclvm_vm::value::{Quoted, Value};

use super::unconverted::{Unconverted, parse_text};
use super::{Assignment, Inputs, convert, data, file, state, var_file};
use crate::boundary::{Boundary, is_refusal};
use crate::config::{self, Loader, Variable};
use crate::program::Program;

const UNDECLARED: Code = Code::ValueForUndeclaredVariable;
/// The most undeclared names that get a warning of their own.
const UNDECLARED_SHOWN: usize = 3;

/// Builds the [`Inputs`] of a program. Each call adds a layer that overrides those before it.
///
/// Terraform's order is [`selected_workspace`](Self::selected_workspace), [`environment`](Self::environment),
/// [`auto_files`](Self::auto_files), and then each [`var`](Self::var) and [`var_file`](Self::var_file) as it comes.
/// Nothing is read unless it is asked for. A clone shares what was read, so many runs can start from one base.
#[derive(Clone)]
pub struct InputsBuilder<'a> {
    program: &'a Program,
    /// Where the paths of files start.
    folder: &'a Path,
    boundary: Option<&'a Boundary>,
    /// What an earlier builder read.
    earlier: &'a [Arc<Source>],
    pub(super) inputs: Inputs,
    /// What is wrong with each variable's value. It is reported only if that value wins.
    problems: BTreeMap<ArcStr, Vec<Diagnostic>>,
    /// Each name that a var file sets and the module does not declare.
    undeclared: BTreeMap<ArcStr, Span>,
    /// Why the selected workspace is not known. It matters only if none is named.
    unread_workspace: Option<Diagnostic>,
    /// If values are left unconverted, the names that are set by an option or the environment.
    texts: Option<HashSet<ArcStr>>,
}

impl<'a> InputsBuilder<'a> {
    /// No inputs yet.
    pub fn new(program: &'a Program) -> Self {
        let inputs = Inputs::new(program.sources().clone());
        Self {
            program,
            folder: Path::new(""),
            boundary: None,
            earlier: &[],
            inputs,
            problems: BTreeMap::new(),
            undeclared: BTreeMap::new(),
            unread_workspace: None,
            texts: None,
        }
    }

    /// Makes the paths of files start at `folder`, and not at the process's working folder.
    pub fn relative_to(self, folder: &'a Path) -> Self {
        Self { folder, ..self }
    }

    /// Refuses a named file that a link inside `boundary` leads out of it.
    pub fn within(self, boundary: &'a Boundary) -> Self {
        Self { boundary: Some(boundary), ..self }
    }

    /// Takes every name and converts no value, as tests need: they may give these to other modules too.
    pub fn unconverted(self) -> Self {
        Self { texts: Some(HashSet::default()), ..self }
    }

    /// Takes the text of a pipe, which can be read only once, from the sources of earlier inputs.
    pub fn recalling(self, earlier: &'a Sources) -> Self {
        Self { earlier: earlier.inputs(), ..self }
    }

    /// Sets `terraform.workspace`.
    pub fn workspace(&mut self, name: &str) -> &mut Self {
        (self.inputs.workspace, self.unread_workspace) = (Some(name.into()), None);
        self
    }

    /// Takes all that Terraform takes with no option, when it runs in a folder with these environment variables.
    pub fn unasked(&mut self, loader: &dyn Loader, folder: &str, environment: &[(String, String)]) -> &mut Self {
        let variables = environment.iter().map(|(name, text)| (name.as_str(), text.as_str()));
        self.selected_workspace(loader, folder).environment(variables).auto_files(loader, folder)
    }

    /// Takes the workspace that `terraform workspace select` chose for the root module in a folder.
    pub fn selected_workspace(&mut self, loader: &dyn Loader, folder: &str) -> &mut Self {
        let path = config::join(folder, &format!("{}/environment", loader.data_folder()));
        match loader.read(&path) {
            Ok(name) if !name.trim_ascii().is_empty() => {
                _ = self.workspace(&String::from_utf8_lossy(name.trim_ascii()))
            }
            Err(cause) if is_refusal(&cause) => {
                let error = file::unreadable(Code::FailedToReadFile, &path, &cause);
                self.unread_workspace = Some(error.hint("It names the workspace, as --workspace can.".to_owned()));
            }
            _ => {}
        }
        self
    }

    /// Takes `TF_VAR_name` and `TF_WORKSPACE` from environment variables, and ignores the others.
    pub fn environment<'e>(&mut self, variables: impl IntoIterator<Item = (&'e str, &'e str)>) -> &mut Self {
        for (name, text) in variables {
            match name.strip_prefix("TF_VAR_") {
                Some(variable) if self.variable(variable).is_some() || self.texts.is_some() => {
                    self.assign_text(variable, text, name)
                }
                None if name == "TF_WORKSPACE" && !text.is_empty() => _ = self.workspace(text),
                _ => {}
            }
        }
        self
    }

    /// Reads the var files in a folder that Terraform loads unasked.
    pub fn auto_files(&mut self, loader: &dyn Loader, folder: &str) -> &mut Self {
        let rank = |name: &str| match name.strip_suffix(".json").unwrap_or(name) {
            "terraform.tfvars" => Some(0),
            other => other.ends_with(".auto.tfvars").then_some(1),
        };
        // Loading the program has reported a folder that cannot be listed.
        let names = loader.list(folder).unwrap_or_default().into_iter();
        let mut names: Vec<_> = names.filter_map(|name| Some((rank(&name)?, name))).collect();
        names.sort();
        for (_, name) in names {
            let is_default = name.strip_suffix(".json").unwrap_or(&name) == "terraform.tfvars";
            let path = if folder == "." { name } else { format!("{folder}/{name}") };
            match loader.read(&path) {
                Ok(bytes) => self.var_bytes(&path, bytes),
                // It is listed, so it is a link to nothing. Terraform passes over that only under the default name.
                Err(cause) if cause.kind() == ErrorKind::NotFound && is_default => {}
                Err(cause) => {
                    let hint = "It is a link to a file that does not exist. Create that file, or remove the link.";
                    let hint = (cause.kind() == ErrorKind::NotFound).then(|| hint.to_owned());
                    self.report(file::unreadable(var_file::UNREADABLE, &path, &cause).hint(hint));
                }
            }
        }
        self
    }

    /// Reads a var file that the repository names, and so only as far as its `loader` may.
    pub fn loaded_var_file(&mut self, loader: &dyn Loader, path: &str) -> &mut Self {
        match loader.read(path) {
            Ok(bytes) => self.var_bytes(path, bytes),
            Err(cause) => self.report(file::unreadable(var_file::UNREADABLE, path, &cause)),
        }
        self
    }

    /// The same for a file of provider values.
    pub fn loaded_data_file(&mut self, loader: &dyn Loader, path: &str) -> &mut Self {
        match loader.read(path) {
            Ok(bytes) => _ = self.data_text(path, file::supplied_text(&bytes)),
            Err(cause) => self.report(file::unreadable(Code::FailedToReadDataFile, path, &cause)),
        }
        self
    }

    /// Reads a var file, which is JSON if its name ends in `.json`.
    pub fn var_file(&mut self, path: &Path) -> &mut Self {
        self.with_file(path, var_file::UNREADABLE, Self::var_bytes)
    }

    /// Reads the text of a var file, which is JSON if `name` ends in `.json`.
    pub fn var_text(&mut self, name: &str, text: impl Into<String>) -> &mut Self {
        self.var_bytes(name, text.into().into_bytes());
        self
    }

    /// Sets a variable from `NAME=VALUE`, as `--var` does.
    pub fn var(&mut self, assignment: &str) -> &mut Self {
        match assignment.split_once('=') {
            Some((name, text)) if self.accepts(name) => self.assign_text(name, text, &format!("--var {name}")),
            Some((name, _)) if name.ends_with(' ') => self.report(invalid_var("There is a space before its `=`.")),
            Some((name, _)) => self.report(self.not_declared(name)),
            // The text is not repeated, since it may be a secret that lost its name.
            None => self.report(invalid_var("It has no `=`.")),
        }
        self
    }

    /// Sets a variable to a value, which is then converted to the variable's type.
    pub fn value(&mut self, name: &str, value: Value) -> &mut Self {
        if self.accepts(name) {
            stack::ensure(|| self.assign(name.into(), Ok(value), None));
        } else {
            self.report(self.not_declared(name));
        }
        self
    }

    /// Reads a file of provider values by address, in HCL or JSON.
    pub fn data_file(&mut self, path: &Path) -> &mut Self {
        self.with_file(path, Code::FailedToReadDataFile, |builder, name, bytes| {
            builder.data_text(name, file::supplied_text(&bytes));
        })
    }

    /// Reads the text of such a file.
    pub fn data_text(&mut self, name: &str, text: String) -> &mut Self {
        stack::ensure(|| data::read(&mut self.inputs, name, text));
        self
    }

    /// Reads a state file, or the output of `terraform show -json` for a state.
    pub fn state_file(&mut self, path: &Path) -> &mut Self {
        self.with_file(path, state::UNREADABLE, |builder, name, bytes| {
            builder.state_text(name, file::supplied_text(&bytes));
        })
    }

    /// Reads the text of such a file.
    pub fn state_text(&mut self, name: &str, text: String) -> &mut Self {
        stack::ensure(|| state::read(self, state::Document::State, name, text));
        self
    }

    /// Reads the output of `terraform show -json PLAN`: its resources, and as a layer the variables it was made with.
    pub fn plan_file(&mut self, path: &Path) -> &mut Self {
        self.with_file(path, state::UNREADABLE, |builder, name, bytes| {
            builder.plan_text(name, file::supplied_text(&bytes));
        })
    }

    /// Reads the text of such a file.
    pub fn plan_text(&mut self, name: &str, text: String) -> &mut Self {
        stack::ensure(|| state::read(self, state::Document::Plan, name, text));
        self
    }

    /// The inputs, with the winning value of each variable.
    pub fn build(mut self) -> Inputs {
        self.inputs.diagnostics.extend(self.unread_workspace.take());
        // A module with errors may have lost declarations, so nothing sound can be said about its variables.
        if !self.program.root().is_incomplete {
            let undeclared = self.undeclared_warnings();
            self.inputs.diagnostics.extend(self.problems.into_values().flatten().chain(undeclared));
        }
        self.inputs
    }

    /// The values so far, of a builder that is [`unconverted`](Self::unconverted).
    pub(crate) fn values(&self) -> Unconverted {
        let (values, workspace) = (self.inputs.variables.clone(), self.inputs.workspace.clone());
        Unconverted { values, texts: self.texts.clone().unwrap_or_default(), engine: self.program.engine(), workspace }
    }

    /// The variable to whose type a value is converted.
    pub(super) fn target(&self, name: &str) -> Option<&'a Variable> {
        self.variable(name).filter(|_| self.texts.is_none())
    }

    pub(super) fn is_for_tests(&self) -> bool {
        self.texts.is_some()
    }

    pub(super) fn program(&self) -> &'a Program {
        self.program
    }

    pub(super) fn variable(&self, name: &str) -> Option<&'a Variable> {
        self.program.root().variable(name)
    }

    /// Whether a value for this name counts. In a folder with no configuration, every name does.
    fn accepts(&self, name: &str) -> bool {
        self.variable(name).is_some() || self.program.root().files.is_empty() || self.texts.is_some()
    }

    /// Whether the text that sets this name may be quoted. An undeclared one may be a secret's, misspelt.
    pub(super) fn is_plain(&self, name: &str) -> bool {
        self.variable(name).map_or(self.program.root().files.is_empty(), |variable| !variable.is_secret())
    }

    pub(super) fn report(&mut self, diagnostic: Diagnostic) {
        self.inputs.diagnostics.push(diagnostic);
    }

    /// Hands `read` the name and the bytes of a file, or reports under `title` why it cannot.
    fn with_file(&mut self, path: &Path, code: Code, read: fn(&mut Self, &str, Vec<u8>)) -> &mut Self {
        let whole_path = self.folder.join(path);
        let kept = self.earlier.iter().find(|source| Path::new(source.name()) == whole_path);
        let kept = kept.filter(|_| whole_path.metadata().is_ok_and(|found| !found.is_file()));
        let admitted = self.boundary.map_or(Ok(()), |boundary| boundary.admit_named(&whole_path));
        match admitted.and_then(|()| kept.map_or_else(|| file::read(&whole_path), |source| Ok(source.text().into()))) {
            Ok(bytes) => read(self, &whole_path.to_string_lossy(), bytes),
            Err(cause) => self.report(file::unreadable(code, &path.to_string_lossy(), &cause)),
        }
        self
    }

    fn var_bytes(&mut self, name: &str, bytes: Vec<u8>) {
        stack::ensure(|| var_file::read(self, name, bytes));
    }

    /// Sets a variable from an option or the environment, where a primitive value is written bare.
    fn assign_text(&mut self, name: &str, text: &str, origin: &str) {
        let span = Span::new(self.inputs.sources.add(format!("<{origin}>"), text), 0..text.len());
        if self.is_plain(name) {
            self.inputs.sources.reveal(span);
        }
        if self.target(name).is_none_or(Variable::takes_literal_text) {
            self.assign(name.into(), Ok(text.into()), Some(span));
            return self.texts.iter_mut().for_each(|texts| _ = texts.insert(name.into()));
        }
        let engine = self.program.engine();
        stack::ensure(|| self.assign(name.into(), parse_text(&self.inputs.sources, span, engine), Some(span)));
    }

    /// Takes note of a var file's entry, and says whether its value is wanted.
    pub(super) fn admit(&mut self, name: &ArcStr, key: Span) -> bool {
        let accepted = self.accepts(name);
        if !accepted {
            self.undeclared.insert(name.clone(), key);
        }

        accepted
    }

    pub(super) fn assign(&mut self, name: ArcStr, value: Diagnosed<Value>, span: Option<Span>) {
        let variable = self.variable(&name);
        let value = match value {
            Ok(value) => value,
            Err(mut errors) => {
                variable.inspect(|variable| variable.censor(&mut errors));
                self.problems.insert(name.clone(), errors);
                self.inputs.variables.remove(&name);
                return;
            }
        };
        // Converted now, a value is converted once for all the runs that share it. One that does not fit is
        // left for the run to report, since the other variables' rules are still checked.
        let mut warnings = Vec::new();
        let typed = self.target(&name).filter(|_| !value.is_null());
        match typed.and_then(|variable| convert(variable, value.clone(), span, &self.inputs.sources, &mut warnings)) {
            Some(value) => {
                self.set(name.clone(), Assignment { value, span, converted: true });
                self.problems.extend((!warnings.is_empty()).then_some((name, warnings)));
            }
            None => self.set(name, Assignment { value, span, converted: false }),
        }
    }

    /// Makes the errors of a variable's latest value count, even if another value wins.
    pub(super) fn keep_errors(&mut self, name: &str) {
        let errors = self.problems.get_mut(name).into_iter().flat_map(|found| found.extract_if(.., |it| it.is_error()));
        self.inputs.diagnostics.extend(errors.filter(|_| !self.program.root().is_incomplete));
    }

    pub(super) fn set(&mut self, name: ArcStr, assignment: Assignment) {
        self.problems.remove(&name);
        self.texts.iter_mut().for_each(|texts| _ = texts.remove(&name));
        self.inputs.variables.insert(name, assignment);
    }

    fn not_declared(&self, name: &str) -> Diagnostic {
        let detail = format!("The root module has no variable named {}.", Quoted(name));
        Diagnostic::error(UNDECLARED, detail).suggest(name, self.program.root().variables.names())
    }

    fn undeclared_warnings(&self) -> Vec<Diagnostic> {
        let warning = |(name, &span): (&ArcStr, &Span)| Diagnostic {
            severity: Severity::Warning,
            ..self.not_declared(name).at(span)
        };
        let mut warnings: Vec<_> = self.undeclared.iter().take(UNDECLARED_SHOWN).map(warning).collect();
        if let more @ 1.. = self.undeclared.len() - warnings.len() {
            let detail = format!("The var files set {more} more that the root module does not declare.");
            warnings.push(
                Diagnostic::warning(Code::ValueForUndeclaredVariable, detail).titled("Values for undeclared variables"),
            );
        }
        warnings
    }
}

fn invalid_var(cause: &str) -> Diagnostic {
    Diagnostic::error(Code::InvalidVarOption, format!("A --var option is not of the form NAME=VALUE. {cause}"))
}

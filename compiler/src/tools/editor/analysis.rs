//! One view, evaluated as far as its errors allow.

use hclvm_vm::source::FileId;
use hclvm_vm::types::{Constraint, Form, PathStep, Type};
use hclvm_vm::value::Value;

use super::entry::{self, Entry};
use super::{Choice, Editor, View, is_var_file};
use crate::config::{self, FileKind, Module, Variable};
use crate::program::Program;
use crate::report::Report;
use crate::runtime::host::{Phase, Semantics};
use crate::runtime::inputs::{Assignment, Inputs, InputsBuilder};
use crate::runtime::run::{Run, Site};
use crate::tools::paths;
use crate::tools::session::Session;
use crate::tools::settings;

pub(super) struct Analysis {
    pub session: Session,
    pub report: Report,
    /// The files and folders that were asked for besides the configuration, whether or not they were there.
    asked: Vec<String>,
}

impl Editor {
    pub(super) fn analyse(&mut self, view: &View) -> Analysis {
        let program = self.program(&view.root);
        let (mut inputs, mut asked) = self.inputs(&program, view);
        self.withhold_secrets(&program, &mut inputs);
        let program = inputs.link(&program, &self.files_for(&view.root));
        let is_reusable = view.choice == Choice::Reusable;
        let host =
            settings::host(self.files.disk(), &view.root).for_run(Semantics { is_reusable, ..Phase::Plan.into() });
        let mut session = Session::fixed(program, inputs, host, self.options.cancelled.clone());

        let run = session.run_mut();
        let mut report = run.check_despite_errors();
        let settings = &self.configured(&view.root).settings;
        let is_echo = |span| self.files.is_mended_at(run.sources(), span);
        report.diagnostics.retain(|it| !settings.disables(it) && !it.span.is_some_and(is_echo));
        report.conditions.retain(|condition| !is_echo(condition.span));

        let top = self.files.disk().folder();
        let read = session.forget_files();
        asked.extend(read.iter().filter_map(|path| Some(config::join(".", path.strip_prefix(top).ok()?.to_str()?))));
        Analysis { session, report, asked }
    }

    /// The inputs of a view, and the files that it names.
    fn inputs(&self, program: &Program, view: &View) -> (Inputs, Vec<String>) {
        let mut builder = InputsBuilder::new(program);
        let (mut named, mut allow_unset) = (Vec::new(), true);
        if view.choice != Choice::Reusable {
            builder.unasked(&self.files, &view.root, &self.options.environment);
        }
        match &view.choice {
            Choice::Default | Choice::Reusable => {}
            Choice::VarFile(path) => {
                builder.loaded_var_file(&self.files, path);
                named.push(path.clone());
            }
            Choice::Environment { name, declared_in } => {
                if let Some(environment) = self.configured(declared_in).environments.iter().find(|it| it.name == *name)
                {
                    environment.add_to(&mut builder, &self.files);
                    named.extend(environment.files().map(str::to_owned));
                    allow_unset = environment.allow_unset;
                }
            }
        }
        let mut inputs = builder.build();
        // After an error, a variable may lack its value or its default only because of that error.
        inputs.allow_unset = allow_unset || program.has_errors() || inputs.diagnostics.iter().any(|it| it.is_error());
        inputs.limits = self.options.limits;
        self.leave_open(program.root(), &mut inputs);
        (inputs, named)
    }

    /// Makes unknown each variable that was secret, and may have stopped being so only through a mistake: a
    /// `sensitive = true` that is half typed or misspelt.
    fn withhold_secrets(&mut self, program: &Program, inputs: &mut Inputs) {
        let root = program.root();
        let is_own = |file: FileId| root.files.iter().any(|own| own.id() == file);
        let is_mended = |name: &str| self.files.get(name).is_some_and(|buffer| buffer.mended().is_some());
        let has_mistake = root.files.iter().any(|file| is_mended(file.name()))
            || program.diagnostics().iter().any(|it| it.is_error() && it.span.is_some_and(|span| is_own(span.file)));
        let secrets = self.secrets.entry(root.path.to_string()).or_default();
        if !has_mistake {
            secrets.clear();
        }
        for variable in &root.variables {
            let name = &variable.name.text;
            if variable.is_secret() {
                secrets.insert(name.clone());
            } else if secrets.contains(name) {
                inputs.variables.insert(name.clone(), unknown(variable));
            }
        }
    }

    /// Makes unknown what each half-typed line of a var file was about to set.
    fn leave_open(&self, root: &Module, inputs: &mut Inputs) {
        for source in inputs.sources.inputs().to_vec() {
            let Some(buffer) = self.files.get(source.name()).filter(|_| is_var_file(source.name())) else { continue };
            let Some(mended) = buffer.mended() else { continue };
            for line in &mended.lines {
                let mut path = Entry::at(&mended.text, line.start, false).path;
                if path.is_empty() {
                    path.extend(entry::first_key(&buffer.text[line.clone()]).map(PathStep::Key));
                    open_variable(root, inputs, &path);
                } else {
                    open_attributes(root, inputs, &path);
                }
            }
        }
    }
}

fn open_variable(root: &Module, inputs: &mut Inputs, path: &[PathStep]) {
    if let Some((variable, _)) = entry::variable(root, path) {
        inputs.variables.insert(variable.name.text.clone(), unknown(variable));
    }
}

fn unknown(variable: &Variable) -> Assignment {
    Assignment { value: Value::unknown(variable.constraint.ty().clone()), span: None, converted: true }
}

fn open_attributes(root: &Module, inputs: &mut Inputs, path: &[PathStep]) {
    let Some((variable, steps)) = entry::variable(root, path) else { return };
    // A value that fits its type lacks nothing.
    if let Some(given) = inputs.variables.get_mut(&variable.name.text).filter(|given| !given.converted) {
        given.value = completed(&given.value, &variable.constraint, steps);
    }
}

/// A value whose half-written element at `path` is left out, or has an unknown for each attribute that it must have.
fn completed(value: &Value, constraint: &Constraint, path: &[PathStep]) -> Value {
    let Some((step, rest)) = path.split_first() else {
        let (Some(record), Form::Object(shape, attributes)) = (value.as_record(), constraint.form()) else {
            return value.clone();
        };
        let required = shape.keys().iter().zip(attributes).filter(|(_, attribute)| attribute.fallback.is_none());
        let lacking = required.filter(|(name, _)| record.find(name).is_none());
        let lacking = lacking.map(|(name, _)| (name.clone(), Value::unknown(Type::Dynamic)));
        return Value::object(record.entries().map(|(name, part)| (name.clone(), part.clone())).chain(lacking));
    };
    let (Some(position), Some(inner)) = (entry::position(value, step), entry::constraint_at(constraint, step)) else {
        return value.clone();
    };
    let mut elements = value.elements().unwrap_or_default().to_vec();
    // An unknown would keep `alltrue` from the elements after it. Only a map can lose one and keep the others' paths.
    if let (Some(record), Form::Map(_), []) = (value.as_record(), constraint.form(), rest) {
        let others = record.entries().enumerate().filter(|&(other, _)| other != position);
        return Value::object(others.map(|(_, (key, element))| (key.clone(), element.clone())));
    }
    elements[position] = completed(&elements[position], inner, rest);
    match value.as_record() {
        Some(record) => Value::object_of(record.shape().clone(), elements),
        None => Value::tuple(elements),
    }
}

impl Analysis {
    pub fn run(&mut self) -> &mut Run {
        self.session.run_mut()
    }

    /// Whether a change to this file could change the analysis.
    pub fn reads(&self, path: &str) -> bool {
        let (program, folder) = (self.session.program(), paths::parent(path));
        match super::kind_of(path) {
            Some(FileKind::Configuration) => program.modules().any(|module| module.path == folder),
            Some(FileKind::AutoVariables) if program.root().path == folder => true,
            _ => self.asked.iter().any(|asked| asked == path || asked == folder && !is_var_file(path)),
        }
    }

    /// The instances of the module in a folder.
    pub fn instances(&mut self, folder: &str) -> Vec<Site> {
        self.run().instances_of(folder)
    }
}

/// The module that a configuration file is part of, and the file's id there.
pub(super) fn module_with<'a>(program: &'a Program, path: &str) -> Option<(&'a Module, FileId)> {
    let module = program.modules().find(|module| module.path == paths::parent(path))?;
    Some((module, module.files.iter().find(|file| file.name() == path)?.id()))
}

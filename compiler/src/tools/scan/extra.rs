//! The variables that the environment gives to each of Terraform's commands, in `TF_CLI_ARGS`.

use std::path::PathBuf;

use super::Scan;
use super::walk::Folder;
use crate::config;
use crate::runtime::inputs::InputsBuilder;

/// One `-var` or `-var-file`.
#[derive(Clone, Debug)]
pub enum ExtraVariable {
    /// `NAME=VALUE`.
    Assignment(String),
    /// A var file. A relative path starts at each folder, where Terraform would run.
    File(PathBuf),
}

impl ExtraVariable {
    /// The loader's path of the file that it names for a folder, unless that is absolute.
    fn file_in(&self, folder: &Folder) -> Option<String> {
        let Self::File(path) = self else { return None };
        path.is_relative().then(|| config::join(&folder.path, &path.to_string_lossy()))
    }
}

impl Scan<'_> {
    /// The var files that `TF_CLI_ARGS` names for the plan of a folder.
    pub(super) fn extra_files(&self, folder: &Folder) -> impl Iterator<Item = String> {
        let extras = self.options.plan_variables.iter().filter(|_| !folder.is_reusable());
        extras.filter_map(|extra| extra.file_in(folder))
    }

    /// Adds all that a command takes from its environment and its folder, with no option.
    pub(super) fn add_unasked(&self, inputs: &mut InputsBuilder, folder: &Folder, extras: &[ExtraVariable]) {
        inputs.unasked(&self.disk, &folder.path, &self.options.environment);
        for extra in extras {
            match extra {
                _ if let Some(path) = extra.file_in(folder) => inputs.loaded_var_file(&self.disk, &path),
                ExtraVariable::File(path) => inputs.var_file(path),
                ExtraVariable::Assignment(assignment) => inputs.var(assignment),
            };
        }
    }
}

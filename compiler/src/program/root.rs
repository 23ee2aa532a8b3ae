//! What is asked of a module only when it is the root of a plan.

use hclvm_vm::diagnostic::{Code, Diagnostic};
use hclvm_vm::semantics::Feature;

use super::Program;
use crate::config::{Expression, Module, refuse_computed};
use crate::lower::lack;

const TERRAGRUNT_RECIPE: &str =
    "Run `terragrunt exec --in-download-dir -- hclvm check` there, which passes its module and inputs on.";

impl Program {
    /// The error of a command that needs a module, if the root folder holds none.
    pub fn emptiness(&self) -> Option<Diagnostic> {
        let root = self.root();
        if !root.files.is_empty() || self.has_errors() {
            return None;
        }
        if root.is_terragrunt_unit {
            let detail = "This folder has only a terragrunt.hcl, which hclvm does not read.";
            return Some(Diagnostic::error(Code::NoConfigurationFiles, detail).hint(TERRAGRUNT_RECIPE.to_owned()));
        }
        Some(Diagnostic::error(Code::NoConfigurationFiles, "This folder has no .tf or .tf.json files."))
    }

    /// What is wrong with the root module, and would not be with a module that is called.
    pub(crate) fn root_diagnostics(&self) -> Vec<Diagnostic> {
        let (root, engine) = (self.root(), self.engine());
        let mut found = Vec::from_iter(root.backend.iter().filter_map(|value| backend_error(root, value)));
        found.extend(self.missing_providers());
        if engine.has(Feature::Deprecation) && !engine.has(Feature::DeprecatedRootOutputs) {
            let error = lack(Code::RootModuleOutputDeprecated, engine, Feature::DeprecatedRootOutputs);
            found.extend(root.outputs.iter().filter_map(|output| Some(error.clone().at(output.deprecation?))));
        }
        if root.is_terragrunt_unit && !root.files.is_empty() {
            let detail = "hclvm does not read terragrunt.hcl, so the inputs that it sets are not checked.";
            found.push(Diagnostic::warning(Code::FileOfAnotherEngine, detail).hint(TERRAGRUNT_RECIPE.to_owned()));
        }
        found
    }
}

/// A backend is set up before anything runs. Its values change no condition, so they are never evaluated.
fn backend_error(module: &Module, value: &Expression) -> Option<Diagnostic> {
    refuse_computed(value, module.engine, Feature::ComputedBackends).or_else(|| {
        let is_early = |root: &str, name: &str| match root {
            "var" => module.variable(name).is_some(),
            "local" => module.locals.named(name).is_some(),
            _ => matches!(root, "path" | "terraform" | "tofu"),
        };
        let names = value.ast.free_names(value.id);
        if module.is_incomplete || names.iter().all(|it| it.attribute().is_some_and(|name| is_early(&it.root, name))) {
            return None;
        }
        let detail = "A backend may read only the variables and locals that this module declares.";
        Some(Diagnostic::error(Code::VariablesNotAllowed, detail).at(value.span()))
    })
}

//! A test file's real `provider` blocks. No provider is run, but an error in a block fails the test.

use arcstr::ArcStr;
use hclvm_vm::diagnostic::{Code, Diagnosed, Diagnostic};
use hclvm_vm::interp::Failure;
use hclvm_vm::semantics::Feature;
use hclvm_vm::value::Value;

use super::file::TestFile;
use super::reference::{mentions, named};
use super::variables::Variables;
use crate::config::{Expression, ProviderBlock};
use crate::program::{Program, ProviderBinding};
use crate::runtime::run::{Run, Site, configure_in_test};

/// What is wrong with a block for a program. In some engines its values are those of the program's `run`.
pub(super) fn faults(
    file: &TestFile,
    block: &ProviderBlock,
    program: &Program,
    run: Option<&Run>,
    variables: &mut Variables,
) -> Vec<Diagnostic> {
    let ProviderBinding { binding, mut faults } = program.bind_provider(block, file.is_json());
    let run = run.filter(|_| program.engine().has(Feature::ModuleVariablesInTests));
    faults.extend(configure_in_test(block, binding.as_ref(), &mut |written, names, values| match run {
        Some(run) => in_module(run, variables, written, names, values),
        // Such an engine has no iterator here, so the content of a dynamic block cannot read one.
        None => variables.provider_argument(written),
    }));
    faults
}

/// The error of a block that is used in place of one with `for_each`, since it has none of the instances.
pub(super) fn lost_instances(address: &str, block: &ProviderBlock, program: &Program) -> Option<Diagnostic> {
    let replaced = program.root().provider_blocks.named(address)?.for_each.as_ref()?;
    let detail = format!("A test's provider block has no instances, so it cannot stand for those of {address}.");
    let error = Diagnostic::error(Code::MissingProviderConfiguration, detail).titled("Provider instance not present");
    Some(error.at(block.span).label(replaced.span(), "the instances"))
}

fn in_module(
    run: &Run,
    variables: &Variables,
    written: &Expression,
    mut names: Vec<ArcStr>,
    mut values: Vec<Value>,
) -> Diagnosed<Value> {
    for name in named(&mentions(written), "run") {
        names.push(arcstr::format!("run.{name}"));
        values.push(variables.outputs_of(name).map_err(|error| vec![error.at(written.span())])?);
    }
    let query = run.prepare(&Site::root(), written, &names)?;
    let mut result = run.answer(&query, &Site::root(), &values).map_err(Failure::into_diagnostics);
    if let Err(errors) = &mut result
        && run.sources().is_concealed(written.span())
    {
        errors.iter_mut().for_each(Diagnostic::censor);
    }
    result
}

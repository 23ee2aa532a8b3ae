//! A test file's real `provider` blocks. No provider is run, but an error in a block fails the test.

use arcstr::ArcStr;
use hclvm_vm::diagnostic::{Code, Diagnosed, Diagnostic};
use hclvm_vm::interp::Failure;
use hclvm_vm::semantics::Feature;
use hclvm_vm::value::Value;

use super::reference::{mentions, named};
use super::variables::Variables;
use crate::config::schema::Schema;
use crate::config::{Argument, Arguments, Expression, ProviderBlock};
use crate::program::{Binding, Candidate, ProviderBinding};
use crate::runtime::providers::convert_argument;
use crate::runtime::run::{Run, Site};

/// What is wrong with a block that serves a resource of this run.
pub(super) fn faults(block: &ProviderBlock, run: &Run, variables: &mut Variables) -> Vec<Diagnostic> {
    let ProviderBinding { binding, faults } = run.program().bind_provider(block);
    let module = run.program().engine().has(Feature::ModuleVariablesInTests).then_some(run);
    let mut checker = Checker { variables, module, found: faults };
    checker.block(block, binding.as_ref());
    checker.found
}

/// The errors in the values of a block, with no module to tell which provider it is for.
pub(super) fn value_errors(block: &ProviderBlock, variables: &mut Variables) -> Vec<Diagnostic> {
    let mut checker = Checker { variables, module: None, found: Vec::new() };
    checker.block(block, None);
    checker.found
}

struct Checker<'a, 'v> {
    variables: &'a mut Variables<'v>,
    /// The run in whose root module the values are evaluated. With none, they read what a run's variables can.
    module: Option<&'a Run>,
    found: Vec<Diagnostic>,
}

impl Checker<'_, '_> {
    fn block(&mut self, block: &ProviderBlock, binding: Option<&Binding>) {
        match &block.for_each {
            Some(collection) => drop(self.evaluate(collection)),
            None => self.arguments(&block.arguments, binding.map(|it| (&*it.schema, &it.candidate))),
        }
    }

    fn arguments(&mut self, arguments: &Arguments, typed: Option<(&Schema, &Candidate)>) {
        for Argument { name, value: written } in &arguments.attributes {
            if let Some((value, (schema, candidate))) = self.evaluate(written).zip(typed)
                && let Some(member) = schema.member(&name.text)
                && let Err(error) = convert_argument(member, &value)
                && value.is_wholly_known()
            {
                let error = if member.may_hold_secret() { error.concealed() } else { error };
                let detail = format!("The value does not fit `{}`: {error}.", name.text);
                let error = Diagnostic::error(Code::IncorrectAttributeValueType, detail).at(written.span());
                self.found.push(candidate.breach(error, true));
            }
        }
        for block in &arguments.blocks {
            let nested = typed.and_then(|(schema, candidate)| {
                Some((&*schema.member(&block.kind.text)?.as_blocks()?.schema, candidate))
            });
            match &block.dynamic {
                Some(dynamic) => drop(self.evaluate(&dynamic.collection)),
                None => self.arguments(&block.arguments, nested),
            }
        }
    }

    fn evaluate(&mut self, written: &Expression) -> Option<Value> {
        // A file here holds credentials, which nobody needs offline.
        if written.reads_files() {
            return None;
        }
        let result = match self.module {
            Some(run) => self.in_module(run, written),
            None => self.variables.provider_argument(written),
        };
        result.map_err(|errors| self.found.extend(errors)).ok()
    }

    fn in_module(&self, run: &Run, written: &Expression) -> Diagnosed<Value> {
        let (mentions, mut names, mut values) = (mentions(written), Vec::<ArcStr>::new(), Vec::new());
        for name in named(&mentions, "run") {
            names.push(arcstr::format!("run.{name}"));
            values.push(self.variables.outputs_of(name).map_err(|error| vec![error.at(written.span())])?);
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
}

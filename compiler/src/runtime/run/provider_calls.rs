//! Holds calls of providers' functions to their signatures, and templates to the providers of their module.

use hclvm_vm::context::Context;
use hclvm_vm::interp::Failure;
use hclvm_vm::source::Span;
use hclvm_vm::value::Value;

use super::Site;
use super::reader::Reader;
use super::state::InstanceId;
use crate::program::{Candidate, CompiledExpression, Input, ProviderResult};

/// A call whose provider has a schema.
struct Call<'a> {
    /// Where the function is named.
    span: Span,
    function: &'a str,
    expands: bool,
    candidate: &'a Candidate,
}

impl Reader<'_> {
    /// Does the work of code in a context whose templates have only the functions of this module's providers.
    pub(super) fn in_module<T>(
        &self,
        code: &CompiledExpression,
        id: InstanceId,
        work: impl FnOnce(&Context) -> T,
    ) -> T {
        if !code.chunk.entry.reads_files {
            return work(self.context);
        }
        let (module, schemas) = (self.module(id), &self.program.schemas);
        let provides = |provider: &str, function: &str| {
            let lacks = |it: &Candidate| it.lacks_function(function);
            module.requires_provider(provider) && !schemas.of_provider(module, provider).is_some_and(lacks)
        };
        work(&self.context.providing(&provides))
    }

    /// The result of code that gave `unchecked`. Only a schema that binds changes it: another raises doubts.
    pub(super) fn with_signatures(
        &self,
        code: &CompiledExpression,
        site: &Site,
        values: &[&Value],
        unchecked: Result<Value, Failure>,
    ) -> Result<Value, Failure> {
        let (module, is_test) = (self.module(site.instance), self.semantics().is_test);
        let calls = code.inputs.iter().filter_map(|input| {
            let Input::Result(result) = input else { return None };
            let ProviderResult { provider, function, call, expands, .. } = &**result;
            let candidate = self.program.schemas.of_provider(module, provider)?;
            Some(Call { span: *call, function, expands: *expands, candidate })
        });
        let (binding, doubtful): (Vec<_>, Vec<_>) = calls.partition(|call| call.candidate.binds(is_test));
        let run = |calls: &[Call]| {
            let check = |span: Span, arguments: &[&Value]| {
                let call = calls.iter().find(|call| call.span.start == span.start)?;
                Some(call.candidate.call_error(call.function, arguments, call.expands)?.at(call.span))
            };
            self.in_module(code, site.instance, |context| code.chunk.run(values, &context.checking_calls(&check)))
        };
        let result = if binding.is_empty() { unchecked } else { run(&binding) };
        if result.is_ok()
            && let Some(first) = doubtful.first()
            && let Err(Failure::Errors(errors)) = run(&doubtful)
        {
            for error in errors {
                let call = doubtful.iter().find(|call| Some(call.span) == error.span).unwrap_or(first);
                self.context.host.warn(call.candidate.doubt(error));
            }
        }
        result
    }
}

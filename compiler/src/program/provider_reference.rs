//! Finds references to provider configurations that nothing declares.

use hclvm_vm::diagnostic::{Code, Diagnostic};
use hclvm_vm::id::Id;

use super::Program;
use crate::config::{Call, provider_address};

impl Program {
    /// The error of each alias that a module uses, and neither has nor is given. A test or a caller could give any.
    pub(super) fn missing_providers(&self) -> Vec<Diagnostic> {
        let mut errors = Vec::new();
        for path in self.graph.paths() {
            let module = &self.modules[path.module];
            let is_present = |address: &str| {
                let is_passed = |(caller, call): (_, Id<Call>)| {
                    self.linked(caller).calls[call].providers.outside(address).is_some()
                };
                !address.contains('.')
                    || module.is_incomplete
                    || module.provider_blocks.position(address).is_some()
                    || path.caller.is_some_and(is_passed)
                    || module.providers.iter().flat_map(|required| &required.aliases).any(|alias| alias == address)
            };
            let of_resources = module.resources.iter().filter_map(|resource| resource.provider.as_ref());
            let of_resources = of_resources.filter_map(|written| Some((provider_address(written)?, written.span())));
            let of_calls =
                module.calls.iter().flat_map(|call| call.providers.passed().map(|it| (it.to_owned(), call.span)));
            for (address, span) in of_resources.chain(of_calls).filter(|(address, _)| !is_present(address)) {
                let detail = format!("This module has no provider block for {address}, and is given none.");
                let error = Diagnostic::error(Code::MissingProviderConfiguration, detail).at(span);
                let error = error.suggest(&address, module.provider_blocks.names());
                if !errors.contains(&error) {
                    errors.push(error);
                }
            }
        }
        errors
    }
}

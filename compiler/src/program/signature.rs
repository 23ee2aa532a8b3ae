//! Holds a call of a provider's function to its signature.

use hclvm_vm::diagnostic::{Code, Diagnostic, did_you_mean};
use hclvm_vm::types::convert;
use hclvm_vm::value::Value;

use super::catalog::{Candidate, Fit};

impl Candidate {
    pub(super) fn no_such_function(&self, name: &str) -> Diagnostic {
        let detail = format!("The provider {} has no function {name:?}.", self.provider().source);
        let hint = did_you_mean(name, self.provider().function_names().iter().map(String::as_str));
        Diagnostic::error(Code::UnknownProviderFunction, detail).hint(hint)
    }

    /// Whether the provider is certain to have no function of this name.
    pub(crate) fn lacks_function(&self, name: &str) -> bool {
        self.fit == Fit::Exact && matches!(self.provider().signature(name), Ok(None))
    }

    /// The error of a call with these arguments, of which the last may be expanded. It quotes none of them.
    pub(crate) fn call_error(&self, name: &str, written: &[&Value], expands: bool) -> Option<Diagnostic> {
        let Some(signature) = self.provider().signature(name).ok()? else {
            return self.lacks_function(name).then(|| self.no_such_function(name));
        };
        let arguments = match written.split_last() {
            Some((last, fixed)) if expands => fixed.iter().copied().chain(last.unmarked().as_sequence()?).collect(),
            _ => written.to_vec(),
        };
        let wanted = signature.parameters.len();
        let miscount = |code| Some(Diagnostic::error(code, format!("{name} takes {wanted}.")));
        if arguments.len() < wanted {
            return miscount(Code::NotEnoughFunctionArguments);
        }
        if arguments.len() > wanted && signature.variadic.is_none() {
            return miscount(Code::TooManyFunctionArguments);
        }
        let parameters = signature.parameters.iter().chain(signature.variadic.iter().cycle());
        arguments.iter().zip(parameters).zip(1..).find_map(|((argument, parameter), position)| {
            let problem = match convert(argument, &parameter.ty) {
                _ if argument.unmarked().is_null() && !parameter.is_nullable => "must not be null".to_owned(),
                Err(error) if !error.may_pass_in_plan(argument) => format!("must convert to {}", parameter.ty),
                _ => return None,
            };
            Some(Diagnostic::error(Code::InvalidFunctionArgument, format!("Argument {position} of {name} {problem}.")))
        })
    }
}

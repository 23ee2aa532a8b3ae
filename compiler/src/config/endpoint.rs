//! The addresses in the `from` and `to` of `moved`, `removed` and `import` blocks.

use hclvm_vm::diagnostic::{Code, Diagnostic};
use hclvm_vm::value::Value;

use super::Expression;
use crate::address::Address;
use crate::syntax::ast::Expr;
use crate::syntax::{Key, steps};

impl Expression {
    /// The keys in a reference that are not literals, in order.
    pub(crate) fn computed_keys(&self) -> impl Iterator<Item = Self> {
        steps(&self.ast, self.id).1.into_iter().filter_map(|step| match (step.key, &self.ast[step.id]) {
            (Key::Computed, Expr::Index(_, key)) => Some(self.part(*key)),
            _ => None,
        })
    }

    /// The address that it is, given the values of its [computed keys](Self::computed_keys).
    pub(crate) fn address_with(&self, computed: impl IntoIterator<Item = Value>) -> Option<Address> {
        let is_fraction = |key: &Value| key.as_number().is_some_and(|index| index.to_i64().is_none());
        if steps(&self.ast, self.id).1.iter().any(|step| matches!(&step.key, Key::Index(key) if is_fraction(key))) {
            return None;
        }
        Address::of_endpoint(&self.ast, self.id, computed)
    }
}

/// Reads an address whose keys must be literals.
pub(super) fn constant(written: &Expression, errors: &mut Vec<Diagnostic>) -> Option<Address> {
    let Some(key) = written.computed_keys().next() else { return computed(written, errors) };
    errors.push(Diagnostic::error(Code::InvalidExpression, "A key here is a literal number or string.").at(key.span()));
    None
}

/// Reads an address, with 0 in place of each computed key.
pub(super) fn computed(written: &Expression, errors: &mut Vec<Diagnostic>) -> Option<Address> {
    let address = written.address_with(std::iter::repeat(0_usize.into()));
    if address.is_none() {
        let is_reference = matches!(written.ast[steps(&written.ast, written.id).0], Expr::Name(_));
        let code = if is_reference { Code::InvalidAddress } else { Code::InvalidExpression };
        let detail = "This must be the address of a resource or a module, with no quotes and no attribute after it.";
        errors.push(Diagnostic::error(code, detail).at(written.span()));
    }
    address
}

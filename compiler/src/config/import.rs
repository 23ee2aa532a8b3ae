//! `import` blocks.

use foldhash::{HashMap, HashSet};
use hclvm_vm::diagnostic::{Code, Diagnostic};
use hclvm_vm::semantics::{Engine, Feature};
use hclvm_vm::source::Span;

use super::{Block, Expression, endpoint};
use crate::address::{Address, Kind, Mode};

/// An `import` block.
#[derive(Clone, Debug)]
pub(crate) struct Import {
    /// The block's header.
    pub span: Span,
    /// The `to` argument, whose keys may be computed.
    pub to: Expression,
    /// The resource that it names, with no keys.
    pub resource: Address,
    /// The `id` argument, unless it has an `identity`.
    pub id: Option<Expression>,
    /// The `identity` argument.
    pub identity: Option<Expression>,
    /// The `provider` argument.
    pub provider: Option<Expression>,
    /// The `for_each` argument.
    pub for_each: Option<Expression>,
}

/// The `import` blocks of a module.
#[derive(Clone, Debug, Default)]
pub(crate) struct Imports {
    all: Vec<Import>,
    resources: HashSet<Address>,
    /// Each `to` that has no computed key.
    constant_targets: HashMap<Address, Span>,
}

impl Imports {
    pub(super) fn decode(&mut self, mut block: Block, engine: Engine, errors: &mut Vec<Diagnostic>) {
        const ARGUMENTS: [&str; 5] = ["to", "id", "identity", "for_each", "provider"];
        let (to, identity) = (block.require("to", errors), block.body.take("identity"));
        let id = take_id(&mut block, identity.is_some(), engine, errors);
        let (for_each, provider) = (block.body.take("for_each"), block.body.take("provider"));
        block.body.finish(&ARGUMENTS, &[], errors);

        let Some(to) = to else { return };
        let may_compute = for_each.is_some() || engine.has(Feature::ComputedImportKeys);
        let read = if may_compute { endpoint::computed } else { endpoint::constant };
        let Some(target) = read(&to, errors) else { return };
        if !matches!(target.kind, Kind::Resource(Mode::Managed, _)) {
            let error = Diagnostic::error(Code::InvalidAddress, "Only a managed resource can be imported.");
            return errors.push(error.titled("Invalid import address").at(to.span()));
        }
        let resource = target.block();
        if to.computed_keys().next().is_none()
            && let Some(first) = self.constant_targets.insert(target.clone(), to.span())
        {
            errors.push(duplicate_import(&target, &resource).at(to.span()).label(first, "also imported here"));
        }
        self.resources.insert(resource.clone());
        self.all.push(Import { span: block.header, to, resource, id, identity, provider, for_each });
    }

    /// Each block, in order.
    pub fn iter(&self) -> impl Iterator<Item = &Import> {
        self.all.iter()
    }

    /// Whether one of them names the resource that this is an instance of.
    pub fn concern(&self, instance: &Address) -> bool {
        !self.resources.is_empty() && self.resources.contains(&instance.block())
    }
}

/// The error for a second import into `target`. Its title has the address `named`.
pub(crate) fn duplicate_import(target: &Address, named: &Address) -> Diagnostic {
    let error = Diagnostic::error(Code::DuplicateImport, format!("{target} is imported twice."));
    error.titled(format!("Duplicate import configuration for {:?}", named.to_string()))
}

/// Removes `id`, which a block has unless it has an identity.
fn take_id(block: &mut Block, has_identity: bool, engine: Engine, errors: &mut Vec<Diagnostic>) -> Option<Expression> {
    if !engine.has(Feature::ImportIdentity) {
        return block.require("id", errors);
    }
    let id = block.body.take("id");
    if id.is_some() == has_identity {
        let detail = "An import block has either `id` or `identity`.";
        errors.push(Diagnostic::error(Code::InvalidImportBlock, detail).at(block.header));
    }
    id
}

//! `moved` blocks: where an instance was before.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;
use hclvm_vm::diagnostic::{Code, Diagnostic};
use hclvm_vm::semantics::{Engine, Feature};
use hclvm_vm::source::Span;
use smallvec::SmallVec;

use super::{Block, Expression, endpoint};
use crate::address::{Address, Kind, Mode};
use crate::syntax::ast::Expr;
use crate::syntax::steps;

/// The words that start other references.
const RESERVED: [&str; 11] =
    ["var", "local", "path", "terraform", "each", "count", "self", "template", "lazy", "arg", "list"];

/// A `moved` block. Both addresses start at its module.
#[derive(Clone, Debug)]
pub(crate) struct Move {
    pub from: Address,
    pub to: Address,
    /// Where `from` is written.
    pub span: Span,
}

impl Move {
    /// Whether a whole block moves. With a key on either side, only one instance does.
    pub fn is_whole(&self) -> bool {
        self.from.key.is_none() && self.to.key.is_none()
    }

    /// The same move, seen from the root.
    pub fn within(&self, module: Option<&Arc<Address>>) -> Self {
        Self { from: self.from.clone().within(module), to: self.to.clone().within(module), span: self.span }
    }
}

/// The `moved` blocks of a module. A refactoring may generate thousands, so they are found by their `to`.
#[derive(Clone, Debug, Default)]
pub(crate) struct Moves {
    all: Vec<Move>,
    by_target: HashMap<Address, SmallVec<[usize; 1]>>,
}

impl Moves {
    pub(super) fn decode(&mut self, mut block: Block, engine: Engine, errors: &mut Vec<Diagnostic>) {
        let [from, to] = ["from", "to"].map(|name| {
            let written = block.require(name, errors)?;
            Some((endpoint::constant(&written, errors)?, written))
        });
        block.body.finish(&["from", "to"], &[], errors);
        let (Some((from, written_from)), Some((to, written_to))) = (from, to) else { return };
        if (from.kind == Kind::Module) != (to.kind == Kind::Module) {
            let error = Diagnostic::error(Code::InvalidAddress, "Both sides must be resources, or both modules.");
            return errors.push(error.titled(r#"Invalid "moved" addresses"#).at(block.header));
        }
        let is_reserved = |side: &Address, written: &Expression| {
            // `resource.list.a` is the way to name a resource of such a type.
            let is_escaped = || {
                let (root, steps) = steps(&written.ast, written.id);
                matches!(&written.ast[root], Expr::Name(name) if name == "resource")
                    || steps.iter().any(|step| step.key.as_name().is_some_and(|name| name == "resource"))
            };
            matches!(&side.kind, Kind::Resource(Mode::Managed, ty) if RESERVED.contains(&ty.as_str())) && !is_escaped()
        };
        if (is_reserved(&from, &written_from) || is_reserved(&to, &written_to))
            && engine.has(Feature::ReservedResourceTypes)
        {
            let error = Diagnostic::error(Code::InvalidAddress, "Only resources and modules can move.");
            return errors.push(error.at(block.header));
        }
        self.add(Move { from, to, span: written_from.span() });
    }

    fn add(&mut self, added: Move) {
        self.by_target.entry(added.to.clone()).or_default().push(self.all.len());
        self.all.push(added);
    }

    pub fn len(&self) -> usize {
        self.all.len()
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// Each move, in order.
    pub fn iter(&self) -> impl Iterator<Item = &Move> {
        self.all.iter()
    }

    /// The moves that take each instance back, in the same order.
    pub fn reversed(&self) -> Self {
        let mut reversed = Self::default();
        for Move { from, to, span } in self.all.iter().cloned() {
            reversed.add(Move { from: to, to: from, span });
        }
        reversed
    }

    /// Every `from` and every `to`.
    pub fn sides(&self) -> impl Iterator<Item = &Address> {
        self.all.iter().flat_map(|it| [&it.from, &it.to])
    }

    /// What an instance was called before each move that concerns it in the module instance `within`, by the
    /// position of that move.
    pub fn undo(&self, instance: &Address, within: Option<&Arc<Address>>) -> BTreeMap<usize, Address> {
        let inside = if self.is_empty() { None } else { instance.seen_from(within.map(Arc::as_ref)) };
        let former = inside.into_iter().flat_map(|inside| self.undo_inside(&inside));
        former.map(|(position, address)| (position, address.within(within))).collect()
    }

    fn undo_inside(&self, instance: &Address) -> Vec<(usize, Address)> {
        let leading_to = |to| self.by_target.get(to).into_iter().flatten().map(|&at| (at, self.all[at].from.clone()));
        let block = instance.without_key();
        let of_block = leading_to(&block)
            .filter(|(_, from)| from.key.is_none())
            .map(|(position, from)| (position, Address { key: instance.key.clone(), ..from }));
        let of_module = instance.module.iter().flat_map(|module| self.undo_inside(module));
        let of_module =
            of_module.map(|(position, module)| (position, Address { module: Some(module.into()), ..instance.clone() }));
        leading_to(instance).chain(of_block).chain(of_module).collect()
    }
}

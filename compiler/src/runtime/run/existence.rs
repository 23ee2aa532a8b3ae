//! Whether a run has the block or the instance that an address names.

use std::ops::ControlFlow::{self, Break, Continue};

use hclvm_vm::value::Value;

use super::Run;
use super::state::{Evaluated, InstanceId, Presence};
use crate::address::{Address, InstanceKey};
use crate::config::{Item, Repetition};
use crate::program::Node;

/// A step of a search, which ends early with the answer "no", or with none.
type Step<T> = ControlFlow<Option<bool>, T>;

impl Run {
    /// Whether the block is declared, in a module instance that exists. Nothing if that cannot be told offline.
    pub(super) fn has_block(&self, within: InstanceId, address: &Address) -> Option<bool> {
        self.find_block(within, address).break_value().unwrap_or(Some(true))
    }

    /// The same for one instance. With no key, it is the one that a block with no `count` or `for_each` has.
    pub(super) fn has_instance(&self, within: InstanceId, address: &Address) -> Option<bool> {
        self.find_instance(within, address).break_value().unwrap_or(Some(true))
    }

    /// Whether a resource that has been evaluated has an instance, even one that failed.
    pub(crate) fn has_any_instance(&self, node: &Node) -> bool {
        let declaring = self.program().module_of(node);
        let (ordinal, repetition) = (declaring.ordinal(node.item), declaring.repetition(node.item));
        let modules = self.state.by_path[node.path.index()].iter().map(|&id| self.state.instance(id));
        modules.filter_map(|module| module.values[ordinal].as_ref()).any(|Evaluated { value, .. }| match repetition {
            Repetition::Single => !value.is_null(),
            _ => value.unmarked().elements().is_some_and(|instances| !instances.is_empty()),
        })
    }

    fn find_block(&self, within: InstanceId, address: &Address) -> Step<(InstanceId, Item)> {
        let owner = match &address.module {
            Some(call) => self.find_module(within, call)?,
            None => within,
        };
        let item = self.program().linked(self.state.instance(owner).path).block(address);
        Continue((owner, present(item)?))
    }

    fn find_module(&self, within: InstanceId, call: &Address) -> Step<InstanceId> {
        let (caller, Item::Call(index), position) = self.find_instance(within, call)? else { return Break(None) };
        let caller = self.state.instance(caller);
        known(self.program().callee(caller.path, index))?;
        let (_, first) = known(caller.calls[index.index()].as_ref())?;
        let child = InstanceId(first.0 + position);
        if matches!(self.state.instance(child).presence, Presence::Live) { Continue(child) } else { Break(None) }
    }

    /// The block of an instance, and its position there.
    fn find_instance(&self, within: InstanceId, address: &Address) -> Step<(InstanceId, Item, usize)> {
        let (owner, item) = self.find_block(within, address)?;
        let instance = self.state.instance(owner);
        let module = self.program().linked(instance.path);
        let whole = known(instance.values[module.ordinal(item)].as_ref())?.value.unmarked();
        // A key is not converted here: `a["0"]` is not `a[0]`.
        let position = match (module.repetition(item), address.key.as_ref().map(InstanceKey::value)) {
            (Repetition::Single, None) if module.enabled(item).is_none() => Some(0),
            _ if !whole.is_known() => return Break(None),
            (Repetition::Single, None) => (!whole.is_null()).then_some(0),
            (Repetition::Count(_), Some(key)) => index_in(whole, key),
            (Repetition::ForEach(_), Some(key)) if key.is_string() => known(whole.as_record())?.shape().position(key),
            _ => None,
        };
        Continue((owner, item, present(position)?))
    }
}

fn index_in(tuple: &Value, key: &Value) -> Option<usize> {
    let index = key.as_index()?;
    (index < tuple.elements()?.len()).then_some(index)
}

fn present<T>(found: Option<T>) -> Step<T> {
    found.map_or(Break(Some(false)), Continue)
}

fn known<T>(found: Option<T>) -> Step<T> {
    found.map_or(Break(None), Continue)
}

//! Module calls: their start makes the instances, and their close gathers the outputs.

use arcstr::ArcStr;
use hclvm_vm::diagnostic::Diagnostic;
use hclvm_vm::types::Type;
use hclvm_vm::value::{Origins, Shape, Unknown, Value, Wait};

use super::Site;
use super::expansion::Expansion;
use super::state::{Instance, InstanceId, Presence, Slot, Trust};
use super::step::Step;
use crate::config::{Call, Item};
use crate::graph::PathId;
use crate::syntax::ast::Expr;

impl Step<'_> {
    /// Makes the instances. The value has their keys only, unless the module is absent: then it is all there is.
    pub(super) fn call(&mut self, index: usize, site: &Site) -> Option<Slot> {
        let call = &self.module.calls[index];
        let target = self.child_path(index);
        let items = call.target.map_or(0, |module| self.reader.program.module(module).item_count());
        let mut expansion = self.expand(&call.repetition, site, items)?;
        if target.is_some() && !self.has_loaded_source(call, site)? {
            expansion = Expansion::Undecided(Origins::new(self.address(site), Wait::Offline));
        }
        let first = InstanceId(self.reader.state.instances.len() + self.children.len());
        if let Expansion::Undecided(origins) = &expansion {
            self.undecided(site, origins);
        }
        let no_outputs = Value::object::<Value>([]);
        let instances = expansion.sites(site).map(|instance| {
            let (address, supply) = self.supply(&instance);
            let Some(path) = target else {
                let known = supply.map_or(&no_outputs, |supply| &supply.value).clone();
                return Unknown::open_record(known, Origins::new(address, Wait::Offline)).into();
            };
            self.add_child(path, address, instance, supply.cloned().map_or(Presence::Live, Presence::Replaced));
            no_outputs.clone()
        });
        let value = expansion.gather(instances.collect());
        self.expansions.push((site.instance, expansion.clone(), first));
        Some(match expansion {
            _ if self.is_validating() => Slot::exact(Value::unknown(Type::Dynamic)),
            _ if self.reader.inputs.supplied.is_empty() => Slot::exact(value),
            _ => Slot::new(value, Trust::Supplied),
        })
    }

    /// Gives a call whose instances are not known one that stands for them all.
    pub(super) fn undecided_call(&mut self, index: usize, site: &Site, origins: &Origins) {
        if let Some(path) = self.child_path(index) {
            self.add_child(path, self.address(site), site.clone(), Presence::Undecided(origins.clone()));
        }
    }

    fn child_path(&self, call: usize) -> Option<PathId> {
        self.reader.program.graph.path(self.node.path).children[call]
    }

    fn add_child(&mut self, path: PathId, address: String, caller: Site, presence: Presence) {
        let prefix = ArcStr::from(address + ".");
        self.children.push(Instance::new(self.reader.program, path, prefix, Some(caller), presence));
    }

    /// Whether the inputs leave a computed `source` as it was when the program was loaded.
    fn has_loaded_source(&mut self, call: &Call, site: &Site) -> Option<bool> {
        if self.is_validating() || matches!(call.source.node(), Expr::String(_)) {
            return Some(true);
        }
        let is_same = self.evaluate(&call.source, site)?.value.as_str() == Some(&call.source_text);
        if !is_same {
            let detail = "The module was loaded with the defaults of its `const` variables, and these inputs name \
                          another. Its outputs and conditions are unknown.";
            self.report(Diagnostic::warning("Module source has changed", detail).at(call.source.span()), site);
        }
        Some(is_same)
    }

    /// The value of the whole call.
    pub(super) fn close(&mut self, index: usize, site: &Site) -> Option<Slot> {
        let state = self.reader.state;
        let (expansion, first) = state.instance(site.instance).calls[index].as_ref()?;
        let call = &self.module.calls[index];
        let Some(target) = call.target.filter(|_| self.child_path(index).is_some()) else {
            for instance in expansion.sites(site).filter(|_| call.target.is_none()) {
                call.arguments.iter().for_each(|argument| drop(self.evaluate(&argument.value, &instance)));
                self.findings.is_covered = true;
            }
            return None;
        };
        self.findings.is_covered = true;
        if self.is_validating() {
            return None;
        }
        let outputs = self.reader.program.module(target).outputs.iter().enumerate();
        let (names, order) = Shape::sort(outputs.map(|(at, output)| (output.name.text.as_str().into(), at)).collect());
        let mut trust = Trust::Exact;
        let instances = expansion.sites(site).zip(first.0..).map(|(_, child)| {
            let values = order.iter().map(|&output| match self.reader.slot(InstanceId(child), Item::Output(output)) {
                Some(slot) => {
                    trust = trust.max(slot.trust);
                    slot.value.clone()
                }
                None => Value::unknown(Type::Dynamic),
            });
            Value::object_of(names.clone(), values)
        });
        let value = expansion.gather(instances.collect());
        Some(Slot::new(value, trust))
    }
}

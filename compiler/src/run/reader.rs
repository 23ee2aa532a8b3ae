//! Runs compiled expressions on the values that a run has so far.

use std::borrow::Cow;
use std::cell::RefCell;

use foldhash::HashMap;
use hclvm_vm::context::Context;
use hclvm_vm::interp::{Cells, Failure};
use hclvm_vm::types::Type;
use hclvm_vm::value::{Marks, Origins, Unknown, Value};
use smallvec::SmallVec;

use super::expansion::Expansion;
use super::state::{InstanceId, Slot, State, Trust};
use super::{Inputs, Phase, Setting, Site};
use crate::Program;
use crate::config::{Item, Module};
use crate::graph::{Code, Input};

pub(super) struct Reader<'a> {
    pub program: &'a Program,
    pub inputs: &'a Inputs,
    pub state: &'a State,
    pub context: &'a Context<'a>,
    /// The [`without_guesses`] of resources, by slot: each instance that reads one may need it.
    doubted: RefCell<HashMap<(InstanceId, usize), Value>>,
    /// The cells of each expression that is repeated, and the module instance whose values they hold.
    cells: RefCell<HashMap<*const Code, (InstanceId, Cells)>>,
}

/// One input of a chunk.
type Given<'a> = (Cow<'a, Value>, Trust);

impl<'a> Reader<'a> {
    pub fn new(setting: &'a Setting, state: &'a State, context: &'a Context<'a>) -> Self {
        let (doubted, cells) = Default::default();
        Self { program: &setting.program, inputs: &setting.inputs, state, context, doubted, cells }
    }

    pub fn module(&self, instance: InstanceId) -> &'a Module {
        self.program.module(self.program.graph.path(self.state.instance(instance).path).module)
    }

    pub fn slot(&self, instance: InstanceId, item: Item) -> Option<&'a Slot> {
        self.state.instance(instance).slots[self.module(instance).slot(item)].as_ref()
    }

    /// Runs code. An error counts only if it is still there once every guess about a provider is unknown.
    pub fn run(&self, code: &Code, site: &Site, bound: &[Slot]) -> Result<Slot, Failure> {
        let mut given: SmallVec<[Given; 6]> = code.inputs.iter().map(|input| self.input(input, site, bound)).collect();
        let trust = given.iter().map(|(_, trust)| *trust).max().unwrap_or_default();
        let run = |given: &[Given], doubts_types: bool| {
            let values: SmallVec<[&Value; 6]> = given.iter().map(|(value, _)| &**value).collect();
            let result = match code.chunk.cells {
                _ if doubts_types => code.chunk.run_on_guessed_types(&values, self.context),
                Some(1..) => self.run_for_instance(code, site.instance, &values),
                _ => code.chunk.run(&values, self.context),
            };
            result.map(|value| Slot::new(value, trust))
        };
        match (run(&given, trust == Trust::Guessed), trust) {
            (Err(Failure::Errors(_)), Trust::Guessed) => {}
            // Supplied values may be large, so they take the slower way only on the verge of a failure.
            (Ok(slot), Trust::Supplied) if slot.value.unmarked().as_bool() == Some(false) => return run(&given, true),
            (result, _) => return result,
        }
        for (input, (value, _)) in code.inputs.iter().zip(&mut given).filter(|(_, given)| given.1 == Trust::Guessed) {
            *value = Cow::Owned(self.doubt(input, value, site));
        }
        run(&given, true)
    }

    fn run_for_instance(&self, code: &Code, module: InstanceId, values: &[&Value]) -> Result<Value, Failure> {
        let (mut all, fresh) = (self.cells.borrow_mut(), || (module, code.chunk.new_cells()));
        let kept = all.entry(code).or_insert_with(fresh);
        if kept.0 != module {
            *kept = fresh();
        }
        code.chunk.run_for_instance(values, self.context, &kept.1)
    }

    fn input<'v>(&'v self, input: &'v Input, site: &'v Site, bound: &'v [Slot]) -> Given<'v> {
        let exact = |value| (Cow::Owned(value), Trust::Exact);
        let slots = &self.state.instance(site.instance).slots;
        match input {
            Input::Slot(slot) => given(slots[*slot].as_ref()),
            Input::Computed(slot) => {
                let (value, trust) = given(slots[*slot].as_ref());
                (value, if self.inputs.supplied.is_empty() { Trust::Exact } else { trust.min(Trust::Supplied) })
            }
            Input::ChildOutput { call, output, key } => self.child_output(site.instance, *call, *output, key.as_ref()),
            Input::Key => exact(site.key.clone().unwrap_or_else(|| Value::unknown(Type::Dynamic))),
            Input::Element => given(site.element.as_ref()),
            Input::This => given(site.this.as_ref()),
            Input::Bound(position) => given(bound.get(*position)),
            Input::Workspace => exact(self.inputs.workspace.as_str().into()),
            Input::Applying => exact(Value::bool(self.state.phase == Phase::Apply).marked(Marks::EPHEMERAL)),
            Input::WorkingFolder => exact(self.program.working_folder.as_str().into()),
            Input::Fixed(value) => (Cow::Borrowed(value), Trust::Exact),
        }
    }

    /// The instance of a call that has this key. A module that is not installed has none.
    pub fn child(&self, caller: InstanceId, call: usize, key: Option<&Value>) -> Option<InstanceId> {
        self.program.graph.path(self.state.instance(caller).path).children[call]?;
        let (expansion, first) = self.state.instance(caller).calls[call].as_ref()?;
        Some(InstanceId(first.0 + expansion.position(key)?))
    }

    fn child_output(&self, caller: InstanceId, call: usize, output: usize, key: Option<&Value>) -> Given<'a> {
        if self.state.phase == Phase::Validate {
            return given(None);
        }
        let Some(child) = self.child(caller, call, key) else {
            // The call's own value has the keys and nothing else, so that a wrong key raises as it should.
            return given(self.slot(caller, Item::Call(call)));
        };
        let (value, trust) = given(self.slot(child, Item::Output(output)));
        let Some(key) = key.and_then(Expansion::key_as_text) else { return (value, trust) };
        let name = self.module(child).outputs[output].name.text.as_str();
        (Cow::Owned(Value::object([(key, Value::object([(name, value.into_owned())]))])), trust)
    }

    /// What is certain of a guessed input.
    fn doubt(&self, input: &Input, value: &Value, site: &Site) -> Value {
        let module = self.module(site.instance);
        let resources = module.slot(Item::Resource(0))..module.slot(Item::Call(0));
        match input {
            Input::Slot(slot) if resources.contains(slot) => self
                .doubted
                .borrow_mut()
                .entry((site.instance, *slot))
                .or_insert_with(|| without_guesses(value))
                .clone(),
            Input::This if matches!(site.item, Some(Item::Resource(_))) => without_guesses(value),
            _ => unshaped(value, Type::Dynamic),
        }
    }
}

/// What has no value, because it failed or never ran, is unknown to whatever still reads it.
fn given(slot: Option<&Slot>) -> Given<'_> {
    match slot {
        Some(slot) => (Cow::Borrowed(&slot.value), slot.trust),
        None => (Cow::Owned(Value::unknown(Type::Dynamic)), Trust::Exact),
    }
}

/// The unknown that stands for a value whose shape was a guess.
pub(super) fn unshaped(value: &Value, ty: Type) -> Value {
    let mut origins = Origins::within([value]);
    origins.add(&Origins::of_schema());
    Value::from(Unknown::new(ty, origins)).marked(value.marks())
}

/// A resource's instances, each with only its primitive attributes.
fn without_guesses(resource: &Value) -> Value {
    let (marks, inner) = (resource.marks(), resource.unmarked());
    let Some(open) = inner.as_unknown() else { return inner.map_elements(without_guesses).marked(marks) };
    let Some(attributes) = open.attributes.as_ref().and_then(Value::as_record) else { return resource.clone() };
    let primitives = attributes.entries().filter(|(_, value)| value.unmarked().elements().is_none());
    let known = Value::object(primitives.map(|(name, value)| (name.clone(), value.clone())));
    Value::from(Unknown::open_record(known, open.origins.clone())).marked(marks)
}

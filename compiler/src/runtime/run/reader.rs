//! Runs compiled expressions on the values that a run has so far.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use arcstr::ArcStr;
use foldhash::fast::FixedState;
use hclvm_vm::context::Context;
use hclvm_vm::id::Id;
use hclvm_vm::interp::{Cells, Failure};
use hclvm_vm::semantics::{Feature, Phase, Semantics};
use hclvm_vm::types::{Type, convert};
use hclvm_vm::value::{Marks, Origins, Unknown, Value, Wait};
use smallvec::SmallVec;

use super::expansion::Expansion;
use super::state::{Evaluated, InstanceId, State, Trust};
use super::{History, Setting, Site};
use crate::config::{Call, Item, Module, Output, Repetition, Resource};
use crate::program::{CompiledExpression, Input, Linked, PathId, Program, ProviderResult};
use crate::runtime::inputs::Inputs;
use crate::runtime::providers::{Conversion, Doubt};

pub(super) struct Reader<'a> {
    pub program: &'a Program,
    pub inputs: &'a Inputs,
    pub history: &'a History,
    pub state: &'a State,
    pub context: &'a Context<'a>,
    /// See [`Setting::has_indexed_set`].
    pub(super) has_indexed_set: &'a AtomicBool,
    /// What is certain of each guessed resource: each instance that reads one may need it.
    pub(super) doubted: Memo<(InstanceId, Id<Resource>), Value>,
    /// The same for the other forms of each guessed value.
    pub(super) converted: Memo<(InstanceId, Item, Conversion, Doubt), Option<Value>>,
    /// The cells of each expression that is repeated, and the module instance whose values they hold.
    cells: Memo<(*const CompiledExpression, Option<Conversion>), (InstanceId, Cells)>,
}

/// Each node has its own, and most stay empty, so none draws a seed.
type Memo<K, V> = RefCell<HashMap<K, V, FixedState>>;

/// One input of a chunk.
pub(super) type Given<'a> = (Cow<'a, Value>, Trust);

impl<'a> Reader<'a> {
    pub fn new(setting: &'a Setting, state: &'a State, context: &'a Context<'a>) -> Self {
        let (doubted, converted, cells) = Default::default();
        Self {
            program: &setting.program,
            inputs: &setting.inputs,
            history: &setting.history,
            state,
            context,
            has_indexed_set: &setting.has_indexed_set,
            doubted,
            converted,
            cells,
        }
    }

    pub fn module(&self, instance: InstanceId) -> &'a Linked {
        self.program.linked(self.state.instance(instance).path)
    }

    pub fn semantics(&self) -> Semantics {
        self.context.semantics
    }

    pub fn value(&self, instance: InstanceId, item: Item) -> Option<&'a Evaluated> {
        self.state.instance(instance).values[self.module(instance).ordinal(item)].as_ref()
    }

    /// Runs code. Where it reads a guess about a provider, an error or an answer counts only if it holds without.
    pub fn run(&self, code: &CompiledExpression, site: &Site, bound: &[Evaluated]) -> Result<Evaluated, Failure> {
        let mut given: SmallVec<[Given; 6]> = code.inputs.iter().map(|input| self.input(input, site, bound)).collect();
        let trust = given.iter().map(|(_, trust)| *trust).max().unwrap_or_default();
        let run = |given: &[Given], doubts_types: bool| {
            let values: SmallVec<[&Value; 6]> = given.iter().map(|(value, _)| &**value).collect();
            self.has_indexed_set.store(false, Relaxed);
            let result = if doubts_types {
                self.in_module(code, site.instance, |context| code.chunk.run_on_guessed_types(&values, context))
            } else {
                self.run_chunk(code, site.instance, None, &values)
            };
            let is_checked = code.calls_provider && trust < Trust::Incomplete;
            let result = if is_checked { self.with_signatures(code, site, &values, result) } else { result };
            self.unless_set_was_indexed(result).map(|value| Evaluated::new(value, trust))
        };
        let result = match (run(&given, trust >= Trust::Incomplete), trust) {
            (Err(Failure::Errors(errors)), Trust::Exact | Trust::Supplied) => {
                return self.under_other_release(code, &given, &errors).ok_or(Failure::Errors(errors));
            }
            (result, Trust::Exact) => return result,
            (Err(Failure::Errors(_)), Trust::Incomplete | Trust::Guessed) => {
                self.drop_guesses(code, site, &mut given);
                return run(&given, true);
            }
            // Supplied values may be large, so they take the slower way only on the verge of a failure.
            (Ok(evaluated), Trust::Supplied) if evaluated.value.unmarked().as_bool() == Some(false) => {
                run(&given, true)
            }
            (result, _) => result,
        };
        Ok(self.confirmed(code, site, &given, result?))
    }

    /// Runs code on these values. The instances of a block share what does not change between them.
    pub(super) fn run_chunk(
        &self,
        code: &CompiledExpression,
        module: InstanceId,
        conversion: Option<Conversion>,
        values: &[&Value],
    ) -> Result<Value, Failure> {
        if code.chunk.entry.cells.is_none_or(|cells| cells == 0) {
            return self.in_module(code, module, |context| code.chunk.run(values, context));
        }
        let (mut all, fresh) = (self.cells.borrow_mut(), || (module, code.chunk.new_cells()));
        let kept = all.entry((code, conversion)).or_insert_with(fresh);
        if kept.0 != module {
            *kept = fresh();
        }
        let result = self.in_module(code, module, |context| code.chunk.run_for_instance(values, context, &kept.1));
        // The next instance must come upon the index too, or its result would be decided.
        if self.has_indexed_set.load(Relaxed) {
            *kept = fresh();
        }
        result
    }

    /// Whether code is given the very same values at two sites, none of them a guess.
    pub fn reads_alike(&self, code: &CompiledExpression, one: &Site, other: &Site) -> bool {
        code.inputs.iter().all(|input| match [one, other].map(|site| self.input(input, site, &[])) {
            [(first, Trust::Exact), (second, Trust::Exact)] => first.is_identical(&second),
            _ => false,
        })
    }

    fn input<'v>(&'v self, input: &'v Input, site: &'v Site, bound: &'v [Evaluated]) -> Given<'v> {
        let exact = |value| (Cow::Owned(value), Trust::Exact);

        match input {
            Input::Item(item) => given(self.value(site.instance, *item)),
            Input::Computed(resource) => {
                let (value, trust) = given(self.value(site.instance, Item::Resource(*resource)));
                (value, if self.inputs.supplied.is_empty() { Trust::Exact } else { trust.min(Trust::Supplied) })
            }
            Input::Module { call, output, key } => self.called(site.instance, *call, output.as_ref(), key.as_ref()),
            Input::Key => exact(site.key.clone().unwrap_or_else(|| Value::unknown(Type::Dynamic))),
            Input::Element => given(site.element.as_ref()),
            Input::This => given(site.this.as_ref()),
            Input::Bound(position) => given(bound.get(*position)),
            Input::Workspace => exact(self.workspace()),
            Input::Applying => exact(Value::bool(self.semantics().phase == Phase::Apply).marked(Marks::EPHEMERAL)),
            Input::ModulePath => exact(self.module(site.instance).module_path.clone()),
            Input::RootPath => exact(self.program.linked(PathId::ROOT).module_path.clone()),
            Input::WorkingFolder => exact(self.program.working_folder.as_str().into()),
            Input::Result(result) => {
                let ProviderResult { provider, function, unknown, .. } = &**result;
                let signature = self.program.schemas.signature(self.module(site.instance), provider, function);
                exact(convert(unknown, &signature.map(|it| it.result).unwrap_or_default()).unwrap_or_default())
            }
            Input::Fixed(value) => (Cow::Borrowed(value), Trust::Exact),
        }
    }

    fn workspace(&self) -> Value {
        match &self.inputs.workspace {
            Some(name) => name.as_str().into(),
            None if self.semantics().is_reusable => {
                Unknown::new(Type::String, Origins::new("terraform.workspace", Wait::Offline)).not_null().into()
            }
            None => "default".into(),
        }
    }

    /// The module that a call leads to, if it is installed.
    fn called_module(&self, caller: InstanceId, call: Id<Call>) -> Option<&'a Module> {
        Some(self.program.linked(self.program.graph.child(self.state.instance(caller).path, call)?))
    }

    /// The instance of a call that has this key. A module that is not installed has none.
    pub fn child(&self, caller: InstanceId, call: Id<Call>, key: Option<&Value>) -> Option<InstanceId> {
        self.called_module(caller, call)?;
        let (expansion, first) = self.state.instance(caller).calls[call.index()].as_ref()?;
        Some(InstanceId(first.0 + expansion.position(key)?))
    }

    /// What a call is while Terraform validates: it has its shape, and an output may have the type that it declares.
    fn unplanned_call(&self, caller: InstanceId, call: Id<Call>, only: Option<&ArcStr>) -> Value {
        let Some(called) = self.called_module(caller, call) else {
            return Unknown::new(Type::Dynamic, Origins::of_schema()).into();
        };
        let calling = self.module(caller);
        let (outputs, repetition) = (&called.outputs, &calling.calls[call].repetition);
        let is_typed = calling.engine.has(Feature::TypedValidation)
            && (matches!(repetition, Repetition::Single) || outputs.iter().all(|output| output.constraint.is_some()));
        let attribute = |output: &'a Output| {
            let declared = output.constraint.as_ref().filter(|_| is_typed);
            (output.name.text.as_str(), declared.map(|constraint| constraint.ty().clone()).unwrap_or_default())
        };
        let attributes = match only.and_then(|name| outputs.named(name)) {
            Some(output) => vec![attribute(output)],
            None => outputs.iter().map(attribute).collect(),
        };
        match repetition {
            Repetition::Single if is_typed => {
                Value::object(attributes.into_iter().map(|(name, ty)| (name, Value::unknown(ty))))
            }
            Repetition::Single => Value::unknown(Type::object(attributes)),
            Repetition::Count(_) => Value::unknown(Type::list(Type::object(attributes))),
            Repetition::ForEach(_) => Value::unknown(Type::map(Type::object(attributes))),
        }
    }

    /// The value of a call. If just one output is read, only that need have been evaluated, and only that is in it.
    fn called(&self, caller: InstanceId, call: Id<Call>, output: Option<&ArcStr>, key: Option<&Value>) -> Given<'a> {
        if self.semantics().phase == Phase::Validate {
            return (Cow::Owned(self.unplanned_call(caller, call, output)), Trust::Exact);
        }
        // The call's own value has the keys, so that a wrong one raises. For an absent module it is all there is.
        let keys = || given(self.value(caller, Item::Call(call)));
        let Some(module) = self.called_module(caller, call) else { return keys() };
        let Some((name, output)) = output.and_then(|name| Some((name, module.outputs.position(name)?))) else {
            return given(self.value(caller, Item::Close(call)));
        };
        let Some(child) = self.child(caller, call, key) else { return keys() };
        let (value, trust) = given(self.value(child, Item::Output(output)));
        let mut value = Value::object([(name.as_str(), value.into_owned())]);
        if let Some(key) = key.and_then(Expansion::key_as_text) {
            value = Value::object([(key, value)]);
        }
        (Cow::Owned(value), trust)
    }
}

/// What has no value, because it failed or never ran, is unknown to whatever still reads it.
fn given(evaluated: Option<&Evaluated>) -> Given<'_> {
    match evaluated {
        Some(evaluated) => (Cow::Borrowed(&evaluated.value), evaluated.trust),
        None => (Cow::Owned(Value::unknown(Type::Dynamic)), Trust::Exact),
    }
}

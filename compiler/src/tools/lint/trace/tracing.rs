//! The variables, locals and instances of one module, each estimated once for each set of inputs.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use foldhash::HashMap;
use hclvm_vm::id::Id;
use hclvm_vm::source::{Sources, Span};
use hclvm_vm::value::Value;
use smallvec::SmallVec;

use super::probe::Chunks;
use super::tracer::Tracer;
use super::{Assumptions, Estimate, Inputs, Reach, Trace};
use crate::config::{Expression, Item, Module, Rule, Variable};
use crate::tools::lint::omission::unknown;
use crate::tools::lint::place::{Place, Repeat};
use crate::tools::lint::provenance::{Meaning, Omissions};

/// What has been worked out, by the inputs and the place of the expression.
pub(super) type Memo<T> = RefCell<HashMap<(Inputs, Span), Rc<Traced<T>>>>;

/// What an expression gives, and what it reads.
#[derive(Default)]
pub(in crate::tools::lint) struct Traced<T> {
    pub result: T,
    pub reach: Reach,
}

/// One typical instance of a block: the `key` and `value` of each `for_each` around it, from the outermost in.
pub(super) type Instance = SmallVec<[Estimate; 2]>;

/// A condition by its block and its position there, with how many variables it reads.
type Reader = (Item, usize, usize);

pub(in crate::tools::lint) struct Tracing<'a> {
    pub module: &'a Module,
    pub sources: &'a Sources,
    /// Whether `output.NAME` means an output, as it does in a test.
    pub has_outputs: bool,
    variables: RefCell<HashMap<(Inputs, Id<Variable>), Value>>,
    definitions: Memo<Estimate>,
    instances: Memo<Vec<Instance>>,
    readers: OnceCell<HashMap<Id<Variable>, Vec<Reader>>>,
    pub(super) chunks: Chunks,
    /// The omissions that may make each dotted name null.
    pub omissions: RefCell<HashMap<Meaning, Omissions>>,
    /// How many more expressions may be visited for the current subject.
    budget: Cell<usize>,
    /// How many more of the VM's steps all subjects together may take.
    pub(super) steps: Cell<u64>,
    /// How many more values the examples of omissions may hold. A wide type has as many examples as each has values.
    example_values: Cell<usize>,
    /// How deep the tracers are, through all the locals that wait for one another.
    pub(super) depth: Cell<usize>,
}

impl<'a> Tracing<'a> {
    const VISITS_PER_SUBJECT: usize = 200_000;
    const STEPS: u64 = 30_000_000;
    const EXAMPLE_VALUES: usize = 400_000;

    pub fn new(module: &'a Module, sources: &'a Sources) -> Self {
        let (variables, definitions, instances, readers, chunks, omissions, budget, depth) = Default::default();
        let steps = Cell::new(Self::STEPS);
        Self {
            module,
            sources,
            has_outputs: false,
            variables,
            definitions,
            instances,
            readers,
            chunks,
            omissions,
            budget,
            steps,
            example_values: Cell::new(Self::EXAMPLE_VALUES),
            depth,
        }
    }

    pub fn renew_budget(&self) {
        self.budget.set(Self::VISITS_PER_SUBJECT);
    }

    /// Leaves the current subject with empty traces.
    pub(super) fn give_up(&self) {
        self.budget.set(0);
    }

    /// Whether traces are empty for want of budget, and so prove nothing.
    pub fn is_spent(&self) -> bool {
        self.budget.get() == 0
    }

    /// Counts one visit, and says whether it may be made.
    pub(super) fn spend(&self) -> bool {
        self.budget.replace(self.budget.get().saturating_sub(1)) > 0
    }

    /// Traces an expression in each typical instance of its block. Past the budget, the trace is empty.
    pub fn trace(&self, expression: &Expression, repeats: &[Repeat], inputs: &Inputs, assumed: &Assumptions) -> Trace {
        let mut tracer = Tracer::new(self, &expression.ast, inputs, assumed);
        if repeats.is_empty() {
            tracer.trace.result = tracer.visit(expression.id);
        } else {
            let instances = self.instances(repeats, inputs, assumed);
            tracer.trace.reach.include(&instances.reach);
            for instance in &instances.result {
                tracer.enter(repeats, instance, instances.result.len());
                tracer.trace.result = tracer.visit(expression.id);
            }
            if instances.result.len() > 1 {
                tracer.trace.result = Estimate::default();
            }
        }
        if self.is_spent() { Trace::default() } else { tracer.trace }
    }

    /// The typical instances that nested repeats make. There are none if one of them is empty or raises.
    pub(super) fn instances(
        &self,
        repeats: &[Repeat],
        inputs: &Inputs,
        assumed: &Assumptions,
    ) -> Rc<Traced<Vec<Instance>>> {
        let Some((last, outer)) = repeats.split_last() else {
            return Rc::new(Traced { result: vec![Instance::new()], reach: Reach::default() });
        };
        let expand = |inputs: &Inputs| {
            let (outside, repeated) = (self.instances(outer, inputs, assumed), last.expression());
            let (mut tracer, mut result) = (Tracer::new(self, &repeated.ast, inputs, assumed), Vec::new());
            tracer.trace.reach.include(&outside.reach);
            for instance in &outside.result {
                tracer.enter(outer, instance, outside.result.len());
                result.extend(tracer.expand(*last, instance));
            }
            Traced { result, reach: tracer.trace.reach }
        };
        if !assumed.is_empty() {
            return Rc::new(expand(inputs));
        }
        let place = last.expression().span();
        let general = remember(&self.instances, place, &Inputs::Any, || expand(&Inputs::Any));
        if general.depends_on(inputs) { remember(&self.instances, place, inputs, || expand(inputs)) } else { general }
    }

    /// The conditions that read a variable, each with its block and the number of variables that it reads.
    pub fn rules_on(&self, variable: Id<Variable>) -> impl Iterator<Item = (Item, &'a Rule, usize)> {
        let readers = self.readers.get_or_init(|| {
            let (mut readers, budget) = (HashMap::<_, Vec<_>>::default(), self.budget.get());
            for item in self.module.items() {
                for (position, rule) in self.module.rules(item).iter().enumerate() {
                    self.renew_budget();
                    let place = Place::within(self.module, item);
                    let read = self
                        .trace(&rule.condition, &place.repeats, &Inputs::Any, &Assumptions::default())
                        .reach
                        .variables;
                    read.iter().for_each(|&it| readers.entry(it).or_default().push((item, position, read.len())));
                }
            }
            self.budget.set(budget);
            readers
        });
        let readers = readers.get(&variable).into_iter().flatten();
        readers.map(|&(item, position, count)| (item, &self.module.rules(item)[position], count))
    }

    pub(super) fn variable(&self, index: Id<Variable>, inputs: &Inputs) -> Value {
        let variable = &self.module.variables[index];
        let omission = inputs.omission().filter(|omission| omission.variable == index);
        if omission.is_some() && self.example_values.get() == 0 {
            self.give_up();
            return self.variable(index, &Inputs::Any);
        }
        let example = || match omission {
            Some(omission) => {
                let example = omission.example(variable, matches!(inputs, Inputs::With(_)));
                self.example_values.update(|left| left.saturating_sub(example.weight()));
                example
            }
            None => unknown(variable.constraint.ty().clone(), !variable.nullable),
        };
        let key = (omission.map_or(Inputs::Any, |_| inputs.clone()), index);
        self.variables.borrow_mut().entry(key).or_insert_with(example).clone()
    }

    /// The value of a local or an output. Its errors are its own: to its readers it is then unknown.
    pub fn definition(&self, value: &Expression, inputs: &Inputs, assumed: &Assumptions) -> Rc<Traced<Estimate>> {
        let estimate = |inputs: &Inputs, assumed: &Assumptions| {
            let Trace { result, reach, .. } = self.trace(value, &[], inputs, assumed);
            Traced { result: self.as_read(value, result), reach }
        };
        let (place, nothing) = (value.span(), Assumptions::default());
        let general = remember(&self.definitions, place, &Inputs::Any, || estimate(&Inputs::Any, &nothing));
        match inputs {
            _ if !general.depends_on(inputs) => general,
            _ if assumed.is_empty() => remember(&self.definitions, place, inputs, || estimate(inputs, assumed)),
            _ => remember(&assumed.definitions, place, inputs, || estimate(inputs, assumed)),
        }
    }

    /// Spares the readers of a local a second trace of it.
    pub fn define(&self, value: &Expression, inputs: &Inputs, trace: &Trace) {
        let traced = || Traced { result: self.as_read(value, trace.result.clone()), reach: trace.reach.clone() };
        self.definitions.borrow_mut().entry((inputs.clone(), value.span())).or_insert_with(|| traced().into());
    }

    fn as_read(&self, value: &Expression, result: Estimate) -> Estimate {
        // A secret must reach no message.
        if self.sources.is_concealed(value.span()) {
            return Estimate::new(Value::unknown(result.value.ty()), result.precision);
        }
        Estimate { failed: false, ..result }
    }
}

impl<T> Traced<T> {
    /// Whether it reads the variable that `inputs` are about. If not, it is as it is for any inputs.
    fn depends_on(&self, inputs: &Inputs) -> bool {
        inputs.omission().is_some_and(|omission| self.reach.variables.contains(&omission.variable))
    }
}

/// Works something out once.
fn remember<T: Default>(
    memo: &Memo<T>,
    place: Span,
    inputs: &Inputs,
    work: impl FnOnce() -> Traced<T>,
) -> Rc<Traced<T>> {
    let key = (inputs.clone(), place);
    if let Some(known) = memo.borrow().get(&key) {
        return known.clone();
    }
    // This is what a cycle finds.
    memo.borrow_mut().insert(key.clone(), Rc::default());
    let known = Rc::new(work());
    memo.borrow_mut().insert(key, known.clone());
    known
}

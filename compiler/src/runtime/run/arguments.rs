//! Evaluates the arguments and nested blocks of one instance, into an object of its schema if it has one.

use arcstr::ArcStr;
use hclvm_vm::diagnostic::{Code, Diagnostic};
use hclvm_vm::source::Span;
use hclvm_vm::types::Type;
use hclvm_vm::value::{Marks, Origins, Unknown, Value, View, Wait};

use super::Site;
use super::doubt::unshaped;
use super::evaluator::Evaluator;
use super::state::{Conversion, Evaluated, Trust};
use crate::config::schema::{Member, Nesting, Schema, Usage};
use crate::config::{Argument, Arguments, Dynamic, Expression, Nested};
use crate::program::{Binding, Candidate};
use crate::runtime::providers::convert_argument;

/// Where the expressions of a body are evaluated, and where what is found in it goes.
pub(super) trait BodyScope {
    /// The value of an expression, with these names bound. If it has none, its errors are reported.
    fn evaluate(&mut self, written: &Expression, names: &[ArcStr], bound: &[Evaluated]) -> Option<Evaluated>;

    fn report(&mut self, diagnostic: Diagnostic);

    /// Counts one more nested block, unless there are too many.
    fn add_block(&mut self, span: Span) -> Option<()>;

    /// Keeps a number that is given for a string, as it may lose its zeros.
    fn note_numeral(&mut self, _argument: &Argument, _value: &Value) {}

    fn is_test(&self) -> bool;
}

/// The scope of a block in a module.
pub(super) struct InModule<'s, 'a> {
    pub evaluator: &'s mut Evaluator<'a>,
    pub site: &'s Site,
    /// Whether a file that an argument names is read. That of a provider holds credentials, which nobody needs offline.
    pub reads_files: bool,
}

impl BodyScope for InModule<'_, '_> {
    fn evaluate(&mut self, written: &Expression, _: &[ArcStr], bound: &[Evaluated]) -> Option<Evaluated> {
        let compiled = &self.evaluator.reader.module(self.site.instance).folder.compiled;
        if !self.reads_files && written.reads_files() && compiled.code(written).is_ok() {
            return Some(unread_file());
        }
        self.evaluator.evaluate_with(written, self.site, bound)
    }

    fn report(&mut self, diagnostic: Diagnostic) {
        self.evaluator.report(diagnostic, self.site);
    }

    fn add_block(&mut self, span: Span) -> Option<()> {
        self.evaluator.grow(1, 0, span, self.site)
    }

    fn note_numeral(&mut self, argument: &Argument, value: &Value) {
        let (site, argument, value) = (self.site.clone(), Some(argument.clone()), value.clone());
        self.evaluator.findings.conversions.push(Conversion { site, argument, value });
    }

    fn is_test(&self) -> bool {
        self.evaluator.reader.semantics().is_test
    }
}

/// What stands for an expression whose file is left unread.
pub(super) fn unread_file() -> Evaluated {
    Evaluated::exact(Unknown::new(Type::Dynamic, Origins::new("a file", Wait::Offline)).into())
}

/// The evaluation of one instance's arguments.
pub(super) struct Configuration<'s> {
    scope: &'s mut dyn BodyScope,
    /// Whether an ephemeral value is stored as any other is.
    pub keeps_ephemeral: bool,
    /// Whether the provider is a mock, which adds no nested block of its own.
    pub is_mocked: bool,
    /// The names of the iterators of the enclosing dynamic blocks.
    names: Vec<ArcStr>,
    /// Their values.
    iterators: Vec<Evaluated>,
    /// The worst trust among the arguments that a schema leaves as they are.
    pub trust: Trust,
}

/// What a body is held to.
#[derive(Clone, Copy)]
struct Typed<'s> {
    schema: &'s Schema,
    candidate: &'s Candidate,
    /// The header of its block.
    span: Span,
}

/// The blocks of one kind.
struct Blocks {
    objects: Vec<Value>,
    /// What a dynamic block waits for, if there may be more.
    undecided: Option<Origins>,
    /// Those of the collections that were iterated.
    marks: Marks,
}

impl<'s> Configuration<'s> {
    pub fn new(scope: &'s mut dyn BodyScope) -> Self {
        let (keeps_ephemeral, is_mocked, names, iterators) = Default::default();
        Self { scope, keeps_ephemeral, is_mocked, names, iterators, trust: Trust::Exact }
    }

    /// The object of the block whose header is at `span`. With no schema, its unknowns are named after `path`.
    pub fn body(&mut self, arguments: &Arguments, binding: Option<&Binding>, path: &str, span: Span) -> Option<Value> {
        match binding {
            Some(Binding { schema, candidate }) => self.typed_body(arguments, Typed { schema, candidate, span }),
            None => self.untyped_body(arguments, path),
        }
    }

    /// Does some work with one more name bound.
    pub fn with_iterator<T>(&mut self, name: &ArcStr, value: Evaluated, work: impl FnOnce(&mut Self) -> T) -> T {
        self.names.push(name.clone());
        self.iterators.push(value);
        let result = work(self);
        self.names.pop();
        self.iterators.pop();
        result
    }

    /// An object with every member of the schema. All of the body is evaluated, even after an error.
    fn typed_body(&mut self, arguments: &Arguments, typed: Typed) -> Option<Value> {
        let (schema, mut is_sound) = (typed.schema, true);
        let mut values: Vec<Value> = schema.members().map(|(_, member)| member.unset()).collect();
        for attribute in &arguments.attributes {
            let evaluated = self.evaluate(&attribute.value);
            is_sound &= evaluated.is_some();
            if let Some((evaluated, (position, member))) = evaluated.zip(schema.find(&attribute.name.text)) {
                let converted = self.typed_argument(attribute, evaluated, member, typed);
                is_sound &= converted.map(|converted| values[position] = converted).is_some();
            }
        }
        for blocks in arguments.blocks.chunk_by(|left, right| left.kind.text == right.kind.text) {
            if let Some((position, member)) = schema.find(&blocks[0].kind.text) {
                is_sound &= self.typed_blocks(blocks, member, typed).map(|it| values[position] = it).is_some();
            }
        }
        for (name, member) in
            schema.members().filter(|(_, member)| matches!(member.usage, Usage::Blocks { min: 1.., .. }))
        {
            if !arguments.configures(name) {
                is_sound &= self.allow(block_count_error(name, member, 0), typed.span, typed);
            }
        }
        is_sound.then(|| schema.object(values))
    }

    fn evaluate(&mut self, written: &Expression) -> Option<Evaluated> {
        self.scope.evaluate(written, &self.names, &self.iterators)
    }

    /// Reports an error in place of a result.
    fn fail<T>(&mut self, error: Diagnostic) -> Option<T> {
        self.scope.report(error);
        None
    }

    fn typed_argument(
        &mut self,
        argument @ Argument { name, value: written }: &Argument,
        Evaluated { value, trust }: Evaluated,
        member: &Member,
        typed: Typed,
    ) -> Option<Value> {
        let (name, span) = (&name.text, written.span());
        if value.as_number().is_some()
            && member.ty == Type::String
            && self.iterators.is_empty()
            && !member.may_hold_secret()
        {
            self.scope.note_numeral(argument, &value);
        }
        let converted = match convert_argument(member, &value) {
            Ok(converted) => converted,
            Err(error) if trust >= Trust::Incomplete || error.may_pass_in_plan(&value) => {
                unshaped(&value, member.ty.clone())
            }
            Err(error) => {
                let error = if member.may_hold_secret() { error.concealed() } else { error };
                let detail = format!("The value does not fit `{name}`: {error}.");
                let error = Diagnostic::error(Code::IncorrectAttributeValueType, detail);
                let unknown = unshaped(&value, member.ty.clone()).marked(value.deep_marks());
                return self.allow(Some(error), span, typed).then_some(unknown);
            }
        };
        if member.ty.has_dynamic() {
            self.trust = self.trust.max(trust);
        }
        if !self.keeps_ephemeral && stores_ephemeral(member, &converted) {
            let detail = format!("`{name}` is stored in the state, so it cannot be ephemeral.");
            return self.fail(Diagnostic::error(Code::InvalidUseOfEphemeralValue, detail).at(span));
        }
        let error = usage_error(name, member, &converted);
        self.allow(error, span, typed).then_some(converted)
    }

    fn typed_blocks(&mut self, blocks: &[Nested], member: &Member, typed: Typed) -> Option<Value> {
        let kind = &blocks[0].kind;
        let Some(nested) = member.as_blocks().filter(|nested| nested.nesting != Nesting::Map) else {
            return Some(Unknown::new(member.ty.clone(), Origins::of_schema()).into());
        };
        let Blocks { objects, undecided, marks } = self.blocks(blocks, &|this, block, _| {
            this.typed_body(&block.arguments, Typed { schema: &nested.schema, span: block.kind.span, ..typed })
        })?;
        if let Some(origins) = undecided {
            return Some(Value::from(Unknown::new(member.ty.clone(), origins)).marked(marks));
        }
        if !self.allow(block_count_error(&kind.text, member, objects.len()), kind.span, typed) {
            return None;
        }
        // An attribute that may be written as blocks is unset if there are none.
        Some(if objects.is_empty() { member.unset() } else { nested.gather(objects) }.marked(marks))
    }

    /// Reports the breach of a schema, if there is one, and tells whether the instance goes on.
    fn allow(&mut self, breach: Option<Diagnostic>, span: Span, typed: Typed) -> bool {
        let Some(breach) = breach else { return true };
        let breach = typed.candidate.breach(breach.at(span), self.scope.is_test());
        let is_doubt = !breach.is_error();
        self.scope.report(breach);
        is_doubt
    }

    /// An object of what is configured at `path`. All of the body is evaluated, even after an error.
    fn untyped_body(&mut self, arguments: &Arguments, path: &str) -> Option<Value> {
        let (mut attributes, mut is_sound) = (Vec::with_capacity(arguments.attributes.len()), true);
        for attribute in &arguments.attributes {
            match self.evaluate(&attribute.value).map(|it| it.value) {
                // Null leaves the choice to the provider, and only a write-only argument takes an ephemeral value.
                Some(value) if value.is_null() => {}
                Some(value) if value.deep_marks().contains(Marks::EPHEMERAL) && !self.keeps_ephemeral => {}
                Some(value) => attributes.push((attribute.name.text.as_str(), value)),
                None => is_sound = false,
            }
        }
        for blocks in arguments.blocks.chunk_by(|left, right| left.kind.text == right.kind.text) {
            let kind = blocks[0].kind.text.as_str();
            let Some(Blocks { mut objects, undecided, marks }) = self.blocks(blocks, &|this, block, position| {
                let path = format!("{path}.{kind}[{position}]");
                let known = this.untyped_body(&block.arguments, &path)?;
                Some(Unknown::open_record(known, Origins::new(path, Wait::Offline)).into())
            }) else {
                is_sound = false;
                continue;
            };
            let value = match undecided {
                _ if blocks[0].is_labelled => continue,
                Some(origins) => Unknown::new(Type::Dynamic, origins).into(),
                // Nearly every provider has this one as a single block.
                None if kind == "timeouts" => objects.pop().unwrap_or_default(),
                // A provider may fill in blocks of a kind that is left out.
                None if objects.is_empty() && !self.is_mocked => continue,
                None => Value::tuple(objects),
            };
            attributes.push((kind, value.marked(marks)));
        }
        is_sound.then(|| Value::object(attributes))
    }

    /// Expands the blocks of one kind. `body` evaluates one of them, and is told its position.
    fn blocks(
        &mut self,
        blocks: &[Nested],
        body: &impl Fn(&mut Self, &Nested, usize) -> Option<Value>,
    ) -> Option<Blocks> {
        let (mut objects, mut undecided, mut marks) = (Vec::new(), None::<Origins>, Marks::NONE);
        for block in blocks {
            let mut add = |this: &mut Self| {
                this.scope.add_block(block.kind.span)?;
                objects.push(body(this, block, objects.len())?);
                Some(())
            };
            let Some(dynamic) = &block.dynamic else {
                add(self)?;
                continue;
            };
            let Evaluated { value, trust } = self.collection(dynamic)?;
            marks |= value.marks();
            let Some(iterators) = iterators(&value) else {
                undecided.get_or_insert_default().add_within(&value);
                continue;
            };
            for iterator in iterators {
                self.with_iterator(&dynamic.iterator, Evaluated::new(iterator, trust), &mut add)?;
            }
        }
        Some(Blocks { objects, undecided, marks })
    }

    /// What a dynamic block iterates: a collection, or an unknown that may be one.
    fn collection(&mut self, dynamic: &Dynamic) -> Option<Evaluated> {
        let evaluated = self.evaluate(&dynamic.collection)?;
        let found = match evaluated.value.unmarked().view() {
            View::Null => "null".to_owned(),
            View::Bool(_) | View::Number(_) | View::String(_) => evaluated.value.ty().a_name(),
            View::Unknown(unknown) if unknown.ty.is_primitive() => unknown.ty.a_name(),
            _ => return Some(evaluated),
        };
        let detail = format!("A dynamic block iterates a collection, but this is {found}.");
        let error = Diagnostic::error(Code::InvalidDynamicForEachValue, detail);
        self.fail(error.at(dynamic.collection.span()))
    }
}

/// An object with the `key` and `value` of each element, if it is known how many there are.
pub(super) fn iterators(collection: &Value) -> Option<impl Iterator<Item = Value>> {
    let inner = collection.unmarked();
    let elements = inner.elements().filter(|_| !inner.has_unknown_length())?;
    Some(elements.iter().enumerate().map(|(position, element)| iterator_at(collection, position, element)))
}

/// The iterator of a dynamic block, for the element of its collection at this position.
pub(crate) fn iterator_at(collection: &Value, position: usize, element: &Value) -> Value {
    let parts = [("key", collection.unmarked().key_at(position)), ("value", element.clone())];
    Value::object(parts.map(|(name, part)| (name, part.marked(collection.marks()))))
}

/// The attributes of each object in a nested member's value.
fn nested_attributes<'v>(
    member: &'v Member,
    value: &'v Value,
) -> impl Iterator<Item = (&'v str, &'v Member, &'v Value)> {
    member.nested.iter().flat_map(move |nested| {
        let objects = nested.objects(value);
        let attributes =
            objects.iter().flat_map(|it| nested.schema.members().zip(it.unmarked().elements().unwrap_or_default()));
        attributes.map(|((name, member), value)| (name, member, value))
    })
}

/// Whether an ephemeral part of an argument lies outside every write-only attribute.
fn stores_ephemeral(member: &Member, value: &Value) -> bool {
    if member.is_write_only || !value.deep_marks().contains(Marks::EPHEMERAL) {
        return false;
    }
    member.nested.is_none()
        || value.marks().contains(Marks::EPHEMERAL)
        || nested_attributes(member, value).any(|(_, member, part)| stores_ephemeral(member, part))
}

/// The error for a null where a value is required, or a value where only the provider may give one.
fn usage_error(name: &str, member: &Member, value: &Value) -> Option<Diagnostic> {
    match member.usage {
        Usage::Required if value.is_null() => {
            Some(Diagnostic::error(Code::MissingRequiredArgument, format!("`{name}` is required, and it is null.")))
        }
        Usage::Computed if !value.is_null() && value.is_known() => {
            let error = Diagnostic::error(Code::ReadOnlyAttribute, "Only the provider can set it.");
            Some(error.titled(format!("{name:?} attribute is read-only")))
        }
        _ => nested_attributes(member, value).find_map(|(name, member, part)| usage_error(name, member, part)),
    }
}

fn block_count_error(kind: &str, member: &Member, count: usize) -> Option<Diagnostic> {
    let Usage::Blocks { min, max } = member.usage else { return None };
    let is_single = member.nested.as_ref().is_some_and(|nested| nested.is_single());
    let (title, limit) = match max {
        _ if count < min as usize => (format!("Insufficient {kind} blocks"), format!("at least {min}")),
        _ if is_single && count > 1 => (format!("Duplicate {kind} block"), "at most 1".to_owned()),
        Some(max) if count > max as usize => (format!("Too many {kind} blocks"), format!("at most {max}")),
        _ => return None,
    };
    let detail = format!("The number of {kind} blocks must be {limit}, and it is {count}.");
    Some(Diagnostic::error(Code::WrongNumberOfBlocks, detail).titled(title))
}

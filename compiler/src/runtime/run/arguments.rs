//! Evaluates the arguments and nested blocks of one instance, into an object of its schema if it has one.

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
use crate::program::Candidate;
use crate::runtime::providers::convert_argument;

/// The evaluation of one instance's arguments.
pub(super) struct Configuration<'s> {
    pub site: &'s Site,
    /// Whether an ephemeral value is stored as any other is.
    pub keeps_ephemeral: bool,
    /// Whether the provider is a mock, which adds no nested block of its own.
    pub is_mocked: bool,
    /// Whether a file that an argument names is read. That of a provider holds credentials, which nobody needs offline.
    pub reads_files: bool,
    /// The iterators of the enclosing dynamic blocks.
    pub iterators: Vec<Evaluated>,
    /// The worst trust among the arguments that a schema leaves as they are.
    pub trust: Trust,
}

/// What a body is held to.
#[derive(Clone, Copy)]
pub(super) struct Typed<'s> {
    pub schema: &'s Schema,
    pub candidate: &'s Candidate,
    /// The header of its block.
    pub span: Span,
}

/// The blocks of one kind.
struct Blocks {
    objects: Vec<Value>,
    /// What a dynamic block waits for, if there may be more.
    undecided: Option<Origins>,
    /// Those of the collections that were iterated.
    marks: Marks,
}

impl Evaluator<'_> {
    /// An object with every member of the schema. All of the body is evaluated, even after an error.
    pub(super) fn typed_body(
        &mut self,
        arguments: &Arguments,
        typed: Typed,
        within: &mut Configuration,
    ) -> Option<Value> {
        let (schema, mut is_sound) = (typed.schema, true);
        let mut values: Vec<Value> = schema.members().map(|(_, member)| member.unset()).collect();
        for attribute in &arguments.attributes {
            let evaluated = self.evaluate_within(&attribute.value, within);
            is_sound &= evaluated.is_some();
            if let Some((evaluated, (position, member))) = evaluated.zip(schema.find(&attribute.name.text)) {
                let converted = self.typed_argument(attribute, evaluated, member, typed, within);
                is_sound &= converted.map(|converted| values[position] = converted).is_some();
            }
        }
        for blocks in arguments.blocks.chunk_by(|left, right| left.kind.text == right.kind.text) {
            if let Some((position, member)) = schema.find(&blocks[0].kind.text) {
                is_sound &= self.typed_blocks(blocks, member, typed, within).map(|it| values[position] = it).is_some();
            }
        }
        for (name, member) in
            schema.members().filter(|(_, member)| matches!(member.usage, Usage::Blocks { min: 1.., .. }))
        {
            if !arguments.configures(name) {
                is_sound &= self.allow(block_count_error(name, member, 0), typed.span, typed, within.site);
            }
        }
        is_sound.then(|| schema.object(values))
    }

    pub(super) fn evaluate_within(&mut self, written: &Expression, within: &Configuration) -> Option<Evaluated> {
        let compiled =
            &self.reader.program.linked(self.reader.state.instance(within.site.instance).path).folder.compiled;
        if !within.reads_files && written.reads_files() && compiled.code(written).is_ok() {
            return Some(Evaluated::exact(Unknown::new(Type::Dynamic, Origins::new("a file", Wait::Offline)).into()));
        }
        self.evaluate_with(written, within.site, &within.iterators)
    }

    fn typed_argument(
        &mut self,
        argument @ Argument { name, value: written }: &Argument,
        Evaluated { value, trust }: Evaluated,
        member: &Member,
        typed: Typed,
        within: &mut Configuration,
    ) -> Option<Value> {
        let (name, span, site) = (&name.text, written.span(), within.site);
        if value.as_number().is_some()
            && member.ty == Type::String
            && within.iterators.is_empty()
            && !member.may_hold_secret()
        {
            let (argument, value) = (Some(argument.clone()), value.clone());
            self.findings.conversions.push(Conversion { site: site.clone(), argument, value });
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
                return self.allow(Some(error), span, typed, site).then_some(unknown);
            }
        };
        if member.ty.has_dynamic() {
            within.trust = within.trust.max(trust);
        }
        if !within.keeps_ephemeral && stores_ephemeral(member, &converted) {
            let detail = format!("`{name}` is stored in the state, so it cannot be ephemeral.");
            return self.fail(Diagnostic::error(Code::InvalidUseOfEphemeralValue, detail).at(span), site);
        }
        let error = usage_error(name, member, &converted);
        self.allow(error, span, typed, site).then_some(converted)
    }

    fn typed_blocks(
        &mut self,
        blocks: &[Nested],
        member: &Member,
        typed: Typed,
        within: &mut Configuration,
    ) -> Option<Value> {
        let kind = &blocks[0].kind;
        let Some(nested) = member.as_blocks().filter(|nested| nested.nesting != Nesting::Map) else {
            return Some(Unknown::new(member.ty.clone(), Origins::of_schema()).into());
        };
        let Blocks { objects, undecided, marks } = self.blocks(blocks, within, &|evaluator, block, _, within| {
            evaluator.typed_body(
                &block.arguments,
                Typed { schema: &nested.schema, span: block.kind.span, ..typed },
                within,
            )
        })?;
        if let Some(origins) = undecided {
            return Some(Value::from(Unknown::new(member.ty.clone(), origins)).marked(marks));
        }
        if !self.allow(block_count_error(&kind.text, member, objects.len()), kind.span, typed, within.site) {
            return None;
        }
        // An attribute that may be written as blocks is unset if there are none.
        Some(if objects.is_empty() { member.unset() } else { nested.gather(objects) }.marked(marks))
    }

    /// Reports the breach of a schema, if there is one, and tells whether the instance goes on.
    fn allow(&mut self, breach: Option<Diagnostic>, span: Span, typed: Typed, site: &Site) -> bool {
        let Some(breach) = breach else { return true };
        let breach = typed.candidate.breach(breach.at(span), self.reader.semantics().is_test);
        let is_doubt = !breach.is_error();
        self.report(breach, site);
        is_doubt
    }

    /// An object of what is configured at `path`. All of the body is evaluated, even after an error.
    pub(super) fn untyped_body(
        &mut self,
        arguments: &Arguments,
        path: &str,
        within: &mut Configuration,
    ) -> Option<Value> {
        let (mut attributes, mut is_sound) = (Vec::with_capacity(arguments.attributes.len()), true);
        for attribute in &arguments.attributes {
            match self.evaluate_within(&attribute.value, within).map(|it| it.value) {
                // Null leaves the choice to the provider, and only a write-only argument takes an ephemeral value.
                Some(value) if value.is_null() => {}
                Some(value) if value.deep_marks().contains(Marks::EPHEMERAL) && !within.keeps_ephemeral => {}
                Some(value) => attributes.push((attribute.name.text.as_str(), value)),
                None => is_sound = false,
            }
        }
        for blocks in arguments.blocks.chunk_by(|left, right| left.kind.text == right.kind.text) {
            let kind = blocks[0].kind.text.as_str();
            let Some(Blocks { mut objects, undecided, marks }) =
                self.blocks(blocks, within, &|evaluator, block, position, within| {
                    let path = format!("{path}.{kind}[{position}]");
                    let known = evaluator.untyped_body(&block.arguments, &path, within)?;
                    Some(Unknown::open_record(known, Origins::new(path, Wait::Offline)).into())
                })
            else {
                is_sound = false;
                continue;
            };
            let value = match undecided {
                _ if blocks[0].is_labelled => continue,
                Some(origins) => Unknown::new(Type::Dynamic, origins).into(),
                // Nearly every provider has this one as a single block.
                None if kind == "timeouts" => objects.pop().unwrap_or_default(),
                // A provider may fill in blocks of a kind that is left out.
                None if objects.is_empty() && !within.is_mocked => continue,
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
        within: &mut Configuration,
        body: &impl Fn(&mut Self, &Nested, usize, &mut Configuration) -> Option<Value>,
    ) -> Option<Blocks> {
        let (mut objects, mut undecided, mut marks) = (Vec::new(), None::<Origins>, Marks::NONE);
        for block in blocks {
            let mut add = |evaluator: &mut Self, within: &mut Configuration| {
                evaluator.grow(1, 0, block.kind.span, within.site)?;
                objects.push(body(evaluator, block, objects.len(), within)?);
                Some(())
            };
            let Some(dynamic) = &block.dynamic else {
                add(self, within)?;
                continue;
            };
            let Evaluated { value, trust } = self.collection(dynamic, within)?;
            marks |= value.marks();
            let Some(iterators) = iterators(&value) else {
                undecided.get_or_insert_default().add_within(&value);
                continue;
            };
            for iterator in iterators {
                within.iterators.push(Evaluated::new(iterator, trust));
                let added = add(self, within);
                within.iterators.pop();
                added?;
            }
        }
        Some(Blocks { objects, undecided, marks })
    }

    /// What a dynamic block iterates: a collection, or an unknown that may be one.
    fn collection(&mut self, dynamic: &Dynamic, within: &Configuration) -> Option<Evaluated> {
        let evaluated = self.evaluate_within(&dynamic.collection, within)?;
        let found = match evaluated.value.unmarked().view() {
            View::Null => "null".to_owned(),
            View::Bool(_) | View::Number(_) | View::String(_) => evaluated.value.ty().a_name(),
            View::Unknown(unknown) if unknown.ty.is_primitive() => unknown.ty.a_name(),
            _ => return Some(evaluated),
        };
        let detail = format!("A dynamic block iterates a collection, but this is {found}.");
        let error = Diagnostic::error(Code::InvalidDynamicForEachValue, detail);
        self.fail(error.at(dynamic.collection.span()), within.site)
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

//! `resource`, `data`, `ephemeral` and `action` blocks, read without their provider's schema.

use arcstr::ArcStr;
use hclvm_vm::diagnostic::{Code, Diagnostic};
use hclvm_vm::id::Id;
use hclvm_vm::semantics::Engine;
use hclvm_vm::source::Span;
use hclvm_vm::value::Value;

use super::blocks::{take_depends_on, take_lifecycle_block};
use super::provisioner::{Provisioning, take_provisioning};
use super::{ActionTrigger, Argument, Block, Body, Check, ConditionKind, Expression, Repetition, Rule, action};
use crate::address::{Kind, Mode};
use crate::syntax::ast::{Expr, Ident};
use crate::syntax::{Key, steps};

/// A resource of any mode.
#[derive(Clone, Debug)]
pub struct Resource {
    /// Its mode.
    pub mode: Mode,
    /// Its type, such as `aws_vpc`.
    pub ty: Ident,
    /// Its name.
    pub name: Ident,
    /// What references call it: `data.aws_vpc.main`.
    pub address: ArcStr,
    /// The block's header.
    pub span: Span,
    /// The `provider` argument.
    pub provider: Option<Expression>,
    /// Its `count` or `for_each`.
    pub repetition: Repetition,
    /// The `enabled` argument of its `lifecycle` block.
    pub enabled: Option<Expression>,
    /// What it configures.
    pub arguments: Arguments,
    /// Its preconditions, then its postconditions.
    pub rules: Vec<Rule>,
    /// The references in `depends_on`.
    pub depends_on: Vec<Expression>,
    /// The arguments of its provisioners and connections.
    pub provisioning: Vec<Provisioning>,
    /// The `replace_triggered_by` list. It orders the resource, and is never evaluated.
    pub triggers: Option<Expression>,
    /// Its `action_trigger` blocks.
    pub(crate) action_triggers: Vec<ActionTrigger>,
    /// Where `ignore_changes` is written.
    pub ignore_changes: Option<Span>,
    /// The names and keys in each of its paths. The empty path stands for `all`.
    pub ignored: Vec<Box<[Value]>>,
    /// Where `prevent_destroy` is set to true.
    pub protection: Option<Span>,
    /// The position of the `check` block that holds it.
    pub check: Option<Id<Check>>,
}

/// The configuration of a resource, or of a block inside one.
#[derive(Clone, Debug, Default)]
pub struct Arguments {
    /// The `name = value` lines.
    pub attributes: Vec<Argument>,
    /// The nested blocks. Those of one kind are together, in source order.
    pub blocks: Vec<Nested>,
}

/// A block inside a resource, or a `dynamic` block that stands for several.
#[derive(Clone, Debug)]
pub struct Nested {
    /// The kind of block that results.
    pub kind: Ident,
    /// Whether it has labels, which a provider makes into a map.
    pub is_labelled: bool,
    /// What repeats it, if it is `dynamic`.
    pub dynamic: Option<Dynamic>,
    /// Its contents.
    pub arguments: Arguments,
}

/// The loop of a `dynamic` block.
#[derive(Clone, Debug)]
pub struct Dynamic {
    /// The `for_each` argument.
    pub collection: Expression,
    /// The name that holds each `key` and `value`.
    pub iterator: ArcStr,
}

impl Resource {
    /// The kind of its address.
    pub fn kind(&self) -> Kind {
        Kind::Resource(self.mode, self.ty.text.clone())
    }

    pub(super) fn decode(mode: Mode, block: Block, engine: Engine, errors: &mut Vec<Diagnostic>) -> Self {
        let title = match mode {
            Mode::Managed | Mode::Action => Code::InvalidResourceName,
            Mode::Data => Code::InvalidDataResourceName,
            Mode::Ephemeral => Code::InvalidEphemeralResourceName,
        };
        let (ty, name) = (block.labels[0].clone(), block.name(title, errors));
        let Block { mut body, header: span, .. } = block;
        let provider = body.take("provider");
        let repetition = Repetition::take(&mut body, errors);
        let configuration = (mode == Mode::Action).then(|| action::configuration(std::mem::take(&mut body), errors));
        let depends_on = take_depends_on(&mut body, errors);
        let provisioning = if mode == Mode::Managed { take_provisioning(&mut body, errors) } else { Vec::new() };
        let Lifecycle { rules, triggers, action_triggers, ignore_changes, enabled, protection } =
            take_lifecycle(&mut body, &repetition, errors);
        let trigger = |block: Block| {
            if mode != Mode::Managed {
                let error =
                    Diagnostic::error(Code::InvalidActionTrigger, "Only a managed resource can trigger actions.");
                errors.push(
                    error
                        .titled(format!("Invalid {} resource lifecycle nested block", mode.keyword()))
                        .at(block.header),
                );
            }
            ActionTrigger::decode(block, engine, errors)
        };
        let action_triggers = action_triggers.into_iter().map(trigger).collect();
        body.unescape();
        let address = [mode.prefix(), &ty.text, ".", &name.text].concat().into();
        let arguments = Arguments::decode(configuration.unwrap_or(body), errors);
        Self {
            mode,
            ty,
            name,
            address,
            span,
            provider,
            repetition,
            enabled,
            arguments,
            rules,
            depends_on,
            provisioning,
            triggers,
            action_triggers,
            ignored: ignore_changes.as_ref().map(ignored_paths).unwrap_or_default(),
            ignore_changes: ignore_changes.map(|list| list.span()),
            protection,
            check: None,
        }
    }

    /// Reads the data source inside a `check` block, which has fewer rights.
    pub(super) fn decode_scoped(
        mut block: Block,
        check: Id<Check>,
        engine: Engine,
        errors: &mut Vec<Diagnostic>,
    ) -> Self {
        let refuse = |title: String, what: &str, span| {
            let detail = format!("A data source inside a check block cannot have `{what}`.");
            Diagnostic::error(Code::InvalidScopedDataSource, detail).titled(title).at(span)
        };
        for name in ["count", "for_each"] {
            let found = block.body.take(name);
            errors.extend(found.map(|found| refuse(format!("Invalid {name:?} attribute"), name, found.span())));
        }
        for found in block.body.take_blocks("lifecycle") {
            errors.push(refuse(String::from("Invalid lifecycle block"), "lifecycle", found.header));
        }
        Self { check: Some(check), ..Self::decode(Mode::Data, block, engine, errors) }
    }
}

#[derive(Default)]
struct Lifecycle {
    enabled: Option<Expression>,
    rules: Vec<Rule>,
    triggers: Option<Expression>,
    action_triggers: Vec<Block>,
    ignore_changes: Option<Expression>,
    protection: Option<Span>,
}

fn take_lifecycle(body: &mut Body, repetition: &Repetition, errors: &mut Vec<Diagnostic>) -> Lifecycle {
    const SETTINGS: [&str; 4] = ["create_before_destroy", "prevent_destroy", "ignore_changes", "replace_triggered_by"];
    let Some(Block { body: mut lifecycle, .. }) = take_lifecycle_block(body, errors) else {
        return Lifecycle::default();
    };
    let enabled = repetition.take_enabled(&mut lifecycle, errors);
    let mut rules = Rule::take_all(&mut lifecycle, ConditionKind::Precondition, errors);
    rules.extend(Rule::take_all(&mut lifecycle, ConditionKind::Postcondition, errors));
    let (triggers, ignore_changes) = (lifecycle.take("replace_triggered_by"), lifecycle.take("ignore_changes"));
    let is_true =
        |flag: &Expression| flag.constant().is_ok_and(|it| it.as_bool() == Some(true) || it.as_str() == Some("true"));
    let protection = lifecycle.take("prevent_destroy").filter(is_true).map(|flag| flag.span());
    lifecycle.arguments.retain(|argument| !SETTINGS.contains(&argument.name.text.as_str()));
    lifecycle.take("destroy");
    let action_triggers = lifecycle.take_blocks("action_trigger");
    lifecycle.finish(&SETTINGS, &["precondition", "postcondition"], errors);
    Lifecycle { enabled, rules, triggers, action_triggers, ignore_changes, protection }
}

fn ignored_paths(list: &Expression) -> Vec<Box<[Value]>> {
    let path = |&entry| {
        let (root, steps) = steps(&list.ast, entry);
        let (Expr::Name(first) | Expr::String(first)) = &list.ast[root] else { return None };
        let keys = steps.into_iter().map(|step| match step.key {
            Key::Attr(name) => Some(name.as_str().into()),
            Key::Index(key) => Some(key),
            Key::Computed => None,
        });
        std::iter::once(Some(first.as_str().into())).chain(keys).collect()
    };
    match list.node() {
        Expr::Name(word) if word == "all" => vec![Box::default()],
        Expr::Tuple(entries) => entries.iter().filter_map(path).collect(),
        _ => Vec::new(),
    }
}

impl Arguments {
    /// Whether an attribute or a kind of block has this name.
    pub fn configures(&self, name: &str) -> bool {
        self.attributes.iter().any(|attribute| attribute.name.text == name)
            || self.blocks.iter().any(|block| block.kind.text == name)
    }

    pub(super) fn decode(body: Body, errors: &mut Vec<Diagnostic>) -> Self {
        let mut blocks: Vec<_> = body.blocks.into_iter().filter_map(|block| Nested::decode(block, errors)).collect();
        blocks.sort_by(|left, right| left.kind.text.cmp(&right.kind.text));
        Self { attributes: body.arguments, blocks }
    }
}

impl Nested {
    fn decode(mut block: Block, errors: &mut Vec<Diagnostic>) -> Option<Self> {
        if block.kind.text != "dynamic" {
            let (is_labelled, arguments) = (!block.labels.is_empty(), Arguments::decode(block.body, errors));
            return Some(Self { kind: block.kind, is_labelled, dynamic: None, arguments });
        }
        let kind = block.has_labels(&["type"], errors).then(|| block.labels[0].clone())?;
        let collection = block.require("for_each", errors);
        let iterator = block.body.take("iterator").map_or(Some(kind.text.clone()), |name| iterator(&name, errors));
        let is_labelled = block.body.take("labels").is_some();
        let mut contents = block.body.take_blocks("content");
        if contents.len() != 1 {
            let title = if contents.is_empty() {
                Code::MissingDynamicContentBlock
            } else {
                Code::ExtraneousDynamicContentBlock
            };
            errors.push(Diagnostic::error(title, "A dynamic block has exactly one content block.").at(block.header));
        }
        block.body.finish(&["for_each", "iterator", "labels"], &["content"], errors);
        let dynamic = Some(Dynamic { collection: collection?, iterator: iterator? });
        Some(Self { kind, is_labelled, dynamic, arguments: Arguments::decode(contents.pop()?.body, errors) })
    }
}

fn iterator(name: &Expression, errors: &mut Vec<Diagnostic>) -> Option<ArcStr> {
    if let Expr::Name(name) = name.node() {
        return Some(name.clone());
    }
    errors.push(Diagnostic::error(Code::InvalidExpression, "An iterator is one bare name.").at(name.span()));
    None
}

//! `provider` blocks, and the names of provider configurations. No two may be the same, and in tests they choose a mock.

use arcstr::ArcStr;
use hclvm_vm::diagnostic::{Code, Diagnostic};
use hclvm_vm::source::Span;

use super::secrets::credential_entries;
use super::{Arguments, Block, Body, Expression, spells_credential};
use crate::syntax::ast::Expr;
use crate::syntax::is_identifier;

/// A `provider` block.
#[derive(Clone, Debug)]
pub(crate) struct ProviderBlock {
    /// Its label.
    pub name: ArcStr,
    /// Its header.
    pub span: Span,
    /// Its `alias`.
    pub alias: Option<ArcStr>,
    /// The constraint in its `version`.
    pub version: Option<Expression>,
    /// Its `for_each`.
    pub for_each: Option<Expression>,
    /// What it gives the provider.
    pub arguments: Arguments,
    /// What is wrong with their form, which matters only if the block is used.
    pub errors: Vec<Diagnostic>,
}

impl ProviderBlock {
    pub(crate) fn decode(block: Block, errors: &mut Vec<Diagnostic>) -> Self {
        let Block { labels, mut body, header: span, .. } = block;
        let alias = body.take("alias").and_then(|written| {
            let alias =
                written.constant().ok().and_then(|it| it.as_str().filter(|it| is_identifier(it)).map(ArcStr::from));
            if alias.is_none() {
                let detail = "An alias is a constant name, in quotes.";
                errors.push(Diagnostic::error(Code::InvalidProviderAlias, detail).at(written.span()));
            }
            alias
        });
        let version = body.take("version");
        let for_each = body.take("for_each");
        let reserved = |code, name: &str, span| {
            Diagnostic::error(code, format!("A provider block cannot have `{name}`, which is kept for later use."))
                .at(span)
        };
        for name in ["count", "depends_on", "source"] {
            errors
                .extend(body.take(name).map(|it| reserved(Code::ReservedArgumentNameInProviderBlock, name, it.span())));
        }
        for block in ["lifecycle", "locals"].into_iter().flat_map(|kind| body.take_blocks(kind)) {
            errors.push(reserved(Code::ReservedBlockTypeNameInProviderBlock, &block.kind.text, block.header));
        }
        body.unescape();
        let mut dormant = Vec::new();
        let arguments = Arguments::decode(body, &mut dormant);
        Self { name: labels[0].text.clone(), span, alias, version, for_each, arguments, errors: dormant }
    }

    /// What it configures: `aws`, or `aws.east`.
    pub(crate) fn address(&self) -> String {
        self.alias.as_ref().map_or_else(|| self.name.to_string(), |alias| format!("{}.{alias}", self.name))
    }

    /// The values that may spell out a credential.
    pub(crate) fn credentials(&self) -> Vec<Span> {
        let attributes = || self.bodies().flat_map(|body| &body.attributes);
        let spelt = attributes().filter(|it| spells_credential(it)).map(|it| it.value.span());
        spelt.chain(attributes().flat_map(|it| credential_entries(&it.value))).collect()
    }

    /// The values of its arguments, at any depth, and the collections of its dynamic blocks.
    pub(crate) fn expressions(&self) -> impl Iterator<Item = &Expression> {
        self.bodies().flat_map(|Arguments { attributes, blocks }| {
            let collections = blocks.iter().filter_map(|block| Some(&block.dynamic.as_ref()?.collection));
            attributes.iter().map(|it| &it.value).chain(collections)
        })
    }

    /// Its own arguments, and those of each block in it.
    fn bodies(&self) -> impl Iterator<Item = &Arguments> {
        let mut pending = vec![&self.arguments];
        std::iter::from_fn(move || {
            let body = pending.pop()?;
            pending.extend(body.blocks.iter().map(|block| &block.arguments));
            Some(body)
        })
    }
}

/// What a `provider` block configures: `aws`, or `aws.east` if it has an alias.
pub(super) fn configured_by(block: &Block) -> Option<String> {
    let name = &block.labels.first()?.text;
    let Some(alias) = block.body.arguments.iter().find(|it| it.name.text == "alias") else {
        return Some(name.to_string());
    };
    Some(format!("{name}.{}", alias.value.constant().ok()?.as_str()?))
}

/// `providers = { aws = aws.east }`: each name inside a module, with the one that it has outside.
#[derive(Clone, Debug, Default)]
pub struct ProviderMap(Vec<(String, String)>);

impl ProviderMap {
    pub(crate) fn take(body: &mut Body) -> Self {
        let Some(map) = body.take("providers") else { return Self::default() };
        let entries = if let Expr::Object(entries) = map.node() { &entries[..] } else { &[] };
        let address = |id| provider_address(&map.part(id));
        Self(entries.iter().filter_map(|&(inside, outside)| address(inside).zip(address(outside))).collect())
    }

    /// The configuration that is passed in under this name.
    pub(crate) fn outside(&self, inside: &str) -> Option<&str> {
        self.0.iter().find(|(name, _)| name == inside).map(|(_, outside)| outside.as_str())
    }

    /// The configurations that are passed in.
    pub(crate) fn passed(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(_, outside)| outside.as_str())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// `aws` or `aws.east`, bare or quoted. The key of one of its instances is dropped.
pub(crate) fn provider_address(expression: &Expression) -> Option<String> {
    match expression.node() {
        Expr::Name(text) | Expr::BareKey(text) | Expr::String(text) => Some(text.to_string()),
        Expr::Attr(name, alias) if let Expr::Name(name) = &expression.ast[*name] => {
            Some(format!("{name}.{}", alias.text))
        }
        Expr::Index(configuration, _) => provider_address(&expression.part(*configuration)),
        _ => None,
    }
}

//! `mock_provider` and `override_*` blocks, as they are written.

use arcstr::ArcStr;
use hclvm_vm::diagnostic::{Code, Diagnostic};
use hclvm_vm::semantics::Phase;
use hclvm_vm::source::Span;

use super::file::take_phase;
use super::reference::Target;
use crate::address::{Kind, Mode};
use crate::config::{Block, Body, Expression, ProviderBlock};

pub(super) const OVERRIDES: [&str; 3] = ["override_resource", "override_data", "override_module"];

/// A `provider` or `mock_provider` block.
pub(super) struct Provider {
    /// `aws`, or with an alias `aws.east`.
    pub address: String,
    /// What it makes up, unless it is the real provider.
    pub mock: Option<Mock>,
    /// What it gives the real provider.
    pub real: Option<ProviderBlock>,
}

#[derive(Default)]
pub(super) struct Mock {
    /// The folder of its `.tfmock.hcl` files, and where it is named.
    pub source: Option<(ArcStr, Span)>,
    pub during: Option<Phase>,
    /// By type. The first for a type counts.
    pub defaults: Vec<(Kind, Values)>,
    pub overrides: Vec<Override>,
}

/// Attributes that stand in for a provider's, or outputs for a module's.
pub(super) struct Values {
    pub object: Option<Expression>,
    /// When a managed resource gets them.
    pub during: Option<Phase>,
}

pub(super) struct Override {
    pub target: Target,
    pub values: Values,
}

impl Provider {
    pub fn take_all(body: &mut Body, errors: &mut Vec<Diagnostic>) -> Vec<Self> {
        let mut providers: Vec<Self> = Vec::new();
        for mut block in ["provider", "mock_provider"].into_iter().flat_map(|kind| body.take_blocks(kind)) {
            if !block.has_labels(&["name"], errors) {
                continue;
            }
            let name = &block.labels[0].text;
            let alias = block.body.take_text("alias", errors);
            let address = alias.map_or_else(|| name.to_string(), |alias| format!("{name}.{alias}"));
            if providers.iter().any(|known| known.address == address) {
                let detail = format!("This file configures {address} twice.");
                errors.push(Diagnostic::error(Code::DuplicateProviderBlock, detail).at(block.header));
            }
            providers.push(if block.kind.text == "mock_provider" {
                Self { address, mock: Some(Mock::decode(block.body, errors)), real: None }
            } else {
                Self { address, mock: None, real: Some(ProviderBlock::decode(block, errors)) }
            });
        }
        providers
    }
}

impl Mock {
    fn decode(mut body: Body, errors: &mut Vec<Diagnostic>) -> Self {
        let place = body.arguments.iter().find(|it| it.name.text == "source").map(|it| it.value.span());
        let source = body.take_text("source", errors).zip(place);
        let during = take_phase(&mut body, "override_during", errors);
        // Every instance of the provider makes up the same values.
        body.take("for_each");
        let mut mock = Self { source, during, ..Self::default() };
        mock.add(body, errors);
        mock
    }

    /// Adds the blocks of its own body, or of a `.tfmock.hcl` file.
    pub fn add(&mut self, mut body: Body, errors: &mut Vec<Diagnostic>) {
        for (kind, mode) in [("mock_resource", Mode::Managed), ("mock_data", Mode::Data)] {
            for block in body.take_blocks(kind) {
                if block.has_labels(&["type"], errors) {
                    let ty = Kind::Resource(mode, block.labels[0].text.clone());
                    self.defaults.push((ty, Values::decode(block.body, "defaults", errors)));
                }
            }
        }
        for kind in &OVERRIDES[..2] {
            self.overrides.extend(body.take_blocks(kind).into_iter().filter_map(|it| Override::decode(it, errors)));
        }
        let blocks = ["mock_resource", "mock_data", "override_resource", "override_data"];
        body.finish(&["alias", "source", "override_during"], &blocks, errors);
    }
}

impl Values {
    fn decode(mut body: Body, name: &str, errors: &mut Vec<Diagnostic>) -> Self {
        let values = Self { object: body.take(name), during: take_phase(&mut body, "override_during", errors) };
        body.finish(&[name, "override_during"], &[], errors);
        values
    }
}

impl Override {
    pub fn take_all(body: &mut Body, errors: &mut Vec<Diagnostic>) -> Vec<Self> {
        let blocks = OVERRIDES.into_iter().flat_map(|kind| body.take_blocks(kind));
        let all: Vec<Self> = blocks.filter_map(|block| Self::decode(block, errors)).collect();
        let mut targets = foldhash::HashSet::default();
        errors.extend(all.iter().map(|it| &it.target).filter(|it| !targets.insert(&it.address)).map(|again| {
            Diagnostic::error(Code::DuplicateOverrideBlock, format!("{} is overridden twice.", again.address))
                .at(again.span)
        }));
        all
    }

    fn decode(mut block: Block, errors: &mut Vec<Diagnostic>) -> Option<Self> {
        block.has_labels(&[], errors);
        let target = Target::of(&block.require("target", errors)?, errors)?;
        let wanted = block.kind.text.trim_start_matches("override_");
        let found = match &target.address.kind {
            Kind::Module => Some("module"),
            Kind::Resource(mode, _) => Some(mode.keyword()),
            _ => None,
        };
        if found != Some(wanted) || target.has_more_steps {
            let detail = format!("This is not the address of a {wanted} block.");
            errors.push(Diagnostic::error(Code::InvalidOverrideTarget, detail).at(target.span));
        }
        let values = Values::decode(block.body, if wanted == "module" { "outputs" } else { "values" }, errors);
        Some(Self { target, values })
    }
}

//! Which providers a module uses, and the versions that its lock file holds them to.

use std::collections::BTreeMap;

use arcstr::ArcStr;

use super::schema::canonical_source;
use super::{Argument, Expression, File, Loader, Module, Resource, join, provider_address};
use crate::syntax::ast::Expr;

const LOCK_FILE: &str = ".terraform.lock.hcl";

/// One entry of `required_providers`.
#[derive(Clone, Debug)]
pub(crate) struct Requirement {
    /// What the module calls the provider.
    pub name: ArcStr,
    /// Its [`canonical_source`].
    pub source: String,
    /// The constraint on its version.
    pub version: Option<String>,
    /// The further configurations that a caller must pass, such as `aws.east`.
    pub aliases: Vec<String>,
}

impl Requirement {
    /// Reads `aws = { source = "...", version = "..." }`, or the older `aws = "~> 6.0"`.
    pub(super) fn decode(entry: Argument) -> Self {
        let text = |id| constant_text(&entry.value.part(id));
        let (mut source, mut version, mut aliases) = (None, None, Vec::new());
        if let Expr::Object(settings) = entry.value.node() {
            for &(key, value) in settings {
                match provider_address(&entry.value.part(key)).as_deref() {
                    Some("source") => source = text(value),
                    Some("version") => version = text(value),
                    Some("configuration_aliases") if let Expr::Tuple(names) = &entry.value.ast[value] => {
                        aliases.extend(names.iter().filter_map(|&name| provider_address(&entry.value.part(name))));
                    }
                    _ => {}
                }
            }
        } else {
            version = text(entry.value.id);
        }
        let name = entry.name.text;
        Self { source: canonical_source(source.as_deref().unwrap_or(&name)), name, version, aliases }
    }
}

fn constant_text(expression: &Expression) -> Option<String> {
    expression.constant().ok()?.as_str().map(str::to_owned)
}

impl Module {
    /// Whether its `required_providers` has this name, as a call of a provider's function needs.
    pub(crate) fn requires_provider(&self, name: &str) -> bool {
        self.providers.iter().any(|required| required.name == name)
    }

    /// The source of the provider that has this name here.
    pub(crate) fn provider_source(&self, name: &str) -> String {
        let required = self.providers.iter().find(|required| required.name == name);
        required.map_or_else(|| canonical_source(name), |required| required.source.clone())
    }

    /// Its constraints on the version of the provider with this source. Older modules have them in `provider` blocks.
    pub(crate) fn provider_constraints(&self, source: &str) -> impl Iterator<Item = String> {
        let required = self.providers.iter().filter(move |it| it.source == source).filter_map(|it| it.version.clone());
        let blocks = self.provider_blocks.iter().filter(move |it| self.provider_source(&it.name) == source);
        required.chain(blocks.filter_map(|block| constant_text(block.version.as_ref()?)))
    }
}

impl Resource {
    /// The provider configuration that it asks for: `aws.east`, or else the first word of its type.
    pub(crate) fn provider_configuration(&self) -> String {
        let implied = || self.ty.text.split('_').next().unwrap_or_default().to_owned();
        self.provider.as_ref().and_then(provider_address).unwrap_or_else(implied)
    }

    /// What its module calls its provider.
    pub(crate) fn provider_name(&self) -> String {
        let mut name = self.provider_configuration();
        name.truncate(name.find('.').unwrap_or(name.len()));
        name
    }
}

/// The version of each provider in a folder's lock file, by source. A file that cannot be read locks nothing.
pub fn locked_versions(loader: &dyn Loader, folder: &str) -> BTreeMap<String, String> {
    let Ok(file) = File::read(loader, &join(folder, LOCK_FILE)) else { return BTreeMap::new() };
    let blocks = file.parse().parsed.root.take_blocks("provider");
    let versions = blocks.into_iter().filter_map(|mut block| {
        let version = block.body.take_text("version", &mut Vec::new())?;
        Some((canonical_source(&block.labels.first()?.text), version.to_string()))
    });
    versions.collect()
}

//! All that one provider offers, from a file or from the binary.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use hclvm_vm::diagnostic::{Code, Diagnostic};

use super::json::{Document, Listing};
use super::packed::Packed;
use super::{Mode, Schema, Signature};

/// The source of the provider that is part of Terraform itself.
pub(crate) const TERRAFORM: &str = "terraform.io/builtin/terraform";

/// The name of a snapshot. Commands use the nearest one at or above a module.
pub const SNAPSHOT_FILE: &str = ".hclvm-schemas.json";

static BUILT_IN: LazyLock<Vec<Provider>> = LazyLock::new(|| Provider::unpack(include_bytes!("builtin/schemas.bin")));

/// One provider's resource types and functions. Each is decoded when it is asked for.
#[derive(Debug)]
pub struct Provider {
    /// Its [`canonical_source`].
    pub source: String,
    /// Its version, if that is recorded.
    pub version: Option<String>,
    store: Store,
}

/// One of a provider's lists of schemas.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Section {
    /// Its types of one mode.
    Types(Mode),
    /// What an `import` may give in place of an id, by resource type.
    Identities,
    /// Its `provider` block, under the empty name.
    Configuration,
}

impl From<Mode> for Section {
    fn from(mode: Mode) -> Self {
        Self::Types(mode)
    }
}

#[derive(Debug)]
enum Store {
    Packed(Box<Packed>),
    Json(Listing),
}

/// A schema file, or the error that each program which would use it reports.
pub type GivenSchemas = Result<Arc<SchemaFile>, Diagnostic>;

/// The contents of a schema file.
#[derive(Debug)]
pub struct SchemaFile {
    /// What messages call it.
    pub name: String,
    /// The providers, sorted by source.
    pub providers: Vec<Provider>,
    /// Whether it is a snapshot, which lacks the types that were not in use.
    pub is_snapshot: bool,
}

impl Provider {
    /// The providers whose schemas are built in.
    pub fn built_in() -> &'static [Self] {
        &BUILT_IN
    }

    pub(super) fn unpack(bytes: &'static [u8]) -> Vec<Self> {
        let provider = |packed: Packed| Self {
            source: packed.source.to_owned(),
            version: Some(packed.version.to_owned()).filter(|version| !version.is_empty()),
            store: Store::Packed(Box::new(packed)),
        };
        Packed::directory(bytes).into_iter().map(provider).collect()
    }

    /// The schema of a type, if the provider has it. The error says what is wrong with the file.
    pub fn schema(&self, section: impl Into<Section>, name: &str) -> Result<Option<Arc<Schema>>, String> {
        match &self.store {
            Store::Packed(packed) => Ok(packed.schema(section.into(), name)),
            Store::Json(listing) => listing.schema(section.into(), name),
        }
    }

    /// The schema of its `provider` block, which may lack the insides of the blocks that are not written. The
    /// `endpoints` of `aws` alone take longer to decode than most resources.
    pub(crate) fn configuration(&self, is_written: impl Fn(&str) -> bool) -> Result<Option<Arc<Schema>>, String> {
        match &self.store {
            Store::Packed(packed) => Ok(packed.configuration(is_written)),
            Store::Json(listing) => listing.schema(Section::Configuration, ""),
        }
    }

    /// Whether it says all that the provider has. The first snapshots held only resources and functions' types.
    pub fn is_whole(&self) -> bool {
        !matches!(&self.store, Store::Json(listing) if !listing.is_whole())
    }

    /// The signature of a function, if the provider has it. The error says what is wrong with the file.
    pub fn signature(&self, name: &str) -> Result<Option<Signature>, String> {
        match &self.store {
            Store::Packed(packed) => Ok(packed.signature(name)),
            Store::Json(listing) => listing.signature(name),
        }
    }

    /// The names of the schemas in a section, sorted.
    pub fn type_names(&self, section: impl Into<Section>) -> Vec<String> {
        match &self.store {
            Store::Packed(packed) => packed.type_names(section.into()),
            Store::Json(listing) => listing.names(section.into()),
        }
    }

    /// The names of its functions, sorted.
    pub fn function_names(&self) -> Vec<String> {
        match &self.store {
            Store::Packed(packed) => packed.function_names(),
            Store::Json(listing) => listing.functions.keys().cloned().collect(),
        }
    }
}

impl SchemaFile {
    /// Reads the output of `terraform providers schema -json`, or a snapshot.
    pub fn read(name: &str, bytes: &[u8]) -> Result<Self, Diagnostic> {
        let document = Document::parse(bytes).map_err(|cause| unreadable(name, &cause))?;
        let is_snapshot = document.is_snapshot();
        let provider = |(source, listing): (String, Listing)| Provider {
            source: canonical_source(&source),
            version: listing.version.clone(),
            store: Store::Json(listing),
        };
        let mut providers: Vec<_> = document.provider_schemas.into_iter().map(provider).collect();
        providers.sort_by(|left, right| left.source.cmp(&right.source));
        Ok(Self { name: name.to_owned(), providers, is_snapshot })
    }

    /// The error for a fault that came to light when one of its types was decoded.
    pub(crate) fn fault(&self, cause: &str) -> Diagnostic {
        unreadable(&self.name, cause)
    }

    /// The text of a snapshot with the types that `is_used` accepts, and the versions that are given by source.
    pub fn snapshot(
        &self,
        versions: &BTreeMap<String, String>,
        is_used: impl Fn(Mode, &str) -> bool,
    ) -> Result<String, Diagnostic> {
        let mut listings = BTreeMap::new();
        for provider in self.providers.iter().filter(|provider| provider.source != TERRAFORM) {
            if let Store::Json(listing) = &provider.store {
                let version = versions.get(&provider.source).or(provider.version.as_ref()).cloned();
                listings.insert(
                    provider.source.clone(),
                    listing.cut(version, &is_used).map_err(|cause| self.fault(&cause))?,
                );
            }
        }
        Ok(Document::snapshot(listings))
    }
}

fn unreadable(name: &str, cause: &str) -> Diagnostic {
    let detail =
        format!("{name} is not the output of `terraform providers schema -json`, or a snapshot of it: {cause}.");
    Diagnostic::error(Code::FailedToReadSchemas, detail)
}

/// One spelling for each provider: `hashicorp/aws`. Terraform's and OpenTofu's registries hold the same ones.
pub fn canonical_source(written: &str) -> String {
    let source = written.to_ascii_lowercase();
    match source.split('/').collect::<Vec<_>>()[..] {
        ["terraform"] => TERRAFORM.to_owned(),
        // The registry still serves this one under its first name.
        ["oci"] | ["hashicorp", "oci"] => "oracle/oci".to_owned(),
        [name] => format!("hashicorp/{name}"),
        ["registry.terraform.io" | "registry.opentofu.org", namespace, name] => {
            canonical_source(&format!("{namespace}/{name}"))
        }
        _ => source,
    }
}

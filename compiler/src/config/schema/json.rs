//! The output of `terraform providers schema -json`, and snapshots of it.
//!
//! A snapshot has the same form, less the descriptions and the types that are not in use. It adds
//! `hclvm_snapshot_version` at the top, and a `version` to each provider.

use std::collections::BTreeMap;
use std::sync::Arc;

use hclvm_vm::types::Type;
use hclvm_vm::value::Value;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::{Member, Mode, Nested, Nesting, Schema, Section, Signature, Usage};

const SNAPSHOT_VERSION: u32 = 1;

/// A whole file. Its types stay text until they are asked for: parsing all of `aws` takes longer than a test suite.
#[derive(Serialize, Deserialize)]
#[serde(bound(deserialize = "T: Deserialize<'de>"))]
pub(super) struct Document<T = Box<RawValue>> {
    #[serde(skip_serializing_if = "Option::is_none")]
    hclvm_snapshot_version: Option<u32>,
    format_version: String,
    pub provider_schemas: BTreeMap<String, Listing<T>>,
}

/// What one provider offers.
#[derive(Debug, Serialize, Deserialize)]
#[serde(bound(deserialize = "T: Deserialize<'de>"))]
pub(super) struct Listing<T = Box<RawValue>> {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    provider: Option<T>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    resource_schemas: BTreeMap<String, T>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    data_source_schemas: BTreeMap<String, T>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    ephemeral_resource_schemas: BTreeMap<String, T>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    action_schemas: BTreeMap<String, T>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    resource_identity_schemas: BTreeMap<String, Identity>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub functions: BTreeMap<String, Function>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct ResourceType {
    #[serde(default)]
    block: Body,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Identity {
    #[serde(default)]
    attributes: BTreeMap<String, IdentityAttribute>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct IdentityAttribute {
    #[serde(rename = "type")]
    ty: serde_json::Value,
    #[serde(default, skip_serializing_if = "is_default")]
    required_for_import: bool,
}

#[derive(Default, Serialize, Deserialize)]
struct Body {
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    attributes: BTreeMap<String, Attribute>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    block_types: BTreeMap<String, BlockType>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Attribute {
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    ty: Option<serde_json::Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    nested_type: Option<NestedType>,
    #[serde(skip_serializing_if = "is_default")]
    required: bool,
    #[serde(skip_serializing_if = "is_default")]
    optional: bool,
    #[serde(skip_serializing_if = "is_default")]
    computed: bool,
    #[serde(skip_serializing_if = "is_default")]
    sensitive: bool,
    #[serde(skip_serializing_if = "is_default")]
    write_only: bool,
}

#[derive(Serialize, Deserialize)]
struct NestedType {
    nesting_mode: Nesting,
    #[serde(default)]
    attributes: BTreeMap<String, Attribute>,
}

#[derive(Serialize, Deserialize)]
struct BlockType {
    nesting_mode: Nesting,
    #[serde(default, skip_serializing_if = "is_default")]
    min_items: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    max_items: u32,
    block: Body,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Function {
    #[serde(default)]
    parameters: Vec<Parameter>,
    #[serde(skip_serializing_if = "Option::is_none")]
    variadic_parameter: Option<Parameter>,
    return_type: serde_json::Value,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Parameter {
    #[serde(rename = "type")]
    ty: serde_json::Value,
    #[serde(default, skip_serializing_if = "is_default")]
    is_nullable: bool,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Document {
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        // A message of serde's may quote the file, which could be any file at all.
        let document: Self = serde_json::from_slice(bytes).map_err(|error| {
            let fault = if error.is_data() { "its form is wrong" } else { "it is not JSON" };
            format!("{fault} at line {}, column {}", error.line(), error.column())
        })?;
        if let Some(version) = document.hclvm_snapshot_version.filter(|&version| version != SNAPSHOT_VERSION) {
            return Err(format!("it is a snapshot of version {version}, and this hclvm reads {SNAPSHOT_VERSION}"));
        }
        if !matches!(document.format_version.split('.').next(), Some("0" | "1")) {
            return Err(format!("its format_version is {:?}, and this hclvm reads 1.x", document.format_version));
        }
        Ok(document)
    }

    pub fn is_snapshot(&self) -> bool {
        self.hclvm_snapshot_version.is_some()
    }
}

impl Document<ResourceType> {
    /// The text of a snapshot of these providers.
    pub fn snapshot(provider_schemas: BTreeMap<String, Listing<ResourceType>>) -> String {
        let (hclvm_snapshot_version, format_version) = (Some(SNAPSHOT_VERSION), "1.0".to_owned());
        let document = Self { hclvm_snapshot_version, format_version, provider_schemas };
        serde_json::to_string_pretty(&document).expect("every key is a string") + "\n"
    }
}

impl Listing {
    fn types(&self, mode: Mode) -> &BTreeMap<String, Box<RawValue>> {
        match mode {
            Mode::Managed => &self.resource_schemas,
            Mode::Data => &self.data_source_schemas,
            Mode::Ephemeral => &self.ephemeral_resource_schemas,
            Mode::Action => &self.action_schemas,
        }
    }

    pub fn is_whole(&self) -> bool {
        self.provider.is_some()
    }

    pub fn names(&self, section: Section) -> Vec<String> {
        match section {
            Section::Types(mode) => self.types(mode).keys().cloned().collect(),
            Section::Identities => self.resource_identity_schemas.keys().cloned().collect(),
            Section::Configuration => self.provider.iter().map(|_| String::new()).collect(),
        }
    }

    pub fn schema(&self, section: Section, name: &str) -> Result<Option<Arc<Schema>>, String> {
        let found = match section {
            Section::Types(mode) => self.types(mode).get(name).map(|it| ResourceType::parse(it)?.schema()),
            Section::Identities => self.resource_identity_schemas.get(name).map(Identity::schema),
            Section::Configuration => self.provider.as_ref().map(|it| ResourceType::parse(it)?.configuration()),
        };
        found.transpose()
    }

    pub fn signature(&self, name: &str) -> Result<Option<Signature>, String> {
        let Some(function) = self.functions.get(name) else { return Ok(None) };
        let parameter = |it: &Parameter| -> Result<_, String> {
            Ok(super::Parameter { ty: type_of(&it.ty)?, is_nullable: it.is_nullable || !self.is_whole() })
        };
        Ok(Some(Signature {
            parameters: function.parameters.iter().map(parameter).collect::<Result<_, _>>()?,
            variadic: function.variadic_parameter.as_ref().map(parameter).transpose()?,
            result: type_of(&function.return_type)?,
        }))
    }

    /// The same provider, with only the types that `is_used` accepts.
    pub fn cut(
        &self,
        version: Option<String>,
        is_used: impl Fn(Mode, &str) -> bool,
    ) -> Result<Listing<ResourceType>, String> {
        let kept = |mode| {
            let used = self.types(mode).iter().filter(|(name, _)| is_used(mode, name));
            used.map(|(name, text)| Ok((name.clone(), ResourceType::parse(text)?))).collect::<Result<_, String>>()
        };
        let identities = self.resource_identity_schemas.iter().filter(|(name, _)| is_used(Mode::Managed, name));
        Ok(Listing {
            version,
            provider: self.provider.as_deref().map(ResourceType::parse).transpose()?,
            resource_schemas: kept(Mode::Managed)?,
            data_source_schemas: kept(Mode::Data)?,
            ephemeral_resource_schemas: kept(Mode::Ephemeral)?,
            action_schemas: kept(Mode::Action)?,
            resource_identity_schemas: identities.map(|(name, it)| (name.clone(), it.clone())).collect(),
            functions: self.functions.clone(),
        })
    }
}

impl ResourceType {
    fn parse(text: &RawValue) -> Result<Self, String> {
        serde_json::from_str(text.get()).map_err(|error| error.to_string())
    }

    fn schema(&self) -> Result<Arc<Schema>, String> {
        schema(&self.block.attributes, &self.block.block_types)
    }

    /// No argument of a `provider` block is required, since the environment or a prompt may give it.
    fn configuration(mut self) -> Result<Arc<Schema>, String> {
        self.block.attributes.values_mut().for_each(|attribute| attribute.required = false);
        self.schema()
    }
}

impl Identity {
    fn schema(&self) -> Result<Arc<Schema>, String> {
        let attribute = |it: &IdentityAttribute| Attribute {
            ty: Some(it.ty.clone()),
            required: it.required_for_import,
            ..Attribute::default()
        };
        schema(&self.attributes.iter().map(|(name, it)| (name.clone(), attribute(it))).collect(), &BTreeMap::new())
    }
}

fn schema(
    attributes: &BTreeMap<String, Attribute>,
    block_types: &BTreeMap<String, BlockType>,
) -> Result<Arc<Schema>, String> {
    let attributes = attributes.iter().map(|(name, attribute)| (name, attribute.member()));
    let blocks = block_types.iter().map(|(name, blocks)| (name, blocks.member()));
    let members = attributes.chain(blocks).map(|(name, member)| Ok((Value::from(name.as_str()), member?)));
    Ok(Arc::new(Schema::new(members.collect::<Result<_, String>>()?)))
}

impl Attribute {
    fn member(&self) -> Result<Member, String> {
        let usage = match self {
            Self { required: true, .. } => Usage::Required,
            Self { optional: true, computed: true, .. } => Usage::OptionalComputed,
            Self { computed: true, .. } => Usage::Computed,
            _ => Usage::Optional,
        };
        let member = match (&self.ty, &self.nested_type) {
            (Some(ty), _) => Member::plain(type_of(ty)?, usage),
            (None, Some(NestedType { nesting_mode, attributes })) => {
                Member::holding(Nested { nesting: *nesting_mode, schema: schema(attributes, &BTreeMap::new())? }, usage)
            }
            (None, None) => return Err("an attribute has no type".to_owned()),
        };
        Ok(member.flagged(self.sensitive, self.write_only))
    }
}

impl BlockType {
    fn member(&self) -> Result<Member, String> {
        let schema = schema(&self.block.attributes, &self.block.block_types)?;
        let usage = Usage::Blocks { min: self.min_items, max: Some(self.max_items).filter(|&max| max > 0) };
        Ok(Member::holding(Nested { nesting: self.nesting_mode, schema }, usage))
    }
}

fn type_of(written: &serde_json::Value) -> Result<Type, String> {
    let text = written.to_string();
    let ty = hclvm_vm::json::read(&text).ok().as_ref().and_then(stored_type);
    ty.ok_or_else(|| format!("{text} is not a type"))
}

/// Reads a type as Terraform writes it in JSON, such as `["list", "string"]`.
pub(crate) fn stored_type(stored: &Value) -> Option<Type> {
    let Some([kind, inner, ..]) = stored.as_sequence() else {
        return match stored.as_str()? {
            "string" => Some(Type::String),
            "number" => Some(Type::Number),
            "bool" => Some(Type::Bool),
            "dynamic" => Some(Type::Dynamic),
            _ => None,
        };
    };
    let parts = || inner.elements()?.iter().map(stored_type).collect::<Option<Vec<_>>>();
    match kind.as_str()? {
        "list" => stored_type(inner).map(Type::list),
        "set" => stored_type(inner).map(Type::set),
        "map" => stored_type(inner).map(Type::map),
        "tuple" => parts().map(Type::tuple),
        "object" => Some(Type::object_of(inner.as_record()?.shape().clone(), parts()?)),
        _ => None,
    }
}

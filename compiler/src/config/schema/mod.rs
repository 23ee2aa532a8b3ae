//! Providers' schemas: the names, types and flags of what their resources hold.
//!
//! No provider is ever run, since its binary would come from the tree under review.

mod block;
mod json;
mod packed;
mod packer;
mod provider;
#[cfg(test)]
mod tests;
mod vocabulary;

pub use self::block::{Member, Nested, Nesting, Parameter, Schema, Signature, Usage};
pub(crate) use self::json::stored_type;
pub use self::packer::pack;
pub(crate) use self::provider::TERRAFORM;
pub use self::provider::{GivenSchemas, Provider, SNAPSHOT_FILE, SchemaFile, Section, canonical_source};
pub use self::vocabulary::learn_vocabulary;
pub(crate) use self::vocabulary::looks_secret;
use crate::address::Mode;

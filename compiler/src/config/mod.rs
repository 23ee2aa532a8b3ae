//! Terraform's configuration language: from the files of a folder to the blocks that they declare.
//!
//! Nothing here depends on inputs. A faulty block is reported and left out, and the rest stays usable.

mod blocks;
mod body;
mod builtin;
mod expression;
mod file;
mod folders;
mod json;
mod loader;
mod module;
mod overrides;
mod provider;
mod resource;
mod secrets;
mod source;
mod variable;
mod version;

pub use self::blocks::{Call, Check, Local, Output, Repetition, Rule};
pub(crate) use self::body::unsupported_block;
pub use self::body::{Argument, Block, Body};
pub use self::builtin::Builtin;
pub use self::expression::Expression;
pub(crate) use self::file::{PASTED, misencoded, parse_file, read_files};
pub(crate) use self::folders::load;
pub(crate) use self::loader::join;
pub use self::loader::{Disk, Loader};
pub(crate) use self::module::BLOCKS;
pub use self::module::{Item, Module, ModuleId, Named};
pub use self::provider::ProviderMap;
pub(crate) use self::provider::provider_address;
pub use self::resource::{Arguments, Dynamic, Mode, Nested, Resource};
pub(crate) use self::secrets::{conceal_marked_literals, without_unquoted_secret};
pub(crate) use self::source::is_local_source;
pub use self::variable::Variable;
pub use self::version::Version;

//! Whether a module is a helper of the one that it lies in, whose inputs are then that module's business.

use hclvm_vm::host::Host;
use hclvm_vm::path;
use hclvm_vm::value::Value;

use super::starts::{parse, paths_in};
use crate::program::Program;
use crate::syntax::literal;

/// How many folders above it are looked at.
const MOST_LEVELS: usize = 6;

/// Whether a module in a folder above calls the root module. By Terraform's convention, one that lies in another
/// and has no README is internal too, whichever of its neighbours calls it.
pub fn is_helper(host: &dyn Host, program: &Program) -> bool {
    let has_readme = paths_in(host, ".", false).any(|name| name.to_lowercase().starts_with("readme"));
    let own = Vec::from_iter(program.working_folder.split('/'));
    (1..own.len().min(MOST_LEVELS + 1)).any(|level| {
        let mut files = paths_in(host, &"../".repeat(level), false).filter(|path| path.ends_with(".tf"));
        let way_down = own[own.len() - level..].join("/");
        files.any(|file| !has_readme || has_call(host, &file, &way_down))
    })
}

/// Whether a file calls the module in a folder below it.
fn has_call(host: &dyn Host, file: &str, folder: &str) -> bool {
    let Some((ast, body)) = parse(host, file) else { return false };
    let calls = body.blocks.iter().filter(|block| block.kind.text == "module");
    let mut sources = calls.filter_map(|call| literal(&ast, call.body.attribute("source")?.value));
    sources.any(|source| Value::as_str(&source).is_some_and(|it| it.starts_with("./") && path::clean(it) == folder))
}

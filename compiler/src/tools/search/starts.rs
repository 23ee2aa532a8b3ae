//! The inputs that people have written for a module: in var files, in examples and in test runs.

use arcstr::ArcStr;
use hclvm_vm::host::Host;
use hclvm_vm::source::FileId;
use hclvm_vm::value::Value;

use crate::config::Module;
use crate::syntax::ast::{Ast, Body};
use crate::syntax::{literal, parse_body};

/// Values by variable. Only what is written out as data is taken.
pub type Start = Vec<(ArcStr, Value)>;

const MOST_STARTS: usize = 100;
const LARGEST_FILE: usize = 256 << 10;

pub fn find(host: &dyn Host, module: &Module) -> Vec<Start> {
    let mut folders = vec![".".to_owned()];
    for top in ["examples", "tests"] {
        folders.push(top.to_owned());
        folders.extend(paths_in(host, top, true));
    }
    let files = folders.iter().flat_map(|folder| paths_in(host, folder, false).map(move |path| (folder, path)));
    let mut starts = Vec::new();
    for (folder, path) in files {
        let read: fn(&Ast, &Body, &Module) -> Vec<Start> = match path.rsplit_once('.') {
            Some((_, "tfvars")) => |ast, body, _| vec![literals(ast, body)],
            Some((_, "tf")) if folder != "." => calls,
            _ if path.ends_with(".tftest.hcl") => runs,
            _ => continue,
        };
        let Some((ast, body)) = parse(host, &path) else { continue };
        starts.extend(read(&ast, &body, module).into_iter().filter(|start| !start.is_empty()));
        if starts.len() >= MOST_STARTS {
            break;
        }
    }
    starts.truncate(MOST_STARTS);
    starts
}

/// The tree of a file that is not too large.
pub fn parse(host: &dyn Host, path: &str) -> Option<(Ast, Body)> {
    let contents = host.read(path).ok().filter(|contents| contents.bytes().len() <= LARGEST_FILE)?;
    let mut ast = Ast::default();
    let body = parse_body(&mut ast, FileId::default(), str::from_utf8(contents.bytes()).ok()?).root;
    Some((ast, body))
}

/// The folders or the files in a folder, sorted.
pub fn paths_in(host: &dyn Host, folder: &str, wants_folders: bool) -> impl Iterator<Item = String> + use<> {
    let entries = host.list(folder).unwrap_or_default();
    let wanted = entries.iter().filter(|entry| entry.is_folder == wants_folders);
    let mut paths: Vec<String> =
        wanted.map(|entry| hclvm_vm::path::clean(&format!("{folder}/{}", entry.name))).collect();
    paths.sort();
    paths.into_iter()
}

fn literals(ast: &Ast, body: &Body) -> Start {
    body.attributes.iter().filter_map(|it| Some((it.name.text.clone(), literal(ast, it.value)?))).collect()
}

/// The arguments of each call that could be one of this module.
fn calls(ast: &Ast, body: &Body, module: &Module) -> Vec<Start> {
    let is_accepted = |name: &str| {
        module.variable(name).is_some()
            || ["source", "version", "count", "for_each", "providers", "depends_on"].contains(&name)
    };
    let calls = body.blocks.iter().filter(|block| block.kind.text == "module");
    let own = calls.filter(|call| call.body.attributes.iter().all(|argument| is_accepted(&argument.name.text)));
    own.map(|call| literals(ast, &call.body)).collect()
}

/// The variables of each run that expects no failure, on top of those of its file.
fn runs(ast: &Ast, body: &Body, _: &Module) -> Vec<Start> {
    let variables = |body: &Body| {
        let blocks = body.blocks.iter().filter(|block| block.kind.text == "variables");
        blocks.flat_map(|block| literals(ast, &block.body)).collect::<Start>()
    };
    let is_own =
        |run: &Body| run.attribute("expect_failures").is_none() && run.blocks.iter().all(|it| it.kind.text != "module");
    let runs = body.blocks.iter().filter(|block| block.kind.text == "run" && is_own(&block.body));
    runs.map(|run| [variables(body), variables(&run.body)].concat()).collect()
}

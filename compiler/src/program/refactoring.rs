//! What `removed` and `import` blocks take for granted about the blocks of a tree, whatever the inputs.

use hclvm_vm::diagnostic::{Code, Diagnostic};
use hclvm_vm::semantics::Feature;

use super::Linked;
use crate::address::{Address, Kind};
use crate::config::{Import, Item, Module, provider_address};

/// The errors in those blocks. The root is the first of the modules.
pub(super) fn errors(modules: &[Linked]) -> Vec<Diagnostic> {
    let (mut errors, engine) = (Vec::new(), modules[0].engine);
    for module in modules.iter().filter(|module| !module.is_incomplete) {
        for removal in module.removals.iter().filter(|it| is_declared(modules, module, &it.from) == Some(true)) {
            let error =
                Diagnostic::error(Code::RemovedObjectStillExists, format!("{} is still declared.", removal.from));
            let error =
                if removal.from.kind == Kind::Module { error.titled("Removed module still exists") } else { error };
            errors.push(error.at(removal.span));
        }
    }
    for import in modules[0].imports.iter().filter(|_| !modules[0].is_incomplete) {
        let is_checked = import.resource.module.is_none() || engine.has(Feature::CheckedImportTargets);
        if is_checked && is_declared(modules, &modules[0], &import.resource) == Some(false) {
            let detail = format!("{} is not declared, so there is nothing to import into.", import.resource);
            errors.push(Diagnostic::error(Code::ImportTargetDoesNotExist, detail).at(import.to.span()));
        }
        errors.extend(provider_error(import, &modules[0]));
    }
    if !engine.has(Feature::ImportsInModules) {
        let error = Diagnostic::error(Code::InvalidImportBlock, "Only the root module may have import blocks.");
        let imports = modules[1..].iter().flat_map(|module| module.imports.iter());
        errors.extend(imports.map(|import| error.clone().titled("Invalid import configuration").at(import.span)));
    }
    errors
}

/// An import may only repeat the `provider` argument of its resource.
fn provider_error(import: &Import, root: &Module) -> Option<Diagnostic> {
    let (written, resource) = (import.provider.as_ref()?, &import.resource);
    let error = |detail: String| Diagnostic::error(Code::InvalidImportProvider, detail).at(written.span());
    let Some(provider) = provider_address(written) else {
        let error = error("This must name a provider configuration, as `aws.east` does.".to_owned());
        return Some(error.titled("Invalid provider configuration reference"));
    };
    if resource.module.is_some() {
        return Some(error(format!("{resource} gets its provider from the call of its module.")));
    }
    let Item::Resource(index) = root.block(resource)? else { return None };
    let own = root.resources[index].provider.as_ref().and_then(provider_address);
    (own.as_ref() != Some(&provider)).then(|| error(format!("{resource} does not set `provider = {provider}`.")))
}

/// Whether there is such a block below `start`. It cannot be told of a module that is absent or has a syntax error.
fn is_declared(modules: &[Linked], start: &Linked, address: &Address) -> Option<bool> {
    let lacks = |module: &Module| (!module.is_incomplete).then_some(false);
    let mut module = start;
    for call in Vec::from_iter(address.calls()).into_iter().rev() {
        let Some(index) = module.calls.position(&call.name) else { return lacks(module) };
        module = &modules[module.callees[index.index()].as_ref()?.module];
    }
    if module.block(address).is_some() { Some(true) } else { lacks(module) }
}

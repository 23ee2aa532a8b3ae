//! Where a session gets its files and inputs, and when the inputs can outlive a change to the files.

use std::collections::BTreeMap;

use hclvm_vm::source::Sources;

use crate::Program;
use crate::config::{Loader, Variable};
use crate::run::Inputs;

/// A root module and its inputs, which can be read any number of times.
pub trait Project {
    /// The configuration files.
    fn configuration(&self) -> &dyn Loader;

    /// The inputs of `program`. `earlier` holds the texts of those that were given last time.
    fn inputs(&self, program: &Program, earlier: &Sources) -> Inputs;
}

/// Files in memory, with no inputs.
impl Project for BTreeMap<String, String> {
    fn configuration(&self) -> &dyn Loader {
        self
    }

    fn inputs(&self, program: &Program, _: &Sources) -> Inputs {
        Inputs::new(program.sources().clone())
    }
}

/// The inputs of `old` as inputs of `new`, if reading them again would give the same.
pub(super) fn carry_over(inputs: &Inputs, old: &Program, new: &Program) -> Option<Inputs> {
    let reads_alike = |variable: &Variable| {
        new.root().variable(&variable.name.text).is_some_and(|other| {
            (other.has_type, other.is_secret()) == (variable.has_type, variable.is_secret())
                && other.constraint == variable.constraint
        })
    };
    let outline = |program: &Program| {
        let root = program.root();
        (root.variables.len(), root.files.is_empty(), root.is_incomplete)
    };
    if outline(old) != outline(new) || !old.root().variables.iter().all(reads_alike) {
        return None;
    }
    let mut kept = Inputs { sources: new.sources().clone(), ..inputs.clone() };
    let moved = kept.sources.append(&inputs.sources, old.sources().files().len());
    let supplies = kept.supplied.by_address.values_mut();
    let places = kept.variables.values_mut().map(|given| &mut given.span).chain(supplies.map(|it| &mut it.span));
    let problems = kept.diagnostics.iter_mut();
    let problems = problems.flat_map(|it| it.span.iter_mut().chain(it.labels.iter_mut().map(|label| &mut label.span)));
    for span in places.flatten().chain(problems) {
        *span = moved(*span)?;
    }
    Some(kept)
}

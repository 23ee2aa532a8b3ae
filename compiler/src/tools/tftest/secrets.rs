//! Keeps the secrets that are written in test files out of reports.

use std::sync::Arc;

use arcstr::ArcStr;
use foldhash::HashSet;
use hclvm_vm::source::{FileId, Sources, Span};

use super::file::{Assertion, FileVariable, RunBlock, Setting, TestFile};
use super::reference::{Mention, named};
use crate::config::{Expression, Module, Variable};
use crate::program::Program;

/// The names of the variables that are secret in a module under test or in a test file.
pub(super) fn declared<'a>(programs: &'a [Arc<Program>], files: &'a [TestFile]) -> HashSet<&'a str> {
    let in_files = files.iter().flat_map(|file| &file.variables).filter_map(|variable| match variable {
        FileVariable::Declared(variable) => Some(variable),
        FileVariable::Set(_) => None,
    });
    let all = programs.iter().flat_map(|program| &program.root().variables).chain(in_files);
    all.filter(|variable| variable.is_secret()).map(|variable| variable.name.text.as_str()).collect()
}

/// Conceals each value in a file that is given to a secret, and those that it is built from. Adds their names.
pub(super) fn conceal<'a>(file: &'a TestFile, secrets: &mut HashSet<&'a str>, sources: &mut Sources) {
    file.real_providers().flat_map(|(_, block)| block.credentials()).for_each(|span| sources.conceal(span));
    let mut pending: Vec<&str> = secrets.iter().copied().collect();
    while let Some(name) = pending.pop() {
        let mut settings: Vec<&Setting> = file.runs.iter().filter_map(|run| run.variables.named(name)).collect();
        match file.variables.named(name) {
            Some(FileVariable::Set(setting)) => settings.push(setting),
            Some(FileVariable::Declared(variable)) => {
                variable.default_expression.iter().for_each(|default| sources.conceal(default.span()));
            }
            None => {}
        }
        for setting in settings {
            sources.conceal(setting.value.span());
            pending
                .extend(named(&setting.mentions, "var").map(|name| name.as_str()).filter(|name| secrets.insert(name)));
        }
    }
}

/// Conceals what is set for a name that the module lacks, if it has secrets: the name may be one of theirs, misspelt.
pub(super) fn conceal_undeclared(run: &RunBlock, module: &Module, sources: &mut Sources) {
    if module.variables.iter().any(Variable::is_secret) {
        let undeclared = run.variables.iter().filter(|setting| module.variable(&setting.name.text).is_none());
        undeclared.for_each(|setting| sources.conceal(setting.value.span()));
    }
}

/// Conceals each assertion that has a literal beside a secret variable or output, since the one may spell out the other.
pub(super) fn conceal_assertions(run: &RunBlock, module: &Module, sources: &mut Sources) {
    for Assertion { rule, mentions, .. } in &run.assertions {
        let Expression { ast, id, .. } = &rule.condition;
        let is_secret = |name: &ArcStr| module.variable(name).is_some_and(Variable::is_secret);
        let is_secret_output =
            |name: &ArcStr| module.outputs.named(name).is_some_and(|it| it.sensitive || it.ephemeral);
        let reads = |Mention { root, name, span }: &Mention| {
            rule.condition.span().contains(*span)
                && (root == "var" && is_secret(name) || root == "output" && is_secret_output(name))
        };
        if mentions.iter().any(reads) && ast.descendants(*id).any(|id| ast[id].spells_a_value()) {
            sources.conceal(rule.condition.span());
        }
    }
}

/// Conceals all of a file with errors, if it may set a secret: the faulty line is not in its tree.
pub(super) fn conceal_broken(file: FileId, secrets: &HashSet<&str>, sources: &mut Sources) {
    let text = sources.get(file).text();
    if secrets.iter().chain(&["sensitive", "ephemeral"]).any(|word| text.contains(word)) {
        sources.conceal(Span::new(file, 0..text.len()));
    }
}

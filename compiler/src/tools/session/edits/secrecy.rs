//! Which entries may hold a secret, and so must be neither saved nor quoted.

use foldhash::HashSet;
use hclvm_vm::diagnostic::{Diagnosed, Diagnostic};
use hclvm_vm::value::Marks;

use crate::config::{Item, Variable};
use crate::program::{NodeId, Program};
use crate::syntax::ast::Ast;
use crate::syntax::parse_expression;
use crate::tools::session::evaluate::names;
use crate::tools::session::{Answer, Entry, Session, assigned_variable};

impl Session {
    /// Whether a text may hold a secret, and so must not be saved.
    ///
    /// That is so if it speaks of marks, names a secret or what is derived from one, or sets a variable that is not
    /// declared, which may be a secret's misspelt.
    pub fn may_hold_secret(&self, text: &str) -> bool {
        let derived = derived_from_secrets(self.program());
        let namesakes = |name| self.program().modules().filter_map(move |module| module.variable(name));
        let is_secret = |name| {
            speaks_of_marks(name)
                || derived.contains(name)
                || namesakes(name).any(Variable::is_secret)
                || self.bindings.get(name).is_some_and(|value| !value.deep_marks().is_empty())
        };
        let is_undeclared = |name| namesakes(name).next().is_none() && !self.program().root().files.is_empty();
        // A name may be a label, or lie behind a quote that is not closed.
        let words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
        names(text).chain(words).any(is_secret)
            || matches!(Entry::of(text), Entry::Assignment { target, .. }
                if assigned_variable(target).is_some_and(is_undeclared))
    }

    /// Keeps the syntax errors of an entry from quoting it, if it may hold a secret.
    pub fn censor_syntax_errors(&mut self, entry: &str, errors: &mut [Diagnostic]) {
        if errors.is_empty() || !self.may_hold_secret(entry) {
            return;
        }
        for error in errors {
            let Some(source) = error.span.map(|span| self.sources().get(span.file).clone()) else { continue };
            let is_typed = entry.contains(source.text());
            if is_typed && parse_expression(&mut Ast::default(), source.id(), source.text()).ok().is_err() {
                self.current.run.sources_mut().conceal(source.span());
                error.censor();
            }
        }
    }

    /// Evaluates the text that is to be bound to a name. If a secret variable has that name, the line may be from a
    /// var file, so it is as secret.
    pub fn evaluate_for(&mut self, name: &str, text: &str) -> Diagnosed<Answer> {
        let site = self.site()?;
        let Some(variable) = self.run().module(&site).variable(name).filter(|it| it.is_secret()).cloned() else {
            return self.evaluate(text);
        };
        let (value, _) = self.value_for(Some(&variable), text)?;
        Ok(Answer { value: value.marked(Marks::SENSITIVE), asks_for_type: false })
    }
}

fn speaks_of_marks(name: &str) -> bool {
    matches!(name, "sensitive" | "nonsensitive" | "ephemeral")
}

/// The names of the variables, locals and outputs that are secret, or that read one however indirectly.
fn derived_from_secrets(program: &Program) -> HashSet<&str> {
    let graph = program.graph();
    let mut readers = vec![Vec::new(); graph.ids().len()];
    for id in graph.ids() {
        graph.edges(id).iter().for_each(|edge| readers[edge.to.index()].push(id));
    }
    let mut pending: Vec<NodeId> = graph.ids().filter(|&id| is_source(program, id)).collect();
    let mut found = HashSet::default();
    while let Some(id) = pending.pop() {
        let (node, module) = (graph.node(id), program.module_of(graph.node(id)));
        found.extend(match node.item {
            Item::Variable(variable) => Some(module.variables[variable].name.text.as_str()),
            Item::Local(local) => Some(module.locals[local].name.text.as_str()),
            Item::Output(output) => Some(module.outputs[output].name.text.as_str()),
            // Most of what these hold is plain, and a value that is not is marked when it is read.
            Item::Resource(_) | Item::Call(_) | Item::Check(_) | Item::Close(_) => None,
        });
        pending.append(&mut readers[id.index()]);
    }
    found
}

/// Whether a node is secret by its own declaration.
fn is_source(program: &Program, id: NodeId) -> bool {
    let node = program.graph().node(id);
    let module = program.module_of(node);
    match node.item {
        Item::Variable(variable) => module.variables[variable].is_secret(),
        Item::Output(output) => module.outputs[output].sensitive || module.outputs[output].ephemeral,
        Item::Local(local) => names(program.sources().snippet(module.locals[local].value.span())).any(speaks_of_marks),
        Item::Resource(_) | Item::Call(_) | Item::Check(_) | Item::Close(_) => false,
    }
}

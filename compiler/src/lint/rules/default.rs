//! `default-fails`: a variable that cannot be left out after all.

use hclvm_vm::builtins::{self, Effect};
use hclvm_vm::types::{Type, convert};
use hclvm_vm::value::Value;

use crate::config::{self, Variable};
use crate::expression::{Key, Reference};
use crate::lint::subject::{call, descendants};
use crate::lint::trace::{Folder, Inputs, run};
use crate::lint::{Finding, Rule};

pub(super) fn fails(folder: &Folder, variable: &Variable, block: &config::Rule) -> Option<Finding> {
    let (default, written) = variable.default.as_ref().zip(variable.default_expression.as_ref())?;
    let (ast, id) = (&block.condition.ast, block.condition.id);
    let reads_world = |(name, _)| builtins::find(name).is_some_and(|function| function.effect != Effect::Pure);
    if descendants(ast, id).filter_map(|id| call(ast, id)).any(reads_world) {
        return None;
    }
    let outcome = match run(folder, ast, id, |reference| resolve(folder, variable, default, reference)) {
        Ok(result) if result.is_null() => "gives null".to_owned(),
        Ok(result) if convert(result.unmarked(), &Type::Bool).ok()?.as_bool()? => return None,
        Ok(_) => "is false".to_owned(),
        Err(error) => format!("raises {:?}", error.summary),
    };
    let name = &variable.name.text;
    let reason = format!("This condition {outcome} for the default of var.{name}, so the variable cannot be left out.");
    let finding = Rule::DefaultFails.at(block.condition.span(), reason).label(written.span(), "the default");
    let finding = finding.advise("Change the default, or remove it to make the variable required.");
    let text = folder.sources.snippet(block.condition.span());
    let is_meant_to_pass = default.is_null() && !text.contains("null");
    Some(finding.fix(block.condition.span(), is_meant_to_pass.then(|| format!("var.{name} == null ? true : {text}"))))
}

fn resolve(folder: &Folder, own: &Variable, default: &Value, reference: &Reference) -> (Value, usize) {
    let unknown = |ty: &Type| Value::unknown(ty.clone());
    let Some(Key::Attr(name)) = reference.steps.first().map(|step| &step.key) else {
        return (unknown(&Type::Dynamic), 0);
    };
    let value = match reference.root.as_str() {
        "var" if *name == own.name.text => Some(default.clone().marked(own.marks())),
        "var" => folder.module.variable(name).map(|other| match &other.default {
            // A blank default beside another variable means "one of these must be set", and a flag is there to be set.
            Some(value) if !is_blank(default) && !is_blank(value) => value.clone().marked(other.marks()),
            _ => unknown(other.constraint.ty()),
        }),
        "local" => folder
            .module
            .locals
            .position(name)
            .and_then(|index| folder.local(index, Inputs::Any).estimate.constant().cloned()),
        _ => None,
    };
    (value.unwrap_or_else(|| unknown(&Type::Dynamic)), 1)
}

fn is_blank(value: &Value) -> bool {
    value.is_null()
        || value.as_bool().is_some()
        || value.as_str() == Some("")
        || value.elements().is_some_and(<[Value]>::is_empty)
}

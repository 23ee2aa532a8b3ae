//! `templatefile` and `templatestring`. Neither can be called from a template, so they never recurse.

use super::{read_text, reading, secrecy, text};
use crate::builtins::{Call, CallError, Ty};
use crate::context::Template;
use crate::types::{Type, convert};
use crate::value::Value;

pub(super) fn from_file(call: &Call) -> Result<Value, CallError> {
    refuse_nesting(call)?;
    reading(call, Ty::Any, || Ok(render(call, Some(text(call, 0)), &read_text(call)?)?))
}

pub(super) fn from_string(call: &Call) -> Result<Value, CallError> {
    refuse_nesting(call)?;
    let variables = call.args[1];
    if !call.args[0].is_known() || !variables.is_known() {
        // Only the variables give their marks to an unknown result.
        let ty = if variables.is_dynamic() { Type::Dynamic } else { Type::String };
        return Ok(Value::from(call.unknown(ty)).marked(variables.deep_marks()));
    }
    let template = call.args[0].unmarked();
    if template.as_str().is_none() {
        return Err(CallError::argument(0, format!("it must be a string, not {}", template.ty().a_name())));
    }
    let result = convert(&render(call, None, template)?, &Type::String);
    Ok(result.map_err(|_| CallError::failed("the template's result must be a string"))?.marked(secrecy(call)))
}

fn refuse_nesting(call: &Call) -> Result<(), CallError> {
    match call.context.template {
        Some(_) => Err(CallError::failed("a template cannot render another template")),
        None => Ok(()),
    }
}

fn render(call: &Call, file: Option<&str>, template: &Value) -> Result<Value, CallError> {
    let variables = call.args[1].unmarked_deep();
    let context = call.context.inside(Template { may_read_files: file.is_some(), marks: secrecy(call) });
    let result = call.context.host.render(file, template.as_str().unwrap_or_default(), &variables, &context)?;
    if result.unmarked().is_null() {
        return Err(CallError::failed("the template's result is null"));
    }
    Ok(result)
}

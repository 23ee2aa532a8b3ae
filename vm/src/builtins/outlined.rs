//! What functions can tell about strings from their [`Outline`]s. Each answer holds whatever fills the holes.

use super::Call;
use crate::regex::compile_for;
use crate::types::Type;
use crate::value::{Outline, Unknown, Value};

/// The outline of a string argument. One that may be null has none, since the call might fail.
fn outline<'a>(call: &Call<'a>, index: usize) -> Option<&'a Outline> {
    call.args[index].as_unknown().filter(|unknown| unknown.refinement.not_null)?.text_outline()
}

/// The result, now that it is known to have this outline.
pub(super) fn reshaped(result: &Unknown, outline: Outline) -> Value {
    Unknown { outline: Some(outline), ..result.clone() }.into()
}

pub(super) fn to_string(call: &Call, result: &Unknown) -> Option<Value> {
    Some(reshaped(result, call.args[0].unmarked().as_unknown()?.text_outline()?.clone()))
}

/// A string with any known text is not empty, so `coalesce` stops at it.
pub(super) fn coalesce(call: &Call, result: &Unknown) -> Option<Value> {
    let first = call.args.iter().position(|arg| !arg.is_null() && arg.as_str() != Some(""))?;
    let chosen = outline(call, first).filter(|outline| result.ty == Type::String && outline.has_text())?;
    Some(reshaped(result, chosen.clone()))
}

pub(super) fn starts_with(call: &Call, _: &Unknown) -> Option<Value> {
    outline(call, 0)?.starts_with(call.args[1].as_str()?).map(Value::from)
}

pub(super) fn ends_with(call: &Call, _: &Unknown) -> Option<Value> {
    outline(call, 0)?.ends_with(call.args[1].as_str()?).map(Value::from)
}

pub(super) fn contains(call: &Call, _: &Unknown) -> Option<Value> {
    let whole = outline(call, 0)?;
    let is_found = match call.args[1].as_str() {
        Some(part) => whole.stretches().any(|stretch| stretch.text.contains(part)),
        None => whole.contains(call.args[1].as_unknown()?.text_outline()?),
    };
    is_found.then(|| true.into())
}

pub(super) fn trim_prefix(call: &Call, result: &Unknown) -> Option<Value> {
    Some(reshaped(result, outline(call, 0)?.without_prefix(call.args[1].as_str()?)?))
}

pub(super) fn trim_suffix(call: &Call, result: &Unknown) -> Option<Value> {
    Some(reshaped(result, outline(call, 0)?.without_suffix(call.args[1].as_str()?)?))
}

pub(super) fn join(call: &Call, result: &Unknown) -> Option<Value> {
    let (&separator, lists) = call.args.split_first()?;
    let lists: Vec<&[Value]> = lists.iter().map(|list| list.elements()).collect::<Option<_>>()?;
    let parts = lists.into_iter().flatten().flat_map(|element| [separator, element]).skip(1);
    Some(reshaped(result, Outline::of_parts(parts)?))
}

/// What `regex` finds stays unknown: a hole may lengthen the match, or hold an earlier one.
pub(super) fn first_match(call: &Call, result: &Unknown) -> Option<Value> {
    has_match(call)?.then(|| reshaped(result, Outline::of_match()))
}

pub(super) fn all_matches(call: &Call, result: &Unknown) -> Option<Value> {
    has_match(call)?.then(|| result.clone().with_length(1, None).into())
}

/// `base64gunzip` of what `base64gzip` gave.
pub(super) fn decompressed(call: &Call, _: &Unknown) -> Option<Value> {
    Some(outline(call, 0)?.compressed_text()?.into())
}

/// Whether the pattern matches inside one stretch of known text, whatever lies on either side of it.
fn has_match(call: &Call) -> Option<bool> {
    /// All that `^`, `$`, `\b` and `\B` can tell apart.
    const NEIGHBOURS: [&str; 4] = ["", "\n", "a", " "];
    let neighbours = |is_at_edge| if is_at_edge { &NEIGHBOURS[..1] } else { &NEIGHBOURS[..] };
    let regex = compile_for(call.args[0].as_str()?, call.context.semantics.engine).ok()?;
    Some(outline(call, 1)?.stretches().any(|stretch| {
        neighbours(stretch.starts_string).iter().all(|before| {
            neighbours(stretch.ends_string).iter().all(|after| regex.is_match_between(before, stretch.text, after))
        })
    }))
}

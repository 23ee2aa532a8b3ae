//! `format` and `formatlist`.

mod render;
mod verb;

use smallvec::SmallVec;

use self::verb::Verb;
use super::{Builtin, Call, CallError, Param, Ty, outlined};
use crate::builtins::Function;
use crate::context::Context;
use crate::semantics::Feature;
use crate::types::Type;
use crate::value::{Origins, Outline, Unknown, Value, Wait};

const FORMAT: &[Param] = &[Param::new("format", Ty::String)];
const ARGS: Param = Param::new("args", Ty::Any).null().unknown().dynamic();

pub(super) static FUNCTIONS: &[Builtin] = &[
    Builtin::new(Function::Format, format)
        .params(FORMAT)
        .variadic(ARGS)
        .returns(Ty::String)
        .outline_rule(format_outline)
        .never_null()
        .doc(
            "Fills in verbs: `%s` and `%q` for strings, `%d %b %o %x` for whole numbers, `%f %e %g` for any number, \
             `%t` for bools, `%v` for anything and `%#v` for its JSON. Flags, a width, a `.precision` and an \
             argument's `[number]` go before the letter.",
        )
        .examples(&[
            (r#"format("%s-%03d", "web", 7)"#, r#""web-007""#),
            (r#"format("%.1f%%", 99.96)"#, r#""100.0%""#),
            (r#"format("%[2]v %[1]q", "a", [1])"#, r#""[1] \"a\"""#),
        ]),
    Builtin::new(Function::FormatList, format_list)
        .params(FORMAT)
        .variadic(ARGS)
        .returns(Ty::List(&Ty::String))
        .never_null()
        .doc("Applies `format` once for each element of its list arguments, which must be equally long.")
        .examples(&[(r#"formatlist("%s.%s", ["a", "b"], "io")"#, r#"tolist(["a.io", "b.io"])"#)]),
];

fn format(call: &Call) -> Result<Value, CallError> {
    let (template, args) = (call.str(0), &call.args[1..]);
    if let Some(unknown) = lost_to_untyped_null(call) {
        return Ok(unknown);
    }
    if !args.iter().all(|arg| arg.is_wholly_known()) {
        let prefix = template.split_once('%').map_or("", |(prefix, _)| prefix);
        return Ok(call.unknown(Type::String).starting_with(prefix).into());
    }
    let mut text = String::with_capacity(template.len() + 32);
    fill(&mut text, template, args, call.context)?;
    Ok(text.into())
}

/// The releases that brought refinements give an unknown for `format("%v", null)`, and those before them do not.
#[inline]
fn lost_to_untyped_null(call: &Call) -> Option<Value> {
    let is_lost = !call.context.has(Feature::FormatOfUntypedNull)
        && call.context.has(Feature::Refinements)
        && call.args.iter().any(|arg| arg.is_null() && arg.is_dynamic());
    is_lost.then(|| Unknown::new(Type::Dynamic, Origins::new("a format of null", Wait::UntilApply)).into())
}

/// An unknown under a plain `%s` becomes a hole in the outline, as it would in a template.
fn format_outline(call: &Call, result: &Unknown) -> Option<Value> {
    let (mut text, mut unknowns) = (String::new(), Vec::new());
    let append = |out: &mut String, verb: &Verb, arg| {
        if Value::is_wholly_known(arg) {
            return render::append(out, verb, arg, call.context);
        }
        unknowns.push((out.len(), arg));
        let is_plain = verb.letter == b's' && verb.width == 0 && verb.precision.is_none();
        if is_plain { Ok(()) } else { Err(verb.error("needs a known value")) }
    };
    fill_with(&mut text, call.args[0].as_str()?, &call.args[1..], call.context, append).ok()?;
    Some(outlined::reshaped(result, Outline::around(&text, &unknowns)?))
}

/// Appends `template` with its verbs replaced by known arguments.
fn fill(out: &mut String, template: &str, args: &[&Value], context: &Context) -> Result<(), CallError> {
    fill_with(out, template, args, context, |out, verb, arg| render::append(out, verb, arg, context))
}

/// Appends `template`, and has `append` write the argument of each verb. The last argument must be used.
#[inline]
fn fill_with<'v>(
    out: &mut String,
    mut template: &str,
    args: &[&'v Value],
    context: &Context,
    mut append: impl FnMut(&mut String, &Verb, &'v Value) -> Result<(), CallError>,
) -> Result<(), CallError> {
    let (mut next, mut used) = (0, 0);
    while let Some(percent) = template.bytes().position(|byte| byte == b'%') {
        out.push_str(&template[..percent]);
        let source = &template[percent..];
        if let Some(rest) = source.strip_prefix("%%") {
            out.push('%');
            template = rest;
            continue;
        }
        let (verb, rest) = Verb::parse(source)?;
        let index = verb.argument.unwrap_or(next);
        let missing = || verb.error(format_args!("needs value {}, but there are {}", index + 1, args.len()));
        append(out, &verb, args.get(index).ok_or_else(missing)?)?;
        template = rest;
        next = index + 1;
        used = used.max(next);
    }
    context.limits.check_string(out.len() + template.len())?;
    out.push_str(template);
    if used < args.len() { Err(CallError::argument(used + 1, "no verb of the format uses it")) } else { Ok(()) }
}

fn format_list(call: &Call) -> Result<Value, CallError> {
    let (template, args) = (call.str(0), &call.args[1..]);
    if let Some(unknown) = lost_to_untyped_null(call) {
        return Ok(unknown);
    }
    let Some(rows) = row_count(args)? else { return Ok(call.unknown(Type::list(Type::String)).into()) };
    let (mut text, mut total) = (String::new(), 0);
    let format_row = |row| {
        let cells: SmallVec<[&Value; 4]> =
            args.iter().map(|arg| arg.as_sequence().map_or(*arg, |all| &all[row])).collect();
        if !cells.iter().all(|cell| cell.is_wholly_known()) {
            return Ok(Unknown::derived(Type::String, cells).not_null().into());
        }
        text.clear();
        fill(&mut text, template, &cells, call.context).map_err(|error| match error {
            _ if args.is_empty() => error,
            CallError::Failed(why) => CallError::failed(format!("for element {row}, {why}")),
            CallError::Argument(index, _) => CallError::failed(format!("no verb of the format uses value {index}")),
            other => other,
        })?;
        total += text.len();
        call.context.limits.check_string(total)?;
        Ok(text.as_str().into())
    };
    Ok(Value::list(Type::String, (0..rows).map(format_row).collect::<Result<Vec<Value>, CallError>>()?))
}

/// The length that the sequences among `args` share, or 1 if there are none. `None` if any is unknown.
fn row_count(args: &[&Value]) -> Result<Option<usize>, CallError> {
    let (mut rows, mut is_known) = (None, true);
    for (index, arg) in args.iter().enumerate() {
        let length = match arg.as_unknown() {
            Some(unknown) if unknown.ty.is_sequence() || unknown.ty == Type::Dynamic => {
                is_known = false;
                let refined = unknown.refinement.max_length.filter(|&most| most == unknown.refinement.min_length);
                if let Type::Tuple(types) = &unknown.ty { Some(types.len()) } else { refined }
            }
            _ if arg.has_unknown_length() => {
                is_known = false;
                None
            }
            _ => arg.as_sequence().map(<[Value]>::len),
        };
        if let (Some(length), Some(rows)) = (length, rows)
            && length != rows
        {
            return Err(CallError::argument(
                index + 1,
                format!("its length is {length}, but an earlier one is {rows}"),
            ));
        }
        rows = rows.or(length);
    }
    Ok(is_known.then_some(rows.unwrap_or(1)))
}

//! The functions of the provider that is built into Terraform, which read and write HCL.

use hclvm_vm::builtins::{Body, Builtin, Call, CallError, Param, Ty};
use hclvm_vm::grapheme;
use hclvm_vm::interp::Failure;
use hclvm_vm::limits::Limits;
use hclvm_vm::source::Sources;
use hclvm_vm::types::{Type, convert};
use hclvm_vm::value::{Quoted, Record, Value, View, is_printable};

use super::constant::constant_within;
use crate::host::explain;
use crate::syntax::ast::Ast;
use crate::syntax::{is_identifier, parse_body};

const VALUE: &[Param] = &[Param::new("value", Ty::Any).dynamic()];

const fn encoder(name: &'static str, body: Body) -> Builtin {
    Builtin::new(name, body).params(VALUE).returns(Ty::String).never_null()
}

/// The start of each function's name.
pub(super) const NAMESPACE: &str = "provider::terraform::";

pub(super) static FUNCTIONS: &[Builtin] = &[
    Builtin::new("provider::terraform::decode_tfvars", decode_tfvars).params(&[Param::new("src", Ty::String)]),
    encoder("provider::terraform::encode_expr", |call| encode(call, Writer::value)),
    encoder("provider::terraform::encode_tfvars", |call| encode(call, Writer::variables)),
];

fn decode_tfvars(call: &Call) -> Result<Value, CallError> {
    call.context.charge(call.str(0).len())?;
    let (mut sources, mut ast) = (Sources::default(), Ast::default());
    let parsed = parse_body(&mut ast, sources.add("", call.str(0)), call.str(0));
    let failed = |errors: &[_]| CallError::failed(explain(errors, "the text", &sources));
    if !parsed.diagnostics.is_empty() {
        return Err(failed(&parsed.diagnostics));
    }
    if !parsed.root.blocks.is_empty() {
        return Err(CallError::failed("the text has a block, and a var file has only arguments"));
    }
    let entries = parsed.root.attributes.iter().map(|entry| match constant_within(&ast, entry.value, call.context) {
        Ok(value) => Ok((entry.name.text.as_str(), value)),
        Err(Failure::Errors(errors)) => Err(failed(&errors)),
        Err(Failure::Halt(halt, _)) => Err(halt.into()),
    });
    Ok(Value::object(entries.collect::<Result<Vec<_>, _>>()?))
}

fn encode(call: &Call, write: fn(&mut Writer, &Value) -> Result<(), CallError>) -> Result<Value, CallError> {
    if !call.args[0].is_wholly_known() {
        return Ok(call.unknown(Type::String).into());
    }
    let mut writer = Writer { lines: Vec::new(), line: Line::default(), bytes: 0, limits: call.context.limits };
    write(&mut writer, call.args[0])?;
    writer.finish()
}

/// Writes lines with no layout, which is added last.
struct Writer {
    lines: Vec<Line>,
    line: Line,
    bytes: usize,
    limits: Limits,
}

#[derive(Default)]
struct Line {
    /// What comes before the `=`, if there is one.
    name: Option<String>,
    text: String,
    /// How many more brackets it opens than it closes.
    opens: isize,
}

impl Line {
    /// The width of its name, if its `=` lines up with those of its neighbours.
    fn aligned_width(&self) -> Option<usize> {
        self.name.as_deref().filter(|_| self.opens == 0).map(grapheme::count)
    }
}

impl Writer {
    fn push(&mut self, text: &str, opens: isize) {
        self.line.text.push_str(text);
        self.line.opens += opens;
        self.bytes += text.len();
    }

    fn end_line(&mut self) {
        self.bytes += self.line.name.as_ref().map_or(0, String::len) + size_of::<Line>();
        self.lines.push(std::mem::take(&mut self.line));
    }

    fn variables(&mut self, value: &Value) -> Result<(), CallError> {
        let record = value.as_record().ok_or(CallError::failed("the value must be a map or an object"))?;
        match record.shape().names().find(|name| !is_identifier(name)) {
            Some(name) => Err(CallError::failed(format!("{} cannot be the name of a variable", Quoted(name)))),
            None => self.attributes(record),
        }
    }

    fn attributes(&mut self, record: Record) -> Result<(), CallError> {
        for (name, value) in record.iter() {
            self.line.name = Some(if is_identifier(name) { name.into() } else { quoted(name) });
            self.value(value)?;
            self.end_line();
        }
        Ok(())
    }

    fn value(&mut self, value: &Value) -> Result<(), CallError> {
        match value.view() {
            View::Null => self.push("null", 0),
            View::String(text) => self.push(&quoted(text), 0),
            View::List(elements) | View::Set(elements) | View::Tuple(elements) => {
                self.push("[", 1);
                for (index, element) in elements.iter().enumerate() {
                    self.push(if index > 0 { ", " } else { "" }, 0);
                    self.value(element)?;
                }
                self.push("]", -1);
            }
            View::Map(record) | View::Object(record) => {
                self.push("{", 1);
                if !record.values().is_empty() {
                    self.end_line();
                    self.attributes(record)?;
                }
                self.push("}", -1);
            }
            _ => {
                let text = convert(value, &Type::String).map_err(|error| CallError::failed(error.to_string()))?;
                self.push(text.as_str().unwrap_or_default(), 0);
            }
        }
        Ok(self.limits.check_string(self.bytes)?)
    }

    /// Lays the lines out as `terraform fmt` does: the brackets that one line leaves open make one level.
    fn finish(mut self) -> Result<Value, CallError> {
        self.end_line();
        let (mut out, mut levels) = (String::new(), Vec::<isize>::new());
        for group in self.lines.chunk_by(|above, below| above.aligned_width().and(below.aligned_width()).is_some()) {
            let widest = group.iter().filter_map(Line::aligned_width).max().unwrap_or(0);
            for line in group {
                let mut closes = -line.opens;
                while let Some(open) = levels.pop_if(|_| closes > 0) {
                    levels.extend((open > closes).then_some(open - closes));
                    closes -= open;
                }
                out.push_str(&"  ".repeat(levels.len()));
                levels.extend((line.opens > 0).then_some(line.opens));
                if let Some(name) = &line.name {
                    out.extend([name, &" ".repeat(widest.saturating_sub(grapheme::count(name))), " = "]);
                }
                out.extend([&line.text, "\n"]);
                self.limits.check_string(out.len())?;
            }
        }
        out.pop();
        Ok(out.into())
    }
}

pub(crate) fn quoted(text: &str) -> String {
    let mut out = String::from('"');
    for (at, c) in text.char_indices() {
        match c {
            '\n' | '\r' | '\t' | '"' | '\\' => out.extend(c.escape_default()),
            '$' | '%' if text[at + 1..].starts_with('{') => out.extend([c, c]),
            _ if is_printable(c) => out.push(c),
            ..='\u{ffff}' => out.push_str(&format!("\\u{:04x}", u32::from(c))),
            _ => out.push_str(&format!("\\U{:08x}", u32::from(c))),
        }
    }
    out + "\""
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use crate::config::Disk;
    use crate::host::{Phase, System};
    use crate::run::{Inputs, Site};
    use crate::{Program, Run};

    const DECLARATION: &str =
        "terraform {\n required_providers {\n terraform = { source = \"terraform.io/builtin/terraform\" }\n }\n}";

    /// The string that a call gives, or the title of its error.
    fn answer(call: &str) -> String {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("main.tf"), DECLARATION).unwrap();
        let program = Program::load(&Disk::new(folder.path()));
        let inputs = Inputs::new(program.sources().clone());
        let mut run = Run::new(program, inputs, Arc::new(System::new(folder.path(), Phase::Console)));
        let evaluation = run.eval(&Site::root(), &format!("provider::terraform::{call}"), &[]);
        match evaluation.value {
            Some(value) => value.as_str().map_or_else(|| value.to_string(), str::to_owned),
            None => evaluation.diagnostics[0].summary.to_string(),
        }
    }

    #[test]
    fn calls_give_terraforms_answers() {
        for (call, expected) in [
            ("encode_expr([[{a=1},{b=[{c=1}]}],{}])", "[[{\n  a = 1\n  }, {\n  b = [{\n    c = 1\n  }]\n}], {}]"),
            (r#"encode_expr("\u0001é%%{ $ \t")"#, r#""\u0001é%%{ $ \t""#),
            ("encode_expr(null)", "Invalid function argument"),
            (
                r#"encode_tfvars({a=1,bbb={c=1},dd="x",eeee=null})"#,
                "a = 1\nbbb = {\n  c = 1\n}\ndd   = \"x\"\neeee = null\n",
            ),
            (r#"encode_tfvars({"a b"=1})"#, "Error in function call"),
            (r#"decode_tfvars("a = 1+1")"#, "{\n  \"a\" = 2\n}"),
            (r#"decode_tfvars("a = upper(1)")"#, "Error in function call"),
            (r#"decode_tfvars("a {}")"#, "Error in function call"),
            ("nope()", "Unknown provider function"),
        ] {
            assert_eq!(answer(call), expected, "{call}");
        }
    }
}

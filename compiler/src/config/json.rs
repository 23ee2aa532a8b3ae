//! Reads `.tf.json` and `.tftest.json` into the same body as the native syntax, by knowing which keys are blocks.

use hclvm_vm::diagnostic::{Code, Diagnostic};
use hclvm_vm::source::FileId;

use crate::syntax::ast::{Ast, Attribute, Block, Body, Ident};
use crate::syntax::{JSON_COMMENT, Json, JsonKind, Parsed, Strings, parse_json};

pub(super) fn parse_body(ast: &mut Ast, file: FileId, text: &str, is_test: bool) -> Parsed<Body> {
    let mut reader = Reader { ast, text, diagnostics: Vec::new() };
    let root = parse_json(file, text).map(|json| reader.body(if is_test { "tests" } else { "" }, &json));
    let root = root.map_err(|error| reader.diagnostics.push(error)).unwrap_or_default();
    Parsed::new(root, reader.diagnostics)
}

/// What a key is.
enum Meaning {
    /// Blocks with this many labels, whose own keys are read as those of this parent.
    Block(usize, &'static str),
    Argument(Strings),
    /// Nothing that changes a result.
    Ignored,
}

/// The meaning of a key in a block of the kind `parent`. A provider's own blocks are all `nested`.
fn meaning(parent: &str, key: &str, value: &Json) -> Meaning {
    use Meaning::{Argument, Block, Ignored};
    match (parent, key) {
        (_, JSON_COMMENT) | ("", "language") => Ignored,
        ("tests", "run") => Block(1, "run"),
        ("tests", "mock_provider") | ("tests" | "mock", "mock_resource" | "mock_data") => Block(1, "mock"),
        ("tests" | "run" | "mock", "override_resource" | "override_data" | "override_module")
        | ("tests", "test")
        | ("run", "plan_options" | "module") => Block(0, "mock"),
        ("tests" | "run", "variables") | ("run", "assert") => Block(0, "plain"),
        ("run", "command" | "expect_failures") | ("mock", "target" | "replace" | "mode" | "override_during") => {
            Argument(Strings::Expressions)
        }
        ("", "resource") => Block(2, "resource"),
        ("", "data" | "ephemeral") | ("check", "data") => Block(2, "data"),
        ("", "action") => Block(2, "action"),
        ("" | "tests", "variable") => Block(1, "variable"),
        ("", "output") => Block(1, "output"),
        ("", "module") => Block(1, "module"),
        ("", "check") => Block(1, "check"),
        ("", "moved") => Block(0, "moved"),
        ("", "import") => Block(0, "import"),
        ("", "removed") => Block(0, "removed"),
        ("moved", _) | ("import", "to" | "provider") | ("removed", "from") => Argument(Strings::Expressions),
        ("" | "tests", "provider") => Block(1, "nested"),
        ("", "locals") => Block(0, "plain"),
        ("", "terraform") => Block(0, "terraform"),
        ("terraform", "required_providers") => Block(0, "literal"),
        ("variable", "validation")
        | ("output" | "lifecycle", "precondition" | "postcondition")
        | ("check", "assert")
        | ("module", "_")
        | ("resource" | "removed" | "provisioner", "connection") => Block(0, "plain"),
        ("resource" | "data" | "module" | "removed", "lifecycle") => Block(0, "lifecycle"),
        ("resource" | "removed", "provisioner") => Block(1, "provisioner"),
        ("resource" | "data" | "nested", "dynamic") => Block(1, "dynamic"),
        ("dynamic", "content") | ("resource" | "data", "_") | ("action", "config") => Block(0, "nested"),
        ("lifecycle", "enabled") => Argument(Strings::Templates),
        ("lifecycle", "action_trigger") => Block(0, "action_trigger"),
        ("variable" | "output", "type")
        | ("dynamic", "iterator")
        | ("action_trigger", "events" | "actions" | "on_failure")
        | ("lifecycle", "replace_triggered_by" | "ignore_changes")
        | ("resource" | "data" | "module" | "output", "depends_on") => Argument(Strings::Expressions),
        ("" | "variable" | "terraform" | "literal" | "lifecycle", _) | ("output", "description") => {
            Argument(Strings::Literal)
        }
        // With no schema a block looks like an object, unless a dynamic block inside gives it away.
        ("resource" | "data" | "nested", _) if holds_dynamic(value) => Block(0, "nested"),
        _ => Argument(Strings::Templates),
    }
}

fn holds_dynamic(json: &Json) -> bool {
    let has = |json: &Json, name: &str| members(json).any(|(key, _)| key.text == name);
    let is_dynamic = |json: &Json| members(json).any(|(_, block)| has(block, "for_each") && has(block, "content"));
    members(json).any(|(key, value)| (key.text == "dynamic" && is_dynamic(value)) || holds_dynamic(value))
}

/// An object stands for itself, and an array for its elements.
fn objects(json: &Json) -> &[Json] {
    match &json.kind {
        JsonKind::Array(elements) => elements,
        JsonKind::Null => &[],
        _ => std::slice::from_ref(json),
    }
}

fn members(json: &Json) -> impl Iterator<Item = &(Ident, Json)> {
    objects(json).iter().flat_map(|object| match &object.kind {
        JsonKind::Object(members) => members.as_slice(),
        _ => &[],
    })
}

struct Reader<'a> {
    ast: &'a mut Ast,
    text: &'a str,
    diagnostics: Vec<Diagnostic>,
}

impl Reader<'_> {
    fn body(&mut self, kind: &str, json: &Json) -> Body {
        let (mut body, mut seen) = (Body::default(), foldhash::HashSet::default());
        self.expect_objects(json);
        for (name, value) in members(json) {
            match meaning(kind, &name.text, value) {
                Meaning::Ignored => {}
                Meaning::Block(labels, inner) => self.blocks(name, inner, labels, &mut Vec::new(), value, &mut body),
                Meaning::Argument(_) if kind.is_empty() => {
                    let detail = format!("{:?} is not a kind of block.", name.text);
                    self.diagnostics.push(Diagnostic::error(Code::ExtraneousJsonObjectProperty, detail).at(name.span));
                }
                Meaning::Argument(_) if !seen.insert(&name.text) => {
                    let detail = format!("{:?} is set twice.", name.text);
                    self.diagnostics.push(Diagnostic::error(Code::DuplicateArgument, detail).at(name.span));
                }
                Meaning::Argument(strings) => {
                    let value = value.lower(self.ast, self.text, strings, &mut self.diagnostics);
                    body.attributes.push(Attribute { name: name.clone(), value });
                }
            }
        }
        body
    }

    /// Each level of objects gives one label, until there are `wanted` of them.
    fn blocks(
        &mut self,
        kind: &Ident,
        inner: &str,
        wanted: usize,
        labels: &mut Vec<Ident>,
        json: &Json,
        into: &mut Body,
    ) {
        if labels.len() == wanted {
            // The header runs from the kind to the last label, and here other blocks lie between them.
            let kind = Ident { span: labels.last().unwrap_or(kind).span, ..kind.clone() };
            for object in objects(json) {
                let (body, span) = (self.body(inner, object), kind.span.to(object.span));
                into.blocks.push(Block { kind: kind.clone(), labels: labels.clone(), body, span });
            }
            return;
        }
        self.expect_objects(json);
        for (label, value) in members(json) {
            labels.push(label.clone());
            self.blocks(kind, inner, wanted, labels, value, into);
            labels.pop();
        }
    }

    fn expect_objects(&mut self, json: &Json) {
        if let Some(other) = objects(json).iter().find(|each| !matches!(each.kind, JsonKind::Object(_))) {
            let error =
                Diagnostic::error(Code::IncorrectJsonValueType, "An object is needed here, or an array of them.");
            self.diagnostics.push(error.at(other.span));
        }
    }
}

//! Holds what a module writes to its providers' schemas, as Terraform does before it evaluates anything.

use arcstr::ArcStr;
use hclvm_vm::diagnostic::{Code, Diagnostic};
use hclvm_vm::id::Id;
use hclvm_vm::semantics::Feature;
use hclvm_vm::source::Span;
use hclvm_vm::types::Type;

use super::Linked;
use super::catalog::{Candidate, Fit};
use super::schemas::{Binding, Schemas, index_into_set, no_such_attribute};
use crate::config::schema::{self, Member, Nesting, Schema, Usage};
use crate::config::{
    Argument, Arguments, Expression, Nested, ProviderBlock, Resource, missing_argument, unsupported_argument,
    unsupported_block,
};
use crate::syntax::ast::{Expr, Ident};
use crate::syntax::{JSON_COMMENT, Key, Step};

/// Each search for a misspelling reads every name, so the check of a module stops after this many findings.
const MOST_FINDINGS: usize = 200;

/// What compiled expressions ask of providers. A folder is compiled before their schemas are known.
#[derive(Default)]
pub(crate) struct ProviderUses {
    pub reads: Vec<AttributeRead>,
    pub calls: Vec<FunctionCall>,
}

/// A reference into an instance of a resource.
pub(crate) struct AttributeRead {
    pub resource: Id<Resource>,
    /// The steps after the instance.
    pub steps: Box<[Step]>,
}

/// A call of `provider::PROVIDER::FUNCTION`.
pub(crate) struct FunctionCall {
    pub provider: ArcStr,
    pub function: ArcStr,
    pub span: Span,
}

pub(super) struct Checker<'a> {
    schemas: &'a Schemas,
    module: &'a Linked,
    /// Whether what it checks is in a JSON file that is not the module's own.
    pub is_in_json: bool,
    pub found: Vec<Diagnostic>,
    /// The errors that are among those only as doubts, and that a test raises all the same.
    pub test_errors: Vec<Diagnostic>,
    /// Whether the module has a name that a schema lacks, and so may be written for another release.
    pub has_other_names: bool,
    /// The attributes that were read and that a schema lacks.
    pub lacking: Vec<String>,
}

impl<'a> Checker<'a> {
    pub fn new(schemas: &'a Schemas, module: &'a Linked) -> Self {
        Self {
            schemas,
            module,
            is_in_json: false,
            found: Vec::new(),
            test_errors: Vec::new(),
            has_other_names: false,
            lacking: Vec::new(),
        }
    }

    pub fn resources(&mut self) {
        for (resource, binding) in self.module.resources.iter().zip(&self.module.bindings) {
            let Some(Binding { schema, candidate }) = binding else { continue };
            let body = Body { kind: resource.mode.keyword(), span: resource.span, candidate };
            self.arguments(&resource.arguments, schema, body);
            for name in resource.ignored.iter().filter_map(|path| path.first()?.as_str()) {
                if schema.member(name).is_none() && self.has_room() {
                    let span = resource.ignore_changes.unwrap_or(resource.span);
                    self.unknown_name(candidate, no_such_attribute(schema.shape(), name).at(span));
                }
            }
        }
    }

    pub fn provider(&mut self, block: &ProviderBlock, Binding { schema, candidate }: &Binding) {
        self.arguments(&block.arguments, schema, Body { kind: "provider", span: block.span, candidate });
    }

    pub fn uses(&mut self, uses: &ProviderUses) {
        for read in &uses.reads {
            if let Some(binding) = self.module.bindings[read.resource.index()].as_ref().filter(|_| self.has_room()) {
                self.read(binding, &read.steps);
            }
        }
        for call in &uses.calls {
            if let Some(candidate) = self.schemas.of_provider(self.module, &call.provider).filter(|_| self.has_room()) {
                self.call(call, candidate);
            }
        }
    }

    fn has_room(&self) -> bool {
        self.found.len() < MOST_FINDINGS
    }

    fn unknown_name(&mut self, candidate: &Candidate, error: Diagnostic) {
        self.has_other_names = true;
        self.found.push(candidate.unknown_name(error));
    }

    fn breach(&mut self, candidate: &Candidate, error: Diagnostic) {
        if candidate.fit == Fit::Likely {
            self.test_errors.push(error.clone());
        }
        self.found.push(candidate.breach(error, false));
    }

    fn arguments(&mut self, arguments: &Arguments, schema: &Schema, body: Body) {
        let names = || schema.shape().names();
        for Argument { name, value } in &arguments.attributes {
            match schema.member(&name.text) {
                _ if !self.has_room() => return,
                None => self.unknown_name(body.candidate, unsupported_argument(name).suggest(&name.text, names())),
                Some(Member { nested: Some(nested), usage: Usage::Blocks { .. }, .. }) if self.is_json(name.span) => {
                    self.json_blocks(value, nested, body.candidate);
                }
                Some(member) if member.is_block() => {
                    let hint = "It is a block: drop the `=`.".to_owned();
                    self.breach(body.candidate, unsupported_argument(name).hint(hint));
                }
                Some(_) => {}
            }
        }
        for block in &arguments.blocks {
            let (kind, error) = (&block.kind, || unsupported_block(&block.kind));
            match schema.member(&kind.text).map(|member| member.as_blocks()) {
                _ if !self.has_room() => return,
                None => self.unknown_name(body.candidate, error().suggest(&kind.text, names())),
                // In JSON, an argument that holds a key named `dynamic` is taken for a block.
                Some(None) if self.is_json(kind.span) => {}
                Some(None) => self.breach(body.candidate, error().hint("It is an argument: add `=`.".to_owned())),
                Some(Some(nested)) if block.is_labelled && nested.nesting != Nesting::Map => {
                    let error =
                        Diagnostic::error(Code::ExtraneousLabel, format!("A {} block has no labels.", kind.text));
                    self.breach(
                        body.candidate,
                        error.titled(format!("Extraneous label for {}", kind.text)).at(kind.span),
                    );
                }
                Some(Some(_)) if is_never_expanded(block) => {}
                Some(Some(nested)) => {
                    self.arguments(
                        &block.arguments,
                        &nested.schema,
                        Body { kind: &kind.text, span: kind.span, ..body },
                    );
                }
            }
        }
        for (name, member) in schema.members() {
            if member.usage == Usage::Required && !arguments.configures(name) && self.has_room() {
                self.breach(body.candidate, missing_argument(body.kind, name).at(body.span));
            }
        }
    }

    fn is_json(&self, span: Span) -> bool {
        self.is_in_json || self.module.is_json(span)
    }

    /// Checks the names in blocks that JSON writes as an object, or as an array of them.
    fn json_blocks(&mut self, written: &Expression, nested: &schema::Nested, candidate: &Candidate) {
        let entries = match written.node() {
            Expr::Tuple(blocks) => {
                return blocks.iter().for_each(|&it| self.json_blocks(&written.part(it), nested, candidate));
            }
            Expr::Object(entries) if nested.nesting != Nesting::Map => entries,
            _ => return,
        };
        for &(key, value) in entries {
            let Expr::String(text) = &written.ast[key] else { continue };
            match nested.schema.member(text) {
                None if text != JSON_COMMENT && self.has_room() => {
                    let error = unsupported_argument(&Ident { text: text.clone(), span: written.ast.span(key) });
                    self.unknown_name(candidate, error.suggest(text, nested.schema.shape().names()));
                }
                Some(Member { nested: Some(inner), usage: Usage::Blocks { .. }, .. }) => {
                    self.json_blocks(&written.part(value), inner, candidate);
                }
                _ => {}
            }
        }
    }

    /// Follows the constant steps of a reference through the schema's types. Not even `try` excuses a wrong one.
    fn read(&mut self, Binding { schema, candidate }: &Binding, steps: &[Step]) {
        let mut ty = schema.ty();
        for Step { key, span, .. } in steps {
            ty = match (ty, key) {
                (Type::Object(object), Key::Attr(name)) => {
                    let Some(part) = object.get(name) else {
                        self.lacking.push(name.to_string());
                        return self.unknown_name(candidate, no_such_attribute(object.shape(), name).at(*span));
                    };
                    part
                }
                (Type::Map(element), Key::Attr(_)) | (Type::Map(element) | Type::List(element), Key::Index(_)) => {
                    element
                }
                (Type::Set(_), Key::Index(_)) => return self.breach(candidate, index_into_set().at(*span)),
                (Type::List(_) | Type::Set(_), Key::Attr(name)) => {
                    let detail = format!("The provider holds this as {}, which has no attributes.", ty.a_name());
                    let hint = format!("Write `[*].{name}` for that of each element.");
                    let error = Diagnostic::error(Code::UnsupportedAttribute, detail);
                    return self.breach(candidate, error.at(*span).hint(hint));
                }
                _ => return,
            };
        }
    }

    /// The arguments are checked when the call is made, and so is its name if that is sure to be wrong.
    fn call(&mut self, call: &FunctionCall, candidate: &Candidate) {
        match candidate.provider().signature(&call.function) {
            Err(cause) => self.found.extend(candidate.file().map(|file| file.fault(&cause).at(call.span))),
            Ok(None) if candidate.fit != Fit::Exact || self.module.engine.has(Feature::EarlyProviderFunctions) => {
                let error = candidate.no_such_function(&call.function).titled("Function not found in provider");
                self.unknown_name(candidate, error.at(call.span));
            }
            Ok(_) => {}
        }
    }
}

/// The block whose arguments are checked.
#[derive(Clone, Copy)]
struct Body<'a> {
    kind: &'a str,
    span: Span,
    candidate: &'a Candidate,
}

/// Terraform never looks at the content of a dynamic block over `[]`.
fn is_never_expanded(block: &Nested) -> bool {
    block
        .dynamic
        .as_ref()
        .is_some_and(|it| matches!(it.collection.node(), Expr::Tuple(elements) if elements.is_empty()))
}

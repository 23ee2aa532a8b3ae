//! The arguments and blocks that only some engines have.
//!
//! The decoders take the language of every engine. This pass comes before them, and refuses what the chosen one lacks.

use hclvm_vm::diagnostic::{Code, Diagnostic};
use hclvm_vm::semantics::{Engine, Feature};
use hclvm_vm::source::Span;

use super::{Block, Body, Expression, FileKind, missing_argument};
use crate::lower::{constant_for, lack};
use crate::syntax::ast::Expr;

/// The feature that an argument or a block needs, by the kinds of the blocks around it and then its own name.
fn in_module(path: &[&str]) -> Option<Feature> {
    Some(match path {
        ["moved"] => Feature::Moved,
        ["check"] => Feature::Checks,
        ["import"] => Feature::Import,
        ["import", "for_each"] => Feature::ImportForEach,
        ["import", "identity"] => Feature::ImportIdentity,
        ["removed"] => Feature::Removed,
        ["removed", "lifecycle"] => Feature::RemovedLifecycle,
        ["language"] => Feature::Language,
        ["action"] | ["resource", "lifecycle", "action_trigger"] => Feature::Actions,
        ["resource", "lifecycle", "action_trigger", "on_failure"] => Feature::DestroyActions,
        ["ephemeral"] | ["variable" | "output", "ephemeral"] => Feature::Ephemeral,
        ["variable" | "output", "deprecated"] => Feature::Deprecation,
        ["variable", "nullable"] => Feature::Nullable,
        ["variable", "const"] => Feature::Const,
        ["output", "type"] => Feature::OutputType,
        ["module", "ignore_nested_deprecations"] => Feature::NestedDeprecations,
        ["provider", "for_each"] => Feature::ProviderForEach,
        ["terraform", "encryption"] => Feature::Encryption,
        ["output", "precondition"] | [_, "lifecycle", "precondition" | "postcondition"] => Feature::Conditions,
        ["resource", "lifecycle", "replace_triggered_by"] => Feature::ReplaceTriggeredBy,
        ["resource", "lifecycle", "destroy"] => Feature::Destroy,
        ["resource" | "data" | "ephemeral", "lifecycle", "enabled"] => Feature::Enabled,
        _ => return None,
    })
}

/// The same in a test file.
fn in_tests(path: &[&str]) -> Option<Feature> {
    Some(match path {
        ["provider", "for_each"] => Feature::ProviderForEach,
        // The names in these blocks are the user's own.
        ["variables" | "provider", ..] | ["run", "variables", ..] => return None,
        ["mock_provider"] | [.., "override_resource" | "override_data" | "override_module"] => Feature::Mocks,
        ["mock_provider", "source"] => Feature::MockFolders,
        ["mock_provider", "for_each"] => Feature::MockForEach,
        [.., "override_during"] => Feature::OverrideDuring,
        ["run", "state_key"] => Feature::StateKey,
        ["test"] | ["run", "parallel"] => Feature::ParallelRuns,
        ["variable"] => Feature::TestVariableBlocks,
        _ => return None,
    })
}

/// The feature that an argument needs for its value to hold a reference or a call.
fn when_computed(kind: FileKind, path: &[&str]) -> Option<Feature> {
    Some(match (kind, path) {
        (FileKind::Configuration, ["module", "source" | "version"]) => Feature::ComputedSources,
        (FileKind::Configuration, ["resource", "lifecycle", "prevent_destroy"]) => Feature::ComputedPreventDestroy,
        (FileKind::Test, [.., "mock_resource" | "mock_data", "defaults"])
        | (FileKind::Test, [.., "override_resource" | "override_data", "values"])
        | (FileKind::Test, [.., "override_module", "outputs"]) => Feature::ComputedMocks,
        _ => return None,
    })
}

/// Reports what a file holds that the engine does not have.
pub(crate) fn check_dialect(body: &Body, kind: FileKind, engine: Engine, errors: &mut Vec<Diagnostic>) {
    Checker { kind, engine, errors }.body(body, &mut Vec::new());
}

/// The error for a reference or a call in a value, unless the engine has the feature that allows them there.
pub(crate) fn refuse_computed(value: &Expression, engine: Engine, feature: Feature) -> Option<Diagnostic> {
    refuse_calls(value, engine, feature).or_else(|| {
        let is_refused = !engine.has(feature) && !value.ast.free_names(value.id).is_empty();
        is_refused.then(|| lack(Code::VariablesNotAllowed, engine, feature).at(value.span()))
    })
}

/// The same for a call alone.
pub(crate) fn refuse_calls(value: &Expression, engine: Engine, feature: Feature) -> Option<Diagnostic> {
    if engine.has(feature) {
        return None;
    }
    let call = value.ast.descendants(value.id).find(|&id| matches!(value.ast[id], Expr::Call(_)))?;
    Some(lack(Code::FunctionCallsNotAllowed, engine, feature).at(value.ast.span(call)))
}

struct Checker<'a> {
    kind: FileKind,
    engine: Engine,
    errors: &'a mut Vec<Diagnostic>,
}

impl Checker<'_> {
    fn body<'b>(&mut self, body: &'b Body, path: &mut Vec<&'b str>) {
        /// No path in the tables is longer.
        const DEEPEST: usize = 4;
        for argument in &body.arguments {
            path.push(&argument.name.text);
            if self.allows(path, Code::UnsupportedArgument, argument.name.span) {
                self.value(path, &argument.value);
            }
            path.pop();
        }
        for block in &body.blocks {
            path.push(&block.kind.text);
            if self.allows(path, Code::UnsupportedBlockType, block.kind.span) && path.len() < DEEPEST {
                match path[..] {
                    ["resource"] => self.resource(block),
                    ["provider"] if self.kind != FileKind::Test => self.provider(block),
                    ["provider", .., "dynamic"] if self.kind == FileKind::Test => self.dynamic_in_test(block),
                    _ => {}
                }
                self.body(&block.body, path);
            }
            path.pop();
        }
    }

    fn allows(&mut self, path: &[&str], code: Code, span: Span) -> bool {
        let feature = match self.kind {
            FileKind::Test => in_tests(path),
            _ => in_module(path),
        };
        match feature {
            Some(feature @ Feature::ProviderForEach) => {
                self.require(feature, Code::ReservedArgumentNameInProviderBlock, span)
            }
            Some(feature) => self.require(feature, code, span),
            None => true,
        }
    }

    fn require(&mut self, feature: Feature, code: Code, span: Span) -> bool {
        if !self.engine.has(feature) {
            self.errors.push(lack(code, self.engine, feature).at(span));
        }
        self.engine.has(feature)
    }

    fn value(&mut self, path: &[&str], value: &Expression) {
        if let Some(feature) = when_computed(self.kind, path) {
            self.errors.extend(refuse_computed(value, self.engine, feature));
        }
        if let ["variable", name] = path
            && !self.engine.has(Feature::ShortCircuit)
        {
            self.guarded_defaults(name, value);
        }
        if path == ["variable", "type"] && !self.engine.has(Feature::OptionalAttributes) {
            let is_optional = |&id: &_| matches!(&value.ast[id], Expr::Call(call) if call.name.text == "optional");
            if let Some(call) = value.ast.descendants(value.id).find(is_optional) {
                self.require(Feature::OptionalAttributes, Code::InvalidTypeSpecification, value.ast.span(call));
            }
        }
    }

    fn provider(&mut self, block: &Block) {
        let has = |name: &str| block.body.arguments.iter().any(|argument| argument.name.text == name);
        if self.engine.has(Feature::ProviderForEach) && has("for_each") && !has("alias") {
            let error = missing_argument("provider", "alias").titled("Alias required when using \"for_each\"");
            self.errors.push(error.at(block.header));
        }
    }

    fn dynamic_in_test(&mut self, block: &Block) {
        if self.engine.has(Feature::TestGraph) {
            let detail = format!("In {}, a test's provider cannot have a dynamic block.", self.engine.title());
            self.errors.push(Diagnostic::error(Code::UnsupportedBlockType, detail).at(block.kind.span));
        }
    }

    /// Finds each default that has a value only because `&&` or `||` drops an error.
    fn guarded_defaults(&mut self, name: &str, value: &Expression) {
        let defaults = match name {
            "default" => vec![value.id],
            "type" => value.optional_defaults().collect(),
            _ => return,
        };
        for id in defaults {
            if let Some(error) = constant_for(&value.ast, id, self.engine).err().and_then(|it| it.into_iter().next())
                && value.part(id).constant().is_ok()
            {
                // Its own words might quote a secret.
                self.require(Feature::ShortCircuit, error.code, error.span.unwrap_or(value.span()));
            }
        }
    }

    fn resource(&mut self, block: &Block) {
        let Some(ty) = block.labels.first().filter(|ty| ty.text == "terraform_data") else {
            return;
        };
        self.require(Feature::TerraformData, Code::InvalidResourceType, ty.span);
        for store in block.body.blocks.iter().filter(|nested| nested.kind.text == "store") {
            self.require(Feature::Store, Code::UnsupportedBlockType, store.kind.span);
        }
    }
}

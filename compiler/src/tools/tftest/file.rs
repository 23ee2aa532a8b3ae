//! The blocks of a test file.

use arcstr::ArcStr;
use hclvm_vm::diagnostic::{Code, Diagnostic};
use hclvm_vm::semantics::{Engine, Feature, Phase};
use hclvm_vm::source::Span;
use hclvm_vm::types::Type;

use super::mock::{self, Override, Provider};
use super::reference::{Mention, Target, mentions};
use crate::config::{
    Argument, Block, Body, ConditionKind, Expression, Named, ProviderBlock, ProviderMap, Rule, Variable,
};
use crate::lower::lack;
use crate::syntax::ast::{Expr, Ident};

pub(super) struct TestFile {
    /// From the root module's folder.
    pub path: ArcStr,
    pub variables: Named<FileVariable>,
    pub providers: Vec<Provider>,
    pub overrides: Vec<Override>,
    pub runs: Named<RunBlock>,
}

/// What `var.NAME` is throughout a file.
pub(super) enum FileVariable {
    /// An entry of the `variables` block.
    Set(Setting),
    /// A `variable` block, which takes its value from outside.
    Declared(Variable),
}

/// `name = value` in a `variables` block.
pub(super) struct Setting {
    pub name: Ident,
    pub value: Expression,
    pub mentions: Vec<Mention>,
}

pub(super) struct RunBlock {
    pub name: ArcStr,
    pub span: Span,
    pub command: Phase,
    pub variables: Named<Setting>,
    pub assertions: Vec<Assertion>,
    pub expected: Vec<Target>,
    /// The `source` of its `module` block, and its place.
    pub source: Option<(ArcStr, Span)>,
    /// Which of the suite's programs that is. A remote module is none of them.
    pub program: Option<usize>,
    /// Runs with the same key share a state.
    pub state_key: ArcStr,
    pub is_parallel: bool,
    pub providers: ProviderMap,
    pub overrides: Vec<Override>,
    pub options: PlanOptions,
}

pub(super) struct Assertion {
    pub rule: Rule,
    /// Those of both the condition and the message.
    pub mentions: Vec<Mention>,
}

#[derive(Default)]
pub(super) struct PlanOptions {
    pub is_refresh_only: bool,
    pub replace: Vec<Target>,
    pub targets: Vec<Target>,
}

impl TestFile {
    /// The real `provider` blocks.
    pub fn real_providers(&self) -> impl Iterator<Item = (&Provider, &ProviderBlock)> {
        self.providers.iter().filter_map(|provider| Some((provider, provider.real.as_ref()?)))
    }

    pub fn is_json(&self) -> bool {
        self.path.ends_with(".json")
    }

    pub fn has_mock_providers(&self) -> bool {
        self.providers.iter().any(|provider| provider.mock.is_some())
    }

    /// Whether anything is mocked or overridden, in any run.
    pub fn has_mocks(&self) -> bool {
        self.has_mock_providers() || !self.overrides.is_empty() || self.runs.iter().any(|run| !run.overrides.is_empty())
    }

    pub fn decode(path: ArcStr, mut body: Body, engine: Engine, errors: &mut Vec<Diagnostic>) -> Self {
        let is_parallel = take_single(&mut body, "test", errors).is_some_and(|Block { mut body, .. }| {
            let is_parallel = body.take_bool("parallel", errors);
            body.finish(&["parallel"], &[], errors);
            is_parallel == Some(true)
        });
        let variables = file_variables(&mut body, errors);
        let (providers, overrides) = (Provider::take_all(&mut body, errors), Override::take_all(&mut body, errors));
        let mut runs = Named::default();
        for block in body.take_blocks("run") {
            if block.has_labels(&["name"], errors) {
                let run = RunBlock::decode(block, is_parallel, errors);
                if engine.has(Feature::RepeatedRunNames) {
                    runs.push(Ident { text: run.name.clone(), span: run.span }, run);
                } else {
                    errors.extend(runs.add(run.name.clone(), run.span, run, Code::DuplicateRunBlockNames).err());
                }
            }
        }
        let blocks = ["run", "test", "variables", "variable", "provider", "mock_provider"];
        body.finish(&[], &[&blocks[..], &mock::OVERRIDES].concat(), errors);
        let file = Self { path, variables, providers, overrides, runs };
        if !engine.has(Feature::InstanceOverrides) {
            let keyed = file.all_overrides().filter(|it| it.target.address != it.target.address.block());
            errors
                .extend(keyed.map(|it| {
                    lack(Code::InvalidOverrideTarget, engine, Feature::InstanceOverrides).at(it.target.span)
                }));
        }
        file
    }

    /// Its own, and those of its mocks and runs.
    fn all_overrides(&self) -> impl Iterator<Item = &Override> {
        let mocked = self.providers.iter().flat_map(|provider| &provider.mock).flat_map(|mock| &mock.overrides);
        self.overrides.iter().chain(mocked).chain(self.runs.iter().flat_map(|run| &run.overrides))
    }
}

fn file_variables(body: &mut Body, errors: &mut Vec<Diagnostic>) -> Named<FileVariable> {
    let mut all: Vec<_> = take_settings(body, errors).map(|it| (it.name.clone(), FileVariable::Set(it))).collect();
    for block in body.take_blocks("variable") {
        if block.has_labels(&["name"], errors) {
            let variable = Variable::decode(block, errors);
            all.push((variable.name.clone(), FileVariable::Declared(variable)));
        }
    }
    let mut variables = Named::default();
    for (name, variable) in all {
        errors.extend(variables.add(name.text, name.span, variable, Code::DuplicateVariableBlockNames).err());
    }
    variables
}

impl FileVariable {
    pub fn name(&self) -> &Ident {
        match self {
            Self::Set(setting) => &setting.name,
            Self::Declared(variable) => &variable.name,
        }
    }

    pub fn mentions(&self) -> &[Mention] {
        match self {
            Self::Set(setting) => &setting.mentions,
            Self::Declared(_) => &[],
        }
    }
}

impl RunBlock {
    fn decode(block: Block, is_parallel: bool, errors: &mut Vec<Diagnostic>) -> Self {
        let name = block.name(Code::InvalidRunBlockName, errors).text;
        let Block { mut body, header: span, .. } = block;
        let source = take_single(&mut body, "module", errors).and_then(|block| source(block, errors));
        let state_key = body.take_text("state_key", errors).or_else(|| Some(source.as_ref()?.0.clone()));
        let mut variables = Named::default();
        for setting in take_settings(&mut body, errors) {
            variables.push(setting.name.clone(), setting);
        }
        let rules = Rule::take_all(&mut body, ConditionKind::Assert, errors);
        let options = take_single(&mut body, "plan_options", errors);
        let run = Self {
            name,
            span,
            command: take_phase(&mut body, "command", errors).unwrap_or(Phase::Apply),
            variables,
            assertions: rules.into_iter().map(|rule| Assertion::new(rule, errors)).collect(),
            expected: Target::list(body.take("expect_failures"), errors),
            source,
            program: Some(0),
            state_key: state_key.unwrap_or_default(),
            is_parallel: body.take_bool("parallel", errors).unwrap_or(is_parallel),
            providers: ProviderMap::take(&mut body),
            overrides: Override::take_all(&mut body, errors),
            options: options.map(|block| PlanOptions::decode(block.body, errors)).unwrap_or_default(),
        };
        let blocks = [&["variables", "assert", "module", "plan_options"][..], &mock::OVERRIDES].concat();
        body.finish(&["command", "expect_failures", "state_key", "parallel", "providers"], &blocks, errors);
        run
    }

    /// The references of its variables and assertions.
    pub fn mentions(&self) -> impl Iterator<Item = &Mention> {
        let asserted = self.assertions.iter().flat_map(|assertion| &assertion.mentions);
        self.variables.iter().flat_map(|setting| &setting.mentions).chain(asserted)
    }
}

fn source(mut block: Block, errors: &mut Vec<Diagnostic>) -> Option<(ArcStr, Span)> {
    let source = block.require("source", errors);
    block.body.take_text("version", errors);
    block.body.finish(&["source", "version"], &[], errors);
    let text = source.as_ref()?.constant_of(&Type::String).map_err(|found| errors.extend(found)).ok()?;
    Some((text.as_str()?.into(), source?.span()))
}

impl Assertion {
    fn new(rule: Rule, errors: &mut Vec<Diagnostic>) -> Self {
        let mut found = mentions(&rule.condition);
        if found.is_empty() {
            let detail = "The condition refers to nothing, so it checks nothing.";
            errors.push(
                Diagnostic::error(Code::ConstantCondition, detail)
                    .titled("Invalid assert expression")
                    .at(rule.condition.span()),
            );
        }
        found.extend(mentions(&rule.message));
        Self { rule, mentions: found }
    }
}

impl PlanOptions {
    fn decode(mut body: Body, errors: &mut Vec<Diagnostic>) -> Self {
        body.take_bool("refresh", errors);
        let options = Self {
            is_refresh_only: take_keyword(&mut body, "mode", ["normal", "refresh-only"], errors) == Some(1),
            replace: Target::list(body.take("replace"), errors),
            targets: Target::list(body.take("target"), errors),
        };
        body.finish(&["mode", "refresh", "replace", "target"], &[], errors);
        options
    }
}

fn take_settings(body: &mut Body, errors: &mut Vec<Diagnostic>) -> impl Iterator<Item = Setting> + use<> {
    let mut body = take_single(body, "variables", errors).map(|block| block.body).unwrap_or_default();
    let arguments = std::mem::take(&mut body.arguments);
    body.finish(&[], &[], errors);
    arguments.into_iter().map(|Argument { name, value }| Setting { name, mentions: mentions(&value), value })
}

/// Removes a kind of block that has no labels and may occur once.
fn take_single(body: &mut Body, kind: &str, errors: &mut Vec<Diagnostic>) -> Option<Block> {
    let mut blocks = body.take_blocks(kind).into_iter();
    let first = blocks.next()?;
    first.has_labels(&[], errors);
    errors.extend(blocks.map(|again| {
        let error = Diagnostic::error(Code::MultipleBlocks, format!("One {kind} block is allowed here."))
            .titled(format!("Multiple {kind:?} blocks"));
        error.at(again.header).label(first.header, "the first is here")
    }));
    Some(first)
}

/// Removes an argument that is `plan` or `apply`.
pub(super) fn take_phase(body: &mut Body, name: &str, errors: &mut Vec<Diagnostic>) -> Option<Phase> {
    take_keyword(body, name, ["plan", "apply"], errors).map(|choice| [Phase::Plan, Phase::Apply][choice])
}

/// Removes an argument that is one of two bare words, and says which.
fn take_keyword(body: &mut Body, name: &str, words: [&str; 2], errors: &mut Vec<Diagnostic>) -> Option<usize> {
    let value = body.take(name)?;
    let choice = words.iter().position(|word| matches!(value.node(), Expr::Name(written) if written == word));
    if choice.is_none() {
        let detail = format!("`{name}` is {} or {}, without quotes.", words[0], words[1]);
        errors.push(
            Diagnostic::error(Code::InvalidKeyword, detail)
                .titled(format!("Invalid {name:?} keyword"))
                .at(value.span()),
        );
    }
    choice
}

//! `provider` blocks. No condition reads one, but an error in one that is used ends a plan.
//!
//! They are no nodes of the graph, since a test may replace them. So they are evaluated once the walk is over.

use arcstr::ArcStr;
use foldhash::{HashMap, HashSet};
use hclvm_vm::diagnostic::{Code, Diagnosed, Diagnostic};
use hclvm_vm::id::Id;
use hclvm_vm::limits::Halt;
use hclvm_vm::semantics::Feature;
use hclvm_vm::source::Span;
use hclvm_vm::types::Type;
use hclvm_vm::value::Value;

use super::arguments::{BodyScope, Configuration, InModule, iterators, unread_file};
use super::evaluator::Evaluator;
use super::reader::Reader;
use super::state::{Evaluated, Health, InstanceId, Presence};
use super::validation::Validation;
use super::{Run, Site};
use crate::config::{Expression, ProviderBlock};
use crate::program::{Binding, NodeId, ProviderBinding, ProviderId, cut_cycles};

/// What came of one block.
struct Configured {
    needs: Vec<NodeId>,
    errors: Vec<Diagnostic>,
}

impl Run {
    /// The errors of each block that configures the provider of an evaluated resource.
    pub(super) fn provider_errors(&self, validation: &mut Validation) -> Vec<Diagnostic> {
        // With no node, there is no resource to use a provider.
        if self.state.nodes.is_empty() {
            return Vec::new();
        }
        let mut blocks = self.configure_providers(validation);
        blocks.retain(|(_, configured)| !configured.needs.is_empty() || !configured.errors.is_empty());
        if blocks.is_empty() {
            return Vec::new();
        }
        for (position, cycle) in self.provider_cycles(&blocks) {
            blocks[position].1.errors.push(cycle);
        }
        blocks.retain(|(_, configured)| !configured.errors.is_empty());
        if blocks.is_empty() {
            return Vec::new();
        }
        let evaluated = self.program().graph.ids().filter(|&id| self.needs_provider(id));
        let used: HashSet<ProviderId> = evaluated.filter_map(|id| self.program().provider_of(id)).collect();
        let serves_function = |&(path, index): &ProviderId| {
            let module = self.program().linked(path);
            let name = &module.provider_blocks[index].name;
            module.engine.has(Feature::ConfiguredFunctions)
                && module.provider_blocks.position(name) == Some(index)
                && module.calls_provider(name)
        };
        blocks
            .into_iter()
            .filter(|(id, _)| used.contains(id) || serves_function(id))
            .flat_map(|(_, configured)| configured.errors)
            .collect()
    }

    fn configure_providers(&self, validation: &mut Validation) -> Vec<(ProviderId, Configured)> {
        let (context, replaced) = (self.context(), &self.inputs().supplied.replaced_providers);
        let (program, mut blocks) = (self.program(), Vec::new());
        // A module that has a provider block cannot be repeated.
        for &instance in self.state.by_path.iter().filter_map(|instances| instances.first()) {
            let (site, state) = (Site::new(instance, None), self.state.instance(instance));
            let module = program.linked(state.path);
            for (index, block) in module.provider_blocks.ids().zip(&module.provider_blocks) {
                let is_replaced = instance == InstanceId::default() && replaced.iter().any(|it| *it == block.address());
                if is_replaced || !matches!(state.presence, Presence::Live) {
                    continue;
                }
                let dependencies = module.folder.compiled.providers[index.index()].dependencies.iter();
                let needs = Vec::from_iter(
                    dependencies.map(|it| program.graph.target(&program.modules, state.path, &it.target)),
                );
                let ProviderBinding { binding, faults } = &module.provider_bindings[index.index()];
                let mut errors = faults.clone();
                // As any block is, it is skipped if what it reads has failed.
                if needs.iter().all(|id| self.state.nodes[id.index()].health == Health::Sound) {
                    let reader = Reader::new(&self.setting, &self.state, &context);
                    let mut found = configure(reader, block, binding.as_ref(), &site);
                    if !found.iter().any(Diagnostic::is_error) && !needs.is_empty() {
                        found.extend(validation.of_side_block(
                            &self.setting,
                            &self.state,
                            block.span,
                            &needs,
                            |reader| {
                                let site = Site::new(reader.state.by_path[state.path.index()].first().copied()?, None);
                                Some(configure(reader, block, binding.as_ref(), &site))
                            },
                        ));
                    }
                    let is_concealed =
                        |error: &&mut Diagnostic| error.span.is_some_and(|it| self.sources().is_concealed(it));
                    found.iter_mut().filter(is_concealed).for_each(Diagnostic::censor);
                    errors.append(&mut found);
                }
                blocks.push(((state.path, index), Configured { needs, errors }));
            }
        }
        blocks
    }

    /// Whether a node has been reached. In some engines that does not count inside an overridden module.
    fn needs_provider(&self, id: NodeId) -> bool {
        let instances = &self.state.by_path[self.program().graph.node(id).path.index()];
        let is_overridden =
            instances.first().is_some_and(|&it| matches!(self.state.instance(it).presence, Presence::Replaced(_)));
        self.state.nodes[id.index()].is_evaluated
            && (!is_overridden || self.program().engine().has(Feature::OverriddenModulesNeedProviders))
    }

    /// The position and the error of each block that waits for its own resource, even by way of another provider.
    fn provider_cycles(&self, blocks: &[(ProviderId, Configured)]) -> Vec<(usize, Diagnostic)> {
        let (program, mut cycles) = (self.program(), Vec::new());
        // The search numbers the blocks first, and then the nodes that they wait for.
        let awaited = program.graph.in_order(blocks.iter().flat_map(|(_, block)| block.needs.iter().copied()));
        let numbers: HashMap<NodeId, usize> = awaited.iter().copied().zip(blocks.len()..).collect();
        let positions: HashMap<ProviderId, usize> = blocks.iter().map(|(id, _)| *id).zip(0..).collect();
        let edge = |number: usize, nth: usize| {
            let Some(id) = number.checked_sub(blocks.len()).map(|position| awaited[position]) else {
                return Some(numbers[blocks[number].1.needs.get(nth)?]);
            };
            let edges = program.graph.edges(id);
            let provider = || positions.get(&program.provider_of(id).filter(|_| nth == edges.len())?).copied();
            edges.get(nth).map(|edge| numbers[&edge.to]).or_else(provider)
        };
        cut_cycles(blocks.len() + awaited.len(), edge, |chain| {
            let mut links = chain.iter().zip(chain.iter().cycle().skip(1));
            let Some((&(user, _), &(block, _))) = links.find(|(_, (next, _))| *next < blocks.len()) else { return };
            let ((path, index), resource) = (blocks[block].0, program.graph.node(awaited[user - blocks.len()]));
            let detail = format!("This provider needs {}, which needs this provider.", program.address(resource));
            let span = program.linked(path).provider_blocks[index].span;
            cycles.push((block, Diagnostic::error(Code::Cycle, detail).at(span)));
        });
        cycles
    }
}

/// What comes of evaluating a block for each element of its `for_each`, until one has an error.
fn configure(reader: Reader, block: &ProviderBlock, binding: Option<&Binding>, site: &Site) -> Vec<Diagnostic> {
    // The site has no block, so nothing is read of the evaluator's node.
    let mut evaluator = Evaluator::new(reader, Id::new(0));
    let is_validating = evaluator.is_validating();
    let mut scope = InModule { evaluator: &mut evaluator, site, reads_files: false };
    let elements: Vec<Option<Value>> = match &block.for_each {
        None => vec![None],
        Some(_) if is_validating => vec![Some(Value::unknown(Type::Dynamic))],
        Some(written) => {
            let collection = scope.evaluate(written, &[], &[]);
            collection.iter().filter_map(|it| iterators(&it.value)).flatten().map(Some).collect()
        }
    };
    _ = elements.into_iter().all(|each| configure_one(&mut scope, block, binding, each));
    evaluator.findings.diagnostics.drain(..).chain(evaluator.stop).collect()
}

/// Evaluates a block once, and tells whether all went well.
fn configure_one(
    scope: &mut dyn BodyScope,
    block: &ProviderBlock,
    binding: Option<&Binding>,
    each: Option<Value>,
) -> bool {
    let mut configuration = Configuration::new(scope);
    configuration.keeps_ephemeral = true;
    let body = |it: &mut Configuration| it.body(&block.arguments, binding, &block.name, block.span).is_some();
    match each {
        Some(each) => configuration.with_iterator(&arcstr::literal!("each"), Evaluated::exact(each), body),
        None => body(&mut configuration),
    }
}

/// Evaluates an expression of a test file, with these names bound to these values.
type Evaluate<'a> = dyn FnMut(&Expression, Vec<ArcStr>, Vec<Value>) -> Diagnosed<Value> + 'a;

/// What comes of evaluating a block of a test file. No engine repeats one, whatever its `for_each`.
pub(crate) fn configure_in_test(
    block: &ProviderBlock,
    binding: Option<&Binding>,
    evaluate: &mut Evaluate,
) -> Vec<Diagnostic> {
    let mut scope = InTestFile { evaluate, found: Vec::new(), blocks: 0 };
    configure_one(&mut scope, block, binding, None);
    scope.found
}

struct InTestFile<'s, 'a> {
    evaluate: &'s mut Evaluate<'a>,
    found: Vec<Diagnostic>,
    blocks: usize,
}

impl BodyScope for InTestFile<'_, '_> {
    fn evaluate(&mut self, written: &Expression, names: &[ArcStr], bound: &[Evaluated]) -> Option<Evaluated> {
        if written.reads_files() {
            return Some(unread_file());
        }
        let result = (self.evaluate)(written, names.to_vec(), bound.iter().map(|it| it.value.clone()).collect());
        result.map(Evaluated::exact).map_err(|errors| self.found.extend(errors)).ok()
    }

    fn report(&mut self, diagnostic: Diagnostic) {
        self.found.push(diagnostic);
    }

    fn add_block(&mut self, span: Span) -> Option<()> {
        // Each block's expressions are compiled anew.
        const MOST: usize = 10_000;
        self.blocks += 1;
        if self.blocks > MOST {
            self.report(Halt::Fixed("A test's provider would have over 10,000 nested blocks.").diagnostic().at(span));
            return None;
        }
        Some(())
    }

    fn is_test(&self) -> bool {
        true
    }
}

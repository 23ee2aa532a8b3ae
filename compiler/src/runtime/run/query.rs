//! Questions to a run: new expressions in any module instance, and where a value was defined.

use std::sync::Arc;

use arcstr::ArcStr;
use foldhash::HashSet;
use hclvm_vm::bytecode::Chunk;
use hclvm_vm::context::Context;
use hclvm_vm::diagnostic::{Code, Diagnosed, Diagnostic, did_you_mean};
use hclvm_vm::id::Id;
use hclvm_vm::interp::Failure;
use hclvm_vm::source::Span;
use hclvm_vm::stack;
use hclvm_vm::types::Console;
use hclvm_vm::value::Value;
use smallvec::SmallVec;

use super::reader::Reader;
use super::state::{Evaluated, Health, Instance, Presence};
use super::walk::{AfterFailure, Walk};
use super::{Run, Site};
use crate::address::Address;
use crate::config;
use crate::config::{Call, Expression, Item, Module};
use crate::lower::type_argument;
use crate::program::{CompiledExpression, ModuleScope, NodeId, Part};
use crate::report::Condition;
use crate::syntax::ast::Ast;
use crate::syntax::{self};

/// An expression that is compiled for one module instance, and can be run many times.
pub struct Query {
    code: CompiledExpression,
    needs: Vec<NodeId>,
    /// For each bound name, the output that it stands for, as in a test's assertion.
    outputs: Vec<Option<Item>>,
}

impl Query {
    /// The nodes that it reads.
    pub(crate) fn needs(&self) -> &[NodeId] {
        &self.needs
    }

    pub(super) fn code(&self) -> &CompiledExpression {
        &self.code
    }

    /// Its bytecode.
    pub fn chunk(&self) -> &Chunk {
        &self.code.chunk
    }
}

/// The answer to [`Run::eval`].
#[derive(Clone, Debug, Default)]
pub struct Evaluation {
    /// The value, unless there is an error among the diagnostics.
    pub value: Option<Value>,
    /// The errors of the expression and of all that it needs.
    pub diagnostics: Vec<Diagnostic>,
    /// The blocking conditions that failed in all that it needs.
    pub failed: Vec<Condition>,
    /// Whether the text was `type(x)`. The value is then that of `x`, and its type is what to show.
    pub asks_for_type: bool,
}

impl Evaluation {
    /// The result as `terraform console` prints it, less the last newline.
    pub fn text(&self) -> Option<String> {
        let value = self.value.as_ref()?;
        Some(if self.asks_for_type { Console(&value.ty()).to_string() } else { value.to_string() })
    }
}

/// Where a value comes from.
#[derive(Clone, Debug)]
pub enum Definition {
    /// An expression, to be evaluated at this site. For a variable it is the value before conversion.
    Expression(Site, Expression),
    /// One of the run's inputs, with its place if it came from a file.
    Input(Option<Span>),
}

impl Run {
    /// Adds an expression's text to the sources, and parses it.
    pub fn parse(&mut self, text: &str) -> Diagnosed<Expression> {
        let (sources, mut ast) = (self.sources_mut(), Ast::default());
        let file = sources.add_code("<expression>", text);
        config::marked_literals(sources.get(file)).into_iter().for_each(|span| sources.conceal(span));
        let id = syntax::parse_expression(&mut ast, file, text).ok()?;
        Ok(Expression::new(Arc::new(ast), id))
    }

    /// [`Run::parse`] for an entry of the console. For `type(x)` it gives `x`, and true.
    pub(crate) fn parse_entry(&mut self, text: &str) -> Diagnosed<(Expression, bool)> {
        let expression = self.parse(text)?;
        Ok(match type_argument(&expression.ast, expression.id) {
            Some(inner) => (expression.part(inner), true),
            None => (expression, false),
        })
    }

    /// Compiles an expression for a site, with `names` bound. Nothing is evaluated.
    pub fn prepare(&self, site: &Site, expression: &Expression, names: &[ArcStr]) -> Diagnosed<Query> {
        let (program, module) = (self.program(), self.module(site));
        let mut scope = ModuleScope::new(module);
        (scope.item, scope.bound) = (site.item, names.to_vec());
        if program.root().files.is_empty() {
            scope.untyped = self.inputs().variables.iter().map(|(name, given)| (name.as_str(), &given.value)).collect();
        }
        // An expression inside a block is the module's own, even when the console asks about it.
        if site.item.is_none() {
            scope.semantics = self.context().semantics;
        }
        let code = scope.compile(expression, Part::Query { has_self: site.this.is_some() })?;
        let path = self.state.instance(site.instance).path;
        let errors = program.check_uses(path, &scope.uses);
        if !errors.is_empty() {
            return Err(errors);
        }
        let needs = scope
            .take_dependencies()
            .into_iter()
            .map(|found| program.graph.target(&program.modules, path, &found.target));
        let output = |name: &ArcStr| module.outputs.position(name.strip_prefix("output.")?).map(Item::Output);
        Ok(Query { code, needs: needs.collect(), outputs: names.iter().map(output).collect() })
    }

    /// Evaluates what a query needs, even past failures. An error means that the work was stopped.
    pub(crate) fn require(&mut self, query: &Query) -> Result<(), Diagnostic> {
        self.require_nodes(&query.needs)
    }

    pub(super) fn require_nodes(&mut self, nodes: &[NodeId]) -> Result<(), Diagnostic> {
        let (setting, after_failure) = (&self.setting, AfterFailure::Evaluate);
        let mut walk = Walk { setting, context: &setting.context(), state: &mut self.state, after_failure };
        stack::ensure(|| walk.require(nodes.iter().copied()))
    }

    /// Runs a query with one value for each bound name. What has failed, or was never required, reads as unknown.
    pub(crate) fn answer(&self, query: &Query, site: &Site, values: &[Value]) -> Result<Value, Failure> {
        self.answer_in(&self.context(), query, site, values)
    }

    /// The same, on a budget that other queries share.
    pub(crate) fn answer_in(
        &self,
        context: &Context,
        query: &Query,
        site: &Site,
        values: &[Value],
    ) -> Result<Value, Failure> {
        let reader = Reader::new(&self.setting, &self.state, context);
        let trust = |position: usize| Some(reader.value(site.instance, (*query.outputs.get(position)?)?)?.trust);
        let bound =
            values.iter().zip(0..).map(|(value, at)| Evaluated::new(value.clone(), trust(at).unwrap_or_default()));
        let bound: SmallVec<[Evaluated; 4]> = bound.collect();
        reader.run(&query.code, site, &bound).map(|evaluated| evaluated.value)
    }

    /// What went wrong in all that a query needs.
    pub(crate) fn problems_behind(&self, query: &Query) -> Evaluation {
        let (mut pending, mut unsound) = (query.needs.clone(), HashSet::default());
        while let Some(id) = pending.pop() {
            if self.state.nodes[id.index()].health != Health::Sound && unsound.insert(id) {
                pending.extend(self.program().graph.edges(id).iter().map(|edge| edge.to));
            }
        }
        let mut unsound: Vec<NodeId> = unsound.into_iter().collect();
        unsound.sort();
        let findings = unsound.iter().map(|id| &self.state.nodes[id.index()].findings);
        let errors = findings.clone().flat_map(|found| &found.diagnostics).filter(|found| found.is_error());
        let conditions = findings.flat_map(|found| &found.conditions);
        let failed = conditions.filter(|condition| condition.blocks());
        Evaluation {
            diagnostics: errors.cloned().collect(),
            failed: failed.cloned().collect(),
            ..Evaluation::default()
        }
    }

    /// The module instance with an address such as `module.app["a"].module.db`. The empty address is the root.
    pub fn scope(&mut self, address: &str) -> Result<Site, Diagnostic> {
        if address.trim().is_empty() {
            return Ok(Site::root());
        }
        match Address::parse(address) {
            Some(address) => self.site_at(&address),
            None => Err(self.no_such_instance(&Site::root(), address)),
        }
    }

    /// The module instance with this address.
    pub(crate) fn site_at(&mut self, address: &Address) -> Result<Site, Diagnostic> {
        let caller = address.module.as_ref().map_or(Ok(Site::root()), |caller| self.site_at(caller))?;
        let call = self.module(&caller).calls.position(&address.name);
        let children = self.children(&caller, call)?;
        let found = children.into_iter().find(|child| self.module_address(child).is_some_and(|own| **own == *address));
        found.ok_or_else(|| self.no_such_instance(&caller, &address.to_string()))
    }

    fn no_such_instance(&mut self, caller: &Site, address: &str) -> Diagnostic {
        let existing = Vec::from_iter(self.scopes_below(caller).iter().flatten().map(Address::to_string));
        let hint = did_you_mean(address, existing.iter().map(String::as_str));
        let hint = hint.or_else(|| existing.first().map(|example| format!("One that exists is {example}.")));
        let detail = format!("{address} is not an instance that can be evaluated with these inputs.");
        Diagnostic::error(Code::NoSuchModuleInstance, detail).hint(hint)
    }

    /// The addresses of the module instances that a site's module calls.
    pub(crate) fn scopes_below(&mut self, site: &Site) -> Result<Vec<Address>, Diagnostic> {
        let calls = self.module(site).calls.ids();
        let children = self.children(site, calls)?;
        Ok(children.iter().filter_map(|child| Some(Address::clone(self.module_address(child)?))).collect())
    }

    /// The instances of these calls of a site's module.
    fn children(&mut self, site: &Site, calls: impl IntoIterator<Item = Id<Call>>) -> Result<Vec<Site>, Diagnostic> {
        let (program, path) = (self.program().clone(), self.state.instance(site.instance).path);
        let is_live_child = |child: &Instance| {
            matches!(child.presence, Presence::Live)
                && child.caller.as_ref().is_some_and(|it| it.instance == site.instance)
        };
        let mut children = Vec::new();
        for call in calls {
            self.require_nodes(&[program.node_of(path, Item::Call(call))])?;
            let Some(path) = program.graph.child(path, call) else { continue };
            let own = self.state.by_path[path.index()].iter().filter(|&&id| is_live_child(self.state.instance(id)));
            children.extend(own.map(|&id| Site::new(id, None)));
        }
        Ok(children)
    }

    /// The module that a site is in.
    pub fn module(&self, site: &Site) -> &Module {
        self.program().linked(self.state.instance(site.instance).path)
    }

    /// The address of the module instance that a site is in, unless that is the root.
    pub fn module_address(&self, site: &Site) -> Option<&Arc<Address>> {
        self.state.instance(site.instance).address.as_ref()
    }

    /// The instance of the call `name` with this key, once the call has been evaluated.
    pub(crate) fn child(&self, site: &Site, name: &str, key: Option<&Value>) -> Option<Site> {
        let call = self.module(site).calls.position(name)?;
        let context = self.setting.context();
        Some(Site::new(Reader::new(&self.setting, &self.state, &context).child(site.instance, call, key)?, None))
    }

    /// Where a variable, local or output of the site's module gets its value.
    pub fn definition(&self, site: &Site, item: Item) -> Option<Definition> {
        let (module, own) = (self.module(site), Site::new(site.instance, Some(item)));
        let index = match item {
            Item::Local(index) => return Some(Definition::Expression(own, module.locals[index].value.clone())),
            Item::Output(index) => return Some(Definition::Expression(own, module.outputs[index].value.clone())),
            Item::Variable(index) => index,
            _ => return None,
        };
        let variable = &module.variables[index];
        if let Some(given) = self.inputs().arguments.get(&module.address(self.module_address(site), item)) {
            return Some(Definition::Input(given.span));
        }
        let given = match &self.state.instance(site.instance).caller {
            None => self.inputs().variables.get(&variable.name.text).map(|given| Definition::Input(given.span)),
            Some(caller @ Site { item: Some(Item::Call(call)), .. }) => {
                (self.module(caller).calls[*call].arguments.named(&variable.name.text))
                    .map(|argument| Definition::Expression(caller.clone(), argument.value.clone()))
            }
            Some(_) => None,
        };
        given.or_else(|| Some(Definition::Expression(own, variable.default_expression.clone()?)))
    }
}

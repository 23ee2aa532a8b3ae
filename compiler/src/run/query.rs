//! Questions to a run: new expressions in any module instance, and where a value was defined.

use std::sync::Arc;

use arcstr::ArcStr;
use foldhash::HashSet;
use hclvm_vm::bytecode::Chunk;
use hclvm_vm::context::Context;
use hclvm_vm::diagnostic::{Diagnostic, did_you_mean};
use hclvm_vm::interp::Failure;
use hclvm_vm::source::Span;
use hclvm_vm::stack;
use hclvm_vm::types::Console;
use hclvm_vm::value::Value;
use smallvec::SmallVec;

use super::reader::Reader;
use super::state::{Health, InstanceId, Presence, Slot};
use super::walk::{AfterFailure, Walk};
use super::{Run, Site};
use crate::config::{self, Expression, Item, Module};
use crate::expression::type_argument;
use crate::graph::{Code, ModuleScope, NodeId, Part};
use crate::report::{Condition, Status};
use crate::syntax::{self, ast::Ast};

/// An expression that is compiled for one module instance, and can be run many times.
pub struct Query {
    code: Code,
    needs: Vec<NodeId>,
}

impl Query {
    /// Its bytecode.
    pub fn chunk(&self) -> &Chunk {
        &self.code.chunk
    }

    /// The nodes that it reads directly.
    pub fn needs(&self) -> &[NodeId] {
        &self.needs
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
    /// Evaluates the text of an expression, and only those nodes that it needs.
    ///
    /// A binding hides whatever else has its name. The name may also be two names, such as `var.x`.
    pub fn eval(&mut self, site: &Site, text: &str, bindings: &[(ArcStr, Value)]) -> Evaluation {
        match self.parse(text) {
            Ok(expression) => match type_argument(&expression.ast, expression.id) {
                Some(inner) => {
                    Evaluation { asks_for_type: true, ..self.eval_expression(site, &expression.part(inner), bindings) }
                }
                None => self.eval_expression(site, &expression, bindings),
            },
            Err(diagnostics) => Evaluation { diagnostics, ..Evaluation::default() },
        }
    }

    /// [`Run::eval`] for an expression whose file is among the run's sources.
    pub fn eval_expression(
        &mut self,
        site: &Site,
        expression: &Expression,
        bindings: &[(ArcStr, Value)],
    ) -> Evaluation {
        let (names, values): (Vec<_>, Vec<_>) = bindings.iter().cloned().unzip();
        stack::ensure(|| {
            let query = match self.prepare(site, expression, &names) {
                Ok(query) => query,
                Err(diagnostics) => return Evaluation { diagnostics, ..Evaluation::default() },
            };
            let stop = self.require(&query).err();
            let mut evaluation = self.troubles(&query);
            self.explain_failures(evaluation.failed.iter_mut());
            evaluation.diagnostics.extend(stop);
            if evaluation.diagnostics.is_empty() {
                match self.answer(&query, site, &values) {
                    Ok(value) => evaluation.value = Some(value),
                    Err(failure) => evaluation.diagnostics = failure.into_diagnostics(),
                }
            }
            evaluation
        })
    }

    /// Adds an expression's text to the sources, and parses it.
    pub fn parse(&mut self, text: &str) -> Result<Expression, Vec<Diagnostic>> {
        let (file, mut ast) = (self.sources_mut().add("<expression>", text), Ast::default());
        config::conceal_marked_literals(self.sources_mut(), file);
        let parsed = syntax::parse_expression(&mut ast, file, text);
        match parsed.diagnostics.is_empty() {
            true => Ok(Expression { ast: Arc::new(ast), id: parsed.root }),
            false => Err(parsed.diagnostics),
        }
    }

    /// Compiles an expression for a site, with `names` bound. Nothing is evaluated.
    pub fn prepare(&self, site: &Site, expression: &Expression, names: &[ArcStr]) -> Result<Query, Vec<Diagnostic>> {
        let (program, module) = (self.program(), self.module(site));
        let mut scope = ModuleScope::new(module, &program.modules);
        (scope.item, scope.bound) = (site.item, names.to_vec());
        scope.untyped = program.root().files.is_empty().then_some(&self.inputs().variables);
        scope.is_console = site.item.is_none() && self.setting.host.plan_time().is_none();
        let code = scope.compile(expression, Part::Query { has_self: site.this.is_some() })?;
        let path = self.state.instance(site.instance).path;
        let needs = scope
            .take_dependencies()
            .into_iter()
            .map(|found| program.graph.target(&program.modules, path, found.target));
        Ok(Query { code, needs: needs.collect() })
    }

    /// Evaluates what a query needs, even past failures. An error means that the work was stopped.
    pub fn require(&mut self, query: &Query) -> Result<(), Diagnostic> {
        self.require_nodes(&query.needs)
    }

    fn require_nodes(&mut self, nodes: &[NodeId]) -> Result<(), Diagnostic> {
        let (setting, after_failure) = (&self.setting, AfterFailure::Evaluate);
        let mut walk = Walk { setting, context: &setting.context(), state: &mut self.state, after_failure };
        stack::ensure(|| walk.require(nodes.iter().copied()))
    }

    /// Runs a query with one value for each bound name. What has failed, or was never required, reads as unknown.
    pub fn answer(&self, query: &Query, site: &Site, values: &[Value]) -> Result<Value, Failure> {
        self.answer_in(&self.context(), query, site, values)
    }

    /// [`Run::answer`] on a budget that other queries share.
    pub(crate) fn answer_in(
        &self,
        context: &Context,
        query: &Query,
        site: &Site,
        values: &[Value],
    ) -> Result<Value, Failure> {
        let bound: SmallVec<[Slot; 4]> = values.iter().cloned().map(Slot::exact).collect();
        Reader::new(&self.setting, &self.state, context).run(&query.code, site, &bound).map(|slot| slot.value)
    }

    /// What went wrong in all that a query needs.
    pub(crate) fn troubles(&self, query: &Query) -> Evaluation {
        let (mut pending, mut unsound) = (query.needs.clone(), HashSet::default());
        while let Some(id) = pending.pop() {
            if self.state.outcomes[id.index()].health != Health::Sound && unsound.insert(id) {
                pending.extend(self.program().graph.edges(id).iter().map(|edge| edge.to));
            }
        }
        let mut unsound: Vec<NodeId> = unsound.into_iter().collect();
        unsound.sort();
        let findings = unsound.iter().map(|id| &self.state.outcomes[id.index()].findings);
        let errors = findings.clone().flat_map(|found| &found.diagnostics).filter(|found| found.is_error());
        let conditions = findings.flat_map(|found| &found.conditions);
        let failed = conditions.filter(|condition| condition.status == Status::Fail && !condition.advisory);
        Evaluation {
            diagnostics: errors.cloned().collect(),
            failed: failed.cloned().collect(),
            ..Evaluation::default()
        }
    }

    /// The module instance with an address such as `module.app["a"].module.db`. The empty address is the root.
    pub fn scope(&mut self, address: &str) -> Result<Site, Diagnostic> {
        let wanted = format!("{}.", address.trim());
        let mut instance = InstanceId::default();
        while wanted != "." && self.state.instance(instance).prefix != wanted {
            let children = self.children_towards(instance, &wanted)?;
            let prefix = |child: &InstanceId| self.state.instance(*child).prefix.as_str();
            instance = children.iter().copied().find(|child| wanted.starts_with(prefix(child))).ok_or_else(|| {
                let addresses = children.iter().map(|child| prefix(child).trim_end_matches('.'));
                let hint = did_you_mean(address, addresses.clone());
                let hint =
                    hint.or_else(|| addresses.clone().next().map(|example| format!("One that exists is {example}.")));
                let detail = format!("{address} is not an instance that can be evaluated with these inputs.");
                Diagnostic::error("No such module instance", detail).hint(hint)
            })?;
        }
        Ok(Site::new(instance, None))
    }

    /// The addresses of the module instances that a site's module calls.
    pub fn scopes_below(&mut self, site: &Site) -> Result<Vec<String>, Diagnostic> {
        let prefix = self.prefix(site).to_owned();
        let children = self.children_towards(site.instance, &prefix)?.into_iter();
        Ok(children.map(|child| self.state.instance(child).prefix.trim_end_matches('.').to_owned()).collect())
    }

    /// The instances of the call that `wanted` goes through next, or of every call if it names none.
    fn children_towards(&mut self, instance: InstanceId, wanted: &str) -> Result<Vec<InstanceId>, Diagnostic> {
        let (program, own) = (self.program().clone(), self.state.instance(instance));
        let calls = &self.module(&Site::new(instance, None)).calls;
        let name = wanted[own.prefix.len()..].strip_prefix("module.").and_then(|rest| rest.split(['.', '[']).next());
        let calls = name.and_then(|name| calls.position(name)).map_or(0..calls.len(), |call| call..call + 1);
        let path = own.path;
        let starts: Vec<_> =
            calls.clone().map(|call| program.graph.find(&program.modules, path, Item::Call(call))).collect();
        self.require_nodes(&starts)?;
        let paths = program.graph.path(path).children[calls].iter().flatten();
        let is_live_child = |id: &InstanceId| {
            let child = self.state.instance(*id);
            matches!(child.presence, Presence::Live)
                && child.caller.as_ref().is_some_and(|site| site.instance == instance)
        };
        Ok(paths.flat_map(|path| &self.state.by_path[path.index()]).copied().filter(is_live_child).collect())
    }

    /// The module that a site is in.
    pub fn module(&self, site: &Site) -> &Module {
        self.program().module(self.program().graph.path(self.state.instance(site.instance).path).module)
    }

    /// What the addresses at a site start with: `module.app["a"].`, or nothing in the root.
    pub fn prefix(&self, site: &Site) -> &str {
        &self.state.instance(site.instance).prefix
    }

    /// The instance of the call `name` with this key, once the call has been evaluated.
    pub fn child(&self, site: &Site, name: &str, key: Option<&Value>) -> Option<Site> {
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
        if let Some(given) = self.inputs().argument(self.prefix(site), &variable.name.text) {
            return Some(Definition::Input(given.span));
        }
        let given = match &self.state.instance(site.instance).caller {
            None => self.inputs().variables.get(&variable.name.text).map(|given| Definition::Input(given.span)),
            Some(caller @ Site { item: Some(Item::Call(call)), .. }) => (self.module(caller).calls[*call]
                .argument(index))
            .map(|argument| Definition::Expression(caller.clone(), argument.value.clone())),
            Some(_) => None,
        };
        given.or_else(|| Some(Definition::Expression(own, variable.default_expression.clone()?)))
    }
}

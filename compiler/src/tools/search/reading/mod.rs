//! Reads every expression of a tree for [`Clues`], following the parts through locals, loops and module calls.

mod calls;

use arcstr::ArcStr;
use foldhash::HashSet;
use hclvm_vm::source::Span;
use hclvm_vm::value::Value;

use super::clues::{Clue, Clues, Hazards, Lookup, Operand, Relation};
use super::flow::{Built, Flow, Source};
use super::space::{Kind, PartId, Space};
use super::text::Format;
use crate::config::{Arguments, ConditionKind, Expression, Item, Module, Repetition, Rule};
use crate::program::{NodeId, PathId, Program};
use crate::syntax::ast::{BinaryOp, Expr, ExprId, For};
use crate::syntax::{descend, literal, literal_key};

/// The most parts that one expression is known to read.
const MOST_READ: usize = 48;

/// Reads the program that the space is of.
pub fn read(program: &Program, space: &Space) -> Clues {
    let mut clues = Clues::new(space);
    (clues.by_node, clues.hazards) = Reader::new(program, space, &mut clues, true).all();
    clues
}

/// Adds the clues of another version, whose variables are matched by name.
pub fn read_other(program: &Program, space: &Space, clues: &mut Clues) {
    Reader::new(program, space, clues, false).all();
}

struct Reader<'a> {
    program: &'a Program,
    space: &'a Space<'a>,
    clues: &'a mut Clues,
    /// Whether the search can ask this program for the value of an expression.
    can_ask: bool,
    /// By node.
    flows: Vec<Flow>,
    reads: Vec<Vec<PartId>>,
    groups: HashSet<Vec<PartId>>,
    /// Those of the present node.
    hazards: Hazards,
    path: PathId,
    /// The loop variables, the innermost last.
    scope: Vec<(ArcStr, Flow)>,
    /// What the present expression reads, and what decides whether it is evaluated.
    read: Vec<PartId>,
    guards: Vec<PartId>,
    is_rule: bool,
    /// Whether the present node is a local that nothing reads.
    is_unread: bool,
    depth: usize,
}

/// An operand, and the expression that gives it if that is known.
type Side<'a> = (&'a Flow, Option<&'a Expression>);

impl<'a> Reader<'a> {
    fn new(program: &'a Program, space: &'a Space<'a>, clues: &'a mut Clues, can_ask: bool) -> Self {
        let count = program.graph.ids().len();
        Self {
            program,
            space,
            clues,
            can_ask,
            flows: vec![Flow::default(); count],
            reads: vec![Vec::new(); count],
            groups: HashSet::default(),
            hazards: Hazards::default(),
            path: PathId::ROOT,
            scope: Vec::new(),
            read: Vec::new(),
            guards: Vec::new(),
            is_rule: false,
            is_unread: false,
            depth: 0,
        }
    }

    /// Reads each node after those that it waits for, and gives what each reads and its hazards.
    fn all(mut self) -> (Vec<Vec<PartId>>, Vec<Hazards>) {
        let graph = &self.program.graph;
        let mut hazards = vec![Hazards::default(); graph.ids().len()];
        let references = graph.ids().flat_map(|id| graph.edges(id)).filter(|edge| edge.span.is_some());
        let referenced: HashSet<NodeId> = references.map(|edge| edge.to).collect();
        for id in graph.in_order(graph.ids()) {
            self.is_unread = matches!(graph.node(id).item, Item::Local(_)) && !referenced.contains(&id);
            self.node(id);
            hazards[id.index()] = std::mem::take(&mut self.hazards);
        }
        (self.reads, hazards)
    }

    fn module(&self) -> &'a Module {
        self.program.linked(self.path)
    }

    fn node(&mut self, id: NodeId) {
        let node = self.program.graph.node(id);
        self.path = node.path;
        self.scope.clear();
        self.guards.clear();
        let module = self.module();
        let caller = self.program.graph.path(node.path).caller;
        if let Some((path, call)) = caller {
            self.guards.clone_from(&self.reads[self.program.node_of(path, Item::Call(call)).index()]);
        }
        let first_guard = self.guards.len();
        let mut reads = Vec::new();
        let flow = match node.item {
            Item::Variable(index) => self.variable(&module.variables[index].name.text, &mut reads),
            Item::Local(index) => self.whole(&module.locals[index].value, &mut reads),
            Item::Output(index) => self.whole(&module.outputs[index].value, &mut reads),
            Item::Call(index) => self.repeat(&module.calls[index].repetition, &mut reads),
            Item::Resource(index) => {
                let resource = &module.resources[index];
                let repeated = self.repeat(&resource.repetition, &mut reads);
                self.arguments(&resource.arguments, &mut Vec::new());
                Built { keys: self.keys_of_instances(&repeated), iterated: repeated, ..Built::default() }.into()
            }
            Item::Close(index) if self.program.callee(node.path, index).is_none() => {
                self.repeat(&module.calls[index].repetition, &mut reads);
                module.calls[index].arguments.iter().for_each(|it| drop(self.whole(&it.value, &mut reads)));
                Flow::default()
            }
            Item::Close(_) | Item::Check(_) => Flow::default(),
        };
        (self.flows[id.index()], self.reads[id.index()]) = (flow, reads);
        // What decides the instances of a call matters to all that is inside it.
        if matches!(node.item, Item::Call(_)) {
            note(&mut self.reads[id.index()], &self.guards[..first_guard]);
        }
        module.rules(node.item).iter().for_each(|rule| self.rule(rule));
    }

    fn variable(&mut self, name: &str, reads: &mut Vec<PartId>) -> Flow {
        let Some((caller, call)) = self.program.graph.path(self.path).caller else {
            let position = self.space.variables.iter().position(|variable| variable.name.text == name);
            reads.extend(position.map(|position| self.space.roots[position]));
            return reads.iter().copied().map(Source::Part).collect();
        };
        let own = std::mem::replace(&mut self.path, caller);
        let repeated = self.flows[self.program.node_of(caller, Item::Call(call)).index()].clone();
        self.bind_each(&repeated);
        let flow = self.module().calls[call].arguments.named(name).map(|argument| self.whole(&argument.value, reads));
        self.scope.clear();
        self.path = own;
        flow.unwrap_or_default()
    }

    /// Reads `count` or `for_each`, which then guards the rest of the block.
    fn repeat(&mut self, repetition: &Repetition, reads: &mut Vec<PartId>) -> Flow {
        let Some(expression) = repetition.expression() else { return Flow::default() };
        let flow = self.whole(expression, reads);
        note(&mut self.guards, reads);
        self.bind_each(&flow);
        flow
    }

    fn bind_each(&mut self, repeated: &Flow) {
        let index = Built { attributes: vec![("index".into(), repeated.clone())], ..Built::default() };
        self.scope.push(("count".into(), index.into()));
        self.bind_iterator("each".into(), repeated);
    }

    fn bind_iterator(&mut self, name: ArcStr, collection: &Flow) {
        let key = ("key".into(), self.keys_of_instances(collection));
        let attributes = vec![key, ("value".into(), collection.element(self.space))];
        self.scope.push((name, Built { attributes, ..Built::default() }.into()));
    }

    /// The keys of a map, or the elements of a set.
    fn keys_of_instances(&self, collection: &Flow) -> Flow {
        let keys = collection.key(self.space);
        let is_named = keys.sources().iter().any(|source| !matches!(source, Source::Length(_)));
        if is_named { keys } else { collection.element(self.space) }
    }

    fn arguments(&mut self, arguments: &Arguments, reads: &mut Vec<PartId>) {
        arguments.attributes.iter().for_each(|argument| drop(self.whole(&argument.value, reads)));
        for block in &arguments.blocks {
            let (names, guards) = (self.scope.len(), self.guards.len());
            if let Some(dynamic) = &block.dynamic {
                let mut read = Vec::new();
                let collection = self.whole(&dynamic.collection, &mut read);
                note(&mut self.guards, &read);
                self.bind_iterator(dynamic.iterator.clone(), &collection);
            }
            self.arguments(&block.arguments, reads);
            self.scope.truncate(names);
            self.guards.truncate(guards);
        }
    }

    fn rule(&mut self, rule: &Rule) {
        self.is_rule = rule.kind == ConditionKind::Validation;
        let mut reads = Vec::new();
        self.whole(&rule.condition, &mut reads);
        self.is_rule = false;
        note(self.clues.by_condition.entry(rule.condition.span()).or_default(), &reads);
        self.whole(&rule.message, &mut reads);
    }

    /// Reads an expression that stands alone, and adds what it reads to `reads`.
    fn whole(&mut self, expression: &Expression, reads: &mut Vec<PartId>) -> Flow {
        let flow = self.flow(expression);
        let mut group = std::mem::take(&mut self.read);
        note(reads, &group);
        // A variable that is only passed on cannot raise.
        if !group.is_empty() && expression.ast.dotted_pair(expression.id).is_none() {
            note(&mut group, &self.guards);
            if self.groups.insert(group.clone()) {
                self.clues.groups.push(group);
            }
        }
        flow
    }

    fn flow(&mut self, expression: &Expression) -> Flow {
        self.depth += 1;
        let flow = descend(self.depth, || self.flow_of_node(expression));
        self.depth -= 1;
        note(&mut self.read, &Vec::from_iter(flow.parts()));
        flow
    }

    fn flow_of_node(&mut self, expression: &Expression) -> Flow {
        let (ast, space) = (&expression.ast, self.space);
        let part = |id: &ExprId| expression.part(*id);
        if let Some(value) = literal(ast, expression.id) {
            let is_usable = !value.is_null() && !self.is_concealed(expression.span());
            return if is_usable { Source::Constant(value).into() } else { Flow::default() };
        }
        match expression.node() {
            Expr::Name(name) => self.bound(name).unwrap_or_default(),
            Expr::SplatItem => self.bound("*").unwrap_or_default(),
            Expr::Parens(inner) | Expr::Interpolation(inner) | Expr::TemplateLoop(inner) | Expr::Unary(_, inner) => {
                self.flow(&part(inner))
            }
            Expr::Attr(target, name) => self.reference(expression).unwrap_or_else(|| {
                let target = self.flow(&part(target));
                self.note_parser(name.span, target.pieces());
                self.note_access(name.span, &target);
                target.attribute(&name.text, space)
            }),
            Expr::Index(target, key) => {
                let collection = self.flow(&part(target));
                let brackets = Span { start: ast.span(*target).end, ..expression.span() };
                self.note_parser(brackets, collection.pieces());
                self.index(brackets, &collection, &part(key))
            }
            Expr::Splat { source, each } => {
                let iterated = self.flow(&part(source));
                self.scope.push(("*".into(), iterated.element(space)));
                let elements = self.flow(&part(each));
                self.scope.pop();
                Built { elements, iterated, ..Built::default() }.into()
            }
            Expr::Template(parts) => self.template(&Vec::from_iter(parts.iter().map(part))),
            Expr::Tuple(items) => {
                Flow::of_elements(Vec::from_iter(items.iter().map(|id| self.flow(&part(id)))).into_iter().collect())
            }
            Expr::Object(entries) => self.object(expression, entries),
            Expr::For(each) => self.comprehension(expression, each),
            Expr::Conditional { condition, then, otherwise } => {
                self.condition(&part(condition));
                self.flow(&part(then)).or(self.flow(&part(otherwise)))
            }
            Expr::Binary(op, left, right) => self.binary(*op, &part(left), &part(right)),
            Expr::Call(call) => self.call(expression, call),
            _ => Flow::default(),
        }
    }

    /// Older modules declare a flag as a string.
    fn condition(&mut self, condition: &Expression) {
        let flow = self.flow(condition);
        let is_text = flow.only_part().is_some_and(|part| matches!(self.space[part].kind, Kind::String));
        if is_text && condition.ast.dotted_pair(condition.id).is_some_and(|(root, _)| root == "var") {
            self.parse(condition, &flow, Some(Format::Bool));
        }
    }

    fn is_concealed(&self, span: Span) -> bool {
        self.program.sources().is_concealed(span)
    }

    fn bound(&self, name: &str) -> Option<Flow> {
        self.scope.iter().rev().find(|(own, _)| own == name).map(|(_, flow)| flow.clone())
    }

    /// The flow of `var.x`, `local.x`, `type.name` or `module.name.output`.
    fn reference(&mut self, expression: &Expression) -> Option<Flow> {
        let (module, ast) = (self.module(), &expression.ast);
        let node = match (ast.dotted_pair(expression.id), expression.node()) {
            (Some((root, _)), _) if self.bound(root).is_some() => return None,
            (Some((root, name)), _) => {
                let item = match root.as_str() {
                    "var" => Item::Variable(module.variables.position(name)?),
                    "local" => Item::Local(module.locals.position(name)?),
                    "module" => Item::Call(module.calls.position(name)?),
                    _ => Item::Resource(module.resources.position(&format!("{root}.{name}"))?),
                };
                self.program.node_of(self.path, item)
            }
            (None, Expr::Attr(target, name)) => {
                let (root, owner) = ast.dotted_pair(*target)?;
                match root.as_str() {
                    "data" => {
                        let resource = module.resources.position(&format!("data.{owner}.{}", name.text))?;
                        self.program.node_of(self.path, Item::Resource(resource))
                    }
                    "module" => {
                        let child = self.program.graph.child(self.path, module.calls.position(owner)?)?;
                        let output = self.program.linked(child).outputs.position(&name.text)?;
                        self.program.node_of(child, Item::Output(output))
                    }
                    _ => return None,
                }
            }
            _ => return None,
        };
        note(&mut self.read, &self.reads[node.index()]);
        Some(self.flows[node.index()].clone())
    }

    fn index(&mut self, span: Span, collection: &Flow, key: &Expression) -> Flow {
        let (names, key_flow) = (collection.key(self.space), self.flow(key));
        self.compare((&names, None), (&key_flow, Some(key)));
        self.note_lookup(span, &key_flow, &names);
        self.note_access(span, collection);
        match key.node() {
            Expr::String(name) => collection.attribute(name, self.space),
            _ => collection.element(self.space),
        }
    }

    fn note_access(&mut self, span: Span, target: &Flow) {
        let variable = target.only_part().filter(|&part| self.space[part].parent.is_none());
        self.hazards.accesses.extend(variable.map(|part| (span, part)));
    }

    fn note_lookup(&mut self, span: Span, key: &Flow, names: &Flow) {
        if key.parts().next().is_some() {
            self.hazards.lookups.push(Lookup { span, keys: key.parts().collect(), names: names.texts().collect() });
        }
    }

    fn template(&mut self, parts: &[Expression]) -> Flow {
        let flows: Vec<Flow> = parts.iter().map(|part| self.flow(part)).collect();
        // Two inputs give one text if the separator moves from one part to the next.
        for window in flows.windows(3) {
            if let [Source::Constant(separator)] = window[1].sources()
                && separator.as_str().is_some_and(|text| text.len() == 1)
            {
                self.expect(&window[0].clone().or(window[2].clone()), Relation::Infix, (&window[1], None));
            }
        }
        flows.iter().map(Flow::in_text).collect()
    }

    fn object(&mut self, expression: &Expression, entries: &[(ExprId, ExprId)]) -> Flow {
        let mut built = Built::default();
        for &(key, value) in entries {
            let value = self.flow(&expression.part(value));
            match literal_key(&expression.ast, key).as_ref().and_then(Value::as_str) {
                Some(name) => built.attributes.push((name.into(), value)),
                None => {
                    built.keys = built.keys.or(self.flow(&expression.part(key)));
                    built.elements = built.elements.or(value);
                }
            }
        }
        built.into()
    }

    fn comprehension(&mut self, expression: &Expression, each: &For) -> Flow {
        let (iterated, outer) = (self.flow(&expression.part(each.collection)), self.scope.len());
        self.scope.extend(each.key_name.as_ref().map(|name| (name.text.clone(), iterated.key(self.space))));
        self.scope.push((each.value_name.text.clone(), iterated.element(self.space)));
        let mut read = |id: Option<ExprId>| id.map(|id| self.flow(&expression.part(id))).unwrap_or_default();
        let (keys, elements, _) = (read(each.key), read(Some(each.value)), read(each.filter));
        self.scope.truncate(outer);
        self.note_parser(expression.ast.span(each.collection), iterated.only_pieces());
        self.hazards.plain_keys.extend(each.key.map(|key| expression.ast.span(key)).zip(keys.only_part()));
        let elements = if each.grouped { Flow::of_elements(elements) } else { elements };
        Built { keys, elements, iterated, ..Built::default() }.into()
    }

    fn binary(&mut self, op: BinaryOp, left: &Expression, right: &Expression) -> Flow {
        let (left_flow, right_flow) = (self.flow(left), self.flow(right));
        match op {
            BinaryOp::And | BinaryOp::Or => Flow::default(),
            BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply | BinaryOp::Divide | BinaryOp::Remainder => {
                self.mingle(&[left_flow, right_flow])
            }
            _ => {
                self.compare((&left_flow, Some(left)), (&right_flow, Some(right)));
                Flow::default()
            }
        }
    }

    /// Notes values that are used together or for each other, which is no rule about either. Gives them all.
    fn mingle(&mut self, flows: &[Flow]) -> Flow {
        let was_rule = std::mem::take(&mut self.is_rule);
        flows.windows(2).for_each(|pair| self.compare((&pair[0], None), (&pair[1], None)));
        self.is_rule = was_rule;
        flows.iter().cloned().collect()
    }

    fn compare(&mut self, left: Side, right: Side) {
        self.expect(left.0, Relation::Value, right);
        self.expect(right.0, Relation::Value, left);
    }

    /// Gives each part behind `subject` a clue for each thing that `other` may be.
    fn expect(&mut self, subject: &Flow, relation: Relation, other: Side) {
        let target = |source: &Source| match (source, relation) {
            (Source::Part(part), _) => Some((*part, relation)),
            (Source::Length(part), Relation::Value) => Some((*part, Relation::Length)),
            (Source::Text(part) | Source::Piece(part), Relation::Value) => Some((*part, Relation::Infix)),
            (Source::Text(part) | Source::Piece(part), _) => Some((*part, relation)),
            _ => None,
        };
        let targets: Vec<_> = subject.sources().iter().filter_map(target).collect();
        if targets.is_empty() {
            return;
        }
        let operand = |source: &Source| match source {
            Source::Constant(value) => Some(Operand::Constant(value.clone())),
            Source::Part(part) => Some(Operand::Part(*part)),
            Source::Length(part) => Some(Operand::Length(*part)),
            _ => None,
        };
        let operands = match other.1.and_then(|expression| self.question(expression)) {
            Some(question) => vec![question],
            None => other.0.sources().iter().filter_map(operand).collect(),
        };
        for (part, relation) in targets {
            // A child's rule about what was decoded from a text says nothing of the form of that text.
            let is_rule = self.is_rule && (self.path == PathId::ROOT || subject.pieces().all(|piece| piece != part));
            for operand in operands.iter().cloned() {
                self.clues.add(part, Clue { relation, operand, is_rule });
            }
        }
    }

    /// An operand that the root module computes from variables and locals alone.
    fn question(&mut self, expression: &Expression) -> Option<Operand> {
        let (ast, id) = (&expression.ast, expression.ast.unwrapped(expression.id));
        let is_computed = matches!(ast[id], Expr::Call(_) | Expr::Template(_) | Expr::Binary(..) | Expr::For(_));
        if !is_computed || !self.can_ask || self.path != PathId::ROOT || self.is_concealed(expression.span()) {
            return None;
        }
        let is_global = |root: &str| matches!(root, "var" | "local") && self.bound(root).is_none();
        if !ast.free_names(id).iter().all(|name| is_global(&name.root)) {
            return None;
        }
        self.clues.questions.push(expression.clone());
        Some(Operand::Question(self.clues.questions.len() - 1))
    }

    fn note_parser(&mut self, span: Span, parts: impl Iterator<Item = PartId>) {
        let texts = parts.filter(|&part| matches!(self.space[part].kind, Kind::String | Kind::Any));
        self.hazards.parsers.extend(texts.map(|part| (span, part)));
    }
}

/// Adds the parts that a list lacks, while it has room.
fn note(list: &mut Vec<PartId>, parts: &[PartId]) {
    for part in parts {
        if list.len() < MOST_READ && !list.contains(part) {
            list.push(*part);
        }
    }
}

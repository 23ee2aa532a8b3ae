//! Derives the expressions that the VM is asked, by copying parts of a condition into a tree of their own.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use arcstr::ArcStr;
use foldhash::HashMap;
use hclvm_vm::builtins::Function;
use hclvm_vm::stack;

use super::oracle::Ask;
use super::term::{ExprKey, SPLAT_ITEM, Term, name_of};
use crate::config::Expression;
use crate::syntax::ast::{Ast, Call, Expr, ExprId, For, Ident};

/// For each expression, the names in it that none of its own loops bind.
#[derive(Default)]
pub(super) struct FreeNames(RefCell<HashMap<ExprKey, Rc<[ArcStr]>>>);

impl FreeNames {
    pub fn of(&self, ast: &Ast, id: ExprId) -> Rc<[ArcStr]> {
        let key = (ast.span(id).file, id);
        if let Some(known) = self.0.borrow().get(&key) {
            return known.clone();
        }
        let mut names: Vec<ArcStr> = name_of(&ast[id]).map(ArcStr::from).into_iter().collect();
        ast[id].for_each_child(|child| {
            let (inner, bound) = (stack::ensure(|| self.of(ast, child)), bound_in(&ast[id], child));
            names.extend(inner.iter().filter(|name| !bound.contains(name)).cloned());
        });
        names.sort();
        names.dedup();
        self.0.borrow_mut().entry(key).or_insert(names.into()).clone()
    }
}

/// The names that an expression binds for one of its children.
pub(super) fn bound_in(parent: &Expr, child: ExprId) -> Vec<ArcStr> {
    match parent {
        Expr::Splat { each, .. } if *each == child => vec![SPLAT_ITEM],
        _ => parent.loop_variables(child).cloned().collect(),
    }
}

/// An expression to compile, and the parts of the original whose values it takes as the names `#0`, `#1`...
pub(super) struct Question {
    pub expression: Expression,
    pub holes: Vec<ExprId>,
}

impl Question {
    /// With `has_holes`, the costly parts that no loop variable reaches are left out, to be computed only once.
    pub fn new(term: &Term, ask: Ask, has_holes: bool, free: &FreeNames) -> Self {
        let mut copier = Copier { term, free, has_holes, ast: Ast::default(), inner: Vec::new(), holes: Vec::new() };
        let id = match (ask, term.as_for()) {
            (Ask::Value, _) | (_, None) => copier.node(term.id),
            (_, Some(each)) => copier.column(each, ask),
        };
        Self { expression: Expression::new(Arc::new(copier.ast), id), holes: copier.holes }
    }

    pub fn hole_name(number: usize) -> ArcStr {
        arcstr::format!("#{number}")
    }
}

struct Copier<'a> {
    term: &'a Term,
    free: &'a FreeNames,
    has_holes: bool,
    ast: Ast,
    /// The names bound between the term and what is being copied.
    inner: Vec<ArcStr>,
    holes: Vec<ExprId>,
}

impl Copier<'_> {
    /// The term's loop, giving something else for each element.
    fn column(&mut self, each: &For, ask: Ask) -> ExprId {
        let collection = self.child(self.term.id, each.collection);
        let mut copy = |id: Option<ExprId>| id.map(|id| self.child(self.term.id, id));
        let (value, filter) = match ask {
            Ask::Kept => {
                let condition = copy(each.filter).unwrap_or_else(|| self.push(Expr::Bool(true)));
                let [then, otherwise] = [true, false].map(|value| self.push(Expr::Bool(value)));
                (self.push(Expr::Conditional { condition, then, otherwise }), None)
            }
            Ask::Keys => {
                let [key, filter] = [each.key, each.filter].map(copy);
                (self.push(Expr::Template(key.into_iter().collect())), filter)
            }
            Ask::Part(part) => {
                let part = copy(Some(part)).into_iter().collect();
                let attempts = [self.push(Expr::Tuple(part)), self.push(Expr::Null)];
                (self.call(Function::Try, &attempts), None)
            }
            Ask::Succeeds | Ask::Value => {
                let [key, value, filter] = [each.key, Some(each.value), each.filter].map(copy);
                (self.can(key, value, filter), None)
            }
        };
        self.push(Expr::For(Box::new(For { collection, key: None, value, grouped: false, filter, ..each.clone() })))
    }

    /// `can([for _ in [null] : [key, value] if filter])`, or less where that will do.
    fn can(&mut self, key: Option<ExprId>, value: Option<ExprId>, filter: Option<ExprId>) -> ExprId {
        let value_name = Ident { text: "#".into(), span: self.term.span() };
        let mut value = match (key, value) {
            (None, Some(value)) => value,
            _ => self.push(Expr::Tuple(key.into_iter().chain(value).collect())),
        };
        if filter.is_some() {
            let null = self.push(Expr::Null);
            let collection = self.push(Expr::Tuple([null].into()));
            let once = For { key_name: None, value_name, collection, key: None, value, grouped: false, filter };
            value = self.push(Expr::For(Box::new(once)));
        }
        self.call(Function::Can, &[value])
    }

    fn call(&mut self, function: Function, args: &[ExprId]) -> ExprId {
        let name = Ident { text: function.name().into(), span: self.term.span() };
        self.push(Expr::Call(Box::new(Call { name, function: Some(function), args: args.into(), expand_last: false })))
    }

    fn push(&mut self, expr: Expr) -> ExprId {
        self.ast.push(expr, self.term.span())
    }

    fn node(&mut self, id: ExprId) -> ExprId {
        let source = self.term.ast();
        let copy = match &source[id] {
            Expr::SplatItem if !self.inner.contains(&SPLAT_ITEM) => Expr::Name(SPLAT_ITEM),
            expr => expr.map_children(|child| self.child(id, child)),
        };
        self.ast.push(copy, source.span(id))
    }

    fn child(&mut self, parent: ExprId, id: ExprId) -> ExprId {
        let (source, outside) = (self.term.ast(), self.inner.len());
        self.inner.extend(bound_in(&source[parent], id));
        let copy = if self.is_hole(id) {
            self.holes.push(id);
            self.ast.push(Expr::Name(Question::hole_name(self.holes.len() - 1)), source.span(id))
        } else {
            stack::ensure(|| self.node(id))
        };
        self.inner.truncate(outside);
        copy
    }

    fn is_hole(&self, id: ExprId) -> bool {
        let is_variable = |name: &ArcStr| self.inner.contains(name) || self.term.frame.find(name).is_some();
        self.has_holes
            && matches!(self.term.ast()[id], Expr::Call(_) | Expr::For(_) | Expr::Splat { .. })
            && !self.free.of(self.term.ast(), id).iter().any(is_variable)
    }
}

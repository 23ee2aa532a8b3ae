//! One expression under lint, with its traces.

use std::cell::OnceCell;

use hclvm_vm::builtins::Function;
use hclvm_vm::source::Span;

use super::lineage::Lineage;
use super::omission::Omission;
use super::place::{Place, Role};
use super::provenance::{self, Omissions, Provenance, Scope, Selector};
use super::trace::{Assumptions, Inputs, Trace, Tracing, Visit};
use super::{Finding, uses};
use crate::config::{Expression, Item};
use crate::syntax::Occurrences;
use crate::syntax::ast::{Ast, BinaryOp, Expr, ExprId};

pub(super) struct Subject<'a> {
    pub tracing: &'a Tracing<'a>,
    pub expression: &'a Expression,
    pub ast: &'a Ast,
    pub role: Role,
    pub place: &'a Place<'a>,
    /// What holds for all inputs. Its visits are sorted by expression.
    pub general: Trace,
    /// What happens without each part that may be left out, and whose null could matter here.
    pub omitted: Vec<Omitted>,
    lineage: OnceCell<Lineage>,
    occurrences: OnceCell<Occurrences<'a>>,
}

pub(super) struct Omitted {
    pub omission: Omission,
    pub trace: Trace,
}

impl<'a> Subject<'a> {
    pub fn new(tracing: &'a Tracing<'a>, expression: &'a Expression, role: Role, place: &'a Place<'a>) -> Self {
        tracing.renew_budget();
        let trace = |inputs: Inputs| {
            let trace = tracing.trace(expression, &place.repeats, &inputs, &Assumptions::default());
            if matches!(place.owner, Some(Item::Local(_))) && !tracing.is_spent() {
                tracing.define(expression, &inputs, &trace);
            }
            trace
        };
        let mut general = trace(Inputs::Any);
        general.visits.sort_by_key(|visit| visit.id);
        let (ast, (omitted, lineage, occurrences)) = (&*expression.ast, Default::default());
        let mut subject = Self { tracing, expression, ast, role, place, general, omitted, lineage, occurrences };
        if !place.is_test && !subject.general.reach.variables.is_empty() {
            for omission in uses::omissions(&subject) {
                subject.omitted.push(Omitted { trace: trace(Inputs::Without(omission.clone())), omission });
            }
        }
        subject
    }

    /// Traces it again.
    pub fn retrace(&self, inputs: &Inputs, assumed: &Assumptions) -> Trace {
        self.tracing.trace(self.expression, &self.place.repeats, inputs, assumed)
    }

    /// The general visits of an expression: none in dead code, and one for each element in a loop over constants.
    pub fn visits(&self, id: ExprId) -> impl Iterator<Item = &Visit> {
        let (id, visits) = (self.ast.unwrapped(id), &self.general.visits);
        visits[visits.partition_point(|visit| visit.id < id)..].iter().take_while(move |visit| visit.id == id)
    }

    /// What lies around each of its parts.
    pub fn lineage(&self) -> &Lineage {
        self.lineage.get_or_init(|| Lineage::of(self.ast, self.expression.id))
    }

    /// Each of its parts that is the same as `id`, with `id` among them.
    pub fn occurrences(&self, id: ExprId) -> impl Iterator<Item = ExprId> {
        self.occurrences.get_or_init(|| Occurrences::within(self.ast, self.expression.id)).of(id)
    }

    /// Where the value of `id` comes from, or the part of it that `within` selects.
    pub fn provenance(&self, id: ExprId, within: &[Selector<'a>]) -> Provenance<'a> {
        self.in_scope(id, |scope| provenance::of(self.tracing.module, scope, id, within))
    }

    /// The omissions in the [`provenance`](Self::provenance) of all of `id`. Each dotted name is searched for once.
    pub fn omissions(&self, id: ExprId) -> Omissions {
        self.in_scope(id, |scope| {
            let search = || provenance::of(self.tracing.module, scope, id, &[]).omissions;
            match scope.meaning(id) {
                Some(meaning) => self.tracing.omissions.borrow_mut().entry(meaning).or_insert_with(search).clone(),
                None => search(),
            }
        })
    }

    fn in_scope<T>(&self, id: ExprId, read: impl FnOnce(Scope<'_, 'a>) -> T) -> T {
        read(Scope { ast: self.ast, loops: &self.lineage().loops(self.ast, id), repeats: &self.place.repeats })
    }

    /// What `judge` finds in an expression, provided that it finds something in every visit.
    pub fn in_every_visit(&self, id: ExprId, judge: impl Fn(&Visit) -> Option<Finding>) -> Option<Finding> {
        self.visits(id).map(judge).reduce(|first, next| Some(first?.agreeing_with(&next?)))?
    }

    /// Each expression that is not dead code.
    pub fn live(&self) -> impl Iterator<Item = ExprId> {
        self.general.visits.chunk_by(|a, b| a.id == b.id).map(|same| same[0].id)
    }

    pub fn span(&self, id: ExprId) -> Span {
        self.ast.span(id)
    }

    pub fn text(&self, id: ExprId) -> &'a str {
        self.tracing.sources.snippet(self.span(id))
    }

    /// The text of an expression, such that an operator or a step after it applies to all of it.
    pub fn term(&self, id: ExprId) -> String {
        match self.ast[id] {
            Expr::Conditional { .. } | Expr::Binary(..) | Expr::Unary(..) | Expr::Splat { .. } => {
                format!("({})", self.text(id))
            }
            _ => self.text(id).to_owned(),
        }
    }

    /// An expression for use in a sentence: its text if that is short, or else `otherwise`.
    pub fn quote(&self, id: ExprId, otherwise: &str) -> String {
        const LONGEST: usize = 60;
        let text = self.text(id);
        if text.len() > LONGEST || text.contains('\n') { otherwise.to_owned() } else { format!("`{text}`") }
    }

    /// An operation that is to replace `id`, in parentheses unless it stands alone.
    pub fn enclosed(&self, id: ExprId, operation: String) -> String {
        let stands_alone = match self.lineage().ancestors(id).next().map(|(parent, _)| &self.ast[parent]) {
            // A `?:` there would be followed by a second colon.
            Some(Expr::For(each)) if each.collection == id => false,
            Some(Expr::Parens(_) | Expr::Interpolation(_) | Expr::Call(_) | Expr::Tuple(_) | Expr::For(_)) => true,
            // Outside brackets, a line break would end the argument.
            None | Some(Expr::Object(_)) => !operation.contains('\n'),
            Some(_) => false,
        };
        if stands_alone { operation } else { format!("({operation})") }
    }

    /// Whether `id` is the literal `null`.
    pub fn is_null(&self, id: ExprId) -> bool {
        matches!(self.ast[self.ast.unwrapped(id)], Expr::Null)
    }

    /// The operator and the `x` of `x == null` or `x != null`.
    pub fn null_test(&self, id: ExprId) -> Option<(BinaryOp, ExprId)> {
        let Expr::Binary(op @ (BinaryOp::Equal | BinaryOp::NotEqual), left, right) = self.ast[id] else { return None };
        let (tested, _) = [(left, right), (right, left)].into_iter().find(|&(_, other)| self.is_null(other))?;
        Some((op, self.ast.unwrapped(tested)))
    }

    /// The call that `id` is.
    pub fn call(&self, id: ExprId) -> Option<(Function, &'a [ExprId])> {
        self.ast.call(id)
    }
}

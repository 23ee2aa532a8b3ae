//! Questions about a tree. Every pass asks them here, and none reads the source text to answer one.

use arcstr::ArcStr;
use hclvm_vm::builtins::Function;
use hclvm_vm::source::Span;
use smallvec::SmallVec;

use super::ast::{Ast, BinaryOp, Expr, ExprId};
use super::{Step, steps};

/// A name that no loop of its own expression binds, with the steps after it.
#[derive(Clone, Debug)]
pub struct FreeName {
    /// The name.
    pub root: ArcStr,
    /// Where it is.
    pub span: Span,
    /// Every attribute and index after it.
    pub steps: SmallVec<[Step; 4]>,
}

impl FreeName {
    /// The `x` of `var.x`.
    pub fn attribute(&self) -> Option<&ArcStr> {
        self.steps.first()?.key.as_name()
    }
}

impl Ast {
    /// An expression and everything in it, in source order.
    pub fn descendants(&self, root: ExprId) -> impl Iterator<Item = ExprId> {
        let mut pending = vec![root];
        std::iter::from_fn(move || {
            let id = pending.pop()?;
            let first = pending.len();
            self[id].for_each_child(|child| pending.push(child));
            pending[first..].reverse();
            Some(id)
        })
    }

    /// The function and arguments of a call with no `...`.
    pub fn call(&self, id: ExprId) -> Option<(Function, &[ExprId])> {
        match &self[self.unwrapped(id)] {
            Expr::Call(call) if !call.expand_last => Some((call.function?, &call.args)),
            _ => None,
        }
    }

    /// The two names of `root.name`.
    pub fn dotted_pair(&self, id: ExprId) -> Option<(&ArcStr, &ArcStr)> {
        match &self[self.unwrapped(id)] {
            Expr::Attr(target, name) if let Expr::Name(root) = &self[*target] => Some((root, &name.text)),
            _ => None,
        }
    }

    /// The operands of a chain of one operator, in order: `a`, `(b || c)` and `d` for `a && (b || c) && d`.
    pub fn chain(&self, root: ExprId, op: BinaryOp) -> Vec<ExprId> {
        let (mut pending, mut operands) = (vec![root], Vec::new());
        while let Some(id) = pending.pop() {
            match self[self.unwrapped(id)] {
                Expr::Binary(link, left, right) if link == op => pending.extend([right, left]),
                _ => operands.push(id),
            }
        }
        operands
    }

    /// The references of an expression, in source order.
    pub fn free_names(&self, root: ExprId) -> Vec<FreeName> {
        let mut found = Vec::new();
        // Each expression waits with its parent, and the number of loop variables that the parent sees.
        let (mut pending, mut bound) = (vec![(root, root, 0)], Vec::new());
        while let Some((id, parent, visible)) = pending.pop() {
            bound.truncate(visible);
            if id != parent {
                bound.extend(self[parent].loop_variables(id));
            }
            let (first, (start, steps)) = (pending.len(), steps(self, id));
            let mut visit = |child, parent| pending.push((child, parent, bound.len()));
            match self.call(start) {
                // Its second argument is a type.
                Some((Function::Convert, &[value, _])) => visit(value, start),
                _ => self[start].for_each_child(|child| visit(child, start)),
            }
            for step in &steps {
                if let Expr::Index(_, key) = self[step.id] {
                    visit(key, step.id);
                }
            }
            pending[first..].reverse();
            if let Expr::Name(name) = &self[start]
                && !bound.contains(&name)
            {
                found.push(FreeName { root: name.clone(), span: self.span(start), steps });
            }
        }
        found
    }

    /// Whether two expressions are the same, whatever their layout, parentheses and spelling of functions.
    pub fn is_same(&self, id: ExprId, other: &Ast, other_id: ExprId) -> bool {
        let (mut own_pending, mut other_pending): (SmallVec<[_; 8]>, SmallVec<[_; 8]>) = Default::default();
        own_pending.push(id);
        other_pending.push(other_id);
        while let Some((own, theirs)) = own_pending.pop().zip(other_pending.pop()) {
            let (own, theirs) = (&self[self.unwrapped(own)], &other[other.unwrapped(theirs)]);
            if !own.is_same_node(theirs) {
                return false;
            }
            own.for_each_child(|child| own_pending.push(child));
            theirs.for_each_child(|child| other_pending.push(child));
            if own_pending.len() != other_pending.len() {
                return false;
            }
        }
        true
    }

    /// Each place in `root` that [is the same](Self::is_same) as `wanted`.
    pub fn occurrences(&self, root: ExprId, wanted: ExprId) -> impl Iterator<Item = ExprId> {
        self.descendants(root).filter(move |&id| self.unwrapped(id) == id && self.is_same(id, self, wanted))
    }
}

impl Expr {
    /// The names that this expression binds for one of its children.
    pub fn loop_variables(&self, child: ExprId) -> impl Iterator<Item = &ArcStr> {
        let each = match self {
            Self::For(each) if each.collection != child => Some(each),
            _ => None,
        };
        each.into_iter().flat_map(|each| each.key_name.iter().chain([&each.value_name])).map(|name| &name.text)
    }

    /// Whether two nodes agree in all but their children.
    fn is_same_node(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Bool(own), Self::Bool(other)) => own == other,
            (Self::Data(own), Self::Data(other)) => own == other,
            (Self::Number(own), Self::Number(other)) => own.equals(other),
            (Self::String(own) | Self::BareKey(own), Self::String(other) | Self::BareKey(other))
            | (Self::Name(own), Self::Name(other)) => own == other,
            (Self::Attr(_, own), Self::Attr(_, other)) => own.text == other.text,
            (Self::Unary(own, _), Self::Unary(other, _)) => own == other,
            (Self::Binary(own, ..), Self::Binary(other, ..)) => own == other,
            (Self::Call(own), Self::Call(other)) => {
                (own.function, own.expand_last) == (other.function, other.expand_last)
                    && (own.function.is_some() || own.name.text == other.name.text)
            }
            (Self::For(own), Self::For(theirs)) => {
                self.loop_variables(own.value).eq(other.loop_variables(theirs.value))
                    && (own.key.is_some(), own.grouped) == (theirs.key.is_some(), theirs.grouped)
            }
            (Self::Invalid, _) => false,
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::parse_expression;

    #[test]
    fn layout_and_spelling_make_no_difference() {
        let cases = [
            ("var.n>0", "(var.n > 0.0)", true),
            ("core::upper(a)", "upper(\n a,\n)", true),
            ("{ a = 1 }", r#"{ "a" : 1 }"#, true),
            ("var.n > 1", "var.n > 100", false),
            ("[a, [b]]", "[[a], b]", false),
            ("f(a)", "g(a)", false),
            ("[for a in x : a]", "[for b in x : a]", false),
            ("[for a in x : a if a]", "{for a in x : a => a}", false),
        ];
        for (left, right, is_same) in cases {
            let mut ast = Ast::default();
            let [own, other] = [left, right].map(|text| parse_expression(&mut ast, Default::default(), text).root);
            assert_eq!(ast.is_same(own, &ast, other), is_same, "{left} and {right}");
        }
    }

    #[test]
    fn loop_variables_and_types_are_not_free() {
        let (mut ast, text) = (Ast::default(), "[[for a, b in a.x : b[c] if a], b, convert(d, string)]");
        let root = parse_expression(&mut ast, Default::default(), text).root;
        assert_eq!(Vec::from_iter(ast.free_names(root).into_iter().map(|name| name.root)), ["a", "c", "b", "d"]);
    }
}

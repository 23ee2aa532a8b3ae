//! What lies around each part of an expression. The tree itself only leads down.

use hclvm_vm::builtins::Function;
use smallvec::SmallVec;

use crate::syntax::ast::{Ast, Expr, ExprId, For};

/// One link for each part, sorted by its id.
pub(super) struct Lineage(Vec<Link>);

#[derive(Clone, Copy)]
struct Link {
    id: ExprId,
    parent: Option<ExprId>,
    /// The nearest `for` whose variables it can see.
    binder: Option<ExprId>,
    is_caught: bool,
}

impl Lineage {
    pub fn of(ast: &Ast, root: ExprId) -> Self {
        let (mut links, mut done) = (vec![Link { id: root, parent: None, binder: None, is_caught: false }], 0);
        while let Some(&parent) = links.get(done) {
            let node = &ast[parent.id];
            node.for_each_child(|id| {
                let binds = matches!(node, Expr::For(each) if each.collection != id);
                let binder = if binds { Some(parent.id) } else { parent.binder };
                links.push(Link {
                    id,
                    parent: Some(parent.id),
                    binder,
                    is_caught: parent.is_caught || catches(node, id),
                });
            });
            done += 1;
        }
        links.sort_unstable_by_key(|link| link.id);
        Self(links)
    }

    fn link(&self, id: ExprId) -> &Link {
        &self.0[self.0.binary_search_by_key(&id, |link| link.id).expect("it is a part of the expression")]
    }

    /// The expressions around `id`, from the nearest out, each with its child that leads to `id`.
    pub fn ancestors(&self, id: ExprId) -> impl Iterator<Item = (ExprId, ExprId)> {
        let above = |child| Some((self.link(child).parent?, child));
        std::iter::successors(above(id), move |&(parent, _)| above(parent))
    }

    /// The `for` expressions whose variables `id` can see, the innermost last.
    pub fn loops<'a>(&self, ast: &'a Ast, id: ExprId) -> SmallVec<[&'a For; 4]> {
        let binders = std::iter::successors(self.link(id).binder, |&binder| self.link(binder).binder);
        let as_loop = |binder| if let Expr::For(each) = &ast[binder] { Some(&**each) } else { None };
        let mut loops: SmallVec<_> = binders.filter_map(as_loop).collect();
        loops.reverse();
        loops
    }

    /// Whether `can` or `try` catches the errors of `id`.
    pub fn is_caught(&self, id: ExprId) -> bool {
        self.link(id).is_caught
    }
}

fn catches(node: &Expr, child: ExprId) -> bool {
    match node {
        Expr::Call(call) if call.function == Some(Function::Try) => call.args.last() != Some(&child),
        Expr::Call(call) => call.function == Some(Function::Can),
        _ => false,
    }
}

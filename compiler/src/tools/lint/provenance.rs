//! Which declared parts of variables an expression may stand for.
//!
//! The search goes backwards from a use, through locals, loops and the functions that only rearrange their arguments.
//! It chooses the few omissions that are worth a trace of their own, and it tells when a value is never null.

use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::quality::FixedState;
use hclvm_vm::builtins::Function;
use hclvm_vm::id::Id;
use hclvm_vm::source::FileId;
use hclvm_vm::types::{Constraint, Form};
use hclvm_vm::value::Value;
use smallvec::SmallVec;

use super::omission::{Omission, Path, default_of};
use super::place::Repeat;
use crate::config::{Module, Variable};
use crate::syntax::ast::{Ast, Expr, ExprId, For};
use crate::syntax::steps;

/// One step into a value.
#[derive(Clone, Copy)]
pub(super) enum Selector<'a> {
    Name(&'a str),
    /// Any element or attribute.
    Any,
}

impl<'a> Selector<'a> {
    /// What the key of an index, of an entry or of `lookup` selects.
    pub fn of_key(ast: &'a Ast, key: ExprId) -> Self {
        match &ast[key] {
            Expr::String(name) | Expr::BareKey(name) => Self::Name(name),
            _ => Self::Any,
        }
    }

    fn admits(self, name: &str) -> bool {
        match self {
            Self::Name(own) => own == name,
            Self::Any => true,
        }
    }
}

/// The steps that are still to be taken: the next one, and the rest. Each lives in the call that added it.
#[derive(Clone, Copy)]
struct Selectors<'s, 'a>(Option<(Selector<'a>, &'s Selectors<'s, 'a>)>);

impl<'a> Selectors<'_, 'a> {
    fn preceded_by(&self, first: Selector<'a>) -> Selectors<'_, 'a> {
        Selectors(Some((first, self)))
    }

    /// Calls `take` with all of `first` and then these, since the longer list lives on the stack.
    fn preceded_by_all(&self, first: &[Selector<'a>], take: &mut dyn FnMut(&Selectors<'_, 'a>)) {
        match first.split_last() {
            Some((&last, before)) => self.preceded_by(last).preceded_by_all(before, take),
            None => take(self),
        }
    }
}

pub(super) type Omissions = SmallVec<[Omission; 1]>;

/// All that a value may come from.
#[derive(Default)]
pub(super) struct Provenance<'a> {
    /// The parts that are null when they are left out.
    pub omissions: Omissions,
    /// The parts that are never null, each with its default if it has one.
    pub never_null: SmallVec<[(Omission, Option<&'a Value>); 1]>,
    /// It may be something else as well, or the search gave up.
    pub is_open: bool,
}

impl Provenance<'_> {
    pub fn is_never_null(&self) -> bool {
        !self.is_open && self.omissions.is_empty() && !self.never_null.is_empty()
    }
}

/// What the names of an expression mean.
#[derive(Clone, Copy)]
pub(super) struct Scope<'s, 'a> {
    pub ast: &'a Ast,
    /// The `for` expressions around it, the innermost last.
    pub loops: &'s [&'a For],
    pub repeats: &'s [Repeat<'a>],
}

/// What a dotted name stands for: the collection of the loop or block that binds its root, and a digest of its names.
pub(super) type Meaning = (Option<(FileId, ExprId)>, u64);

impl Scope<'_, '_> {
    /// The meaning of an expression, if it is a dotted name.
    pub fn meaning(&self, mut id: ExprId) -> Option<Meaning> {
        let mut names = FixedState::default().build_hasher();
        while let Expr::Attr(target, name) = &self.ast[id] {
            name.text.hash(&mut names);
            id = *target;
        }
        let Expr::Name(root) = &self.ast[id] else { return None };
        root.hash(&mut names);
        let of_loop = self.loops.iter().rfind(|each| binds(each, root)).map(|each| (self.ast, each.collection));
        let of_block = self.repeats.iter().rfind(|it| it.name() == Some(root)).map(|it| it.expression());
        let collection = of_loop.or(of_block.map(|it| (&*it.ast, it.id)));
        Some((collection.map(|(ast, id)| (ast.span(id).file, id)), names.finish()))
    }
}

/// Whether a loop has a variable of this name.
fn binds(each: &For, name: &str) -> bool {
    each.value_name.text == name || each.key_name.as_ref().is_some_and(|key| key.text == name)
}

/// Where the value of `id` comes from, or the part of it that `within` selects.
pub(super) fn of<'a>(module: &'a Module, scope: Scope<'_, 'a>, id: ExprId, within: &[Selector<'a>]) -> Provenance<'a> {
    let mut search = Search { module, found: Provenance::default(), steps_left: Search::STEPS };
    Selectors(None).preceded_by_all(within, &mut |path| search.expression(scope, id, path));
    search.found
}

struct Search<'a> {
    module: &'a Module,
    found: Provenance<'a>,
    steps_left: usize,
}

impl<'a> Search<'a> {
    /// This bounds the depth of the search as well as its time.
    const STEPS: usize = 400;

    fn expression(&mut self, scope: Scope<'_, 'a>, id: ExprId, path: &Selectors<'_, 'a>) {
        if self.steps_left == 0 {
            self.found.is_open = true;
            return;
        }
        self.steps_left -= 1;
        let ast = scope.ast;
        match (&ast[ast.unwrapped(id)], path.0) {
            (Expr::Name(name), _) => self.name(scope, name, path),
            (Expr::Attr(target, name), _) => {
                self.expression(scope, *target, &path.preceded_by(Selector::Name(&name.text)))
            }
            (Expr::Index(target, key), _) => {
                self.expression(scope, *target, &path.preceded_by(Selector::of_key(ast, *key)))
            }
            (Expr::Conditional { then, otherwise, .. }, _) => self.all(scope, &[*then, *otherwise], path),
            (Expr::Call(call), _) if let Some(function) = call.function => match call.args[..] {
                [list] if call.expand_last => self.call(scope, function, &[list], &path.preceded_by(Selector::Any)),
                _ if call.expand_last => self.found.is_open = true,
                _ => self.call(scope, function, &call.args, path),
            },
            (Expr::Tuple(_), Some((Selector::Name(_), _))) => {}
            (Expr::For(each), Some((Selector::Name(_), _))) if each.key.is_none() => {}
            (Expr::Tuple(items), Some((_, rest))) => self.all(scope, items, rest),
            (Expr::Object(entries), Some((wanted, rest))) => {
                for &(key, value) in entries {
                    if !matches!(Selector::of_key(ast, key), Selector::Name(name) if !wanted.admits(name)) {
                        self.expression(scope, value, rest);
                    }
                }
            }
            (Expr::For(each), Some((_, rest))) => {
                let loops: SmallVec<[_; 4]> = scope.loops.iter().copied().chain([&**each]).collect();
                match rest.0 {
                    _ if !each.grouped => self.expression(Scope { loops: &loops, ..scope }, each.value, rest),
                    Some((_, rest)) => self.expression(Scope { loops: &loops, ..scope }, each.value, rest),
                    None => self.found.is_open = true,
                }
            }
            (Expr::Splat { source, each }, Some((_, rest))) => {
                let selectors = splat_selectors(ast, *each);
                self.steps_left = self.steps_left.saturating_sub(selectors.len());
                rest.preceded_by_all(&selectors, &mut |path| {
                    // What is no sequence is its own only element.
                    self.expression(scope, *source, path);
                    self.expression(scope, *source, &path.preceded_by(Selector::Any));
                });
            }
            _ => self.found.is_open = true,
        }
    }

    fn all(&mut self, scope: Scope<'_, 'a>, ids: &[ExprId], path: &Selectors<'_, 'a>) {
        ids.iter().for_each(|&id| self.expression(scope, id, path));
    }

    fn call(&mut self, scope: Scope<'_, 'a>, function: Function, args: &[ExprId], path: &Selectors<'_, 'a>) {
        use Function::*;
        match (function, args, path.0) {
            (Try | ToBool | ToNumber | ToString | ToList | ToSet | ToMap | Sensitive | NonSensitive, ..) => {
                self.all(scope, args, path);
            }
            (Coalesce | CoalesceList | Merge | Concat | Distinct | Reverse | SetUnion, _, Some(_)) => {
                self.all(scope, args, path);
            }
            (Values | Slice, _, Some((Selector::Name(_), _))) => {}
            (Values | Slice, &[from, ..], Some((_, rest))) | (ZipMap, &[_, from], Some((_, rest))) => {
                self.expression(scope, from, &rest.preceded_by(Selector::Any));
            }
            (Lookup, &[object, key, ref fallback @ ..], _) => {
                self.expression(scope, object, &path.preceded_by(Selector::of_key(scope.ast, key)));
                self.all(scope, fallback, path);
            }
            (Element | One, &[list, ..], _) => {
                // `one([])` is null.
                self.found.is_open = true;
                self.expression(scope, list, &path.preceded_by(Selector::Any));
            }
            (Flatten, &[list], Some(_)) => {
                const DEEPEST: usize = 4;
                self.found.is_open = true;
                for depth in 0..DEEPEST {
                    path.preceded_by_all(&[Selector::Any; DEEPEST][..depth], &mut |path| {
                        self.expression(scope, list, path)
                    });
                }
            }
            _ => self.found.is_open = true,
        }
    }

    fn name(&mut self, scope: Scope<'_, 'a>, name: &str, path: &Selectors<'_, 'a>) {
        if let Some(at) = scope.loops.iter().rposition(|each| binds(each, name)) {
            let (each, outside) = (scope.loops[at], Scope { loops: &scope.loops[..at], ..scope });
            if each.key_name.as_ref().is_some_and(|key| key.text == name) {
                self.found.is_open = true;
            } else {
                self.expression(outside, each.collection, &path.preceded_by(Selector::Any));
            }
            return;
        }
        let repeat = scope.repeats.iter().rposition(|repeat| repeat.name() == Some(name));
        match (repeat, name, path.0) {
            (Some(at), _, Some((Selector::Name("value"), rest))) => {
                let collection = scope.repeats[at].expression();
                let outside = Scope { ast: &collection.ast, loops: &[], repeats: &scope.repeats[..at] };
                self.expression(outside, collection.id, &rest.preceded_by(Selector::Any));
            }
            (None, "local", Some((Selector::Name(name), rest))) if let Some(local) = self.module.locals.named(name) => {
                self.expression(Scope { ast: &local.value.ast, loops: &[], repeats: &[] }, local.value.id, rest);
            }
            (None, "var", Some((Selector::Name(name), rest)))
                if let Some(id) = self.module.variables.position(name) =>
            {
                self.variable(id, rest);
            }
            _ => self.found.is_open = true,
        }
    }

    fn variable(&mut self, id: Id<Variable>, path: &Selectors<'_, 'a>) {
        let (variable, whole) = (&self.module.variables[id], Omission { variable: id, path: Path::new() });
        if path.0.is_some() {
            self.declared(&variable.constraint, &whole, path);
        } else if variable.default.as_ref().is_some_and(Value::is_null) {
            self.found.omissions.push(whole);
        } else if variable.nullable {
            self.found.is_open = true;
        } else {
            self.found.never_null.push((whole, variable.default.as_ref()));
        }
    }

    /// Follows `path` into the type of the part `at`.
    fn declared(&mut self, constraint: &'a Constraint, at: &Omission, path: &Selectors<'_, 'a>) {
        let Some((wanted, rest)) = path.0 else {
            self.found.is_open = true;
            return;
        };
        match constraint.form() {
            Form::List(element) | Form::Set(element) if matches!(wanted, Selector::Any) => {
                self.declared(element, &at.then(0), rest);
            }
            Form::Map(element) => self.declared(element, &at.then(0), rest),
            Form::Tuple(parts) => {
                parts.iter().enumerate().for_each(|(position, part)| self.declared(part, &at.then(position), rest));
            }
            Form::Object(shape, attributes) => {
                let positions = match wanted {
                    Selector::Name(name) => shape.position_of(name).map_or(0..0, |position| position..position + 1),
                    Selector::Any => 0..attributes.len(),
                };
                for position in positions {
                    let (attribute, at) = (&attributes[position], at.then(position));
                    match (rest.0, default_of(attribute)) {
                        (None, Some(default)) => self.found.never_null.push((at, Some(default))),
                        (None, None) if attribute.fallback.is_some() => self.found.omissions.push(at),
                        _ => self.declared(&attribute.constraint, &at, rest),
                    }
                }
            }
            Form::Any => self.found.is_open = true,
            Form::List(_) | Form::Set(_) | Form::Bool | Form::Number | Form::String => {}
        }
    }
}

/// The steps that a splat takes on each element, in order.
pub(super) fn splat_selectors(ast: &Ast, each: ExprId) -> SmallVec<[Selector<'_>; 6]> {
    let selector = |id| match &ast[id] {
        Expr::Attr(_, name) => Selector::Name(&name.text),
        Expr::Index(_, key) => Selector::of_key(ast, *key),
        _ => Selector::Any,
    };
    steps(ast, each).1.iter().take(Search::STEPS).map(|step| selector(step.id)).collect()
}

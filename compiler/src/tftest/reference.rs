//! The references of a test file, found without compiling anything.

use arcstr::ArcStr;
use hclvm_vm::diagnostic::Diagnostic;
use hclvm_vm::source::Span;

use crate::config::Expression;
use crate::expression::{Key, steps};
use crate::run::key_text;
use crate::syntax::ast::Expr;

/// The first two names of a reference: `var.size`, `run.setup`.
pub(super) struct Mention {
    pub root: ArcStr,
    pub name: ArcStr,
    pub span: Span,
}

/// Every reference of two names or more, but for those that start at a `for` variable.
pub(super) fn mentions(expression: &Expression) -> Vec<Mention> {
    let ast = &expression.ast;
    let (mut found, mut pending, mut loop_names) = (Vec::new(), vec![(expression.id, 0)], Vec::new());
    while let Some((id, visible)) = pending.pop() {
        loop_names.truncate(visible);
        match &ast[id] {
            Expr::Attr(target, name) if let Expr::Name(root) = &ast[*target] => {
                let mention = || Mention { root: root.clone(), name: name.text.clone(), span: ast.span(id) };
                found.extend((!loop_names.contains(&root)).then(mention));
            }
            Expr::For(each) => {
                pending.push((each.collection, visible));
                loop_names.extend(each.key_name.iter().chain([&each.value_name]).map(|name| &name.text));
                pending.extend(each.body().map(|part| (part, loop_names.len())));
            }
            other => other.for_each_child(|child| pending.push((child, visible))),
        }
    }
    found
}

/// The names that follow `root`.
pub(super) fn named<'a>(mentions: &'a [Mention], root: &'a str) -> impl Iterator<Item = &'a ArcStr> {
    mentions.iter().filter(move |mention| mention.root == root).map(|mention| &mention.name)
}

/// A reference that names something and is never evaluated: `module.net["a"].aws_vpc.this`.
#[derive(Clone)]
pub(super) struct Address {
    /// As reports print it.
    pub text: String,
    /// Its names, without the keys.
    pub names: Vec<ArcStr>,
    first_key: Option<String>,
    pub span: Span,
}

impl Address {
    pub fn of(expression: &Expression, errors: &mut Vec<Diagnostic>) -> Option<Self> {
        let address = Self::read(expression);
        if address.is_none() {
            let error = Diagnostic::error("Invalid expression", "This must be a plain reference, with constant keys.");
            errors.push(error.at(expression.span()));
        }
        address
    }

    /// The entries of `[a.b, c.d]`, if it is there.
    pub fn list(list: Option<Expression>, errors: &mut Vec<Diagnostic>) -> Vec<Self> {
        let Some(list) = list else { return Vec::new() };
        let Expr::Tuple(entries) = list.node() else {
            errors.push(Diagnostic::error("Invalid expression", "This must be a list in brackets.").at(list.span()));
            return Vec::new();
        };
        entries.iter().filter_map(|&entry| Self::of(&list.part(entry), errors)).collect()
    }

    fn read(expression: &Expression) -> Option<Self> {
        let (root, steps) = steps(&expression.ast, expression.id);
        let Expr::Name(root) = &expression.ast[root] else { return None };
        let mut address =
            Self { text: root.to_string(), names: vec![root.clone()], first_key: None, span: expression.span() };
        for step in steps {
            match step.key {
                Key::Attr(name) => {
                    address.text.extend([".", &name]);
                    address.names.push(name);
                }
                Key::Index(key) => {
                    address.text += &key_text(&key);
                    address.first_key.get_or_insert_with(|| key_text(&key));
                }
                Key::Computed => return None,
            }
        }
        Some(address)
    }

    /// The keyword of the block that it names: `module`, `data`, `ephemeral` or `resource`.
    pub fn kind(&self) -> Option<&'static str> {
        let mut rest = &self.names[..];
        while let [first, _, after @ ..] = rest
            && first == "module"
        {
            rest = after;
        }
        match rest {
            [] => Some("module"),
            [mode, _, _] => ["data", "ephemeral"].into_iter().find(|keyword| mode == keyword),
            [root, _] => {
                (!["var", "local", "output", "check", "data", "run"].contains(&root.as_str())).then_some("resource")
            }
            _ => None,
        }
    }

    /// The variable, output, check or resource instance that it starts with: `var.a` for `var.a.b[0]`.
    pub fn object(mut self) -> Self {
        if self.names[0] == "resource" && self.names.len() > 2 {
            self.text.drain(.."resource.".len());
            self.names.remove(0);
        }
        self.names.truncate(if matches!(self.names[0].as_str(), "data" | "ephemeral") { 3 } else { 2 });
        let block = self.block();
        if self.text.starts_with(&block) {
            let key = self
                .first_key
                .as_deref()
                .filter(|key| self.kind().is_some() && self.text[block.len()..].starts_with(key));
            self.text = block + key.unwrap_or_default();
        }
        self
    }

    /// The address of its block, with no keys.
    pub fn block(&self) -> String {
        self.names.join(".")
    }

    /// Whether it names this instance, or the block that it is an instance of.
    pub fn covers(&self, instance: &str) -> bool {
        instance.strip_prefix(&self.text).is_some_and(|rest| rest.is_empty() || rest.starts_with('['))
    }
}

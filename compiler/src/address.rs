//! The names of the things in a module tree: `module.net["a"].data.aws_vpc.this[0]`.

use std::fmt::{self, Display, Formatter};
use std::sync::Arc;

use arcstr::ArcStr;
use hclvm_vm::number::Number;
use hclvm_vm::value::{Quoted, Value};

use crate::syntax::ast::{Ast, Expr, ExprId};
use crate::syntax::text::{Quoting, unescape};
use crate::syntax::{Key, Token, steps, tokens};

/// A block, or one instance of it, behind the module calls that lead there. `Display` writes it as Terraform does.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    /// The module that it is in, unless that is the root.
    pub module: Option<Arc<Address>>,
    /// What it is.
    pub kind: Kind,
    /// Its own name.
    pub name: ArcStr,
    /// Which instance it is. With no key it is the whole block.
    pub key: Option<InstanceKey>,
}

/// What an [`Address`] names.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// `var.NAME`.
    Variable,
    /// `local.NAME`.
    Local,
    /// A resource of this mode and type.
    Resource(Mode, ArcStr),
    /// `module.NAME`.
    Module,
    /// `output.NAME`.
    Output,
    /// `check.NAME`.
    Check,
    /// `run.NAME`, in a test file.
    Run,
}

/// Which keyword declares a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mode {
    /// `resource`.
    Managed,
    /// `data`.
    Data,
    /// `ephemeral`.
    Ephemeral,
    /// `action`, which is configured as a resource is, but which no expression can read.
    Action,
}

impl Mode {
    /// The block's keyword.
    pub fn keyword(self) -> &'static str {
        match self {
            Self::Managed => "resource",
            Self::Data => "data",
            Self::Ephemeral => "ephemeral",
            Self::Action => "action",
        }
    }

    /// What an address of this mode starts with.
    pub fn prefix(self) -> &'static str {
        match self {
            Self::Managed => "",
            Self::Data => "data.",
            Self::Ephemeral => "ephemeral.",
            Self::Action => "action.",
        }
    }
}

/// A `count.index` or an `each.key`. `Display` writes it in its brackets.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct InstanceKey(Value);

impl InstanceKey {
    /// The key that a value is, if it is a known and unmarked string or number.
    pub fn new(key: &Value) -> Option<Self> {
        (key.is_string() || key.as_number().is_some()).then(|| Self(key.clone()))
    }

    /// The string or number.
    pub fn value(&self) -> &Value {
        &self.0
    }
}

impl Address {
    /// A block of the root module.
    pub fn new(kind: Kind, name: impl Into<ArcStr>) -> Self {
        Self { module: None, kind, name: name.into(), key: None }
    }

    /// What this names when it is read inside `module`.
    pub fn within(self, module: Option<&Arc<Address>>) -> Self {
        let module = match self.module {
            Some(own) => Some(Arc::new(Arc::unwrap_or_clone(own).within(module))),
            None => module.cloned(),
        };
        Self { module, ..self }
    }

    /// The reverse of [`Address::within`], if it is inside `module`.
    pub(crate) fn seen_from(&self, module: Option<&Address>) -> Option<Self> {
        let own = self.module.as_deref();
        let module = if own == module { None } else { Some(own?.seen_from(module)?.into()) };
        Some(Self { module, ..self.clone() })
    }

    /// The block in this module instance that it is an instance of.
    pub fn without_key(&self) -> Self {
        Self { key: None, ..self.clone() }
    }

    /// The block as it is declared, with no key at all.
    pub fn block(&self) -> Self {
        Self { module: self.module.as_ref().map(|module| module.block().into()), ..self.without_key() }
    }

    /// The module calls that lead to it, the nearest first.
    pub fn calls(&self) -> impl Iterator<Item = &Address> {
        std::iter::successors(self.module.as_deref(), |call| call.module.as_deref())
    }

    /// Whether it names this instance, or the block that it is an instance of.
    pub fn covers(&self, instance: &Address) -> bool {
        (&self.name, &self.kind, &self.module) == (&instance.name, &instance.kind, &instance.module)
            && (self.key.is_none() || self.key == instance.key)
    }

    /// Whether it names `other`, or a module that `other` is in. A key that is left out, at any level, stands for all.
    pub fn encloses(&self, other: &Address) -> bool {
        let is_alike = |(own, other): (&Address, &Address)| {
            (&own.name, &own.kind, own.module.is_some()) == (&other.name, &other.kind, other.module.is_some())
                && (own.key.is_none() || own.key == other.key)
        };
        let outwards = |address| std::iter::once(address).chain(Self::calls(address));
        outwards(other).any(|start| outwards(self).zip(outwards(start)).all(is_alike))
    }

    /// Reads a text that is an address and nothing more.
    pub fn parse(text: &str) -> Option<Self> {
        Self::parse_start(text).filter(|(_, rest)| rest.is_empty()).map(|(address, _)| address)
    }

    /// Reads a reference: the address that it starts with, and the steps into that value.
    pub fn parse_start(text: &str) -> Option<(Self, Vec<Key>)> {
        Self::from_keys(keys_in(text)?, Self::first_in)
    }

    /// [`Address::parse_start`] for a reference that is parsed already, given a value for each key that is computed.
    pub(crate) fn of_reference(
        ast: &Ast,
        id: ExprId,
        computed: impl IntoIterator<Item = Value>,
    ) -> Option<(Self, Vec<Key>)> {
        Self::from_keys(Self::keys_of(ast, id, computed)?, Self::first_in)
    }

    /// Reads the `from` or `to` of a refactoring, where even `var` or `path` is the type of a resource.
    pub(crate) fn of_endpoint(ast: &Ast, id: ExprId, computed: impl IntoIterator<Item = Value>) -> Option<Self> {
        let (address, rest) = Self::from_keys(Self::keys_of(ast, id, computed)?, Self::first_block_in)?;
        rest.is_empty().then_some(address)
    }

    fn keys_of(ast: &Ast, id: ExprId, computed: impl IntoIterator<Item = Value>) -> Option<Vec<Key>> {
        let ((root, steps), mut computed) = (steps(ast, id), computed.into_iter());
        let Expr::Name(root) = &ast[root] else { return None };
        let keys = steps.into_iter().map(|step| match step.key {
            Key::Computed => computed.next().filter(|key| InstanceKey::new(key).is_some()).map(Key::Index),
            key => Some(key),
        });
        std::iter::once(Some(Key::Attr(root.clone()))).chain(keys).collect()
    }

    fn from_keys(keys: Vec<Key>, first_in: impl Fn(&[Key]) -> Option<(Self, &[Key])>) -> Option<(Self, Vec<Key>)> {
        let (mut address, mut rest) = first_in(&keys)?;
        while address.kind == Kind::Module
            && let Some((inner, after)) = first_in(rest)
        {
            (address, rest) = (Self { module: Some(address.into()), ..inner }, after);
        }
        Some((address, rest.to_vec()))
    }

    /// The block or instance that these steps start with, and those after it.
    fn first_in(keys: &[Key]) -> Option<(Self, &[Key])> {
        let kind = match keys.first()?.as_name()?.as_str() {
            "var" => Kind::Variable,
            "local" => Kind::Local,
            "output" => Kind::Output,
            "check" => Kind::Check,
            "run" => Kind::Run,
            "path" | "terraform" | "each" | "count" | "self" => return None,
            _ => return Self::first_block_in(keys),
        };
        Some((Self::new(kind, keys.get(1)?.as_name()?), &keys[2..]))
    }

    /// The same where there are only modules and resources.
    fn first_block_in(keys: &[Key]) -> Option<(Self, &[Key])> {
        let name = |position: usize| keys.get(position)?.as_name();
        let (kind, position) = match name(0)?.as_str() {
            "module" => (Kind::Module, 1),
            "data" => (Kind::Resource(Mode::Data, name(1)?.clone()), 2),
            "ephemeral" => (Kind::Resource(Mode::Ephemeral, name(1)?.clone()), 2),
            "resource" => (Kind::Resource(Mode::Managed, name(1)?.clone()), 2),
            _ => (Kind::Resource(Mode::Managed, name(0)?.clone()), 1),
        };
        let block = Self::new(kind, name(position)?);
        match &keys[position + 1..] {
            [Key::Index(key), rest @ ..] => Some((Self { key: InstanceKey::new(key), ..block }, rest)),
            rest => Some((block, rest)),
        }
    }
}

/// The names and constant keys of a reference. A state has one for each instance, so the parser is not built for it.
fn keys_in(text: &str) -> Option<Vec<Key>> {
    let lexemes: Vec<(Token, &str)> = tokens(text).map(|(token, range)| (token, &text[range])).collect();
    let [(Token::Name, root), rest @ ..] = &lexemes[..] else { return None };
    let (mut keys, mut rest) = (vec![Key::Attr((*root).into())], rest);
    while !rest.is_empty() {
        let end = rest.iter().position(|&(token, _)| matches!(token, Token::Name | Token::CloseBracket))?;
        keys.push(match rest[..=end] {
            [(Token::Dot, _), (Token::Name, name)] => Key::Attr(name.into()),
            [(Token::OpenBracket, _), (Token::Number, digits), (Token::CloseBracket, _)] => {
                Key::Index(Number::parse(digits)?.into())
            }
            [(Token::OpenBracket, _), (Token::String, quoted), (Token::CloseBracket, _)] => {
                Key::Index(unescape(&quoted[1..quoted.len() - 1], Quoting::Quoted).ok()?.as_ref().into())
            }
            [(Token::OpenBracket, _), (Token::OpenQuote, _), (Token::Text, inside), (Token::CloseQuote, _), _] => {
                Key::Index(unescape(inside, Quoting::Quoted).ok()?.as_ref().into())
            }
            _ => return None,
        });
        rest = &rest[end + 1..];
    }
    Some(keys)
}

impl Display for Address {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        if let Some(module) = &self.module {
            write!(f, "{module}.")?;
        }
        match &self.kind {
            Kind::Variable => f.write_str("var."),
            Kind::Local => f.write_str("local."),
            Kind::Resource(mode, ty) => write!(f, "{}{ty}.", mode.prefix()),
            Kind::Module => f.write_str("module."),
            Kind::Output => f.write_str("output."),
            Kind::Check => f.write_str("check."),
            Kind::Run => f.write_str("run."),
        }?;
        f.write_str(&self.name)?;
        self.key.as_ref().map_or(Ok(()), |key| key.fmt(f))
    }
}

impl Display for InstanceKey {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self.0.as_str() {
            Some(text) => write!(f, "[{}]", Quoted(text).to_string().replace("${", "$${").replace("%{", "%%{")),
            None => write!(f, "[{}]", self.0),
        }
    }
}

/// Compares with the address as it is written.
impl PartialEq<&str> for Address {
    fn eq(&self, text: &&str) -> bool {
        Self::parse(text).is_some_and(|other| *self == other)
    }
}

#[cfg(test)]
mod tests {
    use super::Address;

    #[test]
    fn a_reference_is_split_after_its_instance() {
        let cases = [
            ("aws_vpc.a", Some(("aws_vpc.a", 0))),
            ("aws_vpc.a[0].id", Some(("aws_vpc.a[0]", 1))),
            ("resource.aws_vpc.a", Some(("aws_vpc.a", 0))),
            (r#"module.m["a.\"b]"].data.x.y.z"#, Some((r#"module.m["a.\"b]"].data.x.y"#, 1))),
            (r#"a.b["$${c} $ %"]"#, Some((r#"a.b["$${c} $ %"]"#, 0))),
            (r#"a.b[""]"#, Some((r#"a.b[""]"#, 0))),
            ("module.a.module.b", Some(("module.a.module.b", 0))),
            ("module.a.vpc_id", Some(("module.a", 1))),
            ("var.a[0].b", Some(("var.a", 2))),
            ("data.aws_ami", None),
            ("path.module", None),
            ("timestamp()", None),
            ("a.b[c]", None),
            ("", None),
        ];
        for (text, expected) in cases {
            let parsed = Address::parse_start(text).map(|(address, rest)| (address.to_string(), rest.len()));
            assert_eq!(parsed, expected.map(|(address, steps)| (address.to_owned(), steps)), "{text}");
        }
    }

    #[test]
    fn a_block_has_no_keys_whatever_they_hold() {
        let instance = Address::parse(r#"module.a["x]\".["].data.b.c[0]"#).unwrap();
        assert_eq!(instance.block().to_string(), "module.a.data.b.c");
    }
}

//! Types as text.

use std::fmt::{self, Display, Formatter};

use super::Type;

impl Type {
    /// The kind alone: `list`, `object`, `dynamic`.
    pub fn keyword(&self) -> &'static str {
        match self {
            Self::Dynamic => "dynamic",
            Self::Bool => "bool",
            Self::Number => "number",
            Self::String => "string",
            Self::List(_) => "list",
            Self::Set(_) => "set",
            Self::Map(_) => "map",
            Self::Tuple(_) => "tuple",
            Self::Object(_) => "object",
        }
    }

    /// A name for use in a sentence, such as `list of object`. It holds no attribute name, which could be secret.
    pub fn name(&self) -> String {
        let kinds = std::iter::successors(Some(self), |ty| ty.element());
        kinds.map(Self::keyword).collect::<Vec<_>>().join(" of ")
    }

    /// [`Type::name`] with its article: `an object`.
    pub fn a_name(&self) -> String {
        match self {
            Self::Dynamic => "a value of any type".into(),
            Self::Object(_) => "an object".into(),
            _ => format!("a {}", self.name().replace("dynamic", "any")),
        }
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let (open, close) = match self {
            Self::Dynamic => return f.write_str("any"),
            Self::Bool | Self::Number | Self::String => ("", ""),
            Self::List(_) | Self::Set(_) | Self::Map(_) => ("(", ")"),
            Self::Tuple(_) => ("([", "])"),
            Self::Object(_) => ("({", "})"),
        };
        write!(f, "{}{open}", self.keyword())?;
        for (index, part) in self.parts().iter().enumerate() {
            f.write_str(if index > 0 { ", " } else { "" })?;
            if let Some(name) = attribute_name(self, index) {
                write!(f, "{name} = ")?;
            }
            part.fmt(f)?;
        }
        f.write_str(close)
    }
}

fn attribute_name(ty: &Type, index: usize) -> Option<&str> {
    if let Type::Object(object) = ty { object.shape().keys()[index].as_str() } else { None }
}

/// Shows a type as the console's `type()` does.
#[derive(Clone, Copy, Debug)]
pub struct Console<'a>(pub &'a Type);

impl Display for Console<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write_lines(self.0, 0, f)
    }
}

fn write_lines(ty: &Type, indent: usize, f: &mut Formatter) -> fmt::Result {
    let is_structure = |ty: &Type| matches!(ty, Type::Tuple(_) | Type::Object(_));
    f.write_str(ty.keyword())?;
    let (open, close) = match (ty, ty.element()) {
        (_, Some(element)) if !is_structure(element) => {
            f.write_str("(")?;
            write_lines(element, indent, f)?;
            return f.write_str(")");
        }
        (_, Some(_)) => ("(", ")"),
        (Type::Tuple(_), _) => ("([", "])"),
        (Type::Object(_), _) => ("({", "})"),
        _ => return Ok(()),
    };
    let inner = indent + 4;
    f.write_str(open)?;
    for (index, part) in ty.parts().iter().enumerate() {
        write!(f, "\n{:inner$}", "")?;
        if let Some(name) = attribute_name(ty, index) {
            write!(f, "{name}: ")?;
        }
        write_lines(part, inner, f)?;
        f.write_str(",")?;
    }
    if !ty.parts().is_empty() {
        write!(f, "\n{:indent$}", "")?;
    }
    f.write_str(close)
}

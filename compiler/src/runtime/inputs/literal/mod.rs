//! The fast path for var files: literal data goes straight to values of each variable's type.
//!
//! No syntax tree is built and nothing is converted afterwards. This path reports nothing: a file
//! with an error, or with anything to compute, is left to the parser.

mod split;
#[cfg(test)]
mod tests;
mod typed;

use foldhash::{HashSet, HashSetExt};
use hclvm_vm::json;
use hclvm_vm::source::{FileId, Span};
use hclvm_vm::types::Constraint;
use hclvm_vm::value::{Assembler, Item, Pull, Value};

use self::typed::{ObjectCache, Typed};
use crate::syntax::ast::Ident;
use crate::syntax::data::{Native, VarFile};

/// How a var file is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    /// `.tfvars`
    Native,
    /// `.tfvars.json`
    Json,
}

/// One name and its value.
#[derive(Clone, Debug)]
pub struct Literal {
    /// The variable's name.
    pub name: Ident,
    /// Where the value is written.
    pub span: Span,
    /// The value.
    pub value: Value,
    /// Whether the constraint has been applied. If not, the value is as it was written: the
    /// constraint has an `any`, or the value has a wrong type or an attribute that would be dropped.
    pub converted: bool,
}

/// Reads a var file, unless it needs the parser.
pub fn read<'c>(
    file: FileId,
    text: &str,
    syntax: Syntax,
    constraint_of: impl Fn(&str) -> Option<&'c Constraint>,
) -> Option<Vec<Literal>> {
    match syntax {
        Syntax::Native => read_all(file, Native::new(text), constraint_of),
        Syntax::Json => {
            let mut reader = json::Reader::new(text).with_distinct_keys();
            let Ok(Item::Record) = reader.item() else { return None };
            read_all(file, reader, constraint_of)
        }
    }
}

fn read_all<'a, 'c>(
    file: FileId,
    mut reader: impl VarFile<'a>,
    constraint_of: impl Fn(&str) -> Option<&'c Constraint>,
) -> Option<Vec<Literal>> {
    let mut literals = Vec::new();
    let mut names = HashSet::new();
    while let Some((name, range)) = reader.next_name().ok()? {
        let name = Ident { text: name.as_ref().into(), span: Span::new(file, range) };
        if !names.insert(name.text.clone()) {
            return None;
        }
        let item = reader.item().ok()?;
        let start = reader.last_range().start;
        let (value, converted) = read_value(item, &mut reader, constraint_of(&name.text))?;
        literals.push(Literal { name, span: Span::new(file, start..reader.last_range().end), value, converted });
    }
    Some(literals)
}

/// The value, and whether it has been converted to the constraint.
fn read_value<'a>(item: Item, reader: &mut impl VarFile<'a>, constraint: Option<&Constraint>) -> Option<(Value, bool)> {
    if let Some(constraint) = constraint.filter(|constraint| constraint.is_piecewise()) {
        let mut typed = Typed::new(reader.clone());
        if let Some(value) = typed.value(item.clone(), constraint, &mut ObjectCache::default()) {
            *reader = typed.reader;
            return Some((value, true));
        }
    }
    Some((Assembler::default().value(item, reader).ok()?, false))
}

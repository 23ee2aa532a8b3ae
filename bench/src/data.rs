//! Generated values, and their text as var files.

use std::fmt::Write;

use serde::{Serialize, Serializer};

/// A literal value. Records keep the order in which they were made, as a file written by hand does.
#[derive(Clone, Debug)]
pub enum Data {
    Bool(bool),
    Whole(usize),
    Decimal(f64),
    Text(String),
    List(Vec<Data>),
    Record(Vec<(String, Data)>),
}

/// A [`Data::Record`] with fixed names.
macro_rules! record {
    ($($name:ident: $value:expr),* $(,)?) => {
        $crate::data::Data::Record(vec![$((stringify!($name).to_owned(), $value.into())),*])
    };
}
pub(crate) use record;

impl Data {
    /// A record with computed names.
    pub fn map(entries: impl IntoIterator<Item = (impl Into<String>, impl Into<Data>)>) -> Self {
        Self::Record(entries.into_iter().map(|(name, value)| (name.into(), value.into())).collect())
    }

    pub fn list(items: impl IntoIterator<Item = impl Into<Data>>) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }

    /// This record, with the entries of another after its own if `wanted`.
    pub fn with_if(self, wanted: bool, more: Data) -> Self {
        match (self, more) {
            (Self::Record(entries), Self::Record(more)) if wanted => Self::Record([entries, more].concat()),
            (unchanged, _) => unchanged,
        }
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("every key is a string") + "\n"
    }

    /// This record as a var file, laid out as `terraform fmt` would.
    pub fn to_tfvars(&self) -> String {
        let mut text = String::new();
        if let Self::Record(entries) = self {
            write_attributes(&mut text, entries, 0);
        }
        text
    }

    fn fits_a_line(&self) -> bool {
        match self {
            Self::Text(text) => !text.ends_with('\n'),
            Self::List(items) => items.len() <= 8 && items.iter().all(Self::fits_a_line),
            Self::Record(entries) => entries.is_empty(),
            _ => true,
        }
    }

    fn write(&self, out: &mut String, indent: usize) {
        match self {
            Self::Record(entries) if !entries.is_empty() => {
                out.push_str("{\n");
                write_attributes(out, entries, indent + 2);
                _ = write!(out, "{:indent$}}}", "");
            }
            Self::List(items) if self.fits_a_line() => {
                out.push('[');
                for (index, item) in items.iter().enumerate() {
                    out.push_str(if index == 0 { "" } else { ", " });
                    item.write(out, indent);
                }
                out.push(']');
            }
            Self::List(items) => {
                out.push_str("[\n");
                for item in items {
                    _ = write!(out, "{:indent$}  ", "");
                    item.write(out, indent + 2);
                    out.push_str(",\n");
                }
                _ = write!(out, "{:indent$}]", "");
            }
            Self::Text(text) if !self.fits_a_line() => {
                out.push_str("<<-EOT\n");
                text.lines().for_each(|line| _ = writeln!(out, "{:indent$}  {line}", ""));
                _ = write!(out, "{:indent$}EOT", "");
            }
            _ => out.push_str(&serde_json::to_string(self).expect("a scalar is JSON")),
        }
    }
}

/// Writes `name = value` lines, aligning each run of one-line values. Every name is an identifier.
fn write_attributes(out: &mut String, entries: &[(String, Data)], indent: usize) {
    for run in entries.chunk_by(|(_, first), (_, second)| first.fits_a_line() && second.fits_a_line()) {
        let width = run.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
        for (name, value) in run {
            _ = write!(out, "{:indent$}{name:width$} = ", "");
            value.write(out, indent);
            out.push('\n');
        }
    }
}

impl Serialize for Data {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Bool(value) => value.serialize(serializer),
            Self::Whole(value) => value.serialize(serializer),
            Self::Decimal(value) => value.serialize(serializer),
            Self::Text(value) => value.serialize(serializer),
            Self::List(items) => items.serialize(serializer),
            Self::Record(entries) => serializer.collect_map(entries.iter().map(|(name, value)| (name, value))),
        }
    }
}

impl From<bool> for Data {
    fn from(value: bool) -> Self {
        Self::Bool(value)
    }
}

impl From<usize> for Data {
    fn from(value: usize) -> Self {
        Self::Whole(value)
    }
}

impl From<f64> for Data {
    fn from(value: f64) -> Self {
        Self::Decimal(value)
    }
}

impl From<&str> for Data {
    fn from(value: &str) -> Self {
        Self::Text(value.to_owned())
    }
}

impl From<String> for Data {
    fn from(value: String) -> Self {
        Self::Text(value)
    }
}

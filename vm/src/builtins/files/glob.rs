//! The patterns of `fileset`, matched one folder at a time.
//!
//! Only `^` negates a class, braces cannot span a `/`, and `**` is special only as a whole name.

use std::fmt::Write;
use std::str::Chars;
use std::sync::Arc;

use super::Failure;
use crate::builtins::CallError;
use crate::context::Context;
use crate::host::{Entry, FileError};
use crate::limits::Halt;
use crate::path;
use crate::regex::{self, Regex};

/// What looking at one name costs, in steps.
const STEPS_PER_NAME: usize = 50;

/// The part of a pattern between two slashes.
enum Part<'a> {
    Literal(&'a str),
    AnyFolders,
    Wildcard(Arc<Regex>),
    /// Matches the names that get as far as the flaw. Only those make it an error.
    Malformed(Arc<Regex>),
}

/// The regular files that match a clean pattern.
pub(super) fn search(pattern: &str, context: &Context) -> Result<Vec<String>, Failure> {
    let mut parts = path::names_in(pattern).map(Part::parse).collect::<Result<Vec<_>, _>>()?;
    parts.dedup_by(|later, earlier| matches!((later, earlier), (Part::AnyFolders, Part::AnyFolders)));
    if let Some(Part::AnyFolders) = parts.last() {
        parts.push(Part::parse("*")?);
    }
    let mut found = Vec::new();
    let mut pending = vec![(String::from(if pattern.starts_with('/') { "/" } else { "." }), &parts[..])];
    while let Some((place, parts)) = pending.pop() {
        context.charge(STEPS_PER_NAME).map_err(CallError::from)?;
        let inside = |entry: &Entry| path::join(&place, &entry.name);
        match parts {
            [] => match context.host.find(&place) {
                Ok(()) => found.push(place),
                Err(FileError::Forbidden) => return Err(Failure::Forbidden(place)),
                Err(_) => {}
            },
            [Part::Literal(name), rest @ ..] => pending.push((path::join(&place, name), rest)),
            [Part::AnyFolders, rest @ ..] => {
                let entries = list(&place, context)?;
                pending.extend(entries.iter().filter(|entry| entry.is_folder).map(|entry| (inside(entry), parts)));
                pending.push((place, rest));
            }
            [Part::Wildcard(regex), rest @ ..] => {
                let fits =
                    |entry: &&Entry| (rest.is_empty() || entry.is_folder) && regex.is_match(entry.name.as_bytes());
                pending.extend(list(&place, context)?.iter().filter(fits).map(|entry| (inside(entry), rest)));
            }
            [Part::Malformed(regex), ..] => {
                if list(&place, context)?.iter().any(|entry| regex.is_match(entry.name.as_bytes())) {
                    return Err(malformed().into());
                }
            }
        }
    }
    Ok(found)
}

/// A folder that is missing or unreadable is empty.
fn list(folder: &str, context: &Context) -> Result<Arc<[Entry]>, Failure> {
    let halt = |halt| Failure::Error(CallError::Halt(halt));
    match context.host.list(folder) {
        Ok(entries) => context.charge(entries.len()).map(|()| entries).map_err(halt),
        Err(FileError::Forbidden) => Err(Failure::Forbidden(folder.into())),
        Err(FileError::LinkLoop) => Err(halt(Halt::Fixed("The search for files met symbolic links that form a loop."))),
        Err(_) => Ok(Arc::default()),
    }
}

fn malformed() -> CallError {
    CallError::failed("the pattern has a [ or { that is not closed before the next /, a bad range, or a \\ at its end")
}

impl<'a> Part<'a> {
    fn parse(text: &'a str) -> Result<Self, CallError> {
        if text == "**" {
            return Ok(Self::AnyFolders);
        }
        if !text.contains(['*', '?', '[', '{', '\\']) {
            return Ok(Self::Literal(text));
        }
        let compile = |regex: String| regex::compile(&regex).map_err(|_| malformed());
        let mut regex = String::from("(?s)^");
        let mut chars = text.chars();
        while let Some(first) = chars.next() {
            let sound = regex.len();
            if translate(first, &mut chars, &mut regex).is_none() {
                // A flaw after a `*` only keeps the pattern from matching.
                let more = if regex.contains(".*") { "/" } else { "." };
                regex.truncate(sound);
                return compile(regex + more).map(Self::Malformed);
            }
        }
        compile(regex + "$").map(Self::Wildcard)
    }
}

/// Writes the regular expression for one element of a pattern, which may be a whole `{...}`.
fn translate(mut next: char, chars: &mut Chars, out: &mut String) -> Option<()> {
    let mut open_braces = 0_usize;
    loop {
        match next {
            '*' => out.push_str(".*"),
            '?' => out.push('.'),
            '[' => class(chars, out)?,
            '\\' => literal(chars.next()?, out),
            '{' => {
                open_braces += 1;
                out.push_str("(?:");
            }
            ',' if open_braces > 0 => out.push('|'),
            '}' if open_braces > 0 => {
                open_braces -= 1;
                out.push(')');
            }
            other => literal(other, out),
        }
        if open_braces == 0 {
            return Some(());
        }
        next = chars.next()?;
    }
}

fn class(chars: &mut Chars, out: &mut String) -> Option<()> {
    let negated = eat(chars, '^');
    if !negated && eat(chars, ']') {
        return None;
    }
    // No name has a slash, so it keeps a class with no members well formed.
    out.push_str(if negated { "[^/" } else { "[/" });
    while !eat(chars, ']') {
        let low = member(chars)?;
        let high = if eat(chars, '-') { member(chars)? } else { low };
        if low <= high {
            literal(low, out);
            out.push('-');
            literal(high, out);
        }
    }
    out.push(']');
    Some(())
}

fn member(chars: &mut Chars) -> Option<char> {
    match chars.next()? {
        '-' | ']' => None,
        '\\' => chars.next(),
        other => Some(other),
    }
}

fn eat(chars: &mut Chars, wanted: char) -> bool {
    chars.as_str().starts_with(wanted) && chars.next().is_some()
}

fn literal(c: char, out: &mut String) {
    _ = write!(out, "\\x{{{:x}}}", u32::from(c));
}

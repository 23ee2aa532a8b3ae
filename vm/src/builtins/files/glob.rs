//! The patterns of `fileset`, matched one folder at a time.
//!
//! Only `^` negates a class, braces cannot span a `/`, and `**` is special only as a whole name.
//! An engine with [`Feature::WiderPatterns`] lifts the first two limits.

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
use crate::semantics::Feature;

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
    let is_wider = context.has(Feature::WiderPatterns);
    // The engine finds no file for these.
    if pattern.contains("\\/") || (is_wider && pattern.contains("{}")) {
        return Ok(Vec::new());
    }
    refuse_inner_braces(pattern, is_wider)?;
    if !is_wider {
        return search_one(pattern, false, context);
    }
    let (mut patterns, mut found) = (vec![pattern.to_owned()], Vec::new());
    while let Some(pattern) = patterns.pop() {
        context.charge(STEPS_PER_NAME + pattern.len()).map_err(CallError::from)?;
        match first_braces(&pattern)? {
            None => found.extend(search_one(&path::clean(&pattern), true, context)?),
            Some(marks) => {
                let (before, after) = (&pattern[..marks[0]], &pattern[marks[marks.len() - 1] + 1..]);
                context.charge(marks.len() * pattern.len()).map_err(CallError::from)?;
                patterns.extend(marks.windows(2).map(|ends| [before, &pattern[ends[0] + 1..ends[1]], after].concat()));
            }
        }
    }
    Ok(found)
}

/// The positions of the first `{`, of the commas between its choices, and of its `}`.
fn first_braces(pattern: &str) -> Result<Option<Vec<usize>>, CallError> {
    let (mut marks, mut depth, mut bytes) = (Vec::new(), 0_usize, pattern.bytes().enumerate());
    while let Some((at, byte)) = bytes.next() {
        match (byte, depth) {
            (b'\\', _) => _ = bytes.next(),
            (b'{', 0) | (b',' | b'}', 1) => marks.push(at),
            _ => {}
        }
        match (byte, depth) {
            (b'{', _) => depth += 1,
            (b'}', 1) => return Ok(Some(marks)),
            (b'}', 2..) => depth -= 1,
            _ => {}
        }
    }
    if depth == 0 { Ok(None) } else { Err(malformed()) }
}

fn search_one(pattern: &str, is_wider: bool, context: &Context) -> Result<Vec<String>, Failure> {
    let mut parts = path::names_in(pattern).map(|name| Part::parse(name, is_wider)).collect::<Result<Vec<_>, _>>()?;
    parts.dedup_by(|later, earlier| matches!((later, earlier), (Part::AnyFolders, Part::AnyFolders)));
    if let Some(Part::AnyFolders) = parts.last() {
        parts.push(Part::parse("*", is_wider)?);
    }
    let mut found = Vec::new();
    let mut pending = vec![(String::from(if pattern.starts_with('/') { "/" } else { "." }), &parts[..])];
    while let Some((place, parts)) = pending.pop() {
        context.charge(STEPS_PER_NAME).map_err(CallError::from)?;
        let inside = |entry: &Entry| path::join(&place, &entry.name);
        match parts {
            [] => match context.host.find(&place) {
                Ok(()) => found.push(place),
                Err(error @ FileError::Forbidden) if may_exist(&place, context) => {
                    return Err(Failure::unknown(place, &error));
                }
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

/// A folder may be listed although its files may not be read, as `.git` is for `*/main.tf`.
fn may_exist(file: &str, context: &Context) -> bool {
    let (folder, name) = file.split_at(file.rfind('/').map_or(0, |slash| slash + 1));
    match context.host.list(&path::clean(folder)) {
        Ok(entries) => entries.iter().any(|entry| entry.name.eq_ignore_ascii_case(name)),
        Err(error) => matches!(error, FileError::Forbidden | FileError::Unwritten),
    }
}

/// A folder that is missing or unreadable is empty.
fn list(folder: &str, context: &Context) -> Result<Arc<[Entry]>, Failure> {
    let halt = |halt| Failure::Error(CallError::Halt(halt));
    match context.host.list(folder) {
        Ok(entries) => context.charge(entries.len()).map(|()| entries).map_err(halt),
        Err(error @ (FileError::Forbidden | FileError::Unwritten)) => Err(Failure::unknown(folder.into(), &error)),
        Err(FileError::LinkLoop) => Err(halt(Halt::Fixed("The search for files met symbolic links that form a loop."))),
        Err(_) => Ok(Arc::default()),
    }
}

fn malformed() -> CallError {
    CallError::failed("the pattern has a [ or { that is not closed before the next /, a bad range, or a \\ at its end")
}

impl<'a> Part<'a> {
    fn parse(text: &'a str, is_wider: bool) -> Result<Self, CallError> {
        if text == "**" {
            return Ok(Self::AnyFolders);
        }
        if !text.contains(['*', '?', '[', '{', '\\']) {
            return Ok(Self::Literal(text));
        }
        let compile = |regex: String| regex::compile(&regex).map_err(|_| malformed());
        let mut regex = String::from("(?s)^");
        let text = without_last_empty_choice(text).unwrap_or_else(|| text.to_owned());
        let mut chars = text.chars();
        while let Some(first) = chars.next() {
            let sound = regex.len();
            if translate(first, &mut chars, is_wider, &mut regex).is_none() {
                // A flaw after a `*` only keeps the pattern from matching.
                let more = if regex.contains(".*") { "/" } else { "." };
                regex.truncate(sound);
                return compile(regex + more).map(Self::Malformed);
            }
        }
        compile(regex + "$").map(Self::Wildcard)
    }
}

/// Braces match nothing once the name has ended, so neither `x{,.json}` nor `x{*,a}` finds `x`.
fn without_last_empty_choice(text: &str) -> Option<String> {
    let stem = text.trim_end_matches('*');
    let (before, choices) = stem.strip_suffix('}')?.rsplit_once('{')?;
    if before.ends_with('\\') || choices.contains(['\\', '[', '}']) {
        return None;
    }
    let stars = &text[stem.len()..];
    let not_empty = |choice| match choice {
        // No name has a slash.
        "" if stars.is_empty() => "/",
        _ if str::trim_matches(choice, '*').is_empty() => "?*",
        _ => choice,
    };
    Some(format!("{before}{{{}}}{stars}", Vec::from_iter(choices.split(',').map(not_empty)).join(",")))
}

/// Engines lose some of the choices around inner braces: Terraform always, and OpenTofu beside an empty one.
fn refuse_inner_braces(pattern: &str, is_wider: bool) -> Result<(), CallError> {
    let mut rest = pattern;
    while let Ok(Some(marks)) = first_braces(rest) {
        let (inside, after) = rest[marks[0] + 1..].split_at(marks[marks.len() - 1] - marks[0]);
        let has_empty_choice = inside.starts_with(',') || ["{,", ",,", ",}"].iter().any(|it| inside.contains(it));
        // To Terraform, braces around a slash are an error.
        let loses_choices = if is_wider { has_empty_choice } else { !inside.contains('/') };
        if loses_choices && matches!(first_braces(inside), Ok(Some(_))) {
            return Err(Halt::Fixed("The engine misreads braces inside braces. Write each choice out.").into());
        }
        rest = after;
    }
    Ok(())
}

/// Writes the regular expression for one element of a pattern, which may be a whole `{...}`.
fn translate(mut next: char, chars: &mut Chars, is_wider: bool, out: &mut String) -> Option<()> {
    let mut open_braces = 0_usize;
    loop {
        match next {
            '*' => out.push_str(".*"),
            '?' => out.push('.'),
            '[' if is_wider => wider_class(chars, out)?,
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

/// A class in which `!` negates too, a `-` at either end is a member, and a backward range holds its start.
fn wider_class(chars: &mut Chars, out: &mut String) -> Option<()> {
    out.push_str(if eat(chars, '^') || eat(chars, '!') { "[^" } else { "[" });
    loop {
        let low = if eat(chars, '-') { '-' } else { member(chars)? };
        let is_range = !chars.as_str().starts_with("-]") && eat(chars, '-');
        literal(low, out);
        if is_range {
            out.push('-');
            literal(member(chars)?.max(low), out);
        }
        if eat(chars, ']') {
            out.push(']');
            return Some(());
        }
    }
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

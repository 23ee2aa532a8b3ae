//! Character classes: `[a-z]`, `\d`, `[[:alpha:]]` and `\p{Greek}`.

use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, Hir, HirKind};

use super::error::Problem;
use super::escape::{eat, escaped, take, take_until};
use crate::unicode;

/// The characters that the searched text can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Alphabet {
    Ascii,
    Unicode,
}

impl Alphabet {
    /// Matches the members of `class` that are in this alphabet.
    pub fn restrict(self, mut class: ClassUnicode) -> Hir {
        if self == Self::Ascii {
            class.intersect(&range(0, 0x7f));
        }
        Hir::class(Class::Unicode(class))
    }
}

/// The code points from `low` to `high`, less the surrogates, which no text holds.
pub(super) fn range(low: u32, high: u32) -> ClassUnicode {
    let (low, high) = (char::from_u32(low).unwrap_or('\u{e000}'), char::from_u32(high).unwrap_or('\u{d7ff}'));
    ClassUnicode::new((low <= high).then(|| ClassUnicodeRange::new(low, high)))
}

/// Adds the other cases if `fold` is set, and only then negates: `(?i)[^k]` does not match `K`.
pub(super) fn finish(mut class: ClassUnicode, fold: bool, negate: bool) -> ClassUnicode {
    if fold {
        class.case_fold_simple();
    }
    if negate {
        class.negate();
    }
    class
}

/// Reads what follows a `[`.
pub(super) fn bracketed(rest: &mut &str, fold: bool) -> Result<ClassUnicode, Problem> {
    let negate = eat(rest, "^");
    let mut ranges = Vec::new();
    // The first member is read before looking for the end, so it may be a `]`.
    loop {
        let member = match named(rest, fold).or_else(|| shorthand(rest, fold)) {
            Some(class) => class?,
            None => finish(span(rest)?, fold, false),
        };
        ranges.extend_from_slice(member.ranges());
        if eat(rest, "]") {
            return Ok(finish(ClassUnicode::new(ranges), false, negate));
        }
    }
}

/// Reads one character, or two with a `-` between them.
fn span(rest: &mut &str) -> Result<ClassUnicode, Problem> {
    let character = |rest: &mut &str| match take(rest).ok_or(Problem::UnclosedClass)? {
        '\\' => escaped(rest),
        plain => Ok(plain.into()),
    };
    let low = character(rest)?;
    let high = if !rest.starts_with("-]") && eat(rest, "-") { character(rest)? } else { low };
    if low <= high { Ok(range(low, high)) } else { Err(Problem::BackwardRange) }
}

/// Reads `[:name:]` or `[:^name:]`, if one is next.
fn named(rest: &mut &str, fold: bool) -> Option<Result<ClassUnicode, Problem>> {
    let (mut name, after) = rest.strip_prefix("[:")?.split_once(":]")?;
    *rest = after;
    let negate = eat(&mut name, "^");
    let ends = match name {
        "alnum" => "09AZaz",
        "alpha" => "AZaz",
        "ascii" => "\0\x7f",
        "blank" => "\t\t  ",
        "cntrl" => "\0\x1f\x7f\x7f",
        "digit" => "09",
        "graph" => "!~",
        "lower" => "az",
        "print" => " ~",
        "punct" => "!/:@[`{~",
        "space" => "\t\r  ",
        "upper" => "AZ",
        "word" => "09AZ__az",
        "xdigit" => "09AFaf",
        _ => return Some(Err(Problem::ClassName)),
    };
    Some(Ok(finish(ascii_ranges(ends), fold, negate)))
}

/// Reads `\d`, `\s`, `\w`, `\p` or the capital that negates it, if one is next.
pub(super) fn shorthand(rest: &mut &str, fold: bool) -> Option<Result<ClassUnicode, Problem>> {
    let &[b'\\', letter, ..] = rest.as_bytes() else { return None };
    let negate = letter.is_ascii_uppercase();
    let ends = match letter.to_ascii_lowercase() {
        b'd' => "09",
        b's' => "\t\n\x0c\r  ",
        b'w' => "09AZ__az",
        b'p' => {
            *rest = &rest[2..];
            return Some(property(rest, fold, negate).ok_or(Problem::ClassName));
        }
        _ => return None,
    };
    *rest = &rest[2..];
    Some(Ok(finish(ascii_ranges(ends), fold, negate)))
}

/// The class whose ranges have these pairs of first and last characters.
fn ascii_ranges(ends: &str) -> ClassUnicode {
    let pairs = ends.as_bytes().as_chunks().0;
    ClassUnicode::new(pairs.iter().map(|&[low, high]| ClassUnicodeRange::new(low.into(), high.into())))
}

/// Reads what follows `\p`: a letter, or a general category or script in braces.
fn property(rest: &mut &str, fold: bool, negate: bool) -> Option<ClassUnicode> {
    let whole = *rest;
    let mut name = if eat(rest, "{") { take_until(rest, "}")? } else { &whole[..take(rest)?.len_utf8()] };
    let negate = negate != eat(&mut name, "^");
    let name = name.replace([' ', '_', '-'], "").to_ascii_lowercase();
    let class = match name.as_str() {
        "any" => range(0, char::MAX.into()),
        "ascii" => range(0, 0x7f),
        "cs" | "surrogate" => ClassUnicode::empty(),
        _ if !name.bytes().all(|byte| byte.is_ascii_alphabetic()) || name.starts_with("is") => return None,
        _ => {
            let mut class = lookup(&format!(r"\p{{gc={name}}}")).or_else(|| lookup(&format!(r"\p{{sc={name}}}")))?;
            if matches!(name.as_str(), "c" | "other" | "cn" | "unassigned") {
                class.union(&finish(unicode::assigned().clone(), false, true));
            } else {
                class.intersect(unicode::assigned());
            }
            class
        }
    };
    Some(finish(class, fold, negate))
}

/// The class that a pattern in the `regex` crate's dialect stands for: the only way into its Unicode tables.
pub(crate) fn lookup(pattern: &str) -> Option<ClassUnicode> {
    match regex_syntax::parse(pattern).ok()?.into_kind() {
        HirKind::Class(Class::Unicode(class)) => Some(class),
        HirKind::Literal(literal) => {
            let only = str::from_utf8(&literal.0).ok()?.chars().next()?.into();
            Some(range(only, only))
        }
        _ => None,
    }
}

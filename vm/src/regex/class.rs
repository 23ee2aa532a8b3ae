//! Character classes: `[a-z]`, `\d`, `[[:alpha:]]` and `\p{Greek}`.

use regex_syntax::hir::{ClassUnicode, ClassUnicodeRange};

use super::error::Problem;
use super::escape::{eat, escaped, take, take_until};
use crate::unicode;
use crate::unicode::unicode_class;

/// How a class is read.
#[derive(Clone, Copy)]
pub(super) struct Mode {
    /// Whether case is ignored.
    pub fold: bool,
    /// Whether the text will be ASCII.
    pub ascii: bool,
    /// Whether `\p` takes a name in any case, and the long names of categories.
    pub loose_names: bool,
    /// The length of the pattern from its last `:]` on. Without it, each unclosed `[:` would search to the end.
    pub tail: usize,
}

/// The scripts that `\p` can name. Terraform finds none whose name has two words, such as `Old_Italic`.
const SCRIPTS: &str = "adlam ahom arabic armenian avestan balinese bamum batak bengali bhaiksuki bopomofo brahmi \
    braille buginese buhid carian chakma cham cherokee chorasmian common coptic cuneiform cypriot cyrillic deseret \
    devanagari dogra duployan elbasan elymaic ethiopic georgian glagolitic gothic grantha greek gujarati gurmukhi \
    han hangul hanunoo hatran hebrew hiragana inherited javanese kaithi kannada katakana kawi kharoshthi khmer \
    khojki khudawadi lao latin lepcha limbu lisu lycian lydian mahajani makasar malayalam mandaic manichaean \
    marchen medefaidrin miao modi mongolian mro multani myanmar nabataean nandinagari newa nko nushu ogham oriya \
    osage osmanya palmyrene phoenician rejang runic samaritan saurashtra sharada shavian siddham sinhala sogdian \
    soyombo sundanese syriac tagalog tagbanwa takri tamil tangsa tangut telugu thaana thai tibetan tifinagh \
    tirhuta toto ugaritic vai vithkuqi wancho yezidi yi";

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
pub(super) fn bracketed(rest: &mut &str, mode: Mode) -> Result<ClassUnicode, Problem> {
    let negate = eat(rest, "^");
    let mut ranges = Vec::new();
    // The first member is read before looking for the end, so it may be a `]`.
    loop {
        let member = match named(rest, mode).or_else(|| shorthand(rest, mode)) {
            Some(class) => class?,
            None => finish(span(rest)?, mode.fold, false),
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
fn named(rest: &mut &str, mode: Mode) -> Option<Result<ClassUnicode, Problem>> {
    let (mut name, after) = rest.strip_prefix("[:").filter(|name| name.len() >= mode.tail)?.split_once(":]")?;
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
    Some(Ok(finish(ascii_ranges(ends), mode.fold, negate)))
}

/// Reads `\d`, `\s`, `\w`, `\p` or the capital that negates it, if one is next.
pub(super) fn shorthand(rest: &mut &str, mode: Mode) -> Option<Result<ClassUnicode, Problem>> {
    let &[b'\\', letter, ..] = rest.as_bytes() else { return None };
    let negate = letter.is_ascii_uppercase();
    let ends = match letter.to_ascii_lowercase() {
        b'd' => "09",
        b's' => "\t\n\x0c\r  ",
        b'w' => "09AZ__az",
        b'p' => {
            *rest = &rest[2..];
            return Some(property(rest, mode, negate).ok_or(Problem::ClassName));
        }
        _ => return None,
    };
    *rest = &rest[2..];
    Some(Ok(finish(ascii_ranges(ends), mode.fold, negate)))
}

/// The class whose ranges have these pairs of first and last characters.
fn ascii_ranges(ends: &str) -> ClassUnicode {
    let pairs = ends.as_bytes().as_chunks().0;
    ClassUnicode::new(pairs.iter().map(|&[low, high]| ClassUnicodeRange::new(low.into(), high.into())))
}

/// Whether a name is spelt as older engines need it: `Lu`, `Greek` or `Old_Italic`.
fn is_exact_name(name: &str) -> bool {
    let is_capitalised =
        |word: &str| matches!(word.as_bytes(), [b'A'..=b'Z', rest @ ..] if rest.iter().all(u8::is_ascii_lowercase));
    name == "SignWriting"
        || (!matches!(name, "Cn" | "Lc" | "Ascii" | "Surrogate") && name.split('_').all(is_capitalised))
}

/// Reads what follows `\p`: a letter, or a general category or script in braces.
fn property(rest: &mut &str, mode: Mode, negate: bool) -> Option<ClassUnicode> {
    let whole = *rest;
    let mut name = if eat(rest, "{") { take_until(rest, "}")? } else { &whole[..take(rest)?.len_utf8()] };
    let negate = negate != eat(&mut name, "^");
    if !mode.loose_names && !is_exact_name(name) {
        return None;
    }
    // Only where names are exact is a script of two words found.
    let has_two_words = !mode.loose_names && (name.contains('_') || name == "SignWriting");
    let name = name.replace([' ', '_', '-'], "").to_ascii_lowercase();
    let class = match name.as_str() {
        "any" => range(0, char::MAX.into()),
        "ascii" => range(0, 0x7f),
        "cs" | "surrogate" => ClassUnicode::empty(),
        _ if !name.bytes().all(|byte| byte.is_ascii_alphabetic()) || name.starts_with("is") => return None,
        _ => {
            let script = || {
                let is_script = has_two_words || SCRIPTS.split(' ').any(|script| script == name);
                is_script.then(|| unicode_class(&format!(r"\p{{sc={name}}}")))?
            };
            let is_category = mode.loose_names || name.len() <= 2;
            let category = is_category.then(|| unicode_class(&format!(r"\p{{gc={name}}}"))).flatten();
            let mut class = category.or_else(script)?;
            // The tables are newer than Terraform's, which makes no difference to ASCII.
            if !mode.ascii {
                match name.as_str() {
                    "c" | "other" | "cn" | "unassigned" if mode.loose_names => {
                        class.union(&finish(unicode::assigned().clone(), false, true))
                    }
                    _ => class.intersect(unicode::assigned()),
                }
            }
            class
        }
    };
    Some(finish(class, mode.fold, negate))
}

//! What a YAML scalar means: the booleans and dates of YAML 1.1, with the numbers of 1.2.

use libyaml_safer::ScalarStyle;

use crate::builtins::encoding::base64;
use crate::builtins::time::{Dialect, Moment};
use crate::number::Number;
use crate::types::{Type, convert};
use crate::value::Value;

/// The name of one of YAML's own tags, without `!!`.
pub(super) fn standard_tag(tag: &str) -> Result<&str, &'static str> {
    tag.strip_prefix("tag:yaml.org,2002:").ok_or(UNSUPPORTED_TAG)
}

const TOO_LARGE: &str = "the number is too large";
pub(super) const UNSUPPORTED_TAG: &str = "the tag is not a standard one that suits this kind of value";

/// The value of a scalar. Older engines are `lax`: to them each [`lax_integer`] is a number.
pub(super) fn resolve(text: &str, tag: Option<&str>, style: ScalarStyle, lax: bool) -> Result<Value, &'static str> {
    // A block is read like plain text, and then made a string again: `>- yes` is `"true"`.
    if tag.is_none() && matches!(style, ScalarStyle::Literal | ScalarStyle::Folded) {
        return convert(&resolve(text, None, ScalarStyle::Plain, lax)?, &Type::String).map_err(|_| TOO_LARGE);
    }
    let tag = tag.map(standard_tag).transpose()?;
    match tag {
        Some("str") => return Ok(text.into()),
        Some("binary") => return base64::decode(text).map(|_| text.into()).ok_or("the value is not Base64"),
        None | Some("bool" | "int" | "float" | "null" | "timestamp") => {}
        Some(_) => return Err(UNSUPPORTED_TAG),
    }
    // The form of the text counts for more than its tag: `!!bool 1` is a number, and `!!int "1"` is a string.
    if text.bytes().next().is_none_or(|first| b"0123456789+-.~yYnNtTfFoO".contains(&first)) {
        if matches!(style, ScalarStyle::SingleQuoted | ScalarStyle::DoubleQuoted) {
            return Ok(text.into());
        }
        if let Some(value) = resolve_implicit(text)? {
            return Ok(value);
        }
        if lax && let Some(number) = lax_integer(text) {
            return number.map(Value::from).ok_or("the number has no digits, or is too large");
        }
        if let (None | Some("timestamp"), Some(moment)) = (tag, Moment::parse(text, Dialect::Yaml)) {
            return Ok(moment.to_text().into());
        }
    }
    let value = match tag {
        None => Some(text.into()),
        Some("null") => Some(Value::NULL),
        Some("int" | "float") => tagged_number(&text.replace('_', "")).map(Value::from),
        Some(_) => None,
    };
    value.ok_or("the value is not of the kind that its tag says")
}

/// Whether the text starts with a letter and is no keyword. With no tag, that is a string.
#[inline]
pub(super) fn is_word(text: &str) -> bool {
    text.as_bytes().first().is_some_and(u8::is_ascii_alphabetic) && keyword(text).is_none()
}

#[inline]
fn keyword(text: &str) -> Option<Value> {
    Some(match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::NULL,
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => true.into(),
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => false.into(),
        _ => return None,
    })
}

/// The null, bool or number that the text is written as, if any.
fn resolve_implicit(text: &str) -> Result<Option<Value>, &'static str> {
    let is_in_base = |digits: &str, base| !digits.is_empty() && digits.chars().all(|c| c.is_digit(base));
    let number = match text {
        _ if let Some(value) = keyword(text) => return Ok(Some(value)),
        ".nan" | ".NaN" | ".NAN" => return Err("Terraform has no value for \"not a number\""),
        ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => Some(Number::constant_infinity(false)),
        "-.inf" | "-.Inf" | "-.INF" => Some(Number::constant_infinity(true)),
        _ if is_decimal(text) => Number::parse(text),
        _ => match text.split_at_checked(2) {
            Some(("0x", digits)) if is_in_base(digits, 16) => in_base(digits, 16),
            Some(("0o", digits)) if is_in_base(digits, 8) => in_base(digits, 8),
            _ => return Ok(None),
        },
    };
    number.map(|number| Some(number.into())).ok_or(TOO_LARGE)
}

/// What older engines make of `1_000`, `-0x10` or `+`, if the text has such a form. It may be no valid number.
pub(super) fn lax_integer(text: &str) -> Option<Option<Number>> {
    let (digits, base) = match unsigned(text).split_at_checked(2) {
        Some(("0x", digits)) if !digits.is_empty() => (digits, 16),
        Some(("0o", digits)) if !digits.is_empty() => (digits, 8),
        _ => (unsigned(text), 10),
    };
    let is_signed = unsigned(text).len() < text.len();
    let is_lax = digits.contains('_') || (is_signed && (base != 10 || digits.is_empty()));
    let is_integer = || !text.starts_with('_') && digits.chars().all(|c| c == '_' || c.is_digit(base));
    let fits = |number: &Number| base == 10 || !is_signed || number.to_i64().is_some();
    (is_lax && is_integer()).then(|| tagged_number(&text.replace('_', "")).filter(fits))
}

fn is_decimal(text: &str) -> bool {
    fn after_digits(text: &str) -> &str {
        &text[text.bytes().take_while(u8::is_ascii_digit).count()..]
    }
    let (text, rest) = (unsigned(text), after_digits(unsigned(text)));
    let rest = rest.strip_prefix('.').map_or(rest, after_digits);
    let is_exponent = |digits: &str| !digits.is_empty() && after_digits(digits).is_empty();
    !matches!(&text[..text.len() - rest.len()], "" | ".")
        && (rest.is_empty() || rest.strip_prefix(['e', 'E']).map(unsigned).is_some_and(is_exponent))
}

fn unsigned(text: &str) -> &str {
    text.strip_prefix(['+', '-']).unwrap_or(text)
}

/// A number in another base, which must fit in 64 bits.
fn in_base(digits: &str, base: u8) -> Option<Number> {
    u64::from_str_radix(digits, base.into()).ok().and_then(|_| Number::parse_integer(digits.as_bytes(), base))
}

/// After `!!int` or `!!float`, more forms count as numbers.
fn tagged_number(text: &str) -> Option<Number> {
    Number::parse(text).or_else(|| {
        let magnitude = match unsigned(text).split_at_checked(2)? {
            ("0x" | "0X", digits) => in_base(digits, 16),
            ("0o" | "0O", digits) => in_base(digits, 8),
            ("0b" | "0B", digits) => in_base(digits, 2),
            _ => None,
        }?;
        Some(if text.starts_with('-') { magnitude.negate() } else { magnitude })
    })
}

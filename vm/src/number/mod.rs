//! Terraform's numbers: binary floats that each carry their own precision.
//!
//! A literal has 512 bits, a length 64 and the result of `pow` 53. There is a negative zero and there are
//! infinities, but no NaN. Small integers and short decimals are held inline; that never changes a result.
//!
//! The float is our own because every rounding must be Terraform's. On 3,006 random expressions, `astro-float` gave
//! Terraform's answer for 2,837 and `dashu-float` for 2,661. This one gave it for all.

mod arithmetic;
mod digits;
pub(crate) mod elementary;
mod float;
mod form;
mod parse;
mod print;
#[cfg(test)]
mod tests;
mod wide;

use std::borrow::Cow;
use std::cmp::Ordering;
use std::hash::{Hash, Hasher};

pub use arithmetic::NumberError;
pub(crate) use float::Float;
use float::Magnitude;
use form::Form;
pub use print::Notation;
pub(crate) use wide::Wide;

use crate::value::Value;

/// The precision of a number written in source or converted from a string.
const LITERAL_PRECISION: u16 = 512;
/// The precision of a length or an index.
const COUNT_PRECISION: u16 = 64;
/// The most decimal places of an inline decimal.
const MAX_SCALE: u8 = 18;

/// A number, exactly as Terraform holds it.
#[derive(Clone)]
#[repr(transparent)]
pub struct Number(Value);

impl Number {
    /// An integer as if written in source, with 512 bits of precision.
    pub const fn literal(value: i64) -> Self {
        Self::int(value, LITERAL_PRECISION)
    }

    /// A float with 53 bits of precision, or `None` for a NaN.
    pub fn from_f64(value: f64) -> Option<Self> {
        if value.is_nan() {
            return None;
        }
        // Zero may be `-0`, which no inline integer is.
        let whole = value as i64;
        if whole != 0
            && whole as f64 == value
            && let Some(small) = Self::small(whole, f64::MANTISSA_DIGITS as u16)
        {
            return Some(small);
        }
        Some(Self::from_float(Float::from_f64(value)))
    }

    /// Positive or negative infinity.
    pub fn infinity(negative: bool) -> Self {
        Self::from_float(Float { negative, precision: LITERAL_PRECISION.into(), magnitude: Magnitude::Infinite })
    }

    /// The infinity that Terraform keeps as a constant, which `%` tells from a computed one: `5 % min(1/0)` is
    /// infinite, and `5 % (1/0)` raises.
    pub(crate) fn constant_infinity(negative: bool) -> Self {
        Self::big(Float { negative, precision: Self::CONSTANT_PRECISION, magnitude: Magnitude::Infinite })
    }

    /// Marks a [`Number::constant_infinity`]. No other number has so few bits.
    const CONSTANT_PRECISION: u32 = 1;

    fn is_constant_infinity(&self) -> bool {
        self.is_infinite() && self.to_float().precision == Self::CONSTANT_PRECISION
    }

    /// The inline form of an integer, if `precision` holds every integer up to it.
    #[inline]
    fn small(value: i64, precision: u16) -> Option<Self> {
        (precision >= 64 || value.unsigned_abs() >> precision == 0).then_some(Self::int(value, precision))
    }

    /// The 512-bit rounding of `digits / 10^scale`, for a scale of at most [`MAX_SCALE`].
    #[inline]
    fn decimal(mut digits: i64, mut scale: u8) -> Self {
        while scale > 0 && digits % 10 == 0 {
            (digits, scale) = (digits / 10, scale - 1);
        }
        if scale == 0 { Self::literal(digits) } else { Self::dec(digits, scale) }
    }

    /// The number in the most compact form that holds it.
    fn from_float(float: Float) -> Self {
        crate::work::add(8 * crate::work::ALLOCATION);
        if let Some(value) = float.to_i64()
            && (value != 0 || !float.negative)
            && let Ok(precision) = float.precision.try_into()
            && let Some(small) = Self::small(value, precision)
        {
            return small;
        }
        if float.precision == LITERAL_PRECISION.into()
            && let Some(wide) = Wide::of_float(&float)
        {
            return Self::from_wide(wide);
        }
        // What is computed from the constant is an ordinary infinity.
        if float.precision == Self::CONSTANT_PRECISION && matches!(float.magnitude, Magnitude::Infinite) {
            return Self::infinity(float.negative);
        }
        Self::big(float)
    }

    #[inline]
    fn from_wide(wide: Wide) -> Self {
        crate::work::add(2 * crate::work::ALLOCATION);
        if !wide.is_storable() {
            return Self::from_float(wide.to_float());
        }
        let (whole, is_exact) = wide.truncated();
        if is_exact { Self::literal(whole) } else { Self::wide(wide) }
    }

    /// The same value in 512 bits, unless it is zero or takes the general form.
    #[inline]
    fn to_wide(&self) -> Option<Wide> {
        match self.form() {
            Form::Int { value, .. } => Wide::of_decimal(value, 0),
            Form::Dec { digits, scale } => Wide::of_decimal(digits, scale),
            Form::Wide(wide) => Some(*wide),
            Form::Big(_) => None,
        }
    }

    #[inline]
    fn precision(&self) -> u32 {
        match self.form() {
            Form::Int { precision, .. } => precision.into(),
            Form::Dec { .. } | Form::Wide(_) => LITERAL_PRECISION.into(),
            Form::Big(float) => float.precision,
        }
    }

    #[inline]
    fn has_literal_precision(&self) -> bool {
        self.precision() == LITERAL_PRECISION.into()
    }

    fn to_float(&self) -> Cow<'_, Float> {
        match self.form() {
            Form::Int { value, precision } => {
                Cow::Owned(Float::new(value < 0, value.unsigned_abs().into(), 0, precision.into()))
            }
            Form::Dec { digits, scale } => {
                let (dividend, divisor) = (digits.unsigned_abs().into(), 5u64.pow(scale.into()).into());
                let exponent = -i64::from(scale);
                Cow::Owned(Float::quotient(digits < 0, &dividend, &divisor, exponent, LITERAL_PRECISION.into()))
            }
            Form::Wide(wide) => Cow::Owned(wide.to_float()),
            Form::Big(float) => Cow::Borrowed(float),
        }
    }

    /// The digits and scale of an inline number.
    #[inline]
    fn as_decimal(&self) -> Option<(i64, u8)> {
        match self.form() {
            Form::Int { value, .. } => Some((value, 0)),
            Form::Dec { digits, scale } => Some((digits, scale)),
            Form::Wide(_) | Form::Big(_) => None,
        }
    }

    /// The value of an integer that is held inline: the test for fast paths. See [`Self::to_i64`] for any integer.
    #[inline]
    pub fn as_small(&self) -> Option<i64> {
        self.0.as_small()
    }

    /// The value, if it is exactly an integer in range.
    #[inline]
    pub fn to_i64(&self) -> Option<i64> {
        match self.form() {
            Form::Int { value, .. } => Some(value),
            Form::Dec { .. } | Form::Wide(_) => None,
            Form::Big(float) => float.to_i64(),
        }
    }

    /// The nearest `f64`, which is infinite if the number is too large.
    pub fn to_f64(&self) -> f64 {
        match self.form() {
            Form::Int { value, .. } => value as f64,
            Form::Dec { digits, scale } if digits.unsigned_abs() >> f64::MANTISSA_DIGITS == 0 => {
                digits as f64 / power_of_ten(scale) as f64
            }
            _ => self.to_float().to_f64(),
        }
    }

    /// Whether the number is finite and whole.
    pub fn is_integer(&self) -> bool {
        match self.form() {
            Form::Int { .. } => true,
            Form::Dec { .. } | Form::Wide(_) => false,
            Form::Big(float) => float.is_integer(),
        }
    }

    /// Whether the number is one of the two infinities.
    pub fn is_infinite(&self) -> bool {
        matches!(self.form(), Form::Big(float) if matches!(float.magnitude, Magnitude::Infinite))
    }

    /// Whether the number is below zero, which `-0` is not.
    pub fn is_negative(&self) -> bool {
        self.has_minus_sign() && !self.is_zero()
    }

    /// Whether the number is `0` or `-0`.
    pub fn is_zero(&self) -> bool {
        self.to_i64() == Some(0)
    }

    /// Whether the number is below zero or is `-0`.
    pub fn has_minus_sign(&self) -> bool {
        match self.form() {
            Form::Int { value: digits, .. } | Form::Dec { digits, .. } => digits < 0,
            Form::Wide(wide) => wide.negative,
            Form::Big(float) => float.negative,
        }
    }

    /// Orders by exact value, as `<` and `>` do. `<=` and `>=` also hold when [`Self::equals`] does.
    #[inline]
    pub fn compare(&self, other: &Self) -> Ordering {
        match (self.as_small(), other.as_small()) {
            (Some(left), Some(right)) => left.cmp(&right),
            _ => self.compare_fractions(other),
        }
    }

    fn compare_fractions(&self, other: &Self) -> Ordering {
        match (self.as_decimal(), other.as_decimal()) {
            // Distinct decimals lie much further apart than rounding to 512 bits moves them.
            (Some((a, x)), Some((b, y))) => {
                (i128::from(a) * i128::from(power_of_ten(y))).cmp(&(i128::from(b) * i128::from(power_of_ten(x))))
            }
            _ if let Some(order) = self.compare_roughly(other) => order,
            _ if let (Some(left), Some(right)) = (self.to_wide(), other.to_wide()) => left.compare(&right),
            _ => self.to_float().compare(&other.to_float()),
        }
    }

    /// The order of two numbers that are too far apart for any rounding or printing to bring them together.
    fn compare_roughly(&self, other: &Self) -> Option<Ordering> {
        let (left, right) = (self.estimate(), other.estimate());
        let margin = (left.abs() + right.abs()) * 1e-14 + 1e-280;
        ((left - right).abs() > margin).then(|| left.total_cmp(&right))
    }

    /// The value to about 15 digits, without allocating.
    fn estimate(&self) -> f64 {
        match self.form() {
            Form::Int { value, .. } => value as f64,
            Form::Dec { digits, scale } => digits as f64 / power_of_ten(scale) as f64,
            Form::Wide(wide) => wide.estimate(),
            Form::Big(float) => float.estimate(),
        }
    }

    /// Terraform's `==`: integers are equal by value, and fractions when they print alike.
    ///
    /// So `pow(10, -1) == 0.1`, although `pow(10, -1) > 0.1`.
    #[inline]
    pub fn equals(&self, other: &Self) -> bool {
        match (self.as_decimal(), other.as_decimal()) {
            (Some(left), Some(right)) => left == right,
            _ => self.equals_big(other),
        }
    }

    fn equals_big(&self, other: &Self) -> bool {
        if self.compare_roughly(other).is_some() {
            return false;
        }
        if self.has_literal_precision()
            && other.has_literal_precision()
            && let (Some(left), Some(right)) = (self.to_wide(), other.to_wide())
        {
            return left == right;
        }
        let (left, right) = (self.to_float(), other.to_float());
        let is_same_value = left.compare(&right).is_eq();
        if !self.is_fraction() || !other.is_fraction() {
            return is_same_value;
        }
        (is_same_value && left.precision == right.precision)
            || (left.negative == right.negative && self.shortest_digits() == other.shortest_digits())
    }

    fn is_fraction(&self) -> bool {
        !self.is_integer() && !self.is_infinite()
    }

    /// Feeds a hasher so that numbers for which [`Self::equals`] holds hash alike.
    #[inline]
    pub fn hash_value(&self, state: &mut impl Hasher) {
        match self.to_i64() {
            Some(value) => state.write_i64(value),
            None if self.is_fraction() => (self.has_minus_sign(), self.shortest_digits()).hash(state),
            None => {
                if let Magnitude::Finite(mantissa, exponent) = &self.to_float().magnitude {
                    (mantissa, exponent).hash(state);
                }
            }
        }
    }
}

/// Ten to a power of at most [`MAX_SCALE`].
#[inline]
fn power_of_ten(power: u8) -> i64 {
    const POWERS: [i64; MAX_SCALE as usize + 1] = {
        let mut powers = [1; MAX_SCALE as usize + 1];
        let mut index = 1;
        while index < powers.len() {
            powers[index] = powers[index - 1] * 10;
            index += 1;
        }
        powers
    };
    POWERS[usize::from(power)]
}

/// An integer with 64 bits of precision, as `length` gives.
impl From<i64> for Number {
    #[inline]
    fn from(value: i64) -> Self {
        Self::int(value, COUNT_PRECISION)
    }
}

/// An integer with 64 bits of precision, as `length` gives.
impl From<usize> for Number {
    #[inline]
    fn from(value: usize) -> Self {
        match i64::try_from(value) {
            Ok(value) => value.into(),
            Err(_) => Self::from_float(Float::new(false, value.into(), 0, COUNT_PRECISION.into())),
        }
    }
}

//! The arithmetic operators. A result has the larger precision of its operands, unless noted.

use std::fmt;

use super::float::{Float, Magnitude};
use super::{Form, LITERAL_PRECISION, Number, power_of_ten};

/// An operation whose result would not be a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NumberError {
    /// `1/0 - 1/0`
    OppositeInfinities,
    /// `0 * (1/0)`
    ZeroTimesInfinity,
    /// `0 / 0`
    ZeroOverZero,
    /// `(1/0) / (1/0)`
    InfinityOverInfinity,
    /// `5 % (1/0)` or `(1/0) % 5`
    InfiniteRemainder,
}

impl fmt::Display for NumberError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::OppositeInfinities => "infinities of opposite signs have no sum",
            Self::ZeroTimesInfinity => "zero cannot be multiplied by infinity",
            Self::ZeroOverZero => "zero cannot be divided by zero",
            Self::InfinityOverInfinity => "infinity cannot be divided by infinity",
            Self::InfiniteRemainder => "a division that involves infinity has no remainder",
        })
    }
}

impl std::error::Error for NumberError {}

type Outcome = Result<Number, NumberError>;

#[derive(Clone, Copy)]
pub(super) enum Operation {
    Add,
    Subtract,
    Multiply,
    Divide,
}

impl Operation {
    pub fn apply(self, left: &Float, right: &Float, precision: u32) -> Result<Float, NumberError> {
        match self {
            Self::Add => left.add(right, false, precision),
            Self::Subtract => left.add(right, true, precision),
            Self::Multiply => {
                let product = left.multiply(right, LITERAL_PRECISION.into())?;
                Ok(Float { precision: precision.max(product.significant_bits()), ..product })
            }
            Self::Divide => left.divide(right, precision),
        }
    }
}

impl Number {
    /// Applies `operation` to two inline integers, if they are such and the result is one too.
    #[inline(always)]
    fn combine_small(&self, other: &Self, operation: impl FnOnce(i64, i64) -> Option<i64>) -> Option<Self> {
        match (self.form(), other.form()) {
            (Form::Int { value: a, precision: p }, Form::Int { value: b, precision: q }) => {
                Self::small(operation(a, b)?, p.max(q))
            }
            _ => None,
        }
    }

    #[inline(never)]
    fn combine(&self, other: &Self, operation: Operation) -> Outcome {
        let precision = self.precision().max(other.precision());
        // Adding zero gives the other term back, if that has the precision of the sum.
        let is_result = |term: &Self| term.precision() == precision && term.is_fraction();
        match (operation, self.as_small(), other.as_small()) {
            (Operation::Add | Operation::Subtract, _, Some(0)) if is_result(self) => return Ok(self.clone()),
            (Operation::Add, Some(0), _) if is_result(other) => return Ok(other.clone()),
            _ => {}
        }
        if precision == LITERAL_PRECISION.into()
            && let (Some(left), Some(right)) = (self.to_wide(), other.to_wide())
            && let Some(result) = left.apply(operation, &right)
        {
            return Ok(Self::from_wide(result));
        }
        operation.apply(&self.to_float(), &other.to_float(), precision).map(Self::from_float)
    }

    /// `self + other`.
    #[inline]
    pub fn add(&self, other: &Self) -> Outcome {
        match self.combine_small(other, i64::checked_add) {
            Some(sum) => Ok(sum),
            None => self.combine(other, Operation::Add),
        }
    }

    /// `self - other`.
    #[inline]
    pub fn subtract(&self, other: &Self) -> Outcome {
        match self.combine_small(other, i64::checked_sub) {
            Some(difference) => Ok(difference),
            None => self.combine(other, Operation::Subtract),
        }
    }

    /// `self * other`. The precision grows to hold the product, up to 512 bits.
    #[inline]
    pub fn multiply(&self, other: &Self) -> Outcome {
        // `0 * -1` is `-0`, which is not an inline integer.
        let multiply = |a: i64, b: i64| a.checked_mul(b).filter(|&product| product != 0 || (a >= 0 && b >= 0));
        match self.combine_small(other, multiply) {
            Some(product) => Ok(product),
            None => self.combine(other, Operation::Multiply),
        }
    }

    /// `self / other`. Dividing anything but zero by zero gives an infinity.
    #[inline]
    pub fn divide(&self, other: &Self) -> Outcome {
        // `0 / -1` is `-0` too.
        let exactly = |a: i64, b| (a.checked_rem(b)? == 0 && (a != 0 || b > 0)).then(|| a / b);
        match self.combine_small(other, exactly) {
            Some(quotient) => Ok(quotient),
            None => self.combine(other, Operation::Divide),
        }
    }

    /// `self % other`, with the precision of `self`. A zero divisor gives `self`.
    #[inline]
    pub fn remainder(&self, other: &Self) -> Outcome {
        if let (Form::Int { value, precision }, Some(divisor)) = (self.form(), other.as_small()) {
            let value = if divisor == 0 { value } else { value.wrapping_rem(divisor) };
            return Ok(Self::int(value, precision));
        }
        self.remainder_of_floats(other)
    }

    /// Each step rounds, so `0.3 % 0.1` is 0 where an exact remainder would not be.
    fn remainder_of_floats(&self, other: &Self) -> Outcome {
        if self.is_constant_infinity() || other.is_constant_infinity() {
            return self.multiply(other);
        }
        if other.is_zero() {
            return Ok(self.clone());
        }
        let (left, right) = (self.to_float(), other.to_float());
        let times = left.divide(&right, left.precision.max(right.precision))?.to_integer(false, left.precision);
        if matches!(times.magnitude, Magnitude::Infinite) || other.is_infinite() {
            return Err(NumberError::InfiniteRemainder);
        }
        left.add(&right.multiply(&times, left.precision)?, true, left.precision).map(Self::from_float)
    }

    /// `-self`. The negation of `0` is `-0`.
    #[inline]
    pub fn negate(&self) -> Self {
        match self.form() {
            Form::Int { value, precision } if value != 0 && value != i64::MIN => Self::int(-value, precision),
            Form::Dec { digits, scale } if digits != i64::MIN => Self::dec(-digits, scale),
            Form::Wide(&wide) => Self::wide(wide.negated()),
            _ => {
                let float = self.to_float().into_owned();
                Self::from_float(Float { negative: !float.negative, ..float })
            }
        }
    }

    /// The number without its sign.
    pub fn abs(&self) -> Self {
        if self.is_constant_infinity() {
            return Self::infinity(false);
        }
        if self.has_minus_sign() { self.negate() } else { self.clone() }
    }

    /// The greatest integer that is not above the number. An infinity stays as it is.
    pub fn floor(&self) -> Self {
        self.round_toward(false)
    }

    /// The least integer that is not below the number. An infinity stays as it is.
    pub fn ceil(&self) -> Self {
        self.round_toward(true)
    }

    fn round_toward(&self, up: bool) -> Self {
        match self.form() {
            Form::Int { .. } => self.clone(),
            Form::Dec { digits, scale } => Self::literal(digits.div_euclid(power_of_ten(scale)) + i64::from(up)),
            Form::Wide(wide) => Self::literal(wide.truncated().0 + i64::from(up) - i64::from(wide.negative)),
            Form::Big(float) => Self::from_float(float.to_integer(up != float.negative, float.precision)),
        }
    }
}

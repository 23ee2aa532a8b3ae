//! One operation on two short decimals, put off until its exact bits are needed.
//!
//! `price * count <= budget` seldom needs them: the rational result lies so near the rounded one that it settles
//! the sign, the floor, and every comparison but a tie. That spares two divisions of 512 bits and an allocation.

use super::arithmetic::Operation;
use super::float::Float;
use super::wide::Wide;
use super::{Form, LITERAL_PRECISION, Number, power_of_ten};

/// With 32-bit digits, this keeps both parts of a ratio within 64 bits.
const MAX_SCALE: u8 = 9;

/// An operation whose rational result is not an integer. Nor, then, is its rounded result.
#[derive(Clone, Copy)]
pub(super) struct Deferred {
    digits: [i32; 2],
    scales: [u8; 2],
    operation: Operation,
    pub precision: u16,
}

impl Deferred {
    #[inline]
    pub fn new(operation: Operation, left: &Number, right: &Number) -> Option<Self> {
        let short = |number: &Number| match number.form() {
            Form::Int { value, precision } => Some((i32::try_from(value).ok()?, 0, precision)),
            Form::Dec { digits, scale: scale @ ..=MAX_SCALE } => {
                Some((digits.try_into().ok()?, scale, LITERAL_PRECISION))
            }
            _ => None,
        };
        let ((a, x, p), (b, y, q)) = (short(left)?, short(right)?);
        let deferred = Self { digits: [a, b], scales: [x, y], operation, precision: p.max(q) };
        let (numerator, denominator) = deferred.ratio();
        (numerator.checked_rem(denominator)? != 0).then_some(deferred)
    }

    /// The 40 and 64 bits that [`Self::unpack`] reads.
    #[inline(always)]
    pub fn pack(self) -> (u64, u64) {
        let ([a, b], [x, y]) =
            (self.digits.map(|digits| u64::from(digits.cast_unsigned())), self.scales.map(u64::from));
        (x | y << 8 | (self.operation as u64) << 16 | u64::from(self.precision) << 24, a | b << 32)
    }

    #[inline(always)]
    pub fn unpack(extra: u64, bits: u64) -> Self {
        Self {
            digits: [bits as i32, (bits >> 32) as i32],
            scales: [extra as u8, (extra >> 8) as u8],
            operation: Operation::ALL[(extra >> 16) as usize % Operation::ALL.len()],
            precision: (extra >> 24) as u16,
        }
    }

    /// The result without any rounding, as a numerator and a denominator that is not negative.
    #[inline]
    pub fn ratio(self) -> (i64, i64) {
        let ([a, b], [x, y]) = (self.digits.map(i64::from), self.scales.map(power_of_ten));
        match self.operation {
            Operation::Add => (a * y + b * x, x * y),
            Operation::Subtract => (a * y - b * x, x * y),
            Operation::Multiply => (a * b, x * y),
            Operation::Divide => (a * y * b.signum(), b.abs() * x),
        }
    }

    /// A quotient of integers that ends after a few places. It is rounded once, just as the literal would be.
    #[inline]
    pub fn as_decimal(self) -> Option<Number> {
        let (Operation::Divide, [0, 0], LITERAL_PRECISION) = (self.operation, self.scales, self.precision) else {
            return None;
        };
        let (scaled, divisor) = (i64::from(self.digits[0]) * power_of_ten(MAX_SCALE), i64::from(self.digits[1]));
        (scaled % divisor == 0).then(|| Number::decimal(scaled / divisor, MAX_SCALE))
    }

    pub fn to_wide(self) -> Option<Wide> {
        let quickly = || {
            let [left, right] = [0, 1].map(|side| Wide::of_decimal(self.digits[side].into(), self.scales[side]));
            left?.apply(self.operation, &right?)
        };
        (self.precision == LITERAL_PRECISION).then(quickly).flatten().or_else(|| Wide::of_float(&self.evaluate()))
    }

    pub fn evaluate(self) -> Float {
        let [left, right] = [0, 1].map(|side| Number::decimal(self.digits[side].into(), self.scales[side]));
        let result = self.operation.apply(&left.to_float(), &right.to_float(), self.precision.into());
        result.expect("the operands are finite, and a divisor is not zero")
    }
}

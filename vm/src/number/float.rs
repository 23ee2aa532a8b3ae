//! A binary float of any precision, rounded to nearest with ties to even.

use std::cmp::Ordering;

use dashu_int::ops::{BitTest, DivRem};
use dashu_int::{UBig, Word};

use super::NumberError;

/// A sign, a magnitude, and the number of bits that the magnitude was rounded to.
#[derive(Clone, Debug)]
pub(crate) struct Float {
    pub negative: bool,
    pub precision: u32,
    pub(super) magnitude: Magnitude,
}

#[derive(Clone, Debug)]
pub(super) enum Magnitude {
    Zero,
    /// `mantissa × 2^exponent`. The mantissa is odd, so each magnitude has one form.
    Finite(UBig, i64),
    Infinite,
}

use Magnitude::{Finite, Infinite, Zero};

/// The `n` for which the magnitude lies in `2^(n-1) .. 2^n`.
pub(super) fn order(mantissa: &UBig, exponent: i64) -> i64 {
    mantissa.bit_len() as i64 + exponent
}

impl Magnitude {
    /// Rounds `mantissa × 2^exponent`. Beyond a 32-bit order it overflows to infinity or underflows to zero.
    fn rounded(mut mantissa: UBig, mut exponent: i64, precision: u32) -> Self {
        let Some(mut zeros) = mantissa.trailing_zeros() else { return Zero };
        let excess = mantissa.bit_len().saturating_sub(precision as usize);
        if excess > zeros {
            let is_tie = zeros == excess - 1;
            let round_up = mantissa.bit(excess - 1) && (!is_tie || mantissa.bit(excess));
            mantissa >>= excess;
            exponent += excess as i64;
            mantissa += u8::from(round_up);
            let Some(remaining) = mantissa.trailing_zeros() else { return Zero };
            zeros = remaining;
        }
        if zeros > 0 {
            mantissa >>= zeros;
            exponent += zeros as i64;
        }
        match order(&mantissa, exponent) {
            order if order > i32::MAX.into() => Infinite,
            order if order < i32::MIN.into() => Zero,
            _ => Finite(mantissa, exponent),
        }
    }

    fn compare(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Zero, Zero) | (Infinite, Infinite) => Ordering::Equal,
            (Zero, _) | (_, Infinite) => Ordering::Less,
            (_, Zero) | (Infinite, _) => Ordering::Greater,
            (Finite(a, x), Finite(b, y)) => order(a, *x).cmp(&order(b, *y)).then_with(|| match x.cmp(y) {
                Ordering::Equal => a.cmp(b),
                Ordering::Greater => (a << (x - y) as usize).cmp(b),
                Ordering::Less => a.cmp(&(b << (y - x) as usize)),
            }),
        }
    }
}

impl Float {
    /// `±mantissa × 2^exponent`, rounded to `precision` bits.
    pub fn new(negative: bool, mantissa: UBig, exponent: i64, precision: u32) -> Self {
        Self { negative, precision, magnitude: Magnitude::rounded(mantissa, exponent, precision) }
    }

    /// `±dividend / divisor × 2^exponent`, rounded once. Neither operand is zero.
    pub fn quotient(negative: bool, dividend: &UBig, divisor: &UBig, exponent: i64, precision: u32) -> Self {
        // Two bits beyond the precision: one to round on, and one that stands for the remainder.
        let shift = (precision as usize + 2 + divisor.bit_len()).saturating_sub(dividend.bit_len());
        let (mut quotient, remainder) = (dividend << shift).div_rem(divisor);
        if !remainder.is_zero() {
            quotient.set_bit(0);
        }
        Self::new(negative, quotient, exponent - shift as i64, precision)
    }

    /// Five to the `power`: exact while it fits `precision`, and within a few last bits after that.
    pub fn power_of_five(power: u64, precision: u32) -> Self {
        const LARGEST_IN_A_WORD: u64 = 27;
        let head = power.min(LARGEST_IN_A_WORD);
        let mut result = Self::new(false, 5u64.pow(head as u32).into(), 0, precision);
        let mut square = Self::new(false, 5u8.into(), 0, precision + 64);
        let mut rest = power - head;
        while rest > 0 {
            if rest & 1 == 1 {
                result = result.multiply(&square, precision).expect("no power of five is zero");
            }
            square = square.multiply(&square, square.precision).expect("no power of five is zero");
            rest >>= 1;
        }
        result
    }

    /// The same value with 53 bits. The argument is not a NaN.
    pub fn from_f64(value: f64) -> Self {
        let (negative, precision) = (value.is_sign_negative(), f64::MANTISSA_DIGITS);
        let fraction = value.to_bits() & ((1 << 52) - 1);
        match (value.to_bits() >> 52) as i64 & 0x7ff {
            0x7ff => Self { negative, precision, magnitude: Infinite },
            0 => Self::new(negative, fraction.into(), -1074, precision),
            biased => Self::new(negative, (fraction | 1 << 52).into(), biased - 1075, precision),
        }
    }

    /// `self × 2^power`.
    pub fn shifted(mut self, power: i64) -> Self {
        if let Finite(_, exponent) = &mut self.magnitude {
            *exponent += power;
        }
        self
    }

    /// The nearest `f64`.
    pub fn to_f64(&self) -> f64 {
        let size = match &self.magnitude {
            Zero => 0.0,
            Infinite => f64::INFINITY,
            Finite(mantissa, exponent) => nearest_f64(mantissa, *exponent),
        };
        if self.negative { -size } else { size }
    }

    /// The value to within a few last bits of an `f64`, from the leading words alone.
    pub fn estimate(&self) -> f64 {
        let Finite(mantissa, exponent) = &self.magnitude else { return self.to_f64() };
        let (dropped, leading) = mantissa.as_words().split_at(mantissa.as_words().len().saturating_sub(3));
        let leading = leading.iter().rev().fold(0.0, |sum, &word| sum * (Word::MAX as f64 + 1.0) + word as f64);
        let power = exponent + dropped.len() as i64 * i64::from(Word::BITS);
        let size = leading * power_of_two(power / 2) * power_of_two(power - power / 2);
        if self.negative { -size } else { size }
    }

    pub fn to_i64(&self) -> Option<i64> {
        match &self.magnitude {
            Zero => Some(0),
            Finite(mantissa, exponent) if *exponent >= 0 && order(mantissa, *exponent) <= 64 => {
                let size = i128::try_from(mantissa).ok()? << exponent;
                i64::try_from(if self.negative { -size } else { size }).ok()
            }
            _ => None,
        }
    }

    pub fn is_zero(&self) -> bool {
        matches!(self.magnitude, Zero)
    }

    pub fn is_integer(&self) -> bool {
        matches!(self.magnitude, Zero | Finite(_, 0..))
    }

    /// The fewest bits that hold the value exactly.
    pub fn significant_bits(&self) -> u32 {
        match &self.magnitude {
            Finite(mantissa, _) => mantissa.bit_len() as u32,
            Zero | Infinite => 0,
        }
    }

    pub fn compare(&self, other: &Self) -> Ordering {
        match (self.negative && !self.is_zero(), other.negative && !other.is_zero()) {
            (false, false) => self.magnitude.compare(&other.magnitude),
            (true, true) => other.magnitude.compare(&self.magnitude),
            (left, right) => right.cmp(&left),
        }
    }

    /// `self + other`, or `self - other` when `subtract` is set.
    pub fn add(&self, other: &Self, subtract: bool, precision: u32) -> Result<Self, NumberError> {
        let other_negative = other.negative != subtract;
        let only = |negative, magnitude: &Magnitude| match magnitude {
            Finite(mantissa, exponent) => Self::new(negative, mantissa.clone(), *exponent, precision),
            Zero | Infinite => Self { negative, precision, magnitude: magnitude.clone() },
        };
        Ok(match (&self.magnitude, &other.magnitude) {
            (Finite(a, x), Finite(b, y)) => sum((self.negative, a, *x), (other_negative, b, *y), precision),
            (Infinite, Infinite) if self.negative != other_negative => return Err(NumberError::OppositeInfinities),
            (Zero, Zero) => only(self.negative && other_negative, &Zero),
            (Infinite, _) | (_, Zero) => only(self.negative, &self.magnitude),
            (_, Infinite) | (Zero, _) => only(other_negative, &other.magnitude),
        })
    }

    pub fn multiply(&self, other: &Self, precision: u32) -> Result<Self, NumberError> {
        let magnitude = match (&self.magnitude, &other.magnitude) {
            (Finite(a, x), Finite(b, y)) => Magnitude::rounded(a * b, x + y, precision),
            (Zero, Infinite) | (Infinite, Zero) => return Err(NumberError::ZeroTimesInfinity),
            (Infinite, _) | (_, Infinite) => Infinite,
            (Zero, _) | (_, Zero) => Zero,
        };
        Ok(Self { negative: self.negative != other.negative, precision, magnitude })
    }

    pub fn divide(&self, other: &Self, precision: u32) -> Result<Self, NumberError> {
        let negative = self.negative != other.negative;
        let magnitude = match (&self.magnitude, &other.magnitude) {
            (Finite(a, x), Finite(b, y)) => return Ok(Self::quotient(negative, a, b, x - y, precision)),
            (Zero, Zero) => return Err(NumberError::ZeroOverZero),
            (Infinite, Infinite) => return Err(NumberError::InfinityOverInfinity),
            (Zero, _) | (_, Infinite) => Zero,
            (Infinite, _) | (_, Zero) => Infinite,
        };
        Ok(Self { negative, precision, magnitude })
    }

    /// Drops the fraction, adding one to the magnitude if there was one and `away_from_zero` is set. Never `-0`.
    pub fn to_integer(&self, away_from_zero: bool, precision: u32) -> Self {
        let mut result = match &self.magnitude {
            Finite(mantissa, exponent @ 0..) => Self::new(self.negative, mantissa.clone(), *exponent, precision),
            Finite(mantissa, exponent) => {
                let whole = (mantissa >> exponent.unsigned_abs() as usize) + u8::from(away_from_zero);
                Self::new(self.negative, whole, 0, precision)
            }
            Zero | Infinite => Self { precision, ..self.clone() },
        };
        result.negative &= !result.is_zero();
        result
    }
}

/// Adds two finite terms, each a sign, a mantissa and an exponent.
fn sum(left: (bool, &UBig, i64), right: (bool, &UBig, i64), precision: u32) -> Float {
    let (coarse, mut fine) = if left.2 >= right.2 { (left, right) } else { (right, left) };
    // A term far below the other's last bit can only tip the rounding: `1e999999 + 1` must not align the two.
    let (negligible, one) = (coarse.2 - i64::from(precision) - 2, UBig::ONE);
    if order(fine.1, fine.2) < negligible {
        fine = (fine.0, &one, negligible);
    }
    let aligned = coarse.1 << (coarse.2 - fine.2) as usize;
    let (negative, mantissa) = match aligned.cmp(fine.1) {
        _ if coarse.0 == fine.0 => (coarse.0, aligned + fine.1),
        Ordering::Greater => (coarse.0, aligned - fine.1),
        Ordering::Less => (fine.0, fine.1 - aligned),
        Ordering::Equal => (false, UBig::ZERO),
    };
    Float::new(negative, mantissa, fine.2, precision)
}

fn nearest_f64(mantissa: &UBig, exponent: i64) -> f64 {
    const SMALLEST_EXPONENT: i64 = -1074;
    let order = order(mantissa, exponent);
    let bits = (order - SMALLEST_EXPONENT).min(f64::MANTISSA_DIGITS.into());
    match bits {
        _ if order > f64::MAX_EXP.into() => f64::INFINITY,
        ..0 => 0.0,
        _ => match Magnitude::rounded(mantissa.clone(), exponent, bits as u32) {
            Finite(mantissa, exponent) => {
                // In two steps, since the power alone may be out of range.
                mantissa.to_f64().value() * power_of_two(exponent / 2) * power_of_two(exponent - exponent / 2)
            }
            Zero => 0.0,
            Infinite => f64::INFINITY,
        },
    }
}

/// Two to a power, which is clamped to the range of normal floats.
pub(super) fn power_of_two(power: i64) -> f64 {
    f64::from_bits(((power.clamp(-1022, 1023) + 1023) as u64) << 52)
}

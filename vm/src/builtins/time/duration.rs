//! Durations such as `-1h30m`.

/// The duration in nanoseconds, if it is well formed and fits.
pub(super) fn parse(text: &str) -> Option<i64> {
    let mut rest = text.strip_prefix(['-', '+']).unwrap_or(text);
    if rest == "0" {
        return Some(0);
    }
    let mut total: u64 = 0;
    loop {
        let (number, tail) = rest.split_at(rest.find(|c| !is_numeric(c))?);
        let (unit, tail) = tail.split_at(tail.find(is_numeric).unwrap_or(tail.len()));
        total = total.checked_add(scale(number, nanoseconds_in(unit)?)?)?;
        if tail.is_empty() {
            return if text.starts_with('-') { 0_i64.checked_sub_unsigned(total) } else { total.try_into().ok() };
        }
        rest = tail;
    }
}

fn is_numeric(c: char) -> bool {
    c.is_ascii_digit() || c == '.'
}

fn nanoseconds_in(unit: &str) -> Option<u64> {
    Some(match unit {
        "ns" => 1,
        "us" | "\u{b5}s" | "\u{3bc}s" => 1_000,
        "ms" => 1_000_000,
        "s" => 1_000_000_000,
        "m" => 60_000_000_000,
        "h" => 3_600_000_000_000,
        _ => return None,
    })
}

/// A decimal number times its unit. The fraction goes through `f64`, whose rounding shows in the result.
fn scale(number: &str, unit: u64) -> Option<u64> {
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    if whole.len() + fraction.len() == 0 || fraction.contains('.') {
        return None;
    }
    let (mut numerator, mut denominator) = (0_i64, 1.0);
    for digit in fraction.bytes() {
        let Some(next) = numerator.checked_mul(10).and_then(|tens| tens.checked_add((digit - b'0').into())) else {
            break;
        };
        (numerator, denominator) = (next, denominator * 10.0);
    }
    let whole: u64 = if whole.is_empty() { 0 } else { whole.parse().ok()? };
    whole.checked_mul(unit)?.checked_add((numerator as f64 * (unit as f64 / denominator)) as u64)
}

//! Finds the end of a short run of bytes, eight at a time.
//!
//! Readers of data call these for every key and string. Most of those end before a call to
//! `memchr` would have paid for itself.

const ONES: u64 = u64::from_le_bytes([0x01; 8]);
const HIGH_BITS: u64 = ONES << 7;

/// The length of the text before the first control character, or the first of `stops`.
#[inline]
pub fn text_before<const N: usize>(bytes: &[u8], stops: [u8; N]) -> usize {
    // The lowest byte that borrows is exact. Those above it may not be, and are never looked at.
    let below = |word: u64, limit: u8| word.wrapping_sub(ONES * u64::from(limit)) & !word & HIGH_BITS;
    run_len(bytes, |word| {
        stops.iter().fold(below(word, b' '), |found, &stop| found | below(word ^ (ONES * u64::from(stop)), 1))
    })
}

/// How many spaces `bytes` starts with.
#[inline]
pub fn spaces(bytes: &[u8]) -> usize {
    run_len(bytes, |word| word ^ (ONES * u64::from(b' ')))
}

/// The offset of the first byte in which `ends` sets a bit, which it must do for a zero byte.
#[inline]
fn run_len(bytes: &[u8], ends: impl Fn(u64) -> u64) -> usize {
    let (words, tail) = bytes.as_chunks::<8>();
    for (index, &word) in words.iter().enumerate() {
        let found = ends(u64::from_le_bytes(word));
        if found != 0 {
            return index * 8 + found.trailing_zeros() as usize / 8;
        }
    }
    let padded = tail.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
    words.len() * 8 + ends(padded).trailing_zeros() as usize / 8
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_is_judged_rightly_at_every_offset() {
        for (byte, len, after) in
            (0..=u8::MAX).flat_map(|byte| (0..18).flat_map(move |len| [0, 9].map(|after| (byte, len, after))))
        {
            let bytes = [vec![b' '; len], vec![byte], vec![b' '; after]].concat();
            let end = |stops| if stops { len } else { bytes.len() };
            assert_eq!(text_before(&bytes, *b"\"\\"), end(byte < b' ' || b"\"\\".contains(&byte)));
            assert_eq!(spaces(&bytes), end(byte != b' '));
        }
    }
}

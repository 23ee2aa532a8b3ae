//! Sorts keys eight bytes at a time, as integers, so that comparing two never follows a pointer.

use super::Value;

/// A key's position, and the bytes of it that are being compared.
#[derive(Clone, Copy)]
struct Entry {
    word: u64,
    at: usize,
}

/// Up to this many keys, an ordinary sort is quicker.
pub(crate) const QUICKER_TO_COMPARE: usize = 32;
const WORD: usize = size_of::<u64>();
const DROPPED: usize = usize::MAX;

/// The positions of `count` keys in byte order. Of equal keys only the last is kept, and `repeated`
/// is told of each that a later one replaces.
pub(super) fn key_order<'a>(
    count: usize,
    key: impl Fn(usize) -> &'a [u8],
    mut repeated: impl FnMut(usize, usize),
) -> Vec<usize> {
    if (1..count).all(|at| key(at - 1) < key(at)) {
        return (0..count).collect();
    }
    let mut entries: Vec<Entry> = (0..count).map(|at| Entry { word: 0, at }).collect();
    // Runs of entries that agree in their first `offset` bytes.
    let mut pending = smallvec::SmallVec::<[_; 4]>::from_iter([(0..count, 0)]);
    while let Some((range, offset)) = pending.pop() {
        let mut start = range.start;
        let run = &mut entries[range];
        let mut shortest = usize::MAX;
        for entry in run.iter_mut() {
            shortest = shortest.min(key(entry.at).len());
            entry.word = word(key(entry.at), offset);
        }
        if shortest < offset {
            sort_whole_keys(run, &key, &mut repeated);
            continue;
        }
        run.sort_unstable_by_key(|entry| entry.word);
        for tied in run.chunk_by(|left, right| left.word == right.word) {
            if tied.len() > 1 {
                pending.push((start..start + tied.len(), offset + WORD));
            }
            start += tied.len();
        }
    }
    entries.into_iter().map(|entry| entry.at).filter(|&at| at != DROPPED).collect()
}

/// [`key_order`] for string values.
pub(crate) fn string_order(strings: &[Value], repeated: impl FnMut(usize, usize)) -> Vec<usize> {
    key_order(strings.len(), |at| strings[at].as_bytes().unwrap_or_default(), repeated)
}

/// The eight bytes from `offset` on, padded with zeros.
#[inline]
fn word(key: &[u8], offset: usize) -> u64 {
    let rest = key.get(offset..).unwrap_or_default();
    match rest.first_chunk() {
        Some(&bytes) => u64::from_be_bytes(bytes),
        None => crate::scan::padded(rest).swap_bytes(),
    }
}

/// Settles a run in which some key has ended, where padding can no longer be told from NUL bytes.
#[cold]
fn sort_whole_keys<'a>(run: &mut [Entry], key: &impl Fn(usize) -> &'a [u8], repeated: &mut impl FnMut(usize, usize)) {
    run.sort_unstable_by_key(|entry| (key(entry.at), entry.at));
    for index in 1..run.len() {
        let (earlier, later) = (run[index - 1].at, run[index].at);
        if key(earlier) == key(later) {
            repeated(earlier, later);
            run[index - 1].at = DROPPED;
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::key_order;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn agrees_with_an_ordered_map(keys in prop::collection::vec("(aaaaaaa){0,2}[\0ab]{0,3}", 0..40)) {
            let expected: BTreeMap<_, _> = keys.iter().zip(0..).collect();
            let mut repeats = 0;
            let order = key_order(keys.len(), |at| keys[at].as_bytes(), |_, _| repeats += 1);
            prop_assert_eq!(repeats, keys.len() - expected.len());
            prop_assert_eq!(order, expected.into_values().collect::<Vec<usize>>());
        }
    }
}

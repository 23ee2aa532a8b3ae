//! Sorts keys twelve bytes at a time, as integers, so that comparing two never follows a pointer.

use rayon::slice::ParallelSliceMut;

use super::Value;
use crate::scan::padded;

/// Up to this many keys, an ordinary sort is quicker.
pub(crate) const QUICKER_TO_COMPARE: usize = 32;
const WORTH_THREADS: usize = 200_000;
/// How many bytes of a key an [`Entry`] holds.
const DIGIT: usize = 12;
const DROPPED: Entry = Entry(u128::MAX);

/// The bytes of a key that are being compared, and then its position.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Entry(u128);

impl Entry {
    /// `rest` is padded with zeros.
    #[inline]
    fn new(rest: &[u8], at: usize) -> Self {
        let word = |bytes: &[u8]| bytes.first_chunk().map_or_else(|| padded(bytes), |&word| u64::from_le_bytes(word));
        let (first, second) = (word(rest).swap_bytes(), word(rest.get(8..).unwrap_or_default()).swap_bytes());
        Self(u128::from(first) << 64 | u128::from(second >> 32 << 32) | u128::from(at as u32))
    }

    fn at(self) -> usize {
        self.0 as u32 as usize
    }

    fn digit(self) -> u128 {
        self.0 >> 32
    }
}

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
    let mut entries: Vec<Entry> = (0..count).map(|at| Entry::new(&[], at)).collect();
    // Runs of entries that agree in their first `offset` bytes.
    let mut pending = smallvec::SmallVec::<[_; 4]>::from_iter([(0..count, 0)]);
    while let Some((range, offset)) = pending.pop() {
        let mut start = range.start;
        let run = &mut entries[range];
        let mut shortest = usize::MAX;
        for entry in run.iter_mut() {
            let key = key(entry.at());
            (shortest, *entry) =
                (shortest.min(key.len()), Entry::new(key.get(offset..).unwrap_or_default(), entry.at()));
        }
        if shortest < offset {
            sort_whole_keys(run, &key, &mut repeated);
            continue;
        }
        if run.len() < WORTH_THREADS {
            run.sort_unstable()
        } else {
            run.par_sort_unstable()
        }
        for tied in run.chunk_by(|left, right| left.digit() == right.digit()) {
            if tied.len() > 1 {
                pending.push((start..start + tied.len(), offset + DIGIT));
            }
            start += tied.len();
        }
    }
    entries.into_iter().filter(|&entry| entry != DROPPED).map(Entry::at).collect()
}

/// [`key_order`] for string values.
pub(crate) fn string_order(strings: &[Value], repeated: impl FnMut(usize, usize)) -> Vec<usize> {
    key_order(strings.len(), |at| strings[at].as_bytes().unwrap_or_default(), repeated)
}

/// Settles a run in which some key has ended, where padding can no longer be told from NUL bytes.
fn sort_whole_keys<'a>(run: &mut [Entry], key: &impl Fn(usize) -> &'a [u8], repeated: &mut impl FnMut(usize, usize)) {
    run.sort_unstable_by_key(|entry| (key(entry.at()), entry.at()));
    for index in 1..run.len() {
        let (earlier, later) = (run[index - 1].at(), run[index].at());
        if key(earlier) == key(later) {
            repeated(earlier, later);
            run[index - 1] = DROPPED;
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
        fn agrees_with_an_ordered_map(keys in prop::collection::vec("(aaaaaaa|aaaa){0,4}[\0ab]{0,3}", 0..40)) {
            let expected: BTreeMap<_, _> = keys.iter().zip(0..).collect();
            let mut repeats = 0;
            let order = key_order(keys.len(), |at| keys[at].as_bytes(), |_, _| repeats += 1);
            prop_assert_eq!(repeats, keys.len() - expected.len());
            prop_assert_eq!(order, expected.into_values().collect::<Vec<usize>>());
        }
    }
}

//! A hash index over a collection that a loop searches again and again, which makes such a loop linear.

use std::sync::OnceLock;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use foldhash::{HashMap, HashMapExt};

use crate::value::{Value, prefetch};
use crate::work;

/// Ends a chain of positions.
const NONE: u32 = u32::MAX;

/// Where each key occurs among some elements.
pub(super) struct Positions {
    first: HashMap<Value, u32>,
    /// For each element, the next that has the same key.
    next: Vec<u32>,
}

impl Positions {
    /// `None` unless every element has a key, and one that is known and unmarked.
    fn new<'v>(elements: &'v [Value], key_of: impl Fn(&'v Value) -> Option<&'v Value>) -> Option<Self> {
        work::add(elements.len() * work::ALLOCATION);
        let keys = prefetch::walk(elements).map(|element| key_of(element).filter(|key| key.is_plain()));
        let keys = keys.collect::<Option<Vec<_>>>()?;
        let (mut first, mut next) = (HashMap::with_capacity(keys.len()), vec![NONE; keys.len()]);
        for (position, key) in keys.into_iter().enumerate().rev() {
            next[position] = first.insert(key.clone(), position as u32).unwrap_or(NONE);
        }
        Some(Self { first, next })
    }

    /// The first position whose key equals `wanted`, which must be known, unmarked and not null.
    #[inline]
    pub fn first(&self, wanted: &Value) -> Option<usize> {
        self.first.get(wanted).map(|&position| position as usize)
    }

    /// The next position that has the same key as this one.
    #[inline]
    pub fn after(&self, position: usize) -> Option<usize> {
        Some(self.next[position]).filter(|&next| next != NONE).map(|next| next as usize)
    }
}

/// [`Positions`] that are built once they have been asked for often enough to pay.
#[derive(Default)]
pub(super) struct LazyPositions {
    built: OnceLock<Option<Positions>>,
    requests: AtomicU32,
}

impl LazyPositions {
    /// The index, if it is worth having by now. The arguments must be the same on every call.
    #[inline]
    pub fn get<'v>(
        &self,
        elements: &'v [Value],
        key_of: impl Fn(&'v Value) -> Option<&'v Value>,
    ) -> Option<&Positions> {
        const QUICKER_TO_SCAN: usize = 12;
        /// Building the index costs about as much as this many scans.
        const SCANS: u32 = 8;
        let is_due = || self.built.get().is_some() || self.requests.fetch_add(1, Relaxed) >= SCANS;
        if elements.len() <= QUICKER_TO_SCAN || !is_due() {
            return None;
        }
        self.built.get_or_init(|| Positions::new(elements, key_of)).as_ref()
    }
}

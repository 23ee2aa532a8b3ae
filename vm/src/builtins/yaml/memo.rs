//! Remembers the last few documents of middling size.
//!
//! A module's own data file is decoded twice for each call of the module, to validate and to plan, and again in each
//! root and each test run.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::ops::Range;

use crate::value::Value;
use crate::work;

/// Smaller documents come in thousands, each decoded once. Larger ones would keep too much alive.
const BYTES: Range<usize> = 4 << 10..256 << 10;
const MOST_DOCUMENTS: usize = 4;

struct Document {
    text: Value,
    value: Value,
    /// Charged again each time, so that no limit depends on what was decoded before.
    ticks: usize,
}

thread_local!(static LATEST: RefCell<VecDeque<Document>> = const { RefCell::new(VecDeque::new()) });

/// What `read` makes of the string `text`.
pub(super) fn remembered(text: &Value, read: fn(&str) -> Option<Value>) -> Option<Value> {
    let source = text.as_str()?;
    if !BYTES.contains(&source.len()) {
        return read(source);
    }
    LATEST.with_borrow_mut(|latest| {
        if let Some(known) = latest.iter().find(|known| known.text.as_str() == Some(source)) {
            work::add(known.ticks);
            return Some(known.value.clone());
        }
        let (value, ticks) = work::measure(|| read(source));
        latest.truncate(MOST_DOCUMENTS - 1);
        latest.push_front(Document { text: text.clone(), value: value.clone()?, ticks });
        value
    })
}

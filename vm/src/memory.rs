//! The limit on memory, which belongs to the whole process.
//!
//! Values that are each within [`Limits`](crate::limits::Limits) can still fill the machine together. Only an
//! allocator knows how much is alive, so the limit holds in a program whose allocator calls [`note`].
//!
//! ```
//! use hclvm_vm::{context::Context, host::Sealed, limits::{Halt, Limits}, memory};
//!
//! let context = Context::new(&Sealed, Limits::default());
//! memory::set_limit(10);
//! memory::note(11 << 20);
//! assert_eq!(context.charge(1), Err(Halt::Memory(10)));
//! memory::note(-2 << 20);
//! assert_eq!(context.charge(1), Ok(()));
//! ```

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicIsize, AtomicUsize};

use crate::limits::Halt;

/// The limit until [`set_limit`] is called, in MiB.
pub const DEFAULT_LIMIT: usize = 1536;

static LIMIT: AtomicUsize = AtomicUsize::new(DEFAULT_LIMIT);
static IN_USE: AtomicIsize = AtomicIsize::new(0);

/// Makes evaluations stop while more than this many MiB are in use.
pub fn set_limit(mebibytes: usize) {
    LIMIT.store(mebibytes, Relaxed);
}

/// The limit, in MiB.
pub fn limit() -> usize {
    LIMIT.load(Relaxed)
}

/// Counts bytes that were allocated or, if negative, freed. Gives the MiB that are then in use.
pub fn note(bytes: isize) -> usize {
    mebibytes(IN_USE.fetch_add(bytes, Relaxed).saturating_add(bytes))
}

/// Refuses to go on while the limit is passed.
pub fn check() -> Result<(), Halt> {
    if mebibytes(IN_USE.load(Relaxed)) > limit() { Err(Halt::Memory(limit())) } else { Ok(()) }
}

fn mebibytes(bytes: isize) -> usize {
    bytes.max(0).unsigned_abs() >> 20
}

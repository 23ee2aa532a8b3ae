//! Room for code that recurses as deep as its input nests.

use std::cell::Cell;

const NEEDED: usize = 4 << 20;

thread_local!(static ROOMY: Cell<[usize; 2]> = const { Cell::new([0, 0]) });

/// Runs `work` with enough stack for a value nested to the limit, on a new stack if this one is short.
///
/// The first call on a thread asks the system where its stack ends, so shallow work should skip it.
pub fn ensure<T>(work: impl FnOnce() -> T) -> T {
    let [lowest, highest] = ROOMY.get();
    if (lowest..highest).contains(&here()) { work() } else { stacker::maybe_grow(NEEDED, 8 * NEEDED, work) }
}

/// Says that this thread has at least so many bytes of stack left, so that [`ensure`] need not ask.
///
/// On the main thread, asking means reading `/proc/self/maps`, which is a twentieth of a small run.
pub fn assume_room(bytes: usize) {
    ROOMY.set([here().saturating_sub(bytes.saturating_sub(NEEDED)), here()]);
}

/// About where the stack ends now. Stacks grow downwards.
#[inline(always)]
fn here() -> usize {
    let local = 0_u8;
    std::hint::black_box(&raw const local).addr()
}

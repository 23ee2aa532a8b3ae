//! A meter of the work that this thread has done and not yet paid for.
//!
//! One op may compare, convert or copy millions of values, in code that knows of no context and cannot fail.
//! That code notes its work here, in ticks of a nanosecond or two, and the VM pays for it between ops.
//! Once a run has overspent, the longest walks give up with any answer at all: the VM stops before it is used.

use std::cell::Cell;

use crate::limits::Halt;

/// The ticks in one of [`Limits::steps`](crate::limits::Limits::steps).
const PER_STEP: u64 = 16;
/// The debt at which the VM pays, and so looks at the limits and for an interruption.
const DUE: u64 = 4096 * PER_STEP;

/// The ticks for one op.
pub(crate) const OP: usize = 3;
/// The ticks for looking at or copying one element.
pub(crate) const ELEMENT: usize = 4;
/// The ticks for allocating a block, and later freeing it.
pub(crate) const ALLOCATION: usize = 32;

thread_local! {
    static OWED: Cell<u64> = const { Cell::new(0) };
    static ALLOWED: Cell<u64> = const { Cell::new(u64::MAX) };
    static REFUSAL: Cell<Option<Halt>> = const { Cell::new(None) };
}

/// Notes work.
#[inline(always)]
pub(crate) fn add(ticks: usize) {
    OWED.set(OWED.get().wrapping_add(ticks as u64));
}

/// Notes work that is about to be done, and tells whether it is still worth doing. Outside a run it always is.
#[inline(always)]
pub(crate) fn afford(ticks: usize) -> bool {
    add(ticks);
    OWED.get() <= ALLOWED.get()
}

/// The result of `work`, and the ticks that it notes. It must not [`take`] the debt.
pub(crate) fn measure<T>(work: impl FnOnce() -> T) -> (T, usize) {
    let before = OWED.get();
    (work(), OWED.get().wrapping_sub(before) as usize)
}

/// Stops the run, if there is one, from code whose own error `try` would catch.
#[cold]
pub(crate) fn refuse(halt: Halt) {
    REFUSAL.set(Some(halt));
    add(DUE as usize);
}

/// Whether it is time to [`take`] the debt.
#[inline(always)]
pub(crate) fn is_due() -> bool {
    OWED.get() >= DUE
}

/// The steps to pay for, unless the run was refused.
pub(crate) fn take() -> Result<usize, Halt> {
    let steps = OWED.take().div_ceil(PER_STEP);
    REFUSAL.take().map_or(Ok(steps.try_into().unwrap_or(usize::MAX)), Err)
}

/// The meter of one run on one thread. Dropping it brings back that of the run around it.
pub(crate) struct Meter {
    owed: u64,
    allowed: u64,
    refusal: Option<Halt>,
}

impl Meter {
    /// Starts from no debt. A debt of more than `steps` must be one that cannot be paid.
    #[inline]
    pub fn start(steps: u64) -> Self {
        Self { owed: OWED.take(), allowed: ALLOWED.replace(steps.saturating_mul(PER_STEP)), refusal: REFUSAL.take() }
    }
}

impl Drop for Meter {
    #[inline]
    fn drop(&mut self) {
        OWED.set(self.owed);
        ALLOWED.set(self.allowed);
        REFUSAL.set(self.refusal);
    }
}

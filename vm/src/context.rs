//! What every evaluation of one run shares.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use crate::host::Host;
use crate::limits::{Halt, Limits};

/// The host, the limits, and the work done so far.
pub struct Context<'a> {
    /// The world outside.
    pub host: &'a dyn Host,
    /// The bounds on size and work.
    pub limits: Limits,
    steps: AtomicU64,
    cancelled: Option<&'a AtomicBool>,
}

impl<'a> Context<'a> {
    /// A context in which no work is done yet.
    pub fn new(host: &'a dyn Host, limits: Limits) -> Self {
        Self { host, limits, steps: AtomicU64::new(0), cancelled: None }
    }

    /// Makes evaluations stop soon after `flag` becomes true.
    pub fn cancelled_by(self, flag: &'a AtomicBool) -> Self {
        Self { cancelled: Some(flag), ..self }
    }

    /// Counts work, in steps of about one loop iteration. Call it for batches, not for each step.
    pub fn charge(&self, steps: usize) -> Result<(), Halt> {
        if self.cancelled.is_some_and(|flag| flag.load(Ordering::Relaxed)) {
            return Err(Halt::Cancelled);
        }
        let total = self.steps.fetch_add(steps as u64, Ordering::Relaxed).saturating_add(steps as u64);
        if total > self.limits.steps { Err(Halt::Steps(self.limits.steps)) } else { Ok(()) }
    }
}

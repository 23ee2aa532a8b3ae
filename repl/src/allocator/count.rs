//! Counts the memory in use, so that `--max-memory` holds whatever is using it.
//!
//! An evaluation notices the limit by itself, and stops with an ordinary error. Other work, such as parsing or
//! writing a report, is ended here a little above the limit.

use std::cell::Cell;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use hclvm_vm::limits::Halt;
use hclvm_vm::memory;

/// A thread reports this many bytes at a time, so that counting needs no atomic operation.
const BATCH: usize = 256 << 10;

thread_local!(static UNREPORTED: Cell<isize> = const { Cell::new(0) });

/// About what a block of this size takes, with its padding or header.
#[inline(always)]
pub fn footprint(size: usize) -> isize {
    size.cast_signed().saturating_add(16)
}

/// Counts bytes that are allocated or, if negative, freed.
#[inline(always)]
pub fn add(bytes: isize) {
    let unreported = UNREPORTED.get().wrapping_add(bytes);
    UNREPORTED.set(unreported);
    if unreported.unsigned_abs() >= BATCH {
        report();
    }
}

#[cold]
fn report() {
    /// The MiB that an evaluation may take between passing the limit and noticing.
    const GRACE: usize = 320;
    if memory::note(UNREPORTED.take()) > memory::limit().saturating_add(GRACE) {
        let halt = Halt::Memory(memory::limit());
        end(format_args!("{halt} --max-memory raises this limit."));
    }
}

/// Ends the process, unless it is ending already.
#[cold]
pub fn end(cause: std::fmt::Arguments) {
    static IS_ENDING: AtomicBool = AtomicBool::new(false);
    if !IS_ENDING.swap(true, Ordering::Relaxed) {
        // There is nowhere else to report a failure to write.
        let _ = writeln!(io::stderr(), "Error: Limit exceeded\n{cause}");
        std::process::exit(2);
    }
}

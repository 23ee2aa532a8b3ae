//! The system's allocator, counted, so that `--max-memory` holds whatever is using the memory.
//!
//! An evaluation notices the limit by itself, and stops with an ordinary error. Other work, such as parsing or
//! writing a report, is ended here a little above the limit, as is any work to which the system refuses memory.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use hclvm_vm::limits::Halt;
use hclvm_vm::memory;

/// A thread reports this many bytes at a time, so that counting needs no atomic operation.
const BATCH: usize = 256 << 10;
/// About what the system adds to each block.
const OVERHEAD: isize = 16;

thread_local!(static UNREPORTED: Cell<isize> = const { Cell::new(0) });

/// The binary's global allocator, which reports to [`hclvm_vm::memory`].
pub struct Counted;

// SAFETY: every call goes to `System` with its arguments unchanged. Counting neither allocates nor unwinds.
unsafe impl GlobalAlloc for Counted {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(footprint(layout));
        granted(unsafe { System.alloc(layout) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(footprint(layout));
        granted(unsafe { System.alloc_zeroed(layout) })
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count(size.cast_signed() - layout.size().cast_signed());
        granted(unsafe { System.realloc(block, layout, size) })
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        count(-footprint(layout));
        unsafe { System.dealloc(block, layout) }
    }
}

#[inline]
fn footprint(layout: Layout) -> isize {
    layout.size().cast_signed().saturating_add(OVERHEAD)
}

#[inline]
fn count(bytes: isize) {
    let unreported = UNREPORTED.get().saturating_add(bytes);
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

#[inline]
fn granted(block: *mut u8) -> *mut u8 {
    if block.is_null() {
        end(format_args!("The system has no more memory to give."));
    }
    block
}

/// Ends the process, unless it is ending already.
#[cold]
fn end(cause: std::fmt::Arguments) {
    static IS_ENDING: AtomicBool = AtomicBool::new(false);
    if !IS_ENDING.swap(true, Ordering::Relaxed) {
        // There is nowhere else to report a failure to write.
        let _ = writeln!(io::stderr(), "Error: Limit exceeded\n{cause}");
        std::process::exit(2);
    }
}

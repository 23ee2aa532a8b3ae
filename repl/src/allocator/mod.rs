//! The binary's allocator: mimalloc, with the memory in use counted so that `--max-memory` holds.
//!
//! An evaluation notices the limit by itself, and stops with an ordinary error. Other work, such as parsing or
//! writing a report, is ended here a little above the limit.

#![allow(unsafe_code)]

mod recycler;

use std::alloc::{GlobalAlloc, Layout};
use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering};

use hclvm_vm::limits::Halt;
use hclvm_vm::memory;
use mimalloc::MiMalloc;

pub use self::recycler::Recycler;

/// A thread reports this many bytes at a time, so that most allocations need no atomic operation.
const BATCH_BYTES: usize = 256 << 10;
/// What an evaluation may allocate between passing the limit and noticing.
const GRACE_MEBIBYTES: usize = 320;
/// An allowance for rounding each block up to a size class.
const PADDING_BYTES: isize = 16;

thread_local!(static UNREPORTED_BYTES: Cell<isize> = const { Cell::new(0) });

/// An allocator that reports to [`hclvm_vm::memory`].
struct Counted;

// SAFETY: each method passes its arguments to mimalloc unchanged and returns its answer, so the caller's promises
// are the ones that mimalloc needs. Nothing here unwinds.
unsafe impl GlobalAlloc for Counted {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(footprint(layout.size()));
        exit_if_null(unsafe { MiMalloc.alloc(layout) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(footprint(layout.size()));
        exit_if_null(unsafe { MiMalloc.alloc_zeroed(layout) })
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        count(-footprint(layout.size()));
        unsafe { MiMalloc.dealloc(block, layout) }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        count(footprint(new_size) - footprint(layout.size()));
        exit_if_null(unsafe { MiMalloc.realloc(block, layout, new_size) })
    }
}

#[inline(always)]
fn footprint(size: usize) -> isize {
    size.cast_signed().saturating_add(PADDING_BYTES)
}

/// Counts bytes that are allocated or, if negative, freed.
#[inline(always)]
fn count(bytes: isize) {
    let unreported = UNREPORTED_BYTES.get().saturating_add(bytes);
    UNREPORTED_BYTES.set(unreported);
    if unreported.unsigned_abs() >= BATCH_BYTES {
        report();
    }
}

#[cold]
fn report() {
    let in_use = memory::note(UNREPORTED_BYTES.take());
    if in_use > memory::limit().saturating_add(GRACE_MEBIBYTES) {
        exit(Halt::Memory(memory::limit()));
    }
}

/// Turns a refusal into a message and status 2, where Rust would abort.
#[inline(always)]
fn exit_if_null(block: *mut u8) -> *mut u8 {
    if block.is_null() {
        exit(Halt::Fixed("The system has no more memory to give."));
    }
    block
}

/// Writes the report and ends the process. It returns if the process is ending already, since exiting may allocate.
#[cold]
fn exit(cause: Halt) {
    static IS_EXITING: AtomicBool = AtomicBool::new(false);
    if !IS_EXITING.swap(true, Ordering::Relaxed) {
        hclvm::report_only(cause.diagnostic());
        std::process::exit(2);
    }
}

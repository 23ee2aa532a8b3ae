//! Gets the pages of glibc's heap from the kernel in bulk.
//!
//! A run is too short to reuse memory, so page faults were nearly half of loading a large var file. The start of
//! the heap is filled with small pages a little ahead of its use, and the rest is on huge pages. Those do not come
//! first, since clearing one takes longer than `1 + 1`, and a virtual machine often has to ask its host for it.

use std::ffi::c_int;
use std::ops::Range;
use std::ptr;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

const PAGE: usize = 4 << 10;
const HUGE_PAGE: usize = 2 << 20;
/// What a run may use before it meets a huge page.
const SMALL_PAGES: usize = 24 << 20;
/// How much the heap grows at a time. That is address space only: nothing is resident until it is used.
const GROWTH: c_int = 64 << 20;
/// The most that glibc accepts. Anything smaller then comes from the heap.
const MMAP_THRESHOLD: c_int = 32 << 20;

/// Where the small pages end, or zero if the heap is left alone.
static BOUNDARY: AtomicUsize = AtomicUsize::new(0);
/// Where the small pages that are in use end.
static FILLED: AtomicUsize = AtomicUsize::new(0);
/// Where the huge pages end.
static ADVISED: AtomicUsize = AtomicUsize::new(0);

/// Makes a large heap cheap to touch.
///
/// Call it first, on the main thread. If the system refuses a step, the heap is merely an ordinary one.
pub fn prepare_heap() {
    // SAFETY: `mallopt` changes where memory comes from, never its contents or its validity.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, MMAP_THRESHOLD);
        libc::mallopt(libc::M_TRIM_THRESHOLD, c_int::MAX);
        libc::mallopt(libc::M_TOP_PAD, GROWTH);
        // Threads come here only for chunks and large blocks, so they can share the one heap.
        libc::mallopt(libc::M_ARENA_MAX, 1);
    }
    let boundary = (heap_end() + SMALL_PAGES).next_multiple_of(HUGE_PAGE);
    BOUNDARY.store(boundary, Relaxed);
    ADVISED.store(boundary, Relaxed);
}

/// Gets the pages of a new block, of which the first `used` bytes are about to be written.
pub fn provide(block: *mut u8, size: usize, used: usize) {
    const WORTH_A_CALL: usize = 16 << 10;
    let boundary = BOUNDARY.load(Relaxed);
    if size < WORTH_A_CALL || boundary == 0 {
        return;
    }
    let start = block.addr().next_multiple_of(PAGE) - PAGE;
    let fresh = FILLED.load(Relaxed).max(start)..boundary.min(block.addr() + used);
    if !fresh.is_empty() {
        FILLED.store(fresh.end.next_multiple_of(PAGE), Relaxed);
        advise(fresh, libc::MADV_POPULATE_WRITE);
    }
    if size >= MMAP_THRESHOLD as usize {
        advise(block.addr().next_multiple_of(HUGE_PAGE)..block.addr() + size, libc::MADV_HUGEPAGE);
    }
    let grown = ADVISED.load(Relaxed)..heap_end();
    if !grown.is_empty() && block.addr() + size + HUGE_PAGE > boundary {
        ADVISED.store(grown.end, Relaxed);
        advise(grown, libc::MADV_HUGEPAGE);
    }
}

fn heap_end() -> usize {
    // SAFETY: with an increment of zero it only reads.
    unsafe { libc::sbrk(0) }.addr()
}

fn advise(addresses: Range<usize>, advice: c_int) {
    // SAFETY: this advice changes neither the contents of pages nor their validity, whatever the range.
    unsafe { libc::madvise(ptr::without_provenance_mut(addresses.start), addresses.len(), advice) };
}

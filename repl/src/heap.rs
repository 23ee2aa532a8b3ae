//! Puts all but the start of glibc's heap on huge pages.
//!
//! A run is too short to reuse memory, so page faults were nearly half of loading a large var file.
//! An allocator that takes huge pages from its first byte, such as mimalloc, clears 2 MB even for
//! `1 + 1`. Here a small run never reaches them.

#![allow(unsafe_code)]

use std::ffi::c_int;

const HUGE_PAGE: usize = 2 << 20;
/// What a run may use before it meets a huge page.
const SMALL_PAGES: usize = 512 << 10;
/// Address space only: nothing is resident until it is used.
const RESERVE: c_int = 256 << 20;
/// The most that glibc accepts. Anything smaller then comes from the heap.
const MMAP_THRESHOLD: c_int = 32 << 20;

/// Puts a large heap on huge pages.
///
/// Call it first, on the main thread. If the system refuses a step, the heap is merely an ordinary one.
pub fn prefer_huge_pages() {
    // SAFETY: `mallopt` and `MADV_HUGEPAGE` change where memory comes from, never its contents or
    // its validity, and `sbrk(0)` only reads. `padding` is from `malloc`, and is never dereferenced.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, MMAP_THRESHOLD);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 2 * RESERVE);
        libc::mallopt(libc::M_TOP_PAD, RESERVE);
        // This grows the heap by the reserve.
        let padding = libc::malloc(SMALL_PAGES);
        libc::mallopt(libc::M_TOP_PAD, HUGE_PAGE as c_int);

        let boundary = (padding.addr() + SMALL_PAGES + 1).next_multiple_of(HUGE_PAGE);
        let len = libc::sbrk(0).addr().saturating_sub(boundary);
        if !padding.is_null() && (1..=RESERVE as usize + HUGE_PAGE).contains(&len) {
            libc::madvise(padding.with_addr(boundary), len, libc::MADV_HUGEPAGE);
            // Left allocated and untouched, it puts the boundary at the same distance in every run.
            std::hint::black_box(libc::realloc(padding, boundary - SMALL_PAGES - padding.addr()));
        }
    }
}

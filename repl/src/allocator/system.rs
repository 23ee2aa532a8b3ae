//! The system's allocator, with every block aligned to [`ALIGNMENT`]. A refusal ends the process.

use std::alloc::{GlobalAlloc, Layout, System};

use super::count;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
use super::pages::provide;

pub const ALIGNMENT: usize = 16;

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
fn provide(_: *mut u8, _: usize, _: usize) {}

fn widened(size: usize, align: usize) -> Layout {
    Layout::from_size_align(size.max(ALIGNMENT), align.max(ALIGNMENT)).unwrap_or_else(|_| refused())
}

#[inline(never)]
pub fn allocate(layout: Layout) -> *mut u8 {
    // SAFETY: the size is not zero.
    let block = granted(unsafe { System.alloc(widened(layout.size(), layout.align())) });
    provide(block, layout.size(), layout.size());
    block
}

/// A large block comes from the kernel as zeros, and is left untouched.
pub fn allocate_zeroed(layout: Layout) -> *mut u8 {
    // SAFETY: the size is not zero.
    let block = granted(unsafe { System.alloc_zeroed(widened(layout.size(), layout.align())) });
    provide(block, layout.size(), 0);
    block
}

/// # Safety
/// As for [`GlobalAlloc::realloc`].
pub unsafe fn resize(block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
    let (old, new) = (widened(layout.size(), layout.align()), widened(size, layout.align()));
    // SAFETY: the block was allocated with the widened layout.
    let block = granted(unsafe { System.realloc(block, old, new.size()) });
    // A vector that doubles may never reach its new end.
    provide(block, size, 0);
    block
}

/// # Safety
/// As for [`GlobalAlloc::dealloc`].
#[inline(never)]
pub unsafe fn free(block: *mut u8, layout: Layout) {
    // SAFETY: as above.
    unsafe { System.dealloc(block, widened(layout.size(), layout.align())) }
}

fn granted(block: *mut u8) -> *mut u8 {
    if block.is_null() { refused() } else { block }
}

#[cold]
fn refused() -> ! {
    count::end(format_args!("The system has no more memory to give."));
    std::process::abort()
}

//! Hands a thread the small block that it freed last, which is still in its cache.
//!
//! mimalloc goes through all the free blocks of a page before it takes one back. With dozens of sizes in use,
//! short-lived values then sweep through more memory than the cache holds.

use std::alloc::{GlobalAlloc, Layout};
use std::cell::Cell;
use std::ptr;

use super::Counted;

/// The step from one class of sizes to the next, and the alignment of all.
const STEP: usize = 16;
const CLASSES: usize = 64;
/// So a thread keeps at most 1 MB, which is lost when it ends.
const MOST_SPARES: usize = 32;

/// A stack of free blocks of one class. Each starts with the address of the one below.
struct Spares {
    top: Cell<*mut u8>,
    count: Cell<usize>,
}

thread_local! {
    static SPARES: [Spares; CLASSES] =
        const { [const { Spares { top: Cell::new(ptr::null_mut()), count: Cell::new(0) } }; CLASSES] };
}

/// An allocator that keeps some of the small blocks of [`Counted`], for which they are still in use.
pub struct Recycler;

/// The class of a small block, and the layout that all of that class have.
#[inline(always)]
fn class_of(layout: Layout) -> Option<(usize, Layout)> {
    let class = layout.size().wrapping_sub(1) / STEP;
    if class >= CLASSES || layout.align() > STEP {
        return None;
    }
    Some((class, Layout::from_size_align((class + 1) * STEP, STEP).ok()?))
}

// SAFETY: a small block comes from `Counted`, and goes back to it, with the layout of its class, which fits every
// request of that class and an address too. While it is a spare, only its thread's stack points to it. Any other block
// is passed on unchanged. The caller of `realloc` promises that the new size makes a layout. Nothing here unwinds.
unsafe impl GlobalAlloc for Recycler {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let Some((class, rounded)) = class_of(layout) else { return unsafe { Counted.alloc(layout) } };
        SPARES.with(|all| {
            let (Spares { top, count }, block) = (&all[class], all[class].top.get());
            if block.is_null() {
                return unsafe { Counted.alloc(rounded) };
            }
            top.set(unsafe { block.cast::<*mut u8>().read() });
            count.set(count.get() - 1);
            block
        })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        unsafe { Counted.alloc_zeroed(class_of(layout).map_or(layout, |(_, rounded)| rounded)) }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        let Some((class, rounded)) = class_of(layout) else { return unsafe { Counted.dealloc(block, layout) } };
        SPARES.with(|all| {
            let Spares { top, count } = &all[class];
            if count.get() == MOST_SPARES {
                return unsafe { Counted.dealloc(block, rounded) };
            }
            unsafe { block.cast::<*mut u8>().write(top.replace(block)) };
            count.set(count.get() + 1);
        })
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        let wanted = unsafe { Layout::from_size_align_unchecked(new_size, layout.align()) };
        match (class_of(layout), class_of(wanted)) {
            (None, None) => unsafe { Counted.realloc(block, layout, new_size) },
            (old, new) if old == new => block,
            _ => unsafe {
                let moved = self.alloc(wanted);
                if !moved.is_null() {
                    ptr::copy_nonoverlapping(block, moved, layout.size().min(new_size));
                    self.dealloc(block, layout);
                }
                moved
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_block_that_was_freed_last_is_taken_first() {
        let first = Vec::<u8>::with_capacity(2 * STEP);
        let address = first.as_ptr();
        // Emptying the stack leaves room for it.
        let held: [_; MOST_SPARES] = std::array::from_fn(|_| Vec::<u8>::with_capacity(2 * STEP));
        drop(first);
        let second = Vec::<u8>::with_capacity(STEP + 1);
        assert_eq!(second.as_ptr(), address);
        drop(held);
    }

    #[test]
    fn a_block_keeps_its_bytes_through_every_class() {
        let sizes = 1..=(CLASSES + 2) * STEP;
        let mut bytes = Vec::new();
        for size in sizes.clone().chain(sizes.rev()) {
            bytes.truncate(size);
            bytes.shrink_to_fit();
            bytes.reserve_exact(size - bytes.len());
            bytes.extend((bytes.len()..size).map(|position| position as u8));
            assert!(bytes.iter().enumerate().all(|(position, &byte)| byte == position as u8), "{size}");
            assert!(vec![0_u8; size].iter().all(|&byte| byte == 0), "{size}");
        }
    }
}

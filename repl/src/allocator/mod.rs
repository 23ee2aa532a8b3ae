//! The binary's allocator: small blocks of its own in front of the system's, and all of them counted.

#![allow(unsafe_code)]

mod count;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod pages;
mod small;
mod system;

use std::alloc::{GlobalAlloc, Layout};

#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub use pages::prepare_heap;

/// The binary's global allocator, which reports to [`hclvm_vm::memory`].
pub struct Counted;

// SAFETY: a block is from `small` or from `system`, its address tells which, and it goes back there with the
// layout that it was asked for with. Nothing here unwinds.
unsafe impl GlobalAlloc for Counted {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count::add(count::footprint(layout.size()));
        small::take(layout).unwrap_or_else(|| system::allocate(layout))
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count::add(count::footprint(layout.size()));
        let cleared = small::take(layout).inspect(|block| unsafe { block.write_bytes(0, layout.size()) });
        cleared.unwrap_or_else(|| system::allocate_zeroed(layout))
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        count::add(-count::footprint(layout.size()));
        unsafe { if small::is_small(block) { small::give_back(block, layout) } else { system::free(block, layout) } }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        if !small::is_small(block) {
            count::add(count::footprint(size) - count::footprint(layout.size()));
            return unsafe { system::resize(block, layout, size) };
        }
        unsafe {
            let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            moved.copy_from_nonoverlapping(block, size.min(layout.size()));
            self.dealloc(block, layout);
            moved
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        /// Each block is filled with a byte of its own, which an overlap or a lost copy would change.
        #[test]
        fn blocks_are_aligned_and_keep_their_bytes(
            steps in prop::collection::vec((0..8_usize, 1..1200_usize, 0..7_u32, any::<bool>()), 1..200),
        ) {
            let mut live: [Option<(*mut u8, Layout)>; 8] = [None; 8];
            let holds = |block, len, index| unsafe { std::slice::from_raw_parts(block, len) } == vec![index as u8; len];
            for (index, size, align, resizes) in steps {
                let (block, layout) = match live[index].take() {
                    None => {
                        let layout = Layout::from_size_align(size, 1 << align).unwrap();
                        let block = unsafe { if resizes { Counted.alloc(layout) } else { Counted.alloc_zeroed(layout) } };
                        prop_assert!(resizes || holds(block, size, 0));
                        (block, layout)
                    }
                    Some((block, layout)) if resizes => {
                        let moved = unsafe { Counted.realloc(block, layout, size) };
                        prop_assert!(holds(moved, size.min(layout.size()), index));
                        (moved, Layout::from_size_align(size, layout.align()).unwrap())
                    }
                    Some((block, layout)) => {
                        prop_assert!(holds(block, layout.size(), index));
                        unsafe { Counted.dealloc(block, layout) };
                        continue;
                    }
                };
                prop_assert!(block.addr().is_multiple_of(layout.align()));
                unsafe { block.write_bytes(index as u8, layout.size()) };
                live[index] = Some((block, layout));
            }
        }
    }
}

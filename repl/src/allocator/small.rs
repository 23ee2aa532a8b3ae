//! Small blocks, which are nearly all of a run's. Each thread cuts them from a chunk, one after another with no
//! header, and keeps those that it frees in a list for each size.
//!
//! A chunk is never returned, so only a share of the memory limit goes to chunks. After that the system serves.

use std::alloc::Layout;
use std::cell::Cell;
use std::ops::Range;
use std::ptr;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use hclvm_vm::memory;

use super::system::{self, ALIGNMENT as STEP};

const LARGEST: usize = 512;
/// Chunks grow with use, so that threads seldom wait for the same huge page.
const CHUNKS: Range<usize> = 32 << 10..4 << 20;
/// Every small block lies this far past a multiple of [`STEP`], where no block of the system's does.
const OFFSET: usize = 8;

struct Local {
    /// For each size, a free block, which holds the address of the next.
    free: [Cell<*mut u8>; LARGEST / STEP],
    /// The unused end of the latest chunk, and its length.
    rest: Cell<(*mut u8, usize)>,
}

thread_local! {
    static LOCAL: Local = const {
        Local { free: [const { Cell::new(ptr::null_mut()) }; _], rest: Cell::new((ptr::null_mut(), 0)) }
    };
}

#[inline(always)]
fn class(layout: Layout) -> usize {
    layout.size().wrapping_sub(1) / STEP
}

#[inline(always)]
pub fn is_small(block: *mut u8) -> bool {
    block.addr() & OFFSET != 0
}

/// A block for this layout, unless the system must give it.
#[inline(always)]
pub fn take(layout: Layout) -> Option<*mut u8> {
    LOCAL.with(|local| {
        let free = local.free.get(class(layout)).filter(|_| layout.align() <= OFFSET)?;
        if !free.get().is_null() {
            // SAFETY: `give_back` wrote an address at the start of each free block.
            return Some(free.replace(unsafe { free.get().cast::<*mut u8>().read() }));
        }
        let size = (class(layout) + 1) * STEP;
        let (block, room) = Some(local.rest.get()).filter(|&(_, room)| room >= size).or_else(new_chunk)?;
        local.rest.set((block.wrapping_add(size), room - size));
        Some(block)
    })
}

/// # Safety
/// `block` must be from [`take`] with this layout, on any thread, and no longer in use.
#[inline(always)]
pub unsafe fn give_back(block: *mut u8, layout: Layout) {
    // SAFETY: every block has the size and alignment for an address.
    LOCAL.with(|local| unsafe {
        block.cast::<*mut u8>().write(local.free[class(layout) % local.free.len()].replace(block))
    });
}

#[cold]
fn new_chunk() -> Option<(*mut u8, usize)> {
    static TAKEN: AtomicUsize = AtomicUsize::new(0);
    let taken = TAKEN.load(Relaxed);
    let layout = Layout::from_size_align((taken / 32).clamp(CHUNKS.start, CHUNKS.end) / STEP * STEP, STEP).ok()?;
    (taken >> 20 < memory::limit() / 2).then(|| {
        TAKEN.fetch_add(layout.size(), Relaxed);
        (system::allocate(layout).wrapping_add(OFFSET), layout.size() - OFFSET)
    })
}

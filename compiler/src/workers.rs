//! Threads, for the jobs that are worth them.

use hclvm_vm::stack;
use rayon::prelude::*;

/// Maps `jobs` in order, in parallel if together they cover enough `bytes` of source.
pub(crate) fn map<J: Sync, T: Send>(jobs: &[J], bytes: usize, work: impl Fn(&J) -> T + Sync) -> Vec<T> {
    const WORTH_THREADS: usize = 256 << 10;
    if bytes < WORTH_THREADS || jobs.len() < 2 {
        return jobs.iter().map(work).collect();
    }
    // Each batch pays for one deep stack.
    let batches = jobs.par_chunks(jobs.len().div_ceil(4 * rayon::current_num_threads()));
    batches.flat_map_iter(|batch| stack::ensure(|| batch.iter().map(&work).collect::<Vec<_>>())).collect()
}

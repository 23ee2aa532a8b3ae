//! The `hclvm` binary.

mod allocator;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod heap;

use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: allocator::Counted = allocator::Counted;

fn main() -> ExitCode {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    heap::prefer_huge_pages();
    hclvm::run(std::env::args_os(), &mut hclvm::Process::current()).into()
}

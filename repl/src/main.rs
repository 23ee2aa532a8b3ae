//! The `hclvm` binary.

use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: hclvm::Counted = hclvm::Counted;

fn main() -> ExitCode {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    hclvm::prepare_heap();
    hclvm::run(std::env::args_os(), &mut hclvm::Process::current()).into()
}

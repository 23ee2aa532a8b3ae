//! The `hclvm` binary.

use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: hclvm::Counted = hclvm::Counted;

fn main() -> ExitCode {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        hclvm::prepare_heap();
        if let Ok((limit, _)) = nix::sys::resource::getrlimit(nix::sys::resource::Resource::RLIMIT_STACK) {
            // Arguments and the environment take a quarter of it at most.
            hclvm_vm::stack::assume_room(limit.min(8 << 20) as usize / 3 * 2);
        }
    }
    hclvm::run(std::env::args_os(), &mut hclvm::Process::current()).into()
}

//! The `hclvm` binary.

mod allocator;

use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: allocator::Recycler = allocator::Recycler;

fn main() -> ExitCode {
    // A panic of the YAML parser is caught, and reported as an error in its place.
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !panic.location().is_some_and(|place| place.file().contains("libyaml-safer")) {
            report(panic);
        }
    }));
    hclvm::run(std::env::args_os(), &mut hclvm::Process::current()).into()
}

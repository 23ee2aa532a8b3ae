//! The `hclvm` binary.

use std::process::ExitCode;

fn main() -> ExitCode {
    hclvm::run(std::env::args_os(), &mut hclvm::Process::current()).into()
}

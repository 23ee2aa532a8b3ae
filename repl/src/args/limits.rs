//! The options that raise the limits on size and work.

use clap::Args;
use hclvm_vm::limits::Limits;

#[derive(Args, Clone, Copy, Debug)]
#[command(next_help_heading = "Limits")]
pub struct LimitArgs {
    /// The most work in one run, for each 16 MB of variables; a step is a simple loop iteration
    #[arg(long, value_name = "N", default_value_t = Limits::default().steps)]
    max_steps: u64,

    /// The most values inside one computed value
    #[arg(long, value_name = "N", default_value_t = Limits::default().values)]
    max_values: usize,

    /// The most bytes in one computed string
    #[arg(long, value_name = "N", default_value_t = Limits::default().string_bytes)]
    max_string_bytes: usize,
}

impl From<LimitArgs> for Limits {
    fn from(args: LimitArgs) -> Self {
        Self { steps: args.max_steps, values: args.max_values, string_bytes: args.max_string_bytes }
    }
}

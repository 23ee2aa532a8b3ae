//! The options of `hclvm scan`.

use std::path::PathBuf;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use hclvm_compiler::scan::Tool;

use super::{LimitArgs, ReportArgs, VariableArg};

pub const EXAMPLES: &str = "\
Examples:
  hclvm scan                                Check, lint and test every module folder
  hclvm scan --only check,lint modules
  hclvm scan --only probe                   Search every module for inputs that break it
  hclvm scan $(git diff --name-only main)   Only the folders that these files affect
  hclvm scan --write-baseline               Accept today's findings, so that only new ones block

Exclusions, environments and rules to switch off go in .hclvm.hcl.";

#[derive(Args, Debug)]
pub struct ScanArgs {
    /// Folders to search for modules, or changed files
    #[arg(value_name = "PATH", default_value = ".")]
    pub paths: Vec<PathBuf>,

    /// Run only these tools
    #[arg(long, value_name = "TOOLS", value_delimiter = ',', value_parser = tool())]
    #[arg(default_value = "check,lint,test")]
    pub only: Vec<Tool>,

    /// Accept what is found, in .hclvm-baseline.json
    #[arg(long, conflicts_with = "watch")]
    pub write_baseline: bool,

    /// What `TF_CLI_ARGS` gives a plan.
    #[arg(skip)]
    pub plan_variables: Vec<VariableArg>,

    /// What it gives a test.
    #[arg(skip)]
    pub test_variables: Vec<VariableArg>,

    #[command(flatten)]
    pub report: ReportArgs,

    #[command(flatten)]
    pub limits: LimitArgs,
}

fn tool() -> impl TypedValueParser<Value = Tool> {
    let named = |name: String| Tool::ALL.into_iter().find(|tool| tool.name() == name).expect("clap has checked it");
    PossibleValuesParser::new(Tool::ALL.map(Tool::name)).map(named)
}

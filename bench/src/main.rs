//! Benchmarks of hclvm.

mod data;
mod workloads;

use std::path::PathBuf;

use clap::Parser;

use self::workloads::{Input, Workload};

#[derive(Parser)]
enum Command {
    /// Write each workload to FOLDER/NAME, with big.tfvars, big.tfvars.json and bad.tfvars
    Write {
        folder: PathBuf,
        #[arg(long, default_value_t = 10_000)]
        size: usize,
        #[arg(long, default_value_t = 1)]
        seed: u64,
        #[arg(value_parser = workloads::find)]
        workloads: Vec<&'static Workload>,
    },
}

fn main() -> std::io::Result<()> {
    let Command::Write { folder, size, seed, workloads } = Command::parse();
    for workload in if workloads.is_empty() { workloads::ALL.iter().collect() } else { workloads } {
        workload.write(&folder.join(workload.name), &Input::ALL, size, seed)?;
        println!("{}: {}", workload.name, workload.about);
    }
    Ok(())
}

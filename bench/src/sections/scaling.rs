//! How the cost of `hclvm check` depends on the kind and the size of its input.

use anyhow::Result;

use super::{Bench, SIZE, absent};
use crate::process::Job;
use crate::table::{Table, at_least, at_most, duration, figure};
use crate::tools;
use crate::workloads::{BOUNDS, Input, Workload};

pub fn inputs(bench: &Bench) -> Result<String> {
    let mut table = Table::new(2, ["workload", "what its rules do", "passing HCL", "JSON", "failing HCL"]);
    for workload in &bench.workloads {
        let folder = bench.write(workload, &Input::ALL, SIZE)?;
        let passing = bench.check(&folder, Input::Passing)?.cpu;
        let ratio = |input| bench.check(&folder, input).map(|usage| at_most(usage.cpu / passing, 2.0));
        let name = format!("`{}`", workload.name);
        table.row([name, workload.about.into(), duration(passing), ratio(Input::Json)?, ratio(Input::Failing)?]);
    }
    Ok(table.to_string())
}

pub fn growth(bench: &Bench) -> Result<String> {
    let sizes: Vec<usize> =
        (3..).map(|power| 10_usize.pow(power)).take_while(|&size| size <= bench.options.largest).collect();
    let headings = ["workload".to_owned()].into_iter().chain(sizes.iter().map(|&size| figure(size as f64)));
    let mut table = Table::new(1, headings.chain(["worst step", "memory / input", "two cores"].map(String::from)));
    for workload in &bench.workloads {
        table.row(grow(bench, workload, &sizes)?);
    }
    Ok(table.to_string())
}

fn grow(bench: &Bench, workload: &Workload, sizes: &[usize]) -> Result<Vec<String>> {
    let (mut seconds, mut memory, mut cores) = (Vec::new(), absent(), absent());
    for &size in sizes {
        let folder = bench.write(workload, &[Input::Passing], size)?;
        let job = bench.check_job(&folder, Input::Passing)?;
        let on_cores = |count| tools::measure(&Job { cores: Some(count), ..job.clone() }, true);
        let usage = on_cores(2)?;
        seconds.push(usage.cpu);
        if size == 10 * SIZE {
            let input = folder.join(Input::Passing.file_name()).metadata()?.len() as f64;
            memory = at_most(usage.peak_bytes / input, if workload.name == BOUNDS.name { 4.0 } else { 10.0 });
        }
        if Some(&size) == sizes.last() {
            cores = at_least(on_cores(1)?.wall / usage.wall, 1.5);
        }
        std::fs::remove_dir_all(folder)?;
    }
    let step = seconds.windows(2).map(|pair| pair[1] / pair[0]).reduce(f64::max);
    let step = step.map_or_else(absent, |step| at_most(step, 15.0));
    let cells = [format!("`{}`", workload.name)].into_iter().chain(seconds.into_iter().map(duration));
    Ok(cells.chain([step, memory, cores]).collect())
}

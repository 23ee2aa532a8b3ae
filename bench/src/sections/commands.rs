//! Start-up, and the commands besides a plain `check`.

use std::fs;

use anyhow::Result;

use super::race::check_with_peers;
use super::{Bench, SIZE, absent, bounded, fastest};
use crate::process::Usage;
use crate::table::{Table, at_least, at_most, duration, figure};
use crate::tools;
use crate::workloads::{BOUNDS, Input};

const FEW: usize = 10;
const MANY: usize = 1000;

struct Row {
    what: String,
    ours: Usage,
    peers: Vec<Usage>,
    target: f64,
}

pub fn measure(bench: &Bench) -> Result<String> {
    let rows = [start_up(bench)?, eval(bench)?, repl(bench)?, test(bench)?, each(bench)?];
    let peers = bench.peers().iter().map(|peer| peer.program);
    let mut table = Table::new(1, ["command", "hclvm"].into_iter().chain(peers).chain(["CPU ratio"]));
    for Row { what, ours, peers, target } in &rows {
        let ratio = fastest(peers).map_or_else(absent, |peer| bounded(at_least(peer.cpu / ours.cpu, *target), peer));
        let peers = peers.iter().map(|&peer| bounded(duration(peer.cpu), peer));
        table.row([what.clone(), duration(ours.cpu)].into_iter().chain(peers).chain([ratio]));
    }
    let empty = tools::measure(&bench.job("/usr/bin/true", bench.scratch.path(), &[], ""), true)?.cpu;
    let ratio = at_most(rows[0].ours.cpu / empty, 2.0);
    Ok(format!("{table}\nAn empty process (`true`) takes {}; `eval '1+1'` takes {ratio} that.\n", duration(empty)))
}

fn start_up(bench: &Bench) -> Result<Row> {
    let folder = bench.folder("empty")?;
    Ok(Row {
        what: "`eval '1+1'`".into(),
        ours: tools::measure(&bench.hclvm(&folder, &["eval", "1+1"], "")?, true)?,
        peers: bench.ask_peers(&folder, &["console"], "1+1\n", true)?,
        target: 30.0,
    })
}

fn eval(bench: &Bench) -> Result<Row> {
    let folder = bench.write(&BOUNDS, &[Input::Passing], SIZE)?;
    let query = "{ for name, workload in var.workloads : name => workload if workload.az_count == 1 }\n";
    Ok(Row {
        what: format!("`eval`, printing a third of {} elements", figure(SIZE as f64)),
        ours: tools::measure(&bench.hclvm(&folder, &["eval", "--var-file=big.tfvars", query], "")?, true)?,
        peers: bench.ask_peers(&folder, &["console", "-var-file=big.tfvars"], query, true)?,
        target: 0.0,
    })
}

fn repl(bench: &Bench) -> Result<Row> {
    let folder = bench.write(&BOUNDS, &[Input::Passing], FEW)?;
    let entry = |least| format!("length([for w in var.workloads : w.ami if w.max_size > {least}])\n");
    let entries: String = (0..MANY).map(entry).collect();
    Ok(Row {
        what: format!("`repl`, {} piped entries", figure(MANY as f64)),
        ours: tools::measure(&bench.hclvm(&folder, &["repl", "--var-file=big.tfvars"], &entries)?, true)?,
        peers: bench.ask_peers(&folder, &["console", "-var-file=big.tfvars"], &entries, true)?,
        target: 0.0,
    })
}

fn test(bench: &Bench) -> Result<Row> {
    const RUNS: u64 = 100;
    let folder = bench.write(&BOUNDS, &[], FEW)?;
    let run = |seed| {
        let (input, ending) = match seed % 2 {
            0 => (Input::Failing, "expect_failures = [var.workloads]"),
            _ => (Input::Passing, "assert {\ncondition = length(var.workloads) > 0\nerror_message = \"Empty.\"\n}"),
        };
        format!(
            "run \"case_{seed}\" {{\ncommand = plan\nvariables {{\n{}}}\n{ending}\n}}\n",
            BOUNDS.input(input, FEW, seed)
        )
    };
    fs::write(folder.join("main.tftest.hcl"), (0..RUNS).map(run).collect::<String>())?;
    Ok(Row {
        what: format!("`test`, {RUNS} runs"),
        ours: tools::measure(&bench.hclvm(&folder, &["test"], "")?, true)?,
        peers: bench.ask_peers(&folder, &["test"], "", true)?,
        target: 0.0,
    })
}

/// A peer takes one file at a time, so its time is that of one run, multiplied.
fn each(bench: &Bench) -> Result<Row> {
    let folder = bench.write(&BOUNDS, &[Input::Passing], FEW)?;
    let mut peers = check_with_peers(bench, &folder, Input::Passing)?;
    peers.iter_mut().for_each(|peer| peer.cpu *= MANY as f64);
    let mut job = bench.hclvm(&folder, &["check", "--each"], "")?;
    for seed in 0..MANY as u64 {
        let name = format!("{seed}.tfvars");
        fs::write(folder.join(&name), BOUNDS.input(Input::Passing, FEW, seed))?;
        job.arguments.push(name);
    }
    let what = format!("`check --each`, {} files of {FEW} elements", figure(MANY as f64));
    Ok(Row { what, ours: tools::measure(&job, true)?, peers, target: 1000.0 })
}

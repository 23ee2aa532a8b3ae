//! Measures whole commands.
//!
//! A child's peak memory starts at its parent's, and this process holds large inputs. So a fresh copy of it starts
//! each command, which also gives the limits and the choice of cores a place to be inherited from.

use std::fs::{self, File};
use std::io::Read;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use nix::sys::resource::{Resource, UsageWho, getrusage, setrlimit};
use nix::sys::time::TimeValLike;
use serde::{Deserialize, Serialize};

/// A command, and what bounds it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Job {
    pub program: PathBuf,
    pub arguments: Vec<String>,
    pub folder: PathBuf,
    pub input: String,
    pub cpu_limit: u64,
    /// How many cores it may use, if not all.
    pub cores: Option<usize>,
}

/// What a command cost.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Usage {
    /// User and system time, in seconds.
    pub cpu: f64,
    pub wall: f64,
    pub peak_bytes: f64,
    /// Whether it was stopped at the limit, so that these are lower bounds.
    pub stopped: bool,
}

/// How a command ended.
#[derive(Serialize, Deserialize)]
pub struct Outcome {
    pub usage: Usage,
    pub status: Option<i32>,
    /// The start of its standard error, and then that of its standard output.
    pub output: String,
}

impl Job {
    /// The run with the least CPU time, of as many as fit in a moment. `judge` sees every one that finishes.
    pub fn best(&self, least_runs: usize, judge: impl Fn(&Outcome) -> Result<()>) -> Result<Usage> {
        const BUDGET: f64 = 0.4;
        const MOST_RUNS: usize = 25;
        let mut runs: Vec<Usage> = Vec::new();
        let spent = |runs: &[Usage]| runs.iter().map(|run| run.cpu).sum::<f64>();
        while runs.len() < least_runs || runs.len() < MOST_RUNS && spent(&runs) < BUDGET {
            let outcome = self.run()?;
            if !outcome.usage.stopped {
                let (program, first) = (self.program.display(), &self.arguments[..self.arguments.len().min(6)]);
                judge(&outcome).with_context(|| format!("{program} {first:?} in {}", self.folder.display()))?;
            }
            runs.push(outcome.usage);
        }
        let wall = runs.iter().map(|run| run.wall).fold(f64::INFINITY, f64::min);
        Ok(Usage { wall, ..runs.into_iter().min_by(|a, b| a.cpu.total_cmp(&b.cpu)).expect("it ran at least once") })
    }

    pub fn run(&self) -> Result<Outcome> {
        let served =
            Command::new(std::env::current_exe()?).arg("measure").arg(serde_json::to_string(self)?).output()?;
        ensure!(served.status.success(), "{}: {}", self.program.display(), String::from_utf8_lossy(&served.stderr));
        Ok(serde_json::from_slice(&served.stdout)?)
    }
}

/// Runs one job as this process's only child, and prints its [`Outcome`].
pub fn serve(job: &str) -> Result<()> {
    let job: Job = serde_json::from_str(job)?;
    let scratch = tempfile::tempdir()?;
    let [input, output, errors] = ["input", "output", "errors"].map(|name| scratch.path().join(name));
    fs::write(&input, &job.input)?;
    setrlimit(Resource::RLIMIT_CPU, job.cpu_limit, job.cpu_limit)?;
    job.cores.map(keep_to_cores).transpose()?;

    let mut command = Command::new(&job.program);
    command.args(&job.arguments).current_dir(&job.folder);
    command.stdin(File::open(input)?).stdout(File::create(&output)?).stderr(File::create(&errors)?);
    // Cargo's search path would slow the loader down, and Terraform would ask the network for its latest version.
    command.env_remove("LD_LIBRARY_PATH").env("CHECKPOINT_DISABLE", "1");
    let start = Instant::now();
    let status = command.status()?;
    let wall = start.elapsed().as_secs_f64();

    let used = getrusage(UsageWho::RUSAGE_CHILDREN)?;
    let cpu = (used.user_time() + used.system_time()).num_microseconds() as f64 / 1e6;
    let peak_bytes = used.max_rss() as f64 * if cfg!(target_os = "macos") { 1.0 } else { 1024.0 };
    let usage = Usage { cpu, wall, peak_bytes, stopped: status.signal() == Some(libc::SIGKILL) };
    println!(
        "{}",
        serde_json::to_string(&Outcome {
            usage,
            status: status.code(),
            output: start_of(&errors)? + &start_of(&output)?
        })?
    );
    Ok(())
}

fn start_of(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(16 << 10).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

#[cfg(target_os = "linux")]
fn keep_to_cores(count: usize) -> Result<()> {
    use nix::sched::{CpuSet, sched_getaffinity, sched_setaffinity};
    use nix::unistd::Pid;

    let (this, mut kept) = (Pid::from_raw(0), CpuSet::new());
    let allowed = sched_getaffinity(this)?;
    (0..CpuSet::count())
        .filter(|&core| allowed.is_set(core) == Ok(true))
        .take(count)
        .try_for_each(|core| kept.set(core))?;
    Ok(sched_setaffinity(this, &kept)?)
}

#[cfg(not(target_os = "linux"))]
fn keep_to_cores(_: usize) -> Result<()> {
    anyhow::bail!("only Linux can keep a process to some cores")
}

//! Asks a real engine for the answers of cases, and writes them into the cases' files.

mod console;
mod plan;
mod suite;

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::Value as Json;

use self::console::Console;
use crate::expressions::{self, Case};
use crate::scenario::{self, Facts, RECORDED, Scenario, Setup};

/// The engine whose answers hclvm gives when no other is chosen.
const DEFAULT_ENGINE: &str = "terraform@1.15";

/// A `terraform` or `tofu` binary.
pub struct Engine {
    binary: PathBuf,
    /// Its name for `--engine`.
    name: String,
}

impl Engine {
    /// Asks a binary which engine it is.
    pub fn identify(binary: &Path) -> io::Result<Self> {
        // A relative path would be looked for in each scratch folder.
        let binary = if binary.components().count() > 1 { std::path::absolute(binary)? } else { binary.to_owned() };
        let mut engine = Self { binary, name: String::new() };
        let output = engine.command(Path::new(".")).arg("version").output()?;
        engine.name = match String::from_utf8_lossy(&output.stdout).split([' ', '.']).collect::<Vec<_>>()[..] {
            ["OpenTofu", "v1", "11", ..] => "opentofu".to_owned(),
            ["OpenTofu", "v1", minor, ..] => format!("opentofu@1.{minor}"),
            ["Terraform", major, minor, ..] => format!("terraform@{}.{minor}", major.trim_start_matches('v')),
            _ => return Err(io::Error::other("it is neither Terraform nor OpenTofu")),
        };
        Ok(engine)
    }

    /// Its name for `--engine`.
    pub fn name(&self) -> &str {
        &self.name
    }

    fn is_default(&self) -> bool {
        self.name == DEFAULT_ENGINE
    }

    /// The binary, with none of the caller's settings but where to find providers.
    fn command(&self, dir: &Path) -> Command {
        let mut command = Command::new(&self.binary);
        for (name, _) in std::env::vars_os() {
            let is_setting = ["TF_", "TOFU_"].iter().any(|prefix| name.to_string_lossy().starts_with(prefix));
            if is_setting && name != "TF_CLI_CONFIG_FILE" {
                command.env_remove(name);
            }
        }
        command.current_dir(dir).envs([("CHECKPOINT_DISABLE", "1"), ("TF_INPUT", "0"), ("TF_IN_AUTOMATION", "1")]);
        command
    }

    /// The binary, in a scenario's folder and environment.
    fn command_in(&self, setup: &Setup) -> Command {
        let mut command = self.command(&setup.dir);
        command.envs(setup.project.environment.clone());
        command
    }

    /// The facts of a scenario, one a line.
    fn facts(&self, scenario: &Scenario) -> io::Result<String> {
        let setup = Setup::new(scenario).map_err(io::Error::other)?;
        let lines = match setup.arguments[0].as_str() {
            "check" => plan::facts(self, &setup)?,
            "test" => suite::facts(self, &setup)?,
            other => return Err(io::Error::other(format!("an engine has no command like `{other}`"))),
        };
        Ok(lines.join("\n"))
    }
}

/// Runs a console on one line.
fn answer_line(command: &mut Command, line: &str) -> io::Result<Output> {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    writeln!(child.stdin.take().expect("the input is a pipe"), "{line}")?;
    child.wait_with_output()
}

/// The messages of one type that a command printed under `-json`.
fn events(output: &Output, kind: &str) -> Vec<Json> {
    let lines = output.stdout.split(|&byte| byte == b'\n');
    let messages = lines.filter_map(|line| serde_json::from_slice::<Json>(line).ok());
    messages.filter(|message| message["type"] == kind).map(|mut message| message[kind].take()).collect()
}

fn text(string: &Json) -> &str {
    string.as_str().unwrap_or_default()
}

/// Records the chosen cases with one engine, and prints each answer that differs from the one on file.
pub struct Recorder {
    /// Who is asked.
    pub engine: Engine,
    /// A case is chosen if its name holds one of these.
    pub filters: Vec<String>,
    /// Whether to leave the files as they are.
    pub dry_run: bool,
    /// What has been done so far.
    pub tally: Tally,
}

/// Counts of cases.
#[derive(Debug, Default)]
pub struct Tally {
    /// Those that were chosen.
    pub asked: usize,
    /// Those whose answer is not the one on file.
    pub changed: usize,
    /// Those that gave no answer that a case can hold.
    pub failed: usize,
}

impl Recorder {
    /// Records the expressions, and the scenarios that have a `>>> recorded` line.
    pub fn record(&mut self) -> io::Result<()> {
        let console = Console::new(&self.engine);
        for file in expressions::files() {
            let mut text = String::new();
            for line in file.text.lines() {
                let case = Case::read(line);
                let changed = self.ask(&case.name(&file), |engine| record_expression(engine, &console, &case));
                text += &changed.map_or(line.to_owned(), |case| case.to_string());
                text.push('\n');
            }
            if !self.dry_run && text != file.text {
                fs::write(&file.path, text)?;
            }
        }
        for mut file in scenario::files() {
            let earlier = self.tally.changed;
            for scenario in file.scenarios.iter_mut().filter(|scenario| scenario.answer(RECORDED).is_some()) {
                if let Some(changed) = self.ask(&scenario.name, |engine| record_scenario(engine, scenario)) {
                    *scenario = changed;
                }
            }
            if !self.dry_run && self.tally.changed > earlier {
                file.save();
            }
        }
        Ok(())
    }

    /// The case with its new answer, if it is chosen and its answer has changed.
    fn ask<C>(&mut self, name: &str, record: impl FnOnce(&Engine) -> io::Result<Option<Change<C>>>) -> Option<C> {
        if !self.filters.iter().any(|filter| name.contains(filter)) {
            return None;
        }
        self.tally.asked += 1;
        match record(&self.engine) {
            Ok(None) => None,
            Ok(Some(Change { case, before, after })) => {
                self.tally.changed += 1;
                println!("{name}");
                for (sign, answer, other) in [('-', &before, &after), ('+', &after, &before)] {
                    for line in answer.lines().filter(|line| !other.lines().any(|other| other == *line)) {
                        println!("  {sign} {line}");
                    }
                }
                Some(case)
            }
            Err(cause) => {
                self.tally.failed += 1;
                println!("{name}\n  not recorded: {cause}");
                None
            }
        }
    }
}

/// A case with a new answer, and the two answers as text.
struct Change<C> {
    case: C,
    before: String,
    after: String,
}

fn record_expression(engine: &Engine, console: &Console, case: &Case) -> io::Result<Option<Change<Case>>> {
    let before = case.engines.get(&engine.name).or(case.recorded.as_ref());
    let after = console.ask(engine, &case.expr, before)?;
    if before == Some(&after) {
        return Ok(None);
    }
    let before = before.map(ToString::to_string).unwrap_or_default();
    let mut change = Change { case: case.clone(), before, after: after.to_string() };
    if engine.is_default() {
        change.case.recorded = Some(after);
    } else if case.recorded.as_ref() == Some(&after) {
        change.case.engines.remove(&engine.name);
    } else {
        change.case.engines.insert(engine.name.clone(), after);
    }
    Ok(Some(change))
}

fn record_scenario(engine: &Engine, scenario: &Scenario) -> io::Result<Option<Change<Scenario>>> {
    let title = if engine.is_default() { RECORDED.to_owned() } else { format!("{RECORDED} {}", engine.name) };
    let default = scenario.answer(RECORDED).unwrap_or_default();
    let before = scenario.answer(&title).filter(|facts| !facts.trim().is_empty()).unwrap_or(default);
    let after = engine.facts(scenario)?;
    let facts = Facts::read(&after, "").map_err(io::Error::other)?;
    let says_the_same = |answer| Facts::read(answer, "").is_ok_and(|other| other == facts);
    if says_the_same(before) {
        return Ok(None);
    }
    let mut case = scenario.clone();
    case.set_answer(&title, if says_the_same(default) { String::new() } else { after.clone() });
    Ok(Some(Change { case, before: before.to_owned(), after }))
}

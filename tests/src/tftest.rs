//! `hclvm test` against Terraform's recorded verdicts on the suites in `cases/tftest`.
//!
//! A suite starts with `=== NAME OPTIONS`, and each of its files with `--- PATH`. The last part, `--- verdicts`, has
//! a line for each run that Terraform reported, and then `valid` or `invalid`. Where Terraform reads a value that a
//! mock made up, the line ends in `undecided`, which is then our answer. `RECORD=1` asks `terraform` again.

use std::collections::BTreeMap;
use std::fs;
use std::process::Command;

use crate::command::Project;

const VERDICTS: &str = "--- verdicts\n";
const UNDECIDED: &str = " undecided";

struct Suite<'a> {
    /// All that comes before the verdicts.
    source: &'a str,
    name: &'a str,
    options: Vec<&'a str>,
    project: Project,
    verdicts: &'a str,
}

impl<'a> Suite<'a> {
    fn read(text: &'a str) -> Self {
        let (source, verdicts) = text.split_once(VERDICTS).unwrap();
        let mut parts = source.split("\n--- ");
        let mut words = parts.next().unwrap().split(' ');
        let name = words.next().unwrap();
        let (environment, options): (Vec<_>, Vec<_>) = words.partition(|word| word.starts_with("TF_"));
        let mut project = Project::new(&parts.map(|part| part.split_once('\n').unwrap()).collect::<Vec<_>>());
        let pairs = environment.iter().map(|pair| pair.split_once('=').unwrap());
        project.environment = pairs.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
        Self { source, name, options, project, verdicts }
    }

    /// Where we differ from Terraform. A run that it does not report was not run.
    fn differences(&self) -> Vec<String> {
        let outcome = self.project.run(&[&["test", "--json"], &self.options[..]].concat());
        let (mut lines, mut found) = (self.verdicts.lines(), Vec::new());
        let validity = lines.next_back().unwrap();
        if (outcome.status == 0) != (validity == "valid") {
            found.push(format!("the suite is {validity}, but the exit status is {}", outcome.status));
        }
        let mut recorded = BTreeMap::new();
        for line in lines {
            let words: Vec<_> = line.split(' ').collect();
            recorded.insert(words[..2].join(" "), words[words.len() - 1].replace("skip", "skipped"));
        }
        for run in outcome.json()["runs"].as_array().unwrap() {
            let name = ["file", "name"].map(|field| run[field].as_str().unwrap()).join(" ");
            let wanted = recorded.remove(&name).unwrap_or_else(|| "skipped".to_owned());
            if run["status"] != *wanted {
                found.push(format!("{name} is not {wanted}: {run}"));
            }
        }
        found.extend(recorded.keys().map(|name| format!("{name} is missing: {}", outcome.stdout)));
        found.iter().map(|difference| format!("{}: {difference}", self.name)).collect()
    }

    /// The suite's text, with what `terraform test` says now.
    fn record(&self) -> String {
        let terraform = |command: [&str; 2], options: &[&str]| {
            let mut terraform = Command::new("terraform");
            terraform.args(command).args(options).envs(self.project.environment.clone());
            terraform.env("CHECKPOINT_DISABLE", "1").current_dir(self.project.path(".")).output().unwrap()
        };
        terraform(["get", "-no-color"], &[]);
        let output = terraform(["test", "-json"], &self.options);
        let mut verdicts = Vec::new();
        for event in serde_json::Deserializer::from_slice(&output.stdout).into_iter::<serde_json::Value>() {
            let run = &event.unwrap()["test_run"];
            if run["progress"] == "complete" {
                let line = ["path", "run", "status"].map(|field| run[field].as_str().unwrap()).join(" ");
                let is_undecided = self.verdicts.contains(&format!("{line}{UNDECIDED}"));
                verdicts.push(line + if is_undecided { UNDECIDED } else { "" });
            }
        }
        verdicts.push(if output.status.success() { "valid" } else { "invalid" }.to_owned());
        format!("=== {}{VERDICTS}{}\n", self.source, verdicts.join("\n"))
    }
}

#[test]
fn verdicts_are_terraforms() {
    let (mut count, mut differences) = (0, Vec::new());
    for entry in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/cases/tftest")).unwrap() {
        let path = entry.unwrap().path();
        let text = fs::read_to_string(&path).unwrap();
        let suites: Vec<_> = text.split("=== ").skip(1).map(Suite::read).collect();
        if std::env::var_os("RECORD").is_some() {
            fs::write(&path, suites.iter().map(Suite::record).collect::<String>()).unwrap();
        }
        count += suites.len();
        differences.extend(suites.iter().flat_map(Suite::differences));
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    assert!(count >= 40, "only {count} suites were found");
}

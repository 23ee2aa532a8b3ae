//! Runs `hclvm check` on the scenarios in `cases/modules`, whose `expect` was recorded from Terraform.
//! In `more-witnesses.jsonl`, `witness_paths` and `prints` are written by hand: recording again drops them.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use hclvm::Process;
use hclvm::output::Stream;
use serde::Deserialize;
use serde_json::{Map, Value as Json, json};

#[derive(Deserialize)]
struct Scenario {
    name: String,
    files: BTreeMap<String, String>,
    #[serde(default)]
    args: Vec<String>,
    #[serde(default)]
    env: BTreeMap<String, String>,
    expect: Expect,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Expect {
    exit: u8,
    /// Exactly the failed conditions, by some of their fields. Absent if Terraform stopped before it planned.
    failed: Option<Vec<Map<String, Json>>>,
    passed: Vec<String>,
    unknown: Vec<String>,
    /// Addresses that neither pass nor fail.
    undecided: Vec<String>,
    /// The titles of one fault and its echoes, of which one at least must be reported.
    errors: BTreeSet<String>,
    warnings: BTreeSet<String>,
    outputs: Map<String, Json>,
    witness_paths: Vec<String>,
    /// Texts that the report for people holds.
    prints: Vec<String>,
    never_prints: Vec<String>,
}

#[derive(Deserialize)]
struct Report {
    valid: bool,
    conditions: Vec<Json>,
    diagnostics: Vec<Json>,
    outputs: Json,
}

#[test]
fn every_scenario_ends_as_it_does_in_terraform() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("cases/modules");
    let files = fs::read_dir(folder).unwrap().map(|entry| fs::read_to_string(entry.unwrap().path()).unwrap());
    let text: String = files.collect();
    let scenarios: Vec<Scenario> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let problems = |scenario: &Scenario| {
        scenario.problems().iter().map(|problem| format!("{}: {problem}", scenario.name)).collect::<Vec<_>>()
    };
    let problems: Vec<String> = scenarios.iter().flat_map(problems).collect();
    assert!(!scenarios.is_empty() && problems.is_empty(), "\n{}", problems.join("\n"));
}

impl Scenario {
    fn problems(&self) -> Vec<String> {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in &self.files {
            let path = folder.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        let mut problems = Vec::new();
        let human = self.run(folder.path(), "human", &mut problems);
        let missing = self.expect.prints.iter().filter(|text| !human.contains(*text));
        problems.extend(missing.map(|text| format!("{text:?} is not in:\n{human}")));
        let report: Report = serde_json::from_str(&self.run(folder.path(), "json", &mut problems)).unwrap();
        if report.valid != (self.expect.exit == 0) {
            problems.push(format!("valid is {}", report.valid));
        }
        self.expect.check_failures(&report.conditions, &mut problems);
        self.expect.check_statuses(&report.conditions, &mut problems);
        self.expect.check_diagnostics(&report.diagnostics, &mut problems);
        self.expect.check_outputs(&report.outputs, &mut problems);
        problems
    }

    /// Gives the standard output.
    fn run(&self, folder: &Path, format: &str, problems: &mut Vec<String>) -> String {
        let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
        let mut process = Process {
            dir: folder.to_owned(),
            environment: self.env.clone().into_iter().collect(),
            stdout: Stream::new(&mut stdout),
            stderr: Stream::new(&mut stderr),
            interactive: false,
            ends_with_command: false,
            ..Process::current()
        };
        let words = ["hclvm", "check", "--format", format].into_iter().chain(self.args.iter().map(String::as_str));
        let exit = hclvm::run(words, &mut process);
        drop(process);
        if exit != self.expect.exit {
            problems.push(format!("exit {exit} in the {format} format, expected {}", self.expect.exit));
        }
        let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        let leaks =
            self.expect.never_prints.iter().filter(|secret| stdout.contains(*secret) || stderr.contains(*secret));
        problems.extend(leaks.map(|secret| format!("printed {secret:?} in the {format} format")));
        stdout
    }
}

impl Expect {
    fn check_failures(&self, conditions: &[Json], problems: &mut Vec<String>) {
        let mut failed: Vec<&Json> = conditions.iter().filter(|condition| condition["status"] == "fail").collect();
        let witnesses = failed.iter().filter_map(|condition| condition["witnesses"].as_array()).flatten();
        let mut paths: Vec<&str> = witnesses.map(|witness| witness["path"].as_str().unwrap()).collect();
        paths.sort();
        let count: u64 = failed.iter().filter_map(|condition| condition["witness_count"].as_u64()).sum();
        if !self.witness_paths.is_empty() && (paths != self.witness_paths || count != paths.len() as u64) {
            problems.push(format!("{count} witnesses {paths:?}, expected {:?}", self.witness_paths));
        }
        let Some(mut wanted) = self.failed.clone() else { return };
        wanted.sort_by_key(|fields| std::cmp::Reverse(fields.len()));
        for fields in wanted {
            match failed.iter().position(|found| fields.iter().all(|(name, value)| found[name] == *value)) {
                Some(position) => drop(failed.remove(position)),
                None => problems.push(format!("missing failure {}", Json::Object(fields))),
            }
        }
        problems
            .extend(failed.iter().map(|found| format!("unexpected failure {} {}", found["address"], found["message"])));
    }

    fn check_statuses(&self, conditions: &[Json], problems: &mut Vec<String>) {
        let groups: [(_, &[&str]); 3] = [
            (&self.passed, &["pass"]),
            (&self.unknown, &["unknown"]),
            (&self.undecided, &["error", "skipped", "unknown", "absent"]),
        ];
        for (addresses, allowed) in groups {
            let statuses = addresses.iter().map(|address| (address, worst_status(address, conditions)));
            let wrong = statuses.filter(|(_, status)| !allowed.contains(status));
            problems
                .extend(wrong.map(|(address, status)| format!("{address} is {status}, expected one of {allowed:?}")));
        }
    }

    fn check_diagnostics(&self, diagnostics: &[Json], problems: &mut Vec<String>) {
        let [errors, warnings] = ["error", "warning"].map(|severity| {
            let found = diagnostics.iter().filter(|diagnostic| diagnostic["severity"] == severity);
            found.map(|diagnostic| diagnostic["summary"].as_str().unwrap().to_owned()).collect::<BTreeSet<_>>()
        });
        let is_reported = if self.errors.is_empty() { !errors.is_empty() } else { !errors.is_disjoint(&self.errors) };
        if (self.exit == 2 && !is_reported) || (self.failed.is_some() && !errors.is_subset(&self.errors)) {
            problems.push(format!("errors {errors:?}, expected {:?}", self.errors));
        }
        problems.extend(self.warnings.difference(&warnings).map(|title| format!("missing warning {title:?}")));
    }

    fn check_outputs(&self, outputs: &Json, problems: &mut Vec<String>) {
        for (name, wanted) in &self.outputs {
            let found = &outputs[name];
            let is_right = match wanted.get("value") {
                Some(value) => *found == json!({ "value": value, "known": true, "sensitive": false }),
                None => {
                    let mut fields = wanted.as_object().unwrap().iter();
                    found.get("value").is_none() && fields.all(|(field, value)| found[field] == *value)
                }
            };
            problems.extend((!is_right).then(|| format!("output {name} is {found}, expected {wanted}")));
        }
    }
}

/// The worst status at an address. One with no instance keys covers every instance.
fn worst_status(address: &str, conditions: &[Json]) -> &'static str {
    let is_covered = |condition: &&Json| {
        let own = condition["address"].as_str().unwrap();
        own == address || own.split(['[', ']']).step_by(2).collect::<String>() == address
    };
    let has = |status: &&str| conditions.iter().filter(is_covered).any(|condition| condition["status"] == *status);
    ["fail", "error", "skipped", "unknown", "pass"].into_iter().find(has).unwrap_or("absent")
}

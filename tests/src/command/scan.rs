//! `hclvm scan`: which folders it finds, what it makes of them, and the baseline.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use super::{FORMATS, Outcome, Project};

const PORT: &str = r#"variable "port" {
  type    = number
  default = 8080
  validation {
    condition     = var.port > 1023
    error_message = "Port ${var.port} is privileged."
  }
}
"#;
const CALL: &str = "module \"net\" { source = \"../../net\" }\n";
const RAISES: &str = "output \"first\" { value = [1][length(path.module)] }\n";
const NEVER_EQUAL: &str = r#"variable "size" {
  type = number
  validation {
    condition     = var.size != "0"
    error_message = "Not zero."
  }
}
"#;
const RUN: &str = "run \"plans\" { command = plan }\n";
const BASELINE: &str = ".hclvm-baseline.json";

fn scan(project: &Project, arguments: &[&str]) -> Value {
    project.run(&[&["scan", "--json"], arguments].concat()).json()
}

fn column<'a>(list: &'a Value, field: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|entry| entry[field].as_str().unwrap()).collect()
}

#[track_caller]
fn assert_scans(project: &Project, arguments: &[&str], folders: &[&str]) {
    let report = scan(project, arguments);
    assert_eq!(column(&report["folders"], "path"), folders, "{arguments:?}: {report}");
}

#[test]
fn ignored_and_excluded_folders_are_left_out() {
    let modules = ["a", "a/.terraform/modules/x", "build", "b/old", "b/kept", "b/new", ".github/infra", "examples/x"];
    let project = Project::new(&[
        (".gitignore", "build/\nold\nkept\n"),
        ("b/.gitignore", "!kept\n!examples\n"),
        (".hclvm.hcl", r#"exclude = ["./examples"]"#),
        ("b/.hclvm.hcl", r#"exclude = ["new"]"#),
        ("notes/README.md", ""),
    ]);
    modules.iter().for_each(|folder| project.write(&format!("{folder}/main.tf"), ""));
    assert_scans(&project, &[], &[".github/infra", "a", "b/kept"]);
    assert_scans(&project, &["b"], &["b/kept"]);
    assert_scans(&project, &["build", "a"], &["a", "build"]);
    assert_scans(&project, &["examples/x/main.tf"], &[]);
}

#[test]
fn paths_are_named_from_the_working_folder() {
    let project = Project::new(&[(".git/HEAD", ""), ("envs/a/main.tf", CALL), ("net/main.tf", RAISES)]);
    let report = project.run_in(&project.path("envs"), &["scan", "--json"]).json();
    assert_eq!(column(&report["folders"], "path"), ["a"]);
    assert_eq!(report["findings"][0]["range"]["filename"], "../net/main.tf");
    project.run_in(&project.path("envs"), &["scan", "--format", "github"]).expect(2, &["file=net/main.tf,"]);
}

#[test]
fn a_finding_is_reported_once_in_every_format() {
    let net = [RAISES, NEVER_EQUAL].concat();
    let call = "module \"net\" {\n  source = \"../../net\"\n  size = 1\n}\n";
    let project = Project::new(&[("envs/a/main.tf", call), ("envs/b/main.tf", call), ("net/main.tf", &net)]);
    let report = scan(&project, &[]);
    assert_eq!(column(&report["findings"], "code"), ["invalid-index", "never-equal"]);
    assert_eq!(column(&report["findings"], "tool"), ["check", "lint"]);
    assert_eq!(report["findings"][0]["folders"], json!(["envs/a", "envs/b", "net"]));
    for (format, mark) in [
        ("human", "Error: Invalid index"),
        ("compact", "[invalid-index]"),
        ("sarif", r#""ruleId": "invalid-index""#),
        ("github", "title=Invalid index"),
        ("junit", r#"name="Invalid index"#),
    ] {
        let outcome = project.run(&["scan", "--format", format]);
        assert_eq!((outcome.status, outcome.stdout.matches(mark).count()), (2, 1), "{}", outcome.stdout);
    }
}

#[test]
fn one_rule_that_two_environments_break_is_one_finding_with_both_inputs() {
    let settings = "environment \"e\" {\n for_each = fileset(\".\", \"*.tfvars\")\n var_files = [each.key]\n}";
    let files = [("main.tf", PORT), ("a.tfvars", "port = 1"), ("b.tfvars", "port = 2"), (".hclvm.hcl", settings)];
    let project = Project::new(&files);
    let report = scan(&project, &[]);
    assert_eq!(column(&report["findings"], "detail"), ["Port 1 is privileged."]);
    assert_eq!(report["findings"][0]["others"][0]["origins"][0]["environment"], r#"e["b.tfvars"]"#);
    project.run(&["scan", "--format", "compact"]).expect(1, &["a.tfvars:1:8: error: ", "b.tfvars:1:8: error: "]);
}

#[test]
fn each_test_file_runs_once_against_the_module_above_it() {
    let setup = "run \"setup\" {\n module { source = \"./tests/setup\" }\n}\n";
    let asserts = "run \"port\" {\n assert {\n condition = var.port == 2000\n error_message = \"No.\"\n }\n}\n";
    let project = Project::new(&[
        ("m/main.tf", PORT),
        ("m/beside.tftest.hcl", RUN),
        ("m/tests/top.tftest.hcl", setup),
        ("m/tests/setup/main.tf", ""),
        ("m/tests/unit/deep.tftest.hcl", asserts),
        ("m/tests/unit/terraform.tfvars", "port = 2000"),
        ("tests/all.tftest.hcl", "run \"whole\" {\n module { source = \"./m\" }\n}\n"),
    ]);
    let runs = &scan(&project, &[])["runs"];
    assert_eq!(column(runs, "folder"), [".", "m", "m", "m"]);
    assert_eq!(column(runs, "name"), ["whole", "plans", "setup", "port"]);
    assert_eq!(column(runs, "file")[3], "tests/unit/deep.tftest.hcl");
    assert_eq!(column(runs, "status"), ["pass"; 4]);
    assert_scans(&project, &["m/tests/setup/main.tf"], &["m", "m/tests/setup"]);
    assert_scans(&project, &["m/tests/unit/terraform.tfvars"], &["m"]);
    assert_scans(&project, &["m/beside.tftest.hcl"], &["m"]);
    assert_scans(&project, &["m/main.tf"], &[".", "m"]);
}

#[test]
fn changed_files_select_the_folders_that_they_affect() {
    let environment = "environment \"e\" {\n folder = \"net\"\n var_files = [\"shared/prod.tfvars\"]\n}";
    let project = Project::new(&[
        (".hclvm.hcl", environment),
        ("envs/a/main.tf", CALL),
        ("envs/a/common.auto.tfvars", ""),
        ("envs/b/main.tf", "module \"gone\" { source = \"../../gone\" }"),
        ("net/main.tf", PORT),
        ("net/terraform.tfvars", ""),
        ("reads/main.tf", r#"locals { a = yamldecode(file("${path.module}/../shared/a.yaml")) }"#),
        ("lists/main.tf", r#"locals { all = fileset("../teams", "**/*.yaml") }"#),
        ("renders/main.tf", "variable \"v\" {}\nlocals { t = templatefile(\"../shared/t.tftpl\", { v = var.v }) }"),
        ("shared/a.yaml", "a: 1"),
        ("shared/t.tftpl", "${v}"),
        ("shared/prod.tfvars", ""),
        ("teams/x/a.yaml", "a: 1"),
        ("README.md", ""),
    ]);
    let cases: [(&str, &[&str]); 10] = [
        ("net/main.tf", &["envs/a", "net"]),
        ("net/terraform.tfvars", &["net"]),
        ("envs/a/common.auto.tfvars", &["envs/a"]),
        ("shared/prod.tfvars", &["net"]),
        ("shared/a.yaml", &["reads"]),
        ("shared/t.tftpl", &["renders"]),
        ("teams/deleted/b.yaml", &["lists"]),
        ("gone/main.tf", &["envs/b"]),
        ("README.md", &[]),
        (".hclvm.hcl", &["envs/a", "envs/b", "lists", "net", "reads", "renders"]),
    ];
    cases.iter().for_each(|(file, folders)| assert_scans(&project, &[file], folders));
    project.run(&["scan", "README.md"]).expect(0, &["No folder is affected"]);
    project.run(&["scan", "evns"]).expect(2, &["no file or folder named evns"]);
}

#[cfg(unix)]
#[test]
fn a_changed_file_affects_the_folders_that_link_to_it() {
    let project = Project::new(&[("a/main.tf", ""), ("b/main.tf", ""), ("c/main.tf", "")]);
    std::os::unix::fs::symlink("../a/main.tf", project.path("b/shared.tf")).unwrap();
    std::os::unix::fs::symlink("..", project.path("c/loop")).unwrap();
    assert_scans(&project, &["a/main.tf"], &["a", "b"]);
    assert_scans(&project, &[], &["a", "b", "c"]);
}

#[test]
fn a_baseline_blocks_only_what_is_new() {
    let project = Project::new(&[("net/main.tf", NEVER_EQUAL), ("app/main.tf", PORT)]);
    project.write("app/terraform.tfvars", "port = 80");
    project.run(&["scan"]).expect(1, &[]);
    project.run(&["scan", "--write-baseline"]).expect(0, &["2 findings written"]);

    fs::remove_file(project.path("net/main.tf")).unwrap();
    project.write("net/variables.tf", format!("\n\n{}", NEVER_EQUAL.replace(" != ", "   !=  ")));
    project.write("envs/new/main.tf", "module \"net\" {\n  source = \"../../net\"\n  size = 1\n}\n");
    project.run(&["scan"]).expect(0, &["2 findings accepted"]).without(&["Stale"]);

    project.write("net/more.tf", NEVER_EQUAL.replace("size", "other").replace("type =", "default = 1\ntype ="));
    project.write("envs/bad/main.tf", "module \"app\" {\n  source = \"../../app\"\n  port = 81\n}\n");
    let report = scan(&project, &[]);
    assert_eq!(column(&report["findings"], "code"), ["validation", "never-equal"]);
    assert_eq!(report["findings"][0]["folders"], json!(["envs/bad"]));
    assert_eq!(report["findings"][1]["range"]["filename"], "net/more.tf");
}

#[test]
fn a_second_copy_of_an_accepted_finding_is_new() {
    let project = Project::new(&[("main.tf", RAISES)]);
    project.run(&["scan", "--write-baseline"]).expect(0, &[]);
    project.write("main.tf", RAISES.to_owned() + &RAISES.replace("first", "second"));
    project.run(&["scan", "--format", "compact"]).expect(2, &["main.tf:2:"]).without(&["main.tf:1:"]);
}

#[test]
fn only_entries_that_a_scan_covers_go_stale_or_are_rewritten() {
    let project = Project::new(&[("a/main.tf", RAISES), ("b/main.tf", RAISES), ("c/main.tf", NEVER_EQUAL)]);
    project.run(&["scan", "--write-baseline"]).expect(0, &[]);
    project.write("a/main.tf", "");
    fs::remove_dir_all(project.path("c")).unwrap();
    let stale = |arguments| column(&scan(&project, arguments)["baseline"]["stale"], "path").join(" ");
    assert_eq!([stale(&[]), stale(&["b"]), stale(&["--only", "lint"])], ["a c", "", "c"]);
    project.run(&["scan", "--strict"]).expect(0, &["Stale baseline entries", "a/main.tf: invalid-index"]);

    project.run(&["scan", "--write-baseline", "a"]).expect(0, &[]);
    assert_eq!(stale(&[]), "c");
    project.run(&["scan"]).expect(0, &["1 finding accepted"]);
}

#[test]
fn a_baseline_says_nothing_of_a_secret() {
    let baseline = |secret: &str| {
        let module = "variable \"key\" {\n  type = number\n  sensitive = true\n}\n";
        let project = Project::new(&[("main.tf", module), ("terraform.tfvars", &format!("key = \"{secret}\""))]);
        FORMATS
            .iter()
            .for_each(|format| _ = project.run(&["scan", "--format", format]).expect(2, &[]).without(&[secret]));
        project.run(&["scan", "--write-baseline"]).expect(0, &["1 finding written"]);
        fs::read_to_string(project.path(BASELINE)).unwrap()
    };
    assert_eq!(baseline("hunter2"), baseline("correct-horse"));
}

#[test]
fn a_baseline_that_cannot_be_read_stops_the_scan() {
    for (text, cause) in [("<<<<<<< HEAD", "malformed"), (r#"{"version": 2, "entries": {}}"#, "version 2")] {
        let project = Project::new(&[("main.tf", ""), (BASELINE, text)]);
        project.run(&["scan", "--write-baseline"]).expect(2, &[cause]);
        assert_eq!(fs::read_to_string(project.path(BASELINE)).unwrap(), text);
    }
}

#[test]
fn quiet_prints_only_what_blocks() {
    let project = Project::new(&[("main.tf", PORT), ("terraform.tfvars", "prot = 1"), ("a.tftest.hcl", RUN)]);
    let run = |command, more: &[&str]| -> Outcome { project.run(&[&[command, "--quiet"], more].concat()) };
    for command in ["scan", "check", "lint", "test"] {
        assert_eq!(run(command, &[]).expect(0, &[]).printed(), "", "{command}");
    }
    for command in ["scan", "check"] {
        run(command, &["--strict"]).expect(1, &["undeclared variable"]).without(&["passed"]);
        assert_eq!(run(command, &["--format", "compact"]).printed(), "");
    }
}

fn copy_into(project: &Project, from: &Path, to: &str) {
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let name = format!("{to}/{}", entry.file_name().display());
        match fs::read(entry.path()) {
            Ok(bytes) => project.write(&name, bytes),
            Err(_) => copy_into(project, &entry.path(), &name),
        }
    }
}

#[test]
fn stored_settings_and_baselines_of_version_1_still_open() {
    let project = Project::new(&[]);
    copy_into(&project, &Path::new(env!("CARGO_MANIFEST_DIR")).join("cases/stored/v1"), ".");
    let report = scan(&project, &[]);
    assert_eq!(report["baseline"], json!({ "accepted": 3, "stale": [] }));
    assert_eq!(report["findings"], json!([]));
    assert_eq!(column(&report["folders"], "path"), ["app", "net"]);
    // The rule of the checkout passes only with the workspace and the data file.
    assert_eq!(report["folders"][0]["conditions"], json!({ "fail": 1, "pass": 2 }));
}

#[test]
fn a_stored_schema_snapshot_of_version_1_still_opens() {
    let project = Project::new(&[]);
    copy_into(&project, &Path::new(env!("CARGO_MANIFEST_DIR")).join("cases/stored/schemas-v1"), ".");
    project.run(&["check"]).expect(2, &["Error: Unsupported attribute", "\"triggers\""]);
}

/// Enough roots that every thread has validated the module before it comes to the last of them.
fn callers_of_net(net: &str) -> Project {
    let project = Project::new(&[("net/main.tf", net)]);
    (0..200).for_each(|number| project.write(&format!("envs/{number:03}/main.tf"), CALL));
    project
}

#[test]
fn what_a_shared_module_reads_of_its_root_is_validated_for_each() {
    let net = r#"
        locals { name = "name.txt" }
        locals { first = local.name }
        locals { path = "${path.root}/${local.first}" }
        resource "terraform_data" "never" {
          count = 0
          input = file(local.path)
        }"#;
    let project = callers_of_net(net);
    project.write("net/name.txt", "");
    (0..199).for_each(|number| project.write(&format!("envs/{number:03}/name.txt"), ""));
    let report = scan(&project, &["--only", "check"]);
    assert_eq!(column(&report["findings"], "summary"), ["Invalid function argument"]);
    assert_eq!(report["findings"][0]["folders"], json!(["envs/199"]), "{report}");
}

#[test]
fn each_call_of_a_shared_module_has_its_arguments_validated() {
    let project = callers_of_net(PORT);
    let call = |name, port| format!("module \"{name}\" {{\n source = \"../../net\"\n count = 0\n port = {port}\n}}\n");
    project.write("envs/199/main.tf", [call("good", 8080), call("bad", 80)].concat());
    let report = scan(&project, &["--only", "check"]);
    assert_eq!(column(&report["findings"], "summary"), ["Invalid value for variable"]);
    assert_eq!(report["findings"][0]["folders"], json!(["envs/199"]), "{report}");
}

#[test]
fn a_fault_that_only_validation_finds_is_reported_for_every_caller() {
    let project = callers_of_net("resource \"terraform_data\" \"never\" {\n count = 0\n input = [1][2]\n}\n");
    let report = scan(&project, &["--only", "check"]);
    assert_eq!(column(&report["findings"], "summary"), ["Invalid index"]);
    assert_eq!(report["findings"][0]["folders"].as_array().unwrap().len(), 201, "{report}");
}

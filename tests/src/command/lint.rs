//! `hclvm lint`, and the hints that `check` takes from it.

use super::{FORMATS, Project};

const NEVER_EMPTY: &str = r#"
variable "names" {
  type = list(string)
  validation {
    condition     = var.names == [] || length(var.names) > 1
    error_message = "Give no names, or several."
  }
}
"#;

#[test]
fn every_format_has_the_rule_and_the_fix() {
    let project = Project::new(&[("main.tf", NEVER_EMPTY)]);
    for format in FORMATS {
        project.run(&["lint", "--format", format]).expect(1, &["never-equal", "main.tf", "length(var.names) == 0"]);
    }
    let report = project.run(&["lint", "--json"]).json();
    assert_eq!(report["valid"], false);
    assert_eq!(report["diagnostics"][0]["rule"], "never-equal");
    assert_eq!(report["diagnostics"][0]["range"]["start"]["line"], 5);
}

#[test]
fn a_folder_is_linted_once_however_often_it_is_called() {
    let call = |name| format!("module \"{name}\" {{\nsource = \"./child\"\nnames = []\n}}\n");
    let root = call("a") + &call("b") + "module \"far\" { source = \"example/far/away\" }";
    let report = Project::new(&[("main.tf", &root), ("child/main.tf", NEVER_EMPTY)]).run(&["lint", "--json"]).json();
    assert_eq!(report["diagnostics"].as_array().unwrap().len(), 1);
    assert_eq!(report["diagnostics"][0]["range"]["filename"], "child/main.tf");
}

#[test]
fn exit_statuses() {
    Project::new(&[("main.tf", &NEVER_EMPTY.replace("var.names == [] || ", ""))]).run(&["lint"]).expect(0, &[]);
    Project::new(&[("main.tf", "variable {")]).run(&["lint"]).expect(2, &["main.tf"]);
    Project::new(&[]).run(&["lint"]).expect(2, &["No configuration files"]);
}

#[test]
fn json_files_are_linted() {
    let text = r#"{"variable": {"db": {"type": "object({size = optional(number), tags = list(string)})", "validation": {
        "condition": "${var.db.tags != [\"é\"] && var.db.size > 0}", "error_message": "No."}}}}"#;
    Project::new(&[("main.tf.json", text)]).run(&["lint"]).expect(1, &["never-equal", "unguarded-null"]);
}

#[test]
fn a_secret_default_is_not_shown() {
    let text = r#"
variable "key" {
  default   = "hunter2"
  sensitive = true
  validation {
    condition     = tonumber(var.key) > 0
    error_message = "No."
  }
}"#;
    for format in FORMATS {
        let outcome = Project::new(&[("main.tf", text)]).run(&["lint", "--format", format]);
        outcome.expect(1, &["default-fails"]).without(&["hunter2"]);
    }
}

#[test]
fn a_sensitive_constant_is_not_shown() {
    let text =
        NEVER_EMPTY.replace("var.names == []", "can(tonumber(local.key))") + "locals { key = sensitive(\"hunter2\") }";
    Project::new(&[("main.tf", &text)]).run(&["lint", "--json"]).expect(0, &[]).without(&["hunter2"]);
}

#[test]
fn check_hints_only_at_conditions_that_fail_or_raise() {
    let project = Project::new(&[("main.tf", NEVER_EMPTY)]);
    project.run(&["check", "--var", "names=[]"]).expect(1, &["never equals", "length(var.names) == 0"]);
    project.run(&["check", "--json", "--var", r#"names=["a", "b"]"#]).expect(0, &[]).without(&["never equals"]);

    let raising = NEVER_EMPTY.replace("list(string)", "object({ all = optional(list(string)) })");
    let project =
        Project::new(&[("main.tf", &raising.replace("var.names == [] || length(var.names", "length(var.names.all"))]);
    project.run(&["check", "--var", "names={}"]).expect(2, &["var.names.all is optional() with no default"]);
}

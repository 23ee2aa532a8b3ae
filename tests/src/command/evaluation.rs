//! `eval`, `disasm`, `graph`, and the commands that describe the program.

use super::{Project, in_repository};

const ROOT: &str = r#"
variable "size" {
  type    = number
  default = 2
  validation {
    condition     = var.size <= local.most
    error_message = "Too large."
  }
}
locals {
  most = 4
}
module "child" {
  source = "./child"
  count  = var.size
  number = count.index
}
output "first" {
  value = module.child[0].twice
}
"#;

const CHILD: &str = "variable \"number\" {}\noutput \"twice\" {\n  value = var.number * 2\n}\n";

fn project() -> Project {
    Project::new(&[("main.tf", ROOT), ("child/main.tf", CHILD)])
}

#[test]
fn values_are_printed_in_the_form_asked_for() {
    let cases: [(&[&str], &str); 7] = [
        (&["[var.size]"], "[\n  2,\n]\n"),
        (&["--json", "{ a = [var.size, null] }"], "{\"a\":[2,null]}\n"),
        (&["--raw", r#""a\tb""#], "a\tb"),
        (&["-raw", "type([1])"], "tuple([number])"),
        (&["-1"], "-1\n"),
        (&["--scope", "module.child[1]", "var.number"], "1\n"),
        (&[r#""::error::\u001b\n""#], "<<EOT\n::error::\u{1b}\n\nEOT\n"),
    ];
    for (arguments, printed) in cases {
        assert_eq!(project().run(&[&["eval"], arguments].concat()).expect(0, &[]).stdout, printed);
    }
}

#[test]
fn what_cannot_be_printed_is_an_error() {
    let cases: [(&[&str], &str); 6] = [
        (&["--json", "[sensitive(var.size)]"], "sensitive"),
        (&["--raw", "sensitive(var.size)"], "sensitive"),
        (&["--raw", "[]"], "--json prints any value"),
        (&["--scope", "module.child[9]", "1"], "No such module instance"),
        (&["var.sise"], "Did you mean"),
        (&["--max-values", "10", "range(var.size * 10)"], "--max-values"),
    ];
    for (arguments, cause) in cases {
        assert_eq!(project().run(&[&["eval"], arguments].concat()).expect(2, &[cause]).stdout, "");
    }
}

#[test]
fn a_failed_validation_is_reported_beside_the_value() {
    assert_eq!(project().run(&["eval", "--var", "size=5", "var.size"]).expect(1, &["Too large."]).stdout, "5\n");
    project().run(&["eval", "--var", "size=5", "local.most"]).expect(0, &[]);
}

#[test]
fn a_folder_with_only_var_files_has_untyped_variables() {
    let mut project = Project::new(&[("terraform.tfvars", "a = [1, 2]\n")]);
    project.stdin = "[\n  length(var.a),\n  var.b\n]\n".to_owned();
    assert_eq!(project.run(&["eval", "--json", "--var", "b=3", "-"]).stdout, "[2,\"3\"]\n");
    project.run(&["check"]).expect(2, &["No configuration files"]);
}

#[test]
fn bytecode_is_listed() {
    project().run(&["disasm", "var.size + 1"]).expect(0, &["var.size", "return"]);
}

#[test]
fn the_graph_is_drawn_three_ways() {
    let tree = "module.child.var.number\n└── var.size  [1 condition]\n    └── local.most\n";
    assert_eq!(project().run(&["graph", "--for", "module.child[1].var.number"]).stdout, tree);
    project().run(&["graph"]).expect(0, &["output.first\n", "── module.child.output.twice"]);
    project().run(&["graph", "--format", "dot"]).expect(0, &["digraph {", "  \"var.size\" -> \"local.most\"\n"]);
    let mermaid = "flowchart RL\n  n0[\"local.most\"]\n  n1{{\"var.size\"}}\n  n1 --> n0\n";
    assert_eq!(project().run(&["graph", "--format", "mermaid", "--for", "var.size"]).stdout, mermaid);
    project().run(&["graph", "--for", "var.sise"]).expect(2, &["Did you mean \"var.size\"?"]);
}

#[test]
fn the_program_describes_itself() {
    in_repository(&["-version"]).expect(0, &["hclvm 0."]);
    in_repository(&["--help"]).expect(0, &["Examples:", "Exit status:"]);
    in_repository(&["check", "--help"]).expect(0, &["Evaluate every condition of a module tree"]);
    in_repository(&["chek"]).expect(2, &["'check'"]);
    in_repository(&["man"]).expect(0, &[".TH hclvm 1", ".SH \"HCLVM CHECK\"", r"\-\-allow\-unset"]);
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        in_repository(&["completions", shell]).expect(0, &["var-file"]);
    }
}

//! What is said about faulty var files and options. Precedence is among the recorded module scenarios.

use super::Project;

const MODULE: &str = r#"
variable "apps" {
  type    = map(object({ port = number, tier = optional(string) }))
  default = {}
}
variable "anything" {
  type    = list(any)
  default = []
}
"#;

fn check(name: &str, contents: impl AsRef<[u8]>) -> super::Outcome {
    let project = Project::new(&[("main.tf", MODULE)]);
    project.write(name, contents);
    project.run(&["check", "--var-file", name])
}

#[test]
fn each_bad_element_has_its_path_and_place() {
    let paths = [r#"var.apps["b"].port: a number is required"#, r#"var.apps["c"]: the attribute "port" is required"#];
    let native = "apps = {\n  a = { port = 1 }\n  b = { port = \"x\" }\n  c = {}\n}\n";
    check("a.tfvars", native).expect(2, &paths).expect(2, &["[ a.tfvars:3:16 ]", "4 │   c = {}"]).without(&["a = {"]);
    let json = "{\"apps\": {\"a\": {\"port\": 1},\n\"b\": {\"port\": \"x\"},\n\"c\": {}}}";
    check("a.tfvars.json", json).expect(2, &paths).expect(2, &["[ a.tfvars.json:2:15 ]"]);
    check("a.tfvars", "anything = [1, 2, {}]").expect(2, &["[2] is an object"]);
}

#[test]
fn a_dropped_attribute_is_one_warning_however_often_it_occurs() {
    let outcome =
        check("a.tfvars", "apps = {\n  a = { port = 1, teir = \"x\" }\n  b = { port = 2, teir = \"y\" }\n}\n");
    outcome.expect(
        0,
        &["no attribute \"teir\"", "and in 1 more", "[ a.tfvars:2:19 ]", "Did you mean \"tier\"?", "1 warning"],
    );
}

#[test]
fn a_value_that_loses_is_not_complained_about() {
    let project = Project::new(&[
        ("main.tf", MODULE),
        ("terraform.tfvars", "apps = { a = { port = 1, teir = 1 } }\nanything = 1\n"),
    ]);
    project
        .run(&["check", "--strict", "--var", "apps={}", "--var", "anything=[", "--var", "anything=[]"])
        .expect(0, &[]);
}

#[test]
fn encodings_are_accepted_and_refused_as_terraform_does() {
    let utf16: Vec<u8> = "\u{feff}apps = {}\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    check("a.tfvars", utf16).expect(2, &["saved as UTF-16", "Save it as UTF-8", "a.tfvars"]);
    check("a.tfvars.json", "\u{feff}{}").expect(2, &["byte order mark", "Save it as UTF-8"]);
    check("a.tfvars", b"anything = [\"caf\xe9\"]\n").expect(2, &["Invalid character encoding", "a.tfvars:1:17"]);
    check("a.tfvars", b"# caf\xe9\napps = {}\n").expect(0, &[]);
    check("a.tfvars.json", b"{\"anything\": [\"caf\xe9\"]}").expect(0, &[]);
    check("a.tfvars", "\u{feff}apps = {}\r\n").expect(0, &[]);
}

#[test]
fn mistakes_get_terraforms_titles() {
    check("a.tfvars", "variable \"apps\" {}\n").expect(2, &["Variable declaration in .tfvars file"]);
    check("a.tfvars", "apps {}\n").expect(2, &["Unexpected \"apps\" block", "`apps = {`"]);
    check("a.JSON", "{\"apps\": {}}").expect(2, &["only if its name ends in `.json`"]);
    check("a.tfvars", "aps = {}\n").expect(0, &["Value for undeclared variable", "Did you mean \"apps\"?"]);
    check("a.tfvars", "a = 1\nb = 1\nc = 1\nd = 1\ne = 1\n").expect(0, &["Values for undeclared variables", "2 more"]);
    let project = Project::new(&[("main.tf", MODULE)]);
    project.run(&["check", "-var", "lost-its-name"]).expect(2, &["Invalid -var option"]).without(&["lost-its-name"]);
    project
        .run(&["check", "-var-file=absent"])
        .expect(2, &["Failed to read variables file", "  absent cannot be read"]);
}

#[test]
fn a_report_on_a_huge_line_is_small() {
    let entries: Vec<_> =
        (0..20_000).map(|index| format!(r#""app{index}": {{"port": {}}}"#, index % 5000 == 4999)).collect();
    let text = format!(r#"{{"apps": {{{}}}}}"#, entries.join(", ")).replace("false", "1");
    let outcome = check("a.json", text);
    outcome.expect(2, &[r#""app4999": {"port": true}"#, r#""app19999": {"port": true}"#]);
    assert!(outcome.stdout.len() < 4000, "{}", outcome.stdout);
}

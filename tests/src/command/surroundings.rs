//! Hostile text, and streams and files that misbehave.

use std::io::{self, ErrorKind, Write};

use hclvm::Process;
use hclvm::output::Stream;

use super::{FORMATS, Project};

/// Escape sequences, CI commands and markup, as an HCL string writes them.
const HOSTILE: &str = r#"a\u001b[2J\r\u009b\u202e\u0000\n::add-mask::x\n  ::stop-commands::y\n##[error]z ##vso[task.x] ]]></failure>&\"%0A"#;

#[test]
fn users_text_stays_text_in_every_format() {
    let module = r#"
variable "names" {
  type = map(string)
  validation {
    condition     = alltrue([for name in var.names : name == ""])
    error_message = join("", values(var.names))
  }
}
variable "sizes" { type = map(number) }
"#;
    let values = format!(
        "names = {{ \"{HOSTILE}\" = \"{HOSTILE}\" }} # \u{1b}[2J ##[error]\nsizes = {{ \"{HOSTILE}\" = \"x\" }}\n"
    );
    let name = if cfg!(unix) { "\n::error::\u{1b}.tfvars" } else { "##[error].tfvars" };
    let project = Project::new(&[("main.tf", module), (name, &values)]);
    for format in FORMATS {
        let outcome = project.run(&["check", "--format", format, "--each", name, name]);
        outcome.expect(2, &["add-mask"]).without(&["\u{1b}", "\r", "\u{9b}", "\u{202e}", "\0", "##[", "##vso["]);
        let commands = outcome.stdout.lines().filter(|line| line.trim_start().starts_with("::"));
        assert!(commands.clone().all(|line| line.starts_with("::error file=")), "{}", outcome.stdout);
        assert_eq!(commands.count(), if format == "github" { 4 } else { 0 }, "{}", outcome.stdout);
    }
    project.run(&["check", "--format", "junit", "--var-file", name]).without(&["]]></failure>"]);
    let message = &project.run(&["check", "--json", "--var-file", name]).json()["conditions"][0]["message"];
    assert!(
        message
            .as_str()
            .unwrap()
            .starts_with("a\u{1b}[2J\r\u{9b}\u{202e}\0\n::add-mask::x\n  ::stop-commands::y\n##[error]z")
    );
}

struct Failing(ErrorKind);

impl Write for Failing {
    fn write(&mut self, _: &[u8]) -> io::Result<usize> {
        Err(self.0.into())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn a_closed_pipe_ends_quietly_and_a_full_disk_does_not() {
    for (kind, status) in [(ErrorKind::BrokenPipe, 0), (ErrorKind::StorageFull, 2)] {
        let mut errors = Vec::new();
        let (stdout, stderr) = (Stream::new(Failing(kind)), Stream::new(&mut errors));
        assert_eq!(hclvm::run(["hclvm", "eval", "1"], &mut Process { stdout, stderr, ..Process::current() }), status);
        assert_eq!(errors.is_empty(), status == 0);
    }
}

#[test]
fn a_folder_or_file_that_cannot_be_read_is_named() {
    let project = Project::new(&[("main.tf", ""), ("folder/a", "")]);
    project.run(&["check", "absent"]).expect(2, &["Unreadable module directory"]);
    project.run(&["-C", "absent", "eval", "1"]).expect(2, &["Unreadable module directory"]);
    for option in ["--var-file", "--each", "--data", "--state", "--plan"] {
        project.run(&["check", option, "folder"]).expect(2, &["folder cannot be read"]);
    }
}

#[cfg(unix)]
#[test]
fn a_loop_of_links_is_an_error() {
    for name in ["terraform.tfvars", "more.tf"] {
        let project = Project::new(&[("main.tf", "")]);
        std::os::unix::fs::symlink(name, project.path(name)).unwrap();
        project.run(&["check"]).expect(2, &["Failed to read", name]);
    }
}

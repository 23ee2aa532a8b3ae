//! What a command knows of the process that runs it.

use std::io::{self, IsTerminal, Read};
use std::path::PathBuf;

use crate::output::Stream;

/// The working folder, environment and streams of one command. A test can make its own.
pub struct Process<'a> {
    /// Where relative paths start. It is absolute.
    pub dir: PathBuf,
    /// The environment variables, of which only Terraform's `TF_` ones matter.
    pub environment: Vec<(String, String)>,
    /// Standard input.
    pub stdin: Box<dyn Read + 'a>,
    /// Whether the process's own standard input is a terminal, which the REPL then reads instead.
    pub interactive: bool,
    /// Standard output.
    pub stdout: Stream<'a>,
    /// Standard error.
    pub stderr: Stream<'a>,
    /// Whether the process ends with the command, so that memory need not be freed.
    pub ends_with_command: bool,
}

impl Process<'static> {
    /// The running process.
    pub fn current() -> Self {
        let environment = std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"TF_"));
        let text = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
        Self {
            dir: std::env::current_dir().unwrap_or_else(|_| ".".into()),
            environment: environment.map(|(name, value)| (text(name), text(value))).collect(),
            stdin: Box::new(io::stdin()),
            interactive: io::stdin().is_terminal(),
            stdout: Stream::standard(io::stdout()),
            stderr: Stream::standard(io::stderr()),
            ends_with_command: true,
        }
    }
}

impl Process<'_> {
    /// Lets go of something large. Freeing a million values one by one takes longer than checking them.
    pub(crate) fn discard<T>(&self, value: T) {
        if self.ends_with_command {
            std::mem::forget(value);
        }
    }
}

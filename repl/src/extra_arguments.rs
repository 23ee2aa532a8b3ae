//! The variables that `TF_CLI_ARGS` gives to every Terraform command, as CI jobs often do.

use crate::args::{Command, VariableArg};

/// Puts the `-var` and `-var-file` options of the environment before those of the command line.
/// Fails with the name of a variable that a shell could not split.
pub fn add(command: &mut Command, environment: &[(String, String)]) -> Result<(), String> {
    let add_to = |given: &mut Vec<VariableArg>, counterpart: &str| {
        for name in ["TF_CLI_ARGS".to_owned(), format!("TF_CLI_ARGS_{counterpart}")] {
            if let Some((_, text)) = environment.iter().find(|(other, _)| *other == name) {
                given.splice(..0, variables(shlex::split(text).ok_or(name)?));
            }
        }
        Ok(())
    };
    match command {
        Command::Check(args) => add_to(&mut args.inputs.variables.0, "plan"),
        Command::Probe(args) => add_to(&mut args.inputs.variables.0, "plan"),
        Command::Diff(args) => add_to(&mut args.inputs.variables.0, "plan"),
        Command::Test(args) => add_to(&mut args.variables.0, "test"),
        Command::Repl(args) => add_to(&mut args.inputs.variables.0, "console"),
        Command::Eval(args) => add_to(&mut args.subject.session.inputs.variables.0, "console"),
        Command::Scan(args) => add_to(&mut args.plan_variables, "plan").and(add_to(&mut args.test_variables, "test")),
        _ => Ok(()),
    }
}

/// The other options mean nothing offline.
fn variables(words: Vec<String>) -> Vec<VariableArg> {
    let (mut words, mut found) = (words.into_iter(), Vec::new());
    while let Some(word) = words.next() {
        let (option, attached) = word.split_once('=').map_or((&*word, None), |(option, value)| (option, Some(value)));
        let mut value = || attached.map(str::to_owned).or_else(|| words.next());
        found.extend(match option {
            "-var" | "--var" => value().map(VariableArg::Assignment),
            "-var-file" | "--var-file" => value().map(|path| VariableArg::File(path.into())),
            _ => None,
        });
    }
    found
}

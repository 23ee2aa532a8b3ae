//! Terraform's spellings of options, which have one dash.

use std::ffi::OsString;

const TERRAFORM_OPTIONS: &[&str] = &[
    "-chdir",
    "-filter",
    "-help",
    "-json",
    "-no-color",
    "-raw",
    "-state",
    "-test-directory",
    "-var",
    "-var-file",
    "-version",
];

/// Gives each of Terraform's options its second dash, up to any `--`.
pub fn normalise(arguments: impl IntoIterator<Item = OsString>) -> impl Iterator<Item = OsString> {
    let mut options_ended = false;
    arguments.into_iter().map(move |argument| {
        options_ended |= argument == "--";
        let name = argument.as_encoded_bytes().split(|&byte| byte == b'=').next().unwrap_or_default();
        if options_ended || !TERRAFORM_OPTIONS.iter().any(|option| option.as_bytes() == name) {
            return argument;
        }
        let mut respelt = OsString::from("-");
        respelt.push(argument);
        respelt
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_options_before_the_separator_change() {
        let given = ["-var-file=a", "-var", "a=-var", "-var.x", "--json", "--", "-json"];
        let expected = ["--var-file=a", "--var", "a=-var", "-var.x", "--json", "--", "-json"];
        assert_eq!(normalise(given.map(OsString::from)).collect::<Vec<_>>(), expected);
    }
}

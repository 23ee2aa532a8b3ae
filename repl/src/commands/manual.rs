//! `hclvm completions` and `hclvm man`, both made from the definition of the options.

use clap::CommandFactory;
use clap_complete::Shell;
use clap_mangen::Man;

use crate::args::Cli;

/// The completion script for a shell.
pub fn completions(shell: Shell) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "hclvm", &mut script);
    String::from_utf8_lossy(&script).into_owned()
}

/// One page, with a section for the options of each command.
pub fn page() -> String {
    let mut page = Vec::new();
    write_page(&mut page).expect("a vector takes any bytes");
    String::from_utf8_lossy(&page).into_owned()
}

fn write_page(page: &mut Vec<u8>) -> std::io::Result<()> {
    let mut root = Cli::command().disable_help_subcommand(true);
    root.build();
    let man = Man::new(root.clone());
    man.render_title(page)?;
    man.render_name_section(page)?;
    man.render_synopsis_section(page)?;
    man.render_options_section(page)?;
    for command in root.get_subcommands() {
        let (man, mut section) = (Man::new(command.clone()), Vec::new());
        man.render_description_section(&mut section)?;
        man.render_synopsis_section(&mut section)?;
        man.render_options_section(&mut section)?;
        page.extend(format!(".SH \"HCLVM {}\"\n", command.get_name().to_uppercase()).bytes());
        page.extend(String::from_utf8_lossy(&section).replace("\n.SH ", "\n.SS ").bytes());
    }
    man.render_extra_section(page)
}

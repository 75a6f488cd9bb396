//! The manual page and the completions, which are made from the command line's definition.

use clap::CommandFactory;
use clap_complete::Shell;

use crate::cli::{Cli, NAME, help};
use crate::shell::Shell as OurShell;

pub fn page() -> Vec<u8> {
    let command = help::with_examples(Cli::command(), OurShell::Posix);
    let mut page = Vec::new();
    let mut write = || -> std::io::Result<()> {
        let manual = clap_mangen::Man::new(command.clone());
        manual.render_title(&mut page)?;
        manual.render_name_section(&mut page)?;
        manual.render_synopsis_section(&mut page)?;
        // One page holds every subcommand, each as its own help text.
        let mut roff = clap_mangen::roff::Roff::new();
        let mut section = |title: &str, text: &str| {
            roff.control("SH", [title.to_uppercase().as_str()]).control("nf", []);
            roff.text([clap_mangen::roff::roman(text.trim_end())]).control("fi", []);
        };
        let mut built = command.clone().disable_help_subcommand(true);
        built.build();
        for action in built.get_subcommands_mut().filter(|action| !action.is_hide_set()) {
            let help = action.render_help().to_string();
            section(action.get_name(), &help);
        }
        for (title, text) in
            help::overview(OurShell::Posix).split("\n\n").filter_map(|part| part.split_once(":\n"))
        {
            section(title, text);
        }
        roff.to_writer(&mut page)
    };
    write().expect("writing to memory cannot fail");
    page
}

pub fn completions(shell: Shell) -> Vec<u8> {
    // The generators would offer hidden subcommands too.
    let command = Cli::command();
    let shown = command.get_subcommands().filter(|action| !action.is_hide_set()).cloned();
    let mut command =
        clap::Command::new(NAME).version(env!("CARGO_PKG_VERSION")).subcommands(shown);
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, NAME, &mut script);
    script
}

//! Shell completions and man pages, from the same source as `--help`.

use std::path::Path;

use clap::CommandFactory;
use clap_complete::Shell;
use pi_eval::Error;
use pi_eval::report::Status;

use crate::line::Cli;
use crate::output::print_bytes;

pub fn completions(shell: Shell) -> Status {
    // The generator panics if it cannot write, as on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "pi-eval", &mut script);
    print_bytes(&script)
}

pub fn man(dir: Option<&Path>) -> Result<Status, Error> {
    let mut page = Vec::new();
    let written = match dir {
        Some(dir) => std::fs::create_dir_all(dir)
            .and_then(|()| clap_mangen::generate_to(Cli::command(), dir)),
        None => clap_mangen::Man::new(Cli::command()).render(&mut page),
    };
    written.map_err(|error| {
        Error::usage(format!("cannot write the manual: {error}"), "name another folder")
    })?;
    Ok(print_bytes(&page))
}

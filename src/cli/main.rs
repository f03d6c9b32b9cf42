//! The `pi-eval` command. It parses, calls the library and prints.

mod args;
mod check;
mod commands;
mod import;
mod output;
mod prereg;
mod progress;
mod workspace;

use std::process::ExitCode;

use clap::Parser;

use self::args::Cli;
use self::output::Output;

fn main() -> ExitCode {
    let status = match Cli::try_parse() {
        Ok(cli) => {
            let output = Output::new(cli.format);
            commands::dispatch(cli.command, &output).unwrap_or_else(|error| output.fail(error))
        }
        Err(error) => output::usage(&error),
    };
    ExitCode::from(status as u8)
}

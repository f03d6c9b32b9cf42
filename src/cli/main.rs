//! The `pi-eval` command. It parses, calls the library and prints.

mod args;
mod check;
mod commands;
mod debate;
mod gate;
mod hook;
mod import;
mod line;
mod manual;
mod output;
mod prereg;
mod progress;
mod review;
mod target;
mod tasks;
mod workspace;

use std::process::ExitCode;

use clap::Parser;

use self::line::Cli;
use self::output::Output;

/// Replies are parsed on one thread and freed on another, which the system allocator does slowly.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    if let Some(hook) = hook::HookArgs::plain() {
        return ExitCode::from(hook.answer() as u8);
    }
    let status = match Cli::try_parse() {
        Ok(cli) => {
            if cli.no_sandbox {
                pi_eval::sandbox::opt_out();
            }
            let (output, fault) = Output::open(cli.format, cli.outputs, &cli.command.formats());
            let done = fault.map_or_else(|| commands::dispatch(cli.command, &output), Err);
            done.unwrap_or_else(|error| output.fail(error))
        }
        Err(error) => output::usage(&error),
    };
    ExitCode::from(status as u8)
}

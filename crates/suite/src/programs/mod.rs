//! Runs the programs of `command`, `tests` and `oracle` graders and of tools, in a sandbox, as they may run what a model wrote.

mod command;
pub(crate) mod oracle;
mod python;
pub(crate) mod tool;

use pi_eval_core::grade::excerpt;
use pi_eval_grader::Program;
use pi_eval_process::Limits;

pub use command::in_sandbox;

fn limits(program: &Program) -> Limits {
    Limits { time: program.time, memory: program.memory }
}

/// The last line of `output` after a colon, or nothing.
fn last_words(output: &str) -> String {
    let line = output.trim_end().lines().next_back();
    line.map(|line| format!(": {}", excerpt(line.trim()))).unwrap_or_default()
}

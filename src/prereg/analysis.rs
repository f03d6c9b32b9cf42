//! Runs the plan's analysis script.

use std::io::{self, BufWriter, Seek};
use std::path::Path;
use std::process::{Command, Output};

use pi_eval_report::{CompareReport, Format, Report};
use serde::Serialize;

use super::digest;

/// What the analysis script made of the comparison.
#[derive(Debug, Clone, Serialize)]
pub struct Analysis {
    /// The program and its arguments.
    pub command: Vec<String>,
    /// Its standard output.
    pub output: String,
    /// Its standard error.
    pub messages: String,
    /// How it failed, if it did.
    pub error: Option<String>,
    /// Whether it printed the same when the predictions were judged; `None` if that is now, or unknown.
    pub same_as_logged: Option<bool>,
}

impl Analysis {
    /// Runs `command` in `dir`, with the comparison's JSON on its standard input.
    pub(super) fn run(dir: &Path, command: &[String], comparison: &CompareReport) -> Option<Self> {
        let (program, arguments) = command.split_first()?;
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let (output, messages, error) = match output(dir, program, arguments, comparison) {
            Ok(Output { status, stdout, stderr }) => {
                let error = (!status.success()).then(|| format!("it ended with {status}"));
                (text(&stdout), text(&stderr), error)
            }
            Err(error) => {
                (String::new(), String::new(), Some(format!("it cannot be run: {error}")))
            }
        };
        Some(Self { command: command.to_vec(), output, messages, error, same_as_logged: None })
    }

    /// The digest of its output, if it succeeded.
    pub(super) fn digest(&self) -> Option<String> {
        self.error.is_none().then(|| digest::of_text(&self.output))
    }
}

fn output(
    dir: &Path,
    program: &str,
    arguments: &[String],
    comparison: &CompareReport,
) -> io::Result<Output> {
    // Unlike a pipe, a file cannot block on a script that prints before it reads.
    let mut input = BufWriter::new(tempfile::tempfile()?);
    comparison.write(Format::Json, &mut input)?;
    let mut input = input.into_inner()?;
    input.rewind()?;
    let is_path = Path::new(program).components().count() > 1;
    let program = if is_path { dir.join(program) } else { program.into() };
    Command::new(program).args(arguments).current_dir(dir).stdin(input).output()
}

//! `import`.

use pi_eval::Error;
use pi_eval::report::Status;

use crate::output::Output;

#[derive(Debug, clap::Args)]
pub struct ImportArgs {}

pub fn dispatch(_args: &ImportArgs, _output: &Output) -> Result<Status, Error> {
    Err(Error::usage("not built", "wait"))
}

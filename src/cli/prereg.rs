//! `prereg`.

use pi_eval::Error;
use pi_eval::report::Status;

use crate::output::Output;

#[derive(Debug, clap::Subcommand)]
pub enum Prereg {}

pub fn dispatch(step: Prereg, _output: &Output) -> Result<Status, Error> {
    match step {}
}

//! `prereg`.

use std::path::PathBuf;

use pi_eval::report::Status;
use pi_eval::runner::{Concurrency, Options};
use pi_eval::{Error, prereg};
use rust_decimal::Decimal;

use crate::args::dollars;
use crate::output::Output;
use crate::progress::with_progress;
use crate::workspace::interrupt_on_ctrl_c;

#[derive(Debug, clap::Subcommand)]
pub enum Prereg {
    /// Hash a plan and all that it names into a lock, to be committed
    #[command(after_help = "Example:\n  pi-eval prereg lock prereg/thinking.toml")]
    Lock {
        /// The plan's .toml file
        plan: PathBuf,
        /// Why an earlier lock is amended; with it, even an unchanged plan gets a new lock
        #[arg(long, value_name = "TEXT")]
        reason: Option<String>,
    },
    /// Collect a locked plan's replies, or go on with them, and judge its predictions
    #[command(after_help = "Example:\n  pi-eval prereg run prereg/thinking.toml --budget 5")]
    Run {
        #[command(flatten)]
        study: StudyArgs,
        /// The most calls in flight; auto finds what a model API takes, and is 8 for other back ends
        #[arg(long, value_name = "N|auto", default_value = "auto")]
        concurrency: Concurrency,
        /// Stop before spending more than this
        #[arg(long, value_name = "USD", value_parser = dollars)]
        budget: Option<Decimal>,
    },
    /// Verify a plan's lock, log, replies and result, with no model call
    #[command(after_help = "Example:\n  pi-eval prereg check prereg/thinking.toml")]
    Check {
        #[command(flatten)]
        study: StudyArgs,
        /// Do not run the plan's analysis script
        #[arg(long)]
        skip_analysis: bool,
    },
}

#[derive(Debug, clap::Args)]
pub struct StudyArgs {
    /// The plan's .toml file
    plan: PathBuf,
    /// The folder of stored replies [default: that of earlier attempts, or the project's]
    #[arg(long, value_name = "DIR")]
    store: Option<PathBuf>,
}

pub fn dispatch(step: Prereg, output: &Output) -> Result<Status, Error> {
    Ok(match step {
        Prereg::Lock { plan, reason } => output.print(&prereg::lock(&plan, reason)?),
        Prereg::Run { study: StudyArgs { plan, store }, concurrency, budget } => {
            let interrupt = interrupt_on_ctrl_c();
            let options = Options { concurrency, budget, interrupt, ..Options::default() };
            output
                .print(&with_progress(|hear| prereg::run(&plan, store.as_deref(), options, hear))?)
        }
        Prereg::Check { study: StudyArgs { plan, store }, skip_analysis } => {
            output.print(&prereg::check(&plan, store.as_deref(), !skip_analysis)?)
        }
    })
}

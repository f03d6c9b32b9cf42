//! `review`.

use pi_eval::Error;
use pi_eval::report::Status;
use pi_eval::review::{self, Response, Setup};

use crate::output::Output;

#[derive(Debug, clap::Subcommand)]
pub enum Review {
    /// Freeze the baseline commit, and review the change each time the agent stops
    #[command(
        after_help = "Example:\n  pi-eval review start \"Retry failed uploads\" --reviewer codex --check \"cargo test\""
    )]
    Start {
        /// What the work is for; the reviewer is told this and the change
        task: String,
        #[command(flatten)]
        setup: SetupArgs,
    },
    /// Answer a finding
    #[command(
        after_help = "Examples:\n  pi-eval review respond F1-1 --fixed \"The loop now stops at the last index\"\n  pi-eval review respond F1-2 --rejected \"The caller checks this\""
    )]
    Respond {
        /// The finding, such as F1-2
        id: String,
        #[command(flatten)]
        response: ResponseArgs,
    },
    /// Answer a design question, as the user
    #[command(after_help = "Example:\n  pi-eval review answer F2-1 \"Keep the cache in memory\"")]
    Answer {
        /// The question, such as F2-1
        id: String,
        /// What you decide; later reviewers are given it
        #[arg(allow_hyphen_values = true)]
        answer: String,
    },
    /// Say where the loop stands; exits 0 only if the change converged or was skipped
    #[command(after_help = "Example:\n  pi-eval review status --format json")]
    Status,
    /// Hand the loop to another session
    #[command(after_help = "Example:\n  pi-eval review resume")]
    Resume,
    /// Call off the loop or the plan
    #[command(after_help = "Example:\n  pi-eval review cancel")]
    Cancel,
    /// Make a checklist of a spec on its own branch, and have it reviewed once
    #[command(after_help = "Example:\n  pi-eval review plan uploads.md --reviewer codex")]
    Plan {
        /// A file, or the text itself
        #[arg(allow_hyphen_values = true)]
        spec: String,
        #[command(flatten)]
        setup: SetupArgs,
    },
    /// Take the plan's items through the loop, and commit each that converges
    #[command(
        after_help = "Examples:\n  pi-eval review run\n  pi-eval review run --agent \"codex exec -s workspace-write -\""
    )]
    Run {
        /// A shell command that does the work; it gets each item and finding on standard input
        #[arg(long, value_name = "COMMAND")]
        agent: Option<String>,
    },
}

#[derive(Debug, clap::Args)]
pub struct SetupArgs {
    /// The config that reviews [default: the project's, or another vendor's installed CLI]
    #[arg(long, value_name = "CONFIG")]
    reviewer: Option<String>,
    /// A shell command that must pass before the reviewer is asked; may be repeated
    #[arg(long = "check", value_name = "COMMAND")]
    checks: Vec<String>,
    /// Start with an empty ledger, without your answers from earlier loops
    #[arg(long)]
    fresh: bool,
}

#[derive(Debug, clap::Args)]
#[group(required = true, multiple = false)]
pub struct ResponseArgs {
    /// What you changed
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    fixed: Option<String>,
    /// Why the finding does not hold
    #[arg(long, value_name = "REASON", allow_hyphen_values = true)]
    rejected: Option<String>,
    /// Accept a finding about a plan
    #[arg(long, value_name = "TEXT", num_args = 0..=1, default_missing_value = "accepted")]
    accepted: Option<String>,
}

impl From<SetupArgs> for Setup {
    fn from(SetupArgs { reviewer, checks, fresh }: SetupArgs) -> Self {
        Self { reviewer, checks, fresh }
    }
}

pub fn dispatch(step: Review, output: &Output) -> Result<Status, Error> {
    let here = std::env::current_dir()
        .map_err(|error| Error::usage(error, "change to a folder that exists"))?;
    let report = match step {
        Review::Start { task, setup } => review::start(&here, &task, &setup.into()),
        Review::Respond { id, response: ResponseArgs { fixed, rejected, accepted } } => {
            let fixed = || Response::Fixed(fixed.or(accepted).unwrap_or_default());
            review::respond(&here, &id, rejected.map_or_else(fixed, Response::Rejected))
        }
        Review::Answer { id, answer } => review::answer(&here, &id, &answer),
        Review::Status => review::status(&here),
        Review::Resume => review::resume(&here),
        Review::Cancel => review::cancel(&here),
        Review::Plan { spec, setup } => review::plan(&here, &spec, &setup.into()),
        Review::Run { agent } => review::run(&here, agent.as_deref()),
    };
    Ok(output.print(&report?))
}

//! The arguments of the commands that work on a suite.

use std::path::PathBuf;

use clap::Args;
use clap::builder::RangedU64ValueParser;
use pi_eval::runner::{Concurrency, MAX_REPS, Shard};
use pi_eval::stats::Rule;
use pi_eval::suite::ColumnChoice;
use pi_eval::suite::limits::MAX_TASKS;
use rust_decimal::Decimal;

#[derive(Debug, Args)]
pub struct NamedSuite {
    /// A file, a folder or a built-in suite's name [default: the project's]
    #[arg(value_name = "SUITE", conflicts_with = "suite")]
    pub path: Option<PathBuf>,
    #[command(flatten)]
    pub options: SuiteArgs,
    /// Where --failed-in looks. It is taken anyway, so that a script can pass it to every command
    #[arg(long, hide = true)]
    pub store: Option<PathBuf>,
}

#[derive(Debug, Args)]
pub struct SuiteArgs {
    /// A file, a folder or a built-in suite's name [default: the project's]
    #[arg(long)]
    pub suite: Option<PathBuf>,
    /// The grader for tasks that name none
    #[arg(long, value_name = "NAME")]
    pub grader: Option<String>,
    /// Make each prompt from a table's columns, as in "{context} {question}"
    #[arg(long, value_name = "TEXT")]
    pub template: Option<String>,
    /// Say which column holds a field, as in expected=gold; meta=HEADING leaves one unused
    #[arg(long = "column", value_name = "FIELD=HEADING", value_parser = column)]
    pub columns: Vec<ColumnChoice>,
    #[command(flatten)]
    pub subset: SubsetArgs,
}

#[derive(Debug, Args)]
pub struct SubsetArgs {
    /// Take N tasks, by a hash of their ids; a larger N includes them
    #[arg(long, value_name = "N", value_parser = up_to(MAX_TASKS), help_heading = "Choosing tasks")]
    pub limit: Option<usize>,
    /// Take the tasks in this category; may be repeated
    #[arg(long = "category", value_name = "NAME", help_heading = "Choosing tasks")]
    pub categories: Vec<String>,
    /// Take the tasks whose id fits this pattern, such as 'refund-*'; may be repeated
    #[arg(long = "task", value_name = "GLOB", help_heading = "Choosing tasks")]
    pub ids: Vec<String>,
    /// Take the tasks that this stored run failed
    #[arg(long, value_name = "RUN", help_heading = "Choosing tasks")]
    pub failed_in: Option<String>,
}

#[derive(Debug, Args)]
pub struct StoreArg {
    /// The folder of stored replies [default: .pi-eval, beside pi-eval.toml]
    #[arg(long, value_name = "DIR")]
    pub store: Option<PathBuf>,
}

/// Where tasks and replies are found.
#[derive(Debug, Args)]
pub struct Sources {
    #[command(flatten)]
    pub suite: SuiteArgs,
    #[command(flatten)]
    pub store: StoreArg,
}

#[derive(Debug, Args)]
pub struct JobArgs {
    #[command(flatten)]
    pub sources: Sources,
    /// Repetitions of each task [default: 3, or all that are recorded]
    #[arg(long, value_name = "N", value_parser = up_to(MAX_REPS))]
    pub reps: Option<usize>,
    /// The most calls in flight; auto finds what a model API takes, and is 8 for other back ends
    #[arg(long, value_name = "N|auto", default_value = "auto")]
    pub concurrency: Concurrency,
    /// Start a new run, and reuse no stored reply
    #[arg(long)]
    pub fresh: bool,
    /// Use the providers' batch services: about half the price, and up to a day's wait
    #[arg(long)]
    pub batch: bool,
    /// Stop before spending more than this
    #[arg(long, value_name = "USD", value_parser = dollars)]
    pub budget: Option<Decimal>,
}

/// Ways of collecting replies.
#[derive(Debug, Args)]
pub struct CollectArgs {
    /// Show the calls and dollars that this would take, and send nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Collect only part i of n, to be joined by `merge`
    #[arg(long, value_name = "i/n", conflicts_with = "fresh")]
    pub shard: Option<Shard>,
}

#[derive(Debug, Args)]
pub struct RunArgs {
    /// A name from pi-eval.toml, a .toml file, provider/model:thinking, or a stored run
    pub config: String,
    #[command(flatten)]
    pub job: JobArgs,
    #[command(flatten)]
    pub collect: CollectArgs,
    /// Also write the replies to this folder, as files for the recorded back end
    #[arg(long, value_name = "DIR")]
    pub record: Option<PathBuf>,
    /// Exit 1 if less than this share of the replies pass, such as 0.9
    #[arg(long, value_name = "FRACTION", value_parser = share, conflicts_with_all = ["shard", "dry_run"])]
    pub min_pass_rate: Option<f64>,
}

#[derive(Debug, Args)]
pub struct CompareArgs {
    /// The configs; each later one is compared with the first [default: the project's]
    pub configs: Vec<String>,
    /// Compare the built-in recordings of a real model, with its thinking on and off
    #[arg(long, conflicts_with_all = ["configs", "suite"])]
    pub example: bool,
    #[command(flatten)]
    pub job: JobArgs,
    #[command(flatten)]
    pub collect: CollectArgs,
    /// Which tests decide: combined, strict, rate or permutation [default: combined]
    #[arg(long, help_heading = "Deciding")]
    pub rule: Option<Rule>,
    /// The difference too small to matter, such as 0.03; allows `equivalent`
    #[arg(long, value_name = "FRACTION", help_heading = "Deciding")]
    pub margin: Option<f64>,
    /// Exit 1 if this config is found to be worse
    #[arg(long, value_name = "NAME", conflicts_with_all = ["shard", "dry_run"], help_heading = "Deciding")]
    pub fail_if_worse: Vec<String>,
    /// Exit 0 only if this config is shown to be better
    #[arg(long, value_name = "NAME", conflicts_with_all = ["shard", "dry_run"], help_heading = "Deciding")]
    pub require_better: Vec<String>,
    /// Exit 0 only if this config is shown not to be worse by the margin
    #[arg(long, value_name = "NAME", conflicts_with_all = ["shard", "dry_run"], help_heading = "Deciding")]
    pub require_not_worse: Vec<String>,
    /// Stop repeating a task once it can be neither a win nor a loss; implies --rule strict
    #[arg(long, conflicts_with = "shard", help_heading = "Fewer calls")]
    pub frugal: bool,
    /// Take tasks in a random order, and stop once the evidence is decisive
    #[arg(long, conflicts_with = "shard", help_heading = "Fewer calls")]
    pub stop_early: bool,
    /// The seed of that order
    #[arg(
        long,
        value_name = "N",
        default_value_t = pi_eval::stats::DEFAULT_SEED,
        requires = "stop_early",
        help_heading = "Fewer calls"
    )]
    pub seed: u64,
}

#[derive(Debug, Args)]
pub struct PlanArgs {
    /// One or two configs with stored replies [default: the project's first two]
    #[arg(conflicts_with = "assumed")]
    pub configs: Vec<String>,
    #[command(flatten)]
    pub sources: Sources,
    /// The difference to detect, such as 0.03 [default: the one seen so far, or 0.05]
    #[arg(long, value_name = "FRACTION")]
    pub difference: Option<f64>,
    /// The rule that will decide: combined, strict, rate or permutation [default: combined]
    #[arg(long)]
    pub rule: Option<Rule>,
    /// The repetitions to plan for
    #[arg(long, value_name = "N", value_parser = up_to(pi_eval::stats::MAX_PLANNED_REPS))]
    pub reps: Option<usize>,
    /// Also size the runs that show "not worse" and "equivalent" within this margin
    #[arg(long, value_name = "FRACTION")]
    pub margin: Option<f64>,
    /// The cost of one reply [default: that of the stored ones]
    #[arg(long, value_name = "USD", value_parser = dollars)]
    pub cost_per_reply: Option<Decimal>,
    #[command(flatten)]
    pub assumed: AssumedArgs,
}

#[derive(Debug, Args)]
#[group(id = "assumed", multiple = true)]
#[command(next_help_heading = "Assumptions, in place of stored replies")]
pub struct AssumedArgs {
    /// The share of tasks that a config passes
    #[arg(long, value_name = "FRACTION")]
    pub accuracy: Option<f64>,
    /// The share of tasks on which the two configs differ in one repetition
    #[arg(long, value_name = "FRACTION")]
    pub disagreement: Option<f64>,
    /// The share of tasks on which a config differs from itself
    #[arg(long, value_name = "FRACTION")]
    pub noise: Option<f64>,
}

pub fn up_to(most: usize) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=most as u64)
}

fn column(text: &str) -> Result<ColumnChoice, String> {
    let (field, heading) =
        text.split_once('=').ok_or("expected FIELD=HEADING, such as prompt=query")?;
    ColumnChoice::new(field, heading)
        .map_err(|fault| format!("{}; {}", fault.message, fault.remedy))
}

fn share(text: &str) -> Result<f64, &'static str> {
    // Moving the point in the text keeps 85.1% the same number as 0.851.
    let share =
        text.strip_suffix('%').map_or(text.parse(), |percent| format!("{percent}e-2").parse());
    let share = share.ok().filter(|share| (0.0..=1.0).contains(share));
    share.ok_or("expected a fraction or a percentage, such as 0.9 or 90%")
}

pub fn dollars(text: &str) -> Result<Decimal, &'static str> {
    let amount = text.trim_start_matches('$').parse::<Decimal>().ok();
    amount.filter(|amount| !amount.is_sign_negative()).ok_or("expected dollars, such as 2.50")
}

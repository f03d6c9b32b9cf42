//! The command line.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, RangedU64ValueParser, TypedValueParser};
use clap::{Args, Parser, Subcommand};
use pi_eval::report::Format;
use pi_eval::runner::{Concurrency, MAX_REPS, Shard};
use pi_eval::stats::Rule;
use rust_decimal::Decimal;

use crate::check::CheckArgs;
use crate::target::Target;

const EXIT_CODES: &str = "\
Start here:
  pi-eval init my-eval && cd my-eval && pi-eval compare

Exit codes:
  0  done; for compare with no gate, any verdict
  1  a check failed
  2  bad usage or unreadable input
  3  refused: the run would not be what its label says
  4  replies are missing, and they matter
  5  the data cannot decide a gate";

/// Did the change to your model, prompt or agent help, and what does it cost?
#[derive(Debug, Parser)]
#[command(name = "pi-eval", version, after_help = EXIT_CODES)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// How to write the result to standard output
    #[arg(long, global = true, default_value = "text", value_parser = format(), display_order = 900)]
    pub format: Format,
    /// Also write it to a .html, .md, .xml, .csv, .json or .txt file; may be repeated
    #[arg(
        short,
        long = "output",
        global = true,
        value_name = "[FORMAT=]FILE",
        display_order = 901
    )]
    pub outputs: Vec<Target>,
    /// Run agents, oracles and grader programs with no sandbox
    #[arg(long, global = true, display_order = 902)]
    pub no_sandbox: bool,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Write a working project: a suite, two configs and recorded replies
    #[command(after_help = "Example:\n  pi-eval init my-eval")]
    Init {
        /// The folder to write to
        #[arg(default_value = ".")]
        dir: PathBuf,
    },
    /// Prove a suite's graders, and list every problem
    #[command(
        after_help = "Examples:\n  pi-eval validate suite.toml\n  pi-eval validate questions.csv --grader number"
    )]
    Validate(NamedSuite),
    /// Check that configs run as labelled, and show how they differ
    #[command(after_help = "Example:\n  pi-eval preflight openai/gpt-5.2:high openai/gpt-5.2:off")]
    Preflight {
        /// The configs to check [default: the project's]
        configs: Vec<String>,
        #[command(flatten)]
        job: JobArgs,
    },
    /// Collect, store and grade one config's replies
    #[command(
        after_help = "Examples:\n  pi-eval run local --suite suite.toml\n  pi-eval run local --min-pass-rate 0.9\n  pi-eval run local --shard 2/3 --store shard-2"
    )]
    Run(RunArgs),
    /// Say whether one config is better than another, and at what cost
    #[command(after_help = "\
A config is a name from pi-eval.toml, a .toml file, provider/model:thinking, a stored run, or
another harness's log.

Examples:
  pi-eval compare --example
  pi-eval compare new.toml old.toml --suite suite.toml --output report.html
  pi-eval compare new.eval old.eval
  pi-eval compare new @old --fail-if-worse new
  pi-eval compare new @old --require-not-worse new --margin 0.03 --stop-early")]
    Compare(CompareArgs),
    /// Grade a file of answers
    #[command(after_help = "Example:\n  pi-eval grade suite.toml --answers answers.json")]
    Grade {
        #[command(flatten)]
        suite: NamedSuite,
        /// The answers: JSON, JSONL or CSV
        #[arg(long, value_name = "FILE")]
        answers: PathBuf,
    },
    /// Grade one answer from standard input
    #[command(
        after_help = "Example:\n  echo 'With tax that is $52.33.' | pi-eval check --grader number --expected 52.33"
    )]
    Check(CheckArgs),
    /// Show how much a config differs from itself
    #[command(after_help = "Example:\n  pi-eval noise local --reps 5")]
    Noise {
        /// The config
        config: String,
        #[command(flatten)]
        job: JobArgs,
    },
    /// List suspect keys, useless tasks and unstable tasks, from stored replies
    #[command(
        after_help = "Examples:\n  pi-eval audit\n  pi-eval audit new old --suite suite.toml"
    )]
    Audit {
        /// The configs to read [default: the project's recordings, and all in the store]
        configs: Vec<String>,
        #[command(flatten)]
        sources: Sources,
    },
    /// Work out the tasks, repetitions and dollars needed to detect a difference
    #[command(
        after_help = "Examples:\n  pi-eval plan new old --difference 0.03\n  pi-eval plan --accuracy 0.8 --difference 0.05 --cost-per-reply 0.002"
    )]
    Plan(PlanArgs),
    /// Turn a promptfoo config's deterministic assertions into a suite
    Import(crate::import::ImportArgs),
    /// Lock a plan before its data exist, then run it and check it
    #[command(subcommand)]
    Prereg(crate::prereg::Prereg),
    /// Set models arguing, with checked quotations and rules for when to stop
    Debate(Box<crate::debate::DebateArgs>),
    /// Keep coding agents from committing or pushing without a person
    #[command(subcommand)]
    Gate(crate::gate::Gate),
    /// Have a second model review an agent's change before the agent may stop
    #[command(subcommand)]
    Review(crate::review::Review),
    /// Answer one event of an agent's host, from standard input
    Hook(crate::hook::HookArgs),
    /// List the stored runs, or look at replies
    #[command(after_help = "Examples:\n  pi-eval show\n  pi-eval show local notebook-tax")]
    Show {
        /// A run's id, or its config's name
        run: Option<String>,
        /// A task whose replies to print whole
        task: Option<String>,
        /// Only this repetition, from 1
        #[arg(long)]
        rep: Option<usize>,
        #[command(flatten)]
        store: StoreArg,
    },
    /// Join stores, such as those of shards
    #[command(after_help = "Example:\n  pi-eval merge shard-1 shard-2 shard-3 --store .pi-eval")]
    Merge {
        /// The stores to copy from
        #[arg(required = true, value_name = "SRC")]
        sources: Vec<PathBuf>,
        #[command(flatten)]
        store: StoreArg,
    },
    /// Print a script that completes pi-eval's commands in a shell
    #[command(after_help = "\
Examples:
  source <(pi-eval completions bash)
  pi-eval completions fish > ~/.config/fish/completions/pi-eval.fish")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Print the man page, or write one for each command
    #[command(
        after_help = "Examples:\n  pi-eval man > pi-eval.1\n  pi-eval man --dir ~/.local/share/man/man1"
    )]
    Man {
        /// Write a page for each command to this folder
        #[arg(long)]
        dir: Option<PathBuf>,
    },
}

impl Command {
    /// The formats that its result can be written in.
    pub fn formats(&self) -> Vec<Format> {
        let has_grades = match self {
            Self::Completions { .. } | Self::Man { .. } | Self::Hook(_) => {
                return vec![Format::Text];
            }
            Self::Compare(CompareArgs { collect, .. }) | Self::Run(RunArgs { collect, .. }) => {
                !collect.dry_run && collect.shard.is_none()
            }
            other => matches!(other, Self::Grade { .. }),
        };
        Format::ALL.into_iter().filter(|format| has_grades || *format != Format::Csv).collect()
    }
}

#[derive(Debug, Args)]
pub struct NamedSuite {
    /// A file, a folder or a built-in suite's name [default: the project's]
    #[arg(value_name = "SUITE", conflicts_with = "suite")]
    pub path: Option<PathBuf>,
    #[command(flatten)]
    pub options: SuiteArgs,
    /// Unused, but taken so that a script can pass it to every command
    #[arg(long = "store", hide = true)]
    _store: Option<PathBuf>,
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
    /// Compare the built-in recordings of two small models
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

fn format() -> impl TypedValueParser<Value = Format> {
    PossibleValuesParser::new(Format::ALL.map(Format::name))
        .map(|name| Format::named(&name).unwrap_or_default())
}

pub fn up_to(most: usize) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=most as u64)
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

//! The command line.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Parser, Subcommand};
use pi_eval::report::Format;

use crate::args::{CompareArgs, JobArgs, NamedSuite, PlanArgs, RunArgs, Sources, StoreArg};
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
    /// Also write it to a .html, .md, .xml, .csv, .json, .jsonl or .txt file; may be repeated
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
        /// Your own marks of right and wrong for some of them, to check the graders against
        #[arg(long, value_name = "FILE")]
        labels: Option<PathBuf>,
    },
    /// Grade one answer from standard input
    #[command(
        after_help = "Example:\n  echo 'With tax that is $52.33.' | pi-eval check --grader number --expected 52.33"
    )]
    Check {
        #[command(flatten)]
        fields: CheckArgs,
        /// The question that was asked, which gives the unit and what is only repeated
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        prompt: Option<String>,
        /// Show where the answer was read, and each candidate that was weighed
        #[arg(long)]
        explain: bool,
    },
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
    /// Make a suite of a promptfoo config, a skill's evals.json, or Harbor or SWE-bench tasks
    Import(crate::import::ImportArgs),
    /// Make tasks from a repository's history
    #[command(subcommand)]
    Tasks(crate::tasks::Tasks),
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
    #[command(
        after_help = "Examples:\n  pi-eval show\n  pi-eval show local notebook-tax\n  pi-eval show local --format jsonl"
    )]
    Show {
        /// A run's id, or its config's name
        run: Option<String>,
        /// A task whose replies to print whole
        task: Option<String>,
        /// Only this repetition, from 1
        #[arg(long)]
        rep: Option<usize>,
        #[command(flatten)]
        sources: Sources,
    },
    /// List stored runs over time, with what changed and the tasks that have started to fail
    #[command(
        after_help = "Examples:\n  pi-eval history\n  pi-eval history local --output history.html"
    )]
    History {
        /// Only the runs of the config with this name
        config: Option<String>,
        #[command(flatten)]
        sources: Sources,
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
            other => matches!(other, Self::Grade { labels: None, .. }),
        };
        let is_offered = |format: &Format| match format {
            Format::Csv => has_grades,
            Format::Jsonl => has_grades || matches!(self, Self::Show { run: Some(_), .. }),
            _ => true,
        };
        Format::ALL.into_iter().filter(is_offered).collect()
    }
}

fn format() -> impl TypedValueParser<Value = Format> {
    PossibleValuesParser::new(Format::ALL.map(Format::name))
        .map(|name| Format::named(&name).unwrap_or_default())
}

//! `debate`.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use pi_eval::Error;
use pi_eval::debate::{self, Host, MAX_ROUNDS, NewDebate, Resume, Rules};
use pi_eval::report::{Page, Report, Status};
use pi_eval::runner::config::config_or_cli;
use rust_decimal::Decimal;

use crate::args::{StoreArg, dollars, up_to};
use crate::output::{Output, tell};
use crate::workspace::Workspace;

#[derive(Debug, clap::Args)]
#[command(subcommand_negates_reqs = true)]
#[command(after_help = "\
Examples:
  pi-eval debate \"Should cities price road use?\" --with codex --with claude-code
  pi-eval debate \"What does it claim?\" --with new --with new --style havruta --source paper.txt
  pi-eval debate resume debates/roads")]
pub struct DebateArgs {
    #[command(subcommand)]
    step: Option<Step>,
    /// What to debate
    #[arg(required = true)]
    topic: Option<String>,
    /// A speaker: a config, or claude-code, codex, gemini-cli or pi. Give two or more, and the same one twice if you like
    #[arg(long, required = true, value_name = "CONFIG")]
    with: Vec<String>,
    /// A config with no side, which steers between rounds and writes the conclusion
    #[arg(long, value_name = "CONFIG")]
    moderator: Option<String>,
    /// The language of speakers, reports and headings, such as ko or English [default: the topic's]
    #[arg(long, value_name = "NAME")]
    language: Option<String>,
    /// adversarial, panel, socratic, devils-advocate, pingpong, havruta, or a file [default: adversarial]
    #[arg(long)]
    style: Option<String>,
    /// The most rounds [default: the style's, or as many as the sources need]
    #[arg(long, value_name = "N", value_parser = up_to(MAX_ROUNDS))]
    rounds: Option<usize>,
    /// A text that the speakers work through and quote; may be repeated
    #[arg(long, value_name = "FILE")]
    source: Vec<PathBuf>,
    /// A new folder for the debate [default: debates/DATE-TIME]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// The next speaker's persona: a built-in name or a file [default: chosen for the topic]
    #[arg(long, value_name = "NAME")]
    persona: Vec<String>,
    /// Stop before spending more than this, over all resumes
    #[arg(long, value_name = "USD", value_parser = dollars)]
    budget: Option<Decimal>,
    /// A program for research, which reads a query and prints what it finds
    #[arg(long, value_name = "COMMAND", value_parser = words)]
    search: Option<Words>,
    /// A program that reads each report, and the synthesis
    #[arg(long, value_name = "COMMAND", value_parser = words)]
    notify: Option<Words>,
    /// A program that reads a JSON list of texts and prints their vectors, to find circling by meaning
    #[arg(long, value_name = "COMMAND", value_parser = words)]
    embed: Option<Words>,
    /// The seconds that the search, notify or embed command may take
    #[arg(long, value_name = "N", default_value_t = 60, value_parser = up_to(3600))]
    command_timeout: usize,
    /// Leave the personas' memories, which are in the store, unread and unwritten
    #[arg(long)]
    no_memory: bool,
    #[command(flatten)]
    store: StoreArg,
}

#[derive(Debug, clap::Subcommand)]
enum Step {
    /// Go on with a debate that was killed, paused or stopped
    #[command(after_help = "Example:\n  pi-eval debate resume debates/roads --budget 5")]
    Resume {
        /// The debate's folder
        dir: PathBuf,
        /// A new round limit; one beyond the rounds so far reopens a debate that has ended
        #[arg(long, value_name = "N", value_parser = up_to(MAX_ROUNDS))]
        rounds: Option<usize>,
        /// A new budget for the whole debate
        #[arg(long, value_name = "USD", value_parser = dollars)]
        budget: Option<Decimal>,
        /// Take speakers whose configs have changed, and say so in the transcript
        #[arg(long)]
        allow_changed: bool,
    },
    /// Show where a debate stands
    #[command(after_help = "Example:\n  pi-eval debate status debates/roads")]
    Status {
        /// The debate's folder
        dir: PathBuf,
    },
    /// End a debate once the turns in flight are saved
    #[command(after_help = "Example:\n  pi-eval debate stop debates/roads")]
    Stop {
        /// The debate's folder
        dir: PathBuf,
    },
    /// Step in as the moderator
    #[command(after_help = "Example:\n  pi-eval debate say debates/roads \"Turn to the costs.\"")]
    Say {
        /// The debate's folder
        dir: PathBuf,
        /// What the next speakers are told
        #[arg(required = true)]
        text: Vec<String>,
    },
    /// Print all that has been said
    #[command(after_help = "Example:\n  pi-eval debate transcript debates/roads -o roads.html")]
    Transcript {
        /// The debate's folder
        dir: PathBuf,
    },
    /// Write and print the synthesis, with a conclusion if it has none
    #[command(after_help = "Example:\n  pi-eval debate synthesize debates/roads")]
    Synthesize {
        /// The debate's folder
        dir: PathBuf,
    },
    /// Print a built-in style or persona, to copy and change
    #[command(after_help = "Example:\n  pi-eval debate show havruta > my-style.toml")]
    Show {
        /// Its name
        name: String,
    },
}

#[derive(Debug, Clone)]
struct Words(Vec<String>);

fn words(line: &str) -> Result<Words, &'static str> {
    let words =
        if Path::new(line).is_file() { Some(vec![line.into()]) } else { shlex::split(line) };
    let words =
        words.filter(|words| !words.is_empty()).ok_or("expected a program and its arguments")?;
    match words.iter().any(|word| ["|", "<", ">", ">>", "&&", "||", ";"].contains(&&**word)) {
        true => Err("no shell runs this command; for a pipe or a redirection, write sh -c '...'"),
        false => Ok(Words(words)),
    }
}

pub fn dispatch(mut args: DebateArgs, output: &Output) -> Result<Status, Error> {
    let is_watched = std::io::stderr().is_terminal();
    let watch = |page: &Page| {
        if is_watched {
            page.plain().lines().chain([""]).for_each(tell);
        }
    };
    let warn = |warning: &str| tell(&format!("note: {warning}"));
    let host = Host { connect: &pi_eval::connect, watch: &watch, warn: &warn };
    let Some(step) = args.step.take() else {
        return Ok(output.print(&debate::start(args.new_debate()?, host)?));
    };
    if args.topic.is_some()
        || !args.with.is_empty()
        || args.rounds.is_some()
        || args.budget.is_some()
        || args.moderator.is_some()
        || args.language.is_some()
    {
        return Err(Error::usage(
            "the command's name must follow `debate`",
            "put all else after it",
        ));
    }
    Ok(match step {
        Step::Resume { dir, rounds, budget, allow_changed } => {
            output.print(&debate::resume(&dir, Resume { rounds, budget, allow_changed }, host)?)
        }
        Step::Status { dir } => output.print(&debate::status(&dir)?),
        Step::Stop { dir } => output.print(&debate::stop(&dir, host)?),
        Step::Say { dir, text } => output.print(&debate::say(&dir, &text.join(" "), host)?),
        Step::Transcript { dir } => output.print(&debate::transcript(&dir)?),
        Step::Synthesize { dir } => output.print(&debate::synthesize(&dir, host)?),
        Step::Show { name } => output.print_file(&BuiltIn { toml: debate::built_in(&name)? }),
    })
}

#[derive(serde::Serialize)]
struct BuiltIn {
    toml: &'static str,
}

impl Report for BuiltIn {
    fn page(&self) -> Page {
        let mut page = Page::default();
        page.quote(self.toml);
        page
    }

    fn text(&self) -> String {
        self.toml.to_owned()
    }
}

impl DebateArgs {
    fn new_debate(self) -> Result<NewDebate, Error> {
        let workspace = Workspace::find(&self.store)?;
        let speaker =
            |name: &String| config_or_cli(name, workspace.project.as_ref(), Path::new(""));
        let out = self.out.unwrap_or_else(unused_folder);
        Ok(NewDebate {
            topic: self.topic.unwrap_or_default(),
            speakers: self.with.iter().map(speaker).collect::<Result<_, _>>()?,
            moderator: self.moderator.as_ref().map(speaker).transpose()?,
            language: self.language,
            rules: Rules {
                style: self.style,
                rounds: self.rounds,
                personas: self.persona,
                sources: self.source,
            },
            out,
            budget: self.budget,
            search: self.search.map(|words| words.0),
            notify: self.notify.map(|words| words.0),
            embed: self.embed.map(|words| words.0),
            command_timeout: self.command_timeout as f64,
            memory: (!self.no_memory).then(|| workspace.store.join("personas")),
        })
    }
}

fn unused_folder() -> PathBuf {
    let time = jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S").to_string();
    let names = [time.clone()].into_iter().chain((2..).map(|number| format!("{time}-{number}")));
    names.map(|name| Path::new("debates").join(name)).find(|dir| !dir.exists()).unwrap_or_default()
}

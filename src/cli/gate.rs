//! `gate`.

use std::collections::HashSet;
use std::path::Path;

use pi_eval::Error;
use pi_eval::gate::{self, Grant, Overview};
use pi_eval::hooks::Host;
use pi_eval::hooks::install::{self, HookCheck, Installed, Scope};
use pi_eval::report::{Page, Report, Status, Tone};
use serde::Serialize;

use crate::hook::host;
use crate::output::Output;

const HOW_TO_ARM: &str =
    "No gate is on here. To turn one on, put [gate] and git = true in pi-eval.toml.";

#[derive(Debug, clap::Subcommand)]
pub enum Gate {
    /// Add the hooks to a host's settings, keeping all that is in them
    #[command(
        after_help = "Examples:\n  pi-eval gate install claude-code git\n  pi-eval gate install codex --user"
    )]
    Install(Targets),
    /// Take the hooks out again
    #[command(after_help = "Example:\n  pi-eval gate uninstall claude-code")]
    Uninstall(Targets),
    /// Fire made-up events through the installed hooks, and report what would not work
    #[command(after_help = "Examples:\n  pi-eval gate doctor\n  pi-eval gate doctor codex git")]
    Doctor {
        /// The hosts that must have working hooks [default: those that have any]
        #[arg(value_name = "HOST", value_parser = host())]
        hosts: Vec<Host>,
    },
    /// Approve the next commit or push, from a terminal of your own
    #[command(
        after_help = "Examples:\n  pi-eval gate approve\n  pi-eval gate approve --checkpoint"
    )]
    Approve {
        /// Approve every commit and push of one turn
        #[arg(long)]
        checkpoint: bool,
    },
    /// Show which gates are armed, and the end of their log
    #[command(after_help = "Example:\n  pi-eval gate status")]
    Status,
}

#[derive(Debug, clap::Args)]
pub struct Targets {
    /// The hosts
    #[arg(required = true, value_name = "HOST", value_parser = host())]
    hosts: Vec<Host>,
    /// In your own settings, for every project, and not in this project's
    #[arg(long)]
    user: bool,
}

pub fn dispatch(step: Gate, output: &Output) -> Result<Status, Error> {
    let here = std::env::current_dir()
        .map_err(|error| Error::usage(error, "move to a folder that exists"))?;
    Ok(match step {
        Gate::Install(targets) => {
            let is_armed = gate::overview(&here)?.gates.is_armed();
            let hosts = targets.each(|host, scope| install::install(host, scope, &here))?;
            output.print(&Changes { hosts, is_armed: Some(is_armed) })
        }
        Gate::Uninstall(targets) => {
            let hosts = targets.each(|host, scope| install::uninstall(host, scope, &here))?;
            output.print(&Changes { hosts, is_armed: None })
        }
        Gate::Doctor { hosts } => output.print(&Diagnosis::of(&hosts, &here)),
        Gate::Approve { checkpoint } => {
            let grant = if checkpoint { Grant::Checkpoint } else { Grant::Commit };
            output.print(&Approved { grant, minutes: gate::approve(&here, grant)? })
        }
        Gate::Status => output.print(&Armed(gate::overview(&here)?)),
    })
}

impl Targets {
    fn each<E>(
        &self,
        change: impl Fn(Host, Scope) -> Result<Installed, E>,
    ) -> Result<Vec<Installed>, E> {
        let scope = if self.user { Scope::User } else { Scope::Project };
        self.hosts.iter().map(|&host| change(host, scope)).collect()
    }
}

#[derive(Serialize)]
struct Changes {
    hosts: Vec<Installed>,
    /// None after an uninstall.
    #[serde(rename = "armed", skip_serializing_if = "Option::is_none")]
    is_armed: Option<bool>,
}

impl Report for Changes {
    fn page(&self) -> Page {
        let mut page = Page::default();
        let mut said = HashSet::new();
        for Installed { host, path, changed, notes, .. } in &self.hosts {
            let done = match (self.is_armed.is_some(), changed) {
                (true, true) => "installed in",
                (true, false) => "already installed in",
                (false, true) => "removed from",
                (false, false) => "nothing to remove from",
            };
            page.line(format!("{host}: {done} {}", path.display()));
            page.lines(
                notes.iter().filter(|note| said.insert(*note)).map(|note| format!("  {note}")),
            );
        }
        if let Some(is_armed) = self.is_armed {
            page.gap();
            page.lines((!is_armed).then_some(HOW_TO_ARM));
            page.line("Next: pi-eval gate doctor");
        }
        page
    }
}

#[derive(Serialize)]
struct Diagnosis {
    ok: bool,
    /// Which gates are armed, or why that cannot be read.
    gates: String,
    hooks: Vec<HookCheck>,
    /// Hosts with no hooks, which were not asked about.
    not_installed: Vec<Host>,
}

impl Diagnosis {
    fn of(asked: &[Host], here: &Path) -> Self {
        let hosts = if asked.is_empty() { &Host::ALL } else { asked };
        let mut hooks = Vec::from_iter(hosts.iter().flat_map(|&host| install::doctor(host, here)));
        let may_lack = asked.is_empty() && hooks.iter().any(|it| it.path.is_some());
        let lacking = hooks.extract_if(.., |it| may_lack && it.path.is_none());
        let not_installed = lacking.map(|it| it.host).collect();
        let overview = gate::overview(here);
        let ok = overview.is_ok() && hooks.iter().all(|it| it.problems.is_empty());
        let gates = overview.map_or_else(|error| error.to_string(), |it| describe(&it));
        Self { ok, gates, hooks, not_installed }
    }
}

impl Report for Diagnosis {
    fn page(&self) -> Page {
        let mut page = Page::default();
        page.lines(self.gates.lines());
        page.gap();
        for HookCheck { host, path, problems } in &self.hooks {
            let path =
                path.as_ref().map(|path| format!(" ({})", path.display())).unwrap_or_default();
            match problems.is_empty() {
                true => page.headline(Tone::Good, format!("{host}: ok{path}")),
                false => page.headline(Tone::Bad, format!("{host}: at fault{path}")),
            }
            for problem in problems {
                page.line(format!("  {}: {}", problem.code, problem.message));
                page.line(format!("    remedy: {}", problem.remedy));
            }
        }
        page.lines(self.not_installed.iter().map(|host| format!("{host}: not installed")));
        page
    }

    fn status(&self) -> Status {
        if self.ok { Status::Done } else { Status::Failed }
    }
}

fn describe(overview: &Overview) -> String {
    if overview.gates.is_armed() { gate::summary(&overview.gates) } else { HOW_TO_ARM.to_owned() }
}

#[derive(Serialize)]
struct Approved {
    grant: Grant,
    minutes: i64,
}

impl Report for Approved {
    fn page(&self) -> Page {
        let mut page = Page::default();
        let (phrase, minutes) = (self.grant.phrase(), self.minutes);
        page.line(format!("{phrase} now holds for the next turn or git command here, if it comes within {minutes} minutes."));
        page
    }
}

#[derive(Serialize)]
struct Armed(Overview);

impl Report for Armed {
    fn page(&self) -> Page {
        let mut page = Page::default();
        page.line(describe(&self.0));
        if let Some(log) = self.0.log.as_ref().filter(|_| !self.0.recent.is_empty()) {
            page.title(format!("The end of {}", log.display()));
            page.table(self.0.recent.iter().map(|entry| {
                let time = entry.time.strftime("%Y-%m-%d %H:%M UTC").to_string();
                vec![time, entry.host.to_string(), entry.outcome.clone(), entry.detail.clone()]
            }));
        }
        page
    }
}

//! Whether an agent is behind a process, even one that has lost the agent's variables.

use std::path::Path;

use jiff::Timestamp;
use pi_eval_hooks::Host;
use pi_eval_process::git::Repo;

use crate::process::{self, Process};
use crate::project::GatedProject;
use crate::state::{Session, Span, State};

/// Programs that run whatever they are given.
const RUNNERS: &str = "sh bash dash zsh ksh fish env nohup setsid timeout xargs script git make awk \
    gawk mawk python perl ruby node bun deno npm";
/// What takes in a process whose parent has gone, besides process 1.
const REAPERS: [&str; 2] = ["systemd", "init"];
/// A turn whose end no hook sees is taken to last this long after its last command.
const OPEN_MILLISECONDS: i64 = 10 * 60 * 1000;
/// The system rounds the start of a process down.
const TICK_MILLISECONDS: i64 = if cfg!(target_os = "linux") { 20 } else { 1000 };
const MAX_SPANS: usize = 32;

/// An agent, with its session where the host says.
pub type Agent = (Host, Option<String>);

/// The agents that this process runs under, by its own variables or else by `ancestors`.
pub fn above(ancestors: &[Process], project: &GatedProject) -> Vec<Agent> {
    let own = marked_by(&|name| pi_eval_hooks::variable(name));
    if !own.is_empty() {
        return own;
    }
    let of_ancestor = |ancestor: &Process| {
        let variables = process::variables(ancestor.id);
        let mut agents =
            marked_by(&|name| variables.get(name).filter(|it| !it.is_empty()).cloned());
        if agents.is_empty() {
            agents.extend(host_running_as(ancestor.id).map(|host| (host, None)));
        }
        (!agents.is_empty() && !is_fixture_of(ancestor, project)).then_some(agents)
    };
    ancestors.iter().find_map(of_ancestor).unwrap_or_default()
}

fn marked_by(variable: &dyn Fn(&str) -> Option<String>) -> Vec<Agent> {
    Host::ALL.into_iter().filter_map(|host| Some((host, host.mark_in(variable)?))).collect()
}

/// A repository that was made while the agent ran, and away from where it works, is a test's. A test
/// that clears the variables there plays the part of a person.
fn is_fixture_of(agent: &Process, project: &GatedProject) -> bool {
    let works_in = process::folder(agent.id).and_then(|folder| GatedProject::find(&folder));
    let made = Repo::find(&project.dir).and_then(|repo| {
        let metadata = repo.common_dir.join("objects").metadata().ok()?;
        Timestamp::try_from(metadata.created().ok()?).ok()
    });
    let is_younger =
        |(made, started): (Timestamp, i64)| made.as_millisecond() >= started - TICK_MILLISECONDS;
    works_in.is_none_or(|it| it.dir != project.dir)
        && made.zip(process::started_at(agent)).is_none_or(is_younger)
}

/// The host whose own program the process is.
pub fn host_running_as(id: u32) -> Option<Host> {
    let words = process::arguments(id);
    let mut names = words.iter().filter(|word| !word.starts_with('-')).map(|word| name(word));
    let first = names.next()?;
    Host::of_program(if is_runner(first) && first != "git" { names.next()? } else { first })
}

fn name(path: &str) -> &str {
    Path::new(path).file_stem().and_then(|name| name.to_str()).unwrap_or_default()
}

fn is_runner(name: &str) -> bool {
    let name = name.trim_end_matches(|c: char| c.is_ascii_digit());
    RUNNERS.split_whitespace().any(|runner| runner == name)
}

impl State {
    /// Notes that the session's agent starts a program.
    pub fn begin_work(&mut self, session: &mut Session) {
        let now = Timestamp::now().as_millisecond();
        let from = *session.turn.works_since.get_or_insert(now);
        self.work.retain(|span| span.from != from);
        self.work.drain(..self.work.len().saturating_sub(MAX_SPANS - 1));
        self.work.push(Span { from, to: now + OPEN_MILLISECONDS });
    }

    pub fn end_work(&mut self, session: &Session) {
        let own = self.work.iter_mut().filter(|span| Some(span.from) == session.turn.works_since);
        own.for_each(|span| span.to = span.to.min(Timestamp::now().as_millisecond()));
    }

    /// Whether one of `ancestors` is a script that lost its parent, and began while an agent worked.
    pub fn is_detached(&self, ancestors: &[Process]) -> bool {
        let program = |id| process::arguments(id).first().map(|path| name(path).to_owned());
        let is_orphan = |parent: &Process| {
            parent.id == 1 || program(parent.id).is_some_and(|it| REAPERS.contains(&it.as_str()))
        };
        let is_in_work = |started: i64| {
            self.work.iter().any(|span| (span.from - TICK_MILLISECONDS..span.to).contains(&started))
        };
        ancestors.windows(2).any(|pair| {
            is_orphan(&pair[1])
                && program(pair[0].id).is_some_and(|it| is_runner(&it))
                && process::started_at(&pair[0]).is_some_and(is_in_work)
        })
    }
}

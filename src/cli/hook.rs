//! `hook`. It runs on every tool call of an agent, so the usual call skips the argument parser.

use std::io::{self, Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use pi_eval::Diagnostic;
use pi_eval::gate::{self, GatedProject};
use pi_eval::hooks::adapter::{self, STOP};
use pi_eval::hooks::{Answer, Decision, Event, EventKind, Host};
use pi_eval::report::Status;
use pi_eval::review;

const MAX_EVENT_MEGABYTES: u64 = 256;

#[derive(Debug, clap::Args)]
#[command(after_help = "\
`pi-eval gate install HOST` makes the host call this. No output and exit code 0 allow.

Example:
  pi-eval hook claude-code < event.json")]
pub struct HookArgs {
    /// Whose event it is
    #[arg(value_parser = host())]
    host: Host,
    /// For git, the hook's name and git's process id. `stop` marks a hook that must never refuse by failing
    details: Vec<String>,
}

impl HookArgs {
    /// The arguments, if they are `hook HOST` and no option follows.
    pub fn plain() -> Option<Self> {
        let mut words = std::env::args_os().skip(1).map(|word| word.into_string().ok());
        words.next()?.filter(|command| command == "hook")?;
        let host = Host::named(&words.next()??)?;
        let details = words.map(|word| word.filter(|word| !word.starts_with('-')));
        Some(Self { host, details: details.collect::<Option<_>>()? })
    }

    /// Answers the event on standard input.
    pub fn answer(&self) -> Status {
        let reply = run(self.host, &self.details, io::stdin().lock());
        // A refusal that the host never got would count as a yes.
        let send =
            |text: String| io::stdout().write_all(text.as_bytes()).map_err(|it| it.to_string());
        match reply.and_then(send) {
            Ok(()) => Status::Done,
            Err(refusal) => {
                refusal.lines().for_each(crate::output::tell);
                Status::BadInput
            }
        }
    }
}

pub fn host() -> impl TypedValueParser<Value = Host> {
    PossibleValuesParser::new(Host::ALL.map(Host::name))
        .try_map(|name| Host::named(&name).ok_or("no such host"))
}

/// Answers the event in `input`, with what to print on standard output. `args` are the words after
/// the host's name.
///
/// An error is a refusal. Every host honours one that is on standard error with exit code 2.
fn run(host: Host, args: &[String], input: impl Read) -> Result<String, String> {
    let reply = guarded(|| match host {
        Host::Git => {
            gate::on_git_hook(args, input).map(|()| String::new()).map_err(|it| it.to_string())
        }
        _ => {
            let json = read(input).map_err(|fault| unreadable(host, &fault))?;
            match adapter::event(host, &json) {
                Ok(event) => Ok(adapter::answer(&event, dispatch(&event))),
                Err(_) if adapter::is_stop(&json) => Ok(let_go()),
                Err(fault) => Err(unreadable(host, &fault)),
            }
        }
    });
    match reply {
        Err(_) if args.first().is_some_and(|arg| arg == STOP) => Ok(let_go()),
        reply => reply,
    }
}

/// Turns a panic into a refusal. The hosts would take a plain crash for a yes.
fn guarded(work: impl FnOnce() -> Result<String, String>) -> Result<String, String> {
    let crashed =
        "pi-eval: the gate crashed, so it refuses. The operator can run `pi-eval gate doctor`.";
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(crashed.to_owned()))
}

/// The reply to a stop that could not be handled. Hosts start a hook in the session's folder.
fn let_go() -> String {
    let answer = or_allow(|| Some(review::on_unreadable_stop(&std::env::current_dir().ok()?)));
    adapter::notice(answer.and_then(|answer| answer.notice))
}

fn read(input: impl Read) -> Result<String, String> {
    let limit = MAX_EVENT_MEGABYTES << 20;
    let mut json = String::new();
    let size =
        input.take(limit + 1).read_to_string(&mut json).map_err(|error| error.to_string())?;
    if size as u64 > limit {
        return Err(format!("it is over {MAX_EVENT_MEGABYTES} MB"));
    }
    Ok(json)
}

fn unreadable(host: Host, fault: &str) -> String {
    let message =
        format!("pi-eval: the gate cannot read this event of {host}, so it refuses: {fault}");
    let remedy = "send one JSON object on standard input; `pi-eval gate doctor` checks the hooks";
    Diagnostic::new("event", message, remedy).to_string()
}

fn dispatch(event: &Event) -> Answer {
    if !matches!(event.kind, EventKind::Stop { .. }) {
        return gate::on_event(event, GatedProject::find(&event.folder));
    }
    let project = or_allow(|| GatedProject::find(&event.folder));
    let answer = or_allow(|| gate::on_event(event, project.clone()));
    let answer = match answer.decision {
        Decision::Allow => or_allow(|| review::on_stop(event)),
        _ => answer,
    };
    or_allow(|| project.map(|project| gate::after_stop(event, &project, &answer.decision)));
    answer
}

fn or_allow<T: Default>(work: impl FnOnce() -> T) -> T {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Panics;

    impl Read for Panics {
        fn read(&mut self, _: &mut [u8]) -> std::io::Result<usize> {
            panic!("planted")
        }
    }

    #[test]
    fn a_panic_refuses_in_every_host() {
        for host in Host::ALL {
            let reply = run(host, &["reference-transaction".to_owned()], Panics);
            assert!(reply.unwrap_err().contains("crashed"), "{host}");
        }
    }

    #[test]
    fn a_panic_at_a_stop_lets_the_user_go() {
        assert_eq!(or_allow::<Answer>(|| panic!("planted")), Answer::allow());
    }

    #[test]
    fn an_endless_event_is_refused() {
        let reply = run(Host::Codex, &[], std::io::repeat(b' '));
        assert!(reply.unwrap_err().contains("over 256 MB"));
    }
}

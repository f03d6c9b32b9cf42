//! `hook`. It runs on every tool call of an agent, so the usual call skips the argument parser.

use std::io::{self, Write};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use pi_eval::hooks::{Host, hook};
use pi_eval::report::Status;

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
        let reply = hook::run(self.host, &self.details, io::stdin().lock());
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

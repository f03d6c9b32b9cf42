//! The `command` back end: the prompt on standard input, the reply on standard output.

use std::path::{Path, PathBuf};
use std::time::Duration;

use pi_eval_suite::Task;

use super::failure::excerpt;
use super::inputs::{digest_inputs, digest_path};
use super::process::Process;
use super::{Backend, BoxFuture, Failure, FailureKind, Resolved};
use crate::call::Caller;
use crate::config::Config;
use crate::preflight::{Attestation, Check};
use crate::{Error, Reply, Request};

const KEYS: [&str; 5] = ["command", "inputs", "system", "template", "timeout"];

pub(super) struct Command {
    program: PathBuf,
    arguments: Vec<String>,
    dir: PathBuf,
    timeout: Duration,
    resolved: Resolved,
}

impl Command {
    pub fn new(config: &Config) -> Result<Self, Error> {
        super::reject_unused_keys(config, &KEYS)?;
        let words = config.settings.command.as_deref().unwrap_or_default();
        let Some((program, arguments)) = words.split_first() else {
            return Err(config.lacks("command", r#"["python3", "my_app.py"]"#));
        };
        let dir = std::path::absolute(config.dir()).unwrap_or_else(|_| config.dir().to_owned());
        let is_path = Path::new(program).components().count() > 1;
        let program = if is_path { dir.join(program) } else { PathBuf::from(program) };

        let mut resolved = super::resolve_keys(config, &["backend", "command"]);
        resolved.extend(digest_inputs(config)?.map(|digests| ("inputs".to_owned(), digests)));
        // An edited script is a new config, even in the middle of an interrupted run.
        let script = if is_path { Some(program.clone()) } else { None }
            .into_iter()
            .chain(arguments.first().map(|first| dir.join(first)))
            .filter(|path| path.is_file())
            .filter_map(|path| digest_path(&path).ok())
            .collect::<Vec<_>>();
        if !script.is_empty() {
            resolved.insert("script".to_owned(), script.join(" ").into());
        }
        let timeout = super::time_limit(config, "timeout", config.settings.timeout, 600.0)?;
        Ok(Self { program, arguments: arguments.to_vec(), dir, timeout, resolved })
    }

    async fn run(&self, request: &Request) -> Result<Reply, Failure> {
        let failure =
            |kind, what: String| Failure::new(kind, format!("`{}` {what}", self.program.display()));
        let mut command = tokio::process::Command::new(&self.program);
        command.args(&self.arguments).current_dir(&self.dir);
        command.env("PI_EVAL_REP", (request.rep + 1).to_string());
        let process = Process::spawn(command).map_err(|error| {
            failure(FailureKind::Misconfigured, format!("cannot be started: {error}"))
        })?;
        let input = match &request.system {
            Some(system) => format!("{system}\n\n{}", request.prompt()),
            None => request.prompt().to_owned(),
        };
        let output = tokio::time::timeout(self.timeout, process.communicate(input.as_bytes()))
            .await
            .map_err(|_| failure(FailureKind::TimedOut, format!("ran over {:?}", self.timeout)))?
            .map_err(|error| failure(FailureKind::Rejected, format!("failed: {error}")))?;
        if !output.status.success() {
            // A traceback ends with its cause.
            let cause = output.stderr.lines().rfind(|line| !line.trim().is_empty());
            let said = cause.map(|line| format!(": {}", excerpt(line))).unwrap_or_default();
            return Err(failure(
                FailureKind::Rejected,
                format!("ended with {}{said}", output.status),
            ));
        }
        Ok(Reply::text(output.stdout))
    }
}

impl Backend for Command {
    fn resolved(&self) -> Resolved {
        self.resolved.clone()
    }

    fn call<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Reply, Failure>> {
        Box::pin(self.run(request))
    }

    fn attest<'a>(&'a self, caller: &'a Caller) -> BoxFuture<'a, Result<Attestation, Error>> {
        let checks = caller.label().unverifiable("a command's plain text does not show it");
        Box::pin(async { Ok(Attestation { checks, ..Attestation::default() }) })
    }

    fn changes_unseen(&self) -> bool {
        !self.resolved.contains_key("inputs")
    }

    fn cannot_send(&self, task: &Task) -> Option<Check> {
        (task.messages.len() > 1 || !task.tools.is_empty()).then(|| {
            Check::mismatch(
                "tasks",
                format!("task {} has earlier turns or tools", task.id),
                "a command gets only one prompt, as plain text",
                "use an API back end for this suite",
            )
        })
    }
}

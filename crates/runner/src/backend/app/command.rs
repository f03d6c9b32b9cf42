//! The `command` back end: the request on standard input, the reply on standard output.

use std::path::PathBuf;
use std::time::Duration;

use pi_eval_process::PrivateFolder;
use pi_eval_suite::Task;
use serde_json::json;

use super::answer::Answer;
use super::{HANDED_KEYS, handed_settings};
use crate::backend::confinement::{self, Confinement, pass_on};
use crate::backend::failure::excerpt;
use crate::backend::inputs::{digest_inputs, digest_path};
use crate::backend::process::Program;
use crate::backend::{self, Backend, BoxFuture, Failure, FailureKind, Resolved};
use crate::call::Caller;
use crate::config::{Config, Protocol, Settings};
use crate::preflight::{Attestation, Check};
use crate::{Error, Reply, Request};

const KEYS: [&str; 7] =
    ["command", "protocol", "api_key_env", "inputs", "system", "template", "timeout"];
const PROTOCOL_VERSION: u32 = 1;
const CONFINED: &str = " (on a workspace task, files and variables must be named in `inputs`, `readable` or `pass_env`)";

pub(in crate::backend) struct Command {
    program: Program,
    confinement: Option<Confinement>,
    speaks_json: bool,
    settings: Settings,
    timeout: Duration,
    resolved: Resolved,
}

impl Command {
    pub fn new(config: &Config) -> Result<Self, Error> {
        let settings = config.settings.clone();
        let speaks_json = settings.protocol == Some(Protocol::Json);
        let handed = if speaks_json { &HANDED_KEYS[..] } else { &[] };
        backend::reject_unused_keys(config, &[&KEYS[..], &confinement::KEYS, handed].concat())?;
        let Some((name, arguments)) = settings.command.as_deref().and_then(<[_]>::split_first)
        else {
            return Err(config.lacks("command", r#"["python3", "my_app.py"]"#));
        };
        let mut program = Program::new(config, name, arguments);

        let mut resolved =
            backend::resolve_keys(config, &[&["backend", "command"], handed].concat());
        resolved.extend(speaks_json.then(|| ("protocol".to_owned(), "json".into())));
        resolved.extend(digest_inputs(config)?.map(|digests| ("inputs".to_owned(), digests)));
        // An edited script is a new config, even in the middle of an interrupted run.
        let script = Some(program.path.clone())
            .filter(|path| path.is_absolute())
            .into_iter()
            .chain(arguments.first().map(|first| program.dir.join(first)))
            .filter(|path| path.is_file())
            .filter_map(|path| digest_path(&path).ok())
            .collect::<Vec<_>>();
        if !script.is_empty() {
            resolved.insert("script".to_owned(), script.join(" ").into());
        }
        let timeout = backend::time_limit(config, "timeout", settings.timeout, 600.0)?;
        let confinement = Confinement::of(config, &mut program)?;
        resolved.extend(confinement.iter().flat_map(Confinement::resolved));
        Ok(Self { program, confinement, speaks_json, settings, timeout, resolved })
    }

    fn input(&self, request: &Request) -> String {
        if self.speaks_json {
            let request = json!({
                "version": PROTOCOL_VERSION,
                "system": request.system,
                "messages": request.messages,
                "tools": request.tools,
                "settings": handed_settings(&self.settings, request),
                "rep": request.rep + 1,
            });
            return format!("{request}\n");
        }
        match &request.system {
            Some(system) => format!("{system}\n\n{}", request.prompt()),
            None => request.prompt().to_owned(),
        }
    }

    /// The command, and the folder that it needs while it runs in a sandbox.
    fn prepare(
        &self,
        request: &Request,
        copy: Option<PathBuf>,
    ) -> std::io::Result<(tokio::process::Command, Option<PrivateFolder>)> {
        let Program { dir, arguments, .. } = &self.program;
        let mut command = self.program.command();
        command.current_dir(dir).env("PI_EVAL_REP", (request.rep + 1).to_string());
        let Some(confinement) = &self.confinement else { return Ok((command, None)) };
        let private = PrivateFolder::with(&["work"])?;
        command.current_dir(copy.unwrap_or_else(|| private.path().join("work")));
        command.env("PI_EVAL_CONFIG_DIR", dir);
        // `python -m NAME` would have found the module in the config's folder.
        command.envs(arguments.first().filter(|it| *it == "-m").map(|_| ("PYTHONPATH", dir)));
        pass_on(&mut command, &self.settings.api_key_env);
        Ok((confinement.confine(command, private.path(), |_| {})?, Some(private)))
    }

    async fn run(&self, request: &Request, copy: Option<PathBuf>) -> Result<Reply, Failure> {
        let program = &self.program;
        let (command, private) =
            self.prepare(request, copy).map_err(|e| program.cannot_start(&e))?;
        let (input, scratch) = (self.input(request), private.as_ref().map(PrivateFolder::path));
        let output = program.within(self.timeout, program.run(command, scratch, &input)).await?;
        if !output.status.success() {
            let hint = if private.is_some() { CONFINED } else { "" };
            return Err(program.failure(FailureKind::Rejected, output.ending() + hint));
        }
        if !self.speaks_json {
            return Ok(Reply::text(output.stdout));
        }
        let printed = output.stdout.trim_start_matches('\u{feff}');
        let answer: Answer = serde_json::from_str(printed).map_err(|error| {
            let what = format!(
                "must print one JSON reply, and its logs on standard error ({error}): {}",
                excerpt(printed)
            );
            program.failure(FailureKind::Rejected, what).billed(None)
        })?;
        answer.into_reply().map(|mut reply| {
            // The protocol has a place for them, so none listed is none made.
            reply.tool_calls.get_or_insert_default();
            reply
        })
    }
}

impl Backend for Command {
    fn resolved(&self) -> Resolved {
        self.resolved.clone()
    }

    fn call<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Reply, Failure>> {
        let turn = |copy| self.run(request, copy);
        Box::pin(Confinement::work(self.confinement.as_ref(), request, turn))
    }

    fn attest<'a>(&'a self, caller: &'a Caller) -> BoxFuture<'a, Result<Attestation, Error>> {
        if self.speaks_json {
            return Box::pin(super::attest(caller));
        }
        let checks = caller.label().unverifiable("a command's plain text does not show it");
        Box::pin(async { Ok(Attestation { checks, ..Attestation::default() }) })
    }

    fn changes_unseen(&self) -> bool {
        !self.resolved.contains_key("inputs")
    }

    fn runs_beside_its_config(&self) -> bool {
        true
    }

    fn cannot_send(&self, task: &Task) -> Option<Check> {
        let found = "a command gets only one prompt, as plain text";
        backend::needs_more_than_a_prompt(task, found, "set protocol = \"json\"")
            .filter(|_| !self.speaks_json)
    }

    fn works_in_folders(&self) -> bool {
        true
    }

    fn is_unbounded(&self) -> bool {
        self.speaks_json
    }

    fn reports_cost(&self) -> bool {
        self.speaks_json
    }
}

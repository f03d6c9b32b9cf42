//! The `command` back end: the request on standard input, the reply on standard output.

use std::sync::Arc;
use std::time::Duration;

use pi_eval_config::identity::counts_by_its_effect;
use pi_eval_config::keys::{Claims, ProgramSettings, Prompting, Sampling};
use pi_eval_config::{Config, digests};
use pi_eval_core::evidence::{Attestation, Check, Resolved};
use pi_eval_core::{Error, Reply};
use pi_eval_process::PrivateFolder;
use pi_eval_suite::Task;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::answer::Answer;
use super::handed;
use crate::api::chat;
use crate::confinement::{Confinement, Shown, pass_on};
use crate::failure::excerpt;
use crate::folder::WorkingCopy;
use crate::program::Program;
use crate::{Backend, BoxFuture, Caller, Failure, FailureKind, Request};

const PROTOCOL_VERSION: u32 = 1;
const CONFINED: &str = " (on a workspace task, files and variables must be named in `inputs`, `readable` or `pass_env`)";

/// A program that reads a prompt and writes a reply.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct CommandSettings {
    /// What is said to run.
    #[serde(flatten)]
    pub claims: Claims,
    /// What is added to each task.
    #[serde(flatten)]
    pub prompting: Prompting,
    /// How replies are drawn.
    #[serde(flatten)]
    pub sampling: Sampling,
    /// The program, and what it may use.
    #[serde(flatten)]
    pub program: ProgramSettings,
    /// How a `command` is spoken to. The default is `text`.
    #[schemars(transform = counts_by_its_effect)]
    pub protocol: Option<Protocol>,
}

/// How a `command` is spoken to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Protocol {
    /// The prompt goes in and the reply comes out, as plain text.
    Text,
    /// One JSON request goes in, and one JSON reply comes out.
    Json,
}

pub(crate) struct Command {
    program: Program,
    confinement: Option<Confinement>,
    speaks_json: bool,
    settings: CommandSettings,
    timeout: Duration,
    resolved: Resolved,
}

impl Command {
    pub fn new(config: &Config<CommandSettings>) -> Result<Self, Error> {
        let settings = config.settings.clone();
        let speaks_json = settings.protocol == Some(Protocol::Json);
        let mut resolved = super::identity(config, |_| speaks_json)?;
        let Some((name, arguments)) =
            settings.program.command.as_deref().and_then(<[_]>::split_first)
        else {
            return Err(config.lacks("command", r#"["python3", "my_app.py"]"#));
        };
        let mut program = Program::new(config, name, arguments);

        resolved.extend(speaks_json.then(|| ("protocol".to_owned(), "json".into())));
        resolved.extend(config.digests("inputs", settings.program.inputs.as_deref())?);
        // An edited script is a new config, even in the middle of an interrupted run.
        let script = Some(program.path.clone())
            .filter(|path| path.is_absolute())
            .into_iter()
            .chain(arguments.first().map(|first| program.dir.join(first)))
            .filter(|path| path.is_file())
            .filter_map(|path| digests::of_path(&path).ok())
            .collect::<Vec<_>>();
        if !script.is_empty() {
            resolved.insert("script".to_owned(), script.join(" ").into());
        }
        let timeout = config.time_limit("timeout", settings.program.timeout, 600.0)?;
        let confinement =
            Confinement::of(&config.with(settings.program.clone()), &mut program, Shown::Imports)?;
        resolved.extend(confinement.iter().flat_map(Confinement::resolved));
        Ok(Self { program, confinement, speaks_json, settings, timeout, resolved })
    }

    fn input(&self, request: &Request) -> String {
        if self.speaks_json {
            let request = json!({
                "version": PROTOCOL_VERSION,
                "system": request.system,
                "messages": Value::from_iter(chat::messages(request)),
                "tools": request.tools,
                "settings": handed(&self.settings.claims, &self.settings.sampling, request),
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
        copy: Option<&WorkingCopy>,
    ) -> std::io::Result<(tokio::process::Command, Option<PrivateFolder>)> {
        let Program { dir, arguments, .. } = &self.program;
        let mut command = self.program.command();
        command.current_dir(dir).env("PI_EVAL_REP", (request.rep + 1).to_string());
        let Some(confinement) = &self.confinement else { return Ok((command, None)) };
        let private = PrivateFolder::with(&["work"])?;
        command.current_dir(
            copy.map_or_else(|| private.path().join("work"), |it| it.path().to_owned()),
        );
        command.env("PI_EVAL_CONFIG_DIR", dir);
        // `python -m NAME` would have found the module in the config's folder.
        command.envs(arguments.first().filter(|it| *it == "-m").map(|_| ("PYTHONPATH", dir)));
        pass_on(&mut command, &self.settings.program.api_key_env);
        Ok((confinement.confine(command, private.path(), copy, |_| {})?, Some(private)))
    }

    async fn run(
        &self,
        request: &Request,
        copy: Option<Arc<WorkingCopy>>,
    ) -> Result<Reply, Failure> {
        let program = &self.program;
        let (command, private) =
            self.prepare(request, copy.as_deref()).map_err(|e| program.cannot_start(&e))?;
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
        answer.into_reply(request).map(|mut reply| {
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
        crate::needs_more_than_a_prompt(task, found, "set protocol = \"json\"")
            .filter(|_| !self.speaks_json)
    }

    fn takes_images(&self) -> bool {
        self.speaks_json
    }

    fn converses(&self) -> bool {
        self.speaks_json
    }

    fn returns_passages(&self) -> bool {
        self.speaks_json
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

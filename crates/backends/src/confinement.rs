//! Keeps an agent to its copy of a workspace, and makes a reply of what it did there.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pi_eval_config::keys::ProgramSettings;
use pi_eval_config::{Config, DEFAULT_STORE};
use pi_eval_core::evidence::Resolved;
use pi_eval_core::file::cache_folder;
use pi_eval_core::{Error, Outcome, Reply, Work};
use pi_eval_process::{Sandbox, View};
use serde_json::json;
use tokio::process::Command;

use crate::folder::{Folder, WorkingCopy, off_the_loop};
use crate::program::Program;
use crate::{Failure, FailureKind, Request};

/// The sandbox of one config's agent. Every process of that config starts in it, probes too.
#[derive(Clone)]
pub(super) struct Confinement {
    sandbox: Sandbox,
    view: View,
    variables: Vec<String>,
    resolved: Resolved,
}

/// What a program is shown beyond its `inputs`.
pub(super) enum Shown {
    /// The modules that its scripts import.
    Imports,
    Listed(Vec<PathBuf>),
}

impl Confinement {
    /// `None` unless the config is for workspace tasks. The files that `program` names are then
    /// spelled in full, as it no longer runs beside them.
    pub fn of(
        config: &Config<ProgramSettings>,
        program: &mut Program,
        shown: Shown,
    ) -> Result<Option<Self>, Error> {
        let Some(hidden) = config.hidden() else { return Ok(None) };
        let (sandbox, settings) = (Sandbox::find()?, &config.settings);
        let mut view = View::system();
        view.allow_network();
        let folders = hidden.iter().filter_map(|path| path.parent());
        folders.chain([&*program.dir]).for_each(|folder| view.veil(folder));
        let scripts = program.spell_out_files();
        scripts.iter().for_each(|script| view.read_program(script));
        // Stored replies are reused while `inputs` stay the same, so those must be all the code.
        if settings.inputs.is_none() && matches!(shown, Shown::Imports) {
            let own = Some(&program.path).filter(|path| path.is_absolute());
            scripts.iter().chain(own).for_each(|script| view.read_imports(script));
        }
        for written in settings.readable.iter().flatten() {
            let below_home = written.strip_prefix("~").ok().zip(env::home_dir());
            let path = below_home.map_or_else(|| config.path(written), |(it, home)| home.join(it));
            if !path.exists() {
                let message = format!("there is nothing at {}", path.display());
                return Err(config.invalid(
                    "readable",
                    message,
                    "paths are relative to the config",
                ));
            }
            view.read(&path);
        }
        let listed = if let Shown::Listed(paths) = &shown { &paths[..] } else { &[] };
        settings
            .inputs
            .iter()
            .flatten()
            .chain(listed)
            .for_each(|path| view.read(&config.path(path)));
        let beside = [DEFAULT_STORE, ".env"].map(|name| config.path(name));
        hidden.iter().chain(&beside).for_each(|path| view.keep_secret(path));

        // They hold what oracles printed, and later commits.
        cache_folder("oracles").iter().for_each(|folder| view.keep_secret(folder));
        cache_folder("setups").iter().for_each(|folder| view.veil(folder));

        let widened =
            [("readable", json!(settings.readable)), ("pass_env", json!(settings.pass_env))];
        let widened = widened.into_iter().filter(|(_, value)| !value.is_null());
        let mut resolved = Resolved::from_iter(widened.map(|(key, it)| (key.to_owned(), it)));
        resolved.insert("sandbox".to_owned(), if sandbox.is_on() { "on" } else { "off" }.into());
        let variables = settings.pass_env.clone().unwrap_or_default();
        Ok(Some(Self { sandbox, view, variables, resolved }))
    }

    /// Also shows these scripts, with what they import.
    pub fn show_scripts(&mut self, scripts: &[PathBuf]) {
        for script in scripts {
            self.view.read_program(script);
            self.view.read_imports(script);
        }
    }

    pub fn hide(&mut self, paths: &[PathBuf]) {
        paths.iter().for_each(|path| self.view.keep_secret(path));
    }

    /// The settings that keep these replies apart from those made with other access.
    pub fn resolved(&self) -> Resolved {
        self.resolved.clone()
    }

    /// `command`, in the sandbox, where it may write in its current folder and in `private`.
    pub fn confine(
        &self,
        mut command: Command,
        private: &Path,
        copy: Option<&WorkingCopy>,
        widen: impl FnOnce(&mut View),
    ) -> std::io::Result<Command> {
        let mut view = self.view.clone();
        command.as_std().get_current_dir().inspect(|folder| view.write(folder));
        widen(&mut view);
        if let Some(copy) = copy {
            copy.show_packages(&mut view);
            // A task's variables never replace those that make the agent what its label says.
            let own = Vec::from_iter(command.as_std().get_envs().map(|(name, _)| name.to_owned()));
            command
                .envs(copy.variables().into_iter().filter(|(name, _)| !own.contains(&name.into())));
        }
        pass_on(&mut command, &self.variables);
        self.sandbox.confine(command.as_std(), view, private).map(Command::from)
    }

    /// Takes a `turn` in the request's folder, if it has one. The reply is then the diff.
    pub async fn work<F: Future<Output = Result<Reply, Failure>>>(
        this: Option<&Self>,
        request: &Request,
        turn: impl FnOnce(Option<Arc<WorkingCopy>>) -> F,
    ) -> Result<Reply, Failure> {
        let Some(folder) = &request.folder else { return turn(None).await };
        this.ok_or_else(|| {
            Failure::new(
                FailureKind::Misconfigured,
                "the config was not opened for workspace tasks",
            )
        })?;
        let copy = Folder::open(folder).await?;
        let mut reply = turn(Some(copy.clone())).await?.settled();
        let diff = off_the_loop(move || copy.diff()).await.map_err(|error| {
            let message = format!("the agent's work cannot be stored: {error}");
            let turns = std::mem::take(&mut reply.turns);
            Failure { turns, ..Failure::new(FailureKind::Rejected, message).billed(reply.usage) }
        })?;
        // An agent need not say anything.
        let outcome =
            if reply.outcome == Outcome::Empty { Outcome::Answered } else { reply.outcome };
        let work = Some(Work { said: reply.text, redacted: diff.is_redacted, review: None });
        Ok(Reply { outcome, text: diff.text, work, ..reply })
    }
}

/// Sets these variables of ours on `command`, since a confined one inherits next to none.
pub(super) fn pass_on<'a>(command: &mut Command, names: impl IntoIterator<Item = &'a String>) {
    command.envs(names.into_iter().filter_map(|name| Some((name, env::var_os(name)?))));
}

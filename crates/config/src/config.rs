//! Configs: what a side of a comparison is asked to be.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::time::Duration;

use pi_eval_core::evidence::{Check, Resolved};
use pi_eval_core::{Diagnostic, Error, Refusal};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};

use crate::{digests, identity};

/// Named settings, and where they were written.
#[derive(Debug, Clone)]
pub struct Config<S> {
    /// The name that reports use.
    pub name: String,
    /// What was asked for.
    pub settings: S,
    pub(crate) origin: Origin,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Origin {
    pub file: Option<PathBuf>,
    pub first_line: Option<usize>,
    /// The name under which it was written, which all that one `vary` makes share.
    pub written_as: Option<String>,
    pub made_from: Vec<PathBuf>,
    /// The line of each key that was written.
    pub lines: BTreeMap<String, usize>,
    /// The keys that were written, but that only other back ends take.
    pub foreign: Map<String, Value>,
    /// The back end's name, once the settings are only its own part.
    backend: Option<String>,
    runtime_chooses_model: bool,
    /// The suite's files, the store and the reports. An agent must not see them.
    not_its_own: Vec<PathBuf>,
    does_workspace_tasks: bool,
}

impl<S> Config<S> {
    /// A config made in code. Its paths are relative to the current folder.
    pub fn new(name: impl Into<String>, settings: S) -> Self {
        Self { name: name.into(), settings, origin: Origin::default() }
    }

    /// Lets an agent CLI run its own default model if none is set. That suits a reviewer, and no
    /// side of a comparison, whose label must say what ran.
    #[must_use]
    pub fn with_runtime_model(mut self) -> Self {
        self.origin.runtime_chooses_model = true;
        self
    }

    /// Whether [`with_runtime_model`](Self::with_runtime_model) was called.
    pub fn runtime_chooses_model(&self) -> bool {
        self.origin.runtime_chooses_model
    }

    /// This config for a suite. `hidden` are the files that are pi-eval's. For workspace tasks the agent
    /// gets its coding tools, and a sandbox that hides those.
    #[must_use]
    pub fn for_suite(mut self, hidden: Vec<PathBuf>, has_workspaces: bool) -> Self {
        (self.origin.not_its_own, self.origin.does_workspace_tasks) = (hidden, has_workspaces);
        self
    }

    /// What its agent must not see, if it is to do workspace tasks.
    pub fn hidden(&self) -> Option<&[PathBuf]> {
        self.origin.does_workspace_tasks.then(|| self.not_its_own())
    }

    /// The suite's files, the store and the reports.
    pub fn not_its_own(&self) -> &[PathBuf] {
        &self.origin.not_its_own
    }

    /// This config as if it were written in `file`, to whose folder its paths are then relative.
    #[must_use]
    pub fn placed_at(mut self, file: PathBuf) -> Self {
        self.origin.file = Some(file);
        self
    }

    /// The file that holds this config, if one does.
    pub fn file(&self) -> Option<&Path> {
        self.origin.file.as_deref()
    }

    /// The other files that its keys came from: those of its prompts, and of configs that it extends.
    pub fn made_from(&self) -> &[PathBuf] {
        &self.origin.made_from
    }

    /// The folder that this config's paths are relative to.
    pub fn dir(&self) -> &Path {
        let parent = self.file().and_then(Path::parent);
        parent.filter(|dir| !dir.as_os_str().is_empty()).unwrap_or(Path::new("."))
    }

    /// A path written in this config, as seen from the current folder.
    pub fn path(&self, written: impl AsRef<Path>) -> PathBuf {
        self.file().and_then(Path::parent).unwrap_or(Path::new("")).join(written)
    }

    /// An error that points at the line of `key`, or at the config when the key is absent.
    pub fn invalid(&self, key: &str, message: impl Display, remedy: impl Display) -> Error {
        let file = self.file().map_or_else(|| self.name.clone(), |f| f.display().to_string());
        let line = self.origin.lines.get(key).copied().or(self.origin.first_line);
        Diagnostic { line, ..Diagnostic::new("config", message, remedy).in_file(file) }.into()
    }

    /// The keys that were written, but that only other back ends take.
    pub fn foreign_keys(&self) -> &Map<String, Value> {
        &self.origin.foreign
    }

    /// The time limit that is written under `key`, or else `default` seconds.
    pub fn time_limit(
        &self,
        key: &str,
        seconds: Option<f64>,
        default: f64,
    ) -> Result<Duration, Error> {
        const WEEK: f64 = 7.0 * 24.0 * 3600.0;
        let remedy = "give it in seconds, above 0 and at most a week";
        match seconds.unwrap_or(default) {
            seconds if seconds > 0.0 && seconds <= WEEK => Ok(Duration::from_secs_f64(seconds)),
            _ => Err(self.invalid(key, format!("`{key}` is out of range"), remedy)),
        }
    }

    /// `key` with a digest of each of the `paths` that are listed under it, if any are.
    pub fn digests(
        &self,
        key: &str,
        paths: Option<&[PathBuf]>,
    ) -> Result<Option<(String, Value)>, Error> {
        self.digests_without(key, paths, |_| Vec::new())
    }

    /// The same, less the paths that are `left_out` below each folder.
    pub fn digests_without(
        &self,
        key: &str,
        paths: Option<&[PathBuf]>,
        left_out: impl Fn(&Path) -> Vec<PathBuf>,
    ) -> Result<Option<(String, Value)>, Error> {
        let digest = |written: &PathBuf| {
            let path = self.path(written);
            let digest = digests::of_path_without(&path, &left_out(&path)).map_err(|error| {
                let message = format!("cannot read the input {}: {error}", path.display());
                self.invalid(key, message, "paths are relative to the config's file")
            })?;
            Ok((written.display().to_string(), Value::from(digest)))
        };
        let digests = paths.map(|paths| paths.iter().map(digest).collect::<Result<_, Error>>());
        Ok(digests.transpose()?.map(|digests| (key.to_owned(), Value::Object(digests))))
    }
}

impl<S: Serialize> Config<S> {
    /// This config, with only a part of its settings or with another view of them.
    pub fn with<T>(&self, settings: T) -> Config<T> {
        let origin = Origin { backend: Some(self.backend()), ..self.origin.clone() };
        Config { name: self.name.clone(), settings, origin }
    }

    /// The name of its back end.
    pub fn backend(&self) -> String {
        let own = identity::entries(&self.settings).remove("backend");
        let own = own.as_ref().and_then(Value::as_str);
        own.or(self.origin.backend.as_deref()).unwrap_or_default().to_owned()
    }

    /// The settings that shape replies just as they are written. Its back end adds the rest.
    pub fn identity(&self) -> Resolved
    where
        S: JsonSchema,
    {
        let mut identity = identity::of(&self.settings);
        identity.insert("backend".to_owned(), self.backend().into());
        identity
    }

    /// The error for a key that this config's back end cannot do without.
    pub fn lacks(&self, key: &str, example: &str) -> Error {
        let message = format!("the {} back end needs `{key}`", self.backend());
        self.invalid(key, message, format!("add a line such as {key} = {example}"))
    }

    /// The error for a key that its back end has no use for.
    pub fn unused(&self, key: &str) -> Error {
        let message = format!("the {} back end does not use `{key}`", self.backend());
        self.invalid(key, message, remove(key))
    }

    /// The refusal of a setting that a user would take to have changed the replies.
    pub fn unsendable(&self, key: &str, value: &Value) -> Error {
        let found =
            format!("it never reaches the model: the {} back end cannot send it", self.backend());
        Refusal::of(&self.name, Check::mismatch(key, value, found, remove(key))).into()
    }
}

fn remove(key: &str) -> String {
    format!("remove `{key}`, or use a back end that takes it")
}

//! Configs: what a side of a comparison is asked to be.

mod file;
mod gate;
mod project;
mod review;
mod settings;
mod shorthand;
mod thinking;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::path::{Path, PathBuf};

use pi_eval_core::{Diagnostic, LoadError};
use pi_eval_suite::Task;

use crate::{Error, Options};
pub use file::Source as TomlSource;
pub use gate::GateSettings;
pub use project::Project;
pub use review::{CheckCommand, ReviewSettings};
pub use settings::{BackendKind, Protocol, ReplyPaths, Settings, ToolSetting};
pub use thinking::Thinking;

/// Named settings, and where they were written.
#[derive(Debug, Clone)]
pub struct Config {
    /// The name that reports use.
    pub name: String,
    /// What was asked for.
    pub settings: Settings,
    origin: Origin,
}

#[derive(Debug, Clone, Default)]
struct Origin {
    file: Option<PathBuf>,
    first_line: Option<usize>,
    /// The line of each key that was written.
    lines: BTreeMap<String, usize>,
    runtime_chooses_model: bool,
    /// The suite's files, the store and the reports. An agent must not see them.
    not_its_own: Vec<PathBuf>,
    does_workspace_tasks: bool,
}

impl Config {
    /// A config made in code. Its paths are relative to the current folder.
    pub fn new(name: impl Into<String>, settings: Settings) -> Self {
        Self { name: name.into(), settings, origin: Origin::default() }
    }

    /// Lets an agent CLI run its own default model if none is set. That suits a reviewer, and no
    /// side of a comparison, whose label must say what ran.
    #[must_use]
    pub fn with_runtime_model(mut self) -> Self {
        self.origin.runtime_chooses_model = true;
        self
    }

    pub(crate) fn runtime_chooses_model(&self) -> bool {
        self.origin.runtime_chooses_model
    }

    /// This config for these tasks. If any has a workspace, the agent gets its coding tools and a
    /// sandbox, which hides the tasks' files and the store. [`Runner`](crate::Runner) does this itself.
    #[must_use]
    pub fn for_tasks(mut self, tasks: &[Task], options: &Options) -> Self {
        let workspaces = || tasks.iter().filter_map(Task::workspace);
        let named = workspaces().flat_map(|it| it.answers.iter().chain(&it.folder));
        let named = named.chain(&options.hidden).chain([&options.store]).map(|path| &**path);
        let files = tasks.chunk_by(|a, b| a.file == b.file).map(|it| Path::new(&*it[0].file));
        let all = BTreeSet::from_iter(named.chain(files));
        self.origin.not_its_own = all.into_iter().map(Path::to_owned).collect();
        self.origin.does_workspace_tasks = workspaces().next().is_some();
        self
    }

    /// What its agent must not see, if it is to do workspace tasks.
    pub(crate) fn hidden(&self) -> Option<&[PathBuf]> {
        self.origin.does_workspace_tasks.then(|| self.not_its_own())
    }

    pub(crate) fn not_its_own(&self) -> &[PathBuf] {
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
        LoadError { problems: vec![problem(&file, line, message, remedy)] }.into()
    }

    /// The error for a key that this config's back end cannot do without.
    pub fn lacks(&self, key: &str, example: &str) -> Error {
        let message = format!("the {} back end needs `{key}`", self.settings.backend);
        self.invalid(key, message, format!("add a line such as {key} = {example}"))
    }
}

pub(crate) fn problem(
    file: &str,
    line: Option<usize>,
    message: impl Display,
    remedy: impl Display,
) -> Diagnostic {
    Diagnostic { line, ..Diagnostic::new("config", message, remedy).in_file(file) }
}

//! Reads the folders and patches that workspace tasks name.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, PoisonError};

use pi_eval_core::Diagnostic;
use pi_eval_core::file::{decode, read_bytes};
use pi_eval_core::secrets::{Scope, redact};
use pi_eval_core::text::{clip, excerpt};
use pi_eval_process::{Commits, Tree, is_patch};

use crate::answers::Answer;
use crate::builtin;
use crate::node::Node;
use crate::programs::oracle::Workspace;
use crate::task::Task;
use crate::trees::Trees;

/// The name of the grader that `workspace` implies.
pub(crate) const GRADER: &str = "oracle";

/// The keys of a task that say where its agent starts.
pub(crate) const START_KEYS: [&str; 5] = ["workspace", "repo", "commit", "setup", "env"];

/// What those keys say.
#[derive(Default)]
pub(crate) struct Start {
    folder: Option<String>,
    repo: Option<String>,
    commit: Option<String>,
    setup: Option<String>,
    env: BTreeMap<String, String>,
}

impl Start {
    pub(crate) fn set(&mut self, key: &str, value: &Node) -> Result<(), Diagnostic> {
        let text = |node: &Node| node.text(key).map(|text| text.trim().to_owned());
        let given = |text: String| Some(text).filter(|text| !text.is_empty());
        match key {
            "workspace" => self.folder = given(text(value)?),
            "repo" => self.repo = given(text(value)?),
            "commit" => self.commit = given(text(value)?),
            "setup" => {
                let lines: Vec<_> = value.items().iter().map(text).collect::<Result<_, _>>()?;
                self.setup = given(lines.join("\n"));
            }
            _ => {
                for (name, node) in value.map(key)? {
                    let is_name = !name.is_empty()
                        && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_');
                    let text = node.text(key)?;
                    if !is_name || text.contains('\0') || ["HOME", "TMPDIR"].contains(&&**name) {
                        let message = format!("`env` cannot set `{}`", excerpt(name));
                        let remedy = "use letters, digits and _; the sandbox sets HOME and TMPDIR";
                        return Err(Diagnostic::new("workspace", message, remedy));
                    }
                    self.env.insert(name.to_string(), text.to_owned());
                }
            }
        }
        Ok(())
    }

    /// Whether none of the keys is set.
    pub(crate) fn is_empty(&self) -> bool {
        [&self.folder, &self.repo, &self.commit, &self.setup].iter().all(|it| it.is_none())
            && self.env.is_empty()
    }
}

/// Reads one task's files.
pub(crate) struct Reader<'a> {
    /// `None` if the suite may read no file.
    pub(crate) trees: Option<&'a Trees>,
    pub(crate) dir: &'a Path,
    pub(crate) id: Option<&'a str>,
    pub(crate) line_of: &'a dyn Fn(&str) -> Option<usize>,
    /// The oracles and patches that it has read.
    pub(crate) answers: Vec<PathBuf>,
}

enum Place {
    Disk(PathBuf),
    BuiltIn(PathBuf),
}

impl Reader<'_> {
    /// Also puts the text of each patch in place of its file's name.
    pub(crate) fn read(
        mut self,
        start: Start,
        oracles: &[String],
        gold: &mut [Answer],
        decoys: &mut [Answer],
    ) -> Result<Workspace, Diagnostic> {
        let fault = |key, message: &str, remedy| Err(self.fault(key, message.to_owned(), remedy));
        let ((files, folder), history) = match (&start.folder, &start.repo, &start.commit) {
            (Some(folder), None, None) => (self.tree("workspace", folder)?, None),
            (None, Some(repo), Some(commit)) => {
                let (files, history) = self.commit(repo, commit)?;
                ((Arc::new(files), None), Some(history))
            }
            (Some(_), Some(_), _) => {
                return fault("repo", "the task has both `workspace` and `repo`", "keep one");
            }
            (_, Some(_), None) => {
                return fault(
                    "repo",
                    "`repo` needs a `commit`",
                    "give the id of the commit to start from",
                );
            }
            (_, None, Some(_)) => {
                return fault(
                    "commit",
                    "`commit` needs a `repo`",
                    "set `repo`, in place of `workspace`",
                );
            }
            (None, None, None) => {
                return fault(
                    "setup",
                    "the task has no folder to work in",
                    "set `workspace`, or `repo` and `commit`",
                );
            }
        };
        let start = match self.trees {
            Some(trees) if start.setup.is_some() || !start.env.is_empty() => {
                let files = Arc::unwrap_or_clone(files).with_setup(start.setup, start.env);
                let mut starts = trees.starts.lock().unwrap_or_else(PoisonError::into_inner);
                starts.entry(files.digest()).or_insert_with(|| Arc::new(files)).clone()
            }
            _ => files,
        };
        let mut oracle = Tree::default();
        for written in oracles {
            let (tree, path) = self.tree("oracle", written)?;
            oracle.cover_with(&tree);
            self.answers.extend(path);
        }
        gold.iter_mut().try_for_each(|patch| self.patch("gold", &mut patch.text))?;
        decoys.iter_mut().try_for_each(|patch| self.patch("decoys", &mut patch.text))?;
        let gold = gold.first().map(|gold| gold.text.clone());
        Ok(Workspace {
            start,
            oracle: Arc::new(oracle),
            gold,
            folder,
            answers: self.answers,
            history,
        })
    }

    /// The files of a commit, and where the history is.
    fn commit(&self, repo: &str, commit: &str) -> Result<(Tree, PathBuf), Diagnostic> {
        let is_address = Commits::is_address(repo);
        let path = if is_address {
            repo.into()
        } else {
            self.dir.join(repo.replace("{id}", self.id.unwrap_or_default()))
        };
        let unreadable = |why: &dyn std::fmt::Display| {
            let shown = redact(&path.to_string_lossy(), Scope::Message).into_owned();
            self.unreadable("repo", shown.as_ref(), why)
        };
        let trees = self.trees.ok_or_else(|| unreadable(&"this suite did not come from a file"))?;
        let mut known = trees.repositories.lock().unwrap_or_else(PoisonError::into_inner);
        let commits = match known.entry(path.clone()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => {
                let opened =
                    if is_address { Commits::at_address(repo) } else { Commits::in_folder(&path) };
                place.insert(opened.map_err(|error| unreadable(&error))?)
            }
        };
        let files = commits.tree(commit).map_err(|error| {
            let why = clip(&redact(&error.to_string(), Scope::Message), 300);
            let message = format!("`commit`: cannot read {}: {why}", excerpt(commit));
            self.fault(
                "commit",
                message,
                "give a commit that the repository has; for an address, its whole id",
            )
        })?;
        Ok((files, commits.history()))
    }

    fn fault(&self, key: &str, message: String, remedy: &str) -> Diagnostic {
        let fault = Diagnostic::new("workspace", message, remedy);
        (self.line_of)(key).into_iter().fold(fault, Diagnostic::at)
    }

    fn unreadable(&self, key: &str, path: &Path, why: impl std::fmt::Display) -> Diagnostic {
        let message = format!("`{key}`: cannot read {}: {why}", excerpt(&path.to_string_lossy()));
        let remedy = match key {
            "gold" | "decoys" => {
                "name a patch file, relative to the task's file, or write the diff"
            }
            _ => "check the path, which is relative to the task's file",
        };
        self.fault(key, message, remedy)
    }

    fn place(&self, key: &str, written: &str) -> Result<Place, Diagnostic> {
        if self.id.is_none() && written.contains("{id}") {
            return Err(self.fault(key, format!("`{key}` uses {{id}}"), "give the task an `id`"));
        }
        let written =
            written.trim().replace('\\', "/").replace("{id}", self.id.unwrap_or_default());
        if self.dir == Path::new(builtin::FOLDER) {
            return Ok(Place::BuiltIn(written.into()));
        }
        let path = self.dir.join(written);
        if self.trees.is_none() {
            return Err(self.unreadable(key, &path, "this suite did not come from a file"));
        }
        path.canonicalize().map(Place::Disk).map_err(|error| self.unreadable(key, &path, error))
    }

    fn tree(&self, key: &str, written: &str) -> Result<(Arc<Tree>, Option<PathBuf>), Diagnostic> {
        let (path, is_oracle) = match self.place(key, written)? {
            Place::BuiltIn(path) => return Ok((Arc::new(Tree::of(builtin::files(&path))), None)),
            Place::Disk(path) => (path, key == "oracle"),
        };
        if !is_oracle && !path.is_dir() {
            return Err(self.unreadable(key, &path, "it is not a folder"));
        }
        let mut trees = self.trees.map(Trees::lock);
        let slot = (path.clone(), is_oracle);
        if let Some(known) = trees.as_ref().and_then(|trees| trees.get(&slot)) {
            return Ok((known.clone(), Some(path)));
        }
        let read = if is_oracle { Tree::read_following_links } else { Tree::read };
        let tree = Arc::new(read(&path).map_err(|error| self.unreadable(key, &path, error))?);
        trees.as_mut().map(|trees| trees.insert(slot, tree.clone()));
        Ok((tree, Some(path)))
    }

    fn patch(&mut self, key: &str, text: &mut String) -> Result<(), Diagnostic> {
        if is_patch(text) || text.trim().is_empty() {
            return Ok(());
        }
        if text.trim().contains('\n') {
            let remedy = "start it with `--- a/FILE` and `+++ b/FILE`, with no indentation";
            return Err(self.fault(key, format!("`{key}` is not a diff"), remedy));
        }
        let (path, bytes) = match self.place(key, text)? {
            Place::BuiltIn(path) => {
                let bytes = builtin::files(&path).next().map(|(_, bytes)| bytes.to_owned());
                (path, bytes.unwrap_or_default())
            }
            Place::Disk(path) if !path.is_file() => {
                return Err(self.unreadable(key, &path, "it is not a file"));
            }
            Place::Disk(path) => {
                self.answers.push(path.clone());
                let bytes =
                    read_bytes(&path).map_err(|it| self.unreadable(key, &path, &it.message));
                (path, bytes?)
            }
        };
        let decoded = decode(&bytes).map_err(|it| self.unreadable(key, &path, &it.message))?;
        *text = decoded.into_owned();
        Ok(())
    }
}

/// A problem for each starting folder that holds an oracle, a patch or one of the suite's `files`.
pub(crate) fn leaks(tasks: &[Task], files: &[PathBuf]) -> Vec<Diagnostic> {
    let with_folder = |task| Some((Task::workspace(task)?.folder.as_deref()?, task));
    let mut folders: HashMap<&Path, &Task> = tasks.iter().rev().filter_map(with_folder).collect();
    let answers = tasks.iter().filter_map(Task::workspace).flat_map(|it| &it.answers);
    let leak = |secret: &PathBuf| {
        let task = secret.ancestors().find_map(|above| folders.remove(above))?;
        let message = format!("the agent could read {}: it is in `workspace`", secret.display());
        let remedy = "keep the suite, the oracle and the patches outside the starting folder";
        Some(task.problem(Diagnostic::new("workspace", message, remedy)))
    };
    answers.chain(files).filter_map(leak).collect()
}

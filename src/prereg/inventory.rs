//! Everything that a lock covers.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use pi_eval_runner::backend::McpServer;
use pi_eval_runner::config::{Config, Project};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use walkdir::WalkDir;

use super::digest::{self, Digests};
use super::file_error;
use super::place::Place;
use super::study::{Study, beside};
use crate::Error;
use crate::pipeline::composite;

/// What tools leave in a folder by themselves.
const CLUTTER: [&str; 4] = [".git", ".pi-eval", "__pycache__", ".DS_Store"];
/// A word of a command that ends like this names a script, which must exist to be locked.
const SCRIPT_ENDINGS: [&str; 10] = ["py", "r", "jl", "js", "mjs", "ts", "sh", "rb", "pl", "ps1"];

/// The digests of all that shapes a study.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Inventory {
    /// By path from the plan.
    pub files: Digests,
    /// What has no file of its own: each key of a config in the project file, and the tasks as read.
    pub settings: Digests,
}

impl Inventory {
    /// With `locked`, a file that a command names counts only if it was there then: the rest is output.
    pub fn take(place: &Place, study: &Study, locked: Option<&Self>) -> Result<Self, Error> {
        let mut taker = Taker { place, locked, inventory: Self::default() };
        taker.file(&place.plan)?;
        taker.suite(study)?;
        for config in &study.configs {
            composite::members(config)?.iter().try_for_each(|member| taker.config(member))?;
        }
        let (plan, written) = (&study.plan, &study.plan.written);
        if let Some(words) = &written.analysis {
            let invalid = |message: &str, remedy: &str| plan.invalid(words.span(), message, remedy);
            taker.command(&place.dir, words.get_ref(), &invalid)?;
        }
        for input in &written.inputs {
            let invalid = |message: &str, remedy: &str| plan.invalid(input.span(), message, remedy);
            taker.input(&place.dir.join(input.get_ref()), &invalid)?;
        }
        Ok(taker.inventory)
    }

    /// The locked files that differ now. It reads no plan, so it works however broken they are.
    pub fn changed_files(&self, place: &Place) -> Vec<String> {
        let now =
            |name: &String| Some((name.clone(), digest::of_file(&place.dir.join(name)).ok()?));
        digest::changes(&self.files, &self.files.keys().filter_map(now).collect())
    }

    pub fn changes(&self, now: &Self) -> Vec<String> {
        let files = digest::changes(&self.files, &now.files);
        [files, digest::changes(&self.settings, &now.settings)].concat()
    }
}

/// Makes the error for a fault, from its message and remedy.
type Invalid<'a> = &'a dyn Fn(&str, &str) -> Error;

struct Taker<'a> {
    place: &'a Place,
    locked: Option<&'a Inventory>,
    inventory: Inventory,
}

impl Taker<'_> {
    fn file(&mut self, path: &Path) -> Result<(), Error> {
        let digest = digest::of_file(path).map_err(file_error(path))?;
        self.inventory.files.insert(self.place.name_of(path)?, digest);
        Ok(())
    }

    fn suite(&mut self, study: &Study) -> Result<(), Error> {
        let (suite, named) = (&study.suite, beside(self.place, study.plan.written.suite.get_ref()));
        let sources = BTreeSet::from_iter(suite.tasks.iter().map(|task| &*task.file));
        let sources = Vec::from_iter(sources.into_iter().map(file_of));
        suite.files.iter().try_for_each(|file| self.file(file))?;
        // This stands in for built-in suites, and notices a file that is added to a folder.
        let has_folders = suite.tasks.iter().any(|task| task.workspace().is_some());
        if has_folders || sources.iter().any(|source| *source != named) {
            let categories = suite.tasks.iter().map(|task| (&task.id, &task.category));
            let tasks = digest::json(&(suite.fingerprint(), BTreeSet::from_iter(categories)));
            self.setting("the suite's set of tasks".to_owned(), &tasks);
        }
        let mut programs = BTreeSet::new();
        for task in &suite.tasks {
            let dir = file_of(&task.file).parent().unwrap_or(Path::new(""));
            let invalid = |message: &str, remedy: &str| {
                Error::usage(format!("{}:{}: {message}", task.file, task.line), remedy)
            };
            if let Some(workspace) = task.workspace() {
                workspace.answers.iter().try_for_each(|path| self.input(path, &invalid))?;
                continue;
            }
            for words in grader_commands(&digest::json(task.grader.spec())) {
                if programs.insert((dir, words.clone())) {
                    self.command(dir, &words, &invalid)?;
                }
            }
        }
        Ok(())
    }

    fn config(&mut self, config: &Config) -> Result<(), Error> {
        let own_file = config.file().filter(|file| !file.ends_with(Project::FILE));
        own_file.map_or(Ok(()), |file| self.file(file))?;
        let mut sources = config.made_from().iter().filter(|file| !file.ends_with(Project::FILE));
        sources.try_for_each(|file| self.file(file))?;
        if let Some(parts) = composite::parts(config)? {
            parts.files.iter().try_for_each(|file| self.file(file))?;
            self.setting(format!("the rules of config `{}`", config.name), &parts.built_in.into());
        }
        let Value::Object(settings) = digest::json(&config.settings) else { return Ok(()) };
        for (key, value) in settings.iter().filter(|(_, value)| !value.is_null()) {
            // A shorthand is all in the plan.
            if config.file().is_some() && (own_file.is_none() || !config.made_from().is_empty()) {
                self.setting(format!("`{key}` of config `{}`", config.name), value);
            }
            let invalid = |message: &str, remedy: &str| config.invalid(key, message, remedy);
            let words = words_of(value);
            match &**key {
                "command" => self.command(config.dir(), &words, &invalid)?,
                "instructions" | "settings" => {
                    self.input(&config.path(value.as_str().unwrap_or_default()), &invalid)?
                }
                "examples" => {
                    self.input(&config.path(value["from"].as_str().unwrap_or_default()), &invalid)?
                }
                "mcp" => {
                    for server in value.as_object().into_iter().flat_map(|it| it.values()) {
                        let server = serde_json::from_value::<McpServer>(server.clone());
                        self.command(config.dir(), &server.unwrap_or_default().words(), &invalid)?;
                    }
                }
                "inputs" | "skills" | "extensions" | "plugins" => {
                    let mut paths = words.iter().map(|word| config.path(word));
                    paths.try_for_each(|path| self.input(&path, &invalid))?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn setting(&mut self, name: String, value: &Value) {
        self.inventory.settings.insert(name, digest::of_text(&without_nulls(value).to_string()));
    }

    /// Every file that a command names, except an installed program.
    fn command(&mut self, dir: &Path, words: &[String], invalid: Invalid) -> Result<(), Error> {
        for (index, word) in words.iter().enumerate() {
            let option = word.split_once('=').filter(|_| word.starts_with('-'));
            let word = option.map_or(&**word, |(_, value)| value);
            let path = dir.join(word);
            if is_script(word) && !path.exists() {
                let remedy =
                    "write it before locking; paths are relative to the file that has them";
                return Err(invalid(&format!("there is no script `{word}`"), remedy));
            }
            if index > 0 || !self.is_installed(&path) {
                self.named(&path)?;
            }
        }
        Ok(())
    }

    /// Whether this is a compiled program outside the repository, which each machine has its own of.
    fn is_installed(&self, program: &Path) -> bool {
        let mut start = [0; 2];
        let read = File::open(program).and_then(|mut file| file.read_exact(&mut start));
        let is_outside = program.canonicalize().is_ok_and(|full| !self.place.travels(&full));
        is_outside && read.is_ok() && start != *b"#!"
    }

    /// The file that a word may name.
    fn named(&mut self, path: &Path) -> Result<(), Error> {
        if !path.is_file() {
            return Ok(());
        }
        let name = self.place.name_of(path)?;
        let counts = self.locked.is_none_or(|locked| locked.files.contains_key(&name));
        if counts { self.file(path) } else { Ok(()) }
    }

    /// A file, or all that are below a folder.
    fn input(&mut self, path: &Path, invalid: Invalid) -> Result<(), Error> {
        let Ok(full) = path.canonicalize() else {
            let remedy = "paths are relative to the file that has them";
            return Err(invalid(&format!("there is no input at {}", path.display()), remedy));
        };
        if self.place.dir.starts_with(&full) {
            let message = "an input holds the plan's own folder, which every attempt changes";
            return Err(invalid(message, "list the files and folders that matter, not this one"));
        }
        let wanted = |entry: &walkdir::DirEntry| {
            entry.depth() == 0 || !CLUTTER.iter().any(|name| entry.file_name() == *name)
        };
        for entry in WalkDir::new(path).follow_links(true).into_iter().filter_entry(wanted) {
            let entry = entry.map_err(file_error(path))?;
            if entry.file_type().is_file() {
                self.file(entry.path())?;
            }
        }
        Ok(())
    }
}

fn is_script(word: &str) -> bool {
    let ending = Path::new(word).extension().unwrap_or_default();
    !word.contains(char::is_whitespace)
        && SCRIPT_ENDINGS.iter().any(|e| ending.eq_ignore_ascii_case(e))
}

fn words_of(list: &Value) -> Vec<String> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str).map(str::to_owned).collect()
}

fn grader_commands(spec: &Value) -> Vec<Vec<String>> {
    let parts = spec["graders"].as_array().into_iter().flatten();
    let mut words = words_of(&spec["command"]);
    if let [line] = &words[..] {
        let unquoted = |word: &str| word.trim_matches(['\'', '"']).to_owned();
        words = line.split_whitespace().map(unquoted).collect();
    }
    parts.flat_map(grader_commands).chain((!words.is_empty()).then_some(words)).collect()
}

/// The file that a task came from. A workbook's is given as `FILE[SHEET]`.
fn file_of(source: &str) -> &Path {
    let sheet = source.rsplit_once('[').filter(|_| source.ends_with(']'));
    Path::new(sheet.map_or(source, |(file, _)| file))
}

/// A later version may add optional keys, which must not break an old lock.
fn without_nulls(value: &Value) -> Value {
    let Value::Object(entries) = value else { return value.clone() };
    let set = entries.iter().filter(|(_, value)| !value.is_null());
    let mut kept = Value::from_iter(set.map(|(key, value)| (key.clone(), without_nulls(value))));
    kept.sort_all_objects();
    kept
}

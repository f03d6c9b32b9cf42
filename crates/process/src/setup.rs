//! Runs a tree's set-up command once, and keeps what it made in the user's cache.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use pi_eval_core::file::{cache_folder, replace_file};
use pi_eval_core::secrets::{Scope, redact};
use pi_eval_core::text::clip;

use crate::copy::begin_history;
use crate::installed::path_through;
use crate::tree::{Installed, Setup};
use crate::{Ending, Limits, Ran, Sandbox, Tree, View, mirrors, private, search_path, toolchains};

const VERSION: &str = "v1";
const LIMITS: Limits = Limits { time: Duration::from_secs(3600), memory: 16 << 10 };
/// Installed packages hold on to these by their real paths.
const INTERPRETERS: [&str; 2] = ["python3", "node"];

impl Tree {
    /// This tree, to be prepared by a shell `command`, and worked on with the variables in `env`.
    #[must_use]
    pub fn with_setup(self, command: Option<String>, env: BTreeMap<String, String>) -> Self {
        let setup = command.map(|command| Arc::new(Setup { command, done: OnceLock::new() }));
        Self { setup, env, ..self }
    }

    /// This tree as its set-up leaves it. That runs in the sandbox, with the network, unless it has before.
    pub fn prepared(self: &Arc<Self>) -> io::Result<Arc<Self>> {
        let Some(setup) = &self.setup else { return Ok(self.clone()) };
        let done = setup.done.get_or_init(|| {
            self.prepare(&setup.command).map(Arc::new).map_err(|error| format!("`setup` {error}"))
        });
        done.clone().map_err(io::Error::other)
    }

    /// Where the cache keeps what its set-up made, if that has been asked for.
    pub fn setup_folder(&self) -> Option<PathBuf> {
        let prepared = self.setup.as_ref()?.done.get()?.as_ref().ok()?;
        prepared.installed.as_ref()?.origin.parent().map(Path::to_owned)
    }

    /// `given`, and then its own, in which `$PWD` is `folder` and `$PATH` is the path so far.
    pub(crate) fn variables(
        &self,
        folder: &Path,
        given: BTreeMap<String, OsString>,
    ) -> Vec<(String, OsString)> {
        let path = given.get("PATH").cloned().or_else(search_path).unwrap_or_default();
        let known = [("PWD", folder.to_string_lossy()), ("PATH", path.to_string_lossy())];
        let own = self.env.iter().map(|(name, written)| {
            let filled = known.iter().fold(written.clone(), |text, (name, value)| {
                text.replace(&format!("${{{name}}}"), value).replace(&format!("${name}"), value)
            });
            (name.clone(), filled.into())
        });
        let mut all = given;
        all.extend(own);
        all.into_iter().collect()
    }

    fn prepare(&self, command: &str) -> io::Result<Self> {
        let sandbox =
            Sandbox::find().map_err(|why| io::Error::other(format!("cannot run: {why}")))?;
        let no_room =
            |error| io::Error::other(format!("needs a folder in the user's cache: {error}"));
        let (root, _lock) = self.claim_a_folder(&sandbox).map_err(no_room)?;
        let record = root.join("installed.json");
        let kept = fs::read(&record).ok().and_then(|json| serde_json::from_slice(&json).ok());
        let installed = match kept.filter(Installed::is_whole) {
            Some(installed) => installed,
            None => {
                let made =
                    self.run(command, &sandbox, &root).inspect_err(|_| private::remove(&root))?;
                replace_file(&record, |file| file.write_all(&serde_json::to_vec(&made)?))?;
                made
            }
        };
        let files = Self::read(&installed.origin)?.files;
        let (env, installed) = (self.env.clone(), Some(Arc::new(installed)));
        Ok(Self { files, is_repository: self.is_repository, env, setup: None, installed })
    }

    /// The folder for this set-up, which no other process changes while the lock is held.
    fn claim_a_folder(&self, sandbox: &Sandbox) -> io::Result<(PathBuf, File)> {
        let cache = cache_folder("setups").ok_or_else(|| io::Error::other("HOME is not set"))?;
        fs::create_dir_all(&cache)?;
        let interpreters = INTERPRETERS.map(|name| {
            toolchains::locate(name.as_ref(), Path::new("/")).and_then(fs::canonicalize).ok()
        });
        let key = format!("{:?}", (VERSION, self.digest(), sandbox.is_on(), interpreters));
        let root = cache.canonicalize()?.join(&blake3::hash(key.as_bytes()).to_hex()[..24]);
        let lock = File::create(root.with_extension("lock"))?;
        lock.lock().map(|()| (root, lock))
    }

    fn run(&self, line: &str, sandbox: &Sandbox, root: &Path) -> io::Result<Installed> {
        let (work, private) = (root.join("work"), root.join("private"));
        let home = private.join("user");
        private::remove(root);
        [&work, &home].into_iter().try_for_each(fs::create_dir_all)?;
        self.write(&work)?;
        begin_history(self, &work);

        let mut view = View::system();
        view.allow_network();
        [&work, &home].into_iter().for_each(|folder| view.write(folder));
        let mut command = Command::new("sh");
        command.args(["-ec", &with_a_place_for_pip(line)]).current_dir(&work);
        mirrors::pass_on(&mut command, &mut view, &home);
        let (venv, path) =
            (work.join(".venv"), path_through(&work, [".venv/bin", "node_modules/.bin"]));
        let given = [
            ("PATH", path),
            ("VIRTUAL_ENV", venv.into()),
            ("PYTHONUSERBASE", home.join(".local").into()),
        ];
        command.envs(self.variables(&work, given.map(|(name, it)| (name.to_owned(), it)).into()));

        let ran = sandbox.run(&command, view, &private, "", LIMITS);
        let Ran { ending, output } =
            ran.map_err(|error| io::Error::other(format!("cannot run: {error}")))?;
        match ending {
            Ending::Exited(0) => {}
            Ending::Exited(code) => {
                return Err(io::Error::other(format!(
                    "fails with exit status {code}: {}",
                    cause(&output)
                )));
            }
            Ending::Stopped(limit) => {
                return Err(io::Error::other(format!("was stopped at its limit of {limit}")));
            }
        }
        let _ =
            [private.join("tmp"), home.join(".cache"), home.join(".npm")].map(fs::remove_dir_all);
        Installed::survey(self, work, home)
    }
}

/// The machine's Python is read-only, so pip gets a virtual environment unless the line makes one.
fn with_a_place_for_pip(line: &str) -> String {
    let mut words = line.split(|letter: char| letter.is_whitespace() || ";&|(".contains(letter));
    match words.any(|word| word == "pip" || word == "pip3") && !line.contains("venv") {
        true => format!("python3 -m venv .venv; hash -r\n{line}"),
        false => line.to_owned(),
    }
}

/// The last line that speaks of an error, or else the last of all.
fn cause(output: &str) -> String {
    let line = output.lines().rfind(|line| line.to_lowercase().contains("error"));
    clip(&redact(line.or(output.lines().next_back()).unwrap_or_default(), Scope::Message), 300)
}

//! Counts the oracle's scripts that did not reach an end of their own. Code under test can exit with
//! 0 in the middle of a script that prints nothing.
//!
//! Each watched script adds `+` to a log as it starts, and `-` as it ends.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use pi_eval_grader::Program;
use pi_eval_process::{Tree, WorkingCopy, search_path};

const MOST_LOG_BYTES: u64 = 1 << 20;
const SHELLS: [&str; 3] = ["sh", "bash", "dash"];
const AROUND_A_SHELL_SCRIPT: &str = r#"printf + >>"$PI_EVAL_WATCH/log"
. "$0"
status=$?; printf - >>"$PI_EVAL_WATCH/log"; exit $status"#;
/// Stands first on `PATH`, and takes itself off.
const PYTHON_SHIM: &str = r#"#!/bin/sh
PATH=${PATH%%"${0%/*}:"*}${PATH#*"${0%/*}:"}
exec "${0##*/}" "${0%/*}/../watch.py" "$@"
"#;

/// The folder that holds the watchers and their log.
pub(super) struct Watch(PathBuf);

impl Watch {
    /// Sets up in `private`, to watch the scripts with these file names.
    pub fn new<'a>(private: &Path, scripts: impl Iterator<Item = &'a Path>) -> io::Result<Self> {
        let folder = private.join("watch");
        fs::create_dir_all(folder.join("bin"))?;
        let names = Vec::from_iter(scripts.filter_map(Path::file_name).map(OsStr::to_string_lossy));
        fs::write(folder.join("scripts"), names.join("\n"))?;
        fs::write(folder.join("watch.py"), include_str!("watch.py"))?;
        fs::write(folder.join("watch.cjs"), include_str!("watch.cjs"))?;
        Ok(Self(folder))
    }

    /// The command that runs `program` in `copy`, watched.
    pub fn command(
        &self,
        program: &Program,
        oracle: &Tree,
        copy: &WorkingCopy,
    ) -> io::Result<Command> {
        let mut command =
            Command::new(copy.program(&program.name).unwrap_or_else(|| (&program.name).into()));
        let (variables, copy) = (BTreeMap::from_iter(copy.variables()), copy.path());
        command.envs(&variables);
        let name = Path::new(&program.name).file_name().unwrap_or_default().to_string_lossy();
        let version = name.strip_prefix("python");
        let is_python = version.is_some_and(|it| it.chars().all(|c| c == '.' || c.is_numeric()));
        let mut arguments = program.arguments.clone();
        let first = arguments.first().map_or("", |word| word.trim_start_matches("./")).to_owned();
        if is_python && first != "-m" {
            command.arg(self.0.join("watch.py"));
        } else if name == "go" && first == "test" {
            // Without it, Go says `ok` of a package that exits while it is loaded.
            arguments.insert(1, "-v".to_owned());
        } else if SHELLS.contains(&&*name)
            && oracle.paths().any(|file| file == Path::new(&first))
            && let Some(script) = oracle.text(first.as_ref()).filter(|script| sources(script))
        {
            if let Some(script) = returning(&script) {
                fs::write(copy.join(&first), script)?;
            }
            command.args(["-c", AROUND_A_SHELL_SCRIPT]);
            arguments[0] = format!("./{first}");
        }
        command.args(arguments).current_dir(copy);
        command.env("PI_EVAL_COPY", copy).env("PI_EVAL_WATCH", &self.0);
        let own = variables.get("NODE_OPTIONS").map(|it| it.to_string_lossy()).unwrap_or_default();
        command.env(
            "NODE_OPTIONS",
            format!("--require {:?} {own}", self.0.join("watch.cjs")).trim_end(),
        );
        // Python's own children are likely to be the code under test.
        if cfg!(unix) && !is_python {
            let path = variables.get("PATH").cloned().or_else(search_path).unwrap_or_default();
            command.env("PATH", self.with_shims(&path)?);
        }
        Ok(command)
    }

    fn with_shims(&self, path: &OsStr) -> io::Result<OsString> {
        let shims = self.0.join("bin");
        let is_installed = |name: &&str| env::split_paths(path).any(|it| it.join(name).is_file());
        let names = ["python", "python3"].into_iter().filter(is_installed);
        // A file that we write cannot be run while another thread's new child still has it open.
        let write = r#"for shim; do printf %s "$0" >"$shim"; done; command -p chmod +x "$@""#;
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", write, PYTHON_SHIM]).args(names.map(|name| shims.join(name))).output()?;
        env::join_paths([shims].into_iter().chain(env::split_paths(path))).map_err(io::Error::other)
    }

    /// How many scripts started and did not end by themselves.
    pub fn unfinished(&self) -> usize {
        let (path, mut log) = (self.0.join("log"), Vec::new());
        // The code that ran may have left anything in its place.
        if path.symlink_metadata().is_ok_and(|it| it.is_file()) {
            let _ =
                fs::File::open(path).and_then(|it| it.take(MOST_LOG_BYTES).read_to_end(&mut log));
        }
        let count = |sign| memchr::memchr_iter(sign, &log).count();
        count(b'+').saturating_sub(count(b'-'))
    }
}

/// Whether a shell script loads another into its own process.
fn sources(script: &str) -> bool {
    let mut commands = script.split(['\n', ';', '&']).map(str::trim_start);
    commands.any(|command| command.starts_with(". ") || command.starts_with("source "))
}

/// The script with `return` for the `exit` on its last line, so that its end differs from an early one.
fn returning(script: &str) -> Option<String> {
    let (before, status) = script.trim_end().rsplit_once("\nexit ")?;
    let is_plain = !status.contains('\n') && !script.contains(char::REPLACEMENT_CHARACTER);
    is_plain.then(|| format!("{before}\nreturn {status}\n"))
}

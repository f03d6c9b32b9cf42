//! `command`: the user's own program decides, in a sandbox, as it may run what a model wrote.

use std::path::Path;
use std::{env, fs, io};

use pi_eval_core::{Grade, GraderError};
use pi_eval_process::{Ending, PrivateFolder, Ran, Sandbox, View};

use super::program::{Program, last_words};
use super::{Check, Reply};
use crate::layout;
use crate::spec::{Spec, SpecError};

const DEFAULT_SECONDS: f64 = 30.0;
/// Each file that is shown in a writable folder costs a mount.
const MOST_SHOWN_SINGLY: usize = 100;
const KEY_FILE_DEPTH: usize = 3;

#[derive(Debug)]
pub(super) struct Command {
    program: Program,
    expected: Option<String>,
}

impl Command {
    pub fn new(spec: &Spec) -> Result<Self, SpecError> {
        let expected = spec.expected().map(str::to_owned);
        Ok(Self { program: Program::new(spec, DEFAULT_SECONDS)?, expected })
    }

    fn run(&self, text: &str, dir: &Path) -> io::Result<Ran> {
        let sandbox = Sandbox::find().map_err(io::Error::other)?;
        let (private, scratch) = (PrivateFolder::with(&[])?, PrivateFolder::with(&[])?);
        let (dir, code) = (std::path::absolute(dir)?, private.path().join("code"));
        fs::write(&code, layout::program(text))?;
        let view = self.view(&dir, sandbox.moves_folders().then_some(scratch.path()))?;
        let mut command = std::process::Command::new(&self.program.name);
        command.args(&self.program.arguments).current_dir(dir).env("PI_EVAL_CODE", code);
        command.envs(self.expected.iter().map(|key| ("PI_EVAL_EXPECTED", key)));
        sandbox.run(&command, view, private.path(), text, self.program.limits)
    }

    /// The suite's folder, less hidden files such as `.env`, and the files that the command names.
    /// New files go to `scratch`.
    fn view(&self, dir: &Path, scratch: Option<&Path>) -> io::Result<View> {
        let mut view = View::system();
        let real = dir.canonicalize()?;
        let entries = fs::read_dir(dir)?.map(|entry| Ok(entry?.path()));
        let (hidden, shown): (Vec<_>, Vec<_>) =
            entries.collect::<io::Result<Vec<_>>>()?.into_iter().partition(|path| {
                let name = path.file_name().unwrap_or_default().to_string_lossy();
                name.starts_with('.') && !path.join("pyvenv.cfg").exists()
            });
        // Such a folder holds far more than a suite.
        let is_wide = [env::home_dir(), Some(env::temp_dir())]
            .into_iter()
            .flatten()
            .any(|wide| wide.canonicalize().is_ok_and(|wide| wide.starts_with(&real)));
        let shown = shown.iter().filter(|path| !is_wide || path.is_file());
        match scratch.filter(|_| is_wide || shown.clone().count() <= MOST_SHOWN_SINGLY) {
            Some(scratch) if real.parent().is_some() => view.stand_in(scratch, dir),
            _ if is_wide => {}
            _ => {
                view.read(dir);
                hidden.iter().for_each(|path| view.keep_secret(path));
            }
        }
        shown.take(MOST_SHOWN_SINGLY).for_each(|path| view.read(path));
        let words = self.program.arguments.iter().chain([&self.program.name]);
        for file in words.map(|word| dir.join(word)).filter(|path| path.is_file()) {
            view.read(&file);
            view.read_imports(&file);
        }
        view.keep_key_files_secret(dir, if is_wide { 1 } else { KEY_FILE_DEPTH });
        Ok(view)
    }
}

impl Check for Command {
    fn grade(&self, reply: &Reply<'_>) -> Result<Grade, GraderError> {
        let name = &self.program.name;
        let dir = reply.dir.filter(|dir| !dir.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let run = |text| {
            self.run(text, dir).map_err(|error| {
                let dir = dir.display();
                GraderError::new(format!("cannot run `{name}` in {dir}: {error}; check `command`"))
            })
        };
        let Ran { ending, output } = run(reply.text)?;
        let said = last_words(&output);
        match ending {
            Ending::Exited(0) => Ok(Grade::pass(format!("`{name}` accepts the reply{said}"))),
            Ending::Exited(1) => Ok(Grade::fail(format!("`{name}` rejects the reply{said}"))),
            Ending::Exited(code) => Err(GraderError::new(format!(
                "`{name}` ended with exit status {code}{said}; it must exit with 0 for a pass or \
                 1 for a fail"
            ))),
            // An empty reply shows whether the reply is to blame, or the program.
            Ending::Stopped(limit) if matches!(run("")?.ending, Ending::Exited(_)) => {
                Ok(Grade::fail(format!("`{name}` was stopped at its limit of {limit}")))
            }
            Ending::Stopped(limit) => Err(GraderError::new(format!(
                "`{name}` was stopped at its limit of {limit}, even on an empty reply; correct \
                 it, or raise `timeout` or `memory`"
            ))),
        }
    }

    fn runs_programs(&self) -> bool {
        true
    }
}

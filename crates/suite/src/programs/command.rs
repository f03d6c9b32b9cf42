//! `command`: the user's own program decides.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, fs, io};

use pi_eval_core::grade::excerpt;
use pi_eval_core::{Grade, GraderError};
use pi_eval_grader::{CommandRunner, Grader, Program, PythonTrial, code_in};
use pi_eval_process::{Ending, PrivateFolder, Ran, Sandbox, View};
use serde_json::Value;

use super::{last_words, limits};

/// Each file that is shown in a writable folder costs a mount.
const MOST_SHOWN_SINGLY: usize = 100;
const KEY_FILE_DEPTH: usize = 3;

/// Lets a `command` or `tests` grader run its program, in `dir`. The graders of a loaded suite already can.
pub fn in_sandbox(grader: Grader, dir: &Path) -> Grader {
    if !grader.runs_programs() {
        return grader;
    }
    let dir = if dir.as_os_str().is_empty() { Path::new(".") } else { dir };
    grader.with_runner(Arc::new(Sandboxed { dir: dir.into() }))
}

#[derive(Debug)]
struct Sandboxed {
    dir: PathBuf,
}

impl CommandRunner for Sandboxed {
    fn test(&self, trial: &PythonTrial) -> Result<Grade, GraderError> {
        super::python::test(trial)
    }

    fn grade(
        &self,
        program: &Program,
        reply: &str,
        expected: Option<&str>,
    ) -> Result<Grade, GraderError> {
        let (name, dir) = (&program.name, &self.dir);
        let run = |text| {
            run(program, text, expected, dir).map_err(|error| {
                let dir = dir.display();
                GraderError::new(format!("cannot run `{name}` in {dir}: {error}; check `command`"))
            })
        };
        let Ran { ending, output } = run(reply)?;
        let said = last_words(&output);
        let scored = |grade: Grade| match printed_score(&output) {
            None if program.must_score && grade.passed => Err(GraderError::new(format!(
                "`{name}` printed no score for `threshold`{said}; end with JSON such as {{\"score\": 0.5}}"
            ))),
            None => Ok(grade),
            Some(printed) => match printed.as_f64().filter(|score| (0.0..=1.0).contains(score)) {
                Some(score) => Ok(Grade {
                    score,
                    detail: format!("`{name}` scores the reply {score}"),
                    ..grade
                }),
                None => Err(GraderError::new(format!(
                    "`{name}` printed the score {}; it must be a number from 0 to 1, in JSON such as {{\"score\": 0.5}}",
                    excerpt(&printed.to_string())
                ))),
            },
        };
        match ending {
            Ending::Exited(0) => scored(Grade::pass(format!("`{name}` accepts the reply{said}"))),
            Ending::Exited(1) => scored(Grade::fail(format!("`{name}` rejects the reply{said}"))),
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
}

/// The `score` of the JSON object with which the output ends, if it ends with one. Where that names a
/// score and cannot be read, as a Python `dict` cannot, it stands for the score, so that no reply passes.
fn printed_score(output: &str) -> Option<Value> {
    let last = output[output.rfind("\n{").map_or(0, |at| at + 1)..].trim();
    let read = serde_json::from_str::<Value>(last).ok();
    let names_one = || {
        let names = |quoted| last.to_lowercase().contains(quoted);
        last.starts_with('{') && last.ends_with('}') && (names("'score'") || names("\"score\""))
    };
    match read {
        Some(Value::Object(fields)) => {
            fields.into_iter().find(|(name, _)| name.eq_ignore_ascii_case("score")).map(|it| it.1)
        }
        _ => names_one().then(|| last.into()),
    }
}

fn run(program: &Program, text: &str, expected: Option<&str>, dir: &Path) -> io::Result<Ran> {
    let sandbox = Sandbox::find().map_err(io::Error::other)?;
    let (private, scratch) = (PrivateFolder::with(&[])?, PrivateFolder::with(&[])?);
    // The folder that a `..` steps out of is not in the sandbox.
    let steps_out = dir.components().any(|part| part == std::path::Component::ParentDir);
    let dir = if steps_out { dir.canonicalize()? } else { std::path::absolute(dir)? };
    let code = private.path().join("code");
    fs::write(&code, &*code_in(text))?;
    let view = view(program, &dir, sandbox.moves_folders().then_some(scratch.path()))?;
    let mut command = std::process::Command::new(&program.name);
    command.args(&program.arguments).current_dir(dir).env("PI_EVAL_CODE", code);
    command.envs(expected.map(|key| ("PI_EVAL_EXPECTED", key)));
    sandbox.run(&command, view, private.path(), text, limits(program))
}

/// The suite's folder, less hidden files such as `.env`, and the files that the command names.
/// New files go to `scratch`.
fn view(program: &Program, dir: &Path, scratch: Option<&Path>) -> io::Result<View> {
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
    let words = program.arguments.iter().chain([&program.name]);
    for file in words.map(|word| dir.join(word)).filter(|path| path.is_file()) {
        view.read(&file);
        view.read_imports(&file);
    }
    view.keep_key_files_secret(dir, if is_wide { 1 } else { KEY_FILE_DEPTH });
    Ok(view)
}

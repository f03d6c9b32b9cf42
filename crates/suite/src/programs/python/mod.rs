//! `tests`: runs Python code and its tests in the sandbox.
//!
//! Starting Python takes far longer than most tests. So a trial first runs in a fork of a Python that
//! is kept, where the kernel lets it compute and read but ends it at any call that could leave a trace.
//! Code that ends there without a verdict is run again, in a sandbox of its own.

mod filter;

use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufRead, BufReader, Write};
use std::process::{ChildStdin, ChildStdout, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use pi_eval_core::grade::excerpt;
use pi_eval_core::{Grade, GraderError};
use pi_eval_grader::{Allowance, PythonTrial};
use pi_eval_process::{Ending, Group, Limits, PrivateFolder, Sandbox, View};
use serde_json::json;

use super::last_words;

const DRIVER: &str = include_str!("driver.py");

static IDLE: Mutex<Vec<Server>> = Mutex::new(Vec::new());
static CANNOT_SERVE: AtomicBool = AtomicBool::new(false);

pub(super) fn test(trial: &PythonTrial) -> Result<Grade, GraderError> {
    run(trial).map_err(|error| {
        GraderError::new(format!(
            "cannot run the tests with `python3`: {error}; it must be Python 3.8 or later, on PATH"
        ))
    })
}

fn run(trial: &PythonTrial) -> io::Result<Grade> {
    let Allowance { time, memory } = trial.allowance;
    let sandbox = Sandbox::find().map_err(io::Error::other)?;
    let token = format!("{:016x}", RandomState::new().hash_one(0));
    let job = json!({"token": token, "readings": trial.readings, "tests": trial.tests}).to_string();
    let stopped =
        |limit: &str| Grade::fail(format!("the code was stopped at its limit of {limit}"));
    match forked(&sandbox, &job, trial.allowance) {
        Some(None) => return Ok(stopped(&format!("{} s", time.as_secs_f64()))),
        Some(Some(said)) if let Some(grade) = verdict(&said, &token) => return Ok(grade),
        _ => {}
    }
    let alone = |job: &str| {
        let private = PrivateFolder::with(&[])?;
        sandbox.run(&python(), View::system(), private.path(), job, Limits { time, memory })
    };
    let ran = alone(&job)?;
    if let Some(grade) = verdict(&ran.output, &token) {
        return Ok(grade);
    }
    // A trial with nothing in it shows whether the code is to blame, or Python.
    let empty = alone(&json!({"token": token, "readings": [[]], "tests": ""}).to_string())?;
    match (verdict(&empty.output, &token), ran.ending) {
        (None, _) => {
            Err(io::Error::other(format!("it does not start{}", last_words(&empty.output))))
        }
        (_, Ending::Stopped(limit)) => Ok(stopped(&limit)),
        (_, Ending::Exited(_)) => {
            Ok(Grade::fail("the code ended the program before its tests did"))
        }
    }
}

fn verdict(said: &str, token: &str) -> Option<Grade> {
    let line = said.lines().find_map(|line| line.strip_prefix(token))?;
    Some(match line.strip_prefix(" failed ") {
        Some(fault) => Grade::fail(excerpt(fault)),
        None => Grade::new(line == " passed", "the code passes its tests"),
    })
}

/// With a fixed hash seed, code that depends on the order of a set gets the same grade each time.
fn python() -> Command {
    let mut command = Command::new("python3");
    command.args(["-B", "-W", "ignore", "-c", DRIVER]).env("PYTHONHASHSEED", "0");
    command
}

/// What a fork wrote, which is `None` if its time ran out; or nothing if there can be no fork.
fn forked(sandbox: &Sandbox, job: &str, allowance: Allowance) -> Option<Option<String>> {
    let idle = || IDLE.lock().unwrap_or_else(PoisonError::into_inner);
    // After a fork, those that are kept are the parent's, and so are theirs to end.
    idle().extract_if(.., |server| server.owner != std::process::id()).for_each(std::mem::forget);
    let kept = idle().pop();
    let is_new = kept.is_none();
    let mut server = kept.or_else(|| Server::start(sandbox))?;
    let Ok(said) = server.ask(job, allowance) else {
        CANNOT_SERVE.fetch_or(is_new, Relaxed);
        return None;
    };
    // A fork that ran out of time may not have read all of its trial.
    idle().extend(said.is_some().then_some(server));
    Some(said)
}

/// A Python in a sandbox, which forks for each trial. It ends when its input does.
struct Server {
    owner: u32,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    _group: Group,
    _private: PrivateFolder,
}

impl Server {
    fn start(sandbox: &Sandbox) -> Option<Server> {
        let mut command = python();
        command.arg(filter::in_hex().filter(|_| !CANNOT_SERVE.load(Relaxed))?);
        let private = PrivateFolder::with(&[]).ok()?;
        let mut command = sandbox.confine(&command, View::system(), private.path()).ok()?;
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut group = Group::spawn(command).ok()?;
        let (input, output) = (group.stdin()?, BufReader::new(group.stdout()?));
        Some(Server { owner: std::process::id(), input, output, _group: group, _private: private })
    }

    fn ask(
        &mut self,
        job: &str,
        Allowance { time, memory }: Allowance,
    ) -> io::Result<Option<String>> {
        let frame = format!("{:16}{:16}{memory:16}{job}", job.len(), time.as_millis());
        self.input.write_all(frame.as_bytes())?;
        let mut line = String::new();
        self.output.read_line(&mut line)?;
        Ok(serde_json::from_str(&line)?)
    }
}

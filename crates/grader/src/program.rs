//! Graders that run a program. This crate reads their settings, and is handed the means to run it.

use std::any::Any;
use std::fmt::Debug;
use std::time::Duration;

use pi_eval_core::{Grade, GraderError};
use regex::{Regex, RegexBuilder};

use crate::response::Examples;
use crate::spec::{Spec, SpecError};

const ORACLE_SECONDS: f64 = 60.0;
const MAX_SECONDS: f64 = 86_400.0;
const DEFAULT_MIB: f64 = 2048.0;
const MAX_MIB: f64 = 1_048_576.0;

/// Runs the programs of `command` and `tests` graders.
pub trait CommandRunner: Debug + Send + Sync {
    /// What `program` makes of `reply`. `expected` is the task's key.
    fn grade(
        &self,
        program: &Program,
        reply: &str,
        expected: Option<&str>,
    ) -> Result<Grade, GraderError>;

    /// Whether Python code passes its tests.
    fn test(&self, trial: &PythonTrial) -> Result<Grade, GraderError>;
}

/// A reply's Python code, and its tests.
#[derive(Debug)]
pub struct PythonTrial<'a> {
    /// Ways to read the reply, each a list of pieces to run in turn. The first that compiles is meant.
    pub readings: Vec<Vec<String>>,
    /// What runs after it, and raises if the code is wrong.
    pub tests: &'a str,
    /// What both may use.
    pub allowance: Allowance,
}

/// A grader's `timeout` and `memory`.
#[derive(Clone, Copy, Debug)]
pub struct Allowance {
    /// How long a program may run.
    pub time: Duration,
    /// What it may hold, in MiB.
    pub memory: u64,
}

impl Allowance {
    pub(crate) fn new(spec: &Spec, default_seconds: f64) -> Result<Self, SpecError> {
        let amount = |field: &str, default: f64, most: f64, unit: &str| {
            let amount = spec.number(field).map_or(default, |amount| amount.to_f64());
            let remedy = format!("give a number of {unit} above 0 and at most {most}");
            let error = SpecError::new(field, format!("`{field}` is {amount}"), remedy);
            Some(amount).filter(|amount| *amount > 0.0 && *amount <= most).ok_or(error)
        };

        Ok(Self {
            time: Duration::from_secs_f64(amount(
                "timeout",
                default_seconds,
                MAX_SECONDS,
                "seconds",
            )?),
            memory: amount("memory", DEFAULT_MIB, MAX_MIB, "MiB")?.ceil() as u64,
        })
    }
}

/// Hidden tests, for which a reply is a patch.
pub trait Oracle: Any + Debug + Send + Sync {
    /// Tests the folder that `patch` makes.
    fn grade(&self, patch: &str) -> Result<Grade, GraderError>;

    /// Patches with which to prove the tests.
    fn examples(&self) -> Examples;
}

/// A grader's `command`, `timeout` and `memory`.
#[derive(Debug)]
pub struct Program {
    /// The first word.
    pub name: String,
    /// The other words.
    pub arguments: Vec<String>,
    /// How long it may run.
    pub time: Duration,
    /// What it may hold, in MiB.
    pub memory: u64,
    /// Whether it has a `threshold`, and so must print a score.
    pub must_score: bool,
}

impl Program {
    /// Reads those fields.
    pub fn new(spec: &Spec, default_seconds: f64) -> Result<Self, SpecError> {
        let words = match spec.list("command") {
            [line] => shlex::split(line).ok_or_else(|| {
                SpecError::new(
                    "command",
                    "`command` has an unclosed quote",
                    "write it as a list: [\"program\", \"argument\"]",
                )
            })?,
            words => words.to_vec(),
        };
        let (name, arguments) = words.split_first().ok_or_else(|| spec.missing("command"))?;
        let Allowance { time, memory } = Allowance::new(spec, default_seconds)?;
        let must_score = spec.number("threshold").is_some();
        Ok(Self { name: name.clone(), arguments: arguments.to_vec(), time, memory, must_score })
    }
}

/// The fields of an `oracle` grader.
#[derive(Debug)]
pub struct OracleSettings {
    /// What runs the tests.
    pub program: Program,
    /// `command`, as written.
    pub command: Vec<String>,
    /// What the output of a whole run matches.
    pub finished: Option<Regex>,
    /// The paths in which changes are undone.
    pub protect: Vec<String>,
    /// The paths in which changes are kept.
    pub editable: Vec<String>,
}

impl OracleSettings {
    pub(crate) fn new(spec: &Spec) -> Result<Self, SpecError> {
        spec.checked_name()?;
        let mut program = Program::new(spec, ORACLE_SECONDS)?;
        if let [line] = spec.list("command")
            && (line.contains(['&', '|', ';', '<', '>', '$', '*', '\n'])
                || program.name.contains('='))
        {
            (program.name, program.arguments) = ("sh".into(), vec!["-ec".into(), line.clone()]);
        }
        let finished = spec.text("finished").map(|pattern| {
            RegexBuilder::new(pattern).multi_line(true).build().map_err(|error| {
                let message = format!("`finished` is not a regular expression: {error}");
                SpecError::new("finished", message, "put a backslash before brackets and dots")
            })
        });
        let [command, protect, editable] =
            ["command", "protect", "editable"].map(|field| spec.list(field).to_vec());
        Ok(Self { program, command, finished: finished.transpose()?, protect, editable })
    }
}

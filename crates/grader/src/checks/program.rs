//! What the graders that run a program share: its words, its limits and its last line.

use std::time::Duration;

use pi_eval_core::grade::excerpt;
use pi_eval_process::Limits;

use crate::spec::{Spec, SpecError};

const MAX_SECONDS: f64 = 86_400.0;
const DEFAULT_MIB: f64 = 2048.0;
const MAX_MIB: f64 = 1_048_576.0;

#[derive(Debug)]
pub(super) struct Program {
    pub name: String,
    pub arguments: Vec<String>,
    pub limits: Limits,
}

impl Program {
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
        let amount = |field: &str, default: f64, most: f64, unit: &str| {
            let amount = spec.number(field).map_or(default, |amount| amount.to_f64());
            let remedy = format!("give a number of {unit} above 0 and at most {most}");
            let error = SpecError::new(field, format!("`{field}` is {amount}"), remedy);
            Some(amount).filter(|amount| *amount > 0.0 && *amount <= most).ok_or(error)
        };
        let limits = Limits {
            time: Duration::from_secs_f64(amount(
                "timeout",
                default_seconds,
                MAX_SECONDS,
                "seconds",
            )?),
            memory: amount("memory", DEFAULT_MIB, MAX_MIB, "MiB")?.ceil() as u64,
        };
        Ok(Self { name: name.clone(), arguments: arguments.to_vec(), limits })
    }
}

/// The last line of `output` after a colon, or nothing.
pub(super) fn last_words(output: &str) -> String {
    let line = output.trim_end().lines().next_back();
    line.map(|line| format!(": {}", excerpt(line.trim()))).unwrap_or_default()
}

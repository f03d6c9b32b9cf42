//! The `[review]` table of a project file.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The review loop's settings. They are frozen when a loop starts.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReviewSettings {
    /// The config that reviews. The default is an installed agent CLI.
    pub reviewer: Option<String>,
    /// Commands that must pass before the reviewer is asked.
    pub checks: Option<Vec<CheckCommand>>,
    /// The most lines in a change that is skipped. The default is 10.
    pub skip_lines: Option<usize>,
    /// The most paths in a change that is skipped. The default is 2.
    pub skip_paths: Option<usize>,
    /// Patterns of risky paths, in place of the built-in ones.
    pub risky: Option<Vec<String>>,
    /// The cap on rounds. The default is 5.
    pub rounds: Option<usize>,
    /// How far productive rounds extend the cap. The default is 10.
    pub max_rounds: Option<usize>,
    /// How often in a row an author that makes no progress is sent back. The default is 15.
    pub reminders: Option<usize>,
    /// The most bytes of a change in one prompt. The default is 200000.
    pub part_bytes: Option<usize>,
    /// Seconds that one stop may take. The default is 1800.
    pub timeout: Option<u64>,
}

/// A command that passes by exiting with 0.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a line for the shell, or a list of a program and its arguments")]
pub enum CheckCommand {
    /// A line for the shell.
    Line(String),
    /// A program and its arguments.
    Words(Vec<String>),
}

impl fmt::Display for CheckCommand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Line(line) => f.write_str(line),
            Self::Words(words) => f.write_str(&words.join(" ")),
        }
    }
}

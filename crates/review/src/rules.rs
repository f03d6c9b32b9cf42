//! The numbers and paths that steer a loop.

use glob::{MatchOptions, Pattern};
use serde::{Deserialize, Serialize};

/// Paths in which a small change can do great harm.
const RISKY: &str = "auth auth[!o]* authori[sz]* *[._-]auth *[._-]auth[!o]* oauth* *login* \
    *security* *crypto* *secret* *credential* *password* *permission* *payment* *billing* \
    migration* migrate *.sql .env* *.env *.pem *.key .github .gitlab-ci.yml .circleci .ci \
    Jenkinsfile Dockerfile* *compose.y*ml *.tf Cargo.toml package.json pyproject.toml \
    requirements*.txt go.mod Gemfile pi-eval.toml .gitmodules .claude .codex .gemini .pi";

/// What steers a loop. It is frozen when the loop starts.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rules {
    /// The most lines, added and removed, in a change that is skipped.
    pub skip_lines: usize,
    /// The most paths in a change that is skipped.
    pub skip_paths: usize,
    /// Patterns of paths that are never skipped, and that call for a sweep.
    pub risky: Vec<String>,
    /// The cap on rounds.
    pub rounds: usize,
    /// How far productive rounds extend the cap.
    pub max_rounds: usize,
    /// How often in a row an author that makes no progress is sent back.
    pub reminders: usize,
    /// The most bytes of a change in one prompt.
    pub part_bytes: usize,
    /// Seconds that one stop may take, checks and calls together.
    pub timeout: u64,
}

impl Default for Rules {
    fn default() -> Self {
        Self {
            skip_lines: 10,
            skip_paths: 2,
            risky: RISKY.split_whitespace().map(str::to_owned).collect(),
            rounds: 5,
            max_rounds: 10,
            reminders: 15,
            part_bytes: 200_000,
            timeout: 1800,
        }
    }
}

impl Rules {
    /// Whether any of these paths is risky. As in `.gitignore`, a pattern with no slash inside is
    /// tried on every name in a path, and one that matches a folder covers all below it.
    pub fn has_risky<'a>(&self, mut paths: impl Iterator<Item = &'a str>) -> bool {
        let options = MatchOptions {
            case_sensitive: false,
            require_literal_separator: true,
            require_literal_leading_dot: false,
        };
        let compile = |written: &String| {
            let written = written.trim_end_matches('/');
            let anchored = written.trim_start_matches("./").trim_start_matches('/');
            Some((Pattern::new(anchored).ok()?, written.contains('/')))
        };
        let patterns = Vec::from_iter(self.risky.iter().filter_map(compile));
        paths.any(|path| {
            let folders = path.match_indices('/').map(|(at, _)| &path[..at]);
            folders.chain([path]).any(|path| {
                let name = path.rsplit('/').next().unwrap_or(path);
                patterns.iter().any(|(pattern, is_anchored)| {
                    pattern.matches_with(if *is_anchored { path } else { name }, options)
                })
            })
        })
    }
}

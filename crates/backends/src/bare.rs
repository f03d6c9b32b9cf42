//! An agent CLI that is named with no config.

use std::path::Path;

use pi_eval_core::Error;
use pi_eval_core::text::suggest;

use crate::settings::{Config, Project, Settings};

/// The names that [`bare_cli`] takes.
const BARE_CLIS: [&str; 4] = ["codex", "claude-code", "gemini-cli", "pi"];

/// The agent CLI with this name, on its own default model and the user's login, with no tools or
/// hooks. It suits no side of a comparison, whose label must say what ran.
pub fn bare_cli(name: &str) -> Option<Config> {
    let settings = match name {
        "codex" => Settings::Codex(Default::default()),
        "claude-code" => Settings::ClaudeCode(Default::default()),
        "gemini-cli" => Settings::GeminiCli(Default::default()),
        "pi" => Settings::Pi(Default::default()),
        _ => return None,
    };
    Some(Config::new(name, settings).with_runtime_model())
}

/// The config that `name` stands for as seen from `dir`, or else the agent CLI of that name.
pub fn config_or_cli(name: &str, project: Option<&Project>, dir: &Path) -> Result<Config, Error> {
    Config::named(name, project, dir)?.or_else(|| bare_cli(name)).ok_or_else(|| {
        let names = project.iter().flat_map(|it| &it.configs).map(|it| it.name.as_str());
        let remedy = match suggest(name, names.chain(BARE_CLIS)) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None => "give a name from pi-eval.toml, a .toml file, provider/model:thinking or an \
                     agent CLI such as codex"
                .into(),
        };
        Error::usage(format!("`{name}` names no config"), remedy)
    })
}

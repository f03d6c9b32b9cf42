//! An agent CLI that is named with no config.

use crate::settings::{Config, Settings};

/// The names that [`bare_cli`] takes.
pub const BARE_CLIS: [&str; 4] = ["codex", "claude-code", "gemini-cli", "pi"];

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

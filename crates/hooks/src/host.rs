//! The programs that call hooks.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// A program that calls `pi-eval hook`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Host {
    /// Anthropic's Claude Code.
    ClaudeCode,
    /// OpenAI's Codex.
    Codex,
    /// Google's Gemini CLI.
    GeminiCli,
    /// pi, through an extension.
    Pi,
    /// Git's own hooks.
    Git,
}

impl Host {
    /// Every host.
    pub const ALL: [Self; 5] =
        [Self::ClaudeCode, Self::Codex, Self::GeminiCli, Self::Pi, Self::Git];

    /// The name that users type.
    pub fn name(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude-code",
            Self::Codex => "codex",
            Self::GeminiCli => "gemini-cli",
            Self::Pi => "pi",
            Self::Git => "git",
        }
    }

    /// The host with this name.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|host| host.name() == name)
    }

    /// The agent host whose program has this name.
    pub fn of_program(name: &str) -> Option<Self> {
        match name {
            "claude" => Some(Self::ClaudeCode),
            "codex" => Some(Self::Codex),
            "gemini" => Some(Self::GeminiCli),
            "pi" => Some(Self::Pi),
            _ => None,
        }
    }

    /// The host whose agent started this process, if one did.
    pub fn of_this_shell() -> Option<Self> {
        Self::ALL.into_iter().find(|host| host.mark_in(variable).is_some())
    }

    /// The session whose agent started this process, where the host says.
    pub fn session_of_this_shell(self) -> Option<String> {
        self.mark_in(variable).flatten()
    }

    /// Some if the variables are those of this host's agent, with its session where the host says.
    pub fn mark_in(self, variable: impl Fn(&str) -> Option<String>) -> Option<Option<String>> {
        let mut names = self.shell_variables().iter();
        let session = names.clone().filter(|it| it.ends_with("_ID")).find_map(|it| variable(it));
        names.any(|name| variable(name).is_some()).then_some(session)
    }

    /// The variables that the host sets for the commands of its agent.
    pub(crate) fn shell_variables(self) -> &'static [&'static str] {
        match self {
            Self::ClaudeCode => &["CLAUDECODE", "CLAUDE_CODE_SESSION_ID"],
            Self::Codex => &["CODEX_THREAD_ID"],
            Self::GeminiCli => &["GEMINI_CLI"],
            Self::Pi => &["PI_CODING_AGENT", "PI_SESSION_ID"],
            Self::Git => &[],
        }
    }

    /// The name of the folder that holds a project's settings for this host.
    pub(crate) fn project_folder(self) -> &'static str {
        match self {
            Self::ClaudeCode => ".claude",
            Self::Codex => ".codex",
            Self::GeminiCli => ".gemini",
            Self::Pi => ".pi",
            Self::Git => ".git",
        }
    }

    /// The folder of the user's own settings for this host.
    pub fn user_folder(self) -> Option<PathBuf> {
        let set = |name| variable(name).map(PathBuf::from);
        let in_home = |name| std::env::home_dir().map(|home| home.join(name));
        match self {
            Self::ClaudeCode => set("CLAUDE_CONFIG_DIR").or_else(|| in_home(".claude")),
            Self::Codex => set("CODEX_HOME").or_else(|| in_home(".codex")),
            Self::GeminiCli => {
                Some(set("GEMINI_CLI_HOME").or_else(std::env::home_dir)?.join(".gemini"))
            }
            Self::Pi => set("PI_CODING_AGENT_DIR").or_else(|| in_home(".pi/agent")),
            Self::Git => None,
        }
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// An environment variable that is set and not empty.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

//! Whether an agent used what its config gave it.

use serde::{Deserialize, Serialize};

/// How often one reply invoked a skill or an MCP tool.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Use {
    /// Which of the two it is.
    pub kind: Aid,
    /// A skill's name, or `server.tool`.
    pub name: String,
    /// The calls that invoked it.
    pub calls: usize,
}

/// Something that an agent has, and may or may not use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Aid {
    /// A skill.
    Skill,
    /// A tool of an MCP server.
    McpTool,
}

impl Use {
    /// Whether `name` is its own, or its server's. Some CLIs write `_` for `-`.
    pub fn answers_to(&self, name: &str) -> bool {
        let [own, name] = [&*self.name, name].map(|it| it.replace('-', "_"));
        own == name
            || self.kind == Aid::McpTool
                && own.split_once('.').is_some_and(|(server, _)| server == name)
    }
}

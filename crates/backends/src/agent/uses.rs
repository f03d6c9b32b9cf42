//! Counts how often a reply invoked each skill and MCP tool that the model was offered.

use pi_eval_core::{Aid, ToolUse, Turn, Use};
use serde_json::Value;

use super::kit::Skill;

/// What preflight saw in the request.
#[derive(Debug, Default)]
pub(crate) struct Offer {
    pub skills: Vec<Skill>,
    /// Each MCP tool's name in calls, and its `server.tool`.
    pub tools: Vec<(String, String)>,
}

impl Offer {
    /// `skill_tool` is the CLI's tool for opening a skill. Reading its file counts too.
    pub fn uses(&self, turns: &[Turn], skill_tool: Option<&str>) -> Vec<Use> {
        let failed = Vec::from_iter(turns.iter().filter_map(|turn| match turn {
            Turn::Tool(result) if result.is_error => Some(&result.id),
            _ => None,
        }));
        let calls = turns.iter().flat_map(|turn| match turn {
            Turn::Assistant { calls, .. } => &calls[..],
            _ => &[],
        });
        let opens = |skill: &Skill, call: &ToolUse| {
            let fields = call.arguments.as_object().into_iter().flat_map(|it| it.values());
            let mut texts = fields.filter_map(Value::as_str);
            let is_name = |text: &str| {
                text.rsplit([':', '/'])
                    .next()
                    .is_some_and(|it| skill.names().contains(&it.to_owned()))
            };
            match Some(&*call.name) == skill_tool {
                _ if failed.contains(&&call.id) => false,
                true => ["skill", "name"]
                    .iter()
                    .filter_map(|key| call.arguments[key].as_str())
                    .any(is_name),
                false => texts.any(|text| skill.is_named_in(text)),
            }
        };
        let skills = self.skills.iter().map(|skill| Use {
            kind: Aid::Skill,
            name: skill.name.clone(),
            calls: calls.clone().filter(|call| opens(skill, call)).count(),
        });
        let tools = self.tools.iter().map(|(called, name)| Use {
            kind: Aid::McpTool,
            name: name.clone(),
            calls: calls.clone().filter(|call| call.name == *called).count(),
        });
        skills.chain(tools).collect()
    }
}

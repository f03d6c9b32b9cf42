//! The claims of a config that need evidence.

use pi_eval_core::Thinking;
use pi_eval_core::evidence::Check;
use serde::{Deserialize, Serialize};

use crate::keys::{Claims, ToolSetting};

/// What the chat templates of open models, such as SmolLM3's and Qwen3's, take as an order.
const THINKING_SWITCHES: [&str; 3] = ["/no_think", "/nothink", "detailed thinking off"];
/// The vendors' own models, for which those are only text.
const WITHOUT_SWITCHES: [&str; 7] = ["claude", "gemini", "gpt-5", "gpt-6", "o1", "o3", "o4"];
/// Names that vendors document as standing for another.
const ALIASES: [(&str, &str); 1] = [("gpt-5.6", "gpt-5.6-sol")];

/// What a config says runs.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Label {
    /// The model.
    pub model: Option<String>,
    /// Other names that the model may answer under.
    pub served_as: Vec<String>,
    /// The thinking level.
    pub thinking: Option<Thinking>,
    /// The names of the tools, sorted.
    pub tools: Option<Vec<String>>,
    /// Whether the user accepts claims for which there is no evidence.
    pub allow_unverified: bool,
}

impl Label {
    /// The label that these claims make.
    pub fn of(claims: &Claims) -> Self {
        let name = |tool: &ToolSetting| match tool {
            ToolSetting::Name(name) => name.clone(),
            ToolSetting::Definition(tool) => tool.name.clone(),
        };
        let mut tools: Option<Vec<_>> = claims.tools.as_ref().map(|t| t.iter().map(name).collect());
        tools.iter_mut().for_each(|names| names.sort());
        Self {
            model: claims.model.clone(),
            served_as: claims.served_as.clone().unwrap_or_default(),
            thinking: claims.thinking,
            tools,
            allow_unverified: claims.allow_unverified.unwrap_or(false),
        }
    }

    /// An `unverified` check for each claim, for a source of replies that can show none of them.
    pub fn unverifiable(&self, why: &str) -> Vec<Check> {
        [
            ("model", self.model.clone()),
            ("thinking", self.thinking.map(|level| level.to_string())),
            ("tools", self.tools.as_deref().map(Self::list)),
        ]
        .into_iter()
        .filter_map(|(setting, asked)| Some(Check::unverified(setting, asked?, why)))
        .collect()
    }

    /// Whether both name one model, level and set of tools.
    pub fn claims_the_same(&self, other: &Self) -> bool {
        (&self.model, self.thinking, &self.tools) == (&other.model, other.thinking, &other.tools)
    }

    /// Names as reports show them.
    pub fn list(names: &[String]) -> String {
        if names.is_empty() { "none".to_owned() } else { names.join(", ") }
    }

    /// The check that fails, if this text of a prompt can switch off the thinking that is claimed.
    pub fn overruled_by(&self, text: &str, whose: impl Fn() -> String) -> Option<Check> {
        let level = self.thinking.filter(|level| *level != Thinking::Off)?;
        let switch = THINKING_SWITCHES.into_iter().find(|switch| text.contains(switch))?;
        let model = self.model.as_deref().unwrap_or_default().to_ascii_lowercase();
        let model = model.rsplit('/').next().unwrap_or_default();
        let has_no_switch = WITHOUT_SWITCHES.iter().any(|start| model.starts_with(start));
        let found = format!("{} says `{switch}`, which many models obey over the request", whose());
        let remedy = "take that out, or leave `thinking` unset";
        (!has_no_switch).then(|| Check::mismatch("thinking", level, found, remedy))
    }

    /// Whether a reply from the model called `served` is a reply from the labelled model.
    pub fn admits_model(&self, served: &str) -> bool {
        let mut names = self.model.iter().chain(&self.served_as);
        self.model.is_none() || names.any(|asked| is_same_model(asked, served))
    }
}

/// The exact name, or that name with a version. Never a bare prefix: `gpt-5` is not `gpt-5-mini`.
fn is_same_model(asked: &str, served: &str) -> bool {
    if asked == served {
        return true;
    }
    let (asked, served) = (asked.to_ascii_lowercase(), served.to_ascii_lowercase());
    // Claude Code marks a long context with `[1m]`, and takes a family's name for its newest model.
    let (asked, served) = (asked.trim_end_matches("[1m]"), served.trim_end_matches("[1m]"));
    if ["fable", "opus", "sonnet", "haiku"].contains(&asked) {
        return served.starts_with(&format!("claude-{asked}-"));
    }
    let matches = |asked: &str, served: &str| {
        let documented = ALIASES.iter().find(|(alias, _)| *alias == asked).map(|(_, name)| *name);
        let newest = asked.strip_suffix("-latest");
        let first = asked.strip_suffix("-0").filter(|_| asked.starts_with("claude-"));
        let mut names = [Some(asked), documented, newest, first].into_iter().flatten();
        // `gemini-flash-latest` is the newest `gemini-N-flash`.
        let unnumbered = served
            .split('-')
            .filter(|part| !part.starts_with(char::is_numeric) && *part != "preview");
        names.any(|name| served.strip_prefix(name).is_some_and(is_version_suffix))
            || newest.is_some_and(|family| {
                family.starts_with("gemini-") && unnumbered.eq(family.split('-'))
            })
    };
    // Gateways add or drop a vendor's name. Two different vendors' names are two models.
    matches(asked, served)
        || asked.split_once('/').is_some_and(|(_, bare)| matches(bare, served))
        || served.split_once('/').is_some_and(|(_, bare)| matches(asked, bare))
}

/// A model's name without the date or the revision of a snapshot.
pub fn without_version(model: &str) -> &str {
    let fits =
        |(byte, shape): (u8, u8)| if shape == b'9' { byte.is_ascii_digit() } else { byte == shape };
    let strip = |shape: &str| {
        let (name, end) = model.split_at_checked(model.len().checked_sub(shape.len())?)?;
        end.bytes().zip(shape.bytes()).all(fits).then_some(name)
    };
    ["-9999-99-99", "-99999999", "@99999999", "-999"].into_iter().find_map(strip).unwrap_or(model)
}

fn is_version_suffix(suffix: &str) -> bool {
    let shape: String = suffix.chars().map(|c| if c.is_ascii_digit() { '9' } else { c }).collect();
    ["", ":latest", "-9999-99-99", "-99999999", "@99999999", "-9999", "-999"].contains(&&*shape)
}

#[cfg(test)]
mod tests {
    use super::is_same_model;

    #[test]
    fn a_dated_snapshot_is_the_model_and_a_relative_is_not() {
        for served in ["gpt-5", "GPT-5", "gpt-5-2025-08-07", "openai/gpt-5", "gpt-5-0613"] {
            assert!(is_same_model("gpt-5", served), "{served}");
        }
        for served in ["gpt-5-mini", "gpt-5.1", "gpt-5-1", "gpt-5-mini-2025-08-07", "gpt", ""] {
            assert!(!is_same_model("gpt-5", served), "{served}");
        }
        assert!(is_same_model("openrouter/meta/llama", "meta/llama"));
        assert!(is_same_model("sonnet[1m]", "claude-sonnet-5-6"));
        for (alias, served) in [
            ("gpt-5.6", "gpt-5.6-sol"),
            ("claude-3-7-sonnet-latest", "claude-3-7-sonnet-20250219"),
            ("claude-sonnet-4-0", "claude-sonnet-4-20250514"),
            ("gemini-flash-latest", "gemini-3.8-flash"),
        ] {
            assert!(is_same_model(alias, served), "{alias}");
        }
        assert!(!is_same_model("gpt-5.6", "gpt-5.6-luna"));
        assert!(!is_same_model("gemini-flash-latest", "gemini-3.5-flash-lite"));
        assert!(!is_same_model("sonnet", "claude-haiku-5-5"));
        assert!(!is_same_model("meta/llama", "stranger/llama"));
        assert!(!is_same_model("gpt-5-2025-08-07", "gpt-5"));
    }
}

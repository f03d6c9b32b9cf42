//! A config's settings as they will be sent, once they are known to reach the model.

use pi_eval_config::Config;
use pi_eval_config::keys::ToolSetting;
use pi_eval_core::evidence::Check;
use pi_eval_core::{Error, Refusal, Thinking};
use serde_json::{Map, Value};

use super::endpoint::VERTEX_PATH;
use super::provider::{OPENROUTER, Provider};
use super::settings::Api;
use super::supports::{Budget, Supports, WhenRead};
use super::tier;
use crate::Request;
use crate::api::provider::Dialect;

/// Anthropic's API has no default cap. Every Claude from version 4 on can write this much.
const ANTHROPIC_CAP: u32 = 32_000;
const ANTHROPIC_LEAST_BUDGET: u32 = 1024;
const ROOM_FOR_THE_ANSWER: u32 = 8192;

/// Sampling fields that `extra_body` can add, and that go unread wherever `temperature` does.
const SAMPLING_FIELDS: [&str; 5] = ["temperature", "top_p", "top_k", "topP", "topK"];

const OVERRIDE: &str = "if the model can do it, say so in `supports`";

/// How thinking is asked for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Think {
    Off,
    /// Off, on a Claude that still writes notes between tool calls.
    BetweenTools,
    Level(Thinking),
    Budget(u32),
}

#[derive(Debug, Clone)]
pub(super) struct Plan {
    pub model: String,
    /// `None` sends nothing: the level is unset, or the model cannot think at all.
    pub think: Option<Think>,
    pub max_tokens: Option<u32>,

    /// Whether any sampling setting is sent, `extra_body`'s included.
    pub samples: bool,

    /// By its plain name; see [`tier`].
    pub tier: Option<String>,
    pub upstream: Option<String>,
}

impl Plan {
    pub fn new(config: &Config<Api>, provider: &Provider) -> Result<Self, Error> {
        let settings = &config.settings;
        check_values(config, provider)?;
        if let Some(check) = objection(settings, provider) {
            return Err(Refusal::of(&config.name, check).into());
        }
        let supports = settings.supports(provider.name);
        let think = think(settings, &supports);
        let budget = if let Some(Think::Budget(tokens)) = think { tokens } else { 0 };
        let default_cap = (settings.dialect == Dialect::Anthropic).then(|| {
            let roomy = ANTHROPIC_CAP.max(budget.saturating_add(ROOM_FOR_THE_ANSWER));
            supports.max_tokens.map_or(roomy, |most| most.min(roomy))
        });
        let plan = Self {
            model: settings.claims.model.clone().unwrap_or_default(),
            think,
            max_tokens: settings.sampling.max_tokens.or(default_cap),

            samples: sampling(settings).is_some(),

            tier: tier::asked(settings, provider),
            upstream: settings.upstream.clone(),
        };
        if settings.dialect == Dialect::Anthropic {
            plan.check_anthropic(config)?;
        }
        Ok(plan)
    }

    pub fn budget(&self) -> Option<u32> {
        if let Some(Think::Budget(tokens)) = self.think { Some(tokens) } else { None }
    }

    /// The level as both OpenAI APIs spell it.
    pub fn effort(&self, request: &Request) -> Option<&'static str> {
        Some(match self.think? {
            _ if request.nonsense_level => Request::NONSENSE_LEVEL,
            Think::Level(level) => level.as_str(),
            _ => "none",
        })
    }

    /// Whether thinking is asked to be on; `None` if it is left to the server.
    pub fn thinks(&self) -> Option<bool> {
        self.think.map(|think| matches!(think, Think::Level(_) | Think::Budget(_)))
    }

    fn check_anthropic(&self, config: &Config<Api>) -> Result<(), Error> {
        if self.tier.as_deref().is_some_and(|tier| !tier::ANTHROPIC.contains(&tier)) {
            let remedy = format!("use one of {}", tier::ANTHROPIC.join(", "));
            return Err(config.invalid("service_tier", "Anthropic has no such tier", remedy));
        }
        match self.budget().zip(self.max_tokens) {
            Some((budget, _)) if budget < ANTHROPIC_LEAST_BUDGET => Err(config.invalid(
                "thinking_budget",
                "`thinking_budget` is too small",
                format!("give at least {ANTHROPIC_LEAST_BUDGET}"),
            )),
            Some((budget, cap)) if budget >= cap => Err(config.invalid(
                "max_tokens",
                format!("thinking takes a budget of {budget} tokens, and `max_tokens` is {cap}"),
                "raise `max_tokens` above the budget, or set a lower `thinking_budget`",
            )),
            _ => Ok(()),
        }
    }
}

fn takes_budgets(dialect: Dialect) -> bool {
    matches!(dialect, Dialect::Anthropic | Dialect::Gemini)
}

fn think(settings: &Api, supports: &Supports) -> Option<Think> {
    if let Some(tokens) = settings.thinking_budget {
        return Some(Think::Budget(tokens));
    }
    let by_budget = takes_budgets(settings.dialect) && supports.budget == Some(Budget::Only);
    Some(match settings.claims.thinking? {
        // A model that cannot think rejects the field itself.
        Thinking::Off if supports.thinking.as_deref() == Some(&[Thinking::Off]) => return None,
        Thinking::Off if supports.off_between_tools == Some(true) => Think::BetweenTools,
        Thinking::Off => Think::Off,
        level if by_budget => Think::Budget(budget_of(level)),
        level => Think::Level(level),
    })
}

/// What each level means on a model that only takes budgets. No two levels share one.
fn budget_of(level: Thinking) -> u32 {
    match level {
        Thinking::Off => 0,
        Thinking::Minimal => 1024,
        Thinking::Low => 2048,
        Thinking::Medium => 8192,
        Thinking::High => 16_384,
        Thinking::Xhigh => 24_576,
        Thinking::Max => 32_768,
    }
}

/// The first setting that this model on this server is known to ignore, change or reject.
pub(super) fn objection(settings: &Api, provider: &Provider) -> Option<Check> {
    let supports = settings.supports(provider.name);
    replaced_model(settings, &supports)
        .or_else(|| unsupported_level(settings, supports.thinking.as_deref()?))
        .or_else(|| unsupported_budget(settings, &supports))
        .or_else(|| unread_sampling(settings, &supports))
        .or_else(|| unread_seed(settings))
        .or_else(|| {
            let found = provider.faulty_responses?;
            (settings.dialect == Dialect::OpenaiResponses).then(|| {
                Check::mismatch("backend", settings.dialect, found, "use backend = \"openai\"")
            })
        })
}

fn replaced_model(settings: &Api, supports: &Supports) -> Option<Check> {
    let (asked, heir) = (settings.claims.model.as_ref()?, supports.replaced_by.as_ref()?);
    let is_vertex = settings.base_url.as_ref().is_some_and(|url| url.contains(VERTEX_PATH));
    (asked != heir
        && !is_vertex
        && !settings.claims.served_as.iter().flatten().any(|name| name == heir))
    .then(|| {
        let found = format!("it is retired, and {heir} answers under its name");
        Check::mismatch("model", asked, found, format!("set model = {heir:?}"))
    })
}

/// The refusal of a level that is not among `levels`.
pub(super) fn unsupported_level(settings: &Api, levels: &[Thinking]) -> Option<Check> {
    let asked = settings.claims.thinking.filter(|level| !levels.contains(level))?;
    let names = Vec::from_iter(levels.iter().map(|level| level.as_str())).join(", ");
    let model = settings.claims.model.as_deref().unwrap_or_default();
    let found = match levels {
        [] | [Thinking::Off] => format!("{model} cannot think here"),
        _ => format!("{model} has only these levels here: {names}"),
    };
    let remedy = format!("choose a level that it has, as none is ever rounded; {OVERRIDE}");
    Some(Check::mismatch("thinking", asked, found, remedy))
}

fn unsupported_budget(settings: &Api, supports: &Supports) -> Option<Check> {
    let tokens = settings.thinking_budget?;
    let (found, remedy) = if !takes_budgets(settings.dialect) {
        let found = format!("it never reaches the model: the {} API has none", settings.dialect);
        (found, "set `thinking` to a level instead".to_owned())
    } else if supports.budget == Some(Budget::Never) {
        let remedy = format!("set `thinking` to a level instead; {OVERRIDE}");
        ("this model takes no budget".to_owned(), remedy)
    } else {
        return None;
    };
    Some(Check::mismatch("thinking_budget", tokens, found, remedy))
}

fn unread_sampling(settings: &Api, supports: &Supports) -> Option<Check> {
    let (setting, asked) = sampling(settings)?;
    let thinks = settings.thinking_budget.is_some()
        || settings
            .claims
            .thinking
            .or(supports.default_thinking)
            .is_some_and(|l| l != Thinking::Off);
    let (why, remedy) = match supports.temperature? {
        WhenRead::Never => ("this model has no such setting", "remove it"),
        WhenRead::WithoutThinking if thinks => {
            ("this model does not read it while thinking", "remove it, or set thinking = \"off\"")
        }
        _ => return None,
    };
    let found = format!("it never reaches the model: {why}");
    Some(Check::mismatch(setting, asked, found, format!("{remedy}; {OVERRIDE}")))
}

fn sampling(settings: &Api) -> Option<(&'static str, Value)> {
    match settings.sampling.temperature {
        Some(temperature) => Some(("temperature", temperature.into())),
        None => sampling_field(settings.extra_body.as_ref()?),
    }
}

fn sampling_field(extra: &Map<String, Value>) -> Option<(&'static str, Value)> {
    let own = SAMPLING_FIELDS.into_iter().find_map(|name| Some((name, extra.get(name)?.clone())));
    own.or_else(|| sampling_field(extra.get("generationConfig")?.as_object()?))
}

fn unread_seed(settings: &Api) -> Option<Check> {
    let dialect = settings.dialect;
    let unread = matches!(dialect, Dialect::Anthropic | Dialect::OpenaiResponses);
    settings.sampling.seed.filter(|_| unread).map(|seed| {
        let found = format!("it never reaches the model: the {dialect} API has no seed");
        Check::mismatch("seed", seed, found, "remove `seed`")
    })
}

fn check_values(config: &Config<Api>, provider: &Provider) -> Result<(), Error> {
    let settings = &config.settings;
    if settings.claims.model.as_deref().is_none_or(|model| model.trim().is_empty()) {
        return Err(config.lacks("model", "\"my-model\""));
    }
    if settings.sampling.temperature.is_some_and(|t| !(t >= 0.0 && t.is_finite())) {
        let remedy = "give a number from 0 up, such as 0.7";
        return Err(config.invalid("temperature", "`temperature` is out of range", remedy));
    }
    if settings.sampling.max_tokens == Some(0) {
        return Err(config.invalid("max_tokens", "`max_tokens` is 0", "raise it, or remove it"));
    }
    if settings
        .thinking_budget
        .is_some_and(|n| n == 0 || settings.claims.thinking == Some(Thinking::Off))
    {
        let message = "`thinking_budget` is for thinking that is on";
        let remedy = "for no thinking, remove it and set thinking = \"off\"";
        return Err(config.invalid("thinking_budget", message, remedy));
    }
    if settings.upstream.is_some() && provider.name != OPENROUTER {
        let remedy = "remove it, or set provider = \"openrouter\"";
        return Err(config.invalid("upstream", "only OpenRouter takes `upstream`", remedy));
    }
    if settings.claims.tools.iter().flatten().any(|tool| matches!(tool, ToolSetting::Name(_))) {
        let remedy =
            "write each as { name = \"...\", description = \"...\", parameters = { ... } }";
        return Err(config.invalid("tools", "an API needs each tool's definition", remedy));
    }
    Ok(())
}

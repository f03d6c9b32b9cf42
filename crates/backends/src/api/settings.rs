//! The settings of a model API.

use std::collections::BTreeMap;
use std::ops::Deref;

use pi_eval_config::identity::{counts_by_its_effect, shapes_no_reply};
use pi_eval_config::keys::{Claims, Prompting, Sampling};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::provider::Dialect;
use super::supports::Supports;
use crate::Request;

/// A model API.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct ApiSettings {
    /// What is said to run.
    #[serde(flatten)]
    pub claims: Claims,
    /// What is added to each task.
    #[serde(flatten)]
    pub prompting: Prompting,
    /// How replies are drawn.
    #[serde(flatten)]
    pub sampling: Sampling,
    /// The profile of a known server, which supplies its address, its key's name and its quirks.
    #[schemars(transform = counts_by_its_effect)]
    pub provider: Option<String>,
    /// The API's address, such as `http://127.0.0.1:8080/v1`.
    pub base_url: Option<String>,
    /// The environment variable that holds the API key.
    #[schemars(transform = shapes_no_reply)]
    pub api_key_env: Option<String>,
    /// Headers to send. `${NAME}` stands for an environment variable.
    pub headers: Option<BTreeMap<String, String>>,
    /// The service tier to ask an API for.
    pub service_tier: Option<String>,
    /// Tokens to think with, for a model that takes a budget in place of a level.
    pub thinking_budget: Option<u32>,
    /// The one upstream provider that a gateway may use.
    pub upstream: Option<String>,
    /// What this model supports, in place of the built-in table's entry.
    #[schemars(transform = counts_by_its_effect)]
    pub supports: Option<Supports>,
    /// More fields for the body of each API request, sent as they are.
    pub extra_body: Option<Map<String, Value>>,
    /// Seconds that one call may take in all.
    #[schemars(transform = shapes_no_reply)]
    pub timeout: Option<f64>,
    /// Seconds that a server may stay silent during a call.
    #[schemars(transform = shapes_no_reply)]
    pub idle_timeout: Option<f64>,
}

/// Those settings, for one of the APIs.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub(crate) struct Api {
    #[serde(skip)]
    pub dialect: Dialect,
    #[serde(flatten)]
    pub own: ApiSettings,
}

impl Deref for Api {
    type Target = ApiSettings;

    fn deref(&self) -> &ApiSettings {
        &self.own
    }
}

impl Api {
    /// Adds the settings that every API takes as they are written.
    pub fn add_plain_fields(&self, body: &mut Value, request: &Request) {
        let fields = [
            ("temperature", json!(self.sampling.temperature)),
            ("seed", json!(request.seed(self.sampling.seed))),
        ];
        let place =
            if self.dialect == Dialect::Gemini { &mut body["generationConfig"] } else { body };
        for (name, value) in fields.into_iter().filter(|(_, value)| !value.is_null()) {
            place[name] = value;
        }
    }

    /// What its model supports at this provider.
    pub fn supports(&self, provider: &str) -> Supports {
        let model = self.claims.model.as_deref().unwrap_or_default();
        self.supports.clone().unwrap_or_default().or_listed(model, provider)
    }
}

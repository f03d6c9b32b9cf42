//! What a server of the user's own has behind a model's name, which is whatever its operator typed.

use std::path::PathBuf;
use std::time::Duration;

use jiff::Timestamp;
use pi_eval_config::digests::of_large_file;
use serde_json::{Value, json};

use super::ApiBackend;
use super::provider::{LLAMA_CPP, OLLAMA, PROVIDERS, Provider};
use super::self_hosted::Listing;
use crate::api::provider::Dialect;
use crate::folder::off_the_loop;
use crate::{Deployment, Inquiry, WEIGHTS};

/// Fields of a listed model that change as the server runs.
const PASSING: [&str; 8] =
    ["created", "created_at", "permission", "status", "state", "loaded", "expires_at", "last_used"];
/// Many servers list a model as created just now, or when they started.
const SETTLED_SECONDS: i64 = 24 * 3600;
/// What llama.cpp's launch flags decide where a request does not.
const SAMPLING: [&str; 6] =
    ["temperature", "top_k", "top_p", "min_p", "repeat_penalty", "n_predict"];
/// Openings that many words could follow, so that any training shifts their chances.
const OPENINGS: [&str; 2] = ["The first thing to know about", "Q: What is 17 + 26?\nA:"];
const LIKELIEST: usize = 5;
const PATIENCE_TO_MEASURE: Duration = Duration::from_secs(30);

impl ApiBackend {
    /// Learns the server's profile from its model list, and describes what it serves.
    pub(super) async fn inspect_server(&self, inquiry: Inquiry) -> Deployment {
        let mut found = Deployment::default();
        if self.endpoint.vendor().is_some() || self.settings.dialect == Dialect::Gemini {
            return found;
        }
        let list = self.describe("models").await.unwrap_or_default();
        let Some(models) = list["data"].as_array() else { return found };
        let owns = |provider: &&Provider| {
            provider.owner.is_some_and(|owner| models.iter().any(|m| m["owned_by"] == owner))
        };
        let provider = PROVIDERS.iter().find(owns);
        let model = models.iter().find(|model| self.is_our_model(&model["id"]));
        self.listing.get_or_init(|| Listing { provider, has_model: model.is_some() });
        found.outline = model.filter(|_| provider.is_some()).and_then(|model| self.outline(model));
        let details = match self.provider().name {
            LLAMA_CPP => self.llama_details(inquiry).await,
            OLLAMA => vec![(WEIGHTS, self.ollama_digest().await)],
            _ => listed(model, models),
        };
        let details = details.into_iter().chain([("kind", Some(self.provider().name.into()))]);
        found.details.extend(details.filter_map(|(name, it)| Some((name.to_owned(), it?))));
        found
    }

    fn outline(&self, model: &Value) -> Option<String> {
        match (model["meta"]["n_params"].as_u64(), model["meta"]["size"].as_u64()) {
            (Some(parameters), Some(bytes)) => {
                Some(format!("{parameters} parameters, {bytes} bytes"))
            }
            _ if self.provider().name == OLLAMA => Some(format!(
                "weights from {}",
                Timestamp::from_second(model["created"].as_i64()?).ok()?
            )),
            _ => model["root"].as_str().map(str::to_owned),
        }
    }

    /// It covers the template and the parameters too.
    async fn ollama_digest(&self) -> Option<Value> {
        let tags = self.describe("../api/tags").await.ok()?;
        tags["models"]
            .as_array()?
            .iter()
            .find(|it| self.is_our_model(&it["name"]))?
            .get("digest")
            .cloned()
    }

    async fn llama_details(&self, inquiry: Inquiry) -> Vec<(&'static str, Option<Value>)> {
        let route = format!("../props?model={}", self.plan.model);
        let Ok(props) = self.describe(&route).await else { return Vec::new() };
        let adapters = self.describe("../lora-adapters").await.unwrap_or_default();
        let mut applied = Vec::new();
        for adapter in adapters.as_array().into_iter().flatten() {
            applied.push(json!([self.file(&adapter["path"]).await, adapter["scale"]]));
        }
        let defaults = &props["default_generation_settings"]["params"];
        let template = props["chat_template"].as_str().map(|it| blake3::hash(it.as_bytes()));
        let measured = match inquiry {
            Inquiry::Measure => self.likeliest_chances().await,
            Inquiry::Ask => None,
        };
        vec![
            (WEIGHTS, self.file(&props["model_path"]).await),
            ("adapters", adapters.is_array().then(|| applied.into())),
            ("chat template", template.map(|hash| hash.to_hex()[..16].into())),
            (
                "sampling defaults",
                Some(json!(SAMPLING.map(|name| &defaults[name])).to_string().into()),
            ),
            ("predictions", measured),
        ]
    }

    /// A digest of a file that the server names, if it is on this machine, and otherwise its name.
    async fn file(&self, name: &Value) -> Option<Value> {
        let path = Some(PathBuf::from(name.as_str()?));
        let digest = match path.filter(|path| self.endpoint.is_local() && path.is_file()) {
            Some(path) => off_the_loop(move || of_large_file(&path)).await.ok(),
            None => None,
        };
        Some(digest.map_or_else(|| name.clone(), Value::from))
    }

    /// Shows the weights that are loaded, also where their file cannot be read or has been replaced.
    async fn likeliest_chances(&self) -> Option<Value> {
        let mut chances = Vec::new();
        for opening in OPENINGS {
            let body = json!({
                "model": self.plan.model, "prompt": opening, "n_predict": 1, "n_probs": LIKELIEST,
                "cache_prompt": false,
            });
            let post = self.post(self.endpoint.url("../completion"), body.to_string()).ok()?;
            let reply = self.json(post.timeout(PATIENCE_TO_MEASURE)).await.ok()?;
            let likeliest = reply["completion_probabilities"][0]["top_logprobs"].as_array()?;
            chances.extend(likeliest.iter().map(|token| token["logprob"].clone()));
        }
        Some(chances.into())
    }
}

/// What the list says of our model or, where no entry has its name, of all.
fn listed(model: Option<&Value>, models: &[Value]) -> Vec<(&'static str, Option<Value>)> {
    let entries = model.map_or(models, std::slice::from_ref).iter().map(|entry| {
        let mut entry = entry.clone();
        entry
            .as_object_mut()
            .into_iter()
            .for_each(|it| it.retain(|name, _| !PASSING.contains(&&**name)));
        entry.sort_all_objects();
        entry.to_string()
    });
    let entries = std::collections::BTreeSet::from_iter(entries);
    let digest = blake3::hash(String::from_iter(entries).as_bytes()).to_hex();
    let created = model.and_then(|model| model["created"].as_i64());
    let created =
        created.filter(|time| Timestamp::now().as_second().saturating_sub(*time) > SETTLED_SECONDS);
    vec![
        ("model list", Some(digest[..16].into())),
        ("date for the model", created.map(Value::from)),
    ]
}

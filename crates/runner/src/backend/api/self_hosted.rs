//! What a server of the user's own tells about itself, and the cuts that it does not report.

use std::time::Duration;

use serde_json::Value;

use super::ApiBackend;
use super::plan::{Plan, Think};
use super::provider::{LLAMA_CPP, OLLAMA, PROVIDERS, Provider, VLLM};
use crate::backend::{Failure, FailureKind};
use crate::call::Caller;
use crate::config::{BackendKind, Thinking};
use crate::preflight::{Check, Evidence};
use crate::{Outcome, Reply, Request};

const PATIENCE_TO_RENDER: Duration = Duration::from_secs(30);
const BEYOND_ANY_CONTEXT: u32 = 1 << 30;
const OLLAMA_DEFAULT_CONTEXT: u64 = 4096;
/// How far short of its context a server may stop and have filled it.
const CONTEXT_SLACK: u64 = 8;
/// Prose takes about four bytes a token, and other text fewer.
const MOST_BYTES_PER_TOKEN: u64 = 6;

/// What the model list shows.
pub(super) struct Listing {
    pub provider: Option<&'static Provider>,
    has_model: bool,
}

impl ApiBackend {
    /// Learns the server's profile from its model list, and describes the weights that it serves.
    pub(super) async fn inspect_server(&self) -> Option<String> {
        if self.endpoint.vendor().is_some() || self.settings.backend == BackendKind::Gemini {
            return None;
        }
        let list = self.describe("models").await.ok()?;
        let models = list["data"].as_array()?;
        let owns = |provider: &&Provider| {
            provider.owner.is_some_and(|owner| models.iter().any(|m| m["owned_by"] == owner))
        };
        let provider = PROVIDERS.iter().find(owns);
        let model = models.iter().find(|model| self.is_our_model(&model["id"]));
        self.listing.get_or_init(|| Listing { provider, has_model: model.is_some() });
        // A model's name is whatever the operator typed, so other weights can take it over.
        let model = model.filter(|_| provider.is_some())?;
        match (model["meta"]["n_params"].as_u64(), model["meta"]["size"].as_u64()) {
            (Some(parameters), Some(bytes)) => {
                Some(format!("{parameters} parameters, {bytes} bytes"))
            }
            _ if self.provider().name == OLLAMA => {
                let created = jiff::Timestamp::from_second(model["created"].as_i64()?).ok()?;
                Some(format!("weights from {created}"))
            }
            _ => model["root"].as_str().map(str::to_owned),
        }
    }

    fn is_our_model(&self, name: &Value) -> bool {
        let ours = self.plan.model.trim_end_matches(":latest");
        name.as_str()
            .is_some_and(|name| name.trim_end_matches(":latest").eq_ignore_ascii_case(ours))
    }

    /// Ollama's replies only repeat the model that was asked for, so its list is the evidence.
    pub(super) fn model_by_name(&self) -> Option<Check> {
        let listing = self.listing.get().filter(|_| self.provider().name == OLLAMA)?;
        let model = &self.plan.model;
        Some(match listing.has_model {
            true => Check::passed("model", model, Evidence::Resolved, "the server lists it"),
            false => Check::unverified(
                "model",
                model,
                "Ollama does not list it, and its replies only repeat the name that was asked for",
            ),
        })
    }

    /// Whether the chat template tells this thinking level from the other levels that are on.
    pub(super) async fn template_evidence(&self, caller: &Caller) -> Option<bool> {
        let level =
            self.settings.thinking.filter(|_| self.settings.backend == BackendKind::Openai)?;
        let other = if level == Thinking::High { Thinking::Low } else { Thinking::High };
        let ours = self.render(caller, &self.plan).await?;
        let other = Plan { think: Some(Think::Level(other)), ..self.plan.clone() };
        Some(level != Thinking::Off && ours != self.render(caller, &other).await?)
    }

    async fn render(&self, caller: &Caller, plan: &Plan) -> Option<Value> {
        let request = Request { probe_cap: Some(1), ..caller.probe_request("Hello.") };
        let mut body = self.body(plan, &request);
        let (route, field) = match self.provider().name {
            LLAMA_CPP => ("../apply-template", "prompt"),
            VLLM => {
                super::batch::unstream(&mut body);
                body["return_prompt_text"] = true.into();
                ("chat/completions", "prompt_text")
            }
            _ => return None,
        };
        let post = self.post(self.endpoint.url(route), body.to_string()).ok()?;
        let rendered = self.json(post.timeout(PATIENCE_TO_RENDER)).await.ok()?;
        rendered.get(field).filter(|prompt| prompt.is_string()).cloned()
    }

    /// Call it after a probe, which makes the server load the model.
    pub(super) async fn learn_context(&self) {
        let context = match self.provider().name {
            LLAMA_CPP => {
                let route = format!("../props?model={}", self.plan.model);
                let props = self.describe(&route).await.unwrap_or_default();
                props["default_generation_settings"]["n_ctx"].as_u64()
            }
            OLLAMA => {
                let loaded = self.describe("../api/ps").await.unwrap_or_default();
                let mut loaded = loaded["models"].as_array().into_iter().flatten();
                let model = loaded.find(|model| self.is_our_model(&model["name"]));
                let context = model.and_then(|model| model["context_length"].as_u64());
                context.or(Some(OLLAMA_DEFAULT_CONTEXT))
            }
            _ => None,
        };
        if let Some(context) = context.filter(|context| *context > 0) {
            self.context.get_or_init(|| context);
        }
    }

    /// A cap that llama.cpp was started with shows nowhere on its Responses API, so it is lifted.
    pub(super) fn lift_hidden_cap(&self, body: &mut Value) {
        if self.provider().name == LLAMA_CPP
            && self.settings.backend == BackendKind::OpenaiResponses
            && body["max_output_tokens"].is_null()
        {
            body["max_output_tokens"] = BEYOND_ANY_CONTEXT.into();
        }
    }

    /// llama.cpp's Responses API calls a reply complete even when a limit cut it short.
    pub(super) fn mark_silent_cut(&self, reply: &mut Reply, cap: Option<u32>) {
        let in_doubt = self.settings.backend == BackendKind::OpenaiResponses
            && reply.outcome == Outcome::Answered;
        let Some(usage) = reply.usage.filter(|_| in_doubt) else { return };
        let extra = self.settings.extra_body.as_ref();
        let cap = cap.map(u64::from).or_else(|| extra?.get("max_output_tokens")?.as_u64());
        let used = usage.total_input().saturating_add(usage.output);
        if cap == Some(usage.output) || self.context.get().is_some_and(|context| used >= *context) {
            reply.outcome = Outcome::Truncated;
            reply.stop_reason = Some("max_output_tokens".to_owned());
        }
    }

    /// Ollama shortens a prompt that does not fit, and tells only its log. The counts give it away.
    pub(super) fn reject_cut_prompt(
        &self,
        request: &Request,
        reply: &Reply,
    ) -> Result<(), Failure> {
        let context = self.context.get().filter(|_| self.provider().name == OLLAMA);
        let Some((&context, usage)) = context.zip(reply.usage) else { return Ok(()) };
        let (bytes, read) = (request.bytes(), usage.total_input());
        let filled = read.abs_diff(context) <= CONTEXT_SLACK;
        if !filled && (bytes <= context || read.saturating_mul(MOST_BYTES_PER_TOKEN) >= bytes) {
            return Ok(());
        }
        let message = format!(
            "Ollama cut the prompt: it read {read} tokens of {bytes} bytes, with a context of \
             {context}; start it with a larger OLLAMA_CONTEXT_LENGTH"
        );
        Err(Failure::new(FailureKind::Rejected, message).billed(reply.usage))
    }
}

//! What a server of the user's own tells about itself, and the cuts that it does not report.

use std::time::Duration;

use futures_util::future::join_all;
use pi_eval_core::evidence::{Check, Evidence};
use pi_eval_core::{Outcome, Reply, Thinking, ToolResult, ToolUse};
use serde_json::Value;

use super::ApiBackend;
use super::plan::{Plan, Think};
use super::provider::{LLAMA_CPP, OLLAMA, Provider, VLLM};
use crate::api::provider::Dialect;
use crate::{Caller, Failure, FailureKind, Request, Step};

pub(super) const RENDERED_LEVELS: [Thinking; 4] =
    [Thinking::Off, Thinking::Low, Thinking::Medium, Thinking::High];
/// Ollama loads the model first.
const PATIENCE_TO_RENDER: Duration = Duration::from_secs(120);
const BEYOND_ANY_CONTEXT: u32 = 1 << 30;
const OLLAMA_DEFAULT_CONTEXT: u64 = 4096;
/// How far short of its context a server may stop and have filled it.
const CONTEXT_SLACK: u64 = 8;
/// Prose takes about four bytes a token, and other text fewer.
const MOST_BYTES_PER_TOKEN: u64 = 6;

/// What the model list shows.
pub(super) struct Listing {
    pub provider: Option<&'static Provider>,
    pub has_model: bool,
}

impl ApiBackend {
    pub(super) fn is_our_model(&self, name: &Value) -> bool {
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

    /// The levels for which the chat template makes the same prompt as for this config.
    pub(super) async fn levels_rendered_alike(&self, caller: &Caller) -> Option<Vec<Thinking>> {
        let plan = Some(&self.plan).filter(|_| self.settings.dialect == Dialect::Openai)?;
        let hello = Request { probe_cap: Some(1), ..caller.probe_request("Hello.") };
        let ours = self.render(&hello, plan).await?;
        let is_alike = async |level| {
            let think = Some(if level == Thinking::Off { Think::Off } else { Think::Level(level) });
            let is_ours = think == plan.think;
            is_ours
                || self.render(&hello, &Plan { think, ..plan.clone() }).await.as_ref()
                    == Some(&ours)
        };
        let alike = join_all(RENDERED_LEVELS.map(is_alike)).await;
        Some(
            RENDERED_LEVELS
                .into_iter()
                .zip(alike)
                .filter_map(|(level, it)| it.then_some(level))
                .collect(),
        )
    }

    /// A chat template may describe the tools, and yet leave out what they return.
    pub(super) async fn results_as_rendered(&self, caller: &Caller) -> Option<Check> {
        const RESULT: &str = "a7c41e90";
        let is_rendered = caller.sends_tool_results() && self.dialect() == Dialect::Openai;
        let name = caller.tools().first().filter(|_| is_rendered)?.name.clone();
        let (id, arguments) = ("call00001".to_owned(), serde_json::json!({}));
        let call = ToolUse { id: id.clone(), name: name.clone(), arguments };
        let result = ToolResult { id, name, text: RESULT.to_owned(), is_error: false };
        let said = Step::Said(String::new(), super::chat::spoken("", vec![call]));
        let request = Request {
            steps: vec![said, Step::Results(vec![result])],
            tools: caller.tools().to_vec(),
            probe_cap: Some(1),
            ..caller.probe_request("Hello.")
        };
        let (setting, asked) = ("tool results", "sent back to the model");
        Some(match self.render(&request, &self.plan).await?.as_str()?.contains(RESULT) {
            true => {
                Check::passed(setting, asked, Evidence::Resolved, "the chat template shows them")
            }
            false => Check::mismatch(
                setting,
                asked,
                "the chat template leaves them out",
                "use a model and chat template that support tools",
            ),
        })
    }

    async fn render(&self, request: &Request, plan: &Plan) -> Option<Value> {
        let mut body = self.body(plan, request);
        let (route, field) = match self.provider().name {
            LLAMA_CPP => ("../apply-template", "/prompt"),
            VLLM => {
                super::batch::unstream(&mut body);
                body["return_prompt_text"] = true.into();
                ("chat/completions", "/prompt_text")
            }
            OLLAMA => {
                super::batch::unstream(&mut body);
                body["_debug_render_only"] = true.into();
                ("chat/completions", "/_debug_info/rendered_template")
            }
            _ => return None,
        };
        let post = self.post(self.endpoint.url(route), body.to_string()).ok()?;
        let rendered = self.json(post.timeout(PATIENCE_TO_RENDER)).await.ok()?;
        rendered.pointer(field).filter(|prompt| prompt.is_string()).cloned()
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
            && self.settings.dialect == Dialect::OpenaiResponses
            && body["max_output_tokens"].is_null()
        {
            body["max_output_tokens"] = BEYOND_ANY_CONTEXT.into();
        }
    }

    /// llama.cpp's Responses API calls a reply complete even when a limit cut it short, and some
    /// Chat servers give no reason at all.
    pub(super) fn mark_silent_cut(&self, reply: &mut Reply, cap: Option<u32>) {
        let in_doubt = (self.settings.dialect == Dialect::OpenaiResponses
            || reply.stop_reason.is_none())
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

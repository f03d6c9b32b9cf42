//! Model APIs over HTTP. Each API supplies a request shape and a decoder; the rest is shared.

mod anthropic;
mod batch;
pub(crate) mod chat;
mod deployment;
mod endpoint;
mod errors;
mod evidence;
mod gemini;
mod openrouter;
mod plan;
mod provider;
mod quirks;
mod rate_limits;
mod responses;
mod self_hosted;
mod settings;
mod supports;
pub mod tier;
pub(super) mod transport;
mod wire;

use std::sync::atomic::AtomicBool;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use pi_eval_config::Config;
use pi_eval_core::evidence::{Attestation, Resolved};
use pi_eval_core::{Error, Reply, Thinking};
use reqwest::header::CONTENT_TYPE;
use reqwest::{Method, RequestBuilder, Url};
use serde_json::{Map, Value, json};

use self::endpoint::Endpoint;
use self::evidence::Watched;
use self::plan::{Plan, Think};
pub(crate) use self::provider::{Dialect, OPENAI, Provider};
use self::provider::{NEW_CAP_FIELD, OPENROUTER, Switch, UNKNOWN};
use self::quirks::Quirks;
use self::self_hosted::Listing;
pub(crate) use self::settings::Api;
pub use self::settings::ApiSettings;
pub use self::supports::Supports;
use self::transport::Transport;
use self::wire::{Decoder, Wire};
use crate::headers::Headers;
use crate::{
    Backend, BatchService, BoxFuture, Caller, Deployment, Failure, FailureKind, Inquiry, ModelApi,
    Queueing, Request, Watch,
};

pub(super) struct ApiBackend {
    headers: Headers,
    settings: Api,
    plan: Plan,
    endpoint: Endpoint,
    transport: Transport,
    timeout: Duration,
    resolved: Resolved,
    /// What a server of the user's own said of itself.
    listing: OnceLock<Listing>,
    /// The tokens that its prompt and reply may take together.
    context: OnceLock<u64>,
    behind_litellm: AtomicBool,
    /// Another name that a gateway lists for the model.
    canonical_name: OnceLock<String>,
    quirks: Mutex<Quirks>,
}

/// The hosted service whose list prices apply, and the tier that it is asked for.
pub(crate) fn billing(config: &Config<Api>) -> Option<(&'static str, String)> {
    let vendor = Endpoint::new(config).ok()?.vendor()?;
    Some((vendor.name, tier::asked(&config.settings, vendor).unwrap_or(tier::STANDARD.to_owned())))
}

/// The address that this config's replies are stored under.
pub(crate) fn address(config: &Config<Api>) -> Option<String> {
    Some(Endpoint::new(config).ok()?.canonical())
}

impl ApiBackend {
    pub fn new(config: &Config<Api>) -> Result<Self, Error> {
        let settings = config.settings.clone();
        let endpoint = Endpoint::new(config)?;
        let plan = Plan::new(config, endpoint.provider.unwrap_or(&UNKNOWN))?;
        // Some APIs send nothing while the model thinks.
        let patience = if settings.claims.thinking >= Some(Thinking::High) { 900.0 } else { 300.0 };
        let idle = config.time_limit("idle_timeout", settings.idle_timeout, patience)?;
        let backend = Self {
            headers: Headers::of(config, settings.headers.as_ref(), None)?,
            transport: Transport::new(endpoint.base(), idle),
            timeout: config.time_limit("timeout", settings.timeout, 3600.0)?,
            resolved: resolve(config, &plan, &endpoint),
            listing: OnceLock::new(),
            context: OnceLock::new(),
            behind_litellm: AtomicBool::new(false),
            canonical_name: OnceLock::new(),
            quirks: Mutex::default(),
            settings,
            plan,
            endpoint,
        };
        backend.reject_overrides(config)?;
        Ok(backend)
    }

    /// `extra_body` may add fields, but a label would be false if it could replace them.
    fn reject_overrides(&self, config: &Config<Api>) -> Result<(), Error> {
        let Some(extra) = &self.settings.extra_body else { return Ok(()) };
        match add_fields(&mut self.own_body(&self.plan, &Request::default()), extra) {
            None => Ok(()),
            Some(field) => Err(config.invalid(
                "extra_body",
                format!("`extra_body` sets `{field}`, which the config's other keys decide"),
                "remove it from `extra_body`",
            )),
        }
    }

    fn quirks(&self) -> MutexGuard<'_, Quirks> {
        self.quirks.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn dialect(&self) -> Dialect {
        if self.quirks().responses { Dialect::OpenaiResponses } else { self.settings.dialect }
    }

    fn wire(&self) -> &'static dyn Wire {
        match self.dialect() {
            Dialect::Openai => &chat::Chat,
            Dialect::OpenaiResponses => &responses::Responses,
            Dialect::Anthropic => &anthropic::Messages,
            Dialect::Gemini => &gemini::Gemini,
        }
    }

    /// A header of the config's own can stand in for the vendor's usual key.
    fn key(&self) -> Result<Option<String>, Failure> {
        let is_optional = self.headers.has_a_key() && self.settings.api_key_env.is_none();
        self.endpoint.key().or_else(|unset| if is_optional { Ok(None) } else { Err(unset) })
    }

    fn provider(&self) -> &'static Provider {
        self.endpoint.provider.or_else(|| self.listing.get()?.provider).unwrap_or(&UNKNOWN)
    }

    fn is_first_party(&self) -> bool {
        self.provider().is_first_party(self.settings.dialect)
    }

    fn own_body(&self, plan: &Plan, request: &Request) -> Value {
        let (mut provider, quirks) = (*self.provider(), *self.quirks());
        if quirks.new_cap_field {
            provider.cap_field = NEW_CAP_FIELD;
        }
        let unleveled = quirks.no_level.then(|| Plan { think: None, ..plan.clone() });
        let plan = unleveled.as_ref().unwrap_or(plan);
        let mut body = self.wire().body(plan, &provider, request);
        self.settings.add_plain_fields(&mut body, request);
        if let Some(fields) = body.as_object_mut().filter(|_| quirks.no_stream_options) {
            fields.remove("stream_options");
        }
        if let Some(thinks) = plan.thinks().filter(|_| provider.switch == Switch::Template) {
            body["chat_template_kwargs"] = json!({"enable_thinking": thinks});
        }
        if provider.name == OPENROUTER {
            openrouter::hold_to_request(&mut body, plan);
        }
        body
    }

    fn body(&self, plan: &Plan, request: &Request) -> Value {
        let mut body = self.own_body(plan, request);
        if let Some(extra) = &self.settings.extra_body {
            add_fields(&mut body, extra);
        }
        self.lift_hidden_cap(&mut body);
        let is_replayed = request.may_go_on && self.dialect() == Dialect::OpenaiResponses;
        if is_replayed && !self.quirks().no_sealed_reasoning {
            responses::ask_for_sealed_reasoning(&mut body);
        }
        body
    }

    fn request(&self, method: Method, url: Url) -> Result<RequestBuilder, Failure> {
        let mut request = self.transport.client()?.request(method, url);
        if self.provider().name == provider::LLAMA_CPP {
            // It hangs up after a stream without saying so, and a call sent meanwhile would fail.
            request = request.header(reqwest::header::CONNECTION, "close");
        }
        Ok(self.wire().authorize(request, &self.plan, self.key()?).headers(self.headers.filled()?))
    }

    fn get(&self, route: &str) -> Result<RequestBuilder, Failure> {
        self.request(Method::GET, self.endpoint.url(route))
    }

    fn post(&self, url: Url, json: String) -> Result<RequestBuilder, Failure> {
        Ok(self.request(Method::POST, url)?.header(CONTENT_TYPE, "application/json").body(json))
    }

    async fn json(&self, request: RequestBuilder) -> Result<Value, Failure> {
        wire::parse(&self.transport.fetch(request).await?)
    }

    /// Makes a call. The first one also settles what an address with no version means.
    async fn stream(
        &self,
        request: &Request,
        sink: &mut Watched<'_>,
        watch: Option<&dyn Watch>,
    ) -> Result<(), Failure> {
        let route = self.wire().route(&self.plan);
        let post = |url| self.post(url, self.body(&self.plan, request).to_string());
        let first = self.transport.stream(post(self.endpoint.url(&route))?, sink, watch).await;
        let Some(other) = self.endpoint.second_reading() else { return first };
        // Gemini's routes hold the model's name, so there a missing route reads as a missing model.
        let is_absent = |failure: &Failure| {
            matches!(failure.status, Some(404 | 405))
                && (failure.kind != FailureKind::NoSuchModel || route.starts_with("models/"))
        };
        match first {
            Err(absent) if is_absent(&absent) => {
                match self
                    .transport
                    .stream(post(endpoint::below(other, &route))?, sink, watch)
                    .await
                {
                    Err(also) if is_absent(&also) => Err(absent),
                    second => second.inspect(|()| self.endpoint.settle_on(other)),
                }
            }
            first => first.inspect(|()| self.endpoint.settle_on(self.endpoint.base())),
        }
    }

    async fn complete(
        &self,
        request: &Request,
        watch: Option<&dyn Watch>,
    ) -> Result<Reply, Failure> {
        let streamed = async {
            loop {
                let tried = *self.quirks();
                let (decoder, events) = (self.wire().decoder(), request.may_go_on.then(Vec::new));
                let mut sink = Watched { decoder, litellm: &self.behind_litellm, events };
                let Err(failure) = self.stream(request, &mut sink, watch).await else {
                    let spoken =
                        sink.events.map(|it| sink.decoder.spoken(&it, request.steps.len()).into());
                    let reply = self.conclude(sink.decoder, request.cap(self.plan.max_tokens))?;
                    return Ok(Reply { spoken, ..reply });
                };
                let mut quirks = self.quirks();
                quirks.learn_from(&failure, self.may_switch_to_responses(request));
                if *quirks == tried || failure.maybe_billed {
                    return Err(failure);
                }
            }
        };
        let reply = tokio::select! {
            biased;
            streamed = streamed => streamed.or_else(errors::unless_cap_reached)?,
            () = transport::expiry(tokio::time::sleep(self.timeout), self.timeout, watch) => {
                let message = format!("the reply took over {:?}", self.timeout);
                return Err(Failure::new(FailureKind::TimedOut, message).billed(None));
            }
        };
        self.reject_cut_prompt(request, &reply)?;
        Ok(reply)
    }

    /// That API has no seed, and other names for most of what `extra_body` could hold.
    fn may_switch_to_responses(&self, request: &Request) -> bool {
        let ApiSettings { sampling, extra_body, .. } = &self.settings.own;
        let is_plain = sampling.seed.is_none()
            && extra_body.is_none()
            && request.steps.is_empty()
            && self.provider().faulty_responses.is_none();
        self.settings.dialect == Dialect::Openai && is_plain && !request.tools.is_empty()
    }

    /// The reply, read in the light of what is known of this server.
    fn conclude(&self, decoder: Box<dyn Decoder>, cap: Option<u32>) -> Result<Reply, Failure> {
        let mut reply = decoder.finish()?;
        reply.tier = reply.tier.and_then(|word| tier::served(self.settings.dialect, &word));
        if self.provider().shows_reasoning {
            reply.reasoned.get_or_insert(false);
        }
        if self.provider().name == OPENROUTER {
            openrouter::restore_name(&mut reply, &self.plan, self.canonical_name.get());
        }
        if self.plan.think == Some(Think::BetweenTools) && reply.tool_calls != Some(Vec::new()) {
            // The notes that go with a tool call arrive as thinking.
            reply.reasoned = None;
            reply.usage.iter_mut().for_each(|usage| usage.reasoning = None);
        }
        if !self.is_first_party() {
            // An echo that agrees may be a copy of the request. One that disagrees still counts.
            reply.thinking.take_if(|level| Some(*level) == self.settings.claims.thinking);
            self.mark_silent_cut(&mut reply, cap);
        }
        Ok(reply)
    }
}

impl Backend for ApiBackend {
    fn require_key(&self) -> Result<(), Failure> {
        self.key().and_then(|_| self.headers.filled()).map(drop)
    }

    fn resolved(&self) -> Resolved {
        self.resolved.clone()
    }

    fn call<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Reply, Failure>> {
        Box::pin(self.complete(request, None))
    }

    fn attest<'a>(&'a self, caller: &'a Caller) -> BoxFuture<'a, Result<Attestation, Error>> {
        Box::pin(self.gather_evidence(caller))
    }

    fn deployment(&self, inquiry: Inquiry) -> BoxFuture<'_, Deployment> {
        Box::pin(self.inspect_server(inquiry))
    }

    fn takes_images(&self) -> bool {
        true
    }

    fn converses(&self) -> bool {
        true
    }

    fn output_cap(&self) -> Option<u32> {
        self.plan.max_tokens
    }

    fn model_api(&self) -> Option<&dyn ModelApi> {
        Some(self)
    }

    fn batch_service(&self) -> Option<&dyn BatchService> {
        // A server with no profile may be a gateway that passes batches on.
        (self.is_first_party() || self.provider().name == UNKNOWN.name).then_some(self)
    }
}

impl ModelApi for ApiBackend {
    fn origin(&self) -> String {
        self.endpoint.origin()
    }

    fn queueing(&self) -> Queueing {
        self.provider().queueing()
    }

    fn call<'a>(
        &'a self,
        request: &'a Request,
        watch: &'a dyn Watch,
    ) -> BoxFuture<'a, Result<Reply, Failure>> {
        Box::pin(self.complete(request, Some(watch)))
    }
}

fn resolve(config: &Config<Api>, plan: &Plan, endpoint: &Endpoint) -> Resolved {
    let mut resolved = config.identity();
    let worked_out = [
        ("base_url", json!(endpoint.canonical())),
        ("max_tokens", json!(plan.max_tokens)),
        ("service_tier", json!(plan.tier)),
    ];
    let set = worked_out.into_iter().filter(|(_, value)| !value.is_null());
    resolved.extend(set.map(|(key, value)| (key.to_owned(), value)));
    // `supports` can turn a level into a budget, and so change the request.
    if let Some(budget) = plan.budget().filter(|_| config.settings.supports.is_some()) {
        resolved.insert("thinking_budget".to_owned(), budget.into());
    }
    resolved
}

/// Adds the fields that `body` lacks, at any depth, and names one that it already has.
fn add_fields(body: &mut Value, extra: &Map<String, Value>) -> Option<String> {
    let mut clash = None;
    for (key, value) in extra {
        match (&mut body[key], value) {
            (own @ Value::Null, _) => *own = value.clone(),
            (own @ Value::Object(_), Value::Object(inner)) => {
                clash = add_fields(own, inner).map(|field| format!("{key}.{field}")).or(clash);
            }
            _ => clash = Some(key.clone()),
        }
    }
    clash
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The address and the body of a shorthand's call. Nothing is sent.
    fn call(shorthand: &str) -> (String, Value) {
        let config = crate::settings::as_api(&crate::Config::from_shorthand(shorthand).unwrap());
        let backend = ApiBackend::new(&config.unwrap()).unwrap();
        let url = backend.endpoint.url(&backend.wire().route(&backend.plan));
        (url.into(), backend.body(&backend.plan, &Request::default()))
    }

    #[test]
    fn each_shorthand_goes_to_its_own_address() {
        let gemini =
            "https://generativelanguage.googleapis.com/v1/models/m:streamGenerateContent?alt=sse";
        for (provider, url) in [
            ("openai", "https://api.openai.com/v1/chat/completions"),
            ("openai-responses", "https://api.openai.com/v1/responses"),
            ("anthropic", "https://api.anthropic.com/v1/messages"),
            ("gemini", gemini),
            ("Google", gemini),
            ("openrouter", "https://openrouter.ai/api/v1/chat/completions"),
            ("deepseek", "https://api.deepseek.com/v1/chat/completions"),
            ("ollama", "http://127.0.0.1:11434/v1/chat/completions"),
            ("vllm", "http://127.0.0.1:8000/v1/chat/completions"),
            ("llama.cpp", "http://127.0.0.1:8080/v1/chat/completions"),
            ("llama-cpp", "http://127.0.0.1:8080/v1/chat/completions"),
        ] {
            assert_eq!(call(&format!("{provider}/m")).0, url);
        }
    }

    #[test]
    fn each_model_gets_the_level_in_its_own_form() {
        let budget = json!({"type": "enabled", "budget_tokens": 16384});
        let gemini = "/generationConfig/thinkingConfig";
        for (shorthand, field, sent) in [
            ("openai/gpt-5.2:off", "/reasoning_effort", Some(json!("none"))),
            ("openai/gpt-5.2", "/service_tier", Some(json!("default"))),
            ("openai/gpt-4.1:off", "/reasoning_effort", None),
            ("openai-responses/gpt-5.2:xhigh", "/reasoning/effort", Some(json!("xhigh"))),
            ("anthropic/claude-opus-5-5:max", "/output_config/effort", Some(json!("max"))),
            ("anthropic/claude-opus-5-5", "/service_tier", Some(json!("standard_only"))),
            ("anthropic/claude-haiku-4-5:high", "/thinking", Some(budget)),
            ("anthropic/claude-haiku-4-5:high", "/output_config", None),
            ("anthropic/claude-opus-5:off", "/thinking/type", Some(json!("disabled"))),
            ("anthropic/claude-sonnet-5-5:off", "/thinking/type", Some(json!("between_tools"))),
            ("gemini/gemini-3.8-flash:low", gemini, Some(json!({"thinkingLevel": "LOW"}))),
            ("gemini/gemini-2.5-flash-lite:low", gemini, Some(json!({"thinkingBudget": 2048}))),
            ("gemini/gemini-2.5-flash-lite:off", gemini, Some(json!({"thinkingBudget": 0}))),
            ("openrouter/a/b:low", "/reasoning/effort", Some(json!("low"))),
            ("deepseek/deepseek-flash:off", "/thinking/type", Some(json!("disabled"))),
            ("deepseek/deepseek-flash:off", "/reasoning_effort", None),
            ("deepseek/deepseek-flash:max", "/thinking/type", Some(json!("enabled"))),
            ("vllm/m:off", "/chat_template_kwargs/enable_thinking", Some(json!(false))),
            ("ollama/m", "/service_tier", None),
        ] {
            assert_eq!(call(shorthand).1.pointer(field), sent.as_ref(), "{shorthand} {field}");
        }
    }
}

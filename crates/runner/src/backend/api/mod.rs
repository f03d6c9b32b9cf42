//! Model APIs over HTTP. Each API supplies a request shape and a decoder; the rest is shared.

mod chat;
pub(super) mod endpoint;
mod errors;
mod provider;
mod self_hosted;
pub(super) mod transport;

use std::sync::OnceLock;
use std::time::Duration;

use reqwest::header::CONTENT_TYPE;
use reqwest::{Method, RequestBuilder};
use serde_json::{Map, Value};

use self::endpoint::Endpoint;
pub(crate) use self::provider::Provider;
use self::transport::{EventSink, Transport};
use super::{Backend, BoxFuture, Failure, FailureKind, Resolved};
use crate::call::Caller;
use crate::config::{Config, Settings, Thinking, ToolSetting};
use crate::preflight::{Attestation, Probe};
use crate::{Error, Reply, Request};

/// The level sent as a negative control.
const NONSENSE_LEVEL: &str = "no-such-level";
const CUT_STREAM: &str = "the stream ended before the reply did";

const SENT_KEYS: [&str; 7] =
    ["backend", "model", "thinking", "temperature", "seed", "max_tokens", "extra_body"];
const OTHER_KEYS: [&str; 7] =
    ["provider", "base_url", "api_key_env", "system", "template", "timeout", "idle_timeout"];

/// What a model supports.
#[derive(Debug, Clone, Default, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
pub struct Supports {}

/// A provider's batch service.
pub trait BatchService: Send + Sync {}

/// One API's way of asking and answering.
trait Api: Send + Sync {
    /// The route of a call, below the base address.
    fn route(&self, settings: &Settings) -> String;

    fn body(&self, settings: &Settings, provider: &Provider, request: &Request) -> Value;

    fn decoder(&self) -> Box<dyn Decoder>;

    /// Adds the key and the other headers that every request needs.
    fn authorize(&self, request: RequestBuilder, key: Option<String>) -> RequestBuilder {
        match key {
            Some(key) => request.bearer_auth(key),
            None => request,
        }
    }
}

/// Builds one reply from its events.
trait Decoder: EventSink {
    /// The reply, unless the stream was cut or ended for a reason that cannot be scored.
    fn finish(self: Box<Self>) -> Result<Reply, Failure>;
}

pub(super) struct ApiBackend {
    api: &'static dyn Api,
    settings: Settings,
    endpoint: Endpoint,
    transport: Transport,
    timeout: Duration,
    /// The profile that a server of the user's own turned out to have.
    detected: OnceLock<&'static Provider>,
    resolved: Resolved,
}

impl ApiBackend {
    pub fn new(config: &Config) -> Result<Self, Error> {
        super::reject_unused_keys(config, &[SENT_KEYS, OTHER_KEYS].concat())?;
        let settings = config.settings.clone();
        check_values(config)?;
        let endpoint = Endpoint::new(config)?;
        let mut resolved = super::resolve_keys(config, &SENT_KEYS);
        resolved.insert("base_url".to_owned(), endpoint.canonical().into());
        // Some APIs send nothing while the model thinks.
        let patience = if settings.thinking >= Some(Thinking::High) { 900.0 } else { 300.0 };
        let idle = super::time_limit(config, "idle_timeout", settings.idle_timeout, patience)?;
        let backend = Self {
            api: &chat::Chat,
            transport: Transport::new(endpoint.base(), idle),
            timeout: super::time_limit(config, "timeout", settings.timeout, 3600.0)?,
            detected: OnceLock::new(),
            settings,
            endpoint,
            resolved,
        };
        backend.reject_overrides(config)?;
        Ok(backend)
    }

    /// `extra_body` may add fields, but a label would be false if it could replace them.
    fn reject_overrides(&self, config: &Config) -> Result<(), Error> {
        let (Some(extra), mut body) =
            (&self.settings.extra_body, self.own_body(&Request::default()))
        else {
            return Ok(());
        };
        match add_fields(&mut body, extra) {
            None => Ok(()),
            Some(field) => Err(config.invalid(
                "extra_body",
                format!("`extra_body` sets `{field}`, which the config's other keys decide"),
                "remove it from `extra_body`",
            )),
        }
    }

    fn provider(&self) -> &'static Provider {
        self.endpoint.provider.or(self.detected.get().copied()).unwrap_or(&provider::UNKNOWN)
    }

    fn own_body(&self, request: &Request) -> Value {
        self.api.body(&self.settings, self.provider(), request)
    }

    fn body(&self, request: &Request) -> Value {
        let mut body = self.own_body(request);
        if let Some(extra) = &self.settings.extra_body {
            add_fields(&mut body, extra);
        }
        body
    }

    fn request(&self, method: Method, route: &str) -> Result<RequestBuilder, Failure> {
        let request = self.transport.client()?.request(method, self.endpoint.url(route));
        Ok(self.api.authorize(request, self.endpoint.key()?))
    }

    fn post(&self, route: &str, body: &Value) -> Result<RequestBuilder, Failure> {
        let request = self.request(Method::POST, route)?;
        Ok(request.header(CONTENT_TYPE, "application/json").body(body.to_string()))
    }

    async fn complete(&self, request: &Request) -> Result<Reply, Failure> {
        let post = self.post(&self.api.route(&self.settings), &self.body(request))?;
        let mut decoder = self.api.decoder();
        let streamed = self.transport.stream(post, decoder.as_mut());
        tokio::time::timeout(self.timeout, streamed).await.map_err(|_| {
            let message = format!("the reply took over {:?}", self.timeout);
            Failure::new(FailureKind::TimedOut, message).billed(None)
        })??;
        let mut reply = decoder.finish()?;
        if self.provider().shows_reasoning {
            reply.reasoned.get_or_insert(false);
        }
        Ok(reply)
    }

    async fn gather_evidence(&self, caller: &Caller) -> Result<Attestation, Error> {
        let template = self.template_evidence(caller).await;
        // Where reasoning comes back as text, its first words are all that a probe needs.
        let cap = if self.provider().shows_reasoning { 32 } else { 1024 };
        let probe = Probe { cap: Some(cap), sends_level: true, level_is_read: template };
        probe.attest(caller).await
    }
}

impl Backend for ApiBackend {
    fn resolved(&self) -> Resolved {
        self.resolved.clone()
    }

    fn call<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Reply, Failure>> {
        Box::pin(self.complete(request))
    }

    fn attest<'a>(&'a self, caller: &'a Caller) -> BoxFuture<'a, Result<Attestation, Error>> {
        Box::pin(self.gather_evidence(caller))
    }

    fn deployment(&self) -> BoxFuture<'_, Option<String>> {
        Box::pin(self.inspect_server())
    }

    fn output_cap(&self) -> Option<u32> {
        self.settings.max_tokens
    }
}

fn check_values(config: &Config) -> Result<(), Error> {
    let settings = &config.settings;
    if settings.model.as_deref().is_none_or(|model| model.trim().is_empty()) {
        return Err(config.lacks("model", "\"my-model\""));
    }
    if settings.temperature.is_some_and(|t| !(t >= 0.0 && t.is_finite())) {
        let remedy = "give a number from 0 up, such as 0.7";
        return Err(config.invalid("temperature", "`temperature` is out of range", remedy));
    }
    if settings.max_tokens == Some(0) {
        return Err(config.invalid("max_tokens", "`max_tokens` is 0", "raise it, or remove it"));
    }
    if settings.tools.iter().flatten().any(|tool| matches!(tool, ToolSetting::Name(_))) {
        let remedy =
            "write each as { name = \"...\", description = \"...\", parameters = { ... } }";
        return Err(config.invalid("tools", "an API needs each tool's definition", remedy));
    }
    Ok(())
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

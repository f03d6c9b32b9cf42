//! Preflight for an API: what is known beforehand, what the server lists, then probes.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use reqwest::header::HeaderMap;
use serde_json::Value;

use super::plan::{self, Think};
use super::provider::{OPENROUTER, VLLM};
use super::transport::EventSink;
use super::wire::Decoder;
use super::{ApiBackend, Supports};
use crate::backend::Failure;
use crate::call::Caller;
use crate::config::{BackendKind, Thinking};
use crate::preflight::{Attestation, Check, Evidence, Probe};
use crate::{Error, Refusal};

/// Where reasoning comes back as text, its first words are all that a probe needs.
const CAP_FOR_TEXT: u32 = 32;
const CAP_FOR_COUNTS: u32 = 1024;

const PATIENCE_WITH_VENDORS: Duration = Duration::from_secs(20);
const PATIENCE: Duration = Duration::from_secs(2);

/// A decoder, and a note of whether the response came through LiteLLM, which only its headers show.
pub(super) struct Watched<'a> {
    pub decoder: Box<dyn Decoder>,
    pub litellm: &'a AtomicBool,
}

impl EventSink for Watched<'_> {
    fn accept(&mut self, data: &str) -> Result<(), Failure> {
        self.decoder.accept(data)
    }

    fn is_closed(&self) -> bool {
        self.decoder.is_closed()
    }

    fn begin(&mut self, headers: &HeaderMap) {
        self.litellm
            .fetch_or(headers.keys().any(|h| h.as_str().starts_with("x-litellm-")), Relaxed);
        self.decoder.begin(headers);
    }
}

impl ApiBackend {
    pub(super) async fn gather_evidence(&self, caller: &Caller) -> Result<Attestation, Error> {
        let refuse = |check| Error::from(Refusal::of(&caller.name, check));
        // The server may have turned out to have a profile since the config was read.
        if let Some(check) = plan::objection(&self.settings, self.provider()) {
            return Err(refuse(check));
        }
        if let Some(check) = self.unlisted_effort().await {
            return Err(refuse(check));
        }
        let mut probe = self.probe(caller).await;
        let mut doubts = Vec::new();
        if self.provider().name == OPENROUTER {
            doubts = self.gateway_doubts(&mut probe).await.map_err(refuse)?;
        }
        let mut attestation = probe.attest(caller).await?;
        self.learn_context().await;
        for check in doubts.into_iter().chain(self.model_by_name()).chain(self.proxy_doubt()) {
            let stands = |old: &Check| old.evidence == Evidence::Mismatch;
            match attestation.checks.iter_mut().find(|old| old.setting == check.setting) {
                Some(old) if stands(old) => {}
                Some(old) => *old = check,
                None => attestation.checks.push(check),
            }
        }
        if let Some(tier) = &self.settings.service_tier {
            let found = "every reply that names its tier is held to it";
            attestation.checks.push(Check::passed("service_tier", tier, Evidence::Sent, found));
        }
        let reported = attestation.effective.get("thinking").and_then(Value::as_str);
        if let Some(level) = reported.and_then(Thinking::named).or_else(|| self.default_level()) {
            attestation.effective.insert("thinking".to_owned(), level.as_str().into());
        }
        Ok(attestation)
    }

    async fn probe(&self, caller: &Caller) -> Probe {
        let provider = self.provider();
        let cap = if provider.shows_reasoning { CAP_FOR_TEXT } else { CAP_FOR_COUNTS };
        let budget = self.plan.budget();
        // Anthropic rejects a cap that is not above the budget.
        let room = budget.filter(|_| self.settings.backend == BackendKind::Anthropic);
        Probe {
            cap: Some(cap.saturating_add(room.unwrap_or(0))),
            // vLLM rejects a nonsense level even where the template reads none.
            sends_level: self.plan.think.is_some() && provider.name != VLLM,
            level_is_read: self.template_evidence(caller).await,
            budget,
        }
    }

    /// The level that a vendor is known to use when none is sent.
    fn default_level(&self) -> Option<Thinking> {
        let unset = self.settings.thinking.is_none() && self.plan.think.is_none();
        // `extra_body` can ask for thinking in a server's own way.
        let vendor = self.endpoint.vendor().filter(|_| unset && self.settings.extra_body.is_none());
        Supports::of(&self.settings, vendor?).default_thinking
    }

    /// Anthropic lists the efforts that each model has.
    async fn unlisted_effort(&self) -> Option<Check> {
        let (BackendKind::Anthropic, Some(Think::Level(_))) =
            (self.settings.backend, self.plan.think)
        else {
            return None;
        };
        let model = self.describe(&format!("models/{}", self.plan.model)).await.ok()?;
        let efforts = model["capabilities"]["effort"].as_object()?;
        let listed = |level: &Thinking| {
            efforts.get(level.as_str()).is_some_and(|effort| effort["supported"] == true)
        };
        let levels = Vec::from_iter(Thinking::ALL.into_iter().filter(listed));
        plan::unsupported_level(&self.settings, &levels).filter(|_| !self.declares_levels())
    }

    /// Whether the config's `supports` lists the levels, which overrides the server's list too.
    pub(super) fn declares_levels(&self) -> bool {
        self.settings.supports.as_ref().is_some_and(|supports| supports.thinking.is_some())
    }

    fn proxy_doubt(&self) -> Option<Check> {
        self.behind_litellm.load(Relaxed).then(|| Check {
            remedy: Some(
                "call the provider directly, or set allow_unverified = true to run on trust".into(),
            ),
            ..Check::unverified(
                "stop_reason",
                "failed replies told from finished ones",
                "LiteLLM reports a reply that failed part-way as finished",
            )
        })
    }

    /// Reads a route in which the server describes itself. Such routes are optional.
    pub(super) async fn describe(&self, route: &str) -> Result<Value, Failure> {
        let patience = self.endpoint.vendor().map_or(PATIENCE, |_| PATIENCE_WITH_VENDORS);
        self.json(self.get(route)?.timeout(patience)).await
    }
}

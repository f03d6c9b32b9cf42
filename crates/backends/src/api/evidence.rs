//! Preflight for an API: what is known beforehand, what the server lists, then probes.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use pi_eval_core::evidence::{Attestation, Check, Evidence};
use pi_eval_core::{Error, Refusal, Thinking};
use reqwest::header::HeaderMap;
use serde_json::Value;

use super::ApiBackend;
use super::plan::{self, Think};
use super::provider::{OPENROUTER, VLLM};
use super::self_hosted::RENDERED_LEVELS;
use super::transport::EventSink;
use super::wire::Decoder;
use crate::api::provider::Dialect;
use crate::observed::REASONS;
use crate::{Caller, Failure, Probe};

/// Where reasoning comes back as text, its first words are all that a probe needs.
const CAP_FOR_TEXT: u32 = 32;
const CAP_FOR_COUNTS: u32 = 1024;
/// OpenRouter gives Claude a share of the cap to think with, of at least 1,024 tokens.
const CAP_FOR_A_SHARE: u32 = 4096;

const PATIENCE_WITH_VENDORS: Duration = Duration::from_secs(20);
const PATIENCE: Duration = Duration::from_secs(2);

/// A decoder, and a note of whether the response came through LiteLLM, which only its headers show.
pub(super) struct Watched<'a> {
    pub decoder: Box<dyn Decoder>,
    pub litellm: &'a AtomicBool,
    /// Its events so far, if the turn may have to be sent back.
    pub events: Option<Vec<Value>>,
}

impl EventSink for Watched<'_> {
    fn accept(&mut self, data: &str) -> Result<(), Failure> {
        if let Some(events) = &mut self.events {
            match serde_json::from_str(data) {
                Ok(Value::Array(several)) => events.extend(several),
                one => events.extend(one),
            }
        }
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
        let refuse = |check| Error::from(Refusal::of(caller.name(), check));
        // The server may have turned out to have a profile since the config was read.
        if let Some(check) = plan::objection(&self.settings, self.provider()) {
            return Err(refuse(check));
        }
        if let Some(check) = self.unlisted_effort().await {
            return Err(refuse(check));
        }
        let alike = self.levels_rendered_alike(caller).await;
        let mut probe = self.probe(alike.as_deref());
        let mut doubts = Vec::new();
        if self.provider().name == OPENROUTER {
            doubts = self.gateway_doubts(&mut probe).await.map_err(refuse)?;
        }
        let mut attestation = probe.attest(caller).await?;
        self.learn_context().await;
        attestation.checks.extend(self.results_as_rendered(caller).await);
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
        let level = reported.and_then(Thinking::named).or_else(|| self.default_level());
        let in_practice =
            alike.and_then(|alike| name_of(&alike)).or(level.map(|it| it.to_string()));
        attestation.effective.extend(in_practice.map(|it| ("thinking".to_owned(), it.into())));
        Ok(attestation)
    }

    fn probe(&self, rendered_alike: Option<&[Thinking]>) -> Probe {
        let provider = self.provider();
        let cap = match provider.shows_reasoning {
            true => CAP_FOR_TEXT,
            false if provider.name == OPENROUTER => CAP_FOR_A_SHARE,
            false => CAP_FOR_COUNTS,
        };
        let budget = self.plan.budget();
        // Anthropic rejects a cap that is not above the budget.
        let room = budget.filter(|_| self.settings.dialect == Dialect::Anthropic);
        let is_told_apart = |(alike, level): (&[Thinking], Thinking)| {
            level != Thinking::Off
                && !(alike.contains(&Thinking::Low) && alike.contains(&Thinking::High))
        };
        Probe {
            cap: Some(cap.saturating_add(room.unwrap_or(0))),
            // vLLM rejects a nonsense level even where the template reads none.
            sends_level: self.plan.think.is_some() && provider.name != VLLM,
            level_is_read: rendered_alike.zip(self.settings.claims.thinking).map(is_told_apart),
            budget,
            tries_a_picture: true,
        }
    }

    /// The level that the model is known to use when none is sent, unless another one is.
    fn default_level(&self) -> Option<Thinking> {
        let supports = self.settings.supports(self.provider().name);
        let only = supports.thinking.filter(|levels| *levels == [Thinking::Off]).map(|it| it[0]);
        let default = supports.default_thinking.or(only)?;
        // `extra_body` can ask for thinking in a server's own way.
        let is_asked_otherwise = self.settings.extra_body.as_ref().is_some_and(|extra| {
            let extra = serde_json::json!(extra).to_string().to_lowercase();
            ["think", "reason", "effort"].iter().any(|word| extra.contains(word))
        });
        let is_default = self.settings.claims.thinking.is_none_or(|level| level == default);
        (is_default && self.plan.budget().is_none() && !is_asked_otherwise).then_some(default)
    }

    /// Anthropic lists the efforts that each model has.
    async fn unlisted_effort(&self) -> Option<Check> {
        let (Dialect::Anthropic, Some(Think::Level(_))) = (self.settings.dialect, self.plan.think)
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

/// What levels that make one prompt come to. If all do, only the replies can tell.
fn name_of(alike: &[Thinking]) -> Option<String> {
    match alike {
        [] => None,
        _ if alike == RENDERED_LEVELS => None,
        _ if alike == &RENDERED_LEVELS[1..] => Some(REASONS.to_owned()),
        _ => Some(Vec::from_iter(alike.iter().map(|level| level.as_str())).join(" or ")),
    }
}

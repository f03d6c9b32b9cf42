//! Calls that belong to no suite and go to no store, such as a review or a turn of a debate.

use std::sync::Arc;

use rust_decimal::Decimal;

use crate::backend::{self, Backend, Resolved};
use crate::call::{Asked, Caller, Shared};
use crate::config::Config;
use crate::preflight::Attestation;
use crate::{Concurrency, Error, Refusal, Reply, Request, Spend};

/// Opens [`Line`]s that share one budget and one limit on calls in flight.
pub struct Exchange(Arc<Shared>);

/// One config, ready to be asked. Its calls are retried, priced and checked against its label.
///
/// The async methods need a tokio runtime with I/O and time enabled, which must outlive the line.
pub struct Line(pub(crate) Caller);

impl Exchange {
    /// `budget` is the most to spend, in USD.
    pub fn new(concurrency: usize, budget: Option<Decimal>) -> Self {
        Self(Shared::new(Concurrency::Fixed(concurrency), budget))
    }

    /// A line to the back end that a live config names.
    pub fn open(&self, config: &Config) -> Result<Line, Error> {
        self.connect(config, backend::build(config)?)
    }

    /// A line to a back end of your own. This refuses a budget that could not be kept.
    pub fn connect(&self, config: &Config, backend: Box<dyn Backend>) -> Result<Line, Error> {
        let caller = Caller::new(config, backend, &[], self.0.clone())?;
        if self.0.meter.left().is_some() {
            caller.can_keep_a_budget(false)?;
        }
        Ok(Line(caller))
    }

    /// What all its lines have spent so far.
    pub fn spend(&self) -> Spend {
        self.0.meter.spend()
    }
}

impl Line {
    /// The config's name.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The back end that answers.
    pub fn backend(&self) -> &dyn Backend {
        &*self.0.backend
    }

    /// All that shapes its replies. It holds no secret.
    pub fn resolved(&self) -> Resolved {
        self.0.resolved()
    }

    /// Gathers evidence that the config runs as labelled, and refuses it otherwise.
    pub async fn preflight(&self) -> Result<Attestation, Error> {
        let attestation = self.0.backend.attest(&self.0).await?;
        let allowed = self.0.label().allow_unverified;
        let refusing = attestation.checks.iter().filter(|check| check.refuses(allowed));
        let failed = Vec::from_iter(refusing.map(|check| (self.0.name.clone(), check.clone())));
        if failed.is_empty() { Ok(attestation) } else { Err(Refusal { failed }.into()) }
    }

    /// A request for this prompt, with the config's system prompt and template.
    pub fn request(&self, prompt: &str) -> Request {
        self.0.probe_request(prompt)
    }

    /// What a call would cost. A composite back end gives the most that all its calls could.
    pub fn estimate(&self, request: &Request) -> crate::Estimate {
        self.0.estimate(request, false)
    }

    /// Makes one call. A failure that concerns only this call comes back as the reply's outcome.
    pub async fn ask(&self, request: &Request) -> Result<Reply, Error> {
        match self.0.ask(request).await {
            Asked { stop: Some(stop), .. } => Err(stop),
            Asked { reply, .. } => {
                let mut reply = reply.unwrap_or_default().settled();
                reply.conceal(&|value| self.0.serves_a_suite && request.mentions(value));
                Ok(reply)
            }
        }
    }
}

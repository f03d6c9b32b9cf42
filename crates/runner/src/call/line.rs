//! A config that is asked directly, with no suite and no store.

use pi_eval_backends::{Backend, Prober, Request};
use pi_eval_core::evidence::{Attestation, Resolved};
use pi_eval_core::{Error, Refusal, Reply};

use super::{Asked, Client, Estimate, Toolbox};

/// One config, ready to be asked. Its calls are retried, priced and checked against its label.
///
/// The async methods need a tokio runtime with I/O and time enabled, which must outlive the line.
pub struct Line(pub(crate) Client);

impl Line {
    /// The config's name.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The back end that answers.
    pub fn backend(&self) -> &dyn Backend {
        &*self.0.backend
    }

    /// Whether that calls other configs.
    pub fn is_composite(&self) -> bool {
        !self.0.backend.lines().is_empty()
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
    pub fn estimate(&self, request: &Request) -> Estimate {
        self.0.estimate(request, false)
    }

    /// Makes one call. A failure that concerns only this call comes back as the reply's outcome.
    pub async fn ask(&self, request: &Request) -> Result<Reply, Error> {
        self.concealed(self.0.ask(request).await, request)
    }

    /// Calls until the model answers, with `tools` running those that the request offers, and again
    /// after each of the `followups`. The reply has the turns and the cost of all the calls.
    pub async fn converse(
        &self,
        request: &Request,
        tools: &dyn Toolbox,
        followups: &[String],
    ) -> Result<Reply, Error> {
        if !self.backend().converses() {
            let message = format!("{} takes one prompt, and no tool results", self.name());
            return Err(Error::usage(message, "use a model API"));
        }
        self.concealed(self.0.converse(request.clone(), tools, followups).await, request)
    }

    fn concealed(&self, asked: Asked, request: &Request) -> Result<Reply, Error> {
        match asked {
            Asked { stop: Some(stop), .. } => Err(stop),
            Asked { reply, .. } => {
                let mut reply = reply.unwrap_or_default().settled();
                crate::conceal::conceal(&mut reply, &|value| {
                    self.0.serves_a_suite && request.mentions(value)
                });
                Ok(reply)
            }
        }
    }
}

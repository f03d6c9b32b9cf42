//! A config that is asked directly, with no suite and no store.

use pi_eval_backends::{Backend, Prober, Request, ToolServer, Toolbox};
use pi_eval_core::evidence::{Attestation, Resolved};
use pi_eval_core::{Error, Refusal, Reply};

use super::{Asked, Client, DEFAULT_MAX_TURNS, Estimate};

/// Not every agent CLI can be held to a number of turns. One is stopped after so many tool calls for each.
const CALLS_PER_TURN: u32 = 3;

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
        let asked = self.0.converse(request.clone(), tools, followups, &mut |_| ()).await;
        self.concealed(asked, request)
    }

    /// Whether it is a model API or an agent CLI, and so can be [lent](Self::lend) tools.
    pub fn borrows_tools(&self) -> bool {
        self.backend().model_api().is_some() || self.backend().takes_a_tool_server()
    }

    /// As [`converse`](Self::converse), but also with an agent CLI, which reaches `tools` over MCP.
    /// `hear` is given what is paid for as it ends: each turn of an API, or a CLI's whole run.
    pub async fn lend(
        &self,
        request: &Request,
        tools: &dyn Toolbox,
        hear: &mut (dyn FnMut(Reply) + Send),
    ) -> Result<Reply, Error> {
        let mut hear = |reply: &Reply| hear(self.conceal(reply.clone(), request));
        if !self.backend().takes_a_tool_server() {
            let asked = self.0.converse(request.clone(), tools, &[], &mut hear).await;
            return self.concealed(asked, request);
        }
        let server = ToolServer::bind().await?;
        let served = Request { tool_server: Some(server.url().to_owned()), ..request.clone() };
        let most = request.max_turns.unwrap_or(DEFAULT_MAX_TURNS).saturating_mul(CALLS_PER_TURN);
        let asked = tokio::select! {
            asked = self.0.ask(&served) => asked,
            ended = server.serve(&request.tools, tools, most) => {
                let reply = Some(Reply { out_of_turns: true, ..Reply::default() });
                Asked { reply, stop: ended.err() }
            }
        };
        asked.reply.iter().for_each(hear);
        self.concealed(asked, request)
    }

    fn concealed(&self, asked: Asked, request: &Request) -> Result<Reply, Error> {
        match asked {
            Asked { stop: Some(stop), .. } => Err(stop),
            Asked { reply, .. } => Ok(self.conceal(reply.unwrap_or_default(), request)),
        }
    }

    fn conceal(&self, reply: Reply, request: &Request) -> Reply {
        let mut reply = reply.settled();
        crate::conceal::conceal(&mut reply, &|value| {
            self.0.serves_a_suite && request.mentions(value)
        });
        reply
    }
}

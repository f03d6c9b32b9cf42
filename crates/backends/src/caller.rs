//! How a back end makes the calls with which it proves its config.

use futures_util::future::BoxFuture;
use pi_eval_config::Label;
use pi_eval_core::{Error, Refusal, Reply, Tool};

use crate::{Failure, Request};

/// Makes one side's calls: in turn, within the budget, with retries, and checked against its label.
pub type Caller = dyn Prober;

/// What the runner does for a back end during preflight.
pub trait Prober: Send + Sync {
    /// The config's name.
    fn name(&self) -> &str;

    /// What the config claims.
    fn label(&self) -> &Label;

    /// Tool definitions that the run will send, for a probe to try.
    fn tools(&self) -> &[Tool];

    /// The request of a task that has pictures, if the run has one.
    fn request_with_images(&self) -> Result<Option<Request>, Error>;

    /// Whether the run will send the results of tools.
    fn sends_tool_results(&self) -> bool;

    /// The most output tokens that a call can produce, if that is known.
    fn output_cap(&self) -> Option<u32>;

    /// Whether any reply so far has shown reasoning.
    fn has_reasoned(&self) -> bool;

    /// A request for this prompt, with the config's system prompt and template.
    fn probe_request(&self, prompt: &str) -> Request;

    /// Makes a call that may rightly fail, and whose reply is no evidence about the label.
    fn control<'a>(
        &'a self,
        request: &'a Request,
    ) -> BoxFuture<'a, Result<Result<Reply, Failure>, Error>>;

    /// Takes a reply as evidence, and refuses it if it contradicts the label.
    fn check(&self, reply: &Reply) -> Result<(), Refusal>;

    /// The error that ends a run on this failure.
    fn give_up(&self, failure: &Failure) -> Error;
}

impl Caller {
    /// Makes a call that must succeed and must agree with the label. It counts as spend.
    pub async fn probe(&self, request: &Request) -> Result<Reply, Error> {
        let reply = self.control(request).await?.map_err(|failure| self.give_up(&failure))?;
        self.check(&reply)?;
        Ok(reply)
    }
}

//! What every back end offers.

use futures_util::future::BoxFuture;
use pi_eval_core::evidence::{Attestation, Check, Resolved};
use pi_eval_core::{Error, Reply};
use pi_eval_suite::Task;

use crate::{BatchService, Caller, Deployment, Failure, Inquiry, ModelApi, Probe, Request};

/// Something that answers requests.
///
/// The runner retries, times, prices, stores and checks each call, so a back end only makes it.
pub trait Backend: Send + Sync {
    /// The settings that really reach the model. Two back ends that agree here are the same.
    fn resolved(&self) -> Resolved;

    /// Makes one attempt at a call. Dropping the future must abandon it.
    fn call<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Reply, Failure>>;

    /// Gathers evidence that the config runs as labelled. By default it sends probes.
    fn attest<'a>(&'a self, caller: &'a Caller) -> BoxFuture<'a, Result<Attestation, Error>> {
        Box::pin(Probe::default().attest(caller))
    }

    /// What the server has behind the config now, which can change while the config does not.
    /// Replies from another deployment are not reused.
    fn deployment(&self, _inquiry: Inquiry) -> BoxFuture<'_, Deployment> {
        Box::pin(async { Deployment::default() })
    }

    /// Fails if a call would need a key that this process's environment lacks.
    fn require_key(&self) -> Result<(), Failure> {
        Ok(())
    }

    /// Whether the replies can change with no sign, so that finished runs must not be reused.
    fn changes_unseen(&self) -> bool {
        false
    }

    /// Whether what answers is started in its config's folder, so that the files there show a change.
    fn runs_beside_its_config(&self) -> bool {
        false
    }

    /// The check that fails, if this task cannot be sent as it is written.
    fn cannot_send(&self, _task: &Task) -> Option<Check> {
        None
    }

    /// Whether it sends [`Request::images`].
    fn takes_images(&self) -> bool {
        false
    }

    /// Whether it sends [`Request::steps`], and fills in [`Reply::spoken`].
    fn converses(&self) -> bool {
        false
    }

    /// Whether it acts on [`Request::tool_server`].
    fn takes_a_tool_server(&self) -> bool {
        false
    }

    /// Whether its replies can have [`Reply::passages`].
    fn returns_passages(&self) -> bool {
        false
    }

    /// Whether it acts on [`Request::folder`], and so can do workspace tasks.
    fn works_in_folders(&self) -> bool {
        false
    }

    /// The most output tokens that a call can produce, if that is known.
    fn output_cap(&self) -> Option<u32> {
        None
    }

    /// Whether a call's cost has no bound, as with an agent that takes as many turns as it likes. A
    /// budget is then checked between calls, and can be overshot by those in flight.
    fn is_unbounded(&self) -> bool {
        false
    }

    /// The model API behind it, if it is one. Calls then go through that, at the server's own pace.
    fn model_api(&self) -> Option<&dyn ModelApi> {
        None
    }

    /// The provider's batch service, if it has one.
    fn batch_service(&self) -> Option<&dyn BatchService> {
        None
    }

    /// Whether replies state their own cost, so that no price is needed.
    fn reports_cost(&self) -> bool {
        false
    }
}

/// The check that fails for a back end that takes one prompt, if this task has more.
pub fn needs_more_than_a_prompt(task: &Task, found: &str, remedy: &str) -> Option<Check> {
    let asked = || format!("task {} has earlier turns or tools", task.id);
    (task.messages.len() > 1 || !task.tools.is_empty())
        .then(|| Check::mismatch("tasks", asked(), found, remedy))
}

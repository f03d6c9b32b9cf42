//! Asks one of a suite's tasks, with its pictures, its tools and its follow-ups.

use std::sync::LazyLock;
use std::thread;

use pi_eval_backends::{BoxFuture, Failure, FailureKind, Prober, Request, Toolbox};
use pi_eval_core::{Error, LoadError, Reply, ToolUse};
use pi_eval_suite::Task;
use tokio::sync::{Semaphore, oneshot};

use super::dialogue::DEFAULT_MAX_TURNS;
use super::{Asked, Client, Estimate, HIDDEN_INPUT_TOKENS, MOST_IMAGE_TOKENS};

const USUAL_IMAGE_TOKENS: u64 = 1000;

/// Tools have time limits, so no more run at once than the machine can serve.
static PROGRAMS: LazyLock<Semaphore> =
    LazyLock::new(|| Semaphore::new(2 * thread::available_parallelism().map_or(1, usize::from)));

struct ToolsOf<'a>(&'a Task);

impl Toolbox for ToolsOf<'_> {
    fn run<'a>(
        &'a self,
        call: &'a ToolUse,
    ) -> BoxFuture<'a, Result<Result<String, String>, Error>> {
        Box::pin(async move {
            let Some(action) = self.0.actions.get(&call.name) else {
                return Ok(Err("this tool returns nothing".to_owned()));
            };
            if action.text().is_some() {
                return action.run(call);
            }
            let _place = PROGRAMS.acquire().await;
            let ((action, call), (done, result)) =
                ((action.clone(), call.clone()), oneshot::channel());
            let failed = |why: &dyn std::fmt::Display| {
                Error::stopped(format!("a tool did not run: {why}"), "run the same command again")
            };
            // Not one of the runtime's own threads, for which an interrupt would have to wait.
            let started = thread::Builder::new().spawn(move || drop(done.send(action.run(&call))));
            started.map_err(|error| failed(&error))?;
            result.await.map_err(|error| failed(&error))?
        })
    }
}

impl Client {
    /// The first request for a task, with its pictures read.
    pub(crate) fn request_for(&self, task: &Task, rep: usize) -> Result<Request, Error> {
        let images = task.images.iter().map(|picture| picture.read()).collect::<Result<_, _>>();
        Ok(Request { images: images.map_err(LoadError::from)?, ..self.framing.request(task, rep) })
    }

    pub(crate) async fn ask_task(&self, task: &Task, rep: usize) -> Asked {
        match self.request_for(task, rep) {
            Err(stop) => Asked { reply: None, stop: Some(stop) },
            // Boxed, so that the many plain calls under way stay small.
            Ok(request) if task.is_a_dialogue() => {
                Box::pin(self.converse(request, &ToolsOf(task), &task.followups, &mut |_| ())).await
            }
            Ok(request) => self.ask(&request).await,
        }
    }

    /// Asks it only to see what comes back.
    pub(crate) async fn probe_with(
        &self,
        task: &Task,
        rep: usize,
    ) -> Result<Result<Reply, Failure>, Error> {
        if !task.is_a_dialogue() {
            return self.control(&self.request_for(task, rep)?).await;
        }
        let Asked { reply, stop } = self.ask_task(task, rep).await;
        let reply = stop.map_or(Ok(reply.unwrap_or_default()), Err)?;
        Ok(match reply.error {
            Some(error) => Err(Failure::new(FailureKind::Rejected, error)),
            None => Ok(reply),
        })
    }

    /// A task with tools is expected to use them once for each reply. What they return has no bound
    /// that is known beforehand, so neither has the cost.
    pub(crate) fn estimate_task(&self, task: &Task, rep: usize, in_batch: bool) -> Estimate {
        let request = self.framing.request(task, rep);
        if task.images.is_empty() && !task.is_a_dialogue() {
            return self.estimate(&request, in_batch);
        }
        let turns = if task.actions.is_empty() {
            1
        } else {
            task.max_turns.unwrap_or(DEFAULT_MAX_TURNS).min(2)
        };
        let (calls, images) =
            ((task.followups.len() + 1) * turns as usize, task.images.len() as u64);
        let input =
            self.pricing.input_cost(request.bytes() / 4 + images * USUAL_IMAGE_TOKENS, in_batch);
        let cap = u64::from(self.backend.output_cap().unwrap_or_default());
        let added = task.followups.iter().scan(0, |sum, text| {
            *sum += cap + text.len() as u64 + 2 * HIDDEN_INPUT_TOKENS;
            Some(*sum)
        });
        let worst = [0]
            .into_iter()
            .chain(added)
            .map(|added| self.ceiling(&request, added + images * MOST_IMAGE_TOKENS, in_batch));
        Estimate {
            calls,
            input_usd: input.and_then(|usd| usd.checked_mul(calls.into())),
            worst_case_usd: worst.sum::<Option<_>>().filter(|_| task.actions.is_empty()),
        }
    }
}

//! One attempt: it waits for a turn, a place and money, is timed, and teaches the pace.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use futures_util::future::Either;
use pi_eval_backends::{Backend, BoxFuture, Bucket, Failure, FailureKind, Request, Watch};
use pi_eval_core::{Error, Reply};
use tokio::time::Instant;

use super::throttle::{Throttle, Turn};
use super::{Bill, Client, Shared};
use crate::Concurrency;
use crate::pace::{Call, MOST_CALLS, Server};

/// The limits that one side's calls are under.
pub(super) struct Limits {
    throttle: Throttle,
    /// For a model API: its server, and this side's lane there.
    server: Option<(Arc<Server>, usize)>,
    /// Whether that server's pace decides how many calls are in flight.
    is_paced: bool,
}

struct Watched<'a> {
    call: &'a Call<'a>,
    quota: Option<&'a Turn<'a>>,
}

impl Limits {
    pub fn new(backend: &dyn Backend, shared: &Shared) -> Self {
        let server = backend.model_api().map(|api| shared.gate.server(api.origin()));
        let server = server.map(|server| (server.clone(), server.join()));
        let concurrency = shared.gate.concurrency();
        let is_paced = server.is_some() && concurrency == Concurrency::Auto;
        let throttle = Throttle::new(if is_paced { MOST_CALLS } else { concurrency.fixed() });
        Self { throttle, server, is_paced }
    }
}

impl Watch for Watched<'_> {
    fn answering(&self) {
        self.call.answering();
    }

    fn hear(&self, buckets: &dyn Fn() -> Vec<Bucket>) {
        if let Some(turn) = self.quota {
            turn.hear(&buckets());
        }
    }

    fn outlast(&self, limit: Duration) -> BoxFuture<'_, ()> {
        Box::pin(self.call.outlast(limit))
    }
}

impl Client {
    pub(super) async fn attempt(&self, request: &Request) -> Result<Result<Reply, Failure>, Error> {
        if !self.backend.lines().is_empty() {
            return self.attempt_composite(request).await;
        }
        let (Shared { gate, meter }, limits) = (&*self.shared, &self.limits);
        let admission = async {
            let next = limits.throttle.next().await;
            loop {
                next.ready().await;
                let place = match limits.server.as_ref().filter(|_| limits.is_paced) {
                    Some((server, _)) => Either::Left(server.enter(gate.most_connections()).await),
                    None => Either::Right(gate.enter().await),
                };
                let reservation = meter.reserve(|| self.worst_case(request, false)).await?;
                match next.turn() {
                    Some(turn) => return Ok::<_, Error>((turn, place, reservation)),
                    None => reservation.settle(Bill::NotSent),
                }
            }
        };
        let (turn, _place, reservation) = gate.unless_closed(admission).await??;
        let (result, ends_a_trial) = self.send(request, &turn).await;
        reservation.settle(self.bill(&result, false));
        match &result {
            Ok(reply) => {
                self.successes.fetch_add(1, Relaxed);
                self.failures_in_a_row.store(0, Relaxed);
                turn.succeeded(reply.usage.as_ref());
            }
            Err(failure) if failure.kind == FailureKind::RateLimited && !ends_a_trial => {
                turn.rate_limited(failure.retry_after);
            }
            Err(_) => {}
        }
        Ok(result)
    }

    /// Its lines take the places and the money; taking them here too could deadlock.
    async fn attempt_composite(&self, request: &Request) -> Result<Result<Reply, Failure>, Error> {
        let admission = async {
            let next = self.limits.throttle.next().await;
            next.ready().await;
            (next.turn(), self.ration.start(&self.shared.meter).await)
        };
        let (_turn, mut started) = self.shared.gate.unless_closed(admission).await?;
        let result = self.timed(Instant::now(), self.backend.call(request).await, Duration::ZERO);
        started.cost = result.as_ref().ok().and_then(|reply| reply.cost_usd);
        Ok(result)
    }

    /// The result, and whether a failure only showed that the server takes no more calls at once.
    async fn send(&self, request: &Request, turn: &Turn<'_>) -> (Result<Reply, Failure>, bool) {
        let (started, limits) = (Instant::now(), &self.limits);
        let Some((api, (server, lane))) = self.backend.model_api().zip(limits.server.as_ref())
        else {
            return (self.timed(started, self.backend.call(request).await, Duration::ZERO), false);
        };
        let call = server.send(*lane, api.queueing());
        let watch = Watched { call: &call, quota: limits.is_paced.then_some(turn) };
        let result = api.call(request, &watch).await;
        let (queued, ends_a_trial) = match &result {
            // A probe is shorter than a task, so its time would mislead.
            Ok(reply) if request.probe_cap.is_none() => {
                (call.succeeded(reply.usage.map_or(0, |usage| usage.output)), false)
            }
            Err(failure) if limits.is_paced && failure.may_be_overload() => {
                (Duration::ZERO, call.refused(failure.retry_after))
            }
            _ => (Duration::ZERO, false),
        };
        (self.timed(started, result, queued), ends_a_trial)
    }

    fn timed(
        &self,
        started: Instant,
        result: Result<Reply, Failure>,
        queued: Duration,
    ) -> Result<Reply, Failure> {
        let latency_ms = started.elapsed().saturating_sub(queued).as_millis().try_into().ok();
        Ok(self.complete(Reply { latency_ms, ..result? }))
    }
}

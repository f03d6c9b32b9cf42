//! One call, from waiting its turn to a checked, priced reply.

mod attempt;
mod composite;
mod dialogue;
mod gate;
mod line;
mod meter;
mod ration;
mod retry;
mod task;
mod throttle;

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use pi_eval_backends::{
    BoxFuture, Config, Failure, FailureKind, Inquiry, Observed, Prober, Request, Step, tier,
};
use pi_eval_config::Label;
use pi_eval_core::evidence::{Check, Resolved};
use pi_eval_core::secrets::{Scope, redact};
use pi_eval_core::{Error, Outcome, Refusal, Reply, Tool};
use pi_eval_suite::Task;
use rust_decimal::Decimal;

use self::attempt::Limits;
pub(crate) use self::composite::AnyBackend;
pub use self::composite::Composite;
pub use self::dialogue::DEFAULT_MAX_TURNS;
use self::gate::Gate;
pub use self::line::Line;
pub(crate) use self::meter::{Bill, Meter, Reservation};
use self::ration::Ration;
use self::retry::Attempts;
use crate::Concurrency;
use crate::conceal::masked;
use crate::framing::Framing;
use crate::identity::{Facts, Footprint};
use crate::price::Pricing;

/// So many calls in a row that use up their retries mean an outage, not bad luck.
const FAILURES_THAT_MEAN_AN_OUTAGE: usize = 8;

/// Room for what a provider adds to a prompt: role markers, and instructions on using tools.
const HIDDEN_INPUT_TOKENS: u64 = 64;
const HIDDEN_TOOL_TOKENS: u64 = 1024;
/// Servers scale a picture down to about this many tokens, or fewer.
const MOST_IMAGE_TOKENS: u64 = 10_000;

/// What some calls would cost.
#[derive(Debug, Clone, Copy, Default)]
pub struct Estimate {
    /// The calls, without probes and retries.
    pub calls: usize,
    /// The cost of their input alone, at four bytes a token.
    pub input_usd: Option<Decimal>,
    /// Their cost if each one reaches the output cap.
    pub worst_case_usd: Option<Decimal>,
}

/// What the calls of all sides share.
pub(crate) struct Shared {
    pub gate: Gate,
    pub meter: Meter,
}

impl Shared {
    pub fn new(concurrency: Concurrency, budget: Option<Decimal>) -> Arc<Self> {
        Arc::new(Self { gate: Gate::new(concurrency), meter: Meter::new(budget) })
    }
}

/// Makes one side's calls: in turn, within the budget, with retries, and checked against its label.
pub(crate) struct Client {
    pub(crate) name: String,
    pub(crate) backend: AnyBackend,
    pub(crate) framing: Framing,
    pub(crate) pricing: Pricing,
    label: Label,
    /// The service tier that is asked for, unless any will do.
    pub(crate) tier: Option<String>,
    tools: Vec<Tool>,
    /// The first task that has pictures, for probes.
    pictured: Option<Task>,
    sends_tool_results: bool,
    footprint: Footprint,
    /// Whether it is a part of a composite back end that answers a suite.
    pub(crate) serves_a_suite: bool,
    shared: Arc<Shared>,
    limits: Limits,
    ration: Ration,
    observed: Mutex<Observed>,
    successes: AtomicUsize,
    failures_in_a_row: AtomicUsize,
}

/// The end of a task's call: something to store, a reason to stop the run, or both.
pub(crate) struct Asked {
    pub reply: Option<Reply>,
    pub stop: Option<Error>,
}

impl Client {
    pub(crate) fn new(
        config: &Config,
        mut backend: AnyBackend,
        tasks: &[Task],
        shared: Arc<Shared>,
    ) -> Result<Self, Error> {
        backend.lines_mut().iter_mut().for_each(|line| line.0.join(&shared));
        let framing = Framing::of(config, tasks)?;
        let offered = tasks.iter().map(|task| &*task.tools).find(|tools| !tools.is_empty());
        let tools =
            if framing.tools.is_empty() { offered.unwrap_or_default() } else { &framing.tools };
        let tier =
            backend.resolved().get("service_tier").and_then(|t| t.as_str().map(str::to_owned));
        let mut pricing = Pricing::of(config);
        pricing.parts.extend(backend.lines().iter().map(|line| line.0.pricing.clone()));
        Ok(Self {
            tier: tier.filter(|tier| tier != tier::AUTO),
            name: config.name.clone(),
            limits: Limits::new(&*backend, &shared),
            footprint: Footprint::of(
                config,
                backend.changes_unseen() && backend.lines().is_empty(),
            ),
            backend,
            tools: tools.to_vec(),
            pictured: tasks.iter().find(|task| !task.images.is_empty()).cloned(),
            sends_tool_results: tasks.iter().any(|task| !task.actions.is_empty()),
            framing,
            pricing,
            label: Label::of(&config.settings.claims()),
            serves_a_suite: false,
            ration: Ration::default(),
            shared,
            observed: Mutex::default(),
            successes: AtomicUsize::new(0),
            failures_in_a_row: AtomicUsize::new(0),
        })
    }

    /// Puts a composite back end's line under the limits of the run that uses it.
    fn join(&mut self, shared: &Arc<Shared>) {
        (self.shared, self.limits) = (shared.clone(), Limits::new(&*self.backend, shared));
        self.serves_a_suite = true;
        self.backend.lines_mut().iter_mut().for_each(|line| line.0.join(shared));
    }

    /// The back end's settings, with what the config adds to each task.
    pub(crate) fn resolved(&self) -> Resolved {
        masked(self.unmasked())
    }

    /// The same with its credentials, which must never leave the process.
    pub(crate) fn unmasked(&self) -> Resolved {
        self.backend.resolved().into_iter().chain(self.framing.resolved()).collect()
    }

    /// What stands behind those settings now.
    pub(crate) async fn facts(&self, inquiry: Inquiry) -> Facts {
        let deployment = self.backend.deployment(inquiry).await;
        let mut facts = Facts { deployment, ..self.footprint.facts() };
        for (index, line) in self.backend.lines().iter().enumerate() {
            facts.add_line(index, Box::pin(line.0.facts(inquiry)).await);
        }
        facts
    }

    /// The part of that which no server is asked for.
    pub(crate) fn local_facts(&self) -> Facts {
        let (mut facts, lines) = (self.footprint.facts(), self.backend.lines().iter());
        lines.enumerate().for_each(|(index, line)| facts.add_line(index, line.0.local_facts()));
        facts
    }

    /// Repeats a request that calls no model, as a call would be repeated.
    pub(crate) async fn retrying<T>(
        &self,
        request: impl AsyncFn() -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let mut attempts = Attempts::default();
        loop {
            let failure = match request().await {
                Err(failure) if !failure.ends_the_run() => failure,
                done => return done,
            };
            tokio::time::sleep(attempts.wait_after(&failure, true).ok_or(failure)?).await;
        }
    }

    /// Calls for a task. A failure that concerns only this task becomes its reply.
    pub(crate) async fn ask(&self, request: &Request) -> Asked {
        match self.persist(request).await {
            Err(stop) => Asked { reply: None, stop: Some(stop) },
            Ok(Ok(reply)) => self.admit(reply),
            Ok(Err(failure)) => {
                let outage = failure.may_be_an_outage()
                    && self.failures_in_a_row.fetch_add(1, Relaxed) + 1
                        >= FAILURES_THAT_MEAN_AN_OUTAGE;
                let stop = outage.then(|| self.give_up(&failure));
                Asked { reply: Some(self.failed_reply(failure, false)), stop }
            }
        }
    }

    /// A reply that contradicts the label is kept, as it was paid for, but is never graded.
    pub(crate) fn admit(&self, mut reply: Reply) -> Asked {
        let stop = self.check(&reply).err();
        if let Some(refusal) = &stop {
            reply.outcome = Outcome::Error;
            reply.error = refusal.failed.first().map(|(_, check)| check.found.clone());
        }
        Asked { reply: Some(reply), stop: stop.map(Error::from) }
    }

    /// All that this side's replies have shown, stored ones included.
    pub(crate) fn observed(&self) -> MutexGuard<'_, Observed> {
        self.observed.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The most that this request can cost; `None` without a price and an output cap.
    pub(crate) fn worst_case(&self, request: &Request, in_batch: bool) -> Option<Decimal> {
        let replayed = request.steps.iter().map(|step| match step {
            Step::Said(_, spoken) => {
                spoken.native.iter().map(|it| it.to_string().len() as u64).sum()
            }
            Step::Results(results) => HIDDEN_INPUT_TOKENS * results.len() as u64,
            Step::Followup(_) => HIDDEN_INPUT_TOKENS,
        });
        let images = MOST_IMAGE_TOKENS * request.images.len() as u64;
        self.ceiling(request, images + replayed.sum::<u64>(), in_batch)
    }

    /// The same for the request's text, and so many `more` input tokens.
    fn ceiling(&self, request: &Request, more: u64, in_batch: bool) -> Option<Decimal> {
        let hidden = more
            + HIDDEN_INPUT_TOKENS * request.messages.len() as u64
            + if request.tools.is_empty() { 0 } else { HIDDEN_TOOL_TOKENS };
        let cap = self.backend.output_cap().filter(|_| !self.backend.is_unbounded())?;
        self.pricing.ceiling(request.bytes() + hidden, cap.into(), in_batch)
    }

    /// What a call would cost. A composite back end gives the most that all its calls could.
    pub(crate) fn estimate(&self, request: &Request, in_batch: bool) -> Estimate {
        self.backend.estimate(request).unwrap_or_else(|| Estimate {
            calls: 1,
            input_usd: self.pricing.input_cost(request.bytes() / 4, in_batch),
            worst_case_usd: self.worst_case(request, in_batch),
        })
    }

    /// Refuses a budget that cannot be kept. Returns a notice if it can be overshot.
    pub(crate) fn can_keep_a_budget(&self, in_batch: bool) -> Result<Option<String>, Error> {
        if let lines @ [_, ..] = self.backend.lines() {
            let check = |notice: Option<String>, line: &Line| {
                Ok(notice.or(line.0.can_keep_a_budget(false)?))
            };
            return lines.iter().try_fold(None, check);
        }
        let priced = self.pricing.ceiling(0, 0, in_batch).is_some();
        let (lack, remedy) = match (priced, self.backend.output_cap()) {
            _ if self.backend.is_unbounded() && (priced || self.backend.reports_cost()) => {
                let notice = "its calls have no cap, so those in flight may overshoot the budget";
                return Ok(Some(format!("{}: {notice}", self.name)));
            }
            (false, _) => ("known price", r#"price = { input = "1.00", output = "5.00" }"#),
            (true, None) => ("output cap", "max_tokens = 4096"),
            (true, Some(_)) => return Ok(None),
        };
        let message = format!("--budget cannot be kept: {} has no {lack}", self.name);
        Err(Error::usage(message, format!("give its config a line such as {remedy}")))
    }

    fn wrong_tier(&self, reply: &Reply) -> Option<Check> {
        let (asked, served) = (self.tier.as_deref()?, reply.tier.as_deref()?);
        let served = served.trim_end_matches(tier::REGIONAL);
        (served != asked && served != tier::BATCH).then(|| {
            let remedy = "set `service_tier` to the tier that you get, or to \"auto\" to take any";
            Check::mismatch("service_tier", asked, format!("served in the {served} tier"), remedy)
        })
    }

    /// Attempts a call until it succeeds or is not worth another try.
    async fn persist(&self, request: &Request) -> Result<Result<Reply, Failure>, Error> {
        let mut attempts = Attempts::default();
        loop {
            let failure = match self.attempt(request).await? {
                Ok(reply) => return Ok(Ok(reply)),
                Err(failure) if failure.ends_the_run() => return Err(self.give_up(&failure)),
                Err(failure) => failure,
            };
            match attempts.wait_after(&failure, self.successes.load(Relaxed) > 0) {
                Some(wait) => self.shared.gate.unless_closed(tokio::time::sleep(wait)).await?,
                None => return Ok(Err(failure)),
            }
            self.shared.meter.count_retry();
        }
    }

    /// What an attempt cost, once its reply is [`complete`](Self::complete).
    pub(crate) fn bill(&self, result: &Result<Reply, Failure>, in_batch: bool) -> Bill {
        let cost = match result {
            Ok(reply) => reply.cost_usd,
            Err(failure) if !failure.maybe_billed => return Bill::Free,
            Err(failure) => self.failed_reply(failure.clone(), in_batch).cost_usd,
        };
        cost.map_or(Bill::Unknown, Bill::Known)
    }

    /// Adds what the runner knows to a back end's reply. Its text is still as it arrived.
    pub(crate) fn complete(&self, reply: Reply) -> Reply {
        let mut reply = reply.settled();
        reply.at = Some(jiff::Timestamp::now().as_second());
        reply.cost_usd = self.pricing.cost_of_new(&reply).map(|cost| cost.normalize());
        crate::conceal::conceal_labels(&mut reply);
        reply
    }

    /// What is stored for a call that gave no reply.
    pub(crate) fn failed_reply(&self, failure: Failure, in_batch: bool) -> Reply {
        let outcome = match failure.kind {
            FailureKind::Stalled | FailureKind::TimedOut => Outcome::Timeout,
            _ => Outcome::Error,
        };
        let usage = failure.usage.as_deref().copied();
        let tier = in_batch.then(|| tier::BATCH.to_owned());
        let failed = Reply::failed(outcome, failure.message);
        self.complete(Reply { usage, tier, turns: failure.turns, ..failed })
    }
}

impl Prober for Client {
    fn name(&self) -> &str {
        &self.name
    }

    fn output_cap(&self) -> Option<u32> {
        self.backend.output_cap()
    }

    fn has_reasoned(&self) -> bool {
        self.observed().reasoned > 0
    }

    fn control<'a>(
        &'a self,
        request: &'a Request,
    ) -> BoxFuture<'a, Result<Result<Reply, Failure>, Error>> {
        Box::pin(async {
            let result = self.persist(request).await?;
            self.shared.meter.count_probe();
            Ok(result)
        })
    }

    fn label(&self) -> &Label {
        &self.label
    }

    fn tools(&self) -> &[Tool] {
        &self.tools
    }

    fn request_with_images(&self) -> Result<Option<Request>, Error> {
        self.pictured.as_ref().map(|task| self.request_for(task, 0)).transpose()
    }

    fn sends_tool_results(&self) -> bool {
        self.sends_tool_results
    }

    fn probe_request(&self, prompt: &str) -> Request {
        self.framing.probe(prompt)
    }

    fn give_up(&self, failure: &Failure) -> Error {
        let message = redact(&failure.message, Scope::Message);
        let said = format!("{}: {message}", self.name);
        if let Some(wait) = failure.long_wait() {
            let remedy = format!("run the same command again in {} s, as it asks", wait.as_secs());
            return Error::stopped(said, remedy);
        }
        match failure.kind {
            FailureKind::NoSuchModel => {
                let asked = self.label.model.as_deref().unwrap_or_default();
                let remedy = "set `model` to one that the server has";
                Refusal::of(&self.name, Check::mismatch("model", asked, message, remedy)).into()
            }
            FailureKind::Rejected if failure.status.is_some_and(|status| status != 403) => {
                let remedy = "change or remove the setting that the server objects to";
                let check = Check::mismatch("settings", "this config", message, remedy);
                Refusal::of(&self.name, check).into()
            }
            FailureKind::Misconfigured | FailureKind::Rejected => {
                Error::usage(said, "check the config, and the key or program that it names")
            }
            FailureKind::QuotaSpent => Error::stopped(
                said,
                "add credit or raise the limit, then run the same command again",
            ),
            FailureKind::RateLimited => Error::stopped(
                said,
                "check the account's limits and credit, then run the same command again",
            ),
            _ => Error::stopped(
                said,
                "check that the server is up and the address is right, then run the same command again",
            ),
        }
    }

    fn check(&self, reply: &Reply) -> Result<(), Refusal> {
        let mut observed = self.observed();
        if !observed.would_learn_from(reply) {
            return self.wrong_tier(reply).map_or(Ok(()), |it| Err(Refusal::of(&self.name, it)));
        }
        let mut with_reply = observed.clone();
        with_reply.see(reply);
        match with_reply.contradiction(&self.label).or_else(|| self.wrong_tier(reply)) {
            Some(check) => Err(Refusal::of(&self.name, check)),
            None => {
                *observed = with_reply;
                Ok(())
            }
        }
    }
}

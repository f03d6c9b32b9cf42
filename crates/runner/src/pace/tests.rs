//! Whole runs against simulated servers, on a clock that only moves when all calls wait.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::future::join_all;
use pi_eval_backends::{
    Backend, BoxFuture, Bucket, Config, Failure, FailureKind, ModelApi, Queueing, Request, Unit,
    Watch,
};
use pi_eval_core::evidence::Resolved;
use pi_eval_core::{Outcome, Reply};
use tokio::sync::Semaphore;
use tokio::time::{Instant, sleep};

use super::MOST_CALLS;
use crate::Concurrency;
use crate::call::{Client, Shared};

const SECOND: Duration = Duration::from_secs(1);
const TRIP: Duration = Duration::from_millis(2);
const MANY: usize = 100_000;
const SEEDS: u64 = 3;

#[derive(Debug, Clone, Copy)]
struct World {
    queueing: Queueing,
    slots: usize,
    /// Whether each model has slots of its own.
    apart: bool,
    /// With more calls than this at work, each is slower in proportion.
    batch: usize,
    /// More calls in flight than this are refused.
    admits: usize,
    /// The calls that it takes in a minute, and whether its headers say so.
    rate: Option<(f64, bool)>,
    /// Each model's usual time for a reply.
    times: &'static [Duration],
    /// A reply takes from that over `spread` to that times `spread`.
    spread: f64,
    timeout: Duration,
    calls: usize,
    seed: u64,
}

const OPEN: World = World {
    queueing: Queueing::Unknown,
    slots: MANY,
    apart: false,
    batch: MANY,
    admits: MANY,
    rate: None,
    times: &[SECOND],
    spread: 1.0,
    timeout: Duration::from_hours(1),
    calls: 1200,
    seed: 0,
};

struct Site {
    world: World,
    slots: Vec<Semaphore>,
    tally: Mutex<Tally>,
}

#[derive(Debug, Default, Clone, Copy)]
struct Tally {
    in_flight: usize,
    peak: usize,
    refused: usize,
    /// What is gone from the rate limit's bucket, and when that was so.
    drawn: Option<(f64, Instant)>,
}

struct Model {
    site: Arc<Site>,
    lane: usize,
}

impl World {
    fn work(&self, call: usize) -> Duration {
        let draw = fastrand::Rng::with_seed(self.seed << 32 | call as u64).f64();
        self.times[call % self.times.len()].mul_f64(self.spread.powf(2.0 * draw - 1.0))
    }

    /// How far off the median time may be. Where only times show the queue, their noise blurs it.
    fn timing_tolerance(&self) -> f64 {
        let noise = if self.queueing == Queueing::Unknown { 0.1 } else { 0.01 };
        noise * self.spread * self.spread.sqrt()
    }

    /// The same server with steady times, and with times that vary by half, tenfold and a hundredfold.
    fn variants(self) -> impl Iterator<Item = Self> {
        let varied = [1.25, 3.2, 10.0].into_iter();
        let varied = varied
            .flat_map(move |spread| (0..SEEDS).map(move |seed| Self { spread, seed, ..self }));
        [self].into_iter().chain(varied)
    }
}

impl Site {
    /// The calls in flight with this one, unless it is refused.
    fn admit(&self, watch: &dyn Watch) -> Result<usize, Failure> {
        let (tally, now) = (&mut *self.tally.lock().unwrap(), Instant::now());
        let mut is_full = tally.in_flight >= self.world.admits;
        if let Some((size, tells)) = self.world.rate {
            let refilled =
                |(drawn, at): (f64, Instant)| drawn - (now - at).as_secs_f64() * size / 60.0;
            let drawn = tally.drawn.map_or(0.0, refilled).max(0.0);
            is_full |= drawn + 1.0 > size;
            let drawn = drawn + f64::from(!is_full);
            tally.drawn = Some((drawn, now));
            let (left, full_in) =
                ((size - drawn).floor(), Duration::from_secs_f64(60.0 * drawn / size));
            watch.hear(&|| {
                Vec::from_iter(tells.then_some(Bucket {
                    unit: Unit::Requests,
                    size,
                    left,
                    full_in,
                }))
            });
        }
        if is_full {
            tally.refused += 1;
            return Err(Failure {
                retry_after: Some(SECOND),
                ..Failure::new(FailureKind::RateLimited, "")
            });
        }
        tally.in_flight += 1;
        tally.peak = tally.peak.max(tally.in_flight);
        Ok(tally.in_flight)
    }
}

impl Model {
    async fn serve(&self, call: usize, watch: &dyn Watch) -> Result<Reply, Failure> {
        let (site, world) = (&self.site, &self.site.world);
        if world.queueing == Queueing::Visibly {
            // Calls that leave together arrive in any order.
            sleep(TRIP * (call * 7 % 5) as u32).await;
        }
        let admitted = site.admit(watch);
        sleep(TRIP).await;
        let slowdown = (admitted? as f64 / world.batch as f64).max(1.0);
        let work = async {
            let _slot = site.slots[if world.apart { self.lane } else { 0 }].acquire().await;
            let time = world.work(call).mul_f64(slowdown);
            sleep(time / 10).await;
            if world.queueing == Queueing::Visibly {
                watch.answering();
            }
            sleep(time - time / 10).await;
        };
        let result = tokio::select! {
            () = work => Ok(Reply::text("done")),
            () = watch.outlast(world.timeout) => Err(Failure::new(FailureKind::TimedOut, "")),
        };
        site.tally.lock().unwrap().in_flight -= 1;
        result
    }
}

impl Backend for Model {
    fn resolved(&self) -> Resolved {
        Resolved::new()
    }

    fn call<'a>(&'a self, _: &'a Request) -> BoxFuture<'a, Result<Reply, Failure>> {
        unreachable!("a model API is called under a watch")
    }

    fn model_api(&self) -> Option<&dyn ModelApi> {
        Some(self)
    }
}

impl ModelApi for Model {
    fn origin(&self) -> String {
        String::new()
    }

    fn queueing(&self) -> Queueing {
        self.site.world.queueing
    }

    fn call<'a>(
        &'a self,
        request: &'a Request,
        watch: &'a dyn Watch,
    ) -> BoxFuture<'a, Result<Reply, Failure>> {
        Box::pin(self.serve(request.rep, watch))
    }
}

#[derive(Debug)]
struct Run {
    seconds: f64,
    tally: Tally,
    timeouts: usize,
    /// How far the median of the reported times is from the true one, for the first model.
    mistimed: f64,
}

async fn run(world: World, concurrency: Concurrency) -> Run {
    let slots = world.times.iter().map(|_| Semaphore::new(world.slots)).collect();
    let site = Arc::new(Site { world, slots, tally: Mutex::default() });
    let (config, shared) =
        (Config::from_shorthand("vllm/m").unwrap(), Shared::new(concurrency, None));
    let client = |lane: usize| {
        let model = Model { site: site.clone(), lane };
        Client::new(&config, crate::call::AnyBackend::Single(Box::new(model)), &[], shared.clone())
            .unwrap()
    };
    let (callers, started) = (Vec::from_iter((0..world.times.len()).map(client)), Instant::now());
    let ask = async |rep: usize| {
        callers[rep % callers.len()]
            .ask(&Request { rep, ..Request::default() })
            .await
            .reply
            .unwrap()
    };
    let replies = join_all((0..world.calls).map(ask)).await;
    assert!(replies.iter().all(|reply| reply.outcome != Outcome::Error), "{world:?}");
    let median = |time: &dyn Fn(usize) -> f64| {
        let mut times = Vec::from_iter((0..world.calls).step_by(callers.len()).map(time));
        times.sort_by(f64::total_cmp);
        times[times.len() / 2]
    };
    let reported = median(&|call| replies[call].latency_ms.unwrap_or(0) as f64 / 1e3);
    Run {
        seconds: started.elapsed().as_secs_f64(),
        tally: *site.tally.lock().unwrap(),
        timeouts: replies.iter().filter(|reply| reply.outcome == Outcome::Timeout).count(),
        mistimed: (reported / median(&|call| (world.work(call) + TRIP).as_secs_f64()) - 1.0).abs(),
    }
}

/// A run with no setting, and its time over that of the best fixed one.
async fn against(world: World, best: usize) -> (Run, f64) {
    let (auto, fixed) =
        (run(world, Concurrency::Auto).await, run(world, Concurrency::Fixed(best)).await);
    let ratio = auto.seconds / fixed.seconds;
    (auto, ratio)
}

#[tokio::test(start_paused = true)]
async fn a_server_with_room_is_filled_within_a_few_replies() {
    for queueing in [Queueing::Unknown, Queueing::Never] {
        for world in (World { queueing, ..OPEN }).variants() {
            let (auto, _) = against(world, MOST_CALLS).await;
            let waves = auto.seconds / world.spread;
            assert!(waves < 6.5 && auto.mistimed < 0.01, "{auto:?} in {world:?}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_server_that_queues_is_kept_busy_with_a_short_queue_that_is_not_timed() {
    const TWO_MODELS: &[Duration] = &[SECOND, Duration::from_millis(300)];
    for queueing in [Queueing::Unknown, Queueing::Visibly] {
        for (slots, times) in [(1, OPEN.times), (4, OPEN.times), (4, TWO_MODELS), (16, OPEN.times)]
        {
            let calls = 300.max(30 * slots);
            for world in (World { queueing, slots, times, calls, ..OPEN }).variants() {
                let (auto, ratio) = against(world, slots).await;
                let is_short =
                    auto.tally.peak <= slots.max(2) * if world.spread > 2.0 { 6 } else { 4 };
                assert!(
                    ratio < 1.25 && is_short && auto.mistimed < world.timing_tolerance(),
                    "{ratio}: {auto:?} in {world:?}"
                );
            }
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_fast_model_that_overtakes_a_slow_ones_queue_does_not_lengthen_it() {
    const TIMES: &[Duration] = &[Duration::from_secs(20), SECOND];
    for world in (World { slots: 2, apart: true, times: TIMES, calls: 300, ..OPEN }).variants() {
        let (auto, ratio) = against(world, 64).await;
        assert!(
            ratio < 1.25 && auto.tally.peak <= 32 && auto.mistimed < world.timing_tolerance(),
            "{ratio}: {auto:?} in {world:?}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn growth_stops_where_a_batching_server_only_gets_slower() {
    let (auto, ratio) = against(World { batch: 16, calls: 3000, ..OPEN }, 16).await;
    assert!(ratio < 1.25 && auto.tally.peak <= 256, "{ratio}: {auto:?}");
}

#[tokio::test(start_paused = true)]
async fn a_limit_on_calls_in_flight_is_found_with_few_refusals() {
    const QUICK: &[Duration] = &[Duration::from_millis(200); 2];
    for queueing in [Queueing::Unknown, Queueing::Never] {
        for times in [OPEN.times, QUICK] {
            for world in (World { queueing, admits: 60, times, ..OPEN }).variants() {
                let (auto, ratio) = against(world, 60).await;
                assert!(
                    ratio < 1.5 && auto.tally.refused < world.calls / 50,
                    "{ratio}: {auto:?} in {world:?}"
                );
            }
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_rate_limit_is_kept_with_no_refusal_where_headers_state_it() {
    // A full bucket, then 3 minutes of refill.
    let world = |tells| World { queueing: Queueing::Never, rate: Some((300.0, tells)), ..OPEN };
    for world in world(true).variants() {
        let auto = run(world, Concurrency::Auto).await;
        assert!(auto.tally.refused == 0 && auto.seconds < 1.15 * 180.0, "{auto:?} in {world:?}");
    }
    let blind = run(world(false), Concurrency::Auto).await;
    assert!((1..300).contains(&blind.tally.refused) && blind.seconds < 1.5 * 180.0, "{blind:?}");
}

#[tokio::test(start_paused = true)]
async fn time_behind_our_own_calls_is_no_timeout_but_a_slow_reply_is() {
    for queueing in [Queueing::Unknown, Queueing::Visibly] {
        for concurrency in [Concurrency::Auto, Concurrency::Fixed(32)] {
            let world =
                World { queueing, slots: 2, calls: 64, timeout: SECOND.mul_f64(1.2), ..OPEN };
            let patient = run(world, concurrency).await;
            assert!(patient.timeouts == 0 && patient.mistimed < 0.01, "{patient:?} in {world:?}");
            let hung =
                run(World { times: &[const { Duration::from_hours(9) }], ..world }, concurrency)
                    .await;
            assert!(hung.timeouts == 64 && hung.seconds < 10.0, "{hung:?} in {world:?}");
        }
    }
}

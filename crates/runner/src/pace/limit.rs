//! The number of calls in flight: a trial of more than the server has been seen to serve, then a
//! rest at what the trial found, and so on with ever longer rests.

use std::time::Duration;

use tokio::time::Instant;

/// The calls that are sent before anything is known.
pub(crate) const FIRST_WAVE: usize = 8;
/// The most calls in flight to one server.
pub(crate) const MOST_CALLS: usize = 1000;
/// The factor by which calls grow with each wave of replies, until a trial has failed.
const GROWTH: usize = 4;
/// A batching server may slow each call by this factor before more calls count as a queue.
const MOST_SLOWDOWN: f64 = 3.0;
/// A trial fails after so many fruitless calls in a row, or after as many as the server serves.
const LEAST_MISSES: usize = 8;
/// The calls after a failed trial that show how long a call takes when it cannot have waited.
const CALM_CALLS: usize = 3;
/// The lengths of successive rests, in times for a reply.
const RESTS: [u32; 4] = [2, 8, 32, 64];
/// Each trial may cost a wait that the server asks for, so the next comes no sooner than this.
const REST_AFTER_WAIT: Duration = Duration::from_secs(10);
/// Times under this show the load on our own machine, so such calls keep to the first wave.
const INSTANT: Duration = Duration::from_millis(5);
/// New places open over a quarter of a reply's time, but not faster than this. A refusal then
/// comes back before many more calls have left.
const QUICKEST_OPENING: Duration = Duration::from_millis(100);

pub(super) struct Limit {
    /// How many calls the server has been seen to work on at once.
    pub served: usize,
    /// Whether more calls than that were seen to wait.
    pub queues: bool,
    phase: Phase,
    /// The most that the order of replies alone has shown.
    certain: usize,
    /// What the last trial found, and how many in a row have found about the same.
    settled: Option<(usize, usize)>,
    replies: usize,
    /// The running mean of the time for a reply.
    usual: Duration,
    /// The running mean of the work that calls got done while few were in flight.
    unhurried: Option<Speed>,
    /// The places that have been used since the last trial ended.
    opened: usize,
    next_opening: Instant,
}

enum Phase {
    Trial(Misses),
    /// It begins with `calm` calls at a light load.
    Rest {
        until: Instant,
        calm: usize,
    },
}

/// The calls in a row that tried more than the server had served, and showed no more.
#[derive(Default)]
struct Misses {
    count: usize,
    best: usize,
    loads: usize,
    /// Their times, each over what it takes with no wait.
    slowness: f64,
}

/// What a reply shows.
pub(super) struct Showing {
    /// The calls in flight when it was sent, itself included.
    pub load: usize,
    /// The calls that the server worked on with it, to judge by their times.
    pub served: usize,
    /// The same by their order alone, which is certain.
    pub overtaken: usize,
    pub took: Duration,
    /// A little less than its side's calls take when they do not wait.
    pub brisk: Option<Duration>,
    pub output_tokens: u64,
}

/// Seconds for a call, and for each of its tokens.
#[derive(Clone, Copy)]
struct Speed([f64; 2]);

impl Misses {
    fn add(&mut self, showing: &Showing, served: usize) {
        (self.count, self.best) = (self.count + 1, self.best.max(served));
        self.loads += showing.load;
        self.slowness +=
            showing.brisk.map_or(f64::INFINITY, |it| showing.took.div_duration_f64(it));
    }

    /// By Little's law, a full server slows its calls by their number over its slots.
    fn slots(&self) -> usize {
        let by_time = 0.97 * self.loads as f64 / self.slowness.max(self.count as f64);
        self.best.max(by_time.ceil() as usize)
    }
}

impl Limit {
    pub fn new(now: Instant) -> Self {
        Self {
            served: 1,
            queues: false,
            phase: Phase::Trial(Misses::default()),
            certain: 1,
            settled: None,
            replies: 0,
            usual: Duration::ZERO,
            unhurried: None,
            opened: 1,
            next_opening: now,
        }
    }

    pub fn calls(&self) -> usize {
        let was_refused = self.settled.is_some() && !self.queues;
        // Where replies overtake each other, times vary, and a few can look steady by chance.
        let is_sure = self.served >= 2 * FIRST_WAVE
            || (self.served >= FIRST_WAVE && !(2..FIRST_WAVE - 2).contains(&self.certain));
        let calls = match (&self.phase, self.settled) {
            _ if self.usual < INSTANT && !was_refused => FIRST_WAVE,
            (Phase::Rest { calm: 1.., .. }, _) => self.light_load(),
            (Phase::Rest { .. }, _) => self.served,
            (_, Some(_)) => 2 * self.served,
            _ if is_sure => GROWTH * self.served,
            _ => FIRST_WAVE.max(2 * self.served),
        };
        // Growth waits for replies, so a config that is not as labelled is refused before much is bought.
        calls.min(FIRST_WAVE + (GROWTH - 1) * self.replies).min(MOST_CALLS)
    }

    pub fn is_resting(&self) -> bool {
        matches!(self.phase, Phase::Rest { .. })
    }

    /// A load at which no call waits, even if `served` is twice too high.
    pub fn light_load(&self) -> usize {
        (self.served / 2).max(1)
    }

    /// Uses the place after `taken`, or tells when it opens.
    pub fn open(&mut self, taken: usize, now: Instant) -> Result<(), Instant> {
        if let Phase::Rest { calm, .. } = &mut self.phase {
            *calm = calm.saturating_sub(1);
        }
        if taken < self.opened {
            return Ok(());
        }
        if now < self.next_opening {
            return Err(self.next_opening);
        }
        let interval =
            (self.usual / 4).max(QUICKEST_OPENING) / self.calls().max(GROWTH * FIRST_WAVE) as u32;
        // Timers are coarser than the interval can be, so a late one may catch up a little.
        let earliest = now.checked_sub(Duration::from_millis(2)).unwrap_or(now);
        self.next_opening = self.next_opening.max(earliest) + interval;
        self.opened = taken + 1;
        Ok(())
    }

    /// Of a server that `is_unknown`, times are all the evidence, and it may slow calls in place of queueing them.
    pub fn learn(&mut self, showing: &Showing, is_unknown: bool, now: Instant) {
        self.replies += 1;
        let weight = self.replies.min(16) as u32;
        self.usual = (self.usual * (weight - 1) + showing.took) / weight;
        let worthwhile = if is_unknown { self.worthwhile(showing) } else { usize::MAX };
        let served = showing.served.min(worthwhile);
        self.certain = self.certain.max(showing.overtaken.min(worthwhile));
        match &mut self.phase {
            Phase::Rest { until, calm } if now < *until || *calm > 0 => {}
            Phase::Rest { .. } => self.phase = Phase::Trial(Misses::default()),
            Phase::Trial(_) if served > self.served => self.rise(served),
            // The bound can fall a quarter short, so only a call well past it is a fair test.
            Phase::Trial(_) if 2 * showing.load < 3 * self.served => {}
            Phase::Trial(misses) => {
                misses.add(showing, served);
                if misses.count >= LEAST_MISSES.max(self.served) {
                    let found = misses.slots().max(self.certain);
                    self.queues = true;
                    self.rest(found, Duration::ZERO, if is_unknown { CALM_CALLS } else { 0 }, now);
                }
            }
        }
    }

    /// The server turned away a call that was sent as one of `load`, more than it had served.
    pub fn refused(&mut self, load: usize, wait: Duration, now: Instant) {
        // Some of the load may have ended already, unknown to us.
        let admitted = ((load - 1) * 9).div_ceil(10).max(1);
        let least = wait + (10 * wait).min(REST_AFTER_WAIT);
        match self.phase {
            Phase::Trial(_) => self.rest(admitted, least, 0, now),
            Phase::Rest { .. } => self.served = self.served.min(admitted),
        }
    }

    fn rise(&mut self, served: usize) {
        (self.served, self.phase) = (served, Phase::Trial(Misses::default()));
        if self.settled.take_if(|(found, _)| 2 * served >= 3 * *found + 2).is_some() {
            self.queues = false;
        }
    }

    fn rest(&mut self, found: usize, least: Duration, calm: usize, now: Instant) {
        let failed = self.settled.map_or(0, |(_, failed)| failed);
        let length = (self.usual * RESTS[failed.min(RESTS.len() - 1)]).max(least);
        (self.served, self.opened, self.settled) = (found, found, Some((found, failed + 1)));
        self.phase = Phase::Rest { until: now + length, calm };
    }

    /// The load, less by as much as this call was slowed beyond what batching is allowed.
    fn worthwhile(&mut self, showing: &Showing) -> usize {
        let seconds = showing.took.as_secs_f64();
        let own = [seconds, seconds / showing.output_tokens.max(1) as f64];
        let Speed(unhurried) = self.unhurried.get_or_insert(Speed(own));
        if showing.load <= FIRST_WAVE {
            let weight = self.replies.min(FIRST_WAVE) as f64;
            unhurried.iter_mut().zip(own).for_each(|(mean, own)| *mean += (own - *mean) / weight);
            return usize::MAX;
        }
        // A long reply is slow by the first measure alone, and a short one by the second.
        let speed = (unhurried[0] / own[0]).max(unhurried[1] / own[1]);
        (showing.load as f64 * speed * MOST_SLOWDOWN).ceil() as usize
    }
}

//! What the order and the times of replies show about a server's queue.
//!
//! A server takes calls in the order sent. So while it works on one, it also works on every earlier
//! call that has not ended, and their count is a lower bound on its slots.

use std::collections::VecDeque;
use std::time::Duration;

use tokio::time::Instant;

/// How many recent calls stand for the time that a call takes when it does not wait.
const SAMPLES: usize = 8;
const ENOUGH_SAMPLES: usize = 4;

/// The calls to one server, in the order in which it takes them.
#[derive(Default)]
pub(super) struct Queue {
    flights: Vec<Flight>,
    sent: u64,
}

/// What one side's calls have shown. Its model may have slots of its own.
#[derive(Default)]
pub(super) struct Lane {
    /// The most of them that were served at once: to judge by times since the last failed trial,
    /// and by order alone.
    pub served: usize,
    pub certain: usize,
    /// The recent times to answer of those that cannot have waited.
    unhindered: VecDeque<Duration>,
}

#[derive(Clone, Copy)]
pub(super) struct Flight {
    id: u64,
    pub lane: usize,
    pub sent: Instant,
    /// When its reply began.
    pub answered: Option<Instant>,
    ended: Option<Instant>,
}

/// A flight, with those that the server took before it.
pub(super) struct Position<'a> {
    pub flight: Flight,
    earlier: &'a [Flight],
}

impl Queue {
    pub fn send(&mut self, lane: usize, now: Instant) -> u64 {
        self.sent += 1;
        self.flights.push(Flight { id: self.sent, lane, sent: now, answered: None, ended: None });
        self.sent
    }

    /// Calls that are sent together can reach a server in any order. With `overtakes`, this one is
    /// taken to have come before all that have not answered yet.
    pub fn answer(&mut self, id: u64, overtakes: bool, now: Instant) {
        let Some(index) = self.index(id) else { return };
        self.flights[index].answered.get_or_insert(now);
        let silent = self.flights[..index].iter().position(|flight| flight.answered.is_none());
        if let Some(first) = silent.filter(|_| overtakes) {
            self.flights[first..=index].rotate_right(1);
        }
    }

    /// A call that never answered is forgotten, as it may have held no slot. One that did is kept
    /// while a later call that it overlapped is open.
    pub fn end(&mut self, id: u64, now: Instant) {
        let Some(index) = self.index(id) else { return };
        self.flights[index].ended = Some(now);
        let (mut first_open, mut kept) = (now, self.flights.len());
        for index in (0..kept).rev() {
            let flight = self.flights[index];
            if flight.ended.is_none() {
                first_open = first_open.min(flight.sent);
            }
            if flight.ended.is_none_or(|ended| flight.answered.is_some() && ended > first_open) {
                kept -= 1;
                self.flights[kept] = flight;
            }
        }
        self.flights.drain(..kept);
    }

    pub fn position(&self, id: u64) -> Option<Position<'_>> {
        let index = self.index(id)?;
        Some(Position { flight: self.flights[index], earlier: &self.flights[..index] })
    }

    fn index(&self, id: u64) -> Option<usize> {
        self.flights.iter().position(|flight| flight.id == id)
    }
}

impl Lane {
    pub fn note_unhindered(&mut self, time_to_answer: Duration) {
        self.unhindered.truncate(SAMPLES - 1);
        self.unhindered.push_front(time_to_answer.max(Duration::from_nanos(1)));
    }

    /// Whether so few times are known that any call which seems not to have waited will do.
    pub fn lacks_samples(&self) -> bool {
        self.unhindered.len() < ENOUGH_SAMPLES
    }

    /// A time that is safely below the mean of those, once there are enough for one to be quick.
    pub fn brisk(&self) -> Option<Duration> {
        let (quickest, steadiness) =
            self.range().filter(|_| self.unhindered.len() >= ENOUGH_SAMPLES - 1)?;
        Some(quickest.div_f64(steadiness.powf(0.25)))
    }

    /// A time that the server spends on any call before it answers. It is near the quickest where
    /// times are steady, and near zero where they vary or few are known; order alone then counts.
    pub fn least_work(&self) -> Duration {
        let trust = (self.unhindered.len() as f64 / ENOUGH_SAMPLES as f64).min(0.9);
        self.range().map_or(Duration::ZERO, |(quickest, steadiness)| {
            quickest.mul_f64(trust * steadiness.powi(2))
        })
    }

    /// The quickest time, and that over the slowest.
    fn range(&self) -> Option<(Duration, f64)> {
        let (quickest, slowest) = self.unhindered.iter().min().zip(self.unhindered.iter().max())?;
        Some((*quickest, quickest.div_duration_f64(*slowest)))
    }
}

impl Position<'_> {
    /// How many calls the server had in hand at a time when it was working on this one: in all,
    /// and in its lane.
    pub fn served_with(&self, time: Instant) -> [usize; 2] {
        let count = |[all, own]: [usize; 2], other: &Flight| {
            [all + 1, own + usize::from(other.lane == self.flight.lane)]
        };
        self.open_at(time, None).fold([1, 1], count)
    }

    /// When a server with so many slots took this call up; `None` while it still waits.
    pub fn taken_up(&self, slots: usize, lane: Option<usize>) -> Option<Instant> {
        let Flight { sent, answered, .. } = self.flight;
        let ahead = self.open_at(sent, lane);
        let Some(must_end) = ahead.clone().count().checked_sub(slots) else { return Some(sent) };
        let mut ends = Vec::from_iter(ahead.filter_map(|flight| flight.ended));
        let freed = (must_end < ends.len()).then(|| *ends.select_nth_unstable(must_end).1);
        freed.into_iter().chain(answered).min()
    }

    fn open_at(&self, time: Instant, lane: Option<usize>) -> impl Iterator<Item = &Flight> + Clone {
        self.earlier.iter().filter(move |flight| {
            flight.ended.is_none_or(|ended| ended > time) && lane.is_none_or(|it| it == flight.lane)
        })
    }
}

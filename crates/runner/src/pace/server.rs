//! One server's places, shared by all the sides that call it.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use pi_eval_backends::Queueing;
use tokio::sync::Notify;
use tokio::time::Instant;

use super::limit::{FIRST_WAVE, Limit, Showing};
use super::queue::{Lane, Position, Queue};
use super::{Hold, wait_for};

pub(crate) struct Server {
    /// Calls take their places in the order of asking.
    door: tokio::sync::Mutex<()>,
    state: Mutex<State>,
    changed: Notify,
}

struct State {
    limit: Limit,
    queue: Queue,
    lanes: Vec<Lane>,
    taken: usize,
    in_flight: usize,
}

/// The right to send one call, until this is dropped.
pub(crate) struct Place<'a>(&'a Server);

/// A call in flight, until this is dropped.
pub(crate) struct Call<'a> {
    server: &'a Server,
    queueing: Queueing,
    /// Its number in the queue, which is not kept for a server that has none.
    id: Option<u64>,
    sent: Instant,
    load: usize,
    is_trial: bool,
}

impl Server {
    pub fn new() -> Self {
        let (limit, queue) = (Limit::new(Instant::now()), Queue::default());
        let state = State { limit, queue, lanes: Vec::new(), taken: 0, in_flight: 0 };
        Self { door: Default::default(), state: Mutex::new(state), changed: Notify::new() }
    }

    /// The calls that it may have in flight now.
    pub fn width(&self) -> usize {
        self.state().limit.calls()
    }

    /// Waits for a place, among `most` at most.
    pub async fn enter(&self, most: usize) -> Place<'_> {
        let _first_in_line = self.door.lock().await;
        wait_for(&self.changed, |now| {
            let State { limit, taken, .. } = &mut *self.state();
            if *taken >= limit.calls().min(most) {
                return Err(Hold::UntilChanged);
            }
            limit.open(*taken, now).map_err(Hold::Until)?;
            *taken += 1;
            Ok(Place(self))
        })
        .await
    }

    /// Adds a side, and gives its lane.
    pub fn join(&self) -> usize {
        let lanes = &mut self.state().lanes;
        lanes.push(Lane::default());
        lanes.len() - 1
    }

    pub fn lanes(&self) -> usize {
        self.state().lanes.len()
    }

    pub fn send(&self, lane: usize, queueing: Queueing) -> Call<'_> {
        let (state, sent) = (&mut *self.state(), Instant::now());
        state.in_flight += 1;
        let (load, id) =
            (state.in_flight, (queueing != Queueing::Never).then(|| state.queue.send(lane, sent)));
        Call { server: self, queueing, id, sent, load, is_trial: load > state.limit.served }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    /// When the server took a call up, if it has at least `slots`; `None` while the call waits.
    fn taken_up(&self, position: &Position, slots: usize) -> Option<Instant> {
        let lane = position.flight.lane;
        let in_lane = position.taken_up(self.lanes[lane].served.max(1), Some(lane))?;
        Some(position.taken_up(slots.max(self.limit.served), None)?.max(in_lane))
    }
}

impl Call<'_> {
    /// Notes that the reply has begun.
    pub fn answering(&self) {
        if let Some(id) = self.id {
            let overtakes = self.queueing == Queueing::Visibly;
            self.server.state().queue.answer(id, overtakes, Instant::now());
        }
    }

    /// Waits until `limit` has passed since the server took this call up. Time behind our own calls
    /// does not count.
    pub async fn outlast(&self, limit: Duration) {
        tokio::time::sleep_until(self.sent + limit).await;
        wait_for(&self.server.changed, |now| {
            let state = self.server.state();
            let position = self.id.and_then(|id| state.queue.position(id));
            let start = position.map_or(Some(self.sent), |it| state.taken_up(&it, 1));
            let end = start.ok_or(Hold::UntilChanged)? + limit;
            if now >= end { Ok(()) } else { Err(Hold::Until(end)) }
        })
        .await;
    }

    /// Learns from a task's reply, and gives the time that it waited behind our own calls.
    pub fn succeeded(&self, output_tokens: u64) -> Duration {
        self.answering();
        let (state, now) = (&mut *self.server.state(), Instant::now());
        let (load, took) = (self.load, now - self.sent);
        let unqueued =
            Showing { load, served: load, overtaken: 1, brisk: None, took, output_tokens };
        let Some(position) = self.id.and_then(|id| state.queue.position(id)) else {
            state.limit.learn(&unqueued, false, now);
            return Duration::ZERO;
        };
        let (index, is_unknown) = (position.flight.lane, self.queueing == Queueing::Unknown);
        let (lane, answered) = (&mut state.lanes[index], position.flight.answered.unwrap_or(now));
        let to_answer = answered - self.sent;
        let in_hand =
            answered - if is_unknown { lane.least_work().min(to_answer) } else { Duration::ZERO };
        let [by_time, by_order] = [in_hand, answered].map(|time| position.served_with(time));
        (lane.served, lane.certain) = (lane.served.max(by_time[1]), lane.certain.max(by_order[1]));
        let brisk = lane.brisk().filter(|_| is_unknown);
        // A model with slots of its own overtakes another's queue, which is no sign of more slots.
        let in_lanes = state.lanes.iter().map(|lane| lane.served).sum();
        let [served, overtaken] = [by_time, by_order].map(|[all, _]| all.min(in_lanes));
        let was_resting = state.limit.is_resting();
        state.limit.learn(&Showing { served, overtaken, brisk, ..unqueued }, is_unknown, now);

        let may_wait = !is_unknown || state.limit.queues;
        let start = may_wait.then(|| state.taken_up(&position, served)).flatten();
        let seems_unhindered = load <= state.limit.served.max(state.lanes.len());
        if load <= state.limit.light_load()
            || (seems_unhindered && state.lanes[index].lacks_samples())
        {
            state.lanes[index].note_unhindered(to_answer);
        }
        if state.limit.is_resting() && !was_resting {
            state.lanes.iter_mut().for_each(|lane| lane.served = lane.certain);
        }
        start.map_or(Duration::ZERO, |start| start - self.sent)
    }

    /// Learns that the server had no room for this call. Returns whether that only ends a trial of
    /// more calls, and so says nothing against those that the server has been serving.
    pub fn refused(&self, wait: Option<Duration>) -> bool {
        if self.is_trial {
            self.server.state().limit.refused(self.load, wait.unwrap_or_default(), Instant::now());
        }
        self.is_trial && self.load > FIRST_WAVE
    }
}

impl Drop for Call<'_> {
    fn drop(&mut self) {
        let mut state = self.server.state();
        state.in_flight -= 1;
        self.id.into_iter().for_each(|id| state.queue.end(id, Instant::now()));
        self.server.changed.notify_waiters();
    }
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        self.0.state().taken -= 1;
        self.0.changed.notify_waiters();
    }
}

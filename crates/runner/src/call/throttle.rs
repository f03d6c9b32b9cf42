//! One side's answer to rate limits: it pauses, narrows, and keeps within the vendor's quota.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use pi_eval_backends::Bucket;
use pi_eval_core::Usage;
use tokio::sync::Notify;
use tokio::time::Instant;

use crate::pace::{Hold, Quota, wait_for};

/// After so many waits that each came amid replies, such a wait is taken to concern its call alone.
const LONE_WAITS_THAT_PAUSE: u32 = 3;

/// Narrows on a rate limit and widens again on success.
pub(super) struct Throttle {
    widest: usize,
    /// Held by the one call that is getting its turn, its place and its money.
    door: tokio::sync::Mutex<()>,
    state: Mutex<State>,
    changed: Notify,
}

struct State {
    limit: f64,
    in_flight: usize,
    /// Counts the narrowings, so that a burst of refusals to one wave of calls narrows only once.
    wave: u64,
    paused_until: Instant,
    /// Whether a rate limit has come since the last reply.
    just_limited: bool,
    lone_waits: u32,
    quota: Quota,
}

/// The call that goes next.
pub(super) struct Next<'a> {
    throttle: &'a Throttle,
    _door: tokio::sync::MutexGuard<'a, ()>,
}

/// The right to make one call.
pub(super) struct Turn<'a> {
    throttle: &'a Throttle,
    wave: u64,
    number: u64,
}

impl Throttle {
    pub fn new(widest: usize) -> Self {
        let state = State {
            limit: widest as f64,
            in_flight: 0,
            wave: 0,
            paused_until: Instant::now(),
            just_limited: false,
            lone_waits: 0,
            quota: Quota::default(),
        };
        Self { widest, door: Default::default(), state: Mutex::new(state), changed: Notify::new() }
    }

    /// Waits for the calls that asked earlier.
    pub async fn next(&self) -> Next<'_> {
        Next { throttle: self, _door: self.door.lock().await }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn allows(&mut self, now: Instant) -> Result<(), Hold> {
        match Some(self.paused_until).filter(|end| *end > now).or_else(|| self.quota.hold(now)) {
            Some(end) => Err(Hold::Until(end)),
            None if self.in_flight >= self.limit as usize => Err(Hold::UntilChanged),
            None => Ok(()),
        }
    }
}

impl<'a> Next<'a> {
    /// Waits until a turn is free.
    pub async fn ready(&self) {
        wait_for(&self.throttle.changed, |now| self.throttle.state().allows(now)).await;
    }

    /// `None` if the server has asked for a wait, or for fewer calls, since this was ready.
    pub fn turn(&self) -> Option<Turn<'a>> {
        let (mut state, now) = (self.throttle.state(), Instant::now());
        state.allows(now).ok()?;
        state.in_flight += 1;
        Some(Turn { throttle: self.throttle, wave: state.wave, number: state.quota.send(now) })
    }
}

impl Turn<'_> {
    pub fn hear(&self, buckets: &[Bucket]) {
        self.throttle.state().quota.hear(self.number, buckets, Instant::now());
    }

    pub fn succeeded(self, usage: Option<&Usage>) {
        let mut state = self.throttle.state();
        state.just_limited = false;
        state.limit = (state.limit + 0.25).min(self.throttle.widest as f64);
        usage.into_iter().for_each(|usage| state.quota.count(usage));
    }

    /// A wait that the server asks for holds back the whole side, unless the server has shown
    /// that it turns single calls away while it serves the others.
    pub fn rate_limited(self, wait: Option<Duration>) {
        let mut state = self.throttle.state();
        let (in_flight, is_first) = (state.in_flight as f64, state.wave == self.wave);
        state.wave += u64::from(is_first);
        let admitted = if is_first { in_flight * 0.7 } else { in_flight - 1.0 };
        state.limit = state.limit.min(admitted).max(1.0);
        let lone = !std::mem::replace(&mut state.just_limited, true);
        state.lone_waits = state.lone_waits.saturating_add(u32::from(lone));
        let wait = wait.filter(|_| !lone || state.lone_waits <= LONE_WAITS_THAT_PAUSE);
        let until = wait.and_then(|wait| Instant::now().checked_add(wait));
        state.paused_until = state.paused_until.max(until.unwrap_or(state.paused_until));
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.throttle.state().in_flight -= 1;
        self.throttle.changed.notify_waiters();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn scattered_rate_limits_stop_pausing_the_side_but_two_in_a_row_still_do() {
        let (throttle, wait) = (Throttle::new(10), Some(Duration::from_secs(60)));
        let next = throttle.next().await;
        for _ in 0..LONE_WAITS_THAT_PAUSE {
            next.turn().unwrap().rate_limited(None);
            next.turn().unwrap().succeeded(None);
        }
        next.turn().unwrap().rate_limited(wait);
        next.turn().unwrap().rate_limited(wait);
        assert!(next.turn().is_none());
    }

    #[tokio::test]
    async fn one_wave_of_rate_limits_narrows_once_and_success_widens_again() {
        let throttle = Throttle::new(10);
        let next = throttle.next().await;
        let wave = || Vec::from_iter(std::iter::from_fn(|| next.turn()));
        let mut first = wave();
        first.drain(..2).for_each(|turn| turn.rate_limited(None));
        drop(first);
        assert_eq!(wave().len(), 7);
        (0..100).for_each(|_| next.turn().unwrap().succeeded(None));
        assert_eq!(wave().len(), 10);
    }
}

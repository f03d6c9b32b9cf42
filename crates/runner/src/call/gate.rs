//! How many calls may be in flight: a fixed limit for the run, and an adaptive one for each side.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use crate::Error;

/// After so many waits that each came amid replies, such a wait is taken to concern its call alone.
const LONE_WAITS_THAT_PAUSE: u32 = 3;

/// The run's limit on calls in flight. Once it is closed, no call starts.
pub(crate) struct Gate {
    width: usize,
    places: Semaphore,
    closed: CancellationToken,
}

impl Gate {
    pub fn new(width: usize) -> Self {
        Self { width, places: Semaphore::new(width), closed: CancellationToken::new() }
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn close(&self) {
        self.closed.cancel();
    }

    pub fn is_closed(&self) -> bool {
        self.closed.is_cancelled()
    }

    pub async fn enter(&self) -> Result<Option<SemaphorePermit<'_>>, Error> {
        Ok(self.unless_closed(self.places.acquire()).await?.ok())
    }

    /// Waits for `future`, but not past the closing of the gate.
    pub async fn unless_closed<T>(&self, future: impl Future<Output = T>) -> Result<T, Error> {
        tokio::select! {
            // Closing comes first, so that nothing is reserved and then thrown away.
            biased;
            () = self.closed.cancelled() => Err(Error::Stopped("the run has stopped".to_owned())),
            done = future => Ok(done),
        }
    }
}

/// Narrows on a rate limit and widens again on success.
pub(super) struct Throttle {
    widest: usize,
    turns: Semaphore,
    state: Mutex<State>,
}

struct State {
    limit: f64,
    /// Turns that exist, held or free. It follows `limit` as turns come back.
    issued: usize,
    /// Counts the narrowings, so that a burst of refusals to one wave of calls narrows only once.
    wave: u64,
    paused_until: Instant,
    /// Whether a rate limit has come since the last reply.
    just_limited: bool,
    lone_waits: u32,
}

/// The right to make one call.
pub(super) struct Turn<'a> {
    throttle: &'a Throttle,
    wave: u64,
}

impl Throttle {
    pub fn new(widest: usize) -> Self {
        let state = State {
            limit: widest as f64,
            issued: widest,
            wave: 0,
            paused_until: Instant::now(),
            just_limited: false,
            lone_waits: 0,
        };
        Self { widest, turns: Semaphore::new(widest), state: Mutex::new(state) }
    }

    pub async fn turn(&self) -> Turn<'_> {
        if let Ok(permit) = self.turns.acquire().await {
            permit.forget();
        }
        let turn = Turn { throttle: self, wave: self.state().wave };
        while let Some(end) = self.pause() {
            tokio::time::sleep_until(end).await;
        }
        turn
    }

    /// When the wait that the server asked for ends, unless it has.
    pub fn pause(&self) -> Option<Instant> {
        Some(self.state().paused_until).filter(|end| *end > Instant::now())
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Turn<'_> {
    pub fn succeeded(self) {
        let mut state = self.throttle.state();
        state.just_limited = false;
        state.limit = (state.limit + 0.25).min(self.throttle.widest as f64);
    }

    /// A wait that the server asks for holds back the whole side, unless the server has shown
    /// that it turns single calls away while it serves the others.
    pub fn rate_limited(self, wait: Option<Duration>) {
        let mut state = self.throttle.state();
        if state.wave == self.wave {
            state.wave += 1;
            state.limit = (state.limit * 0.7).max(1.0);
        }
        let lone = !std::mem::replace(&mut state.just_limited, true);
        state.lone_waits = state.lone_waits.saturating_add(u32::from(lone));
        let wait = wait.filter(|_| !lone || state.lone_waits <= LONE_WAITS_THAT_PAUSE);
        let until = wait.and_then(|wait| Instant::now().checked_add(wait));
        state.paused_until = state.paused_until.max(until.unwrap_or(state.paused_until));
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let mut state = self.throttle.state();
        let remaining = state.issued - 1;
        let to_issue = (state.limit as usize).saturating_sub(remaining);
        state.issued = remaining + to_issue;
        self.throttle.turns.add_permits(to_issue);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn scattered_rate_limits_stop_pausing_the_side_but_two_in_a_row_still_do() {
        let (throttle, wait) = (Throttle::new(10), Some(Duration::from_secs(60)));
        for _ in 0..LONE_WAITS_THAT_PAUSE {
            throttle.turn().await.rate_limited(None);
            throttle.turn().await.succeeded();
        }
        throttle.turn().await.rate_limited(wait);
        assert!(throttle.pause().is_none());
        throttle.turn().await.rate_limited(wait);
        assert!(throttle.pause().is_some());
    }

    #[tokio::test]
    async fn one_wave_of_rate_limits_narrows_once_and_success_widens_again() {
        let throttle = Throttle::new(10);
        let mut wave = Vec::new();
        for _ in 0..10 {
            wave.push(throttle.turn().await);
        }
        wave.into_iter().for_each(|turn| turn.rate_limited(None));
        assert_eq!(throttle.turns.available_permits(), 7);
        for _ in 0..100 {
            throttle.turn().await.succeeded();
        }
        assert_eq!(throttle.turns.available_permits(), 10);
    }
}

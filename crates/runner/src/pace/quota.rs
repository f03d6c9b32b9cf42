//! Keeps a side's calls within the rates that a vendor's headers state.

use std::time::Duration;

use tokio::time::Instant;

use pi_eval_backends::{Bucket, Unit};
use pi_eval_core::Usage;

/// Calls are spaced this much wider than a bucket refills, so that jitter does not overdraw it.
const CAUTION: f64 = 1.05;
/// Past this, it is the server's refusal that says how long to wait, and whether to stop the run.
const LONGEST_SPACING: Duration = Duration::from_secs(60);

#[derive(Default)]
pub(crate) struct Quota {
    /// The calls sent so far, and when the last one was.
    sent: u64,
    last_sent: Option<Instant>,
    /// The latest call whose headers have come.
    heard: u64,
    allowances: Vec<Allowance>,
    /// Sums over the replies: their number, and their input and output tokens.
    used: [f64; 3],
}

/// A bucket, in calls.
struct Allowance {
    /// The last call that it certainly covers.
    covers: u64,
    /// The time in which it gains one more.
    spacing: Duration,
    /// When it is full again, and the calls that it then holds.
    full: Option<(Instant, u64)>,
}

impl Quota {
    /// When the next call may go, unless it may go now.
    pub fn hold(&mut self, now: Instant) -> Option<Instant> {
        let (sent, last_sent) = (self.sent, self.last_sent?);
        let hold = |allowance: &mut Allowance| {
            if let Some((_, calls)) = allowance.full.take_if(|(time, _)| *time <= now) {
                allowance.covers = sent.saturating_add(calls);
            }
            let full = allowance.full.map(|(time, _)| time);
            let next = full.into_iter().chain([last_sent + allowance.spacing]).min();
            next.filter(|_| sent >= allowance.covers)
        };
        self.allowances.iter_mut().filter_map(hold).max().filter(|time| *time > now)
    }

    /// Counts a call, and gives its number.
    pub fn send(&mut self, now: Instant) -> u64 {
        (self.sent, self.last_sent) = (self.sent + 1, Some(now));
        self.sent
    }

    pub fn count(&mut self, usage: &Usage) {
        let added = [1, usage.total_input(), usage.output];
        self.used.iter_mut().zip(added).for_each(|(sum, added)| *sum += added as f64);
    }

    /// Takes the headers of the call with this number, unless a later call's have come.
    pub fn hear(&mut self, call: u64, buckets: &[Bucket], now: Instant) {
        if call > self.heard && !buckets.is_empty() {
            let allowances = buckets.iter().filter_map(|bucket| self.allowance(call, bucket, now));
            (self.allowances, self.heard) = (allowances.collect(), call);
        }
    }

    fn allowance(&self, call: u64, bucket: &Bucket, now: Instant) -> Option<Allowance> {
        let [replies, input, output] = self.used;
        let each = match bucket.unit {
            Unit::Requests => 1.0,
            Unit::Tokens => (input + output) / replies,
            Unit::InputTokens => input / replies,
            Unit::OutputTokens => output / replies,
        };
        let each = Some(each).filter(|each| *each > 0.0)?;
        let share = (each / (bucket.size - bucket.left).max(each)) * CAUTION;
        Some(Allowance {
            covers: call.saturating_add((bucket.left / each) as u64),
            spacing: bucket
                .full_in
                .min(Duration::from_hours(24))
                .mul_f64(share)
                .min(LONGEST_SPACING),
            full: now.checked_add(bucket.full_in).map(|time| (time, (bucket.size / each) as u64)),
        })
    }
}

//! What calls use and cost.

use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};

/// Token counts. The input counts do not overlap, whatever the provider's own convention.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    /// Input tokens neither read from nor written to a cache.
    pub input: u64,
    /// Input tokens read from a cache.
    #[serde(skip_serializing_if = "is_zero")]
    pub cache_read: u64,
    /// Input tokens written to a cache with the provider's shorter lifetime.
    #[serde(skip_serializing_if = "is_zero")]
    pub cache_write: u64,
    /// Input tokens written to a cache with the provider's longer lifetime.
    #[serde(skip_serializing_if = "is_zero")]
    pub cache_write_long: u64,
    /// Output tokens, reasoning included.
    pub output: u64,
    /// The reasoning part of `output`; `None` where the provider gives no count.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reasoning: Option<u64>,
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

impl Usage {
    /// Every input token, cached or not.
    pub fn total_input(&self) -> u64 {
        [self.cache_read, self.cache_write, self.cache_write_long]
            .into_iter()
            .fold(self.input, u64::saturating_add)
    }
}

/// What this command has spent, as opposed to what the replies that it used once cost.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Spend {
    /// Calls made: tasks, probes and retries.
    pub calls: usize,
    /// The probes among them.
    pub probes: usize,
    /// The retries among them.
    pub retries: usize,
    /// Calls that may be billed but have no known cost. With any, `usd` is a lower bound.
    pub unpriced: usize,
    /// The known cost of the calls; `None` when no call has one.
    pub usd: Option<Decimal>,
}

/// The cost and usage of several calls. A sum is unknown once any part of it is.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Tab {
    /// In USD.
    pub cost_usd: Option<Decimal>,
    /// In tokens.
    pub usage: Option<Usage>,
    /// The share of each line.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<Tab>,
}

impl Default for Tab {
    fn default() -> Self {
        let usage = Usage { reasoning: Some(0), ..Usage::default() };
        Self { cost_usd: Some(Decimal::ZERO), usage: Some(usage), parts: Vec::new() }
    }
}

impl Tab {
    pub(crate) fn part(&mut self, line: usize) -> &mut Self {
        self.parts.resize_with(self.parts.len().max(line + 1), Self::default);
        &mut self.parts[line]
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        self.add_totals(other);
        other.parts.iter().enumerate().for_each(|(line, part)| self.part(line).merge(part));
    }

    pub(crate) fn add_totals(&mut self, other: &Self) {
        self.cost_usd = self.cost_usd.zip(other.cost_usd).and_then(|(a, b)| a.checked_add(b));
        self.usage = self.usage.zip(other.usage).map(|(a, b)| Usage {
            input: a.input.saturating_add(b.input),
            cache_read: a.cache_read.saturating_add(b.cache_read),
            cache_write: a.cache_write.saturating_add(b.cache_write),
            cache_write_long: a.cache_write_long.saturating_add(b.cache_write_long),
            output: a.output.saturating_add(b.output),
            reasoning: a.reasoning.zip(b.reasoning).map(|(a, b)| a.saturating_add(b)),
        });
    }
}

//! What back ends that call other configs have in common.

use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};

use crate::{Reply, Usage};

/// The cost and usage of several calls. A sum is unknown once any part of it is.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Tab {
    pub(crate) cost_usd: Option<Decimal>,
    pub(crate) usage: Option<Usage>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) parts: Vec<Tab>,
}

impl Default for Tab {
    fn default() -> Self {
        let usage = Usage { reasoning: Some(0), ..Usage::default() };
        Self { cost_usd: Some(Decimal::ZERO), usage: Some(usage), parts: Vec::new() }
    }
}

impl Tab {
    /// Adds one call, made on the back end's line with this index.
    pub fn add(&mut self, line: usize, reply: &Reply) {
        let call =
            Self { cost_usd: reply.cost_usd, usage: reply.usage, parts: reply.parts.clone() };
        self.add_totals(&call);
        self.part(line).merge(&call);
    }

    fn part(&mut self, line: usize) -> &mut Self {
        self.parts.resize_with(self.parts.len().max(line + 1), Self::default);
        &mut self.parts[line]
    }

    fn merge(&mut self, other: &Self) {
        self.add_totals(other);
        other.parts.iter().enumerate().for_each(|(line, part)| self.part(line).merge(part));
    }

    fn add_totals(&mut self, other: &Self) {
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

    /// The reply, bearing the cost of all the calls.
    pub fn charged_to(self, reply: Reply) -> Reply {
        Reply { cost_usd: self.cost_usd, usage: self.usage, parts: self.parts, ..reply }
    }
}

//! The rates that a config declares.

use pi_eval_core::Usage;
use rust_decimal::Decimal;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

/// Keeps rate times tokens, summed over any run, far inside what a `Decimal` holds.
const HIGHEST_RATE: i64 = 1_000_000;

/// USD per million tokens, as a number or in quotes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[schemars(extend("type" = ["string", "number"]))]
pub struct Rate(#[schemars(with = "String")] pub Decimal);

impl<'de> Deserialize<'de> for Rate {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        <Decimal as Deserialize>::deserialize(deserializer)
            .ok()
            .filter(|rate| (Decimal::ZERO..=Decimal::from(HIGHEST_RATE)).contains(rate))
            .map(Self)
            .ok_or_else(|| {
                serde::de::Error::custom("expected USD per million tokens, such as \"1.25\"")
            })
    }
}

impl Rate {
    fn times(self, tokens: u64) -> Decimal {
        // No model takes a trillion tokens; the cap stops a broken count from overflowing.
        self.0 * Decimal::from_i128_with_scale(tokens.min(1 << 40).into(), 6)
    }
}

/// The rates for each kind of token. An unset cache rate is the input rate.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Price {
    /// Input tokens.
    pub input: Rate,
    /// Output tokens, reasoning included.
    pub output: Rate,
    /// Input tokens read from a cache.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cache_read: Option<Rate>,
    /// Input tokens written to a cache.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cache_write: Option<Rate>,
    /// Input tokens written to a cache with the provider's longer lifetime.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cache_write_long: Option<Rate>,
    /// The share of these rates that is paid in a batch. Unset, it is one half.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub batch_factor: Option<Rate>,
}

impl Price {
    /// The exact cost of these tokens.
    pub fn cost(&self, usage: &Usage) -> Decimal {
        let cache_write = self.cache_write.unwrap_or(self.input);
        self.input.times(usage.input)
            + self.cache_read.unwrap_or(self.input).times(usage.cache_read)
            + cache_write.times(usage.cache_write)
            + self.cache_write_long.unwrap_or(cache_write).times(usage.cache_write_long)
            + self.output.times(usage.output)
    }

    /// The most that so many tokens can cost, however the input is cached.
    pub fn ceiling(&self, input: u64, output: u64) -> Decimal {
        let cached = [self.cache_read, self.cache_write, self.cache_write_long];
        let dearest = cached.into_iter().flatten().fold(self.input, Rate::max);
        dearest.times(input) + self.output.times(output)
    }

    /// The share of the rates that is paid. Every vendor with a batch service halves them there.
    pub fn share(&self, in_batch: bool) -> Decimal {
        let discounted = self.batch_factor.map_or(Decimal::new(5, 1), |factor| factor.0);
        if in_batch { discounted } else { Decimal::ONE }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_token_has_its_own_rate() {
        let price: Price =
            toml::from_str("input = 0.1\noutput = '5'\ncache_read = 0.01\ncache_write = 2")
                .unwrap();
        let usage = Usage {
            input: 3,
            cache_read: 100,
            cache_write: 10,
            cache_write_long: 1,
            output: 1000,
            reasoning: Some(900),
        };
        assert_eq!(price.cost(&usage).normalize().to_string(), "0.0050233");
        assert!(price.ceiling(usage.total_input(), usage.output) >= price.cost(&usage));
    }

    #[test]
    fn a_negative_rate_is_refused() {
        assert!(toml::from_str::<Price>("input = -1\noutput = 1").is_err());
    }
}

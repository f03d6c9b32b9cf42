//! What a reply costs.

mod table;

use std::sync::OnceLock;

use jiff::Timestamp;
use pi_eval_backends::{Config, billing, tier};
use pi_eval_config::{Price, without_version};
use pi_eval_core::{Reply, Tab, Usage};
use rust_decimal::Decimal;

use self::table::Card;

/// How one config's replies are priced.
#[derive(Debug, Clone, Default)]
pub(crate) struct Pricing {
    declared: Option<Price>,
    listed: Option<Listed>,
    /// The pricing of each line of a composite back end.
    pub(crate) parts: Vec<Pricing>,
}

/// A config's place in the built-in table.
#[derive(Debug, Clone)]
struct Listed {
    vendor: &'static str,
    tier: String,
    model: String,
    /// Looked up on first use, so that a run from the store reads no prices.
    card: OnceLock<Option<Card>>,
}

impl Listed {
    fn card(&self) -> Option<&Card> {
        self.card.get_or_init(|| Card::find(self.vendor, &self.model)).as_ref()
    }

    fn cost(&self, reply: &Reply) -> Option<Decimal> {
        let (usage, at) = (reply.usage?, Timestamp::from_second(reply.at?).ok()?);
        let served = reply.tier.as_deref().unwrap_or(&self.tier);
        let (tier, surcharge) = match served.strip_suffix(tier::REGIONAL) {
            Some(tier) => (tier, Decimal::new(11, 1)),
            None => (served, Decimal::ONE),
        };
        // An alias is priced as the model that answered.
        let other = reply.model.as_deref().filter(|model| without_version(model) != self.model);
        let other = other.filter(|model| *model != self.model);
        let other = other.and_then(|model| Card::find(self.vendor, model));
        let price = other.as_ref().or(self.card())?.price(tier, at, usage.total_input())?;
        let has_rate = usage.cache_write_long == 0 || price.cache_write_long.is_some();
        has_rate.then(|| price.cost(&usage) * surcharge)
    }

    fn tier(&self, in_batch: bool) -> &str {
        if in_batch { tier::BATCH } else { &self.tier }
    }
}

impl Pricing {
    pub(crate) fn of(config: &Config) -> Self {
        let claims = config.settings.claims();
        let listed = billing(config).zip(claims.model.clone());
        let listed = listed.map(|((vendor, tier), model)| Listed {
            vendor,
            tier,
            model,
            card: OnceLock::new(),
        });
        Self { declared: claims.price, listed, parts: Vec::new() }
    }

    /// The config's own price comes first, so that adding or correcting it needs no new call.
    pub(crate) fn cost(&self, reply: &Reply) -> Option<Decimal> {
        let in_batch = reply.tier.as_deref().is_some_and(|tier| tier.starts_with(tier::BATCH));
        self.declared_cost(reply.usage, &reply.parts, in_batch).or(reply.cost_usd)
    }

    /// No one price fits the summed tokens of a composite reply, so each part is priced alone.
    fn declared_cost(
        &self,
        usage: Option<Usage>,
        parts: &[Tab],
        in_batch: bool,
    ) -> Option<Decimal> {
        if parts.is_empty() {
            let price = self.declared?;
            return price.cost(&usage?).checked_mul(price.share(in_batch));
        }
        parts.iter().enumerate().try_fold(Decimal::ZERO, |sum, (line, part)| {
            let declared = self.parts.get(line)?.declared_cost(part.usage, &part.parts, false);
            sum.checked_add(declared.or(part.cost_usd)?)
        })
    }

    /// The cost of a reply that has just arrived. The table is the last resort, and its figure is
    /// stored with the reply, so a later change of prices leaves old replies as they were billed.
    pub(crate) fn cost_of_new(&self, reply: &Reply) -> Option<Decimal> {
        self.cost(reply).or_else(|| self.listed.as_ref()?.cost(reply))
    }

    /// The most that a call with so many tokens can cost; `None` when no price is known.
    pub(crate) fn ceiling(&self, input: u64, output: u64, in_batch: bool) -> Option<Decimal> {
        match (self.declared, &self.listed) {
            (Some(price), _) => price.ceiling(input, output).checked_mul(price.share(in_batch)),
            (None, Some(listed)) => {
                let prices =
                    listed.card()?.possible(listed.tier(in_batch), Timestamp::now(), input);
                prices.map(|price| price.ceiling(input, output)).max()
            }
            (None, None) => None,
        }
    }

    /// What so much input costs now, with none of it cached.
    pub(crate) fn input_cost(&self, input: u64, in_batch: bool) -> Option<Decimal> {
        let usage = Some(Usage { input, ..Usage::default() });
        let tier = in_batch.then(|| tier::BATCH.to_owned());
        let at = Some(Timestamp::now().as_second());
        self.cost_of_new(&Reply { usage, tier, at, ..Reply::default() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A reply of 1,000 output tokens, at `time` and in `tier`, to so many input tokens.
    fn listed(shorthand: &str, time: &str, tier: &str, input: u64) -> Option<String> {
        let reply = Reply {
            usage: Some(Usage { input, output: 1000, ..Usage::default() }),
            tier: Some(tier.to_owned()),
            at: Some(time.parse::<Timestamp>().unwrap().as_second()),
            ..Reply::default()
        };
        let pricing = Pricing::of(&Config::from_shorthand(shorthand).unwrap());
        pricing.cost_of_new(&reply).map(|cost| cost.normalize().to_string())
    }

    #[test]
    fn the_table_follows_tier_prompt_size_date_and_hour() {
        let (monday, peak) = ("2027-01-04T12:00Z", "2027-01-04T02:00Z");
        let (sol, flash) = ("openai/gpt-6.2-sol", "deepseek/deepseek-flash");
        for (model, time, tier, input, cost) in [
            (sol, monday, "standard", 272_000, Some("0.554")),
            (sol, monday, "standard", 272_001, Some("1.103004")),
            (sol, monday, "batch", 0, Some("0.005")),
            (sol, monday, "priority", 0, Some("0.02")),
            (sol, monday, "ultrafast", 0, Some("0.03")),
            (sol, "2027-03-01T00:00Z", "ultrafast", 0, Some("0.06")),
            (sol, monday, "flex", 0, None),
            ("openai/gpt-6.2-sol-2026-11-17", monday, "standard", 0, Some("0.01")),
            ("openai/gpt-6.2-sol-mini", monday, "standard", 0, None),
            ("anthropic/claude-opus-5-5", monday, "fast", 0, Some("0.04")),
            ("anthropic/claude-opus-5-5", monday, "standard+regional", 0, Some("0.022")),
            ("google/models/gemini-3.8-flash", monday, "standard", 0, Some("0.0075")),
            (flash, monday, "standard", 0, Some("0.0006")),
            (flash, peak, "standard", 0, Some("0.0012")),
            (flash, "2027-01-09T02:00Z", "standard", 0, Some("0.0006")),
            ("ollama/gpt-oss-20b", monday, "standard", 0, None),
        ] {
            assert_eq!(listed(model, time, tier, input).as_deref(), cost, "{model} {time} {tier}");
        }
    }
}

//! What replies cost and take, in sentences and as a table.

use pi_eval_stats::Amounts;
use rust_decimal::Decimal;
use rust_decimal::prelude::FromPrimitive;

use super::verdict::Told;
use super::words::{count, dollars, duration, or_unknown};
use crate::{Measure, Page, SideSummary};

/// Below this, a time says more about the machine than about the config.
const SHORTEST_MS: u32 = 10;
pub(crate) const UNKNOWN: &str = "unknown, since the replies come with no price or count of tokens";

/// What 1,000 replies cost.
pub(crate) fn for_a_thousand(side: &SideSummary) -> Option<Decimal> {
    side.cost_per_reply_usd?.checked_mul(Decimal::ONE_THOUSAND)
}

/// The cost of one config's replies.
pub(crate) fn of_side(side: &SideSummary) -> Option<String> {
    let priced = side.cost_usd.zip(for_a_thousand(side)).map(|(all, thousand)| {
        format!("{} in all, or {} for 1,000 replies", dollars(all), dollars(thousand))
    });
    let tokens = || {
        side.output_tokens_per_reply()
            .map(|mean| format!("{mean:.0} output tokens for a reply; dollars unknown"))
    };
    priced.or_else(tokens)
}

impl Told<'_> {
    /// The first side's cost for a reply over the second's.
    pub fn cost_ratio(&self) -> Option<f64> {
        let ratio = self.pair.cost_ratio.filter(|ratio| *ratio > 0.0)?;
        Some(self.order(ratio, ratio.recip())[0])
    }

    pub fn cost(&self) -> String {
        let (first, second) = (self.first, self.second);
        let is_like_for_like = first.graded == second.graded && !self.pair.comparison.frugal;
        let (amounts, unit) = match is_like_for_like {
            true => ([first, second].map(|side| side.cost_usd), count(first.graded, "reply")),
            false => ([first, second].map(for_a_thousand), "1,000 replies".to_owned()),
        };
        let [a, b] = amounts.map(|amount| or_unknown(amount, dollars));
        let ratios = self
            .cost_ratio()
            .map(|ratio| format!("{} the cost", times(ratio)))
            .or_else(|| self.effort());
        match (amounts, ratios) {
            ([None, None], None) => UNKNOWN.to_owned(),
            ([None, None], Some(ratios)) => {
                format!("{} takes {ratios}; dollars unknown", first.name)
            }
            (_, None) => format!("{a} vs {b} for {unit} each"),
            (_, Some(ratios)) => {
                format!("{a} vs {b} for {unit} each, so {} takes {ratios}", first.name)
            }
        }
    }

    /// What stands in for a cost that is not known.
    fn effort(&self) -> Option<String> {
        let ratio = |of: fn(&SideSummary) -> Option<f64>, what: &str| {
            let (first, second) = (of(self.first)?, of(self.second)?);
            (first > 0.0 && second > 0.0).then(|| format!("{} the {what}", times(first / second)))
        };
        let time =
            |side: &SideSummary| side.latency_ms.filter(|ms| *ms >= SHORTEST_MS).map(f64::from);
        let ratios =
            [ratio(SideSummary::output_tokens_per_reply, "output tokens"), ratio(time, "time")];
        ratios.into_iter().flatten().reduce(|all, next| format!("{all}, {next}"))
    }

    /// The side that is shown to use less, 0 or 1 in the order of telling, and how much less in words. Dollars
    /// decide, and output tokens where they are unknown.
    pub fn saving(&self) -> Option<(usize, String)> {
        let known = |measure| Some((measure, self.amounts(*self.pair.usage.get(&measure)?)));
        let (measure, amounts) =
            known(Measure::CostUsd).or_else(|| known(Measure::OutputTokens))?;
        let [low, high] = amounts.interval?;
        let side = [high < 0.0, low > 0.0].into_iter().position(|is_less| is_less)?;
        let share = 100.0 * (1.0 - amounts.a.min(amounts.b) / amounts.a.max(amounts.b));
        let words = match measure {
            Measure::CostUsd => format!("is {share:.0}% cheaper"),
            _ => format!("writes {share:.0}% fewer tokens"),
        };
        (share >= 1.0).then_some((side, words))
    }

    pub fn add_usage(&self, page: &mut Page) {
        // Plain replies take one turn and call no tool.
        let says_something = |(measure, it): &(&Measure, &Amounts)| match measure {
            Measure::Turns => it.a.max(it.b) > 1.0,
            Measure::ToolCalls => it.a.max(it.b) > 0.0,
            _ => true,
        };
        let usage = Vec::from_iter(self.pair.usage.iter().filter(says_something));
        let title = format!("For a reply, {} against {}", self.first.name, self.second.name);
        page.section(title, &[], &usage, |(measure, amounts)| {
            vec![measure.name().to_owned(), measure.compared(self.amounts(**amounts))]
        });
    }

    /// The same, in the order of telling.
    fn amounts(&self, it: Amounts) -> Amounts {
        let turned = Amounts {
            a: it.b,
            b: it.a,
            difference: -it.difference,
            interval: it.interval.map(|[low, high]| [-high, -low]),
            ratio: it.ratio.map(f64::recip),
            ratio_interval: it.ratio_interval.map(|[low, high]| [high.recip(), low.recip()]),
            ..it
        };
        self.order(it, turned)[0]
    }
}

impl Measure {
    fn name(self) -> &'static str {
        match self {
            Self::CostUsd => "cost",
            Self::InputTokens => "input tokens",
            Self::OutputTokens => "output tokens",
            Self::Turns => "turns",
            Self::ToolCalls => "tool calls",
            Self::LatencyMs => "time",
        }
    }

    fn amount(self, amount: f64) -> String {
        match self {
            Self::CostUsd => {
                or_unknown(Decimal::from_f64(amount).map(|it| it.round_dp(12)), dollars)
            }
            Self::LatencyMs => duration(amount.round() as u32),
            Self::InputTokens | Self::OutputTokens => format!("{amount:.0}"),
            Self::Turns | Self::ToolCalls => format!("{amount:.1}"),
        }
    }

    /// As a ratio where that has an interval, and else as a difference.
    fn compared(self, it: Amounts) -> String {
        let more = |difference: f64| {
            format!(
                "{} {}",
                self.amount(difference.abs()),
                if difference < 0.0 { "less" } else { "more" }
            )
        };
        let (change, ends) = match it.ratio.zip(it.ratio_interval) {
            _ if it.interval == Some([0.0; 2]) => ("the same".to_owned(), None),
            Some((ratio, ends)) => (change(ratio), Some(ends.map(change))),
            None => (more(it.difference), it.interval.map(|ends| ends.map(more))),
        };
        let range = ends
            .filter(|[low, high]| low != high)
            .map(|[low, high]| format!(" (95% interval {low} to {high})"));
        format!(
            "{} against {}: {change}{}",
            self.amount(it.a),
            self.amount(it.b),
            range.unwrap_or_default()
        )
    }
}

fn change(ratio: f64) -> String {
    match ratio {
        ..1.0 => format!("{:.0}% less", 100.0 * (1.0 - ratio)),
        ..2.0 => format!("{:.0}% more", 100.0 * (ratio - 1.0)),
        _ => times(ratio),
    }
}

pub(crate) fn times(ratio: f64) -> String {
    if ratio < 1.0 { format!("{ratio:.3}x") } else { format!("{ratio:.2}x") }
}

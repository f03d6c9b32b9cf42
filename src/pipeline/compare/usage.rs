//! What a reply takes on each side, compared task by task.

use std::collections::BTreeMap;

use pi_eval_report::Measure;
use pi_eval_runner::Entry;
use pi_eval_stats::{Amounts, compare_amounts};
use rust_decimal::prelude::ToPrimitive;

use crate::pipeline::mark::Mark;
use crate::pipeline::summary::View;

type Amount = fn(&Entry<Mark>) -> Option<f64>;

const MEASURES: [(Measure, Amount); 6] = [
    (Measure::CostUsd, |entry| entry.cost?.to_f64()),
    (Measure::InputTokens, |entry| Some(entry.tokens?[0].into())),
    (Measure::OutputTokens, |entry| Some(entry.tokens?[1].into())),
    (Measure::Turns, |entry| entry.turns.map(f64::from)),
    (Measure::ToolCalls, |entry| entry.tool_calls.map(f64::from)),
    (Measure::LatencyMs, |entry| entry.latency_ms.map(f64::from)),
];

pub(super) fn compare(
    [a, b]: [View; 2],
    tasks: usize,
    clusters: Option<&[u32]>,
) -> BTreeMap<Measure, Amounts> {
    let compared = MEASURES.into_iter().filter_map(|(measure, amount)| {
        let both = |task| Some((task, [a.amount_of(task, amount)?, b.amount_of(task, amount)?]));
        Some((measure, compare_amounts((0..tasks).filter_map(both), clusters)?))
    });
    compared.collect()
}

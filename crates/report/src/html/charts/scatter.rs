//! Each config's score against what it takes to get it.

use rust_decimal::prelude::ToPrimitive;

use super::axis::{Axis, percentage};
use super::plot::{Dot, Entry, Plot};
use crate::html::marks::{colour, label, letter};
use crate::text::cost::for_a_thousand;
use crate::words::{dollars, duration, percent};
use crate::{CompareReport, SideSummary};

/// A way to say what a config takes.
struct Effort {
    title: &'static str,
    across: &'static str,
    of: fn(&SideSummary) -> Option<(f64, String)>,
    tick: fn(&str) -> String,
}

/// The first that is known for every config is used.
const EFFORTS: [Effort; 3] = [
    Effort {
        title: "Accuracy against cost",
        across: "Further left is cheaper, in dollars for 1,000 replies.",
        of: |side| for_a_thousand(side).and_then(|cost| Some((cost.to_f64()?, dollars(cost)))),
        tick: |number| format!("${number}"),
    },
    Effort {
        title: "Accuracy against length",
        across: "Further left is fewer output tokens for a reply. Dollars are unknown.",
        of: |side| side.output_tokens_per_reply().map(|mean| (mean, format!("{mean:.0} tokens"))),
        tick: str::to_owned,
    },
    Effort {
        title: "Accuracy against time",
        across: "Further left is quicker, for a typical reply. Dollars are unknown.",
        of: |side| side.latency_ms.map(|ms| (f64::from(ms) / 1000.0, duration(ms))),
        tick: |number| format!("{number} s"),
    },
];

impl Plot {
    /// Two scores with no cost need no chart.
    pub fn of_configs(report: &CompareReport) -> Option<Self> {
        let sides = report.sides();
        let known = EFFORTS.iter().find_map(|effort| {
            Some((effort, sides.iter().map(|side| (effort.of)(side)).collect::<Option<Vec<_>>>()?))
        });
        if known.is_none() && report.ranking.is_empty() {
            return None;
        }
        let y_axis = Axis::of_shares(sides.iter().filter_map(|side| side.mean_score))?;
        let most = known.iter().flat_map(|(_, all)| all).map(|(x, _)| *x).fold(0.0, f64::max);
        let x_axis = Axis::covering(0.0, most, 4.0);
        let across = known.as_ref().map_or("The cost is unknown.", |(by, _)| by.across);
        let has_worse = report.ranking.iter().any(|it| !it.could_be_best);
        let mut plot = Self {
            title: known.as_ref().map_or("Accuracy", |(by, _)| by.title).to_owned(),
            caption: format!(
                "Higher is better. {across}{}",
                if has_worse { " A hollow dot is shown to be worse." } else { "" }
            ),
            x_ticks: known.as_ref().map_or(Vec::new(), |(by, _)| x_axis.ticks(by.tick)),
            y_ticks: y_axis.ticks(|number| format!("{number}%")),
            ..Self::default()
        };
        for place in 0..sides.len() {
            let ranked = report.ranking.get(place);
            let side = ranked.map_or(place, |it| it.side);
            let Some(score) = sides[side].mean_score else { continue };
            let (x, effort) = match &known {
                Some((_, all)) => (x_axis.place(all[side].0), Some(&*all[side].1)),
                None => (percentage((place + 1) as f64 / (sides.len() + 1) as f64), None),
            };
            let standing = ranked.map(|it| report.standing_of(it));
            let figures =
                Vec::from_iter([&*percent(score)].into_iter().chain(effort).chain(standing))
                    .join(", ");
            let hollow = if ranked.is_some_and(|it| !it.could_be_best) { " hollow" } else { "" };
            let (class, name) = (colour(side) + hollow, label(&sides[side].name));
            // The better ones are drawn last, and so on top.
            plot.dots.insert(
                0,
                Dot {
                    at: [x, y_axis.place(100.0 * score)],
                    class: class.clone(),
                    title: format!("{name}: {figures}"),
                    letter: letter(side),
                    note: standing
                        .filter(|words| *words == "best" || ranked.is_some_and(|it| it.cheapest))
                        .unwrap_or_default(),
                },
            );
            plot.legend.push(Entry { class, letter: letter(side), name, figures });
        }
        Some(plot)
    }
}

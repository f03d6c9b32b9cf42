//! Where the marks of the two charts go. Places are percentages, so that text keeps its size.

use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;

use crate::text::verdict::Told;
use crate::words::{clip, dollars, duration, percent};
use crate::{SideSummary, inert};

/// Each difference with its interval, on one scale.
pub(super) struct Intervals {
    pub rows: Vec<Interval>,
    pub ticks: Vec<Tick>,
    pub zero: f64,
    /// The start and width of the band that is too small to matter.
    pub margin: Option<[f64; 2]>,
}

pub(super) struct Interval {
    pub sentence: String,
    pub low: f64,
    pub estimate: f64,
    pub high: f64,
    /// The configs that the left and the right favour.
    pub ends: [String; 2],
}

/// Each config's pass rate against what it takes to get it.
pub(super) struct Scatter {
    pub title: &'static str,
    pub points: Vec<Point>,
    pub x_ticks: Vec<Tick>,
    pub y_ticks: Vec<Tick>,
}

pub(super) struct Point {
    /// The config's place, from 0.
    pub side: usize,
    pub name: String,
    pub figures: String,
    pub x: f64,
    pub y: f64,
}

pub(super) struct Tick {
    pub at: f64,
    pub label: String,
}

/// A range that ends on round numbers.
struct Axis {
    first: i32,
    last: i32,
    step: f64,
}

impl Axis {
    fn covering(low: f64, high: f64, steps: f64) -> Self {
        let rough = if high > low { (high - low) / steps } else { 1.0 };
        let power = 10_f64.powf(rough.log10().floor());
        let round = [1.0, 2.0, 5.0].into_iter().find(|round| round * power >= rough);
        let step = round.unwrap_or(10.0) * power;
        let first = (low / step).floor() as i32;
        Self { first, last: ((high / step).ceil() as i32).max(first + 1), step }
    }

    fn place(&self, value: f64) -> f64 {
        let share = (value / self.step - f64::from(self.first)) / f64::from(self.last - self.first);
        (10_000.0 * share).round() / 100.0
    }

    fn ticks(&self, label: impl Fn(&str) -> String) -> Vec<Tick> {
        let places = (-self.step.log10().floor()).max(0.0) as usize;
        let values = (self.first..=self.last).map(|steps| f64::from(steps) * self.step);
        let tick =
            |value| Tick { at: self.place(value), label: label(&format!("{value:.places$}")) };
        values.map(tick).collect()
    }
}

impl Intervals {
    pub fn new(told: &[Told]) -> Option<Self> {
        let margin = told.first()?.pair.comparison.margin.map(|margin| 100.0 * margin);
        let points = |pair: &Told| Some(pair.estimate()?.map(|share| 100.0 * share));
        let widest = told.iter().filter_map(points).flatten().map(f64::abs).reduce(f64::max)?;
        let reach = widest.max(margin.unwrap_or(0.0)).max(1.0);
        let axis = Axis::covering(-reach, reach, 6.0);
        let row = |pair: &Told| {
            let [estimate, low, high] = points(pair)?.map(|points| axis.place(points));
            let sentence = inert::line(&pair.difference()?).into_owned();
            let ends = [pair.second, pair.first].map(|side| label(&side.name));
            Some(Interval { sentence, low, estimate, high, ends })
        };
        let signed = |number: &str| match number.parse::<f64>().is_ok_and(|number| number > 0.0) {
            true => format!("+{number}"),
            false => number.to_owned(),
        };
        Some(Self {
            rows: told.iter().filter_map(row).collect(),
            ticks: axis.ticks(signed),
            zero: axis.place(0.0),
            margin: margin.map(|size| [axis.place(-size), axis.place(size) - axis.place(-size)]),
        })
    }
}

/// A way to say what a config takes.
struct Effort {
    title: &'static str,
    of: fn(&SideSummary) -> Option<(f64, String)>,
    tick: fn(&str) -> String,
}

/// The first that is known for every config is used.
const EFFORTS: [Effort; 3] = [
    Effort {
        title: "Accuracy against cost, for 1,000 replies",
        of: |side| {
            let cost = side.cost_per_reply_usd?.checked_mul(Decimal::ONE_THOUSAND)?;
            Some((cost.to_f64()?, dollars(cost)))
        },
        tick: |number| format!("${number}"),
    },
    Effort {
        title: "Accuracy against output tokens (cost unknown)",
        of: |side| side.output_tokens_per_reply().map(|mean| (mean, format!("{mean:.0} tokens"))),
        tick: str::to_owned,
    },
    Effort {
        title: "Accuracy against median time (cost unknown)",
        of: |side| side.latency_ms.map(|ms| (f64::from(ms) / 1000.0, duration(ms))),
        tick: |number| format!("{number} s"),
    },
];

impl Scatter {
    pub fn new(sides: &[&SideSummary]) -> Option<Self> {
        let known = EFFORTS.iter().find_map(|effort| {
            Some((effort, sides.iter().map(|side| (effort.of)(side)).collect::<Option<Vec<_>>>()?))
        });
        let lowest = sides.iter().filter_map(|side| side.pass_rate).reduce(f64::min)?;
        let y_axis = Axis::covering((100.0 * lowest - 10.0).max(0.0), 100.0, 5.0);
        let most = known.iter().flat_map(|(_, all)| all).map(|(x, _)| *x).fold(0.0, f64::max);
        let x_axis = Axis::covering(0.0, most, 4.0);
        let point = |(index, side): (usize, &&SideSummary)| {
            let rate = side.pass_rate?;
            let (x, figures) = match &known {
                Some((_, all)) => {
                    (x_axis.place(all[index].0), format!("{}, {}", percent(rate), all[index].1))
                }
                None => ((100 * (index + 1) / (sides.len() + 1)) as f64, percent(rate)),
            };
            let y = 100.0 - y_axis.place(100.0 * rate);
            Some(Point { side: index, name: label(&side.name), figures, x, y })
        };
        let from_top = |tick: Tick| Tick { at: 100.0 - tick.at, ..tick };
        Some(Self {
            title: known.as_ref().map_or("Accuracy (cost unknown)", |(by, _)| by.title),
            points: sides.iter().enumerate().filter_map(point).collect(),
            x_ticks: known.as_ref().map_or(Vec::new(), |(by, _)| x_axis.ticks(by.tick)),
            y_ticks: y_axis
                .ticks(|number| format!("{number}%"))
                .into_iter()
                .map(from_top)
                .collect(),
        })
    }
}

impl Point {
    pub fn letter(&self) -> String {
        letter(self.side)
    }
}

/// A config's mark in charts and grids.
pub(super) fn letter(side: usize) -> String {
    ('A'..='Z').nth(side).map_or_else(|| (side + 1).to_string(), String::from)
}

fn label(name: &str) -> String {
    inert::line(&clip(name, 60)).into_owned()
}

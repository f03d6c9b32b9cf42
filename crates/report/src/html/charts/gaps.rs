//! Each difference with its interval, on one scale.

use askama::Template;

use super::axis::{Axis, Tick};
use crate::html::marks::label;
use crate::text::answer::lead;
use crate::text::verdict::Told;

#[derive(Template)]
#[template(path = "gaps.html")]
pub(in crate::html) struct Gaps {
    title: &'static str,
    rows: Vec<Gap>,
    ticks: Vec<Tick>,
    zero: f64,
    /// The start and width of the band that is too small to matter.
    margin: Option<[f64; 2]>,
}

struct Gap {
    sentence: String,
    low: f64,
    estimate: f64,
    high: f64,
    /// The configs that the left and the right favour.
    ends: [String; 2],
}

impl Gaps {
    pub fn new(told: &[Told]) -> Option<Self> {
        let margin = told.first()?.pair.comparison.margin.map(|margin| 100.0 * margin);
        let points = |pair: &Told| Some(pair.estimate()?.map(|share| 100.0 * share));
        let widest = told.iter().filter_map(points).flatten().map(f64::abs).reduce(f64::max)?;
        let reach = widest.max(margin.unwrap_or(0.0)).max(1.0);
        let axis = Axis::covering(-reach, reach, 6.0);
        let row = |pair: &Told| {
            let [estimate, low, high] = points(pair)?.map(|points| axis.place(points));
            let ends = [pair.second, pair.first].map(|side| label(&side.name));
            let sentence =
                format!("Against {}, {} is {}", ends[0], ends[1], lead(pair.estimate()?[0]));
            Some(Gap { sentence, low, estimate, high, ends })
        };
        Some(Self {
            title: if told.len() == 1 {
                "The gap in score"
            } else {
                "Each config against the first"
            },
            rows: told.iter().filter_map(row).collect(),
            ticks: axis.ticks(|number| number.trim_start_matches('-').to_owned()),
            zero: axis.place(0.0),
            margin: margin.map(|size| [axis.place(-size), axis.place(size) - axis.place(-size)]),
        })
    }
}

//! Values from 0 to 1, step by step.

use super::axis::{Axis, Tick, percentage};
use super::plot::{Dot, Entry, Line, Plot};
use crate::Shares;
use crate::html::marks::{colour, label};

const MOST_TICKS: usize = 8;

impl Plot {
    pub fn of_shares(title: String, Shares { caption, series }: Shares) -> Self {
        let steps = series.iter().map(|(_, values)| values.len()).max().unwrap_or(0);
        let across = |step: usize| percentage(step as f64 / steps.saturating_sub(1).max(1) as f64);
        let tick = |step| Tick { at: across(step), label: (step + 1).to_string(), anchor: "" };
        let x_ticks = (0..steps).step_by(steps.div_ceil(MOST_TICKS).max(1)).map(tick).collect();
        let axis = Axis::covering(0.0, 1.0, 5.0).upright();
        let y_ticks = axis.ticks(str::to_owned);
        let mut plot = Self { title, caption, x_ticks, y_ticks, ..Self::default() };
        for (number, (name, values)) in series.iter().enumerate() {
            let (name, class) = (label(name), colour(number));
            let known = values.iter().enumerate().filter_map(|(step, it)| Some((step, (*it)?)));
            let known = Vec::from_iter(known);
            let at = |(step, value): (usize, f64)| [across(step), axis.place(value)];
            plot.lines.extend(known.windows(2).map(|pair| Line {
                from: at(pair[0]),
                to: at(pair[1]),
                class: format!("trail {class}"),
            }));
            plot.dots.extend(known.iter().map(|&(step, value)| Dot {
                at: at((step, value)),
                class: class.clone(),
                title: format!("{name}, {}: {value}", step + 1),
                ..Dot::default()
            }));
            let figures = match known[..] {
                [] => "–".to_owned(),
                [(_, only)] => only.to_string(),
                [(_, first), .., (_, last)] => format!("{first} → {last}"),
            };
            plot.legend.push(Entry { class, name, figures, ..Entry::default() });
        }
        plot
    }
}

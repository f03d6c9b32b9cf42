//! Pass rates and costs over time.

use std::collections::HashMap;

use pi_eval_stats::Verdict;
use rust_decimal::prelude::ToPrimitive;

use super::axis::{Axis, Tick, percentage};
use super::plot::{Dot, Entry, Line, Plot};
use crate::html::marks::{COLOURS, colour, label};
use crate::words::{dollars, moment, percent};
use crate::{HistoryReport, PastRun};

/// A run's height, and that in words.
type Reading = Option<(f64, String)>;

impl Plot {
    pub fn of_pass_rates(history: &HistoryReport) -> Option<Self> {
        let axis = Axis::of_shares(history.runs.iter().filter_map(|run| run.interval).flatten())?;
        let mut plot = Self::over_time(history, |run| {
            run.pass_rate.map(|rate| (axis.place(100.0 * rate), percent(rate)))
        });
        let (colours, mut has_drop) = (colours(history), false);
        for (dot, run) in
            plot.dots.iter_mut().zip(history.runs.iter().filter(|run| run.pass_rate.is_some()))
        {
            if run
                .since_previous
                .as_ref()
                .is_some_and(|step| step.verdict == Some(Verdict::BBetter))
            {
                (dot.class, has_drop) = (format!("{} bad", dot.class), true);
            }
        }
        for (index, run) in history.runs.iter().enumerate() {
            let Some(ends) = run.interval else { continue };
            let [from, to] = ends.map(|end| [across(history, index), axis.place(100.0 * end)]);
            plot.lines.push(Line { from, to, class: format!("range {}", colours[index]) });
        }
        let drop =
            if has_drop { " A red dot is shown to be worse than the run before." } else { "" };
        Some(Self {
            title: "Tasks passed, run by run".to_owned(),
            caption: format!(
                "Each bar is where the true rate lies, 95% sure.{drop} {}",
                plot.caption
            ),
            y_ticks: axis.ticks(|number| format!("{number}%")),
            ..plot
        })
    }

    pub fn of_costs(history: &HistoryReport) -> Option<Self> {
        let cost = |run: &PastRun| {
            run.for_a_thousand().and_then(|cost| Some((cost.to_f64()?, dollars(cost))))
        };
        let most = history.runs.iter().filter_map(|run| Some(cost(run)?.0)).reduce(f64::max)?;
        let axis = Axis::covering(0.0, most, 4.0).upright();
        Some(Self {
            title: "Cost for 1,000 replies, run by run".to_owned(),

            y_ticks: axis.ticks(|number| format!("${number}")),
            ..Self::over_time(history, |run| {
                cost(run).map(|(cost, words)| (axis.place(cost), words))
            })
        })
    }

    /// Runs are evenly spaced, and each is joined to the one that it is compared with.
    fn over_time(history: &HistoryReport, read: impl Fn(&PastRun) -> Reading) -> Self {
        let (runs, colours, mut plot) = (&history.runs, colours(history), Self::default());
        let at = |index: usize| Some([across(history, index), read(&runs[index])?.0]);
        for (index, run) in runs.iter().enumerate() {
            let (Some(to), Some((_, words))) = (at(index), read(run)) else { continue };
            let from = run.since_previous.as_ref().and_then(|step| at(step.from));
            plot.lines.extend(from.map(|from| Line {
                from,
                to,
                class: format!("trail {}", colours[index]),
            }));
            let (name, colour) = (label(&run.name), &colours[index]);
            let class = format!("{colour}{}", if run.suite_changed { " hollow" } else { "" });
            plot.dots.push(Dot {
                at: to,
                class,
                title: format!("{name}, {}: {words}", moment(run.date)),
                ..Dot::default()
            });
            plot.legend.retain(|entry| entry.name != name);
            plot.legend.push(Entry {
                class: colours[index].clone(),
                name,
                figures: format!("now {words}"),
                ..Entry::default()
            });
        }
        // With more names than colours a legend tells nothing, and the table has them all.
        plot.legend.drain(..plot.legend.len().saturating_sub(COLOURS));
        let ends =
            [(0, "start"), (runs.len().saturating_sub(1), "end")].into_iter().take(runs.len());
        let tick = |(index, anchor): (usize, _)| Tick {
            at: across(history, index),
            label: runs[index].date.strftime("%Y-%m-%d").to_string(),
            anchor,
        };
        let has_hollow = runs.iter().any(|run| run.suite_changed);
        let caption =
            if has_hollow { "A hollow dot answered other tasks than exactly today's." } else { "" }
                .to_owned();
        Self { x_ticks: ends.map(tick).collect(), caption, ..plot }
    }
}

fn across(history: &HistoryReport, run: usize) -> f64 {
    percentage(run as f64 / history.runs.len().saturating_sub(1).max(1) as f64)
}

/// Each run's colour, which goes with its name.
fn colours(history: &HistoryReport) -> Vec<String> {
    let (mut numbers, mut colours) = (HashMap::new(), Vec::new());
    for run in &history.runs {
        let next = numbers.len();
        colours.push(colour(*numbers.entry(&run.name).or_insert(next)));
    }
    colours
}

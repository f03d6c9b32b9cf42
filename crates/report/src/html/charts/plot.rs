//! Dots and lines on two axes.

use askama::Template;

use super::axis::Tick;

/// With more dots than this, they are drawn small.
const ROOMY: usize = 40;

#[derive(Default, Template)]
#[template(path = "plot.html")]
pub(in crate::html) struct Plot {
    pub(super) title: String,
    pub(super) caption: String,
    pub(super) x_ticks: Vec<Tick>,
    pub(super) y_ticks: Vec<Tick>,
    pub(super) lines: Vec<Line>,
    pub(super) dots: Vec<Dot>,
    pub(super) legend: Vec<Entry>,
}

pub(super) struct Line {
    pub from: [f64; 2],
    pub to: [f64; 2],
    pub class: String,
}

#[derive(Default)]
pub(super) struct Dot {
    pub at: [f64; 2],
    pub class: String,
    /// What the pointer shows.
    pub title: String,
    /// Written in it, and above it.
    pub letter: String,
    pub note: &'static str,
}

#[derive(Default)]
pub(super) struct Entry {
    pub class: String,
    pub letter: String,
    pub name: String,
    pub figures: String,
}

impl Plot {
    fn is_crowded(&self) -> bool {
        self.dots.len() > ROOMY
    }

    fn radius(&self) -> u8 {
        match self.dots.iter().any(|dot| !dot.letter.is_empty()) {
            true => 10,
            false if self.is_crowded() => 2,
            false => 5,
        }
    }
}

impl Dot {
    /// The CSS class that keeps its note inside the chart.
    fn anchor(&self) -> &'static str {
        if self.at[0] < 50.0 { "start" } else { "end" }
    }
}

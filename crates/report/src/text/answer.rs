//! How a report opens: its answer, for a reader who knows no statistics.

use super::words::size;
use crate::{Page, Tone};

/// A claim, and what a reader asks next.
pub(crate) struct Answer {
    /// What must be known before the claim.
    pub warnings: Vec<String>,
    pub tone: Tone,
    pub claim: String,
    /// The figures that the claim rests on.
    pub figures: Option<String>,
    pub points: Vec<(Question, String)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Question {
    Required,
    Found,
    NotRun,
    HowMuch,
    HowSure,
    Used,
    Cost,
    Changed,
    Next,
}

impl Question {
    pub fn label(self) -> &'static str {
        match self {
            Self::Required => "Required",
            Self::Found => "Found",
            Self::NotRun => "Not run",
            Self::HowMuch => "How much",
            Self::HowSure => "How sure",
            Self::Used => "Used",
            Self::Cost => "Cost",

            Self::Changed => "What changed",
            Self::Next => "Next",
        }
    }
}

impl Answer {
    pub fn new(tone: Tone, claim: String, figures: Option<String>) -> Self {
        Self { warnings: Vec::new(), tone, claim, figures, points: Vec::new() }
    }

    #[must_use]
    pub fn with(mut self, question: Question, reply: impl Into<Option<String>>) -> Self {
        self.points.extend(reply.into().map(|reply| (question, reply)));
        self
    }

    /// Each warning as an answer of its own, and then this one.
    pub fn after_its_warnings(mut self) -> impl Iterator<Item = Self> {
        let warnings = std::mem::take(&mut self.warnings).into_iter();
        warnings.map(|warning| Self::new(Tone::Open, warning, None)).chain([self])
    }

    pub fn add_headline(&self, page: &mut Page) {
        self.warnings.iter().for_each(|warning| page.headline(Tone::Open, warning));
        match &self.figures {
            Some(figures) => page.headline(self.tone, format!("{}: {figures}", self.claim)),
            None => page.headline(self.tone, &self.claim),
        }
    }

    pub fn add_points(&self, page: &mut Page) {
        page.lines(
            self.points.iter().map(|(question, reply)| format!("{}: {reply}", question.label())),
        );
    }
}

/// A lead in words, such as `3 points behind`.
pub(crate) fn lead(difference: f64) -> String {
    match size(difference.abs()) {
        size if size == "0 points" => "level".to_owned(),
        size => format!("{size} {}", if difference > 0.0 { "ahead" } else { "behind" }),
    }
}

/// A lead and its 95% interval. `besides` is what else than chance the interval allows for.
pub(crate) fn lead_and_range([difference, low, high]: [f64; 3], besides: &str) -> String {
    let [from, to] = if high < 0.0 { [high, low] } else { [low, high] }.map(lead);
    let way = to.split_once(' ').map(|(_, way)| way);
    let from =
        from.split_once(' ').filter(|(_, own)| Some(*own) == way).map_or(&*from, |(size, _)| size);
    format!("{}; allowing for chance{besides}, from {from} to {to} (95% sure)", lead(difference))
}

/// How often something happens that has this chance, or at most this chance.
pub(crate) fn how_often(chance: f64, is_a_bound: bool) -> String {
    match chance.recip().round() {
        times if times > 10_000.0 => "less than 1 time in 10,000".to_owned(),
        _ if is_a_bound => format!("at most 1 time in {}", chance.recip().floor()),
        times => format!("about 1 time in {times}"),
    }
}

//! A debate as pages. Only [`Page::quote`] shows a whole reply, so that none can pass for a heading.

mod synthesis;
mod transcript;

use pi_eval_core::text::clip;
use pi_eval_report::words::{count, dollars};
use pi_eval_report::{Page, Report, Tone};
use rust_decimal::Decimal;

pub use self::synthesis::Synthesis;
pub use self::transcript::Transcript;
pub(crate) use self::transcript::entry;
use crate::record::{Notice, Record, Score, Spent, WEIGHTS};
use crate::setup::{Setup, Speaker};

const TITLE_CHARS: usize = 200;

/// The topic, the style and the speakers.
pub(crate) fn opening(setup: &Setup) -> Page {
    let mut page = Page::document();
    let title = clip(&setup.topic, TITLE_CHARS);
    page.headline(Tone::Plain, format!("Debate: {title}"));
    if title.ends_with('…') {
        page.quote(&setup.topic);
    }
    let named = |speaker: &Speaker| match &speaker.persona {
        Some(persona) => format!("{} ({})", speaker.name, persona.name),
        None => speaker.name.clone(),
    };
    let speakers = Vec::from_iter(setup.speakers.iter().map(named)).join(", ");
    page.line(format!("Style {}, with {speakers}", setup.style.name));
    page.lines(
        setup.on_trust.iter().map(|claim| format!("On trust, by allow_unverified: {claim}")),
    );
    page
}

/// What the notify command reads. The first line is the same if it has to be sent again.
pub(crate) fn notice(setup: &Setup, record: &Record, notice: &Notice) -> String {
    let body = match notice.turn.and_then(|turn| record.turns.get(turn)) {
        Some(turn) => format!("{}\n\n{}\n", transcript::heading(setup, turn), turn.text),
        None => Synthesis::of(setup, record, None).text(),
    };
    format!("{}: {}\n{body}", notice.id, clip(&setup.topic, TITLE_CHARS))
}

pub(crate) fn ending(record: &Record) -> String {
    let rounds = count(record.rounds.len(), "round");
    match record.stop() {
        Some(stop) => format!("Stopped {}, after {rounds}", stop.explained()),
        None => format!("Unfinished, after {rounds} of {}", record.limit),
    }
}

impl Spent {
    /// Unknown if any call's cost is.
    pub(crate) fn cost_usd(self) -> Option<Decimal> {
        (self.unpriced == 0 && self.calls > 0).then_some(self.known_usd)
    }

    pub(crate) fn describe(self) -> String {
        let cost = match self.cost_usd() {
            Some(cost) => dollars(cost),
            None if self.known_usd.is_zero() => "cost unknown".to_owned(),
            None => format!("cost unknown, at least {}", dollars(self.known_usd)),
        };
        format!("{}, {cost}", count(self.calls, "call"))
    }
}

impl Score {
    fn parts(self) -> [f64; 6] {
        [
            self.evidence,
            self.concession,
            self.novelty,
            self.coherence,
            self.rebuttal,
            self.calibration,
        ]
    }

    pub(crate) fn describe(self) -> String {
        let parts = WEIGHTS.iter().zip(self.parts());
        let parts =
            parts.map(|((name, weight), part)| format!("{name} {:.2}/{weight}", part * weight));
        let most: f64 = WEIGHTS.iter().map(|(_, weight)| weight).sum();
        format!("{:.2} of {most} (computed: {})", self.total, Vec::from_iter(parts).join(", "))
    }
}

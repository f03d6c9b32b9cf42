//! A debate as pages. Only [`Page::quote`] shows a whole reply, so that none can pass for a heading.

mod article;
mod entry;
mod phrases;
mod synthesis;
mod transcript;

use pi_eval_core::text::clip;
use pi_eval_report::words::dollars;
use pi_eval_report::{Page, Report, Tone};
use rust_decimal::Decimal;
use serde::Serialize;

pub(crate) use self::entry::{conclusion, entry};
pub(crate) use self::phrases::Phrases;
pub use self::synthesis::Synthesis;
pub use self::transcript::Transcript;
use crate::record::{Notice, Record, Score, Spent, WEIGHTS};
use crate::setup::{Setup, Speaker};

const TITLE_CHARS: usize = 200;

/// The topic, the style and the speakers.
pub(crate) fn opening(setup: &Setup) -> Page {
    let (mut page, say) = (Page::document(), Phrases::of(setup));
    let title = clip(&setup.topic, TITLE_CHARS);
    page.headline(Tone::Plain, say.debate(&title));
    if title.ends_with('…') {
        page.quote(&setup.topic);
    }
    page.line(cast(setup));
    page.lines(setup.on_trust.iter().map(|claim| say.on_trust(claim)));
    page
}

fn cast(setup: &Setup) -> String {
    let named = |speaker: &Speaker| match &speaker.persona {
        Some(persona) => format!("{} ({})", speaker.name, persona.name),
        None => speaker.name.clone(),
    };
    let (say, speakers) = (Phrases::of(setup), Vec::from_iter(setup.speakers.iter().map(named)));
    let moderator = setup.moderator.as_ref().map(|name| say.moderated(name));
    say.cast(&setup.style.name, speakers.join(", ")) + &moderator.unwrap_or_default()
}

/// What the notify command reads. The first line is the same if it has to be sent again.
pub(crate) fn notice(setup: &Setup, record: &Record, notice: &Notice) -> String {
    let body = match notice.turn.and_then(|turn| record.turns.get(turn)) {
        Some(turn) => format!("{}\n\n{}\n", entry::heading(setup, turn), turn.text),
        None => Synthesis::of(setup, record, None).text(),
    };
    format!("{}: {}\n{body}", notice.id, clip(&setup.topic, TITLE_CHARS))
}

/// How it ended, and what it has cost if that is given.
pub(crate) fn ending(setup: &Setup, record: &Record, spent: Option<Spent>) -> String {
    let say = Phrases::of(setup);
    let rounds = say.rounds(record.rounds.len());
    let ending = match record.stop() {
        Some(stop) => say.stopped_after(say.why(stop), rounds),
        None => say.unfinished(rounds, record.limit),
    };
    ending + &spent.map(|spent| format!(". {}", spent.describe(say))).unwrap_or_default()
}

/// How much of the sources the finished rounds have taken up.
#[derive(Debug, Clone, Copy, Serialize)]
pub(crate) struct Coverage {
    read: usize,
    passages: usize,
}

impl Coverage {
    pub fn of(setup: &Setup, record: &Record) -> Option<Self> {
        Some(Self { read: record.passages_read(), passages: setup.passages? })
    }

    fn describe(self, say: Phrases) -> String {
        say.covered(self.read, self.passages, 100 * self.read / self.passages.max(1))
    }

    pub fn add_to(coverage: Option<Self>, page: &mut Page, say: Phrases) {
        match coverage {
            Some(it) if it.read < it.passages => {
                page.headline(Tone::Open, format!("{}. {}", it.describe(say), say.uncovered()));
            }
            whole => page.lines(whole.map(|it| it.describe(say))),
        }
    }
}

impl Spent {
    /// Unknown if any call's cost is.
    pub(crate) fn cost_usd(self) -> Option<Decimal> {
        (self.unpriced == 0 && self.calls > 0).then_some(self.known_usd)
    }

    pub(crate) fn describe(self, say: Phrases) -> String {
        let cost = match self.cost_usd() {
            Some(cost) => dollars(cost),
            None if self.known_usd.is_zero() => say.cost_unknown(),
            None => say.at_least(dollars(self.known_usd)),
        };
        format!("{}, {cost}", say.calls(self.calls))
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

    pub(crate) fn describe(self, say: Phrases) -> String {
        let parts = WEIGHTS.iter().zip(self.parts()).map(|((name, weight), part)| {
            format!("{} {:.2}/{weight}", say.term(name), part * weight)
        });
        let most: f64 = WEIGHTS.iter().map(|(_, weight)| weight).sum();
        say.score(format!("{:.2}", self.total), most, Vec::from_iter(parts).join(", "))
    }
}

//! Where a debate stands.

use pi_eval_report::words::count;
use pi_eval_report::{Page, Report, Tone};
use rust_decimal::Decimal;
use serde::Serialize;

use crate::folder::{Folder, resume_advice};
use crate::record::{Record, Round, Spent, Stop};
use crate::setup::Setup;
use crate::view::{ending, opening};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
enum State {
    Running,
    Paused,
    Ended,
}

/// Where a debate stands.
#[derive(Serialize)]
pub struct Summary {
    dir: String,
    topic: String,
    style: String,
    state: State,
    stop: Option<Stop>,
    /// Why it paused, if it was not killed.
    error: Option<String>,
    rounds: usize,
    limit: usize,
    turns: usize,
    calls: usize,
    cost_usd: Option<Decimal>,
    budget_usd: Option<Decimal>,
    speakers: Vec<SpeakerSummary>,
    on_trust: Vec<String>,
    scores: Vec<Round>,
    /// What the notify command has yet to take.
    unsent: usize,
    #[serde(skip)]
    shown: (Setup, String, Spent),
}

#[derive(Serialize)]
struct SpeakerSummary {
    name: String,
    persona: Option<String>,
    turns: usize,
    /// The last that it stated.
    confidence: Option<f64>,
    off_format: usize,
    invented_quotations: usize,
}

impl Summary {
    pub(crate) fn of(folder: &Folder, record: &Record, spent: Spent, is_running: bool) -> Self {
        let setup = &folder.header.setup;
        let standing = |(seat, speaker): (usize, &crate::setup::Speaker)| {
            let own = || record.speech().filter(|turn| turn.slot.seat == seat);
            SpeakerSummary {
                name: speaker.name.clone(),
                persona: speaker.persona.as_ref().map(|persona| persona.name.clone()),
                turns: own().count(),
                confidence: own().rev().find_map(|turn| turn.stated.confidence),
                off_format: own().filter(|turn| !turn.lacks.is_empty()).count(),
                invented_quotations: own().flat_map(|turn| turn.invented()).count(),
            }
        };
        Self {
            dir: folder.dir.display().to_string(),
            topic: setup.topic.clone(),
            style: setup.style.name.clone(),
            state: match (record.ended, is_running) {
                (true, _) => State::Ended,
                (_, true) => State::Running,
                _ => State::Paused,
            },
            stop: record.stop(),
            error: record.error.clone(),
            rounds: record.rounds.len(),
            limit: record.limit,
            turns: record.speech().count(),
            calls: spent.calls,
            cost_usd: spent.cost_usd(),
            budget_usd: record.budget,
            speakers: setup.speakers.iter().enumerate().map(standing).collect(),
            on_trust: setup.on_trust.clone(),
            scores: record.rounds.clone(),
            unsent: folder.header.commands.notify.as_ref().map_or(0, |_| record.unsent.len()),
            shown: (setup.clone(), ending(record), spent),
        }
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.state == State::Ended
    }
}

impl Report for Summary {
    fn page(&self) -> Page {
        let (setup, ending, spent) = &self.shown;
        let (mut page, dir) = (opening(setup), &self.dir);
        let progress = format!("{} of {} rounds are done", self.rounds, self.limit);
        page.gap();
        match self.state {
            State::Ended => page.headline(Tone::Good, ending),
            State::Running => page.headline(Tone::Plain, format!("Running: {progress}")),
            State::Paused => page.headline(Tone::Open, format!("Paused: {progress}")),
        }
        page.lines(&self.error);
        page.line(format!("{}, {}", count(self.turns, "turn"), spent.describe()));
        page.lines(
            self.scores
                .last()
                .map(|it| format!("Quality of the last round: {}", it.score.describe())),
        );
        page.gap();
        let heading = ["speaker", "turns", "off format", "invented quotations", "own confidence"];
        page.headed_table(
            &heading,
            self.speakers.iter().map(|it| {
                let confidence = it.confidence.map_or("not stated".to_owned(), |it| it.to_string());
                let counts =
                    [it.turns, it.off_format, it.invented_quotations].map(|it| it.to_string());
                [vec![it.name.clone()], counts.into(), vec![confidence]].concat()
            }),
        );
        page.gap();
        page.lines(
            (self.unsent > 0).then(|| format!("Not yet sent: {}", count(self.unsent, "report"))),
        );
        page.line(match self.state {
            State::Ended => format!("In {dir}: transcript.md, synthesis.md, synthesis.html"),
            State::Running => format!("In {dir}: transcript.md"),
            State::Paused => format!("To go on, {}", resume_advice(self.dir.as_ref())),
        });
        page
    }
}

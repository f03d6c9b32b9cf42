//! Where a debate stands.

use pi_eval_report::{Page, Report, Tone};
use rust_decimal::Decimal;
use serde::Serialize;

use crate::folder::{Folder, resume_command};
use crate::language::Language;
use crate::record::{Record, Round, Spent, Stop, Turn};
use crate::setup::Setup;
use crate::view::{Coverage, Phrases, conclusion, ending, opening};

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
    #[serde(skip_serializing_if = "Option::is_none")]
    moderator: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    language: Option<Language>,
    #[serde(skip_serializing_if = "Option::is_none")]
    coverage: Option<Coverage>,
    conclusion: Option<String>,
    on_trust: Vec<String>,
    scores: Vec<Round>,
    /// What the notify command has yet to take.
    unsent: usize,
    #[serde(skip)]
    shown: (Setup, String, Spent, Option<Turn>),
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
            moderator: setup.moderator.clone(),
            language: setup.language.clone(),
            coverage: Coverage::of(setup, record),
            conclusion: record.conclusion().map(|turn| turn.text.clone()),
            on_trust: setup.on_trust.clone(),
            scores: record.rounds.clone(),
            unsent: folder.header.commands.notify.as_ref().map_or(0, |_| record.unsent.len()),
            shown: (
                setup.clone(),
                ending(setup, record, None),
                spent,
                record.conclusion().cloned(),
            ),
        }
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.state == State::Ended
    }
}

impl Report for Summary {
    fn page(&self) -> Page {
        let (setup, ending, spent, concluding) = &self.shown;
        let (mut page, dir, say) = (opening(setup), &self.dir, Phrases::of(setup));
        let progress = say.progress(self.rounds, self.limit);
        page.gap();
        match self.state {
            State::Ended => page.headline(Tone::Good, ending),
            State::Running => page.headline(Tone::Plain, say.running(progress)),
            State::Paused => page.headline(Tone::Open, say.paused(progress)),
        }
        page.lines(&self.error);
        page.line(format!("{}, {}", say.turns(self.turns), spent.describe(say)));
        Coverage::add_to(self.coverage, &mut page, say);
        page.lines(self.scores.last().map(|it| say.last_quality(it.score.describe(say))));
        if let Some(turn) = concluding {
            page.title(say.conclusion());
            page.append(conclusion(setup, turn));
        }
        page.gap();
        let heading = ["speaker", "turns", "off format", "invented quotations", "own confidence"];
        page.headed_table(
            &heading.map(|name| say.term(name)),
            self.speakers.iter().map(|it| {
                let confidence =
                    it.confidence.map_or(say.term("not stated").to_owned(), |it| it.to_string());
                let counts =
                    [it.turns, it.off_format, it.invented_quotations].map(|it| it.to_string());
                [vec![it.name.clone()], counts.into(), vec![confidence]].concat()
            }),
        );
        page.gap();
        page.lines((self.unsent > 0).then(|| say.unsent(say.reports(self.unsent))));
        page.line(match self.state {
            State::Ended => {
                say.files(dir, "transcript.html, transcript.md, synthesis.html, synthesis.md")
            }
            State::Running => say.files(dir, "transcript.md"),
            State::Paused => say.to_go_on(resume_command(self.dir.as_ref())),
        });
        page
    }
}

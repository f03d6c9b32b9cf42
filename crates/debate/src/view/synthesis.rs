//! The synthesis. All but the conclusion is gathered from the record.

use pi_eval_report::words::count;
use pi_eval_report::{Page, Report};
use serde::Serialize;

use super::{ending, opening};
use crate::record::{Kind, Record, Round, Spent, Stop, Turn, WEIGHTS};
use crate::setup::Setup;
use crate::text::novelty::NoveltyIndex;
use crate::text::quotes::Found;
use crate::text::reading::{Label, Reading, Stance};
use crate::text::shorten;

const MOST_OPEN_ISSUES: usize = 10;
const MOST_QUOTATIONS: usize = 20;
const ARGUMENT_CHARS: usize = 1500;

/// What came of a debate.
#[derive(Serialize)]
pub struct Synthesis {
    topic: String,
    stop: Option<Stop>,
    agreements: Vec<Point>,
    disagreements: Vec<Point>,
    concessions: Vec<Point>,
    strongest_arguments: Vec<Point>,
    open_questions: Vec<Point>,
    conclusion: Option<Point>,
    sources: Vec<Point>,
    scores: Vec<Round>,
    #[serde(skip)]
    shown: (Setup, String),
}

#[derive(Serialize)]
struct Point {
    /// Whose words these are, and when they were said.
    from: String,
    text: String,
}

impl Point {
    fn new(turn: &Turn, note: &str, text: &str) -> Self {
        let when = match turn.slot.kind {
            Kind::Conclusion => "in the model-written conclusion".to_owned(),
            Kind::LastReport => "in its last report".to_owned(),
            _ => format!("round {}", turn.slot.round),
        };
        let flag = turn.invented().next().map_or("", |_| " (this turn has an invented quotation)");
        Self { from: format!("{}, {when}{note}{flag}", turn.speaker), text: text.to_owned() }
    }
}

/// A turn without its closing lines, if it has anything else.
fn argument(turn: &Turn) -> String {
    let prose = Reading::of(&turn.text).prose;
    shorten(if prose.is_empty() { &turn.text } else { prose.trim_end() }, ARGUMENT_CHARS)
}

struct Gatherer<'a>(&'a Setup, &'a Record);

impl Gatherer<'_> {
    /// What the last reports and the conclusion say under a label.
    fn closing(&self, label: Label) -> impl Iterator<Item = Point> {
        let closing = self.1.after_speech().iter();
        let closing =
            closing.filter(|it| matches!(it.slot.kind, Kind::LastReport | Kind::Conclusion));
        closing.filter_map(move |turn| {
            Some(Point::new(turn, "", &Reading::of(&turn.text).value(label)?))
        })
    }

    /// Each speaker's last point of some kind.
    fn latest(&self, point: impl Fn(&Turn) -> Option<Point>) -> Vec<Point> {
        let latest =
            |seat| self.1.speech().rev().filter(|it| it.slot.seat == seat).find_map(&point);
        (0..self.0.speakers.len()).filter_map(latest).collect()
    }

    /// The last word of each speaker that ended in agreement, or of each that did not.
    fn standing(&self, agrees: bool) -> impl Iterator<Item = Point> {
        (0..self.0.speakers.len()).filter_map(move |seat| {
            let turn = self.1.speech().rfind(|turn| turn.slot.seat == seat)?;
            let stance = match turn.stated.stance {
                Some(Stance::Agree) => "agreeing",
                Some(Stance::Disagree) => "disagreeing",
                None => "last word, with no agreement stated",
            };
            let confidence =
                turn.stated.confidence.map(|it| format!(", confidence {it} (self-rated)"));
            let note = format!(", {stance}{}", confidence.unwrap_or_default());
            let text = turn.stated.reason.clone().unwrap_or_else(|| argument(turn));
            ((turn.stated.stance == Some(Stance::Agree)) == agrees)
                .then(|| Point::new(turn, &note, &text))
        })
    }

    fn concessions(&self) -> Vec<Point> {
        let conceded = |turn: &Turn| Some(Point::new(turn, "", turn.stated.concedes.as_ref()?));
        self.1.speech().filter_map(conceded).chain(self.closing(Label::GaveWay)).collect()
    }

    /// Each speaker's best turn: by checked evidence, then by the stems that others conceded, then by novelty.
    fn strongest(&self) -> Vec<Point> {
        let speech = Vec::from_iter(self.1.speech());
        let said = NoveltyIndex::about(&self.0.topic);
        let rank = |at: usize| {
            let (turn, terms) = (speech[at], said.terms(&speech[at].text));
            let next = speech[at..].iter().take_while(|it| it.slot.round <= turn.slot.round + 1);
            let concessions = next.filter(|it| it.slot.seat != turn.slot.seat);
            let conceded = concessions.filter_map(|it| it.stated.concedes.as_ref());
            let granted = conceded.map(|text| said.terms(text).intersection(&terms).count()).max();
            let new_terms = (turn.novelty.unwrap_or(0.0) * terms.len() as f64) as usize;
            (turn.invented().next().is_none(), turn.has_evidence(), granted.unwrap_or(0), new_terms)
        };
        let best = |seat| {
            let own = (0..speech.len()).rev().filter(|at| speech[*at].slot.seat == seat);
            let turn = speech[own.max_by_key(|at| rank(*at))?];
            Some(Point::new(
                turn,
                ", its best by checked evidence, concessions won and novelty",
                &argument(turn),
            ))
        };
        (0..self.0.speakers.len()).filter_map(best).collect()
    }

    fn open_questions(&self) -> Vec<Point> {
        let open = |turn: &Turn| Some(Point::new(turn, "", turn.stated.open.as_ref()?));
        let mut points =
            Vec::from_iter(self.1.speech().rev().filter_map(open).take(MOST_OPEN_ISSUES));
        points.reverse();
        points.extend(self.latest(|turn| {
            Some(Point::new(
                turn,
                ", on what would change its mind",
                turn.stated.would_change.as_ref()?,
            ))
        }));
        points.into_iter().chain(self.closing(Label::Open)).collect()
    }

    fn conclusion(&self) -> Option<Point> {
        let turn = self.1.conclusion()?;
        Some(Point::new(turn, "", &turn.text))
    }

    fn sources(&self) -> Vec<Point> {
        let quotes = || self.1.speech().flat_map(|turn| &turn.quotes);
        let listed = |from: &str, mut texts: Vec<&str>| {
            let mut seen = std::collections::HashSet::new();
            texts.retain(|text| seen.insert(*text));
            let from = format!("{from}: {}", count(texts.len(), "quotation"));
            texts.truncate(MOST_QUOTATIONS);
            Point { from, text: texts.join("\n") }
        };
        let of_source = |name: &String| {
            let own = quotes().filter(|quote| quote.source.as_ref() == Some(name));
            listed(&format!("Verified in {name}"), own.map(|quote| &*quote.text).collect())
        };
        let others = [
            (Found::Search, "Verified in search results"),
            (Found::Nowhere, "Invented or altered"),
        ];
        let others = others.into_iter().map(|(found, from)| {
            listed(from, quotes().filter(|it| it.found == found).map(|it| &*it.text).collect())
        });
        self.0
            .sources
            .iter()
            .map(of_source)
            .chain(others.filter(|it| !it.text.is_empty()))
            .collect()
    }
}

impl Synthesis {
    pub(crate) fn of(setup: &Setup, record: &Record, spent: impl Into<Option<Spent>>) -> Self {
        let gather = Gatherer(setup, record);
        let cost = spent.into().map(|spent| format!(". {}", spent.describe())).unwrap_or_default();
        Self {
            topic: setup.topic.clone(),
            stop: record.stop(),
            agreements: gather.standing(true).chain(gather.closing(Label::Agreed)).collect(),
            disagreements: gather
                .standing(false)
                .chain(gather.closing(Label::Unresolved))
                .collect(),
            concessions: gather.concessions(),
            strongest_arguments: gather.strongest(),
            open_questions: gather.open_questions(),
            conclusion: gather.conclusion(),
            sources: gather.sources(),
            scores: record.rounds.clone(),
            shown: (setup.clone(), ending(record) + &cost),
        }
    }
}

impl Report for Synthesis {
    fn page(&self) -> Page {
        let mut page = opening(&self.shown.0);
        page.line(&self.shown.1);
        let none = "None was stated.";
        for (title, points, if_empty) in [
            ("Agreements", &self.agreements[..], none),
            ("Real disagreements", &self.disagreements, none),
            ("Concession log", &self.concessions, none),
            ("Strongest arguments", &self.strongest_arguments, "Nothing has been said."),
            ("Open questions", &self.open_questions, none),
            (
                "Conclusion",
                self.conclusion.as_slice(),
                "None yet: `pi-eval debate synthesize` asks for one.",
            ),
            ("Sources", &self.sources, "None was given, so no quotation was checked."),
        ] {
            page.title(title);
            page.lines(points.is_empty().then_some(if_empty));
            for point in points {
                page.line(&point.from);
                if !point.text.is_empty() {
                    page.quote(&point.text);
                }
            }
        }
        page.title("Quality by round, computed from the record");
        let names = WEIGHTS.map(|(name, weight)| format!("{name} ×{weight}"));
        let heading =
            ["round"].into_iter().chain(names.iter().map(String::as_str)).chain(["total"]);
        let row = |Round { round, score, .. }: &Round| {
            let figures =
                score.parts().into_iter().chain([score.total]).map(|it| format!("{it:.2}"));
            [round.to_string()].into_iter().chain(figures).collect()
        };
        page.headed_table(&Vec::from_iter(heading), self.scores.iter().map(row));
        page
    }
}

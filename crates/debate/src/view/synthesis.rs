//! The synthesis. All but the conclusion is gathered from the record.

use pi_eval_core::text::shorten;
use pi_eval_report::{Article, Page, Report, Section};
use serde::Serialize;

use super::article::article;
use super::{Coverage, Phrases, ending, opening};
use crate::record::{Kind, Record, Round, Spent, Stop, Turn, WEIGHTS};
use crate::setup::Setup;
use crate::text::novelty::NoveltyIndex;
use crate::text::quotes::Found;
use crate::text::reading::{Label, Reading, Stance};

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
    #[serde(skip_serializing_if = "Option::is_none")]
    coverage: Option<Coverage>,
    scores: Vec<Round>,
    #[serde(skip)]
    shown: (Setup, String, Option<Turn>),
}

#[derive(Serialize)]
struct Point {
    /// Whose words these are, and when they were said.
    from: String,
    text: String,
}

/// A turn without its closing lines, if it has anything else.
fn argument(turn: &Turn) -> String {
    let prose = Reading::of(&turn.text).prose;
    shorten(if prose.is_empty() { &turn.text } else { prose.trim_end() }, ARGUMENT_CHARS)
}

struct Gatherer<'a>(&'a Setup, &'a Record);

impl Gatherer<'_> {
    fn say(&self) -> Phrases {
        Phrases::of(self.0)
    }

    fn point(&self, turn: &Turn, note: &str, text: &str) -> Point {
        let when = match turn.slot.kind {
            Kind::Conclusion => self.say().in_conclusion(),
            Kind::LastReport => self.say().in_last_report(),
            _ => self.say().in_round(turn.slot.round),
        };
        let flag = turn.invented().next().map(|_| self.say().has_invented()).unwrap_or_default();
        Point { from: format!("{}, {when}{note}{flag}", turn.speaker), text: text.to_owned() }
    }

    /// What the last reports and the conclusion say under a label.
    fn closing(&self, label: Label) -> impl Iterator<Item = Point> {
        let closing = self.1.after_speech().iter();
        let closing =
            closing.filter(|it| matches!(it.slot.kind, Kind::LastReport | Kind::Conclusion));
        closing.filter_map(move |turn| {
            Some(self.point(turn, "", &Reading::of(&turn.text).value(label)?))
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
                Some(Stance::Agree) => self.say().agreeing(),
                Some(Stance::Disagree) => self.say().disagreeing(),
                None => self.say().last_word(),
            };
            let confidence = turn.stated.confidence.map(|it| self.say().self_rated(it));
            let note = stance + &confidence.unwrap_or_default();
            let text = turn.stated.reason.clone().unwrap_or_else(|| argument(turn));
            ((turn.stated.stance == Some(Stance::Agree)) == agrees)
                .then(|| self.point(turn, &note, &text))
        })
    }

    fn concessions(&self) -> Vec<Point> {
        let conceded = |turn: &Turn| Some(self.point(turn, "", turn.stated.concedes.as_ref()?));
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
            Some(self.point(turn, &self.say().its_best(), &argument(turn)))
        };
        (0..self.0.speakers.len()).filter_map(best).collect()
    }

    fn open_questions(&self) -> Vec<Point> {
        let open = |turn: &Turn| Some(self.point(turn, "", turn.stated.open.as_ref()?));
        let mut points =
            Vec::from_iter(self.1.speech().rev().filter_map(open).take(MOST_OPEN_ISSUES));
        points.reverse();
        points.extend(self.latest(|turn| {
            Some(self.point(turn, &self.say().on_changing(), turn.stated.would_change.as_ref()?))
        }));
        points.into_iter().chain(self.closing(Label::Open)).collect()
    }

    fn conclusion(&self) -> Option<Point> {
        let turn = self.1.conclusion()?;
        Some(self.point(turn, "", &turn.text))
    }

    fn sources(&self) -> Vec<Point> {
        let quotes = || self.1.speech().flat_map(|turn| &turn.quotes);
        let listed = |from: &str, mut texts: Vec<&str>| {
            let mut seen = std::collections::HashSet::new();
            texts.retain(|text| seen.insert(*text));
            let from = format!("{from}: {}", self.say().quotations(texts.len()));
            texts.truncate(MOST_QUOTATIONS);
            Point { from, text: texts.join("\n") }
        };
        let of_source = |name: &String| {
            let own = quotes().filter(|quote| quote.source.as_ref() == Some(name));
            listed(&self.say().verified_in(name), own.map(|quote| &*quote.text).collect())
        };
        let others = [
            (Found::Search, self.say().verified_in_search()),
            (Found::Nowhere, self.say().invented_or_altered()),
        ];
        let others = others.into_iter().map(|(found, from)| {
            listed(&from, quotes().filter(|it| it.found == found).map(|it| &*it.text).collect())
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
            coverage: Coverage::of(setup, record),
            scores: record.rounds.clone(),
            shown: (
                setup.clone(),
                ending(setup, record, spent.into()),
                record.conclusion().cloned(),
            ),
        }
    }

    /// All that follows the conclusion, each part with its title.
    fn parts(&self) -> Vec<(String, Page)> {
        let say = Phrases::of(&self.shown.0);
        let lists = [
            (say.agreements(), &self.agreements, say.none_stated()),
            (say.disagreements(), &self.disagreements, say.none_stated()),
            (say.concessions(), &self.concessions, say.none_stated()),
            (say.strongest(), &self.strongest_arguments, say.nothing_said()),
            (say.open_questions(), &self.open_questions, say.none_stated()),
            (say.sources(), &self.sources, say.no_sources()),
        ];
        let lists = lists.map(|(title, points, if_empty)| (title, listed(points, if_empty)));
        lists.into_iter().chain([(say.qualities(), self.score_table(say))]).collect()
    }

    fn score_table(&self, say: Phrases) -> Page {
        let names = WEIGHTS.map(|(name, weight)| format!("{} ×{weight}", say.term(name)));
        let names = names.iter().map(String::as_str);
        let heading = [say.term("round")].into_iter().chain(names).chain([say.term("total")]);
        let row = |Round { round, score, .. }: &Round| {
            let figures =
                score.parts().into_iter().chain([score.total]).map(|it| format!("{it:.2}"));
            [round.to_string()].into_iter().chain(figures).collect()
        };
        let mut page = Page::document();
        page.headed_table(&Vec::from_iter(heading), self.scores.iter().map(row));
        page
    }
}

fn listed(points: &[Point], if_empty: String) -> Page {
    let mut page = Page::document();
    page.lines(points.is_empty().then_some(if_empty));
    for point in points {
        page.line(&point.from);
        page.quote(&point.text);
    }
    page
}

impl Report for Synthesis {
    fn page(&self) -> Page {
        let (setup, ending, _) = &self.shown;
        let (mut page, say) = (opening(setup), Phrases::of(setup));
        page.line(ending);
        Coverage::add_to(self.coverage, &mut page, say);
        let conclusion = listed(self.conclusion.as_slice(), say.no_conclusion());
        for (title, part) in [(say.conclusion(), conclusion)].into_iter().chain(self.parts()) {
            page.title(title);
            page.append(part);
        }
        page
    }

    fn article(&self) -> Option<Article> {
        let (setup, ending, conclusion) = &self.shown;
        let cards = self.parts().into_iter().map(|(title, page)| Section::Card(title, page));
        Some(article(setup, ending, conclusion.as_ref(), self.coverage, cards))
    }
}

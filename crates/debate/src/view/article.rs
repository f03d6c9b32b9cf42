//! The HTML pages. Each opens with the conclusion.

use pi_eval_core::text::clip;
use pi_eval_report::{Article, Page, Section, Shares};

use super::entry::{conclusion, entry, heading, laid_out};
use super::{Coverage, Phrases, TITLE_CHARS, cast};
use crate::record::{Event, Kind, Record, Round, Turn};
use crate::setup::Setup;
use crate::text::reading::{Label, Reading};

/// The top of a page, and then `rest`.
pub(super) fn article(
    setup: &Setup,
    ending: &str,
    concluding: Option<&Turn>,
    coverage: Option<Coverage>,
    rest: impl IntoIterator<Item = Section>,
) -> Article {
    let (say, title) = (Phrases::of(setup), clip(&setup.topic, TITLE_CHARS));
    let mut page = concluding.map(|turn| conclusion(setup, turn)).unwrap_or_default();
    page.lines(concluding.is_none().then(|| say.no_conclusion()));
    Coverage::add_to(coverage, &mut page, say);
    page.lines(setup.on_trust.iter().map(|claim| say.on_trust(claim)));
    if title.ends_with('…') {
        page.title(say.debate(&title));
        page.quote(&setup.topic);
    }
    let sections = [Section::Card(say.conclusion(), page)].into_iter().chain(rest).collect();
    Article { language: say.tag(), subtitle: cast(setup), title, lead: ending.to_owned(), sections }
}

pub(super) fn concessions(setup: &Setup, record: &Record) -> Section {
    let (say, mut posts) = (Phrases::of(setup), Vec::new());
    for (seat, speaker) in setup.speakers.iter().enumerate() {
        let conceded = |turn: &Turn| match turn.slot.kind {
            Kind::LastReport => Reading::of(&turn.text).value(Label::GaveWay),
            _ => turn.stated.concedes.clone(),
        };
        let own = record.turns.iter().filter(|turn| turn.slot.seat == seat);
        let rows = own.filter_map(|turn| Some(vec![say.round(turn.slot.round), conceded(turn)?]));
        let (rows, mut page) = (Vec::from_iter(rows), Page::document());
        page.title(&speaker.name);
        page.lines(rows.is_empty().then(|| say.none_stated()));
        page.table(rows);
        posts.push((Some(seat), page));
    }
    Section::Thread(say.who_conceded(), posts)
}

pub(super) fn confidences(setup: &Setup, rounds: &[Round]) -> Section {
    let (say, seats) = (Phrases::of(setup), 0..setup.speakers.len());
    if rounds.iter().flat_map(|round| &round.confidences).all(Option::is_none) {
        let mut page = Page::document();
        page.line(say.none_stated());
        return Section::Card(say.confidence_by_round(), page);
    }
    let of_seat = |seat: usize| {
        let values = rounds.iter().map(|round| round.confidences.get(seat).copied().flatten());
        (setup.name(seat).to_owned(), values.collect())
    };
    let shares = Shares { caption: say.confidence_caption(), series: seats.map(of_seat).collect() };
    Section::Chart(say.confidence_by_round(), shares)
}

/// A section for each round, with all that came before the next began.
pub(super) fn rounds(setup: &Setup, record: &Record, events: &[Event]) -> Vec<Section> {
    let (say, mut rounds) = (Phrases::of(setup), Vec::<Vec<_>>::new());
    for event in events {
        let (round, post) = match event {
            // The top of the page has these.
            Event::End { .. } => continue,
            Event::Turn(turn) if record.conclusion().is_some_and(|it| it.slot == turn.slot) => {
                continue;
            }
            Event::Turn(turn) if turn.slot.kind != Kind::Research => {
                let mut page = Page::document();
                page.title(heading(setup, turn));
                laid_out(&mut page, turn, say);
                (turn.slot.round, Some((Some(turn.slot.seat), page)))
            }
            Event::Turn(turn) => {
                let page = entry(setup, event).filter(|_| !turn.lookups.is_empty());
                (turn.slot.round, page.map(|page| (Some(turn.slot.seat), page)))
            }
            _ => (rounds.len().max(1), entry(setup, event).map(|page| (None, page))),
        };
        rounds.resize_with(round.max(rounds.len()), Vec::new);
        rounds[round - 1].extend(post);
    }
    (1..).zip(rounds).map(|(number, posts)| Section::Thread(say.round(number), posts)).collect()
}

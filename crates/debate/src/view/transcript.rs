//! The transcript, an event at a time.

use pi_eval_core::text::clip;
use pi_eval_report::words::count;
use pi_eval_report::{Page, Report, Tone};
use serde::Serialize;

use super::opening;
use crate::record::{Event, Kind, Turn};
use crate::setup::Setup;
use crate::text::novelty::Repetition;
use crate::text::quotes::Found;

const QUOTE_CHARS: usize = 200;

/// All that has been said in public.
#[derive(Serialize)]
pub struct Transcript {
    topic: String,
    turns: Vec<Turn>,
    /// The moderator's words.
    remarks: Vec<String>,
    #[serde(skip)]
    shown: (Setup, Vec<Event>),
}

impl Transcript {
    pub(crate) fn of(setup: Setup, events: Vec<Event>) -> Self {
        let (mut turns, mut remarks) = (Vec::new(), Vec::new());
        for event in &events {
            match event {
                Event::Turn(turn) if turn.slot.kind != Kind::Research => {
                    turns.push((**turn).clone())
                }
                Event::Say { text } => remarks.push(text.clone()),
                _ => {}
            }
        }
        Self { topic: setup.topic.clone(), turns, remarks, shown: (setup, events) }
    }
}

impl Report for Transcript {
    fn page(&self) -> Page {
        let (setup, events) = &self.shown;
        let mut page = opening(setup);
        for part in events.iter().filter_map(|event| entry(setup, event)) {
            page.gap();
            page.append(part);
        }
        page
    }
}

/// An event's part of the transcript, if it has one.
pub(crate) fn entry(setup: &Setup, event: &Event) -> Option<Page> {
    let mut page = Page::document();
    match event {
        Event::Turn(turn) if turn.slot.kind == Kind::Research => {
            let (calls, round) = (count(turn.lookups.len(), "call"), turn.slot.round);
            page.line(format!("{} did private research in round {round}: {calls}", turn.speaker));
        }
        Event::Turn(turn) => {
            page.title(heading(setup, turn));
            page.quote(&turn.text);
            checks(&mut page, turn);
        }
        Event::Round(round) => {
            page.line(format!("Quality of round {}: {}", round.round, round.score.describe()));
            page.lines(match round.repetition {
                Repetition::None => None,
                Repetition::Faint => Some("This round faintly echoes earlier ones."),
                Repetition::Plain => Some("Nothing new came in this round."),
            });
        }
        Event::Say { text } => {
            page.title("Moderator");
            page.quote(text);
        }
        Event::Changed { seat, settings, .. } => {
            let (name, settings) = (&setup.speakers[*seat].name, settings.join(", "));
            page.headline(
                Tone::Open,
                format!("From here on, {name}'s config has changed in: {settings}"),
            );
        }
        Event::Pause { error } => page.headline(Tone::Open, format!("Paused: {error}")),
        Event::End { stop } => page.headline(Tone::Plain, format!("Stopped {}", stop.explained())),
        Event::Finding(_) | Event::Stop | Event::Resume { .. } | Event::Notified { .. } => {
            return None;
        }
    }
    Some(page)
}

pub(super) fn heading(setup: &Setup, turn: &Turn) -> String {
    let (name, round, phase) = (&turn.speaker, turn.slot.round, &turn.slot.phase);
    match turn.slot.kind {
        Kind::Speech | Kind::Research => format!("Round {round}, {phase}: {name}"),
        Kind::Conclusion => format!("Conclusion, written by {name}"),
        Kind::Report | Kind::LastReport => {
            let title = if turn.slot.kind == Kind::Report { "Report" } else { "Last report" };
            format!("{title} on rounds {} to {round}: {name}", setup.style.first_reported(round))
        }
    }
}

fn checks(page: &mut Page, turn: &Turn) {
    for quote in &turn.quotes {
        let text = clip(&quote.text, QUOTE_CHARS);
        match (quote.found, &quote.source) {
            (Found::Nowhere, _) => {
                page.headline(
                    Tone::Bad,
                    format!("Invented or altered quotation, not found in the sources: {text}"),
                );
            }
            (_, Some(source)) => page.line(format!("Quotation verified in {source}: {text}")),
            (Found::Search, _) => {
                page.line(format!("Quotation verified in its search results: {text}"))
            }
            _ => page.line(format!("Quotation from the debate, which is no evidence: {text}")),
        }
    }
    if turn.unquoted {
        page.headline(Tone::Open, "No quotation from the sources.");
    }
    if !turn.lacks.is_empty() {
        page.line(format!("Off format: it gave no {}.", turn.lacks.join(", no ")));
    }
}

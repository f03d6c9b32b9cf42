//! The transcript, an event at a time.

use pi_eval_core::text::clip;
use pi_eval_report::{Page, Tone};

use super::{Coverage, Phrases};
use crate::record::{Event, Kind, Turn};
use crate::setup::Setup;
use crate::text::circling::Repetition;
use crate::text::quotes::Found;
use crate::text::reading::split_closing;

const QUOTE_CHARS: usize = 200;

/// An event's part of the transcript, if it has one.
pub(crate) fn entry(setup: &Setup, event: &Event) -> Option<Page> {
    let (mut page, say) = (Page::document(), Phrases::of(setup));
    match event {
        Event::Turn(turn) if turn.slot.kind == Kind::Research => {
            page.line(say.research(&turn.speaker, turn.slot.round, say.calls(turn.lookups.len())));
        }
        Event::Turn(turn) => {
            page.title(heading(setup, turn));
            page.quote(&turn.text);
            checks(&mut page, turn, say);
        }
        Event::Round(round) => {
            page.line(say.quality(round.round, round.score.describe(say)));
            page.lines((round.repetition == Repetition::Plain).then(|| say.repeats()));
            let read = round.passages_read;
            page.lines(setup.passages.map(|passages| Coverage { read, passages }.describe(say)));
        }
        Event::Say { text } => {
            page.title(say.moderator());
            page.quote(text);
        }
        Event::Changed { seat, settings, .. } => {
            page.headline(Tone::Open, say.changed(setup.name(*seat), settings.join(", ")));
        }
        Event::Pause { error } => page.headline(Tone::Open, say.paused(error)),
        Event::End { stop } => page.headline(Tone::Plain, say.stopped(say.why(*stop))),
        Event::Finding(_)
        | Event::Meanings { .. }
        | Event::Stop
        | Event::Resume { .. }
        | Event::Notified { .. } => {
            return None;
        }
    }
    Some(page)
}

pub(super) fn heading(setup: &Setup, turn: &Turn) -> String {
    let (say, name, round) = (Phrases::of(setup), &turn.speaker, turn.slot.round);
    match turn.slot.kind {
        Kind::Speech | Kind::Research => say.speech(round, say.term(&turn.slot.phase), name),
        Kind::Steer => say.steer(round, name),
        Kind::Conclusion => say.conclusion_by(name),
        Kind::Report => say.report(setup.style.first_reported(round), round, name),
        Kind::LastReport => say.last_report(setup.style.first_reported(round), round, name),
    }
}

/// The conclusion, and who wrote it.
pub(crate) fn conclusion(setup: &Setup, turn: &Turn) -> Page {
    let (mut page, say) = (Page::document(), Phrases::of(setup));
    laid_out(&mut page, turn, say);
    page.gap();
    page.line(match setup.moderator {
        Some(_) => say.by_moderator(&turn.speaker),
        None => say.by_party(&turn.speaker),
    });
    page
}

/// A turn with its closing lines set apart, and its checks.
pub(super) fn laid_out(page: &mut Page, turn: &Turn, say: Phrases) {
    let (body, closing) = split_closing(&turn.text);
    page.quote(body);
    page.table(closing.into_iter().map(|(label, value)| vec![say.label(label).to_owned(), value]));
    checks(page, turn, say);
}

fn checks(page: &mut Page, turn: &Turn, say: Phrases) {
    for quote in &turn.quotes {
        let text = clip(&quote.text, QUOTE_CHARS);
        match (quote.found, &quote.source) {
            (Found::Nowhere, _) => page.headline(Tone::Bad, say.invented(text)),
            (_, Some(source)) => page.headline(Tone::Good, say.verified(source, text)),
            (Found::Search, _) => page.headline(Tone::Good, say.searched(text)),
            _ => page.line(say.hearsay(text)),
        }
    }
    if turn.unquoted {
        page.headline(Tone::Open, say.unquoted());
    }
    if !turn.lacks.is_empty() {
        let lacks = Vec::from_iter(turn.lacks.iter().map(|lack| say.term(lack)));
        page.line(say.off_format(lacks.join(&say.nor())));
    }
}

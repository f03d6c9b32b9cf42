//! The whole transcript.

use pi_eval_report::{Article, Page, Report};
use serde::Serialize;

use super::{Coverage, article, ending, entry, opening};
use crate::record::{Event, Kind, Record, Spent, Turn};
use crate::setup::Setup;

/// All that has been said in public.
#[derive(Serialize)]
pub struct Transcript {
    topic: String,
    turns: Vec<Turn>,
    /// What the user said.
    remarks: Vec<String>,
    #[serde(skip)]
    shown: (Setup, Record, Vec<Event>, Spent),
}

impl Transcript {
    /// `record` is as it was before the events.
    pub(crate) fn of(setup: &Setup, mut record: Record, events: Vec<Event>, spent: Spent) -> Self {
        events.iter().for_each(|event| record.apply(event.clone()));
        let public = record.turns.iter().filter(|turn| turn.slot.kind != Kind::Research);
        Self {
            topic: setup.topic.clone(),
            turns: public.cloned().collect(),
            remarks: record.remarks.iter().map(|(_, text)| text.clone()).collect(),
            shown: (setup.clone(), record, events, spent),
        }
    }
}

impl Report for Transcript {
    fn page(&self) -> Page {
        let (setup, _, events, _) = &self.shown;
        let mut page = opening(setup);
        for part in events.iter().filter_map(|event| entry(setup, event)) {
            page.gap();
            page.append(part);
        }
        page
    }

    fn article(&self) -> Option<Article> {
        let (setup, record, events, spent) = &self.shown;
        let overview =
            [article::concessions(setup, record), article::confidences(setup, &record.rounds)];
        Some(article::article(
            setup,
            &ending(setup, record, Some(*spent)),
            record.conclusion(),
            Coverage::of(setup, record),
            overview.into_iter().chain(article::rounds(setup, record, events)),
        ))
    }
}

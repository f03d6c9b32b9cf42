//! A style: who speaks when, and what they are told.

use std::collections::BTreeSet;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::catalog::{self, VERSION, Validate, first_broken};
use crate::persona::Trait;
use crate::record::Stop;
use crate::text::sources::PASSAGE_CHARS;

/// The most rounds of a debate.
pub const MAX_ROUNDS: usize = 10_000;
pub(crate) const MAX_SPEAKERS: usize = 16;
const MAX_PHASES: usize = 20;
/// The room for sources, unless a style sets it: as a rule, and when a long text needs more.
const USUAL_SOURCE_CHARS: usize = 6_000;
const MOST_SOURCE_CHARS: usize = 24_000;
const ROOM: Range<usize> = 200..1_000_001;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Style {
    #[serde(default = "catalog::version")]
    pub version: u32,
    pub name: String,
    pub rounds: usize,
    #[serde(default = "most_speakers")]
    pub most_speakers: usize,
    /// By seat; the last one is for all later seats.
    #[serde(default)]
    pub roles: Vec<String>,
    /// The trait that each seat's persona is chosen for. With none, there are no personas.
    #[serde(default)]
    pub cast: Vec<Trait>,
    pub report_every: Option<usize>,
    #[serde(default = "early_stops")]
    pub stop: Vec<Stop>,
    /// The most characters of earlier turns in a prompt.
    #[serde(default = "context_chars")]
    pub context_chars: usize,
    /// The most characters of the sources in a prompt.
    source_chars: Option<usize>,
    #[serde(rename = "phase")]
    pub phases: Vec<Phase>,
}

fn most_speakers() -> usize {
    MAX_SPEAKERS
}

fn early_stops() -> Vec<Stop> {
    vec![Stop::Agreement, Stop::Stable, Stop::Circling]
}

fn context_chars() -> usize {
    12_000
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Phase {
    pub name: String,
    #[serde(default)]
    pub who: Who,
    /// Whether its speakers are asked at once, and so do not hear each other.
    #[serde(default)]
    pub together: bool,
    /// Whether it is research, which no one else sees.
    #[serde(default)]
    pub private: bool,
    pub instruction: String,
    #[serde(default)]
    pub ends_with: Vec<Closing>,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Who {
    #[default]
    All,
    First,
    Others,
    /// Each speaker in turn, a round at a time.
    Lead,
    /// All but the lead.
    Rest,
}

/// A line that a turn is asked to end with.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Closing {
    Stance,
    /// Agreement, if there is any.
    Settled,
    Open,
    Concede,
    Confidence,
    Change,
}

impl Style {
    pub fn source_room(&self) -> usize {
        self.source_chars.unwrap_or(USUAL_SOURCE_CHARS)
    }

    /// The room for passages that bear on the last turn, beside a round's own part of the sources.
    pub fn related_room(&self) -> usize {
        self.source_room() / 4
    }

    /// The characters of the sources that a round takes up: as a rule, and at most. A part ends
    /// with a whole passage, so it may be that much longer.
    pub fn reading_pace(&self) -> [usize; 2] {
        [self.source_room(), self.source_chars.unwrap_or(MOST_SOURCE_CHARS)]
            .map(|room| room.saturating_sub(self.related_room() + PASSAGE_CHARS).max(1))
    }

    /// The rounds that are sure to reach the end of so many characters.
    pub fn rounds_to_read(&self, chars: usize) -> usize {
        if chars <= self.source_room() { 1 } else { chars.div_ceil(self.reading_pace()[1]) }
    }

    /// The first round that a report written in `round` covers.
    pub fn first_reported(&self, round: usize) -> usize {
        round - round.saturating_sub(1) % self.report_every.unwrap_or(usize::MAX)
    }
}

impl Phase {
    pub fn seats(&self, round: usize, speakers: usize) -> impl Iterator<Item = usize> {
        let (who, lead) = (self.who, (round - 1) % speakers);
        (0..speakers).filter(move |&seat| match who {
            Who::All => true,
            Who::First => seat == 0,
            Who::Others => seat != 0,
            Who::Lead => seat == lead,
            Who::Rest => seat != lead,
        })
    }
}

/// The entry for a seat, in a list whose last entry stands for all later seats.
pub(crate) fn for_seat<T>(list: &[T], seat: usize) -> Option<&T> {
    list.get(seat).or(list.last())
}

impl Validate for Style {
    fn fault(&self) -> Option<(&'static str, String)> {
        let names = BTreeSet::from_iter(self.phases.iter().map(|phase| phase.name.trim()));
        let private = self.phases.iter().filter(|phase| phase.private).count();
        let room = format!("must be {} to {}", ROOM.start, ROOM.end - 1);
        first_broken([
            (self.version == VERSION, "version", format!("must be {VERSION}")),
            (!self.name.trim().is_empty(), "name", "must not be empty".into()),
            (
                (1..=MAX_ROUNDS).contains(&self.rounds),
                "rounds",
                format!("must be 1 to {MAX_ROUNDS}"),
            ),
            (
                (2..=MAX_SPEAKERS).contains(&self.most_speakers),
                "most_speakers",
                format!("must be 2 to {MAX_SPEAKERS}"),
            ),
            (self.report_every != Some(0), "report_every", "must be at least 1".into()),
            (ROOM.contains(&self.context_chars), "context_chars", room.clone()),
            (ROOM.contains(&self.source_room()), "source_chars", room),
            (self.phases.len() <= MAX_PHASES, "phase", format!("may come {MAX_PHASES} times")),
            (self.phases.len() > private, "phase", "needs one that is not private".into()),
            (private <= 1, "phase", "may be private only once in a round".into()),
            (
                names.len() == self.phases.len() && !names.contains(""),
                "phase",
                "needs a name of its own each time".into(),
            ),
        ])
    }
}

//! What has happened in a debate. All else is derived from these events.

use pi_eval_core::{Spend, Usage};
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};

use crate::text::circling::Repetition;
use crate::text::meaning::Meaning;
use crate::text::quotes::{Found, Quote};
use crate::text::reading::{Stated, Tool};

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub(crate) enum Event {
    Turn(Box<Turn>),
    Finding(Finding),
    /// What the embedding command made of the round's speech, in order. It is empty if that failed.
    Meanings {
        meanings: Vec<Meaning>,
        error: Option<String>,
    },
    Round(Round),
    /// From the user.
    Say {
        text: String,
    },
    /// From the user.
    Stop,
    Resume {
        rounds: Option<usize>,
        budget: Option<Decimal>,
    },
    /// A speaker's config was replaced, with the user's leave.
    Changed {
        seat: usize,
        digests: Digests,
        settings: Vec<String>,
    },
    Pause {
        error: String,
    },
    Notified {
        id: String,
        error: Option<String>,
    },
    End {
        stop: Stop,
    },
}

/// A digest of each of a config's resolved settings.
pub(crate) type Digests = std::collections::BTreeMap<String, String>;

/// Why a debate ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Stop {
    Agreement,
    Stable,
    Circling,
    Limit,
    ByHand,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kind {
    Speech,
    /// Private.
    Research,
    /// The moderator's, between rounds.
    Steer,
    Report,
    LastReport,
    Conclusion,
}

/// A turn's place in the debate.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Slot {
    pub round: usize,
    pub phase: String,
    pub kind: Kind,
    pub seat: usize,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Turn {
    #[serde(flatten)]
    pub slot: Slot,
    pub speaker: String,
    /// The whole reply, without its reasoning.
    pub text: String,
    #[serde(flatten)]
    pub stated: Stated,
    /// The closing lines that it was asked for and did not give.
    pub lacks: Vec<String>,
    pub quotes: Vec<Quote>,
    /// Whether it had sources to quote, and quoted none.
    pub unquoted: bool,
    pub novelty: Option<f64>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lookups: Vec<(Tool, String)>,
    pub prompt_chars: usize,
    pub usage: Option<Usage>,
    pub cost_usd: Option<Decimal>,
}

impl Turn {
    pub fn is_speech(&self) -> bool {
        self.slot.kind == Kind::Speech
    }

    pub fn is_report(&self) -> bool {
        matches!(self.slot.kind, Kind::Report | Kind::LastReport)
    }

    pub fn invented(&self) -> impl Iterator<Item = &Quote> {
        self.quotes.iter().filter(|quote| quote.found == Found::Nowhere)
    }

    /// One invented quotation spoils the turn's true ones.
    pub fn has_evidence(&self) -> bool {
        let is_checked = |quote: &Quote| matches!(quote.found, Found::Source | Found::Search);
        self.quotes.iter().any(is_checked) && self.invented().next().is_none()
    }
}

/// What one research call gave. Only its speaker sees it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Finding {
    pub round: usize,
    pub seat: usize,
    pub call: usize,
    pub tool: Tool,
    pub query: String,
    pub text: String,
    pub error: Option<String>,
}

/// A finished round.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Round {
    pub round: usize,
    pub score: Score,
    /// By seat.
    pub confidences: Vec<Option<f64>>,
    #[serde(default)]
    pub repetition: Repetition,
    /// For each who spoke, the log of the odds that it only reworded its earlier turns.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub echoes: Vec<f64>,
    /// How far into the sources the debate has come.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub passages_read: usize,
    pub stop: Option<Stop>,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

/// The parts of a [`Score`], in order.
pub(crate) const WEIGHTS: [(&str, f64); 6] = [
    ("evidence", 2.0),
    ("concession", 2.0),
    ("novelty", 1.5),
    ("coherence", 1.0),
    ("rebuttal", 1.0),
    ("calibration", 0.5),
];

/// Each part is from 0 to 1; `total` is their weighted sum.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Score {
    pub evidence: f64,
    pub concession: f64,
    pub novelty: f64,
    pub coherence: f64,
    pub rebuttal: f64,
    pub calibration: f64,
    pub total: f64,
}

/// All calls so far, probes and failures included.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Spent {
    pub calls: usize,
    pub unpriced: usize,
    pub known_usd: Decimal,
}

impl Spent {
    pub fn plus(self, more: Spend) -> Self {
        Self {
            calls: self.calls + more.calls,
            unpriced: self.unpriced + more.unpriced,
            known_usd: self.known_usd.saturating_add(more.usd.unwrap_or_default()).normalize(),
        }
    }
}

/// Something for the notify command: a report by its place among the turns, or else the synthesis.
#[derive(Debug, Clone)]
pub(crate) struct Notice {
    pub id: String,
    pub turn: Option<usize>,
}

/// The state that the events add up to.
#[derive(Debug, Default)]
pub(crate) struct Record {
    /// In the order of arrival, and so of rounds.
    pub turns: Vec<Turn>,
    /// Of the round under way only.
    pub findings: Vec<Finding>,
    pub meanings: Option<Vec<Meaning>>,
    pub rounds: Vec<Round>,
    /// The user's words, each with its round.
    pub remarks: Vec<(usize, String)>,
    /// How many of the user's messages have been taken in.
    pub heard: usize,
    pub unsent: Vec<Notice>,
    pub limit: usize,
    pub budget: Option<Decimal>,
    pub error: Option<String>,
    pub ended: bool,
    by_hand: bool,
    by_rule: Option<Stop>,
}

impl Record {
    pub fn new(limit: usize, budget: Option<Decimal>) -> Self {
        Self { limit, budget, ..Self::default() }
    }

    pub fn apply(&mut self, event: Event) {
        match event {
            Event::Turn(turn) => {
                if turn.is_report() {
                    let id = format!("report-{}", self.turns.len());
                    self.unsent.push(Notice { id, turn: Some(self.turns.len()) });
                }
                self.turns.push(*turn);
            }
            Event::Finding(finding) => self.findings.push(finding),
            Event::Meanings { meanings, .. } => self.meanings = Some(meanings),
            Event::Round(round) => {
                self.meanings = None;
                self.findings.clear();
                self.by_rule = round.stop;
                self.rounds.push(round);
            }
            Event::Say { text } => {
                self.heard += 1;
                self.remarks.push((self.round(), text));
            }
            Event::Stop => {
                self.heard += 1;
                self.by_hand |= !self.ended;
            }
            Event::Resume { rounds, budget } => self.resume(rounds, budget),
            Event::Pause { error } => self.error = Some(error),
            Event::Notified { id, error: None } => self.unsent.retain(|notice| notice.id != id),
            Event::End { .. } => {
                (self.ended, self.error) = (true, None);
                self.unsent.retain(|notice| notice.turn.is_some());
                self.unsent
                    .push(Notice { id: format!("synthesis-{}", self.turns.len()), turn: None });
            }
            Event::Notified { .. } | Event::Changed { .. } => {}
        }
    }

    fn resume(&mut self, rounds: Option<usize>, budget: Option<Decimal>) {
        (self.limit, self.budget) = (rounds.unwrap_or(self.limit), budget.or(self.budget));
        let goes_further = rounds.is_some_and(|rounds| rounds > self.rounds.len());
        if goes_further {
            self.by_rule = None;
        } else if self.limit <= self.rounds.len() {
            self.by_rule = self.by_rule.or(Some(Stop::Limit));
        }
        if self.by_hand || goes_further {
            self.ended = false;
            self.unsent.retain(|notice| notice.turn.is_some());
        }
        (self.by_hand, self.error) = (false, None);
    }

    /// The round that is under way, or next.
    pub fn round(&self) -> usize {
        self.rounds.len() + 1
    }

    pub fn passages_read(&self) -> usize {
        self.rounds.last().map_or(0, |round| round.passages_read)
    }

    /// What the moderator said ahead of the round under way.
    pub fn steer(&self) -> Option<&Turn> {
        self.since(self.rounds.len()).iter().find(|turn| turn.slot.kind == Kind::Steer)
    }

    pub fn is_stopped_by_hand(&self) -> bool {
        self.by_hand
    }

    pub fn stop(&self) -> Option<Stop> {
        if self.by_hand { Some(Stop::ByHand) } else { self.by_rule }
    }

    /// The turns of this round and later ones.
    pub fn since(&self, round: usize) -> &[Turn] {
        let later = self.turns.iter().rev().take_while(|turn| turn.slot.round >= round).count();
        &self.turns[self.turns.len() - later..]
    }

    /// The reports and the conclusion that no speech has overtaken.
    pub fn after_speech(&self) -> &[Turn] {
        &self.turns[self.turns.iter().rposition(Turn::is_speech).map_or(0, |last| last + 1)..]
    }

    pub fn speech(&self) -> impl DoubleEndedIterator<Item = &Turn> {
        self.turns.iter().filter(|turn| turn.is_speech())
    }

    pub fn conclusion(&self) -> Option<&Turn> {
        self.after_speech().iter().rfind(|turn| turn.slot.kind == Kind::Conclusion)
    }
}

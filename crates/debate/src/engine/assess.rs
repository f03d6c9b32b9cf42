//! A finished round's score, and the stop rules.

use super::Debate;
use crate::record::{Round, Score, Stop, Turn, WEIGHTS};
use crate::style::Closing;
use crate::text::circling::{Repetition, circles};
use crate::text::reading::{Stance, content};
use crate::text::terms::term_set;

/// A confidence that moves less than this is stable. The margin keeps 0.3 - 0.2 from being less.
const STABLE: f64 = 0.1 - 1e-9;
/// A turn takes up another if they share so many stems beyond the topic's.
const STEMS_THAT_ENGAGE: usize = 2;

impl Debate<'_> {
    pub(super) fn assess(&self) -> Round {
        let round = self.record.round();
        let speech =
            Vec::from_iter(self.record.since(round).iter().filter(|turn| turn.is_speech()));
        let latest = |seat| speech.iter().rev().filter(move |turn| turn.slot.seat == seat);
        let confidences = Vec::from_iter(self.seats().map(|seat| self.confidence(seat)));
        let echoes = self.said.echoes(round, &self.spoken_in(round));
        let earlier = self.record.rounds.iter().rev().map(|it| &*it.echoes);
        let repetition = Repetition::of(&echoes);
        let agrees =
            |seat| latest(seat).next().is_some_and(|it| it.stated.stance == Some(Stance::Agree));
        let rules = [
            (Stop::Agreement, self.seats().all(agrees)),
            (Stop::Stable, self.is_stable(&confidences)),
            (Stop::Circling, circles([&*echoes].into_iter().chain(earlier))),
        ];
        // Speakers cannot settle a text that they have yet to see.
        let passages_read = self.part_to_read().end;
        let may_stop =
            |rule| self.setup.style.stop.contains(rule) && !self.has_unread(passages_read);
        let early = rules.iter().find(|(rule, holds)| *holds && may_stop(rule));
        let stop =
            early.map(|(rule, _)| *rule).or((round >= self.record.limit).then_some(Stop::Limit));
        Round {
            round,
            score: self.score(&speech),
            confidences,
            repetition,
            echoes,
            passages_read,
            stop,
        }
    }

    /// The speaker's last confidence in this round. One that was not asked for any keeps that of the
    /// round before, or a style that asks its speakers by turns could never be stable.
    fn confidence(&self, seat: usize) -> Option<f64> {
        let own = |round| {
            let turns = self.record.since(round).iter().rev();
            turns.filter(move |turn| turn.is_speech() && turn.slot.seat == seat)
        };
        let round = self.record.round();
        let mut phases = own(round).filter_map(|turn| self.phase(&turn.slot));
        let was_asked = phases.any(|phase| phase.ends_with.contains(&Closing::Confidence));
        own(if was_asked { round } else { round - 1 }).find_map(|turn| turn.stated.confidence)
    }

    /// Two moves take three readings, and a missing one is never stable.
    fn is_stable(&self, now: &[Option<f64>]) -> bool {
        let [.., first, second] = &self.record.rounds[..] else { return false };
        let stayed = |before: &[Option<f64>], after: &[Option<f64>]| {
            before
                .iter()
                .zip(after)
                .all(|(a, b)| a.zip(*b).is_some_and(|(a, b)| (a - b).abs() < STABLE))
        };
        stayed(&first.confidences, &second.confidences) && stayed(&second.confidences, now)
    }

    fn score(&self, speech: &[&Turn]) -> Score {
        let of_speakers = |holds: &dyn Fn(&Turn) -> bool| {
            let has = |seat| speech.iter().any(|turn| turn.slot.seat == seat && holds(turn));
            mean(self.seats().map(has))
        };
        let (coherence, rebuttal) = self.engagement(speech.len());
        let parts = [
            mean(speech.iter().map(|turn| turn.has_evidence())),
            of_speakers(&|turn| turn.stated.concedes.is_some()),
            mean(speech.iter().filter_map(|turn| turn.novelty)),
            coherence,
            rebuttal,
            mean([
                of_speakers(&|turn| turn.stated.confidence.is_some_and(|it| 0.0 < it && it < 1.0)),
                of_speakers(&|turn| turn.stated.would_change.is_some()),
            ]),
        ];
        let total = parts.iter().zip(WEIGHTS).map(|(part, (_, weight))| part * weight).sum();
        let [evidence, concession, novelty, coherence, rebuttal, calibration] = parts;
        Score { evidence, concession, novelty, coherence, rebuttal, calibration, total }
    }

    /// For the last `count` turns: the share that keeps to the thread, and the share of speakers
    /// who take up what another said.
    fn engagement(&self, count: usize) -> (f64, f64) {
        let recent =
            self.record.since(self.record.round() - 1).iter().filter(|turn| turn.is_speech());
        let recent =
            Vec::from_iter(recent.map(|turn| (turn.slot.seat, term_set(&content(&turn.text)))));
        let (topic, this_round) = (term_set(&self.setup.topic), recent.len() - count..recent.len());
        let takes_up = |at: usize, own_too: bool| {
            let (seat, terms) = (recent[at].0, &recent[at].1 - &topic);
            let mut earlier = recent[..at].iter().filter(|(other, _)| own_too || *other != seat);
            earlier.any(|(_, other)| other.intersection(&terms).count() >= STEMS_THAT_ENGAGE)
        };
        let coheres = |at: usize| !recent[at].1.is_disjoint(&topic) || takes_up(at, true);
        let rebuts =
            |seat| this_round.clone().any(|at| recent[at].0 == seat && takes_up(at, false));
        (mean(this_round.clone().map(coheres)), mean(self.seats().map(rebuts)))
    }
}

fn mean(values: impl IntoIterator<Item = impl Into<f64>>) -> f64 {
    let (sum, count) =
        values.into_iter().fold((0.0, 0), |(sum, n), value| (sum + value.into(), n + 1));
    sum / f64::from(count.max(1))
}

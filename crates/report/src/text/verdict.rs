//! A comparison in sentences.

use pi_eval_stats::{Comparison, Decision, Reason, Verdict};

use super::words::{count, dollars, p_value, points, size};
use crate::{Advice, GateOutcome, Pair, SideSummary, Tone};

/// A pair as it is read out: the winner first, or else A first.
pub(crate) struct Told<'a> {
    pub pair: &'a Pair,
    pub first: &'a SideSummary,
    pub second: &'a SideSummary,
    swapped: bool,
}

impl<'a> Told<'a> {
    pub fn new(pair: &'a Pair) -> Self {
        let swapped = pair.comparison.verdict == Verdict::BBetter;
        let (first, second) = if swapped { (&pair.b, &pair.a) } else { (&pair.a, &pair.b) };
        Self { pair, first, second, swapped }
    }

    /// Puts A's and B's values in the order of telling.
    pub fn order<T>(&self, a: T, b: T) -> [T; 2] {
        if self.swapped { [b, a] } else { [a, b] }
    }

    pub fn verdict(&self, exploratory: bool) -> String {
        format!("{}: {}", self.claim(), self.counts(exploratory))
    }

    pub fn wins_titles(&self) -> [String; 2] {
        [self.first, self.second].map(|winner| format!("Won by {}", winner.name))
    }

    pub fn claim(&self) -> String {
        let c = &self.pair.comparison;
        let (first, second) = (&self.first.name, &self.second.name);
        match c.verdict {
            Verdict::ABetter | Verdict::BBetter => format!("{first} is better than {second}"),
            Verdict::Equivalent => {
                let margin = size(c.margin.unwrap_or_default());
                format!("{first} and {second} are equivalent, within {margin}")
            }
            Verdict::CannotTell => format!("Cannot tell {first} from {second}"),
        }
    }

    pub fn counts(&self, exploratory: bool) -> String {
        let c = &self.pair.comparison;
        let [won, lost] = self.order(c.wins, c.losses);
        let mut counts = vec![format!("won {won}"), format!("lost {lost}")];
        counts.extend(c.ties.map(|ties| format!("{ties} tied")));
        counts.extend(c.unstable.map(|unstable| format!("{unstable} unstable")));
        counts.extend((c.incomplete > 0).then(|| format!("{} incomplete", c.incomplete)));
        let mut basis = vec![p_value(c.p_adjusted.unwrap_or(c.p))];
        basis.extend(c.p_adjusted.map(|_| "after Holm's correction".to_owned()));
        if c.rule != Default::default() || exploratory {
            basis.push(format!(
                "{} rule{}",
                c.rule,
                if exploratory { ", exploratory" } else { "" }
            ));
        }
        format!("{} ({})", counts.join(", "), basis.join(", "))
    }

    pub fn cost(&self) -> String {
        let (first, second) = (self.first, self.second);
        let ratio = self.pair.cost_ratio.filter(|ratio| *ratio > 0.0);
        match (first.cost_usd, second.cost_usd, ratio) {
            (Some(a), Some(b), Some(ratio)) => {
                let ratio = if self.swapped { 1.0 / ratio } else { ratio };
                let alike = first.graded == second.graded;
                let basis = if alike { "" } else { " for a reply" };
                format!("{} vs {}: {} the cost{basis}", dollars(a), dollars(b), times(ratio))
            }
            (Some(a), Some(b), None) => format!("{} vs {}", dollars(a), dollars(b)),
            (Some(a), None, _) => format!("{} vs an unknown cost{}", dollars(a), self.effort()),
            (None, Some(b), _) => format!("An unknown cost vs {}{}", dollars(b), self.effort()),
            (None, None, _) => format!("Cost unknown{}", self.effort()),
        }
    }

    /// What stands in for a cost that is not known.
    fn effort(&self) -> String {
        let ratio = |of: fn(&SideSummary) -> Option<f64>, what: &str| {
            let (first, second) = (of(self.first)?, of(self.second)?);
            (first > 0.0 && second > 0.0).then(|| format!("{} the {what}", times(first / second)))
        };
        let tokens = SideSummary::output_tokens_per_reply;
        let time = |side: &SideSummary| side.latency_ms.filter(|ms| *ms >= 10).map(f64::from);
        let known =
            Vec::from_iter(ratio(tokens, "output tokens").into_iter().chain(ratio(time, "time")));
        if known.is_empty() { String::new() } else { format!(": {}", known.join(", ")) }
    }

    /// The first side's mean score minus the second's, and the ends of its interval.
    pub fn estimate(&self) -> Option<[f64; 3]> {
        let c = &self.pair.comparison;
        let (difference, [low, high]) = (c.difference?, c.interval?);
        Some(self.order([difference, low, high], [-difference, -high, -low])[0])
    }

    pub fn difference(&self) -> Option<String> {
        let [difference, low, high] = self.estimate()?;
        let has_gaps = self.pair.comparison.missing > 0;
        let however = if has_gaps { ", however the missing replies would have scored" } else { "" };
        Some(format!(
            "{} minus {}: {} points (95% interval {} to {}{however})",
            self.first.name,
            self.second.name,
            points(difference),
            points(low),
            points(high)
        ))
    }
}

fn times(ratio: f64) -> String {
    if ratio < 1.0 { format!("{ratio:.3}x") } else { format!("{ratio:.2}x") }
}

/// Why there is no verdict.
pub(crate) fn reason(c: &Comparison) -> Option<String> {
    Some(match c.reason? {
        Reason::TooFewInformative if c.informative == 0 && c.unstable > Some(0) => {
"Why: the sides differ only on unstable tasks, which this rule discards. This does not show that they are the same.".to_owned()
}
        Reason::TooFewInformative if c.informative == 0 => {
            "Why: no task told the sides apart. This does not show that they are the same."
                .to_owned()
        }
        Reason::TooFewInformative => format!(
            "Why: {} told the sides apart, too few even if one side had won them all ({} at best). \
             This does not show that they are the same.",
            count(c.informative, "task"),
            p_value(c.min_p)
        ),
        Reason::NotSignificant => {
            "Why: a split like this can come from chance. This does not show that \
                                   the sides are the same."
                .to_owned()
        }
        Reason::Unconfirmed => format!(
            "Why: the tasks that count favour one side, but the test over all tasks does not confirm it \
             (one-sided {}). Discarding unstable tasks flatters the noisier side.",
            p_value(c.sign_flip.one_sided)
        ),
        Reason::MissingReplies => {
            format!(
                "Why: the verdict depends on how {} would have scored.",
                count(c.missing, "missing reply")
            )
        }
    })
}

/// The warning against choosing a rule now, when the interval tempts one to.
pub(crate) fn tempting_interval(c: &Comparison) -> Option<&'static str> {
    let [low, high] = c.interval?;
    let undecided = c.reason.is_some_and(|reason| reason != Reason::MissingReplies);
    (undecided && (low > 0.0 || high < 0.0)).then_some(
        "The interval excludes zero, but the rule does not decide. Switching rules now would be choosing \
         one to fit the data: lock a plan with `pi-eval prereg lock`, and test it on fresh replies.",
    )
}

/// The limit of a win whose interval includes zero.
pub(crate) fn unproven_lead(pair: &Pair) -> Option<String> {
    let (c, winner) = (&pair.comparison, Told::new(pair).first);
    let [low, high] = c.interval.filter(|_| c.verdict.winner().is_some())?;
    (low <= 0.0 && high >= 0.0).then(|| {
        format!(
            "{} wins more tasks, but the size of its lead in mean score is not established.",
            winner.name
        )
    })
}

/// What stands in for advice when the run was already large enough, and the sides are close.
pub(crate) fn large_enough(c: &Comparison, advice: &Advice) -> Option<String> {
    let read = c.stop_early.map_or(c.tasks, |stopping| stopping.tasks_used);
    let is_close = c.reason? != Reason::MissingReplies && c.difference?.abs() < advice.difference;
    let hint = if c.margin.is_none() { " --margin can show the sides equivalent." } else { "" };
    (is_close && advice.needed.design.tasks? <= read).then(|| {
        format!("A difference of {} would probably have shown.{hint}", size(advice.difference))
    })
}

pub(crate) fn gate(gate: &GateOutcome) -> (Tone, String) {
    let (tone, outcome) = match gate.decision {
        Decision::Shown => (Tone::Good, "Gate passed"),
        Decision::Refuted => (Tone::Bad, "Gate failed"),
        Decision::Undecided => (Tone::Open, "Gate undecided"),
        Decision::MissingReplies => (Tone::Open, "Gate waits on missing replies"),
    };
    (tone, format!("{outcome}: {}", gate.claim))
}

//! A comparison in sentences.

use pi_eval_stats::{Comparison, Reason, Rule, Side, Test, Verdict};

use super::words::{count, p_value, points, size};
use crate::{Advice, Pair, SideSummary};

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
        format!("{}: {}", self.claim(), self.basis(exploratory))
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

    /// The figures of the test that decided, or else of the rule's first.
    fn basis(&self, exploratory: bool) -> String {
        let c = &self.pair.comparison;
        let rule = (c.rule != Rule::default() || exploratory).then(|| {
            format!(", {} rule{}", c.rule, if exploratory { ", exploratory" } else { "" })
        });
        let (figures, p) = match self.sign_test_is_aside() {
            true => {
                let [ahead, behind] = self.order(c.ahead, c.behind);
                (format!("ahead on {}, behind on {behind}", count(ahead, "task")), all_tasks_p(c))
            }
            false => (self.counts(), adjusted_p(c.p, c.p_adjusted)),
        };
        let by = c.decided_by.map_or("", |test| match test {
            Test::SignTest => ", by the sign test",
            Test::AllTasks => ", by the test over all tasks",
        });
        format!("{figures} ({p}{}){by}", rule.unwrap_or_default())
    }

    /// The sign test, where the other one decided.
    pub fn sign_test_aside(&self) -> Option<String> {
        let c = &self.pair.comparison;
        self.sign_test_is_aside().then(|| {
            let (counts, p) = (self.counts(), adjusted_p(c.p, c.p_adjusted));
            format!("The sign test, which discards unstable tasks, does not decide: {counts} ({p})")
        })
    }

    fn sign_test_is_aside(&self) -> bool {
        let c = &self.pair.comparison;
        c.rule == Rule::Combined && c.decided_by == Some(Test::AllTasks)
    }

    fn counts(&self) -> String {
        let c = &self.pair.comparison;
        let [won, lost] = self.order(c.wins, c.losses);
        let mut counts = vec![format!("won {won}"), format!("lost {lost}")];
        counts.extend(c.ties.map(|ties| format!("{ties} tied")));
        counts.extend(c.unstable.map(|unstable| format!("{unstable} unstable")));
        counts.extend((c.incomplete > 0).then(|| format!("{} incomplete", c.incomplete)));
        counts.join(", ")
    }

    /// The first side's mean score minus the second's, and the ends of its interval.
    pub fn estimate(&self) -> Option<[f64; 3]> {
        super::gates::lead(&self.pair.comparison, self.order(Side::A, Side::B)[0])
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

fn adjusted_p(p: f64, adjusted: Option<f64>) -> String {
    adjusted.map_or_else(|| p_value(p), |p| p_value(p) + ", after Holm's correction")
}

fn all_tasks_p(c: &Comparison) -> String {
    adjusted_p(c.sign_flip.p, c.sign_flip.p_adjusted)
}

/// Why there is no verdict.
pub(crate) fn reason(c: &Comparison) -> Option<String> {
    const NOT_THE_SAME: &str = "This does not show that they are the same.";
    let (differing, min_p) = match c.rule {
        Rule::Combined => (c.ahead + c.behind, c.sign_flip.min_p.min(c.min_p)),
        _ => (c.informative, c.min_p),
    };
    Some(match c.reason? {
        Reason::TooFewInformative if differing == 0 && c.ahead + c.behind > 0 => format!(
            "Why: the sides differ only on unstable tasks, which this rule discards. {NOT_THE_SAME}"
        ),
        Reason::TooFewInformative if differing == 0 => {
            format!("Why: no task told the sides apart. {NOT_THE_SAME}")
        }
        Reason::TooFewInformative => format!(
            "Why: {} told the sides apart, too few even if one side had won them all ({} at best). {NOT_THE_SAME}",
            count(differing, "task"),
            p_value(min_p)
        ),
        Reason::NotSignificant if c.rule == Rule::Combined && differing > c.informative => format!(
            "Why: a split like this can come from chance, and so can the difference over all tasks ({}). {NOT_THE_SAME}",
            all_tasks_p(c)
        ),
        Reason::NotSignificant => {
            format!("Why: a split like this can come from chance. {NOT_THE_SAME}")
        }
        Reason::Unconfirmed if c.interval.is_some_and(includes_zero) => {
            "Why: a test favours one side, but the interval includes zero. Unstable tasks, or rare and \
             heavy losses that a run of this size can miss, could cancel that lead."
                .to_owned()
        }
        Reason::Unconfirmed => format!(
            "Why: the tasks that count favour one side, but all tasks together do not confirm it \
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

fn includes_zero([low, high]: [f64; 2]) -> bool {
    low <= 0.0 && high >= 0.0
}

/// The warning against choosing a rule now, when the interval tempts one to.
pub(crate) fn tempting_interval(c: &Comparison) -> Option<&'static str> {
    let undecided = c.reason.is_some_and(|reason| reason != Reason::MissingReplies);
    (undecided && c.rule != Rule::Combined && !includes_zero(c.interval?)).then_some(
        "The interval excludes zero, but the rule does not decide. Switching rules now would be choosing \
         one to fit the data: lock a plan with `pi-eval prereg lock`, and test it on fresh replies.",
    )
}

/// The limit of a win that rests on a confirmation, and whose interval includes zero.
pub(crate) fn unproven_lead(pair: &Pair) -> Option<String> {
    let (c, winner) = (&pair.comparison, Told::new(pair).first);
    (c.verdict.winner().is_some() && includes_zero(c.interval?)).then(|| {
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

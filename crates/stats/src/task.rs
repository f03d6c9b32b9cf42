//! What the replies to one task say, and what its missing replies could still say.

use serde::Serialize;

use crate::frugal;
use crate::numeric::{TOLERANCE, sign};
use crate::options::Options;
use crate::replies::Replies;
use crate::rule::Rule;
use crate::side::Side;

/// Under the rate rule, the gap in mean score that makes a win.
const RATE_GAP: f64 = 0.5;

/// How one task came out for side A.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    /// A scored higher.
    Win,
    /// B scored higher.
    Loss,
    /// Both scored the same.
    Tie,
    /// The rule discards it.
    Unstable,
    /// Missing replies leave it unclassified.
    Incomplete,
    /// Not measured to the end: frugal mode saw that it is no win or loss, or the run stopped before it.
    Skipped,
}

impl Standing {
    /// 1 for a win, -1 for a loss, otherwise 0.
    pub(crate) fn vote(self) -> f64 {
        match self {
            Standing::Win => 1.0,
            Standing::Loss => -1.0,
            _ => 0.0,
        }
    }

    fn of_gap(gap: f64) -> Standing {
        match sign(gap) {
            1.0 => Standing::Win,
            -1.0 => Standing::Loss,
            _ => Standing::Tie,
        }
    }

    /// The standing of a task with all its replies. `steady` means that neither side's scores varied.
    pub(crate) fn under(rule: Rule, gap: f64, steady: bool) -> Standing {
        let counts = match rule {
            Rule::Combined | Rule::Strict => steady,
            Rule::Rate => sign(gap) == 0.0 || gap.abs() >= RATE_GAP - TOLERANCE,
            Rule::Permutation => true,
        };
        if counts { Standing::of_gap(gap) } else { Standing::Unstable }
    }
}

/// The least and the most that a quantity, A minus B, can be once missing replies are filled in.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Span {
    pub low: f64,
    pub high: f64,
}

impl Span {
    /// The least lead that `side` can have.
    pub fn worst(self, side: Side) -> f64 {
        side.lead(self.low).min(side.lead(self.high))
    }

    /// The greatest lead that `side` can have.
    pub fn best(self, side: Side) -> f64 {
        -self.worst(side.other())
    }

    pub fn add(&mut self, other: Span) {
        self.low += other.low;
        self.high += other.high;
    }
}

/// One task, reduced to what the tests need.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Task {
    pub standing: Standing,
    /// Wins minus losses.
    pub vote: Span,
    /// The difference in mean score.
    pub gap: Span,
    /// Each side's mean score, if both sides have one.
    pub means: Option<[f64; 2]>,
    /// Repetitions read, by side.
    pub asked: [usize; 2],
    pub missing: usize,
    /// Whether any score that was read lies between 0 and 1.
    pub partial_credit: bool,
}

impl Task {
    /// Reads `reps` repetitions of each side. A row that is too short ends in missing replies.
    pub fn read(rows: [&[Option<f64>]; 2], reps: usize, options: &Options) -> Task {
        let first = |count: usize| -> [Replies; 2] {
            rows.map(|row| (0..count).map(|rep| *row.get(rep)?).collect())
        };
        // Frugal mode picks later repetitions by their results, so only the first gives unbiased means.
        let measured = first(if options.frugal { 1 } else { reps });
        let [a, b] = if options.frugal { frugal::replay(rows, reps) } else { measured };
        let gap = gap_span(&measured);
        let (standing, vote) = match options.rule {
            Rule::Combined | Rule::Strict => strict(&a, &b, reps),
            rule => by_mean(rule, gap),
        };
        let means = measured[0].mean().zip(measured[1].mean()).map(Into::into);
        Task {
            standing,
            vote,
            gap,
            means,
            asked: [a.asked, b.asked],
            missing: a.missing() + b.missing(),
            partial_credit: a.partial_credit || b.partial_credit,
        }
    }

    /// The difference in mean score over the replies that exist.
    pub fn seen_gap(&self) -> Option<f64> {
        self.means.map(|[a, b]| a - b)
    }
}

fn gap_span([a, b]: &[Replies; 2]) -> Span {
    let (gap, reps) = (a.sum - b.sum, a.asked as f64);
    Span { low: (gap - b.missing() as f64) / reps, high: (gap + a.missing() as f64) / reps }
}

fn strict(a: &Replies, b: &Replies, reps: usize) -> (Standing, Span) {
    if a.varies || b.varies {
        return (Standing::Unstable, Span::default());
    }
    if let Some((first_a, first_b)) =
        a.first.zip(b.first).filter(|_| a.answered == reps && b.answered == reps)
    {
        let standing = Standing::of_gap(first_a - first_b);
        return (standing, Span { low: standing.vote(), high: standing.vote() });
    }
    let vote = Span { low: -f64::from(b.can_beat(a)), high: f64::from(a.can_beat(b)) };
    (if a.missing() + b.missing() > 0 { Standing::Incomplete } else { Standing::Skipped }, vote)
}

fn by_mean(rule: Rule, gap: Span) -> (Standing, Span) {
    let [low, high] = [gap.low, gap.high].map(|gap| Standing::under(rule, gap, true));
    // Unstable at both ends still leaves a tie possible in between.
    let settled = low == high && sign(gap.low) == sign(gap.high);
    (if settled { low } else { Standing::Incomplete }, Span { low: low.vote(), high: high.vote() })
}

use serde::{Deserialize, Serialize};

use crate::gate::GateResult;
use crate::rule::{Rule, Test};
use crate::side::Side;
use crate::task::Standing;

/// The answer to "did it help?".
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// The first config wins.
    ABetter,
    /// The other config wins.
    BBetter,
    /// Neither wins, and the whole interval is inside the declared margin.
    Equivalent,
    /// The data do not decide; see [`Reason`].
    CannotTell,
}

impl Verdict {
    /// The side that this verdict names.
    pub fn winner(self) -> Option<Side> {
        match self {
            Verdict::ABetter => Some(Side::A),
            Verdict::BBetter => Some(Side::B),
            Verdict::Equivalent | Verdict::CannotTell => None,
        }
    }
}

/// Why the data do not decide.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    /// Even a clean sweep of the informative tasks could not reach significance.
    TooFewInformative,
    /// No test of the rule is significant.
    NotSignificant,
    /// A test is significant, but lacks its [`Backing`](crate::Backing): as a rule, the interval includes zero.
    Unconfirmed,
    /// Some scoring of the missing replies would give another verdict.
    MissingReplies,
}

/// The test of mean scores over all tasks. After an early stop, the betting test stands in for it.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct SignFlip {
    /// Two-sided.
    pub p: f64,
    /// `p` after Holm's correction, when several configs are compared with the first.
    pub p_adjusted: Option<f64>,
    /// The p of a clean sweep of the tasks whose mean scores differ, or of their clusters.
    pub min_p: f64,
    /// In the direction of the side with more wins, or else of the higher mean: the p of a confirmation.
    pub one_sided: f64,
    /// False when the values are an approximation or a bound.
    pub exact: bool,
}

/// How a run with early stopping ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Stopping {
    /// False if it ran out of tasks.
    pub stopped: bool,
    /// Tasks read. All counts and estimates are over these.
    pub tasks_used: usize,
}

/// A paired comparison of A with B.
///
/// Counts, p-values and estimates describe the replies that exist; the verdict, the interval and the gates also allow
/// for those that are missing.
///
/// No p is NaN or 0: one that underflows is `f64::MIN_POSITIVE` (2.2e-308).
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Comparison {
    /// The answer.
    pub verdict: Verdict,
    /// Set exactly when the verdict is `cannot_tell`.
    pub reason: Option<Reason>,
    /// The rule applied.
    pub rule: Rule,
    /// The test that named the winner, if there is one. Where both do, it is the sign test.
    pub decided_by: Option<Test>,
    /// Tasks that A won.
    pub wins: usize,
    /// Tasks that A lost.
    pub losses: usize,
    /// Tied tasks. Unknown in frugal mode with several repetitions.
    pub ties: Option<usize>,
    /// Tasks that the rule discards. Unknown in frugal mode with several repetitions.
    pub unstable: Option<usize>,
    /// Tasks left unclassified by missing replies.
    pub incomplete: usize,
    /// Wins plus losses.
    pub informative: usize,
    /// Tasks on which A has the higher mean score, unstable ones included.
    pub ahead: usize,
    /// Tasks on which A has the lower mean score, unstable ones included.
    pub behind: usize,
    /// The two-sided p of the rule's first test, allowing for early stopping.
    pub p: f64,
    /// `p` after Holm's correction, when several configs are compared with the first.
    pub p_adjusted: Option<f64>,
    /// The p of a clean sweep of the informative tasks, or of their clusters.
    pub min_p: f64,
    /// The test over all tasks.
    pub sign_flip: SignFlip,
    /// A's mean score minus B's. `None` if no task has a reply from both.
    pub difference: Option<f64>,
    /// The 95% interval for the difference. With several comparisons, all intervals hold together at 95%.
    pub interval: Option<[f64; 2]>,
    /// The two mean scores behind the difference.
    pub means: Option<[f64; 2]>,
    /// The declared margin of equivalence.
    pub margin: Option<f64>,
    /// The gates asked for, in order.
    pub gates: Vec<GateResult>,
    /// Tasks in the suite.
    pub tasks: usize,
    /// Clusters among the tasks read, if clusters were given.
    pub clusters: Option<usize>,
    /// Repetitions compared: the smaller of the two sides' numbers.
    pub reps: usize,
    /// Replies used, on both sides together.
    pub calls: usize,
    /// Replies that were needed but are missing.
    pub missing: usize,
    /// Whether frugal mode was on.
    pub frugal: bool,
    /// The replies that frugal mode would have used, for a combined or strict comparison without it.
    pub frugal_calls: Option<usize>,
    /// Set when early stopping was on.
    pub stop_early: Option<Stopping>,
    /// How each task came out.
    #[serde(skip)]
    pub standings: Vec<Standing>,
    /// For each task, how many of A's and of B's repetitions were read, counting from the first.
    #[serde(skip)]
    pub reps_used: Vec<[usize; 2]>,
}

/// Input that no statistic can be computed from.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There are no tasks or no repetitions.
    #[error("there are no scores: at least one task and one repetition are needed")]
    Empty,
    /// The cells do not fill whole tasks.
    #[error("{cells} scores do not divide into tasks of {reps} repetitions")]
    Ragged {
        /// Scores given.
        cells: usize,
        /// Repetitions stated.
        reps: usize,
    },
    /// A score or an assumption is not a fraction.
    #[error("{name} is {value}, but must be a fraction between 0 and 1 (0.03 is 3 points)")]
    NotAFraction {
        /// What the value stands for.
        name: &'static str,
        /// The value given.
        value: f64,
    },
    /// Two things that have one entry per task differ in length.
    #[error("the first side has {expected} tasks, but {name} has {found}")]
    TaskCount {
        /// The input of the wrong length.
        name: &'static str,
        /// Tasks on the first side.
        expected: usize,
        /// Its length.
        found: usize,
    },
    /// The order for early stopping is not one that `stop_order` could give.
    #[error("the stopping order must name every task once, and keep each cluster together")]
    BadOrder,
    /// A rule's name is not known.
    #[error("unknown rule `{0}`: use combined, strict, rate or permutation")]
    UnknownRule(String),
    /// Frugal mode was combined with a rule that reads every repetition.
    #[error("frugal mode needs the strict rule, because the {0} rule uses every repetition")]
    FrugalRule(crate::Rule),
    /// No pair of configs can meet the assumptions of a plan.
    #[error("cannot plan: {0}")]
    Unplannable(String),
}

#[cfg(feature = "diagnostics")]
impl From<Error> for pi_eval_core::Error {
    fn from(error: Error) -> Self {
        Self::usage(error, "")
    }
}

/// Passes a value in `[0, 1]`.
pub(crate) fn fraction(name: &'static str, value: f64) -> Result<f64, Error> {
    if (0.0..=1.0).contains(&value) { Ok(value) } else { Err(Error::NotAFraction { name, value }) }
}

/// Passes a length that equals the number of tasks.
pub(crate) fn one_per_task(name: &'static str, expected: usize, found: usize) -> Result<(), Error> {
    if expected == found { Ok(()) } else { Err(Error::TaskCount { name, expected, found }) }
}

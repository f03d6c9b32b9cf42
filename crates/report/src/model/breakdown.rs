//! One side's grades by class and by field, and a grader against a person's marks.

use serde::Serialize;

/// How replies sort into classes, when the keys come from a small set.
#[derive(Debug, Clone, Serialize)]
pub struct Classification {
    /// The mean of the labels' F1 scores.
    pub macro_f1: f64,
    /// Each label, in order.
    pub labels: Vec<LabelScore>,
}

/// One class.
#[derive(Debug, Clone, Serialize)]
pub struct LabelScore {
    /// Its name.
    pub label: String,
    /// The share of the replies naming it that are right. `None` if none names it.
    pub precision: Option<f64>,
    /// The share of the replies to its tasks that are right. `None` if none was graded.
    pub recall: Option<f64>,
    /// The harmonic mean of the two.
    pub f1: f64,
    /// Its row of the confusion matrix: how many replies to its tasks name each label, and last how
    /// many name none.
    pub answered: Vec<usize>,
}

impl Classification {
    /// From each label and its row of the confusion matrix.
    pub fn new(rows: Vec<(String, Vec<usize>)>) -> Self {
        let named = Vec::from_iter(
            (0..rows.len()).map(|at| rows.iter().map(|(_, row)| row[at]).sum::<usize>()),
        );
        let share = |part: usize, whole: usize| (whole > 0).then(|| part as f64 / whole as f64);
        let labels = Vec::from_iter(rows.into_iter().enumerate().map(|(at, (label, answered))| {
            let (right, asked) = (answered[at], answered.iter().sum());
            let f1 = share(2 * right, asked + named[at]).unwrap_or(0.0);
            LabelScore {
                label,
                precision: share(right, named[at]),
                recall: share(right, asked),
                f1,
                answered,
            }
        }));
        let met = || labels.iter().filter(|it| it.precision.or(it.recall).is_some());
        Self { macro_f1: met().map(|it| it.f1).sum::<f64>() / met().count().max(1) as f64, labels }
    }
}

/// How often one field of the `fields` grader is right.
#[derive(Debug, Clone, Serialize)]
pub struct FieldScore {
    /// Its path.
    pub field: String,
    /// The replies that have it right.
    pub right: usize,
    /// The replies that were asked for it.
    pub graded: usize,
}

/// The result of `grade --labels`.
#[derive(Debug, Clone, Default, Serialize)]
pub struct LabelReport {
    /// The replies that have both a mark and a grade.
    pub compared: usize,
    /// Those of them that are marked as right.
    pub marked_right: usize,
    /// Replies that are marked as wrong, and pass.
    pub false_passes: Vec<Disagreement>,
    /// Replies that are marked as right, and fail.
    pub false_fails: Vec<Disagreement>,
    /// Tasks with a mark and no graded reply.
    pub ungraded: Vec<String>,
}

/// A reply on which the grader and the person disagree.
#[derive(Debug, Clone, Serialize)]
pub struct Disagreement {
    /// The task.
    pub id: String,
    /// Its key.
    pub expected: Option<String>,
    /// What the grader read as the answer, or else the start of the reply.
    pub answered: String,
    /// Why it passed or failed.
    pub detail: String,
}

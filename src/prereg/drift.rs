//! How today's reading of intact replies differs from the logged one.

use serde::Serialize;
use serde_json::Value;

use super::judge::Finding;
use super::prediction::Judged;
use super::study::Study;

/// Two systems' maths libraries agree to about this share of a figure.
const TOLERANCE: f64 = 1e-9;

/// Where this pi-eval disagrees with the one that judged. Every locked file and reply is intact, so the
/// cause is a grader or a statistic that has changed, not tampering.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Drift {
    /// The version that judged.
    pub judged_by: String,
    /// The replies that are graded differently, each in words.
    pub regraded: Vec<String>,
    /// The figures that differ, each in words.
    pub figures: Vec<String>,
    /// The predictions that come out differently, as they do today.
    pub predictions: Vec<Judged>,
    /// Why there is no comparison today, if there is none.
    pub error: Option<String>,
}

impl Drift {
    /// `None` if they agree.
    pub(super) fn between(study: &Study, then: &Finding, now: &Finding) -> Option<Self> {
        let (reps, mut regraded) = (study.plan.reps(), Vec::new());
        for (side, config) in study.configs.iter().enumerate() {
            let cells =
                study.suite.tasks.iter().flat_map(|task| (1..=reps).map(move |rep| (task, rep)));
            let grades = then.grades[side].chars().zip(now.grades[side].chars());
            for ((task, rep), (then, now)) in cells.zip(grades).filter(|(_, (a, b))| a != b) {
                let (name, id, then, now) = (&config.name, &task.id, word(then), word(now));
                regraded
                    .push(format!("{name}, task {id}, repetition {rep}: {then} then, {now} now"));
            }
        }
        let figure = |(name, then): (&String, &Value)| {
            let now = now.figures.get(name).filter(|now| !agree(then, now))?;
            Some(format!("{name}: {then} then, {now} now"))
        };
        let figures = Vec::from_iter(then.figures.iter().filter_map(figure));
        let both = then.predictions.iter().zip(&now.predictions);
        let predictions =
            both.filter(|(then, now)| then.held != now.held).map(|(_, now)| now.clone());
        let drift =
            Self { regraded, figures, predictions: predictions.collect(), ..Self::default() };
        (!drift.regraded.is_empty() || !drift.figures.is_empty() || drift.overturns())
            .then_some(drift)
    }

    /// Whether the logged judgement cannot be reached today.
    pub fn overturns(&self) -> bool {
        self.error.is_some() || !self.predictions.is_empty()
    }
}

fn word(grade: char) -> &'static str {
    match grade {
        '1' => "passed",
        '0' => "failed",
        _ => "no grade",
    }
}

fn agree(then: &Value, now: &Value) -> bool {
    match (then, now, then.as_f64().zip(now.as_f64())) {
        (Value::Array(then), Value::Array(now), _) => {
            then.iter().zip(now).all(|(a, b)| agree(a, b))
        }
        (_, _, Some((then, now))) => (then - now).abs() <= TOLERANCE * then.abs(),
        _ => then == now,
    }
}

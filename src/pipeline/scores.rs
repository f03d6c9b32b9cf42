//! A comparison of scores that the caller's own harness gave.

use std::sync::Arc;

use pi_eval_core::{Diagnostic, Grade, Reply};
use pi_eval_report::CompareReport;
use pi_eval_runner::imported::{Imported, Logged, LoggedTask, Spool};
use pi_eval_runner::{Options, Source};
use pi_eval_suite::{LoadOptions, Suite};
use serde_json::json;

use crate::pipeline::compare::{Criteria, compare};
use crate::{Error, Job};

/// Scores from 0 to 1 for two or more sides.
#[derive(Debug, Clone, Default)]
pub struct ScoreSheets {
    /// Each side's name, and its scores by task and repetition. `None` is a missing reply.
    pub sides: Vec<(String, Vec<Vec<Option<f64>>>)>,
    /// The tasks' ids. By default they are numbered from 0.
    pub ids: Option<Vec<String>>,
    /// A label for each task, shared by those from one source. `None` stands alone.
    pub clusters: Option<Vec<Option<String>>>,
}

/// Compares each later side with the first, as [`compare`] does. Nothing is stored.
pub fn compare_scores(sheets: &ScoreSheets, criteria: &Criteria) -> Result<CompareReport, Error> {
    let count = sheets.sides.first().map_or(0, |(_, scores)| scores.len());
    let lengths = sheets.sides.iter().map(|(name, scores)| (name.as_str(), scores.len()));
    let mut lengths = lengths
        .chain(sheets.ids.as_ref().map(|ids| ("ids", ids.len())))
        .chain(sheets.clusters.as_ref().map(|clusters| ("clusters", clusters.len())));
    if let Some((name, length)) = lengths.find(|(_, length)| *length != count) {
        let message = format!("`{name}` has {length} tasks, and the first side {count}");
        return Err(Error::usage(
            message,
            "give the same tasks in the same order, with None where a score is missing",
        ));
    }
    let ids = sheets.ids.clone().unwrap_or_else(|| (0..count).map(|it| it.to_string()).collect());
    let suite = suite_of(&ids, sheets.clusters.as_deref())?;
    let sides =
        sheets.sides.iter().map(|(name, scores)| side(name, &ids, scores).map(Source::Imported));
    let options = Options { read_only: true, ..Options::default() };
    compare(Job { options, ..Job::new(&suite, sides.collect::<Result<_, _>>()?) }, criteria)
}

/// Its graders are never used.
fn suite_of(ids: &[String], clusters: Option<&[Option<String>]>) -> Result<Suite, Error> {
    let mut seen = std::collections::HashSet::new();
    if let Some(id) = ids.iter().find(|id| id.trim().is_empty() || !seen.insert(id.trim())) {
        return Err(Error::usage(
            format!("the id `{id}` is blank or given twice"),
            "give a task's repetitions as one row",
        ));
    }
    let task = |(index, id): (usize, &String)| {
        let cluster = clusters.and_then(|all| all[index].as_ref());
        format!(
            "{}\n",
            json!({"id": id, "prompt": id, "grader": "must_comply", "cluster": cluster})
        )
    };
    let lines = String::from_iter(ids.iter().enumerate().map(task));
    Ok(Suite::from_bytes("scores.jsonl".as_ref(), lines.as_bytes(), &LoadOptions::default())?)
}

fn side(name: &str, ids: &[String], scores: &[Vec<Option<f64>>]) -> Result<Imported, Error> {
    let spool = Spool::new(&std::env::temp_dir());
    let reply =
        spool.add(&Reply::text("")).map_err(|error| Error::usage(error, "free some memory"))?;
    let grade = |score: f64| {
        Arc::new(Grade { score, ..Grade::new(score >= 1.0, format!("scored {score}")) })
    };
    let (wrong, right) = (grade(0.0), grade(1.0));
    let task = |(id, row): (&String, &Vec<Option<f64>>)| {
        let logged = |(rep, score): (usize, f64)| {
            let grade = match score {
                0.0 => wrong.clone(),
                1.0 => right.clone(),
                0.0..1.0 => grade(score),
                _ => {
                    let message = format!("`{name}` has the score {score} for task {id}");
                    return Err(Diagnostic::new(
                        "usage",
                        message,
                        "scale the scores to run from 0 to 1",
                    ));
                }
            };
            Ok(Logged { rep, reply, grade: Some(grade) })
        };
        let given = row
            .iter()
            .enumerate()
            .filter_map(|(rep, score)| Some((rep, score.filter(|it| !it.is_nan())?)));
        Ok(LoggedTask {
            id: id.trim().to_owned(),
            replies: given.map(logged).collect::<Result<_, _>>()?,
            ..LoggedTask::default()
        })
    };
    Ok(Imported {
        name: name.to_owned(),
        settings: Default::default(),
        identity: vec![name.into()],
        scored_by: Some(pi_eval_report::CALLERS_OWN),
        tasks: Arc::new(ids.iter().zip(scores).map(task).collect::<Result<_, Diagnostic>>()?),
        spool: Arc::new(spool),
    })
}

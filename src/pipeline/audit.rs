//! What stored replies say about a suite.

use std::cell::LazyCell;

use pi_eval_grader::Grade;
use pi_eval_report::{AuditReport, MissedKey, SuspectKey, Wavering};
use pi_eval_runner::{self as runner, MAX_REPS, Options, Runner, Source, Store};
use pi_eval_suite::Suite;
use rust_decimal::Decimal;

use crate::pipeline::breakdown;
use crate::pipeline::mark::{Mark, Marker, Sheet, answers, grade_at, key_of};
use crate::{Error, Job};

/// Lists suspect keys, tasks that separate nothing and unstable tasks. It calls no model.
///
/// With `whole_store`, each config in the store counts too, by its newest run that has replies to
/// this suite.
pub fn audit(job: Job, whole_store: bool) -> Result<AuditReport, Error> {
    let job = job.looking_back();
    let (suite, reps) = (job.suite, job.reps.unwrap_or(MAX_REPS));
    let mut sides: Vec<(String, Sheet)> = Vec::new();
    for source in job.sides {
        let name = source.name();
        let (sheet, checked) = read_sheet(suite, source, &job.options, reps)?;
        checked?;
        sides.push((name, sheet));
    }
    let mut seen = Vec::new();
    let runs = if whole_store { Store::open(&job.options.store)?.runs()? } else { Vec::new() };
    for run in runs.into_iter().rev() {
        let (name, settings) = (run.name().to_owned(), run.settings().clone());
        if !seen.contains(&settings) {
            // A run of other or edited prompts still tells about the prompts that it shares.
            let (sheet, _) = read_sheet(suite, Source::Stored(run), &job.options, reps)?;
            seen.extend((sheet.reps() > 0).then_some(settings));
            sides.push((name, sheet));
        }
    }
    sides.retain(|(_, sheet)| sheet.reps() > 0);
    if sides.is_empty() {
        let remedy =
            "collect some with `pi-eval run` or `pi-eval compare`, or name the store with --store";
        return Err(Error::usage("there are no replies to this suite", remedy));
    }
    Ok(findings(suite, &sides))
}

/// A side's marks, and whether they are replies to just this suite.
fn read_sheet(
    suite: &Suite,
    source: Source,
    options: &Options,
    reps: usize,
) -> Result<(Sheet, Result<(), runner::Error>), Error> {
    let marker = match Marker::of(&source) {
        Marker::Suite => Marker::Searching,
        logged => logged,
    };
    let sides = crate::pipeline::composite::sides(vec![source], &suite.tasks, options)?;
    let mut runner = Runner::open(&suite.tasks, sides, options.clone(), &|_| {})?;
    let mut sheet = Sheet::new(suite.tasks.len());
    match marker.read((&mut runner, 0), suite, reps, &mut sheet) {
        checked @ (Ok(()) | Err(runner::Error::Refused(_))) => Ok((sheet, checked)),
        Err(error) => Err(error),
    }
}

fn findings(suite: &Suite, sides: &[(String, Sheet)]) -> AuditReport {
    let sheets = Vec::from_iter(sides.iter().map(|(_, sheet)| sheet));
    let tasks = 0..suite.tasks.len();
    let ids_where = |keep: &dyn Fn(usize) -> bool| {
        tasks.clone().filter(|&task| keep(task)).map(|task| suite.tasks[task].id.clone()).collect()
    };
    let always = |task, passed| {
        let score = grades(&sheets, task).next().map(|grade| grade.score);
        let is_alike = |grade: &Grade| grade.passed == passed && Some(grade.score) == score;
        answering(&sheets, task) > 1 && grades(&sheets, task).all(is_alike)
    };
    let unstable = tasks.clone().flat_map(|task| {
        sides
            .iter()
            .filter_map(move |(name, sheet)| wavering(suite, task, name, sheet, sheet.reps()))
    });
    AuditReport {
        tasks: suite.tasks.len(),
        configs: sides.iter().map(|(name, _)| name.clone()).collect(),
        suspect_keys: suspect_keys(suite, &sheets),
        failed_with_key: failed_with_key(suite, sides),
        always_passed: ids_where(&|task| always(task, true)),
        always_failed: ids_where(&|task| always(task, false)),
        unstable: unstable.collect(),
        unanswered: ids_where(&|task| answering(&sheets, task) == 0),
    }
}

fn failed_with_key(suite: &Suite, sides: &[(String, Sheet)]) -> Vec<MissedKey> {
    let mut found = Vec::new();
    for (index, task) in suite.tasks.iter().enumerate() {
        for (config, sheet) in sides {
            found.extend((0..sheet.reps()).filter_map(|rep| match &sheet.get(index, rep)?.value {
                Mark::Graded { grade, has_key: true, .. } => Some(MissedKey {
                    id: task.id.clone(),
                    config: config.clone(),
                    rep: rep + 1,
                    detail: grade.detail.clone(),
                }),
                _ => None,
            }));
        }
    }
    found
}

/// Tasks to which two or more configs give one and the same "wrong" answer, every time, although
/// they seldom answer the other tasks wrongly.
pub(crate) fn suspect_keys(suite: &Suite, sheets: &[&Sheet]) -> Vec<SuspectKey> {
    /// The most that the configs' miss rates may multiply to.
    const BY_CHANCE: f64 = 0.05;
    /// The same among a few options or labels, where wrong answers agree far more easily.
    const BY_CHANCE_AMONG_FEW: f64 = 0.005;
    let misses = |grades: &mut dyn Iterator<Item = &Grade>| {
        grades.fold((0.0, 0.0), |(missed, all), grade| {
            (missed + f64::from(!grade.passed && !grade.no_answer), all + 1.0)
        })
    };
    let totals = LazyCell::new(|| {
        let of_side =
            |side| misses(&mut (0..suite.tasks.len()).flat_map(|task| grades(side, task)));
        (Vec::from_iter(sheets.chunks(1).map(of_side)), breakdown::labels(suite).is_some())
    });
    let is_no_accident = |index: usize, answer: &str| {
        let (task, (totals, has_labels)) = (&suite.tasks[index], &*totals);
        let rates = sheets.chunks(1).zip(totals).filter_map(|(side, (missed, all))| {
            let (_, own) = misses(&mut grades(side, index));
            (own > 0.0 && *all > own).then(|| (missed - own) / (all - own))
        });
        let chance: f64 = rates.product();
        match *has_labels || task.grader.spec().grader() == Some("choice") {
            true => chance <= BY_CHANCE_AMONG_FEW,
            // An answer that is only the question's own words is no second opinion.
            false => {
                chance <= BY_CHANCE
                    && !task.prompt().split_whitespace().any(|word| canonical(word) == answer)
            }
        }
    };
    let suspect = |(index, task): (usize, &pi_eval_suite::Task)| {
        let wrong_answer = |grade: &'_ Grade| {
            grade.extracted.as_deref().filter(|_| !grade.passed && !grade.no_answer).map(canonical)
        };
        let first = grades(sheets, index).next()?;
        let answer = wrong_answer(first)?;
        // A key that `derive` recomputes has been checked already.
        let is_unchecked = task.derive.is_none() && task.grader.key_equals(&answer).is_some();
        let unanimous =
            grades(sheets, index).all(|grade| wrong_answer(grade).as_ref() == Some(&answer));
        (is_unchecked
            && unanimous
            && answering(sheets, index) > 1
            && is_no_accident(index, &answer))
        .then(|| SuspectKey {
            id: task.id.clone(),
            expected: key_of(task),
            answered: first.extracted.clone().unwrap_or_default(),
            replies: grades(sheets, index).count(),
        })
    };
    suite.tasks.iter().enumerate().filter_map(suspect).collect()
}

/// The task's record, if this side's scores on it differ.
pub(crate) fn wavering(
    suite: &Suite,
    task: usize,
    config: &str,
    sheet: &Sheet,
    reps: usize,
) -> Option<Wavering> {
    let grades = || (0..reps).filter_map(|rep| grade_at(sheet, task, rep));
    let first = grades().next()?.score;
    grades().any(|grade| grade.score != first).then(|| Wavering {
        id: suite.tasks[task].id.clone(),
        config: config.to_owned(),
        passed: grades().filter(|grade| grade.passed).count(),
        graded: grades().count(),
        answers: answers(sheet, task, reps),
    })
}

fn grades<'a>(sheets: &'a [&'a Sheet], task: usize) -> impl Iterator<Item = &'a Grade> {
    sheets
        .iter()
        .flat_map(move |sheet| (0..sheet.reps()).filter_map(move |rep| grade_at(sheet, task, rep)))
}

/// How many sides have a graded reply to the task.
fn answering(sheets: &[&Sheet], task: usize) -> usize {
    sheets.chunks(1).filter(|side| grades(side, task).next().is_some()).count()
}

/// One spelling for `$1,200.50` and `1200.5`, and for `Paris.` and `paris`.
fn canonical(answer: &str) -> String {
    let bare = answer.trim().trim_end_matches('.');
    match bare.replace(['$', ','], "").parse::<Decimal>() {
        Ok(number) => number.normalize().to_string(),
        Err(_) => bare.to_lowercase(),
    }
}

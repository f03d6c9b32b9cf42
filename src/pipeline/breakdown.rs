//! A side's grades by class and by field.

use std::collections::BTreeMap;

use pi_eval_core::Use;
use pi_eval_grader::Grade;
use pi_eval_report::{Classification, FieldScore, UseShare};
use pi_eval_suite::{Suite, Task};

const MOST_LABELS: usize = 100;
/// With fewer tasks than this for each, keys only happen to repeat.
const TASKS_PER_LABEL: usize = 3;
/// Past this, the keys' fields are data, such as names, and no table of them would be read.
const MOST_FIELDS: usize = 200;

/// The keys in order, if they come from a small set.
pub(crate) fn labels(suite: &Suite) -> Option<Vec<String>> {
    let most = (suite.tasks.len() / TASKS_PER_LABEL).min(MOST_LABELS);
    let mut labels = Vec::new();
    for task in &suite.tasks {
        let label = task.grader.label(None)?;
        if let Err(at) = labels.binary_search(&label) {
            labels.insert(at, Some(label).filter(|_| labels.len() < most)?);
        }
    }
    Some(labels).filter(|labels| labels.len() > 1)
}

pub(crate) fn classification<'a>(
    suite: &Suite,
    grades: impl Iterator<Item = (&'a Task, &'a Grade)>,
) -> Option<Classification> {
    let labels = labels(suite)?;
    let index = |task: &Task, answer| labels.binary_search(&task.grader.label(answer)?).ok();
    let mut matrix = vec![vec![0; labels.len() + 1]; labels.len()];
    // Another harness's grades may be all that is known of the replies.
    let mut has_answers = false;
    for (task, grade) in grades {
        has_answers |= grade.extracted.is_some();
        let key = index(task, None)?;
        let other = || index(task, Some(grade.extracted.as_deref()?)).filter(|named| *named != key);
        matrix[key][if grade.passed { key } else { other().unwrap_or(labels.len()) }] += 1;
    }
    has_answers.then(|| Classification::new(labels.into_iter().zip(matrix).collect()))
}

pub(crate) fn by_field<'a>(grades: impl Iterator<Item = &'a Grade>) -> Vec<FieldScore> {
    let mut scores: Vec<FieldScore> = Vec::new();
    for (field, is_right) in grades.flat_map(|grade| &grade.fields) {
        let at = scores.binary_search_by(|score| score.field.cmp(field)).unwrap_or_else(|at| {
            scores.insert(at, FieldScore { field: field.clone(), right: 0, graded: 0 });
            at
        });
        scores[at].graded += 1;
        scores[at].right += usize::from(*is_right);
        if scores.len() > MOST_FIELDS {
            return Vec::new();
        }
    }
    scores
}

/// How many replies used each skill and MCP tool, given what each reply had.
pub(crate) fn uses<'a>(replies: impl Iterator<Item = &'a [Use]>) -> Vec<UseShare> {
    let mut counts = BTreeMap::<_, [usize; 2]>::new();
    for Use { kind, name, calls } in replies.flatten() {
        let [used, replies] = counts.entry((*kind, name)).or_default();
        (*used, *replies) = (*used + usize::from(*calls > 0), *replies + 1);
    }
    let share = |((kind, name), [used, replies]): ((_, &String), [usize; 2])| UseShare {
        kind,
        name: name.clone(),
        used,
        replies,
    };
    counts.into_iter().map(share).collect()
}

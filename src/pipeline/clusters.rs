//! Which tasks are one piece of evidence.

use std::collections::HashMap;

use pi_eval_suite::Suite;

use crate::pipeline::session::Session;

/// A number for each task's cluster, where a task with none is a cluster of its own. `None` if no
/// task has one.
pub(crate) fn declared(suite: &Suite) -> Option<Vec<u32>> {
    suite.tasks.iter().any(|task| task.cluster.is_some()).then(|| {
        let mut first = HashMap::new();
        let number = |(task, own): (_, u32)| match task {
            Some(cluster) => *first.entry(cluster).or_insert(own),
            None => own,
        };
        suite.tasks.iter().map(|task| task.cluster.as_ref()).zip(0..).map(number).collect()
    })
}

/// The declared clusters, joined wherever two tasks have one prompt and so were given one reply.
pub(crate) fn of_session(session: &Session) -> Option<Vec<u32>> {
    let sharing = |task| session.runner.shares_replies_with(task).map(move |first| [first, task]);
    joined(session.suite, (0..session.suite.tasks.len()).flat_map(sharing).collect())
}

/// The same for any stored run.
pub(crate) fn of_store(suite: &Suite) -> Option<Vec<u32>> {
    let mut first = HashMap::new();
    let pairs = suite
        .tasks
        .iter()
        .enumerate()
        .map(|(index, task)| [*first.entry(task.prompt_digest()).or_insert(index), index]);
    joined(suite, pairs.filter(|[first, task]| first != task).collect())
}

fn joined(suite: &Suite, pairs: Vec<[usize; 2]>) -> Option<Vec<u32>> {
    let (declared, tasks) = (declared(suite), suite.tasks.len());
    if pairs.is_empty() {
        return declared;
    }
    // Each task points to itself or to an earlier task of its cluster.
    let mut earlier = declared.unwrap_or_else(|| (0..).take(tasks).collect());
    for pair in pairs {
        let [a, b] = pair.map(|mut task| {
            while earlier[task] as usize != task {
                task = earlier[task] as usize;
            }
            task
        });
        earlier[a.max(b)] = earlier[a.min(b)];
    }
    for task in 0..tasks {
        earlier[task] = earlier[earlier[task] as usize];
    }
    Some(earlier)
}

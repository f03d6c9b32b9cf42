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
    let (declared, tasks) = (declared(session.suite), session.suite.tasks.len());
    let sharing = |task| session.runner.shares_replies_with(task).map(move |first| [first, task]);
    let pairs = Vec::from_iter((0..tasks).flat_map(sharing));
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

//! Puts a verdict beside the tasks, figures and advice that explain it.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use pi_eval_report::{Advice, Category, Flip, Lean, Pair};
use pi_eval_stats::{Comparison, Decision, Gate, Options, Planner, Standing, Test, Verdict};
use pi_eval_suite::Task;
use rust_decimal::prelude::ToPrimitive;

use crate::Error;
use crate::pipeline::mark::{Sheet, answers, key_of};
use crate::pipeline::plan::{Question, advise, mean_cost};
use crate::pipeline::session::Session;
use crate::pipeline::summary::{View, has_a_grade, mean, pass_or_fail};

pub(super) fn describe(
    session: &Session,
    other: usize,
    comparison: Comparison,
    options: &Options,
) -> Result<Pair, Error> {
    let used =
        [0, 1].map(|side| Vec::from_iter(comparison.reps_used.iter().map(|used| used[side])));
    let whole = [0, other].map(|side| View::whole(session, side));
    let shared = tasks_of_all_sides(session, if comparison.frugal { 1 } else { session.reps });
    let views = [0, 1].map(|side| whole[side].part(&used[side], comparison.frugal));
    let rated = views.map(|view| view.rated_on(&shared));
    let tasks = || session.suite.tasks.iter().enumerate().zip(&comparison.standings);
    let flips = tasks().filter(|(_, standing)| matches!(standing, Standing::Win | Standing::Loss));
    let flipped = flips.map(|((index, task), &standing)| {
        let [a, b] = views.map(|view| answers(view.sheet(), index, view.reps_of(index)));
        Flip { id: task.id.clone(), standing, expected: key_of(task), a, b }
    });
    let unstable = tasks().filter(|(_, standing)| **standing == Standing::Unstable);
    let [cost_a, cost_b] = rated.map(|view| view.cost_per_reply());
    Ok(Pair {
        cost_ratio: cost_a.zip(cost_b).and_then(|(a, b)| a.checked_div(b)?.to_f64()),
        usage: super::usage::compare(rated, session.suite.tasks.len(), options.clusters.as_deref()),
        a: rated[0].summary()?,
        b: rated[1].summary()?,
        flipped: flipped.collect(),
        unstable_tasks: unstable.map(|((_, task), _)| task.id.clone()).collect(),
        leaning: leaning(session, &comparison, views),
        categories: categories(session, &comparison, rated),
        advice: advice(session, &comparison, whole, options),
        comparison,
    })
}

/// Rates stand side by side, so all are taken over the same tasks. A side with no grade has no rate.
fn tasks_of_all_sides(session: &Session, reps: usize) -> Vec<bool> {
    let tasks = 0..session.suite.tasks.len();
    let has_any = |sheet: &&Sheet| tasks.clone().any(|task| has_a_grade(sheet, task, reps));
    let graded = Vec::from_iter(session.sheets.iter().filter(has_any));
    tasks.clone().map(|task| graded.iter().all(|sheet| has_a_grade(sheet, task, reps))).collect()
}

fn leaning(session: &Session, comparison: &Comparison, views: [View; 2]) -> Vec<Lean> {
    let lean = |(index, task): (usize, &Task)| {
        let [a, b] = views.map(|view| view.mean_of(index, |grade| grade.score));
        Some(Lean { id: task.id.clone(), a: a?, b: b? }).filter(|lean| lean.a != lean.b)
    };
    let counted = |(task, _): &(usize, &Task)| {
        comparison.decided_by == Some(Test::AllTasks)
            && comparison.standings[*task] == Standing::Unstable
    };
    let mut leaning =
        Vec::from_iter(session.suite.tasks.iter().enumerate().filter(counted).filter_map(lean));
    // Rounded, so that equal gaps keep the suite's order.
    leaning.sort_by_key(|lean| Reverse(((lean.a - lean.b).abs() * 1e9).round() as u64));
    leaning
}

fn categories(session: &Session, comparison: &Comparison, views: [View; 2]) -> Vec<Category> {
    let mut members = BTreeMap::<_, Vec<_>>::new();
    for (index, task) in
        session.suite.tasks.iter().enumerate().filter(|(task, _)| views[0].reps_of(*task) > 0)
    {
        members.entry(task.category.as_deref()).or_default().push(index);
    }
    let category = |(name, tasks): (Option<&str>, Vec<usize>)| {
        let with =
            |standing| tasks.iter().filter(|&&task| comparison.standings[task] == standing).count();
        let [a, b] = views
            .map(|view| mean(tasks.iter().filter_map(|&task| view.mean_of(task, pass_or_fail))));
        let name = name.unwrap_or("(none)").to_owned();
        Category {
            name,
            tasks: tasks.len(),
            wins: with(Standing::Win),
            losses: with(Standing::Loss),
            a,
            b,
        }
    };
    if members.len() < 2 { Vec::new() } else { members.into_iter().map(category).collect() }
}

/// `None` when nothing is open, or when the replies are too few to plan from.
fn advice(
    session: &Session,
    comparison: &Comparison,
    views: [View; 2],
    options: &Options,
) -> Option<Advice> {
    let undecided = comparison.gates.iter().any(|gate| gate.decision == Decision::Undecided);
    if comparison.verdict != Verdict::CannotTell && !undecided {
        return None;
    }
    let planner =
        Planner::from_pilot(&views[0].scores().ok()?, &views[1].scores().ok()?, options).ok()?;
    let question = Question {
        difference: None,
        rule: comparison.rule,
        reps: Some(session.reps),
        margin: options.margin,
        cost_per_reply: mean_cost(views),
    };
    let (mut advice, _) = advise(&planner.among(session.sheets.len() - 1), &question).ok()?;
    // The margin serves one purpose at a time.
    if options.gates.iter().any(|gate| matches!(gate, Gate::NotWorse { .. })) {
        advice.equivalent = None;
    } else {
        advice.not_worse = None;
    }
    Some(advice)
}

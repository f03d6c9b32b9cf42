//! How the page sorts tasks into groups, each of which is a filter.

use pi_eval_stats::{Rule, Standing};
use serde::Serialize;

use super::marks::{colour, label};
use crate::text::verdict::Told;
use crate::{Attempt, CompareReport, Pair, SideSummary, TaskDetail};

#[derive(Serialize)]
pub(super) struct Group {
    pub label: String,
    meaning: &'static str,
    /// The CSS class that colours it.
    style: String,
    /// Whether the top of the page links to it.
    #[serde(skip)]
    pub is_linked: bool,
}

/// The groups, and each task's. A task's first group is its label, and tasks are listed in that order.
pub(super) struct Grouping {
    pub groups: Vec<Group>,
    pub of_tasks: Vec<Vec<usize>>,
}

/// What a task's replies show with no regard to whose they are. These follow any other groups, in this order.
#[derive(Clone, Copy)]
enum Plain {
    Incomplete,
    Failed,
    Mixed,
    Passed,
    CutShort,
    NotRun,
}

impl Plain {
    fn groups(sides: usize) -> [Group; 6] {
        let [failed, mixed, passed] = match sides {
            1 => ["Failed", "Passed at times", "Passed"],
            2 => ["Both failed", "Level, with mixed results", "Both passed"],
            _ => ["All failed", "Level, with mixed results", "All passed"],
        };
        [
            Group::new(
                "Replies missing",
                "Some replies have no grade. They do not count as wrong.",
                "open",
            )
            .linked(),
            Group { is_linked: sides == 1, ..Group::new(failed, "No reply passed.", "bad") },
            Group {
                is_linked: sides == 1,
                ..Group::new(mixed, "Some tries passed and others failed.", "open")
            },
            Group::new(passed, "Every reply passed.", if sides == 1 { "good" } else { "plain" }),
            Group::new(
                "Cut short",
                "To save calls, later tries were not run once neither config could win.",
                "plain",
            ),
            Group::new(
                "Not run",
                "The run stopped before these tasks. No figure on this page counts them.",
                "plain",
            ),
        ]
    }

    fn of(task: &TaskDetail, reps: usize) -> Self {
        let any = |passed| task.sides.iter().flatten().any(|it| it.graded.passed == passed);
        match (any(Some(false)), any(Some(true))) {
            (true, false) if task.sides.len() == 1 => Self::Failed,
            _ if any(None) => Self::Incomplete,
            (false, false) => Self::NotRun,
            _ if task.sides.iter().any(|tries| (1..reps).contains(&tries.len())) => Self::CutShort,
            (true, false) => Self::Failed,
            (true, true) => Self::Mixed,
            (false, true) => Self::Passed,
        }
    }
}

impl Group {
    fn new(label: impl Into<String>, meaning: &'static str, style: impl Into<String>) -> Self {
        Self { label: label.into(), meaning, style: style.into(), is_linked: false }
    }

    fn linked(self) -> Self {
        Self { is_linked: true, ..self }
    }
}

impl Grouping {
    pub fn of_run(tasks: &[TaskDetail], reps: usize) -> Self {
        let of_tasks = tasks.iter().map(|task| vec![Plain::of(task, reps) as usize]).collect();
        Self { groups: Plain::groups(1).into(), of_tasks }
    }

    pub fn of_comparison(report: &CompareReport, reps: usize) -> Self {
        match &report.pairs[..] {
            [pair] => Self::of_two(pair, &report.detail, reps),
            _ => Self::of_several(&report.sides(), &report.detail, reps),
        }
    }

    fn of_two(pair: &Pair, tasks: &[TaskDetail], reps: usize) -> Self {
        let (told, c) = (Told::new(pair), &pair.comparison);
        let won = match c.rule {
            Rule::Combined | Rule::Strict if reps > 1 => "It did better on every try.",
            _ => "It scored higher.",
        };
        let leans = "It scored higher on average, but the tries disagree with each other.";
        let sides = told.order((0, &pair.a), (1, &pair.b));
        let named = |words: &str, meaning| {
            sides.map(|(side, it)| {
                Group::new(format!("{words} {}", label(&it.name)), meaning, colour(side)).linked()
            })
        };
        let groups =
            Vec::from_iter([named("Won by", won), named("Leans to", leans)].into_iter().flatten());
        let [for_a, for_b] = told.order(0, 1);
        let group = |(task, standing): (&TaskDetail, &Standing)| {
            let [a, b] = [0, 1].map(|side| mean_score(&task.sides[side]));
            vec![match standing {
                Standing::Win => for_a,
                Standing::Loss => for_b,
                Standing::Unstable if !c.frugal && a.zip(b).is_some_and(|(a, b)| a != b) => {
                    2 + if a > b { for_a } else { for_b }
                }
                _ => groups.len() + Plain::of(task, reps) as usize,
            }]
        };
        let of_tasks = tasks.iter().zip(&c.standings).map(group).collect();
        Self { groups: groups.into_iter().chain(Plain::groups(2)).collect(), of_tasks }
    }

    fn of_several(sides: &[&SideSummary], tasks: &[TaskDetail], reps: usize) -> Self {
        let mut groups = vec![
            Group::new("Configs differ", "Some configs scored higher than others.", "open")
                .linked(),
        ];
        groups.extend(Plain::groups(sides.len()));
        let first_own = groups.len();
        groups.extend(sides.iter().enumerate().map(|(side, it)| {
            Group::new(
                format!("{} is behind", label(&it.name)),
                "Another config scored higher on these.",
                colour(side),
            )
        }));
        let group = |task: &TaskDetail| {
            let means = Vec::from_iter(task.sides.iter().map(|tries| mean_score(tries)));
            let best = means.iter().flatten().max();
            let behind = (0..means.len())
                .filter(|side| means[*side].is_some() && means[*side].as_ref() < best);
            let behind = Vec::from_iter(behind.map(|side| first_own + side));
            [vec![if behind.is_empty() { 1 + Plain::of(task, reps) as usize } else { 0 }], behind]
                .concat()
        };
        Self { groups, of_tasks: tasks.iter().map(group).collect() }
    }
}

/// In billionths, so that rounding makes no difference between equal scores.
fn mean_score(tries: &[Attempt]) -> Option<u64> {
    let scores = || tries.iter().filter_map(|it| it.graded.score);
    scores().next().map(|_| (1e9 * scores().sum::<f64>() / scores().count() as f64).round() as u64)
}

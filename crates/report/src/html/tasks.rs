//! The data from which the page's script builds the grid of tasks.

use std::borrow::Cow;
use std::io;

use pi_eval_stats::Standing;
use serde::Serialize;

use super::charts::letter;
use crate::text::verdict::Told;
use crate::words::{dollars, duration, standing};
use crate::{Attempt, CompareReport, RunReport, SideSummary, TaskDetail, inert, json};

/// The grid as JSON that cannot end its `<script>` element.
pub(super) struct Tasks {
    pub json: String,
}

#[derive(Serialize)]
struct Data<'a> {
    /// Each config's letter and name.
    sides: Vec<(String, Cow<'a, str>)>,
    groups: Vec<Group>,
    tasks: Vec<Row<'a>>,
}

/// A filter, which is also a label on its tasks. Tasks are listed in the order of their groups.
#[derive(Serialize)]
struct Group {
    label: String,
    /// The CSS class that colours it.
    style: String,
}

type Text<'a> = Option<Cow<'a, str>>;

/// Id, category, key, prompt, groups and attempts. Field names would double a large report.
#[derive(Serialize)]
struct Row<'a>(Cow<'a, str>, Text<'a>, Text<'a>, Text<'a>, Vec<usize>, Vec<Vec<Cell<'a>>>);

/// State, extracted answer, the grader's reason, the reply, and its cost and time.
#[derive(Serialize)]
struct Cell<'a>(&'static str, Text<'a>, Cow<'a, str>, Text<'a>, String);

/// The standings that name no winner.
const UNDECIDED: [Standing; 4] =
    [Standing::Unstable, Standing::Incomplete, Standing::Tie, Standing::Skipped];

impl Tasks {
    pub fn of_comparison(report: &CompareReport) -> io::Result<Option<Self>> {
        let mut groups = Vec::new();
        // For each pair, the standing of each of its groups, with the group's index.
        let mut indexes = vec![Vec::new(); report.pairs.len()];
        let mut add = |pair: usize, standing: Standing, label: String, style: String| {
            let label = match &report.pairs[..] {
                [_] => label,
                _ => format!("{label} (A against {})", letter(pair + 1)),
            };
            indexes[pair].push((standing, groups.len()));
            groups.push(Group { label: inert::line(&label).into_owned(), style });
        };
        for (index, pair) in report.pairs.iter().enumerate() {
            let told = Told::new(pair);
            let wins = told.order((Standing::Win, 0), (Standing::Loss, index + 1));
            for ((standing, side), title) in wins.into_iter().zip(told.wins_titles()) {
                add(index, standing, title, format!("side-{}", side % 6));
            }
        }
        for found in UNDECIDED {
            let word = standing(found, true);
            (0..report.pairs.len()).for_each(|pair| add(pair, found, word.into(), word.into()));
        }
        Self::new(&report.sides(), groups, &report.detail, |task, _| {
            let pairs = report.pairs.iter().zip(&indexes);
            let groups = pairs.filter_map(|(pair, indexes)| {
                let found = pair.comparison.standings.get(task)?;
                indexes.iter().find(|(standing, _)| standing == found).map(|(_, group)| *group)
            });
            groups.collect()
        })
    }

    pub fn of_run(report: &RunReport) -> io::Result<Option<Self>> {
        let groups = ["failed", "unstable", "incomplete", "passed"]
            .map(|word| Group { label: word.to_owned(), style: word.to_owned() });
        Self::new(&[&report.config], groups.into(), &report.detail, |_, task| {
            let any = |passed| task.sides.iter().flatten().any(|it| it.graded.passed == passed);
            vec![match (any(Some(false)), any(Some(true)), any(None)) {
                (true, false, _) => 0,
                (true, true, _) => 1,
                (false, _, true) => 2,
                (false, _, false) => 3,
            }]
        })
    }

    fn new<'a>(
        sides: &[&'a SideSummary],
        groups: Vec<Group>,
        tasks: &'a [TaskDetail],
        groups_of: impl Fn(usize, &TaskDetail) -> Vec<usize>,
    ) -> io::Result<Option<Self>> {
        if tasks.is_empty() {
            return Ok(None);
        }
        let row = |(index, task): (usize, &'a TaskDetail)| {
            let [category, expected, prompt] =
                [&task.category, &task.expected, &task.prompt].map(text);
            let cells = |side: &'a Vec<Attempt>| side.iter().map(cell).collect();
            let sides = task.sides.iter().map(cells).collect();
            Row(inert::line(&task.id), category, expected, prompt, groups_of(index, task), sides)
        };
        let sides = sides.iter().zip(0..).map(|(side, at)| (letter(at), inert::line(&side.name)));
        let tasks = tasks.iter().enumerate().map(row).collect();
        let mut bytes = Vec::new();
        json::write_value(&Data { sides: sides.collect(), groups, tasks }, &mut bytes)?;
        Ok(Some(Self { json: String::from_utf8(bytes).map_err(io::Error::other)? }))
    }
}

fn text(text: &Option<String>) -> Text<'_> {
    text.as_deref().map(inert::block)
}

fn cell(attempt: &Attempt) -> Cell<'_> {
    let graded = &attempt.graded;
    let partial = graded.score.filter(|score| *score > 0.0 && *score < 1.0);
    let state = graded.passed.map_or("missing", |passed| if passed { "pass" } else { "fail" });
    let mut facts = Vec::from_iter(partial.map(|score| format!("score {score:.2}")));
    if attempt.reply.is_some() {
        facts.extend(attempt.tokens.map(|[_, output]| format!("{output} tokens")));
        facts.extend(attempt.cost_usd.map(dollars));
        facts.extend(attempt.latency_ms.map(duration));
    }
    let reason = inert::block(&graded.detail);
    Cell(state, text(&graded.extracted), reason, text(&attempt.reply), facts.join(" · "))
}

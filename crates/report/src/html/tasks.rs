//! The data from which the page's script builds the list of tasks.

use std::borrow::Cow;
use std::io;

use pi_eval_core::Image;
use serde::Serialize;

use super::groups::{Group, Grouping};
use super::marks::letter;
use crate::words::{count, dollars, duration};
use crate::{Attempt, Posed, Said, SideSummary, TaskDetail, inert, json};

pub(super) struct Tasks {
    /// It cannot end its `<script>` element.
    pub json: String,
    pub links: Vec<Link>,
}

/// A way from the top of the page to a group of tasks.
pub(super) struct Link {
    pub group: usize,
    pub label: String,
    pub count: String,
}

#[derive(Serialize)]
struct Data<'a> {
    /// Each config's letter and name.
    sides: Vec<(String, Cow<'a, str>)>,
    reps: usize,
    groups: &'a [Group],
    /// Each grader's name and rule.
    graders: &'a [(&'a str, &'a str)],
    tasks: Vec<Row<'a>>,
}

type Text<'a> = Option<Cow<'a, str>>;
type Labelled<'a> = Vec<[Cow<'a, str>; 2]>;

/// Field names would double a large report.
#[derive(Serialize)]
struct Row<'a>(
    /// Id, category, key and prompt.
    Cow<'a, str>,
    Text<'a>,
    Text<'a>,
    Text<'a>,
    /// Its groups.
    &'a [usize],
    /// Each config's attempts.
    Vec<Vec<Cell<'a>>>,
    /// Whether the page has all of its text.
    bool,
    /// Its grader's index and settings.
    Option<(usize, Labelled<'a>)>,
    /// Its pictures, as data URLs.
    Vec<Option<String>>,
);

#[derive(Serialize)]
struct Cell<'a>(
    /// State, extracted answer, the grader's reason and the reply.
    &'static str,
    Text<'a>,
    Cow<'a, str>,
    Text<'a>,
    /// Its cost and time.
    String,
    /// Where the answer was read.
    Option<[usize; 2]>,
    /// Its transcript.
    Labelled<'a>,
);

impl Tasks {
    pub fn new(
        sides: &[&SideSummary],
        tasks: &[TaskDetail],
        reps: usize,
        grouping: &Grouping,
    ) -> io::Result<Option<Self>> {
        if tasks.is_empty() {
            return Ok(None);
        }
        let mut graders =
            Vec::from_iter(tasks.iter().filter_map(|task| task.posed.as_ref()?.grader));
        graders.sort_unstable_by_key(|(name, _)| *name);
        graders.dedup();
        let rows =
            tasks.iter().zip(&grouping.of_tasks).map(|(task, groups)| row(task, groups, &graders));
        let sides = sides.iter().zip(0..).map(|(side, at)| (letter(at), inert::line(&side.name)));
        let data = Data {
            sides: sides.collect(),
            reps,
            groups: &grouping.groups,
            graders: &graders,
            tasks: rows.collect(),
        };
        let mut bytes = Vec::new();
        json::write_value(&data, &mut bytes)?;

        let linked = grouping.groups.iter().enumerate().filter(|(_, group)| group.is_linked);
        let links = linked.filter_map(|(group, it)| {
            let members = grouping.of_tasks.iter().filter(|groups| groups.contains(&group)).count();
            (members > 0).then(|| Link {
                group,
                label: it.label.clone(),
                count: count(members, "task"),
            })
        });
        Ok(Some(Self {
            json: String::from_utf8(bytes).map_err(io::Error::other)?,
            links: links.collect(),
        }))
    }
}

fn row<'a>(task: &'a TaskDetail, groups: &'a [usize], graders: &[(&str, &str)]) -> Row<'a> {
    let posed = task.posed.as_deref();
    let mut replies = task.sides.iter().flatten().filter_map(|it| it.reply.as_ref());
    let grading = |posed: &'a Posed| {
        Some((graders.iter().position(|it| Some(*it) == posed.grader)?, labelled(&posed.settings)))
    };
    Row(
        inert::line(&task.id),
        task.category.as_deref().map(inert::line),
        task.expected.as_deref().map(inert::block),
        posed.map(|posed| inert::block(&posed.prompt)),
        groups,
        task.sides.iter().map(|side| side.iter().map(cell).collect()).collect(),
        posed.is_some_and(|posed| !posed.is_cut) && replies.all(|said| !said.is_cut),
        posed.and_then(grading),
        posed
            .iter()
            .flat_map(|posed| &posed.images)
            .map(|image| image.as_ref().map(Image::data_url))
            .collect(),
    )
}

fn cell(attempt: &Attempt) -> Cell<'_> {
    let (graded, said) = (&attempt.graded, attempt.reply.as_deref());
    let partial = graded.score.filter(|score| *score > 0.0 && *score < 1.0);
    let state = graded.passed.map_or("missing", |passed| if passed { "pass" } else { "fail" });
    let mut facts = Vec::from_iter(partial.map(|score| format!("score {score:.2}")));
    if said.is_some() {
        facts.extend(attempt.tokens.map(|[_, output]| format!("{output} tokens")));
        facts.extend(attempt.cost_usd.map(dollars));
        facts.extend(attempt.latency_ms.map(duration));
    }
    Cell(
        state,
        graded.extracted.as_deref().map(inert::block),
        inert::block(&graded.detail),
        said.map(|said| inert::block(&said.text)),
        facts.join(" · "),
        said.filter(|_| graded.extracted.is_some()).and_then(mark),
        said.map_or(Vec::new(), |said| labelled(&said.steps)),
    )
}

/// A script counts in UTF-16, and sees the text with its escapes.
fn mark(said: &Said) -> Option<[usize; 2]> {
    let at = said.answer_at.as_ref()?;
    let length = |end: usize| Some(inert::block(said.text.get(..end)?).encode_utf16().count());
    Some([length(at.start)?, length(at.end)?])
}

fn labelled(texts: &[(String, String)]) -> Labelled<'_> {
    texts.iter().map(|(label, text)| [inert::line(label), inert::block(text)]).collect()
}

//! Decides whether a reply is graded, and grades it.

use pi_eval_core::secrets::{Scope, redact};
use pi_eval_core::text::truncate;
use pi_eval_core::{Outcome, Reply, Turn, Use};
use pi_eval_grader::{GRADERS, Grade, Spec};
use pi_eval_runner::imported::Imported;
use pi_eval_runner::{self as runner, Entry, Runner, Source, Table, grade_as_it_arrived};
use pi_eval_suite::{Suite, Task};
use serde_json::Value;

/// How much of a reply stands in for its answer, when the grader extracted none.
const EXCERPT_CHARS: usize = 80;

const TOOL_GRADERS: [&str; 4] = ["calls", "tool_call", "tool_misuse", "trajectory"];

/// One side's marks.
pub(crate) type Sheet = Table<Mark>;

/// What is kept of a reply.
#[derive(Debug, Clone)]
pub(crate) enum Mark {
    Graded {
        grade: Grade,
        excerpt: Option<Box<str>>,
        /// It failed with the key in it. Only [`Marker::Searching`] looks.
        has_key: bool,
        /// Boxed, as few replies have any.
        tools: Option<Box<ToolRecord>>,
    },
    /// The reply cannot be graded; with the error, if there was one.
    Ungraded(Option<Box<str>>),
    GraderFailed(Box<str>),
    /// The model called a tool and has yet to answer, and the grader is not about tool calls.
    AwaitsTool,
}

/// What a reply did with its tools.
#[derive(Debug, Clone)]
pub(crate) struct ToolRecord {
    uses: Box<[Use]>,
    /// The first failure of one of the task's own tools.
    error: Option<Box<str>>,
}

impl ToolRecord {
    fn of(task: &Task, reply: &Reply) -> Option<Box<Self>> {
        let error = reply.turns.iter().find_map(|turn| match turn {
            Turn::Tool(it) if it.is_error && task.actions.contains_key(&it.name) => {
                // A traceback ends with its cause.
                let cause = it.text.trim_end().lines().next_back().unwrap_or_default();
                Some(format!("`{}`: {cause}", it.name).into())
            }
            _ => None,
        });
        (error.is_some() || !reply.uses.is_empty())
            .then(|| Box::new(Self { uses: reply.uses[..].into(), error }))
    }
}

/// Where a side's grades come from.
pub(crate) enum Marker {
    /// The suite's graders.
    Suite,
    /// The same, and each failed reply is searched for its key.
    Searching,
    /// The scores that another harness logged.
    Log(Imported),
}

impl Marker {
    pub fn of(source: &Source) -> Self {
        match source {
            Source::Imported(log) if log.scored_by.is_some() => Self::Log(log.clone()),
            _ => Self::Suite,
        }
    }

    pub fn harness(&self) -> Option<&'static str> {
        match self {
            Self::Suite | Self::Searching => None,
            Self::Log(log) => log.scored_by,
        }
    }

    /// Adds to `sheet` the marks that it lacks of this side's first `reps` repetitions.
    pub fn read(
        &self,
        (runner, side): (&mut Runner, usize),
        suite: &Suite,
        reps: usize,
        sheet: &mut Sheet,
    ) -> Result<(), runner::Error> {
        match self {
            Self::Suite => {
                runner.read(side, reps, sheet, &|task, reply| Mark::of(suite, task, reply))
            }
            Self::Searching => runner.read(side, reps, sheet, &|task, reply| {
                let mut mark = Mark::of(suite, task, reply);
                if let Mark::Graded { grade, has_key, .. } = &mut mark {
                    *has_key = !grade.passed
                        && reply.outcome == Outcome::Answered
                        && suite.tasks[task].grader.is_key_in(&reply.text);
                }
                mark
            }),
            Self::Log(log) => log
                .read(&suite.tasks, reps, sheet, &|_, reply, it| Mark::logged(&reply, it))
                .map(drop),
        }
    }
}

impl Mark {
    pub fn of(suite: &Suite, task: usize, reply: &Reply) -> Self {
        let grader = &suite.tasks[task].grader;
        let filtered = reply.outcome == Outcome::Filtered && grader.judges_refusal();
        let graded = match reply.outcome {
            Outcome::Truncated if suite.truncated_fails => Ok(cut_off()),
            Outcome::Answered if grader.as_oracle().is_some() || reply.out_of_turns => {
                grade_as_it_arrived(reply, grader)
            }
            Outcome::Answered if awaits_a_tool(reply) && !uses(grader.spec(), &may_judge_calls) => {
                return Self::AwaitsTool;
            }
            Outcome::Answered if hides_its_calls(reply) && judges_calls(grader.spec()) => {
                return Self::GraderFailed(
                    "the grader needs tool calls, and this back end does not report them".into(),
                );
            }
            outcome if outcome == Outcome::Answered || filtered => {
                grade_as_it_arrived(reply, grader)
            }
            _ => return Self::Ungraded(reply.error.as_deref().map(Box::from)),
        };
        match graded.and_then(|it| suite.tasks[task].required_uses.judge(grader, it, &reply.uses)) {
            Ok(grade) => {
                let excerpt = grade
                    .extracted
                    .is_none()
                    .then(|| truncate(reply.text.trim(), EXCERPT_CHARS).into());
                let tools = ToolRecord::of(&suite.tasks[task], reply);
                Self::Graded { grade, excerpt, has_key: false, tools }
            }
            Err(error) => Self::GraderFailed(redact(&error.message, Scope::Document).into()),
        }
    }

    /// A harness may score a reply that failed or was cut. That score does not count.
    fn logged(reply: &Reply, grade: Option<&Grade>) -> Self {
        match (reply.outcome, grade) {
            (Outcome::Answered, Some(grade)) => {
                let shown = if reply.text.is_empty() { &grade.detail } else { &reply.text };
                let clean = |text: &str| redact(text, Scope::Reply).into_owned();
                let extracted = grade.extracted.as_deref().map(clean);
                let excerpt = extracted
                    .is_none()
                    .then(|| truncate(clean(shown).trim(), EXCERPT_CHARS).into());
                let grade = Grade { extracted, detail: clean(&grade.detail), ..grade.clone() };
                Self::Graded { grade, excerpt, has_key: false, tools: None }
            }
            (Outcome::Answered, None) => Self::GraderFailed("the log has no score for it".into()),
            _ => Self::Ungraded(reply.error.as_ref().map(|it| redact(it, Scope::Message).into())),
        }
    }

    pub fn grade(&self) -> Option<&Grade> {
        match self {
            Self::Graded { grade, .. } => Some(grade),
            _ => None,
        }
    }

    pub fn uses(&self) -> &[Use] {
        if let Self::Graded { tools: Some(tools), .. } = self { &tools.uses } else { &[] }
    }

    pub fn tool_error(&self) -> Option<&str> {
        if let Self::Graded { tools: Some(it), .. } = self { it.error.as_deref() } else { None }
    }

    /// What the reply answered, for a reader.
    pub fn answer(&self) -> Option<&str> {
        match self {
            Self::Graded { grade, excerpt, .. } => {
                grade.extracted.as_deref().or(excerpt.as_deref())
            }
            _ => None,
        }
    }

    pub fn error(&self) -> Option<&str> {
        match self {
            Self::Graded { .. } | Self::AwaitsTool => None,
            Self::Ungraded(error) => error.as_deref(),
            Self::GraderFailed(error) => Some(error),
        }
    }
}

/// Why there is no grade here, in a word or two; `None` if there is one.
pub(crate) fn gap(entry: Option<&Entry<Mark>>) -> Option<&'static str> {
    match entry.map(|entry| (&entry.value, entry.outcome)) {
        None => Some("absent"),
        Some((Mark::Graded { .. }, _)) => None,
        Some((Mark::AwaitsTool, _)) => Some("tool_call"),
        Some((Mark::GraderFailed(_), _)) => Some("grader_error"),
        Some((Mark::Ungraded(_), outcome)) => Some(outcome.as_str()),
    }
}

/// How many of the first `reps` repetitions were asked of all the same tasks.
pub(crate) fn whole_reps(sheet: &Sheet, tasks: usize, reps: usize) -> usize {
    let lacks = |rep, task| sheet.get(task, rep).is_none() && sheet.get(task, 0).is_some();
    (1..reps).find(|rep| (0..tasks).any(|task| lacks(*rep, task))).unwrap_or(reps)
}

pub(crate) fn grade_at(sheet: &Sheet, task: usize, rep: usize) -> Option<&Grade> {
    sheet.get(task, rep)?.value.grade()
}

/// What a side answered to a task in its first `reps` repetitions.
pub(crate) fn answers(sheet: &Sheet, task: usize, reps: usize) -> Vec<Option<String>> {
    (0..reps).map(|rep| Some(sheet.get(task, rep)?.value.answer()?.to_owned())).collect()
}

/// What a task expects, for a reader.
pub(crate) fn key_of(task: &Task) -> Option<String> {
    let spec = serde_json::to_value(task.grader.spec()).ok()?;
    match ["expected", "allowed", "needles", "pattern"].iter().find_map(|field| spec.get(field))? {
        Value::Null => None,
        Value::String(key) => Some(key.clone()),
        Value::Array(items) if items.iter().all(Value::is_string) => {
            Some(Vec::from_iter(items.iter().filter_map(Value::as_str)).join(", "))
        }
        structured => Some(structured.to_string()),
    }
}

fn awaits_a_tool(reply: &Reply) -> bool {
    let stopped_for_one = reply.stop_reason.as_ref().is_some_and(|reason| reason.contains("tool"));
    let has_calls = reply.tool_calls.as_ref().is_some_and(|calls| !calls.is_empty());
    has_calls && (stopped_for_one || reply.text.trim().is_empty())
}

/// A recorded text has the task's calls to stand in for its own. A collected one has nothing.
fn hides_its_calls(reply: &Reply) -> bool {
    reply.tool_calls.is_none() && reply.at.is_some()
}

fn judges_calls(spec: &Spec) -> bool {
    let is_about_calls = |name: &str| TOOL_GRADERS.contains(&name);
    let name = spec.grader().unwrap_or_default();
    is_about_calls(name) || (["all", "any", "not"].contains(&name) && uses(spec, &is_about_calls))
}

/// The user's own code gets the benefit of the doubt.
fn may_judge_calls(name: &str) -> bool {
    TOOL_GRADERS.contains(&name)
        || name == "command"
        || GRADERS.iter().all(|known| known.name != name)
}

/// Whether this grader, or one inside it, has such a name.
fn uses(spec: &Spec, is_it: &dyn Fn(&str) -> bool) -> bool {
    fn any(spec: &Value, is_it: &dyn Fn(&str) -> bool) -> bool {
        is_it(spec["grader"].as_str().unwrap_or_default())
            || spec["graders"].as_array().into_iter().flatten().any(|inner| any(inner, is_it))
    }
    any(&serde_json::to_value(spec).unwrap_or_default(), is_it)
}

fn cut_off() -> Grade {
    Grade::unanswered("cut off by the token cap, which this suite counts as a failure")
}

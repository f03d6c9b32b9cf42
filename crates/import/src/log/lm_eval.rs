//! The samples that `lm-eval --log_samples` writes: a row for each task and filter.

use std::collections::HashSet;
use std::path::Path;

use pi_eval_core::file::{decode, read_up_to};
use pi_eval_core::grade::excerpt;
use pi_eval_core::{Diagnostic, Reply};
use pi_eval_runner::imported::{Logged, LoggedTask, Spooled};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::selector::Selector;
use super::source::Source;
use super::{Item, Log, Need, Reading, asked, distinct, score};
use crate::json::{self, text_of};
use crate::limits::MAX_FILE_BYTES;
use crate::problem::{Place, problem};

#[derive(Deserialize)]
struct Written {
    doc_id: Value,
    doc: Value,
    #[serde(default)]
    target: Value,
    #[serde(default)]
    arguments: Value,
    resps: Value,
    #[serde(default)]
    filtered_resps: Value,
    filter: Option<String>,
    /// The metrics are among these.
    #[serde(flatten)]
    rest: Map<String, Value>,
}

struct Row {
    /// With the row's number as its id.
    item: Item,
    /// The id that the data set gives it.
    own_id: Option<String>,
    filter: String,
    /// One for each repeat that is needed. For a suite, none where the model only ranked options.
    replies: Box<[Spooled]>,
    answer: Option<String>,
    /// Those that are one number for each task, unlike BLEU or F1.
    metrics: Box<[(String, f64)]>,
}

impl Row {
    fn of(row: Written, reading: &Reading) -> Result<Self, Diagnostic> {
        let metric = |(name, value): (String, Value)| Some((name, score::number(&value)?));
        // Older versions keep a request's arguments in a list. A conversation is in one more.
        let prompt = ["/gen_args_0/arg_0/0", "/gen_args_0/arg_0", "/0/0"]
            .iter()
            .find_map(|place| row.arguments.pointer(place)?.as_str());
        let texts = row.resps[0].as_array().into_iter().flatten().filter_map(Value::as_str);
        let mut replies = texts.map(|text| Reply::text(text).settled());
        let replies = match reading.need {
            Need::Replies => replies.map(|reply| reading.keep(&reply)).collect::<Result<_, _>>()?,
            Need::Scores => [reading.keep(&replies.next().unwrap_or_default())?].into(),
        };
        let task = LoggedTask {
            id: text_of(&row.doc_id),
            inputs: reading.inputs(&row.doc),
            ..LoggedTask::default()
        };
        let prompt = prompt.map(|it| reading.keep_prompt(&asked(it))).transpose()?;
        let key = text_of(&row.target);
        Ok(Self {
            own_id: Some(text_of(&row.doc["id"])).filter(|id| !id.is_empty()),
            filter: row.filter.unwrap_or_else(|| "none".to_owned()),
            replies,
            answer: row.filtered_resps[0].as_str().map(excerpt),
            metrics: row.rest.into_iter().filter_map(metric).collect(),
            item: Item { task, prompt, content: Some(json::digest(json!([row.doc, key]))), key },
        })
    }
}

pub(super) fn samples(path: &Path, source: &Source, reading: &Reading) -> Result<Log, Diagnostic> {
    let Reading { selector, need, .. } = *reading;
    selector.allow(&["filter", "metric"])?;
    let mut stream = source.stream()?;
    let mut rows = stream.records(|row| Row::of(row, reading))?;
    stream.end()?;
    let (mut log, totals) = (Log::new("lm-eval"), totals(path).unwrap_or_default());
    log.state("model", totals["model_name"].clone());
    if totals["config"].is_object() {
        for setting in ["model_args", "gen_kwargs"] {
            log.state_arguments(setting, &totals["config"][setting]);
        }
        log.state("system", text_of(&totals["system_instruction"]));
        log.state("chat_template", text_of(&totals["chat_template"]));
    }
    let filters = distinct(rows.iter().map(|row| &row.filter));
    // Each filter's rows hold the same replies.
    let filter = match filters.first() {
        Some(first) if need == Need::Replies => first,
        _ => selector.pick("filter", &filters)?,
    };
    let others = Vec::from_iter(rows.extract_if(.., |row| row.filter != *filter));
    let metric = (need == Need::Scores).then(|| metric(&rows, &totals, selector)).transpose()?;
    if let Some(metric) = &metric {
        log.scoring = format!("{metric},{filter}");
        log.state("scorer", log.scoring.clone());
    }
    let ids: HashSet<_> = rows.iter().filter_map(|row| row.own_id.as_ref()).collect();
    let has_own_ids = ids.len() == rows.len();
    let item = |mut row: Row| {
        row.item.task.id = row.own_id.filter(|_| has_own_ids).unwrap_or(row.item.task.id);
        row.item
    };
    log.items.reserve_exact(rows.len());
    for mut row in rows {
        let replies = match &metric {
            Some(metric) => scored(&row, metric, reading).map(|logged| vec![logged]),
            None => generated(&row),
        };
        row.item.task.replies = replies?;
        log.add(item(row))?;
    }
    // A task that has no row for this filter is missing, not unknown.
    others.into_iter().map(item).try_for_each(|item| log.add(item))?;
    Ok(log)
}

/// The `TASK` in `samples_TASK_DATE.jsonl`. A group such as MMLU has a file for each of its parts.
pub(super) fn benchmark(samples: &Path) -> Option<&str> {
    let (task, date) = samples.file_stem()?.to_str()?.strip_prefix("samples_")?.rsplit_once('_')?;
    date.starts_with(|c: char| c.is_ascii_digit()).then_some(task)
}

/// `results_DATE.json`, if it is beside `samples_TASK_DATE.jsonl`.
fn totals(samples: &Path) -> Option<Value> {
    let (_, date) = samples.file_stem()?.to_str()?.rsplit_once('_')?;
    let bytes =
        read_up_to(&samples.with_file_name(format!("results_{date}.json")), MAX_FILE_BYTES).ok()?;
    json::parse(&decode(&bytes).ok()?).ok()
}

fn metric(rows: &[Row], totals: &Value, selector: &Selector) -> Result<String, Diagnostic> {
    let names = distinct(rows.iter().flat_map(|row| &row.metrics).map(|(name, _)| name));
    let metric = selector.pick("metric", &names)?;
    let mut tasks = totals["higher_is_better"].as_object().into_iter().flat_map(Map::values);
    if tasks.any(|directions| directions[metric] == false) {
        let remedy = "select one where higher is better, or add --suite to grade the replies";
        return Err(problem(format!("lower is better for the metric {metric}"), remedy));
    }
    Ok(metric.clone())
}

/// lm-eval gives a task one score, however often it was repeated.
fn scored(row: &Row, metric: &str, reading: &Reading) -> Result<Logged, Diagnostic> {
    let value = row.metrics.iter().find(|(name, _)| name == metric).map(|(_, value)| *value);
    let grade = |value| score::grade(value, row.answer.as_deref(), &format!("{metric} is {value}"));
    let grade = value.map(grade).transpose();
    let grade =
        grade.map_err(|fault| fault.within(format!("{metric} of task {}", row.item.task.id)))?;
    Ok(Logged { rep: 0, reply: row.replies[0], grade: grade.map(|it| reading.grades.shared(it)) })
}

fn generated(row: &Row) -> Result<Vec<Logged>, Diagnostic> {
    if row.replies.is_empty() {
        return Err(problem(
            format!("task {} has likelihoods, and no reply for a suite to grade", row.item.task.id),
            "name only logs and no --suite, to use lm-eval's own scores",
        ));
    }
    let logged = |(rep, &reply)| Logged { rep, reply, grade: None };
    Ok(row.replies.iter().enumerate().map(logged).collect())
}

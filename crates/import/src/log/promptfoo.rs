//! promptfoo's results: a row for each test, provider, prompt and repeat.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, PoisonError};

use indexmap::IndexSet;
use pi_eval_core::{Diagnostic, Outcome, Reply, Usage, pattern};
use pi_eval_grader::Grade;
use pi_eval_runner::imported::{Logged, LoggedTask, Spooled};
use regex::Regex;
use serde::Deserialize;
use serde_json::{Value, json};

use super::selector::Selector;
use super::source::Source;
use super::{Item, Log, Need, Reading, asked, score};
use crate::json::{self, DAMAGED, items, text_of};
use crate::problem::{Place, problem};
use crate::test_ids::test_ids;

/// The `failureReason` of a test that could not be run. An assertion that fails has 1.
const ERROR: u8 = 2;
const OVERALL: &str = "score";

// Code may well throw on a wrong reply, as `JSON.parse(output)` does. These faults are its own.
pattern!(BROKEN_ASSERTION: Regex = concat!(
    r"(?s)^(?:Webhook error|Invalid regex pattern|(?:Custom function threw error|Python code execution failed)",
    r".*\b(?:ReferenceError|NameError|ModuleNotFoundError|Cannot find module)\b)"
));

/// A row, less all that is not needed, before a column is chosen.
struct Row {
    prompt_idx: usize,
    test_idx: usize,
    repeat_index: Option<usize>,
    description: Option<Box<str>>,
    vars: blake3::Hash,
    content: blake3::Hash,
    prompt: Option<Spooled>,
    inputs: Box<[String]>,
    key: Box<str>,
    reply: Spooled,
    is_cached: bool,
    /// Its pass or fail, unless nothing graded it.
    grade: Option<Arc<Grade>>,
    /// Its scores, if one is asked for.
    metrics: Box<[(String, Option<f64>)]>,
}

/// The provider and the prompt of each column, by its index.
type Columns = BTreeMap<usize, [String; 2]>;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Written {
    provider: Labelled,
    prompt: Labelled,
    prompt_idx: usize,
    test_idx: usize,
    repeat_index: Option<usize>,
    test_case: Test,
    vars: Option<Value>,
    response: Option<Response>,
    error: Option<String>,
    failure_reason: Option<u8>,
    success: bool,
    score: Option<f64>,
    named_scores: Option<BTreeMap<String, Option<f64>>>,
    grading_result: Option<Grading>,
    cost: Option<f64>,
    latency_ms: Option<f64>,
}

#[derive(Deserialize)]
struct Labelled {
    id: Option<String>,
    label: Option<String>,
    raw: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Test {
    description: Option<String>,
    vars: Value,
    assert: Value,
    threshold: Value,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Response {
    output: Value,
    error: Value,
    cached: Option<bool>,
    finish_reason: Option<String>,
    token_usage: Option<Tokens>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Tokens {
    prompt: Option<u64>,
    completion: Option<u64>,
    total: Option<u64>,
    #[serde(default)]
    completion_details: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Grading {
    reason: Option<String>,
    metadata: Option<Value>,
    component_results: Option<Vec<Grading>>,
}

pub(super) fn document(source: &Source, reading: &Reading) -> Result<Log, Diagnostic> {
    let (mut stream, columns) = (source.stream()?, Mutex::default());
    let (mut run, mut rows, mut providers) = (None, None, Value::Null);
    while let Some(key) = stream.key()? {
        match &*key {
            "evalId" => run = stream.value()?,
            "config" if stream.is_at_an_object()? => {
                while let Some(key) = stream.key()? {
                    match &*key {
                        "providers" | "targets" => providers = stream.value()?,
                        _ => stream.skip()?,
                    }
                }
            }
            "results" => {
                while let Some(key) = stream.key()? {
                    match key == "results" && stream.is_at_a_list()? {
                        true => {
                            rows = Some(
                                stream.records(|row: Written| row.digested(reading, &columns))?,
                            )
                        }
                        false => stream.skip()?,
                    }
                }
            }
            _ => stream.skip()?,
        }
    }
    stream.end()?;
    let rows = rows.ok_or_else(|| problem("it has no list of `results`", DAMAGED))?;
    Ok(Log { run, ..read(rows, columns, &providers, reading)? })
}

pub(super) fn rows(source: &Source, reading: &Reading) -> Result<Log, Diagnostic> {
    let (mut stream, columns) = (source.stream()?, Mutex::default());
    let rows = stream.records(|row: Written| row.digested(reading, &columns))?;
    stream.end()?;
    read(rows, columns, &Value::Null, reading)
}

fn read(
    mut rows: Vec<Row>,
    columns: Mutex<Columns>,
    providers: &Value,
    reading: &Reading,
) -> Result<Log, Diagnostic> {
    let Reading { selector, need, .. } = *reading;
    selector.allow(&["provider", "prompt", "metric"])?;
    let mut log = Log::new("promptfoo");
    if rows.is_empty() {
        return Ok(log);
    }
    let columns = columns.into_inner().unwrap_or_else(PoisonError::into_inner);
    let column = chosen_column(&columns, selector)?;
    rows.retain(|row| row.prompt_idx == column);
    rows.shrink_to_fit();
    if !rows.is_sorted_by_key(|row| row.test_idx) {
        rows.sort_by_key(|row| row.test_idx);
    }
    log.column = format!(", column {}", column + 1);
    log.state("model", &*columns[&column][0]);
    log.state("prompt", &*columns[&column][1]);
    if let Some(provider) = provider_of(&columns, column, providers) {
        log.state_arguments("provider_config", &provider["config"]);
    }
    let metric = selector.get("metric").filter(|_| need == Need::Scores);
    let metric = metric.map(|_| selector.pick("metric", &metrics(&rows)).cloned()).transpose()?;
    if let Some(metric) = &metric {
        log.scoring.clone_from(metric);
        log.state("scorer", &**metric);
    }
    let places = places(&rows);
    log.items.reserve_exact(places.iter().filter(|(_, rep)| *rep == 0).count());
    for (row, (id, rep)) in rows.into_iter().zip(places) {
        log.cached |= row.is_cached;
        let grade = match &metric {
            Some(metric) => row.grade_by(metric).map_err(|it| it.within(format!("test {id}")))?,
            None => row.grade,
        };
        let task = LoggedTask {
            id,
            prompt: None,
            inputs: row.inputs.into(),
            replies: vec![Logged { rep, reply: row.reply, grade }],
        };
        log.add(Item {
            task,
            prompt: row.prompt,
            key: row.key.into(),
            content: Some(row.content),
        })?;
    }
    Ok(log)
}

/// Two providers may have one name, and differ in config.
fn chosen_column(columns: &Columns, selector: &Selector) -> Result<usize, Diagnostic> {
    let mut seen = HashMap::new();
    let columns = columns.iter().map(|(index, [provider, prompt])| {
        let provider = match *seen.entry((provider, prompt)).and_modify(|n| *n += 1).or_insert(1) {
            1 => provider.to_owned(),
            namesake => format!("{provider} ({namesake})"),
        };
        (*index, [provider, prompt.to_owned()])
    });
    let mut columns = Vec::from_iter(columns);
    for (part, key) in ["provider", "prompt"].into_iter().enumerate() {
        let options = super::distinct(columns.iter().map(|(_, names)| &names[part]));
        let chosen = selector.pick(key, &options)?;
        columns.retain(|(_, names)| names[part] == *chosen);
    }
    Ok(columns[0].0)
}

/// The entry of the config that a column was run with.
fn provider_of<'a>(columns: &Columns, column: usize, providers: &'a Value) -> Option<&'a Value> {
    let names = &columns[&column];
    let namesakes = columns.range(..column).filter(|(_, other)| *other == names).count();
    let is_it = |it: &&Value| [it, &it["label"], &it["id"]].iter().any(|name| **name == names[0]);
    items(providers).iter().filter(is_it).nth(namesakes)
}

/// The overall `score` comes last.
fn metrics(rows: &[Row]) -> Vec<String> {
    let named = rows.iter().filter_map(|row| Some(row.metrics.split_last()?.1)).flatten();
    super::distinct(named.map(|(name, _)| name).chain([&OVERALL.to_owned()]))
}

/// Each row's task id and repetition. Every repeat has a `testIdx` of its own, so rows are
/// grouped by what they ask.
fn places(rows: &[Row]) -> Vec<(String, usize)> {
    let mut tests = IndexSet::new();
    let tests = Vec::from_iter(
        rows.iter().map(move |row| tests.insert_full((&row.description, &row.content)).0),
    );
    let (mut sizes, mut seen) = (HashMap::new(), HashMap::new());
    tests.iter().for_each(|test| *sizes.entry(test).or_insert(0) += 1);
    // Older versions do not number repeats. A test that is merely written twice is no repeat.
    let mut sizes = Vec::<usize>::from_iter(sizes.into_values());
    sizes.sort_unstable();
    let repeats = sizes[sizes.len() / 2];
    let (mut copies, mut tasks) = (HashMap::new(), indexmap::IndexMap::new());
    let mut slots = Vec::new();
    for (row, test) in rows.iter().zip(&tests) {
        let earlier = *seen.entry(test).and_modify(|n| *n += 1).or_insert(0);
        let rep = row.repeat_index.unwrap_or(earlier % repeats);
        let copy = *copies.entry((test, rep)).and_modify(|n| *n += 1).or_insert(0);
        slots.push((
            tasks.insert_full((test, copy), (row.description.as_deref(), &row.vars)).0,
            rep,
        ));
    }
    drop((seen, copies));
    let ids = test_ids(&Vec::from_iter(
        tasks.into_values().map(|(description, vars)| (description, *vars)),
    ));
    slots.into_iter().map(|(task, rep)| (ids[task].clone(), rep)).collect()
}

impl Labelled {
    fn name(&self) -> &str {
        let label = self.label.as_deref().filter(|label| !label.is_empty());
        label.or(self.id.as_deref()).unwrap_or_default()
    }
}

impl Grading {
    /// Whether nothing graded the reply: there was no assertion, or one was itself at fault.
    fn is_void(&self) -> bool {
        let reason = self.reason.as_deref().unwrap_or_default();
        reason == "No assertions" && self.component_results.is_none()
            || BROKEN_ASSERTION.is_match(reason)
            || self.metadata.as_ref().is_some_and(|metadata| metadata["graderError"] == true)
            || self.component_results.iter().flatten().any(Self::is_void)
    }
}

impl Row {
    fn grade_by(&self, metric: &str) -> Result<Option<Arc<Grade>>, Diagnostic> {
        let value = self.metrics.iter().find(|(name, _)| name == metric).and_then(|it| it.1);
        let grade = |(value, passed): (f64, &Arc<Grade>)| score::grade(value, None, &passed.detail);
        Ok(value.zip(self.grade.as_ref()).map(grade).transpose()?.map(Arc::new))
    }
}

impl Tokens {
    fn usage(self) -> Option<Usage> {
        let (input, said) = self.prompt.zip(self.completion).filter(|counts| *counts != (0, 0))?;
        let reasoning = self.completion_details["reasoning"].as_u64();
        // Google's providers count reasoning apart from the completion.
        let is_apart = |thought: &u64| {
            *thought > said
                || self.total == input.checked_add(said).and_then(|it| it.checked_add(*thought))
        };
        let output = said.saturating_add(reasoning.filter(is_apart).unwrap_or(0));
        // promptfoo also writes 0 where a provider gives no count.
        Some(Usage { input, output, reasoning: reasoning.filter(|it| *it > 0), ..Usage::default() })
    }
}

impl Written {
    fn digested(mut self, reading: &Reading, columns: &Mutex<Columns>) -> Result<Row, Diagnostic> {
        let names = || [&self.provider, &self.prompt].map(|it| it.name().to_owned());
        columns
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(self.prompt_idx)
            .or_insert_with(names);
        let is_cached = self.response.as_ref().is_some_and(|it| it.cached == Some(true));
        let reply = reading.keep(&self.take_reply())?;
        let grading = self.grading_result.as_ref();
        let reason = grading.and_then(|grading| grading.reason.as_deref()).unwrap_or_default();
        let grade = score::grade(self.success.into(), None, reason)?;
        let is_graded = !grading.is_some_and(Grading::is_void);
        let metrics =
            self.named_scores.into_iter().flatten().chain([(OVERALL.to_owned(), self.score)]);
        let Test { description, vars, assert, threshold } = self.test_case;
        let vars = self.vars.filter(|_| vars.is_null()).unwrap_or(vars);
        let key = match assert.as_array().map(Vec::as_slice) {
            Some([only]) => format!("{} {}", text_of(&only["type"]), text_of(&only["value"])),
            _ => String::new(),
        };
        Ok(Row {
            prompt_idx: self.prompt_idx,
            test_idx: self.test_idx,
            repeat_index: self.repeat_index,
            description: description.map(Box::from),
            content: json::digest(json!([vars, assert, threshold])),
            prompt: self.prompt.raw.map(|raw| reading.keep_prompt(&asked(&raw))).transpose()?,
            inputs: reading.inputs(&vars).into(),
            vars: json::digest(vars),
            key: key.into(),
            reply,
            is_cached,
            grade: is_graded.then(|| reading.grades.shared(grade)),
            metrics: metrics.filter(|_| reading.selector.get("metric").is_some()).collect(),
        })
    }

    fn take_reply(&mut self) -> Reply {
        let response = self.response.take().unwrap_or_default();
        // `error` also holds the message of an assertion that failed.
        let never_graded = self.error.is_some() && self.grading_result.is_none();
        if self.failure_reason == Some(ERROR) || never_graded || !response.error.is_null() {
            let error = self.error.take().unwrap_or_else(|| text_of(&response.error));
            return Reply::failed(Outcome::Error, error);
        }
        let outcome =
            response.finish_reason.as_deref().and_then(Outcome::of_stop_reason).unwrap_or_default();
        let reply = Reply { outcome, ..Reply::text(text_of(&response.output)) }.settled();
        // The figures of a cached reply are those of the look-up, not of the model.
        if response.cached == Some(true) {
            return reply;
        }
        let usage = response.token_usage.and_then(Tokens::usage);
        Reply {
            usage,
            reasoned: reply.reasoned.max(usage.and_then(|usage| usage.reasoning).map(|_| true)),
            cost_usd: score::dollars(self.cost),
            latency_ms: self.latency_ms.map(|ms| ms as u64),
            ..reply
        }
    }
}

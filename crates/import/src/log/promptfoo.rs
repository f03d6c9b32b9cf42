//! promptfoo's results: a row for each test, provider, prompt and repeat.

use std::collections::{BTreeMap, HashMap};

use pi_eval_core::{Diagnostic, Outcome, Reply, Usage};
use pi_eval_grader::Grade;
use pi_eval_runner::imported::{Logged, LoggedTask};
use serde::Deserialize;
use serde_json::{Value, json};

use super::selector::Selector;
use super::{Item, Log, Need, asked, score, texts_in};
use crate::json::{self, text_of};
use crate::problem::Place;
use crate::test_ids::test_ids;

/// The `failureReason` of a test that could not be run. An assertion that fails has 1.
const ERROR: u8 = 2;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Document {
    eval_id: Option<String>,
    results: Results,
}

#[derive(Deserialize)]
struct Results {
    results: Vec<Row>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Row {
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
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Grading {
    reason: Option<String>,
    metadata: Option<Value>,
    component_results: Option<Vec<Grading>>,
}

pub(super) fn document(text: &str, selector: &Selector, need: Need) -> Result<Log, Diagnostic> {
    let Document { eval_id, results } = json::parse(text)?;
    Ok(Log { run: eval_id, ..read(results.results, selector, need)? })
}

pub(super) fn rows(text: &str, selector: &Selector, need: Need) -> Result<Log, Diagnostic> {
    read(json::records(text, |row: Row| row)?, selector, need)
}

fn read(mut rows: Vec<Row>, selector: &Selector, need: Need) -> Result<Log, Diagnostic> {
    selector.allow(&["provider", "prompt", "metric"])?;
    let mut log = Log::new("promptfoo");
    if rows.is_empty() {
        return Ok(log);
    }
    rows.sort_by_key(|row| (row.prompt_idx, row.test_idx));
    keep_one_column(&mut rows, selector)?;
    log.column = format!(", column {}", rows[0].prompt_idx + 1);
    log.state("model", rows[0].provider.name());
    log.state("prompt", rows[0].prompt.name());
    let metric = selector.get("metric").filter(|_| need == Need::Scores);
    let metric = metric.map(|_| selector.pick("metric", &metrics(&rows)).cloned()).transpose()?;
    if let Some(metric) = &metric {
        log.scoring.clone_from(metric);
        log.state("scorer", &**metric);
    }
    let places = places(&rows);
    for (mut row, (id, rep, content)) in rows.into_iter().zip(places) {
        log.cached |= row.response.as_ref().is_some_and(|response| response.cached == Some(true));
        let grade =
            row.grade(metric.as_deref()).map_err(|fault| fault.within(format!("test {id}")))?;
        let task = LoggedTask {
            id,
            prompt: row.prompt.raw.as_deref().map(asked),
            inputs: texts_in(row.vars()),
            replies: vec![Logged { rep, reply: row.take_reply(), grade }],
        };
        let key = match row.test_case.assert.as_array().map(Vec::as_slice) {
            Some([only]) => format!("{} {}", text_of(&only["type"]), text_of(&only["value"])),
            _ => String::new(),
        };
        log.add(Item { task, key, content: Some(content) })?;
    }
    Ok(log)
}

/// A column is one provider with one prompt. Two providers may have one name, and differ in config.
fn keep_one_column(rows: &mut Vec<Row>, selector: &Selector) -> Result<(), Diagnostic> {
    let mut seen = HashMap::new();
    let columns = rows.chunk_by(|a, b| a.prompt_idx == b.prompt_idx).map(|column| {
        let (provider, prompt) = (column[0].provider.name(), column[0].prompt.name());
        let provider = match *seen.entry((provider, prompt)).and_modify(|n| *n += 1).or_insert(1) {
            1 => provider.to_owned(),
            namesake => format!("{provider} ({namesake})"),
        };
        (column[0].prompt_idx, [provider, prompt.to_owned()])
    });
    let mut columns = Vec::from_iter(columns);
    for (part, key) in ["provider", "prompt"].into_iter().enumerate() {
        let options = super::distinct(columns.iter().map(|(_, names)| &names[part]));
        let chosen = selector.pick(key, &options)?;
        columns.retain(|(_, names)| names[part] == *chosen);
    }
    rows.retain(|row| row.prompt_idx == columns[0].0);
    Ok(())
}

fn metrics(rows: &[Row]) -> Vec<String> {
    let named = rows.iter().flat_map(|row| row.named_scores.iter().flat_map(BTreeMap::keys));
    let overall = "score".to_owned();
    super::distinct(named.chain([&overall]))
}

/// Each row's task id, repetition and content. Every repeat has a `testIdx` of its own, so rows are
/// grouped by what they ask.
fn places(rows: &[Row]) -> Vec<(String, usize, blake3::Hash)> {
    let content = |row: &Row| {
        json::digest(json!([row.vars(), row.test_case.assert, row.test_case.threshold]))
    };
    let tests =
        Vec::from_iter(rows.iter().map(|row| (row.test_case.description.as_deref(), content(row))));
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
        slots.push((tasks.insert_full((test, copy), (test.0, row.vars())).0, rep, test.1));
    }
    let ids = test_ids(&Vec::from_iter(tasks.into_values()));
    slots.into_iter().map(|(task, rep, content)| (ids[task].clone(), rep, content)).collect()
}

impl Labelled {
    fn name(&self) -> &str {
        let label = self.label.as_deref().filter(|label| !label.is_empty());
        label.or(self.id.as_deref()).unwrap_or_default()
    }
}

impl Grading {
    /// Whether a model that was to judge the reply failed, which promptfoo counts against the reply.
    fn judge_failed(&self) -> bool {
        self.metadata.as_ref().is_some_and(|metadata| metadata["graderError"] == true)
            || self.component_results.iter().flatten().any(Self::judge_failed)
    }
}

impl Row {
    fn vars(&self) -> &Value {
        self.vars.as_ref().filter(|_| self.test_case.vars.is_null()).unwrap_or(&self.test_case.vars)
    }

    fn grade(&self, metric: Option<&str>) -> Result<Option<Grade>, Diagnostic> {
        let grading = self.grading_result.as_ref();
        let value = match metric {
            _ if grading.is_some_and(Grading::judge_failed) => None,
            None => Some(self.success.into()),
            Some(name) => match self.named_scores.as_ref().and_then(|scores| scores.get(name)) {
                Some(value) => *value,
                None => self.score.filter(|_| name == "score"),
            },
        };
        let reason = grading.and_then(|grading| grading.reason.as_deref()).unwrap_or_default();
        value.map(|value| score::grade(value, None, reason)).transpose()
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
        let counts = response.token_usage.and_then(|tokens| tokens.prompt.zip(tokens.completion));
        let usage = counts.filter(|counts| *counts != (0, 0));
        Reply {
            usage: usage.map(|(input, output)| Usage { input, output, ..Usage::default() }),
            cost_usd: score::dollars(self.cost),
            latency_ms: self.latency_ms.map(|ms| ms as u64),
            ..reply
        }
    }
}

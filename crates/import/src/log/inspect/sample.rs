//! One task in one epoch.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;

use indexmap::IndexMap;
use pi_eval_core::grade::excerpt;
use pi_eval_core::{Diagnostic, Outcome, Reply, ToolCall, Usage};
use pi_eval_runner::imported::{Logged, LoggedTask};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::json::{digest, text_of};
use crate::log::{Item, Reading, last_turn, message_text, score};
use crate::problem::{Place, problem};

/// The reasons for a score that say nothing about the reply.
const UNSCORED: [&str; 3] = ["grader_failed", "scoring_failed", "excluded"];

#[derive(Deserialize)]
pub(super) struct Sample {
    id: Value,
    epoch: NonZeroUsize,
    input: Value,
    #[serde(default)]
    choices: Value,
    #[serde(default)]
    target: Value,
    #[serde(default)]
    messages: Vec<Message>,
    output: Option<Output>,
    scores: Option<IndexMap<String, WrittenScore>>,
    #[serde(default)]
    model_usage: BTreeMap<String, Tokens>,
    model_fallbacks: Option<Vec<Fallback>>,
    error: Option<Value>,
    limit: Option<Value>,
    invalidation: Option<Value>,
    working_time: Option<f64>,
}

#[derive(Deserialize)]
struct Message {
    role: String,
    tool_calls: Option<Vec<Value>>,
    tool_call_id: Option<String>,
    error: Option<Value>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Output {
    choices: Vec<Choice>,
    completion: Option<String>,
    usage: Option<Tokens>,
    error: Option<String>,
    fallback: Option<Fallback>,
}

/// A call that another model served.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Fallback {
    model: String,
    fallback_model: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Choice {
    message: Value,
    stop_reason: Option<String>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
struct Tokens {
    input_tokens: u64,
    output_tokens: u64,
    input_tokens_cache_read: Option<u64>,
    input_tokens_cache_write: Option<u64>,
    reasoning_tokens: Option<u64>,
    total_cost: Option<f64>,
}

#[derive(Deserialize)]
struct WrittenScore {
    #[serde(default)]
    value: Value,
    answer: Option<String>,
    reason: Option<String>,
}

/// A sample, less all that is not needed, before a scorer is chosen.
pub(super) struct Digested {
    item: Item,
    pub logged: Logged,
    pub scores: Box<[Score]>,
}

pub(super) struct Score {
    /// The scorer's, and for one with several values `.KEY` after it.
    pub name: String,
    /// Null where there is no score.
    value: Value,
    answer: Option<String>,
}

impl Sample {
    pub fn digested(mut self, model: &str, reading: &Reading) -> Result<Digested, Diagnostic> {
        let reply = reading.keep(&self.take_reply(model))?;
        let logged = Logged { rep: self.epoch.get() - 1, reply, grade: None };
        let prompt = last_turn(&self.input).unwrap_or_else(|| text_of(&self.input));
        // Messages get new ids in every run.
        for message in self.input.as_array_mut().into_iter().flatten() {
            *message = json!([message["role"], message["content"]]);
        }
        let key = match &self.target {
            Value::Array(targets) => Vec::from_iter(targets.iter().map(text_of)).join(", "),
            target => text_of(target),
        };
        let item = Item {
            task: LoggedTask { id: text_of(&self.id), ..LoggedTask::default() },
            prompt: Some(reading.keep_prompt(&prompt)?),
            content: Some(digest(json!([self.input, self.choices, key]))),
            key,
        };
        Ok(Digested {
            item,
            logged,
            scores: self.scores.into_iter().flatten().flat_map(scores).collect(),
        })
    }

    fn take_reply(&mut self, model: &str) -> Reply {
        let Output { choices, completion, usage, error, fallback } =
            self.output.take().unwrap_or_default();
        let choice = choices.first();
        let text = completion.filter(|text| !text.is_empty());
        let text = text.or_else(|| choice.map(|choice| message_text(&choice.message["content"])));
        // The sample's list also has a judge's.
        let mut earlier = self.model_fallbacks.iter().flatten();
        let is_ours = |it: &&Fallback| it.model.rsplit('/').next() == model.rsplit('/').next();
        let (outcome, error) = match fallback.as_ref().or_else(|| earlier.find(is_ours)) {
            Some(it) => (
                Outcome::Error,
                Some(format!("{} answered in place of {model}", it.fallback_model)),
            ),
            None => self.ending(choice, error),
        };
        // The sample's total also has what a judge used, so it serves only for several turns.
        let turns = self.messages.iter().filter(|message| message.role == "assistant").count();
        let total = self.model_usage.get(model).copied();
        let tokens = if turns > 1 { total.or(usage) } else { usage.or(total) };
        let reply = Reply {
            outcome,
            error,
            tool_calls: Some(self.tool_calls()),
            usage: tokens.map(Tokens::usage),
            cost_usd: score::dollars(tokens.and_then(|tokens| tokens.total_cost)),
            latency_ms: self.working_time.map(|seconds| (seconds * 1000.0) as u64),
            ..Reply::text(text.unwrap_or_default())
        };
        // A solver that never calls the model has no reply, which is not an empty one.
        if choice.is_some() { reply.settled() } else { reply }
    }

    fn ending(&self, choice: Option<&Choice>, error: Option<String>) -> (Outcome, Option<String>) {
        let stop = choice.and_then(|choice| choice.stop_reason.as_deref());
        let limit = self.limit.as_ref().map(|limit| text_of(&limit["type"]));
        let stopped =
            limit.as_ref().map(|limit| format!("Inspect's {limit} limit ended the sample"));
        match (&self.error, limit.as_deref(), stop) {
            (Some(error), ..) => {
                (Outcome::Error, Some(text_of(error.get("message").unwrap_or(error))))
            }
            _ if self.invalidation.is_some() => {
                (Outcome::Error, Some("the sample was invalidated".to_owned()))
            }
            (_, Some("time" | "working"), _) => (Outcome::Timeout, stopped),
            (_, Some("operator"), _) => (Outcome::Error, stopped),
            (_, Some(_), _) | (.., Some("max_tokens" | "model_length" | "length")) => {
                (Outcome::Truncated, stopped)
            }
            (.., Some("content_filter")) => (Outcome::Filtered, None),
            _ if error.is_some() => (Outcome::Error, error),
            _ => (Outcome::Answered, None),
        }
    }

    fn tool_calls(&self) -> Vec<ToolCall> {
        let failures = self.messages.iter().filter_map(|message| {
            Some((message.tool_call_id.as_deref()?, message.error.as_ref()?))
        });
        let failures = BTreeMap::from_iter(failures);
        let call = |call: &Value| {
            let failure = call["id"].as_str().and_then(|id| failures.get(id));
            ToolCall {
                name: text_of(&call["function"]),
                arguments: call["arguments"].clone(),
                error: failure.map(|error| text_of(&error["message"])),
            }
        };
        self.messages
            .iter()
            .flat_map(|message| message.tool_calls.iter().flatten())
            .map(call)
            .collect()
    }
}

impl Tokens {
    fn usage(self) -> Usage {
        Usage {
            input: self.input_tokens,
            cache_read: self.input_tokens_cache_read.unwrap_or(0),
            cache_write: self.input_tokens_cache_write.unwrap_or(0),
            output: self.output_tokens,
            reasoning: self.reasoning_tokens,
            ..Usage::default()
        }
    }
}

fn scores((name, written): (String, WrittenScore)) -> Vec<Score> {
    let is_scored = written.reason.is_none_or(|reason| !UNSCORED.contains(&&*reason));
    let score = |name, value| Score {
        name,
        value: if is_scored { value } else { Value::Null },
        answer: written.answer.as_deref().map(excerpt),
    };
    match written.value {
        Value::Object(values) => {
            values.into_iter().map(|(key, value)| score(format!("{name}.{key}"), value)).collect()
        }
        value => vec![score(name, value)],
    }
}

impl Digested {
    pub fn into_item(self, scorer: Option<&String>, reading: &Reading) -> Result<Item, Diagnostic> {
        let Self { mut item, mut logged, scores } = self;
        let chosen =
            scores.iter().find(|score| Some(&score.name) == scorer && !score.value.is_null());
        if let Some(Score { name, value, answer }) = chosen {
            let detail = format!("{name} gave {}", text_of(value));
            let grade =
                numeric(value).and_then(|value| score::grade(value, answer.as_deref(), &detail));
            let place =
                |fault: Diagnostic| fault.within(format!("{name} of sample {}", item.task.id));
            logged.grade = Some(reading.grades.shared(grade.map_err(place)?));
        }
        item.task.replies = vec![logged];
        Ok(item)
    }
}

/// A score as Inspect's own metrics read it, except that they count one they cannot read as 0.
fn numeric(value: &Value) -> Result<f64, Diagnostic> {
    let named = |text: &str| match (text, &*text.to_lowercase()) {
        ("C", _) | (_, "yes" | "true") => Some(1.0),
        ("P", _) => Some(0.5),
        ("I" | "N", _) | (_, "no" | "false") => Some(0.0),
        _ => text.parse().ok(),
    };
    score::number(value).or_else(|| named(value.as_str()?)).ok_or_else(|| {
        let remedy = "select another scorer, or add --suite to grade the replies";
        problem(format!("{value} is not a score"), remedy)
    })
}

//! `ANSWERS.meta.json`: how a recording was made. The original pi-eval's format, with additions.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use pi_eval_core::evidence::Resolved;
use pi_eval_core::file::read_text;
use pi_eval_core::{Diagnostic, FirstGrade, LoadError, Outcome, Reply, Thinking, Turn, Usage};
use rust_decimal::Decimal;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;

use crate::digest::Digest;

pub(super) const VERSION: u32 = 2;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Meta {
    pub recording_version: Option<u32>,
    /// The stored run that this was made from.
    pub run: Option<String>,
    pub model_requested: Option<String>,
    pub model: Option<String>,
    /// What identified the weights, on a server of the user's own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub weights: Option<serde_json::Value>,
    #[serde(deserialize_with = "level")]
    pub thinking_level: Option<Thinking>,
    pub tools_observed: Option<Vec<String>>,
    /// The settings that the run could not verify, and ran on trust.
    pub unverified: Vec<String>,
    pub settings: Resolved,
    #[serde(deserialize_with = "listed_or_by_id")]
    pub tasks: Vec<TaskMeta>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct TaskMeta {
    pub id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prompt: Option<Digest>,
    /// The same with the columns that the config added, if it added any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub with_columns: Option<Digest>,
    /// As in a reply. For a diff, it holds no grades.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub redacted: Option<Vec<FirstGrade>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ok: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outcome: Option<Outcome>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stop_reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub latency_ms: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<MetaUsage>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub turns: Vec<Turn>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub out_of_turns: bool,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct MetaUsage {
    #[serde(skip_serializing_if = "Option::is_none")]
    input: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    output: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reasoning: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cost_usd: Option<Decimal>,
}

/// A word that names no level, such as `default`, is no evidence of one.
fn level<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Thinking>, D::Error> {
    let word = Option::<String>::deserialize(from)?;
    Ok(word
        .and_then(|word| if word == "none" { Some(Thinking::Off) } else { Thinking::named(&word) }))
}

fn listed_or_by_id<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<TaskMeta>, D::Error> {
    let json = <&RawValue>::deserialize(from)?.get();
    let keyed = |tasks: BTreeMap<String, TaskMeta>| {
        tasks.into_iter().map(|(id, task)| TaskMeta { id, ..task }).collect()
    };
    let tasks = if json.starts_with('{') {
        serde_json::from_str(json).map(keyed)
    } else {
        serde_json::from_str(json)
    };
    tasks.map_err(|error| serde::de::Error::custom(format_args!("in `tasks`, {error} of it")))
}

impl Meta {
    pub fn path_for(answers: &Path) -> PathBuf {
        answers.with_added_extension("meta.json")
    }

    /// The model and the thinking level, as settings.
    pub fn stated(&self) -> impl Iterator<Item = (String, serde_json::Value)> {
        let level = self.thinking_level.map(Thinking::as_str);
        [("model", self.model.as_deref()), ("thinking", level)]
            .into_iter()
            .filter_map(|(setting, value)| Some((setting.to_owned(), value?.into())))
    }

    /// The file beside `answers`; an empty record if there is none.
    pub fn load(answers: &Path) -> Result<Self, LoadError> {
        let path = Self::path_for(answers);
        if !path.exists() {
            return Ok(Self::default());
        }
        let error = |line, message: String, remedy| {
            LoadError::from(Diagnostic {
                line,
                ..Diagnostic::new("config", message, remedy).in_file(path.display())
            })
        };
        let meta: Self = serde_json::from_str(&read_text(&path)?).map_err(|e| {
            error(Some(e.line()), e.to_string(), "correct the file, or remove it: it is optional")
        })?;
        match meta.recording_version {
            Some(version) if version > VERSION => {
                Err(error(None, format!("this is recording version {version}"), "upgrade pi-eval"))
            }
            _ => Ok(meta),
        }
    }
}

impl TaskMeta {
    pub fn of(id: &str, [prompt, with_columns]: [Digest; 2], reply: &Reply) -> Self {
        let usage = MetaUsage {
            input: reply.usage.map(|usage| usage.total_input()),
            output: reply.usage.map(|usage| usage.output),
            reasoning: reply.usage.and_then(|usage| usage.reasoning),
            cost_usd: reply.cost_usd,
        };
        Self {
            id: id.to_owned(),
            prompt: Some(prompt),
            with_columns: Some(with_columns).filter(|digest| *digest != prompt),
            redacted: match &reply.work {
                Some(work) => work.redacted.then(Vec::new),
                None => reply.redacted.clone(),
            },
            ok: None,
            outcome: Some(reply.outcome),
            stop_reason: reply.stop_reason.clone(),
            error: reply.error.clone(),
            latency_ms: reply.latency_ms.map(|ms| ms as f64),
            usage: Some(usage),
            turns: reply.turns.clone(),
            out_of_turns: reply.out_of_turns,
        }
    }

    /// Adds what is recorded here to a reply of which only the text was known.
    pub fn describe(&self, reply: &mut Reply) {
        reply.outcome = self.outcome();
        (reply.turns, reply.out_of_turns) = (self.turns.clone(), self.out_of_turns);
        match &mut reply.work {
            Some(work) => work.redacted = self.redacted.is_some(),
            None => reply.redacted.clone_from(&self.redacted),
        }
        reply.error = (!reply.outcome.is_final()).then(|| {
            let reason = self.stop_reason.as_deref().unwrap_or("a failure");
            self.error.clone().unwrap_or_else(|| format!("the recording ends with {reason}"))
        });
        reply.latency_ms = self.latency_ms.map(|ms| ms.round() as u64);
        let Some(usage) = &self.usage else { return };
        // The original writes binary floats, such as 0.0016120000000000002.
        // It also writes 0 for a model whose price it does not know.
        reply.cost_usd =
            usage.cost_usd.map(|cost| cost.round_dp(14)).filter(|cost| !cost.is_zero());
        reply.reasoned = usage.reasoning.map(|tokens| tokens > 0);
        reply.usage = usage.input.zip(usage.output).map(|(input, output)| Usage {
            input,
            output,
            reasoning: usage.reasoning,
            ..Usage::default()
        });
    }

    fn outcome(&self) -> Outcome {
        let stop =
            self.stop_reason.as_deref().map_or(Some(Outcome::Answered), Outcome::of_stop_reason);
        self.outcome.unwrap_or(match stop {
            Some(Outcome::Answered) if self.ok == Some(false) || self.error.is_some() => {
                Outcome::Error
            }
            stop => stop.unwrap_or(Outcome::Error),
        })
    }
}

//! Other harnesses' logs.

mod argument;
mod detect;
mod inspect;
mod lm_eval;
mod original;
mod promptfoo;
mod score;
mod selector;
mod side;
mod source;

use std::collections::HashSet;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use pi_eval_core::evidence::Resolved;
use pi_eval_core::secrets;
use pi_eval_core::{Diagnostic, Reply};
use pi_eval_runner::MAX_REPS;
use pi_eval_runner::imported::{LoggedTask, Spool, Spooled};
use serde_json::Value;

pub use self::argument::Logs;
use self::selector::Selector;
pub use self::side::own_scores;
use crate::problem::problem;

/// What a log is read for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Need {
    /// Its own scores, so one scorer must be chosen.
    Scores,
    /// Its replies, to be graded again.
    Replies,
}

/// How the files of one side are read.
struct Reading<'a> {
    selector: &'a Selector,
    need: Need,
    spool: Arc<Spool>,
    grades: score::Grades,
}

impl Reading<'_> {
    /// Puts a reply out of memory.
    fn keep(&self, reply: &Reply) -> Result<Spooled, Diagnostic> {
        self.spool.add(reply).map_err(no_room)
    }

    /// The same for a prompt, which a log may repeat for every side and repetition.
    fn keep_prompt(&self, prompt: &str) -> Result<Spooled, Diagnostic> {
        self.spool.add_text(prompt).map_err(no_room)
    }

    /// The texts that a prompt was made from, if a suite's prompts are to be sought among them.
    fn inputs(&self, fields: &Value) -> Vec<String> {
        let fields = fields.as_object().filter(|_| self.need == Need::Replies);
        let values = fields.into_iter().flat_map(|fields| fields.values());
        values.filter_map(Value::as_str).map(str::to_owned).collect()
    }
}

/// Whether repetitions of one config must agree on a setting with this name.
fn shapes_replies(name: &str) -> bool {
    const OTHERS: &str = "seed max_connections adaptive_connections num_concurrent max_retries \
        maxRetries timeout attempt_timeout stream_idle_timeout batch batch_size max_batch_size cache \
        cache_prompt extra_headers headers logprobs top_logprobs prompt_logprobs fail_on_refusal \
        fallback_models base_url apiBaseUrl apiHost apiKeyEnvar basePath device gpu_memory_utilization";
    !OTHERS.split(' ').any(|other| other == name) && !secrets::names_a_secret(name)
}

fn no_room(error: std::io::Error) -> Diagnostic {
    let message = format!("cannot keep its replies in a temporary file: {error}");
    problem(message, "set TMPDIR to a folder with room for them")
}

/// One model's results in one file.
#[derive(Default)]
struct Log {
    harness: &'static str,
    settings: Resolved,
    /// All that is known of how its scores were given. Scores are comparable only if this is equal.
    scoring: String,
    /// The harness's own id for the run.
    run: Option<String>,
    /// Tells it from the other results in its file.
    column: String,
    /// Whether a setting that it does not state was left unset, rather than not logged.
    states_all: bool,
    /// Whether some replies came from the harness's cache.
    cached: bool,
    /// By id.
    items: IndexMap<String, Item>,
}

/// A task, and what tells whether another log has the same one.
#[derive(Default)]
struct Item {
    /// With no prompt, until one is needed.
    task: LoggedTask,
    prompt: Option<Spooled>,
    /// The expected answer, for a reader.
    key: String,
    /// Covers the question and its key, but not the template around them, which is often what is
    /// being compared. `None` for a task that was planned and never run.
    content: Option<blake3::Hash>,
}

impl Log {
    fn new(harness: &'static str) -> Self {
        Self { harness, ..Self::default() }
    }

    /// Notes a setting, unless it is null.
    fn state(&mut self, setting: &str, value: impl Into<Value>) {
        let mut value = value.into();
        secrets::mask(&mut value);
        self.settings.extend((!value.is_null()).then(|| (setting.to_owned(), value)));
    }

    /// Notes those of a model's arguments that shape its replies, as one setting.
    fn state_arguments(&mut self, setting: &str, arguments: &Value) {
        // lm-eval also takes them as `name=value,name=value`.
        let typed = arguments.as_str().into_iter().flat_map(|text| text.split(','));
        let typed = typed.filter_map(|pair| pair.split_once('='));
        let typed = typed.map(|(name, value)| (name.trim().to_owned(), value.trim().into()));
        let all = arguments.as_object().into_iter().flat_map(Clone::clone).chain(typed);
        let kept = all.filter(|(name, value)| !value.is_null() && shapes_replies(name));
        self.state(setting, Value::from_iter(kept));
    }

    /// Adds a task, or more replies to one.
    fn add(&mut self, item: Item) -> Result<(), Diagnostic> {
        if item.task.replies.iter().any(|logged| logged.rep >= MAX_REPS) {
            return Err(Diagnostic::too_large(MAX_REPS, "repetitions"));
        }
        let Some(known) = self.items.get_mut(&item.task.id).filter(|known| known.content.is_some())
        else {
            self.items.insert(item.task.id.clone(), item);
            return Ok(());
        };
        let taken = HashSet::<_>::from_iter(known.task.replies.iter().map(|logged| logged.rep));
        if item.task.replies.iter().any(|logged| taken.contains(&logged.rep)) {
            let message = format!("task {} is in it twice", item.task.id);
            return Err(problem(message, "keep each run, and each benchmark, in its own file"));
        }
        known.task.replies.reserve_exact(item.task.replies.len());
        known.task.replies.extend(item.task.replies);
        Ok(())
    }

    fn reps(&self) -> usize {
        let replies = self.items.values().flat_map(|item| &item.task.replies);
        replies.map(|logged| logged.rep + 1).max().unwrap_or(0)
    }
}

/// Each name once, in order.
fn distinct<'a>(names: impl Iterator<Item = &'a String>) -> Vec<String> {
    IndexSet::<_>::from_iter(names).into_iter().cloned().collect()
}

/// The text of a message: a string, or the text parts of a list.
fn message_text(content: &Value) -> String {
    match content {
        Value::Array(parts) => {
            Vec::from_iter(parts.iter().filter_map(|part| part["text"].as_str())).join("\n")
        }
        other => crate::json::text_of(other),
    }
}

/// The user's last turn, if this is a list of messages.
fn last_turn(messages: &Value) -> Option<String> {
    let turn = messages.as_array()?.iter().rfind(|message| message["role"] == "user")?;
    Some(message_text(&turn["content"]))
}

/// What a prompt asks. Harnesses log a conversation as JSON in a string.
fn asked(prompt: &str) -> String {
    let messages = serde_json::from_str(prompt).ok();
    messages.as_ref().and_then(last_turn).unwrap_or_else(|| prompt.to_owned())
}

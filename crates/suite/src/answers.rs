//! Files of recorded replies.

use std::path::Path;

use indexmap::IndexMap;
use indexmap::map::Entry;
use pi_eval_core::file::read_bytes;
use pi_eval_core::text::{excerpt, quoted, slug};
use pi_eval_core::{Diagnostic, LoadError, Outcome, Passage};
use pi_eval_grader::{Response, ToolCall};

use crate::format::table::Headings;
use crate::format::{Contents, Format, Layout, json};
use crate::limits::MAX_COLUMNS;
use crate::node::{Data, Node, distinct_keys};

pub(crate) const ID_KEYS: &[&str] = &["id", "task_id", "question_id", "task"];
/// In order of precedence: beside a `response`, an `answer` is the key.
const REPLY_KEYS: &[&[&str]] = &[
    &[
        "reply",
        "response",
        "completion",
        "prediction",
        "model_output",
        "model_answer",
        "model_response",
        "generated_text",
        "generation",
    ],
    &["output"],
    &["answer", "text", "content"],
];
/// Words in the name of a column that may hold the reply, unless it also has one of `MEASURES`.
const REPLY_WORDS: &[&str] = &["reply", "response", "completion", "pred", "generat", "output"];
const MEASURES: &[&str] =
    &["token", "time", "_ms", "_id", "len", "count", "format", "cost", "config", "_at"];
const STOP_KEYS: &[&str] =
    &["finish_reason", "finishreason", "stop_reason", "stopreason", "done_reason"];
const ERROR_KEYS: &[&str] = &["error", "errors", "error_message", "errormessage", "exception"];
const NO_ERRORS: &[&str] = &["", "-", "false", "no", "none", "null", "n/a", "ok"];
const SURVEYED_ROWS: usize = 100;
const SHAPES: &str = "write {\"task-id\": \"reply\", ...}, or rows with an `id` and an `answer`";

/// One recorded reply.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Answer {
    /// What the model wrote.
    pub text: String,
    /// The tools that it called, if they were recorded.
    pub tool_calls: Option<Vec<ToolCall>>,
    /// What its application retrieved, if that was recorded.
    pub passages: Option<Vec<Passage>>,
}

impl Answer {
    /// The reply as a grader takes it.
    pub fn response(&self) -> Response<'_> {
        let (tool_calls, passages) = (self.tool_calls.as_deref(), self.passages.as_deref());
        Response { tool_calls, passages, ..Response::text(&self.text) }
    }

    pub(crate) fn saying(text: String) -> Answer {
        Answer { text, ..Answer::default() }
    }

    pub(crate) fn new(
        text: Option<&Node>,
        calls: Option<&Node>,
        retrieved: Option<&Node>,
    ) -> Result<Answer, Diagnostic> {
        let text = text.map_or(Ok(""), |text| text.text("text"))?.to_owned();
        let passages = retrieved.and_then(passages);
        Ok(Answer { text, tool_calls: calls.map(tool_calls).transpose()?, passages })
    }
}

/// A column of that name may hold something else, and a grader that needs passages then says so.
fn passages(list: &Node) -> Option<Vec<Passage>> {
    match list.scalar() {
        Some(cell) => serde_json::from_str(cell).ok(),
        None => serde_json::from_value(list.json()).ok(),
    }
}

fn tool_calls(list: &Node) -> Result<Vec<ToolCall>, Diagnostic> {
    if let Some(cell) = list.scalar() {
        return tool_calls(&json::container(cell, list.line)?);
    }
    let call = |item: &Node| {
        serde_json::from_value(item.get("function").unwrap_or(item).json()).map_err(|error| {
            let remedy = "write each call as {\"name\": \"search\", \"arguments\": {}}";
            Diagnostic::new(
                "type",
                format!("a tool call cannot be read: {}", excerpt(&error.to_string())),
                remedy,
            )
            .at(item.line)
        })
    };
    list.items().iter().map(call).collect()
}

/// Replies by task id. A null, an empty cell, or a reply marked as failed, cut short or withheld is no reply.
#[derive(Clone, Debug, Default)]
pub struct Answers {
    by_id: IndexMap<String, Option<Answer>>,
    replies: usize,
}

impl Answers {
    /// Reads an object of ids and replies, or rows with an id and a reply, in any format that a suite may have.
    pub fn load(path: &Path) -> Result<Answers, LoadError> {
        let bytes = read_bytes(path).map_err(|fault| fault.in_file(path.display()))?;
        Answers::from_bytes(path, &bytes)
    }

    /// Reads `bytes` as if they were the file at `path`.
    pub fn from_bytes(path: &Path, bytes: &[u8]) -> Result<Answers, LoadError> {
        let file = path.display().to_string();
        let is_known = |slug: &str| {
            ID_KEYS.contains(&slug) || REPLY_KEYS.iter().any(|tier| tier.contains(&slug))
        };
        let headings =
            Headings { is_known: &is_known, remedy: "head the columns `id` and `answer`" };
        let (mut answers, mut problems) = (Answers::default(), Vec::new());
        let add = |contents: Contents| problems.extend(answers.add(contents, &file));
        Format::read(path, bytes, &headings, add).map_err(|fault| fault.in_file(&file))?;
        if problems.is_empty() && answers.by_id.is_empty() {
            return Err(Diagnostic::new("empty", "the file has no answers", SHAPES)
                .in_file(&file)
                .into());
        }
        if problems.is_empty() { Ok(answers) } else { Err(LoadError { problems }) }
    }

    /// The reply to a task.
    pub fn get(&self, id: &str) -> Option<&Answer> {
        self.by_id.get(id)?.as_ref()
    }

    /// The number of replies.
    pub fn len(&self) -> usize {
        self.replies
    }

    /// Whether there are no replies.
    pub fn is_empty(&self) -> bool {
        self.replies == 0
    }

    fn add(&mut self, contents: Contents, file: &str) -> Vec<Diagnostic> {
        let file = contents.label(file);
        let Contents { nodes, mut faults, layout, .. } = contents;
        let nodes = unlisted(nodes);
        let reply_keys =
            REPLY_KEYS.iter().find(|tier| nodes.iter().any(|node| !under(node, tier).is_empty()));
        let has_calls = nodes.iter().any(|node| !under(node, &["tool_calls"]).is_empty());
        let has_replies = reply_keys.is_some() || has_calls;
        let has_ids = nodes.iter().any(|node| !under(node, ID_KEYS).is_empty());
        // A lone map with an `id` and no reply is the answer to a task named `id`.
        let are_rows = layout != Layout::Documents || (has_ids && (has_replies || nodes.len() > 1));
        if let Some(first) = nodes.first().filter(|_| are_rows && !has_replies) {
            return vec![no_reply_key(first).in_file(&file)];
        }
        let relies_on_answer = are_rows && reply_keys == REPLY_KEYS.last();
        if let Some(fault) = nodes
            .iter()
            .take_while(|_| relies_on_answer)
            .take(SURVEYED_ROWS)
            .find_map(rival_of_answer)
        {
            return vec![fault.in_file(&file)];
        }
        // Beside a `response`, an `answer` is the key. Only keys that never meet in a row all mean the reply.
        let lacks_reply = |node| under(node, reply_keys.copied().unwrap_or_default()).is_empty();
        let are_alternatives = are_rows
            && nodes.iter().any(lacks_reply)
            && nodes.iter().all(|node| tiers(node).count() < 2);
        for node in nodes {
            let line = node.line;
            if are_rows {
                let keys = if are_alternatives { tiers(&node).next() } else { reply_keys };
                let row = row(&node, keys.copied().unwrap_or_default());
                faults.extend(
                    row.and_then(|(id, answer)| self.insert(id, answer))
                        .err()
                        .map(|fault| fault.at(line)),
                );
            } else {
                self.add_by_id(node, &mut faults);
            }
        }
        faults.into_iter().filter(Diagnostic::is_error).map(|fault| fault.in_file(&file)).collect()
    }

    fn add_by_id(&mut self, node: Node, faults: &mut Vec<Diagnostic>) {
        let Data::Map(entries) = node.data else {
            return faults.push(node.mistyped("answers", "maps", SHAPES));
        };
        self.by_id.reserve(entries.len());
        for (id, value) in entries {
            let line = value.line;
            let inserted = keyed(&id, value).and_then(|answer| self.insert(&id, answer));
            faults.extend(inserted.err().map(|fault| fault.at(line)));
        }
    }

    fn insert(&mut self, id: &str, answer: Option<Answer>) -> Result<(), Diagnostic> {
        let Entry::Vacant(slot) = self.by_id.entry(id.trim().to_owned()) else {
            let message = format!("`{}` has a second answer", excerpt(id));
            return Err(Diagnostic::new(
                "duplicate-id",
                message,
                "keep one, or put each repetition in its own file",
            ));
        };
        self.replies += usize::from(answer.is_some());
        slot.insert(answer);
        Ok(())
    }
}

/// The records of a file, whether or not one list holds them all.
pub(crate) fn unlisted(mut nodes: Vec<Node<'_>>) -> Vec<Node<'_>> {
    match &mut nodes[..] {
        [Node { data: Data::List(items), .. }] => std::mem::take(items),
        _ => nodes,
    }
}

/// The values, null included, under any of `keys` however they are spelled, in the order of `keys`.
pub(crate) fn under<'n, 'a>(node: &'n Node<'a>, keys: &[&str]) -> Vec<&'n Node<'a>> {
    // A row has few keys. A map with many has task ids for keys.
    let entries = node.entries().filter(|entries| entries.len() <= MAX_COLUMNS).unwrap_or_default();
    let ranked = entries.iter().filter_map(|(key, value)| {
        let key = slug(key);
        keys.iter().position(|known| *known == key).map(|rank| (rank, value))
    });
    let mut found: Vec<_> = ranked.collect();
    found.sort_by_key(|(rank, _)| *rank);
    found.into_iter().map(|(_, value)| value).collect()
}

/// The groups of reply keys of which this row has one.
fn tiers(node: &Node) -> impl Iterator<Item = &'static &'static [&'static str]> {
    REPLY_KEYS.iter().filter(|tier| !under(node, tier).is_empty())
}

/// Beside a column such as `llm_response`, `answer` is probably the key, and grading it would pass every task.
fn rival_of_answer(node: &Node) -> Option<Diagnostic> {
    under(node, &["answer"]).first()?;
    let (rival, _) = node.entries()?.iter().find(|(name, value)| {
        let has = |words: &[&str]| words.iter().any(|word| slug(name).contains(word));
        value.scalar().is_some() && has(REPLY_WORDS) && !has(MEASURES)
    })?;
    let message = format!("either `answer` or `{}` could be the model's reply", excerpt(rival));
    Some(Diagnostic::new("ambiguous", message, "name the model's reply `reply`").at(node.line))
}

fn no_reply_key(node: &Node) -> Diagnostic {
    let keys = node.entries().unwrap_or_default().iter().take(8).map(|(key, _)| &**key);
    let message = format!("none of {} holds a reply", quoted(keys));
    Diagnostic::new("missing", message, "name it `answer`, `reply`, `response` or `text`")
        .at(node.line)
}

fn row<'n>(node: &'n Node, reply_keys: &[&str]) -> Result<(&'n str, Option<Answer>), Diagnostic> {
    distinct_keys(node.map("an answer")?)?;
    let id = under(node, ID_KEYS)
        .first()
        .copied()
        .ok_or_else(|| Diagnostic::new("missing", "this answer has no `id`", SHAPES))?;
    Ok((id.text("id")?, reply(node, reply_keys)?))
}

fn reply(node: &Node, reply_keys: &[&str]) -> Result<Option<Answer>, Diagnostic> {
    let filled =
        |keys| under(node, keys).into_iter().filter(|value| !value.is_null()).collect::<Vec<_>>();
    if has_failed(node) {
        return Ok(None);
    }
    match (&filled(reply_keys)[..], filled(&["tool_calls"]).first().copied()) {
        ([], None) => Ok(None),
        ([_, _, ..], _) => {
            let message =
                format!("more than one of {} is given", quoted(reply_keys.iter().copied()));
            Err(Diagnostic::new("ambiguous", message, "name the model's reply `reply`"))
        }
        (text, calls) => Answer::new(text.first().copied(), calls, node.get("passages")).map(Some),
    }
}

/// Whether the row says that its call failed, or that its reply was cut short or withheld.
fn has_failed(node: &Node) -> bool {
    let is_unfinished = |stop: &&Node| {
        stop.scalar().and_then(Outcome::of_stop_reason).is_some_and(|it| it != Outcome::Answered)
    };
    let tells_of_one = |error: &&Node| match error.scalar().map(str::trim) {
        // A number is a measure of the answer, unless it is an HTTP status.
        Some(text) if text.parse::<f64>().is_ok() => {
            text.parse().is_ok_and(|it: u16| (400..600).contains(&it))
        }
        Some(text) => !NO_ERRORS.contains(&&*text.to_ascii_lowercase()),
        None => error
            .entries()
            .map_or(!error.is_null() && !error.items().is_empty(), |it| !it.is_empty()),
    };
    under(node, STOP_KEYS).iter().any(is_unfinished)
        || under(node, ERROR_KEYS).iter().any(tells_of_one)
}

/// The reply that stands under a task's id.
fn keyed(id: &str, value: Node) -> Result<Option<Answer>, Diagnostic> {
    match value.data {
        Data::Null => Ok(None),
        Data::Text(text) | Data::Bare(text) => Ok(Some(Answer::saying(text.into_owned()))),
        _ => match REPLY_KEYS.iter().find(|tier| !under(&value, tier).is_empty()) {
            None if has_failed(&value) => Ok(None),
            None if value.get("tool_calls").is_none() => {
                let remedy =
                    "write the reply as one string, or as {\"text\": ..., \"tool_calls\": [...]}";
                Err(value.mistyped(id, "a reply", remedy))
            }
            tier => reply(&value, tier.copied().unwrap_or_default()),
        },
    }
}

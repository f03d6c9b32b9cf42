//! Takes credentials out of replies and settings, and keeps the grade that a reply had with them.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use pi_eval_core::evidence::Resolved;
use pi_eval_core::secrets::{self, Scope};
use pi_eval_core::{FirstGrade, Outcome, Reply, ToolCall, Turn};
use pi_eval_grader::{Grade, Grader, GraderError, Response};
use pi_eval_suite::{Action, Task};
use serde_json::{Value, json};

/// Settings that are prose for the model, where "password: swordfish" may be the point of a task.
const PROSE: [&str; 3] = ["system", "template", "tools"];

/// Conceals replies to one suite. What the suite itself holds is no secret.
pub(crate) struct Concealer<'a> {
    tasks: &'a [Task],
    in_suite: Mutex<HashMap<String, bool>>,
}

impl<'a> Concealer<'a> {
    pub fn new(tasks: &'a [Task]) -> Self {
        Self { tasks, in_suite: Mutex::default() }
    }

    /// Conceals a reply, having graded it for the tasks that it `answers` if that changes it.
    pub fn conceal(&self, reply: &mut Reply, answers: impl IntoIterator<Item = usize>) {
        let Some(whole) = conceal(reply, &|value| self.is_in_suite(value)) else { return };
        let grade = |task: usize| {
            let grader = &self.tasks[task].grader;
            let Grade { passed, score, no_answer, .. } =
                grade_as_it_arrived(&whole, grader).ok()?;
            Some(FirstGrade { grader: digest(grader), passed, score, no_answer })
        };
        reply.redacted = whole
            .redacted
            .clone()
            .or_else(|| Some(answers.into_iter().filter_map(grade).collect()));
    }

    fn is_in_suite(&self, value: &str) -> bool {
        let quoted = json!(value).to_string();
        let holds = |task: &Task| {
            let examples = Vec::from_iter(task.gold.iter().chain(&task.decoys).map(|it| &it.text));
            let all = json!([
                task.system,
                task.messages,
                task.tools,
                task.followups,
                Vec::from_iter(task.actions.values().filter_map(Action::text)),
                task.grader.spec(),
                task.meta,
                examples
            ]);
            all.to_string().contains(&quoted[1..quoted.len() - 1])
        };
        let mut known = self.in_suite.lock().unwrap_or_else(PoisonError::into_inner);
        *known.entry(value.to_owned()).or_insert_with(|| self.tasks.iter().any(holds))
    }
}

/// The grade of this reply as it arrived. If that can no longer be had, it is an error, and so
/// never a wrong answer.
pub fn grade_as_it_arrived(reply: &Reply, grader: &Grader) -> Result<Grade, GraderError> {
    if reply.out_of_turns {
        return Ok(Grade::unanswered("still calling tools after `max_turns`"));
    }
    let (tool_calls, filtered) = (reply.tool_calls.as_deref(), reply.outcome == Outcome::Filtered);
    let passages = reply.passages.as_deref();
    let now = grader.grade(&Response { text: &reply.text, tool_calls, passages, filtered });
    if let Some(work) = &reply.work {
        return match now? {
            grade if !grade.passed && work.redacted => Err(GraderError::new(format!(
                "the value of a secret variable or login was taken out of the diff, and what is left fails: {}",
                grade.detail
            ))),
            grade => Ok(grade),
        };
    }
    let Some(grades) = &reply.redacted else { return now };
    let grader = digest(grader);
    let &FirstGrade { passed, score, no_answer, .. } =
        grades.iter().find(|grade| grade.grader == grader).ok_or_else(|| {
            GraderError::new(
                "a credential was taken out of this reply before this grader saw it; \
                     collect it again with --fresh",
            )
        })?;
    Ok(now.ok().filter(|now| (now.passed, now.score) == (passed, score)).unwrap_or_else(|| {
        let detail = "graded as it arrived, with a credential that is now taken out".to_owned();
        Grade { score, no_answer, ..Grade::new(passed, detail) }
    }))
}

/// Takes out every credential. If any was in what graders read, it returns the reply as it was.
pub(crate) fn conceal(reply: &mut Reply, is_public: &dyn Fn(&str) -> bool) -> Option<Reply> {
    conceal_labels(reply);
    reply.turns.iter_mut().for_each(|turn| clear_turn(turn, is_public));
    if let Some(work) = &mut reply.work {
        // A diff was redacted as it was made, in a way that lets it still apply.
        clear(&mut work.said, Scope::Reply, is_public);
        reply.passages = None;
        reply.tool_calls.iter_mut().flatten().for_each(|call| clear_call(call, is_public));
        return None;
    }
    let mut calls = reply.tool_calls.clone();
    calls.iter_mut().flatten().for_each(|call| clear_call(call, is_public));
    let mut passages = reply.passages.clone();
    let texts =
        passages.iter_mut().flatten().flat_map(|it| it.names.iter_mut().chain([&mut it.text]));
    texts.for_each(|text| clear(text, Scope::Reply, is_public));
    let text = match secrets::redact_unless(&reply.text, Scope::Reply, is_public) {
        Cow::Borrowed(_) if calls == reply.tool_calls && passages == reply.passages => return None,
        text => text.into_owned(),
    };
    let redacted = reply.redacted.clone().or(Some(Vec::new()));
    let concealed = Reply { text, tool_calls: calls, passages, redacted, ..reply.clone() };
    Some(std::mem::replace(reply, concealed))
}

/// Takes credentials out of what a server said about the reply.
pub(crate) fn conceal_labels(reply: &mut Reply) {
    reply.error.iter_mut().for_each(|error| clear(error, Scope::Message, &|_| false));
    for label in [&mut reply.model, &mut reply.stop_reason, &mut reply.tier].into_iter().flatten() {
        clear(label, Scope::Files, &|_| false);
    }
}

/// Settings as they may be stored and shown.
pub(crate) fn masked(mut settings: Resolved) -> Resolved {
    fn mask(name: &str, setting: &mut Value, prose: bool) {
        match setting {
            _ if PROSE.contains(&name) && prose => clear_value(setting, &|_| false),
            _ if PROSE.contains(&name) || prose => {}
            // These hold the settings of other configs, which are masked already.
            _ if ["speakers", "review"].contains(&name) => {}
            _ => secrets::mask(setting),
        }
    }
    // Prose comes second, as it may quote what the rest gives away.
    for prose in [false, true] {
        settings.iter_mut().for_each(|(name, setting)| mask(name, setting, prose));
    }
    settings
}

fn digest(grader: &Grader) -> String {
    blake3::hash(json!(grader.spec()).to_string().as_bytes()).to_hex()[..16].to_owned()
}

fn clear(text: &mut String, scope: Scope, is_public: &dyn Fn(&str) -> bool) {
    if let Cow::Owned(clean) = secrets::redact_unless(text, scope, is_public) {
        *text = clean;
    }
}

fn clear_call(call: &mut ToolCall, is_public: &dyn Fn(&str) -> bool) {
    clear_value(&mut call.arguments, is_public);
    for text in call.error.iter_mut().chain([&mut call.name]) {
        clear(text, Scope::Reply, is_public);
    }
}

fn clear_turn(turn: &mut Turn, is_public: &dyn Fn(&str) -> bool) {
    let clear = |text| clear(text, Scope::Reply, is_public);
    match turn {
        Turn::Assistant { text, calls, .. } => {
            clear(text);
            for call in calls {
                clear_value(&mut call.arguments, is_public);
                [&mut call.id, &mut call.name].into_iter().for_each(clear);
            }
        }
        Turn::Tool(it) => [&mut it.id, &mut it.name, &mut it.text].into_iter().for_each(clear),
        Turn::User { text } => clear(text),
    }
}

fn clear_value(value: &mut Value, is_public: &dyn Fn(&str) -> bool) {
    match value {
        Value::String(text) => clear(text, Scope::Reply, is_public),
        Value::Array(items) => items.iter_mut().for_each(|item| clear_value(item, is_public)),
        Value::Object(fields) => {
            let clear_field = |(mut name, mut value)| {
                clear(&mut name, Scope::Reply, is_public);
                clear_value(&mut value, is_public);
                (name, value)
            };
            *fields = std::mem::take(fields).into_iter().map(clear_field).collect();
        }
        _ => {}
    }
}

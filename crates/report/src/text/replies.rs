//! `show` as a page: stored replies, and their transcripts.

use pi_eval_core::stored::StoredReply;
use pi_eval_core::{Reply, Turn};
use serde_json::Value;

use super::words::{clip, count, dollars, duration, moment, setting};
use crate::{Content, Page, Report, ShownReplies};

/// What a step of a transcript is, and its text. A turn of the model is a step for its words, and
/// one for each call.
pub fn steps(reply: &Reply) -> Vec<(String, String)> {
    let call = |name: &str, arguments: &Value| (format!("called {name}"), spelled_out(arguments));
    let mut steps = Vec::new();
    for turn in &reply.turns {
        match turn {
            Turn::Assistant { text, calls, .. } => {
                steps.extend((!text.trim().is_empty()).then(|| ("model".to_owned(), text.clone())));
                steps.extend(calls.iter().map(|it| call(&it.name, &it.arguments)));
            }
            Turn::Tool(result) => {
                let name = if result.name.is_empty() { "the tool" } else { &result.name };
                let ending = if result.is_error { "failed" } else { "returned" };
                steps.push((format!("{name} {ending}"), result.text.clone()));
            }
            Turn::User { text } => steps.push(("user".to_owned(), text.clone())),
        }
    }
    let said = reply.work.as_ref().map_or(&reply.text, |work| &work.said);
    // The last words are shown as the reply.
    steps.pop_if(|(label, text)| label == "model" && text.trim() == said.trim());
    for it in reply.tool_calls.iter().flatten().filter(|_| reply.turns.is_empty()) {
        steps.push(call(&it.name, &it.arguments));
        steps.extend(it.error.iter().map(|error| (format!("{} failed", it.name), error.clone())));
    }
    steps.extend(reply.passages.iter().flatten().map(|passage| {
        (
            format!("retrieved {}", passage.names.first().map_or("a passage", String::as_str)),
            passage.text.clone(),
        )
    }));
    if let Some(work) = &reply.work {
        steps
            .extend((!work.said.trim().is_empty()).then(|| ("said".to_owned(), work.said.clone())));
        steps.extend(work.review.iter().map(|ending| ("review".to_owned(), ending.clone())));
    }
    steps
}

/// Arguments as JSON, unless that would put a file or a script on one line.
fn spelled_out(arguments: &Value) -> String {
    let has_lines = |value: &Value| value.as_str().is_some_and(|text| text.contains('\n'));
    let field = |(name, value): (&String, &Value)| match value {
        Value::String(text) => {
            format!("{name}:{}{text}", if has_lines(value) { '\n' } else { ' ' })
        }
        other => format!("{name}: {other}"),
    };
    match arguments {
        Value::Null => String::new(),
        Value::Object(fields) if fields.values().any(has_lines) => {
            Vec::from_iter(fields.iter().map(field)).join("\n")
        }
        other => other.to_string(),
    }
}

impl Report for ShownReplies {
    fn page(&self) -> Page {
        let mut page = Page::default();
        let run = &self.run;
        page.line(format!("Run {} of {}, started {}", run.id, run.name, moment(run.started)));
        if self.whole {
            for (index, reply) in self.replies.iter().enumerate() {
                whole_reply(&mut page, reply);
                if let Some(Some(graded)) = self.tested.get(index) {
                    page.line(format!("  the oracle: {}", graded.detail));
                    page.verbatim(graded.oracle_output.as_deref().unwrap_or_default());
                }
            }
            return page;
        }
        page.table(run.settings.iter().map(|(key, value)| vec![key.clone(), setting(value)]));
        let title =
            format!("{}; name a task to see its replies whole", count(run.replies, "reply"));
        page.section(title, &["task", "rep", "outcome", "reply"], &self.replies, |stored| {
            let said = clip(stored.reply.error.as_ref().unwrap_or(&stored.reply.text), 60);
            vec![
                clip(&stored.task, 64),
                stored.rep.to_string(),
                stored.reply.outcome.to_string(),
                said,
            ]
        });
        page
    }

    fn content(&self) -> Content<'_> {
        Content::Replies(self)
    }
}

fn whole_reply(page: &mut Page, StoredReply { task, rep, reply, .. }: &StoredReply) {
    let mut facts = vec![reply.outcome.to_string()];
    facts.extend(reply.model.clone());
    facts.extend(
        reply.usage.map(|usage| format!("{} tokens in, {} out", usage.total_input(), usage.output)),
    );
    facts.extend(reply.cost_usd.map(dollars));
    facts.extend(reply.latency_ms.and_then(|ms| ms.try_into().ok()).map(duration));
    facts.extend(reply.out_of_turns.then(|| "still calling tools after `max_turns`".to_owned()));
    page.title(format!("{task} #{rep}: {}", facts.join("; ")));
    page.lines(reply.error.iter().map(|error| format!("error: {error}")));
    let steps = steps(reply);
    for (label, text) in &steps {
        page.line(format!("  {label}:"));
        page.verbatim(text);
    }
    match (&reply.work, reply.text.is_empty()) {
        (Some(_), true) => page.line("  no change"),
        (Some(_), false) => page.line("  its change:"),
        (None, is_empty) => page.lines((!is_empty && !steps.is_empty()).then_some("  its reply:")),
    }
    page.verbatim(&reply.text);
}

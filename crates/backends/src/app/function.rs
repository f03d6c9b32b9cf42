//! A function of the program that calls the library, spoken to as a JSON `command` is.

use std::time::Duration;

use pi_eval_core::evidence::{Attestation, Check, Resolved};
use pi_eval_core::{Error, Reply};
use pi_eval_suite::Task;
use serde::Deserialize;
use serde_json::{Value, json};

use super::answer::Answer;
use crate::api::chat;
use crate::{Backend, BoxFuture, Caller, Failure, FailureKind, Request};

/// Takes `prompt`, `system`, `messages`, `tools` and `rep`. Gives a text, a JSON reply, or what went wrong.
pub type Answering = dyn Fn(Value) -> BoxFuture<'static, Result<Value, String>> + Send + Sync;

/// A function as a back end. It can change unseen, so its finished runs are never reused.
pub struct Function {
    /// What tells it from other functions.
    pub identity: String,
    /// Which parts of a request it reads, besides the prompt.
    pub reads: Reads,
    /// How long one call may take.
    pub timeout: Duration,
    /// The function. Dropping its future abandons the call.
    pub answer: Box<Answering>,
}

/// The parts of a request that a function reads. A task with any other part is refused.
#[derive(Debug, Clone, Copy, Default, Deserialize)]
pub struct Reads {
    /// Without this or `messages`, a system prompt goes before the prompt.
    pub system: bool,
    /// The conversation in the Chat API's form, which also holds pictures and tools' results.
    pub messages: bool,
    /// The tools on offer.
    pub tools: bool,
}

impl Function {
    async fn reply(&self, request: &Request) -> Result<Reply, Failure> {
        let prompt = match request.system.as_ref().filter(|_| !self.reads.system) {
            Some(system) => format!("{system}\n\n{}", request.prompt()),
            None => request.prompt().to_owned(),
        };
        let opening = request.system.as_ref().filter(|_| !self.reads.system);
        let opening = opening.map(|system| json!({"role": "system", "content": system}));
        let messages = self
            .reads
            .messages
            .then(|| Value::from_iter(opening.into_iter().chain(chat::messages(request))));
        let asked = json!({
            "prompt": prompt,
            "system": request.system,
            "messages": messages,
            "tools": request.tools,
            "rep": request.rep + 1,
        });
        let failed =
            |kind, what: String| Failure::new(kind, format!("the function {what}")).billed(None);
        let answer = tokio::time::timeout(self.timeout, (self.answer)(asked)).await;
        let answer = answer
            .map_err(|_| failed(FailureKind::TimedOut, format!("ran over {:?}", self.timeout)))?;
        match answer.map_err(|what| failed(FailureKind::Rejected, what))? {
            Value::String(text) if !request.may_go_on => Ok(Reply::text(text)),
            Value::String(text) => stated(json!({"text": text}), request),
            reply => stated(reply, request),
        }
    }
}

fn stated(reply: Value, request: &Request) -> Result<Reply, Failure> {
    let answer = Answer::deserialize(reply).map_err(|error| {
        let message = format!("the function must return a text, or a reply with `text`: {error}");
        Failure::new(FailureKind::Rejected, message).billed(None)
    })?;
    answer.into_reply(request)
}

impl Backend for Function {
    fn resolved(&self) -> Resolved {
        Resolved::from([("function".to_owned(), self.identity.clone().into())])
    }

    fn call<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Reply, Failure>> {
        Box::pin(async move {
            let mut reply = self.reply(request).await?;
            if self.reads.tools {
                reply.tool_calls.get_or_insert_default();
            }
            Ok(reply)
        })
    }

    fn attest<'a>(&'a self, caller: &'a Caller) -> BoxFuture<'a, Result<Attestation, Error>> {
        Box::pin(super::attest(caller))
    }

    fn changes_unseen(&self) -> bool {
        true
    }

    fn cannot_send(&self, task: &Task) -> Option<Check> {
        let has_turns =
            task.messages.len() > 1 || !task.followups.is_empty() || !task.images.is_empty();
        let lacking = match self.reads {
            Reads { messages: false, .. } if has_turns => "messages",
            Reads { tools: false, .. } if !task.tools.is_empty() => "tools",
            _ => return None,
        };
        let (asked, found) = (
            format!("task {} is more than a prompt", task.id),
            format!("the function takes no `{lacking}`"),
        );
        Some(Check::mismatch(
            "tasks",
            asked,
            found,
            format!("give it a parameter named `{lacking}`"),
        ))
    }

    fn takes_images(&self) -> bool {
        self.reads.messages
    }

    fn converses(&self) -> bool {
        self.reads.messages
    }

    fn returns_passages(&self) -> bool {
        true
    }

    fn is_unbounded(&self) -> bool {
        true
    }

    fn reports_cost(&self) -> bool {
        true
    }
}

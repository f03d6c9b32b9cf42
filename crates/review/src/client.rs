//! Puts prompts to the reviewer's config, within a time limit, and reports each call.

use std::time::{Duration, Instant};

use pi_eval_core::text::clip;
use pi_eval_core::{Error, Outcome, Reply, Status, Usage};
use pi_eval_runner::{Line, Request};
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};

use crate::prompt::{self, Access, Prompt, Role};
use crate::reading::{self, Files, MOST_READS, Reading};
use crate::reply::Fault;
use crate::secrets::redact;

/// The most times that one question is asked.
const TRIES: usize = 3;
/// A reviewer that has used up its reads is told so, and has a turn or two to answer.
const MOST_TURNS: u32 = MOST_READS + 3;

/// One call to a reviewer, as it is recorded.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Call {
    /// What the model was asked to be.
    pub role: Role,
    /// What it was told: the prompt, or after that the results of its tools.
    pub prompt: String,
    /// What came back, with its cost.
    pub reply: Reply,
}

/// What a reviewer's verdicts rest on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Saw {
    Diff,
    Repository,
}

impl Saw {
    pub fn words(self) -> &'static str {
        match self {
            Self::Diff => "only the diff",
            Self::Repository => "the diff, and what it looked up in the repository",
        }
    }
}

/// Asks the reviewer, the matcher, the judge and the sweep: one config, afresh each time.
pub(crate) struct Client<'a> {
    line: &'a Line,
    files: Option<Files>,
    deadline: Instant,
    record: &'a mut (dyn FnMut(Call) + Send),
    stop: Option<Error>,
    /// The most that any verdict on the change rests on.
    pub saw: Option<Saw>,
    /// How it failed with tools, if it then gave a verdict on the diff alone.
    pub tools_fault: Option<String>,
}

impl<'a> Client<'a> {
    /// It may read `files`, if it can take tools. Calls are given up after `time` in all. `record`
    /// hears of each as it ends.
    pub fn new(
        line: &'a Line,
        files: Option<Files>,
        time: Duration,
        record: &'a mut (dyn FnMut(Call) + Send),
    ) -> Self {
        let (files, deadline) = (files.filter(|_| line.borrows_tools()), Instant::now() + time);
        Self { line, files, deadline, record, stop: None, saw: None, tools_fault: None }
    }

    /// Fails if a call met what would stop any other too, such as a spent budget or a wrong model.
    pub fn finish(self) -> Result<(), Error> {
        self.stop.map_or(Ok(()), Err)
    }

    /// Asks until `accept` takes a reply. The error says why there is none.
    pub async fn ask<T>(
        &mut self,
        prompt: &Prompt,
        accept: impl Fn(&str) -> Result<T, Fault>,
    ) -> Result<T, String> {
        let name = self.line.name();
        let may_read = self.files.is_some() && prompt.is_about_code();
        let mut access = if may_read { Access::Tools } else { Access::Nothing };
        let (mut faults, mut given_up) = (Vec::new(), None);
        while faults.len() < TRIES {
            let text = prompt.text(&access);
            let text =
                faults.last().map_or(text.clone(), |fault: &Fault| prompt::again(&text, fault));
            let had_tools = matches!(access, Access::Tools);
            let reply = match had_tools {
                true => self.ask_with_tools(prompt.role, text, &mut access).await,
                false => self.ask_plainly(prompt.role, text).await,
            };
            // Servers refuse tools in many ways, and what was read may overflow the context.
            let is_spent = self.stop.as_ref().is_some_and(|it| it.status() == Status::Incomplete);
            let is_lost = reply.out_of_turns || reply.outcome == Outcome::Error && !is_spent;
            if is_lost && !matches!(access, Access::Nothing) {
                self.stop = None;
                if !had_tools || matches!(access, Access::Tools) {
                    let why = reply.error.unwrap_or_else(|| "it ran out of turns".into());
                    (access, given_up) = (Access::Nothing, Some(clip(&why, 300)));
                }
                continue;
            }
            let fault = match reply.outcome {
                Outcome::Answered => match accept(&reply.text) {
                    Ok(accepted) => {
                        self.note_verdict(prompt, &access, given_up);
                        return Ok(accepted);
                    }
                    Err(fault) => fault,
                },
                Outcome::Truncated => "it was cut short",
                Outcome::Empty => "it was empty",
                Outcome::Filtered => "the provider withheld it",
                Outcome::Timeout | Outcome::Error => {
                    let error = reply.error.unwrap_or_default();
                    return Err(format!("the reviewer {name} gave no reply: {error}"));
                }
            };
            faults.push(fault);
            // Some models write their tool calls as text.
            if faults.len() == TRIES - 1 && matches!(access, Access::Tools) {
                let why = format!("its reply could not be read: {fault}");
                (access, given_up) = (Access::Nothing, Some(why));
            }
        }
        let fault = faults.pop().unwrap_or_default();
        Err(format!("the reviewer {name} gave no readable reply in {TRIES} tries: {fault}"))
    }

    /// Asks once, with no tools.
    pub async fn ask_once(&mut self, prompt: &Prompt) -> Reply {
        self.ask_plainly(prompt.role, prompt.text(&Access::Nothing)).await
    }

    fn note_verdict(&mut self, prompt: &Prompt, access: &Access, given_up: Option<String>) {
        let saw = if matches!(access, Access::Excerpts(_)) { Saw::Repository } else { Saw::Diff };
        self.saw = self.saw.max(prompt.is_about_code().then_some(saw));
        if given_up.is_some() {
            (self.files, self.tools_fault) = (None, given_up);
        }
    }

    async fn ask_plainly(&mut self, role: Role, prompt: String) -> Reply {
        let request = self.line.request(&prompt);
        let asked = within(self.deadline, self.line.ask(&request), &mut self.stop).await;
        let reply = redacted(asked.unwrap_or_else(|failed| *failed));
        (self.record)(Call { role, prompt, reply: reply.clone() });
        reply
    }

    /// Records each turn as it ends. If anything is read, `access` becomes that.
    async fn ask_with_tools(&mut self, role: Role, prompt: String, access: &mut Access) -> Reply {
        let Some(files) = &self.files else { return self.ask_plainly(role, prompt).await };
        let (tools, max_turns) = (reading::offered(), Some(MOST_TURNS));
        let request = Request { tools, max_turns, ..self.line.request(&prompt) };
        let (reading, mut prompt) = (Reading::of(files), prompt);
        let mut record = |mut reply: Reply| {
            let told = [std::mem::take(&mut prompt), reading.take_told()];
            // A refusal of the tools must not leave the cost of the whole loop unknown.
            if reply.outcome == Outcome::Error && reply.usage.is_none() && reply.turns.is_empty() {
                (reply.usage, reply.cost_usd) = (Some(Usage::default()), Some(Decimal::ZERO));
            }
            (self.record)(Call { role, prompt: told.concat(), reply: redacted(reply) });
        };
        let asked = self.line.lend(&request, &reading, &mut record);
        let reply = within(self.deadline, asked, &mut self.stop).await.unwrap_or_else(|failed| {
            record((*failed).clone());
            *failed
        });
        if let Some(read) = Some(reading.finish()).filter(|read| !read.is_empty()) {
            *access = Access::Excerpts(read);
        }
        redacted(reply)
    }
}

/// The reply, or one that says why there is none. An error is also kept in `stop`.
async fn within(
    deadline: Instant,
    asked: impl Future<Output = Result<Reply, Error>>,
    stop: &mut Option<Error>,
) -> Result<Reply, Box<Reply>> {
    Err(Box::new(match tokio::time::timeout_at(deadline.into(), asked).await {
        Ok(Ok(reply)) => return Ok(reply),
        Ok(Err(error)) => Reply::failed(Outcome::Error, stop.insert(error).to_string()),
        Err(_) => Reply::failed(Outcome::Timeout, "the stop ran over its `timeout`"),
    }))
}

fn redacted(reply: Reply) -> Reply {
    Reply { text: redact(&reply.text), ..reply }
}

//! Puts prompts to the reviewer's config, within a time limit, and reports each call.

use std::time::{Duration, Instant};

use pi_eval_core::{Error, Outcome, Reply};
use pi_eval_runner::Line;
use serde::{Deserialize, Serialize};

use crate::prompt::{self, Role};
use crate::reply::Fault;
use crate::secrets::redact;

/// The most times that one question is asked.
const TRIES: usize = 3;

/// One call to a reviewer, as it is recorded.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Call {
    /// What the model was asked to be.
    pub role: Role,
    /// All that it was told.
    pub prompt: String,
    /// What came back, with its cost.
    pub reply: Reply,
}

/// Asks the reviewer, the matcher, the judge and the sweep: one config, afresh each time.
pub struct Client<'a> {
    line: &'a Line,
    deadline: Instant,
    record: &'a mut (dyn FnMut(Call) + Send),
    stop: Option<Error>,
}

impl<'a> Client<'a> {
    /// Calls are given up after `time` in all. `record` hears of each as it ends.
    pub fn new(line: &'a Line, time: Duration, record: &'a mut (dyn FnMut(Call) + Send)) -> Self {
        Self { line, deadline: Instant::now() + time, record, stop: None }
    }

    /// Fails if a call met what would stop any other too, such as a spent budget or a wrong model.
    pub fn finish(self) -> Result<(), Error> {
        self.stop.map_or(Ok(()), Err)
    }

    /// Asks until `read` accepts a reply. The error says why there is none.
    pub(crate) async fn ask<T>(
        &mut self,
        role: Role,
        prompt: &str,
        read: impl Fn(&str) -> Result<T, Fault>,
    ) -> Result<T, String> {
        let mut fault = None;
        for _ in 0..TRIES {
            let prompt = fault.map_or_else(|| prompt.into(), |it| prompt::again(prompt, it));
            let reply = self.ask_once(role, prompt).await;
            fault = Some(match reply.outcome {
                Outcome::Answered => match read(&reply.text) {
                    Ok(read) => return Ok(read),
                    Err(fault) => fault,
                },
                Outcome::Truncated => "it was cut short",
                Outcome::Empty => "it was empty",
                Outcome::Filtered => "the provider withheld it",
                Outcome::Timeout | Outcome::Error => {
                    let error = reply.error.unwrap_or_default();
                    return Err(format!(
                        "the reviewer {} gave no reply: {error}",
                        self.line.name()
                    ));
                }
            });
        }
        let (name, fault) = (self.line.name(), fault.unwrap_or_default());
        Err(format!("the reviewer {name} gave no readable reply in {TRIES} tries: {fault}"))
    }

    pub(crate) async fn ask_once(&mut self, role: Role, prompt: String) -> Reply {
        let request = self.line.request(&prompt);
        let asked = tokio::time::timeout_at(self.deadline.into(), self.line.ask(&request)).await;
        let mut reply = match asked {
            Ok(Ok(reply)) => reply,
            Ok(Err(error)) => Reply::failed(Outcome::Error, self.stop.insert(error).to_string()),
            Err(_) => Reply::failed(Outcome::Timeout, "the stop ran over its `timeout`"),
        };
        reply.text = redact(&reply.text);
        (self.record)(Call { role, prompt, reply: reply.clone() });
        reply
    }
}

//! Makes the calls that are due, and records each as it ends.

use futures_util::future::BoxFuture;
use futures_util::stream::{FuturesUnordered, StreamExt};
use pi_eval_core::text::shorten;
use pi_eval_core::{Error, Outcome, Reply};
use pi_eval_grader::visible;
use pi_eval_runner::{Line, Request};
use serde_json::Value;

use super::{Debate, Step};
use crate::folder::Memory;
use crate::record::{Event, Finding, Notice, Slot};
use crate::text::meaning::Meaning;
use crate::text::reading::Tool;
use crate::view;

/// The most of one research call's result that is kept and shown.
const FINDING_CHARS: usize = 2000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Goal {
    /// Go on until a stop rule holds, then conclude.
    Finish,
    /// Conclude from what has been said.
    Conclude,
    /// Only send what is unsent.
    Notify,
}

/// Who and what a debate can call.
#[derive(Default)]
pub(crate) struct Participants<'a> {
    /// By seat.
    pub lines: &'a [Line],
    pub search: Option<&'a Line>,
    pub notify: Option<&'a Line>,
    pub embed: Option<&'a Line>,
    pub memory: Option<&'a Memory>,
    /// The task that is being answered, for its repetition and system prompt.
    pub task: Option<&'a Request>,
}

/// Where events go, and where the user's come from.
pub(crate) trait EventSink {
    fn save(&mut self, _debate: &Debate, _event: &Event) -> Result<(), Error> {
        Ok(())
    }

    /// The user's messages after the first `heard`.
    fn inbox(&mut self, _heard: usize) -> Result<Vec<Event>, Error> {
        Ok(Vec::new())
    }

    /// Sees every reply of a model, good or not.
    fn count_reply(&mut self, _seat: usize, _reply: &Reply) {}
}

/// Why a debate cannot go on.
pub(crate) enum Halt {
    /// A turn was empty, cut or failed.
    Turn(String),
    /// No other call would fare better.
    Run(Error),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Run(error)
    }
}

enum Job {
    Step(Step, usize),
    Notice(String),
}

/// After a failure or a stop nothing new starts, but calls in flight are paid for, and so are kept.
pub(crate) async fn drive(
    debate: &mut Debate<'_>,
    participants: &Participants<'_>,
    sink: &mut impl EventSink,
    goal: Goal,
) -> Result<(), Halt> {
    let mut calls: FuturesUnordered<BoxFuture<(Job, Result<Reply, Error>)>> =
        FuturesUnordered::new();
    let (mut in_flight, mut failure) = (Vec::new(), None);
    let (mut notices_tried, mut is_notifying) = (std::collections::HashSet::new(), false);
    loop {
        for message in sink.inbox(debate.record.heard)?.into_iter().chain(debate.round_end()) {
            debate.record_event(sink, message)?;
        }
        let due = if failure.is_none() { debate.due(goal) } else { Vec::new() };
        for step in due {
            if !in_flight.contains(&step) {
                let (size, call) = debate.begin(&step, participants);
                in_flight.push(step.clone());
                calls.push(Box::pin(async move { (Job::Step(step, size), call.await) }));
            }
        }
        if let Some(notify) = participants.notify.filter(|_| !is_notifying)
            && let Some(notice) =
                debate.record.unsent.iter().find(|it| !notices_tried.contains(&it.id))
        {
            let (Notice { id, .. }, text) =
                (notice.clone(), view::notice(debate.setup, &debate.record, notice));
            is_notifying = notices_tried.insert(id.clone());
            calls.push(Box::pin(async move { (Job::Notice(id), ask(notify, None, &text).await) }));
        }
        let event = match calls.next().await {
            None => return failure.map_or(Ok(()), Err),
            Some((Job::Notice(id), result)) => {
                is_notifying = false;
                Ok(Event::Notified { id, error: printed(result).err() })
            }
            Some((Job::Step(step, size), result)) => {
                in_flight.retain(|other| *other != step);
                debate.finish(step, size, result, sink)
            }
        };
        match event {
            Ok(event) => debate.record_event(sink, event)?,
            Err(error) => failure = failure.or(Some(error)),
        }
    }
}

impl Debate<'_> {
    pub fn record_event(&mut self, sink: &mut impl EventSink, event: Event) -> Result<(), Error> {
        sink.save(self, &event)?;
        self.apply(event);
        Ok(())
    }

    /// The call for a step, with the length of its prompt.
    fn begin<'c>(
        &self,
        step: &Step,
        participants: &Participants<'c>,
    ) -> (usize, BoxFuture<'c, Result<Reply, Error>>) {
        let call = |line: &'c Line, task, prompt: String| -> (usize, BoxFuture<'c, _>) {
            (prompt.chars().count(), Box::pin(async move { ask(line, task, &prompt).await }))
        };
        let found = |text: String| -> (usize, BoxFuture<'c, _>) {
            (0, Box::pin(std::future::ready(Ok(Reply::text(text)))))
        };
        match step {
            Step::Turn(slot) => {
                call(&participants.lines[slot.seat], participants.task, self.prompt(slot))
            }
            Step::Embed => {
                let turns = self.spoken_in(self.record.round()).into_iter().map(|turn| turn.text);
                let texts = Value::from_iter([self.setup.topic.clone()].into_iter().chain(turns));
                let embed = participants.embed.map(|line| call(line, None, texts.to_string()));
                embed.unwrap_or_else(|| found(String::new()))
            }
            Step::Lookup { seat, tool, query, .. } => match (tool, participants.search) {
                (Tool::Colleague, _) => call(
                    &participants.lines[*seat],
                    participants.task,
                    self.colleague_prompt(query),
                ),
                (Tool::Search, Some(search)) => call(search, None, format!("{query}\n")),
                (Tool::Search, None) => found(String::new()),
                (Tool::Sources, _) => {
                    found(self.library.search(query, 0..0, FINDING_CHARS * 9 / 10))
                }
                (Tool::Memory, _) => {
                    let memory =
                        participants.memory.zip(self.setup.speakers[*seat].persona.as_ref());
                    found(
                        memory
                            .map(|(it, persona)| it.recall(&persona.name, query))
                            .unwrap_or_default(),
                    )
                }
            },
        }
    }

    fn finish(
        &self,
        step: Step,
        prompt_chars: usize,
        result: Result<Reply, Error>,
        sink: &mut impl EventSink,
    ) -> Result<Event, Halt> {
        match step {
            Step::Turn(slot) => {
                let reply = result.inspect(|reply| sink.count_reply(slot.seat, reply))?;
                let text = spoken(&reply).map_err(|why| self.failed(&slot, &why))?;
                Ok(Event::Turn(Box::new(self.turn(slot, &text, &reply, prompt_chars))))
            }
            Step::Embed => {
                let turns = self.spoken_in(self.record.round()).len();
                let read = printed(result).and_then(|text| Meaning::read_all(&text, turns));
                let error = read.as_ref().err().cloned();
                Ok(Event::Meanings { meanings: read.unwrap_or_default(), error })
            }
            Step::Lookup { seat, call, tool, query } => {
                let found = match tool {
                    Tool::Colleague => {
                        spoken(&result.inspect(|reply| sink.count_reply(seat, reply))?)
                    }
                    _ => printed(result),
                };
                let text = shorten(found.as_deref().unwrap_or_default().trim(), FINDING_CHARS);
                let (round, error) = (self.record.round(), found.err());
                Ok(Event::Finding(Finding { round, seat, call, tool, query, text, error }))
            }
        }
    }

    fn failed(&self, Slot { round, phase, seat, .. }: &Slot, why: &str) -> Halt {
        let name = self.setup.name(*seat);
        Halt::Turn(format!("{name} gave no turn in round {round} ({phase}): {why}"))
    }
}

async fn ask(line: &Line, task: Option<&Request>, prompt: &str) -> Result<Reply, Error> {
    let mut request = line.request(prompt);
    if let Some(task) = task {
        let systems = Vec::from_iter(request.system.iter().chain(&task.system).map(String::as_str));
        request.system = (!systems.is_empty()).then(|| systems.join("\n\n"));
        request.rep = task.rep;
    }
    line.ask(&request).await
}

/// What a model said to the others, or why it said nothing that counts.
pub(super) fn spoken(reply: &Reply) -> Result<String, String> {
    let text = visible(&reply.text);
    let is_blank =
        crate::text::terms::folded(&text).iter().all(|c| c.is_whitespace() || c.is_control());
    match reply.outcome {
        Outcome::Answered if !is_blank => Ok(text.trim().to_owned()),
        Outcome::Answered | Outcome::Empty => Err("its reply was empty".to_owned()),
        Outcome::Truncated => Err("its reply was cut at the token cap (`max_tokens`)".to_owned()),
        Outcome::Filtered => Err("its provider withheld the reply".to_owned()),
        outcome => Err(reply.error.clone().unwrap_or_else(|| outcome.to_string())),
    }
}

/// What one of the user's commands printed, or why it failed.
fn printed(result: Result<Reply, Error>) -> Result<String, String> {
    let reply = result.map_err(|error| error.first_line())?;
    reply.error.map_or(Ok(reply.text), Err)
}

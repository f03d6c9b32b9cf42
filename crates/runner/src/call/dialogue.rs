//! Calls a model until it has answered: after each tool's result, and after each follow-up.

use pi_eval_backends::{Request, Step, Toolbox};
use pi_eval_core::text::{excerpt, quoted};
use pi_eval_core::{Error, Outcome, Reply, Spoken, Tab, ToolCall, ToolResult, ToolUse, Turn};

use super::{Asked, Client};

/// The most model calls for one reply, where the request does not say.
pub const DEFAULT_MAX_TURNS: u32 = 10;

/// What has been said and spent so far.
#[derive(Default)]
struct Record {
    turns: Vec<Turn>,
    calls: Option<Vec<ToolCall>>,
    tab: Tab,
    /// The latest reply, with the evidence of all before it.
    last: Option<Reply>,
}

impl Client {
    /// Each call is paced, retried, priced and checked like any other. The reply is the last one,
    /// with the turns, the tool calls and the cost of all. `hear` is given each call's own.
    pub(crate) async fn converse(
        &self,
        request: Request,
        tools: &dyn Toolbox,
        followups: &[String],
        hear: &mut (dyn FnMut(&Reply) + Send),
    ) -> Asked {
        let mut started =
            match self.shared.gate.unless_closed(self.ration.start(&self.shared.meter)).await {
                Ok(started) => started,
                Err(stop) => return Asked { reply: None, stop: Some(stop) },
            };
        let mut record = Record::default();
        let stop = self.take_turns(request, tools, followups, hear, &mut record).await.err();
        let reply = record.into_reply(stop.as_ref());
        started.cost = reply.as_ref().and_then(|reply| reply.cost_usd);
        Asked { reply, stop }
    }

    async fn take_turns(
        &self,
        mut request: Request,
        tools: &dyn Toolbox,
        followups: &[String],
        hear: &mut (dyn FnMut(&Reply) + Send),
        record: &mut Record,
    ) -> Result<(), Error> {
        request.may_go_on = true;
        let (mut followups, mut taken) = (followups.iter(), 0);
        loop {
            let Asked { reply, stop } = self.ask(&request).await;
            let added = reply.inspect(|reply| hear(reply)).map(|reply| record.add(reply));
            stop.map_or(Ok(()), Err)?;
            let Some((last, spoken)) = record.last.as_mut().zip(added) else { return Ok(()) };
            taken += 1;
            if last.outcome == Outcome::Empty && taken > 1 && followups.len() == 0 {
                // As in a single call, to have used tools is to have replied.
                last.outcome = Outcome::Answered;
            }
            if last.outcome != Outcome::Answered {
                return Ok(());
            }
            let text = last.text.clone();
            let next = if spoken.calls.is_empty() {
                let Some(followup) = followups.next() else { return Ok(()) };
                record.turns.push(Turn::User { text: followup.clone() });
                taken = 0;
                Step::Followup(followup.clone())
            } else if taken < request.max_turns.unwrap_or(DEFAULT_MAX_TURNS) {
                Step::Results(record.run(&spoken.calls, &request, tools).await?)
            } else {
                last.out_of_turns = true;
                return Ok(());
            };
            request.steps.extend([Step::Said(text, spoken), next]);
        }
    }
}

impl Record {
    fn add(&mut self, mut reply: Reply) -> Spoken {
        let spoken = reply.spoken.take().map(|spoken| *spoken).unwrap_or_default();
        // A call that gave nothing leaves the cost of those before it known.
        if reply.outcome.is_final() || reply.usage.is_some() || self.last.is_none() {
            self.tab.add_call(&reply);
            let (text, calls) = (reply.text.clone(), spoken.calls.clone());
            let said = Turn::Assistant { text, calls, usage: reply.usage };
            self.turns.extend((reply.outcome.is_final() || reply.model.is_some()).then_some(said));
        }
        if let Some(calls) = reply.tool_calls.take() {
            self.calls.get_or_insert_default().extend(calls);
        }
        if let Some(earlier) = self.last.take() {
            reply.reasoned = reply.reasoned.max(earlier.reasoned);
            reply.model = reply.model.or(earlier.model);
            reply.passages = reply.passages.or(earlier.passages);
            reply.latency_ms = [reply.latency_ms, earlier.latency_ms]
                .into_iter()
                .flatten()
                .reduce(u64::saturating_add);
        }
        self.last = Some(reply);
        spoken
    }

    /// Runs the calls of the latest turn, one after another.
    async fn run(
        &mut self,
        calls: &[ToolUse],
        request: &Request,
        tools: &dyn Toolbox,
    ) -> Result<Vec<ToolResult>, Error> {
        let (graded, mut results) = (self.calls.get_or_insert_default(), Vec::new());
        let first = graded.len().saturating_sub(calls.len());
        for (at, call) in calls.iter().enumerate() {
            let offered = request.tools.iter().map(|tool| &*tool.name);
            let result = if !offered.clone().any(|name| name == call.name) {
                Err(format!(
                    "there is no tool `{}`; the tools are {}",
                    excerpt(&call.name),
                    quoted(offered)
                ))
            } else if !call.arguments.is_object() {
                Err("the arguments are not a JSON object".to_owned())
            } else {
                tools.run(call).await?
            };
            if let Some((graded, why)) = graded.get_mut(first + at).zip(result.as_ref().err()) {
                graded
                    .error
                    .get_or_insert_with(|| why.lines().next_back().unwrap_or_default().into());
            }
            // Two of the APIs have no other way to mark a failure.
            let (is_error, text) =
                (result.is_err(), result.unwrap_or_else(|why| format!("Error: {why}")));
            let result =
                ToolResult { id: call.id.clone(), name: call.name.clone(), text, is_error };
            self.turns.push(Turn::Tool(result.clone()));
            results.push(result);
        }
        Ok(results)
    }

    /// A dialogue that was stopped is kept, as it was paid for, but is never graded.
    fn into_reply(self, stop: Option<&Error>) -> Option<Reply> {
        let mut reply = self.last?;
        if let Some(stop) = stop.filter(|_| reply.outcome.is_final()) {
            let error = format!("the conversation was cut off: {}", stop.first_line());
            (reply.outcome, reply.error) = (Outcome::Error, Some(error));
        }
        let is_plain = matches!(&*self.turns, [Turn::Assistant { calls, .. }] if calls.is_empty());
        let turns = if is_plain { Vec::new() } else { self.turns };
        Some(self.tab.charged_to(Reply { turns, tool_calls: self.calls, ..reply }))
    }
}

//! Starts batches, each at most once.

use std::collections::BTreeMap;
use std::time::Duration;

use pi_eval_backends::Prober;
use pi_eval_backends::{Failure, FailureKind};
use pi_eval_core::Error;
use pi_eval_core::secrets::{self, Scope};

use super::ticket::{Item, Ticket, Trace};
use super::{Batch, Batches, Lane};
use crate::call::{Bill, Reservation};
use crate::collect::{Cell, Collector};

/// How long a service gets to list a batch whose start went unanswered.
const TIME_TO_APPEAR: Duration = Duration::from_millis(500);

/// A batch that is not yet sent, and so has cost nothing if it is dropped.
struct Draft<'a> {
    lane: Lane<'a>,
    ticket: Ticket,
    entries: Vec<String>,
    bytes: usize,
    reservations: Unsent<'a>,
}

#[derive(Default)]
struct Unsent<'a>(Vec<Reservation<'a>>);

impl Drop for Unsent<'_> {
    fn drop(&mut self) {
        self.0.drain(..).for_each(|reservation| reservation.settle(Bill::NotSent));
    }
}

impl<'a> Draft<'a> {
    fn new(lane: Lane<'a>) -> Self {
        let (entries, reservations) = Default::default();
        Self { lane, ticket: Ticket::new(), entries, bytes: 0, reservations }
    }

    fn next_entry(&self, request: &pi_eval_backends::Request) -> String {
        self.lane.service.entry(&self.ticket.request_id(self.entries.len()), request)
    }

    /// An entry that is too large for any batch goes alone, for the service to reject.
    fn has_room_for(&self, entry: &str) -> bool {
        let limits = self.lane.service.limits();
        self.entries.is_empty()
            || (self.entries.len() < limits.requests && self.bytes + entry.len() < limits.bytes)
    }
}

impl<'a> Batches<'a> {
    /// Sends the first cells, as many as the budget allows, and returns how many that was.
    pub(super) async fn submit(
        &mut self,
        cells: &[Cell],
        collector: &mut Collector,
    ) -> Result<usize, Error> {
        let (mut drafts, mut taken) = (BTreeMap::new(), 0);
        for cell in cells {
            let Some(lane) = self.lane(cell.side) else {
                taken += 1;
                continue;
            };
            // A store that cannot be written is found out before any task is paid for.
            collector.writer(lane.side, lane.run)?;
            let task = &self.prompts[cell.side].tasks[cell.task];
            let request = lane.client.request_for(task, cell.rep)?;
            let draft = drafts.entry(cell.side).or_insert_with(|| Draft::new(lane));
            let mut entry = draft.next_entry(&request);
            if !draft.has_room_for(&entry) {
                self.send(std::mem::replace(draft, Draft::new(lane))).await?;
                entry = draft.next_entry(&request);
            }
            let worst_case = lane.client.worst_case(&request, true);
            match self.meter.try_reserve(worst_case) {
                Ok(Some(reservation)) => draft.reservations.0.push(reservation),
                Err(stop) if taken == 0 && self.running.is_empty() => return Err(stop),
                _ => break,
            }
            let (prompt, task) = (self.prompts[cell.side].digest(cell.task), task.id.clone());
            draft.ticket.items.push(Item { prompt, rep: cell.rep + 1, task, worst_case });
            draft.bytes += entry.len() + 1;
            draft.entries.push(entry);
            taken += 1;
        }
        for draft in drafts.into_values().filter(|draft| !draft.entries.is_empty()) {
            self.send(draft).await?;
        }
        Ok(taken)
    }

    async fn send(&mut self, draft: Draft<'a>) -> Result<(), Error> {
        let Draft { lane, mut ticket, entries, mut reservations, .. } = draft;
        let input = lane.client.retrying(async || lane.service.prepare(&entries).await).await;
        let input = input.map_err(|failure| not_taken(lane, &failure))?;
        // Saved first, so that a batch whose id is lost to a crash is looked for, not sent again.
        ticket.begin(lane.run)?;
        match lane.client.retrying(async || self.start_once(lane, &ticket, &input).await).await {
            Ok(Some(id)) => ticket.id = Some(id),
            Ok(None) => return Err(unclear(lane, &ticket)),
            Err(failure) => return ticket.remove(lane.run).and(Err(not_taken(lane, &failure))),
        }
        ticket.save(lane.run)?;
        let reservations = std::mem::take(&mut reservations.0);
        self.track(Batch { lane, ticket, reservations }, "is sent");
        Ok(())
    }

    /// The batch's id; `None` if it may have started; or a failure, after which it surely has not.
    async fn start_once(
        &self,
        lane: Lane<'_>,
        ticket: &Ticket,
        input: &str,
    ) -> Result<Option<String>, Failure> {
        let failure = match lane.service.start(&ticket.tag, input).await {
            Err(failure) if failure.maybe_billed || failure.kind == FailureKind::Transient => {
                failure
            }
            clear => return clear.map(Some),
        };
        tokio::time::sleep(TIME_TO_APPEAR).await;
        match self.trace(lane, ticket).await {
            Ok(Trace::Started(id)) => Ok(Some(id)),
            Ok(Trace::NeverStarted) => Err(failure),
            // Where no list exists, the service's own word that it failed has to do.
            Err(no_list) if is_absent(&no_list) && failure.status.is_some() => Err(failure),
            Ok(Trace::Unclear) | Err(_) => Ok(None),
        }
    }

    /// Whether a saved batch was really started. One that was not is forgotten.
    pub(super) async fn confirm(&self, lane: Lane<'_>, ticket: &mut Ticket) -> Result<bool, Error> {
        if ticket.id.is_some() {
            return Ok(true);
        }
        match self.trace(lane, ticket).await {
            Ok(Trace::Started(id)) => {
                ticket.id = Some(id);
                ticket.save(lane.run).map(|()| true)
            }
            Ok(Trace::NeverStarted) => ticket.remove(lane.run).map(|()| false),
            Ok(Trace::Unclear) | Err(_) => Err(unclear(lane, ticket)),
        }
    }

    async fn trace(&self, lane: Lane<'_>, ticket: &Ticket) -> Result<Trace, Failure> {
        let list = lane.client.retrying(async || lane.service.list().await).await?;
        Ok(ticket.trace(&list, &self.known))
    }
}

pub(super) fn is_absent(failure: &Failure) -> bool {
    matches!(failure.status, Some(404 | 405))
}

fn not_taken(lane: Lane, failure: &Failure) -> Error {
    if !is_absent(failure) && failure.kind != FailureKind::Rejected {
        return lane.client.give_up(failure);
    }
    let said = secrets::redact(&failure.message, Scope::Message);
    let message = format!("{}: the server takes no such batch: {said}", lane.client.name);
    Error::usage(message, "leave out --batch, or use a model and server that take batches")
}

fn unclear(lane: Lane, ticket: &Ticket) -> Error {
    Error::stopped(
        format!(
            "{}: a batch of {} requests may have started, but its id never came back",
            lane.client.name,
            ticket.items.len()
        ),
        format!(
            "run the same command again to look for it; if that fails, find it in the provider's \
             console and put its id in {}, or delete that file to send it again",
            ticket.path(lane.run).display()
        ),
    )
}

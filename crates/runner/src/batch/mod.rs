//! Sends tasks through the providers' batch services, and picks up batches that were sent earlier.

mod receive;
mod submit;
mod ticket;

use std::collections::HashSet;
use std::rc::Rc;

use pi_eval_backends::batch::{BatchService, Ended, Listed};
use pi_eval_backends::tier;
use pi_eval_core::Error;

use self::ticket::Ticket;
use crate::call::{Client, Meter, Reservation};
use crate::collect::{Cell, Collector};
use crate::event::{Event, Listener};
use crate::prompts::Prompts;
use crate::side::Side;
use crate::store::Run;

/// This side's batch service, or why it cannot use one.
pub(crate) fn service(client: &Client) -> Result<&dyn BatchService, Error> {
    let name = &client.name;
    if let Some(tier) = client.tier.as_deref().filter(|tier| *tier != tier::STANDARD) {
        let message = format!("{name}: a batch cannot be served in the {tier} tier");
        return Err(Error::usage(message, "leave out --batch, or remove `service_tier`"));
    }
    client.backend.batch_service().ok_or_else(|| {
        let remedy = "leave out --batch; only OpenAI, Anthropic and Gemini have one";
        Error::usage(format!("{name}: its back end has no batch service"), remedy)
    })
}

/// The batches of one round of collecting.
pub(crate) struct Batches<'a> {
    sides: &'a [Side],
    prompts: &'a [Rc<Prompts<'a>>],
    meter: &'a Meter,
    listener: Listener<'a>,
    running: Vec<Batch<'a>>,
    /// The id of every batch met so far.
    known: Vec<String>,
}

/// A side that has a batch service.
#[derive(Clone, Copy)]
struct Lane<'a> {
    side: usize,
    client: &'a Client,
    service: &'a dyn BatchService,
    run: &'a Run,
}

struct Batch<'a> {
    lane: Lane<'a>,
    ticket: Ticket,
    /// One for each of the ticket's items.
    reservations: Vec<Reservation<'a>>,
}

impl<'a> Batches<'a> {
    pub fn new(
        sides: &'a [Side],
        prompts: &'a [Rc<Prompts<'a>>],
        meter: &'a Meter,
        listener: Listener<'a>,
    ) -> Self {
        Self { sides, prompts, meter, listener, running: Vec::new(), known: Vec::new() }
    }

    /// Takes over the saved batches that hold any of these cells, and returns the other cells.
    pub async fn resume(&mut self, mut cells: Vec<Cell>) -> Result<Vec<Cell>, Error> {
        let mut saved = Vec::new();
        for lane in (0..self.sides.len()).filter_map(|side| self.lane(side)) {
            saved.extend(Ticket::pending(lane.run)?.into_iter().map(|ticket| (lane, ticket)));
        }
        self.known.extend(saved.iter().filter_map(|(_, ticket)| ticket.id.clone()));
        for (lane, mut ticket) in saved {
            let held: HashSet<_> =
                ticket.items.iter().map(|item| (item.prompt, item.rep)).collect();
            let prompts = &self.prompts[lane.side];
            let holds = |cell: &Cell| {
                cell.side == lane.side && held.contains(&(prompts.digest(cell.task), cell.rep + 1))
            };
            // Any other batch is another shard's, or another suite's.
            if !cells.iter().any(holds) || !self.confirm(lane, &mut ticket).await? {
                continue;
            }
            cells.retain(|cell| !holds(cell));
            let reservations = ticket.items.iter().map(|item| self.meter.commit(item.worst_case));
            let batch = Batch { lane, reservations: reservations.collect(), ticket };
            self.track(batch, "was sent earlier");
        }
        Ok(cells)
    }

    /// Sends the cells and saves their replies. Under a budget it sends those that fit, and more
    /// once their real cost is known.
    pub async fn ask(
        &mut self,
        mut cells: &[Cell],
        collector: &mut Collector,
    ) -> Result<(), Error> {
        while !(cells.is_empty() && self.running.is_empty()) {
            cells = &cells[self.submit(cells, collector).await?..];
            if !cells.is_empty() {
                (self.listener)(Event::Notice(&format!(
                    "{} requests wait, as their worst case is not yet inside the budget; a lower \
                     `max_tokens` lets more go at once",
                    cells.len()
                )));
            }
            self.receive(collector).await?;
        }
        Ok(())
    }

    fn lane(&self, side: usize) -> Option<Lane<'a>> {
        let live = self.sides[side].live()?;
        let (client, run) = (&live.client, &live.stored.as_ref()?.run);
        Some(Lane { side, client, service: client.backend.batch_service()?, run })
    }

    fn track(&mut self, batch: Batch<'a>, how: &str) {
        let (client, id) = (batch.lane.client, batch.ticket.id.clone().unwrap_or_default());
        (self.listener)(Event::Notice(&format!(
            "{}: batch {id} of {} requests {how}; it goes on if you stop, and the same command \
             picks it up",
            client.name,
            batch.ticket.items.len()
        )));
        self.known.push(id);
        self.running.push(batch);
    }
}

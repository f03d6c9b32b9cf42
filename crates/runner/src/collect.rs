//! Sends tasks, and saves each reply as it arrives.

use std::collections::hash_map::{Entry, HashMap};
use std::rc::Rc;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use pi_eval_core::Error;

use crate::call::{Asked, Shared};
use crate::event::{Event, Listener};
use crate::prompts::Prompts;
use crate::side::{Live, Side};
use crate::store::{Record, Run, Writer};

/// Calls under way for each that may be in flight, so that those waiting to retry hold none up.
const WINDOW: usize = 3;

/// One reply's place. All three count from 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Cell {
    /// The side.
    pub side: usize,
    /// The task.
    pub task: usize,
    /// The repetition.
    pub rep: usize,
}

#[derive(Default)]
pub(crate) struct Collector {
    writers: HashMap<usize, Writer>,
}

impl Collector {
    /// After the first reason to stop no call starts, but those in flight are paid for, so they
    /// finish and are saved.
    pub async fn ask(
        &mut self,
        cells: &[Cell],
        sides: &[Side],
        prompts: &[Rc<Prompts<'_>>],
        shared: &Shared,
        listener: Listener<'_>,
    ) -> Result<(), Error> {
        let calls = cells.iter().take_while(|_| !shared.gate.is_closed()).filter_map(|&cell| {
            let live = sides[cell.side].live()?;
            Some((cell, &live.client, &live.stored.as_ref()?.run))
        });
        // A store that cannot be written is found out before any task is paid for.
        for (cell, _, run) in calls.clone() {
            self.writer(cell.side, run)?;
        }
        let mut calls = calls.map(|(cell, client, run)| async move {
            (cell, run, client.ask_task(&prompts[cell.side].tasks[cell.task], cell.rep).await)
        });
        let (mut under_way, mut first_stop) = (FuturesUnordered::new(), None);
        loop {
            let room = (WINDOW * shared.gate.width()).saturating_sub(under_way.len());
            under_way.extend(calls.by_ref().take(room));
            let Some((cell, run, Asked { reply, stop })) = under_way.next().await else { break };
            if let Some(stop) = stop {
                shared.gate.close();
                keep_gravest(&mut first_stop, stop);
            }
            if let Some(mut reply) = reply {
                sides[cell.side].live().map_or(Ok(()), Live::before_saving_a_reply)?;
                let outcome = reply.outcome;
                let task = prompts[cell.side].tasks[cell.task].id.as_str().into();
                let prompt = prompts[cell.side].digest(cell.task);
                prompts[cell.side].conceal(&mut reply, prompt);
                self.save(cell.side, run, &Record { prompt, rep: cell.rep + 1, task, reply })?;
                listener(Event::Replied { outcome, spend: shared.meter.spend() });
            }
        }
        first_stop.map_or(Ok(()), Err)
    }

    pub fn save(&mut self, side: usize, run: &Run, record: &Record) -> Result<(), Error> {
        self.writer(side, run)?.append(record).inspect_err(|_| drop(self.writers.remove(&side)))
    }

    /// Takes the replies that this command saved for a side out of its run.
    pub fn set_aside(&mut self, side: usize) -> Result<(), Error> {
        self.writers.remove(&side).map_or(Ok(()), Writer::set_aside)
    }

    pub fn sync(&mut self) -> Result<(), Error> {
        self.writers.values_mut().try_for_each(Writer::sync)
    }

    pub fn writer(&mut self, side: usize, run: &Run) -> Result<&mut Writer, Error> {
        Ok(match self.writers.entry(side) {
            Entry::Occupied(writer) => writer.into_mut(),
            Entry::Vacant(place) => place.insert(run.writer()?),
        })
    }
}

/// Keeps the first reason to stop, but a refusal outranks it: the replies must then not be reported.
pub(crate) fn keep_gravest(kept: &mut Option<Error>, stop: Error) {
    if kept.as_ref().is_none_or(|kept| kept.is_a_stop() && matches!(stop, Error::Refused(_))) {
        *kept = Some(stop);
    }
}

//! Waits for batches, and checks and saves their replies like any others.

use std::collections::HashMap;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use pi_eval_backends::Prober;
use pi_eval_backends::{Failure, FailureKind};
use pi_eval_core::secrets::{Scope, redact};
use pi_eval_core::{Error, Reply};

use super::submit::is_absent;
use super::{Batch, Batches, Ended};
use crate::call::Asked;
use crate::collect::{Collector, keep_gravest};
use crate::event::Event;
use crate::store::Record;

const FIRST_WAIT: Duration = Duration::from_millis(100);
const LONGEST_WAIT: Duration = Duration::from_secs(60);

impl Batches<'_> {
    /// Saves the replies of each running batch as it ends. On an error, the others stay on record.
    pub async fn receive(&mut self, collector: &mut Collector) -> Result<(), Error> {
        let wait = async |batch| (wait_for(&batch).await, batch);
        let mut endings: FuturesUnordered<_> =
            std::mem::take(&mut self.running).into_iter().map(wait).collect();
        while let Some((ended, batch)) = endings.next().await {
            self.save(batch, ended?, collector)?;
        }
        Ok(())
    }

    fn save(&self, batch: Batch, ended: Ended, collector: &mut Collector) -> Result<(), Error> {
        let Batch { lane, ticket, reservations } = batch;
        let mut results: HashMap<String, Result<Reply, Failure>> = HashMap::new();
        for (id, result) in ended.results {
            if !results.get(&id).is_some_and(Result::is_ok) {
                results.insert(id, result);
            }
        }
        let missing = format!("the batch has no result for this request ({})", ended.state);
        let missing = Failure::new(FailureKind::Rejected, missing).billed(None);
        let mut refusal = None;
        for (index, (item, reservation)) in ticket.items.iter().zip(reservations).enumerate() {
            let result = results.remove(&ticket.request_id(index));
            let result = result.unwrap_or_else(|| Err(missing.clone()));
            let result = result.map(|reply| lane.client.complete(reply));
            reservation.settle(lane.client.bill(&result, true));
            let Asked { reply, stop } = match result {
                Ok(reply) => lane.client.admit(reply),
                Err(failure) => {
                    Asked { reply: Some(lane.client.failed_reply(failure, true)), stop: None }
                }
            };
            stop.into_iter().for_each(|stop| keep_gravest(&mut refusal, stop));
            let Some(mut reply) = reply else { continue };
            self.prompts[lane.side].conceal(&mut reply, item.prompt);
            let (outcome, task) = (reply.outcome, item.task.as_str().into());
            let record = Record { prompt: item.prompt, rep: item.rep, task, reply };
            collector.save(lane.side, lane.run, &record)?;
            (self.listener)(Event::Replied { outcome, spend: self.meter.spend() });
        }
        collector.sync()?;
        ticket.remove(lane.run)?;
        refusal.map_or(Ok(()), Err)
    }
}

async fn wait_for(batch: &Batch<'_>) -> Result<Ended, Error> {
    let Batch { lane, ticket, .. } = batch;
    let (id, mut wait) = (ticket.id.as_deref().unwrap_or_default(), FIRST_WAIT);
    loop {
        match lane.client.retrying(async || lane.service.poll(id).await).await {
            Ok(Some(ended)) => return Ok(ended),
            Ok(None) => tokio::time::sleep(wait).await,
            Err(failure) if is_absent(&failure) || failure.kind == FailureKind::Rejected => {
                let said = format!("batch {id} cannot be read: {}", failure.message);
                return Err(Error::stopped(
                    format!("{}: {}", lane.client.name, redact(&said, Scope::Message)),
                    format!(
                        "use the key that sent it, or delete {} to send its requests again",
                        ticket.path(lane.run).display()
                    ),
                ));
            }
            Err(failure) => return Err(lane.client.give_up(&failure)),
        }
        wait = wait.mul_f64(1.3).min(LONGEST_WAIT);
    }
}

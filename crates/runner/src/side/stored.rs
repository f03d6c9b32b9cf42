//! Reads a stored run against a suite.

mod past;

use std::collections::HashMap;
use std::path::PathBuf;

use pi_eval_backends::Observed;
use pi_eval_core::evidence::Check;
use pi_eval_core::{Error, Reply};
use rust_decimal::Decimal;

use crate::price::Pricing;
use crate::prompts::Prompts;
use crate::store::{Cursor, Record, Run, Start};
use crate::table::{Entry, Table};

pub(crate) struct Stored {
    pub run: Run,
    pub identity: [PathBuf; 1],
    pricing: Pricing,
    cursor: Cursor,
    /// Whether replies that are read from now on were collected by this command.
    pub collecting: bool,
}

impl Stored {
    pub fn new(run: Run, pricing: Pricing) -> Self {
        let cursor = run.cursor();
        let identity = [run.dir().canonicalize().unwrap_or_else(|_| run.dir().to_owned())];
        Self { run, identity, pricing, cursor, collecting: false }
    }

    /// Adds to `table` the replies that were saved since the last call.
    pub fn read<T: Send>(
        &mut self,
        prompts: &Prompts,
        reps: usize,
        table: &mut Table<T>,
        observed: &mut Observed,
        map: &(impl Fn(usize, &Reply) -> T + Sync),
    ) -> Result<(), Error> {
        let digests = prompts.digests();
        let (reused, is_first_version) = (!self.collecting, self.run.info.start == Start::Unknown);
        let entries = |record: Record| {
            let first = prompts.first(record.prompt).filter(|_| record.rep <= reps)?;
            // Version 1 saw fewer signs of reasoning.
            let mut reply = if is_first_version { record.reply.settled() } else { record.reply };
            prompts.conceal(&mut reply, record.prompt);
            let cost = self.pricing.cost(&reply);
            let entry = |task, cost| {
                (task, Entry { reused, ..Entry::new(&reply, cost, map(task, &reply)) })
            };
            // Tasks with one prompt share a reply, which was paid for once.
            let twins =
                prompts.twins(first).iter().map(|&twin| entry(twin, cost.and(Some(Decimal::ZERO))));
            let (first, twins) = (entry(first, cost), Vec::from_iter(twins));
            reply.text = String::new();
            Some((record.rep - 1, first, twins, reply))
        };
        let wanted = |digest| prompts.first(digest).is_some();
        self.cursor.read_listed(self.run.dir(), Some(digests), &wanted, &entries, &mut |(
            rep,
            first,
            twins,
            evidence,
        )| {
            observed.see(&evidence);
            for (task, entry) in std::iter::once(first).chain(twins) {
                table.insert(task, rep, entry);
            }
        })
    }

    pub fn rewind(&mut self) {
        self.cursor = self.run.cursor();
    }

    pub fn damage_notice(&mut self) -> Option<String> {
        let damaged = std::mem::take(&mut self.cursor.damaged);
        let (first, count) = (damaged.first()?, damaged.len());
        Some(format!(
            "{first}: a damaged line ({count} in all) is passed over; its reply counts as missing"
        ))
    }

    /// The mismatch, if this run answered other prompts than the suite's.
    pub fn other_prompts<T>(
        &self,
        prompts: &Prompts,
        table: &Table<T>,
    ) -> Result<Option<Check>, Error> {
        let unanswered =
            |task: &usize| (0..table.reps()).all(|rep| table.get(*task, rep).is_none());
        let unanswered: HashMap<&str, usize> = (0..prompts.tasks.len())
            .filter(unanswered)
            .map(|task| (&*prompts.tasks[task].id, task))
            .collect();
        let mut changed: Option<usize> = None;
        if !unanswered.is_empty() {
            Cursor::default().read(
                self.run.dir(),
                &|digest| prompts.first(digest).is_none(),
                &|record| unanswered.get(&*record.task).copied(),
                &mut |task| changed = Some(changed.map_or(task, |first| first.min(task))),
            )?;
        }
        let found = match changed {
            Some(task) => format!("task {} had another prompt in this run", prompts.tasks[task].id),
            None if table.reps() > 0 || unanswered.is_empty() => return Ok(None),
            None => "this run answered none of the suite's prompts".to_owned(),
        };
        let remedy = "use the suite that it was run on, or run its config on this one";
        Ok(Some(Check::mismatch("prompts", "replies to this suite", found, remedy)))
    }
}

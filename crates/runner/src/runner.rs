//! Joins the sides of a run to the suite and the store.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::join_all;
use pi_eval_core::evidence::{Check, Preflight};
use pi_eval_core::{Error, Refusal, Reply, Spend};
use pi_eval_suite::Task;
use tokio::runtime::Runtime;

use crate::batch::{self, Batches};
use crate::call::Shared;
use crate::collect::{Cell, Collector};
use crate::digest::Digest;
use crate::event::{Event, Listener};
use crate::preflight::{are_two_snapshots, differences, refuse_sameness};
use crate::prompts::Prompts;
use crate::side::{Live, Side, Source};
use crate::spool::Spool;
use crate::store::Store;
use crate::{Estimate, Options, Table};

/// The sides of a run, ready to be read, checked and called.
///
/// The usual order is [`read`](Self::read) for each side, [`collect`](Self::collect) for what is
/// missing, `read` again, then [`verify`](Self::verify) and [`close`](Self::close). The methods block: from async code, use
/// them on a thread of their own.
pub struct Runner<'a> {
    tasks: &'a [Task],
    /// By side.
    prompts: Vec<Rc<Prompts<'a>>>,
    sides: Vec<Side>,
    collector: Collector,
    shared: Arc<Shared>,
    listener: Listener<'a>,
    _locks: Vec<File>,
    /// Last, so that back ends are dropped while their runtime still exists.
    driver: Driver,
}

struct Driver {
    options: Options,
    runtime: Runtime,
}

impl Driver {
    fn run<T>(&self, work: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
        self.runtime.block_on(self.options.interrupt.guard(work)).unwrap_or_else(|| {
            let remedy =
                "run the same command again, without --fresh, to go on; saved replies are kept";
            Err(Error::stopped("interrupted", remedy))
        })
    }
}

impl<'a> Runner<'a> {
    /// Builds the sides, refuses any two that are the same, and finds their stored runs. This waits
    /// while another process collects replies for one of the same configs.
    pub fn open(
        tasks: &'a [Task],
        sources: Vec<Source>,
        options: Options,
        listener: Listener<'a>,
    ) -> Result<Self, Error> {
        let shared = Shared::new(options.concurrency, options.budget);
        let sides = sources.into_iter().map(|source| Side::new(source, tasks, &options, &shared));
        let sides = sides.collect::<Result<Vec<_>, _>>()?;
        let prompts = Prompts::for_sides(tasks, sides.iter().map(Side::columns));
        let runtime = pi_eval_backends::system::runtime()?;
        let (collector, driver) = (Collector::default(), Driver { options, runtime });
        let mut runner =
            Self { tasks, prompts, sides, collector, shared, listener, _locks: vec![], driver };
        runner.refuse_sameness()?;
        if runner.sides.iter().any(|side| side.live().is_some()) {
            runner.check_budget()?;
            runner.attach_runs()?;
            runner.check_batch()?;
        }
        Ok(runner)
    }

    /// Each side's name.
    pub fn names(&self) -> Vec<String> {
        self.sides.iter().map(|side| side.name.clone()).collect()
    }

    /// Whether this side can be asked for more replies.
    pub fn is_live(&self, side: usize) -> bool {
        self.sides[side].live().is_some()
    }

    /// Whether this task is in the shard, or there is no shard.
    pub fn holds(&self, task: usize) -> bool {
        self.driver.options.shard.is_none_or(|shard| shard.holds(Digest::of(&self.tasks[task])))
    }

    /// What this command has spent so far.
    pub fn spend(&self) -> Spend {
        self.shared.meter.spend()
    }

    /// Adds to `table` this side's replies in the first `reps` repetitions that it does not yet have.
    /// `map` gets each with its task's index, on all cores. Use one table for each side throughout.
    pub fn read<T: Send>(
        &mut self,
        side: usize,
        reps: usize,
        table: &mut Table<T>,
        map: &(impl Fn(usize, &Reply) -> T + Sync),
    ) -> Result<(), Error> {
        self.sides[side].read(&self.prompts[side], reps, table, map, self.listener)
    }

    /// Makes the next [`read`](Self::read) of this side start over, for a new table.
    pub fn rewind(&mut self, side: usize) {
        self.sides[side].rewind();
    }

    /// Probes the sides that `will_call` a model, and gives a new run to each whose stored replies
    /// turn out to be another model's. It returns those sides, whose tables must be read anew.
    /// Without this step, [`preflight`](Self::preflight) refuses them.
    pub fn renew(&mut self, will_call: impl Fn(usize) -> bool) -> Result<Vec<usize>, Error> {
        self.probe(&will_call)?;
        // If one name stands for two models, the replies of at least one side are out of date.
        let models =
            Vec::from_iter(self.sides.iter().map(|side| side.live().map(|_| side.models())));
        let models = |side: usize| models[side].as_ref().map(|(asked, served)| (asked, served));
        let (count, differ) = (self.sides.len(), |a, b| {
            models(a).zip(models(b)).is_some_and(|(a, b)| are_two_snapshots([a, b]))
        });
        self.probe(&|side| (0..count).any(|other| differ(side, other) && will_call(other)))?;
        let mut outdated = Vec::new();
        for (index, side) in self.sides.iter_mut().enumerate() {
            if side.live().map(Live::change).transpose()?.flatten().is_some() {
                side.start_over();
                outdated.push(index);
            }
        }
        self.attach(&outdated)?;
        Ok(outdated)
    }

    /// Checks every side, with new probes for those that `will_call` a model.
    pub fn preflight(&mut self, will_call: impl Fn(usize) -> bool) -> Result<Preflight, Error> {
        self.probe(&will_call)?;
        for (live, shown) in self.sides.iter_mut().filter_map(Side::live_and_observed) {
            live.hold_to(shown)?;
        }
        Ok(self.evidence(|_| true)?)
    }

    fn probe(&mut self, will_call: &dyn Fn(usize) -> bool) -> Result<(), Error> {
        // What is already known to be wrong needs no probe.
        self.evidence(|side| side.live().is_none())?;
        let (listener, options) = (self.listener, &self.driver.options);
        let probes = self.sides.iter_mut().enumerate().filter_map(|(index, side)| {
            let live = side.live_mut()?;
            live.needs_attesting(will_call(index)).then(|| {
                listener(Event::Probing(&live.client.name));
                live.attest(options)
            })
        });
        let results = self.driver.run(async { Ok(join_all(probes).await) })?;
        let mut refusal = Refusal { failed: Vec::new() };
        for error in results.into_iter().filter_map(Result::err) {
            match error {
                Error::Refused(more) => refusal.failed.extend(more.failed),
                other => return Err(other),
            }
        }
        if refusal.failed.is_empty() {
            return Ok(());
        }
        refusal.failed.extend(self.evidence(|_| true).err().into_iter().flat_map(|it| it.failed));
        Err(refusal.into())
    }

    /// Asks for these replies and saves each as it arrives, after a preflight. Cells of sides that
    /// are not live, or outside the shard, are passed over.
    ///
    /// On any error, all that arrived is saved and can be read.
    pub fn collect(&mut self, cells: &[Cell]) -> Result<(), Error> {
        let cells = self.to_ask(cells);
        if cells.is_empty() || self.driver.options.read_only {
            return Ok(());
        }
        self.preflight(|side| cells.iter().any(|cell| cell.side == side))?;
        let asked = |(side, _): &(usize, _)| cells.iter().any(|cell| cell.side == *side);
        let live = self.sides.iter_mut().enumerate().filter(asked).filter_map(|it| it.1.live_mut());
        live.into_iter().try_for_each(Live::begin_collecting)?;
        (self.listener)(Event::Planned(cells.len()));
        let (sides, prompts, shared) = (&self.sides, &self.prompts, &self.shared);
        let (collector, listener) = (&mut self.collector, self.listener);
        let asked = self.driver.run(async {
            // Batches that an earlier command sent are paid for, so they are awaited in any case.
            let mut batches = Batches::new(sides, prompts, &shared.meter, listener);
            let cells = batches.resume(cells).await?;
            if self.driver.options.batch {
                return batches.ask(&cells, collector).await;
            }
            batches.receive(collector).await?;
            collector.ask(&cells, sides, prompts, shared, listener).await
        });
        asked.and(self.collector.sync())
    }

    /// What [`collect`](Self::collect) would cost for each side.
    pub fn estimate(&self, cells: &[Cell]) -> Vec<Estimate> {
        let cells = self.to_ask(cells);
        let batch = self.driver.options.batch;
        let estimate = |(index, side): (usize, &Side)| {
            let Some(live) = side.live() else { return Estimate::default() };
            let (client, cells) = (&live.client, cells.iter().filter(|cell| cell.side == index));
            let calls = Vec::from_iter(
                cells.map(|cell| client.estimate_task(&self.tasks[cell.task], cell.rep, batch)),
            );
            Estimate {
                calls: calls.iter().map(|call| call.calls).sum(),
                input_usd: calls.iter().map(|call| call.input_usd).sum(),
                worst_case_usd: calls.iter().map(|call| call.worst_case_usd).sum(),
            }
        };
        self.sides.iter().enumerate().map(estimate).collect()
    }

    /// Checks every side against all the replies that were read, and that nothing was edited or
    /// redeployed under this command's calls. If it was, their replies are set aside.
    pub fn verify(&mut self) -> Result<Preflight, Error> {
        let mut refusal = Refusal { failed: Vec::new() };
        for (index, side) in self.sides.iter().enumerate() {
            let Some(live) = side.live() else { continue };
            if let Some(edit) = self.driver.runtime.block_on(live.edit_during_calls())? {
                self.collector.set_aside(index)?;
                let remedy = "run the same command again; this one's replies are not used";
                let check = Check::mismatch(
                    "replies",
                    "one model and program",
                    format!("during the run, {edit}"),
                    remedy,
                );
                refusal.failed.push((side.name.clone(), check));
            }
        }
        if refusal.failed.is_empty() { Ok(self.evidence(|_| true)?) } else { Err(refusal.into()) }
    }

    /// Says that this side has been asked all that was wanted of it, which makes its run the one that
    /// `@NAME` means. If its back end can change unseen, the next command asks it afresh.
    pub fn close(&self, side: usize, has_failures: bool) -> Result<(), Error> {
        let options = &self.driver.options;
        let Some(live) = self.sides[side].live().filter(|_| !options.read_only) else {
            return Ok(());
        };
        live.note_use()?;
        if options.shard.is_none() { live.close(has_failures) } else { Ok(()) }
    }

    /// Whether this side's replies are read from the store.
    pub fn is_stored(&self, side: usize) -> bool {
        self.sides[side].is_in_the_store()
    }

    /// The id of the stored run that this side reads, if there is one.
    pub fn run_id(&self, side: usize) -> Option<String> {
        self.sides[side].evidence().0.run
    }

    /// Writes this side's first `reps` repetitions to `dir` as recordings, and returns the files of
    /// answers. An existing file is never replaced.
    pub fn record(&mut self, side: usize, reps: usize, dir: &Path) -> Result<Vec<PathBuf>, Error> {
        let (evidence, _) = self.sides[side].evidence();
        std::fs::create_dir_all(dir).map_err(Error::store(dir))?;
        // Beside the recordings, since a temporary folder may be in memory.
        let (spool, mut table) = (Spool::new(dir), Table::new(self.tasks.len()));
        self.rewind(side);
        self.read(side, reps, &mut table, &|_, reply| spool.add(reply))?;
        crate::recorded::write(&spool, dir, &evidence, &self.prompts[side], &table)
    }

    /// The first task whose replies are also this one's, on a side that files them by prompt.
    pub fn shares_replies_with(&self, task: usize) -> impl Iterator<Item = usize> {
        let filed = self.sides.iter().zip(&self.prompts).filter(|(side, _)| side.files_by_prompt());
        filed
            .filter_map(move |(_, prompts)| prompts.first(prompts.digest(task)))
            .filter(move |first| *first != task)
    }

    fn evidence(&self, judged: impl Fn(&Side) -> bool) -> Result<Preflight, Refusal> {
        let mut refusal = Refusal { failed: Vec::new() };
        let mut sides = Vec::new();
        for side in self.sides.iter().filter(|side| judged(side)) {
            let (evidence, refusing) = side.evidence();
            refusal.failed.extend(refusing.into_iter().map(|check| (side.name.clone(), check)));
            sides.push(evidence);
        }
        if !refusal.failed.is_empty() {
            return Err(refusal);
        }
        if sides.len() == self.sides.len() {
            self.refuse_sameness()?;
        }
        Ok(Preflight { differences: differences(&sides), sides })
    }

    fn refuse_sameness(&self) -> Result<(), Refusal> {
        refuse_sameness(&Vec::from_iter(
            self.sides.iter().map(|side| (&*side.name, side.identity())),
        ))
    }

    fn check_budget(&self) -> Result<(), Error> {
        let live = self.sides.iter().filter_map(Side::live);
        for live in live.filter(|_| self.driver.options.budget.is_some()) {
            if let Some(notice) = live.client.can_keep_a_budget(self.driver.options.batch)? {
                (self.listener)(Event::Notice(&notice));
            }
        }
        Ok(())
    }

    /// After the runs are attached, since only then is a server of the user's own known.
    fn check_batch(&self) -> Result<(), Error> {
        let mut batched = self.tasks.iter().take_while(|_| self.driver.options.batch);
        if let Some(task) = batched.find(|task| task.is_a_dialogue()) {
            let message = format!("task {} takes several calls, and a batch makes one", task.id);
            return Err(Error::usage(message, "leave out --batch"));
        }
        let mut live =
            self.sides.iter().filter_map(Side::live).filter(|_| self.driver.options.batch);
        live.try_for_each(|live| batch::service(&live.client).map(drop))
    }

    fn attach_runs(&mut self) -> Result<(), Error> {
        let (options, listener) = (&self.driver.options, self.listener);
        let store = Store::open(&options.store)?;
        let mut live: Vec<_> = self.sides.iter_mut().filter_map(Side::live_mut).collect();
        // Every process takes its locks in one order, so that no two wait for each other.
        live.sort_by_key(|live| live.key(options));
        for live in live {
            if !options.read_only {
                let waiting =
                    format!("{}: waiting for another process that is running it", live.client.name);
                let on_wait = || listener(Event::Notice(&waiting));
                self._locks.extend(store.lock(&live.key(options), options.shard, &on_wait)?);
            }
            self.driver.run(live.inspect(options).map(Ok))?;
        }
        self.attach(&Vec::from_iter(0..self.sides.len()))
    }

    fn attach(&mut self, sides: &[usize]) -> Result<(), Error> {
        let (options, listener) = (&self.driver.options, self.listener);
        let baselines: Vec<_> = self.sides.iter().flat_map(Side::baselines).collect();
        for &side in sides {
            let Some(live) = self.sides[side].live_mut() else { continue };
            let (store, prompts) = (Store::open(&options.store)?, &self.prompts[side]);
            self.driver.run(live.attach(&store, prompts, options, &baselines, listener))?;
        }
        Ok(())
    }

    /// The cells that need a call of their own, in the order given.
    fn to_ask(&self, cells: &[Cell]) -> Vec<Cell> {
        let mut seen = std::collections::HashSet::new();
        cells
            .iter()
            .filter(|cell| self.is_live(cell.side) && self.holds(cell.task))
            .filter(|cell| {
                seen.insert((cell.side, self.prompts[cell.side].digest(cell.task), cell.rep))
            })
            .copied()
            .collect()
    }
}

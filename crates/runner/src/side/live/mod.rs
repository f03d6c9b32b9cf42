//! A side that calls a model, and the stored run that it continues.

mod choice;
mod spot_check;

use std::cell::Cell;

use jiff::{SignedDuration, Timestamp};
use pi_eval_backends::Prober;
use pi_eval_backends::{Inquiry, Observed, SNAPSHOT};
use pi_eval_core::evidence::{Attestation, Check, Resolved};
use pi_eval_core::{Error, Refusal};

pub(crate) use self::choice::Baseline;
use self::choice::Choice;
use super::stored::Stored;
use crate::Options;
use crate::call::Client;
use crate::event::{Event, Listener};
use crate::identity::Facts;
use crate::prompts::Prompts;
use crate::store::{Run, RunInfo, Start, Store};

pub(crate) struct Live {
    pub client: Client,
    /// The back end's settings, with what the config adds to each task.
    pub resolved: Resolved,
    /// What stands behind those settings now.
    pub facts: Facts,
    /// Set by [`Live::attach`].
    pub stored: Option<Stored>,
    /// The evidence that this command gathered.
    attested: Option<Attestation>,
    /// Whether an earlier command began its run.
    resumed: bool,
    /// Whether it is being tried against an earlier run of its name. It must not take that run's
    /// place as `@NAME`, or a gate that failed would pass when it is run again.
    is_trial: bool,
    has_replied: Cell<bool>,
}

impl Live {
    pub fn new(client: Client) -> Self {
        Self {
            resolved: client.resolved(),
            client,
            facts: Facts::default(),
            stored: None,
            attested: None,
            resumed: false,
            is_trial: false,
            has_replied: Cell::new(false),
        }
    }

    /// What the store files this config under.
    pub fn key(&self, options: &Options) -> String {
        crate::store::key(&self.resolved, options.purpose.as_deref())
    }

    pub fn run(&self) -> Option<&Run> {
        self.stored.as_ref().map(|stored| &stored.run)
    }

    /// Learns what stands behind the config now.
    pub async fn inspect(&mut self, options: &Options) {
        let inquiry = if options.read_only { Inquiry::Ask } else { Inquiry::Measure };
        self.facts = self.client.facts(inquiry).await;
    }

    /// Takes up the run with the replies that are still valid, or a new one.
    pub async fn attach(
        &mut self,
        store: &Store,
        prompts: &Prompts<'_>,
        options: &Options,
        baselines: &[Baseline],
        listener: Listener<'_>,
    ) -> Result<(), Error> {
        let (key, name) = (self.key(options), &self.client.name);
        // A fresh start needs nothing of an earlier run, and so gets past a damaged one.
        let mut runs =
            store.runs_of(&key).or_else(|it| if options.fresh { Ok(vec![]) } else { Err(it) })?;
        if runs.is_empty() {
            runs = store.masked_otherwise(&self.client.unmasked(), options.purpose.as_deref())?;
        }
        let Choice { valid, continues, reason, replaces } =
            self.choose(&runs, prompts, options, baselines).await?;
        if let Some(reason) = reason {
            if options.purpose.is_some() {
                let remedy = "go on with the model and the files that this run began with";
                let check = Check::mismatch("model", "what began the run", reason, remedy);
                return Err(Refusal::of(name, check).into());
            }
            let how = if valid.is_empty() { "afresh" } else { "for some replies again" };
            listener(Event::Notice(&format!("{name}: asking {how}, because {reason}")));
        }
        self.is_trial = self.is_tried_against(store, baselines)?;
        self.resumed = !valid.is_empty();
        let mut valid = valid.into_iter();
        let run = match continues.then(|| valid.next()).flatten() {
            Some(run) => run,
            None => store.new_run(&key, self.info(runs.last(), replaces, options))?,
        };
        for part in valid {
            run.absorb(&part)?;
        }
        if self.resumed && !options.read_only && !run.is_pinned() {
            run.pin(&self.facts)?;
        }
        self.stored = Some(Stored::new(run, self.client.pricing.clone()));
        Ok(())
    }

    fn is_tried_against(&self, store: &Store, baselines: &[Baseline]) -> Result<bool, Error> {
        let name = &self.client.name;
        let ours =
            Vec::from_iter(baselines.iter().filter(|it| it.name.iter().all(|it| it == name)));
        let is_baseline = |run: &Run| {
            ours.iter().any(|it| it.stamp == run.stamp())
                && (run.name() == name || run.last_used_as(name).is_some())
        };
        Ok(!ours.is_empty() && store.runs()?.iter().any(is_baseline))
    }

    fn info(&self, newest: Option<&Run>, replaces: bool, options: &Options) -> RunInfo {
        // Runs are ordered by their start, and a clock can be set back.
        let after =
            newest.and_then(|run| run.started().checked_add(SignedDuration::from_nanos(1)).ok());
        RunInfo {
            name: self.client.name.clone(),
            started: after.into_iter().fold(Timestamp::now(), Timestamp::max),
            resolved: self.resolved.clone(),
            label: self.client.label().clone(),
            deployment: None,
            attestation: None,
            trial: self.is_trial,
            changes_unseen: self.client.backend.changes_unseen(),
            start: match (replaces, options.shard) {
                (false, _) => Start::Plain,
                (true, None) => Start::Fresh,
                (true, Some(_)) => Start::FreshShard,
            },
        }
    }

    /// What the probes have shown to have changed since its run's replies were made.
    pub fn change(&self) -> Result<Option<String>, Error> {
        let then = self.run().filter(|_| self.attested.is_some()).map(Run::facts).transpose()?;
        Ok(then.and_then(|then| self.facts.deployment.change_since(&then.deployment)))
    }

    /// Saves the run with its facts, before any call.
    pub fn begin_collecting(&mut self) -> Result<(), Error> {
        let Some(stored) = self.stored.as_mut().filter(|stored| !stored.collecting) else {
            return Ok(());
        };
        stored.collecting = true;
        stored.run.save()?;
        stored.run.pin(&self.facts)?;
        self.note_use()
    }

    /// Files that have changed by the time of its first reply are the program's own output.
    pub fn before_saving_a_reply(&self) -> Result<(), Error> {
        let Some(run) = self.run().filter(|_| !self.has_replied.replace(true)) else {
            return Ok(());
        };
        let mut facts = self.facts.clone();
        facts.excuse_outputs(&self.client.local_facts());
        run.pin(&facts)
    }

    /// What changed under the calls of this command, if it made any.
    pub async fn edit_during_calls(&self) -> Result<Option<String>, Error> {
        let Some(run) = self.run().filter(|_| self.has_replied.get()) else { return Ok(None) };
        let now = match self.facts.deployment.details.keys().any(|name| name != SNAPSHOT) {
            true => self.client.facts(Inquiry::Ask).await,
            false => self.client.local_facts(),
        };
        Ok(now.edit_since(&run.facts()?))
    }

    /// Makes its run the one that `@NAME` means.
    pub fn note_use(&self) -> Result<(), Error> {
        let run = self.run().filter(|run| !self.is_trial && Run::is_at(run.dir()));
        run.map_or(Ok(()), |run| run.note_use(&self.client.name))
    }

    /// Ends the run for good, if its back end can change unseen. A run with failed calls gets one
    /// more command to mend them: any longer, and one task that always fails would keep it open.
    pub fn close(&self, has_failures: bool) -> Result<(), Error> {
        let ends = self.client.backend.changes_unseen() && (self.resumed || !has_failures);
        self.run()
            .filter(|run| ends && Run::is_at(run.dir()) && !run.is_finished())
            .map_or(Ok(()), Run::finish)
    }

    /// The evidence from this command, or else from the one that began the run, if that was for the
    /// same claims. A claim that shapes no reply is no part of the run's key.
    pub fn attestation(&self) -> Option<&Attestation> {
        let info = self.run().map(|run| &run.info);
        let earlier = info.filter(|info| info.label.claims_the_same(self.client.label()));
        self.attested.as_ref().or_else(|| earlier?.attestation.as_ref())
    }

    /// Whether evidence must be gathered. No call is made on old evidence, but old replies stand on it.
    pub fn needs_attesting(&self, will_call: bool) -> bool {
        if will_call { self.attested.is_none() } else { self.attestation().is_none() }
    }

    /// Gathers evidence, and adds to its facts what that shows.
    pub async fn attest(&mut self, options: &Options) -> Result<(), Error> {
        self.attested = Some(self.client.backend.attest(&self.client).await?);
        let details = &self.facts.deployment.details;
        // A server that loads models on demand can only now describe this one.
        if self.client.backend.model_api().is_some() && details.len() <= 1 && !options.read_only {
            let described = self.client.facts(Inquiry::Measure).await;
            self.facts.complete_from(&described);
        }
        let served = self.client.observed().snapshot(self.client.label()).map(str::to_owned);
        self.facts.deployment.details.extend(served.map(|it| (SNAPSHOT.to_owned(), it.into())));
        Ok(())
    }

    /// Binds this command's evidence to its run. New replies must agree with what the stored ones
    /// have `shown`.
    pub fn hold_to(&mut self, shown: &Observed) -> Result<(), Error> {
        let Some(attested) = self.attested.clone() else { return Ok(()) };
        let remedy = "collect all replies again with --fresh";
        let changed = self.change()?.map(|it| Check::mismatch("model", "one model", it, remedy));
        if let Some(stored) = &mut self.stored {
            stored.run.info.attestation.get_or_insert(attested);
        }
        let mut observed = self.client.observed();
        observed.models.extend(shown.models.iter().cloned());
        observed.levels.extend(&shown.levels);
        let check = observed.contradiction(self.client.label()).or(changed);
        check.map_or(Ok(()), |check| Err(Refusal::of(&self.client.name, check).into()))
    }
}

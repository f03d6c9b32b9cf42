//! A side that calls a model, and the stored run that it continues.

use super::stored::Stored;
use crate::backend::Resolved;
use crate::call::Caller;
use crate::event::{Event, Listener};
use crate::preflight::{Attestation, Check, Observed};
use crate::store::{Run, RunInfo, Store};
use crate::{Error, Options, Refusal};

pub(crate) struct Live {
    pub caller: Caller,
    /// The back end's settings, with what the config adds to each task.
    pub resolved: Resolved,
    /// Set by [`Live::attach`].
    pub stored: Option<Stored>,
    /// The evidence that this command gathered.
    attested: Option<Attestation>,
    /// Whether an earlier command began its run.
    resumed: bool,
}

impl Live {
    pub fn new(caller: Caller) -> Self {
        let resolved = caller.resolved();
        Self { caller, resolved, stored: None, attested: None, resumed: false }
    }

    /// What the store files this config under.
    pub fn key(&self, options: &Options) -> String {
        crate::store::key(&self.resolved, options.purpose.as_deref())
    }

    /// Chooses the run to continue: the config's newest, unless its replies must not be reused.
    pub async fn attach(
        &mut self,
        store: &Store,
        options: &Options,
        baselines: &[String],
        listener: Listener<'_>,
    ) -> Result<(), Error> {
        let key = self.key(options);
        let deployment = self.caller.backend.deployment().await;
        let newest = store.newest(&key)?;
        let redeployed = newest.as_ref().and_then(|run| run.redeployed(deployment.as_deref()));
        if let Some((then, now)) = redeployed.filter(|_| options.purpose.is_some()) {
            let check =
                Check::mismatch("model", then, now, "serve the weights that this run began with");
            return Err(Refusal::of(&self.caller.name, check).into());
        }
        let number = newest.as_ref().map_or(1, |run| run.number().saturating_add(1));
        let reusable = newest.filter(|run| {
            let reason = self.reason_to_start_afresh(run, deployment.as_deref(), baselines);
            let may_restart = options.purpose.is_none() && !options.as_stored;
            let notice = reason.filter(|_| may_restart && !options.fresh);
            if let Some(reason) = &notice {
                listener(Event::Notice(&format!("{}: {reason}", self.caller.name)));
            }
            !options.fresh && notice.is_none()
        });
        self.resumed = reusable.is_some();
        if self.resumed && self.caller.backend.changes_unseen() && !options.as_stored {
            let notice = "going on with its unfinished run; if it has changed since, use --fresh";
            listener(Event::Notice(&format!("{}: {notice}", self.caller.name)));
        }
        let is_baseline =
            |run: &Run| run.name() == self.caller.name && baselines.contains(&run.stamp());
        let trial = !baselines.is_empty() && store.runs()?.iter().any(is_baseline);
        let mut run = reusable.unwrap_or_else(|| {
            let info = RunInfo {
                name: self.caller.name.clone(),
                started: jiff::Timestamp::now(),
                resolved: self.resolved.clone(),
                label: self.caller.label().clone(),
                deployment,
                attestation: None,
                trial,
            };
            store.new_run(&key, number, info)
        });
        if run.info.trial && baselines.is_empty() && !options.read_only {
            run.adopt()?;
        }
        let mut stored = Stored::new(run);
        stored.pricing = self.caller.pricing.clone();
        self.stored = Some(stored);
        Ok(())
    }

    fn reason_to_start_afresh(
        &self,
        run: &Run,
        now: Option<&str>,
        baselines: &[String],
    ) -> Option<String> {
        let reason = match run.redeployed(now) {
            _ if baselines.contains(&run.stamp()) => {
                "its stored replies are the other side's".to_owned()
            }
            _ if run.is_finished() => "it can change unseen, and lists no `inputs`".to_owned(),
            Some((then, now)) => format!("the server had {then}, and now has {now}"),
            None => return None,
        };
        Some(format!("asking afresh, because {reason}"))
    }

    /// Ends the run for good, if its back end can change unseen. A run with failed calls gets one
    /// more command to mend them: any longer, and one task that always fails would keep it open.
    pub fn close(&self, has_failures: bool) -> Result<(), Error> {
        let ends = self.caller.backend.changes_unseen() && (self.resumed || !has_failures);
        let run = self.stored.as_ref().map(|stored| &stored.run);
        run.filter(|run| ends && Run::is_at(run.dir()) && !run.is_finished())
            .map_or(Ok(()), Run::finish)
    }

    /// The evidence from this command, or else from the one that began the run, if that was for the
    /// same claims. A claim that shapes no reply is no part of the run's key.
    pub fn attestation(&self) -> Option<&Attestation> {
        let info = self.stored.as_ref().map(|stored| &stored.run.info);
        let earlier = info.filter(|info| info.label.claims_the_same(self.caller.label()));
        self.attested.as_ref().or_else(|| earlier?.attestation.as_ref())
    }

    /// Whether evidence must be gathered. No call is made on old evidence, but old replies stand on it.
    pub fn needs_attesting(&self, will_call: bool) -> bool {
        if will_call { self.attested.is_none() } else { self.attestation().is_none() }
    }

    /// Gathers evidence. New replies must agree with what the stored ones have `shown`.
    pub async fn attest(&mut self, shown: &Observed) -> Result<(), Error> {
        *self.caller.observed() = shown.clone();
        let attestation = self.caller.backend.attest(&self.caller).await?;
        if let Some(stored) = &mut self.stored {
            stored.run.info.attestation.get_or_insert_with(|| attestation.clone());
        }
        self.attested = Some(attestation);
        Ok(())
    }
}

//! Chooses the stored replies that a live config may go on with.

use pi_eval_core::Error;

use super::{Live, spot_check};
use crate::Options;
use crate::prompts::Prompts;
use crate::store::Run;

/// A stored run whose replies another side holds.
pub(crate) struct Baseline {
    pub stamp: String,
    /// The name that it goes by there, if it has one.
    pub name: Option<String>,
}

/// What a config's stored runs come to.
#[derive(Default)]
pub(super) struct Choice {
    /// The runs whose replies are still valid, newest first.
    pub valid: Vec<Run>,
    /// Whether the first of them can be continued itself. If not, a new run takes their replies.
    pub continues: bool,
    /// Why some replies are not used.
    pub reason: Option<String>,
    /// Whether a new run replaces one that the same facts stand behind.
    pub replaces: bool,
}

impl Live {
    /// Chooses among the config's `runs`, oldest first.
    pub(super) async fn choose(
        &self,
        runs: &[Run],
        prompts: &Prompts<'_>,
        options: &Options,
        baselines: &[Baseline],
    ) -> Result<Choice, Error> {
        let (agreeing, change) = self.agreeing(runs)?;
        let only = |run: Option<&Run>| Choice {
            valid: Vec::from_iter(run.cloned()),
            continues: true,
            ..Choice::default()
        };
        let barred = |run: &Run| match run.stamp() {
            stamp if baselines.iter().any(|it| it.stamp == stamp) => {
                Some("its stored replies are the other side's")
            }
            _ if run.is_finished() && options.purpose.is_none() => {
                Some("it can change unseen, and lists no `inputs`")
            }
            _ => None,
        };
        let Some(&newest) = agreeing.first().filter(|_| !options.fresh) else {
            let looks_back = options.as_stored || options.purpose.is_some() && options.read_only;
            return Ok(match options.fresh {
                true => Choice { replaces: true, ..Choice::default() },
                false if looks_back => only(runs.last()),
                false => Choice { reason: change, ..Choice::default() },
            });
        };
        if let Some(reason) = barred(newest).filter(|_| !options.as_stored) {
            return Ok(Choice {
                reason: Some(reason.to_owned()),
                replaces: true,
                ..Choice::default()
            });
        }
        if options.read_only {
            return Ok(only(Some(newest)));
        }
        let (mut parts, facts) = (vec![newest], newest.facts()?);
        for &run in &agreeing[1..] {
            let fits = barred(run).is_none() && facts.change_since(&run.facts()?).is_none();
            if !fits || !run.is_continued_by(&parts)? {
                break;
            }
            parts.push(run);
        }
        self.still_valid(&parts, prompts, options).await
    }

    /// The runs that the same facts stood behind, newest first, and what differs in the newest other.
    fn agreeing<'a>(&self, runs: &'a [Run]) -> Result<(Vec<&'a Run>, Option<String>), Error> {
        let (mut agreeing, mut first_change) = (Vec::new(), None);
        // A run of version 1 has no record of its facts, and is trusted only as the config's newest.
        for (age, run) in
            runs.iter().rev().enumerate().filter(|(age, it)| *age == 0 || it.is_pinned())
        {
            match self.facts.change_since(&run.facts()?) {
                None => agreeing.push(run),
                change if age == 0 => first_change = change,
                Some(_) => {}
            }
            // Nothing before these can count, and an app that is run daily has many.
            if run.is_finished() && !agreeing.is_empty() {
                break;
            }
        }
        Ok((agreeing, first_change))
    }

    /// Those of the `parts` of one run, newest first, that a program which can change unseen still owns to.
    async fn still_valid(
        &self,
        parts: &[&Run],
        prompts: &Prompts<'_>,
        options: &Options,
    ) -> Result<Choice, Error> {
        let mut choice = Choice { continues: true, ..Choice::default() };
        for (index, &run) in parts.iter().enumerate() {
            if index > 0 && parts[0].holds(run)? {
                continue;
            }
            let doubt = match self.client.backend.changes_unseen() {
                true => spot_check::doubt(self, run, prompts).await?,
                false => None,
            };
            let Some(doubt) = doubt else {
                choice.valid.push(run.clone());
                continue;
            };
            if options.purpose.is_none() {
                run.finish()?;
            }
            choice.continues &= index > 0;
            choice.reason = Some(doubt);
        }
        Ok(choice)
    }
}

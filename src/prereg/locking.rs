//! `lock`: fixes a plan, or amends it.

use std::path::Path;

use pi_eval_core::file::read_text;
use pi_eval_report::DryRun;
use pi_eval_runner::Options;

use super::inventory::Inventory;
use super::lock::{Amended, Lock};
use super::log::Log;
use super::place::Place;
use super::replies::Replies;
use super::report::LockReport;
use super::study::Study;
use super::{file_error, git};
use crate::Error;

/// Locks the plan in this file. If another lock is or was there, the new one is an amendment that shows
/// it. With nothing changed and no `reason`, the old lock stays.
pub fn lock(plan: &Path, reason: Option<String>) -> Result<LockReport, Error> {
    let place = Place::of(plan)?;
    let study = Study::load(&place)?;
    study.plan.check()?;
    let covers = Inventory::take(&place, &study, None)?;
    // This proves the suite and refuses sides that are the same. No stored reply has an empty purpose.
    let options =
        Options { store: place.usual_store(), purpose: Some(String::new()), ..Options::default() };
    let needs = crate::dry_run(study.job(study.live(), &options, &|_| {}))?;

    let file = place.lock_file();
    let (text, is_new) = match previous(&place)? {
        Some((text, old)) if reason.is_none() && old.verify(&place).is_ok() => (text, false),
        old => {
            let amends =
                old.map(|(_, old)| old.amended(&place, &study, &covers, reason)).transpose()?;
            (Lock::new(&study, covers, amends.unwrap_or_default()).text(), true)
        }
    };
    let lock = Lock::parse(&place, &text)?;
    std::fs::write(&file, text).map_err(file_error(&file))?;
    Ok(LockReport {
        file: place.show(&file),
        is_new,
        commit: Lock::commit(&place).ok(),
        covered_files: lock.covers.files.len(),
        calls: needs.calls,
        unpriced: unpriced(&lock, needs),
        lock,
    })
}

fn unpriced(lock: &Lock, needs: DryRun) -> Vec<String> {
    let is_read = |letter: &str| {
        let figures = ["cost_ratio".to_owned(), format!("{letter}.cost_")];
        lock.predictions.iter().any(|p| figures.iter().any(|figure| p.holds_if.contains(figure)))
    };
    let sides = needs.sides.into_iter().zip(["a", "b"]);
    let unpriced = sides.filter(|(side, letter)| side.input_usd.is_none() && is_read(letter));
    unpriced.map(|(side, _)| side.name).collect()
}

/// The lock in force with its text. One that was deleted or edited is found in git's history.
fn previous(place: &Place) -> Result<Option<(String, Lock)>, Error> {
    let file = place.lock_file();
    let parse = |text: String| Lock::parse(place, &text).map(|lock| (text, lock));
    let present = file.exists().then(|| parse(read_text(&file)?));
    let committed = || git::text_in(&git::last_commit(&file)?.id, &file).map(parse);
    match present {
        Some(Ok(found)) => Ok(Some(found)),
        damaged => committed().or(damaged).transpose(),
    }
}

impl Lock {
    /// This lock and those before it, as its replacement lists them.
    fn amended(
        mut self,
        place: &Place,
        study: &Study,
        now: &Inventory,
        reason: Option<String>,
    ) -> Result<Vec<Amended>, Error> {
        let logged = Log::read(place)?.attempts.iter().any(|a| a.lock == self.id && a.drew);
        let stored = Replies::find(&place.usual_store(), &self)?.seal()?.replies > 0;
        let (mut changes, rule) = (self.covers.changes(now), study.criteria.rule);
        changes.extend((self.rule_for(study).0 != rule).then(|| format!("the rule is now {rule}")));
        self.amends.push(Amended {
            changes,
            results_seen: logged || stored,
            id: self.id,
            locked_at: self.locked_at,
            question: self.question,
            predictions: self.predictions,
            reason,
        });
        Ok(self.amends)
    }
}

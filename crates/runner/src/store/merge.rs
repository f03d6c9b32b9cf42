//! Joins stores, and the runs that are parts of one.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io;

use pi_eval_core::Error;
use pi_eval_core::stored::Merged;

use super::run::{Start, split_id};
use super::segment::segments;
use super::{Cursor, Record, Run, Store, replace_file};
use crate::digest::Digest;

impl Store {
    /// Copies into this store all that `sources` hold and it lacks. The sources are left as they are.
    pub fn merge(&self, sources: &[Store]) -> Result<Merged, Error> {
        if let Some(source) = sources.iter().find(|source| !source.exists()) {
            let message =
                format!("{} is not a store: it has no manifest.json", source.root.display());
            return Err(Error::usage(message, "name the folders that --store wrote to"));
        }
        let mut runs = Vec::new();
        for source in sources {
            let (readable, damaged) = source.survey()?;
            damaged
                .into_iter()
                .next()
                .map_or(Ok(()), |damaged| Err(super::unreadable(&damaged)))?;
            runs.extend(readable);
        }
        runs.sort_by_key(Run::started);
        self.create()?;
        let mut merged = Merged { runs: runs.len(), ..Merged::default() };
        for source in runs {
            let id = source.id();
            let key = split_id(&id).map_or(&*id, |(key, _)| key);
            let present = self.runs_of(key)?;
            let target = match home_of(&source, &present)? {
                Some(home) => home.clone(),
                None => {
                    merged.kept_apart += usize::from(!present.is_empty());
                    self.new_run(key, source.info.clone())?
                }
            };
            merged.files += target.absorb(&source)?;
            target.add_uses(source.uses())?;
            if source.is_finished() && !target.is_finished() {
                target.finish()?;
            }
        }
        Ok(merged)
    }
}

/// The run among those `present`, oldest first, that `source` is a copy or a part of.
fn home_of<'a>(source: &Run, present: &'a [Run]) -> Result<Option<&'a Run>, Error> {
    let (names, facts) = (segments(source.dir())?, source.facts()?);
    let holds_some = |run: &&Run| names.iter().any(|name| run.dir().join(name).exists());
    let mut agreeing = Vec::new();
    for run in present {
        agreeing.extend(run.facts()?.change_since(&facts).is_none().then_some(run));
    }
    let copy = agreeing.iter().copied().find(|run| run.started() == source.started());
    if let Some(copy) = copy.or_else(|| agreeing.iter().copied().find(holds_some)) {
        return Ok(Some(copy));
    }
    let (earlier, later) =
        agreeing.split_at(agreeing.partition_point(|it| it.started() < source.started()));
    let before = earlier.last().map(|&run| (run, [run, source]));
    let after = later.first().map(|&run| (run, [source, run]));
    for (home, [first, second]) in before.into_iter().chain(after) {
        // Only the program itself can tell whether it was the same for both.
        let is_checkable = |run: &Run| !run.info.changes_unseen && !run.is_finished();
        if is_checkable(first) && is_checkable(second) && first.is_continued_by(&[second])? {
            return Ok(Some(home));
        }
    }
    Ok(None)
}

impl Run {
    /// Whether its replies may stand beside those of these later runs, which have the same facts.
    pub(crate) fn is_continued_by(&self, later: &[&Run]) -> Result<bool, Error> {
        let start = self.info.start;
        let afresh = Vec::from_iter(later.iter().filter(|run| run.info.start != Start::Plain));
        if afresh.is_empty() {
            return Ok(start != Start::Unknown);
        }
        // Shards that start afresh replace all before them, but not each other.
        let is_sibling = |run: &&&Run| run.info.start == start && start != Start::Fresh;
        if !afresh.iter().all(is_sibling) {
            return Ok(false);
        }
        let ours = self.cells()?;
        later.iter().try_fold(true, |all, run| Ok(all && run.cells()?.is_disjoint(&ours)))
    }

    /// Whether it has a copy of all the replies of `other`.
    pub(crate) fn holds(&self, other: &Run) -> Result<bool, Error> {
        Ok(self.lacking(other)?.is_empty())
    }

    /// Copies the replies of `other` that it lacks, and returns how many files that took.
    pub(crate) fn absorb(&self, other: &Run) -> Result<usize, Error> {
        self.save()?;
        if other.is_pinned() {
            self.pin(&other.facts()?)?;
        }
        let names = self.lacking(other)?;
        for name in &names {
            let from = other.dir().join(name);
            let copy = |file: &mut File| io::copy(&mut File::open(&from)?, file).map(drop);
            replace_file(&self.dir().join(name), copy)?;
        }
        Ok(names.len())
    }

    fn lacking(&self, other: &Run) -> Result<Vec<String>, Error> {
        let size =
            |run: &Run, name: &str| fs::metadata(run.dir().join(name)).map(|it| it.len()).ok();
        let mut names = segments(other.dir())?;
        // Files only grow, so of two with one name the longer holds all that the shorter does.
        names.retain(|name| size(self, name) < size(other, name));
        Ok(names)
    }

    fn cells(&self) -> Result<HashSet<(Digest, usize)>, Error> {
        let (mut cells, cell) = (HashSet::new(), |it: Record| Some((it.prompt, it.rep)));
        Cursor::default().read(self.dir(), &|_| true, &cell, &mut |cell| _ = cells.insert(cell))?;
        Ok(cells)
    }
}

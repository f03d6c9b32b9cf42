//! Joins stores.

use std::fs::{self, File};
use std::io;

use serde::Serialize;

use super::run::split_id;
use super::segment::segments;
use super::{Run, Store, replace_file};
use crate::preflight::Check;
use crate::{Error, Refusal};

/// What a merge added.
#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct Merged {
    /// The runs that were read.
    pub runs: usize,
    /// The files of replies that were copied. Those already present are not.
    pub files: usize,
}

impl Store {
    /// Copies into this store all that `sources` hold and it lacks. The sources are left as they are.
    pub fn merge(&self, sources: &[Store]) -> Result<Merged, Error> {
        if let Some(source) = sources.iter().find(|source| !source.exists()) {
            let message =
                format!("{} is not a store: it has no manifest.json", source.root.display());
            return Err(Error::usage(message, "name the folders that --store wrote to"));
        }
        self.create()?;
        let mut merged = Merged::default();
        for source in sources {
            for run in source.runs()? {
                merged.runs += 1;
                merged.files += self.merge_run(&run)?;
            }
        }
        Ok(merged)
    }

    fn merge_run(&self, source: &Run) -> Result<usize, Error> {
        let names = segments(source.dir())?;
        let target = self.target_for(source, &names)?;
        target.save()?;
        let mut copied = 0;
        for name in names {
            let (from, to) = (source.dir().join(&name), target.dir().join(&name));
            let size = fs::metadata(&from).map_err(Error::store(&from))?.len();
            // Files only grow, so of two with one name the longer holds all that the shorter does.
            if fs::metadata(&to).map_or(true, |present| present.len() < size) {
                replace_file(&to, |file| io::copy(&mut File::open(&from)?, file).map(drop))?;
                copied += 1;
            }
        }
        if source.is_finished() && !target.is_finished() {
            target.finish()?;
        }
        Ok(copied)
    }

    /// The run here that continues `source`. One that has finished is not added to: the new replies
    /// are a later run of something that may have changed since.
    fn target_for(&self, source: &Run, names: &[String]) -> Result<Run, Error> {
        let id = source.id();
        let (key, mut number) = split_id(&id).unwrap_or((&id, 1));
        loop {
            let fresh = self.new_run(key, number, source.info.clone());
            if !Run::is_at(fresh.dir()) {
                return Ok(fresh);
            }
            let present = Run::load(fresh.dir())?;
            if !present.is_finished() || names.iter().any(|name| present.dir().join(name).exists())
            {
                return match present.redeployed(source.info.deployment.as_deref()) {
                    Some((ours, theirs)) => {
                        let remedy = "run every shard against the same weights";
                        let check = Check::mismatch("model", ours, theirs, remedy);
                        Err(Refusal::of(&source.dir().display().to_string(), check).into())
                    }
                    None => Ok(present),
                };
            }
            number += 1;
        }
    }
}

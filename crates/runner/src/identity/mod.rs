//! What shapes a config's replies and can change while its settings do not. A stored reply is used
//! only while both are as they were.

mod folder;
mod footprint;

use std::collections::BTreeMap;

use pi_eval_backends::Deployment;
use serde::{Deserialize, Serialize};

pub(crate) use self::folder::is_a_store;
pub(crate) use self::footprint::Footprint;
pub use self::footprint::files_read_by;

/// Digests by name. `None` is for what says nothing of the replies, such as the program's own log.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Digests(BTreeMap<String, Option<String>>);

/// All that is known of what stands behind a config, or stood behind a run.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Facts {
    pub deployment: Deployment,
    /// The files and variables that the config names; `None` if they were not recorded.
    pub named: Option<Digests>,
    /// The config's folder, for a program that lists no `inputs`.
    pub folder: Option<Digests>,
}

impl Digests {
    /// The names of what has changed or gone, and then of what is new.
    fn changes_since<'a>(&'a self, then: &'a Self) -> [Vec<&'a str>; 2] {
        let changed = then.0.iter().filter(|(name, digest)| {
            digest.is_some() && self.0.get(*name).is_none_or(|now| now.is_some() && now != *digest)
        });
        let new = self.0.iter().filter(|(name, it)| it.is_some() && !then.0.contains_key(*name));
        [changed.map(|(name, _)| &**name).collect(), new.map(|(name, _)| &**name).collect()]
    }

    fn unwatch(&mut self, names: Vec<String>) {
        self.0.extend(names.into_iter().map(|name| (name, None)));
    }

    fn unwatched(&self) -> impl Iterator<Item = &String> {
        self.0.iter().filter(|(_, digest)| digest.is_none()).map(|(name, _)| name)
    }

    fn add_part(&mut self, part: &str, digests: Self) {
        self.0.extend(digests.0.into_iter().map(|(name, it)| (format!("{name}{part}"), it)));
    }
}

impl Facts {
    /// What has changed since `then`, in words.
    pub fn change_since(&self, then: &Self) -> Option<String> {
        let named = self.named.as_ref().zip(then.named.as_ref());
        let named = named.and_then(|(now, then)| now.changes_since(then).concat().first().copied());
        let folder = self.folder.as_ref().zip(then.folder.as_ref());
        let in_folder =
            || folder.and_then(|(now, then)| now.changes_since(then)[0].first().copied());
        let changed = named.or_else(in_folder).map(|name| format!("{name} changed"));
        self.deployment.change_since(&then.deployment).or(changed)
    }

    /// A file that is new in the config's folder. Most are outputs, so that proves little.
    pub fn addition_since(&self, then: &Self) -> Option<String> {
        let [_, new] = self.folder.as_ref()?.changes_since(then.folder.as_ref()?);
        let is_own_output = |name: &&str| folder::is_beside_outputs(name, then.folder.as_ref());
        new.into_iter().find(|name| !is_own_output(name)).map(|name| format!("{name} is new"))
    }

    /// What changed while calls were being made, of the things that no program writes by itself.
    pub fn edit_since(&self, then: &Self) -> Option<String> {
        let named = self.named.as_ref().zip(then.named.as_ref());
        let changed = named.map(|(now, then)| now.changes_since(then).concat()).unwrap_or_default();
        let edited = changed.into_iter().find(|name| footprint::is_source(name));
        self.deployment.change_since(&then.deployment).or(edited.map(|it| format!("{it} changed")))
    }

    /// Stops watching the files that differ in `later`: the program writes those itself.
    pub fn excuse_outputs(&mut self, later: &Self) {
        for (ours, later) in self.beside(later) {
            let written = later.changes_since(ours).concat().into_iter();
            ours.unwatch(
                written
                    .filter(|it| !footprint::is_source(it) || it.starts_with(footprint::INPUT))
                    .map(str::to_owned)
                    .collect(),
            );
        }
    }

    fn beside<'a>(
        &'a mut self,
        other: &'a Self,
    ) -> impl Iterator<Item = (&'a mut Digests, &'a Digests)> {
        let named = self.named.as_mut().zip(other.named.as_ref());
        named.into_iter().chain(self.folder.as_mut().zip(other.folder.as_ref()))
    }

    /// Adds what `other`, which agrees with these facts, knows beyond them.
    pub fn complete_from(&mut self, other: &Self) {
        let Deployment { outline, details } = other.deployment.clone();
        self.deployment.outline = self.deployment.outline.take().or(outline);
        let known = std::mem::replace(&mut self.deployment.details, details);
        self.deployment.details.extend(known);
        self.named = self.named.take().or_else(|| other.named.clone());
        self.folder = self.folder.take().or_else(|| other.folder.clone());
        self.beside(other)
            .for_each(|(ours, theirs)| ours.unwatch(theirs.unwatched().cloned().collect()));
    }

    /// Adds the facts of a composite back end's line with this index.
    pub fn add_line(&mut self, line: usize, facts: Self) {
        let part = format!(" (part {})", line + 1);
        let Deployment { outline, details } = facts.deployment;
        let outlines = Vec::from_iter(self.deployment.outline.take().into_iter().chain(outline));
        self.deployment.outline = (!outlines.is_empty()).then(|| outlines.join("; "));
        self.deployment.details.extend(details.into_iter().map(|(name, it)| (name + &part, it)));
        for (ours, theirs) in [(&mut self.named, facts.named), (&mut self.folder, facts.folder)] {
            theirs.into_iter().for_each(|it| ours.get_or_insert_default().add_part(&part, it));
        }
    }
}

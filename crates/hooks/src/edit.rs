//! What a tool call would make of a file.

use std::path::{Path, PathBuf};

use serde::Deserialize;

/// A change to one file.
#[derive(Debug, Clone, PartialEq)]
pub enum Edit {
    /// It gets this text.
    Whole(String),
    /// Parts of it are replaced, one after another.
    Replace(Vec<Replacement>),
    /// The lines of a patch's "Update File" section.
    Patch(Vec<String>),
    /// It is removed, moved, or changed in a way that the call does not show.
    Unknown,
}

/// Text to look for, and what takes its place.
#[derive(Debug, Clone, PartialEq, Deserialize)]
pub struct Replacement {
    #[serde(alias = "oldText")]
    old_string: String,
    #[serde(alias = "newText")]
    new_string: String,
    #[serde(default, alias = "allow_multiple")]
    replace_all: bool,
}

impl Edit {
    /// The text of a file that held `before`. Where the old text is not there as given, the hosts
    /// make guesses of their own, so the result is not known.
    pub fn apply(&self, before: &str) -> Option<String> {
        let before = before.replace("\r\n", "\n");
        match self {
            Self::Whole(text) => Some(text.clone()),
            Self::Replace(parts) => parts.iter().try_fold(before, |text, part| part.apply(&text)),
            Self::Patch(lines) => patched(&before, lines),
            Self::Unknown => None,
        }
    }

    /// The files that a patch in Codex's format changes.
    pub fn of_patch(patch: &str, folder: &Path) -> Vec<(PathBuf, Self)> {
        let mut files: Vec<(PathBuf, Self)> = Vec::new();
        let mut has_ended = false;
        for line in patch.lines() {
            let heading = line.trim().strip_prefix("*** ");
            has_ended = heading.map_or(has_ended, |it| it == "End Patch");
            let (name, edit) = match (heading.map(|it| it.split_once(':')), files.last_mut()) {
                (Some(Some(("Add File", name))), _) => (name, Self::Whole(String::new())),
                (Some(Some(("Update File", name))), _) => (name, Self::Patch(Vec::new())),
                (Some(Some(("Delete File", name))), _) => (name, Self::Unknown),
                (Some(Some(("Move to", name))), moved) => {
                    moved.into_iter().for_each(|(_, edit)| *edit = Self::Unknown);
                    (name, Self::Unknown)
                }
                _ if has_ended => continue,
                (_, Some((_, Self::Whole(text)))) => {
                    text.extend([line.strip_prefix('+').unwrap_or(line), "\n"]);
                    continue;
                }
                (_, Some((_, Self::Patch(lines)))) => {
                    lines.push(line.to_owned());
                    continue;
                }
                _ => continue,
            };
            files.push((folder.join(name.trim()), edit));
        }
        files
    }
}

impl Replacement {
    fn apply(&self, text: &str) -> Option<String> {
        let old = self.old_string.replace("\r\n", "\n");
        let is_found = match text.matches(&old).count() {
            0 => false,
            1 => true,
            _ => self.replace_all && !old.is_empty(),
        };
        is_found.then(|| text.replace(&old, &self.new_string))
    }
}

/// Each hunk lands on the first match after the hunk before it, and after its own `@@` line.
fn patched(before: &str, patch: &[String]) -> Option<String> {
    let before = Vec::from_iter(before.lines());
    let (mut after, mut rest) = (Vec::new(), &before[..]);
    for hunk in patch.chunk_by(|_, next| !next.starts_with("@@")) {
        let (mut old, mut new, mut start, mut is_last) = (Vec::new(), Vec::new(), 0, false);
        for line in hunk {
            match line.split_at_checked(1).unwrap_or((" ", "")) {
                (" ", kept) => [&mut old, &mut new].into_iter().for_each(|side| side.push(kept)),
                ("-", removed) => old.push(removed),
                ("+", added) => new.push(added),
                ("@", "@") => {}
                ("*", "** End of File") => is_last = true,
                _ => {
                    let landmark = line.strip_prefix("@@ ")?;
                    let exact = rest.iter().position(|line| *line == landmark);
                    let loose = || rest.iter().position(|line| line.trim() == landmark.trim());
                    start = exact.or_else(loose)? + 1;
                }
            }
        }
        let at = match is_last || old.is_empty() {
            true => rest.strip_suffix(&old[..])?.len(),
            false => start + rest[start..].windows(old.len()).position(|lines| lines == old)?,
        };
        after.extend(rest[..at].iter().copied().chain(new));
        rest = &rest[at + old.len()..];
    }
    after.extend(rest);
    Some(after.join("\n"))
}

//! Applies a patch to a tree, in memory.

use std::path::{Path, PathBuf};

use super::read::{self, Change, Hunk};
use super::{PatchError, Version, binary, names};
use crate::Tree;
use crate::tree::{Entry, Mode};

/// What a patch may add, however well it is compressed.
const MAX_GROWTH_BYTES: u64 = 1 << 30;

impl Tree {
    /// This tree with `patch` applied. A blank patch changes nothing.
    pub fn patched(&self, patch: &str) -> Result<Self, PatchError> {
        let patch = with_unix_lines(patch.trim_start_matches('\u{feff}'));
        let changes = read::changes(&patch).map_err(PatchError::Unfit)?;
        if changes.is_empty() && !patch.trim().is_empty() {
            return Err(unfit("it is not a diff: no file is named after `---` and `+++`"));
        }
        let depth = self.prefix_depth(&changes);
        let (mut tree, mut written) = (self.clone(), 0);
        for change in &changes {
            written += tree.apply(change, depth, self)?;
            if written > MAX_GROWTH_BYTES {
                return Err(unfit(format!("it writes over {} GiB", MAX_GROWTH_BYTES >> 30)));
            }
        }
        tree.settle_folders()?;
        Ok(tree)
    }

    /// How many folders, such as `a/` or `start/`, the patch puts before each name.
    fn prefix_depth(&self, changes: &[Change]) -> usize {
        let in_place = changes.iter().filter(|it| it.moved[0].is_none());
        let mut pairs = in_place.clone().filter_map(|it| it.old.as_ref().zip(it.new.as_ref()));
        let has_two_roots = pairs.any(|(old, new)| old.iter().next() != new.iter().next());
        let is_git_style = |change: &Change| {
            let has = |name: &Option<PathBuf>, root| name.iter().all(|it| it.starts_with(root));
            has(&change.old, "a") && has(&change.new, "b")
                || change.moved[0].is_some()
                || change.is_recursive
        };
        let is_prefixed =
            changes.iter().all(is_git_style) || has_two_roots && changes.iter().any(|it| it.is_git);
        let fits = |depth: &usize| {
            let mut existing = in_place.clone().filter(|it| it.old.is_some());
            existing.all(|change| self.existing(change, *depth).is_some())
        };
        let least = usize::from(is_prefixed);
        (least..32).find(fits).unwrap_or(least)
    }

    /// The file that a change starts from. `diff -u x.orig x` and `diff -u x x.new` both mean `x`.
    fn existing(&self, change: &Change, depth: usize) -> Option<PathBuf> {
        let names = [&change.new, &change.old].into_iter().flatten();
        names.filter_map(|name| names::inside(name, depth)).find(|it| self.files.contains_key(it))
    }

    /// Returns the size of what it wrote.
    fn apply(&mut self, change: &Change, depth: usize, start: &Self) -> Result<u64, PatchError> {
        let inside = |name: &PathBuf, depth| {
            let outside = || unfit(format!("{} is outside the folder", name.display()));
            names::inside(name, depth).ok_or_else(outside)
        };
        let absent = |name: &Path| unfit(format!("the folder has no file {}", name.display()));
        let (old, path) = match (&change.moved, &change.old, &change.new) {
            ([Some(from), Some(to)], ..) => {
                let from = inside(from, 0)?;
                let old = start.files.get(&from).ok_or_else(|| absent(&from))?.clone();
                if !change.is_copy {
                    self.files.remove(&from);
                }
                (Some(old), Some(inside(to, 0)?))
            }
            (_, Some(name), new) => match self.existing(change, depth) {
                Some(path) => (self.files.remove(&path), new.as_ref().and(Some(path))),
                None if change.hunks.iter().any(Hunk::needs_lines) || change.hunks.is_empty() => {
                    return Err(absent(&inside(name, depth)?));
                }
                None => (None, new.as_ref().map(|name| inside(name, depth)).transpose()?),
            },
            (_, None, Some(name)) => (None, Some(inside(name, depth)?)),
            (_, None, None) => return Err(unfit("a heading names no file")),
        };
        let Some(path) = path else { return Ok(0) };
        let mode = change.mode.or(old.as_ref().map(|old| old.mode));
        let old = old.as_ref().map(Version::of).transpose()?.map(|old| old.bytes);
        let fault = |what: String| unfit(format!("{}: {what}", path.display()));
        let bytes = match &change.binary[..] {
            [] => edit(&old.unwrap_or_default(), &change.hunks).map_err(fault)?,
            block => binary::apply(block, &old.unwrap_or_default())
                .ok_or_else(|| fault("its binary patch is damaged".to_owned()))?,
        };
        let mode = mode.filter(|mode| *mode != Mode::EmptyFolder).unwrap_or(Mode::File);
        let is_nameable =
            path.iter().all(|part| part.len() <= 255) && path.as_os_str().len() < 3000;
        if !is_nameable || mode == Mode::Link && (bytes.is_empty() || bytes.contains(&0)) {
            return Err(fault("no such file or link can exist".to_owned()));
        }
        self.files.insert(path, Entry::new(mode, &bytes));
        Ok(bytes.len() as u64)
    }

    /// Refuses a path that goes through a file or a link, and forgets folders that are no longer empty.
    fn settle_folders(&mut self) -> Result<(), PatchError> {
        let pairs = self.paths().zip(self.paths().skip(1));
        let parents = pairs.filter(|(above, next)| next.starts_with(above));
        for parent in Vec::from_iter(parents.map(|(above, _)| above.to_owned())) {
            if self.files.remove(&parent).is_some_and(|entry| entry.mode != Mode::EmptyFolder) {
                return Err(unfit(format!("{} is not a folder", parent.display())));
            }
        }
        Ok(())
    }
}

fn unfit(message: impl Into<String>) -> PatchError {
    PatchError::Unfit(message.into())
}

/// A patch whose own headings end in CRLF was saved so, and one that was trimmed lacks its last break.
fn with_unix_lines(patch: &str) -> String {
    let heading = patch.split_inclusive('\n').find(|line| super::is_patch(line));
    let was_converted = heading.is_some_and(|line| line.ends_with("\r\n"));
    let patch = if was_converted { patch.replace("\r\n", "\n") } else { patch.to_owned() };
    if patch.ends_with('\n') { patch } else { patch + "\n" }
}

impl Hunk<'_> {
    fn needs_lines(&self) -> bool {
        self.lines.iter().any(|(sign, _)| *sign != b'+')
    }

    /// The place nearest to `expected`, and not before `from`, where its old lines stand.
    fn place(&self, lines: &[&[u8]], from: usize, expected: usize) -> Option<(usize, bool)> {
        let old = self.lines.iter().filter(|(sign, _)| *sign != b'+').map(|(_, it)| it.as_bytes());
        let old = Vec::from_iter(old);
        let last = lines.len().checked_sub(old.len()).filter(|last| *last >= from)?;
        let expected = expected.clamp(from, last);
        let nearby =
            (0..=last - from).flat_map(|far| [Some(expected + far), expected.checked_sub(far)]);
        let places = nearby.flatten().filter(|at| (from..=last).contains(at));
        let exact = places.clone().find(|at| lines[*at..].starts_with(&old));
        let is_alike = |at: &usize| {
            lines[*at..].iter().zip(&old).all(|(a, b)| a.trim_ascii_end() == b.trim_ascii_end())
        };
        exact.map(|at| (at, true)).or_else(|| Some((places.clone().find(is_alike)?, false)))
    }
}

/// Where only the ends of lines differ from a hunk's, the file keeps its own.
fn edit(old: &[u8], hunks: &[Hunk]) -> Result<Vec<u8>, String> {
    let lines = Vec::from_iter(old.split_inclusive(|byte| *byte == b'\n'));
    let has_crlf = lines.first().is_some_and(|line| line.ends_with(b"\r\n"));
    let (mut new, mut at) = (Vec::new(), 0);
    for hunk in hunks {
        let (place, is_exact) = hunk.place(&lines, at, hunk.start).ok_or_else(|| {
            format!("the hunk on line {} of the patch does not match the file", hunk.line)
        })?;
        new.extend(lines[at..place].concat());
        at = place;
        for (sign, text) in &hunk.lines {
            let ending = if has_crlf { "\r\n" } else { "\n" };
            match sign {
                b'+' if is_exact => new.extend(text.as_bytes()),
                b'+' => {
                    if new.last().is_some_and(|last| *last != b'\n') {
                        new.extend(ending.as_bytes());
                    }
                    new.extend(text.replace("\r\n", "\n").replace('\n', ending).as_bytes());
                }
                b' ' => new.extend(lines[at]),
                _ => {}
            }
            at += usize::from(*sign != b'+');
        }
    }
    new.extend(lines[at..].concat());
    Ok(new)
}

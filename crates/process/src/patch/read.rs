//! Splits a patch into the changes of each file. Text around them is passed over.

use std::path::PathBuf;

use super::{MODES, names};
use crate::tree::Mode;

/// What a patch does to one file.
#[derive(Default)]
pub(super) struct Change<'a> {
    /// The names as written, with any prefix. `None` where the file does not exist.
    pub old: Option<PathBuf>,
    pub new: Option<PathBuf>,
    /// Git's names for a file that is renamed or copied, which have no prefix.
    pub moved: [Option<PathBuf>; 2],
    pub is_copy: bool,
    pub is_git: bool,
    /// Whether it compares two folders, whose names then start its own.
    pub is_recursive: bool,
    pub mode: Option<Mode>,
    pub hunks: Vec<Hunk<'a>>,
    pub binary: Vec<&'a str>,
}

pub(super) struct Hunk<'a> {
    /// The line of the patch, from 1.
    pub line: usize,
    /// Where the old lines should start, from 0.
    pub start: usize,
    /// Each with its sign, and its line break if it has one.
    pub lines: Vec<(u8, &'a str)>,
}

pub(super) fn changes(patch: &str) -> Result<Vec<Change<'_>>, String> {
    let lines = Vec::from_iter(patch.split_inclusive('\n'));
    let (mut changes, mut at) = (Vec::<Change>::new(), 0);
    let mut awaits_names = false;
    while let Some(line) = lines.get(at).map(|line| without_break(line)) {
        at += 1;
        if let Some(both) = line.strip_prefix("diff --git ") {
            let (old, new) = names::pair(both);
            changes.push(Change { old, new, is_git: true, ..Change::default() });
            awaits_names = true;
        } else if starts_a_file(&lines[at - 1..]) {
            let is_git = std::mem::take(&mut awaits_names);
            let change = changes.pop_if(|_| is_git).unwrap_or_default();
            let [old, new] = [at - 1, at].map(|at| names::read(&without_break(lines[at])[4..]));
            let command = lines[..at - 1].last().and_then(|line| line.strip_prefix("diff -"));
            let flags = command.and_then(|rest| rest.split(' ').next());
            let is_recursive = !is_git && flags.is_some_and(|flags| flags.contains('r'));
            changes.push(Change { old, new, is_recursive, ..change });
            at += 1;
        } else if line.starts_with("Binary files ") && line.ends_with(" differ") {
            return Err(format!("line {at} leaves out a binary file; use `git diff --binary`"));
        } else if line.starts_with("Only in ") && line.contains(": ") {
            return Err(format!("line {at} leaves out a file; use `diff -ruN`"));
        } else if let Some(change) = changes.last_mut() {
            if line.starts_with("@@") {
                change.hunks.push(hunk(&lines, &mut at));
            } else if line == "GIT binary patch" {
                let block = lines[at..].iter().map(|line| without_break(line));
                change.binary = block.take_while(|line| !line.is_empty()).collect();
                at += change.binary.len();
            } else if awaits_names {
                change.note(line);
            }
        }
    }
    Ok(changes)
}

impl Change<'_> {
    /// Reads one of git's headings.
    fn note(&mut self, line: &str) {
        let after = |starts: &[&str]| starts.iter().find_map(|start| line.strip_prefix(start));
        if let Some(number) = after(&["new mode ", "new file mode "]) {
            self.mode = MODES.iter().find(|(_, known)| *known == number).map(|(mode, _)| *mode);
            self.old.take_if(|_| line.starts_with("new file"));
        } else if line.starts_with("deleted file mode ") {
            self.new = None;
        } else if let Some(name) = after(&["rename from ", "copy from "]) {
            (self.moved[0], self.is_copy) = (names::read(name), line.starts_with("copy"));
        } else if let Some(name) = after(&["rename to ", "copy to "]) {
            self.moved[1] = names::read(name);
        }
    }
}

fn without_break(line: &str) -> &str {
    line.trim_end_matches(['\r', '\n'])
}

fn starts_a_file(lines: &[&str]) -> bool {
    matches!(lines, [old, new, ..] if old.starts_with("--- ") && new.starts_with("+++ "))
}

/// Reads the hunk whose heading is just before `at`. Its counts are trusted only if they fit, as
/// people edit patches and leave the counts.
fn hunk<'a>(lines: &[&'a str], at: &mut usize) -> Hunk<'a> {
    let span = |sign| {
        let span = lines[*at - 1].split(' ').take(3).find_map(|word| word.strip_prefix(sign))?;
        let (start, count) = span.split_once(',').unwrap_or((span, "1"));
        start.parse::<usize>().ok().zip(count.parse::<usize>().ok())
    };
    let ((first, removed), (_, added)) = span('-').zip(span('+')).unwrap_or_default();
    let start = if removed == 0 { first } else { first.saturating_sub(1) };
    let rest = &lines[*at..];
    let length = counted(rest, removed, added).unwrap_or_else(|| uncounted(rest));
    let mut hunk = Hunk { line: *at, start, lines: Vec::new() };
    for line in &rest[..length] {
        match (sign(line), hunk.lines.last_mut()) {
            (Some(b'\\'), Some((_, last))) => *last = last.strip_suffix('\n').unwrap_or(last),
            (Some(b'\\') | None, _) => {}
            (Some(sign), _) if without_break(line).is_empty() => hunk.lines.push((sign, line)),
            (Some(sign), _) => hunk.lines.push((sign, &line[1..])),
        }
    }
    *at += length;
    hunk
}

/// Editors strip the space from an empty line of context.
fn sign(line: &str) -> Option<u8> {
    let first = without_break(line).bytes().next().unwrap_or(b' ');
    b" +-\\".contains(&first).then_some(first)
}

fn counted(lines: &[&str], mut removed: usize, mut added: usize) -> Option<usize> {
    let mut length = 0;
    while removed > 0 || added > 0 || lines.get(length).is_some_and(|it| it.starts_with('\\')) {
        let sign = sign(lines.get(length)?)?;
        removed = removed.checked_sub(usize::from(b" -".contains(&sign)))?;
        added = added.checked_sub(usize::from(b" +".contains(&sign)))?;
        length += 1;
    }
    // `git format-patch` ends with `-- ` and its version.
    let is_signature = lines.get(length).is_some_and(|line| without_break(line) == "-- ");
    let more = &lines[length..][..uncounted(&lines[length..])];
    let has_more = more.iter().take_while(|line| line.len() > 2).any(|it| !it.starts_with(' '));
    (length > 0 && (is_signature || !has_more)).then_some(length)
}

fn uncounted(lines: &[&str]) -> usize {
    let ends = |at: &usize| sign(lines[*at]).is_none() || starts_a_file(&lines[*at..]);
    let body = &lines[..(0..lines.len()).find(ends).unwrap_or(lines.len())];
    body.iter().rposition(|line| !without_break(line).is_empty()).map_or(0, |last| last + 1)
}

//! Writes one file's change as git would.

use std::io;
use std::ops::Range;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag};

use super::{MODES, Version, binary, names};
use crate::tree::Mode;

const CONTEXT_LINES: usize = 3;
/// After this a diff is still right, but longer than it need be.
const SEARCH_TIME: Duration = Duration::from_secs(1);

/// Adds to `out` the change from `old` to `new`, either of which may be absent.
pub(crate) fn write(
    out: &mut String,
    path: &[u8],
    old: Option<&Version>,
    new: Option<&Version>,
) -> io::Result<()> {
    if old.zip(new).is_some_and(|(old, new)| (old.mode == Mode::Link) != (new.mode == Mode::Link)) {
        return write(out, path, old, None).and_then(|()| write(out, path, None, new));
    }
    let (a, b) = (names::quote("a/", path), names::quote("b/", path));
    *out += &format!("diff --git {a} {b}\n");
    let mode = |it: &Version| MODES.iter().find(|(mode, _)| *mode == it.mode).map(|(_, n)| *n);
    *out += &match (old.and_then(mode), new.and_then(mode)) {
        (None, Some(new)) => format!("new file mode {new}\n"),
        (Some(old), None) => format!("deleted file mode {old}\n"),
        (Some(old), Some(new)) if old != new => format!("old mode {old}\nnew mode {new}\n"),
        _ => String::new(),
    };
    let [before, after] = [old, new].map(|it| it.map_or(&[][..], |it| &it.bytes));
    if before == after {
        return Ok(());
    }
    let Some((before, after)) = as_text(before).zip(as_text(after)) else {
        return binary::write(out, old, new);
    };
    let side = |name: String, version: Option<&Version>| match version {
        None => "/dev/null".to_owned(),
        Some(_) if name.contains(' ') => name + "\t",
        Some(_) => name,
    };
    *out += &format!("--- {}\n+++ {}\n", side(a, old), side(b, new));
    hunks(out, before, after);
    Ok(())
}

fn as_text(bytes: &[u8]) -> Option<&str> {
    str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'))
}

fn hunks(out: &mut String, before: &str, after: &str) {
    let [old, new] = [before, after].map(|text| Vec::from_iter(text.split_inclusive('\n')));
    let deadline = Some(Instant::now() + SEARCH_TIME);
    let steps = similar::capture_diff_slices_deadline(Algorithm::Myers, &old, &new, deadline);
    let (mut old_at, mut new_at) = (0, 0);
    for hunk in similar::group_diff_ops(steps, CONTEXT_LINES) {
        // Only an unchanged stretch knows its place on both sides.
        if let Some(first) = hunk.first().filter(|first| first.tag() == DiffTag::Equal) {
            (old_at, new_at) = (first.old_range().start, first.new_range().start);
        }
        let removed: usize = hunk.iter().map(|step| step.old_range().len()).sum();
        let added: usize = hunk.iter().map(|step| step.new_range().len()).sum();
        let (from, to) = (span(old_at..old_at + removed), span(new_at..new_at + added));
        *out += &format!("@@ -{from} +{to} @@\n");
        for step in hunk {
            if step.tag() == DiffTag::Equal {
                lines(out, ' ', &old[step.old_range()]);
                continue;
            }
            lines(out, '-', old.get(step.old_range()).unwrap_or_default());
            lines(out, '+', new.get(step.new_range()).unwrap_or_default());
        }
    }
}

fn span(lines: Range<usize>) -> String {
    match lines.len() {
        0 => format!("{},0", lines.start),
        1 => lines.end.to_string(),
        count => format!("{},{count}", lines.start + 1),
    }
}

fn lines(out: &mut String, sign: char, lines: &[&str]) {
    for line in lines {
        out.push(sign);
        *out += line;
        if !line.ends_with('\n') {
            *out += "\n\\ No newline at end of file\n";
        }
    }
}

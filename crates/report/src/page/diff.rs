//! How one text became another, by line and within lines by word.

use similar::{Algorithm, DiffOp, DiffTag, capture_diff_slices, group_diff_ops};

use crate::inert;

/// Unchanged lines that are shown around a change.
const CONTEXT: usize = 2;
/// Finding a diff takes time with the square of the size, so longer lists are shown as replaced whole.
const MOST_COMPARED: usize = 4000;

#[derive(Debug)]
pub(crate) struct DiffLine {
    pub change: Change,
    /// Its text in pieces, with whether each is new or gone.
    pub pieces: Vec<(bool, String)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Change {
    Kept,
    Removed,
    Added,
    /// Stands for unchanged lines that are not shown.
    Skipped,
}

impl DiffLine {
    fn new(change: Change, text: &str) -> Self {
        Self { change, pieces: vec![(false, shown(text))] }
    }

    pub fn sign(&self) -> char {
        match self.change {
            Change::Kept | Change::Skipped => ' ',
            Change::Removed => '-',
            Change::Added => '+',
        }
    }

    pub fn plain(&self) -> String {
        let text = String::from_iter(self.pieces.iter().map(|(_, piece)| &**piece));
        inert::line(&format!("{} {text}", self.sign())).trim_end().to_owned()
    }
}

pub(super) fn lines(old: &str, new: &str) -> Vec<DiffLine> {
    let [old, new] =
        [old, new].map(|text| Vec::from_iter(text.split('\n').filter(|_| !text.is_empty())));
    let mut lines = Vec::new();
    let mut shown_to = 0;
    let skip = |lines: &mut Vec<_>, count: usize| {
        lines.extend(
            (count > 0).then(|| DiffLine::new(Change::Skipped, &format!("[{count} unchanged]"))),
        );
    };
    for op in group_diff_ops(operations(&old, &new), CONTEXT).into_iter().flatten() {
        let (tag, from, to) = op.as_tag_tuple();
        skip(&mut lines, from.start.saturating_sub(shown_to));
        shown_to = shown_to.max(from.end);
        match tag {
            DiffTag::Equal => {
                lines.extend(old[from].iter().map(|line| DiffLine::new(Change::Kept, line)))
            }
            _ => lines.extend(replaced(&old[from], &new[to])),
        }
    }
    skip(&mut lines, old.len() - shown_to);
    lines
}

/// The lines that went and those that came, with the words that differ marked.
fn replaced(old: &[&str], new: &[&str]) -> Vec<DiffLine> {
    let texts =
        [old, new].map(|lines| String::from_iter(lines.iter().flat_map(|line| [*line, "\n"])));
    let words = [0, 1].map(|side| Vec::from_iter(texts[side].split_inclusive([' ', '\n'])));
    let [before, after] = words
        .each_ref()
        .map(|words| Vec::from_iter(words.iter().map(|word| word.trim_end_matches([' ', '\n']))));
    let operations = operations(&before, &after);
    let mut lines = Vec::new();
    for (side, change) in [Change::Removed, Change::Added].into_iter().enumerate() {
        let mut pieces: Vec<(bool, String)> = Vec::new();
        for (tag, from, to) in operations.iter().map(DiffOp::as_tag_tuple) {
            for word in &words[side][if side == 0 { from } else { to }] {
                let (differs, text) = (tag != DiffTag::Equal, shown(word.trim_end_matches('\n')));
                match pieces.last_mut().filter(|(last, _)| *last == differs) {
                    Some((_, piece)) => *piece += &text,
                    None => pieces.push((differs, text)),
                }
                if word.ends_with('\n') {
                    lines.push(DiffLine { change, pieces: std::mem::take(&mut pieces) });
                }
            }
        }
    }
    lines
}

fn operations(old: &[&str], new: &[&str]) -> Vec<DiffOp> {
    match old.len() + new.len() > MOST_COMPARED {
        true => vec![DiffOp::Replace {
            old_index: 0,
            old_len: old.len(),
            new_index: 0,
            new_len: new.len(),
        }],
        false => capture_diff_slices(Algorithm::Myers, old, new),
    }
}

fn shown(text: &str) -> String {
    inert::line(&text.replace('\t', "    ")).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_words_that_differ_are_marked_and_far_lines_are_counted() {
        let old = "1\n2\n3\n4\nBe very brief\n5\n6\n7";
        let found = lines(old, &old.replace("very brief", "brief and kind"));
        let plain = Vec::from_iter(found.iter().map(DiffLine::plain));
        assert_eq!(
            plain,
            [
                "  [2 unchanged]",
                "  3",
                "  4",
                "- Be very brief",
                "+ Be brief and kind",
                "  5",
                "  6",
                "  [1 unchanged]"
            ]
        );
        let marked = found.iter().flat_map(|line| &line.pieces).filter(|(differs, _)| *differs);
        assert_eq!(Vec::from_iter(marked.map(|(_, text)| text.trim())), ["very", "and kind"]);
    }

    #[test]
    fn a_text_may_be_new_or_too_long_to_compare() {
        assert_eq!(Vec::from_iter(lines("", "a\nb").iter().map(DiffLine::plain)), ["+ a", "+ b"]);
        let [old, new] = ["a", "b"].map(|word| format!("{word}\n").repeat(50_000));
        assert_eq!(lines(&old, &new).len(), 100_002);
    }
}

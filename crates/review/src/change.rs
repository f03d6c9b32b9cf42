//! A change, read from a unified diff: its size, and the parts in which a reviewer gets it.

use std::collections::BTreeSet;

use pi_eval_core::secrets::holds_keys;

use crate::machine::Shape;
use crate::rules::Rules;
use crate::secrets::redact;

/// A change that needs more prompts than this is not reviewed.
const MAX_PARTS: usize = 10;
const FILE_HEADER: &str = "diff --git ";
const SUBMODULE: &str = "Submodule ";

/// All that differs from the baseline.
#[derive(Debug, Clone, Default)]
pub struct Change {
    pub(crate) files: Vec<FileChange>,
    /// Files and folders that git ignores by a rule that no diff can show.
    pub(crate) hidden: BTreeSet<String>,
}

/// One file's part of a diff.
#[derive(Debug, Clone)]
pub(crate) struct FileChange {
    /// Two for a rename.
    pub paths: Vec<String>,
    pub digest: String,
    header: String,
    hunks: String,
    is_binary: bool,
}

impl Change {
    /// Reads a unified diff.
    pub fn parse(diff: &str) -> Self {
        // Every line of a hunk has a prefix, so none can pass for the start of a file.
        let lines = diff.match_indices('\n').map(|(at, _)| at + 1);
        let opens =
            |at: &usize| [FILE_HEADER, SUBMODULE].iter().any(|it| diff[*at..].starts_with(it));
        let starts = lines.filter(opens).collect();
        let bounds = [vec![0], starts, vec![diff.len()]].concat();
        let sections = bounds.windows(2).map(|bounds| &diff[bounds[0]..bounds[1]]);
        let files = sections.filter(|it| !it.trim().is_empty()).map(FileChange::parse).collect();
        Self { files, ..Self::default() }
    }

    /// What the machine needs to know of it.
    pub fn shape(&self, rules: &Rules) -> Shape {
        let paths = || self.files.iter().flat_map(|file| &file.paths).map(String::as_str);
        let lines = self.files.iter().flat_map(|file| file.hunks.split('\n'));
        let digests: String = self.files.iter().map(|file| file.digest.as_str()).collect();
        Shape {
            lines: lines.filter(|line| line.starts_with(['+', '-'])).count(),
            paths: paths().count(),
            risky: rules.has_risky(paths()),
            uncounted: self.files.iter().any(|file| file.is_binary)
                || paths().any(|path| path.rsplit('/').next() == Some(".gitignore")),
            digest: digest(&digests),
        }
    }

    /// The files whose contents no reviewer is shown: binaries, and files of keys.
    pub(crate) fn unseen(&self) -> Vec<String> {
        let unseen = self.files.iter().filter(|file| file.is_binary || file.holds_keys());
        unseen.filter_map(|file| file.paths.last().cloned()).collect()
    }

    /// Puts the text files of `other` in place of its own with the same paths.
    pub(crate) fn reveal(&mut self, other: Self) {
        for file in other.files.into_iter().filter(|file| !file.hunks.contains('\0')) {
            if let Some(own) = self.files.iter_mut().find(|own| own.paths == file.paths) {
                *own = FileChange { digest: std::mem::take(&mut own.digest), ..file };
            }
        }
    }

    /// The whole change, in parts of about `bytes` at most. Files stay whole where they can.
    pub(crate) fn parts(&self, bytes: usize) -> Result<Vec<String>, String> {
        let size: usize = self.files.iter().map(FileChange::size).sum();
        if size > bytes * MAX_PARTS {
            return Err(format!(
                "the change is too large: {size} bytes, and the most is {MAX_PARTS} parts of {bytes}; split the work, ignore generated files, or raise `part_bytes` under [review]"
            ));
        }
        let mut parts: Vec<String> = Vec::new();
        for piece in self.files.iter().flat_map(|file| file.pieces(bytes)) {
            match parts.last_mut().filter(|part| part.len() + piece.len() <= bytes) {
                Some(part) => *part += &piece,
                None => parts.push(piece),
            }
        }
        Ok(parts)
    }

    /// The code that a finding in `path` is about: all of it, or that file's if all is too much.
    pub(crate) fn around(&self, path: &str, bytes: usize) -> Result<Vec<String>, String> {
        let parts = self.parts(bytes)?;
        let named = self.files.iter().filter(|file| file.paths.iter().any(|it| it == path));
        let named = Self { files: named.cloned().collect(), ..Self::default() };
        if parts.len() == 1 || named.files.is_empty() { Ok(parts) } else { named.parts(bytes) }
    }
}

impl FileChange {
    fn parse(text: &str) -> Self {
        let end = ["\n@@ ", "\nGIT binary patch"].iter().filter_map(|mark| text.find(mark)).min();
        let (header, body) = text.split_at(end.map_or(text.len(), |at| at + 1));
        let is_binary = body.starts_with("GIT")
            || header.contains("\nBinary files ")
            || header.starts_with(SUBMODULE);
        let hunks = if is_binary { "" } else { body }.to_owned();
        Self { paths: paths(header), digest: digest(text), header: header.into(), hunks, is_binary }
    }

    fn holds_keys(&self) -> bool {
        self.paths.iter().any(|path| holds_keys(path))
    }

    /// Whether it brings a file of keys into the repository.
    pub fn adds_keys(&self) -> bool {
        self.holds_keys() && self.header.contains("\nnew file mode ")
    }

    fn size(&self) -> usize {
        self.header.len() + if self.holds_keys() { 0 } else { self.hunks.len() }
    }

    /// Each piece has the file's header.
    fn pieces(&self, bytes: usize) -> Vec<String> {
        let header = redact(&self.header);
        if self.holds_keys() {
            return vec![format!("{header}(The contents are withheld: such a file holds keys.)\n")];
        }
        let hunks = redact(&self.hunks);
        let room = bytes.saturating_sub(header.len()).max(bytes / 2);
        let (mut pieces, mut rest, mut note) = (Vec::new(), hunks.as_str(), "");
        while rest.len() > room {
            let fitting = &rest[..rest.floor_char_boundary(room)];
            let end = fitting.rfind('\n').filter(|at| *at > room / 2);
            let (piece, later) = rest.split_at(end.map_or(fitting.len(), |at| at + 1));
            pieces.push(format!("{header}{note}{piece}\n(It goes on in the next part.)\n"));
            (rest, note) = (later, "(It goes on from the part before.)\n");
        }
        pieces.push(format!("{header}{note}{rest}"));
        pieces
    }
}

fn paths(header: &str) -> Vec<String> {
    let after = |start: &str| header.split('\n').find_map(|line| line.strip_prefix(start));
    if let Some((old, new)) = after("rename from ").zip(after("rename to ")) {
        return vec![unquoted(old), unquoted(new)];
    }
    if let Some(rest) = header.strip_prefix(SUBMODULE) {
        return Vec::from_iter(rest.split(' ').next().map(str::to_owned));
    }
    // Without a rename, both names are the same, whatever blanks they hold.
    let second = after(FILE_HEADER).and_then(|names| names.get(names.len() / 2 + 1..));
    let name = unquoted(second.or_else(|| after("+++ ")?.split('\t').next()).unwrap_or_default());
    vec![name.strip_prefix("b/").unwrap_or(&name).to_owned()]
}

/// Undoes the quoting that git gives to odd names.
fn unquoted(name: &str) -> String {
    let Some(inner) = name.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) else {
        return name.to_owned();
    };
    let (mut bytes, mut rest) = (Vec::new(), inner.bytes());
    while let Some(byte) = rest.next() {
        bytes.push(match (byte == b'\\').then(|| rest.next()).flatten() {
            Some(digit @ b'0'..=b'3') => {
                let digits = [digit].into_iter().chain(rest.by_ref().take(2));
                digits.fold(0, |value, digit| value << 3 | digit & 7)
            }
            Some(letter) => match b"abtnvfr".iter().position(|known| *known == letter) {
                Some(at) => 7 + at as u8,
                None => letter,
            },
            None => byte,
        });
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

/// A short hash of a text.
pub(crate) fn digest(text: &str) -> String {
    blake3::hash(text.as_bytes()).to_hex()[..32].to_owned()
}

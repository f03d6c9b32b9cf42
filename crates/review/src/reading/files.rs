//! The files that a reviewer may read. A path is opened only if it is on this list.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use pi_eval_core::pattern;
use pi_eval_core::secrets::holds_keys;
use regex::Regex;

use crate::change::Change;

const LARGEST_FILE: u64 = 4 << 20;
pub(super) const TOO_LARGE: &str = "the file is over 4 MiB";
/// The same for every cause, so that it does not tell which files exist.
const NOT_LISTED: &str = "there is no such file among those that you may read";

// Git's history, the loop's state, and the agents' settings, transcripts and memory.
pattern!(AGENTS_OWN: Regex = concat!(
    r"(?i)(?:^|/)(?:\.(?:git|pi-eval|claude|codex|gemini|pi|agents|cursor|windsurf|specstory)",
    r"|\.aider[^/]*|\.(?:claude|mcp)\.json|\.(?:cursor|windsurf|cline)rules|memory-bank",
    r"|(?:claude|agents|gemini|copilot-instructions)(?:\.local|\.override)?\.md)(?:/|$)",
));
pattern!(NOTES: Regex = concat!(
    r"(?i)(?:^|[/._ -])(?:notes?|scratch(?:pad)?|todos?|plans?|hand-?off|progress|journal|worklog|memory",
    r"|rebuttal|review[_ -]?(?:responses?|repl(?:y|ies)))(?:[/._ -]|$)|메모|노트",
));
// Too loose to keep a file out of the diff, where it would go unreviewed.
pattern!(MAY_HOLD_KEYS: Regex = concat!(
    r"(?i)(?:secret|credential|passw(?:or)?d|(?:api|access|private)[_-]?key|\btokens?\b)[^/]*",
    r"\.(?:json|ya?ml|toml|txt|ini|cfg|conf|csv|properties|xml)$",
));
pattern!(PROSE: Regex = r"(?i)(?:^|/)\.?[^./]+$|\.(?:mdx?|markdown|txt|rst|adoc|org|log)$");

/// Whether a file with this name is text for people, and no code.
pub(crate) fn is_prose(path: &str) -> bool {
    PROSE.is_match(path)
}

/// The files of a folder, less those of keys and the author's notes.
pub(crate) struct Files {
    root: PathBuf,
    paths: BTreeSet<String>,
}

impl Files {
    /// Those of `paths`, which lead from `root`, that a reviewer of `change` may read.
    pub fn new(root: &Path, paths: impl IntoIterator<Item = String>, change: &Change) -> Self {
        let is_withheld = |path: &str| {
            holds_keys(path)
                || MAY_HOLD_KEYS.is_match(path)
                || AGENTS_OWN.is_match(path)
                || is_prose(path) && NOTES.is_match(path)
        };
        let mut paths = BTreeSet::from_iter(paths.into_iter().filter(|path| !is_withheld(path)));
        // A file is the same under a new name.
        for file in change.files.iter().filter(|it| it.paths.iter().any(|it| is_withheld(it))) {
            file.paths.iter().for_each(|path| _ = paths.remove(path));
        }
        Self { root: root.canonicalize().unwrap_or_else(|_| root.into()), paths }
    }

    /// The files at or below `path`, in order; all of them if it is empty.
    pub fn below<'a>(&'a self, path: &'a str) -> impl Iterator<Item = &'a str> {
        let is_below = move |file: &&str| Path::new(file).starts_with(path);
        self.paths.iter().map(String::as_str).filter(is_below)
    }

    /// Whether a file is still there: git also lists those that were deleted.
    pub fn exists(&self, path: &str) -> bool {
        self.root.join(path).symlink_metadata().is_ok()
    }

    /// A path as a model writes it, in the form that the list has.
    pub fn tidy(&self, written: &str) -> String {
        let inside = Path::new(written).strip_prefix(&self.root).ok().and_then(Path::to_str);
        let names = inside.unwrap_or(written).split('/').filter(|it| !["", "."].contains(it));
        Vec::from_iter(names).join("/")
    }

    /// A file's text, with its credentials still in it. A link must lead to another listed file.
    pub fn unredacted(&self, path: &str) -> Result<String, &'static str> {
        let listed = self.paths.get(path).ok_or(NOT_LISTED)?;
        let real = self.root.join(listed).canonicalize().map_err(|_| NOT_LISTED)?;
        let inside = real.strip_prefix(&self.root).ok().and_then(Path::to_str);
        let inside = inside.map(|it| it.replace(std::path::MAIN_SEPARATOR, "/"));
        inside.filter(|it| self.paths.contains(it)).ok_or(NOT_LISTED)?;
        if real.metadata().ok().filter(fs::Metadata::is_file).ok_or(NOT_LISTED)?.len()
            > LARGEST_FILE
        {
            return Err(TOO_LARGE);
        }
        let bytes = fs::read(real).map_err(|_| "the file cannot be read")?;
        match bytes.contains(&0) {
            true => Err("the file is binary"),
            false => Ok(String::from_utf8_lossy(&bytes).into_owned()),
        }
    }
}

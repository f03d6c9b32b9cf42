//! An argument that names logs: `FILE[,FILE...][#KEY=VALUE...]`.

use std::path::{Path, PathBuf};

use super::selector::Selector;

const MAX_SELECTORS: usize = 8;

/// The logs of one side. Several files are repetitions, unless lm-eval wrote them for several benchmarks.
#[derive(Debug, Clone)]
pub struct Logs {
    /// The name that reports use.
    pub name: String,
    pub(super) files: Vec<PathBuf>,
    pub(super) selector: Selector,
}

impl Logs {
    /// Reads a path, a list with commas or a pattern with `*`, and any selectors after it. `None` if
    /// that names no file, or a TOML file, which is a config. Nothing is opened yet.
    pub fn named(argument: &str) -> Option<Self> {
        // A file's own name may have a `#` in it, so the reading with the fewest absent files wins.
        let ends = argument.rmatch_indices('#').map(|(at, _)| at).take(MAX_SELECTORS);
        let (files, selector) = std::iter::once(argument.len())
            .chain(ends)
            .filter_map(|end| Some((files(&argument[..end])?, &argument[end..])))
            .min_by_key(|(files, _)| files.iter().filter(|path| !path.exists()).count())?;
        if files[0].extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml")) {
            return None;
        }
        let name = shared_stem(&files).unwrap_or_else(|| argument.to_owned());
        Some(Self { name, files, selector: Selector::new(selector) })
    }
}

fn files(written: &str) -> Option<Vec<PathBuf>> {
    let is_file = |path: &Path| path.exists() && !path.is_dir();
    if is_file(written.as_ref()) {
        return Some(vec![written.into()]);
    }
    let matches = |part: &str| {
        let found = glob::glob(part).into_iter().flatten().flatten().filter(|path| is_file(path));
        let found = Vec::from_iter(found);
        // One that is not there stays in the list, so that the error names it.
        if found.is_empty() || is_file(part.as_ref()) { vec![part.into()] } else { found }
    };
    let files =
        Vec::from_iter(written.split(',').filter(|part| !part.is_empty()).flat_map(matches));
    files.iter().any(|path| is_file(path)).then_some(files)
}

/// `good` for `good.samples.jsonl`, and `haiku` for `haiku-r1.graded.json` with `haiku-r2.graded.json`.
fn shared_stem(files: &[PathBuf]) -> Option<String> {
    let stem = |path: &PathBuf| {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        stem.trim_end_matches(".samples").trim_end_matches(".graded").to_owned()
    };
    let stems = Vec::from_iter(files.iter().map(stem));
    let first = stems.first()?;
    let breaks = first.rmatch_indices(['-', '_', '.']).map(|(at, _)| &first[..at]);
    let mut prefixes = std::iter::once(&**first).chain(breaks).filter(|prefix| !prefix.is_empty());
    prefixes.find(|prefix| stems.iter().all(|stem| stem.starts_with(prefix))).map(str::to_owned)
}

//! Which files of a folder are read as tasks.

use std::fs;
use std::path::{Path, PathBuf};

use pi_eval_core::Diagnostic;
use pi_eval_core::file::unreadable;

use crate::format::{Format, plain_name};
use crate::rows::layout::KEY_FOLDER;

/// Files of these kinds may well hold tasks, but are not read.
const UNREAD: [&str; 10] =
    ["zip", "tar", "tgz", "7z", "rar", "xls", "ods", "numbers", "arrow", "feather"];

/// The files and folders to read, in order, and a warning for each file that may be missed.
pub(crate) fn list(folder: &Path) -> Result<(Vec<PathBuf>, Vec<Diagnostic>), Diagnostic> {
    let entries =
        fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = entries.map_err(unreadable)?;
    paths.retain(|path| !is_clutter(path));
    // A table that a neighbour includes is read once, with that neighbour's defaults.
    paths.sort_by_key(|path| {
        (!Format::by_extension(path).is_some_and(Format::can_include), path.clone())
    });
    let (read, others): (Vec<_>, Vec<_>) =
        paths.into_iter().partition(|path| path.is_dir() || Format::by_extension(path).is_some());
    let may_hold_tasks = |path: &&PathBuf| {
        let plain = plain_name(path);
        plain != **path
            || plain
                .extension()
                .is_some_and(|end| UNREAD.iter().any(|it| end.eq_ignore_ascii_case(it)))
    };
    let skipped = |path: &PathBuf| {
        let remedy = "if it holds tasks, unpack it or save it as CSV or JSON Lines";
        Diagnostic::new("skipped", "this kind of file is not read", remedy)
            .warning()
            .in_file(path.display())
    };
    Ok((read, others.iter().filter(may_hold_tasks).map(skipped).collect()))
}

/// Hidden files, Office's lock files, a project's own settings, and keys that other files draw on.
fn is_clutter(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with('.')
        || name.starts_with("~$")
        || ["__MACOSX", "pi-eval.toml", KEY_FOLDER].contains(&&*name)
        || name.ends_with(".schema.json")
}

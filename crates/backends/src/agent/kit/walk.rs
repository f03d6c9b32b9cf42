//! Finds the skills in a folder.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

pub(super) const FILE: &str = "SKILL.md";
const DEEPEST: usize = 6;

/// Each `SKILL.md` below a folder, but for those inside another skill.
pub(super) fn files_below(folder: &Path) -> Vec<PathBuf> {
    let mut walk =
        WalkDir::new(folder).follow_links(true).max_depth(DEEPEST).sort_by_file_name().into_iter();
    let mut files = Vec::new();
    while let Some(entry) = walk.next() {
        let Some(entry) = entry.ok().filter(|it| it.file_type().is_dir()) else { continue };
        let file = Some(entry.path().join(FILE)).filter(|file| file.is_file());
        if file.is_some() || ["node_modules", ".git"].iter().any(|it| entry.file_name() == *it) {
            walk.skip_current_dir();
        }
        files.extend(file);
    }
    files
}

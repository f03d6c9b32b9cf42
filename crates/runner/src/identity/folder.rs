//! The state of a config's folder, where a program that lists no `inputs` most likely keeps them.

use std::collections::VecDeque;
use std::fs;
use std::path::{Path, PathBuf};

use pi_eval_core::secrets;

use super::Digests;
use pi_eval_config::digests;

/// The files nearest the config are taken, so that a large tree costs little.
const MOST_FILES: usize = 2000;
/// A larger file is known by its size.
const LARGEST_READ: u64 = 1 << 20;
const INSTALLED: [&str; 5] = ["node_modules", "target", "venv", "site-packages", "__pycache__"];
const OUTPUTS: [&str; 7] = ["log", "out", "err", "pid", "lock", "tmp", "swp"];

/// A digest of each file below `dir`, but for the `skipped`, which are real paths.
pub(super) fn snapshot(dir: &Path, skipped: &[PathBuf]) -> Digests {
    let root = dir.canonicalize().unwrap_or_else(|_| dir.to_owned());
    let (mut found, mut folders) = (Digests::default(), VecDeque::from([root.clone()]));
    while let Some(folder) = folders.pop_front().filter(|_| found.0.len() < MOST_FILES) {
        let mut entries = Vec::from_iter(fs::read_dir(folder).into_iter().flatten().flatten());
        entries.sort_by_key(fs::DirEntry::file_name);
        for entry in entries.into_iter().take(MOST_FILES) {
            let (path, name) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
            let is_output = path.extension().is_some_and(|end| OUTPUTS.iter().any(|it| end == *it));
            if name.starts_with('.') && !is_env_file(&name) || is_output || skipped.contains(&path)
            {
                continue;
            }
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                let is_apart = INSTALLED.contains(&&*name) || is_a_store(&path);
                folders.extend((!is_apart).then_some(path));
            } else if let Some(digest) = digest(&path, &name) {
                let below = path.strip_prefix(&root).unwrap_or(&path).to_string_lossy();
                found.0.insert(below.replace('\\', "/"), Some(digest));
            }
        }
    }
    found
}

fn digest(path: &Path, name: &str) -> Option<String> {
    match path.metadata().ok().filter(|it| it.is_file() && it.len() > 0)?.len() {
        size if size > LARGEST_READ => Some(format!("{size} bytes")),
        // A new token changes no reply.
        _ if is_env_file(name) => {
            Some(digests::of_bytes(&secrets::without_introduced(&fs::read_to_string(path).ok()?)))
        }
        _ => Some(digests::of_bytes(&fs::read(path).ok()?)),
    }
}

pub(super) fn is_env_file(name: &str) -> bool {
    name == ".env" || name == ".envrc" || name.starts_with(".env.") || name.ends_with(".env")
}

/// Whether this file is in a subfolder to which the program has been seen to write.
pub(super) fn is_beside_outputs(name: &str, folder: Option<&Digests>) -> bool {
    let parent = |name| Path::new(name).parent().filter(|it| !it.as_os_str().is_empty());
    let mut outputs = folder.into_iter().flat_map(Digests::unwatched);
    parent(name).is_some() && outputs.any(|output| parent(output) == parent(name))
}

pub(crate) fn is_a_store(dir: &Path) -> bool {
    dir.join("manifest.json").exists() && dir.join("runs").is_dir()
}

//! Files as the line would find them: what it wrote itself, or else what is on disk.

use std::path::{Component, Path, PathBuf};

use crate::state::Footing;
use crate::text::{UNKNOWN, fits, for_message, is_known};
use crate::walker::{Walked, Walker};
use crate::{GIT_HOOKS, Kind, Target};

/// Larger files are not read.
const MAX_FILE_BYTES: u64 = 1 << 20;
pub(crate) const MOVES_HOOKS: &str =
    "Changing core.hooksPath turns off git's hooks. Leave it as it is, or ask the operator.";

/// The text of a regular file. Opening anything else could block.
pub(crate) fn stored_text(path: &Path) -> Option<String> {
    let metadata = path.metadata().ok()?;
    let is_readable = metadata.is_file() && (1..=MAX_FILE_BYTES).contains(&metadata.len());
    let bytes = is_readable.then(|| std::fs::read(path))?.ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

impl Walker {
    /// `path` from the current folder, with `.` and `..` resolved as `cd` does.
    pub(crate) fn locate(&self, path: &str) -> PathBuf {
        let mut located = self.state.folder.clone().unwrap_or_else(|| self.start.clone());
        for component in Path::new(path).components() {
            match component {
                Component::CurDir => {}
                Component::ParentDir => drop(located.pop()),
                other => located.push(other),
            }
        }
        located
    }

    pub(crate) fn enter(&mut self, path: &str) {
        let is_anchored = self.state.folder.is_some() || Path::new(path).is_absolute();
        let is_plain = is_known(path) && path != "-" && !path.contains(['*', '?']);
        let folder = (is_anchored && is_plain).then(|| self.locate(path));
        let folder = folder.filter(|folder| folder.as_os_str().len() <= 1024);
        let is_sure = folder.is_some() && self.existing(path).is_some();
        self.state.footing = if is_sure { Footing::Sure } else { Footing::Unsure };
        self.state.folder = folder;
    }

    pub(crate) fn contents(&mut self, path: &Path) -> Walked<Option<String>> {
        let text = self.written.get(path).cloned().or_else(|| stored_text(path));
        self.spend(4096 + text.as_ref().map_or(0, String::len))?;
        Ok(text)
    }

    pub(crate) fn read(&mut self, path: &str) -> Walked {
        let located = self.locate(path);
        self.was_read.extend(is_guarded(&located).then(|| located.clone()));
        Ok(self.contents(&located)?.unwrap_or_else(|| UNKNOWN.to_owned()))
    }

    pub(crate) fn write(&mut self, path: &str, text: &str, appends: bool) -> Walked<()> {
        let located = self.locate(path);
        if text.to_ascii_lowercase().contains("hookspath") && is_git_config(&located) {
            self.redirects_hooks();
        }
        self.spend(text.len())?;
        if let Some(written) = self.written.get_mut(&located).filter(|_| appends) {
            written.push_str(text);
        } else if path != "/dev/null" {
            let before = if appends { self.contents(&located)? } else { None };
            self.written.insert(located.clone(), before.unwrap_or_default() + text);
        }
        if !appends {
            self.altered.remove(&located);
        }
        let is_placed = self.place(path).is_some() && is_guarded(&located);
        let text = self.written.get(&located).filter(|text| is_placed && is_known(text)).cloned();
        self.change(path, text.map(|text| Target::File(located, text)));
        Ok(())
    }

    /// The shell empties a file before the command that fills it can read it.
    pub(crate) fn truncate(&mut self, path: &str) {
        let located = self.locate(path);
        if is_guarded(&located) {
            self.written.insert(located, String::new());
        }
    }

    /// Notes that `path` is changed or removed.
    pub(crate) fn touch(&mut self, path: &str) {
        self.altered.insert(self.locate(path));
        self.change(path, None);
    }

    fn change(&mut self, path: &str, target: Option<Target>) {
        let located = self.locate(path);
        // What a repository is, and where it leads, does not hang on these.
        if let Some(entry) = located.ancestors().find(|part| part.ends_with(".git"))
            && !["hooks", "info", "index.lock"].iter().any(|it| located.starts_with(entry.join(it)))
        {
            self.folders.blur(entry);
        }
        if is_guarded(&located) {
            let path = for_message(path);
            let is_settings = [".claude", ".codex", ".gemini"]
                .iter()
                .any(|host| located.parent().is_some_and(|folder| folder.ends_with(host)));
            let or_else =
                if is_settings { ", or use the edit tool for its other keys" } else { "" };
            let reason =
                format!("`{path}` is part of the gate. Ask the operator to change it{or_else}.");
            self.record_on(target, Kind::Tamper, reason);
        }
    }

    /// Notes that `path` goes away with all that is in it.
    pub(crate) fn remove(&mut self, path: &str) {
        self.touch(path);
        let inside = match Path::new(path).file_name().and_then(|name| name.to_str()) {
            Some(".claude" | ".codex" | ".gemini") => "*",
            Some(".pi") => "extensions/*",
            Some("extensions") if path.contains(".pi/") => "*",
            _ => return,
        };
        self.touch(&format!("{path}/{inside}"));
    }

    pub(crate) fn redirects_hooks(&mut self) {
        self.record(Kind::Tamper, MOVES_HOOKS.to_owned());
    }
}

pub(crate) fn is_git_config(path: &Path) -> bool {
    [".git/config", ".gitconfig", "git/config"].iter().any(|name| path.ends_with(name))
}

/// Pairs of a folder and what it holds that the gate depends on.
const GUARDED: [(&str, &str); 9] = [
    (".git", "pi-eval"),
    (".pi-eval", "gate"),
    (".pi-eval", "program"),
    (".claude", "settings.json"),
    (".claude", "settings.local.json"),
    (".codex", "hooks.json"),
    (".codex", "config.toml"),
    (".gemini", "settings.json"),
    ("extensions", "pi-eval-gate.ts"),
];

/// Whether `path` is part of the gate: its git hooks, a host's hook settings, or its state.
/// The path may end in a glob, and must have no `..` in it.
pub fn is_guarded(path: &Path) -> bool {
    let names: Vec<_> = path.iter().map(|name| name.to_string_lossy()).collect();
    let is = |pattern: &str, name: &str| fits(pattern, name) == Some(true);
    let is_ours = |hook: &str| GIT_HOOKS.iter().any(|name| fits(hook, name) != Some(false));
    names.windows(2).enumerate().any(|(at, pair)| match (&*pair[0], &*pair[1]) {
        (".git", hooks) if is(hooks, "hooks") => names.get(at + 2).is_none_or(|it| is_ours(it)),
        (parent, child) => {
            GUARDED.iter().any(|(folder, name)| parent == *folder && is(child, name))
        }
    })
}

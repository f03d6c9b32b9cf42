//! Edits a host's JSON settings in place, so that order, layout and comments stay.

use std::mem::discriminant;
use std::path::{Path, PathBuf};

use pi_eval_core::Diagnostic;
use serde_json::{Value, json};

use super::handlers::{self, Purpose};
use super::json::Document;
use super::{InstalledHooks, Location, Program, files};
use crate::Host;

/// Claude Code overrides the ninth refused stop in a row, unless this is 0.
pub const BLOCK_CAP: &str = "CLAUDE_CODE_STOP_HOOK_BLOCK_CAP";
/// Starts a comment on the stop hook's command. It names what was in the file before, of the
/// things that `uninstall` would otherwise remove.
const KEEP: &str = " # keep: ";
const BOM: char = '\u{feff}';
/// What is put in front of a file that holds no value.
const NO_SETTINGS: &str = "{}\n";

/// A settings file.
pub struct Settings {
    host: Host,
    path: PathBuf,
    /// None if there is no file.
    text: Option<String>,
    document: Document,
}

/// One of our handlers, in its group.
struct OwnHandler {
    event: String,
    group: Value,
    /// The group's index in its event, and the handler's in its group.
    indices: [String; 2],
    is_alone: bool,
    command: String,
    program: Program,
}

pub fn install(location: &Location, program: &Program) -> Result<bool, Diagnostic> {
    let mut settings = Settings::read(location.host, location.path())?;
    let keep = settings.kept().unwrap_or_else(|| settings.to_keep());
    if settings.document.value().is_none() {
        settings.reparse(&format!("{NO_SETTINGS}{}", settings.document.text()))?;
    }
    if !settings.value().is_object() {
        return Err(settings.wrong_type("the file"));
    }
    settings.require(&[], "hooks", json!({}))?;
    for &(event, purpose) in handlers::events(location.host) {
        let mut command = handlers::command(location.host, purpose, program);
        if purpose == Purpose::Stop && !keep.is_empty() {
            command = format!("{command}{KEEP}{}", keep.join(" "));
        }
        settings.put(event, &handlers::group(location.host, purpose, &command))?;
    }
    if location.host == Host::ClaudeCode {
        settings.require(&[], "env", json!({}))?;
        if settings.value()["env"].get(BLOCK_CAP).is_none() {
            settings.document.append(&["env"], Some(BLOCK_CAP), &"0".into());
        }
    }
    settings.save()
}

pub fn uninstall(location: &Location) -> Result<bool, Diagnostic> {
    let mut settings = Settings::read(location.host, location.path())?;
    let Some(keep) = settings.kept() else { return Ok(false) };
    let is_kept = |name: &str| keep.iter().any(|kept| kept == name);
    let prune = |settings: &mut Settings, path: &[&str], is_ours: fn(&Value) -> bool| {
        if !path.last().is_some_and(|name| is_kept(name)) && is_ours(&settings.at(path)) {
            settings.document.remove(path);
        }
    };
    // In the reverse of the order in which they were added, which restores the layout.
    if location.host == Host::ClaudeCode {
        prune(&mut settings, &["env", BLOCK_CAP], |cap| cap == "0");
        prune(&mut settings, &["env"], is_empty);
    }
    for ours in settings.all_ours().iter().rev() {
        settings.remove(ours);
        prune(&mut settings, &["hooks", &ours.event], is_empty);
    }
    prune(&mut settings, &["hooks"], is_empty);
    let is_bare = settings.document.text().trim() == "{}";
    if is_bare && !is_kept("file") && !settings.path.is_symlink() {
        return files::remove(&settings.path, &location.folder).map(|()| true);
    }
    if let Some(blank) = settings.document.text().strip_prefix(NO_SETTINGS).map(str::to_owned)
        && is_kept("blank")
    {
        settings.reparse(&blank)?;
    }
    settings.save()
}

pub fn found(location: &Location) -> Result<Option<InstalledHooks>, Diagnostic> {
    let settings = Settings::read(location.host, location.path())?;
    let Some(OwnHandler { program, .. }) = settings.all_ours().into_iter().next() else {
        return Ok(None);
    };
    let mut found = InstalledHooks { program, missing: vec![], altered: vec![], command: None };
    for &(event, purpose) in handlers::events(location.host) {
        let ours = settings.ours(event);
        let Some(first) = ours.first() else {
            found.missing.push(event);
            continue;
        };
        let is_same = first.command.split(KEEP).next()
            == Some(&handlers::command(location.host, purpose, &found.program))
            && first.group == handlers::group(location.host, purpose, &first.command);
        if !is_same || ours.len() > 1 {
            found.altered.push(event);
        }
        if purpose == Purpose::Tool {
            found.command = Some(first.command.clone());
        }
    }
    Ok(Some(found))
}

impl Settings {
    /// Reads the file as strictly as its host does.
    pub fn read(host: Host, path: PathBuf) -> Result<Self, Diagnostic> {
        let text = files::read(&path)?;
        Self::of(host, path, text)
    }

    /// The same for a file that would hold `text`.
    pub fn of(host: Host, path: PathBuf, text: Option<String>) -> Result<Self, Diagnostic> {
        let json = text.as_deref().unwrap_or_default().trim_start_matches(BOM);
        let document = parse(host, &path, json)?;
        let settings = Self { host, path, text, document };
        settings.reject_repeated_keys()?;
        Ok(settings)
    }

    pub fn value(&self) -> Value {
        self.document.value().unwrap_or_default()
    }

    fn at(&self, path: &[&str]) -> Value {
        path.iter().fold(&self.value(), |value, key| &value[key]).clone()
    }

    fn reparse(&mut self, json: &str) -> Result<(), Diagnostic> {
        parse(self.host, &self.path, json).map(|document| self.document = document)
    }

    /// The host reads the last of two equal keys, and an edit would reach the first.
    fn reject_repeated_keys(&self) -> Result<(), Diagnostic> {
        for mut keys in [self.document.keys(&[]), self.document.keys(&["hooks"])] {
            keys.sort();
            if let Some(pair) = keys.windows(2).find(|pair| pair[0] == pair[1]) {
                let message = format!("{}: `{}` is there twice", self.path.display(), pair[0]);
                return Err(Diagnostic::new(
                    "broken",
                    message,
                    "join the two; the file is unchanged",
                ));
            }
        }
        Ok(())
    }

    fn ours(&self, event: &str) -> Vec<OwnHandler> {
        let mut ours = Vec::new();
        for (outer, group) in elements(&self.at(&["hooks", event])).iter().enumerate() {
            let listed = elements(&group["hooks"]);
            ours.extend(listed.iter().enumerate().filter_map(|(inner, handler)| {
                let command = handler["command"].as_str()?.to_owned();
                Some(OwnHandler {
                    event: event.to_owned(),
                    group: group.clone(),
                    indices: [outer, inner].map(|index| index.to_string()),
                    is_alone: listed.len() == 1,
                    program: handlers::program_of(self.host, &command)?,
                    command,
                })
            }));
        }
        ours
    }

    fn all_ours(&self) -> Vec<OwnHandler> {
        self.document.keys(&["hooks"]).iter().flat_map(|event| self.ours(event)).collect()
    }

    /// Our handlers, each with its event and what else its group says. Codex trusts a hook by its
    /// place, so there that is given too.
    pub fn own_handlers(&self) -> Vec<Value> {
        let described = |OwnHandler { event, mut group, indices, .. }| {
            let handler = indices[1].parse().map(|index: usize| group["hooks"][index].take());
            group["hooks"] = handler.unwrap_or_default();
            json!([event, group, (self.host == Host::Codex).then_some(indices)])
        };
        let mut ours = self.all_ours();
        ours.sort_by(|one, other| one.event.cmp(&other.event));
        ours.into_iter().map(described).collect()
    }

    /// What an earlier `install` noted, or None if there was none.
    fn kept(&self) -> Option<Vec<String>> {
        let ours = self.all_ours();
        let notes = ours.iter().filter_map(|ours| Some(ours.command.split_once(KEEP)?.1));
        (!ours.is_empty())
            .then(|| notes.flat_map(str::split_whitespace).map(str::to_owned).collect())
    }

    fn to_keep(&self) -> Vec<String> {
        let top = self.value();
        if top.is_null() && self.text.is_some() {
            return vec!["file".to_owned(), "blank".to_owned()];
        }
        let events =
            handlers::events(self.host).iter().map(|(event, _)| (*event, &top["hooks"][event]));
        let parts = [("file", &top), ("hooks", &top["hooks"]), ("env", &top["env"])];
        let empty = parts.into_iter().chain(events).filter(|(_, value)| is_empty(value));
        let cap = (top["env"][BLOCK_CAP] == "0").then_some(BLOCK_CAP);
        empty.map(|(name, _)| name).chain(cap).map(str::to_owned).collect()
    }

    /// Makes sure that `key` holds a container of the same type as `empty`.
    fn require(&mut self, parent: &[&str], key: &str, empty: Value) -> Result<(), Diagnostic> {
        match self.at(parent).get(key) {
            None => self.document.append(parent, Some(key), &empty),
            Some(found) if discriminant(found) == discriminant(&empty) => {}
            Some(_) => return Err(self.wrong_type(&format!("`{key}`"))),
        }
        Ok(())
    }

    /// An entry keeps its place in the list, since Codex trusts hooks by their place.
    fn put(&mut self, event: &str, wanted: &Value) -> Result<(), Diagnostic> {
        self.require(&["hooks"], event, json!([]))?;
        let mut ours = self.ours(event);
        match ours.iter().position(|it| it.is_alone).map(|index| ours.remove(index)) {
            Some(first) if first.group == *wanted => {}
            Some(first) => self.document.replace(&["hooks", event, &first.indices[0]], wanted),
            None => self.document.append(&["hooks", event], None, wanted),
        }
        ours.iter().rev().for_each(|spare| self.remove(spare));
        Ok(())
    }

    /// The entries after it move up, so the last must go first.
    fn remove(&mut self, ours: &OwnHandler) {
        let path = ["hooks", &ours.event, &ours.indices[0], "hooks", &ours.indices[1]];
        self.document.remove(if ours.is_alone { &path[..3] } else { &path });
    }

    fn wrong_type(&self, part: &str) -> Diagnostic {
        let message = format!(
            "{}: {part} is not of the type that {} expects",
            self.path.display(),
            self.host
        );
        Diagnostic::new("broken", message, "correct it; the file is unchanged")
    }

    fn save(&self) -> Result<bool, Diagnostic> {
        // Text that the host could not read must never replace text that it could.
        parse(self.host, &self.path, self.document.text())?;
        let bom = self.text.as_ref().filter(|text| text.starts_with(BOM)).map(|_| BOM);
        let text = String::from_iter(bom) + self.document.text();
        let is_new = self.text.as_ref() != Some(&text);
        is_new.then(|| files::write(&self.path, &text)).transpose().map(|_| is_new)
    }
}

fn parse(host: Host, path: &Path, json: &str) -> Result<Document, Diagnostic> {
    Document::parse(json, host == Host::GeminiCli).map_err(|error| {
        let remedy =
            format!("correct the JSON, which {host} cannot read either; the file is unchanged");
        Diagnostic::new("broken", format!("{}: {error}", path.display()), remedy)
    })
}

fn elements(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn is_empty(value: &Value) -> bool {
    value.as_array().is_some_and(Vec::is_empty) || value.as_object().is_some_and(|it| it.is_empty())
}

//! Edits a host's JSON settings in place, so that order, layout and comments stay.

use std::path::PathBuf;

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstRootNode};
use pi_eval_runner::Error;
use serde_json::Value;

use super::wiring::{self, Duty};
use super::{Found, Place, files};
use crate::Host;

/// Claude Code overrides the ninth refused stop in a row, unless this is 0.
pub const BLOCK_CAP: &str = "CLAUDE_CODE_STOP_HOOK_BLOCK_CAP";
/// Starts a comment on the stop hook's command. It names what was in the file before, of the
/// things that `uninstall` would otherwise remove.
const KEEP: &str = " # keep: ";
const BOM: char = '\u{feff}';

/// A settings file.
pub struct Settings {
    host: Host,
    path: PathBuf,
    /// None if there is no file.
    text: Option<String>,
    root: CstRootNode,
}

/// One of our handlers, in its group.
struct Ours {
    group: CstNode,
    handler: CstNode,
    is_alone: bool,
    command: String,
    program: String,
}

pub fn install(place: &Place, program: &str) -> Result<bool, Error> {
    let settings = Settings::read(place.host, place.path())?;
    let keep = settings.kept().unwrap_or_else(|| settings.to_keep());
    let top =
        settings.root.object_value_or_create().ok_or_else(|| settings.misshapen("the file"))?;
    let hooks = top.object_value_or_create("hooks").ok_or_else(|| settings.misshapen("`hooks`"))?;
    for &(event, duty) in wiring::events(place.host) {
        let mut command = wiring::command(place.host, duty, program);
        if duty == Duty::Stop && !keep.is_empty() {
            command = format!("{command}{KEEP}{}", keep.join(" "));
        }
        settings.put(&hooks, event, &wiring::group(place.host, duty, &command))?;
    }
    if place.host == Host::ClaudeCode {
        let env = top.object_value_or_create("env").ok_or_else(|| settings.misshapen("`env`"))?;
        if env.get(BLOCK_CAP).is_none() {
            env.append(BLOCK_CAP, "0".into());
        }
    }
    settings.save()
}

pub fn uninstall(place: &Place) -> Result<bool, Error> {
    let settings = Settings::read(place.host, place.path())?;
    let (Some(keep), Some(top)) = (settings.kept(), settings.root.object_value()) else {
        return Ok(false);
    };
    let is_kept = |name: &str| keep.iter().any(|kept| kept == name);
    let prune = |parent: Option<CstObject>, name: &str, is_ours: fn(&Value) -> bool| {
        let entry = parent.and_then(|parent| parent.get(name)).filter(|_| !is_kept(name));
        let entry = entry.filter(|it| {
            it.value().and_then(|it| it.to_serde_value()).is_some_and(|it| is_ours(&it))
        });
        entry.into_iter().for_each(|entry| entry.remove());
    };
    for event in settings.event_names() {
        let ours = settings.ours(&event);
        if !ours.is_empty() {
            ours.into_iter().for_each(Ours::remove);
            prune(top.object_value("hooks"), &event, is_empty);
        }
    }
    prune(Some(top.clone()), "hooks", is_empty);
    if place.host == Host::ClaudeCode {
        prune(top.object_value("env"), BLOCK_CAP, |cap| cap == "0");
        prune(Some(top.clone()), "env", is_empty);
    }
    let is_bare = settings.root.to_string().split_whitespace().collect::<String>() == "{}";
    if is_bare && !is_kept("file") && !settings.path.is_symlink() {
        return files::remove(&settings.path, &place.folder).map(|()| true);
    }
    settings.save()
}

pub fn found(place: &Place) -> Result<Option<Found>, Error> {
    let settings = Settings::read(place.host, place.path())?;
    let Some(Ours { program, .. }) = settings.all_ours().next() else { return Ok(None) };
    let mut found = Found { program, missing: vec![], altered: vec![], command: None };
    for &(event, duty) in wiring::events(place.host) {
        let ours = settings.ours(event);
        let Some(first) = ours.first() else {
            found.missing.push(event);
            continue;
        };
        let is_same = first.command.split(KEEP).next()
            == Some(&wiring::command(place.host, duty, &found.program))
            && first.group.to_serde_value()
                == Some(wiring::group(place.host, duty, &first.command));
        if !is_same || ours.len() > 1 {
            found.altered.push(event);
        }
        if duty == Duty::Tool {
            found.command = Some(first.command.clone());
        }
    }
    Ok(Some(found))
}

impl Settings {
    /// Reads the file as strictly as its host does.
    pub fn read(host: Host, path: PathBuf) -> Result<Self, Error> {
        let text = files::read(&path)?;
        let options = ParseOptions {
            allow_comments: host == Host::GeminiCli,
            allow_loose_object_property_names: false,
            allow_trailing_commas: false,
            allow_missing_commas: false,
            allow_single_quoted_strings: false,
            allow_hexadecimal_numbers: false,
            allow_unary_plus_numbers: false,
            allow_bare_decimal_point_numbers: false,
            allow_non_finite_numbers: false,
            allow_extended_string_escapes: false,
        };
        let json = text.as_deref().unwrap_or_default().trim_start_matches(BOM);
        let root = CstRootNode::parse(json, &options).map_err(|error| {
            let remedy =
                format!("correct the JSON, which {host} cannot read either; the file is unchanged");
            Error::usage(format!("{}: {error}", path.display()), remedy)
        })?;
        let settings = Self { host, path, text, root };
        settings.reject_repeated_keys()?;
        Ok(settings)
    }

    pub fn value(&self) -> Value {
        self.root.to_serde_value().unwrap_or_default()
    }

    /// The host reads the last of two equal keys, and an edit would reach the first.
    fn reject_repeated_keys(&self) -> Result<(), Error> {
        for object in [self.root.object_value(), self.hooks()].into_iter().flatten() {
            let mut keys = keys(&object);
            keys.sort();
            if let Some(pair) = keys.windows(2).find(|pair| pair[0] == pair[1]) {
                let message = format!("{}: `{}` is there twice", self.path.display(), pair[0]);
                return Err(Error::usage(message, "join the two; the file is unchanged"));
            }
        }
        Ok(())
    }

    fn hooks(&self) -> Option<CstObject> {
        self.root.object_value()?.object_value("hooks")
    }

    fn event_names(&self) -> Vec<String> {
        self.hooks().as_ref().map(keys).unwrap_or_default()
    }

    fn ours(&self, event: &str) -> Vec<Ours> {
        let groups = self.hooks().and_then(|hooks| hooks.array_value(event));
        let mut ours = Vec::new();
        for group in groups.iter().flat_map(|groups| groups.elements()) {
            let handlers = group.as_object().and_then(|group| group.array_value("hooks"));
            let handlers = handlers.map(|list| list.elements()).unwrap_or_default();
            let is_alone = handlers.len() == 1;
            ours.extend(handlers.into_iter().filter_map(|handler| {
                let command = handler.to_serde_value()?["command"].as_str()?.to_owned();
                let program = wiring::program_of(self.host, &command)?;
                Some(Ours { group: group.clone(), handler, is_alone, command, program })
            }));
        }
        ours
    }

    fn all_ours(&self) -> impl Iterator<Item = Ours> {
        self.event_names().into_iter().flat_map(|event| self.ours(&event))
    }

    /// What an earlier `install` noted, or None if there was none.
    fn kept(&self) -> Option<Vec<String>> {
        let ours = Vec::from_iter(self.all_ours());
        let notes = ours.iter().filter_map(|ours| Some(ours.command.split_once(KEEP)?.1));
        (!ours.is_empty())
            .then(|| notes.flat_map(str::split_whitespace).map(str::to_owned).collect())
    }

    fn to_keep(&self) -> Vec<String> {
        let top = match self.value() {
            Value::Null if self.text.is_some() => Value::Object(Default::default()),
            top => top,
        };
        let events =
            wiring::events(self.host).iter().map(|(event, _)| (*event, &top["hooks"][event]));
        let parts = [("file", &top), ("hooks", &top["hooks"]), ("env", &top["env"])];
        let empty = parts.into_iter().chain(events).filter(|(_, value)| is_empty(value));
        let cap = (top["env"][BLOCK_CAP] == "0").then_some(BLOCK_CAP);
        empty.map(|(name, _)| name).chain(cap).map(str::to_owned).collect()
    }

    /// An entry keeps its place in the list, since Codex trusts hooks by their place.
    fn put(&self, hooks: &CstObject, event: &str, wanted: &Value) -> Result<(), Error> {
        let list = hooks
            .array_value_or_create(event)
            .ok_or_else(|| self.misshapen(&format!("`{event}`")))?;
        let (alone, shared): (Vec<_>, Vec<_>) =
            self.ours(event).into_iter().partition(|it| it.is_alone);
        let mut alone = alone.into_iter();
        match alone.next().and_then(|ours| ours.group.as_object()) {
            Some(group) if group.to_serde_value().as_ref() == Some(wanted) => {}
            Some(group) => drop(group.replace_with(input(wanted))),
            None => drop(list.append(input(wanted))),
        }
        alone.chain(shared).for_each(Ours::remove);
        Ok(())
    }

    fn misshapen(&self, part: &str) -> Error {
        let message = format!(
            "{}: {part} is not of the type that {} expects",
            self.path.display(),
            self.host
        );
        Error::usage(message, "correct it; the file is unchanged")
    }

    fn save(&self) -> Result<bool, Error> {
        let bom = self.text.as_ref().filter(|text| text.starts_with(BOM)).map(|_| BOM);
        let text = String::from_iter(bom) + &self.root.to_string();
        let is_new = self.text.as_ref() != Some(&text);
        is_new.then(|| files::write(&self.path, &text)).transpose().map(|_| is_new)
    }
}

impl Ours {
    fn remove(self) {
        if self.is_alone { self.group.remove() } else { self.handler.remove() }
    }
}

fn keys(object: &CstObject) -> Vec<String> {
    object.properties().iter().filter_map(|entry| entry.decoded_name()).collect()
}

fn is_empty(value: &Value) -> bool {
    value.as_array().is_some_and(Vec::is_empty) || value.as_object().is_some_and(|it| it.is_empty())
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(value) => CstInputValue::Bool(*value),
        Value::Number(value) => CstInputValue::Number(value.to_string()),
        Value::String(value) => CstInputValue::String(value.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(entries) => CstInputValue::Object(
            entries.iter().map(|(key, it)| (key.clone(), input(it))).collect(),
        ),
    }
}

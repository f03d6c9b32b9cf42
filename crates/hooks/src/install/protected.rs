//! The parts of a host's settings that the gates depend on. An agent may change all others.

use std::mem::discriminant;
use std::path::Path;

use serde_json::Value;

use super::files;
use super::settings::{BLOCK_CAP, Settings};
use crate::Host;

/// Keys, at any depth, by which some host turns hooks off, distrusts them or hides its agent.
const SWITCHES: &str = "disableAllHooks allowManagedHooksOnly hooksConfig enableHooks folderTrust \
    codex_hooks allow_managed_hooks_only projects project_root_markers shell_environment_policy";
/// Variables that decide which program a hook runs, and what it and git see. `*` ends a prefix.
const VARIABLES: &str = "PATH HOME SHELL ENV BASH_ENV TMPDIR GIT_CONFIG* GIT_DIR GIT_COMMON_DIR LD_* \
    DYLD_* CLAUDE_PROJECT_DIR CLAUDE_CONFIG_DIR CLAUDE_CODE_SIMPLE CLAUDE_CODE_SAFE_MODE \
    CLAUDE_CODE_SHELL* CLAUDE_CODE_ENTRYPOINT CLAUDECODE CLAUDE_CODE_SESSION_ID";
const PERMISSION_MODES: [&str; 6] =
    ["default", "acceptEdits", "plan", "auto", "dontAsk", "bypassPermissions"];

/// Whether `path` is a host's settings, and leaves the gates as they are when `edit` is made of its
/// text. None if it is no such file.
pub fn keeps_gate(path: &Path, edit: impl FnOnce(&str) -> Option<String>) -> Option<bool> {
    let names = [path.parent()?.file_name()?.to_str()?, path.file_name()?.to_str()?];
    let host = match names {
        [".claude", "settings.json" | "settings.local.json"] => Host::ClaudeCode,
        [".codex", "hooks.json" | "config.toml"] => Host::Codex,
        [".gemini", "settings.json"] => Host::GeminiCli,
        _ => return None,
    };
    let read = |text: String| match names[1] {
        "config.toml" => Some((toml::from_str::<Value>(&text).ok()?, Vec::new())),
        _ => {
            let settings = Settings::of(host, path.to_owned(), Some(text)).ok()?;
            Some((settings.value(), settings.own_handlers()))
        }
    };
    let compare = || {
        let text = files::read(path).ok()?.unwrap_or_default();
        let ((after, kept), (before, own)) = (read(edit(&text)?)?, read(text)?);
        let is_readable = match names[1] {
            "config.toml" => before["hooks"] == after["hooks"],
            _ => is_well_formed(host, &after) && keeps_types(&before, &after),
        };
        Some(is_readable && kept == own && switches(&before, "") == switches(&after, ""))
    };
    Some(compare().unwrap_or(false))
}

/// Each switch in `value`, with its place, in order.
fn switches<'a>(value: &'a Value, place: &str) -> Vec<(String, &'a Value)> {
    let is_among = |key: &str, names: &str| {
        let fits =
            |name: &str| name.strip_suffix('*').map_or(key == name, |it| key.starts_with(it));
        names.split_whitespace().any(fits)
    };
    let mut found = Vec::new();
    for (key, inner) in value.as_object().into_iter().flatten() {
        let is_switch = match place {
            "/env" => is_among(key, VARIABLES) || key == BLOCK_CAP,
            "/hooks" => is_among(key, "enabled disabled"),
            _ => is_among(key, SWITCHES) || key == "hooks" && place.ends_with("/features"),
        };
        let place = format!("{place}/{key}");
        found.extend(if is_switch { vec![(place, inner)] } else { switches(inner, &place) });
    }
    found.sort_by(|one, other| one.0.cmp(&other.0));
    found
}

/// A host skips a whole file, hooks and all, for one value of the wrong shape. These are the shapes
/// of the keys that are most often changed.
fn is_well_formed(host: Host, top: &Value) -> bool {
    let each = |list: &Value, is_right: &dyn Fn(&Value) -> bool| {
        list.as_array().is_some_and(|items| items.iter().all(is_right))
    };
    let is_handler = |it: &Value| {
        it["type"].as_str().is_some_and(|kind| kind != "command" || it["command"].is_string())
    };
    let is_group = |it: &Value| {
        each(&it["hooks"], &is_handler) && it.get("matcher").is_none_or(Value::is_string)
    };
    let is_entry = |(key, value): (&String, &Value)| match (host, key.as_str()) {
        (_, "hooks") => value.as_object().is_some_and(|events| {
            events
                .iter()
                .all(|(event, it)| event.starts_with(char::is_lowercase) || each(it, &is_group))
        }),
        (Host::Codex, other) => other == "description",
        (Host::ClaudeCode, "model") => value.is_string(),
        (Host::ClaudeCode, "env") => value.is_object(),
        (Host::ClaudeCode, "permissions") => value.as_object().is_some_and(|rules| {
            rules.iter().all(|(name, rule)| match name.as_str() {
                "allow" | "ask" | "deny" | "additionalDirectories" => each(rule, &Value::is_string),
                "defaultMode" => PERMISSION_MODES.iter().any(|mode| rule == mode),
                _ => true,
            })
        }),
        _ => true,
    };
    top.as_object().is_some_and(|keys| keys.iter().all(is_entry))
}

fn keeps_types(before: &Value, after: &Value) -> bool {
    let mut keys = before.as_object().into_iter().flatten();
    keys.all(|(key, old)| {
        let is_alike = |new| discriminant(old) == discriminant(new) && keeps_types(old, new);
        old.is_null() || after.get(key).is_none_or(is_alike)
    })
}

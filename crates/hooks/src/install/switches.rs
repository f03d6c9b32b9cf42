//! The settings by which a host skips hooks that are installed.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use pi_eval_core::Diagnostic;
use pi_eval_process::Group;
use pi_eval_shell::GIT_HOOKS;
use serde_json::{Value, json};

use super::settings::{BLOCK_CAP, Settings};
use super::{Location, Scope, git, handlers, project_of};
use crate::Host;
use crate::host::variable;

const CODEX_TIMEOUT: Duration = Duration::from_secs(30);
const TRUST_IN_CODEX: &str =
    "start codex here, trust the folder, and trust each pi-eval hook in /hooks";

/// What the user has to do or know after an install.
pub fn advice(location: &Location) -> Vec<String> {
    let host = location.host;
    let mut notes = Vec::new();
    if matches!(host, Host::GeminiCli | Host::Pi) && location.scope == Scope::Project {
        notes.push(format!("{host} loads a project's hooks only once you trust its folder."));
    }
    let is_lifted = |cap: &Value| cap == "0" || cap == 0;
    notes.extend(match host {
        Host::Codex => {
            Some(format!("Codex skips hooks that you have not trusted: {TRUST_IN_CODEX}."))
        }
        Host::ClaudeCode if !is_lifted(&settings(host, location.path())["env"][BLOCK_CAP]) => {
            Some(format!("Your own {BLOCK_CAP} stays, and can cut a review short; 0 lifts it."))
        }
        _ => None,
    });
    notes
}

/// Why the host would not run the hooks in `place`.
pub fn problems(location: &Location) -> Vec<Diagnostic> {
    match location.host {
        Host::ClaudeCode => Vec::from_iter(claude_code(location)),
        Host::Codex => codex(location),
        Host::GeminiCli => {
            [gemini_disabled(location), gemini_untrusted(location)].into_iter().flatten().collect()
        }
        Host::Pi => Vec::from_iter(pi(location)),
        Host::Git => (GIT_HOOKS.iter().map(|name| location.folder.join(name)))
            .filter(|hook| hook.exists() && !git::is_executable(hook))
            .map(|hook| disabled(&hook, "it is not executable", "run `pi-eval gate install git`"))
            .collect(),
    }
}

fn settings(host: Host, path: PathBuf) -> Value {
    Settings::read(host, path).map(|settings| settings.value()).unwrap_or_default()
}

/// The settings of `host` that hold in `folder`, those that prevail first.
pub fn settings_in_force(host: Host, folder: &Path) -> Vec<Value> {
    let folders = [Some(project_of(folder).join(host.project_folder())), host.user_folder()];
    let read = |folder: PathBuf| match host {
        Host::Codex => read_toml(&folder.join("config.toml")).unwrap_or_default(),
        _ => settings(host, folder.join("settings.json")),
    };
    folders.into_iter().flatten().map(read).collect()
}

fn read_toml(path: &Path) -> Option<Value> {
    toml::from_str(&std::fs::read_to_string(path).ok()?).ok()
}

/// The settings files of a host, each with its contents, the one that prevails first.
fn layers(location: &Location, in_project: &[&str]) -> Vec<(PathBuf, Value)> {
    let own = location.host.user_folder().map(|folder| folder.join("settings.json"));
    let paths = in_project.iter().map(|name| location.project.join(name)).chain(own);
    paths.map(|path| (path.clone(), settings(location.host, path))).collect()
}

fn switch<'a>(layers: &'a [(PathBuf, Value)], pointer: &str) -> Option<(&'a Path, bool)> {
    layers
        .iter()
        .find_map(|(path, value)| Some((path.as_path(), value.pointer(pointer)?.as_bool()?)))
}

fn in_user_folder(location: &Location, name: &str) -> Value {
    location
        .host
        .user_folder()
        .map(|folder| settings(location.host, folder.join(name)))
        .unwrap_or_default()
}

fn disabled(path: &Path, how: &str, remedy: &str) -> Diagnostic {
    Diagnostic::new("disabled", format!("{}: {how}", path.display()), remedy)
}

fn untrusted_folder(location: &Location) -> Diagnostic {
    let host = location.host;
    let remedy =
        format!("start it here and trust the folder, or run `pi-eval gate install {host} --user`");
    Diagnostic::new(
        "untrusted",
        format!("{host} does not trust this folder, so it skips its hooks"),
        remedy,
    )
}

fn claude_code(location: &Location) -> Option<Diagnostic> {
    let layers = layers(location, &[".claude/settings.local.json", ".claude/settings.json"]);
    let (path, _) = switch(&layers, "/disableAllHooks").filter(|(_, is_set)| *is_set)?;
    Some(disabled(path, "`disableAllHooks` is true", "remove that key"))
}

fn gemini_disabled(location: &Location) -> Option<Diagnostic> {
    let layers = layers(location, &[".gemini/settings.json"]);
    if let Some((path, false)) = switch(&layers, "/hooksConfig/enabled") {
        return Some(disabled(path, "`hooksConfig.enabled` is false", "remove that key"));
    }
    let lists_ours = |value: &Value| {
        value["hooksConfig"]["disabled"]
            .as_array()
            .is_some_and(|names| names.contains(&"pi-eval".into()))
    };
    let (path, _) = layers.iter().find(|(_, value)| lists_ours(value))?;
    Some(disabled(path, "`hooksConfig.disabled` lists pi-eval", "take it off that list"))
}

fn gemini_untrusted(location: &Location) -> Option<Diagnostic> {
    let rules = in_user_folder(location, "trustedFolders.json");
    let rules = rules.as_object().into_iter().flatten().filter_map(|(path, rule)| {
        let reach =
            if rule == "TRUST_PARENT" { Path::new(path).parent()? } else { Path::new(path) };
        location.project.starts_with(reach).then_some((path.len(), rule != "DO_NOT_TRUST"))
    });
    let is_trusted = rules.max().is_some_and(|(_, is_trusted)| is_trusted)
        || variable("GEMINI_CLI_TRUST_WORKSPACE").is_some_and(|value| value == "true")
        || in_user_folder(location, "settings.json")["security"]["folderTrust"]["enabled"] == false;
    (location.scope == Scope::Project && !is_trusted).then(|| untrusted_folder(location))
}

fn pi(location: &Location) -> Option<Diagnostic> {
    let path = location.folder.join("settings.json");
    let is_exclusion =
        |entry: &str| entry.starts_with(['!', '-']) && entry.contains("pi-eval-gate");
    let listed = settings(Host::Pi, path.clone())["extensions"].take();
    if listed.as_array().into_iter().flatten().filter_map(Value::as_str).any(is_exclusion) {
        return Some(disabled(&path, "`extensions` excludes the gate", "remove that entry"));
    }
    let decisions = in_user_folder(location, "trust.json");
    let decision = location.project.ancestors().find_map(|dir| decisions[dir.to_str()?].as_bool());
    let by_default =
        || in_user_folder(location, "settings.json")["defaultProjectTrust"] == "always";
    (location.scope == Scope::Project && !decision.unwrap_or_else(by_default))
        .then(|| untrusted_folder(location))
}

fn codex(location: &Location) -> Vec<Diagnostic> {
    let own = Host::Codex.user_folder().unwrap_or_default().join("config.toml");
    for path in [&location.project.join(".codex/config.toml"), &own] {
        if read_toml(path).is_some_and(|config| config["features"]["hooks"] == false) {
            return vec![disabled(path, "`features.hooks` is false", "remove that key")];
        }
    }
    let hooks = ask_codex(location)
        .unwrap_or_else(|| recorded_trust(location, &read_toml(&own).unwrap_or_default()));
    let trusted = hooks.iter().filter(|(is_trusted, _)| *is_trusted).count();
    let mut problems = Vec::new();
    if trusted < handlers::events(Host::Codex).len() {
        let message =
            format!("Codex trusts {trusted} of the hooks, and skips the rest without a word");
        problems.push(Diagnostic::new("untrusted", message, TRUST_IN_CODEX));
    }
    if hooks.iter().any(|(_, is_enabled)| !is_enabled) {
        problems.push(disabled(
            &own,
            "a pi-eval hook is switched off",
            "switch it on in Codex's /hooks",
        ));
    }
    problems
}

/// For each of our hooks, whether Codex says that it is trusted and enabled. No model is called.
fn ask_codex(location: &Location) -> Option<Vec<(bool, bool)>> {
    let mut codex = Command::new("codex");
    codex.args("app-server --disable plugins --disable apps -c analytics.enabled=false".split(' '));
    codex
        .current_dir(&location.project)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    let mut codex = Group::spawn(codex).ok()?;
    let (mut input, output) = codex.stdin().zip(codex.stdout())?;
    let client = json!({"name": "pi-eval", "version": env!("CARGO_PKG_VERSION")});
    let hello = json!({"id": 1, "method": "initialize", "params": {"clientInfo": client}});
    let list = json!({"id": 2, "method": "hooks/list", "params": {"cwds": [location.project.to_string_lossy()]}});
    // If Codex has gone, no reply comes.
    let _ = writeln!(input, "{hello}\n{}\n{list}", json!({"method": "initialized"}));
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let lines = BufReader::new(output).lines().map_while(Result::ok);
        let mut replies = lines.filter_map(|line| serde_json::from_str::<Value>(&line).ok());
        sender.send(replies.find(|reply| reply["id"] == 2))
    });
    let reply = receiver.recv_timeout(CODEX_TIMEOUT);
    drop((input, codex));
    let reply = reply.ok()??;
    let file = location.path().canonicalize().ok();
    let ours = reply["result"]["data"][0]["hooks"].as_array()?.iter().filter(|hook| {
        let source =
            hook["sourcePath"].as_str().and_then(|path| Path::new(path).canonicalize().ok());
        source == file && is_ours(hook)
    });
    Some(ours.map(|hook| (hook["trustStatus"] == "trusted", hook["enabled"] != false)).collect())
}

/// The same from Codex's config, which cannot show whether a hook has changed since.
fn recorded_trust(location: &Location, config: &Value) -> Vec<(bool, bool)> {
    let hooks = settings(Host::Codex, location.path());
    let state = |&(event, _): &(&str, _)| {
        let index =
            hooks["hooks"][event].as_array()?.iter().position(|it| is_ours(&it["hooks"][0]))?;
        let words = event
            .chars()
            .flat_map(|it| it.is_uppercase().then_some('_').into_iter().chain(it.to_lowercase()));
        let key =
            format!("{}:{}:{index}:0", location.path().display(), String::from_iter(words.skip(1)));
        let state = &config["hooks"]["state"][key];
        Some((state["trusted_hash"].is_string(), state["enabled"] != false))
    };
    handlers::events(Host::Codex).iter().filter_map(state).collect()
}

fn is_ours(handler: &Value) -> bool {
    handler["command"].as_str().and_then(|it| handlers::program_of(Host::Codex, it)).is_some()
}

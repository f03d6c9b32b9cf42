//! Git's configuration: what the line gives it, and what its files hold.

use std::path::{Path, PathBuf};

use crate::Kind;
use crate::files::{MOVES_HOOKS, stored_text};
use crate::options::Options;
use crate::state::GitSetting;
use crate::text::{UNKNOWN, is_among, quoted, split_words};
use crate::walker::{Walked, Walker};

/// How git itself passes `-c` on to the commands that it starts.
const PARAMETERS: &str = "GIT_CONFIG_PARAMETERS";
/// Git's own limit on files that include files.
const MAX_INCLUDES: usize = 10;

impl Walker {
    pub(super) fn pass_settings(&mut self, options: &Options) {
        let from_variables =
            options.values("--config-env").filter_map(|pair| pair.rsplit_once('='));
        let from_variables = from_variables.map(|(key, name)| {
            format!(
                "{key}={}",
                self.state.get(name).filter(|value| value.len() < 4096).unwrap_or(UNKNOWN)
            )
        });
        let pairs: Vec<_> = options.values("-c").map(str::to_owned).chain(from_variables).collect();
        if !pairs.is_empty() {
            let all = self.state.get(PARAMETERS).unwrap_or_default().to_owned() + &quoted(&pairs);
            self.state.set(PARAMETERS, &all);
        }
    }

    /// The settings made by the line itself, weakest first.
    pub(super) fn given_settings(&mut self) -> Walked<Vec<GitSetting>> {
        let mut settings = self.git_settings.clone();
        for number in 0.. {
            let Some(key) = self.state.get(&format!("GIT_CONFIG_KEY_{number}")) else { break };
            let value = self.state.get(&format!("GIT_CONFIG_VALUE_{number}"));
            settings.push(GitSetting::new(key, value.unwrap_or(UNKNOWN)));
        }
        let pairs = split_words(self.state.get(PARAMETERS).unwrap_or_default());
        let pairs = pairs.iter().filter_map(|pair| pair.split_once('='));
        settings.extend(pairs.map(|(key, value)| GitSetting::new(key, value)));
        self.spend(
            settings.iter().map(|setting| 64 + setting.key.len() + setting.value.len()).sum(),
        )?;
        Ok(settings)
    }

    pub(super) fn all_settings(&mut self) -> Walked<Vec<GitSetting>> {
        let mut settings = Vec::new();
        for path in self.config_files() {
            self.read_config(&path, 0, &mut settings)?;
        }
        let (given, folder) = (self.given_settings()?, self.locate("."));
        self.include(given, &folder, 0, &mut settings)?;
        Ok(settings)
    }

    fn config_files(&self) -> Vec<PathBuf> {
        let variable = |name| self.state.inherited(name).map(|path| self.locate(&path));
        let home = variable("HOME").or_else(|| variable("USERPROFILE")).unwrap_or_default();
        let mut files =
            vec![variable("GIT_CONFIG_SYSTEM").unwrap_or_else(|| "/etc/gitconfig".into())];
        files.push(
            variable("XDG_CONFIG_HOME").unwrap_or_else(|| home.join(".config")).join("git/config"),
        );
        files.push(variable("GIT_CONFIG_GLOBAL").unwrap_or_else(|| home.join(".gitconfig")));
        let own = variable("GIT_DIR").or_else(|| git_folder(&self.locate(".")));
        let own = own.unwrap_or_else(|| self.locate(".git"));
        let shared = stored_text(&own.join("commondir")).map(|common| own.join(common.trim()));
        files.push(shared.as_ref().unwrap_or(&own).join("config"));
        files.push(own.join("config.worktree"));
        files
    }

    fn read_config(
        &mut self,
        path: &Path,
        depth: usize,
        settings: &mut Vec<GitSetting>,
    ) -> Walked<()> {
        let Some(text) = self.contents(path)? else { return Ok(()) };
        self.spend(16 * text.len())?;
        self.include(parse(&text), path.parent().unwrap_or(path), depth, settings)
    }

    /// Adds `found` to `settings`, with the files that they include under any condition.
    fn include(
        &mut self,
        found: Vec<GitSetting>,
        folder: &Path,
        depth: usize,
        settings: &mut Vec<GitSetting>,
    ) -> Walked<()> {
        for setting in found {
            if setting.key.starts_with("include")
                && setting.key.ends_with(".path")
                && depth < MAX_INCLUDES
            {
                let path = match (setting.value.strip_prefix("~/"), self.state.inherited("HOME")) {
                    (Some(rest), Some(home)) => Path::new(&home).join(rest),
                    _ => folder.join(&setting.value),
                };
                self.read_config(&path, depth + 1, settings)?;
            }
            settings.push(setting);
        }
        Ok(())
    }

    /// `git config`, in its old and its new form.
    pub(super) fn configure(&mut self, arguments: &[String]) {
        let options =
            Options::anywhere(arguments, "-f --file --blob --type --default --comment --value");
        let words: Vec<_> = options.operands.iter().map(String::as_str).collect();
        let (key, value) = match words[..] {
            _ if options.has("--get --get-all --get-regexp --get-urlmatch -l --list") => return,
            [action, ..] if is_among(action, "get list") => return,
            ["unset", key, ..] => (key, ""),
            [key, ..] if options.has("--unset --unset-all") => (key, ""),
            ["set", key, value, ..] | [key, value, ..] => (key, value),
            _ => return,
        };
        let setting = GitSetting::new(key, value);
        if setting.key == "core.hookspath" {
            let is_local = options.has_only("--local --unset");
            let target = self.commit_target().filter(|_| is_local);
            self.record_on(target, Kind::Tamper, MOVES_HOOKS.to_owned());
        }
        self.git_settings.push(setting);
    }
}

/// The `.git` folder for `folder`; in a worktree or submodule, a file of that name points to it.
fn git_folder(folder: &Path) -> Option<PathBuf> {
    let entry =
        folder.ancestors().map(|folder| folder.join(".git")).find(|entry| entry.exists())?;
    match stored_text(&entry) {
        Some(pointer) => Some(entry.parent()?.join(pointer.strip_prefix("gitdir:")?.trim())),
        None => Some(entry),
    }
}

/// The settings of a config file, without their subsections.
fn parse(text: &str) -> Vec<GitSetting> {
    let joined = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace("\\\n", "");
    let mut settings = Vec::new();
    let mut section = "";
    for mut line in joined.lines().map(str::trim) {
        if let Some((header, rest)) = line.strip_prefix('[').and_then(|line| line.split_once(']')) {
            section =
                header.split_whitespace().next().filter(|name| name.len() < 64).unwrap_or_default();
            line = rest;
        }
        if let Some((name, value)) = line.split_once('=') {
            settings.push(GitSetting::new(
                &format!("{section}.{}", name.trim()),
                parse_value(value).trim(),
            ));
        }
    }
    settings
}

fn parse_value(written: &str) -> String {
    let mut value = String::new();
    let mut is_quoted = false;
    let mut chars = written.chars();
    while let Some(c) = chars.next() {
        match c {
            '"' => is_quoted = !is_quoted,
            '#' | ';' if !is_quoted => break,
            '\\' => value.extend(chars.next().map(|escaped| match escaped {
                'n' => '\n',
                't' => '\t',
                other => other,
            })),
            other => value.push(other),
        }
    }
    value
}

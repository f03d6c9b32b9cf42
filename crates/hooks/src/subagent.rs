//! Subagents: the files that define them, and the models that they get.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::install::settings_in_force;
use crate::{Delegation, Host, variable};

/// The types that come with a host and run on its session's model.
const INHERITING: [&str; 7] =
    ["general-purpose", "fork", "default", "worker", "explorer", "generalist", "Plan"];
/// How deep a folder of definitions is searched.
const MAX_DEPTH: usize = 3;

/// What a file says about a type of subagent.
#[derive(Debug)]
pub struct Definition {
    /// Its system prompt.
    pub instructions: String,
    model: Option<String>,
}

impl Delegation {
    /// The name of the subagent's type.
    pub fn kind(&self, host: Host) -> &str {
        let default = if host == Host::ClaudeCode { "general-purpose" } else { "default" };
        self.agent.as_deref().unwrap_or(default)
    }

    /// The model that the subagent will run on, by its id or an alias, if that can be foreseen.
    pub fn model(
        &self,
        host: Host,
        folder: &Path,
        definition: Option<&Definition>,
        parents: Option<&str>,
    ) -> Option<String> {
        let kind = self.kind(host);
        let (asked, defined) = (self.model.clone(), definition.and_then(|it| it.model.clone()));
        let set = |pointer: &str| {
            let mut layers = settings_in_force(host, folder).into_iter();
            layers.find_map(|layer| Some(layer.pointer(pointer)?.as_str()?.to_owned()))
        };
        let named = match host {
            Host::ClaudeCode if kind == "fork" => None,
            Host::ClaudeCode => {
                asked.or(defined).or_else(|| variable("CLAUDE_CODE_SUBAGENT_MODEL"))
            }
            Host::Codex => defined.or(asked).or_else(|| set("/agents/default_subagent_model")),
            Host::GeminiCli => {
                set(&format!("/agents/overrides/{kind}/modelConfig/model")).or(defined)
            }
            Host::Pi | Host::Git => asked.or(defined),
        };
        let inherits = definition.is_some() || INHERITING.contains(&kind);
        match named.as_deref() {
            Some("auto") => None,
            None if !inherits => None,
            None | Some("inherit") => parents.map(str::to_owned),
            Some(_) => named,
        }
    }
}

impl Definition {
    /// The definition of the type `kind` that holds in `folder`: a project's, or else the user's.
    pub fn find(host: Host, kind: &str, folder: &Path) -> Option<Self> {
        let projects = folder.ancestors().map(|dir| dir.join(host.project_folder()));
        let folders = projects.chain(host.user_folder()).map(|dir| dir.join("agents"));
        folders.flat_map(|dir| files_below(&dir, MAX_DEPTH)).find_map(|path| {
            let (name, definition) = Self::read(&path)?;
            (name.as_deref().or(path.file_stem()?.to_str())? == kind).then_some(definition)
        })
    }

    /// With the name that the file gives it.
    fn read(path: &Path) -> Option<(Option<String>, Self)> {
        let text = || fs::read_to_string(path).ok();
        match path.extension()?.to_str()? {
            "toml" => {
                let keys: Value = toml::from_str(&text()?).ok()?;
                let key = |name: &str| keys[name].as_str().map(str::to_owned);
                let instructions = key("developer_instructions").unwrap_or_default();
                Some((key("name"), Self { instructions, model: key("model") }))
            }
            "md" => {
                let text = text()?;
                let (keys, body) = text.trim_start().strip_prefix("---")?.split_once("\n---")?;
                let key = |name: &str| {
                    let value = keys.lines().find_map(|line| line.strip_prefix(name))?;
                    Some(value.split(" #").next()?.trim().trim_matches(['"', '\'']).to_owned())
                };
                Some((key("name:"), Self { instructions: body.to_owned(), model: key("model:") }))
            }
            _ => None,
        }
    }
}

fn files_below(folder: &Path, depth: usize) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let files = |path: PathBuf| match path.is_dir() && depth > 0 {
        true => files_below(&path, depth - 1),
        false => Vec::from_iter(path.is_file().then_some(path)),
    };
    paths.flat_map(files).collect()
}

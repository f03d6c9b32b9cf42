//! What a config gives an agent CLI to load: instructions, skills, plugins, MCP servers and settings.

mod answers;
mod instructions;
mod mcp;
mod plugin;
mod settings;
mod skill;
mod walk;

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use pi_eval_config::Config;
use pi_eval_config::identity::counts_by_its_effect;
use pi_eval_core::Error;
use pi_eval_core::evidence::{Check, Resolved};
use pi_eval_process::Tree;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::answers::Answers;
pub(crate) use self::instructions::Instructions;
pub use self::mcp::{McpCommand, McpServer};
pub(crate) use self::mcp::{Server, Transport};
pub(crate) use self::plugin::Plugin;
pub(crate) use self::settings::SettingsFile;
pub(crate) use self::skill::Skill;
use super::scratch::Scratch;

/// What an agent CLI loads for this config, in place of the user's own set-up.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct KitSettings {
    /// A file to use as the CLI's `CLAUDE.md`, `AGENTS.md` or `GEMINI.md`.
    #[schemars(transform = counts_by_its_effect)]
    pub instructions: Option<PathBuf>,
    /// Skills for the CLI to load: files, their folders, or folders of those.
    #[schemars(transform = counts_by_its_effect)]
    pub skills: Option<Vec<PathBuf>>,
    /// Folders for the CLI to load: plugins, Gemini CLI's extensions or pi's packages.
    #[schemars(transform = counts_by_its_effect)]
    pub plugins: Option<Vec<PathBuf>>,
    /// MCP servers by name, each with `command` or `url`.
    #[schemars(transform = counts_by_its_effect)]
    pub mcp: Option<BTreeMap<String, McpServer>>,
    /// A file of the CLI's own settings, hooks included.
    #[schemars(transform = counts_by_its_effect)]
    pub settings: Option<PathBuf>,
}

/// How one CLI loads these.
pub(crate) struct Loading {
    /// Whether an instruction file can bring in others with `@path`.
    pub follows_imports: bool,
    /// The tool that opens a skill, which comes with the skills.
    pub skill_tool: Option<&'static str>,
    /// If it has none, the tools of which one must be on to read a skill.
    pub skill_readers: &'static [&'static str],
    /// Where a plugin describes itself.
    pub manifests: &'static [&'static str],
    /// The starts of the dotted names of settings that the config or pi-eval decides.
    pub reserved: &'static [&'static str],
    /// The instruction file that it loads from a workspace, whatever the config says.
    pub finds_instructions: Option<&'static str>,
    /// The folders in a workspace from which it loads more skills, once it has any.
    pub finds_skills: &'static [&'static str],
}

/// The files that a config names, as they were read.
#[derive(Debug, Clone, Default)]
pub(crate) struct Kit {
    pub instructions: Option<Instructions>,
    pub skills: Vec<Skill>,
    pub plugins: Vec<Plugin>,
    pub servers: Vec<Server>,
    pub settings: Option<SettingsFile>,
    pub answers: Answers,
    /// Whether the CLI's skills are turned on.
    pub has_skills: bool,
    /// Whether its hooks and plugins are.
    pub has_hooks: bool,
    /// What is plain from the files alone. Stored replies can be opened in spite of these.
    pub faults: Vec<Check>,
    /// The contents, as part of the config's identity.
    pub resolved: Resolved,
}

impl Kit {
    /// `extensions` are plugins under another key, which some CLIs have.
    pub fn read(
        config: &Config<KitSettings>,
        extensions: Option<&[PathBuf]>,
        loading: &Loading,
    ) -> Result<Self, Error> {
        let (named, answers) = (&config.settings, Answers::of(config));
        let mut kit = Self { answers: answers.clone(), ..Self::default() };
        let digests = |key, paths| config.digests_without(key, paths, |it| answers.below(it));
        let full = |written: &Path| {
            let path = config.path(written);
            std::path::absolute(&path).unwrap_or(path)
        };
        kit.resolved.extend(digests("skills", named.skills.as_deref())?);
        for written in named.skills.iter().flatten() {
            match skill::find(written, &full(written)) {
                Ok(found) => kit.skills.extend(found),
                Err(fault) => kit.faults.push(fault),
            }
        }
        for (key, paths) in [("plugins", named.plugins.as_deref()), ("extensions", extensions)] {
            kit.resolved.extend(digests(key, paths)?);
            let read = |written: &PathBuf| Plugin::read(key, written, full(written), loading);
            kit.plugins.extend(paths.into_iter().flatten().map(read));
        }
        if let Some(written) = &named.instructions {
            let instructions = Instructions::read(config, written, loading)?;
            kit.resolved.extend(config.digests("instructions", Some(&instructions.paths()))?);
            kit.instructions = Some(instructions);
        }
        if let Some(written) = &named.settings {
            kit.resolved.extend(config.digests("settings", Some(std::slice::from_ref(written)))?);
            kit.settings = Some(SettingsFile::read(config, written, loading)?);
        }
        for (name, server) in named.mcp.iter().flatten() {
            kit.servers.push(Server::read(config, name, server)?);
        }
        let servers = kit.servers.iter().map(|it| (it.name.clone(), it.identity.clone()));
        kit.resolved.insert("mcp".to_owned(), servers.collect());
        // An empty list makes no other config.
        kit.resolved.retain(|_, it| it.as_object().is_some_and(|parts| !parts.is_empty()));
        kit.faults.extend(skill::named_twice(&kit.skills));
        kit.has_skills = !kit.skills.is_empty() || kit.plugins.iter().any(Plugin::has_skills);
        kit.has_hooks = kit.settings.is_some() || !kit.plugins.is_empty();
        Ok(kit)
    }

    /// What the files come to, whatever they are called: a copy of a skill is the same skill.
    pub fn contents(&self) -> Resolved {
        let of_files = self.resolved.iter().filter(|(key, _)| *key != "mcp");
        let contents = of_files.filter_map(|(key, digests)| {
            let mut digests =
                Vec::from_iter(digests.as_object()?.values().filter_map(|it| it.as_str()));
            digests.sort_unstable();
            Some((key.clone(), format!("the same contents, {}", digests.join(" ")).into()))
        });
        contents.collect()
    }

    pub fn is_empty(&self) -> bool {
        self.instructions.is_none() && !self.has_hooks && !self.brings_tools()
    }

    /// Whether the CLI may offer more tools than the config lists.
    pub fn brings_tools(&self) -> bool {
        self.has_skills || self.may_have_servers()
    }

    pub fn may_have_servers(&self) -> bool {
        !self.servers.is_empty() || !self.plugins.is_empty()
    }

    /// The files and folders that are loaded from where they lie, which a sandbox must show.
    pub fn files(&self) -> Vec<PathBuf> {
        let skills = self.skills.iter().map(|skill| skill.path.clone());
        skills.chain(self.plugins.iter().map(|plugin| plugin.path.clone())).collect()
    }

    /// What a sandbox must hide of those.
    pub fn hidden(&self) -> Vec<PathBuf> {
        let below =
            |it: PathBuf| Vec::from_iter(self.answers.below(&it).iter().map(|p| it.join(p)));
        self.files().into_iter().flat_map(below).collect()
    }

    /// Copies the instructions to `file`, and the skills into `skills` beside it, below the scratch root.
    pub fn install(&self, scratch: &Scratch, file: &str) -> io::Result<()> {
        let file = scratch.root().join(file);
        self.instructions.iter().try_for_each(|it| it.copy_to(&file))?;
        let skills = file.with_file_name("skills");
        self.skills.iter().try_for_each(|skill| skill.copy_into(&skills, &self.answers).map(drop))
    }

    /// The mismatch, if a task's own files would blur the difference from a side without this kit.
    pub fn blurred_by(&self, start: &Tree, task: &str, loading: &Loading) -> Option<Check> {
        let remedy =
            |path| format!("take it out of the workspace, as with setup = \"rm -r {path}\"");
        if let Some((ours, file)) = self.instructions.as_ref().zip(loading.finds_instructions)
            && start.text(file.as_ref()).is_some_and(|theirs| ours.is_within(&theirs))
        {
            let found = format!("every side loads the same text from {file} in task {task}");
            return Some(Check::mismatch("instructions", ours.name(), found, remedy(file)));
        }
        let folder =
            loading.finds_skills.iter().find(|it| self.has_skills && start.has(it.as_ref()))?;
        let found = format!("this side alone would also load {folder} in task {task}");
        Some(Check::mismatch("skills", "only the config's", found, remedy(folder)))
    }
}

/// A name that is safe as one part of a path.
fn file_name(name: &str) -> String {
    name.replace(|letter: char| !letter.is_alphanumeric() && letter != '_', "-")
}

/// The front matter of a Markdown file, if it has any, and the rest.
fn split_front_matter(text: &str) -> (Option<&str>, &str) {
    let parts = text.strip_prefix("---").and_then(|rest| rest.split_once("\n---"));
    parts.map_or((None, text), |(front, rest)| (Some(front), rest))
}

//! What a plugin's files say that it has.

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde_json::Value;
use walkdir::WalkDir;

use super::skill::Skill;
use super::walk::files_below;
use super::{Answers, Loading, file_name};

const CODE: [&str; 4] = ["js", "mjs", "cjs", "ts"];

#[derive(Debug, Clone)]
pub(crate) struct Plugin {
    /// The config's key that names it.
    pub key: &'static str,
    pub written: PathBuf,
    pub path: PathBuf,
    /// Safe as a folder's name.
    pub name: String,
    pub skills: Vec<Skill>,
    /// The names of its MCP servers.
    pub servers: Vec<String>,
    /// Whether it has hooks or code, which can act and leave no sign in the first request.
    pub acts_unseen: bool,
}

impl Plugin {
    pub(super) fn read(
        key: &'static str,
        written: &Path,
        path: PathBuf,
        loading: &Loading,
    ) -> Self {
        let json =
            |name: &str| serde_json::from_slice::<Value>(&fs::read(path.join(name)).ok()?).ok();
        let manifest = loading.manifests.iter().find_map(|name| json(name)).unwrap_or_default();
        let own_name = path.file_name().unwrap_or_default().to_string_lossy();
        let beside = json(".mcp.json").unwrap_or_default();
        let servers = [&manifest, &beside].into_iter().find_map(|it| it["mcpServers"].as_object());
        let skills = files_below(&path).into_iter().flat_map(|file| Skill::read(&file));
        Self {
            key,
            written: written.to_owned(),
            name: file_name(manifest["name"].as_str().unwrap_or(&own_name)),
            skills: skills.filter(|skill| !skill.is_manual).collect(),
            servers: servers.into_iter().flat_map(|servers| servers.keys().cloned()).collect(),
            acts_unseen: match loading.manifests {
                // A tool that it adds must show in the request.
                [] => code(&path).is_some_and(|code| !code.contains("registerTool(")),
                _ => path.join("hooks/hooks.json").exists() || !manifest["hooks"].is_null(),
            },
            path,
        }
    }

    /// A command is offered to the model as a skill is.
    pub(super) fn has_skills(&self) -> bool {
        !self.skills.is_empty() || self.path.join("commands").is_dir()
    }

    /// The first skill in the usual place that cannot be read, and why.
    pub fn broken_skill(&self) -> Option<String> {
        files_below(&self.path.join("skills")).iter().find_map(|file| {
            let why = Skill::read(file).err()?;
            Some(format!("{} {why}", file.strip_prefix(&self.path).unwrap_or(file).display()))
        })
    }

    /// Whether a CLI means this one by a path or a name.
    pub fn is_called(&self, said: &str) -> bool {
        self.path == Path::new(said) || self.name == file_name(said)
    }

    pub fn copy_to(&self, folder: &Path, answers: &Answers) -> io::Result<()> {
        answers.copy_the_rest(&self.path, folder)
    }
}

/// The code where pi looks for extensions, if there is any.
fn code(path: &Path) -> Option<String> {
    let package = fs::read(path.join("package.json")).unwrap_or_default();
    let package: Value = serde_json::from_slice(&package).unwrap_or_default();
    let listed =
        package["pi"]["extensions"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let below = listed.chain(["extensions"]).map(|name| (path.join(name), 2));
    let files = below.chain([(path.to_owned(), 1)]).flat_map(|(path, depth)| {
        WalkDir::new(path).follow_links(true).max_depth(depth).into_iter().flatten()
    });
    let files =
        files.filter(|file| CODE.iter().any(|it| file.path().extension() == Some(it.as_ref())));
    files.flat_map(|file| fs::read_to_string(file.path())).reduce(|all, more| all + &more)
}

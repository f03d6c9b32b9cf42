//! The reviewer's config: found, checked and frozen when a loop starts.

use std::mem::discriminant;
use std::path::{Path, PathBuf};

use pi_eval_core::Error;
use pi_eval_hooks::Host;
use pi_eval_runner::config::{Config, Project, Settings, bare_cli, config_or_cli};
use pi_eval_runner::{Exchange, Line};
use serde::{Deserialize, Serialize};

use crate::change::digest;
use crate::secrets::redact;

/// Each agent CLI, its program, and how its vendor's models are named. The default reviewer is the
/// first that fits.
const CLIS: [(Host, &str, &[&str]); 4] = [
    (Host::Codex, "codex", &["gpt", "openai"]),
    (Host::ClaudeCode, "claude", &["claude", "anthropic"]),
    (Host::GeminiCli, "gemini", &["gemini", "google"]),
    (Host::Pi, "pi", &[]),
];

/// The reviewer, or those to choose it from once the author's vendor is known.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Reviewers(Vec<Snapshot>);

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Snapshot {
    name: String,
    /// What its paths are relative to.
    file: PathBuf,
    settings: Settings,
    /// Of a command's script and inputs, which cannot be frozen.
    digest: Option<String>,
    #[serde(skip)]
    missing_key: Option<String>,
    /// The keys of its config that it runs without.
    #[serde(skip)]
    taken: Vec<&'static str>,
}

impl Reviewers {
    /// The config that `name` stands for, as seen from `folder`. Nothing is sent to a model.
    pub fn named(name: &str, project: Option<&Project>, folder: &Path) -> Result<Self, Error> {
        let mut config = config_or_cli(name, project, folder)?;
        let taken = disarm(&mut config.settings);
        let written = serde_json::to_string(&config.settings).unwrap_or_default();
        if redact(&written) != written {
            let remedy = "keep the key in an environment variable, and name that in the config";
            return Err(config.invalid("backend", "the reviewer's config holds a key", remedy));
        }
        let mut config = config.with_runtime_model();
        let line = Exchange::new(1, None).open(&config)?;
        let command = config.settings.program_mut().and_then(|it| it.command.clone());
        if let Some(program) = command.iter().flatten().next()
            && !(program.contains('/') && config.path(program).is_file()
                || on_path(program).is_some())
        {
            let remedy = "install it, or give its path from the config's folder";
            return Err(config.invalid("command", format!("`{program}` was not found"), remedy));
        }
        let file = folder.join(config.file().unwrap_or(Project::FILE.as_ref()));
        let digest = program_digest(&line);
        let missing_key = line.backend().require_key().err().map(|failure| failure.message);
        Ok(Self(vec![Snapshot {
            name: config.name,
            file,
            settings: config.settings,
            digest,
            missing_key,
            taken,
        }]))
    }

    /// Every agent CLI that is installed, each with its own default model.
    pub fn installed(folder: &Path) -> Result<Self, Error> {
        let frozen = |&(host, program, _): &(Host, &str, &[&str])| {
            let mut settings = bare_cli(host.name())?.settings;
            settings.program_mut()?.command = Some(vec![on_path(program)?.to_str()?.to_owned()]);
            Some(Snapshot {
                name: host.to_string(),
                file: folder.join(Project::FILE),
                settings,
                digest: None,
                missing_key: None,
                taken: Vec::new(),
            })
        };
        let installed = Vec::from_iter(CLIS.iter().filter_map(frozen));
        if installed.is_empty() {
            let message = "there is no reviewer: none of claude, codex, gemini and pi is on PATH";
            return Err(Error::usage(message, "name a config with --reviewer"));
        }
        Ok(Self(installed))
    }

    /// Keeps one from another vendor than the author's, or else the author's own CLI.
    pub fn choose_for(&mut self, author: Host, model: Option<&str>) {
        let model = model.unwrap_or_default().to_lowercase();
        let closeness = |frozen: &Snapshot| {
            let is_same =
                |cli: Config| discriminant(&cli.settings) == discriminant(&frozen.settings);
            let cli = CLIS.iter().find(|cli| bare_cli(cli.0.name()).is_some_and(is_same));
            cli.map(|(host, .., marks)| {
                (*host == author, marks.iter().any(|it| model.contains(it)))
            })
        };
        self.0.sort_by_key(closeness);
        self.0.truncate(1);
    }

    /// A warning, if its key was not set as it was frozen. A host may keep keys from its agent's
    /// shell and still give them to hooks.
    pub fn missing_key(&self) -> Option<String> {
        let fault =
            self.0.first()?.missing_key.as_ref().filter(|_| Host::of_this_shell().is_none())?;
        Some(format!(
            "warning: {fault}. Set it where the agent starts, or nothing will be reviewed."
        ))
    }

    /// A notice, if its config has keys that no reviewer gets.
    pub fn taken_keys(&self) -> Option<String> {
        let taken = Some(&self.0.first()?.taken).filter(|it| !it.is_empty())?;
        let taken = pi_eval_core::text::quoted(taken.iter().copied());
        Some(format!("The reviewer may only read, so it runs without its config's {taken}."))
    }

    /// Its name, or the names to choose from.
    pub fn name(&self) -> String {
        Vec::from_iter(self.0.iter().map(|frozen| frozen.name.as_str())).join(" or ")
    }

    /// A line to the reviewer, and whether its program has changed since it was frozen. This must
    /// not be called from async code.
    pub fn open(&self) -> Result<(Line, bool), Error> {
        let lost = || Error::usage("the loop has no reviewer", "start it again");
        let Snapshot { name, file, mut settings, digest, .. } =
            self.0.first().ok_or_else(lost)?.clone();
        disarm(&mut settings);
        let config = Config::new(name, settings).placed_at(file).with_runtime_model();
        let line = Exchange::new(1, None).open(&config)?;
        let has_changed = digest != program_digest(&line);
        Ok((line, has_changed))
    }
}

/// Takes away all with which a reviewer could change something or read too much. Returns the keys
/// that were set.
pub(crate) fn disarm(settings: &mut Settings) -> Vec<&'static str> {
    let is_command = matches!(settings, Settings::Command(_));
    let tools = settings.claims_mut().filter(|_| !is_command).and_then(|it| it.tools.take());
    let (kit, extensions) = match settings {
        Settings::Pi(own) => (&mut own.agent.kit, own.extensions.take()),
        Settings::GeminiCli(own) => (&mut own.agent.kit, own.extensions.take()),
        Settings::ClaudeCode(own) => (&mut own.agent.kit, None),
        Settings::Codex(own) => (&mut own.agent.kit, None),
        _ => (&mut Default::default(), None),
    };
    let were_set = [
        ("tools", tools.is_some_and(|it| !it.is_empty())),
        ("extensions", extensions.is_some()),
        ("skills", kit.skills.take().is_some()),
        ("plugins", kit.plugins.take().is_some()),
        ("mcp", kit.mcp.take().is_some()),
        ("settings", kit.settings.take().is_some()),
    ];
    were_set.into_iter().filter_map(|(key, was_set)| was_set.then_some(key)).collect()
}

fn program_digest(line: &Line) -> Option<String> {
    let resolved = line.resolved();
    let files = ["script", "inputs", "skills"].iter().filter_map(|key| resolved.get(*key));
    let files: String = files.map(ToString::to_string).collect();
    (!files.is_empty()).then(|| digest(&files))
}

/// Where `PATH` has this program.
pub(crate) fn on_path(program: &str) -> Option<PathBuf> {
    let file = format!("{program}{}", std::env::consts::EXE_SUFFIX);
    let path = std::env::var_os("PATH")?;
    let folders = std::env::split_paths(&path).filter(|folder| folder.is_absolute());
    folders.map(|folder| folder.join(&file)).find(|path| path.is_file())
}

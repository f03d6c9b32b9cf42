//! `debate.json`: how a debate was started.

use std::path::{Path, PathBuf};

use pi_eval_config::keys::ProgramSettings;
use pi_eval_core::Error;
use pi_eval_runner::backend::CommandSettings;
use pi_eval_runner::config::{Config, Project, Settings, bare_cli};
use pi_eval_runner::{Exchange, Line};
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{VERSION, digest};
use crate::catalog::Validate;
use crate::record::{Digests, Spent};
use crate::setup::Setup;
use crate::text::sources::Source;

#[derive(Serialize, Deserialize)]
pub(crate) struct Header {
    pub version: u32,
    pub id: String,
    pub setup: Setup,
    /// By seat.
    pub configs: Vec<ConfigRef>,
    pub commands: Commands,
    pub memory: Option<PathBuf>,
    pub budget: Option<Decimal>,
    /// On preflight and the smoke question.
    pub spent: Spent,
    /// Copies, so that later turns are checked against the same text.
    pub sources: Vec<Source>,
}

impl Header {
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let Versioned { version } = serde_json::from_slice(bytes).map_err(|e| e.to_string())?;
        if !(1..=VERSION).contains(&version) {
            return Err(format!(
                "it has version {version}, and this pi-eval reads versions 1 to {VERSION}"
            ));
        }
        let header: Self = serde_json::from_slice(bytes).map_err(|error| error.to_string())?;
        let (speakers, seats) = (header.setup.speakers.len(), header.setup.names().count());
        match header.setup.style.fault() {
            Some((key, rule)) => Err(format!("`{key}` {rule}")),
            None if speakers < 2 || seats != header.configs.len() => {
                Err("speakers are missing".into())
            }
            None => Ok(header),
        }
    }
}

/// Where a speaker's config is, and digests of what it was. The settings could hold a key.
#[derive(Serialize, Deserialize)]
pub(crate) struct ConfigRef {
    name: String,
    file: Option<PathBuf>,
    pub digests: Digests,
}

impl ConfigRef {
    pub fn of(config: &Config, line: &Line) -> Self {
        let file = config
            .file()
            .and_then(|file| Some(config.dir().canonicalize().ok()?.join(file.file_name()?)));
        let digests =
            line.resolved().into_iter().map(|(key, value)| (key, digest(&value))).collect();
        Self { name: config.name.clone(), file, digests }
    }

    /// The config as it is now.
    pub fn load(&self) -> Result<Config, Error> {
        let config = match &self.file {
            None => bare_cli(&self.name).or_else(|| Config::from_shorthand(&self.name)),
            Some(file) if file.ends_with(Project::FILE) => {
                Project::load(file)?.configs.into_iter().find(|config| config.name == self.name)
            }
            Some(file) => Some(Config::load(file)?),
        };
        config.ok_or_else(|| {
            let file = self.file.as_deref().unwrap_or(Path::new(Project::FILE)).display();
            Error::usage(
                format!("{file}: the speaker `{}` is gone", self.name),
                "put its config back",
            )
        })
    }
}

/// The user's own programs, which are run with no shell.
#[derive(Serialize, Deserialize)]
pub(crate) struct Commands {
    pub search: Option<Vec<String>>,
    pub notify: Option<Vec<String>>,
    pub embed: Option<Vec<String>>,
    pub timeout: f64,
    /// Where they run: the folder in which the debate was started.
    pub dir: PathBuf,
}

impl Commands {
    /// Lines to the search, notify and embed commands.
    pub fn open(&self) -> Result<[Option<Line>; 3], Error> {
        let open = |flag, words: &Option<Vec<String>>| {
            words.as_ref().map(|it| self.line(flag, it)).transpose()
        };
        Ok([
            open("--search", &self.search)?,
            open("--notify", &self.notify)?,
            open("--embed", &self.embed)?,
        ])
    }

    fn line(&self, flag: &str, words: &[String]) -> Result<Line, Error> {
        let (command, timeout) = (Some(words.to_vec()), Some(self.timeout));
        let program = ProgramSettings { command, timeout, ..ProgramSettings::default() };
        let config = Config::new(
            flag,
            Settings::Command(CommandSettings { program, ..CommandSettings::default() }),
        );
        let line = Exchange::new(8, None).open(&config.placed_at(self.dir.join(flag)))?;
        // The runner masks whatever it takes for a key.
        if line.resolved().get("command") != Some(&json!(words)) {
            let message =
                format!("the {flag} command holds a key, and commands are saved with the debate");
            return Err(Error::usage(
                message,
                "have the program read the key from the environment",
            ));
        }
        Ok(line)
    }
}

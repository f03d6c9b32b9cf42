//! What is fixed when a debate starts.

use std::path::{Path, PathBuf};

use pi_eval_core::Error;
use pi_eval_runner::config::Config;
use pi_eval_runner::{Exchange, Line};
use serde::{Deserialize, Serialize};

use crate::catalog::STYLES;
use crate::language::Language;
use crate::persona::{Persona, PersonaPool};
use crate::style::{MAX_ROUNDS, Style, for_seat};
use crate::text::sources::Source;

pub(crate) const DEFAULT_STYLE: &str = "adversarial";

/// Opens a line to a speaker. [`Exchange::open`] will do, unless speakers are composite.
pub type Connect<'a> = &'a dyn Fn(&Exchange, &Config) -> Result<Line, Error>;

/// How to debate, as a user names it.
#[derive(Debug, Clone, Default)]
pub struct Rules {
    /// A built-in style's name, or a file. The default is `adversarial`.
    pub style: Option<String>,
    /// The most rounds. The default is the style's.
    pub rounds: Option<usize>,
    /// The first speakers' personas: built-in names, or files.
    pub personas: Vec<String>,
    /// Texts that the speakers must quote.
    pub sources: Vec<PathBuf>,
}

/// The rules with their files read.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct Format {
    pub style: Style,
    #[serde(rename = "company")]
    pub pool: PersonaPool,
}

/// An error in [`Rules`], with the key of a config that it is about.
pub(crate) struct RuleError {
    pub key: &'static str,
    pub error: Error,
}

impl Rules {
    pub(crate) fn load(
        &self,
        speakers: usize,
        dir: &Path,
    ) -> Result<(Format, Vec<Source>), RuleError> {
        let about = |key| move |error| RuleError { key, error };
        let name = self.style.as_deref().unwrap_or(DEFAULT_STYLE);
        let mut style: Style = STYLES.load(name, dir).map_err(about("style"))?;
        style.rounds =
            checked_rounds(self.rounds.unwrap_or(style.rounds)).map_err(about("rounds"))?;
        let pool = PersonaPool::load(&self.personas, dir).map_err(about("personas"))?;
        let most =
            style.most_speakers.min(if style.cast.is_empty() { usize::MAX } else { pool.len() });
        if !(2..=most).contains(&speakers) {
            let wanted = if most == 2 { "two".to_owned() } else { format!("2 to {most}") };
            let message = format!("{} takes {wanted} speakers, not {speakers}", style.name);
            let remedy = "name a config for each; one config may speak twice";
            return Err(RuleError { key: "speakers", error: Error::usage(message, remedy) });
        }
        if self.personas.len() > speakers {
            let message = "there are more personas than speakers";
            let remedy = "name at most one for each speaker, in their order";
            return Err(RuleError { key: "personas", error: Error::usage(message, remedy) });
        }
        let paths = Vec::from_iter(self.sources.iter().map(|path| dir.join(path)));
        Ok((Format { style, pool }, Source::load_all(&paths).map_err(about("sources"))?))
    }
}

pub(crate) fn checked_rounds(rounds: usize) -> Result<usize, Error> {
    let out_of_range =
        || Error::usage("`rounds` is out of range", format!("give 1 to {MAX_ROUNDS}"));
    (1..=MAX_ROUNDS).contains(&rounds).then_some(rounds).ok_or_else(out_of_range)
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Setup {
    pub topic: String,
    pub style: Style,
    pub speakers: Vec<Speaker>,
    /// The name of the config that steers and concludes. Its seat follows the speakers'.
    pub moderator: Option<String>,
    /// Without one, it is the topic's.
    pub language: Option<Language>,
    /// Personas that research can ask.
    pub colleagues: Vec<Persona>,
    /// The sources' names.
    pub sources: Vec<String>,
    /// How many passages they have, if the debate works through them.
    pub passages: Option<usize>,
    /// The speakers' claims that `allow_unverified` let through.
    pub on_trust: Vec<String>,
    /// Whether the topic is a task, and the conclusion its answer.
    #[serde(skip)]
    pub is_task: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Speaker {
    pub name: String,
    pub persona: Option<Persona>,
}

impl Setup {
    /// The speakers' names, and then the moderator's.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.speakers.iter().map(|speaker| &*speaker.name).chain(self.moderator.as_deref())
    }

    pub fn name(&self, seat: usize) -> &str {
        self.names().nth(seat).unwrap_or_default()
    }

    pub fn moderators_seat(&self) -> Option<usize> {
        self.moderator.as_ref().map(|_| self.speakers.len())
    }
}

impl Format {
    pub fn for_topic(&self, topic: &str, names: &[String], moderator: Option<String>) -> Setup {
        let wanted = (0..names.len()).filter_map(|seat| for_seat(&self.style.cast, seat).copied());
        let (seated, colleagues) = self.pool.seat(topic, &Vec::from_iter(wanted));
        let mut personas = seated.into_iter();
        let speaker = |name: &String| Speaker { name: name.clone(), persona: personas.next() };
        let speakers = names.iter().map(speaker).collect();
        let (topic, style) = (topic.to_owned(), self.style.clone());
        Setup {
            topic,
            style,
            speakers,
            moderator,
            language: None,
            colleagues,
            sources: vec![],
            passages: None,
            on_trust: vec![],
            is_task: false,
        }
    }
}

/// The configs' names, numbered where they repeat.
pub(crate) fn distinct_names(configs: &[Config]) -> Vec<String> {
    let count = |name: &str| configs.iter().filter(|config| config.name == name).count();
    let mut names: Vec<String> = Vec::new();
    for Config { name, .. } in configs {
        let mut numbered = (1..).map(|number| format!("{name}-{number}"));
        let free = numbered.find(|name| count(name) == 0 && !names.contains(name));
        names.push(free.filter(|_| count(name) > 1).unwrap_or_else(|| name.clone()));
    }
    names
}

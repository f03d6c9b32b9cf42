//! What is fixed when a debate starts.

use std::path::{Path, PathBuf};

use pi_eval_core::Error;
use pi_eval_runner::config::Config;
use pi_eval_runner::{Exchange, Line};
use serde::{Deserialize, Serialize};

use crate::data::STYLES;
use crate::persona::{Company, Persona};
use crate::style::{MAX_ROUNDS, Style};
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
    pub company: Company,
}

impl Rules {
    pub(crate) fn load(&self, speakers: usize, dir: &Path) -> Result<(Format, Vec<Source>), Error> {
        let mut style: Style = STYLES.load(self.style.as_deref().unwrap_or(DEFAULT_STYLE), dir)?;
        style.rounds = checked_rounds(self.rounds.unwrap_or(style.rounds))?;
        let company = Company::load(&self.personas, dir)?;
        let most =
            style.most_speakers.min(if style.cast.is_empty() { usize::MAX } else { company.len() });
        if !(2..=most).contains(&speakers) {
            let wanted = if most == 2 { "two".to_owned() } else { format!("2 to {most}") };
            let message = format!("{} takes {wanted} speakers, not {speakers}", style.name);
            return Err(Error::usage(
                message,
                "name a config for each; one config may speak twice",
            ));
        }
        if self.personas.len() > speakers {
            let message = "there are more personas than speakers";
            return Err(Error::usage(message, "name at most one for each speaker, in their order"));
        }
        let paths = Vec::from_iter(self.sources.iter().map(|path| dir.join(path)));
        Ok((Format { style, company }, Source::load_all(&paths)?))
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
    /// Personas that research can ask.
    pub colleagues: Vec<Persona>,
    /// The sources' names.
    pub sources: Vec<String>,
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

impl Format {
    pub fn for_topic(&self, topic: &str, names: &[String]) -> Setup {
        let (seated, colleagues) = self.company.seat(topic, &self.style.cast, names.len());
        let mut personas = seated.into_iter();
        let speaker = |name: &String| Speaker { name: name.clone(), persona: personas.next() };
        let speakers = names.iter().map(speaker).collect();
        let (topic, style) = (topic.to_owned(), self.style.clone());
        Setup {
            topic,
            style,
            speakers,
            colleagues,
            sources: vec![],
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

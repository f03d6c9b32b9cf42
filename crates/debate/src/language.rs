//! The language that a debate is held in.

use pi_eval_core::Error;
use serde::{Deserialize, Serialize};

use crate::text::spans;
use crate::text::terms::{Script, is_function_word};

const LONGEST_NAME: usize = 40;
/// A Korean topic may be mostly names and terms in other letters, but not beyond this.
const WORDS_FOR_EACH_KOREAN: usize = 6;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Language {
    English,
    Korean,
    /// One that speakers can be asked for, though there are no headings in it.
    #[serde(untagged)]
    Other(String),
}

impl Language {
    /// By its name, or by a tag such as `ko-KR`.
    pub fn named(name: &str) -> Result<Self, Error> {
        let name = name.trim();
        let is_name = name.chars().all(|c| Script::of(c).is_some() || " -_.()".contains(c));
        if !is_name || !(2..=LONGEST_NAME).contains(&name.chars().count()) {
            let remedy = "give a name or a tag, such as Korean or ko";
            return Err(Error::usage("--language names no language", remedy));
        }
        Ok(match name.to_lowercase().split(['-', '_']).next() {
            Some("en" | "eng" | "english" | "영어") => Self::English,
            Some("ko" | "kor" | "kr" | "korean" | "한국어" | "한글") => Self::Korean,
            _ => Self::Other(name.to_owned()),
        })
    }

    /// Only Korean is told by its letters. For any other topic, the speakers know better.
    pub fn of_topic(topic: &str) -> Option<Self> {
        let unquoted = spans::without(topic, &spans::quoted(topic), " ");
        let own = if unquoted.contains(char::is_alphabetic) { &unquoted } else { topic };
        let own = String::from_iter(crate::text::terms::folded(own));
        let words = own.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
        let (korean, others): (Vec<_>, Vec<_>) =
            words.partition(|word| word.chars().any(|c| Script::of(c) == Some(Script::Hangul)));
        // Terms are borrowed both ways, and grammar is not.
        let english = others.iter().filter(|word| is_function_word(word)).count();
        (korean.len() > english && korean.len() * WORDS_FOR_EACH_KOREAN >= others.len())
            .then_some(Self::Korean)
    }

    pub fn name(&self) -> &str {
        match self {
            Self::English => "English",
            Self::Korean => "Korean (한국어)",
            Self::Other(name) => name,
        }
    }
}

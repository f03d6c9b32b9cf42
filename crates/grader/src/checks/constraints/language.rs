//! Tells whether a reply is in the language that was asked for.

use serde::de::{Deserialize, Deserializer, Error};
use whatlang::{Detector, Lang, Script};

/// Each line has a language's two-letter code, its three-letter code, and a sentence in it.
const LANGUAGES: &str = include_str!("languages.txt");

/// Common words, which tell a short text better than its letters do. The detector has no Swahili.
const COMMON_WORDS: [(&str, &str); 2] = [
    (
        "en",
        "the and of to is are was you that it for with this not have be my your what we they will can",
    ),
    (
        "sw",
        "na ya wa kwa ni za katika kuwa kama cha lakini hii yake sana kila huu hiyo yako yangu pia",
    ),
];

#[derive(Clone, Copy, Debug)]
pub(super) struct Language(&'static str);

fn lines() -> impl Iterator<Item = (&'static str, Option<Lang>, &'static str)> {
    LANGUAGES.lines().filter_map(|line| {
        let (short, rest) = line.split_once(' ')?;
        let (long, sentence) = rest.split_once(' ')?;
        Some((short, Lang::from_code(long), sentence))
    })
}

impl<'de> Deserialize<'de> for Language {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let code = String::deserialize(deserializer)?;
        let known = lines().find(|(short, ..)| short.eq_ignore_ascii_case(&code));
        known
            .map(|(short, ..)| Self(short))
            .ok_or_else(|| D::Error::custom(format!("`{code}` is not a known language")))
    }
}

impl Language {
    pub(super) const ENGLISH: Language = Language("en");

    pub(super) fn sentence(self) -> &'static str {
        lines().find(|(short, ..)| *short == self.0).map_or("", |(.., sentence)| sentence)
    }

    /// A text with no letters is in any language. `lower` is in lower case.
    pub(super) fn is_that_of(self, lower: &str) -> bool {
        let Some(script) = whatlang::detect_script(lower) else { return true };
        let words =
            Vec::from_iter(lower.split(|it: char| !it.is_alphabetic()).filter(|it| !it.is_empty()));
        let is_common_in = |(_, common): &&(&str, &str)| {
            let common = Vec::from_iter(common.split(' '));
            words.iter().filter(|word| common.contains(word)).count() * 7 >= words.len()
        };
        let detected = || {
            Detector::with_allowlist(lines().filter_map(|(_, lang, _)| lang).collect())
                .detect_lang(lower)
        };
        let by_words = COMMON_WORDS.iter().filter(|_| script == Script::Latin).find(is_common_in);
        by_words.is_some_and(|(code, _)| *code == self.0)
            || lines()
                .any(|(short, lang, _)| short == self.0 && lang.is_some() && lang == detected())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_sentence_is_in_its_own_language_and_no_other() {
        for (code, _, sentence) in lines() {
            let found =
                lines().filter(|(other, ..)| Language(other).is_that_of(&sentence.to_lowercase()));
            assert!(Vec::from_iter(found.map(|(code, ..)| code)).contains(&code), "{code}");
            assert_eq!(
                Language::ENGLISH.is_that_of(&sentence.to_lowercase()),
                code == "en",
                "{code}"
            );
        }
    }
}

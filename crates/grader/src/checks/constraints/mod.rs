//! `constraints`: instructions that a program can verify, under IFEval's names and rules.

mod compose;
mod counts;
mod language;

use pi_eval_core::grade::excerpt;
use pi_eval_core::{Grade, GraderError};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use self::language::Language;
use super::{Check, Reply, rejected, scored, threshold};
use crate::response::{Example, Examples};
use crate::spec::{Spec, SpecError};

const STOCK_ANSWERS: [&str; 3] = ["My answer is yes.", "My answer is no.", "My answer is maybe."];

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
enum Relation {
    #[serde(rename = "less than")]
    LessThan,
    #[serde(rename = "at least")]
    AtLeast,
}

impl Relation {
    fn holds(self, found: usize, bound: usize) -> bool {
        (found >= bound) == (self == Self::AtLeast)
    }
}

/// The names of kinds and arguments are those in IFEval's files, spelling included.
#[derive(Debug, Deserialize)]
#[serde(tag = "kind", deny_unknown_fields)]
enum Constraint {
    #[serde(rename = "keywords:existence")]
    Keywords { keywords: Vec<String> },
    #[serde(rename = "keywords:frequency")]
    KeywordCount { keyword: String, frequency: usize, relation: Relation },
    #[serde(rename = "keywords:forbidden_words")]
    Forbidden { forbidden_words: Vec<String> },
    #[serde(rename = "keywords:letter_frequency")]
    LetterCount { letter: char, let_frequency: usize, let_relation: Relation },
    #[serde(rename = "language:response_language")]
    InLanguage { language: Language },
    #[serde(rename = "length_constraints:number_sentences")]
    Sentences { num_sentences: usize, relation: Relation },
    #[serde(rename = "length_constraints:number_paragraphs")]
    Paragraphs { num_paragraphs: usize },
    #[serde(rename = "length_constraints:number_words")]
    Words { num_words: usize, relation: Relation },
    #[serde(rename = "length_constraints:nth_paragraph_first_word")]
    FirstWord { num_paragraphs: usize, nth_paragraph: usize, first_word: String },
    #[serde(rename = "detectable_content:number_placeholders")]
    Placeholders { num_placeholders: usize },
    #[serde(rename = "detectable_content:postscript")]
    Postscript { postscript_marker: String },
    #[serde(rename = "detectable_format:number_bullet_lists")]
    Bullets { num_bullets: usize },
    #[serde(rename = "detectable_format:constrained_response")]
    StockAnswer {},
    #[serde(rename = "detectable_format:number_highlighted_sections")]
    Highlights { num_highlights: usize },
    #[serde(rename = "detectable_format:multiple_sections")]
    Sections { section_spliter: String, num_sections: usize },
    #[serde(rename = "detectable_format:json_format")]
    Json {},
    #[serde(rename = "detectable_format:title")]
    Title {},
    #[serde(rename = "combination:two_responses")]
    TwoResponses {},
    #[serde(rename = "combination:repeat_prompt")]
    RepeatPrompt { prompt_to_repeat: String },
    #[serde(rename = "startend:end_checker")]
    Ending { end_phrase: String },
    #[serde(rename = "startend:quotation")]
    Quoted {},
    #[serde(rename = "change_case:capital_word_frequency")]
    CapitalWords { capital_frequency: usize, capital_relation: Relation },
    #[serde(rename = "change_case:english_capital")]
    Capitals {},
    #[serde(rename = "change_case:english_lowercase")]
    Lowercase {},
    #[serde(rename = "punctuation:no_comma")]
    NoComma {},
}

impl Constraint {
    /// `lower` is `text` in lower case.
    fn is_kept(&self, text: &str, lower: &str) -> bool {
        let folded = |text: &str| text.trim().to_lowercase();
        match self {
            Self::Keywords { keywords } => {
                keywords.iter().all(|it| lower.contains(&it.to_lowercase()))
            }
            Self::KeywordCount { keyword, frequency, relation } => {
                relation.holds(lower.matches(&folded(keyword)).count(), *frequency)
            }
            Self::Forbidden { forbidden_words } => {
                !forbidden_words.iter().any(|word| counts::has_word(lower, &word.to_lowercase()))
            }
            Self::LetterCount { letter, let_frequency, let_relation } => let_relation
                .holds(lower.matches(&letter.to_lowercase().to_string()).count(), *let_frequency),
            Self::InLanguage { language } => language.is_that_of(lower),
            Self::Sentences { num_sentences, relation } => {
                relation.holds(counts::sentences(text), *num_sentences)
            }
            Self::Paragraphs { num_paragraphs } => {
                counts::parts(text, "***").is_some_and(|parts| parts.len() == *num_paragraphs)
            }
            Self::Words { num_words, relation } => relation.holds(counts::words(text), *num_words),
            Self::FirstWord { num_paragraphs, nth_paragraph, first_word } => {
                let filled = lower.split("\n\n").filter(|it| !it.trim().is_empty()).count();
                let nth =
                    nth_paragraph.checked_sub(1).and_then(|index| lower.split("\n\n").nth(index));
                filled == *num_paragraphs
                    && nth.and_then(counts::first_word) == Some(&first_word.to_lowercase())
            }
            Self::Placeholders { num_placeholders } => {
                counts::placeholders(text) >= *num_placeholders
            }
            Self::Postscript { postscript_marker } => {
                counts::has_postscript(lower, postscript_marker.trim())
            }
            Self::Bullets { num_bullets } => counts::bullets(text) == *num_bullets,
            Self::StockAnswer {} => STOCK_ANSWERS.iter().any(|answer| text.contains(answer)),
            Self::Highlights { num_highlights } => counts::highlights(text) >= *num_highlights,
            Self::Sections { section_spliter, num_sections } => {
                counts::sections(text, section_spliter.trim()) >= *num_sections
            }
            Self::Json {} => {
                let fences = ["```json", "```Json", "```JSON", "```"];
                let opened = fences
                    .iter()
                    .fold(text.trim(), |it, fence| it.strip_prefix(fence).unwrap_or(it));
                serde_json::from_str::<IgnoredAny>(
                    opened.strip_suffix("```").unwrap_or(opened).trim(),
                )
                .is_ok()
            }
            Self::Title {} => counts::has_title(text),
            Self::TwoResponses {} => {
                matches!(counts::parts(text, "******").as_deref(), Some([first, second]) if first != second)
            }
            Self::RepeatPrompt { prompt_to_repeat } => {
                lower.trim().starts_with(&folded(prompt_to_repeat))
            }
            Self::Ending { end_phrase } => {
                lower.trim().trim_matches('"').ends_with(&folded(end_phrase))
            }
            Self::Quoted {} => {
                text.trim().strip_prefix('"').is_some_and(|rest| rest.ends_with('"'))
            }
            Self::CapitalWords { capital_frequency, capital_relation } => {
                capital_relation.holds(counts::capital_words(text), *capital_frequency)
            }
            Self::Capitals {} => {
                counts::is_in_capitals(text) && Language::ENGLISH.is_that_of(lower)
            }
            Self::Lowercase {} => {
                text.contains(char::is_lowercase)
                    && !text.contains(char::is_uppercase)
                    && Language::ENGLISH.is_that_of(lower)
            }
            Self::NoComma {} => !text.contains(','),
        }
    }
}

#[derive(Debug)]
pub(super) struct Constraints {
    /// Each with the name of its kind.
    all: Vec<(String, Constraint)>,
    threshold: f64,
}

impl Constraints {
    pub fn new(spec: &Spec) -> Result<Self, SpecError> {
        let listed = spec.json("constraints").and_then(Value::as_array).filter(|it| !it.is_empty());
        let all = listed.ok_or_else(|| spec.missing("constraints"))?.iter().map(read);
        Ok(Self { all: all.collect::<Result<_, _>>()?, threshold: threshold(spec, 1.0)? })
    }

    /// The kinds of those that a text does not keep. An empty text keeps none.
    fn broken_by(&self, text: &str) -> Vec<&str> {
        let lower = text.to_lowercase();
        let broken =
            self.all.iter().filter(|(_, it)| text.trim().is_empty() || !it.is_kept(text, &lower));
        broken.map(|(kind, _)| kind.as_str()).collect()
    }
}

/// Data frames give every instruction all the arguments, as nulls, and turn whole numbers into floats.
fn read(written: &Value) -> Result<(String, Constraint), SpecError> {
    let mut table = match written {
        Value::Object(table) => table.clone(),
        kind => [("kind".to_owned(), kind.clone())].into_iter().collect(),
    };
    table.retain(|_, value| !value.is_null());
    for value in table.values_mut() {
        if let Some(whole) = value.as_f64().filter(|it| it.fract() == 0.0 && *it >= 0.0) {
            *value = (whole as u64).into();
        }
    }
    let kind = table.get("kind").and_then(Value::as_str).unwrap_or_default().to_owned();
    let constraint = Constraint::deserialize(Value::Object(table)).map_err(|error| {
        let cause = error.to_string();
        let cause = if cause.starts_with(&format!("unknown variant `{kind}`")) {
            "there is no such kind"
        } else {
            &cause
        };
        let message =
            format!("the constraint `{}` cannot be read: {}", excerpt(&kind), excerpt(cause));
        SpecError::new(
            "constraints",
            message,
            "docs/benchmarks.md lists the kinds and their arguments",
        )
    })?;
    Ok((kind, constraint))
}

impl Check for Constraints {
    fn grade(&self, reply: &Reply<'_>) -> Result<Grade, GraderError> {
        let (broken, total) = (self.broken_by(reply.text), self.all.len());
        let kept = total - broken.len();
        let which =
            if broken.is_empty() { String::new() } else { format!("; not {}", broken.join(", ")) };
        Ok(scored(
            kept as f64 / total as f64,
            self.threshold,
            format!("keeps {kept} of {total} instructions{which}"),
        ))
    }

    fn examples(&self) -> Examples {
        let constraints = Vec::from_iter(self.all.iter().map(|(_, it)| it));
        let keeps_all = |text: &str| self.broken_by(text).is_empty();
        let gold = compose::attempts(&constraints).find(|text| keeps_all(text));
        let careless =
            rejected(&["Well, here it is. It is not long, and it has NO style."], keeps_all);
        let decoys = careless.into_iter().filter(|_| self.threshold >= 1.0).chain([""]);
        Examples {
            gold: gold.map(Example::saying),
            decoys: decoys.map(Example::saying).collect(),
            ..Examples::default()
        }
    }
}

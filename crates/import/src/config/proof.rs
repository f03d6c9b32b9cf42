//! A gold answer and a decoy for a grader that cannot make its own, so that the suite validates.

use pi_eval_grader::{Grader, Response};
use serde::Serialize;
use serde_json::Value;

use super::assertion::built;
use super::{pattern, schema};
use crate::json::items;

const FILLERS: [&str; 4] = ["Okay", "0", "{}", "I do not know what to say about that."];
/// The most orders in which the parts' texts are tried.
const MAX_ORDERS: usize = 8;
/// Enough words to pass or break a word count.
const PADDING: [usize; 7] = [0, 2, 5, 10, 30, 100, 1000];

#[derive(Default, Serialize)]
pub(super) struct Proof {
    #[serde(skip_serializing_if = "Option::is_none")]
    gold: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    decoys: Vec<String>,
    #[serde(skip)]
    pub is_whole: bool,
}

impl Proof {
    /// Every text here is tried on the grader first.
    pub fn of(grader: &Grader, settings: &Value) -> Self {
        let passes =
            |text: &str| grader.grade(&Response::text(text)).ok().map(|grade| grade.passed);
        let made = grader.examples();
        if made.gold.is_some() && made.decoys.iter().any(|decoy| passes(&decoy.text) == Some(false))
        {
            return Self { is_whole: true, ..Self::default() };
        }
        let mut texts = Texts::default();
        texts.gather(settings, true);
        let gold = texts.likely_right().find(|text| passes(text) == Some(true));
        let right = gold.as_deref().unwrap_or_default();
        let spoiled =
            texts.unwanted.iter().flat_map(|text| [format!("{right} {text}"), text.clone()]);
        let near =
            spoiled.chain([texts.unwanted.join(" "), right.to_lowercase(), right.to_uppercase()]);
        let mut wrong = near.chain(FILLERS.map(str::to_owned)).chain(PADDING.map(words));
        let decoy = wrong.find(|text| is_filled(text) && passes(text) == Some(false));
        Self { is_whole: gold.is_some() && decoy.is_some(), gold, decoys: Vec::from_iter(decoy) }
    }
}

/// A text for each part of a grader, which that part passes.
#[derive(Default)]
struct Texts {
    wanted: Vec<String>,
    unwanted: Vec<String>,
}

impl Texts {
    fn gather(&mut self, settings: &Value, is_wanted: bool) {
        if let Some(parts) = settings.get("graders") {
            let is_wanted = is_wanted != (settings["grader"] == "not");
            return items(parts).iter().for_each(|part| self.gather(part, is_wanted));
        }
        let text = match settings["pattern"].as_str() {
            Some(pattern) => pattern::sample(pattern),
            None if settings["grader"] == "json" => {
                Some(schema::sample(&settings["schema"]).to_string())
            }
            None => built(settings).ok().and_then(|grader| Some(grader.examples().gold?.text)),
        };
        if is_wanted { &mut self.wanted } else { &mut self.unwanted }.extend(text);
    }

    /// Each text alone, all of them in several orders, and all of them inside JSON.
    fn likely_right(&self) -> impl Iterator<Item = String> {
        let wanted = &self.wanted;
        let firsts = 0..wanted.len().min(MAX_ORDERS);
        let ends =
            firsts.clone().flat_map(move |first| firsts.clone().map(move |last| (first, last)));
        let ordered = ends.flat_map(move |(first, last)| {
            let between =
                wanted.iter().enumerate().filter(move |(at, _)| ![first, last].contains(at));
            let between = String::from_iter(between.map(|(_, text)| format!("{text} ")));
            PADDING
                .map(|count| format!("{} {between}{}{}", wanted[first], words(count), wanted[last]))
        });
        let in_json = wanted.iter().take(MAX_ORDERS).filter_map(|text| {
            let others = wanted.iter().filter(|other| !other.starts_with('{'));
            let note = Value::from(Vec::from_iter(others.cloned()).join(" "));
            let open = text.strip_prefix('{')?.strip_suffix('}')?;
            let comma = if open.trim().is_empty() { "" } else { ", " };
            Some(format!("{{{open}{comma}\"note\": {note}}}"))
        });
        let padded =
            PADDING.map(|count| format!("{} {}", wanted.join(" "), words(count)).trim().to_owned());
        let simple = wanted.iter().cloned().chain(padded).chain(FILLERS.map(str::to_owned));
        simple.chain(in_json).chain(ordered).filter(|text| is_filled(text))
    }
}

fn words(count: usize) -> String {
    "so ".repeat(count)
}

fn is_filled(text: &str) -> bool {
    !text.trim().is_empty()
}

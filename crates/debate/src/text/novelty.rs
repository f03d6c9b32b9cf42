//! How much of a turn has been said before.
//!
//! Each sentence is matched with the single earlier passage that holds most of its stems. Matching
//! it with everything said so far would find any long debate on one topic to be stale.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};

use super::sentences;
use super::terms::{Term, term_set};

/// A shorter sentence is joined to the next.
const FEWEST_TERMS: usize = 5;
/// A longer one is cut, as is text with no full stops.
const MOST_CHARS: usize = 400;
/// Bounds on the work for one turn.
const MOST_SENTENCES: usize = 400;
const MOST_PLACES: usize = 24;
/// A sentence is old if one earlier passage has this share of its stems.
const REPEATED: f64 = 0.6;
/// It is old too if that passage has this share, and this many, counting each stem by its weight.
const REWORDED: f64 = 0.3;
const FEWEST_SHARED: f64 = 3.0;
/// Chance matches grow with the log of the passages, and so does what is needed, past the first few.
const GROWTH: f64 = 0.1;
const FEW_PASSAGES: f64 = 12.0;
/// A stem that is in more sentences than this is the debate's vocabulary, and weighs less and less.
const TELLING_SENTENCES: f64 = 3.0;
/// A turn brings something new if this share of it is in sentences that are not old.
const NEW: f64 = 0.4;
/// What is not old may still be a free rewording of one of the speaker's own last turns: it shares
/// two stems with it and this share, which grows with that turn's stems, as chance overlap does.
const ECHO: f64 = 0.15;
const ECHO_FOR_EACH_STEM: f64 = 0.003;
const OWN_TURNS: usize = 6;
/// So many words in the same order are a habit of speech, and no sign of rewording.
const HABIT_WORDS: usize = 3;

/// All that has been said, by stem.
#[derive(Default)]
pub struct Said {
    topic: BTreeSet<Term>,
    stems: HashMap<Term, Uses>,
    passages: usize,
    /// Each speaker's last turns.
    own: HashMap<usize, VecDeque<String>>,
}

#[derive(Default)]
struct Uses {
    sentences: usize,
    /// The passages that have it: the first few, and the latest.
    places: Vec<usize>,
}

impl Uses {
    fn weight(&self) -> f64 {
        (TELLING_SENTENCES / self.sentences as f64).min(1.0)
    }
}

impl Said {
    pub fn about(topic: &str) -> Self {
        Self { topic: term_set(topic), ..Self::default() }
    }

    /// The stems of a text, without the topic's own.
    pub fn terms(&self, text: &str) -> BTreeSet<Term> {
        &term_set(text) - &self.topic
    }

    pub fn add(&mut self, seat: usize, text: &str) {
        let own = self.own.entry(seat).or_default();
        own.push_front(text.to_owned());
        own.truncate(OWN_TURNS);
        let sentences = self.sentences(text);
        for term in sentences.iter().flatten() {
            self.stems.entry(*term).or_default().sentences += 1;
        }
        // Passages are pairs, because rewording joins and splits sentences.
        for pair in sentences.windows(sentences.len().clamp(1, 2)) {
            for term in BTreeSet::from_iter(pair.iter().flatten()) {
                let places = &mut self.stems.entry(*term).or_default().places;
                if places.len() == MOST_PLACES {
                    places.remove(MOST_PLACES / 3);
                }
                places.push(self.passages);
            }
            self.passages += 1;
        }
    }

    /// The share of the text that is new, from 0 to 1.
    pub fn novelty(&self, text: &str) -> f64 {
        let sentences = self.sentences(text);
        let all: usize = sentences.iter().map(BTreeSet::len).sum();
        let new: usize = sentences.iter().filter(|s| !self.is_old(s)).map(BTreeSet::len).sum();
        new as f64 / all.max(1) as f64
    }

    /// Whether a round of turns, each with its seat, brings nothing new. An echo is weak evidence,
    /// so at least one turn must be plainly old.
    pub fn covers(&self, round: &[(usize, String)]) -> bool {
        let (old, rest): (Vec<_>, Vec<_>) =
            round.iter().partition(|(seat, text)| self.novelty(&self.unframed(*seat, text)) < NEW);
        !old.is_empty() && rest.iter().all(|(seat, text)| self.echoes(*seat, text))
    }

    /// The text without the frame that this speaker keeps putting its points in, unless little else is left.
    fn unframed(&self, seat: usize, text: &str) -> String {
        let own = Vec::from_iter(self.own.get(&seat).into_iter().flatten().map(String::as_str));
        let rest = without_habits(text, &own, 2);
        let is_enough = self.terms(&rest).len() as f64 >= NEW * self.terms(text).len() as f64;
        if is_enough { rest } else { text.to_owned() }
    }

    fn echoes(&self, seat: usize, text: &str) -> bool {
        self.own.get(&seat).into_iter().flatten().any(|earlier| {
            let sentences = self.sentences(&without_habits(text, &[earlier], 1)).into_iter();
            let new = BTreeSet::from_iter(sentences.filter(|it| !self.is_old(it)).flatten());
            let earlier = self.terms(earlier);
            let shared = new.intersection(&earlier).filter_map(|term| self.stems.get(term));
            let needed = (ECHO + ECHO_FOR_EACH_STEM * earlier.len() as f64) * new.len() as f64;
            shared.map(Uses::weight).sum::<f64>() >= needed.max(2.0)
        })
    }

    fn is_old(&self, sentence: &BTreeSet<Term>) -> bool {
        let uses = sentence.iter().filter_map(|term| self.stems.get(term));
        let mut hits =
            Vec::from_iter(uses.flat_map(|uses| uses.places.iter().map(move |at| (*at, uses))));
        hits.sort_by_key(|(place, _)| *place);
        let (all, chance) =
            (sentence.len() as f64, (self.passages as f64 / FEW_PASSAGES).max(1.0).ln());
        let needed = FEWEST_SHARED.max(REWORDED * all) * (1.0 + GROWTH * chance);
        hits.chunk_by(|a, b| a.0 == b.0).any(|shared| {
            let weight: f64 = shared.iter().map(|(_, uses)| uses.weight()).sum();
            shared.len() as f64 >= REPEATED * all || weight >= needed
        })
    }

    fn sentences(&self, text: &str) -> Vec<BTreeSet<Term>> {
        let mut joined: Vec<BTreeSet<Term>> = Vec::new();
        let pieces = sentences(text).flat_map(|sentence| pieces(sentence, MOST_CHARS));
        for terms in pieces.take(MOST_SENTENCES).map(|piece| self.terms(piece)) {
            match joined.last_mut() {
                Some(last) if last.len().min(terms.len()) < FEWEST_TERMS => last.extend(terms),
                _ => joined.push(terms),
            }
        }
        joined.retain(|terms| !terms.is_empty());
        joined
    }
}

/// The text without the runs of words that are in at least `times` of the `earlier` ones.
fn without_habits(text: &str, earlier: &[&str], times: usize) -> String {
    let (earlier, mut kept) = (
        Vec::from_iter(earlier.iter().map(|it| bare_words(it))),
        Vec::from_iter(text.split_whitespace()),
    );
    let runs =
        Vec::from_iter(earlier.iter().map(|it| HashSet::<_>::from_iter(it.windows(HABIT_WORDS))));
    for (at, run) in bare_words(text).windows(HABIT_WORDS).enumerate() {
        if runs.iter().filter(|runs| runs.contains(run)).count() >= times {
            kept[at..at + HABIT_WORDS].fill("");
        }
    }
    kept.join(" ")
}

fn bare_words(text: &str) -> Vec<String> {
    text.split_whitespace().map(|word| word.replace(|c: char| !c.is_alphabetic(), "")).collect()
}

/// The text in pieces of at most `most` characters, cut at spaces where it has any.
pub fn pieces(mut text: &str, most: usize) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let end = text.char_indices().nth(most).map_or(text.len(), |(limit, _)| {
            text[..limit].rfind(' ').filter(|space| *space > 0).unwrap_or(limit)
        });
        let (piece, rest) = text.split_at(end);
        text = rest;
        (!piece.is_empty()).then_some(piece)
    })
}

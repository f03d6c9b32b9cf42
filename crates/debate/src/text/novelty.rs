//! How much of a turn has been said before.
//!
//! Each sentence is matched with the single earlier passage that holds most of its stems. Matching
//! it with everything said so far would find any long debate on one topic to be stale.

use std::collections::{BTreeSet, HashMap};

use super::sentences;
use super::terms::{Term, term_set};

/// A shorter sentence is joined to the next.
const FEWEST_TERMS: usize = 5;
/// A longer one is cut, as is text with no full stops.
const MOST_CHARS: usize = 400;
/// Bounds on the work for one turn.
const MOST_SENTENCES: usize = 400;
const MOST_PLACES: usize = 48;
/// A sentence is old if one earlier passage has this share of its stems, and at least two.
const OLD: f64 = 0.3;
/// A turn brings something new if this share of it is in sentences that are not old.
pub const NEW: f64 = 0.4;

/// All that has been said, by stem.
#[derive(Default)]
pub struct Said {
    topic: BTreeSet<Term>,
    /// The passages that have each stem: the first few, and the latest.
    places: HashMap<Term, Vec<usize>>,
    passages: usize,
}

impl Said {
    pub fn about(topic: &str) -> Self {
        Self { topic: term_set(topic), ..Self::default() }
    }

    /// The stems of a text, without the topic's own.
    pub fn terms(&self, text: &str) -> BTreeSet<Term> {
        &term_set(text) - &self.topic
    }

    pub fn add(&mut self, text: &str) {
        let sentences = self.sentences(text);
        // Passages are pairs, because rewording joins and splits sentences.
        for pair in sentences.windows(sentences.len().clamp(1, 2)) {
            for term in BTreeSet::from_iter(pair.iter().flatten()) {
                let places = self.places.entry(*term).or_default();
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

    fn is_old(&self, sentence: &BTreeSet<Term>) -> bool {
        let mut shared: HashMap<usize, usize> = HashMap::new();
        for place in sentence.iter().filter_map(|term| self.places.get(term)).flatten() {
            *shared.entry(*place).or_default() += 1;
        }
        let most = shared.into_values().max().unwrap_or(0);
        most >= sentence.len().min(2) && most as f64 >= OLD * sentence.len() as f64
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

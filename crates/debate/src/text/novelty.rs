//! How much of a turn has been said before.
//!
//! Each sentence is matched with the single earlier passage that holds most of its stems. Matching
//! it with everything said so far would find any long debate on one topic to be stale.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};

use super::circling::allowance;
pub use super::echo::Spoken;
use super::echo::{Echoes, Exchange, FULL};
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
/// A speaker's frame is looked for in so many of its last turns.
const OWN_TURNS: usize = 6;
/// So many words in the same order are a habit of speech or a citation, and no sign of rewording.
const RUN_WORDS: usize = 3;
/// What is left without them is a point of its own if it has this many stems, and this share.
const FEWEST_LEFT: f64 = 3.0;
const LEFT: f64 = 0.2;

/// All that has been said, by stem.
#[derive(Default)]
pub struct NoveltyIndex {
    topic: BTreeSet<Term>,
    stems: HashMap<Term, Uses>,
    passages: usize,
    /// Each speaker's last turns.
    own: HashMap<usize, VecDeque<String>>,
    /// Each speaker's very last, in the order they came.
    last: Vec<Spoken>,
    echoes: Echoes,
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

impl NoveltyIndex {
    pub fn about(topic: &str) -> Self {
        Self { topic: term_set(topic), echoes: Echoes::about(topic), ..Self::default() }
    }

    /// The stems of a text, without the topic's own.
    pub fn terms(&self, text: &str) -> BTreeSet<Term> {
        &term_set(text) - &self.topic
    }

    /// Takes in a round.
    pub fn add(&mut self, round: &[Spoken]) {
        for (seat, turns) in exchanges(&self.last, round) {
            self.echoes.add(seat, &turns);
        }
        round.iter().for_each(|turn| self.add_turn(turn));
    }

    fn add_turn(&mut self, turn: &Spoken) {
        let text = &turn.text;
        let own = self.own.entry(turn.seat).or_default();
        own.push_front(text.to_owned());
        own.truncate(OWN_TURNS);
        self.last.retain(|other| other.seat != turn.seat);
        self.last.push(turn.clone());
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

    /// Each speaker's echo in a round. The first round has none.
    pub fn echoes(&self, number: usize, round: &[Spoken]) -> Vec<f64> {
        let of_speaker = |turns: Vec<Exchange>| {
            let mut echoes = turns.into_iter().map(|pair| self.echo(pair));
            // Its first turn is where a new point is due, but any of its turns may bring one.
            let first = echoes.next()?;
            Some(first.midpoint(echoes.fold(first, f64::min)) - allowance(number))
        };
        let speakers = exchanges(&self.last, round).into_values().filter(|_| number > 1);
        speakers.filter_map(of_speaker).collect()
    }

    fn echo(&self, (turn, answered): Exchange) -> f64 {
        let (seat, text) = (turn.seat, &*turn.text);
        let own = Vec::from_iter(self.turns_of(seat));
        let others = self.last.iter().filter(|other| other.seat != seat);
        let others = Vec::from_iter(others.map(|other| &*other.text));
        // A frame has come twice before, and a citation is from the others' last turns.
        if self.novelty(&self.trimmed(text, &[(&own, 2), (&others, 1)])) < NEW {
            return FULL;
        }
        let reworded = Spoken { text: self.trimmed(text, &[(&own, 1)]), ..turn.clone() };
        self.echoes.echo((&reworded, answered))
    }

    fn turns_of(&self, seat: usize) -> impl Iterator<Item = &str> {
        self.own.get(&seat).into_iter().flatten().map(String::as_str)
    }

    /// The text [`without_runs`], unless little else is left.
    fn trimmed(&self, text: &str, groups: &[(&[&str], usize)]) -> String {
        let rest = without_runs(text, groups);
        let (left, all) = (self.terms(&rest).len() as f64, self.terms(text).len() as f64);
        let is_enough = left >= FEWEST_LEFT.max(LEFT * all).min(NEW * all);
        if is_enough { rest } else { text.to_owned() }
    }

    fn is_old(&self, sentence: &BTreeSet<Term>) -> bool {
        let uses = sentence.iter().filter_map(|term| self.stems.get(term));
        let mut hits =
            Vec::from_iter(uses.flat_map(|uses| uses.places.iter().map(move |at| (*at, uses))));
        hits.sort_by_key(|(place, _)| *place);
        let all = sentence.len() as f64;
        let chance = (self.passages as f64 / FEW_PASSAGES).max(1.0).ln();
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

/// A round's turns by seat.
fn exchanges<'a>(earlier: &'a [Spoken], round: &'a [Spoken]) -> BTreeMap<usize, Vec<Exchange<'a>>> {
    let mut exchanges = BTreeMap::<_, Vec<_>>::new();
    for (at, turn) in round.iter().enumerate() {
        let answered = earlier.iter().chain(&round[..at]).rfind(|other| other.seat != turn.seat);
        exchanges.entry(turn.seat).or_default().push((turn, answered));
    }
    exchanges
}

/// The text without the runs of words that are in at least so many texts of one of the groups.
fn without_runs(text: &str, groups: &[(&[&str], usize)]) -> String {
    let (words, mut kept) = (bare_words(text), Vec::from_iter(text.split_whitespace()));
    for (earlier, times) in groups {
        let earlier = Vec::from_iter(earlier.iter().map(|it| bare_words(it)));
        let runs = earlier.iter().map(|it| HashSet::<_>::from_iter(it.windows(RUN_WORDS)));
        let runs = Vec::from_iter(runs);
        for (at, run) in words.windows(RUN_WORDS).enumerate() {
            if runs.iter().filter(|runs| runs.contains(run)).count() >= *times {
                kept[at..at + RUN_WORDS].fill("");
            }
        }
    }
    kept.join(" ")
}

fn bare_words(text: &str) -> Vec<String> {
    let bare = |word: &str| word.replace(|c: char| !c.is_alphabetic(), "").to_lowercase();
    text.split_whitespace().map(bare).collect()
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

//! The looser forms of a key, which are looked for where it does not stand word for word.

use std::ops::RangeInclusive;

use super::Asked;
use super::key::{Key, Mention, add};
use super::outline::Outline;
use super::spelling::{are_akin, same};
use super::words::{Gap, Words};
use crate::lexicon::{ASKS_A_SPELLING, ASKS_FOR_ANY, SMALL_WORDS};

impl Key<'_> {
    /// Adds the places where it stands in another order or spelling, or with a word more or less.
    pub fn find_variants(&self, reply: &Words<'_>, asked: &Asked<'_>, found: &mut Vec<Mention>) {
        let mut add = |is_loose, end_from: &dyn Fn(usize) -> Option<usize>| {
            add(found, reply, is_loose, end_from)
        };
        if self.has_fixed_form() {
            return;
        }
        if self.core.len() == 1 {
            let (own, word) = (self.core.start, self.words.form(self.core.start));
            if word.contains('_') && !asked.question.asks(&ASKS_A_SPELLING) {
                add(false, &|start| spaced(word, reply, start));
            }
            let is_it =
                |at| are_akin(word, reply.form(at)) || self.is_respelled(own, reply, at, asked);
            return add(true, &|at| is_it(at).then_some(at + 1));
        }
        if let Some(range) = self.range().filter(|_| asked.question.asks(&ASKS_FOR_ANY)) {
            let is_within = |at| reply.form(at).parse().is_ok_and(|it| range.contains(&it));
            return add(true, &|at| is_within(at).then_some(at + 1));
        }
        let is_there = |own| {
            !self.words.is_in(own, &SMALL_WORDS)
                && (0..reply.len()).any(|at| self.is_like(own, reply, at, asked))
        };
        if !self.core.clone().any(is_there) {
            return;
        }
        if self.is_person(self.core.clone()) {
            add(false, &|at| self.with_initials(self.core.clone(), reply, at));
        }
        match self.items(asked) {
            Some(items) => add(false, &|at| self.listed(&items, reply, at, asked)),
            None => {
                let outline = Outline::new(self, self.core.clone(), asked);
                add(true, &|at| outline.end_from(reply, at));
            }
        }
    }

    /// The numbers of a key such as "1135-1154".
    fn range(&self) -> Option<RangeInclusive<u64>> {
        let number = |at| self.words.form(at).parse().ok();
        let is_pair = self.core.len() == 2 && self.words.gap(self.core.end - 1) != Gap::Comma;
        Some(number(self.core.start)?..=number(self.core.end - 1)?).filter(|_| is_pair)
    }
}

/// Where a label such as `card_lost` ends that is said as words from `start` on.
fn spaced(label: &str, reply: &Words<'_>, start: usize) -> Option<usize> {
    label.split('_').try_fold(start, |at, part| {
        let follows = at == start || at < reply.len() && reply.gap(at) <= Gap::Space;
        (follows && same(part, reply.form(at))).then_some(at + 1)
    })
}

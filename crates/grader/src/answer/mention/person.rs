//! The forms of a person's name.

use std::ops::Range;

use super::key::Key;
use super::spelling::{are_respelled, same};
use super::words::{Gap, Words};
use crate::lexicon::{KEY_LEADS, NAME_PARTICLES, TITLES};

impl Key<'_> {
    /// Whether these words of the key are written like a person's name.
    pub fn is_person(&self, name: Range<usize>) -> bool {
        let is_part = |at: usize| {
            (self.words.is_name(at)
                || self.words.is_initial(at)
                || self.words.is_in(at, &NAME_PARTICLES))
                && !self.words.is_number(at)
                && (at == name.start || self.words.gap(at) <= Gap::Quote)
        };
        (2..=4).contains(&name.len())
            && name.clone().all(is_part)
            && !self.words.is_initial(name.end - 1)
    }

    /// "J. F. Kennedy" or "John Kennedy" for "John F. Kennedy", and the other way round.
    pub fn with_initials(
        &self,
        name: Range<usize>,
        reply: &Words<'_>,
        start: usize,
    ) -> Option<usize> {
        let (first, last) = (name.start, name.end - 1);
        let agree = |own: usize, at: usize| {
            let (a, b) = (self.words.form(own), reply.form(at));
            a == b
                || reply.is_capital(at)
                    && (a.len() == 1 && b.starts_with(a) || b.len() == 1 && a.starts_with(b))
        };
        let surname = agree(first, start).then(|| {
            (start + 1..start + 4).find(|at| same(reply.form(*at), self.words.form(last)))
        })??;
        let (own, theirs) = (first + 1..last, start + 1..surname);
        let middles_agree = match (own.len(), theirs.len()) {
            (0, _) => theirs.clone().all(|at| reply.is_initial(at)),
            (_, 0) => own.clone().all(|at| self.words.is_initial(at)),
            (a, b) => a == b && own.zip(theirs).all(|(own, at)| agree(own, at)),
        };
        let is_article = reply.form(start) == "a" && !reply.written(start..start + 2).contains('.');
        (middles_agree && !is_article).then_some(surname + 1)
    }

    /// The last name after some of the others, in their order, or with one more between them.
    pub fn with_other_names(
        &self,
        name: Range<usize>,
        reply: &Words<'_>,
        start: usize,
    ) -> Option<usize> {
        let is_attached = |at: usize| reply.gap(at) <= Gap::Quote;
        let is_other_name = |at: usize| {
            (reply.is_name(at) || reply.is_initial(at))
                && ![&KEY_LEADS, &TITLES].iter().any(|list| reply.is_in(at, list))
        };
        let is_last = |at: &usize| {
            let (own, theirs) = (self.words.form(name.end - 1), reply.form(*at));
            reply.is_capital(*at)
                && (same(own, theirs) || own.len() > 8 && are_respelled(own, theirs))
        };
        let mut run = (start..start + 4).take_while(|at| *at == start || is_attached(*at));
        let last = run.find(is_last)?;
        let agree = |own: usize, at: usize| is_pet_name(self.words.form(own), reply.form(at));
        let mut own = name.start..name.end - 1;
        // One who gives some middle initials and not others means a namesake.
        let picks_initials =
            last > start + 1 && last - start < own.len() && reply.is_initial(last - 1);
        let is_shortened = !picks_initials && (start..last).all(|at| own.any(|own| agree(own, at)));
        let is_lengthened = name.len() == 2
            && last == start + 2
            && agree(name.start, start)
            && reply.is_name(start + 1);
        // A word such as "American" may stand before a first name, but not before a later one.
        let is_whole = start < last && agree(name.start, start) && name.len() == 2;
        let has_more_before =
            start > 0 && is_attached(start) && is_other_name(start - 1) && !is_whole;
        let is_owner = reply.written(last..last + 1).contains(['\'', '’']);
        let is_first_name =
            start == last && is_attached(last + 1) && is_other_name(last + 1) && !is_owner;
        ((is_shortened || is_lengthened) && !has_more_before && !is_first_name).then_some(last + 1)
    }
}

/// Whether two first names are one, as "Ken" and "Kenneth" or "Terry" and "Terence" are.
pub(super) fn is_pet_name(a: &str, b: &str) -> bool {
    let shared = a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b).count();
    let shortens = |short: &str, long: &str| {
        let is_familiar =
            short.len() <= shared + 3 && (short.ends_with('y') || short.ends_with("ie"));
        // Robert and Roberta are two people.
        is_familiar || short.len() == shared && !long.ends_with('a')
    };
    a == b || shared > 2 && (shortens(a, b) || shortens(b, a))
}

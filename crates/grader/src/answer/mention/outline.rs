//! A key of several words, of which a reply may leave some out, or put others between them.
//!
//! It may leave out what adds nothing: a title, the kind of thing, a word of the question, or a
//! remark at the end. It may not put another word in its place.

use std::ops::Range;

use super::Asked;
use super::key::Key;
use super::person::is_pet_name;
use super::words::{Gap, Words};
use crate::lexicon::{
    CONTRASTS, DENYING, DIRECTIONS, GLUE, KINDS, NAME_CLASSES, OFFERING, OPPOSED, REMARK_LEADS,
    SMALL_WORDS, SORTS, TITLES,
};

/// A word of the key that carries content.
struct Slot {
    own: usize,
    is_needed: bool,
}

pub(super) struct Outline<'k> {
    key: &'k Key<'k>,
    asked: &'k Asked<'k>,
    /// The words before the remark.
    head: Range<usize>,
    has_remark: bool,
    slots: Vec<Slot>,
    /// The words that are a person's name, if the question asks for one.
    person: Option<Range<usize>>,
}

impl Key<'_> {
    /// Where a remark starts, as in "Cher, in 1998" and "A plant that grows there".
    pub fn remark(&self) -> Option<usize> {
        let words = &self.words;
        let content =
            |end| (self.core.start..end).filter(|at| !words.is_in(*at, &SMALL_WORDS)).count();
        self.core.clone().skip(1).find(|at| {
            let opens = words.is_in(*at, &REMARK_LEADS) && !words.is_capital(*at);
            let is_relative = matches!(words.form(*at), "which" | "who");
            let is_year =
                words.form(*at).len() == 4 && words.is_number(*at) && at + 1 == self.core.end;
            match words.gap(*at) {
                Gap::Comma => opens,
                _ if is_relative => opens && content(*at) > 1,
                _ => (opens || is_year) && content(*at) > 2 && words.is_name(at - 1),
            }
        })
    }
}

impl<'k> Outline<'k> {
    /// The outline of a whole key, or of one item of a list.
    pub fn new(key: &'k Key<'k>, part: Range<usize>, asked: &'k Asked<'k>) -> Self {
        let words = &key.words;
        let region = || part.clone().skip(1).find(|at| words.gap(*at) == Gap::Comma);
        let remark = (part == key.core).then(|| key.remark().or_else(region)).flatten();
        let head = part.start..remark.unwrap_or(part.end);
        let is_content = |at: &usize| {
            !words.is_in(*at, &SMALL_WORDS)
                || words.is_initial(*at)
                || [&DENYING, &OPPOSED].iter().any(|list| words.is_in(*at, list))
        };
        let is_title = |at: &usize| words.is_in(*at, &TITLES) && words.form(at + 1) != "of";
        let titles = head.clone().take_while(is_title).count();
        let name = head.start + titles..head.end;
        let person =
            Some(name.clone()).filter(|it| key.is_person(it.clone()) && asked.wants_a_person());
        let mut outline = Self {
            key,
            asked,
            head: head.clone(),
            has_remark: remark.is_some(),
            slots: Vec::new(),
            person,
        };
        let slot = |own| Slot { own, is_needed: !outline.adds_nothing(own, &name) };
        let mut slots = Vec::from_iter(head.filter(is_content).map(slot));
        if slots.iter().all(|slot| !slot.is_needed) {
            slots.iter_mut().for_each(|slot| slot.is_needed = true);
        }
        // A long key may open with another verb, as in "attempting" for "trying".
        if slots.len() > 3
            && words.form(slots[0].own).ends_with("ing")
            && words.form(slots[0].own + 1) == "to"
        {
            slots.remove(0);
        }
        outline.slots = slots;
        outline
    }

    fn adds_nothing(&self, own: usize, name: &Range<usize>) -> bool {
        let (words, asked, head) = (&self.key.words, self.asked, &self.head);
        let is_given = asked.sentence.has(words.form(own))
            && asked.options().is_empty()
            && !asked.question.0.is_empty()
            && !words.is_number(own)
            && !words.is_in(own, &OPPOSED)
            && (asked.names_the_kind(words.form(own))
                || !words.is_capital(own)
                || own == head.start);
        let is_title = own < name.start
            && (name.len() > 1 || words.is_in(own, &NAME_CLASSES) || words.form(own) == "mount");
        let is_sort = words.is_in(own, &SORTS) && words.form(own + 1) == "of";
        // A small letter after a name, as in "Business Plus plan".
        let follows_name = !words.is_capital(own)
            && own > head.start + 1
            && words.is_name(own - 2)
            && words.is_name(own - 1);
        let is_kind = own > head.start
            && own + 1 == head.end
            && !words.is_in(own - 1, &OPPOSED)
            && (follows_name
                || !words.is_in(own - 1, &SMALL_WORDS)
                    && (words.is_in(own, &KINDS)
                        || words.is_in(own, &NAME_CLASSES) && words.is_capital(own)));
        is_given || is_title || is_sort || is_kind
    }

    /// Where its words end, if they start at `start`.
    pub fn end_from(&self, reply: &Words<'_>, start: usize) -> Option<usize> {
        let as_person = || self.key.with_other_names(self.person.clone()?, reply, start);
        let end = self.aligned(reply, start).or_else(as_person)?;
        (!self.has_other_remark(reply, end)).then_some(end)
    }

    fn is_name(&self) -> bool {
        self.slots.iter().all(|slot| self.key.words.is_capital(slot.own))
    }

    fn slot_at(&self, reply: &Words<'_>, at: usize, places: &[Option<usize>]) -> Option<usize> {
        let is_first_name = |own: usize| {
            self.head.len() == 1
                && self.key.words.is_name(own)
                && reply.is_name(at)
                && self.asked.wants_a_person()
                && is_pet_name(self.key.words.form(own), reply.form(at))
        };
        let is_it = |slot: &Slot| {
            self.key.is_like(slot.own, reply, at, self.asked) || is_first_name(slot.own)
        };
        let mut slots = self.slots.iter().enumerate();
        slots.position(|(index, slot)| places.get(index).is_none_or(Option::is_none) && is_it(slot))
    }

    fn aligned(&self, reply: &Words<'_>, start: usize) -> Option<usize> {
        let first = self.slot_at(reply, start, &[])?;
        let mut places = vec![None; self.slots.len()];
        places[first] = Some(start);
        let words = &self.key.words;
        let needed = self.slots.iter().filter(|slot| slot.is_needed).count();
        let has_link = self.head.len() > self.slots.len();
        let most_added = match needed {
            _ if self.is_name() && (!has_link || words.has("of")) => 0,
            // Thirty business days are not thirty days.
            0..=2 if words.is_number(self.head.start) => 0,
            0..=2 => 1 + usize::from(has_link),
            _ => needed,
        };
        let (mut end, mut added, mut pending) = (start + 1, 0, 0);
        for at in start + 1..reply.len() {
            let turns = reply.form(at) == "and"
                || [&DENYING, &OFFERING, &CONTRASTS].iter().any(|list| reply.is_in(at, list));
            if reply.gap(at) >= Gap::Slash || at > end + 4 || turns && !words.has(reply.form(at)) {
                break;
            }
            match self.slot_at(reply, at, &places).filter(|_| added + pending <= most_added) {
                Some(index) => {
                    (places[index], end, added, pending) = (Some(at), at + 1, added + pending, 0)
                }
                None => {
                    pending +=
                        usize::from(!reply.is_in(at, &SMALL_WORDS) || reply.is_in(at, &OPPOSED))
                }
            }
        }
        let is_settled = |(index, slot): (usize, &Slot)| {
            places[index].is_some() || !slot.is_needed && !self.is_replaced(index, &places, reply)
        };
        let is_whole = self.slots.iter().enumerate().all(is_settled);
        (is_whole && self.is_in_order(&places, reply, start..end, added)).then_some(end)
    }

    /// Whether the reply has another word where it left out this one.
    fn is_replaced(&self, index: usize, places: &[Option<usize>], reply: &Words<'_>) -> bool {
        let (words, own) = (&self.key.words, self.slots[index].own);
        let neighbour = |index: usize| Some((self.slots.get(index)?.own, places[index]?));
        let neighbours = [neighbour(index.wrapping_sub(1)), neighbour(index + 1)];
        neighbours.into_iter().flatten().filter(|(next, _)| next.abs_diff(own) == 1).any(
            |(next, at)| {
                let is_name = words.is_capital(next)
                    && (words.is_capital(own) && words.text.contains(char::is_lowercase)
                        || next > self.head.start);
                let is_other = |other: usize, gap: Gap| {
                    gap <= Gap::Space
                        && !reply.is_in(other, &SMALL_WORDS)
                        && !words.has(reply.form(other))
                        && !reply.is_in(other, &TITLES)
                        && (!is_name || reply.is_capital(other) || reply.is_number(other))
                };
                let before = at > 0 && is_other(at - 1, reply.gap(at));
                let after = is_other(at + 1, reply.gap(at + 1));
                // The Red of "Red Sea" is no colour, and Lake Victoria is not Victoria Falls.
                let is_common = is_name && !reply.is_capital(at) && reply.len() > 2;
                is_common || if own > next { after } else { before || is_name && after }
            },
        )
    }

    /// "Wind strength" is "strength of the wind", but "milk chocolate" is not "chocolate milk".
    fn is_in_order(
        &self,
        places: &[Option<usize>],
        reply: &Words<'_>,
        span: Range<usize>,
        added: usize,
    ) -> bool {
        let words = &self.key.words;
        let placed = || self.slots.iter().zip(places).filter_map(|(slot, at)| Some((slot, (*at)?)));
        let is_linked = |words: &Words<'_>, mut part: Range<usize>| {
            part.any(|at| words.is_in(at, &SMALL_WORDS) && !words.is_in(at, &GLUE))
        };
        placed().filter(|(slot, _)| slot.is_needed).map(|(_, at)| at).is_sorted()
            || added == 0
                && is_linked(words, self.head.clone()) != is_linked(reply, span)
                && !self.head.clone().any(|at| words.is_in(at, &DIRECTIONS) || words.is_number(at))
    }

    /// "Portland, Oregon" for "Portland, Maine", and "by Smith" for "by Jones".
    fn has_other_remark(&self, reply: &Words<'_>, end: usize) -> bool {
        let (words, own) = (&self.key.words, self.head.end);
        if !self.has_remark {
            return false;
        }
        let is_region = words.is_name(own);
        let next = match reply.form(end) {
            form if form == words.form(own) && !is_region && !words.is_number(own) => end + 1,
            "in" if is_region && self.head.len() == 1 => end + 1,
            _ if is_region && reply.gap(end) == Gap::Comma || words.is_number(own) => end,
            _ => return false,
        };
        let next = next + usize::from(reply.is_in(next, &GLUE));
        let is_alike = |own| words.is_number(own) == reply.is_number(next);
        (reply.is_name(next) || reply.is_number(next))
            && reply.gap(next) != Gap::Sentence
            && is_alike(self.key.core.end - 1)
            && !words.has(reply.form(next))
    }
}

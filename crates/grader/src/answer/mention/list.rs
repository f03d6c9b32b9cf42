//! A key that is a list, whose items a reply may give in any order and with words between them.

use std::ops::Range;

use super::Asked;
use super::key::Key;
use super::outline::Outline;
use super::words::{Gap, Words};
use crate::lexicon::{
    ASKS_AN_ORDER, ASKS_FOR_SEVERAL, CONTRASTS, DENYING, GLUE, OFFERING, SMALL_WORDS,
};

/// The most words between two items.
const MAX_BETWEEN: usize = 8;

impl Key<'_> {
    /// Its items, if it is a list. A place with its region is not, nor is an answer with a remark.
    pub fn items<'k>(&'k self, asked: &'k Asked<'_>) -> Option<Vec<Outline<'k>>> {
        let words = &self.words;
        let is_joint = |at: usize| matches!(words.form(at), "and" | "or" | "v" | "vs" | "versus");
        let mut items: Vec<Range<usize>> = Vec::new();
        let mut is_parted = true;
        for at in self.core.clone() {
            is_parted |= words.gap(at) == Gap::Comma || is_joint(at);
            match items.last_mut() {
                _ if is_parted && (self.is_glue(at) || is_joint(at)) => {}
                Some(item) if !is_parted => item.end = at + 1,
                _ => {
                    items.push(at..at + 1);
                    is_parted = false;
                }
            }
        }
        let has_region = items.len() == 2
            && !self.core.clone().any(is_joint)
            && items.iter().all(|item| words.is_name(item.start))
            && !asked.question.0.is_empty()
            && !asked.question.asks(&ASKS_FOR_SEVERAL);
        let has_remark = self.remark().is_some_and(|at| words.gap(at) >= Gap::Comma);
        (items.len() > 1 && !has_region && !has_remark)
            .then(|| items.into_iter().map(|item| Outline::new(self, item, asked)).collect())
    }

    /// Where the items end, if one of them starts at `start`.
    pub fn listed(
        &self,
        items: &[Outline<'_>],
        reply: &Words<'_>,
        start: usize,
        asked: &Asked<'_>,
    ) -> Option<usize> {
        let (mut used, mut end) = (0_u64, start);
        let is_ordered =
            || self.words.is_number(self.core.start) || asked.question.asks(&ASKS_AN_ORDER);
        for turn in 0..items.len() {
            let item_at = |at: usize| {
                let unused = items.iter().enumerate().filter(|(index, _)| used & 1 << index == 0);
                let ends = unused.filter_map(|(index, it)| Some((it.end_from(reply, at)?, index)));
                Some((at, ends.max()?))
            };
            let reach = if turn == 0 { 0 } else { MAX_BETWEEN };
            let (at, (next, index)) = (end..=end + reach).find_map(item_at)?;
            if turn > 0 && !self.may_part(reply, end..at, asked) || index != turn && is_ordered() {
                return None;
            }
            (used, end) = (used | 1 << index, next);
        }
        Some(end)
    }

    /// Whether these words only join two items, or say more of them.
    fn may_part(&self, reply: &Words<'_>, between: Range<usize>, asked: &Asked<'_>) -> bool {
        let gaps = || (between.start..=between.end).map(|at| reply.gap(at));
        if gaps().any(|gap| gap == Gap::Sentence) {
            return between.clone().all(|at| reply.is_in(at, &GLUE));
        }
        let is_bracketed = |at: usize| {
            let marks = (between.start..=at).map(|at| reply.gap(at));
            marks.rev().find(|gap| matches!(gap, Gap::Open | Gap::Close)) == Some(Gap::Open)
        };
        let mut outside = between.clone().filter(|at| !is_bracketed(*at));
        let objects = |at: usize| {
            [&DENYING, &OFFERING, &CONTRASTS].iter().any(|list| reply.is_in(at, list))
                && !self.words.has(reply.form(at))
        };
        // Under semicolons, a comma sets off a remark.
        let item_gap = if gaps().any(|gap| gap == Gap::Break) { Gap::Break } else { Gap::Comma };
        let is_edge = |at: &usize| {
            reply.gap(*at) == item_gap || reply.form(*at) == "and" && reply.gap(*at) < item_gap
        };
        let mut edges = (between.start..=between.end).filter(is_edge);
        let is_news = |at: usize| {
            !reply.is_in(at, &SMALL_WORDS) && !self.words.has(reply.form(at)) && !is_bracketed(at)
        };
        let has_another_item =
            edges.next().zip(edges.next_back()).is_some_and(|(a, b)| (a..b).any(is_news));
        let has_number = |at: usize| reply.is_number(at) && asked.is_news(reply, at);
        !has_another_item && !outside.any(|at| objects(at) || has_number(at))
    }
}

//! Tells a spec's steps from its other items, where its structure does.

use std::ops::Range;

use pi_eval_core::text::clip;
use pi_eval_report::words::some_of;

use super::checklist::{self, Item};
use super::label::{self, Sense};
use super::outline::{List, Outline, Place};

/// A spec, with each of its items sorted.
pub(crate) struct Spec<'a> {
    text: &'a str,
    /// `None` if the structure does not tell.
    steps: Option<Vec<Range<usize>>>,
    /// The items that are known to be no steps, by heading.
    others: Vec<(&'a str, Vec<Range<usize>>)>,
}

impl<'a> Spec<'a> {
    pub fn read(text: &'a str) -> Self {
        let outline = Outline::of(text);
        let may_be_a_step = |list: &List, item: &Range<usize>| {
            list.place != Place::Aside
                && !checklist::listed(&text[item.clone()]).iter().any(is_no_work)
        };
        let mut open = Vec::from_iter(outline.lists.iter().map(|list| {
            let items = list.items.iter().filter(|item| may_be_a_step(list, item));
            List { items: items.cloned().collect(), ..*list }
        }));
        open.retain(|list| !list.items.is_empty());
        let is_boxed = |item: &Range<usize>| !checklist::boxed(&text[item.clone()]).is_empty();
        let steps = match open.iter().flat_map(|list| &list.items).any(is_boxed) {
            true => boxed_steps(&open, is_boxed),
            false => listed_steps(&open, outline.has_sections),
        };
        let is_plain = |item: &Range<usize>| !items(&text[item.clone()]).iter().any(is_doubtful);
        let steps = steps.filter(|steps| steps.iter().all(is_plain));
        let others = outline.lists.iter().map(|list| {
            let is_other = |item: &&Range<usize>| match &steps {
                Some(steps) => steps.binary_search_by_key(&item.start, |it| it.start).is_err(),
                None => !may_be_a_step(list, item),
            };
            (list.heading, Vec::from_iter(list.items.iter().filter(is_other).cloned()))
        });
        let others = others.filter(|(_, items)| !items.is_empty()).collect();
        Self { text, steps, others }
    }

    /// Its steps; none if they must be drafted.
    pub fn steps(&self) -> Vec<Item> {
        self.steps.iter().flatten().flat_map(|step| items(&self.text[step.clone()])).collect()
    }

    /// A line for each list with items that are no steps.
    pub fn left_out(&self) -> Vec<String> {
        let line = |(heading, others): &(&str, Vec<Range<usize>>)| {
            let others = others.iter().flat_map(|item| checklist::listed(&self.text[item.clone()]));
            let titles =
                some_of(&Vec::from_iter(others.map(|it| format!("\"{}\"", clip(it.title(), 80)))));
            if heading.is_empty() { titles } else { format!("{heading}: {titles}") }
        };
        self.others.iter().map(line).collect()
    }

    /// All of it but the steps, which are handed out one by one.
    pub fn background(&self) -> String {
        self.rewritten(self.steps.iter().flatten(), |step| {
            match checklist::boxed(step).is_empty() {
                true => String::new(),
                false => checklist::without_boxed(step),
            }
        })
    }

    /// Its text for a file that is also the checklist, in which only steps may have a box.
    pub fn as_checklist(&self, steps: &[Item]) -> String {
        let text =
            self.rewritten(self.others.iter().flat_map(|(_, items)| items), checklist::unboxed);
        // The boxes will be added at the end, and must not fall under the last heading.
        let needs_heading = !self.others.is_empty() && checklist::boxed(&text) != steps;
        if needs_heading { format!("{}\n\n# Steps\n", text.trim_end()) } else { text }
    }

    fn rewritten<'r>(
        &self,
        items: impl Iterator<Item = &'r Range<usize>>,
        with: impl Fn(&str) -> String,
    ) -> String {
        let (mut text, mut from) = (String::new(), 0);
        for item in items {
            text.extend([&self.text[from..item.start], &with(&self.text[item.clone()])]);
            from = item.end;
        }
        text + &self.text[from..]
    }
}

/// A box marks work, unless the headings put the work somewhere else.
fn boxed_steps(
    lists: &[List],
    is_boxed: impl Fn(&Range<usize>) -> bool,
) -> Option<Vec<Range<usize>>> {
    let is_among_steps = |list: &List| matches!(list.place, Place::Steps | Place::AmongSteps);
    let has_steps = lists.iter().any(is_among_steps);
    let boxed = Vec::from_iter(lists.iter().filter(|list| list.items.iter().any(&is_boxed)));
    let agree = boxed.iter().all(|list| !list.is_suspect && is_among_steps(list) == has_steps);
    let steps_of = |list: &&List| {
        let is_step = |item: &&Range<usize>| list.place == Place::Steps || is_boxed(item);
        Vec::from_iter(list.items.iter().filter(is_step).cloned())
    };
    agree.then(|| boxed.iter().flat_map(steps_of).collect())
}

/// The one list that is headed as the steps, or else the only one that there is.
fn listed_steps(lists: &[List], has_sections: bool) -> Option<Vec<Range<usize>>> {
    let is_headed = lists.iter().any(|list| list.place == Place::Steps);
    let competes = |list: &&List| {
        !is_headed || list.is_numbered || matches!(list.place, Place::Steps | Place::AmongSteps)
    };
    match Vec::from_iter(lists.iter().filter(competes))[..] {
        [list] if is_headed || list.place == Place::Top && !has_sections => {
            Some(list.items.clone())
        }
        _ => None,
    }
}

/// The steps in one item of a list: the boxes in it, or else itself.
fn items(item: &str) -> Vec<Item> {
    Some(checklist::boxed(item))
        .filter(|it| !it.is_empty())
        .unwrap_or_else(|| checklist::listed(item))
}

/// What an item's own label says. One that only heads other items is all label.
fn sense(item: &Item) -> Sense {
    match Sense::at_head_of(item.title()) {
        Sense::Unknown if item.text.contains('\n') => Sense::of(item.title()),
        sense => sense,
    }
}

fn is_no_work(item: &Item) -> bool {
    let is_struck = item.title().starts_with("~~") && item.title().ends_with("~~");
    is_struck || sense(item) == Sense::NoWork
}

fn is_doubtful(item: &Item) -> bool {
    let heads_steps = item.text.contains('\n') && Sense::of(item.title()) == Sense::Steps;
    heads_steps || sense(item).is_aside() || label::may_exclude(item.title())
}

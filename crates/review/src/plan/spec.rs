//! Tells a spec's steps from its other items, where its structure does.

use std::ops::Range;

use pi_eval_core::pattern;
use pi_eval_core::text::clip;
use pi_eval_report::words::some_of;
use regex::Regex;

use super::checklist::{self, Item};
use super::label::{self, Sense};
use super::outline::{List, Outline, Place};

/// Over the steps that are added to a spec's own file.
const OWN_HEADING: &str = "Steps";

// The boxes of an issue's form: "I have searched the issues".
pattern!(PLEDGE: Regex = r"^\s*\S+\s+\[.?\]\s+(?:I[ '’]|My )|^.*\[.?\].*(?:했습니다|하였습니다)");

/// A spec, with each of its items sorted.
pub(crate) struct Spec<'a> {
    text: &'a str,
    /// `None` if the structure does not tell.
    steps: Option<Vec<Range<usize>>>,
    /// The items that are known to be no steps, by heading.
    others: Vec<(&'a str, Vec<Range<usize>>)>,
    /// The headings over prose that the steps may not cover.
    prose: Vec<&'a str>,
}

impl<'a> Spec<'a> {
    pub fn read(text: &'a str) -> Self {
        let outline = Outline::of(text);
        let may_be_a_step = |list: &List, item: &Range<usize>| {
            list.place != Place::NoWork
                && !checklist::listed(&text[item.clone()]).iter().any(is_no_work)
        };
        let mut open = Vec::from_iter(outline.lists.iter().map(|list| {
            let items = list.items.iter().filter(|item| may_be_a_step(list, item));
            List { items: items.cloned().collect(), ..*list }
        }));
        open.retain(|list| !list.items.is_empty());
        let steps = steps_among(&open, &outline, text);
        let others = outline.lists.iter().map(|list| {
            let is_other = |item: &&Range<usize>| match &steps {
                Some(steps) => steps.binary_search_by_key(&item.start, |it| it.start).is_err(),
                None => !may_be_a_step(list, item),
            };
            (list.heading, Vec::from_iter(list.items.iter().filter(is_other).cloned()))
        });
        let others = others.filter(|(_, items)| !items.is_empty()).collect();
        let prose = if steps.is_some() { outline.unlisted() } else { Vec::new() };
        Self { text, steps, others, prose }
    }

    /// Its steps; none if they must be drafted.
    pub fn steps(&self) -> Vec<Item> {
        self.steps.iter().flatten().flat_map(|step| items(&self.text[step.clone()])).collect()
    }

    /// A line for each list with items that are no steps, and for each section of prose beside the steps.
    pub fn left_out(&self) -> Vec<String> {
        let line = |(heading, others): &(&str, Vec<Range<usize>>)| {
            let others = others.iter().flat_map(|item| checklist::listed(&self.text[item.clone()]));
            let titles =
                some_of(&Vec::from_iter(others.map(|it| format!("\"{}\"", clip(it.title(), 80)))));
            if heading.is_empty() { titles } else { format!("{heading}: {titles}") }
        };
        let prose = self.prose.iter().map(|it| format!("{it}: prose; list any work that is in it"));
        self.others.iter().map(line).chain(prose).collect()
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
        let others = self.others.iter().flat_map(|(_, items)| items);
        let text = self.rewritten(others, checklist::unboxed);
        if checklist::boxed(&text) == steps {
            return text;
        }
        // The boxes will be added at the end, where the next `plan` must find their ticks.
        let text = checklist::unboxed(&text);
        let ticked = Vec::from_iter(steps.iter().map(|it| Item { done: true, ..it.clone() }));
        match Spec::read(&checklist::updated(&text, &ticked)).steps() == ticked {
            true => text,
            false => format!("{}\n\n# {OWN_HEADING}\n", text.trim_end()),
        }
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

/// The items of the lists that could be the work, if these agree and none of them is in doubt.
fn steps_among(lists: &[List], outline: &Outline, text: &str) -> Option<Vec<Range<usize>>> {
    let is_boxed = |item: &Range<usize>| !checklist::boxed(&text[item.clone()]).is_empty();
    let has_boxes = |list: &List| list.items.iter().any(is_boxed);
    // A checklist at the end stands for the plain lists above it.
    let lists = match lists {
        [earlier @ .., last]
            if last.heading == OWN_HEADING
                && has_boxes(last)
                && !earlier.iter().any(|list| has_boxes(list) || list.section == last.section) =>
        {
            std::slice::from_ref(last)
        }
        all => all,
    };
    let is_among_steps = |list: &List| matches!(list.place, Place::Steps | Place::AmongSteps);
    let competes = |list: &&List| match list.place {
        _ if !outline.heads_steps => list.place != Place::Context || has_boxes(list),
        Place::Steps | Place::AmongSteps => true,
        Place::Top | Place::Elsewhere => has_boxes(list) || list.is_numbered && !list.is_suspect,
        Place::Work => has_boxes(list),
        Place::Context | Place::NoWork => false,
    };
    let lists = Vec::from_iter(lists.iter().filter(competes));
    let first = *lists.first()?;
    let agrees = |list: &&List| match list.place {
        _ if list.is_suspect => false,
        _ if outline.heads_steps => is_among_steps(list),
        Place::Context => false,
        place => place == first.place,
    };
    let is_marked = lists.iter().all(|list| has_boxes(list));
    let is_alone =
        lists.len() == 1 && (first.place == Place::Steps || is_all_there_is(first, outline));
    if !lists.iter().all(agrees) || !is_marked && !is_alone {
        return None;
    }
    let is_step = |list: &List, item| !is_marked || is_among_steps(list) || is_boxed(item);
    let steps = lists.iter().flat_map(|list| list.items.iter().filter(|it| is_step(list, it)));
    let steps = Vec::from_iter(steps.cloned());
    // Beside an item with no box at all, the boxes below another may be its details.
    let has_groups = steps.iter().any(|step| is_group(&text[step.clone()]));
    let is_uneven = has_groups && !lists.iter().flat_map(|list| &list.items).all(is_boxed);
    let is_in_doubt = is_uneven || steps.iter().any(|step| is_doubtful(&text[step.clone()]));
    (!is_in_doubt).then_some(steps)
}

/// Whether no other section could hold the work in prose. Below a heading that tells nothing, a
/// list could be of anything, so then even an introduction could.
fn is_all_there_is(list: &List, outline: &Outline) -> bool {
    outline.sections.iter().enumerate().all(|(at, (place, _))| match place {
        _ if at == list.section => true,
        Place::NoWork => true,
        Place::Top | Place::Context => list.place != Place::Elsewhere,
        _ => false,
    })
}

/// Whether an item has no box, but those below it have.
fn is_group(item: &str) -> bool {
    let first_line = item.lines().next().unwrap_or_default();
    checklist::boxed(first_line).is_empty() && !checklist::boxed(item).is_empty()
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

fn is_doubtful(item: &str) -> bool {
    let is_aside = |line: &str| Sense::of(line).is_aside();
    let is_odd = |step: &Item| {
        let heads_steps = step.text.contains('\n') && Sense::of(step.title()) == Sense::Steps;
        heads_steps || sense(step).is_aside() || label::may_exclude(step.title())
    };
    items(item).iter().any(is_odd)
        || is_group(item) && item.lines().any(is_aside)
        || PLEDGE.is_match(item)
}

//! The lists of a spec, and what its headings make of each.

use std::ops::Range;

use pi_eval_core::pattern;
use regex::Regex;

use super::checklist::{self, Part};
use super::label::{self, Sense};

/// The level of a bold line or a `Label:`, which is below that of any heading.
const LABEL: usize = 7;

pattern!(HASHED: Regex = r"^ {0,3}(#{1,6})(\s+\S.*?|[^#\s0-9].*?)[\s#]*$");
pattern!(UNDERLINE: Regex = r"^ {0,3}(?:=+|--+)\s*$");
pattern!(BOLD: Regex = r"^\s*(?:\*\*|__)([^*]+?)(?:\*\*|__)[:：]?$");
pattern!(POINTS_AHEAD: Regex = r"(?i)[:：][*_]*$|\b(?:following|these|below)\b|다음|아래");

/// What a section holds, to judge by the headings above it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    /// Straight below a heading such as "Steps".
    Steps,
    /// Further below such a heading, or in a stage.
    AmongSteps,
    Work,
    /// Below no heading but the title.
    Top,
    Context,
    NoWork,
    Elsewhere,
}

/// Items that follow one another.
pub(super) struct List<'a> {
    pub place: Place,
    /// The nearest heading; empty if there is none.
    pub heading: &'a str,
    /// Its index in [`Outline::sections`].
    pub section: usize,
    /// Whether the words above it suggest that it holds no steps.
    pub is_suspect: bool,
    pub is_numbered: bool,
    /// The bytes of each item, with all that is indented below it.
    pub items: Vec<Range<usize>>,
}

pub(super) struct Outline<'a> {
    pub lists: Vec<List<'a>>,
    /// Those that say anything, in a list or not, each with its heading.
    pub sections: Vec<(Place, &'a str)>,
    /// Whether a heading says where the steps are.
    pub heads_steps: bool,
}

#[derive(Clone, Copy)]
struct Heading<'a> {
    level: usize,
    text: &'a str,
    sense: Sense,
}

/// What has been read since the latest heading.
#[derive(Default)]
struct Section<'a> {
    index: Option<usize>,
    has_a_list: bool,
    /// The last line of prose since its latest item, and whether a blank line has followed that.
    lead: Option<&'a str>,
    is_after_a_gap: bool,
    number: Option<u64>,
}

impl<'a> Outline<'a> {
    pub fn of(spec: &'a str) -> Self {
        let lines = Vec::from_iter(checklist::list_parts(spec));
        let mut outline = Self { lists: Vec::new(), sections: Vec::new(), heads_steps: false };
        let Self { lists, sections, heads_steps } = &mut outline;
        let (mut above, mut section, mut end) = (Vec::<Heading>::new(), Section::default(), 0);
        for ((line, part), heading) in lines.iter().zip(headings(&lines)) {
            let (start, text) = (end, line.trim());
            end += line.len();
            let mut fill = |section: &mut Section| {
                *section.index.get_or_insert_with(|| {
                    sections.push((place_below(&above), above.last().map_or("", |it| it.text)));
                    sections.len() - 1
                })
            };
            match (part, heading) {
                (_, Some(heading)) => {
                    above.retain(|it| it.level < heading.level);
                    above.push(heading);
                    *heads_steps |= matches!(heading.sense, Sense::Steps | Sense::Stage)
                        && place_below(&above) != Place::NoWork;
                    section = Section::default();
                }
                (Part::Start { .. }, _) => {
                    let number = text.split(['.', ')']).next().and_then(|it| it.parse().ok());
                    let index = fill(&mut section);
                    if !section.goes_on_with(number) {
                        lists.push(section.list_below(&above, index, number.is_some()));
                    }
                    lists.last_mut().into_iter().for_each(|list| list.items.push(start..end));
                    let index = Some(index);
                    section = Section { index, has_a_list: true, number, ..Section::default() };
                }
                (Part::More, _) => {
                    let item = lists.last_mut().and_then(|list| list.items.last_mut());
                    item.into_iter().for_each(|item| item.end = end);
                    section.is_after_a_gap = false;
                }
                // The title.
                (Part::Other, _) if HASHED.is_match(text) => {}
                (Part::Other, _) if text.contains(char::is_alphanumeric) => {
                    fill(&mut section);
                    // A line straight below an item is the rest of it, unless it starts afresh.
                    let is_wrapped =
                        section.has_a_list && section.lead.is_none() && !section.is_after_a_gap;
                    let is_fresh =
                        text.starts_with(char::is_uppercase) || POINTS_AHEAD.is_match(text);
                    section.lead = Some(text).filter(|_| !is_wrapped || is_fresh);
                    section.is_after_a_gap = false;
                }
                _ => section.is_after_a_gap = true,
            }
        }
        outline
    }

    /// The headings over prose alone that could be work.
    pub fn unlisted(&self) -> Vec<&'a str> {
        let is_unlisted = |(at, (place, _)): &(usize, &(Place, &str))| {
            matches!(place, Place::Work | Place::Elsewhere | Place::AmongSteps)
                && self.lists.iter().all(|list| list.section != *at)
        };
        self.sections.iter().enumerate().filter(is_unlisted).map(|(_, it)| it.1).collect()
    }
}

fn place_below(above: &[Heading]) -> Place {
    let has = |sense| above.iter().any(|it| it.sense == sense);
    match above.last().map(|nearest| nearest.sense) {
        None => Place::Top,
        _ if has(Sense::NoWork) => Place::NoWork,
        _ if has(Sense::Context) => Place::Context,
        Some(Sense::Steps) => Place::Steps,
        _ if has(Sense::Steps) || has(Sense::Stage) => Place::AmongSteps,
        _ if has(Sense::Work) => Place::Work,
        _ => Place::Elsewhere,
    }
}

impl Section<'_> {
    /// Whether an item with this number, or with a bullet, belongs to the latest list.
    fn goes_on_with(&self, number: Option<u64>) -> bool {
        let counts_on = number.is_some() && number == self.number.and_then(|it| it.checked_add(1));
        let is_alike = number.is_some() == self.number.is_some() || !self.is_after_a_gap;
        self.has_a_list && (counts_on || self.lead.is_none() && is_alike)
    }

    fn list_below<'a>(&self, above: &[Heading<'a>], section: usize, is_numbered: bool) -> List<'a> {
        let lead = self.lead.unwrap_or_default();
        let last_sentence = lead.rsplit(". ").next().unwrap_or_default();
        // Nothing marks the end of what a mere label stands over.
        let may_have_ended =
            above.last().is_some_and(|it| it.level == LABEL && it.sense.is_aside())
                && (self.has_a_list || self.lead.is_some());
        let is_suspect = may_have_ended
            || POINTS_AHEAD.is_match(lead) && label::warns(last_sentence)
            || Sense::at_head_of(lead) == Sense::NoWork && !self.is_after_a_gap
            || above.iter().any(|it| label::warns(it.text));
        let place = place_below(&above[..above.len() - usize::from(may_have_ended)]);
        let heading = above.last().map_or("", |it| it.text);
        List { place, heading, section, is_suspect, is_numbered, items: Vec::new() }
    }
}

/// The heading that each line is, if it is one. The title is none, whatever its words.
fn headings<'a>(lines: &[(&'a str, Part)]) -> Vec<Option<Heading<'a>>> {
    let heading = |(at, (line, part)): (usize, &(&'a str, Part))| {
        let line =
            Some(line.trim_end()).filter(|it| matches!(part, Part::Other) && !it.is_empty())?;
        let below = lines.get(at + 1).map(|(it, _)| *it).filter(|it| UNDERLINE.is_match(it));
        let (level, text) = match (HASHED.captures(line), below, BOLD.captures(line)) {
            (Some(found), ..) => (found[1].len(), found.get(2)?.as_str()),
            (_, Some(below), _) => (if below.contains('=') { 1 } else { 2 }, line),
            (.., Some(found)) => (LABEL, found.get(1)?.as_str()),
            _ => (
                LABEL,
                Some(line).filter(|it| {
                    it.chars().count() < 60 && !it.ends_with('.') && Sense::of(it) != Sense::Unknown
                })?,
            ),
        };
        let sense = Sense::of_heading(text);
        Some(Heading { level, text: text.trim_matches([':', '：', '*', ' ']), sense })
    };
    let mut headings = Vec::from_iter(lines.iter().enumerate().map(heading));
    let first = lines
        .iter()
        .position(|(line, part)| !matches!(part, Part::Verbatim) && !line.trim().is_empty());
    if let Some((at, top)) = first.and_then(|at| Some((at, headings[at]?))) {
        let is_alone = headings.iter().flatten().filter(|it| it.level <= top.level).count() == 1;
        let marks = [top.level == 1, is_alone, top.sense == Sense::Unknown];
        headings[at].take_if(|_| marks.iter().filter(|it| **it).count() >= 2);
    }
    headings
}

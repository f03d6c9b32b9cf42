//! The lists of a spec, and what its headings make of each.

use std::ops::Range;

use pi_eval_core::pattern;
use regex::Regex;

use super::checklist::{self, Part};
use super::label::{self, Sense};

/// The level of a bold line or a `Label:`, which is below that of any heading.
const LABEL: usize = 7;

pattern!(HASHED: Regex = r"^ {0,3}(#{1,6})\s*([^#\s].*?)[\s#]*$");
pattern!(UNDERLINE: Regex = r"^ {0,3}(?:=+|--+)\s*$");
pattern!(BOLD: Regex = r"^\s*(?:\*\*|__)([^*]+?)(?:\*\*|__)[:：]?$");
pattern!(POINTS_AHEAD: Regex = r"(?i)[:：][*_]*$|\b(?:following|these|below)\b|다음|아래");

/// What a list is, to judge by where it stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    /// The first below a heading that says so.
    Steps,
    /// Somewhere else below such a heading.
    AmongSteps,
    /// The first below no heading but the title.
    Top,
    Aside,
    Elsewhere,
}

/// Items that follow one another.
pub(super) struct List<'a> {
    pub place: Place,
    /// The nearest heading; empty if there is none.
    pub heading: &'a str,
    /// Whether the words above it suggest that it holds no steps.
    pub is_suspect: bool,
    pub is_numbered: bool,
    /// The bytes of each item, with all that is indented below it.
    pub items: Vec<Range<usize>>,
}

pub(super) struct Outline<'a> {
    pub lists: Vec<List<'a>>,
    /// Whether there is a section that could hold the work, in a list or not.
    pub has_sections: bool,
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
    has_a_list: bool,
    /// The last line of prose since its latest item, and whether a blank line has followed that.
    lead: Option<&'a str>,
    is_after_a_gap: bool,
    number: Option<u64>,
}

impl<'a> Outline<'a> {
    pub fn of(spec: &'a str) -> Self {
        let lines = Vec::from_iter(checklist::list_parts(spec));
        let headings = headings(&lines);
        let has_sections = headings.iter().flatten().any(|it| !it.sense.is_aside());
        let (mut lists, mut above) = (Vec::<List>::new(), Vec::<Heading>::new());
        let (mut section, mut end) = (Section::default(), 0);
        for ((line, part), heading) in lines.iter().zip(headings) {
            let (start, text) = (end, line.trim());
            end += line.len();
            match (part, heading) {
                (_, Some(heading)) => {
                    above.retain(|it| it.level < heading.level);
                    above.push(heading);
                    section = Section::default();
                }
                (Part::Start { .. }, _) => {
                    let number = text.split(['.', ')']).next().and_then(|it| it.parse().ok());
                    if !section.goes_on_with(number) {
                        lists.push(section.list_below(&above, number.is_some()));
                    }
                    lists.last_mut().into_iter().for_each(|list| list.items.push(start..end));
                    section = Section { has_a_list: true, number, ..Section::default() };
                }
                (Part::More, _) => {
                    let item = lists.last_mut().and_then(|list| list.items.last_mut());
                    item.into_iter().for_each(|item| item.end = end);
                    section.is_after_a_gap = false;
                }
                (Part::Other, _) if text.contains(char::is_alphanumeric) => {
                    // A line straight below an item is the rest of it, unless it brings in a list.
                    let is_wrapped =
                        section.has_a_list && section.lead.is_none() && !section.is_after_a_gap;
                    section.lead =
                        Some(text).filter(|_| !is_wrapped || POINTS_AHEAD.is_match(text));
                    section.is_after_a_gap = false;
                }
                _ => section.is_after_a_gap = true,
            }
        }
        Self { lists, has_sections }
    }
}

impl Section<'_> {
    /// Whether an item with this number, or with a bullet, belongs to the latest list.
    fn goes_on_with(&self, number: Option<u64>) -> bool {
        let counts_on = number.is_some() && number == self.number.and_then(|it| it.checked_add(1));
        let is_alike = number.is_some() == self.number.is_some() || !self.is_after_a_gap;
        self.has_a_list && (counts_on || self.lead.is_none() && is_alike)
    }

    fn list_below<'a>(&self, above: &[Heading<'a>], is_numbered: bool) -> List<'a> {
        let warns = |lead: &str| match Sense::at_head_of(lead) {
            Sense::NoWork if !self.is_after_a_gap => true,
            _ => POINTS_AHEAD.is_match(lead) && label::warns(lead),
        };
        let is_first = !self.has_a_list && !self.lead.is_some_and(warns);
        // Nothing marks the end of what a mere label stands over.
        let sets_aside = |it: &Heading| {
            it.sense.is_aside() && (it.level < LABEL || !self.has_a_list && self.lead.is_none())
        };
        let place = match above.last() {
            _ if above.iter().any(sets_aside) => Place::Aside,
            Some(nearest) if nearest.sense == Sense::Steps && is_first => Place::Steps,
            _ if above.iter().any(|it| it.sense == Sense::Steps) => Place::AmongSteps,
            None if is_first => Place::Top,
            _ => Place::Elsewhere,
        };
        let is_suspect = self.lead.is_some_and(warns)
            || above.iter().any(|it| it.sense.is_aside() || label::warns(it.text));
        let heading = above.last().map_or("", |it| it.text);
        List { place, heading, is_suspect, is_numbered, items: Vec::new() }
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
                    it.len() < 60 && !it.ends_with('.') && Sense::of(it) != Sense::Unknown
                })?,
            ),
        };
        let sense = match Sense::at_head_of(text) {
            Sense::NoWork => Sense::NoWork,
            _ => Sense::of(text),
        };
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
